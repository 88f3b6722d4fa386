// Selection, and moving casts across phis, with the shipped rules.
#include "emit/tables.h"
#include "rules/format.h"
#include "support/support.h"
#include "llvm/host.h"

typedef struct {
    Machine machine;
    GPtrArray *rules;
    Tables *tables;
} Bench;

static Bench bench_new(const char *target, const char *const *families) {
    Bench bench = {machine_for(target_named(target, NULL), NULL, NULL), rule_list_new(), NULL};
    for (; *families; families++) {
        g_autofree char *path = g_strdup_printf(SOURCE_DIR "/rules/%s.%s.rules", *families, target);
        cr_assert(rules_load(path, bench.rules, NULL));
    }
    bench.tables = tables_build(bench.machine.target, bench.rules, NULL);
    return bench;
}

static void bench_clear(Bench *bench) {
    tables_free(bench->tables);
    g_ptr_array_unref(bench->rules);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Bench, bench_clear)

// The text of `@src` once it is rewritten, or NULL if no rule fires.
static char *rewritten(const Bench *bench, const char *text, bool proves) {
    g_autoptr(Module) module = parse_module(text, bench->machine.target);
    Function *function = module_function_named(module, "src");
    g_autofree char *before = function_text(function);
    g_autoptr(Rewriter) rewriter = rewriter_new(&bench->machine, tables_words(bench->tables));
    g_autoptr(GArray) fired = rewriter_run(rewriter, function);
    g_autofree char *after = function_text(function);
    if (fired->len == 0) {
        cr_assert_str_eq(after, before);
        return NULL;
    }
    g_autoptr(GBytes) bytes = module_text(module);
    g_autoptr(GString) pair =
        g_string_new_len(g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes));
    module_free(parse_module(pair->str, NULL));
    g_string_replace(pair, "@src", "@tgt", 1);
    g_string_append(pair, text);
    cr_assert(!proves || verdict_of_pair(pair->str, UNDEF_NEVER) == VERDICT_PROVED, "%s",
              pair->str);
    return g_steal_pointer(&after);
}

// ---- Selection

#define WIDE "<16 x i32>"

static void add_step(Random *random, GString *text, uint32_t index) {
    static const char *const OPERATIONS[] = {"add",  "sub",  "and",      "or",  "xor",
                                             "smin", "umax", "usub.sat", "shl", "lshr",
                                             "ashr", "mul",  "abs"};
    const uint32_t kind = random_below(random, G_N_ELEMENTS(OPERATIONS));
    const char *name = OPERATIONS[kind];
    g_autofree char *other =
        kind >= 8 || random_below(random, 4) == 0
            ? g_strdup_printf("splat (i32 %u)", random_below(random, kind >= 8 ? 10 : 70000))
            : g_strdup_printf("%%v%u", random_below(random, index));
    g_string_append_printf(text, "%%v%u = ", index);
    if (kind == 12)
        g_string_append_printf(text, "call " WIDE " @llvm.abs(" WIDE " %%v%u, i1 true)\n",
                               index - 1);
    else if (kind >= 5 && kind < 8)
        g_string_append_printf(text, "call " WIDE " @llvm.%s(" WIDE " %%v%u, " WIDE " %s)\n", name,
                               index - 1, other);
    else
        g_string_append_printf(text, "%s " WIDE " %%v%u, %s\n", name, index - 1, other);
}

static GString *random_region(Random *random) {
    static const char *const EXTENSIONS[] = {"zext", "zext", "sext"};
    static const char *const COMPARES[] = {"eq", "ugt", "ule", "slt", "sge"};
    GString *text = g_string_new("define <16 x i8> @src(<16 x i8> %a, <16 x i8> %b) {\n");
    for (uint32_t i = 0; i < 2; i++)
        g_string_append_printf(text, "%%v%u = %s <16 x i8> %%%c to " WIDE "\n", i,
                               EXTENSIONS[random_below(random, 3)], 'a' + i);
    const uint32_t last = 2 + random_below(random, 4);
    for (uint32_t i = 2; i <= last; i++)
        add_step(random, text, i);
    if (random_below(random, 2))
        g_string_append_printf(text, "%%r = trunc " WIDE " %%v%u to <16 x i8>\n", last);
    else
        g_string_append_printf(
            text, "%%p = icmp %s " WIDE " %%v%u, %%v%u\n%%r = sext <16 x i1> %%p to <16 x i8>\n",
            COMPARES[random_below(random, G_N_ELEMENTS(COMPARES))], last,
            random_below(random, last));
    return g_string_append(text, "ret <16 x i8> %r\n}\n");
}

#define FIXED_POINT ARGS("narrowing", "fixed-point")

Test(regions, what_is_selected_for_random_ones_is_proved) {
    g_auto(Bench) bench = bench_new("aarch64", FIXED_POINT);
    Random random = {3};
    uint32_t changed = 0;
    for (int round = 0; round < 300; round++) {
        g_autoptr(GString) text = random_region(&random);
        g_autofree char *after = rewritten(&bench, text->str, true);
        changed += after != NULL;
    }
    cr_assert_gt(changed, 150);
}

// B, H and D are 16 bytes, halfwords and words.
static char *selected(const char *shorthand, bool proves) {
    g_auto(Bench) bench = bench_new("aarch64", FIXED_POINT);
    g_autoptr(GString) text = spelled_out(shorthand);
    g_string_replace(text, "D", WIDE, 0);
    g_string_replace(text, "B", "<16 x i8>", 0);
    g_string_replace(text, "H", "<16 x i16>", 0);
    return rewritten(&bench, text->str, proves);
}

Test(regions, a_wide_value_that_is_needed_anyway_is_not_worked_out_twice) {
#define SUM(rest)                                                                                  \
    "define B @src(D %a, D %b, ptr %p) {;%s = add D %a, %b;" rest "%r = trunc D %s to B;ret B "    \
    "%r;};"
    cr_assert_null(selected(SUM("store D %s, ptr %p;"), true));
    cr_assert_null(selected(SUM(""), true));
}

// Each channel of %a, %b and %c goes through `steps`, in which # is its number.
static char *selected_by_channel(const char *even, const char *odd, const char *more) {
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "define H @src(B %%a, B %%b, B %%c%s) {;", more);
    for (int i = 0; i < 2; i++) {
        for (const char *name = "abc"; *name; name++) {
            g_string_append_printf(text, "%%%c# = shufflevector B %%%c, B poison, <8 x i32> <",
                                   *name, *name);
            for (int lane = i; lane < 16; lane += 2)
                g_string_append_printf(text, "i32 %d%s", lane, lane < 14 ? ", " : ">;");
            g_string_append_printf(text, "%%z%c# = zext <8 x i8> %%%c# to <8 x i16>;", *name,
                                   *name);
        }
        g_string_append(text, i ? odd : even);
        g_string_replace(text, "#", i ? "1" : "0", 0);
    }
    g_string_append(text, "%r = shufflevector <8 x i16> %s0, <8 x i16> %s1, D <");
    for (int lane = 0; lane < 16; lane++)
        g_string_append_printf(text, "i32 %d%s", lane / 2 + lane % 2 * 8,
                               lane < 15 ? ", " : ">;ret H %r;};");
    return selected(text->str, true);
}

Test(regions, channels_that_only_look_alike_keep_their_own_meanings) {
#define JOINED(how)                                                                                \
    "%m# = mul <8 x i16> %zb#, splat (i16 3);%o# = " how " <8 x i16> %za#, %m#;"                   \
    "%s# = add <8 x i16> %o#, %zc#;"
    g_autofree char *sums = selected_by_channel(JOINED("or disjoint"), JOINED("or"), "");
    cr_assert_not_null(sums);
#define CHOSEN "%s# = select i1 %p#, <8 x i16> %za#, <8 x i16> %zb#;"
    cr_assert_null(selected_by_channel(CHOSEN, CHOSEN, ", i1 %p0, i1 %p1"));
}

Test(regions, a_call_that_promises_a_range_does_not_stand_for_one_that_does_not) {
    g_autofree char *after =
        selected("define B @src(B %x, B %y, B %z, ptr %p) {;%a = call range(i8 0, 10) B "
                 "@llvm.umin(B %x, B %y);"
                 "store B %a, ptr %p;%b = call B @llvm.umin(B %x, B %y);%1 = zext B %b to D;%2 = "
                 "zext B %z to D;"
                 "%3 = add D %1, %2;%4 = add D %3, splat (i32 8);%5 = lshr D %4, splat (i32 4);"
                 "%r = trunc D %5 to B;ret B %r;};",
                 true);
    cr_assert_not_null(after);
}

Test(regions, an_accumulator_that_an_outer_loop_brings_back_keeps_its_lanes) {
    g_autofree char *after = selected(
        "define i32 @src(ptr %p, i1 %c) {;e:;br label %o;o:;%t = phi D [zeroinitializer, %e], [%u, "
        "%m];"
        "br label %l;l:;%s = phi D [%t, %o], [%u, %l];%x = load volatile B, ptr %p;"
        "%y = load volatile B, ptr %p;%v = zext B %x to D;%w = zext B %y to D;%h = add D %s, %v;"
        "%u = add D %h, %w;br i1 %c, label %m, label %l;m:;br i1 %c, label %z, label %o;"
        "z:;%r = call i32 @llvm.vector.reduce.add(D %u);ret i32 %r;};",
        false);
    cr_assert(!after || !strstr(after, "phi <4 x i32>"), "%s", after);
}

Test(regions, a_mask_far_shorter_than_a_register_is_priced) {
    g_auto(Bench) bench = bench_new("hexagon", ARGS("narrowing"));
    cr_assert_null(
        rewritten(&bench,
                  "define <4 x i32> @src(<4 x i8> %a, <4 x i1> %m, <4 x i32> %c) {\n"
                  "%z = zext <4 x i8> %a to <4 x i32>\n"
                  "%r = select <4 x i1> %m, <4 x i32> %z, <4 x i32> %c\nret <4 x i32> %r\n}\n",
                  true));
}

Test(regions, a_long_chain_of_casts_fits_the_stack) {
    g_autoptr(GString) text = g_string_new("define <16 x i8> @src(<16 x i8> %n0) {\n");
    for (int i = 0; i < 60000; i++)
        g_string_append_printf(text,
                               "%%w%d = zext <16 x i8> %%n%d to <16 x i16>\n%%n%d = trunc <16 x "
                               "i16> %%w%d to <16 x i8>\n",
                               i, i, i + 1, i);
    g_string_append(text, "ret <16 x i8> %n60000\n}\n");
    g_auto(Bench) bench = bench_new("aarch64", FIXED_POINT);
    g_autofree char *after = rewritten(&bench, text->str, false);
    assert_contains(after ? after : text->str, "ret <16 x i8> %n");
}

Test(regions, a_rule_of_version_1_that_narrows_still_fires) {
    g_auto(Bench) bench = {
        machine_for(target_named("aarch64", NULL), NULL, NULL),
        parse_rules(
            RULES_HEADER("aarch64") "Name: narrow-add\nTypes: <16 x i32>\nKnown: %r in [0, 65535]\n"
                                    "  %r = add %a, %b\n=>\n  %1 = trunc %a to H\n  %2 = trunc %b "
                                    "to H\n  %3 = add %1, %2\n  %r = zext %3\n"),
        NULL};
    bench.tables = tables_build(bench.machine.target, bench.rules, NULL);
    g_autofree char *after = rewritten(
        &bench,
        "define <16 x i16> @src(<16 x i8> %a, <16 x i8> %b) {\n%x = zext <16 x i8> %a to " WIDE
        "\n%y = zext <16 x i8> %b to " WIDE "\n%s = add " WIDE " %x, %y\n%r = trunc " WIDE
        " %s to <16 x i16>\nret <16 x i16> %r\n}\n",
        true);
    assert_contains(after, "add <16 x i16>");
}

Test(regions, what_the_back_end_does_by_itself_is_left_to_it) {
    cr_assert_null(
        selected("define H @src(B %a, B %b, H %c) {;%x = zext B %a to H;%y = zext B %b to H;"
                 "%m = mul H %x, %y;%r = add H %m, %c;ret H %r;};",
                 true));
}

Test(regions, a_rounding_constant_is_found_wherever_it_is_added) {
    const char *const sums[] = {
        "%s = add D %x, splat (i32 2);%t = add D %s, %d;%u = add D %t, %z;",
        "%s = add D %z, %x;%t = add D %d, splat (i32 2);%u = add D %t, %s;",
        "%s = add D %d, %x;%t = add D %z, %s;%u = add D %t, splat (i32 2);"};
    for (size_t i = 0; i < G_N_ELEMENTS(sums); i++) {
        g_autofree char *text = g_strconcat(
            "define B @src(B %a, B %b, B %c) {;%x = zext B %a to D;%y = zext B %b to D;%z = zext B "
            "%c to D;"
            "%d = shl D %y, splat (i32 1);",
            sums[i], "%h = lshr D %u, splat (i32 2);%r = trunc D %h to B;ret B %r;};", NULL);
        g_autofree char *after = selected(text, true);
        assert_contains(after, "neon.uhadd");
        assert_contains(after, "neon.urhadd");
    }
}

Test(regions, a_clamp_may_be_written_with_compares_and_selects) {
    g_autofree char *after = selected(
        "define B @src(H %a) {;%x = sext H %a to D;%s = ashr D %x, splat (i32 3);%p = icmp slt D "
        "%s, zeroinitializer;"
        "%q = icmp sgt D %s, splat (i32 255);%t = select <16 x i1> %q, D splat (i32 255), D %s;"
        "%u = select <16 x i1> %p, D zeroinitializer, D %t;%r = trunc D %u to B;ret B %r;};",
        true);
    assert_contains(after, "neon.sqshrun");
    assert_lacks(after, "select");
}

#define LOOP(before, body, after)                                                                  \
    "define i32 @src(ptr %p, i16 %k, i1 %c) {;entry:;" before "br label %loop;loop:;"              \
    "%acc = phi D [zeroinitializer, %entry], [%sum, %loop];" body                                  \
    "br i1 %c, label %loop, label %out;out:;" after "ret i32 %r;};"
#define TOTAL "%r = call i32 @llvm.vector.reduce.add(D %sum);"
#define BYTES                                                                                      \
    "%a = load B, ptr %p;%x = zext B %a to D;%m = mul D %x, %x;%t = add D %acc, %x;%sum = add D "  \
    "%t, %m;"

Test(regions, an_accumulator_gets_fewer_lanes_only_if_just_its_total_is_read) {
    g_autofree char *total = selected(LOOP("", BYTES, TOTAL), false);
    assert_lacks(total, "phi " WIDE);
    g_autofree char *lane = selected(LOOP("", BYTES, "%r = extractelement D %sum, i32 3;"), false);
    cr_assert(!lane || strstr(lane, "phi " WIDE), "%s", lane);
}

Test(regions, a_weight_is_narrowed_before_the_loop) {
    g_autofree char *after = selected(
        LOOP("%w = sext i16 %k to i32;%one = insertelement D poison, i32 %w, i32 0;"
             "%all = shufflevector D %one, D poison, D zeroinitializer;",
             "%a = load H, ptr %p;%x = sext H %a to D;%m = mul D %x, %all;%sum = xor D %acc, %m;",
             TOTAL),
        false);
    assert_contains(after, "trunc " WIDE " %all to <16 x i16>");
    assert_contains(strstr(after, "loop:"), "neon.smull");
    assert_lacks(strstr(after, "loop:"), "trunc");
}

Test(regions, a_load_that_ends_within_a_group_is_read_in_registers_but_no_further) {
    g_autoptr(GString) text =
        g_string_new("define B @src(ptr %p) {;%a = load <61 x i8>, ptr %p, align 1;"
                     "%r = shufflevector <61 x i8> %a, <61 x i8> poison, D <i32 0");
    for (int lane = 4; lane < 61; lane += 4)
        g_string_append_printf(text, ", i32 %d", lane);
    g_autofree char *after = selected(g_string_append(text, ">;ret B %r;};")->str, true);
    assert_lacks(after, "<61 x i8>");
    assert_contains(after, "ptr %p, i32 45");
}

// ---- Phis

#define TO_VECTOR(p) "call V @llvm.hexagon.V6.vandqrt.128B(Q " p ", i32 -1);"
#define TO_PREDICATE(v) "call Q @llvm.hexagon.V6.vandvrt.128B(V " v ", i32 -1);"
#define GREATER(a, b) "call Q @llvm.hexagon.V6.vgtub.128B(V " a ", V " b ");"
#define MUX(p) "call V @llvm.hexagon.V6.vmux.128B(Q " p ", V %a, V %b);"

static char *across_phis(const char *body, bool proves) {
    g_auto(Bench) bench = bench_new("hexagon", ARGS("hvx-intrinsics"));
    g_autofree char *whole =
        g_strconcat("define V @src(V %a, V %b, i1 %c, ptr %o) {;entry:;", body, "};", NULL);
    g_autoptr(GString) text = spelled_out(whole);
    return rewritten(&bench, text->str, proves);
}

#define DIAMOND(other, rest)                                                                       \
    "br i1 %c, label %x, label %y;x:;%p = " GREATER("%a", "%b") "%u = " TO_VECTOR(                 \
        "%p") "br label %z;"                                                                       \
              "y:;%q = " GREATER(                                                                  \
                  "%b", "%a") "%v = " other "br label %z;z:;%w = phi V [%u, %x], [%v, %y];" rest   \
                              "%t = " TO_PREDICATE("%w") "%r = " MUX("%t") "ret V %r;"

Test(regions, a_predicate_stays_one_through_a_phi) {
    g_autofree char *after = across_phis(DIAMOND(TO_VECTOR("%q"), ""), true);
    assert_contains(after, "phi <128 x i1> [ %p, %x ], [ %q, %y ]");
    assert_lacks(after, "vand");
}

Test(regions, a_phi_stays_if_a_cast_or_the_vector_would_remain) {
    cr_assert_null(across_phis(DIAMOND("add V %a, %b;", ""), true));
    cr_assert_null(across_phis(DIAMOND(TO_VECTOR("%q"), "store V %w, ptr %o;"), true));
}

Test(regions, a_cast_that_remains_moves_out_of_the_loop) {
    g_autofree char *after =
        across_phis("br label %loop;loop:;%w = phi V [%a, %entry], [%u, %loop];%t "
                    "= " TO_PREDICATE("%w") "%r = " MUX("%t") "%p = " GREATER(
                        "%r", "%b") "%u = " TO_VECTOR("%p") "br i1 %c, label %loop, label "
                                                            "%out;out:;ret V %r;",
                    false);
    assert_contains(after, "phi <128 x i1>");
    assert_lacks(strstr(after, "loop:"), "vand");
    assert_contains(after, "vandvrt.128B(<32 x i32> %a, i32 -1)");
}

Test(regions, a_cast_that_feeds_its_own_phi_cancels_nothing) {
    g_auto(Bench) bench = {
        machine_for(target_named("hexagon", NULL), NULL, NULL),
        parse_rules(RULES_HEADER("hexagon") "Name: twice\nTypes: <32 x i32>\n"
                                            "%n = xor %a, -1\n%r = xor %n, -1\n=>\n%r = %a\n"),
        NULL};
    bench.tables = tables_build(bench.machine.target, bench.rules, NULL);
    g_autoptr(GString) text =
        spelled_out("define V @src(V %a, i1 %c) {;entry:;br label %loop;loop:;"
                    "%w = phi V [%a, %entry], [%t, %loop];%t = xor V %w, splat (i32 -1);"
                    "br i1 %c, label %loop, label %out;out:;ret V %t;};");
    cr_assert_null(rewritten(&bench, text->str, false));
}

Test(regions, a_phi_of_lanes_that_are_no_numbers_of_ours_is_left_alone) {
    const char *const lanes[] = {"ptr", "i256"};
    for (size_t i = 0; i < G_N_ELEMENTS(lanes); i++) {
        g_auto(Bench) bench = bench_new("aarch64", ARGS("sext-cmp"));
        g_autoptr(GString) text = spelled_out(
            "define <2 x i1> @src(i1 %c, <2 x L> %a, ptr %p) {;e:;%x = load <2 x L>, ptr %p;"
            "br i1 %c, label %t, label %j;t:;br label %j;j:;%w = phi <2 x L> [%x, %e], [%a, %t];"
            "%r = icmp eq <2 x L> %w, zeroinitializer;ret <2 x i1> %r;};");
        g_string_replace(text, "L", lanes[i], 0);
        cr_assert_null(rewritten(&bench, text->str, false));
    }
}
