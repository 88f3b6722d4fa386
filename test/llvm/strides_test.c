// The law of strides: random chains against the prover, and near misses.
#include "base/random.h"
#include "support/code.h"

TestSuite(strides, .init = enter_scratch, .fini = leave_scratch);

#define SIGNATURE "(ptr noundef %p, ptr noundef %q, i32 noundef %i, i64 noundef %j"

enum { LANES = 8 };

// Lane `n` is at the element `first + step * (n / repeat)`.
typedef struct {
    int bits;
    int first;
    int step;
    int repeat;
} Spacing;

// Each defines %A#, from the element $, which is ~ bytes on.
static const char *const ADDRESSES[] = {
    "%A# = getelementptr inbounds T, ptr %p, i32 $\n",
    "%B# = getelementptr i8, ptr %p, i32 %i\n%A# = getelementptr i8, ptr %B#, i32 ~\n",
    "%B# = add nsw i32 %i, $\n%A# = getelementptr T, ptr %p, i32 %B#\n",
    "%B# = shl i64 %j, 10\n%C# = or disjoint i64 %B#, ~\n%A# = getelementptr i8, ptr %p, i64 %C#\n",
};

static void substitute(GString *text, const char *mark, const char *format, int value) {
    char number[16];
    g_snprintf(number, sizeof number, format, value);
    g_string_replace(text, mark, number, 0);
}

// A chain of loads that ends in %v<id>, or one of stores of that. `middle` comes after half of it.
static void add_chain(GString *ir, int id, Spacing spacing, const char *address, bool stores,
                      const char *middle) {
    for (int lane = 0; lane < LANES; lane++) {
        const int element = spacing.first + spacing.step * (lane / spacing.repeat);
        g_autoptr(GString) text = g_string_new(lane == LANES / 2 ? middle : "");
        g_string_append(text, address);
        if (stores)
            g_string_append_printf(
                text,
                "%%s# = extractelement <8 x T> %%v%d, i32 %d\nstore T %%s#, ptr %%A#, align 1\n",
                id, lane);
        else
            g_string_append_printf(text,
                                   "%%s# = load T, ptr %%A#, align 1\n"
                                   "%%%s = insertelement <8 x T> %s, T %%s#, i32 %d\n",
                                   lane == LANES - 1 ? "v&" : "w#", lane ? "%w^" : "poison", lane);
        substitute(text, "#", "%d", id * LANES + lane);
        substitute(text, "^", "%d", id * LANES + lane - 1);
        substitute(text, "&", "%d", id);
        substitute(text, "$", "%d", element);
        substitute(text, "~", "%d", element * spacing.bits / CHAR_BIT);
        substitute(text, "T", "i%d", spacing.bits);
        g_string_append(ir, text->str);
    }
}

static void add_random_function(GString *ir, Random *random, int number, bool may_leave_gaps) {
    const bool stores = number % 2;
    const int bits = 8 << random_below(random, 2);
    const int stride = 1 + (int)random_below(random, 3);
    const int sign = random_below(random, 3) ? 1 : -1;
    // A store with gaps becomes stores of aligned blocks, which real_code runs under QEMU.
    const int fields =
        !may_leave_gaps || stores ? stride : 1 + (int)random_below(random, (uint32_t)stride);
    const int repeat = stores || random_below(random, 3) ? 1 : 2;
    const char *address = ADDRESSES[random_below(random, G_N_ELEMENTS(ADDRESSES))];
    g_string_append_printf(ir, "define <8 x i%d> @f%d(ptr noundef %%p", bits, number);
    for (int field = 0; stores && field < fields; field++)
        g_string_append_printf(ir, ", <8 x i%d> %%v%d", bits, field);
    // The law cannot see through these. The prover can, which saves it seconds.
    g_string_append(ir, ") {\n%i = xor i32 0, -7\n%j = xor i64 0, 3\n");
    g_string_append_printf(ir, "%%r0 = or <8 x i%d> zeroinitializer, zeroinitializer\n", bits);
    for (int field = 0; field < fields; field++) {
        add_chain(ir, field, (Spacing){bits, 32 + (field + number) % stride, sign * stride, repeat},
                  address, stores, "");
        g_string_append_printf(ir, "%%r%d = xor <8 x i%d> %%r%d, %%v%d\n", field + 1, bits, field,
                               field);
    }
    g_string_append_printf(ir, "ret <8 x i%d> %%r%d\n}\n", bits, fields);
}

// Returns how often the law fires in the first function.
static size_t rewrite(const char *ir) {
    put_file("in.ll", ir);
    g_auto(Output) output = FOLDRY("rewrite", "in.ll", "-o", "out.ll", "--json");
    cr_assert_eq(output.status, 0, "%s\n%s", output.err, ir);
    g_autoptr(json_t) lines = json_lines(output.out);
    const json_t *rules = json_object_get(json_array_get(lines, 0), "rules");
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(rules); i++)
        count += g_str_equal(json_string_value(json_array_get(rules, i)), "law-of-strides");
    return count;
}

static void expect_all_joined_and_proved(const char *ir) {
    cr_assert_eq(rewrite(ir), 1, "%s", ir);
    g_autofree char *text = get_file("out.ll");
    assert_lacks(text, ", i32 7\n");
    g_auto(Output) output = FOLDRY("audit", "in.ll", "--after", "out.ll", "--json");
    cr_assert_eq(output.status, 0, "%s%s\n%s", output.out, output.err, text);
    assert_lacks(output.out, "\"unsupported\"");
}

static void check_random_chains(const char *triple, bool may_leave_gaps) {
    const char *seed = g_getenv("FOLDRY_TEST_SEED");
    Random random = {seed ? g_ascii_strtoull(seed, NULL, 10) : 2};
    g_autoptr(GString) ir = g_string_new(triple);
    for (int number = 0; number < 12; number++)
        add_random_function(ir, &random, number, may_leave_gaps);
    expect_all_joined_and_proved(ir->str);
}

// With 64-bit addresses, the prover takes too long to see that a gap can be read.
Test(strides, random_chains_are_proved_for_neon) {
    check_random_chains(AARCH64, false);
}

Test(strides, random_chains_are_proved_for_hvx) {
    check_random_chains(HEXAGON, true);
}

// ---- Near misses

typedef struct {
    size_t count; // of times that the law fires
    const char *triple;
    bool stores;
    int step;
    const char *address; // or NULL for the first
    const char *middle;
} Case;

#define VIA(index) index "%A# = getelementptr T, ptr %p, i64 %C#\n"

static const Case CASES[] = {
    {1, HEXAGON, false, 2, NULL, "store i8 0, ptr %p\n"},
    {1, HEXAGON, false, 2, NULL, "%x = load i8, ptr %q\n"},
    {0, HEXAGON, false, 2, NULL, "store i8 0, ptr %q\n"},
    {0, HEXAGON, false, 2, NULL, "%x = getelementptr i8, ptr %p, i32 43\nstore i16 0, ptr %x\n"},
    {0, HEXAGON, false, 2, NULL, "call void @g() memory(none)\n"},
    {0, HEXAGON, false, 2, NULL, "%x = load volatile i8, ptr %q\n"},
    {0, HEXAGON, false, 2, NULL, "%x = load atomic i8, ptr %q acquire, align 1\n"},
    {0, HEXAGON, false, 2, NULL, "br label %next\nnext:\n"},
    {0, HEXAGON, false, 64, NULL, ""},
    {1, HEXAGON, true, 2, NULL, "%x = load i8, ptr %p\n"},
    {0, HEXAGON, true, 2, NULL, "%x = load i8, ptr %q\n"},
    {0, HEXAGON, true, 2, NULL, "%x = getelementptr i8, ptr %p, i32 31\nstore i16 0, ptr %x\n"},
    {0, HEXAGON, true, 2, NULL, "call void @g() memory(none)\n"},
    {0, HEXAGON, true, 2, NULL, "fence release\n"},
    {0, HEXAGON, true, 0, NULL, ""},
    {0, AARCH64, true, 2, NULL, ""},
    // What may wrap before it is extended has no constant distance.
    {1, HEXAGON, false, 2, "%B# = add i32 %i, $\n%A# = getelementptr T, ptr %p, i32 %B#\n", ""},
    {0, AARCH64, false, 2, "%B# = add i32 %i, $\n%A# = getelementptr T, ptr %p, i32 %B#\n", ""},
    {1, AARCH64, false, 2, VIA("%B# = add nuw i32 %i, $\n%C# = zext i32 %B# to i64\n"), ""},
    {0, AARCH64, false, 2, VIA("%B# = add nsw i32 %i, $\n%C# = zext i32 %B# to i64\n"), ""},
    {0, AARCH64, false, 2, VIA("%B# = add nuw i32 %i, $\n%C# = sext i32 %B# to i64\n"), ""},
    {0, AARCH64, false, 2, VIA("%C# = or i64 %j, $\n"), ""},
    {0, AARCH64, false, 2, VIA("%C# = mul i64 %j, $\n"), ""},
};

static GString *function_of(const Case *c, const char *attributes) {
    GString *ir = g_string_new(c->triple);
    g_string_append_printf(ir, "declare void @g()\ndefine <8 x i8> @f%s%s) %s {\n", SIGNATURE,
                           c->stores ? ", <8 x i8> %v0" : "", attributes);
    add_chain(ir, 0, (Spacing){8, 32, c->step, 1}, c->address ? c->address : ADDRESSES[0],
              c->stores, c->middle);
    return g_string_append(ir, "ret <8 x i8> %v0\n}\n");
}

Test(strides, nothing_passes_what_it_may_not) {
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GString) ir = function_of(&CASES[i], "");
        cr_expect_eq(rewrite(ir->str), CASES[i].count, "case %zu:\n%s", i, ir->str);
    }
}

Test(strides, needs_vectors_and_simple_accesses_to_one_object) {
    const Case plain = {1, HEXAGON, false, 2, NULL, ""};
    g_autoptr(GString) scalar =
        function_of(&plain, "\"target-cpu\"=\"hexagonv66\" \"target-features\"=\"-hvx\"");
    cr_expect_eq(rewrite(scalar->str), 0);
    const char *const edits[][2] = {{"%s3 = load", "%s3 = load volatile"},
                                    {"ptr %p, i32 38", "ptr %q, i32 38"},
                                    {"ptr %p, i32 38", "ptr %p, i32 39"}};
    for (size_t i = 0; i < G_N_ELEMENTS(edits); i++) {
        g_autoptr(GString) ir = function_of(&plain, "");
        cr_assert_eq(g_string_replace(ir, edits[i][0], edits[i][1], 0), 1);
        cr_expect_eq(rewrite(ir->str), 0, "%s", ir->str);
    }
}

Test(strides, claims_only_the_alignment_and_tags_that_hold) {
    for (int step = 1; step <= 2; step++) {
        g_autoptr(GString) ir = function_of(&(Case){1, HEXAGON, false, -step, NULL, ""}, "");
        g_string_replace(ir, "%A0, align 1", "%A0, align 16, !noundef !{}", 0);
        g_string_replace(ir, "\n%w", ", !tbaa !0\n%w", 0);
        g_string_replace(ir, "\n%v0", ", !tbaa !0\n%v0", 0);
        g_string_append(ir,
                        "!0 = !{!1, !1, i64 0}\n!1 = !{!\"byte\", !2, i64 0}\n!2 = !{!\"root\"}");
        cr_assert_eq(rewrite(ir->str), 1);
        g_autofree char *text = get_file("out.ll");
        assert_contains(text, step == 1 ? ", align 1, !tbaa !0\n" : ", align 2\n");
        assert_lacks(text, "!noundef");
    }
}

// ---- Inductions

static size_t rewrite_vector_induction(const char *triple, const char *increment) {
    g_autoptr(GString) ir = g_string_new(triple);
    g_string_append(ir, "define void @f(ptr %p, ptr %q, i1 %c) {\nentry:\nbr label %loop\nloop:\n"
                        "%n = phi <8 x i32> [<i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, "
                        "i32 7>, %entry], [%next, %loop]\n"
                        "%all = getelementptr i16, ptr %p, <8 x i32> %n\n");
    add_chain(ir, 0, (Spacing){8, 0, 1, 1}, "%A# = extractelement <8 x ptr> %all, i32 $\n", false,
              "");
    g_string_append_printf(ir,
                           "store <8 x i8> %%v0, ptr %%q\n%%next = %s\n"
                           "br i1 %%c, label %%loop, label %%out\nout:\nret void\n}\n",
                           increment);
    return rewrite(ir->str);
}

Test(strides, reads_addresses_from_a_vector_induction) {
    cr_expect_eq(rewrite_vector_induction(AARCH64, "add <8 x i32> %n, splat (i32 8)"), 0);
    cr_expect_eq(rewrite_vector_induction(AARCH64, "add nsw <8 x i32> %n, splat (i32 8)"), 1);
    cr_expect_eq(rewrite_vector_induction(HEXAGON, "add <8 x i32> %n, %n"), 0);
    cr_expect_eq(rewrite_vector_induction(HEXAGON, "add <8 x i32> %n, splat (i32 8)"), 1);
    g_autofree char *text = get_file("out.ll");
    assert_lacks(text, "load i8");
}

Test(strides, lanes_of_a_scalar_induction_are_proved) {
    const char *const lanes[] = {
        "%s# = add nsw i16 %k, $\n", "%B# = shl i16 %k, 5\n%s# = or disjoint i16 %B#, $\n",
        "%B# = add nuw i64 %j, $\n%s# = trunc i64 %B# to i16\n",
        "%B# = add i32 %i, $\n%C# = lshr exact i32 %B#, 1\n%s# = trunc i32 %C# to i16\n",
        "%B# = add i16 %k, $\n%s# = call i16 @llvm.umin.i16(i16 %B#, i16 %k)\n"};
    g_autoptr(GString) ir = g_string_new(AARCH64);
    for (size_t i = 0; i < G_N_ELEMENTS(lanes); i++) {
        g_string_append_printf(ir, "define <8 x i16> @f%zu%s, i16 noundef %%k) {\n", i, SIGNATURE);
        add_chain(ir, 0, (Spacing){16, 21, -3, 1}, lanes[i], false, "");
        g_string_append(ir, "ret <8 x i16> %v0\n}\n");
    }
    g_autoptr(GRegex) loads = g_regex_new(".* load .*\n", 0, 0, NULL);
    g_autofree char *text = g_regex_replace_literal(loads, ir->str, -1, 0, "", 0, NULL);
    expect_all_joined_and_proved(text);
}
