#include "export/export.h"

#include "ir/zip.h"
#include "rules/instance.h"
#include "target/intrinsic.h"
#include "llvm/codegen.h"
#include "llvm/export.h"
#include "llvm/reduce.h"

#include <string.h>

enum { LANES_FOR_ANY = 4 };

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

// What llc makes of the replacement, in any registers.
static void print_machine_checks(GString *out, const char *name, const char *assembly) {
    g_autofree char *label = g_strdup_printf("\n%s:", name);
    const char *start = strstr(strstr(assembly, label), "%bb.0");
    g_autofree char *body = g_strndup(start, (gsize)(strstr(start, "\n.Lfunc_end") - start));
    g_auto(GStrv) lines = g_strsplit(body, "\n", -1);
    g_autoptr(GRegex) numbered =
        g_regex_new("(?<![\\w.#])([bdhpqrsvwxz])\\d+(:\\d+)?\\b", 0, 0, NULL);
    g_string_append_printf(out, "; CHECK-LABEL: {{^}}%s:\n; CHECK:       %%bb.0\n", name);
    for (GStrv line = lines + 1; *line; line++) {
        char *comment = strstr(*line, "//");
        g_autofree char *code =
            g_strstrip(g_strndup(*line, comment ? (gsize)(comment - *line) : strlen(*line)));
        g_autofree char *any = g_regex_replace(numbered, g_strdelimit(code, "\t", ' '), -1, 0,
                                               "\\1{{[0-9:]+}}", 0, NULL);
        g_string_append_printf(out, "; CHECK-NEXT:    %s\n", *any ? any : "//");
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
    Type t = rule->types.types[0];
    t.lanes = t.lanes == ANY_LANES ? LANES_FOR_ANY : t.lanes;
    TermId roots[SIDE_COUNT];
    if (rule_instantiate(rule, t, solver, graph, roots) < 0)
        return fail(error, "%s: found no constants that meet the precondition", rule->origin);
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

static Machine with_features(Machine machine, const char *names) {
    g_auto(GStrv) each = g_strsplit(names, " ", -1);
    for (GStrv name = each; *name; name++) {
        g_autofree char *more = g_strconcat(machine.features, ",+", *name, NULL);
        if (!features_have(machine.enabled, *name))
            machine = machine_for(machine.target, NULL, more);
    }
    return machine;
}

static Machine with_needs_of(Machine machine, const Rule *rule) {
    const Type t = rule->types.types[0];
    if (type_is_scalable(t) && target_class_of(rule->target, t))
        machine = with_features(machine, target_class_of(rule->target, t)->features);
    for (const Term *term = rule->graph->terms; term < rule->graph->terms + rule->graph->count;
         term++)
        if (term->op == OP_CALL)
            machine =
                with_features(machine, target_callee(rule->target, term)->features[width_index(t)]);
    return machine;
}

GString *export_lit(const GPtrArray *rules, GError **error) {
    const Target *target =
        rules->len ? ((const Rule *)rules->pdata[0])->target : target_named("generic", NULL);
    Machine machine = machine_for(target, NULL, NULL);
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
        machine = with_needs_of(machine, rule);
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
