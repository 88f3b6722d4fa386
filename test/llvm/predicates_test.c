// What SVE does for masks and masked accesses, and where it may be used.
#include "lift/assembler.h"
#include "lift/forms.h"
#include "support/code.h"

TestSuite(predicates, .init = enter_scratch, .fini = leave_scratch);

#define WITH(features) " vscale_range(1,4) \"target-features\"=\"" features "\" {;"
#define SVE WITH("+sve2")

// The rewritten function is proved, and its code has to match the pattern.
static void expect_code(const char *text, const char *pattern) {
    g_autoptr(GString) module = spelled_out(text);
    put_file("a.ll", g_string_prepend(module, strstr(text, "triple") ? "" : AARCH64)->str);
    run_successfully(ARGS(FOLDRY_PROGRAM, "rewrite", "a.ll", "-o", "b.ll"));
    g_auto(Output) audit = FOLDRY("audit", "a.ll", "--after", "b.ll", "--timeout=300");
    cr_expect(audit.status == 0 && !strstr(audit.out, "unknown"), "%s\n%s", text, audit.out);
    g_auto(Output) code = FOLDRY("compile", "--no-guard", "a.ll", "-o", "-");
    g_autoptr(GRegex) instruction = g_regex_new("^\\t([a-z]\\w*)", G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(instruction, code.out, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        g_string_append_printf(names, "%s ", name);
    }
    cr_expect(g_regex_match_simple(pattern, names->str, 0, 0), "%s\n%s", text, code.out);
}

#define SPLAT(name)                                                                                \
    "%" name "0 = insertelement Z poison, i32 %" name ", i64 0;"                                   \
    "%" name "s = shufflevector Z %" name "0, Z poison, Z zeroinitializer;"
#define TAIL(body)                                                                                 \
    "define G @f(i32 %i, i32 %n)" SVE SPLAT("i") SPLAT("n") "%l = call Z @llvm.stepvector();" body \
                                                            ";ret G %r;}"

Test(predicates, consecutive_numbers_below_a_bound_are_a_while) {
    expect_code(TAIL("%r = icmp ult Z %l, %ns"), "^whilelo ret $");
    expect_code(TAIL("%r = icmp sge Z %ns, %l"), "^whilele ret $");
    expect_code(TAIL("%s = add nuw Z %is, %l;%r = icmp ule Z %s, %ns"), "^whilels ret $");
    expect_code(TAIL("%s = add nsw Z %l, %is;%r = icmp slt Z %s, %ns"), "^whilelt ret $");
    // These may wrap.
    expect_code(TAIL("%s = add nsw Z %is, %l;%r = icmp ult Z %s, %ns"), "cmp");
    expect_code("define <vscale x 16 x i1> @f() vscale_range(1,16) \"target-features\"=\"+sve2\" {;"
                "%l = call <vscale x 16 x i8> @llvm.stepvector();"
                "%r = icmp slt <vscale x 16 x i8> %l, splat (i8 100);ret <vscale x 16 x i1> %r;}",
                "cmp");
}

#define STORE(attributes, type, mask)                                                              \
    "define void @f(ptr %p, " type " %a, " type " %b)" attributes "%m = icmp slt " type " %a, %b;" \
    "call void @llvm.masked.store(" type " %a, ptr %p, " mask " %m);ret void;}"

Test(predicates, fixed_accesses_of_any_length_are_predicated) {
    expect_code(STORE(SVE, "N", "<8 x i1>"), "^ptrue cmpgt st1b ret $");
    expect_code(STORE(WITH("+sve"), "<3 x i32>", "<3 x i1>"), "^ptrue cmpgt st1w ret $");
    expect_code(STORE(SVE, "<8 x i32>", "<8 x i1>"), "^((ptrue|cmpgt|st1w|add|mov) )+ret $");
    expect_code("define void @f(ptr %p, <2 x i32> %a, <2 x i1> %m)" WITH(
                    "+sve,+strict-align") "call void @llvm.masked.store(<2 x i32> %a, ptr align 1 "
                                          "%p, <2 x i1> %m);ret void;}",
                "^(?!.*st1w).*strb");
    expect_code(
        "define <8 x float> @f(ptr %p, float %x, <8 x i1> %m)" SVE
        "%v = insertelement <8 x float> zeroinitializer, float %x, i64 0;%r = call <8 x float> "
        "@llvm.masked.load(ptr %p, <8 x i1> %m, <8 x float> %v);ret <8 x float> %r;}",
        "ld1w");
    expect_code(STORE(WITH("+neon"), "N", "<8 x i1>"), "tbn?z");
    expect_code("define <2 x float> @f(ptr %p, <2 x float> %a, <2 x i1> %m)" SVE
                "%r = call <2 x float> @llvm.masked.load(ptr %p, <2 x i1> %m, <2 x float> %a);ret "
                "<2 x float> %r;}",
                "^(?!.*tb).*ld1w");
}

#define FIRST(lanes)                                                                               \
    "define N @f(ptr %p)" SVE "%r = call N @llvm.masked.load(ptr %p, <8 x i1> <" lanes             \
    ">, N zeroinitializer);ret N %r;}"

Test(predicates, a_run_of_lanes_is_predicated_unless_one_plain_access_does) {
    expect_code(FIRST("i1 1, i1 1, i1 1, i1 1, i1 1, i1 1, i1 1, i1 0"), "^ptrue ld1b ret $");
    expect_code(FIRST("i1 1, i1 1, i1 1, i1 1, i1 0, i1 0, i1 0, i1 0"), "^(?!.*ptrue)");
}

Test(predicates, two_predicated_stores_are_not_merged) {
    expect_code("define void @f(ptr %p, W %a, W %b, W %c)" SVE
                "%m = icmp ugt W %a, %b;%n = icmp sgt W %c, %b;"
                "call void @llvm.masked.store(W %a, ptr %p, M %m);call void @llvm.masked.store(W "
                "%c, ptr %p, M %n);ret void;}",
                "^ptrue cmp.. cmp.. st1w st1w ret $");
}

// From vscale 2 on, it reaches the fixed vector's bytes.
Test(predicates, a_scalable_store_is_not_taken_for_its_least_size) {
    expect_code("define W @f(ptr %p, W %a, Z %b, M %m)" SVE
                "store W %a, ptr %p;%q = getelementptr i8, ptr %p, i64 -16;"
                "store Z %b, ptr %q;%r = call W @llvm.masked.load(ptr %p, M %m, W "
                "zeroinitializer);ret W %r;}",
                "ld");
}

#define EITHER(type, mask, attributes)                                                             \
    "define " mask " @f(" type " %a, " type " %b, " type " %c)" attributes "%p = icmp sge " type   \
    " %a, %b;%q = icmp sge " type " %a, %c;%r = or " mask " %p, %q;ret " mask " %r;}"
#define STREAMING " \"aarch64_pstate_sm_enabled\"" WITH("+sme")

Test(predicates, streaming_code_gets_sve_and_no_neon) {
    expect_code(EITHER("Z", "G", STREAMING), "smin");
    expect_code(EITHER("W", "M", STREAMING), "^(?!.*smin)");
}

Test(predicates, every_sve_record_is_legal_in_streaming_mode) {
    const Target *target = target_named("aarch64", NULL);
    const Forms *forms = forms_of(target);
    g_autoptr(GString) text = g_string_new("f:\n");
    for (const Form *form = (const Form *)forms->all->data;
         form < (const Form *)forms->all->data + forms->all->len; form++) {
        if (!form->record || !type_is_scalable(form->t))
            continue;
        const char *syntax = form->syntax;
        for (Token token; syntax_next(&syntax, &token);)
            g_string_append_printf(text,
                                   token.literal ? "%c"
                                   : *token.kind ? "%c0"
                                                 : "1",
                                   token.literal ? token.literal : *token.kind);
        g_string_append_c(text, '\n');
    }
    cr_assert_gt(count_of(text->str, "\n"), 500);
    g_autoptr(Listing) listing =
        listing_parse(target, g_string_append(text, "adr z0.s, [z0.s, z0.s]\n")->str);
    const Subtarget machine = {
        .target = target, .features = "+sme,+sve2,+i8mm", .may_stream = true};
    g_autoptr(GHashTable) refused = assembler_refusals(&machine, listing, NULL);
    cr_assert_eq(g_hash_table_size(refused), 1);
}
