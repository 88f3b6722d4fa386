// The run of a family whose rules are applied by cost. Each pattern is searched once for each width
// of lane.
#include "synth/run.h"

#include "rules/format.h"
#include "synth/narrowing.h"
#include "synth/native.h"
#include "synth/tiles.h"
#include "target/intrinsic.h"

typedef struct {
    Rule *pattern;
    const char *title;
    GPtrArray *rules;
    bool has_timed_out;
} Attempt;

typedef struct {
    Run *run;
    GArray *attempts;
} Attempts;

// A machine with words has no wider lanes.
static bool has_real_lanes(const Graph *graph, Type t, const Target *target) {
    const RegisterClass *registers = target_vector_class(target, t.kind, NULL);
    for (const Term *term = graph->terms; term < graph->terms + graph->count; term++)
        if (term->type.bits != 1 && (!is_lane_width(type_instantiate(term->type, t).bits) ||
                                     (registers && registers->typecast &&
                                      type_instantiate(term->type, t).bits > WORD_BITS)))
            return false;
    return true;
}

static TermId widen_type(Copier *copier, TermId original, Term term) {
    (void)original;
    term.type.bits = term.type.bits == BITS_OF_H   ? BITS_OF_T
                     : term.type.bits == BITS_OF_T ? BITS_OF_W
                                                   : term.type.bits;
    return graph_add(copier->to, term);
}

// An instruction that deals narrows a W. So a pattern that narrows a T is written one width up.
// A scalable vector may also fill half a register, so there the pattern is taken both ways.
static bool is_written_wider(const Target *target, const Graph *graph, Type t) {
    bool narrows = false;
    for (const Term *term = graph->terms; term < graph->terms + graph->count; term++) {
        if (term->op == OP_CALL || term->type.bits == BITS_OF_W || term->type.lanes != LANES_OF_T)
            return false;
        narrows |= term->type.bits == BITS_OF_H;
    }
    return narrows && target_deals(target, t);
}

// NULL unless the run's type at `first` is the first of its width and kind at which the pattern
// exists.
static Rule *pattern_at_width(const Run *run, const Pattern *pattern, uint32_t first,
                              bool is_wider) {
    const TypeList *types = &run->options->types;
    Rule open = {.target = run->target,
                 .graph = pattern->graph,
                 .source = pattern->root,
                 .replacement = pattern->root,
                 .precondition = pattern->precondition,
                 .facts = pattern->facts,
                 .is_by_cost = true};
    for (uint32_t i = 0; i < types->count; i++)
        if (types->types[i].bits == types->types[first].bits &&
            types->types[i].kind == types->types[first].kind &&
            pattern_exists_at(pattern, run->target, types->types[i]))
            type_list_add(&open.types, types->types[i]);
    const Type t = types->types[first];
    if (open.types.count == 0 || !type_equal(open.types.types[0], t) ||
        (is_wider != is_written_wider(run->target, open.graph, t) &&
         (is_wider || !type_is_scalable(t))))
        return NULL;
    g_autoptr(Rule) rule = rule_copy(&open, is_wider ? widen_type : NULL, NULL);
    return has_real_lanes(rule->graph, rule->types.types[0], run->target) ? g_steal_pointer(&rule)
                                                                          : NULL;
}

static void make_attempt(void *context, size_t item, uint32_t worker) {
    const Attempts *attempts = context;
    Run *run = attempts->run;
    Attempt *attempt = &g_array_index(attempts->attempts, Attempt, item);
    if (run->options->report)
        run->options->report("searching", item, attempts->attempts->len);
    Prover prover = {run->solvers[worker], run->options->seconds, 0};
    TileSearch search = {attempt->pattern, &prover, 0, run->options->machine.enabled};
    attempt->rules = run->options->family->goal == FAMILY_NARROWER ? narrowing_find_rules(&search)
                                                                   : tiles_find(&search);
    attempt->has_timed_out = prover.timeout_count > 0;
    run->timeout_count += prover.timeout_count;
    run->candidates += search.candidate_count;
}

static void describe_attempt(const Run *run, const Attempt *attempt) {
    const Rule *pattern = attempt->pattern;
    g_autofree char *name = rule_describe(pattern);
    g_autoptr(GString) text = g_string_new("At ");
    type_list_print(text, &pattern->types);
    ReportItem *item =
        report_add_item(run->options->findings, name,
                        attempt->rules->len > 0 ? ITEM_FOLDED : ITEM_MISSED, text->str);
    g_autoptr(TermPrinter) printer =
        term_printer_new(pattern->graph, run->target->callees, g_string_truncate(text, 0));
    term_printer_block(printer, pattern->source);
    report_add_listing(run->options->findings, item, "Before", text->str);
}

static void add_miss(const Rule *pattern, const char *title, Cause cause, SynthResult *result) {
    g_autofree char *name = rule_describe(pattern);
    const Miss miss = {g_intern_string(name), title, pattern->types, cause};
    g_array_append_val(result->misses, miss);
}

void run_tile(Run *run, SynthResult *result) {
    const GPtrArray *patterns = run->options->family->patterns;
    g_autoptr(GArray) attempts = g_array_new(FALSE, FALSE, sizeof(Attempt));
    for (guint i = 0; i < patterns->len; i++) {
        const Pattern *pattern = patterns->pdata[i];
        const guint first = attempts->len;
        for (uint32_t way = 0; way < 2 * run->options->types.count; way++) {
            const Attempt attempt = {.pattern = pattern_at_width(run, pattern, way / 2, way % 2),
                                     .title = pattern->title};
            if (attempt.pattern)
                g_array_append_val(attempts, attempt);
        }
        if (attempts->len == first)
            add_miss(
                &(Rule){.target = run->target, .graph = pattern->graph, .source = pattern->root},
                pattern->title, CAUSE_NO_TYPE, result);
    }
    parallel_for(run->options->threads, attempts->len, make_attempt, &(Attempts){run, attempts});
    for (guint i = 0; i < attempts->len; i++) {
        const Attempt *attempt = &g_array_index(attempts, Attempt, i);
        const Rule *best = attempt->rules->len > 0 ? attempt->rules->pdata[0] : attempt->pattern;
        result->case_count++;
        result->improved_count += attempt->rules->len > 0;
        result->before.instructions += graph_instruction_count(best->graph, best->source);
        result->after.instructions += graph_instruction_count(best->graph, best->replacement);
        if (attempt->rules->len == 0)
            add_miss(attempt->pattern, attempt->title,
                     attempt->has_timed_out ? CAUSE_LIMIT : CAUSE_NOT_FOUND, result);
        if (run->options->findings)
            describe_attempt(run, attempt);
        while (attempt->rules->len > 0)
            run_adopt(run, g_ptr_array_steal_index(attempt->rules, 0));
        g_ptr_array_unref(attempt->rules);
        rule_free(attempt->pattern);
    }
    rules_mark_native(run->rules, run->meter, run->solvers[0]);
}
