// What each construct means, shown by a fold that it allows and one that it forbids.
#include "support/support.h"

static const Fold CONTROL_FLOW[] = {
    {VERDICT_PROVED, "i8 (i1 %c, i8 %x, i8 %y)",
     "br i1 %c, label %a, label %b; a:; br label %b; b:; %r = phi i8 [%x, %a], [%y, %0]",
     "%r = select i1 %c, i8 %x, i8 %y"},
    {VERDICT_REFUTED, "i8 (i1 %c, i8 %x, i8 %y)",
     "br i1 %c, label %a, label %b; a:; br label %b; b:; %r = phi i8 [%x, %a], [%y, %0]",
     "%r = select i1 %c, i8 %y, i8 %x"},
    {VERDICT_REFUTED, "i8 (i1 %c, i8 %x, i8 %y)", "%r = select i1 %c, i8 %x, i8 %y",
     "br i1 %c, label %a, label %b; a:; br label %b; b:; %r = phi i8 [%x, %a], [%y, %0]"},
    {VERDICT_PROVED, "i8 (i8 %x)",
     "switch i8 %x, label %d [i8 1, label %a i8 3, label %a]; a:; ret i8 7; d:; %r = add i8 0, 0",
     "%m = and i8 %x, -3; %c = icmp eq i8 %m, 1; %r = select i1 %c, i8 7, i8 0"},
    {VERDICT_REFUTED, "i8 (i8 %x)",
     "switch i8 %x, label %d [i8 1, label %a i8 3, label %a]; a:; ret i8 7; d:; %r = add i8 0, 0",
     "%c = icmp eq i8 %x, 3; %r = select i1 %c, i8 7, i8 0"},
    {VERDICT_PROVED, "i1 (i1 %c)",
     "br i1 %c, label %a, label %b; a:; unreachable; b:; %r = or i1 %c, %c", "%r = or i1 0, 0"},
    {VERDICT_REFUTED, "i8 (i1 %c, i8 %x)",
     "br i1 %c, label %a, label %b; a:; %q = udiv i8 1, %x; br label %b; b:; %r = add i8 0, 0",
     "%q = udiv i8 1, %x; %r = add i8 0, 0"},
    {VERDICT_PROVED, "i8 (i8 %x)",
     "ret i8 %x; dead:; %r = add i8 %r, 1; br label %dead; more:", "%r = add i8 %x, 0"},
    {VERDICT_PROVED, "i8 (i8 %x)",
     "br label %a; a:; br i1 true, label %b, label %a; b:; %r = add i8 %x, 0", "%r = add i8 %x, 0"},
    {VERDICT_PROVED, "i1 (i8 %x)",
     "%c = icmp ult i8 %x, 4; call void @llvm.assume(i1 %c); %r = icmp slt i8 %x, 9",
     "%r = or i1 1, 1"},
    {VERDICT_PROVED, "i1 (ptr %p)",
     "call void @llvm.assume(i1 true) [\"nonnull\"(ptr %p)]; %r = icmp eq ptr %p, null",
     "%r = or i1 0, 0"},
};

Test(import, control_flow) {
    check_folds("", CONTROL_FLOW, G_N_ELEMENTS(CONTROL_FLOW));
}

static const Fold CALLS[] = {
    {VERDICT_PROVED, "i8 (i8 %x)", "%m = mul i8 %x, 2; call void @use(i8 %m); %r = call i8 @get()",
     "%m = shl i8 %x, 1; call void @use(i8 %m); %r = call i8 @get()"},
    {VERDICT_REFUTED, "i8 (i8 %x)", "call void @use(i8 %x); %r = call i8 @get()",
     "%r = call i8 @get(); call void @use(i8 %x)"},
    {VERDICT_REFUTED, "i8 (i8 %x)", "call void @use(i8 %x); %r = add i8 %x, 0",
     "%r = add i8 %x, 0"},
    {VERDICT_REFUTED, "i8 ()", "%a = call i8 @get(); %r = call i8 @get()",
     "%r = call i8 @get(); %a = call i8 @get()"},
    {VERDICT_REFUTED, "i8 (i8 %x)", "call void @use(i8 0); %r = udiv i8 1, %x",
     "%r = udiv i8 1, %x; call void @use(i8 0)"},
    {VERDICT_PROVED, "i8 (i8 %x)", "call void @use(i8 0) nounwind willreturn; %r = udiv i8 1, %x",
     "%r = udiv i8 1, %x; call void @use(i8 0)"},
    {VERDICT_REFUTED, "i8 (i8 %x)", "call void @use(i8 0); %r = add i8 %x, 0",
     "call void @use(i8 0) nounwind; %r = add i8 %x, 0"},
    {VERDICT_REFUTED, "i8 (i8 %x)", "call void @use(i8 %x); %r = add i8 %x, 0",
     "call void @use(i8 noundef %x); %r = add i8 %x, 0"},
    {VERDICT_REFUTED, "i8 (i8 %x)", "call void @use(i8 signext %x); %r = add i8 %x, 0",
     "call void @use(i8 %x); %r = add i8 %x, 0"},
    {VERDICT_PROVED, "i8 (i1 %c)",
     "br i1 %c, label %a, label %b; a:; call void @use(i8 1); br label %j; b:; call void @use(i8 "
     "2); br label %j; j:; %r = call i8 @get()",
     "%s = select i1 %c, i8 1, i8 2; call void @use(i8 %s); %r = call i8 @get()"},
    {VERDICT_PROVED, "i8 (i1 %c)",
     "br i1 %c, label %a, label %j; a:; call void @use(i8 1); br label %j; j:; %r = call i8 @get()",
     "br i1 %c, label %a, label %j; a:; call void @use(i8 1); %s = call i8 @get(); ret i8 %s; j:; "
     "%r = call i8 @get()"},
    {VERDICT_PROVED, "i1 ()", "%a = call range(i8 1, 9) i8 @get(); %r = icmp ult i8 %a, 9",
     "%a = call i8 @get(); %r = or i1 1, 1"},
    {VERDICT_REFUTED, "i8 ()", "%a = call i8 @get() memory(none); %r = add i8 0, 0",
     "%r = add i8 0, 0"},
    {VERDICT_REFUTED, "i8 ()", "%r = call i8 @get()", "%r = call i8 @get() nofree"},
    {VERDICT_UNKNOWN, "double ()", "%r = call double @cos(double 0.0)",
     "%r = fadd double 1.0, 0.0"},
    {VERDICT_UNSUPPORTED, "i8 (i1 noundef %c)",
     "%r = call i8 @get() convergent; br i1 %c, label %a, label %a; a:",
     "br i1 %c, label %a, label %b; a:; %s = call i8 @get() convergent; ret i8 %s; b:; %r = call "
     "i8 @get() convergent"},
    {VERDICT_UNKNOWN, "i8 ()",
     "%a = call i8 @get() allockind(\"alloc,uninitialized\"); %r = add i8 0, 0",
     "%r = add i8 0, 0"},
    {VERDICT_REFUTED, "i8 (ptr noundef %p)", "%r = call i8 @take(ptr align 8 %p)",
     "%r = call i8 @take(ptr noundef align 8 %p)"},
    {VERDICT_REFUTED, "i8 (ptr %p, ptr readonly %unused)", "%r = call i8 @take(ptr %p)",
     "%a = call i8 @take(ptr %p); %r = add i8 0, 0"},
};

Test(import, calls) {
    check_folds("", CALLS, G_N_ELEMENTS(CALLS));
}

static const Fold FLOATS[] = {
    {VERDICT_PROVED, "float (float %x)", "%r = fadd float %x, -0.0",
     "%r = bitcast float %x to float"},
    {VERDICT_REFUTED, "float (float %x)", "%r = fadd float %x, 0.0",
     "%r = bitcast float %x to float"},
    {VERDICT_PROVED, "float (float %x)", "%r = fadd nsz float %x, 0.0",
     "%r = bitcast float %x to float"},
    {VERDICT_PROVED, "float (float %x)", "%r = fsub float -0.0, %x", "%r = fneg float %x"},
    {VERDICT_REFUTED, "float (float %x)", "%r = fneg float %x", "%r = fsub float -0.0, %x"},
    {VERDICT_REFUTED, "float (float %x)", "%r = fsub float %x, %x", "%r = fadd float 0.0, 0.0"},
    {VERDICT_PROVED, "float (float %x)", "%r = fsub nnan float %x, %x",
     "%r = bitcast i32 0 to float"},
    {VERDICT_PROVED, "double (double %x, double %y)",
     "%n = fneg double %x; %r = fadd double %n, %y", "%r = fsub double %y, %x"},
    {VERDICT_PROVED, "double (double %x, double %y)", "%r = fmul double %x, %y",
     "%r = fmul double %y, %x"},
    {VERDICT_REFUTED, "half (half %x, half %y, half %z)",
     "%s = fadd half %x, %y; %r = fadd half %s, %z",
     "%s = fadd half %y, %z; %r = fadd half %x, %s"},
    {VERDICT_UNKNOWN, "half (half %x, half %y, half %z)",
     "%s = fadd reassoc half %x, %y; %r = fadd reassoc half %s, %z",
     "%s = fadd half %y, %z; %r = fadd half %x, %s"},
    {VERDICT_UNSUPPORTED, "half (half %x, half %y)", "%r = fadd half %x, %y",
     "%r = fadd reassoc half %x, %y"},
    {VERDICT_PROVED, "half (half %x)",
     "%w = fpext half %x to double; %r = fptrunc double %w to half",
     "%r = bitcast half %x to half"},
    {VERDICT_REFUTED, "float (float %x)", "%r = bitcast float %x to float",
     "%r = fmul float %x, 1.0"},
    {VERDICT_REFUTED, "float (float %x)", "%r = fmul float %x, 1.0",
     "%b = bitcast float %x to i32; %n = fcmp uno float %x, 0.0; %o = select i1 %n, i32 "
     "2139095041, i32 %b; %r = bitcast i32 %o to float"},
    {VERDICT_PROVED, "float (float %x)", "%r = call float @llvm.maxnum(float %x, float undef)",
     "%r = bitcast float %x to float"},
    {VERDICT_REFUTED, "i1 (float %x)",
     "%m = call float @llvm.maximumnum(float %x, float 1.0); %r = fcmp ord float %m, 0.0",
     "%m = call float @llvm.maxnum(float %x, float 1.0); %r = fcmp ord float %m, 0.0"},
    {VERDICT_REFUTED, "float (float %x, float %y)",
     "%r = call float @llvm.minimum(float %x, float %y)",
     "%c = fcmp olt float %x, %y; %r = select i1 %c, float %x, float %y"},
    {VERDICT_PROVED, "half (half %x, half %y, half %z)",
     "%r = call half @llvm.fmuladd(half %x, half %y, half %z)",
     "%p = fmul half %x, %y; %r = fadd half %p, %z"},
    {VERDICT_REFUTED, "half (half %x, half %y, half %z)",
     "%r = call half @llvm.fma(half %x, half %y, half %z)",
     "%r = call half @llvm.fmuladd(half %x, half %y, half %z)"},
    {VERDICT_PROVED, "i1 (float nofpclass(nan) %x)", "%r = fcmp ord float %x, %x",
     "%r = or i1 1, 1"},
    {VERDICT_REFUTED, "i1 (float nofpclass(snan) %x)", "%r = fcmp ord float %x, %x",
     "%r = or i1 1, 1"},
    {VERDICT_REFUTED, "float (i1 %c, float %x)", "%r = select i1 %c, float %x, float 1.0",
     "%r = select ninf i1 %c, float %x, float 1.0"},
    {VERDICT_REFUTED, "float (i8 %x)", "%r = uitofp i8 %x to float",
     "%r = uitofp nneg i8 %x to float"},
    {VERDICT_UNSUPPORTED, "{half, half} (half %x, half %y)",
     "%a = fdiv afn half %x, %y; %b = fdiv half %x, %y; %p = insertvalue {half, half} poison, half "
     "%a, 0; %r = insertvalue {half, half} %p, half %b, 1",
     "%a = fdiv afn half %x, %y; %p = insertvalue {half, half} poison, half %a, 0; %r = "
     "insertvalue {half, half} %p, half %a, 1"},
    {VERDICT_UNSUPPORTED, "half (half %x)",
     "%d = fadd afn half %x, %x; %r = bitcast half 2.0 to half",
     "%r = call afn half @llvm.sqrt(half 4.0)"},
    {VERDICT_PROVED, "half (half %x, half %y)", "%r = fadd fast half %x, %y",
     "%r = fadd fast half %y, %x"},
    {VERDICT_REFUTED, "i16 (half noundef %x)",
     "%v = insertelement <2 x half> undef, half %x, i8 0; %a = fadd nnan nsz <2 x half> %v, "
     "zeroinitializer; %e = extractelement <2 x half> %a, i8 0; %i = bitcast half %e to i16; %r = "
     "xor i16 %i, %i",
     "%z = fcmp oeq half %x, 0.0; %r = select i1 %z, i16 32768, i16 0"},
    {VERDICT_PROVED, "half (half %x)", "%r = fadd nsz half %x, 0.0", "%r = fsub nsz half %x, 0.0"},
};

Test(import, floats) {
    check_folds("", FLOATS, G_N_ELEMENTS(FLOATS));
}

static const Fold OTHER_VALUES[] = {
    {VERDICT_PROVED, "i1 (i8 %x, i8 %y)",
     "%p = call {i8, i1} @llvm.usub.with.overflow(i8 %x, i8 %y); %r = extractvalue {i8, i1} %p, 1",
     "%r = icmp ult i8 %x, %y"},
    {VERDICT_REFUTED, "i1 (i8 %x, i8 %y)",
     "%p = call {i8, i1} @llvm.ssub.with.overflow(i8 %x, i8 %y); %r = extractvalue {i8, i1} %p, 1",
     "%r = icmp ult i8 %x, %y"},
    {VERDICT_PROVED, "i8 ({i1, [2 x i8], i8} %a, i8 %x)",
     "%b = insertvalue {i1, [2 x i8], i8} %a, i8 %x, 1, 1; %c = extractvalue {i1, [2 x i8], i8} "
     "%b, 1; %r = extractvalue [2 x i8] %c, 1",
     "%r = add i8 %x, 0"},
    {VERDICT_REFUTED, "{i8, i8} ({i8, i8} %a)", "%r = insertvalue {i8, i8} %a, i8 0, 0",
     "%r = insertvalue {i8, i8} %a, i8 0, 1"},
    {VERDICT_PROVED, "i1 (<16 x i1> %m)", "%r = call i1 @llvm.vector.reduce.or(<16 x i1> %m)",
     "%b = bitcast <16 x i1> %m to i16; %r = icmp ne i16 %b, 0"},
    {VERDICT_REFUTED, "i8 (<4 x i8> %v)", "%r = call i8 @llvm.vector.reduce.smax(<4 x i8> %v)",
     "%r = call i8 @llvm.vector.reduce.umax(<4 x i8> %v)"},
    {VERDICT_PROVED, "half (half %s, <2 x half> %v)",
     "%r = call half @llvm.vector.reduce.fadd(half %s, <2 x half> %v)",
     "%a = extractelement <2 x half> %v, i8 0; %b = extractelement <2 x half> %v, i8 1; %t = fadd "
     "half %s, %a; %r = fadd half %t, %b"},
    {VERDICT_PROVED, "i8 (<4 x i8> %v, i8 %x, i32 %i)",
     "%w = insertelement <4 x i8> %v, i8 %x, i32 %i; %r = extractelement <4 x i8> %w, i32 %i",
     "%r = add i8 %x, 0"},
    {VERDICT_PROVED, "i8 (i8 noundef %x, i8 noundef %n)",
     "%s = shl i8 %x, %n; %b = lshr i8 %s, %n; %k = icmp eq i8 %b, %x; %r = select i1 %k, i8 %s, "
     "i8 -1",
     "%r = call i8 @llvm.ushl.sat(i8 %x, i8 %n)"},
    {VERDICT_PROVED, "i8 (i8 %x)", "%r = call i8 @llvm.sshl.sat(i8 %x, i8 1)",
     "%f = freeze i8 %x; %r = call i8 @llvm.sadd.sat(i8 %f, i8 %f)"},
    {VERDICT_PROVED,
     "i1 (i256 range(i256 0, 1606938044258990275541962092341162602522202993782792835301376) %x)",
     "%s = lshr i256 %x, 200; %r = icmp eq i256 %s, 0", "%r = or i1 1, 1"},
    {VERDICT_REFUTED,
     "i1 (i256 range(i256 0, 1606938044258990275541962092341162602522202993782792835301377) %x)",
     "%s = lshr i256 %x, 200; %r = icmp eq i256 %s, 0", "%r = or i1 1, 1"},
    {VERDICT_PROVED, "i32 (i32 %x, i32 %y)", "%m = urem i32 %x, %y; %r = urem i32 %m, %y",
     "%r = urem i32 %x, %y"},
    {VERDICT_PROVED, "i64 ()", "%r = mul i64 undef, 3", "%r = add i64 undef, 0"},
    {VERDICT_PROVED, "i1 (ptr nonnull %p)", "%r = icmp eq ptr %p, null", "%r = or i1 0, 0"},
    {VERDICT_UNKNOWN, "ptr (ptr %p, ptr %q)",
     "%c = icmp eq ptr %p, %q; %r = select i1 %c, ptr %p, ptr %q",
     "%r = select i1 true, ptr %q, ptr %q"},
    {VERDICT_UNSUPPORTED, "fp128 (fp128 %x)", "%r = fneg fp128 %x", "%r = fneg fp128 %x"},
    {VERDICT_PROVED, "float (float %x)", "%r = call float @llvm.sin(float %x)",
     "%r = call float @llvm.sin(float %x)"},
    {VERDICT_REFUTED, "{i8, i1} (i8 noundef %x)",
     "%r = call {i8, i1} @llvm.uadd.with.overflow(i8 %x, i8 undef)",
     "%r = insertvalue {i8, i1} undef, i1 false, 1"},
    {VERDICT_PROVED, "{i8, i1} (i8 %x, i8 %y)",
     "%r = call {i8, i1} @llvm.uadd.with.overflow(i8 %x, i8 %y)",
     "%r = call {i8, i1} @llvm.uadd.with.overflow(i8 %y, i8 %x)"},
    {VERDICT_REFUTED, "{i8, i1} (i8 %x)",
     "%r = call {i8, i1} @llvm.uadd.with.overflow(i8 %x, i8 1)",
     "%s = add i8 %x, 1; %o = icmp eq i8 %x, -1; %p = insertvalue {i8, i1} poison, i8 %s, 0; %r = "
     "insertvalue {i8, i1} %p, i1 %o, 1"},
    {VERDICT_REFUTED, "[2 x i8] ()",
     "%s = select i1 undef, [2 x i8] [i8 1, i8 1], [2 x i8] [i8 2, i8 2]; %r = freeze [2 x i8] %s",
     "%r = freeze [2 x i8] [i8 1, i8 2]"},
    {VERDICT_UNKNOWN, "[2 x i8] ()",
     "%s = select i1 undef, [2 x i8] [i8 1, i8 1], [2 x i8] [i8 2, i8 2]; %r = freeze [2 x i8] %s",
     "%r = select i1 undef, [2 x i8] [i8 1, i8 1], [2 x i8] [i8 2, i8 2]"},
    {VERDICT_UNSUPPORTED, "[32 x [32 x {}]] ()", "%r = freeze [32 x [32 x {}]] undef",
     "%r = freeze [32 x [32 x {}]] undef"},
    {VERDICT_UNKNOWN, "i2048 (i2048 noundef %x, i2048 noundef %y)",
     "%q = udiv i2048 %x, %y; %m = mul i2048 %q, %y; %r = sub i2048 %x, %m",
     "%r = urem i2048 %x, %y"},
};

Test(import, other_values) {
    check_folds("", OTHER_VALUES, G_N_ELEMENTS(OTHER_VALUES));
}

Test(import, attributes_of_the_function_count) {
    const struct {
        const char *source, *target;
        Verdict verdict;
    } cases[] = {
        {"", "nounwind memory(none)", VERDICT_PROVED},
        {"", "noreturn", VERDICT_REFUTED},
        {"", "speculatable", VERDICT_UNSUPPORTED},
        {"", "\"no-nans-fp-math\"=\"true\"", VERDICT_UNSUPPORTED},
        {"strictfp", "strictfp", VERDICT_UNSUPPORTED},
        {"\"denormal-fp-math\"=\"preserve-sign\"", "", VERDICT_UNSUPPORTED},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *body = "{\n%r = fcmp olt half %x, 0.0\nret i1 %r\n}\n";
        g_autofree char *text =
            g_strconcat("define i1 @src(half %x) ", cases[i].source, body,
                        "define i1 @tgt(half %x) ", cases[i].target, body, NULL);
        cr_expect_eq(verdict_of_pair(text, UNDEF_WHOLE), cases[i].verdict, "%s", text);
    }
}

Test(import, the_machine_and_the_calling_convention_count) {
    const char *nans =
        "define i32 @src() {\nret i32 2143289344\n}\ndefine i32 @tgt() {\n%n = fdiv float 0.0, "
        "0.0\n%p = call float @llvm.fabs(float %n)\n%r = bitcast float %p to i32\nret i32 %r\n}";
    g_autofree char *on_arm = g_strconcat("target triple = \"aarch64\"\n", nans, NULL);
    cr_expect_eq(verdict_of_pair(nans, UNDEF_WHOLE), VERDICT_REFUTED);
    cr_expect_eq(verdict_of_pair(on_arm, UNDEF_WHOLE), VERDICT_PROVED);
    cr_expect_eq(verdict_of_pair(
                     "define void @src() {\nret void\n}\ndefine fastcc void @tgt() {\nret void\n}",
                     UNDEF_WHOLE),
                 VERDICT_UNSUPPORTED);
    cr_expect_eq(verdict_of_pair("target datalayout = \"p:64:64:64:32\"\ndefine void @src(ptr %p) "
                                 "{\nret void\n}\ndefine void @tgt(ptr %p) {\nret void\n}",
                                 UNDEF_WHOLE),
                 VERDICT_UNSUPPORTED);
    cr_expect_eq(
        verdict_of_pair("define ptr @src(ptr captures(none) %p) {\nret ptr poison\n}\ndefine ptr "
                        "@tgt(ptr captures(none) %p) {\nret ptr %p\n}",
                        UNDEF_WHOLE),
        VERDICT_REFUTED);
}
