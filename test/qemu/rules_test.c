// Runs the compiled output of rules under QEMU against the code that they replace.
#include "emit/tables.h"
#include "ir/copy.h"
#include "ir/set.h"
#include "qemu/guest.h"
#include "rules/format.h"
#include "rules/prove.h"
#include "target/intrinsic.h"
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
    uint32_t count;
} Batch;

enum { MEMBERS = 8, SPARE_INPUT = 6 };

static void draw_constants(Batch *batch, const Rule *form, bool are_near, uint64_t *constants) {
    Bits members = 0;
    for (uint32_t i = 0; i < MEMBERS; i++)
        members |= (Bits)1 << (i * SET_LIMIT / MEMBERS + random_below(&batch->random, 8));
    const bool has_set = graph_has_op(form->graph, form->source, OP_MEMBER);
    for (uint32_t i = 0; i < 2; i++)
        constants[i] = has_set ? (uint64_t)(members >> 64 * i)
                               : (uint64_t)(((i && are_near ? constants[0] : 0) +
                                             bits_random(&batch->random, batch->t.bits)) &
                                            bits_mask(batch->t.bits));
    constants[2] = MEMBERS;
}

// Each variable that has a fact is masked or clamped to meet it.
static void bind_to_facts(Copier *copier, const Facts *facts) {
    Graph *graph = copier->to;
    const Facts own = copier_copy_facts(copier, facts);
    for (uint32_t i = 0; i < own.count; i++) {
        const Fact fact = own.facts[i];
        const TermId met =
            fact.clear == NO_TERM
                ? graph_binary(graph, OP_SMIN, graph_binary(graph, OP_SMAX, fact.value, fact.least),
                               fact.most)
                : graph_binary(graph, OP_AND, fact.value,
                               graph_const(graph, graph_type(graph, fact.value),
                                           ~graph->terms[fact.clear].imm));
        copier_bind(copier, facts->facts[i].value, met);
    }
}

// The source, with constants that meet the precondition.
static TermId instantiate(Batch *batch, const Rule *form, Graph *graph, uint64_t *constants) {
    for (int attempt = 0; attempt < 100000; attempt++) {
        g_autoptr(Copier) copier = copier_new(form->graph, graph);
        copier->t = batch->t;
        copier->folds = true;
        draw_constants(batch, form, attempt % 2, constants);
        for (TermId id = 0, count = 0; id < form->graph->count; id++) {
            const Term *term = &form->graph->terms[id];
            if (term->op == OP_INPUT && term->is_compile_time)
                copier_bind(
                    copier, id,
                    graph_const(graph, type_instantiate(term->type, batch->t), constants[count++]));
        }
        bind_to_facts(copier, &form->facts);
        if (form->precondition == NO_TERM ||
            graph_is_const(graph, copier_copy(copier, form->precondition), 1))
            return copier_copy(copier, form->source);
    }
    cr_assert_fail("no constants meet the precondition of %s", form->name);
    return NO_TERM;
}

static bool has_flag(const Graph *graph, Flag flag) {
    for (TermId id = 0; id < graph->count; id++)
        if (graph->terms[id].flags & flag)
            return true;
    return false;
}

static bool is_read_as_float(const Graph *graph, TermId value) {
    for (const Term *term = graph->terms; term < graph->terms + graph->count; term++)
        for (uint8_t i = 0; i < term->arity; i++)
            if (term->operands[i] == value && op_has(term->op, TRAIT_READS_FLOATS))
                return true;
    return false;
}

static TermId halves_joined(Graph *graph, TermId wide, Type t) {
    const TermId high =
        graph_binary(graph, OP_LSHR, wide, graph_const(graph, graph_type(graph, wide), t.bits));
    return graph_binary(graph, OP_XOR, graph_cast(graph, OP_TRUNC, t, wide),
                        graph_cast(graph, OP_TRUNC, t, high));
}

// Never a signalling NaN: LLVM 22 merges two compares into an fminnm, which gets those wrong.
static TermId make_float(Graph *graph, TermId bits, bool is_finite) {
    const Type t = graph_type(graph, bits);
    const uint32_t fraction = t.bits == 16 ? 10 : t.bits == 32 ? 23 : 52;
    const Bits infinity = bits_mask(t.bits - 1U) & ~bits_mask(fraction);
    const TermId size =
        graph_binary(graph, OP_AND, bits, graph_const(graph, t, bits_mask(t.bits - 1U)));
    const TermId tamed =
        is_finite
            ? graph_binary(graph, OP_AND, bits, graph_const(graph, t, ~bits_sign(t.bits - 1U)))
            : graph_select(
                  graph, graph_binary(graph, OP_UGT, size, graph_const(graph, t, infinity)),
                  graph_binary(graph, OP_OR, bits, graph_const(graph, t, bits_sign(fraction))),
                  bits);
    return graph_unary(graph, OP_BITCAST,
                       (Type){.kind = TYPE_FLOAT, .lanes = t.lanes, .bits = t.bits}, tamed);
}

// The driver passes nothing but integers of type T, so each variable is made from one.
static TermId make_variable(Copier *copier, TermId original, Term term) {
    Graph *graph = copier->to;
    const Type t = type_at_vscale(((const Batch *)copier->context)->t, 1);
    if (term.op != OP_INPUT)
        return NO_TERM;
    const TermId value = graph_input(graph, t, (uint32_t)term.imm, 0);
    if (term.type.bits == 1)
        return graph_binary(graph, OP_SGT, value, graph_input(graph, t, SPARE_INPUT - 1, 0));
    if (t.lanes && !term.type.lanes)
        return graph_binary(graph, OP_MUL, graph_const(graph, term.type, 0x10001),
                            graph_cast(graph, OP_ZEXT, term.type, graph_extract(graph, value, 0)));
    // Bits of its own, or a disjoint `or` would mostly be poison.
    if (has_flag(copier->from, FLAG_DISJOINT) && type_equal(term.type, t))
        return graph_binary(graph, OP_AND, value, graph_const(graph, t, 3U << 2 * term.imm));
    if (is_read_as_float(copier->from, original))
        return make_float(graph, value, has_flag(copier->from, FLAG_NNAN));
    const uint32_t bits = type_lane_count(term.type) * term.type.bits / type_lane_count(t);
    return graph_unary(
        graph, OP_BITCAST, term.type,
        graph_cast(graph, bits < t.bits ? OP_TRUNC : OP_SEXT, type_with_bits(t, bits), value));
}

// And it takes a T back.
static TermId make_result(Batch *batch, Graph *graph, TermId value) {
    const Type type = graph_type(graph, value);
    if (type.bits == 1) {
        const Type lanes = type.lanes == batch->t.lanes ? batch->t : type_with_bits(type, 8);
        return random_below(&batch->random, 2) && type.lanes == batch->t.lanes
                   ? graph_unary(graph, OP_SEXT, lanes, value)
                   : graph_select(graph, value, graph_input(graph, lanes, SPARE_INPUT, 0),
                                  graph_input(graph, lanes, SPARE_INPUT + 1, 0));
    }
    const uint32_t bits = type_lane_count(type) * type.bits / type_lane_count(batch->t);
    value = graph_cast(graph, OP_BITCAST, type_with_bits(batch->t, bits), value);
    return bits > batch->t.bits ? halves_joined(graph, value, batch->t)
                                : graph_cast(graph, OP_SEXT, batch->t, value);
}

static TermId make_source(Batch *batch, const Rule *form, Graph *graph, uint64_t *constants) {
    g_autoptr(Graph) instance = graph_new();
    g_autoptr(Graph) written = graph_new();
    TermId root = instantiate(batch, form, instance, constants);
    if (rule_is_for_intrinsics(form))
        intrinsics_write(form->target, instance, written, batch->t, &root, 1, NULL);
    g_autoptr(Copier) copier = copier_new(rule_is_for_intrinsics(form) ? written : instance, graph);
    copier->hook = make_variable;
    copier->context = batch;
    return make_result(batch, graph, copier_copy(copier, root));
}

static bool has_variable(const Rule *rule) {
    for (TermId id = 0; id < rule->graph->count; id++)
        if (rule->graph->terms[id].op == OP_INPUT)
            return true;
    return false;
}

static void add_pair(Batch *batch, Rewriter *rewriter, Rule *rule, const Rule *form) {
    g_autoptr(Graph) graph = graph_new();
    uint64_t constants[3] = {0};
    const Export term = {batch->machine.target, graph, make_source(batch, form, graph, constants),
                         batch->t};
    g_autofree char *original = g_strdup_printf("original%u", batch->count);
    g_autofree char *rewritten = g_strdup_printf("rewritten%u", batch->count++);
    export_function(batch->module, original, &term, false);
    export_function(batch->module, rewritten, &term, false);
    g_autoptr(GArray) fired =
        rewriter_run(rewriter, module_function_named(batch->module, rewritten));
    // LLVM's builder folds an instruction on constants alone before any rule sees it.
    cr_assert(fired->len > 0 || !has_variable(rule), "%s does not fire on its own source",
              rule->name);
    // A source with undef has no one value to compare with.
    if (graph_has_op(form->graph, form->source, OP_UNDEF))
        return;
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

// Adds the rules that were run to `tried`, and those that gave a wrong result to `caught`.
static void run_at_type(const Target *target, Type t, const GPtrArray *rules, GHashTable *tried,
                        GHashTable *caught) {
    g_autoptr(Module) module = module_new(target);
    g_autoptr(GString) declarations = g_string_new(NULL);
    g_autoptr(GString) table = g_string_new(NULL);
    g_autoptr(GPtrArray) by_pair = g_ptr_array_new();
    // lld cannot link the small data in which Hexagon would keep 64-bit constants.
    g_autofree char *features = g_strconcat(target->features,
                                            target->has_packets   ? ",-small-data"
                                            : type_is_scalable(t) ? ",+sve2"
                                                                  : "",
                                            NULL);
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
    const char *object = guest_compile(module, &batch.machine);
    for (size_t k = 0; type_is_scalable(t) ? TESTED_VSCALES[k] : k == 0; k++) {
        if (type_is_scalable(t))
            guest_set_vscale(TESTED_VSCALES[k]);
        g_autofree char *main = g_strdup_printf(
            "%s#define LANE_BITS %u\n#define LANES %u\n#include \"driver.c\"\n%sconst "
            "Pair PAIRS[] = {%s{0}};\n",
            type_is_scalable(t) ? "#define SCALABLE\n" : "", t.bits, t.lanes * TESTED_VSCALES[k],
            declarations->str, table->str);
        g_auto(Output) output = guest_try_object(object, &batch.machine, main, "/dev/null");
        cr_assert_eq(output.status, 0, "%s", output.err);
        for (size_t i = 0; i < output.out_size / sizeof(uint32_t); i++)
            g_hash_table_add(caught, by_pair->pdata[((const uint32_t *)output.out)[i]]);
    }
}

static GHashTable *find_wrong_rules(const char *machine, const GPtrArray *rules) {
    const Target *target = target_named(machine, NULL);
    g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
    GHashTable *caught = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < target->class_count; i++)
        for (uint32_t k = 0;
             k < target->classes[i].types.count &&
             class_is_enabled(
                 &target->classes[i],
                 machine_for(target, NULL, target->has_packets ? NULL : "+sve2").enabled);
             k++)
            run_at_type(target, target->classes[i].types.types[k], rules, tried, caught);
    cr_assert_eq(g_hash_table_size(tried), rules->len);
    return caught;
}

static void check_shipped(const char *rule_target, const char *machine) {
    g_autoptr(GPtrArray) all = rule_list_new();
    cr_assert(rules_load(SOURCE_DIR "/rules", all, NULL));
    g_autoptr(GPtrArray) rules = g_ptr_array_new();
    for (guint i = 0; i < all->len; i += shipped_stride(3))
        if (g_str_equal(((Rule *)all->pdata[i])->target->name, rule_target) &&
            rule_is_fold(all->pdata[i]) && !strstr(((Rule *)all->pdata[i])->origin, "masked-mem"))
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
                                "Name: scalable\nTypes: <vscale x 8 x i16>\n%p = icmp ugt %a, "
                                "%b\n%r = select %p, %a, %b\n=>\n%r = sve.smax %a, %b\n"
                                "Name: only-at-the-least-value\nTypes: i64\n%p = icmp sgt %a, "
                                "0\n%r = zext %p\n=>\n%n = a64.sub 0, %a\n%r = a64.lsr %n, 63\n"
                                "Name: only-at-the-constant\nTypes: i32\n%p = icmp eq %a, C1\n%q = "
                                "icmp ugt %a, C1\n%r = or %p, %q\n=>\n%r = a64.cmp.hi %a, C1\n");
}

Test(qemu, planted_wrong_hexagon_rules_are_caught_and_refuted) {
    check_planted(
        "hexagon",
        RULES_HEADER(
            "hexagon") "Name: only-when-equal\nTypes: <64 x i16>\n%p = icmp sgt %a, %b\n%r = sext "
                       "%p\n=>\n%q = hvx.vcmp.gt %b, %a\n%r = hvx.vand.scalar.unless %q, -1\n"
                       "Name: arms-swapped\nTypes: i32\n%p = icmp ne %a, %b\n%r = select %p, %x, "
                       "%y\n=>\n%q = hex.cmp.eq %a, %b\n%r = hex.mux %q, %x, %y\n");
}
