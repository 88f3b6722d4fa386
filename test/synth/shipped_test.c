// What the built-in tables and `superopt` achieve on the machines.
#include "audit/sweep.h"
#include "ir/cell.h"
#include "rules/format.h"
#include "rules/instance.h"
#include "support/support.h"
#include "synth/vet.h"

TestSuite(shipped, .init = enter_scratch, .fini = leave_scratch);

static json_int_t cost_of(const json_t *change, const char *side) {
    return json_integer_value(json_object_get(json_object_get(change, side), "instructions"));
}

static json_t *compile(const char *path) {
    g_auto(Output) output = FOLDRY("compile", "--json", path, "-o", "a.s");
    cr_assert_eq(output.status, 0, "%s", output.err);
    return json_lines(output.out);
}

static void assert_shorter_and_proved(const char *path) {
    g_autoptr(json_t) changes = compile(path);
    cr_assert_gt(json_array_size(changes), 0);
    for (size_t i = 0; i < json_array_size(changes); i++)
        cr_expect_lt(cost_of(json_array_get(changes, i), "after"),
                     cost_of(json_array_get(changes, i), "before"), "%s",
                     json_field(changes, i, "name"));
    run_successfully(ARGS(FOLDRY_PROGRAM, "rewrite", path, "-o", "after.ll"));
    g_auto(Output) audit = FOLDRY("audit", path, "--after", "after.ll");
    cr_assert_eq(audit.status, 0, "%s%s", audit.out, audit.err);
}

Test(shipped, aarch64_tables_shorten_code_and_the_result_is_proved) {
    assert_shorter_and_proved(SOURCE_DIR "/test/cases/shorter/aarch64.ll");
}

Test(shipped, hexagon_tables_shorten_code_and_the_result_is_proved) {
    assert_shorter_and_proved(SOURCE_DIR "/test/cases/shorter/hexagon.ll");
}

Test(shipped, a_sorting_network_becomes_min_and_max) {
    assert_shorter_and_proved(SOURCE_DIR "/examples/sort.ll");
    g_autofree char *assembly = get_file("a.s");
    assert_contains(assembly, "vmin(");
    assert_contains(assembly, "vmax(");
    assert_lacks(assembly, "vmux(");
    assert_lacks(assembly, "vcmp");
}

Test(shipped, superopt_and_the_tables_match_the_known_neon_folds) {
    const char *const names[] = {"negated-low-bit-is-cmtst", "nonzero-flag-is-umin",
                                 "one-lane-magnitude-compare-is-facgt"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path =
            g_strdup_printf(SOURCE_DIR "/test/cases/proved/neon-%s.ll", names[i]);
        g_autoptr(json_t) changes = compile(path);
        const json_int_t known = cost_of(json_array_get(changes, 1), "before");
        cr_expect_gt(cost_of(json_array_get(changes, 0), "before"), known, "%s", names[i]);
        cr_expect_leq(cost_of(json_array_get(changes, 0), "after"), known, "%s", names[i]);
        g_auto(Output) output = FOLDRY("superopt", "--json", "--timeout", "300", path);
        g_autoptr(json_t) found = json_lines(output.out);
        cr_expect_leq(json_integer_value(json_object_get(json_array_get(found, 0), "cost_after")),
                      known, "%s", output.out);
    }
}

Test(shipped, the_tables_match_the_known_masked_folds) {
    const char *const cases[][2] = {{"hvx-half-masked-pair-store-is-one-store", "hexagon"},
                                    {"masked-load-written-back-is-masked-store", "aarch64"},
                                    {"masked-reload-after-full-load", "aarch64"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strdup_printf(SOURCE_DIR "/test/cases/proved/%s.ll", cases[i][0]);
        g_auto(Output) output =
            FOLDRY("compile", "--json", "--target", cases[i][1], path, "-o", "a.s");
        g_autoptr(json_t) changes = json_lines(output.out);
        const json_int_t known = cost_of(json_array_get(changes, 1), "before");
        cr_expect_gt(cost_of(json_array_get(changes, 0), "before"), known, "%s", cases[i][0]);
        cr_expect_leq(cost_of(json_array_get(changes, 0), "after"), known, "%s", cases[i][0]);
    }
}

Test(shipped, superopt_sees_through_intrinsics) {
    put_file("a.ll",
             "define <32 x i32> @f(<32 x i32> %a, <32 x i32> %b) {\n"
             "%p = call <128 x i1> @llvm.hexagon.V6.vgtuh.128B(<32 x i32> %a, <32 x i32> %b)\n"
             "%r = call <32 x i32> @llvm.hexagon.V6.vmux.128B(<128 x i1> %p, <32 x i32> %a, <32 x "
             "i32> %b)\n"
             "ret <32 x i32> %r\n}\n");
    g_auto(Output) hvx = FOLDRY("superopt", "--target", "hexagon", "--timeout", "300", "a.ll");
    assert_contains(hvx.out, "improved, cost 2 -> 1");
    put_file("a.ll", "define <8 x i8> @f(<8 x i8> %a, <8 x i8> %b) {\n"
                     "%x = call <8 x i8> @llvm.aarch64.neon.uqsub(<8 x i8> %a, <8 x i8> %b)\n"
                     "%y = call <8 x i8> @llvm.aarch64.neon.uqsub(<8 x i8> %b, <8 x i8> %a)\n"
                     "%r = or <8 x i8> %x, %y\nret <8 x i8> %r\n}\n");
    g_auto(Output) neon = FOLDRY("superopt", "--target", "aarch64", "--timeout", "300", "a.ll");
    assert_contains(neon.out, "improved, cost 3 -> 1");
    assert_contains(neon.out, "uabd");
}

Test(shipped, superopt_counts_the_casts_that_floats_need) {
    put_file("a.ll",
             "define float @f(float %x) {\n%p = fcmp ord float %x, 0.0\n"
             "%y = select i1 %p, float %x, float 1.0\n%s = call float @llvm.fabs(float %y)\n"
             "%q = fcmp one float %s, 0x7FF0000000000000\n"
             "%r = select i1 %q, float %y, float 1.0\nret float %r\n}\n");
    g_auto(Output) output = FOLDRY("superopt", "a.ll", "-o", "b.ll");
    assert_contains(output.out, "improved, cost 5 -> 3");
    g_autofree char *text = get_file("b.ll");
    assert_lacks(text, "bitcast");
}

static void vet_shipped(const char *name) {
    const Machine machine = machine_for(target_named(name, NULL), NULL, NULL);
    g_autoptr(GPtrArray) rules = rule_list_new();
    cr_assert(rules_load(SOURCE_DIR "/rules", rules, NULL));
    const guint stride = shipped_stride(37);
    for (guint i = rules->len; i-- > 0;)
        if (((Rule *)rules->pdata[i])->target != machine.target || i % stride)
            g_ptr_array_remove_index(rules, i);
    const Vetting vetting = rules_vet(rules, &machine, stride == 1 ? 2 : 1, NULL);
    cr_log_info("%s: %zu proved, %zu refuted, %zu inherited, %zu undecided", name, vetting.proved,
                vetting.refuted, vetting.inherited, vetting.undecided);
    cr_expect_eq(vetting.refuted, 0);
    cr_expect_gt(vetting.proved, 20 * vetting.undecided + 50);
}

Test(shipped, the_aarch64_code_of_rules_is_proved) {
    vet_shipped("aarch64");
}

Test(shipped, the_hexagon_code_of_rules_is_proved) {
    vet_shipped("hexagon");
}

static GPtrArray *hexagon_rules_with_memory(const Machine *machine) {
    GPtrArray *rules = rule_list_new();
    cr_assert(rules_load(SOURCE_DIR "/rules", rules, NULL));
    for (guint i = rules->len; i-- > 0;) {
        const Rule *rule = rules->pdata[i];
        if (rule->target != machine->target || cell_memory_of(rule->graph, rule->source) == NO_TERM)
            g_ptr_array_remove_index(rules, i);
    }
    return rules;
}

// Adds the source's probe and then the replacement's.
static void add_both_sides(Sweep *sweep, const Rule *rule, Type t, bool is_aligned,
                           Solver *solver) {
    g_autoptr(Graph) graph = graph_new();
    TermId roots[SIDE_COUNT];
    const int32_t input_count = rule_instantiate(rule, t, solver, graph, roots);
    cr_assert_geq(input_count, 0, "%s", rule->name);
    if (is_aligned)
        graph->terms[cell_memory_of(graph, roots[SIDE_SOURCE])].flags |= FLAG_ALIGNED;
    for (Side side = 0; side < SIDE_COUNT; side++) {
        g_auto(Consumers) consumers = consumers_of(rule->target, WRITE_SPELLINGS, graph,
                                                   roots[side], t, (uint32_t)input_count);
        cr_assert_eq(consumers.count, 1);
        g_autofree char *name = g_strdup_printf("%s.%u", rule->name, sweep->probes->len);
        sweep_add(sweep, name, 0, t, &consumers);
    }
}

static int predicated_stores_of(const Probe *probe) {
    uint32_t start = 0;
    cr_assert_not_null(probe->code, "%s: %s", probe->name, probe->failure);
    cr_assert(listing_find_function(probe->code->listing, probe->name, &start), "%s", probe->name);
    g_autofree char *code = listing_excerpt(probe->code->listing, start);
    g_auto(GStrv) between = g_regex_split_simple("if \\(!?q\\d\\) vmem", code, 0, 0);
    return (int)g_strv_length(between) - 1;
}

// All accesses of a rule have one address. Counting takes a second, where proving the code of
// those that are not aligned takes many minutes.
Test(shipped, no_rule_adds_a_predicated_store) {
    const Machine machine = machine_for(target_named("hexagon", NULL), NULL, NULL);
    g_autoptr(GPtrArray) rules = hexagon_rules_with_memory(&machine);
    g_autoptr(GPtrArray) solvers = solver_pool_new(1);
    g_auto(Sweep) sweep = sweep_new(&machine, NULL, NULL);
    for (guint i = 0; i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        for (const Type *t = rule->types.types; t < rule->types.types + rule->types.count; t++) {
            const RegisterClass *registers = target_class_of(rule->target, *t);
            if (registers && !class_is_enabled(registers, machine.enabled))
                continue;
            add_both_sides(&sweep, rule, *t, false, solvers->pdata[0]);
            add_both_sides(&sweep, rule, *t, true, solvers->pdata[0]);
        }
    }
    sweep_run(&sweep, 1, NULL);
    int total = 0;
    for (guint i = 0; i < sweep.probes->len; i += SIDE_COUNT) {
        const Probe *source = sweep_probe(&sweep, i + SIDE_SOURCE);
        const Probe *replacement = sweep_probe(&sweep, i + SIDE_TARGET);
        const int count = predicated_stores_of(replacement);
        cr_expect_leq(count, predicated_stores_of(source), "%s", replacement->text);
        total += count;
    }
    cr_expect_gt(total, 100);
}

Test(shipped, a_rule_that_names_a_predicated_store_strays_only_if_its_source_does) {
    const Machine machine = machine_for(target_named("hexagon", NULL), NULL, NULL);
    g_autoptr(GPtrArray) rules = hexagon_rules_with_memory(&machine);
    for (guint i = rules->len; i-- > 0;) {
        const Rule *rule = rules->pdata[i];
        if (rule->graph->terms[rule->replacement].op != OP_CALL ||
            !cell_is_state(rule->graph, rule->replacement))
            g_ptr_array_remove_index(rules, i);
    }
    const Vetting vetting = rules_vet(rules, &machine, 1, NULL);
    cr_expect_eq(vetting.refuted, 0);
    cr_expect_eq(vetting.undecided, 0);
    cr_expect_gt(vetting.proved, 10);
}
