// What a run made of each pattern: as counts, as a list of misses, and as items of a report.
#include "synth/describe.h"

#include "ir/commute.h"
#include "ir/syntax.h"
#include "rules/format.h"
#include "synth/run.h"

// The printer would name the inputs of each side in the order in which that side reads them.
static void name_inputs(Graph *graph, const Pattern *pattern) {
    for (TermId id = 0; id < graph->count; id++)
        for (TermId own = 0; graph->terms[id].op == OP_INPUT && own < pattern->graph->count; own++)
            if (pattern->graph->terms[own].op == OP_INPUT &&
                pattern->graph->terms[own].imm == graph->terms[id].imm)
                graph_set_name(graph, id, graph_name(pattern->graph, own));
}

static void add_code(const Run *run, ReportItem *item, const char *title, const Graph *graph,
                     TermId root) {
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(TermPrinter) printer = term_printer_new(graph, run->target->callees, text);
    term_printer_block(printer, root);
    report_add_listing(run->options->findings, item, title, text->str);
}

static void append_types(GString *note, const char *words, const TypeList *types) {
    if (types->count == 0)
        return;
    g_string_append(note, words);
    type_list_print(note, types);
    g_string_append(note, ". ");
}

// What the rules make of an instance.
typedef struct {
    TypeList improved;
    TypeList others;
    uint32_t shown; // the first type that is improved, or else the first at which it exists
    Cause cause;
} Outcome;

static Outcome outcome_of(const Run *run, const Instance *instance) {
    const TypeList *types = &run->options->types;
    Outcome outcome = {.cause = instance->cause};
    bool has_price = false;
    for (uint32_t type = types->count; type-- > 0;)
        if (pattern_exists_at(instance->pattern, run->target, types->types[type]))
            outcome.shown = type;
    for (uint32_t type = 0; type < types->count; type++) {
        if (!pattern_exists_at(instance->pattern, run->target, types->types[type]))
            continue;
        const bool is_improved = instance->is_merged || case_is_improved(&instance->cases[type]);
        outcome.shown = is_improved && outcome.improved.count == 0 ? type : outcome.shown;
        type_list_add(is_improved ? &outcome.improved : &outcome.others, types->types[type]);
        has_price |= case_is_priced(&instance->cases[type]);
    }
    if (outcome.others.count > 0 && !has_price)
        outcome.cause = CAUSE_BACK_END_FAILS;
    return outcome;
}

static GString *note_on(const Run *run, const Outcome *outcome) {
    GString *note = g_string_new(NULL);
    append_types(note, "Cheaper at ", &outcome->improved);
    append_types(note, "No cheaper at ", &outcome->others);
    if (outcome->improved.count == 0)
        g_string_append_printf(note, "The cause: %s. ", cause_text(outcome->cause));
    if (outcome->improved.count + outcome->others.count > 1) {
        g_string_append(note, "Shown at ");
        type_print(note, run->options->types.types[outcome->shown]);
        g_string_append_c(note, '.');
    }
    return note;
}

static const char *name_of(const Run *run, Graph *graph, TermId source) {
    g_autofree char *name =
        rule_describe(&(Rule){.target = run->target, .graph = graph, .source = source});
    return g_intern_string(name);
}

static void add_item(const Run *run, const Instance *instance, const Outcome *outcome, Graph *graph,
                     TermId source) {
    Report *report = run->options->findings;
    const Case *one = &instance->cases[outcome->shown];
    g_autoptr(GString) note = note_on(run, outcome);
    ReportItem *item =
        report_add_item(report, name_of(run, graph, source),
                        outcome->improved.count ? ITEM_FOLDED : ITEM_MISSED, note->str);
    if (case_is_priced(one))
        item->cost = (ItemCost){.is_known = true,
                                .before = one->original.costs[0]->instructions,
                                .after = one->current.costs[0]->instructions};
    item->compares = compares_under(graph, source);
    add_code(run, item, "Before", graph, source);

    const Rewritten rewritten =
        rule_book_apply(run->book, NULL, graph, source, run->options->types.types[outcome->shown]);
    for (uint32_t i = 0; i < MIN(rewritten.count, MAX_FIRINGS); i++)
        report_add_firing(report, item, rewritten.firings[i].rule->name);
    if (rewritten.count > 0)
        add_code(run, item, "After", graph, rewritten.root);
}

static void add_instance(const Run *run, const Instance *instance, SynthResult *result) {
    const Pattern *pattern = instance->pattern;
    const Outcome outcome = outcome_of(run, instance);
    result->case_count += outcome.improved.count + outcome.others.count;
    result->improved_count += outcome.improved.count;
    for (uint32_t type = 0; type < run->options->types.count; type++) {
        const Case *one = &instance->cases[type];
        if (instance->is_merged || !case_is_priced(one))
            continue;
        result->before = cost_add(result->before, *one->original.costs[0]);
        result->after = cost_add(result->after, *one->current.costs[0]);
    }
    if (outcome.improved.count + outcome.others.count == 0) {
        const Miss miss = {name_of(run, pattern->graph, pattern->root), pattern->title,
                           .cause = CAUSE_NO_TYPE};
        g_array_append_val(result->misses, miss);
        return;
    }
    g_autoptr(Graph) graph = graph_new();
    const TermId source = pattern_instantiate(pattern, instance->sample,
                                              run->options->types.types[outcome.shown], graph);
    name_inputs(graph, pattern);
    if (outcome.improved.count == 0) {
        const Miss miss = {name_of(run, graph, source), pattern->title, outcome.others,
                           outcome.cause};
        g_array_append_val(result->misses, miss);
    }
    if (run->options->findings)
        add_item(run, instance, &outcome, graph, source);
}

// A pattern with a set, a span or zips has no instances. Its rules have it as their source.
static void add_unsampled(const Run *run, const Pattern *pattern, SynthResult *result) {
    g_autoptr(GBytes) key = graph_canonical_key(pattern->graph, pattern->root);
    for (guint i = 0; i < result->rules->len; i++) {
        const Rule *rule = result->rules->pdata[i];
        g_autoptr(GBytes) source = graph_canonical_key(rule->graph, rule->source);
        if (g_bytes_equal(key, source))
            return;
    }
    Miss miss = {.name = name_of(run, pattern->graph, pattern->root), .title = pattern->title};
    for (uint32_t i = 0; i < run->options->types.count; i++)
        if (pattern_exists_at(pattern, run->target, run->options->types.types[i]))
            type_list_add(&miss.types, run->options->types.types[i]);
    miss.cause = miss.types.count > 0 ? CAUSE_NOT_FOUND : CAUSE_NO_TYPE;
    g_array_append_val(result->misses, miss);
}

// From the text of its file: the name, the other keys, the source, an arrow and the replacement.
void report_describe_rule(Report *report, const Rule *rule) {
    g_autoptr(GString) text = g_string_new(NULL);
    rule_print(rule, text);
    g_auto(GStrv) parts = g_regex_split_simple("\\AName: [^\n]*\n(.*?)\n(?= )(.*?)^=>\n", text->str,
                                               G_REGEX_DOTALL | G_REGEX_MULTILINE, 0);
    ReportItem *item = report_add_rule(report, rule->name, parts[1]);
    report_add_listing(report, item, "Before", parts[2]);
    report_add_listing(report, item, "After", parts[3]);
}

void run_describe(const Run *run, SynthResult *result) {
    const Family *family = run->options->family;
    for (guint i = 0; i < run->instances->len; i++)
        add_instance(run, &g_array_index(run->instances, Instance, i), result);
    for (guint i = 0; i < family->patterns->len && family->goal == FAMILY_CHEAPER; i++)
        if (((const Pattern *)family->patterns->pdata[i])->samples->len == 0)
            add_unsampled(run, family->patterns->pdata[i], result);
}
