// Loops, locals, tables and the order of accesses in machine code: each proof with a near miss.
#include "support/code.h"

TestSuite(code_lockstep, .init = enter_scratch, .fini = leave_scratch);

#define TRIPLES(count)                                                                             \
    "define i32 @f(i32 %a, i32 %n) {;entry:;%few = and i32 %n, 7;%many = and i32 %n, 255;br "      \
    "label %body;body:;"                                                                           \
    "%i = phi i32 [0, %entry], [%next, %body];%x = phi i32 [%a, %entry], [%y, %body];"             \
    "%y = mul i32 %x, 3;%next = add i32 %i, 1;%more = icmp ult i32 %next, " count ";"              \
    "br i1 %more, label %body, label %end;end:;ret i32 %y;};"
#define IN_HARDWARE(before)                                                                        \
    before "; loop0(.L1,r1); .L1: { r0 = addasl(r0,r0,#1); nop }:endloop0; jumpr r31"
#define BOUNDED "unknown; it holds as long as no loop goes round more than 8 times*"

Test(code_lockstep, a_loop_is_proved_only_if_no_run_passes_the_bound) {
    const char *const cases[][3] = {
        {TRIPLES("%few"), IN_HARDWARE("r1 = and(r1,#7)"), PROVED},
        {TRIPLES("20"), IN_HARDWARE("r1 = #20"), PROVED},
        {TRIPLES("20"), IN_HARDWARE("r1 = #19"), WRONG},
        {TRIPLES("%few"), IN_HARDWARE("r1 = and(r1,#3)"), WRONG},
        {TRIPLES("%many"), IN_HARDWARE("r1 = and(r1,#255)"), BOUNDED},
        {TRIPLES("%many"), IN_HARDWARE("r1 = and(r1,#255); r2 = #40; r1 = min(r1,r2)"), BOUNDED},
        {TRIPLES("1"), "r0 = addasl(r0,r0,#1); .L1: jump .L1", "unknown; *"},
        {TRIPLES("1"), ".L1: { r0 = addasl(r0,r0,#1); nop }:endloop0; jumpr r31",
         "unsupported; *not plainly set up; "}};
    check_cases(HEXAGON, cases, G_N_ELEMENTS(cases));
}

#define COPIES(attribute)                                                                          \
    "define void @f(ptr " attribute " %p, ptr %q) {;%p1 = getelementptr i32, ptr %p, i64 1;"       \
    "%q1 = getelementptr i32, ptr %q, i64 1;%p2 = getelementptr i32, ptr %p, i64 2;"               \
    "%x = load i32, ptr %q;store i32 %x, ptr %p;%y = load i32, ptr %q1;store i32 %y, ptr %p1;"     \
    "store i32 0, ptr %p2;ret void;};"
#define AT_ONCE "ldr x8, [x1]; str x8, [x0]; "

Test(code_lockstep, accesses_change_places_only_if_they_are_apart) {
    const char *const cases[][3] = {
        {COPIES("noalias"), "str wzr, [x0, #8]; " AT_ONCE "ret", PROVED},
        {COPIES(""), AT_ONCE "str wzr, [x0, #8]; ret", WRONG},
        {COPIES("noalias"), AT_ONCE "ret", WRONG},
        {COPIES("noalias"), AT_ONCE "str xzr, [x0, #8]; ret", "refuted; *"}};
    check_cases(AARCH64, cases, G_N_ELEMENTS(cases));
}

#define LENDS                                                                                      \
    "declare void @g(ptr);define i32 @f() {;%x = alloca i32;store i32 0, ptr %x;"                  \
    "call void @g(ptr align 4 %x);%r = load i32, ptr %x;ret i32 %r;};"
#define LENT(at, after)                                                                            \
    "str x30, [sp, #-16]!; add x0, sp, #" at "; str wzr, [x0]; bl g; " after                       \
    "; ldr x30, [sp], #16; ret"
#define INDEXED                                                                                    \
    "define i8 @f(i64 %a, i64 %i) {;%x = alloca i64;store i64 %a, ptr %x;%k = and i64 %i, 7;"      \
    "%p = getelementptr i8, ptr %x, i64 %k;%r = load i8, ptr %p;ret i8 %r;};"
#define BY_INDEX(mask)                                                                             \
    "str x0, [sp, #-16]!; and x1, x1, #" mask "; ldrb w0, [sp, x1]; add sp, sp, #16; ret"

Test(code_lockstep, a_local_has_a_slot_of_its_own) {
    const char *const cases[][3] = {
        {LENDS, LENT("12", "ldr w0, [sp, #12]"), PROVED},
        {LENDS, LENT("12", "mov w0, #0"), "unknown; *"},
        {LENDS, LENT("10", "ldr w0, [sp, #10]"), "unknown; *"},
        {LENDS, LENT("4", "ldr w0, [sp, #4]"), "unsupported; *return address; "},
        {INDEXED, BY_INDEX("7"), PROVED},
        {INDEXED, BY_INDEX("15"), "un*"}};
    check_cases(AARCH64, cases, G_N_ELEMENTS(cases));
}

#define SWITCHES                                                                                   \
    "define i32 @f(i32 %a, i32 %b) {;%k = and i32 %a, 1;switch i32 %k, label %x [i32 1, label "    \
    "%y];x:;ret i32 %b;y:;ret i32 7;};"
#define BY_TABLE(mask, shift, first, second)                                                       \
    "and x0, x0, #" mask "; adrp x8, .Lt; add x8, x8, :lo12:.Lt; adr x9, .La; ldrb w0, [x8, x0]; " \
    "add x9, x9, x0, lsl #" shift "; br x9; .La: mov w1, #7; .Lb: mov w0, w1; ret\n"               \
    ".section .rodata\n.Lt: .byte (" first "-.La)>>2\n.byte (" second "-.La)>>2"
#define MERGED                                                                                     \
    "@a = internal global i32 0;@b = internal global i32 0;define void @f(i32 %x, i32 %y) {;"      \
    "store i32 %x, ptr @a;store i32 %y, ptr @b;ret void;};"
#define IN_BLOCK(registers)                                                                        \
    "adrp x8, .L_MergedGlobals; add x8, x8, :lo12:.L_MergedGlobals; stp " registers ", [x8]; "     \
    "ret\n.bss\n.L_MergedGlobals: .zero 8\na = .L_MergedGlobals\nb = .L_MergedGlobals+4"

Test(code_lockstep, tables_and_merged_variables_are_read_as_they_are_written) {
    const char *const cases[][3] = {
        {SWITCHES, BY_TABLE("1", "2", ".Lb", ".La"), PROVED},
        {SWITCHES, BY_TABLE("1", "2", ".La", ".Lb"), WRONG},
        {SWITCHES, BY_TABLE("3", "2", ".Lb", ".La"), "refuted; *"},
        {SWITCHES, BY_TABLE("1", "3", ".Lb", ".La"), "unsupported; a jump to a register*"},
        {MERGED, IN_BLOCK("w0, w1"), PROVED},
        {MERGED, IN_BLOCK("w1, w0"), "unknown; *merged variables*"}};
    check_cases(AARCH64, cases, G_N_ELEMENTS(cases));
}

#define CHAIN                                                                                      \
    "define float @f(float %a, float %b) {;%x = call float @llvm.fmuladd(float %a, float %b, "     \
    "float %a);%y = fmul float %x, %b;%r = fadd float %y, %x;ret float %r;};"

Test(code_lockstep, floats_may_be_fused_only_where_the_source_says_so) {
    const char *const cases[][3] = {
        {CHAIN, "fmadd s0, s1, s0, s0; fmul s1, s1, s0; fadd s0, s0, s1; ret", PROVED},
        {"define float @f(float %a) {;%x = fmul float %a, %a;%r = fadd float %x, -1.0;ret float "
         "%r;};",
         "fmov s1, #-1.0; fmadd s0, s0, s0, s1; ret", WRONG}};
    check_cases(AARCH64, cases, G_N_ELEMENTS(cases));
    check_cases(HEXAGON, (const char *const[][3]){{CHAIN, NULL, PROVED}}, 1);
}
