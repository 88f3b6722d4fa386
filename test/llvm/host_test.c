// The matcher, through its LLVM host.
#include "emit/tables.h"
#include "enum/family.h"
#include "rules/apply.h"
#include "rules/format.h"
#include "support/support.h"
#include "llvm/export.h"
#include "llvm/host.h"

#define GENERIC_RULE(text) RULES_HEADER("generic") "Name: n\nTypes: i8, <N x i8>\n" text

static char *rewritten(const char *rule_text, const char *ir) {
    g_autoptr(GPtrArray) rules = parse_rules(rule_text);
    const Machine machine = machine_for(((Rule *)rules->pdata[0])->target, NULL, NULL);
    g_autoptr(Tables) tables = tables_build(machine.target, rules, NULL);
    g_autoptr(Module) module = parse_module(ir, machine.target);
    g_array_unref(module_rewrite(module, &machine, tables_words(tables)));
    g_autoptr(GBytes) bytes = module_text(module);
    char *text = g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    module_free(parse_module(text, NULL));
    return text;
}

static const char MERGE[] = GENERIC_RULE(
    "%p = icmp eq %a, C1\n%q = icmp ult %a, C1\n%r = or %p, %q\n=>\n%r = icmp ule %a, C1");

Test(host, matches_commuted_and_select_spellings_inside_loops) {
    g_autofree char *text = rewritten(
        MERGE,
        "declare i8 @next()\ndefine void @f() {\nbr label %loop\nloop:\n%a = call i8 @next()\n"
        "%p = icmp eq i8 %a, 9\n%q = icmp ult i8 %a, 9\n%r = select i1 %q, i1 true, i1 %p\n"
        "br i1 %r, label %loop, label %out\nout:\nret void\n}");
    assert_contains(text, "icmp ule i8 %a, 9");
    assert_lacks(text, "icmp eq");
}

// At i8, `1 << 8` is poison.
Test(host, works_out_a_constant_at_each_width_and_stops_at_poison) {
    const char rule[] =
        RULES_HEADER("generic") "Name: n\nTypes: i32, i8, i24\n%r = xor %a, %a\n=>\n"
                                "%r = (1 << 8) + (width - 1)\n";
    g_autofree char *text =
        rewritten(rule, "define i8 @f(i8 %a) {\n%r = xor i8 %a, %a\nret i8 %r\n}\n"
                        "define i24 @g(i24 %a) {\n%r = xor i24 %a, %a\nret i24 %r\n}\n"
                        "define i32 @h(i32 %a) {\n%r = xor i32 %a, %a\nret i32 %r\n}");
    assert_contains(text, "ret i8 %r");
    assert_contains(text, "ret i24 279");
    assert_contains(text, "ret i32 287");
}

Test(host, merges_two_compares_before_a_rule_for_their_user_takes_them_apart) {
    g_autofree char *rules = g_strconcat(
        MERGE,
        "\nName: apart\nTypes: i8\n%p = icmp eq %a, %b\n%q = icmp ult %c, %d\n%t = or %p, %q\n"
        "%r = zext %t\n=>\n%r = 42\n"
        "Name: one\nTypes: i8\n%t = icmp ule %a, C1\n%r = zext %t\n=>\n%r = 43\n",
        NULL);
    g_autofree char *text =
        rewritten(rules, "define i8 @f(i8 %a) {\n%p = icmp eq i8 %a, 9\n%q = icmp ult i8 %a, 9\n"
                         "%t = or i1 %p, %q\n%r = zext i1 %t to i8\nret i8 %r\n}");
    assert_contains(text, "ret i8 43");
}

Test(host, leaves_alone_what_no_rule_was_proved_for) {
    const char *const bodies[] = {
        "define i1 @f(i16 %a) {\n%p = icmp eq i16 %a, 9\n%q = icmp ult i16 %a, 9\n%r = or i1 %p, "
        "%q\nret i1 %r\n}",
        "define i1 @f(i8 %a) {\n%p = icmp eq i8 %a, 8\n%q = icmp ult i8 %a, 9\n%r = or i1 %p, "
        "%q\nret i1 %r\n}",
        "define i1 @f(i8 %a, i8 %b) {\n%p = icmp eq i8 %a, 9\n%q = icmp ult i8 %b, 9\n%r = or i1 "
        "%p, %q\nret i1 %r\n}",
        "define i1 @f(i8 %a) noinline optnone {\n%p = icmp eq i8 %a, 9\n%q = icmp ult i8 %a, 9\n%r "
        "= or i1 %p, %q\nret i1 %r\n}",
        "define i1 @f(i8 %a) {\n%p = icmp eq i8 %a, 9\n%q = icmp ult i8 %a, 9\nbr label %b\nb:\n"
        "%r = or i1 %p, %q\nbr i1 %r, label %b, label %c\nc:\nret i1 %r\n}",
        "define <2 x i1> @f(<2 x i8> %a) {\n%p = icmp eq <2 x i8> %a, <i8 3, i8 poison>\n%q = icmp "
        "ult <2 x i8> %a, splat (i8 3)\n"
        "%r = or <2 x i1> %p, %q\nret <2 x i1> %r\n}",
        "declare void @use(i1)\ndefine i1 @f(i8 %a) {\n%p = icmp eq i8 %a, 9\n%q = icmp ult i8 %a, "
        "9\ncall void @use(i1 %p)\n"
        "call void @use(i1 %q)\n%r = or i1 %p, %q\nret i1 %r\n}",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(bodies); i++) {
        g_autofree char *text = rewritten(MERGE, bodies[i]);
        assert_lacks(text, "icmp ule");
    }
}

Test(host, matches_across_the_blocks_of_one_loop) {
    g_autofree char *text = rewritten(
        MERGE,
        "declare i8 @next()\ndefine void @f(i1 %c) {\nbr label %loop\nloop:\n%a = call i8 @next()\n"
        "%p = icmp eq i8 %a, 9\nbr i1 %c, label %latch, label %out\nlatch:\n%q = icmp ult i8 %a, "
        "9\n"
        "%r = or i1 %p, %q\nbr i1 %r, label %loop, label %out\nout:\nret void\n}");
    assert_contains(text, "%r = icmp ule i8 %a, 9");
    assert_lacks(text, "icmp eq");
}

Test(host, needs_its_facts_to_hold_without_flags) {
    const char *rule =
        GENERIC_RULE("Known: %a clear C1, %b in [0, 9]\n%m = and %a, C1\n%s = smin %b, 9\n"
                     "%r = add %m, %s\n=>\n%r = %b");
    const char *const cases[][3] = {{"shl i8 %x, 2", "and i8 %y, 7", "fires"},
                                    {"mul i8 %x, 12", "lshr i8 %y, 5", "fires"},
                                    {"shl i8 %x, 1", "and i8 %y, 7", ""},
                                    {"shl i8 %x, 2", "and i8 %y, 15", ""},
                                    {"shl i8 %x, 2", "ashr i8 %y, 5", ""},
                                    {"shl i8 %x, 2", "sub nuw i8 9, %y", ""},
                                    {"shl i8 %x, 2", "freeze i8 %low", ""},
                                    {"shl i8 %x, 2", "select i1 %c, i8 %low, i8 undef", ""}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *ir = g_strdup_printf(
            "define i8 @f(i8 %%x, i8 %%y, i1 %%c) {\n%%low = and i8 %%y, 7\n%%a = %s\n%%b = "
            "%s\n%%m = and i8 %%a, 3\n"
            "%%s = call i8 @llvm.smin(i8 %%b, i8 9)\n%%r = add i8 %%m, %%s\nret i8 %%r\n}",
            cases[i][0], cases[i][1]);
        g_autofree char *text = rewritten(rule, ir);
        cr_expect_eq(strstr(text, "call i8 @llvm.smin") == NULL, *cases[i][2] != 0, "%s", text);
    }
}

Test(host, strips_a_reused_instruction_of_what_the_rule_did_not_prove) {
    const char *rule =
        GENERIC_RULE("%s = add %a, %b\n%m = abs %s\n%t = xor %m, %c\n%r = xor %t, %c\n=>\n%r = %m");
    g_autofree char *text =
        rewritten(rule, "define i8 @f(i8 %a, i8 %b, i8 %c) {\n%s = add nsw i8 %a, %b\n"
                        "%m = call range(i8 0, 9) i8 @llvm.abs.i8(i8 %s, i1 true)\n%t = xor i8 %c, "
                        "%m\n%r = xor i8 %t, %c\nret i8 %r\n}");
    assert_contains(
        text, "%1 = add i8 %a, %b\n  %r = call i8 @llvm.abs.i8(i8 %1, i1 false)\n  ret i8 %r");
}

Test(host, strips_a_reused_float_compare_of_its_fast_math_flags) {
    const char *rule = RULES_HEADER("generic") "Name: n\nTypes: i32\n%p = fcmp olt %a, %b\n"
                                               "%q = fcmp ord %a, %b\n%r = and %p, %q\n=>\n%r = %p";
    g_autofree char *text = rewritten(
        rule, "define i1 @f(float %a, float %b) {\n%p = fcmp fast olt float %a, %b\n"
              "%q = fcmp ord float %a, %b\n%r = select i1 %q, i1 %p, i1 false\nret i1 %r\n}\n"
              "define i1 @flushing(float %a, float %b) \"denormal-fp-math\"=\"preserve-sign\" {\n"
              "%p = fcmp olt float %a, %b\n%kept = fcmp ord float %a, %b\n%r = and i1 %p, "
              "%kept\nret i1 %r\n}");
    assert_lacks(text, "fast");
    assert_lacks(text, "select");
    assert_contains(text, "%kept = fcmp ord");
}

Test(host, prefers_the_more_specific_rule_wherever_it_stands) {
    const char *rules =
        GENERIC_RULE("%r = mul %a, 2\n=>\n%r = add %a, %a\n"
                     "Name: m\nTypes: i8\n%h = lshr %a, 1\n%r = mul %h, 2\n=>\n%r = and %a, -2");
    g_autofree char *text = rewritten(
        rules, "define i8 @f(i8 %a) {\n%h = lshr i8 %a, 1\n%r = mul i8 %h, 2\nret i8 %r\n}");
    assert_contains(text, "and i8 %a, -2");
}

Test(host, needs_the_flags_that_a_source_has) {
    const char *rule = GENERIC_RULE("%s = add nuw %a, %b\n%r = icmp uge %s, %a\n=>\n%r = true");
    g_autofree char *text = rewritten(rule, "define i1 @f(i8 %a, i8 %b) {\n%s = add nuw i8 %a, "
                                            "%b\n%r = icmp ule i8 %a, %s\nret i1 %r\n}\n"
                                            "define i1 @g(i8 %a, i8 %b) {\n%s = add nsw i8 %a, "
                                            "%b\n%r = icmp uge i8 %s, %a\nret i1 %r\n}");
    assert_contains(text, "@f(i8 %a, i8 %b) {\n  ret i1 true");
    assert_contains(text, "icmp uge");
}

Test(host, freezes_what_a_select_had_guarded) {
    const char *rule = RULES_HEADER("aarch64") "Name: n\nTypes: i8\n%p = icmp eq %a, 0\n%q = icmp "
                                               "eq %b, 0\n%r = and %p, %q\n=>\n"
                                               "%o = a64.orr %a, %b\n%r = a64.cmp.eq %o, 0";
    const char source[] = "define i1 @src(i8 %a, i8 %b) {\n%p = icmp eq i8 %a, 0\n%q = icmp eq i8 "
                          "%b, 0\n%r = select i1 %p, i1 %q, i1 false\nret i1 %r\n}\n";
    g_autofree char *text = rewritten(rule, source);
    assert_contains(text, "freeze i8 %b");
    g_autoptr(GString) pair = g_string_new(text);
    g_string_replace(pair, "@src", "@tgt", 1);
    cr_assert_eq(verdict_of_pair(g_string_append(pair, source)->str, UNDEF_ANY_SET),
                 VERDICT_PROVED);
}

Test(host, folds_a_chain_to_the_end_and_skips_unreachable_code) {
    const char *rule = GENERIC_RULE("%s = add %a, C1\n%r = add %s, C2\n=>\n%r = add %a, C1 + C2");
    g_autofree char *text = rewritten(rule, "define i8 @f(i8 %a) {\n%b = add i8 %a, 1\n%c = add i8 "
                                            "%b, 2\n%d = add i8 %c, 3\n%e = add i8 %d, 4\n"
                                            "ret i8 %e\ndead:\n%x = add i8 %x, 1\nret i8 %x\n}");
    assert_contains(text, "%e = add i8 %a, 10\n  ret i8 %e");
    assert_contains(text, "%x = add i8 %x, 1");
}

Test(host, respects_the_features_of_each_function) {
    const char *rule = RULES_HEADER(
        "hexagon") "Name: n\nTypes: <32 x i32>\n%p = icmp ne %a, %b\n%r = sext %p\n=>\n"
                   "%e = hvx.vcmp.eq %a, %b\n%r = hvx.vand.scalar.unless %e, -1";
    const char *const attributes[] = {"", "\"target-features\"=\"+hvxv66,+hvx-length64b\"",
                                      "\"target-features\"=\"+hvx-length128b,-hvx\""};
    for (size_t i = 0; i < G_N_ELEMENTS(attributes); i++) {
        g_autofree char *ir =
            g_strdup_printf("define <32 x i32> @f(<32 x i32> %%a, <32 x i32> %%b) %s {\n%%p = icmp "
                            "ne <32 x i32> %%a, %%b\n"
                            "%%r = sext <32 x i1> %%p to <32 x i32>\nret <32 x i32> %%r\n}",
                            attributes[i]);
        g_autofree char *text = rewritten(rule, ir);
        cr_expect_eq(strstr(text, "vandnqrt") != NULL, i == 0, "%s", text);
    }
}

Test(host, uses_no_neon_in_a_streaming_function) {
    const char *rule = RULES_HEADER("aarch64") "Name: n\nTypes: <8 x i8>\n%p = icmp ne %a, 0\n%r = "
                                               "zext %p\n=>\n%r = neon.umin %a, 1";
    g_autofree char *text =
        rewritten(rule, "define <8 x i8> @f(<8 x i8> %a) \"aarch64_pstate_sm_compatible\" {\n"
                        "%p = icmp ne <8 x i8> %a, zeroinitializer\n%r = zext <8 x i1> %p to <8 x "
                        "i8>\nret <8 x i8> %r\n}");
    assert_lacks(text, "umin");
}

static void compare_with_naive(const char *target_name) {
    const Machine machine = machine_for(target_named(target_name, NULL), NULL,
                                        g_str_equal(target_name, "aarch64") ? "+sve2" : NULL);
    g_autofree char *path = g_strdup_printf(SOURCE_DIR "/rules/icmp-or.%s.rules", target_name);
    g_autoptr(GPtrArray) rules = rule_list_new();
    cr_assert(rules_load(path, rules, NULL));
    rules_sort(rules);
    g_autoptr(Tables) tables = tables_build(machine.target, rules, NULL);
    g_autoptr(Rewriter) rewriter = rewriter_new(&machine, tables_words(tables));
    g_autoptr(RuleBook) book = rule_book_new();
    for (guint i = rules->len; i-- > 0;)
        rule_book_add(book, rules->pdata[i]);
    g_autoptr(Family) family = family_load("icmp-or", machine.target, NULL);
    Random random = {8};
    int fired_count = 0;
    for (int round = 0; round < 3000; round++) {
        const Pattern *pattern =
            family->patterns->pdata[random_below(&random, family->patterns->len)];
        Type t = family->types.types[random_below(&random, family->types.count)];
        if (pattern_has_set(pattern) || !pattern_exists_at(pattern, machine.target, t))
            continue;
        t.lanes = t.lanes == ANY_LANES ? 3 : t.lanes;
        g_autoptr(Graph) graph = graph_new();
        const TermId root = pattern_instantiate(
            pattern, (Sample){{(int8_t)bits_random(&random, 8), (int8_t)bits_random(&random, 8)}},
            t, graph);
        if (pattern->variable_count == 0)
            continue; // LLVM's builder folds it away.
        g_autoptr(Module) module = module_new(machine.target);
        export_function(module, "f", &(Export){machine.target, graph, root, t}, false);
        g_autofree char *before = function_text(module_function_named(module, "f"));
        g_autoptr(GArray) fired = rewriter_run(rewriter, module_function_named(module, "f"));
        const Rewritten naive = rule_book_apply(book, NULL, graph, root, t);
        cr_assert_eq(fired->len > 0, naive.count > 0, "%s", before);
        // Where one rule leads to another, selection may name only the last.
        if (naive.count == 1) {
            const Rule *picked = rules->pdata[g_array_index(fired, uint32_t, 0)];
            cr_assert_eq(picked, naive.firings[0].rule, "%s: %s, not %s, in %s", target_name,
                         picked->name, naive.firings[0].rule->name, before);
        }
        fired_count += fired->len > 0;
    }
    cr_assert_gt(fired_count, 300);
}

Test(host, picks_the_rule_that_the_naive_matcher_picks) {
    compare_with_naive("generic");
    compare_with_naive("aarch64");
    compare_with_naive("hexagon");
}
