// A few one-bit choices of ours are written out in every combination, and any others are left to a
// quantifier. Multiplications, divisions and boxes are first taken for unknown functions: a fold
// mostly moves them without changing them, and a SAT solver cannot see that two are alike.
#include "smt/solver.h"

#include "base/memory.h"
#include "ir/copy.h"
#include "smt/theory.h"
#include "smt/trial.h"

#include <string.h>

enum {
    QUERIES_PER_CONTEXT = 1000, // Z3 frees expressions only with their context, and slows down
    MAX_ARITHMETIC_CELLS = 400000,
    TRIES_BEFORE_SOLVING = 64,
    TRIES_WITHOUT_SOLVER = 160,
    MAX_INTEGER_SUMS = 6, // each wraps or does not, and arithmetic solvers split on that
};

struct Solver {
    Z3_context z3;        // made on first use: it costs more than most queries
    Z3_solver arithmetic; // kept, as a new one costs more than its queries
    uint32_t query_count;
    uint32_t memory_failures;
    GHashTable *known_to_hold;
};

typedef struct {
    Solver *solver;
    Z3_context z3;
    const Theory *theory;
    const Graph *graph;
    GArray *order;
    GArray *choices; // ours
    bool is_quantified;
    Encoded *encoded;
    Deadline deadline;
    WatchState watch; // unless it is WATCH_RUNNING, the context is gone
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

bool solver_knows(const Solver *solver, GBytes *key) {
    return g_hash_table_contains(solver->known_to_hold, key);
}

void solver_remember(Solver *solver, GBytes *key) {
    g_hash_table_add(solver->known_to_hold, g_bytes_ref(key));
}

uint32_t solver_memory_failures(const Solver *solver) {
    return solver ? solver->memory_failures : 0;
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

// Z3 would otherwise catch SIGINT during a check, and take it for the end of that one query.
static Z3_solver adopt(Z3_context z3, Z3_solver solver) {
    Z3_solver_inc_ref(z3, solver);
    Z3_params settings = Z3_mk_params(z3);
    Z3_params_inc_ref(z3, settings);
    Z3_params_set_bool(z3, settings, Z3_mk_string_symbol(z3, "ctrl_c"), false);
    Z3_solver_set_params(z3, solver, settings);
    Z3_params_dec_ref(z3, settings);
    return solver;
}

static Z3_solver solver_for_logic(Z3_context z3, const char *logic) {
    return adopt(z3, logic ? Z3_mk_solver_for_logic(z3, Z3_mk_string_symbol(z3, logic))
                           : Z3_mk_simple_solver(z3));
}

static const char *logic_of(const Query *query) {
    return query->theory == &INTEGERS ? "LIA" : "BV";
}

static Z3_solver take_solver(const Query *query) {
    Z3_context z3 = query->z3;
    if (query->is_quantified)
        return solver_for_logic(z3, logic_of(query));
    if (query->theory != &INTEGERS) {
        Z3_tactic tactic = Z3_mk_tactic(z3, query->theory == &BIT_VECTORS ? "qfbv" : "qfufbv");
        Z3_tactic_inc_ref(z3, tactic);
        Z3_solver solver = adopt(z3, Z3_mk_solver_from_tactic(z3, tactic));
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

typedef struct {
    Query *query;
    Z3_solver solver;
} Check;

// Z3's own limits do not serve. Past `memory_max_size` any allocation throws, in any thread and
// even in a destructor; `max_memory` is read by only some tactics. Both count only its own blocks.
static void interrupt_check(void *check) {
    Z3_interrupt(((const Check *)check)->query->z3);
}

static void abandon_check(void *subject) {
    const Check *check = subject;
    release_solver(check->query, check->solver, Z3_L_UNDEF);
    close_context(check->query->solver);
}

// An interrupt may also cut the assertion short, so no outcome counts after one.
// On Z3_L_TRUE the caller owns `*model`, if it asks for one.
static Z3_lbool satisfy(Query *query, Z3_ast formula, Z3_model *model) {
    Z3_context z3 = query->z3;
    if (deadline_passed(query->deadline))
        return Z3_L_UNDEF;
    Check check = {query, take_solver(query)};
    MemoryWatch watch = {.interrupt = interrupt_check, .release = abandon_check, .subject = &check};
    Z3_lbool outcome = Z3_L_UNDEF;
    if (memory_watch_begin(&watch)) {
        limit_time(query);
        Z3_solver_assert(z3, check.solver, formula);
        outcome = Z3_solver_check(z3, check.solver);
    }
    query->watch = memory_watch_end(&watch);
    if (query->watch != WATCH_RUNNING)
        return Z3_L_UNDEF;
    if (outcome == Z3_L_TRUE && model) {
        *model = Z3_solver_get_model(z3, check.solver);
        Z3_model_inc_ref(z3, *model);
    }
    // The system may refuse before the limit does, as under `ulimit -v`.
    query->solver->memory_failures +=
        outcome == Z3_L_UNDEF && (Z3_get_error_code(z3) == Z3_MEMOUT_FAIL ||
                                  strstr(Z3_solver_get_reason_unknown(z3, check.solver), "memory"));
    release_solver(query, check.solver, outcome);
    return outcome;
}

static Bits value_in(const Query *query, Z3_model model, Z3_ast expression) {
    Z3_ast value = NULL;
    const bool evaluated = Z3_model_eval(query->z3, model, expression, true, &value);
    g_assert(evaluated);
    return decode_literal(query->z3, value);
}

static Answer find_witness(Query *query, Z3_ast fails, Lane *witness) {
    Z3_model model = NULL;
    const Z3_lbool outcome = satisfy(query, fails, &model);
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

    return ANSWER_FAILS;
}

// ---- Queries

static Z3_ast *choice_variables(const Query *query) {
    Z3_ast *variables = g_new(Z3_ast, query->choices->len);
    for (guint i = 0; i < query->choices->len; i++)
        variables[i] = query->encoded[id_at(query->choices, i)].value;
    return variables;
}

// Says that the condition fails, however we choose.
static Z3_ast failure(const Query *query, Z3_ast holds) {
    Z3_context z3 = query->z3;
    const guint count = query->choices->len;
    g_autofree Z3_ast *variables = choice_variables(query);
    if (query->is_quantified)
        return Z3_mk_forall_const(z3, 0, count, (const Z3_app *)variables, 0, NULL,
                                  Z3_mk_not(z3, holds));
    Z3_ast fails = NULL;
    for (uint32_t way = 0; way < 1U << count; way++) {
        Z3_ast picks[MAX_ENUMERATED_CHOICES];
        for (guint i = 0; i < count; i++)
            picks[i] = query->theory->literal(z3, way >> i & 1, 1);
        Z3_ast next =
            Z3_mk_not(z3, count ? Z3_substitute(z3, holds, count, variables, picks) : holds);
        fails = fails ? both(z3, fails, next) : next;
    }
    return fails;
}

static Z3_ast encode_query(const Query *query) {
    Z3_context z3 = query->z3;
    const Theory *theory = query->theory;
    encode_terms(theory, z3, query->graph, query->order, query->encoded);
    const Encoded condition = query->encoded[id_at(query->order, query->order->len - 1)];
    Z3_ast holds = both(z3, Z3_mk_not(z3, condition.poison), theory->is_set(z3, condition.value));
    Z3_ast theirs_in_range = Z3_mk_true(z3);
    for (guint i = 0; i < query->order->len; i++) {
        const TermId id = id_at(query->order, i);
        const Term *term = &query->graph->terms[id];
        const bool is_variable = term->op == OP_INPUT || term->op == OP_CHOICE;
        Z3_ast in_range =
            is_variable ? theory->is_in_range(z3, query->encoded[id].value, term->type.bits) : NULL;
        Z3_ast *bounded = term_is_our_choice(term) ? &holds : &theirs_in_range;
        if (in_range)
            *bounded = both(z3, *bounded, in_range);
    }
    return both(z3, theirs_in_range, failure(query, holds));
}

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

static Query query_new(Solver *solver, const Graph *graph, TermId condition, Deadline deadline) {
    Query query = {.solver = solver,
                   .graph = graph,
                   .order = graph_order(graph, &condition, 1),
                   .choices = g_array_new(FALSE, FALSE, sizeof(TermId)),
                   .deadline = deadline};
    for (guint i = 0; i < query.order->len; i++)
        if (term_is_our_choice(&graph->terms[id_at(query.order, i)]))
            g_array_append_vals(query.choices, &g_array_index(query.order, TermId, i), 1);
    query.is_quantified = !choices_are_few(graph, query.choices);
    return query;
}

static void query_open(Query *query) {
    open_context(query->solver);
    query->z3 = query->solver->z3;
    query->theory = theory_for(query->graph, query->order);
    query->watch = WATCH_RUNNING;
    g_free(query->encoded);
    query->encoded = g_new0(Encoded, query->graph->count);
}

static void query_clear(Query *query) {
    g_array_unref(query->order);
    g_array_unref(query->choices);
    g_free(query->encoded);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Query, query_clear)

static bool holds_for_any_functions(Query *exact) {
    bool has_hard_term = false;
    for (guint i = 0; i < exact->order->len; i++)
        has_hard_term |= term_is_hard(exact->graph, &exact->graph->terms[id_at(exact->order, i)]);
    if (!has_hard_term || exact->is_quantified)
        return false;
    Query query = *exact;
    query.theory = &UNKNOWN_FUNCTIONS;
    query.deadline = deadline_share(exact->deadline, 0.5);
    const Z3_lbool outcome = satisfy(&query, encode_query(&query), NULL);
    exact->watch = query.watch;
    return outcome == Z3_L_FALSE;
}

// Z3 looks at no clock while it builds or frees a circuit, and would not finish with one so large.
static bool is_too_large(const Query *query) {
    uint64_t cells = 0;
    g_autofree bool *varies = g_new0(bool, query->graph->count);
    for (guint i = 0; i < query->order->len; i++) {
        const TermId id = id_at(query->order, i);
        const Term *term = &query->graph->terms[id];
        varies[id] = term->op == OP_INPUT || term->op == OP_CHOICE;
        for (uint8_t k = 0; k < term->arity; k++)
            varies[id] |= varies[term->operands[k]];
        if (term->op != OP_BOX && term_is_hard(query->graph, term) && varies[term->operands[1]])
            cells += (uint64_t)term->type.bits * term->type.bits;
    }
    return cells > MAX_ARITHMETIC_CELLS;
}

static Answer ask_once(Query *query, Lane *witness) {
    query_open(query);
    if (holds_for_any_functions(query))
        return ANSWER_HOLDS;
    return query->watch != WATCH_RUNNING || is_too_large(query) || deadline_passed(query->deadline)
               ? ANSWER_UNKNOWN
               : find_witness(query, encode_query(query), witness);
}

static Answer ask_z3(Query *query, Lane *witness) {
    Answer answer = ask_once(query, witness);
    while (query->watch == WATCH_START_AGAIN && !deadline_passed(query->deadline))
        answer = ask_once(query, witness);
    query->solver->memory_failures += query->watch != WATCH_RUNNING;
    // A context keeps the memory of its largest query, which other threads may need.
    if (answer == ANSWER_UNKNOWN && deadline_passed(query->deadline))
        close_context(query->solver);
    return answer;
}

Answer solver_decide(Solver *solver, const Graph *graph, TermId condition, Deadline deadline,
                     Lane *witness) {
    g_autoptr(GBytes) key = solver ? graph_key(graph, &condition, 1) : NULL;
    if (solver && solver_knows(solver, key))
        return ANSWER_HOLDS;
    g_auto(Query) query = query_new(solver, graph, condition, deadline);
    if (trial_finds_witness(graph, query.order, query.choices,
                            solver ? TRIES_BEFORE_SOLVING : TRIES_WITHOUT_SOLVER, deadline,
                            witness))
        return ANSWER_FAILS;
    const Answer answer =
        solver && !deadline_passed(deadline) ? ask_z3(&query, witness) : ANSWER_UNKNOWN;
    if (answer == ANSWER_HOLDS)
        solver_remember(solver, key);
    return answer;
}

void solver_print_query(Solver *solver, const Graph *graph, TermId condition, GString *out) {
    g_auto(Query) query = query_new(solver, graph, condition, NO_DEADLINE);
    query_open(&query);
    const char *text = Z3_benchmark_to_smtlib_string(query.z3, NULL, NULL, "unknown", NULL, 0, NULL,
                                                     encode_query(&query));
    g_string_append_printf(out, "(set-logic %s%s)\n%s", query.is_quantified ? "" : "QF_",
                           logic_of(&query), strchr(strstr(text, "(set-info"), '\n') + 1);
}
