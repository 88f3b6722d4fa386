#include "export/export.h"

#include "ir/copy.h"
#include "ir/value.h"
#include "ir/zip.h"
#include "rules/memory.h"
#include "smt/solver.h"
#include "target/intrinsic.h"
#include "llvm/codegen.h"
#include "llvm/export.h"
#include "llvm/reduce.h"

#include <string.h>

enum { LANES_FOR_ANY = 4, SECONDS_FOR_CONSTANTS = 10 };

static bool is_symbol(const Term *term) {
    return term->op == OP_INPUT && term->flags & FLAG_SYMBOL;
}

// A set is written as a compare for each member.
static Value has_its_count(Graph *graph, TermId member) {
    const Term term = graph_term(graph, member);
    const Value count = {graph, term.operands[3]};
    return equal(resize(count, 64), plus(value_unary(OP_CTPOP, (Value){graph, term.operands[1]}),
                                         value_unary(OP_CTPOP, (Value){graph, term.operands[2]})));
}

static Value spans_fit(const Rule *rule, Copier *lane, Type t) {
    Value fit = {lane->to, graph_const(lane->to, TYPE_BOOL, 1)};
    for (TermId id = 0; id <= rule->source; id++) {
        const Term *span = &rule->graph->terms[id];
        if (span->op != OP_SPAN)
            continue;
        const Value first =
            resize((Value){lane->to, copier_copy(lane, span->operands[0])}, MAX_BITS);
        const Value count =
            resize((Value){lane->to, copier_copy(lane, span->operands[1])}, MAX_BITS);
        fit = bit_and(fit, bit_and(below(plus(first, count), like(first, t.lanes + 1)),
                                   below(minus(count, like(count, 1)), like(count, t.lanes - 1))));
    }
    return fit;
}

// Binds constants that meet the precondition. Those from 3 to 100 are unlikely to make the source
// a special case, and are tried first.
static bool bind_constants(const Rule *rule, Copier *instance, Solver *solver, bool are_ordinary) {
    g_autoptr(Graph) graph = graph_new();
    g_autoptr(Copier) lane = copier_new(rule->graph, graph);
    lane->t = type_lane(instance->t);
    Value is_fit = {graph, rule->precondition == NO_TERM ? graph_const(graph, TYPE_BOOL, 1)
                                                         : copier_copy(lane, rule->precondition)};
    Value last = {0};
    for (TermId id = 0; id < rule->graph->count; id++) {
        if (!is_symbol(&rule->graph->terms[id]))
            continue;
        const Value symbol = {graph, copier_copy(lane, id)};
        if (are_ordinary)
            is_fit = bit_and(is_fit, below(minus(symbol, like(symbol, 3)), like(symbol, 98)));
        if (are_ordinary && last.graph && width_of(last) == width_of(symbol))
            is_fit = bit_and(is_fit, unequal(last, symbol));
        last = symbol;
    }
    for (TermId id = 0; id < rule->graph->count; id++)
        if (rule->graph->terms[id].op == OP_MEMBER)
            is_fit = bit_and(is_fit, has_its_count(graph, copier_copy(lane, id)));
    if (rule_is_on_memory(rule))
        is_fit = bit_and(is_fit, spans_fit(rule, lane, instance->t));
    const TermId is_unfit = bit_not(is_fit).id;
    g_autofree Lane *values = g_new0(Lane, graph->count);
    if (solver_decide(solver, graph, is_unfit, deadline_in(SECONDS_FOR_CONSTANTS), values) !=
        ANSWER_FAILS)
        return false;
    for (TermId id = 0; id < rule->graph->count; id++)
        if (is_symbol(&rule->graph->terms[id]))
            copier_bind(instance, id,
                        graph_const(instance->to,
                                    type_instantiate(graph_type(rule->graph, id), instance->t),
                                    values[lane->copies[id]].bits));
    return true;
}

// The replacement's instructions, with a FileCheck variable for each value.
static void print_ir_checks(GString *out, const char *name, const Export *replacement) {
    g_autoptr(Module) module = module_new(replacement->target);
    export_function(module, name, replacement, false);
    g_autofree char *text = function_text(module_function_named(module, name));
    g_auto(GStrv) lines = g_strsplit(strchr(text, '{') + 2, "\n", -1);
    g_autoptr(GRegex) value = g_regex_new("%(\\d+)", 0, 0, NULL);
    g_autoptr(GRegex) definition = g_regex_new("^ *\\[\\[(V\\d+)\\]\\] =", 0, 0, NULL);
    g_autoptr(GRegex) parameter = g_regex_new("[^%]*%(\\d+)", 0, 0, NULL);
    g_autofree char *list = g_strndup(strchr(text, '('), strcspn(strchr(text, '('), ")"));
    g_autofree char *parameters =
        g_regex_replace(parameter, list + 1, -1, 0, "{{[^%]*}}[[V\\1:%[^,)]+]]", 0, NULL);
    g_string_append_printf(out, "; CHECK-LABEL: @%s(\n; CHECK-SAME:    %s)\n", name, parameters);
    for (GStrv line = lines; *line && **line == ' '; line++) {
        g_autofree char *used = g_regex_replace(value, *line, -1, 0, "[[V\\1]]", 0, NULL);
        g_autofree char *check =
            g_regex_replace(definition, used, -1, 0, "  [[\\1:%.*]] =", 0, NULL);
        g_string_append_printf(out, "; CHECK-NEXT:  %s\n", check);
    }
}

// What llc makes of the replacement.
static void print_machine_checks(GString *out, const char *name, const char *assembly) {
    g_autofree char *label = g_strdup_printf("\n%s:", name);
    const char *start = strstr(strstr(assembly, label), "%bb.0");
    g_autofree char *body = g_strndup(start, (gsize)(strstr(start, "\n.Lfunc_end") - start));
    g_auto(GStrv) lines = g_strsplit(body, "\n", -1);
    g_string_append_printf(out, "; CHECK-LABEL: {{^}}%s:\n; CHECK:       %%bb.0\n", name);
    for (GStrv line = lines + 1; *line; line++) {
        char *comment = strstr(*line, "//");
        g_autofree char *code =
            g_strstrip(g_strndup(*line, comment ? (gsize)(comment - *line) : strlen(*line)));
        g_string_append_printf(out, "; CHECK-NEXT:    %s\n",
                               *code ? g_strdelimit(code, "\t", ' ') : "//");
    }
}

// A rule at its first type, with constants for its symbols.
typedef struct {
    char *name;
    Graph *graph;
    Export source;
    Export replacement;
} Instance;

static void instance_clear(gpointer data) {
    g_free(((Instance *)data)->name);
    graph_free(((Instance *)data)->graph);
}

// A predicate of the intrinsics has a lane for each byte.
static Type mask_type(Type condition, Type t) {
    return condition.lanes == t.lanes ? t : type_with_bits(condition, 8);
}

static bool add_instance(GArray *instances, const Rule *rule, Solver *solver, GError **error) {
    g_autoptr(Graph) graph = graph_new();
    g_autoptr(Copier) copier = copier_new(rule->graph, graph);
    Type t = rule->types.types[0];
    t.lanes = t.lanes == ANY_LANES ? LANES_FOR_ANY : t.lanes;
    copier->t = t;
    copier->folds = true;
    for (TermId id = 0, position = 0; id < rule->graph->count; id++) {
        const Term *term = &rule->graph->terms[id];
        if (term->op == OP_INPUT && !is_symbol(term))
            copier_bind(copier, id,
                        graph_input(graph, type_instantiate(term->type, t), position++,
                                    term->flags & FLAG_MEMORY ? cell_known_flags(rule->graph) : 0));
    }
    if (!bind_constants(rule, copier, solver, true) && !bind_constants(rule, copier, solver, false))
        return fail(error, "%s: found no constants that meet the precondition", rule->origin);
    TermId roots[] = {copier_copy(copier, rule->source), copier_copy(copier, rule->replacement)};
    if (rule_kept_state(rule) != NO_TERM)
        for (size_t i = 0; i < G_N_ELEMENTS(roots); i++)
            roots[i] = cell_keep(graph, copier_copy(copier, rule_kept_state(rule)), roots[i]);
    if (rule_is_for_intrinsics(rule)) {
        g_autoptr(Graph) lanes = g_steal_pointer(&graph);
        graph = graph_new();
        intrinsics_write(rule->target, lanes, graph, t, roots, G_N_ELEMENTS(roots), NULL);
    }
    // A machine has no way to return a condition.
    for (size_t i = 0; i < G_N_ELEMENTS(roots) && !target_is_generic(rule->target); i++)
        if (graph_type(graph, roots[i]).bits == 1)
            roots[i] =
                graph_unary(graph, OP_SEXT, mask_type(graph_type(graph, roots[i]), t), roots[i]);
    g_autofree char *name = rule_plain_name(rule);
    const Instance instance = {g_strdup_printf("fold%u_%s", instances->len + 1, name),
                               graph,
                               {rule->target, graph, roots[0], t},
                               {rule->target, graph, roots[1], t}};
    g_array_append_val(instances, instance);
    graph = NULL;
    return true;
}

static GString *print_test(const Machine *machine, const GArray *instances, const char *assembly) {
    const Target *target = machine->target;
    GString *out = g_string_new("; Written by `foldry emit`.\n; RUN: ");
    if (assembly)
        g_string_append_printf(out, "llc < %%s -O3 -mtriple=%s -mcpu=%s -mattr=%s", target->triple,
                               machine->cpu, machine->features);
    else
        g_string_append(out, "opt < %s -passes=instcombine -S");
    g_string_append(out, " | FileCheck %s\n\n");
    g_autoptr(Module) module = module_new(target);
    for (guint i = 0; i < instances->len; i++)
        export_function(module, g_array_index(instances, Instance, i).name,
                        &g_array_index(instances, Instance, i).source, false);
    g_autoptr(GString) text = module_take_plain_text(module);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text->str), "\n", -1);
    const Instance *next = (const Instance *)(const void *)instances->data;
    for (GStrv line = lines; *line; line++) {
        if (!g_str_has_prefix(*line, "; Function Attrs"))
            g_string_append_printf(out, "%s\n", *line);
        if (!g_str_has_prefix(*line, "define "))
            continue;
        if (assembly)
            print_machine_checks(out, next->name, assembly);
        else
            print_ir_checks(out, next->name, &next->replacement);
        next++;
    }
    return out;
}

GString *export_lit(const GPtrArray *rules, GError **error) {
    const Target *target =
        rules->len ? ((const Rule *)rules->pdata[0])->target : target_named("generic", NULL);
    const Machine machine = machine_for(target, NULL, NULL);
    g_autoptr(Solver) solver = solver_new();
    g_autoptr(GArray) instances = g_array_new(FALSE, FALSE, sizeof(Instance));
    g_array_set_clear_func(instances, instance_clear);
    for (guint i = 0; i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        if (rule->target != target)
            fail(error, "a lit test is for one target; choose %s or %s with --target", target->name,
                 rule->target->name);
        // A zip is no code of its own, and facts come from the code around a source.
        if (rule->target == target &&
            (graph_zips(rule->graph, rule->source) || rule->facts.count > 0))
            continue;
        if (rule->target != target || !add_instance(instances, rule, solver, error))
            return NULL;
    }
    if (target_is_generic(target))
        return print_test(&machine, instances, NULL);
    g_autoptr(Module) replaced = module_new(target);
    for (guint i = 0; i < instances->len; i++)
        export_function(replaced, g_array_index(instances, Instance, i).name,
                        &g_array_index(instances, Instance, i).replacement, false);
    g_autoptr(GBytes) assembly = codegen_run(replaced, &machine, OUTPUT_ASSEMBLY, error);
    return assembly ? print_test(&machine, instances, g_bytes_get_data(assembly, NULL)) : NULL;
}
