// Runs the compiled output of rules under QEMU against the code that they replace.
#include "emit/tables.h"
#include "ir/copy.h"
#include "rules/format.h"
#include "rules/prove.h"
#include "support/support.h"
#include "llvm/export.h"
#include "llvm/host.h"

TestSuite(qemu, .init = enter_scratch, .fini = leave_scratch);

// The functions of one machine and type.
typedef struct {
    Machine machine;
    Type t;
    Module *module;
    GString *declarations;
    GString *table;
    GPtrArray *rules; // by pair
    Random random;
} Batch;

// Picks constants that meet the precondition, and gives the source with them, returning a T.
static TermId instantiate(Batch *batch, const Rule *form, Graph *graph, uint64_t *constants) {
    for (int attempt = 0; attempt < 100000; attempt++) {
        g_autoptr(Copier) copier = copier_new(form->graph, graph);
        copier->t = batch->t;
        copier->folds = true;
        size_t count = 0;
        for (TermId id = 0; id < form->graph->count; id++) {
            if (!(form->graph->terms[id].op == OP_INPUT && graph_is_compile_time(form->graph, id)))
                continue;
            const Bits step = bits_random(&batch->random, batch->t.bits);
            constants[count] = (uint64_t)((count && attempt % 2 ? constants[0] + step : step) &
                                          bits_mask(batch->t.bits));
            copier_bind(copier, id, graph_const(graph, batch->t, constants[count++]));
        }
        if (form->precondition != NO_TERM &&
            !graph_is_const(graph, copier_copy(copier, form->precondition), 1))
            continue;
        const TermId source = copier_copy(copier, form->source);
        if (graph_type(graph, source).bits != 1)
            return source;
        return random_below(&batch->random, 2)
                   ? graph_unary(graph, OP_SEXT, batch->t, source)
                   : graph_select(graph, source, graph_input(graph, batch->t, 6, 0),
                                  graph_input(graph, batch->t, 7, 0));
    }
    cr_assert_fail("no constants meet the precondition of %s", form->name);
    return NO_TERM;
}

static bool has_variable(const Rule *rule) {
    for (TermId id = 0; id < rule->graph->count; id++)
        if (rule->graph->terms[id].op == OP_INPUT)
            return true;
    return false;
}

static void add_pair(Batch *batch, Rewriter *rewriter, Rule *rule, const Rule *form) {
    g_autoptr(Graph) graph = graph_new();
    uint64_t constants[2] = {0};
    const Export term = {batch->machine.target, graph, instantiate(batch, form, graph, constants),
                         batch->t};
    g_autofree char *original = g_strdup_printf("original%u", batch->rules->len);
    g_autofree char *rewritten = g_strdup_printf("rewritten%u", batch->rules->len);
    export_function(batch->module, original, &term, false);
    export_function(batch->module, rewritten, &term, false);
    g_autoptr(GArray) fired =
        rewriter_run(rewriter, module_function_named(batch->module, rewritten));
    // LLVM's builder folds an instruction on constants alone before any rule sees it.
    cr_assert(fired->len > 0 || !has_variable(rule), "%s does not fire on its own source",
              rule->name);
    g_string_append_printf(batch->declarations, "Function %s, %s;\n", original, rewritten);
    g_string_append_printf(batch->table,
                           "{%s, %s, {%" G_GUINT64_FORMAT "U, %" G_GUINT64_FORMAT "U}},\n",
                           original, rewritten, constants[0], constants[1]);
    g_ptr_array_add(batch->rules, rule);
}

static void add_rule(Batch *batch, Rule *rule) {
    g_autoptr(GPtrArray) alone = g_ptr_array_new();
    g_ptr_array_add(alone, rule);
    g_autoptr(Tables) tables = tables_build(batch->machine.target, alone, NULL);
    g_autoptr(Rewriter) rewriter = rewriter_new(&batch->machine, tables_words(tables));
    g_autoptr(GPtrArray) forms = rule_forms(rule);
    for (guint i = 0; i < forms->len; i++)
        add_pair(batch, rewriter, rule, forms->pdata[i]);
}

static void link_driver(const Batch *batch) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) object = codegen_run(batch->module, &batch->machine, OUTPUT_OBJECT, &error);
    assert_no_error(error);
    cr_assert(
        file_write("pairs.o", g_bytes_get_data(object, NULL), g_bytes_get_size(object), NULL));
    g_autofree char *text =
        g_strdup_printf("#define LANE_BITS %u\n#define LANES %u\n#include \"driver.c\"\n%sconst "
                        "Pair PAIRS[] = {%s{0}};\n",
                        batch->t.bits, batch->t.lanes, batch->declarations->str, batch->table->str);
    put_file("main.c", text);
    const bool is_hexagon = batch->machine.target->has_packets;
    run_successfully(ARGS("clang-22", "-target", batch->machine.target->triple, "-O1",
                          "-ffreestanding", "-fno-pic", "-I", SOURCE_DIR "/test/qemu", "-c",
                          "main.c", is_hexagon ? "-mv66" : NULL, "-mhvx", "-mhvx-length=128b",
                          "-G0"));
    run_successfully(
        ARGS("ld.lld-22", "-static", "-e", "run_pairs", "main.o", "pairs.o", "-o", "pairs"));
}

// Adds the rules that were run to `tried`, and those that gave a wrong result to `caught`.
static void run_at_type(const Target *target, Type t, const GPtrArray *rules, GHashTable *tried,
                        GHashTable *caught) {
    g_autoptr(Module) module = module_new(target);
    g_autoptr(GString) declarations = g_string_new(NULL);
    g_autoptr(GString) table = g_string_new(NULL);
    g_autoptr(GPtrArray) by_pair = g_ptr_array_new();
    // lld cannot link the small data in which Hexagon would keep 64-bit constants.
    g_autofree char *features =
        g_strconcat(target->features, target->has_packets ? ",-small-data" : "", NULL);
    Batch batch = {
        machine_for(target, NULL, features), t, module, declarations, table, by_pair, {9}};
    for (guint i = 0; i < rules->len; i++) {
        if (type_list_has(&((Rule *)rules->pdata[i])->types, t)) {
            add_rule(&batch, rules->pdata[i]);
            g_hash_table_add(tried, rules->pdata[i]);
        }
    }
    if (by_pair->len == 0)
        return;
    link_driver(&batch);
    g_autofree char *qemu = g_strconcat("qemu-", target->name, NULL);
    g_auto(Output) output = run_program(ARGS(qemu, "./pairs"));
    cr_assert_eq(output.status, 0, "%s", output.err);
    for (size_t i = 0; i < output.out_size / sizeof(uint32_t); i++)
        g_hash_table_add(caught, by_pair->pdata[((const uint32_t *)output.out)[i]]);
}

static GHashTable *find_wrong_rules(const char *machine, const GPtrArray *rules) {
    const Target *target = target_named(machine, NULL);
    g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
    GHashTable *caught = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < target->class_count; i++)
        for (uint32_t k = 0; k < target->classes[i].types.count; k++)
            run_at_type(target, target->classes[i].types.types[k], rules, tried, caught);
    cr_assert_eq(g_hash_table_size(tried), rules->len);
    return caught;
}

static void check_shipped(const char *rule_target, const char *machine) {
    g_autoptr(GPtrArray) all = rule_list_new();
    cr_assert(rules_load(SOURCE_DIR "/rules", all, NULL));
    g_autoptr(GPtrArray) rules = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++)
        if (g_str_equal(((Rule *)all->pdata[i])->target->name, rule_target))
            g_ptr_array_add(rules, all->pdata[i]);
    cr_assert_gt(rules->len, 100);
    g_autoptr(GHashTable) caught = find_wrong_rules(machine, rules);
    for (guint i = 0; i < rules->len; i++)
        cr_expect_not(g_hash_table_contains(caught, rules->pdata[i]), "%s is wrong",
                      ((Rule *)rules->pdata[i])->origin);
}

Test(qemu, shipped_aarch64_rules_compute_what_they_replace) {
    check_shipped("aarch64", "aarch64");
}

Test(qemu, shipped_hexagon_rules_compute_what_they_replace) {
    check_shipped("hexagon", "hexagon");
}

Test(qemu, shipped_generic_rules_compute_what_they_replace) {
    check_shipped("generic", "aarch64");
}

static void check_planted(const char *machine, const char *text) {
    g_autoptr(GPtrArray) rules = parse_rules(text);
    g_autoptr(GHashTable) caught = find_wrong_rules(machine, rules);
    put_file("planted.rules", text);
    g_auto(Output) output = FOLDRY("verify", "--json", "planted.rules");
    cr_assert_eq(output.status, 1);
    g_autoptr(json_t) verdicts = json_lines(output.out);
    for (guint i = 0; i < rules->len; i++) {
        const char *name = ((Rule *)rules->pdata[i])->name;
        cr_expect(g_hash_table_contains(caught, rules->pdata[i]), "%s was not caught", name);
        cr_expect_str_eq(json_field(verdicts, i, "verdict"), "refuted", "%s", name);
    }
}

Test(qemu, planted_wrong_aarch64_rules_are_caught_and_refuted) {
    check_planted(
        "aarch64",
        RULES_HEADER("aarch64") "Name: signedness\nTypes: <16 x i8>\n%p = icmp ugt %a, %b\n%q = "
                                "icmp ugt %a, %c\n%r = and %p, %q\n=>\n"
                                "%m = neon.smax %b, %c\n%r = neon.cmhi %a, %m\n"
                                "Name: only-at-the-least-value\nTypes: i64\n%p = icmp sgt %a, "
                                "0\n%r = zext %p\n=>\n%n = a64.sub 0, %a\n%r = a64.lsr.sign %n\n"
                                "Name: only-at-the-constant\nTypes: i32\n%p = icmp eq %a, C1\n%q = "
                                "icmp ugt %a, C1\n%r = or %p, %q\n=>\n%r = a64.cmp.hi %a, C1\n");
}

Test(qemu, planted_wrong_hexagon_rules_are_caught_and_refuted) {
    check_planted(
        "hexagon",
        RULES_HEADER(
            "hexagon") "Name: only-when-equal\nTypes: <64 x i16>\n%p = icmp sgt %a, %b\n%r = sext "
                       "%p\n=>\n%q = hvx.vcmp.gt %b, %a\n%r = hvx.vand.not.mask %q\n"
                       "Name: arms-swapped\nTypes: i32\n%p = icmp ne %a, %b\n%r = select %p, %x, "
                       "%y\n=>\n%q = hex.cmp.eq %a, %b\n%r = hex.mux %q, %x, %y\n");
}
