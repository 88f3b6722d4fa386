// Our choices make the query one of the form "for all, there is". It is decided by refinement:
// look for inputs that defeat every way of choosing tried so far, then for a way of choosing that
// survives those inputs. When that has not settled after MAX_ROUNDS, Z3 gets the quantifier.
#include "smt/solver.h"

#include "ir/copy.h"
#include "smt/encode.h"

enum {
    MAX_ROUNDS = 96,
    QUERIES_PER_CONTEXT = 2000, // Z3 frees expressions only with their context
};

struct Solver {
    Z3_context z3; // made on first use: it costs more than most queries
    Z3_tactic tactic;
    uint32_t query_count;
    GHashTable *known_to_hold; // by graph_key, so that equal lanes are proved once
};

typedef struct {
    Z3_context z3;
    Z3_tactic tactic;
    const Graph *graph;
    const GArray *order;
    const Encoded *encoded;
    const bool *is_chosen; // by id: whether the term depends on one of our choices
    Z3_ast holds;
    GPtrArray *choices; // the variables of our choices
    Deadline deadline;
} Query;

Solver *solver_new(void) {
    Solver *solver = g_new0(Solver, 1);
    solver->known_to_hold =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    return solver;
}

static void close_context(Solver *solver) {
    if (!solver->z3)
        return;
    Z3_tactic_dec_ref(solver->z3, solver->tactic);
    Z3_del_context(solver->z3);
    solver->z3 = NULL;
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
    solver->tactic = Z3_mk_tactic(solver->z3, "qfbv");
    Z3_tactic_inc_ref(solver->z3, solver->tactic);
}

static void limit_time(const Query *query, Z3_solver solver) {
    Z3_context z3 = query->z3;
    const double milliseconds = (query->deadline.at - clock_now()) * 1000;
    if (milliseconds >= INT32_MAX)
        return;
    Z3_params params = Z3_mk_params(z3);
    Z3_params_inc_ref(z3, params);
    Z3_params_set_uint(z3, params, Z3_mk_string_symbol(z3, "timeout"),
                       (unsigned)MAX(milliseconds, 1));
    Z3_solver_set_params(z3, solver, params);
    Z3_params_dec_ref(z3, params);
}

// On Z3_L_TRUE the caller owns `*model`.
static Z3_lbool satisfy(const Query *query, Z3_ast formula, bool quantified, Z3_model *model) {
    Z3_context z3 = query->z3;
    if (deadline_passed(query->deadline))
        return Z3_L_UNDEF;
    Z3_solver solver = quantified ? Z3_mk_solver_for_logic(z3, Z3_mk_string_symbol(z3, "BV"))
                                  : Z3_mk_solver_from_tactic(z3, query->tactic);
    Z3_solver_inc_ref(z3, solver);
    limit_time(query, solver);
    Z3_solver_assert(z3, solver, formula);
    const Z3_lbool outcome = Z3_solver_check(z3, solver);
    if (outcome == Z3_L_TRUE) {
        *model = Z3_solver_get_model(z3, solver);
        Z3_model_inc_ref(z3, *model);
    }
    Z3_solver_dec_ref(z3, solver);
    return outcome;
}

static Z3_ast value_in(const Query *query, Z3_model model, Z3_ast expression) {
    Z3_ast value = NULL;
    const bool evaluated = Z3_model_eval(query->z3, model, expression, true, &value);
    g_assert(evaluated);
    return value;
}

static bool is_their_variable(const Term *term) {
    return term->op == OP_INPUT || (term->op == OP_CHOICE && !term_is_our_choice(term));
}

// Takes the model, and evaluates every term under it with our choices at zero.
static void read_witness(const Query *query, Z3_model model, Lane *witness) {
    for (guint i = 0; i < query->order->len; i++) {
        const TermId id = id_at(query->order, i);
        witness[id] = (Lane){0};
        if (!is_their_variable(&query->graph->terms[id]))
            continue;
        Z3_ast poison = value_in(query, model, query->encoded[id].poison);
        witness[id].poison = Z3_get_bool_value(query->z3, poison) == Z3_L_TRUE;
        if (!witness[id].poison)
            witness[id].bits =
                decode_bits(query->z3, value_in(query, model, query->encoded[id].bits));
    }
    Z3_model_dec_ref(query->z3, model);
    eval_terms(query->graph, query->order, witness);
}

static Z3_ast substitute(const Query *query, const GPtrArray *from, const GPtrArray *to) {
    return Z3_substitute(query->z3, query->holds, from->len, (const Z3_ast *)from->pdata,
                         (const Z3_ast *)to->pdata);
}

static Z3_ast holds_at(const Query *query, const Lane *witness) {
    Z3_context z3 = query->z3;
    g_autoptr(GPtrArray) from = g_ptr_array_new();
    g_autoptr(GPtrArray) to = g_ptr_array_new();
    for (guint i = 0; i < query->order->len; i++) {
        const TermId id = id_at(query->order, i);
        if (!is_their_variable(&query->graph->terms[id]))
            continue;
        g_ptr_array_add(from, query->encoded[id].bits);
        g_ptr_array_add(to, encode_bits(z3, witness[id].bits, graph_type(query->graph, id).bits));
        if (witness[id].poison || Z3_get_bool_value(z3, query->encoded[id].poison) != Z3_L_FALSE) {
            g_ptr_array_add(from, query->encoded[id].poison);
            g_ptr_array_add(to, witness[id].poison ? Z3_mk_true(z3) : Z3_mk_false(z3));
        }
    }
    return substitute(query, from, to);
}

// A wide choice cannot be tried value by value. Where the value that worked is also that of a
// term that we do not influence, choosing that term answers many inputs at once.
static Z3_ast generalize_choice(const Query *query, Z3_ast value, const Lane *witness) {
    const uint32_t width = Z3_get_bv_sort_size(query->z3, Z3_get_sort(query->z3, value));
    const Bits bits = decode_bits(query->z3, value);
    Z3_ast best = value;
    for (guint i = 0; width > 1 && i < query->order->len; i++) {
        const TermId id = id_at(query->order, i);
        const Term *term = &query->graph->terms[id];
        if (query->is_chosen[id] || term->op == OP_CONST || term->type.bits != width ||
            witness[id].poison || witness[id].bits != bits)
            continue;
        best = query->encoded[id].bits;
        if (term->op == OP_CHOICE)
            break;
    }
    return best;
}

// Takes the model. The result says that choosing as it does fails.
static Z3_ast fails_with(const Query *query, Z3_model model, const Lane *witness) {
    g_autoptr(GPtrArray) picks = g_ptr_array_new();
    for (guint i = 0; i < query->choices->len; i++) {
        Z3_ast value = value_in(query, model, query->choices->pdata[i]);
        g_ptr_array_add(picks, generalize_choice(query, value, witness));
    }
    Z3_model_dec_ref(query->z3, model);
    return Z3_mk_not(query->z3, substitute(query, query->choices, picks));
}

static Answer find_witness(const Query *query, Z3_ast fails, bool quantified, Lane *witness) {
    Z3_model model = NULL;
    const Z3_lbool outcome = satisfy(query, fails, quantified, &model);
    if (outcome != Z3_L_TRUE)
        return outcome == Z3_L_FALSE ? ANSWER_HOLDS : ANSWER_UNKNOWN;
    read_witness(query, model, witness);
    return ANSWER_FAILS;
}

static Answer decide(const Query *query, Lane *witness) {
    Z3_context z3 = query->z3;
    Z3_ast always_fails = Z3_mk_not(z3, query->holds);
    if (query->choices->len == 0)
        return find_witness(query, always_fails, false, witness);
    // At first our choices are left free, which asks whether any way of choosing can fail.
    Z3_ast fails = always_fails;
    for (uint32_t round = 0; round <= MAX_ROUNDS; round++) {
        const bool quantified = round == MAX_ROUNDS;
        if (quantified)
            fails =
                Z3_mk_forall_const(z3, 0, query->choices->len,
                                   (const Z3_app *)query->choices->pdata, 0, NULL, always_fails);
        const Answer answer = find_witness(query, fails, quantified, witness);
        if (answer != ANSWER_FAILS)
            return answer;
        Z3_model model = NULL;
        const Z3_lbool survives = satisfy(query, holds_at(query, witness), false, &model);
        if (survives != Z3_L_TRUE)
            return survives == Z3_L_FALSE ? ANSWER_FAILS : ANSWER_UNKNOWN;
        Z3_ast defeated = fails_with(query, model, witness);
        fails = round == 0 ? defeated : Z3_mk_and(z3, 2, (Z3_ast[]){fails, defeated});
    }
    return ANSWER_UNKNOWN;
}

Answer solver_decide(Solver *solver, const Graph *graph, TermId condition, Deadline deadline,
                     Lane *witness) {
    g_autoptr(GBytes) key = graph_key(graph, &condition, 1);
    if (g_hash_table_contains(solver->known_to_hold, key))
        return ANSWER_HOLDS;
    open_context(solver);
    g_autoptr(GArray) order = graph_order(graph, &condition, 1);
    g_autofree Encoded *encoded = g_new(Encoded, graph->count);
    encode_terms(solver->z3, graph, order, encoded);

    g_autofree bool *is_chosen = g_new0(bool, graph->count);
    g_autoptr(GPtrArray) choices = g_ptr_array_new();
    for (guint i = 0; i < order->len; i++) {
        const TermId id = id_at(order, i);
        const Term *term = &graph->terms[id];
        is_chosen[id] = term_is_our_choice(term);
        if (is_chosen[id])
            g_ptr_array_add(choices, encoded[id].bits);
        for (uint8_t k = 0; k < term->arity; k++)
            is_chosen[id] |= is_chosen[term->operands[k]];
    }
    Z3_ast holds = encode_is_true(solver->z3, encoded[condition]);
    const Query query = {solver->z3, solver->tactic, graph,   order,   encoded,
                         is_chosen,  holds,          choices, deadline};
    const Answer answer = decide(&query, witness);
    if (answer == ANSWER_HOLDS)
        g_hash_table_add(solver->known_to_hold, g_steal_pointer(&key));
    return answer;
}
