// `audit --codegen` holds SVE's code to its source at each vscale.
#include "support/code.h"

TestSuite(sve_code, .init = enter_scratch, .fini = leave_scratch);

#define SVE " vscale_range(1,16) \"target-features\"=\"+sve2\" {;"
#define MAXIMUM "define Z @f(Z %a, Z %b)" SVE "%r = call Z @llvm.umax(Z %a, Z %b);ret Z %r;};"

Test(sve_code, is_right_only_if_it_is_at_every_length) {
    const char *const cases[][3] = {
        {MAXIMUM, NULL, PROVED},
        {MAXIMUM, "ptrue p0.b; umax z0.s, p0/m, z0.s, z1.s; ret", PROVED},
        {MAXIMUM, "ptrue p0.d; umax z0.s, p0/m, z0.s, z1.s; ret", WRONG},
        {MAXIMUM, "umax v0.4s, v0.4s, v1.4s; ret", WRONG},
        {MAXIMUM, "mov w8, #32; whilelo p0.s, wzr, w8; umax z0.s, p0/m, z0.s, z1.s; ret", WRONG},
        {"define i64 @f()" SVE "%r = call i64 @llvm.vscale();ret i64 %r;};", NULL, PROVED},
        {"define i64 @f()" SVE "ret i64 16;};", "rdvl x0, #1; ret", WRONG},
        {"define i1 @f(G %m)" SVE "%r = call i1 @llvm.vector.reduce.or(G %m);ret i1 %r;};", NULL,
         PROVED},
    };
    check_cases(AARCH64, cases, G_N_ELEMENTS(cases));
}

#define CHOOSES "define Z @f(G %m, Z %a, Z %b)" SVE "%r = select G %m, Z %a, Z %b;ret Z %r;};"
#define UNPACKED "<vscale x 4 x i8>"

Test(sve_code, keeps_to_the_convention_for_scalable_vectors) {
    const char *const cases[][3] = {
        {CHOOSES, NULL, PROVED},
        {CHOOSES, "mov z24.d, z1.d; mov p3.b, p0.b; sel z0.s, p3, z0.s, z24.s; ret", PROVED},
        {CHOOSES, "mov z16.d, z1.d; sel z0.s, p0, z0.s, z16.s; ret", WRONG},
        {CHOOSES, "mov p4.b, p0.b; sel z0.s, p4, z0.s, z1.s; ret", WRONG},
        {CHOOSES,
         "addvl sp, sp, #-1; str p4, [sp]; mov p4.b, p0.b; sel z0.s, p4, z0.s, z1.s; ldr p4, [sp]; "
         "addvl sp, sp, #1; ret",
         PROVED},
        {"define void @f()" SVE "ret void;};", "mov z16.d, z1.d; mov p4.b, p0.b; ret", PROVED},
        // The bits between its lanes may be any.
        {"define i1 @f(G %m)" SVE "%r = call i1 @llvm.vector.reduce.or(G %m);ret i1 %r;};",
         "ptest p0, p0.b; cset w0, ne; ret", WRONG},
        {"define Z @f(" UNPACKED " %a)" SVE "%r = zext " UNPACKED " %a to Z;ret Z %r;};", NULL,
         PROVED},
        {"define Z @f(" UNPACKED " %a)" SVE "%r = zext " UNPACKED " %a to Z;ret Z %r;};", "ret",
         WRONG},
        {"define {Z, Z} @f(<vscale x 8 x i32> %a)" SVE
         "%r = call {Z, Z} @llvm.vector.deinterleave2(<vscale x 8 x i32> %a);ret {Z, Z} %r;};",
         NULL, PROVED},
        {"declare void @g(Z);define void @f(Z %a)" SVE "call void @g(Z %a);ret void;};", NULL,
         "unsupported; scalable vectors that are passed in a call*"},
    };
    check_cases(AARCH64, cases, G_N_ELEMENTS(cases));
}

#define FEW " vscale_range(1,2) \"target-features\"=\"+sve2\" {;"
#define LOADS                                                                                      \
    "define Z @f(ptr %p, G %m)" FEW                                                                \
    "%r = call Z @llvm.masked.load(ptr %p, G %m, Z zeroinitializer);ret Z %r;};"
#define STORES                                                                                     \
    "define void @f(ptr %p, G %m, Z %a)" FEW                                                       \
    "call void @llvm.masked.store(Z %a, ptr %p, G %m);ret void;};"

Test(sve_code, a_lane_that_is_off_touches_no_memory) {
    const char *const cases[][3] = {
        {LOADS, NULL, PROVED},
        {LOADS, "ldr z1, [x0]; mov z0.s, #0; mov z0.s, p0/m, z1.s; ret", WRONG},
        {LOADS, "ld1w { z0.s }, p0/z, [x0, #1, mul vl]; ret", WRONG},
        {STORES, NULL, PROVED},
        {"define Z @f(ptr %p)" FEW "%v = load <vscale x 12 x i32>, ptr %p, align 4;%s = call {Z, "
         "Z, Z} @llvm.vector.deinterleave3(<vscale x 12 x i32> %v);%r = "
         "extractvalue {Z, Z, Z} %s, 1;ret Z %r;};",
         "ptrue p0.s; ld3w { z31.s - z1.s }, p0/z, [x0]; ret", PROVED},
        {"define Z @f(ptr %p)" FEW "%v = load <vscale x 16 x i32>, ptr %p, align 4;%s = call {Z, "
         "Z, Z, Z} @llvm.vector.deinterleave4(<vscale x 16 x i32> %v);%r "
         "= extractvalue {Z, Z, Z, Z} %s, 2;ret Z %r;};",
         NULL, PROVED},
        {STORES, "st1h { z0.s }, p0, [x0]; ret", "refuted; *"},
        {STORES, "ldr z1, [x0]; mov z1.s, p0/m, z0.s; str z1, [x0]; ret", "refuted; *"},
    };
    check_cases(AARCH64, cases, G_N_ELEMENTS(cases));
}

#define ADDS(attributes)                                                                           \
    "define Z @f(Z %a, Z %b) vscale_range(1,1) " attributes " {;%r = add Z %a, %b;ret Z %r;};"
#define STREAMS "\"aarch64_pstate_sm_enabled\" \"target-features\"=\"+sme,+sve2\""
#define SUM "add z0.s, z0.s, z1.s; ret"
#define LACKS(instruction) "refuted; it runs '" instruction "*', which its CPU or mode lacks*"

Test(sve_code, keeps_to_the_cpu_and_the_mode) {
    const char *const cases[][3] = {
        {ADDS("\"target-features\"=\"+sve\""), SUM, PROVED},
        {ADDS("\"target-features\"=\"+sve\""), "mul z2.s, z0.s, z1.s; " SUM, LACKS("mul")},
        {ADDS(STREAMS), "mul z2.s, z0.s, z1.s; " SUM, PROVED},
        {ADDS(STREAMS), "adr z0.s, [z0.s, z1.s]; ret", LACKS("adr")},
        {ADDS("\"aarch64_pstate_sm_enabled\" \"target-features\"=\"+sve2,-neon\""),
         "adr z0.s, [z0.s, z1.s]; ret", LACKS("adr")},
        {"define void @f() \"target-features\"=\"+sme\" {;ret void;};", SUM, LACKS("add")},
        {"define Z @f(Z %a) vscale_range(16,32) \"target-features\"=\"+sve\" {;ret Z %a;};", NULL,
         PROVED},
        {ADDS(STREAMS), "add v0.4s, v0.4s, v1.4s; ret", LACKS("add")},
        {ADDS("\"aarch64_pstate_sm_enabled\" \"target-features\"=\"+sme\""), NULL, PROVED},
    };
    check_cases(AARCH64, cases, G_N_ELEMENTS(cases));
}
