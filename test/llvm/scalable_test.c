#include "support/support.h"

TestSuite(scalable, .init = enter_scratch, .fini = leave_scratch);

#define S "<vscale x 4 x i32>"
#define D "<vscale x 8 x i32>"
#define B "<vscale x 4 x i1>"
#define RANGE " vscale_range(1,16)"
#define SPLAT(name, value)                                                                         \
    "%" name ".0 = insertelement " S " poison, i32 " value ", i64 0;"                              \
    "%" name " = shufflevector " S " %" name ".0, " S " poison, " S " zeroinitializer;"
#define STEPS "%i = call " S " @llvm.stepvector();"
#define VSCALE "%v = call i64 @llvm.vscale();"

Test(scalable, lanes_move_as_langref_shows) {
    const Fold folds[] = {
        {VERDICT_PROVED, "W (W %a)", "%r = call W @llvm.vector.reverse(W %a)",
         "%r = shufflevector W %a, W poison, W <i32 3, i32 2, i32 1, i32 0>"},
        {VERDICT_PROVED, "W (W %a, W %b)",
         "%r = call W @llvm.vector.splice.left(W %a, W %b, i32 1)",
         "%r = shufflevector W %a, W %b, W <i32 1, i32 2, i32 3, i32 4>"},
        {VERDICT_PROVED, "W (W %a, W %b)",
         "%r = call W @llvm.vector.splice.right(W %a, W %b, i32 1)",
         "%r = shufflevector W %a, W %b, W <i32 3, i32 4, i32 5, i32 6>"},
        {VERDICT_PROVED, "W (<2 x i32> %a, <2 x i32> %b)",
         "%r = call W @llvm.vector.interleave2(<2 x i32> %a, <2 x i32> %b)",
         "%r = shufflevector <2 x i32> %a, <2 x i32> %b, W <i32 0, i32 2, i32 1, i32 3>"},
        {VERDICT_PROVED, "<2 x i32> (<6 x i32> %a)",
         "%f = call {<2 x i32>, <2 x i32>, <2 x i32>} @llvm.vector.deinterleave3(<6 x i32> %a);"
         "%r = extractvalue {<2 x i32>, <2 x i32>, <2 x i32>} %f, 1",
         "%r = shufflevector <6 x i32> %a, <6 x i32> poison, <2 x i32> <i32 1, i32 4>"},
        {VERDICT_PROVED, "W ()", "%r = call W @llvm.stepvector()",
         "%r = add W <i32 0, i32 1, i32 2, i32 3>, zeroinitializer"},
        // The lanes past 255 are off, and do not wrap.
        {VERDICT_PROVED, "M ()", "%r = call M @llvm.get.active.lane.mask(i8 253, i8 255)",
         "%r = or M <i1 1, i1 1, i1 0, i1 0>, zeroinitializer"},
    };
    check_folds("", folds, G_N_ELEMENTS(folds));
}

Test(scalable, a_fold_has_to_hold_at_every_vscale) {
    const Fold folds[] = {
        {VERDICT_PROVED, S " (" S " %a)" RANGE, "%r = mul " S " %a, splat (i32 8)",
         "%r = shl " S " %a, splat (i32 3)"},
        {VERDICT_REFUTED, S " (" S " %a)" RANGE, "%r = mul " S " %a, splat (i32 8)",
         "%r = shl nuw " S " %a, splat (i32 3)"},
        {VERDICT_PROVED, B " ()" RANGE, STEPS "%r = icmp ult " S " %i, splat (i32 64)",
         "%r = or " B " splat (i1 true), zeroinitializer"},
        {VERDICT_REFUTED, B " ()" RANGE, STEPS "%r = icmp ult " S " %i, splat (i32 63)",
         "%r = or " B " splat (i1 true), zeroinitializer"},
        {VERDICT_PROVED, B " (i32 noundef %n)" RANGE,
         STEPS SPLAT("s", "%n") "%r = icmp ult " S " %i, %s",
         "%r = call " B " @llvm.get.active.lane.mask(i32 0, i32 %n)"},
        {VERDICT_PROVED, "i32 ()" RANGE,
         "%r = call i32 @llvm.vector.reduce.add(" S " insertelement (" S
         " zeroinitializer, i32 7, i32 0))",
         "%r = add i32 7, 0"},
        // The attribute allows only powers of two.
        {VERDICT_PROVED, "i64 ()" RANGE, VSCALE "%r = call i64 @llvm.ctpop(i64 %v)",
         "%r = add i64 1, 0"},
        {VERDICT_REFUTED, "i64 ()", VSCALE "%r = call i64 @llvm.ctpop(i64 %v)",
         "%r = add i64 1, 0"},
        {VERDICT_PROVED, "i4 () vscale_range(16,16)", "%r = call i4 @llvm.vscale()",
         "%r = add i4 7, 0"},
    };
    check_folds("", folds, G_N_ELEMENTS(folds));
}

Test(scalable, only_the_index_of_a_scalable_part_is_scaled) {
    const char *const joined = "%l = call " D " @llvm.vector.insert(" D " poison, " S " %a, i64 0);"
                               "%w = call " D " @llvm.vector.insert(" D " %l, " S " %b, i64 4);";
    g_autofree char *upper =
        g_strconcat(joined, "%r = call " S " @llvm.vector.extract(" D " %w, i64 4)", NULL);
    g_autofree char *second =
        g_strconcat(joined, "%r = call W @llvm.vector.extract(" D " %w, i64 4)", NULL);
    const Fold folds[] = {
        {VERDICT_PROVED, S " (" S " %a, " S " %b)" RANGE, upper, "%r = bitcast " S " %b to " S},
        {VERDICT_PROVED, "W (" S " %a, " S " %b) vscale_range(1,1)", second,
         "%r = call W @llvm.vector.extract(" S " %b, i64 0)"},
        {VERDICT_REFUTED, "W (" S " %a, " S " %b)" RANGE, second,
         "%r = call W @llvm.vector.extract(" S " %b, i64 0)"},
        // At a vscale of 1 the part lies outside, and is poison.
        {VERDICT_REFUTED, "W (" S " noundef %a)" RANGE, "%r = freeze W poison",
         "%p = call W @llvm.vector.extract(" S " %a, i64 4);%r = and W %p, zeroinitializer"},
    };
    check_folds("", folds, G_N_ELEMENTS(folds));
}

#define STORE(value, mask) "call void @llvm.masked.store(" S " " value ", ptr %p, " B " " mask ")"
#define ON_MEMORY "(ptr %p, " S " %x, " S " %y, " B " %m, " B " %k)" RANGE

Test(scalable, accesses_grow_with_vscale) {
    const Fold folds[] = {
        {VERDICT_PROVED, "void " ON_MEMORY, STORE("%x", "%m") ";" STORE("%y", "%m"),
         STORE("%y", "%m")},
        {VERDICT_REFUTED, "void " ON_MEMORY, STORE("%x", "%m") ";" STORE("%y", "%k"),
         STORE("%y", "%k")},
        {VERDICT_PROVED, "void " ON_MEMORY, STORE("%x", "splat (i1 true)"),
         "store " S " %x, ptr %p, align 1"},
        {VERDICT_PROVED, S " " ON_MEMORY,
         STORE("%x", "%m") ";%r = call " S " @llvm.masked.load(ptr %p, " B " %m, " S " %y)",
         STORE("%x", "%m") ";%r = select " B " %m, " S " %x, " S " %y"},
        {VERDICT_PROVED, "void (ptr %p, W %a, " S " %x)" RANGE,
         "store W %a, ptr %p;store " S " %x, ptr %p", "store " S " %x, ptr %p"},
        {VERDICT_REFUTED, "void (ptr %p, W %a, " S " %x)" RANGE,
         "store " S " %x, ptr %p;store W %a, ptr %p", "store W %a, ptr %p"},
        {VERDICT_PROVED, "ptr (ptr %p)" RANGE, "%r = getelementptr " S ", ptr %p, i64 3, i64 1",
         VSCALE "%n = mul i64 %v, 48;%o = add i64 %n, 4;%r = getelementptr i8, ptr %p, i64 %o"},
        {VERDICT_UNSUPPORTED, "void (ptr %p, " B " %m)" RANGE, "store " B " %m, ptr %p",
         "store " B " %m, ptr %p"},
        {VERDICT_UNSUPPORTED, "void (ptr %p, {" S ", " S "} %a)" RANGE,
         "store {" S ", " S "} %a, ptr %p", "store {" S ", " S "} %a, ptr %p"},
    };
    check_folds("", folds, G_N_ELEMENTS(folds));
}

static Output verify_small_vscale(const char *triple, const char *limit) {
    g_autofree char *shorthand =
        g_strdup_printf("target triple = \"%s\";"
                        "define i1 @src() {;%s%%r = icmp ult i64 %%v, %s;ret i1 %%r;};"
                        "define i1 @tgt() {;ret i1 true;}",
                        triple, VSCALE, limit);
    g_autoptr(GString) text = spelled_out(shorthand);
    put_file("a.ll", text->str);
    return FOLDRY("verify", "a.ll");
}

Test(scalable, a_partial_reduction_keeps_the_total_and_nothing_else) {
#define PARTIAL "%p = call Z @llvm.vector.partial.reduce.add(Z %a, " D " %b);"
#define TOTALS                                                                                     \
    "%x = call i32 @llvm.vector.reduce.add(Z %a);%y = call i32 @llvm.vector.reduce.add(" D " %b);"
#define TAKES "i32 (Z %a, " D " %b) vscale_range(1,2)"
    const Fold folds[] = {
        {VERDICT_PROVED, TAKES, PARTIAL "%r = call i32 @llvm.vector.reduce.add(Z %p)",
         TOTALS "%r = add i32 %x, %y"},
        {VERDICT_PROVED, TAKES, TOTALS "%r = add i32 %x, %y",
         PARTIAL "%r = call i32 @llvm.vector.reduce.add(Z %p)"},
        {VERDICT_UNKNOWN, TAKES, PARTIAL "%r = call i32 @llvm.vector.reduce.add(Z %p)",
         TOTALS "%r = sub i32 %x, %y"},
        // Any lane may be the one that is poison.
        {VERDICT_UNKNOWN, TAKES, "%r = add i32 0, 0",
         PARTIAL "%e = extractelement Z %p, i32 3;%r = and i32 %e, 0"},
    };
    check_folds("", folds, G_N_ELEMENTS(folds));
}

Test(scalable, says_which_vscales_it_has_tried) {
    const char *const cases[][3] = {
        {"aarch64", "5", "    vscale = 5\n"},
        {"aarch64", "17", "src: proved\n"},
        {"", "17", "proved: only for a vscale of up to 16\n"},
        {"riscv64", "17", "unknown: it holds for a vscale of up to 16\n"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Output) output = verify_small_vscale(cases[i][0], cases[i][1]);
        assert_contains(output.out, cases[i][2]);
    }
}
