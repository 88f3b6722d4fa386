// Concrete values are tried first. Then the condition's normal forms go to Z3, the cheapest
// question first: in integer arithmetic, then with unknown functions for products, quotients and
// boxes, and last as it is. A fold mostly moves such terms without changing them, and a SAT solver
// cannot see that two are alike.
#include "smt/solver.h"

#include "ir/copy.h"
#include "smt/repair.h"
#include "smt/summands.h"
#include "smt/theory.h"
#include "smt/trial.h"

enum {
    TRIES_BEFORE_SOLVING = 64,
    TRIES_WITHOUT_SOLVER = 160,
    EARLY_REPAIRS = 100,
    LATE_REPAIRS = 300,
    MAX_ARITHMETIC_CELLS = 400000,
    MIN_WIDE_STEP_BITS = 16,
    MAX_INTEGER_SUMS = 6,            // each wraps or does not, and arithmetic solvers split on that
    INTEGER_STEPS = 100000,          // such a query is mostly decided at once or not at all
    PATIENT_INTEGER_STEPS = 1000000, // where it is exact, and bit-vectors would be slow
};

struct Solver {
    Session *session;
    GHashTable *known_to_hold;
};

Solver *solver_new(void) {
    Solver *solver = g_new(Solver, 1);
    *solver = (Solver){session_new(), key_table_new(NULL)};
    return solver;
}

void solver_free(Solver *solver) {
    session_free(solver->session);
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
    return solver ? session_memory_failures(solver->session) : 0;
}

// What decides how a query is asked.
typedef struct {
    bool is_linear;
    bool has_hard_terms;
    bool has_boxes;
    bool has_products;
    bool has_wide_steps; // sums, products or orders, at a width at which a SAT solver is slow
    uint32_t sums;
    uint64_t cells; // of multipliers and dividers
} Census;

static bool is_step(Op op) {
    return (op >= OP_ADD && op <= OP_SREM) || op == OP_ULT || op == OP_SLT ||
           (op >= OP_SMIN && op <= OP_SSUB_SAT);
}

static Census census_of(const Query *query) {
    const Graph *graph = query->graph;
    g_autofree bool *varies = g_new0(bool, graph->count);
    Census census = {.is_linear = true};
    for (guint i = 0; i < query->order->len; i++) {
        const TermId id = id_at(query->order, i);
        const Term *term = &graph->terms[id];
        const bool is_hard = !EASY_BIT_VECTORS.knows(graph, term);
        varies[id] = term->op == OP_INPUT || term->op == OP_CHOICE;
        for (uint8_t k = 0; k < term->arity; k++)
            varies[id] |= varies[term->operands[k]];
        census.is_linear &= INTEGERS.knows(graph, term);
        census.has_hard_terms |= is_hard;
        census.has_boxes |= term->op == OP_BOX;
        census.has_products |= term->op == OP_MUL && is_hard;
        census.has_wide_steps |=
            is_step(term->op) && graph_type(graph, term->operands[0]).bits >= MIN_WIDE_STEP_BITS;
        census.sums += term->op == OP_ADD || term->op == OP_SUB ||
                       (term->op >= OP_UADD_SAT && term->op <= OP_SSUB_SAT);
        if (is_hard && term->op != OP_BOX && varies[term->operands[1]])
            census.cells += (uint64_t)term->type.bits * term->type.bits;
    }
    return census;
}

static bool suits_integers(Census census) {
    return census.is_linear && census.sums <= MAX_INTEGER_SUMS;
}

// ---- Normal forms

typedef struct {
    Session *session;
    Deadline deadline;
    Normal normal;
    Query query;
    Census census;
    Lane *values;
} Version;

static Version version_new(Session *session, const Query *original, NormalForm form,
                           Deadline deadline) {
    Version version = {.session = session,
                       .deadline = deadline,
                       .normal = normal_form(original->graph, original->condition, form)};
    version.query = query_new(version.normal.graph, version.normal.holds);
    version.census = census_of(&version.query);
    version.values = g_new0(Lane, version.normal.graph->count);
    return version;
}

static void version_clear(Version *version) {
    query_clear(&version->query);
    normal_clear(&version->normal);
    g_free(version->values);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Version, version_clear)

static void write_witness(const Version *version, Lane *witness) {
    for (guint i = 0; i < version->query.order->len; i++) {
        const TermId id = id_at(version->query.order, i);
        if (!term_is_their_variable(&version->normal.graph->terms[id]))
            continue;
        const Part part = normal_part(&version->normal.graph->terms[id]);
        Lane *lane = &witness[part.original];
        lane->poison |= part.is_poison && version->values[id].bits;
        lane->bits = lane->poison ? 0 : lane->bits | version->values[id].bits << part.low;
    }
}

static Answer ask(const Version *version, const Theory *theory, double share, uint32_t steps) {
    return query_ask(version->session, &version->query, theory,
                     (Budget){deadline_share(version->deadline, share), steps}, version->values);
}

static Answer ask_in_integers(const Version *version) {
    const Census census = version->census;
    if (version->query.choices->len > 0 || (!census.is_linear && !census.has_wide_steps))
        return ANSWER_UNKNOWN;
    const Answer answer =
        ask(version, &INTEGERS, 0.3,
            census.is_linear && census.has_wide_steps ? PATIENT_INTEGER_STEPS : INTEGER_STEPS);
    return answer == ANSWER_FAILS && !census.is_linear ? ANSWER_UNKNOWN : answer;
}

static bool holds_for_any_functions(const Version *version) {
    return version->census.has_hard_terms && version->query.choices->len == 0 &&
           ask(version, &EASY_BIT_VECTORS, 0.5, 0) == ANSWER_HOLDS;
}

static bool is_repaired(const Version *exact, uint32_t steps) {
    return exact->query.choices->len == 0 &&
           repair_finds_failure(exact->normal, steps, exact->values);
}

// A failure that arithmetic finds with unknown functions is a good place to look for a real one.
static Answer decide_exactly(const Version *exact, bool is_first) {
    if (is_repaired(exact, EARLY_REPAIRS))
        return ANSWER_FAILS;
    const uint32_t failures = session_memory_failures(exact->session);
    const Answer answer =
        is_first || exact->census.is_linear ? ask_in_integers(exact) : ANSWER_UNKNOWN;
    if (answer != ANSWER_UNKNOWN)
        return answer;
    if (is_repaired(exact, LATE_REPAIRS))
        return ANSWER_FAILS;
    if (is_first && holds_for_any_functions(exact))
        return ANSWER_HOLDS;
    // Z3 looks at no clock while it builds or frees a circuit, and would not finish a huge one.
    if (exact->census.cells > MAX_ARITHMETIC_CELLS ||
        session_memory_failures(exact->session) > failures)
        return ANSWER_UNKNOWN;
    const bool is_arithmetic = exact->query.is_quantified && suits_integers(exact->census);
    return ask(exact, is_arithmetic ? &INTEGERS : &BIT_VECTORS, 1, 0);
}

static bool holds_by_summands(Solver *solver, const Version *exact) {
    g_autoptr(Graph) graph = graph_new();
    g_autoptr(GArray) goals =
        exact->query.choices->len == 0 && exact->census.sums > MAX_INTEGER_SUMS
            ? summand_goals(exact->normal, graph)
            : NULL;
    g_autofree Lane *unused = g_new0(Lane, graph->count);
    const Deadline deadline = deadline_share(exact->deadline, 0.5);
    for (guint i = 0; goals && i < goals->len; i++)
        if (solver_decide(solver, graph, id_at(goals, i), deadline, unused) != ANSWER_HOLDS)
            return false;
    return goals != NULL;
}

static Answer decide_by_forms(Solver *solver, const Query *query, Deadline deadline,
                              Lane *witness) {
    Session *session = solver->session;
    const Census census = census_of(query);
    if (census.has_products || census.has_boxes) {
        g_auto(Version) expanded = version_new(session, query, NORMAL_EXPANDED, deadline);
        if (ask_in_integers(&expanded) == ANSWER_HOLDS)
            return ANSWER_HOLDS;
    }
    if (census.has_boxes) {
        g_auto(Version) boxed = version_new(session, query, NORMAL_BOXED, deadline);
        if (holds_for_any_functions(&boxed))
            return ANSWER_HOLDS;
    }
    g_auto(Version) exact = version_new(session, query, NORMAL_EXACT, deadline);
    if (holds_by_summands(solver, &exact))
        return ANSWER_HOLDS;
    const Answer answer = decide_exactly(&exact, !census.has_boxes);
    for (guint i = 0; i < query->order->len; i++)
        witness[id_at(query->order, i)] = (Lane){0};
    if (answer == ANSWER_FAILS)
        write_witness(&exact, witness);
    return answer;
}

Answer solver_decide(Solver *solver, const Graph *graph, TermId condition, Deadline deadline,
                     Lane *witness) {
    g_autoptr(GBytes) key = solver ? graph_key(graph, &condition, 1) : NULL;
    if (solver && solver_knows(solver, key))
        return ANSWER_HOLDS;
    g_auto(Query) query = query_new(graph, condition);
    if (trial_finds_witness(graph, query.order, query.choices,
                            solver ? TRIES_BEFORE_SOLVING : TRIES_WITHOUT_SOLVER, deadline,
                            witness))
        return ANSWER_FAILS;
    const Answer answer = solver && !deadline_passed(deadline)
                              ? decide_by_forms(solver, &query, deadline, witness)
                              : ANSWER_UNKNOWN;
    if (answer == ANSWER_HOLDS)
        solver_remember(solver, key);
    // A context keeps the memory of its largest query, which other threads may need.
    if (solver && answer == ANSWER_UNKNOWN && deadline_passed(deadline))
        session_close(solver->session);
    return answer;
}

// As it stands, so that another solver checks the normalizer's part too.
void solver_print_query(Solver *solver, const Graph *graph, TermId condition, GString *out) {
    g_auto(Query) query = query_new(graph, condition);
    query_print(solver->session, &query,
                suits_integers(census_of(&query)) ? &INTEGERS : &BIT_VECTORS, out);
}
