#include "rules/apply.h"

#include "ir/cell.h"
#include "ir/commute.h"
#include "ir/copy.h"

#include <string.h>

typedef struct {
    Rule *rule;
    Rule *form;
    Swaps swaps;
    uint64_t ops; // that the source has; a quick way to rule it out
    Op root;
    uint32_t slack;
    uint32_t priority;
} Page;

struct RuleBook {
    GArray *pages; // last has priority
};

// A place in the source's tree, and the term that stands there.
typedef struct {
    TermId pattern;
    TermId subject;
    uint32_t parent;
} Place;

typedef struct {
    const Page *page;
    uint32_t arrangement;
    Graph *graph;
    TermId inputs[MAX_RULE_TERMS];
    Place places[MAX_RULE_TERMS + 1];
    uint32_t place_count;
    Type t;
    Type like; // which is scalable if the graph's vectors are
} Match;

static Op either_way(Op op) {
    return MIN(op, OPS[op].swapped);
}

static uint64_t ops_under(const Graph *graph, TermId id) {
    const Term *term = &graph->terms[id];
    if (term->arity == 0 || term->is_compile_time)
        return 0;
    uint64_t ops =
        (uint64_t)1 << (term->op == OP_CALL ? term_call(term).record : either_way(term->op)) % 64;
    for (uint8_t i = 0; i < term->arity; i++)
        ops |= ops_under(graph, term->operands[i]);
    return ops;
}

RuleBook *rule_book_new(void) {
    RuleBook *book = g_new(RuleBook, 1);
    book->pages = g_array_new(FALSE, FALSE, sizeof(Page));
    return book;
}

void rule_book_free(RuleBook *book) {
    for (guint i = 0; i < book->pages->len; i++)
        rule_free(g_array_index(book->pages, Page, i).form);
    g_array_unref(book->pages);
    g_free(book);
}

void rule_book_add(RuleBook *book, Rule *rule) {
    for (guint i = book->pages->len; i-- > 0;) {
        if (g_array_index(book->pages, Page, i).rule == rule) {
            rule_free(g_array_index(book->pages, Page, i).form);
            g_array_remove_index(book->pages, i);
        }
    }
    const uint32_t priority = rule_priority(rule);
    guint place = book->pages->len;
    while (place > 0 && g_array_index(book->pages, Page, place - 1).priority > priority)
        place--;
    g_autoptr(GPtrArray) forms = rule_forms(rule);
    while (forms->len > 0) {
        Rule *form = g_ptr_array_steal_index(forms, forms->len - 1);
        const Page page = {rule,
                           form,
                           swaps_under(form->graph, form->source),
                           ops_under(form->graph, form->source),
                           either_way(form->graph->terms[form->source].op),
                           rule_slack(form),
                           priority};
        g_array_insert_val(book->pages, place++, page);
    }
}

// An access that a rule builds is as aligned as the memory.
static uint16_t flags_of(const Graph *graph, TermId id) {
    const Term *term = &graph->terms[id];
    return term->flags |
           (op_is_access(term->op) ? graph->terms[cell_memory_of(graph, id)].flags & FLAG_ALIGNED
                                   : 0);
}

static bool match_shape(Match *match, TermId pattern, TermId subject, uint32_t parent) {
    const Page *page = match->page;
    const Term wanted = swaps_arrange(&page->swaps, match->arrangement, page->form->graph, pattern);
    const Term *actual = &match->graph->terms[subject];
    const uint32_t place = match->place_count++;
    match->places[place] = (Place){pattern, subject, parent};
    if (wanted.type.bits == BITS_OF_T)
        match->t = actual->type;
    if (wanted.is_compile_time && actual->op != OP_CONST)
        return false;
    if (wanted.op == OP_INPUT) {
        TermId *bound = &match->inputs[(size_t)wanted.imm];
        *bound = *bound == NO_TERM ? subject : *bound;
        return *bound == subject &&
               !(actual->op == OP_CONST && page->rule->nonconstant >> (uint32_t)wanted.imm & 1);
    }
    if (wanted.is_compile_time)
        return true;
    if (wanted.op != actual->op || (wanted.flags & ~flags_of(match->graph, subject)) ||
        (wanted.op == OP_CALL && wanted.imm != actual->imm))
        return false;
    for (uint8_t i = 0; i < wanted.arity; i++)
        if (!match_shape(match, wanted.operands[i], actual->operands[i], place))
            return false;
    return true;
}

static TermId instantiate(const Match *match, TermId id) {
    return graph_inline(match->graph, match->page->form->graph, id, match->t, match->inputs,
                        MAX_RULE_TERMS);
}

// Those of `variables` that match the same term as another of them.
static uint32_t find_aliases(const Match *match, uint32_t variables) {
    uint32_t aliases = 0;
    for (uint32_t i = 0; i < MAX_RULE_TERMS && variables >> i; i++)
        for (uint32_t k = 0; k < i; k++)
            if (variables >> i & variables >> k & 1 && match->inputs[i] == match->inputs[k])
                aliases |= 1U << i | 1U << k;
    return aliases;
}

static bool meets_conditions(const Match *match) {
    const Rule *form = match->page->form;
    if (form->facts.count > 0 ||
        !type_list_has(&match->page->rule->types, type_scaled_like(match->t, match->like)) ||
        find_aliases(match, match->page->rule->distinct))
        return false;
    for (const Place *place = match->places; place < match->places + match->place_count; place++) {
        const Type type = type_instantiate(graph_type(form->graph, place->pattern), match->t);
        if (!type_equal(type, graph_type(match->graph, place->subject)))
            return false;
    }
    for (const Place *place = match->places; place < match->places + match->place_count; place++)
        if (graph_is_compile_time(form->graph, place->pattern) &&
            instantiate(match, place->pattern) != place->subject)
            return false;
    return form->precondition == NO_TERM ||
           graph_is_const(match->graph, instantiate(match, form->precondition), 1);
}

static bool pays(const Match *match, const GArray *order) {
    const Rule *form = match->page->form;
    bool dies[MAX_RULE_TERMS + 1] = {true};
    uint32_t surviving = 0;
    for (uint32_t i = 1; i < match->place_count; i++) {
        const Place *place = &match->places[i];
        if (rule_reuses(form, place->pattern) || form->graph->terms[place->pattern].op == OP_SPAN)
            continue;
        uint32_t matched_uses = 0;
        for (uint32_t k = 1; k < match->place_count; k++)
            matched_uses += match->places[k].subject == place->subject;
        dies[i] = dies[place->parent] &&
                  graph_count_uses(match->graph, order, place->subject) <= matched_uses;
        surviving += dies[i] ? 0 : rule_weight_of(form, place->pattern);
    }
    return surviving <= match->page->slack;
}

static bool find_match(const RuleBook *book, const Rule *without, const GArray *order,
                       TermId subject, Match *match) {
    const uint64_t ops = ops_under(match->graph, subject);
    const Op root = either_way(match->graph->terms[subject].op);
    for (guint i = book->pages->len; ops && i-- > 0;) {
        const Page *page = match->page = &g_array_index(book->pages, Page, i);
        if (page->root != root || page->ops & ~ops || page->rule == without)
            continue;
        for (match->arrangement = 0; match->arrangement < 1U << page->swaps.count;
             match->arrangement++) {
            memset(match->inputs, 0xFF, sizeof match->inputs);
            match->place_count = 0;
            if (match_shape(match, page->form->source, subject, 0) && meets_conditions(match) &&
                pays(match, order))
                return true;
        }
    }
    return false;
}

static Firing firing_of(const Match *match) {
    Firing firing = {.rule = match->page->rule};
    uint32_t variables = 0;
    for (const Place *place = match->places; place < match->places + match->place_count; place++) {
        const Term *wanted = &match->page->form->graph->terms[place->pattern];
        if (wanted->op != OP_INPUT || wanted->is_compile_time)
            continue;
        const bool is_constant = match->graph->terms[place->subject].op == OP_CONST;
        *(is_constant ? &firing.constants : &variables) |= 1U << (uint32_t)wanted->imm;
    }
    firing.aliases = find_aliases(match, variables);
    return firing;
}

// An access that the rule reuses is the one that it matched, whatever flags that has.
static TermId instantiate_replacement(const Match *match) {
    const Rule *form = match->page->form;
    g_autoptr(Copier) copier = copier_new(form->graph, match->graph);
    copier->t = match->t;
    copier->folds = true;
    copier_bind_inputs(copier, match->inputs, MAX_RULE_TERMS);
    for (const Place *place = match->places; place < match->places + match->place_count; place++)
        if (op_is_access(form->graph->terms[place->pattern].op))
            copier_bind(copier, place->pattern, place->subject);
    return copier_copy(copier, form->replacement);
}

// The term at which a rule fires on account of `subject`, or NO_TERM. Two compares that it consumes
// are merged first.
static TermId find_firing(const RuleBook *book, const Rule *without, const GArray *order,
                          TermId subject, Match *match) {
    const Graph *graph = match->graph;
    const TermId condition = graph->terms[subject].operands[0];
    if (consumes_condition(graph, subject) && joins_compares(graph, condition) &&
        graph_count_uses(graph, order, condition) == 1 &&
        find_match(book, without, order, condition, match) && rule_merges(match->page->form))
        return condition;
    return find_match(book, without, order, subject, match) ? subject : NO_TERM;
}

static bool rewrite_once(const RuleBook *book, const Rule *without, Match match,
                         Rewritten *result) {
    Graph *graph = match.graph;
    g_autoptr(GArray) order = graph_order(graph, &result->root, 1);
    for (guint i = order->len; i-- > 0;) {
        const TermId place = find_firing(book, without, order, id_at(order, i), &match);
        if (place == NO_TERM)
            continue;
        if (result->count < MAX_FIRINGS)
            result->firings[result->count++] = firing_of(&match);
        const TermId replacement = instantiate_replacement(&match);
        g_autoptr(Copier) copier = copier_new(graph, graph);
        copier_bind(copier, place, replacement);
        result->root = copier_copy(copier, result->root);
        return true;
    }
    return false;
}

Rewritten rule_book_apply(const RuleBook *book, const Rule *without, Graph *graph, TermId root,
                          Type t) {
    Rewritten result = {.root = root};
    while (rewrite_once(book, without, (Match){.graph = graph, .like = t}, &result))
        continue;
    return result;
}
