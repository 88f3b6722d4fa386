// Our choices make the query one of the form "for all, there is". A few one-bit choices are
// written out in every combination. Others are decided by refinement: look for inputs that defeat
// every way of choosing tried so far, then for a way of choosing that survives those inputs. When
// that has not settled after MAX_ROUNDS, Z3 gets the quantifier.
#include "smt/solver.h"

#include "ir/copy.h"
#include "smt/theory.h"
#include "smt/trial.h"

enum {
    MAX_ROUNDS = 96,
    QUERIES_PER_CONTEXT = 1000, // Z3 frees expressions only with their context, and slows down
    TRIES_BEFORE_SOLVING = 64,
    TRIES_WITHOUT_SOLVER = 160,
    MAX_INTEGER_SUMS = 6, // each wraps or does not, and arithmetic solvers split on that
};

struct Solver {
    Z3_context z3;        // made on first use: it costs more than most queries
    Z3_solver arithmetic; // kept, as a new one costs more than its queries
    uint32_t query_count;
    GHashTable *known_to_hold; // by graph_key, so that equal lanes are proved once
};

typedef struct {
    Solver *solver;
    Z3_context z3;
    const Theory *theory;
    const Graph *graph;
    const GArray *order;
    const GArray *choices; // ours
    const Encoded *encoded;
    Z3_ast holds;
    Z3_ast in_range; // of their variables
    Deadline deadline;
} Query;

Solver *solver_new(void) {
    Solver *solver = g_new0(Solver, 1);
    solver->known_to_hold = key_table_new(NULL);
    return solver;
}

static void close_context(Solver *solver) {
    if (solver->arithmetic)
        Z3_solver_dec_ref(solver->z3, g_steal_pointer(&solver->arithmetic));
    g_clear_pointer(&solver->z3, Z3_del_context);
}

void solver_free(Solver *solver) {
    close_context(solver);
    g_hash_table_unref(solver->known_to_hold);
    g_free(solver);
}

GPtrArray *solver_pool_new(uint32_t threads) {
    GPtrArray *solvers = g_ptr_array_new_with_free_func((GDestroyNotify)solver_free);
    for (uint32_t i = 0; i < threads; i++)
        g_ptr_array_add(solvers, solver_new());
    return solvers;
}

// A time-out may surface as an error, which must not end the process. Any other error is our bug,
// and could leave a query half built.
static void on_error(Z3_context z3, Z3_error_code code) {
    if (code != Z3_EXCEPTION && code != Z3_MEMOUT_FAIL)
        g_error("Z3: %s", Z3_get_error_msg(z3, code));
}

static void open_context(Solver *solver) {
    if (++solver->query_count % QUERIES_PER_CONTEXT == 0)
        close_context(solver);
    if (solver->z3)
        return;
    Z3_config config = Z3_mk_config();
    solver->z3 = Z3_mk_context(config);
    Z3_del_config(config);
    Z3_set_error_handler(solver->z3, on_error);
}

// ---- One call of Z3

static Z3_solver solver_for_logic(Z3_context z3, const char *logic) {
    Z3_solver solver = logic ? Z3_mk_solver_for_logic(z3, Z3_mk_string_symbol(z3, logic))
                             : Z3_mk_simple_solver(z3);
    Z3_solver_inc_ref(z3, solver);
    return solver;
}

static Z3_solver take_solver(const Query *query, bool quantified) {
    Z3_context z3 = query->z3;
    if (quantified)
        return solver_for_logic(z3, query->theory == &INTEGERS ? "LIA" : "BV");
    if (query->theory == &BIT_VECTORS) {
        Z3_tactic tactic = Z3_mk_tactic(z3, "qfbv");
        Z3_tactic_inc_ref(z3, tactic);
        Z3_solver solver = Z3_mk_solver_from_tactic(z3, tactic);
        Z3_solver_inc_ref(z3, solver);
        Z3_tactic_dec_ref(z3, tactic);
        return solver;
    }
    Z3_solver *kept = &query->solver->arithmetic;
    *kept = *kept ? *kept : solver_for_logic(z3, NULL);
    Z3_solver_push(z3, *kept);
    return *kept;
}

static void release_solver(const Query *query, Z3_solver solver, Z3_lbool outcome) {
    Z3_solver *kept = &query->solver->arithmetic;
    if (solver == *kept && outcome != Z3_L_UNDEF) {
        Z3_solver_pop(query->z3, solver, 1);
        return;
    }
    *kept = solver == *kept ? NULL : *kept;
    Z3_solver_dec_ref(query->z3, solver);
}

static void limit_time(const Query *query) {
    const double milliseconds = (query->deadline.at - clock_now()) * 1000;
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_snprintf(text, sizeof text, "%u", (unsigned)CLAMP(milliseconds + 1, 1, UINT32_MAX));
    Z3_update_param_value(query->z3, "timeout", text);
}

// On Z3_L_TRUE the caller owns `*model`.
static Z3_lbool satisfy(const Query *query, Z3_ast formula, bool quantified, Z3_model *model) {
    Z3_context z3 = query->z3;
    if (deadline_passed(query->deadline))
        return Z3_L_UNDEF;
    limit_time(query);
    Z3_solver solver = take_solver(query, quantified);
    Z3_solver_assert(z3, solver, formula);
    const Z3_lbool outcome = Z3_solver_check(z3, solver);
    if (outcome == Z3_L_TRUE) {
        *model = Z3_solver_get_model(z3, solver);
        Z3_model_inc_ref(z3, *model);
    }
    release_solver(query, solver, outcome);
    return outcome;
}

static Bits value_in(const Query *query, Z3_model model, Z3_ast expression) {
    Z3_ast value = NULL;
    const bool evaluated = Z3_model_eval(query->z3, model, expression, true, &value);
    g_assert(evaluated);
    return decode_literal(query->z3, value);
}

// On ANSWER_FAILS, every term is evaluated, with our choices at zero.
static Answer find_witness(const Query *query, Z3_ast fails, bool quantified, Lane *witness) {
    Z3_model model = NULL;
    const Z3_lbool outcome =
        satisfy(query, both(query->z3, query->in_range, fails), quantified, &model);
    if (outcome != Z3_L_TRUE)
        return outcome == Z3_L_FALSE ? ANSWER_HOLDS : ANSWER_UNKNOWN;
    for (guint i = 0; i < query->order->len; i++) {
        const TermId id = id_at(query->order, i);
        witness[id] = (Lane){0};
        if (!term_is_their_variable(&query->graph->terms[id]))
            continue;
        witness[id].poison = value_in(query, model, query->encoded[id].poison);
        witness[id].bits =
            witness[id].poison ? 0 : value_in(query, model, query->encoded[id].value);
    }
    Z3_model_dec_ref(query->z3, model);
    eval_terms(query->graph, query->order, witness);
    return ANSWER_FAILS;
}

// ---- Our choices

static Z3_ast literal_for(const Query *query, TermId id, Bits value) {
    return query->theory->literal(query->z3, value, graph_type(query->graph, id).bits);
}

static Z3_ast *choice_variables(const Query *query) {
    Z3_ast *variables = g_new(Z3_ast, query->choices->len);
    for (guint i = 0; i < query->choices->len; i++)
        variables[i] = query->encoded[id_at(query->choices, i)].value;
    return variables;
}

static Z3_ast fails_choosing(const Query *query, const Z3_ast *picks) {
    g_autofree Z3_ast *variables = choice_variables(query);
    return Z3_mk_not(query->z3,
                     Z3_substitute(query->z3, query->holds, query->choices->len, variables, picks));
}

// Bit i of `way` is the value of choice i.
static Z3_ast fails_in_way(const Query *query, uint32_t way) {
    g_autofree Z3_ast *picks = g_new(Z3_ast, query->choices->len);
    for (guint i = 0; i < query->choices->len; i++, way >>= 1)
        picks[i] = literal_for(query, id_at(query->choices, i), way & 1);
    return fails_choosing(query, picks);
}

static Z3_ast holds_at(const Query *query, const Lane *witness) {
    Z3_context z3 = query->z3;
    g_autoptr(GPtrArray) from = g_ptr_array_new();
    g_autoptr(GPtrArray) to = g_ptr_array_new();
    for (guint i = 0; i < query->order->len; i++) {
        const TermId id = id_at(query->order, i);
        if (!term_is_their_variable(&query->graph->terms[id]))
            continue;
        g_ptr_array_add(from, query->encoded[id].value);
        g_ptr_array_add(to, literal_for(query, id, witness[id].bits));
        g_ptr_array_add(from, query->encoded[id].poison);
        g_ptr_array_add(to, witness[id].poison ? Z3_mk_true(z3) : Z3_mk_false(z3));
    }
    return Z3_substitute(z3, query->holds, from->len, (const Z3_ast *)from->pdata,
                         (const Z3_ast *)to->pdata);
}

// A wide choice cannot be tried value by value. Where the value that worked is also that of a
// term that we do not influence, choosing that term answers many inputs at once.
static Z3_ast generalize_choice(const Query *query, TermId choice, Bits value,
                                const Lane *witness) {
    const uint32_t width = graph_type(query->graph, choice).bits;
    g_autofree bool *is_chosen = g_new(bool, query->graph->count);
    Z3_ast best = literal_for(query, choice, value);
    for (guint i = 0; width > 1 && i < query->order->len; i++) {
        const TermId id = id_at(query->order, i);
        const Term *term = &query->graph->terms[id];
        is_chosen[id] = term_is_our_choice(term);
        for (uint8_t k = 0; k < term->arity; k++)
            is_chosen[id] |= is_chosen[term->operands[k]];
        if (is_chosen[id] || term->op == OP_CONST || term->type.bits != width ||
            witness[id].poison || witness[id].bits != value)
            continue;
        best = query->encoded[id].value;
        if (term->op == OP_CHOICE)
            break;
    }
    return best;
}

// Takes the model. The result says that choosing as it does fails.
static Z3_ast fails_as_in(const Query *query, Z3_model model, const Lane *witness) {
    g_autofree Z3_ast *picks = g_new(Z3_ast, query->choices->len);
    for (guint i = 0; i < query->choices->len; i++) {
        const TermId choice = id_at(query->choices, i);
        picks[i] = generalize_choice(query, choice,
                                     value_in(query, model, query->encoded[choice].value), witness);
    }
    Z3_model_dec_ref(query->z3, model);
    return fails_choosing(query, picks);
}

static Answer decide_by_refinement(const Query *query, Lane *witness) {
    Z3_context z3 = query->z3;
    Z3_ast fails = fails_in_way(query, 0);
    for (uint32_t round = 0; round <= MAX_ROUNDS; round++) {
        const bool quantified = round == MAX_ROUNDS;
        g_autofree Z3_ast *variables = quantified ? choice_variables(query) : NULL;
        if (quantified)
            fails = Z3_mk_forall_const(z3, 0, query->choices->len, (const Z3_app *)variables, 0,
                                       NULL, Z3_mk_not(z3, query->holds));
        const Answer answer = find_witness(query, fails, quantified, witness);
        if (answer != ANSWER_FAILS)
            return answer;
        Z3_model model = NULL;
        const Z3_lbool survives = satisfy(query, holds_at(query, witness), false, &model);
        if (survives != Z3_L_TRUE)
            return survives == Z3_L_FALSE ? ANSWER_FAILS : ANSWER_UNKNOWN;
        fails = both(z3, fails, fails_as_in(query, model, witness));
    }
    return ANSWER_UNKNOWN;
}

static Answer decide(const Query *query, Lane *witness) {
    if (!choices_are_few(query->graph, query->choices))
        return decide_by_refinement(query, witness);
    Z3_ast fails = fails_in_way(query, 0);
    for (uint32_t way = 1; way < 1U << query->choices->len; way++)
        fails = both(query->z3, fails, fails_in_way(query, way));
    return find_witness(query, fails, false, witness);
}

// ---- Queries

static const Theory *theory_for(const Graph *graph, const GArray *order) {
    uint32_t sums = 0;
    for (guint i = 0; i < order->len; i++) {
        const Term *term = &graph->terms[id_at(order, i)];
        sums += term->op == OP_ADD || term->op == OP_SUB ||
                (term->op >= OP_UADD_SAT && term->op <= OP_SSUB_SAT);
        if (!term_is_linear(graph, term) || sums > MAX_INTEGER_SUMS)
            return &BIT_VECTORS;
    }
    return &INTEGERS;
}

static Answer ask_z3(Solver *solver, const Graph *graph, const GArray *order, const GArray *choices,
                     Deadline deadline, Lane *witness) {
    open_context(solver);
    Z3_context z3 = solver->z3;
    const Theory *theory = theory_for(graph, order);
    g_autofree Encoded *encoded = g_new(Encoded, graph->count);
    encode_terms(theory, z3, graph, order, encoded);
    const Encoded condition = encoded[id_at(order, order->len - 1)];
    Query query = {solver,  z3,      theory, graph,          order,
                   choices, encoded, NULL,   Z3_mk_true(z3), deadline};
    query.holds = both(z3, Z3_mk_not(z3, condition.poison), theory->is_set(z3, condition.value));
    for (guint i = 0; i < order->len; i++) {
        const Term *term = &graph->terms[id_at(order, i)];
        const bool is_variable = term->op == OP_INPUT || term->op == OP_CHOICE;
        Z3_ast in_range =
            is_variable ? theory->is_in_range(z3, encoded[id_at(order, i)].value, term->type.bits)
                        : NULL;
        Z3_ast *bounded = term_is_our_choice(term) ? &query.holds : &query.in_range;
        if (in_range)
            *bounded = both(z3, *bounded, in_range);
    }
    return decide(&query, witness);
}

Answer solver_decide(Solver *solver, const Graph *graph, TermId condition, Deadline deadline,
                     Lane *witness) {
    g_autoptr(GBytes) key = solver ? graph_key(graph, &condition, 1) : NULL;
    if (solver && g_hash_table_contains(solver->known_to_hold, key))
        return ANSWER_HOLDS;
    g_autoptr(GArray) order = graph_order(graph, &condition, 1);
    g_autoptr(GArray) choices = g_array_new(FALSE, FALSE, sizeof(TermId));
    for (guint i = 0; i < order->len; i++)
        if (term_is_our_choice(&graph->terms[id_at(order, i)]))
            g_array_append_vals(choices, &g_array_index(order, TermId, i), 1);
    if (trial_finds_witness(graph, order, choices,
                            solver ? TRIES_BEFORE_SOLVING : TRIES_WITHOUT_SOLVER, witness))
        return ANSWER_FAILS;
    const Answer answer =
        solver ? ask_z3(solver, graph, order, choices, deadline, witness) : ANSWER_UNKNOWN;
    if (answer == ANSWER_HOLDS)
        g_hash_table_add(solver->known_to_hold, g_steal_pointer(&key));
    return answer;
}
