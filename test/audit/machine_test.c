// `audit --codegen` holds each function to its own machine and attributes.
#include "support/code.h"

TestSuite(machine, .init = enter_scratch, .fini = leave_scratch);

#define FEATURES(list) " \"target-features\"=\"" list "\""
#define SAME(attributes) "define i64 @f(i64 %a)" attributes " {;ret i64 %a;};"
#define VIOLATES(reason) "refuted; " reason "; impossible; "
#define LACKS(instruction) VIOLATES("it runs '*" instruction "*', which its CPU or mode lacks*")

Test(machine, a_reserved_register_is_never_written) {
    const char *const cases[][3] = {
        {SAME(""), "mov x18, #0; ret", PROVED},
        {SAME(FEATURES("+reserve-x18")), "mov w18, #0; ret", VIOLATES("*x18, which is reserved")},
        {SAME(FEATURES("+reserve-x18")), "mov x1, #0; ret", PROVED},
        {SAME(FEATURES("+reserve-x20")), "mov x1, x20; mov x20, #0; mov x20, x1; ret",
         VIOLATES("*x20, which is reserved")},
        {SAME(FEATURES("+reserve-x9")), "cmp x0, x0; b.eq 1f; mov x9, #0; 1: ret", PROVED},
        {"define i128 @f(i64 %a)" FEATURES(
             "+reserve-x1") " {;%r = sext i64 %a to i128;ret i128 %r;};",
         NULL, PROVED},
        {SAME(FEATURES("+call-saved-x9")), "mov x9, #0; ret", WRONG},
        {SAME(FEATURES("+call-saved-x9")), "mov x1, x9; mov x9, #0; mov x9, x1; ret", PROVED},
    };
    check_cases(AARCH64, cases, G_N_ELEMENTS(cases));
    const char *const systems[] = {"linux-android34", "fuchsia", "linux-ohos"};
    for (size_t i = 0; i < G_N_ELEMENTS(systems); i++) {
        g_autofree char *triple =
            g_strdup_printf("target triple = \"aarch64-unknown-%s\"\n", systems[i]);
        check_cases(triple,
                    (const char *const[][3]){{SAME(""), "mov x18, #0; ret", VIOLATES("*x18*")}}, 1);
    }
    const char *restores = "r2 = r19; r19 = #0; r19 = r2; jumpr r31";
    check_cases(
        HEXAGON,
        (const char *const[][3]){{SAME(""), restores, PROVED},
                                 {SAME(FEATURES("+reserved-r19")), restores, VIOLATES("*r19*")}},
        2);
}

#define LOAD(type, alignment, features)                                                            \
    "define " type " @f(ptr %p)" FEATURES(features) " {;%r = load " type                           \
                                                    ", ptr %p, align " alignment ";ret " type      \
                                                    " %r;};"
#define TRAPS "refuted; impossible; "

Test(machine, strict_alignment_holds_for_each_element) {
    const char *const cases[][3] = {
        {LOAD("i64", "1", "+neon"), "ldr x0, [x0]; ret", PROVED},
        {LOAD("i64", "4", "+strict-align"), "ldr x0, [x0]; ret", TRAPS},
        {LOAD("i64", "8", "+strict-align"), "ldr x0, [x0]; ret", PROVED},
        {LOAD("i64", "1", "+strict-align"), NULL, PROVED},
        {LOAD("i128", "8", "+strict-align"), "ldp x0, x1, [x0]; ret", PROVED},
        {LOAD("i128", "4", "+strict-align"), "ldp x0, x1, [x0]; ret", TRAPS},
        {LOAD("W", "8", "+strict-align"), "ldr q0, [x0]; ret", TRAPS},
        {LOAD("W", "4", "+strict-align"), "ld1 {v0.4s}, [x0]; ret", PROVED},
        {LOAD("W", "4", "+strict-align"), "ld1 {v0.2d}, [x0]; ret", TRAPS},
        {LOAD("W", "4", "+strict-align"), NULL, PROVED},
        {SAME(FEATURES("+strict-align")),
         "sub sp, sp, #16; stur x0, [sp, #1]; add sp, sp, #16; ret", TRAPS},
    };
    check_cases(AARCH64, cases, G_N_ELEMENTS(cases));
}

#define HALVES "fcmeq v0.8h, v0.8h, v1.8h; ret"
#define LANES "dup v0.2d, x0; mov x0, v0.d[1]; ret"
#define SECOND(attributes) "define W @f(W %a, W %b)" attributes " {;ret W %b;};"

Test(machine, aarch64_code_keeps_to_the_cpu_and_the_mode) {
    const char *const cases[][3] = {
        {SAME(""), HALVES, LACKS("fcmeq")},
        {SAME(""), ".arch armv8.2-a+fp16\n" HALVES, LACKS("fcmeq")},
        {SAME(FEATURES("+sve")), HALVES, PROVED},
        {SAME(" \"target-cpu\"=\"cortex-a76\""), HALVES, PROVED},
        {SAME(" \"target-cpu\"=\"cortex-a76\"" FEATURES("-fullfp16")), HALVES, LACKS("fcmeq")},
        {SAME(""), "ret; " HALVES, PROVED},
        {SAME(FEATURES("-neon")), LANES, LACKS("")},
        {SAME(FEATURES("-neon")), "fmov d0, x0; ret", PROVED},
        {SAME(FEATURES("-fp-armv8")), "fmov d0, x0; ret", LACKS("fmov")},
        {SAME(FEATURES("-fp-armv8")), NULL, PROVED},
        {SECOND(FEATURES("-neon")), NULL, "unsupported; the calling convention*"},
        {SAME(" \"aarch64_pstate_sm_enabled\"" FEATURES("+sme")), LANES, LACKS("")},
        {SAME(" \"aarch64_pstate_sm_compatible\""), LANES, LACKS("")},
        {SAME(" \"aarch64_pstate_sm_enabled\"" FEATURES("+sme-fa64")), LANES, PROVED},
        {SAME(" \"aarch64_pstate_sm_compatible\""), "fmov d0, x0; umov x0, v0.d[0]; ret", PROVED},
        {SECOND(" \"aarch64_pstate_sm_compatible\""), NULL, PROVED},
    };
    check_cases(AARCH64, cases, G_N_ELEMENTS(cases));
}

#define ON(cpu, features) SAME(" \"target-cpu\"=\"hexagon" cpu "\"" FEATURES(features))
#define OF_V62 "{ v0.b = vmax(v1.b,v2.b); jumpr r31 }"

Test(machine, hexagon_code_keeps_to_its_versions) {
    const char *const cases[][3] = {
        {ON("v62", "+hvxv62,+hvx-length128b"), OF_V62, PROVED},
        {ON("v60", "+hvxv60,+hvx-length128b"), OF_V62, LACKS("vmax")},
        {ON("v66", "+hvxv60,+hvx-length128b"), OF_V62, LACKS("vmax")},
        {ON("v66", ""), OF_V62, "unsupported; vector registers without*"},
        {ON("v60", ""), "r2 = rol(r2,#1); jumpr r31", PROVED},
        {ON("v55", ""), "r2 = rol(r2,#1); jumpr r31", LACKS("rol")},
        {ON("v73", "+hvxv73,+hvx-length128b"), "jumpr r31; v0.sf = vmax(v1.sf,v2.sf)", PROVED},
        {ON("v66", "+hvxv66,+hvx-length64b"), "jumpr r31", PROVED},
    };
    check_cases(HEXAGON, cases, G_N_ELEMENTS(cases));
}

Test(machine, each_function_of_a_file_has_its_own) {
    put_file("a.ll", HEXAGON "define void @old() \"target-cpu\"=\"hexagonv5\" {\nret void\n}\n"
                             "define void @plain() \"target-cpu\"=\"hexagonv5\" {\nret void\n}\n"
                             "define void @new() {\nret void\n}\n");
    put_file("a.s", "old: { r2 = rol(r2,#1); jumpr r31 }\nplain: jumpr r31\n"
                    "new: { r2 = rol(r2,#1); jumpr r31 }\n");
    g_auto(Output) output = FOLDRY("audit", "--codegen", "--json", "a.ll", "--asm=a.s");
    g_autoptr(json_t) lines = json_lines(output.out);
    cr_assert_eq(json_array_size(lines), 3, "%s", output.err);
    for (size_t i = 0; i < 3; i++)
        cr_expect_str_eq(json_field(lines, i, "verdict"), i ? "proved" : "refuted");
}

#define BTI " \"branch-target-enforcement\""
#define NO_PAD VIOLATES("*landing pad*")

Test(machine, a_function_that_may_be_called_indirectly_has_a_landing_pad) {
    const char *const cases[][3] = {
        {SAME(BTI), "bti c; ret", PROVED},
        {SAME(BTI), "hint #38; ret", PROVED},
        {SAME(BTI), "pacibsp; autibsp; ret", PROVED},
        {SAME(BTI), "ret", NO_PAD},
        {SAME(BTI), "bti j; ret", NO_PAD},
        {SAME(BTI), "bti; ret", NO_PAD},
        {SAME(BTI), "nop; bti c; ret", NO_PAD},
        {"define internal void @f()" BTI
         " {;ret void;};define void @g() {;call void @f();ret void;};",
         "ret", PROVED},
        {"@p = global ptr @f;define internal void @f()" BTI " {;ret void;};", "ret", NO_PAD},
    };
    check_cases(AARCH64, cases, G_N_ELEMENTS(cases));
}

#define PAUTH FEATURES("+pauth,+pauth-lr")
#define SIGNS(which) " \"sign-return-address\"=\"" which "\""
#define SPILL "str x30, [sp, #-16]!; ldr x30, [sp], #16; "
#define PC_OF_SIGNING "adrp x16, 1b; add x16, x16, :lo12:1b; "

Test(machine, a_signed_return_address_is_authenticated_as_it_was_signed) {
    const char *const cases[][3] = {
        {SAME(""), "hint #25; " SPILL "hint #29; ret", PROVED},
        {SAME(PAUTH), "pacibsp; retab", PROVED},
        {SAME(""), "paciasp; retaa", LACKS("retaa")},
        {SAME(""), "paciasp; ret", VIOLATES("*without authenticating*")},
        {SAME(""), "paciasp; cbz x0, 1f; autiasp; ret; 1: ret",
         VIOLATES("*without authenticating*")},
        {SAME(""), "autiasp; ret", VIOLATES("*is not signed")},
        {SAME(""), "paciasp; autibsp; ret", VIOLATES("*another key*")},
        {SAME(PAUTH), "pacibsp; retaa", VIOLATES("*another key*")},
        {SAME(""), "paciasp; sub sp, sp, #16; autiasp; add sp, sp, #16; ret",
         VIOLATES("*another stack pointer*")},
        {SAME(""), "paciasp; paciasp; autiasp; autiasp; ret", "unsupported; signing*"},
        {SAME(""), "paciasp; mov x0, #0; autiasp; ret", WRONG},
        {SAME(""), "pacm; 1: paciasp; " PC_OF_SIGNING "pacm; autiasp; ret", PROVED},
        {SAME(""), "pacm; 1: paciasp; " PC_OF_SIGNING "autiasp; ret",
         VIOLATES("*second modifier*")},
        {SAME(""), "pacm; 1: paciasp; " PC_OF_SIGNING "pacm; nop; autiasp; ret",
         VIOLATES("*second modifier*")},
        {SAME(""), "pacm; paciasp; pacm; autiasp; ret", VIOLATES("*another address*")},
        {SAME(PAUTH), "1: paciasppc; autiasppc 1b; ret", PROVED},
        {SAME(PAUTH), "1: pacibsppc; " PC_OF_SIGNING "retabsppcr x16", PROVED},
        {SAME(PAUTH), "1: paciasppc; autiasppcr x1; ret", VIOLATES("*another address*")},
        {SAME(PAUTH), "paciasppc; retaa", VIOLATES("*second modifier*")},
    };
    check_cases(AARCH64, cases, G_N_ELEMENTS(cases));
}

Test(machine, the_return_address_is_signed_as_the_attributes_ask) {
    const char *const cases[][3] = {
        {SAME(SIGNS("non-leaf")), "ret", PROVED},
        {SAME(SIGNS("none")), SPILL "ret", PROVED},
        {SAME(SIGNS("non-leaf")), SPILL "ret", VIOLATES("it stores*")},
        {SAME(SIGNS("non-leaf")), "paciasp; autiasp; " SPILL "ret", VIOLATES("it stores*")},
        {SAME(SIGNS("all")), "ret", VIOLATES("*without having signed*")},
        {SAME(SIGNS("all")), "cbz x0, 1f; paciasp; autiasp; 1: ret",
         VIOLATES("*without having signed*")},
        {SAME(SIGNS("all")), "pacibsp; autibsp; ret", VIOLATES("it signs with another*")},
        {SAME(" \"ptrauth-returns\""), "paciasp; " SPILL "autiasp; ret",
         VIOLATES("it signs with another*")},
        {SAME(SIGNS("all") " \"branch-protection-pauth-lr\""), "paciasp; autiasp; ret",
         VIOLATES("it signs with another*")},
    };
    check_cases(AARCH64, cases, G_N_ELEMENTS(cases));
}

Test(machine, what_clang_makes_under_branch_protection_is_proved) {
    put_file("a.c", "long leaf(long x) { return x + 1; }\n"
                    "long forks(long x, long *p) { if (x) { *p = 3; return 1; } return x + 2; }\n");
    const char *const flags[][2] = {{"standard", "armv8-a"},
                                    {"pac-ret+leaf+bti", "armv8-a"},
                                    {"pac-ret+leaf+b-key+bti", "armv8.3-a"},
                                    {"pac-ret+leaf+pc+bti", "armv8-a"},
                                    {"pac-ret+leaf+pc", "armv8.3-a"},
                                    {"pac-ret+leaf+pc+b-key+bti", "armv9.5-a+pauth-lr"}};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(flags); i++) {
        g_autofree char *protection = g_strconcat("-mbranch-protection=", flags[i / 2][0], NULL);
        g_autofree char *architecture = g_strconcat("-march=", flags[i / 2][1], NULL);
        // A frame has the return address stored.
        const char *frame = i % 2 ? "-mno-omit-leaf-frame-pointer" : "-momit-leaf-frame-pointer";
        run_successfully(ARGS("clang-22", "--target=aarch64-linux-gnu", "-O2", protection,
                              architecture, frame, "-S", "-emit-llvm", "a.c", "-o", "a.ll"));
        g_auto(Output) checked = FOLDRY("compile", "--check", "a.ll", "-o", "a.s");
        cr_expect_eq(checked.status, 0, "%s %s\n%s", protection, architecture, checked.err);
        g_auto(Output) audited = FOLDRY("audit", "--codegen", "a.ll", "--asm=a.s");
        cr_expect_eq(audited.status, 0, "%s %s\n%s", protection, architecture, audited.out);
    }
}
