// What a run made of each pattern, and its rules, as items of a report.
#include "synth/describe.h"

#include "ir/syntax.h"
#include "rules/format.h"
#include "synth/run.h"

static bool is_priced(const Case *one) {
    return one->original.count > 0 && price_is_known(one->original);
}

static bool is_improved(const Case *one) {
    return is_priced(one) && price_beats(one->current, one->original);
}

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

static GString *note_on_types(const Run *run, const Instance *instance, uint32_t shown) {
    TypeList improved = {0};
    TypeList others = {0};
    for (uint32_t type = 0; type < run->options->types.count; type++) {
        TypeList *list = is_improved(&instance->cases[type]) ? &improved : &others;
        if (is_priced(&instance->cases[type]))
            list->types[list->count++] = run->options->types.types[type];
    }
    GString *note = g_string_new(NULL);
    append_types(note, "Cheaper at ", &improved);
    append_types(note, "No cheaper at ", &others);
    if (improved.count + others.count > 1) {
        g_string_append(note, "Shown at ");
        type_print(note, run->options->types.types[shown]);
        g_string_append_c(note, '.');
    }
    return note;
}

static void add_instance(const Run *run, const Instance *instance, uint32_t type) {
    Report *report = run->options->findings;
    const Case *one = &instance->cases[type];
    g_autoptr(Graph) graph = graph_new();
    const TermId source = pattern_instantiate(instance->pattern, instance->sample,
                                              run->options->types.types[type], graph);
    name_inputs(graph, instance->pattern);
    g_autofree char *name =
        rule_describe(&(Rule){.target = run->target, .graph = graph, .source = source});
    g_autoptr(GString) note = note_on_types(run, instance, type);
    ReportItem *item =
        report_add_item(report, name, is_improved(one) ? ITEM_FOLDED : ITEM_MISSED, note->str);
    item->cost = (ItemCost){.is_known = true,
                            .before = one->original.costs[0]->instructions,
                            .after = one->current.costs[0]->instructions};
    item->compares = compares_under(graph, source);
    add_code(run, item, "Before", graph, source);

    const Rewritten rewritten = rule_book_apply(run->book, NULL, graph, source);
    for (uint32_t i = 0; i < MIN(rewritten.count, MAX_FIRINGS); i++)
        report_add_firing(report, item, rewritten.firings[i].rule->name);
    if (rewritten.count > 0)
        add_code(run, item, "After", graph, rewritten.root);
}

// The first type that is improved, or else the first that is priced. Past the last if none is.
static uint32_t type_to_show(const Run *run, const Instance *instance) {
    const uint32_t count = run->options->types.count;
    uint32_t priced = count;
    for (uint32_t type = 0; type < count; type++) {
        if (is_improved(&instance->cases[type]))
            return type;
        if (is_priced(&instance->cases[type]))
            priced = MIN(priced, type);
    }
    return priced;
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

void run_describe(const Run *run, const GPtrArray *rules) {
    for (guint i = 0; i < run->instances->len; i++) {
        const Instance *instance = &g_array_index(run->instances, Instance, i);
        const uint32_t type = type_to_show(run, instance);
        if (type < run->options->types.count)
            add_instance(run, instance, type);
    }
    for (guint i = 0; i < rules->len; i++)
        report_describe_rule(run->options->findings, rules->pdata[i]);
}
