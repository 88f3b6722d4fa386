// Runs the rules on memory under QEMU, between unmapped pages and with pointers that overlap.
#include "emit/tables.h"
#include "ir/bytes.h"
#include "ir/cell.h"
#include "ir/copy.h"
#include "ir/zip.h"
#include "qemu/guest.h"
#include "rules/format.h"
#include "llvm/export.h"
#include "llvm/host.h"

TestSuite(fenced, .init = enter_scratch, .fini = leave_scratch);

enum { SLOT = 256, LANES_FOR_ANY = 4 };

typedef struct {
    Machine machine;
    GString *ir;
    GString *declarations;
    GString *table;
    GPtrArray *rules; // by case
    GArray *must_fire;
    Random random;
    uint32_t vscale; // 0 for the fixed types
} Batch;

// What stands between the accesses of a rule.
static const char *const INTRUSIONS[] = {"", "  store i16 4660, ptr %q, align 1\n",
                                         "  %peek = load i16, ptr %q, align 1\n"};

static char *text_of(Type type) {
    GString *text = g_string_new(NULL);
    type_print(text, type);
    return g_string_free(text, FALSE);
}

// With constants that meet the precondition, and a compare for each mask that is a variable.
static TermId instantiate(Batch *batch, const Rule *form, Type t, Graph *graph) {
    for (int attempt = 0; attempt < 1000000; attempt++) {
        g_autoptr(Copier) copier = copier_new(form->graph, graph);
        copier->t = t;
        copier->folds = true;
        Bits total = 0;
        for (TermId id = 0; id < form->graph->count; id++) {
            const Term *term = &form->graph->terms[id];
            const Bits constant =
                (Bits)random_below(&batch->random, t.lanes) & ~(Bits)(attempt % 2 ? 127 : 0);
            total += term->op == OP_INPUT && term->is_compile_time ? constant : 0;
            if (term->op != OP_INPUT)
                continue;
            const TermId input =
                term->is_compile_time
                    ? graph_const(graph, t, constant)
                    : graph_input(graph, t, (uint32_t)term->imm,
                                  term->flags & FLAG_MEMORY ? cell_known_flags(form->graph) : 0);
            copier_bind(copier, id,
                        term->type.bits == 1
                            ? graph_binary(graph, OP_NE, input, graph_const(graph, t, 0))
                            : input);
        }
        const TermId source = copier_copy(copier, form->source);
        if (total <= t.lanes &&
            graph_has_op(graph, source, OP_SPAN) ==
                graph_has_op(form->graph, form->source, OP_SPAN) &&
            (form->precondition == NO_TERM ||
             graph_is_const(graph, copier_copy(copier, form->precondition), 1)))
            return cell_is_state(graph, source)
                       ? source
                       : cell_keep(graph, cell_state_before(graph, source), source);
    }
    cr_assert_fail("no constants meet the precondition of %s", form->name);
    return NO_TERM;
}

static TermId footprint_of(Graph *graph, TermId root, Type t) {
    g_autoptr(GArray) order = graph_order(graph, &root, 1);
    TermId any =
        graph_const(graph, type_with_bits(t, 1), (cell_known_flags(graph) & FLAG_READABLE) != 0);
    for (guint i = 0; i < order->len; i++) {
        const Term term = graph_term(graph, id_at(order, i));
        if (op_is_access(term.op))
            any = graph_binary(graph, OP_OR, any, term.operands[mask_position(term.op)]);
    }
    return graph_unary(graph, OP_SEXT, t, any);
}

// The term as a function of the driver's, which is all one block.
static void write_function(Batch *batch, const char *name, const Export *term,
                           const char *intrusion) {
    g_autoptr(Module) module = module_new(term->target);
    export_function(module, "f", term, false);
    g_autofree char *text = function_text(module_function_named(module, "f"));
    g_autofree char *type = text_of(term->t);
    g_autoptr(GRegex) number = g_regex_new("%(\\d+)", 0, 0, NULL);
    g_autofree char *body =
        g_regex_replace(number, strstr(text, "{\n") + 2, -1, 0, "%v\\1", 0, NULL);
    g_autoptr(GString) loads = g_string_new(NULL);
    uint32_t pointer = 0;
    for (const Term *input = term->graph->terms; input < term->graph->terms + term->graph->count;
         input++) {
        const uint32_t at = (uint32_t)input->imm;
        if (input->op == OP_INPUT && input->flags & FLAG_MEMORY)
            pointer = at;
        else if (input->op == OP_INPUT)
            g_string_append_printf(
                loads,
                "  %%at%u = getelementptr i8, ptr %%in, i32 %u\n  %%v%u = load %s, ptr %%at%u\n",
                at, at * SLOT, at, type, at);
    }
    const bool is_readable = cell_known_flags(term->graph) & FLAG_READABLE;
    g_string_append_printf(batch->ir,
                           "define void @%s(ptr %s %%v%u, ptr %%q, ptr %%in, ptr %%out) nounwind "
                           "vscale_range(1,16) {\n%s",
                           name, is_readable ? "dereferenceable(256)" : "", pointer, loads->str);
    g_auto(GStrv) lines = g_strsplit(body, "\n", -1);
    const bool peeks = strstr(intrusion, "peek");
    for (GStrv line = lines; !g_str_has_prefix(*line, "  ret "); line++) {
        g_string_append_printf(batch->ir, "%s\n%s", *line, strstr(*line, "ptr ") ? intrusion : "");
        intrusion = strstr(*line, "ptr ") ? "" : intrusion;
        if (g_str_has_prefix(line[1], "  ret <"))
            g_string_append_printf(batch->ir, "  store %s, ptr %%out\n",
                                   line[1] + strlen("  ret "));
    }
    if (g_str_has_prefix(lines[0], "  ret <"))
        g_string_append_printf(batch->ir, "  store %s, ptr %%out\n", lines[0] + strlen("  ret "));
    g_string_append_printf(
        batch->ir, "%s  ret void\n}\n",
        peeks ? "  %beside = getelementptr i8, ptr %out, i32 256\n  store i16 %peek, ptr %beside\n"
              : "");
}

static void write_copy(Batch *batch, const char *name, Type t, uint32_t count) {
    g_autofree char *type = text_of(t);
    g_autoptr(GString) whole = g_string_new(type);
    g_autoptr(GString) registers = g_string_new(NULL);
    for (uint32_t i = 1; i < count; i++)
        g_string_append_printf(whole, ", %s", type);
    g_string_append_printf(batch->ir,
                           "define void @%s(ptr %%p, ptr %%q, ptr %%in, ptr %%out) nounwind {\n"
                           "  %%all = call {%s} @llvm.aarch64.neon.ld%u(ptr %%q)\n",
                           name, whole->str, count);
    for (uint32_t i = 0; i < count; i++) {
        g_string_append_printf(batch->ir, "  %%r%u = extractvalue {%s} %%all, %u\n", i, whole->str,
                               i);
        g_string_append_printf(registers, "%s %%r%u, ", type, i);
    }
    g_string_append_printf(batch->ir,
                           "  call void @llvm.aarch64.neon.st%u(%sptr %%p)\n  ret void\n}\n", count,
                           registers->str);
}

static void add_case(Batch *batch, Rule *rule, const Rule *form, Type t, const char *intrusion) {
    const guint index = batch->rules->len;
    const uint32_t copied = rule_is_on_memory(rule) ? 0 : zip_register_count(rule->graph);
    g_autoptr(Graph) graph = graph_new();
    Export term = {batch->machine.target, graph,
                   copied ? NO_TERM : instantiate(batch, form, t, graph), t};
    const char *const roles[] = {"original", "rewritten", "footprint"};
    for (size_t role = 0; role < G_N_ELEMENTS(roles); role++) {
        g_autofree char *name = g_strdup_printf("%s%u", roles[role], index);
        term.root = role == 2 && !copied ? footprint_of(graph, term.root, t) : term.root;
        if (copied)
            write_copy(batch, name, t, copied);
        else
            write_function(batch, name, &term, role == 2 ? "" : intrusion);
        g_string_append_printf(batch->declarations, "Function %s;\n", name);
    }
    g_autofree char *type = text_of(t);
    g_string_append_printf(
        batch->table,
        "{\"\\n%s at %s\", original%u, rewritten%u, %d ? 0 : footprint%u, %u, %u, %u, %u},\n",
        rule->name, type, index, index, copied > 0, index,
        MAX(copied, 1) * type_byte_count(type_at_vscale(t, batch->vscale)), t.bits / 8,
        cell_known_flags(form->graph) & FLAG_ALIGNED ? type_byte_count(t) : 1,
        batch->machine.target->has_packets ? 128 : 1);
    g_ptr_array_add(batch->rules, rule);
    // The back end joins two plain loads by itself.
    const bool is_left = g_str_has_prefix(rule->name, "load-after-load.true.x.true.y-to-");
    g_array_append_vals(batch->must_fire, &(bool){!*intrusion && !is_left}, 1);
}

static void add_rule(Batch *batch, Rule *rule) {
    g_autoptr(GPtrArray) forms = rule_forms(rule);
    const bool has_gap = rule_is_on_memory(rule) && !cell_is_state(rule->graph, rule->source) &&
                         !op_is_access(rule->graph->terms[rule->source].op);
    const bool has_two =
        rule_is_on_memory(rule) &&
        rule->graph->terms[cell_state_before(rule->graph, rule->source)].op != OP_INPUT;
    for (uint32_t i = 0; i < rule->types.count; i++) {
        Type t = rule->types.types[i];
        t.lanes = t.lanes == ANY_LANES ? LANES_FOR_ANY : t.lanes;
        // QEMU has no 64-byte HVX.
        if ((batch->machine.target->has_packets && type_byte_count(t) < 128) ||
            type_is_scalable(t) != (batch->vscale > 0))
            continue;
        for (guint k = 0; k < (i == 0 ? forms->len : 1); k++)
            add_case(batch, rule, forms->pdata[k], t, "");
        for (size_t k = 1; i == 0 && (has_gap || has_two) && k < G_N_ELEMENTS(INTRUSIONS); k++)
            add_case(batch, rule, rule, t, INTRUSIONS[k]);
    }
}

static void rewrite_cases(const Batch *batch, Module *module) {
    for (guint i = 0; i < batch->rules->len; i++) {
        g_autoptr(GPtrArray) alone = g_ptr_array_new();
        g_ptr_array_add(alone, batch->rules->pdata[i]);
        g_autoptr(Tables) tables = tables_build(batch->machine.target, alone, NULL);
        g_autoptr(Rewriter) rewriter = rewriter_new(&batch->machine, tables_words(tables));
        g_autofree char *name = g_strdup_printf("rewritten%u", i);
        g_autoptr(GArray) fired = rewriter_run(rewriter, module_function_named(module, name));
        cr_assert(fired->len > 0 || !g_array_index(batch->must_fire, bool, i),
                  "%s does not fire on its own source", ((Rule *)batch->rules->pdata[i])->name);
    }
}

static Output run_rules(const char *machine, const GPtrArray *rules, uint32_t vscale) {
    const Target *target = target_named(machine, NULL);
    g_autofree char *features = g_strconcat(target->features,
                                            target->has_packets ? ",-small-data"
                                            : vscale            ? ",+sve2"
                                                                : "",
                                            NULL);
    g_autoptr(GString) ir = g_string_new("@sink = global [256 x i8] zeroinitializer, align 256\n");
    g_autoptr(GString) declarations = g_string_new(NULL);
    g_autoptr(GString) table = g_string_new(NULL);
    g_autoptr(GPtrArray) by_case = g_ptr_array_new();
    g_autoptr(GArray) must_fire = g_array_new(FALSE, FALSE, sizeof(bool));
    Batch batch = {machine_for(target, NULL, features),
                   ir,
                   declarations,
                   table,
                   by_case,
                   must_fire,
                   {5},
                   vscale};
    for (guint i = 0; i < rules->len; i++)
        add_rule(&batch, rules->pdata[i]);
    cr_assert_geq(by_case->len, vscale ? 100 : rules->len);
    g_autoptr(Module) module = parse_module(ir->str, target);
    rewrite_cases(&batch, module);
    g_autofree char *main = g_strdup_printf(
        "#include \"fenced.c\"\n%sconst Case CASES[] = {%s{0}};\n", declarations->str, table->str);
    return guest_try(module, &batch.machine, main, "/dev/null");
}

static void check_shipped(const char *rule_target, const char *machine, uint32_t vscale) {
    g_autofree char *path = g_strdup_printf(SOURCE_DIR "/rules/masked-mem.%s.rules", rule_target);
    g_autoptr(GPtrArray) rules = rule_list_new();
    cr_assert(rules_load(path, rules, NULL) && rules->len > 30);
    g_auto(Output) output = run_rules(machine, rules, vscale);
    cr_assert_eq(output.status, 0, "%s%s", output.err, strrchr(output.out, '\n'));
}

Test(fenced, shipped_aarch64_rules_touch_only_their_own_bytes) {
    check_shipped("aarch64", "aarch64", 0);
}

Test(fenced, shipped_sve_rules_touch_only_their_own_bytes_at_three_lengths) {
    for (const uint32_t *vscale = TESTED_VSCALES; *vscale; vscale++) {
        guest_set_vscale(*vscale);
        check_shipped("aarch64", "aarch64", *vscale);
    }
}

Test(fenced, shipped_hexagon_rules_touch_only_their_own_bytes) {
    check_shipped("hexagon", "hexagon", 0);
}

Test(fenced, shipped_generic_rules_touch_only_their_own_bytes) {
    check_shipped("generic", "aarch64", 0);
}

Test(fenced, planted_wrong_rules_are_caught_and_refuted) {
    const char *const planted[] = {
        "%r = load %mem, %m, %y\n=>\n%v = load %mem, true, undef\n%r = select %m, %v, %y",
        "%s = store %mem, %x, %m\n%r = store %s, %y, %k\n=>\n%r = store %mem, %y, %k",
        "Pre: C2 == 1 && C1 u< 15\n%m = span C1, C2\n%r = store %mem, %x, %m\n=>\n%r = store.run "
        "%mem, %x, C1, 2",
        // This one leaves the right value in every byte.
        "%v = load %mem, %m, %y\n%s = after %v\n%r = store %s, %x, %m\n=>\n%w = load %mem, true, "
        "undef\n"
        "%n = select %m, %x, %w\n%r = store %mem, %n, true"};
    for (size_t i = 0; i < G_N_ELEMENTS(planted); i++) {
        g_autofree char *text =
            g_strconcat(RULES_HEADER("aarch64") "Name: n\nTypes: <16 x i8>\n", planted[i], NULL);
        g_autoptr(GPtrArray) rules = parse_rules(text);
        g_auto(Output) output = run_rules("aarch64", rules, 0);
        cr_expect_neq(output.status, 0, "%s", planted[i]);
        put_file("a.rules", text);
        g_auto(Output) verify = FOLDRY("verify", "a.rules");
        cr_expect_eq(verify.status, 1, "%s%s", verify.out, verify.err);
    }
}
