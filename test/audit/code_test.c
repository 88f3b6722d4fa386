// `audit --codegen`, `compile --check` and the check of rules, as a user runs them.
#include "support/code.h"
#include "synth/vet.h"

TestSuite(code, .init = enter_scratch, .fini = leave_scratch);

#define REFUTED SOURCE_DIR "/test/cases/refuted/"
#define IDENTITY "define i32 @f(i32 %a) {;ret i32 %a;};"

Test(code, the_known_miscompilations_are_refuted_and_confirmed) {
    expect_summary(
        FOLDRY("audit", "--codegen", "--json", SOURCE_DIR "/examples/findings/hvx-trunc.ll"),
        "trunc", WRONG);
    expect_summary(
        FOLDRY("audit", "--codegen", "--json", REFUTED "aarch64-or-of-compares-via-fminnm.ll"),
        "fminnm", WRONG);
    const char *maximum = REFUTED "aarch64-compare-select-via-fmaxnm.ll";
    expect_summary(FOLDRY("audit", "--codegen", "--json", "--llc", "llc-19", maximum), "llc-19",
                   WRONG);
    expect_summary(FOLDRY("audit", "--codegen", "--json", maximum), "llc-22", PROVED);
}

Test(code, aarch64_is_held_to_its_calling_convention) {
    const char *const cases[][3] = {
        {"define i32 @f(i8 %a) {;%r = zext i8 %a to i32;ret i32 %r;};", "ret", WRONG},
        {"define i32 @f(i8 zeroext %a) {;%r = zext i8 %a to i32;ret i32 %r;};", "ret", PROVED},
        {"define i64 @f(i8 zeroext %a) {;%r = zext i8 %a to i64;ret i64 %r;};", "ret", WRONG},
        {"define i8 @f(i32 %a) {;%r = trunc i32 %a to i8;ret i8 %r;};", "ret", PROVED},
        {"define signext i8 @f(i32 %a) {;%r = trunc i32 %a to i8;ret i8 %r;};", "ret", WRONG},
        {"define <4 x i16> @f(<4 x i8> %a) {;%r = zext <4 x i8> %a to <4 x i16>;ret <4 x i16> "
         "%r;};",
         "ret", WRONG},
        {"define i128 @f(i32 %a, i128 %b) {;ret i128 %b;};", "mov x0, x2; mov x1, x3; ret", PROVED},
        {"define {i1, <8 x i32>, ptr} @f(ptr %p, <8 x i32> %a, <4 x i1> %m) {;%c = extractelement "
         "<4 x i1> %m, i32 2;"
         "%x = insertvalue {i1, <8 x i32>, ptr} poison, i1 %c, 0;%y = insertvalue {i1, <8 x i32>, "
         "ptr} %x, <8 x i32> %a, 1;"
         "%r = insertvalue {i1, <8 x i32>, ptr} %y, ptr %p, 2;ret {i1, <8 x i32>, ptr} %r;};",
         NULL, PROVED},
        {IDENTITY, "mov x19, #1; ret", WRONG},
        {IDENTITY, "movi v8.2d, #0; ret", WRONG},
        {IDENTITY, "mov v8.d[1], x0; mov x9, #1; ret", PROVED},
        {IDENTITY, "str x19, [sp, #-16]!; mov x19, #1; ldr x19, [sp], #16; ret", PROVED},
        {IDENTITY, "sub sp, sp, #16; ret", WRONG},
        {IDENTITY, "str w0, [sp, #-16]; ldr w0, [sp, #-16]; ret",
         "unsupported; *below the stack pointer*"},
        {IDENTITY, "str w0, [sp]; ret", "unsupported; *caller's frame*"},
        {IDENTITY, "mov x30, x1; ret", "unsupported; *return address*"},
        {IDENTITY, "nop", "refuted; *"},
    };
    check_cases(AARCH64, cases, G_N_ELEMENTS(cases));
}

#define DIFFERENCE "define i32 @f(i32 %a, i32 %b) {;%r = sub i32 %b, %a;ret i32 %r;};"
#define LESSER                                                                                     \
    "define i32 @f(i32 %a, i32 %b) {;%r = call i32 @llvm.smin(i32 %a, i32 %b);ret i32 %r;};"

Test(code, a_packet_reads_before_it_writes) {
    const char *const cases[][3] = {
        {DIFFERENCE, "{ r0 = r1; r1 = r0 }; { r0 = sub(r0,r1); jumpr r31 }", PROVED},
        {DIFFERENCE, "r0 = r1; r1 = r0; { r0 = sub(r0,r1); jumpr r31 }", WRONG},
        {LESSER, "{ if (p0.new) r0 = add(r1,#0); p0 = cmp.gt(r0,r1); jumpr r31 }", PROVED},
        {LESSER, "{ if (p0) r0 = add(r1,#0); p0 = cmp.gt(r0,r1); jumpr r31 }", WRONG},
        {"define i64 @f(i32 %a, i64 %b) {;ret i64 %b;};", "{ r1:0 = combine(r3,r2); jumpr r31 }",
         PROVED},
        {"define V @f(V %a, P %b, V %c) {;ret V %c;};", NULL, PROVED},
        {"define P @f(V %a, P %b) {;ret P %b;};", "{ v1:0 = vcombine(v2,v3); jumpr r31 }", WRONG},
        {"define i64 @f(i64 %a, i64 %b, i64 %c, i64 %x, i64 %y) {;%p = icmp eq i64 %a, %b;%r = "
         "select i1 %p, i64 %x, i64 %y;ret i64 %r;};",
         NULL, PROVED},
        {IDENTITY, "{ r16 = #0; jumpr r31 }", WRONG},
        {"define i32 @f(V %a, V %b) {;%s = add V %a, %b;%x = alloca V, align 128;store V %s, ptr "
         "%x;"
         "%p = getelementptr i32, ptr %x, i32 5;%r = load i32, ptr %p;ret i32 %r;};",
         "allocframe(#256); r29 = and(r29,#-128); { v0.w = vadd(v0.w,v1.w); vmem(r29+#0) = v0.new "
         "}; "
         "r0 = memw(r29+#20); dealloc_return",
         PROVED},
        {"define <16 x i32> @f(<16 x i32> %a) \"target-features\"=\"+hvxv66,+hvx-length64b\" {;ret "
         "<16 x i32> %a;};",
         NULL, "unsupported; the calling convention*"},
    };
    check_cases(HEXAGON, cases, G_N_ELEMENTS(cases));
}

#define MASKED_LOAD(alignment, mask)                                                               \
    "define V @f(ptr %p, V %a, V %b) {;%m = " mask ";"                                             \
    "%r = call V @llvm.masked.load(ptr align " alignment " %p, <32 x i1> %m, V %a);ret V %r;};"
#define SECOND_WORD                                                                                \
    "define void @f(ptr %p, i32 %a) {;%q = getelementptr i8, ptr %p, i32 4;store i32 %a, ptr "     \
    "%q;ret void;};"
#define WORD(alignment)                                                                            \
    "define i32 @f(ptr %p) {;%r = load i32, ptr %p, align " alignment ";ret i32 %r;};"

Test(code, a_read_may_stray_only_within_an_aligned_vector_and_a_write_never) {
    const char *const on_hexagon[][3] = {
        {MASKED_LOAD("128", "insertelement <32 x i1> zeroinitializer, i1 true, i32 3"),
         "r1 = #12; v1 = vmem(r0+#0); q0 = vsetq(r1); r1 = #16; q1 = vsetq(r1); q0 = xor(q0,q1); "
         "v0 = vmux(q0,v1,v0); jumpr r31",
         "proved; *; beside-enabled; "},
        {MASKED_LOAD("128", "icmp sgt V %a, %b"), NULL, "proved; *; beside-any; "},
        {MASKED_LOAD("4", "icmp sgt V %a, %b"), NULL, WRONG},
        {MASKED_LOAD("4", "insertelement <32 x i1> zeroinitializer, i1 true, i32 0"),
         "r1 = #4; q0 = vsetq(r1); r1 = #127; p0 = !bitsclr(r0,r1); v2 = vmem(r0+#0); "
         "if (p0) v3 = vmem(r0+#1); v2 = valign(v3,v2,r0); v0 = vmux(q0,v2,v0); jumpr r31",
         WRONG},
        {"define V @f(ptr %p) {;%r = load V, ptr %p, align 128;ret V %r;};",
         "v1 = vmem(r0+#1); v0 = vmem(r0+#0); jumpr r31", WRONG},
        {"define V @f(ptr %p) {;%r = load V, ptr %p, align 64;ret V %r;};",
         "v0 = vmem(r0+#0); jumpr r31", WRONG},
        {WORD("1"), "r0 = memw(r0+#0); jumpr r31", "refuted; *"},
    };
    check_cases(HEXAGON, on_hexagon, G_N_ELEMENTS(on_hexagon));
    const char *const on_aarch64[][3] = {
        {WORD("16"), "ldr q0, [x0]; fmov w0, s0; ret", "proved; *; beside-enabled; "},
        {WORD("4"), "ldr q0, [x0]; fmov w0, s0; ret", WRONG},
        {SECOND_WORD, "str w1, [x0, #4]; ret", PROVED},
        {SECOND_WORD, "strh w1, [x0, #4]; ret", WRONG},
        {"define void @f(ptr %p) {;%a = load i32, ptr %p;ret void;};",
         "ldr w1, [x0]; str w1, [x0]; ret", "refuted; impossible; "},
        {"@table = constant [4 x i8] c\"abcd\";define i8 @f(i64 %a) {;%i = and i64 %a, 3;"
         "%p = getelementptr i8, ptr @table, i64 %i;%r = load i8, ptr %p;ret i8 %r;};",
         NULL, PROVED},
        {"define i32 @f(ptr %p, i32 %i) {;%q = getelementptr i32, ptr %p, i32 %i;%r = load i32, "
         "ptr %q;ret i32 %r;};",
         NULL, PROVED},
    };
    check_cases(AARCH64, on_aarch64, G_N_ELEMENTS(on_aarch64));
}

#define SELECTED_BYTE                                                                              \
    "define i8 @f(ptr %p, ptr %q, i1 zeroext %c) {;%t = select i1 %c, ptr %p, ptr %q;%r = load "   \
    "i8, ptr %t, align 2;ret i8 %r;};"
#define SELECTED_HALF "p0 = cmp.eq(r2,#0); r0 = mux(p0,r1,r0); r0 = memuh(r0+#0); jumpr r31"
#define READ_TWICE(address)                                                                        \
    "r29 = add(r29,#-8); r1 = " address                                                            \
    "; r2 = memw(r1+#0); memw(r29+#0) = #1; r3 = memw(r1+#0); "                                    \
    "r0 = memw(r0+#0); r2 = sub(r3,r2); r0 = add(r0,r2); r1 = memub(r1+#4); r29 = add(r29,#8); "   \
    "jumpr r31"

Test(code, bytes_that_stray_may_be_of_the_frame_or_beside_a_selected_pointer) {
    const char *const cases[][3] = {{WORD("8"), READ_TWICE("r0"), "proved; *; beside-enabled; "},
                                    {WORD("8"), READ_TWICE("and(r0,#-128)"), "refuted; *"},
                                    {SELECTED_BYTE, SELECTED_HALF, "proved; *; beside-enabled; "}};
    check_cases(HEXAGON, cases, G_N_ELEMENTS(cases));
}

#define RELEASED(size)                                                                             \
    "r29 = add(r29,#-16); memw(r29+#8) = r0; p0 = cmp.eq(r1,#0); { if (p0) r29 = add(r29,#" size   \
    "); if (p0) jump .L1 }; "                                                                      \
    "r29 = add(r29,#16); jumpr r31; .L1: r29 = add(r29,#-" size                                    \
    "); r0 = memw(r29+#8); r29 = add(r29,#16); jumpr r31"

Test(code, a_slot_is_lost_only_on_the_path_that_releases_it) {
    const char *const cases[][3] = {{IDENTITY, RELEASED("8"), PROVED},
                                    {IDENTITY, RELEASED("16"), "refuted; *"},
                                    {IDENTITY,
                                     "allocframe(#8); p0 = cmp.eq(r1,#0); if (p0) r31:30 = "
                                     "dealloc_return(r30):raw; dealloc_return",
                                     PROVED}};
    check_cases(HEXAGON, cases, G_N_ELEMENTS(cases));
}

#define UNALIGNED_STORE                                                                            \
    "define void @f(ptr %p, V %a) {;call void @llvm.masked.store(V %a, ptr align 1 %p, <32 x i1> " \
    "splat (i1 true));ret void;};"
#define IN_TWO_STORES(between)                                                                     \
    "q0 = vsetq(r0); v0 = vlalign(v0,v0,r0); if (!q0) vmem(r0+#0) = v0; " between                  \
    "if (q0) vmem(r0+#1) = v0; jumpr r31"
#define UNLESS_ALIGNED "r1 = #127; p0 = bitsclr(r0,r1); if (p0) jumpr r31; "

#define BY_TWO_COMPARES                                                                            \
    "define i64 @f(i64 %a, i64 %b, i64 %c, i64 %x, i64 %y) {;%p = icmp ugt i64 %a, %b;%q = icmp "  \
    "ugt i64 %a, %c;%both = and i1 %p, %q;%r = select i1 %both, i64 %x, i64 %y;ret i64 %r;};"
#define BY_TWO_MOVES(first, second)                                                                \
    "p0 = cmp.gtu(r1:0,r5:4); p1 = cmp.gtu(r1:0,r3:2); r5 = r29; if (" first                       \
    ") r5 = add(r29,#8); "                                                                         \
    "if (!p1) r5 = add(r29,#" second "); r1:0 = memd(r5+#0); jumpr r31"

Test(code, an_address_may_be_a_chain_of_selects) {
    const char *const cases[][3] = {{BY_TWO_COMPARES, BY_TWO_MOVES("!p0", "8"), PROVED},
                                    {BY_TWO_COMPARES, BY_TWO_MOVES("p0", "8"), WRONG},
                                    {BY_TWO_COMPARES, BY_TWO_MOVES("!p0", "0"), WRONG}};
    check_cases(HEXAGON, cases, G_N_ELEMENTS(cases));
}

#define UNALIGNED_LOAD "define V @f(ptr %p) {;%r = load V, ptr %p, align 1;ret V %r;};"
#define IN_TWO_LOADS(mask)                                                                         \
    "r1 = and(r0,#" mask "); r2 = #127; p0 = !bitsclr(r0,r2); v0 = vmem(r1++#1); "                 \
    "if (p0) v1 = vmem(r1+#0); v0 = valign(v1,v0,r0); jumpr r31"

Test(code, an_address_may_be_rounded_with_a_mask) {
    const char *const cases[][3] = {
        {UNALIGNED_LOAD, IN_TWO_LOADS("-128"), "proved; *"},
        {UNALIGNED_LOAD, IN_TWO_LOADS("-256"), "refuted; *"},
        {"define i8 @f(ptr %p) {;%t = load ptr, ptr %p;%i = ptrtoint ptr %p to i32;%k = and i32 "
         "%i, 255;%a = getelementptr i8, ptr %t, i32 %k;%r = load i8, ptr %a;ret i8 %r;};",
         NULL, PROVED}};
    check_cases(HEXAGON, cases, G_N_ELEMENTS(cases));
}

Test(code, an_address_that_is_rounded_is_tried_at_every_residue) {
    const char *const cases[][3] = {{UNALIGNED_STORE, IN_TWO_STORES(UNLESS_ALIGNED), PROVED},
                                    {UNALIGNED_STORE,
                                     "r1 = and(r0,#127); p0 = cmp.eq(r1,#127); "
                                     "if (p0) v0 = v1; " IN_TWO_STORES(UNLESS_ALIGNED),
                                     WRONG}};
    check_cases(HEXAGON, cases, G_N_ELEMENTS(cases));
}

#define MASKED_STORE(alignment, before)                                                            \
    "define void @f(ptr %p, V %a, V %b) {;" before "%m = icmp sgt V %a, %b;"                       \
    "call void @llvm.masked.store(V %a, ptr align " alignment " %p, <32 x i1> %m);ret void;};"
#define EMPTY_STORE(place) "q0 = vcmp.gt(v0.w,v0.w); if (q0) vmem(r0+#" place ") = v0; "
#define ON_ALIGNED(access)                                                                         \
    "define void @f(ptr %p, V %a) {;" access ", ptr %p, align 128;ret void;};"
#define BESIDE(how) "proved; it stores under an empty predicate*; beside-" how "; "
#define UNMAPPED "refuted; *may not be mapped; impossible; "

Test(code, a_predicated_store_needs_its_page_with_no_lane_on) {
    const char *const cases[][3] = {
        {UNALIGNED_STORE, IN_TWO_STORES(""), UNMAPPED},
        {MASKED_STORE("128", ""), NULL, BESIDE("any")},
        {MASKED_STORE("4", ""), NULL, UNMAPPED},
        {MASKED_STORE("128", "store V %b, ptr %p, align 128;"),
         "q0 = vcmp.gt(v0.w,v1.w); vmem(r0+#0) = v1; if (q0) vmem(r0+#0) = v0; jumpr r31", PROVED},
        {ON_ALIGNED("store i32 1"), EMPTY_STORE("0") "memw(r0+#0) = #1; jumpr r31",
         BESIDE("enabled")},
        {ON_ALIGNED("store i32 1"), EMPTY_STORE("1") "memw(r0+#0) = #1; jumpr r31", UNMAPPED},
        // What is read may not be writable.
        {ON_ALIGNED("%x = load V"), EMPTY_STORE("0") "jumpr r31", UNMAPPED},
        {"define void @f(ptr %p, V %a, V %b) {;%q = call Q @llvm.hexagon.V6.vgtw.128B(V %a, V %b);"
         "call void @llvm.hexagon.V6.vS32b.qpred.ai.128B(Q %q, ptr %p, V %a);ret void;};",
         NULL, PROVED},
    };
    check_cases(HEXAGON, cases, G_N_ELEMENTS(cases));
}

#define OF_BYTES(body)                                                                             \
    "define void @f(ptr %p, <128 x i8> noundef %x, Q %q, i1 %c) {;%v = bitcast <128 x i8> %x to "  \
    "V;" body ";ret void;};"
#define PREDICATED(predicate)                                                                      \
    "call void @llvm.hexagon.V6.vS32b.qpred.ai.128B(Q " predicate ", ptr %p, V %v)"

Test(code, the_intrinsic_of_a_predicated_store_needs_its_page_too) {
    const char *const cases[][3] = {
        {OF_BYTES(PREDICATED("%q")), OF_BYTES(PREDICATED("%q")), PROVED},
        {OF_BYTES("call void @llvm.masked.store(<128 x i8> %x, ptr align 128 %p, Q %q)"),
         OF_BYTES(PREDICATED("%q")), "proved; *needs its page*"},
        {OF_BYTES(""), OF_BYTES(PREDICATED("zeroinitializer")), "refuted; "},
        {OF_BYTES("br i1 %c, label %y, label %z;y:;" PREDICATED("%q") ";br label %z;z:"),
         OF_BYTES("%k = select i1 %c, Q %q, Q zeroinitializer;" PREDICATED("%k")), "refuted; "}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) before = g_string_prepend(spelled_out(cases[i][0]), HEXAGON);
        g_autoptr(GString) after = g_string_prepend(spelled_out(cases[i][1]), HEXAGON);
        put_file("a.ll", before->str);
        put_file("b.ll", after->str);
        expect_summary(FOLDRY("audit", "--json", "a.ll", "--after", "b.ll"), cases[i][1],
                       cases[i][2]);
        g_auto(Output) plain = FOLDRY("audit", "a.ll", "--after", "b.ll");
        cr_expect_eq(!strstr(plain.out, "needs its page"), !strstr(cases[i][2], "needs its page"));
    }
}

Test(code, a_rewritten_store_keeps_its_alignment) {
    g_autoptr(GString) text = spelled_out(
        "define void @f(ptr %p, V %a, V %b) {;%m = icmp sgt V %a, %b;%n = xor <32 x i1> %m, splat "
        "(i1 true);"
        "%x = call V @llvm.masked.load(ptr align 1 %p, <32 x i1> %n, V %a);"
        "call void @llvm.masked.store(V %x, ptr align 128 %p, <32 x i1> %m);ret void;};");
    put_file("a.ll", g_string_prepend(text, HEXAGON)->str);
    g_auto(Output) output = FOLDRY("compile", "a.ll", "--check", "--json", "-o", "a.s");
    g_autoptr(json_t) lines = json_lines(output.out);
    g_autofree char *summary = summary_of(json_object_get(json_array_get(lines, 0), "check"));
    cr_expect(g_pattern_match_simple(BESIDE("any"), summary), "%s", output.out);
    cr_expect_null(json_object_get(json_array_get(lines, 0), "rejected"));
}

// Runs with a program of this text in the place of QEMU.
static void expect_unseen_by(const char *script, const char *assembly) {
    put_file("qemu-aarch64", script);
    run_successfully(ARGS("chmod", "+x", "qemu-aarch64"));
    put_file("a.ll", AARCH64 "define i32 @f(ptr %p) {\nret i32 0\n}\n");
    put_file("a.s", assembly);
    g_autofree char *folder = g_get_current_dir();
    g_autofree char *path = g_strdup_printf("PATH=%s:%s", folder, g_getenv("PATH"));
    expect_summary(run_program(ARGS("env", path, FOLDRY_PROGRAM, "audit", "--codegen", "--json",
                                    "a.ll", "--asm=a.s")),
                   script, "refuted; impossible; ");
}

Test(code, qemu_shows_nothing_unless_it_ran_the_function) {
    const char *const scripts[] = {"#!/bin/sh\necho 'Unable to reserve' >&2; exit 1\n",
                                   "#!/bin/sh\nulimit -c 0; kill -SEGV $$\n",
                                   "#!/bin/sh\nprintf x; kill -KILL $$\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(scripts); i++) {
        expect_unseen_by(scripts[i], "f: mov w0, #1; ret\n");
        expect_unseen_by(scripts[i], "f: ldr w0, [x0]; mov w0, #0; ret\n");
    }
}

// A sanitizer needs more address space than any cap leaves.
#ifndef __SANITIZE_ADDRESS__
Test(code, qemu_starts_under_a_cap_on_address_space) {
    const char *script = "unset QEMU_RESERVED_VA; ulimit -v 4000000; exec \"$@\"";
    const char *file = SOURCE_DIR "/examples/findings/hvx-trunc.ll";
    g_auto(Output) output = run_program(
        ARGS("sh", "-c", script, "sh", FOLDRY_PROGRAM, "audit", "--codegen", "-j1", file));
    assert_contains(output.out, "confirmed under QEMU: it gives");
}
#endif

Test(code, what_is_not_modelled_is_named) {
    const char *const cases[][3] = {
        {IDENTITY, "frecpe s0, s0; ret", "unsupported; the instruction 'frecpe s0, s0'; "},
        {IDENTITY, "cbz w2, b; a: nop; b: cbnz w1, a; ret", "unsupported; *two ways in; "},
        {IDENTITY, ".inst 0x52800000; ret", "unsupported; the instruction '.inst*"},
        {IDENTITY, ".MACRO nop\nmov w0, #1\n.endm\nnop; ret", WRONG},
        {IDENTITY, "CBZ W1, 1f; NOP; 1: RET", PROVED},
        {IDENTITY, "b elsewhere", "unsupported; a jump to elsewhere*"},
        {"define i32 @g(i32 %a) {;ret i32 %a;};", "ret",
         "unsupported; a function that the assembly does not have; "},
        {"define ghccc i32 @f(i32 %a) {;ret i32 %a;};", "ret",
         "unsupported; the calling convention*"},
        {"define i32 @f(i32 %a) {;ret i32 7;};",
         "adrp x8, seven; ldr w0, [x8, :lo12:seven]; ret\n.data\nseven: .word 7",
         "unsupported; the address of seven; "},
        {"define i32 @f(i32 %a) {;ret i32 7;};",
         "adrp x8, seven; ldr w0, [x8, :lo12:seven]; ret\n.section .rodata\n.p2align 2\nseven: "
         ".word 7",
         PROVED},
        {IDENTITY, "\t/* mov w0, #1 */ nop // mov w0, #2\r\n# mov w0, #3\r\n\tret\r", PROVED},
    };
    check_cases(AARCH64, cases, G_N_ELEMENTS(cases));
}

Test(code, bad_input_gets_a_cause) {
    put_file("a.ll", AARCH64 "define void @f() {\nret void\n}\n");
    put_file("plain.ll", "define void @f() {\nret void\n}\n");
    put_file("a.s", "f:\n\tlsl w0, w0, #77\n");
    const char *const cases[][4] = {
        {"a.s:2:14: error: ", "a.ll", "--asm=a.s"},
        {"the file is empty", "a.ll", "--asm=/dev/null"},
        {"none.s: cannot read", "a.ll", "--asm=none.s"},
        {"cannot run llc", "a.ll", "--llc=./none"},
        {"cannot run llc", "--family=hvx-pairs", "--target=hexagon", "--llc=./none"},
        {"choose a machine", "plain.ll"},
        {"choose a machine", "--family=icmp-or"},
        {"either --llc", "a.ll", "--llc=llc", "--asm=a.s"},
        {"would replace the input", "a.ll", "--output=a.ll"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Output) output = FOLDRY("audit", "--codegen", cases[i][1], cases[i][2], cases[i][3]);
        cr_expect_eq(output.status, 2);
        assert_contains(output.err, cases[i][0]);
    }
}

Test(code, a_reproducer_is_refuted_again) {
    g_auto(Output) first =
        FOLDRY("audit", "--codegen", REFUTED "aarch64-or-of-compares-via-fminnm.ll", "-o", "a.ll",
               "--report", "a.html");
    cr_assert_eq(first.status, 1);
    g_autofree char *text = get_file("a.ll");
    assert_contains(text, "= snan");
    assert_contains(text, "the result: source 1, target 0\n");
    assert_contains(text, "confirmed under QEMU: it gives 0\n");
    assert_lacks(text, "@tgt");
    expect_summary(FOLDRY("audit", "--codegen", "--json", "a.ll"), text, WRONG);
    g_autofree char *page = get_file("a.html");
    assert_contains(page, "fminnm");
}

Test(code, a_family_is_swept_for_wrong_and_missed_folds) {
    put_file("a.family", "Format: foldry-family 1\nFamily: a\nTypes hexagon: <32 x i32>\n"
                         "Pattern: truncated\n%p = trunc %a to i1\n%r = select %p, %b, %c\n"
                         "Pattern: negated\n%p = icmp ne %a, %b\n%r = sext %p\n"
                         "Pattern: plain\n%r = add %a, %b\n");
    g_auto(Output) output =
        FOLDRY("audit", "--codegen", "--json", "--family", "a.family", "--target", "hexagon",
               "--rules", SOURCE_DIR "/rules/sext-cmp.hexagon.rules");
    cr_assert_eq(output.status, 1, "%s", output.err);
    g_autoptr(json_t) lines = json_lines(output.out);
    cr_assert_eq(json_array_size(lines), 3);
    cr_expect_str_eq(json_field(lines, 1, "pattern"), "negated");
    cr_expect_str_eq(json_field(lines, 0, "qemu"), "confirmed");
    cr_expect(json_object_get(json_array_get(lines, 1), "missed"));
    cr_expect_str_eq(json_field(lines, 2, "verdict"), "proved");
    cr_expect_null(json_object_get(json_array_get(lines, 2), "missed"));
}

// The rules of a family file are made on the spot.
Test(code, missed_folds_are_grouped_with_an_example_that_llc_takes) {
    put_file("a.family",
             "Format: foldry-family 1\nFamily: a\nTypes aarch64: <8 x i16>, <4 x i32>\n"
             "Pattern: distance\n%p = usub.sat %a, %b\n%q = usub.sat %b, %a\n%r = or %p, %q\n");
    g_auto(Output) text = FOLDRY("audit", "--codegen", "--family", "a.family", "--target",
                                 "aarch64", "-o", "a.ll", "--report", "a.html");
    assert_contains(text.out, "1. or-to-uabd: 3 instructions where 1 will do; 2 cases");
    cr_expect(g_regex_match_simple("uqsub .*  uabd ", text.out, 0, 0), "%s", text.out);
    assert_lacks(text.out, "\n2. ");
    g_autofree char *html = get_file("a.html");
    assert_contains(html, "llc-22 -O3 or_to_uabd.ll -o -");
    g_auto(Output) code = run_program(ARGS("llc-22", "-O3", "a.ll", "-o", "-"));
    assert_contains(code.out, "or_to_uabd:");
    cr_expect_eq(count_of(code.out, "uqsub"), 2);
}

Test(code, the_missed_folds_of_a_module_are_ranked_by_how_often_it_has_them) {
#define EITHER "%x = icmp sgt W %a, %b;%y = icmp sgt W %a, %c;%m = or M %x, %y;%s = sext M %m to W;"
#define FLAG "%t = icmp ne N %n, zeroinitializer;%f = zext <8 x i1> %t to N;store N %f, ptr %p;"
    g_autoptr(GString) module =
        spelled_out(AARCH64 "define W @once(W %a, W %b, W %c) {;" EITHER "ret W %s;};"
                            "define void @first(N %n, ptr %p) {;" FLAG "ret void;};"
                            "define void @second(N %n, ptr %p) {;" FLAG "ret void;};");
    put_file("a.ll", module->str);
    g_auto(Output) output = FOLDRY("audit", "--codegen", "--json", "a.ll");
    cr_assert_eq(output.status, 0, "%s", output.err);
    g_autoptr(json_t) lines = json_lines(output.out);
    cr_assert_eq(json_array_size(lines), 3);
    const json_t *flag = json_object_get(json_array_get(lines, 1), "findings");
    cr_expect_eq(json_integer_value(json_object_get(json_array_get(flag, 0), "rank")), 1, "%s",
                 output.out);
    cr_expect_eq(json_integer_value(json_object_get(json_array_get(flag, 0), "uses")), 2);
    cr_expect_null(json_object_get(json_array_get(lines, 2), "findings"));
    put_file("example.ll", json_field(flag, 0, "example"));
    run_successfully(ARGS("llc-22", "example.ll", "-o", "/dev/null"));
}

Test(code, tiles_are_swept_with_constants_and_values_that_they_allow) {
    put_file("a.family", "Format: foldry-family 2\nFamily: a\nGoal: tiles\n"
                         "Types hexagon: <64 x i16>\n"
                         "Pattern: a shift\nPre: C1 u> 3\n%r = lshr %a, C1\n"
                         "Pattern: a value that fits\nKnown: %b in [0, 65535]\n%x = zext %a to W\n"
                         "%1 = mul %x, %b\n%2 = add %1, 32768\n%3 = lshr %2, 16\n%r = trunc %3\n");
    g_auto(Output) output =
        FOLDRY("audit", "--codegen", "--json", "--family", "a.family", "--target", "hexagon",
               "--no-verify", "--rules", SOURCE_DIR "/rules/mined.hexagon.rules");
    cr_assert_eq(output.status, 1, "%s", output.err);
    g_autoptr(json_t) lines = json_lines(output.out);
    cr_assert_eq(json_array_size(lines), 2);
    cr_expect_str_eq(json_field(lines, 0, "verdict"), "proved");
    cr_expect_str_eq(json_field(lines, 1, "qemu"), "confirmed");
}

Test(code, the_patterns_are_proved_as_foldry_compiles_them) {
    const char *const names[] = {"aarch64-sext-cmp", "hexagon-hvx-intrinsics"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = g_strdup_printf(SOURCE_DIR "/bench/cases/%s.ll", names[i]);
        g_auto(Output) output = FOLDRY("compile", "--check", path, "-o", "a.s");
        cr_expect_eq(output.status, 0, "%s", output.err);
        assert_contains(output.err, " proved\n");
    }
}

// The rule is right, but LLVM 22 miscompiles its replacement.
static const char LOW_BIT[] = RULES_HEADER(
    "hexagon") "Name: low-bit\nTypes: <128 x i8>, <32 x i32>\n%t = and %a, 1\n%p = icmp ne %t, 0\n"
               "%r = select %p, %b, %c\n=>\n%q = trunc %a to i1\n%r = select %q, %b, %c\n";

Test(code, compile_gives_up_a_rewrite_whose_code_is_refuted) {
    put_file("a.rules", LOW_BIT);
    g_autoptr(GString) text = spelled_out(
        "define V @f(V %a, V %b, V %c) {;%t = and V %a, splat (i32 1);"
        "%p = icmp ne V %t, zeroinitializer;%r = select <32 x i1> %p, V %b, V %c;ret V %r;};");
    put_file("a.ll", g_string_prepend(text, HEXAGON)->str);
    run_successfully(ARGS(FOLDRY_PROGRAM, "verify", "a.rules"));
    run_successfully(
        ARGS(FOLDRY_PROGRAM, "compile", "a.ll", "--rules", "a.rules", "-o", "wrong.s"));
    expect_summary(FOLDRY("audit", "--codegen", "--json", "a.ll", "--asm", "wrong.s"), "unchecked",
                   WRONG);

    g_auto(Output) output =
        FOLDRY("compile", "a.ll", "--rules", "a.rules", "--check", "--json", "-o", "right.s");
    cr_assert_eq(output.status, 0, "%s", output.err);
    g_autoptr(json_t) lines = json_lines(output.out);
    g_autofree char *rejected = summary_of(json_object_get(json_array_get(lines, 0), "rejected"));
    cr_expect_str_eq(rejected, WRONG);
    expect_summary(FOLDRY("audit", "--codegen", "--json", "a.ll", "--asm", "right.s"), "checked",
                   PROVED);
    g_auto(Output) object =
        FOLDRY("compile", "a.ll", "--rules", "a.rules", "--check", "-o", "right.o");
    assert_contains(object.err, "0 rewrites");
    assert_contains(object.err, "so it is compiled without the rules\n1 proved\n");
    g_auto(Output) hopeless =
        FOLDRY("compile", SOURCE_DIR "/examples/findings/hvx-trunc.ll", "--check", "-o", "a.s");
    cr_expect_eq(hopeless.status, 1);
}

Test(code, a_rule_loses_the_types_at_which_its_code_is_refuted) {
    const Machine machine = machine_for(target_named("hexagon", NULL), NULL, NULL);
    g_autoptr(GPtrArray) rules = parse_rules(LOW_BIT);
    const Vetting vetting = rules_vet(rules, &machine, 1, NULL);
    cr_expect(vetting.proved == 1 && vetting.refuted == 1 && vetting.undecided == 0);
    const TypeList *types = &((const Rule *)rules->pdata[0])->types;
    cr_expect(types->count == 1 && types->types[0].bits == 8);
}

#define TWO_STORES                                                                                 \
    "define void @f(ptr %p, i32 %a, V %v) {;store V %v, ptr %p, align 128;store i32 %a, ptr "      \
    "%p;ret void;};"
#define STORE_AND_LOAD                                                                             \
    "define i32 @f(ptr %p, i32 %a) {;%r = load i32, ptr %p;store i32 %a, ptr %p;ret i32 %r;};"

Test(code, text_is_taken_as_the_assembler_takes_it) {
    const char *const cases[][3] = {
        {TWO_STORES, "{ vmem(r0+#0) = v0; memw(r0+#0) = r1 }; jumpr r31", "unsupported; *order*"},
        {STORE_AND_LOAD, "{ memw(r0+#0) = r1; r0 = memw(r0+#0) }; jumpr r31", PROVED},
        {STORE_AND_LOAD, "{ memw(r0+#0) = r1; r0 = memw(r0+#0) }:MEM_NOSHUF\njumpr r31", WRONG},
        {IDENTITY, "{ nop }:mem_noshuf r0 = #1\njumpr r31", WRONG},
        {"define void @f(ptr %p) {;%q = getelementptr i8, ptr %p, i32 -4;store i32 1, ptr %q;ret "
         "void;};",
         "memw(r0+#-4) = #1; jumpr r31", "unsupported; the instruction*"},
        {"define {V, V} @f(V %a, V %b) {;%x = insertvalue {V, V} poison, V %a, 0;%r = insertvalue "
         "{V, V} %x, V %b, 1;ret {V, V} %r;};",
         "jumpr r31", "refuted; *"},
    };
    check_cases(HEXAGON, cases, G_N_ELEMENTS(cases));
}

Test(code, nothing_is_assumed_that_the_convention_does_not_promise) {
    const char *const cases[][3] = {
        {"define i32 @f(i128 %a, i128 %b, i128 %c, i128 %d, i8 zeroext %e) {;%r = zext i8 %e to "
         "i32;ret i32 %r;};",
         "ldr w0, [sp]; ret", WRONG},
        {"define {i64, i128} @f(i64 %a, i128 %b) {;%x = insertvalue {i64, i128} poison, i64 %a, 0;"
         "%r = insertvalue {i64, i128} %x, i128 %b, 1;ret {i64, i128} %r;};",
         NULL, PROVED},
        {"@g = global [2 x i64] zeroinitializer;define ptr @f() {;ret ptr getelementptr (i8, ptr "
         "@g, i64 8);};",
         "adrp x8, :got:g; add x8, x8, #8; ldr x0, [x8, :got_lo12:g]; ret", "un*"},
        {IDENTITY, "str w0, [sp, #-16]!; add sp, sp, #16; sub sp, sp, #16; ldr w0, [sp], #16; ret",
         "refuted; impossible; "},
        {"define i32 @f(ptr %p, ptr %q) {;%a = ptrtoint ptr %p to i64;%b = ptrtoint ptr %q to "
         "i64;%d = sub i64 %b, %a;"
         "%at = getelementptr i8, ptr %p, i64 %d;%r = load i32, ptr %at;ret i32 %r;};",
         NULL, "unknown; *"},
        {"define float @f(float %a) \"target-features\"=\"-fp-armv8\" {;ret float %a;};", "ret",
         "unsupported; *"},
    };
    check_cases(AARCH64, cases, G_N_ELEMENTS(cases));
    check_cases("target triple = \"aarch64-pc-windows-msvc\"\n",
                (const char *const[][3]){{IDENTITY, "ret", "unsupported; *windows*"}}, 1);
}
