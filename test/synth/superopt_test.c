// What `superopt` finds, one test for each kind of program. The checker proves each answer anew.
#include "support/support.h"

TestSuite(superopt, .init = enter_scratch, .fini = leave_scratch);

#define NEON "target triple = \"aarch64-linux-gnu\"\n"
#define HVX "target triple = \"hexagon-unknown-linux-musl\"\n"

// The text is in shorthand.
static json_t *superopt(const char *text, const char *option) {
    g_autoptr(GString) module = spelled_out(text);
    put_file("a.ll", module->str);
    g_auto(Output) output = FOLDRY("superopt", "a.ll", "--json", option, "-o", "b.ll");
    cr_assert_eq(output.status, 0, "%s", output.err);
    g_auto(Output) audit = FOLDRY("audit", "a.ll", "--after", "b.ll", "--json", "--timeout=300");
    g_autoptr(json_t) verdicts = json_lines(audit.out);
    cr_assert_str_eq(json_field(verdicts, 0, "verdict"), "proved", "%s", audit.out);
    return json_lines(output.out);
}

static json_int_t number_of(const json_t *lines, const char *key) {
    return json_integer_value(json_object_get(json_array_get(lines, 0), key));
}

static void expect_cost(const char *text, json_int_t cost) {
    g_autoptr(json_t) lines = superopt(text, "--timeout=600");
    cr_expect_str_eq(json_field(lines, 0, "status"), "improved", "%s", text);
    cr_expect_eq(number_of(lines, "cost_after"), cost, "%s", json_field(lines, 0, "diff"));
}

Test(superopt, factors_a_sum_of_products) {
    expect_cost("define i32 @f(i32 %a, i32 %b, i32 %c) {; %x = mul i32 %a, %b; %y = mul i32 %a, %c;"
                "%r = add i32 %x, %y; ret i32 %r; }",
                2);
}

Test(superopt, sees_a_rare_operation_in_a_long_program) {
    expect_cost(
        "define i16 @f(i16 noundef %x) {; %a = lshr i16 %x, 8; %b = xor i16 %a, %x;"
        "%c = lshr i16 %b, 4; %d = xor i16 %c, %b; %e = lshr i16 %d, 2; %f = xor i16 %e, %d;"
        "%g = lshr i16 %f, 1; %h = xor i16 %g, %f; %r = and i16 %h, 1; ret i16 %r; }",
        2);
}

Test(superopt, swaps_bytes_only_where_there_are_two) {
    g_autoptr(json_t) lines =
        superopt("define i8 @f(i16 noundef %x) {; %s = call i16 @llvm.bswap.i16(i16 %x);"
                 "%r = trunc i16 %s to i8; ret i8 %r; }",
                 "--fresh");
    cr_expect_eq(number_of(lines, "cost_after"), 2);
}

Test(superopt, moves_lanes) {
    expect_cost(NEON "define W @f(W %a, W %b) {;"
                     "%even = shufflevector W %a, W %b, W <i32 0, i32 2, i32 4, i32 6>;"
                     "%odd = shufflevector W %a, W %b, W <i32 1, i32 3, i32 5, i32 7>;"
                     "%r = call W @llvm.smin.v4i32(W %even, W %odd); ret W %r; }",
                1);
}

#define SVE " vscale_range(1,16) \"target-features\"=\"+sve2\" {;"

Test(superopt, uses_sve_for_scalable_vectors_and_for_those_alone) {
    const char *body =
        "%x = call W @llvm.usub.sat(W %a, W %b); %y = call W @llvm.usub.sat(W %b, W %a);"
        "%r = xor W %x, %y; ret W %r; }";
    g_autoptr(GString) text = g_string_new(NEON "define W @f(W %a, W %b)" SVE);
    expect_cost(g_string_append(text, body)->str, 1);
    g_string_replace(text, "W ", "Z ", 0);
    expect_cost(text->str, 2);
}

Test(superopt, searches_the_values_of_code_that_counts_scalable_lanes) {
    expect_cost(
        "define Z @f(Z %a) vscale_range(1,16) {; %i = call Z @llvm.stepvector(); %x = or Z %a, %i;"
        "%y = and Z %a, %i; %r = add Z %x, %y; ret Z %r; }",
        2);
}

Test(superopt, reduces) {
    expect_cost("define i32 @f(W noundef %a) {; %w = extractelement W %a, i32 0;"
                "%x = extractelement W %a, i32 1; %y = extractelement W %a, i32 2;"
                "%z = extractelement W %a, i32 3; %s = xor i32 %w, %y; %t = xor i32 %z, %x;"
                "%r = xor i32 %s, %t; ret i32 %r; }",
                1);
}

Test(superopt, uses_a_second_width_on_a_machine) {
    expect_cost(NEON "define <4 x i16> @f(W %a) {; %s = ashr W %a, splat (i32 6);"
                     "%b = lshr W %a, splat (i32 5); %c = and W %b, splat (i32 1);"
                     "%t = add W %s, %c; %r = trunc W %t to <4 x i16>; ret <4 x i16> %r; }",
                1);
}

Test(superopt, looks_through_a_masked_load) {
    expect_cost("define W @f(ptr %p, M %m, W %a) {;"
                "%l = call W @llvm.masked.load.v4i32.p0(ptr align 4 %p, M %m, W zeroinitializer);"
                "%r = select M %m, W %l, W %a; ret W %r; }",
                1);
}

Test(superopt, improves_a_value_in_a_loop) {
    g_autoptr(json_t) lines = superopt(
        "define void @f(ptr %p, i64 %n, i32 noundef %k) {; entry:; br label %loop; loop:;"
        "%i = phi i64 [0, %entry], [%next, %loop]; %q = getelementptr i32, ptr %p, i64 %i;"
        "%x = load i32, ptr %q, !noundef !{}; %a = or i32 %x, %k; %b = and i32 %x, %k;"
        "%r = sub i32 %a, %b; store i32 %r, ptr %q; %next = add i64 %i, 1;"
        "%c = icmp ult i64 %next, %n; br i1 %c, label %loop, label %end; end:; ret void; }",
        "--timeout=600");
    cr_expect_eq(number_of(lines, "cost_after"), number_of(lines, "cost_before") - 2);
    assert_contains(json_field(lines, 0, "diff"), "xor");
}

Test(superopt, takes_a_scalar_that_is_known_only_at_run_time) {
    expect_cost(HVX "define V @f(V %a, V %b, i32 %k) {;"
                    "%x = call V @llvm.hexagon.V6.vaslw.128B(V %b, i32 %k);"
                    "%r = call V @llvm.hexagon.V6.vaddw.128B(V %a, V %x); ret V %r; }",
                1);
}

Test(superopt, optimal_names_the_instructions_and_the_types) {
    g_autoptr(json_t) lines =
        superopt(NEON "define W @f(W %a, W %b, W %c) {; %x = mul W %a, %b; %r = xor W %x, %c;"
                      "ret W %r; }",
                 "--timeout=600");
    cr_expect_str_eq(json_field(lines, 0, "status"), "optimal");
    assert_contains(json_field(lines, 0, "space"), "programs of cost below 2, made of ");
    assert_contains(json_field(lines, 0, "space"), "neon.mla");
    assert_contains(json_field(lines, 0, "space"), "<4 x i32>");
}
