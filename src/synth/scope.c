#include "synth/scope.h"

#include "base/memory.h"
#include "ir/copy.h"
#include "synth/contest.h"

enum {
    // The search does not count the casts between floats and integers, nor what the back end does.
    WANTED_FOR_MACHINE = 16,
    WANTED_ON_FLOATS = 64,
    WANTED_FOR_VALUE = 2,
};

static const double LEAST_SECONDS_FOR_PROOF = 2;

static bool is_for_machine(const Scope *scope) {
    return !target_is_generic(scope->draft->machine.target);
}

static bool is_of_access(const Scope *scope) {
    return scope->cone && scope->cone->contents != NO_VALUE;
}

// ---- Opening

static int by_keeps(gconstpointer a, gconstpointer b) {
    return __builtin_popcount(((const Leaf *)a)->keeps) -
           __builtin_popcount(((const Leaf *)b)->keeps);
}

// The bank holds the first term that has some values, so leaves that keep little come first.
static GArray *leaves_of(const Scope *scope, bool may_keep) {
    GArray *leaves = g_array_new(FALSE, FALSE, sizeof(Leaf));
    const Cone *cone = scope->cone;
    for (uint32_t i = scope->imported.parameter_count; cone && i < cone->root; i++) {
        const Leaf leaf = {id_at(scope->imported.values, i), (uint16_t)i,
                           g_array_index(cone->keeps, uint32_t, i)};
        if (may_keep || leaf.keeps == 0)
            g_array_append_val(leaves, leaf);
    }
    g_array_sort(leaves, by_keeps);
    return leaves;
}

const char *scope_open(Scope *scope, Draft *draft, const Cone *cone, bool may_keep) {
    Function *function = cone ? cone->function : draft->function;
    *scope = (Scope){draft, cone, .imported = import_function(function, draft->machine.target)};
    const Imported *imported = &scope->imported;
    if (imported->unsupported)
        return imported->unsupported;
    g_autoptr(GArray) leaves = leaves_of(scope, may_keep);
    scope->view_count =
        views_open(scope->views, &(Scene){draft->machine.target, imported->graph, imported->program,
                                          imported->body, leaves, imported->values->len});
    for (uint32_t i = 0; i < scope->view_count && imported->is_scalable; i++)
        if (scope->views[i].slots > 1)
            return "lanes that move within a scalable vector";
    return scope->view_count > 0 ? NULL : "lanes that move within so long a vector";
}

void scope_clear(Scope *scope) {
    imported_clear(&scope->imported);
    while (scope->view_count > 0)
        view_clear(&scope->views[--scope->view_count]);
}

GBytes *scope_key(const Scope *scope) {
    g_autoptr(GArray) roots = g_array_new(FALSE, FALSE, sizeof(TermId));
    const View *view = &scope->views[0];
    g_array_append_vals(roots, (TermId[]){view->source.result, view->source.defined}, 2);
    for (guint i = 0; i < view->leaves->len; i++)
        g_array_append_val(roots, g_array_index(view->leaves, Leaf, i).term);
    GByteArray *key = g_bytes_unref_to_array(
        graph_key(view->graph, (const TermId *)(void *)roots->data, roots->len));
    const GArray *keeps = scope->cone->keeps;
    return g_byte_array_free_to_bytes(g_byte_array_append(key, (const guint8 *)keeps->data,
                                                          keeps->len * (guint)sizeof(uint32_t)));
}

// ---- Adopting

static Edit edit_for(const Scope *scope, const View *view, TermId found) {
    const Cone *cone = scope->cone;
    Edit edit = {.kind = cone ? EDIT_VALUE : EDIT_BODY,
                 .graph = view->graph,
                 .is_scalable = scope->imported.is_scalable,
                 .term = view_answer(view, found, scope->imported.values->len)};
    if (cone)
        edit.replacement = (Replacement){g_array_index(cone->origins, uint32_t, cone->root),
                                         cone->origins, cone->contents};
    return edit;
}

// A cone says nothing of which bytes may be accessed.
static bool is_proved(const Scope *scope, Edit edit, const Method *method) {
    if (!scope->cone || is_of_access(scope))
        return draft_proves(scope->draft, scope->draft->function, &edit, method);
    edit.replacement = (Replacement){scope->cone->root, NULL, NO_VALUE};
    return draft_proves(scope->draft, scope->cone->function, &edit, method);
}

static TermId freeze_input(Copier *copier, TermId original, Term term) {
    return term.op == OP_INPUT && !(term.flags & FLAG_NOUNDEF) ? graph_freeze(copier->to, original)
                                                               : NO_TERM;
}

// The lanes of a shuffle, unlike the search's, each read a value anew. A freeze costs a machine
// nothing.
static bool is_proved_or_frozen(const Scope *scope, Edit *edit, const Method *method) {
    if (is_proved(scope, *edit, method))
        return true;
    if (!is_for_machine(scope) || !graph_has_trait(edit->graph, edit->term, TRAIT_CROSSES_LANES))
        return false;
    g_autoptr(Copier) copier = copier_new(edit->graph, edit->graph);
    copier->hook = freeze_input;
    edit->term = copier_copy(copier, edit->term);
    return is_proved(scope, *edit, method);
}

typedef struct {
    const Scope *scope;
    const ScopeQuery *query;
    Edit *edits;
    GArray *costs; // of the function after each
    Deadline deadline;
} Entries;

static void price(void *subject, guint candidate, uint32_t types, Price *prices) {
    (void)types;
    const Entries *entries = subject;
    const FunctionCost *cost = &g_array_index(entries->costs, FunctionCost, candidate);
    if (cost->whole.instructions < entries->query->cost_to_beat &&
        !function_got_worse(&entries->scope->draft->cost, cost))
        prices[0] = (Price){{&cost->whole}, 1};
}

static uint32_t adopt(void *subject, guint candidate, uint32_t types) {
    const Entries *entries = subject;
    const Search *search = &entries->query->search;
    const Method method = {search->solver, search->undef, 1, entries->deadline.at - clock_now()};
    Edit *edit = &entries->edits[candidate];
    if (deadline_passed(entries->deadline) || !is_proved_or_frozen(entries->scope, edit, &method))
        return types;
    draft_commit(entries->scope->draft, edit,
                 &g_array_index(entries->costs, FunctionCost, candidate));
    return 0;
}

// A function has one type, and `price` has set its bar.
static bool adopt_cheapest(const Scope *scope, const View *view, const GArray *found,
                           const ScopeQuery *query) {
    static const TypeList OWN = {.count = 1};
    static const Bar NONE = {0};
    g_autofree Edit *edits = g_new(Edit, found->len + 1);
    for (guint i = 0; i < found->len; i++)
        edits[i] = edit_for(scope, view, g_array_index(found, Found, i).root);
    g_autoptr(GArray) costs = draft_price(scope->draft, edits, found->len);
    Entries entries = {scope,
                       query,
                       edits,
                       costs,
                       {MAX(query->search.deadline.at, deadline_in(LEAST_SECONDS_FOR_PROOF).at)}};
    const Referee referee = {price, adopt, found->len};
    g_autoptr(Contest) contest = contest_new(&referee, &OWN);
    for (guint i = 0; i < found->len; i++)
        contest_enter(contest, &entries, 1);
    return contest_decide(contest, &entries, &NONE).adopted;
}

// ---- Searching

static const char *spec_for(const Scope *scope, const View *view, SpaceOptions space,
                            SpaceSpec *spec, ClassId *class) {
    space.lanes = view->lanes;
    space.slots = view->slots;
    space.is_scalable = scope->imported.is_scalable;
    space.float_bits = view->float_bits;
    space.leaves = view->leaves;
    space.derives_from = scope->cone ? FEW_CONSTANTS : 0;
    return space_spec_for(spec, class, view->graph, view->body, &space);
}

static uint32_t wanted_for(const Scope *scope, const View *view) {
    if (view->float_bits)
        return WANTED_ON_FLOATS;
    if (is_for_machine(scope) || is_of_access(scope))
        return WANTED_FOR_MACHINE;
    return scope->cone ? WANTED_FOR_VALUE : 1;
}

// What is ruled out is so in each view.
static void add_result(SearchResult *all, SearchResult *next) {
    g_autofree char *earlier = all->space;
    if (!earlier || next->ruled_out < all->ruled_out) {
        all->ruled_out = next->ruled_out;
        all->end = next->end;
    }
    all->space = earlier ? g_strdup_printf("%s; or of %s", earlier, next->space)
                         : g_steal_pointer(&next->space);
}

// A program that the search takes for cheap may not be, so where none pays it goes on at the next
// cost.
static void search_view(const Scope *scope, const View *view, const ScopeQuery *query,
                        Search search, ScopeReport *report) {
    MemoryBudget budget = {.available = memory_for_terms(query->memory)};
    search.graph = view->graph;
    search.source = view->source;
    search.leaves = view->leaves;
    search.wanted = wanted_for(scope, view);
    search.solves_constants = true;
    search.budget = &budget;
    while (!report->is_adopted && search.min_cost <= search.max_cost) {
        g_auto(SearchResult) result = search_run(&search);
        report->result.candidates += result.candidates;
        const uint32_t failures = solver_memory_failures(search.solver);
        report->is_adopted = adopt_cheapest(scope, view, result.found, query);
        if (solver_memory_failures(search.solver) > failures)
            result.end = END_MEMORY;
        if (search.min_cost == 0)
            add_result(&report->result, &result);
        if (result.found->len == 0 || deadline_passed(search.deadline))
            break;
        search.min_cost = MAX(g_array_index(result.found, Found, 0).cost, search.min_cost) + 1;
    }
}

ScopeReport scope_search(const Scope *scope, const ScopeQuery *query) {
    ScopeReport report = {0};
    bool has_space = false;
    for (uint32_t i = 0; i < scope->view_count && !report.is_adopted; i++) {
        SpaceSpec spec;
        Search search = query->search;
        search.spec = &spec;
        search.deadline = deadline_share(search.deadline, 1.0 / (scope->view_count - i));
        report.problem = spec_for(scope, &scope->views[i], query->space, &spec, &search.class);
        has_space |= !report.problem;
        if (!report.problem)
            search_view(scope, &scope->views[i], query, search, &report);
    }
    report.problem = has_space ? NULL : report.problem;
    return report;
}
