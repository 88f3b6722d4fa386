#include "smt/query.h"

#include "base/memory.h"
#include "smt/theory.h"
#include "smt/trial.h"

#include <string.h>

enum {
    QUERIES_PER_CONTEXT = 1000, // Z3 frees expressions only with their context, and slows down
    SIMPLEX_SOLVER = 2, // Z3's older one for arithmetic, which is the quicker with wide integers
};

struct Session {
    Z3_context z3;        // made on first use: it costs more than most queries
    Z3_solver arithmetic; // kept, as a new one costs more than its queries
    uint32_t query_count;
    uint32_t memory_failures;
};

// A query as Z3 has it.
typedef struct {
    Session *session;
    Z3_context z3;
    const Query *query;
    const Theory *theory;
    Encoded *encoded;
    Z3_solver solver;
    WatchState watch; // unless it is WATCH_RUNNING, the context is gone
} Check;

Session *session_new(void) {
    return g_new0(Session, 1);
}

void session_close(Session *session) {
    if (session->arithmetic)
        Z3_solver_dec_ref(session->z3, g_steal_pointer(&session->arithmetic));
    g_clear_pointer(&session->z3, Z3_del_context);
}

void session_free(Session *session) {
    session_close(session);
    g_free(session);
}

uint32_t session_memory_failures(const Session *session) {
    return session->memory_failures;
}

// A time-out may surface as an error, which must not end the process. Any other error is our bug,
// and could leave a query half built.
static void on_error(Z3_context z3, Z3_error_code code) {
    if (code != Z3_EXCEPTION && code != Z3_MEMOUT_FAIL)
        g_error("Z3: %s", Z3_get_error_msg(z3, code));
}

static Z3_context open_context(Session *session) {
    if (++session->query_count % QUERIES_PER_CONTEXT == 0)
        session_close(session);
    if (!session->z3) {
        Z3_config config = Z3_mk_config();
        session->z3 = Z3_mk_context(config);
        Z3_del_config(config);
        Z3_set_error_handler(session->z3, on_error);
    }
    return session->z3;
}

// ---- Formulas

Query query_new(const Graph *graph, TermId condition) {
    Query query = {
        .graph = graph, .condition = condition, .order = graph_order(graph, &condition, 1)};
    query.choices = choices_among(graph, query.order);
    query.is_quantified = !choices_are_few(graph, query.choices);
    return query;
}

void query_clear(Query *query) {
    g_array_unref(query->order);
    g_array_unref(query->choices);
}

// Says that the condition fails, however we choose.
static Z3_ast failure(const Check *check, Z3_ast holds) {
    Z3_context z3 = check->z3;
    const guint count = check->query->choices->len;
    g_autofree Z3_ast *variables = g_new(Z3_ast, count);
    for (guint i = 0; i < count; i++)
        variables[i] = check->encoded[id_at(check->query->choices, i)].value;
    if (check->query->is_quantified)
        return Z3_mk_forall_const(z3, 0, count, (const Z3_app *)variables, 0, NULL,
                                  Z3_mk_not(z3, holds));
    Z3_ast fails = NULL;
    for (uint32_t way = 0; way < 1U << count; way++) {
        Z3_ast picks[MAX_ENUMERATED_CHOICES];
        for (guint i = 0; i < count; i++)
            picks[i] = check->theory->literal(z3, way >> i & 1, 1);
        Z3_ast next =
            Z3_mk_not(z3, count ? Z3_substitute(z3, holds, count, variables, picks) : holds);
        fails = fails ? both(z3, fails, next) : next;
    }
    return fails;
}

static Z3_ast encode_query(const Check *check) {
    Z3_context z3 = check->z3;
    const Query *query = check->query;
    encode_terms(check->theory, z3, query->graph, query->order, check->encoded);
    const Encoded condition = check->encoded[query->condition];
    Z3_ast holds = both(z3, Z3_mk_not(z3, condition.poison), condition.value);
    g_autoptr(GPtrArray) assumed = g_ptr_array_new();
    for (guint i = 0; i < query->order->len; i++) {
        const TermId id = id_at(query->order, i);
        Z3_ast fact = check->encoded[id].fact;
        if (fact && term_is_our_choice(&query->graph->terms[id]))
            holds = both(z3, holds, fact);
        else if (fact)
            g_ptr_array_add(assumed, fact);
    }
    g_ptr_array_add(assumed, failure(check, holds));
    return Z3_mk_and(z3, assumed->len, (const Z3_ast *)assumed->pdata);
}

static const char *logic_of(const Theory *theory) {
    return theory == &INTEGERS ? "LIA" : "BV";
}

void query_print(Session *session, const Query *query, const Theory *theory, GString *out) {
    g_autofree Encoded *encoded = g_new0(Encoded, query->graph->count);
    const Check check = {session, open_context(session), query, theory, encoded,
                         NULL,    WATCH_RUNNING};
    const char *text = Z3_benchmark_to_smtlib_string(check.z3, NULL, NULL, "unknown", NULL, 0, NULL,
                                                     encode_query(&check));
    g_string_append_printf(out, "(set-logic %s%s)\n%s", query->is_quantified ? "" : "QF_",
                           logic_of(theory), strchr(strstr(text, "(set-info"), '\n') + 1);
}

// ---- One call of Z3

// Z3 would otherwise catch SIGINT during a check, and take it for the end of that one query.
static Z3_solver adopt(Z3_context z3, Z3_solver solver, bool is_for_integers) {
    Z3_solver_inc_ref(z3, solver);
    Z3_params settings = Z3_mk_params(z3);
    Z3_params_inc_ref(z3, settings);
    Z3_params_set_bool(z3, settings, Z3_mk_string_symbol(z3, "ctrl_c"), false);
    if (is_for_integers)
        Z3_params_set_uint(z3, settings, Z3_mk_string_symbol(z3, "arith.solver"), SIMPLEX_SOLVER);
    Z3_solver_set_params(z3, solver, settings);
    Z3_params_dec_ref(z3, settings);
    return solver;
}

static Z3_solver take_solver(const Check *check) {
    Z3_context z3 = check->z3;
    if (check->query->is_quantified)
        return adopt(z3,
                     Z3_mk_solver_for_logic(z3, Z3_mk_string_symbol(z3, logic_of(check->theory))),
                     false);
    if (check->theory != &INTEGERS) {
        Z3_tactic tactic = Z3_mk_tactic(z3, check->theory == &BIT_VECTORS ? "qfbv" : "qfufbv");
        Z3_tactic_inc_ref(z3, tactic);
        Z3_solver solver = adopt(z3, Z3_mk_solver_from_tactic(z3, tactic), false);
        Z3_tactic_dec_ref(z3, tactic);
        return solver;
    }
    Z3_solver *kept = &check->session->arithmetic;
    *kept = *kept ? *kept : adopt(z3, Z3_mk_simple_solver(z3), true);
    Z3_solver_push(z3, *kept);
    return *kept;
}

static void release_solver(const Check *check, Z3_lbool outcome) {
    Z3_solver *kept = &check->session->arithmetic;
    if (check->solver == *kept && outcome != Z3_L_UNDEF) {
        Z3_solver_pop(check->z3, check->solver, 1);
        return;
    }
    *kept = check->solver == *kept ? NULL : *kept;
    Z3_solver_dec_ref(check->z3, check->solver);
}

static void set_budget(Z3_context z3, Budget budget) {
    const double milliseconds = (budget.deadline.at - clock_now()) * 1000;
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_snprintf(text, sizeof text, "%u", (unsigned)CLAMP(milliseconds + 1, 1, UINT32_MAX));
    Z3_update_param_value(z3, "timeout", text);
    g_snprintf(text, sizeof text, "%u", budget.steps);
    Z3_update_param_value(z3, "rlimit", text);
}

// Z3's own limits do not serve. Past `memory_max_size` any allocation throws, in any thread and
// even in a destructor; `max_memory` is read by only some tactics. Both count only its own blocks.
static void interrupt_check(void *check) {
    Z3_interrupt(((const Check *)check)->z3);
}

static void abandon_check(void *subject) {
    const Check *check = subject;
    release_solver(check, Z3_L_UNDEF);
    session_close(check->session);
}

static void read_model(const Check *check, Lane *values) {
    Z3_model model = Z3_solver_get_model(check->z3, check->solver);
    Z3_model_inc_ref(check->z3, model);
    for (guint i = 0; i < check->query->order->len; i++) {
        const TermId id = id_at(check->query->order, i);
        if (!term_is_their_variable(&check->query->graph->terms[id]))
            continue;
        Z3_ast value = NULL;
        const bool evaluated =
            Z3_model_eval(check->z3, model, check->encoded[id].value, true, &value);
        g_assert(evaluated);
        values[id] = (Lane){decode_literal(check->z3, value), false};
    }
    Z3_model_dec_ref(check->z3, model);
}

// An interrupt may also cut the assertion short, so no outcome counts after one.
static Z3_lbool satisfy(Check *check, Budget budget, Lane *values) {
    Z3_context z3 = check->z3 = open_context(check->session);
    Z3_ast formula = encode_query(check);
    check->solver = take_solver(check);
    MemoryWatch watch = {.interrupt = interrupt_check, .release = abandon_check, .subject = check};
    Z3_lbool outcome = Z3_L_UNDEF;
    if (memory_watch_begin(&watch)) {
        set_budget(z3, budget);
        Z3_solver_assert(z3, check->solver, formula);
        outcome = Z3_solver_check(z3, check->solver);
    }
    check->watch = memory_watch_end(&watch);
    if (check->watch != WATCH_RUNNING)
        return Z3_L_UNDEF;
    if (outcome == Z3_L_TRUE && values)
        read_model(check, values);
    // The system may refuse before the limit does, as under `ulimit -v`.
    check->session->memory_failures +=
        outcome == Z3_L_UNDEF &&
        (Z3_get_error_code(z3) == Z3_MEMOUT_FAIL ||
         strstr(Z3_solver_get_reason_unknown(z3, check->solver), "memory"));
    release_solver(check, outcome);
    return outcome;
}

Answer query_ask(Session *session, const Query *query, const Theory *theory, Budget budget,
                 Lane *values) {
    g_autofree Encoded *encoded = g_new0(Encoded, query->graph->count);
    Check check = {session, NULL, query, theory, encoded, NULL, WATCH_RUNNING};
    Z3_lbool outcome = Z3_L_UNDEF;
    while (!deadline_passed(budget.deadline)) {
        outcome = satisfy(&check, budget, values);
        if (check.watch != WATCH_START_AGAIN)
            break;
    }
    session->memory_failures += check.watch != WATCH_RUNNING;
    return outcome == Z3_L_FALSE  ? ANSWER_HOLDS
           : outcome == Z3_L_TRUE ? ANSWER_FAILS
                                  : ANSWER_UNKNOWN;
}
