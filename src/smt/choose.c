#include "smt/choose.h"

#include "ir/copy.h"
#include "ir/value.h"
#include "smt/trial.h"

#include <string.h>

enum {
    MAX_ROUNDS = 200,
    MAX_LITERAL_ROUNDS = 10, // a wide choice cannot be tried value by value
    MAX_NARROW_BITS = 4,
};

// A copy of the condition in a graph of its own, which the strategies are added to.
typedef struct {
    Solver *solver;
    Graph *graph;
    TermId condition;
    GArray *order;
    GArray *choices;
    TermId *guesses;  // by id, for each choice
    Value is_covered; // whether some strategy so far makes the condition true
    uint32_t literal_rounds;
    Deadline deadline;
} Game;

void witness_clear(Witness *witness) {
    g_clear_pointer(&witness->values, g_free);
    witness->count = 0;
}

static void witness_fit(Witness *witness, const Graph *graph) {
    witness->values = g_renew(Lane, witness->values, graph->count);
    memset(witness->values + witness->count, 0, (graph->count - witness->count) * sizeof(Lane));
    witness->count = graph->count;
}

void witness_evaluate(Witness *witness, const Graph *graph) {
    witness_fit(witness, graph);
    g_autoptr(GArray) everything = g_array_sized_new(FALSE, FALSE, sizeof(TermId), graph->count);
    for (TermId id = 0; id < graph->count; id++)
        g_array_append_val(everything, id);
    eval_terms(graph, everything, witness->values);
}

static TermId fix_theirs(Copier *copier, TermId original, Term term) {
    const Lane value = ((const Lane *)copier->context)[original];
    if (term_is_their_variable(&term))
        return graph_leaf(copier->to, value.poison ? OP_POISON : OP_CONST, term.type, value.bits);
    if (term.op == OP_CHOICE)
        term = (Term){.op = OP_CHOICE, .type = term.type, .imm = original};
    return graph_add_folded(copier->to, term);
}

// With their variables as in `values`, ANSWER_FAILS means that some choices of ours, which are then
// put in `values`, make the condition true.
static Answer look_for_survivor(Solver *solver, const Graph *graph, TermId condition, Lane *values,
                                Deadline deadline) {
    g_autoptr(Graph) fixed = graph_new();
    g_autoptr(Copier) copier = copier_new(graph, fixed);
    copier->hook = fix_theirs;
    copier->context = values;
    const Value holds = {fixed, copier_copy(copier, condition)};
    const TermId fails = bit_not(or_if_poison(holds, like(holds, 0))).id;
    g_autofree Lane *picks = g_new0(Lane, fixed->count);
    const Answer answer = solver_decide(solver, fixed, fails, deadline, picks);
    for (TermId id = 0; id < fixed->count && answer == ANSWER_FAILS; id++)
        if (fixed->terms[id].op == OP_CHOICE)
            values[(size_t)fixed->terms[id].imm] = picks[id];
    return answer;
}

bool choose_is_defeated(Solver *solver, const Graph *graph, TermId condition, const Lane *values,
                        Deadline deadline) {
    g_autoptr(GArray) order = graph_order(graph, &condition, 1);
    g_autoptr(GArray) choices = choices_among(graph, order);
    g_autofree Lane *scratch = g_memdup2(values, (condition + 1UL) * sizeof(Lane));
    return choices_are_few(graph, choices)
               ? !trial_can_hold(graph, order, choices, scratch)
               : look_for_survivor(solver, graph, condition, scratch, deadline) == ANSWER_HOLDS;
}

static void add_strategy(Game *game, const TermId *picks) {
    const Value holds = {game->graph,
                         graph_with_choices(game->graph, game->condition, picks, game->choices)};
    game->is_covered = bit_or(game->is_covered, or_if_poison(holds, like(holds, 0)));
}

// A term that we do not influence and that has the choice's value. Choosing that answers many
// inputs at once.
static TermId find_alike(const Game *game, TermId choice, const Lane *values) {
    g_autofree bool *is_chosen = g_new(bool, game->graph->count);
    TermId best = NO_TERM;
    for (guint i = 0; i < game->order->len; i++) {
        const TermId id = id_at(game->order, i);
        const Term *term = &game->graph->terms[id];
        is_chosen[id] = term_is_our_choice(term);
        for (uint8_t k = 0; k < term->arity; k++)
            is_chosen[id] |= is_chosen[term->operands[k]];
        if (is_chosen[id] || term->type.bits != graph_type(game->graph, choice).bits ||
            values[id].poison || values[id].bits != values[choice].bits)
            continue;
        best = id;
        if (term->op == OP_CHOICE)
            break;
    }
    return best;
}

static bool survives_with(const Game *game, TermId choice, Lane pick, Lane *values) {
    const Lane old = values[choice];
    values[choice] = pick;
    eval_terms(game->graph, game->order, values);
    if (lane_is_true(values[game->condition]))
        return true;
    values[choice] = old;
    eval_terms(game->graph, game->order, values);
    return false;
}

static void learn_strategy(Game *game, Witness *witness) {
    witness_evaluate(witness, game->graph);
    Lane *values = witness->values;
    g_autofree TermId *picks = g_new(TermId, witness->count);
    bool has_wide_literal = false;
    for (guint i = 0; i < game->choices->len; i++) {
        const TermId choice = id_at(game->choices, i);
        const Type type = graph_type(game->graph, choice);
        picks[choice] = game->guesses[choice];
        if (survives_with(game, choice, values[picks[choice]], values))
            continue;
        // A NaN that is left signalling can still be made quiet by the next operation.
        if (game->graph->terms[choice].flags & CHOICE_NAN) {
            const Bits payload = bits_mask(type.bits - 1U);
            const Lane signalling = {values[picks[choice]].bits & payload, false};
            picks[choice] = graph_binary(game->graph, OP_AND, picks[choice],
                                         graph_const(game->graph, type, payload));
            if (survives_with(game, choice, signalling, values))
                continue;
        }
        const TermId alike = type.bits > 1 ? find_alike(game, choice, values) : NO_TERM;
        const Value literal = {game->graph, graph_const(game->graph, type, values[choice].bits)};
        picks[choice] = alike == NO_TERM
                            ? literal.id
                            : or_if_poison((Value){game->graph, alike}, like(literal, 0)).id;
        has_wide_literal |= alike == NO_TERM && type.bits > MAX_NARROW_BITS;
    }
    game->literal_rounds += has_wide_literal;
    add_strategy(game, picks);
}

static Answer play(Game *game, Witness *witness) {
    add_strategy(game, game->guesses);
    for (uint32_t round = 0;; round++) {
        const bool is_last = round == MAX_ROUNDS || game->literal_rounds == MAX_LITERAL_ROUNDS;
        witness_clear(witness);
        witness_fit(witness, game->graph);
        const Answer answer = solver_decide(game->solver, game->graph,
                                            is_last ? game->condition : game->is_covered.id,
                                            game->deadline, witness->values);
        if (answer != ANSWER_FAILS)
            return answer;
        const Answer all_fail = look_for_survivor(game->solver, game->graph, game->condition,
                                                  witness->values, game->deadline);
        if (all_fail == ANSWER_HOLDS)
            return ANSWER_FAILS;
        if (all_fail == ANSWER_UNKNOWN || is_last || deadline_passed(game->deadline))
            return ANSWER_UNKNOWN;
        learn_strategy(game, witness);
    }
}

static Answer decide_by_strategies(Solver *solver, const Graph *graph, TermId condition,
                                   const GArray *wishes, Deadline deadline, Lane *values) {
    g_autoptr(Graph) copy = graph_new();
    g_autoptr(Copier) copier = copier_new(graph, copy);
    Game game = {.solver = solver,
                 .graph = copy,
                 .condition = copier_copy(copier, condition),
                 .deadline = deadline};
    g_autoptr(GArray) order = game.order = graph_order(copy, &game.condition, 1);
    g_autoptr(GArray) choices = game.choices = choices_among(copy, order);
    g_autoptr(GArray) copied_wishes = g_array_copy((GArray *)wishes);
    for (guint i = 0; i < wishes->len; i++) {
        Wish *wish = &g_array_index(copied_wishes, Wish, i);
        wish->term = copier_copy(copier, wish->term);
        wish->value = copier_copy(copier, wish->value);
    }
    g_autofree TermId *guesses = game.guesses = guess_choices(copy, copied_wishes);
    game.is_covered = (Value){copy, graph_const(copy, TYPE_BOOL, 0)};

    g_auto(Witness) witness = {0};
    const Answer answer = play(&game, &witness);
    for (TermId id = 0; id < graph->count && answer == ANSWER_FAILS; id++)
        if (copier->copies[id] != NO_TERM && term_is_their_variable(&graph->terms[id]))
            values[id] = witness.values[copier->copies[id]];
    return answer;
}

Answer choose_decide(Solver *solver, const Graph *graph, TermId condition, const GArray *wishes,
                     Deadline deadline, Witness *witness) {
    // Most goals are another lane's over again, and a witness is as large as the whole graph.
    g_autoptr(GBytes) key = solver ? graph_key(graph, &condition, 1) : NULL;
    if (solver && solver_knows(solver, key))
        return ANSWER_HOLDS;
    witness_fit(witness, graph);
    g_autoptr(GArray) order = graph_order(graph, &condition, 1);
    g_autoptr(GArray) choices = choices_among(graph, order);
    if (!solver || choices_are_few(graph, choices))
        return solver_decide(solver, graph, condition, deadline, witness->values);
    const Answer answer =
        decide_by_strategies(solver, graph, condition, wishes, deadline, witness->values);
    if (answer == ANSWER_HOLDS)
        solver_remember(solver, key);
    return answer;
}
