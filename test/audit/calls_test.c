// Calls, aggregates and results in memory, in machine code.
#include "audit/check.h"
#include "support/code.h"

TestSuite(code_calls, .init = enter_scratch, .fini = leave_scratch);

#define UNRUN "refuted; impossible; "
#define FRAME(body) "stp x29, x30, [sp, #-32]!; " body "; ldp x29, x30, [sp], #32; ret"
#define SUM_AFTER_CALL                                                                             \
    "declare i32 @g(i32);define i32 @f(i32 %a) {;%x = call i32 @g(i32 %a);%r = add i32 %x, "       \
    "%a;ret i32 %r;};"
#define FORWARDS                                                                                   \
    "declare i32 @g(i32);declare i32 @h(i32);define i32 @f(i32 %a) {;%r = call i32 @g(i32 "        \
    "%a);ret i32 %r;};"
#define NARROW(attribute)                                                                          \
    "declare void @g(i8 " attribute ");define void @f(i32 %a) {;%b = trunc i32 %a to i8;call "     \
    "void @g(i8 %b);ret void;};"
#define AROUND_CALL                                                                                \
    "declare void @g();define i32 @f(ptr %p) {;store i32 0, ptr %p;call void @g();%r = load i32, " \
    "ptr %p;ret i32 %r;};"
#define KEEPS_FLOAT(type)                                                                          \
    "declare void @g();define " type " @f(" type " %a) {;call void @g();ret " type " %a;};"
#define IN_V8                                                                                      \
    FRAME("str d8, [sp, #16]; mov v8.16b, v0.16b; bl g; mov v0.16b, v8.16b; ldr d8, [sp, #16]")
#define NINTH                                                                                      \
    "declare void @g(i128, i128, i128, i128, i64);define i64 @f(i128 %a, i128 %b, i128 %c, i128 "  \
    "%d) {;call void @g(i128 %a, i128 %b, i128 %c, i128 %d, i64 0);ret i64 0;};"
#define WITH_SLOT(before, after)                                                                   \
    "sub sp, sp, #32; str x30, [sp, #16]; " before "; bl g; " after                                \
    "; ldr x30, [sp, #16]; add sp, sp, #32; ret"

Test(code_calls, a_callee_on_aarch64_sees_and_changes_what_the_convention_says) {
    const char *const cases[][3] = {
        {SUM_AFTER_CALL, FRAME("str w0, [sp, #16]; bl g; ldr w9, [sp, #16]; add w0, w0, w9"),
         PROVED},
        {SUM_AFTER_CALL, FRAME("mov w9, w0; bl g; add w0, w0, w9"), UNRUN},
        {FORWARDS, FRAME("cmp w0, w0; bl g; csinc w0, w0, w0, eq"), UNRUN},
        {FORWARDS, "b g", PROVED},
        {FORWARDS, "cbz w1, .L1; stp x29, x30, [sp, #-16]!; ldp x29, x30, [sp], #16; .L1: b g",
         PROVED},
        {FORWARDS, "ret", UNRUN},
        {FORWARDS, FRAME("bl g; bl g"), UNRUN},
        {FORWARDS, "add w0, w0, #1; b g", UNRUN},
        {FORWARDS, "mov x19, #0; b g", UNRUN},
        {FORWARDS, "sub sp, sp, #16; b g", UNRUN},
        {FORWARDS, "bl g; ret", "unsupported; *return address; "},
        {FORWARDS, "mov x30, x1; b g", "unsupported; a tail call without*"},
        {FORWARDS, FRAME("bl h"), "unsupported; a call of h, which the source does not make; "},
        {FORWARDS, "str x30, [sp, #-8]!; bl g; ldr x30, [sp], #8; ret",
         "unsupported; *not aligned; "},
        {NARROW(""), "b g", PROVED},
        {NARROW("signext"), "sxtb w0, w0; b g", PROVED},
        {NARROW("signext"), "uxtb w0, w0; b g", "refuted; it does not extend argument 1 of g; *"},
        {AROUND_CALL, NULL, PROVED},
        {AROUND_CALL, FRAME("str wzr, [x0]; bl g; mov w0, #0"), UNRUN},
        {AROUND_CALL, FRAME("str x0, [sp, #16]; bl g; ldr x0, [sp, #16]; ldr w0, [x0]"), UNRUN},
        {KEEPS_FLOAT("double"), IN_V8, PROVED},
        {KEEPS_FLOAT("<2 x double>"), IN_V8, UNRUN},
        {NINTH, WITH_SLOT("str xzr, [sp]", "mov x0, #0"), PROVED},
        {NINTH, WITH_SLOT("str xzr, [sp, #8]", "mov x0, #0"), UNRUN},
        {NINTH, WITH_SLOT("str xzr, [sp]", "ldr x0, [sp]"), UNRUN},
    };
    check_cases(AARCH64, cases, G_N_ELEMENTS(cases));
}

#define EITHER_WAY                                                                                 \
    "declare i32 @g(i32);declare void @die() noreturn;define i32 @f(i32 %a, i32 %b) {;"            \
    "%p = icmp eq i32 %a, 0;br i1 %p, label %first, label %next;first:;%x = call i32 @g(i32 %b);"  \
    "%q = icmp slt i32 %x, 0;br i1 %q, label %bad, label %next;bad:;call void @die();unreachable;" \
    "next:;%y = phi i32 [%a, %0], [%x, %first];%r = call i32 @g(i32 %y);ret i32 %r;};"
#define PRINTS                                                                                     \
    "declare i32 @g(i32, ...);define void @f(i32 %a, i64 %b) {;call i32 (i32, ...) @g(i32 %a, "    \
    "i64 %b);ret void;};"

Test(code_calls, hexagon_calls_after_the_rest_of_the_packet) {
    const char *const cases[][3] = {
        {FORWARDS, "{ r0 = add(r0,#1); jump g }", UNRUN},
        {FORWARDS, "{ call g; allocframe(#0) }; dealloc_return", PROVED},
        {FORWARDS, "{ r28 = r31; call g }; jumpr r28", "unsupported; *return address; "},
        {EITHER_WAY, NULL, PROVED},
        {PRINTS, "jump g", PROVED}};
    check_cases(HEXAGON, cases, G_N_ELEMENTS(cases));
    const char *const stacked[][3] = {
        {PRINTS, NULL, PROVED}, {PRINTS, "{ call g; allocframe(#8) }; dealloc_return", UNRUN}};
    check_cases("target triple = \"hexagon-unknown-none-elf\"\n", stacked, G_N_ELEMENTS(stacked));
}

#define THROUGH_POINTER "define i32 @f(i32 %a, ptr %g) {;%r = call i32 %g(i32 %a);ret i32 %r;};"
#define HANDS_OVER                                                                                 \
    "declare void @g(ptr);declare void @h();define void @f() {;call void @g(ptr @h);ret void;};"

Test(code_calls, a_call_through_a_register_has_to_be_of_the_same_address) {
    const char *const cases[][3] = {
        {THROUGH_POINTER, "br x1", PROVED},
        {THROUGH_POINTER, FRAME("blr x1"), PROVED},
        {THROUGH_POINTER, "br x2", "refuted; impossible; "},
        {FORWARDS, FRAME("blr x1"), "unsupported; a call of a register*"},
        {HANDS_OVER, NULL, PROVED}};
    check_cases(AARCH64, cases, G_N_ELEMENTS(cases));
    check_cases(HEXAGON, (const char *const[][3]){{THROUGH_POINTER, NULL, PROVED}}, 1);
}

#define BINARY(op, type)                                                                           \
    "define " type " @f(" type " %a, " type " %b) {;%r = " op " " type " %a, %b;ret " type " "     \
    "%r;};"
#define MOVES(name)                                                                                \
    "define void @f(ptr %p, ptr %q) {;call void @llvm." name "(ptr %p, ptr %q, i32 12, i1 "        \
    "false);ret void;};"
#define FILLS                                                                                      \
    "define void @f(ptr %p, i8 %a) {;call void @llvm.memset(ptr %p, i8 %a, i32 300, i1 "           \
    "false);ret void;};"

Test(code_calls, the_routines_of_the_runtime_do_what_they_are_named_for) {
    const char *const cases[][3] = {
        {BINARY("sdiv", "i32"), NULL, PROVED},
        {BINARY("urem", "i64"), NULL, PROVED},
        {BINARY("fdiv", "double"), NULL, PROVED},
        {BINARY("frem", "float"), NULL, PROVED},
        {BINARY("sdiv", "i32"), "jump __hexagon_udivsi3", UNRUN},
        {BINARY("and", "i32"),
         "allocframe(#8); r2 = and(r0,r1); memw(r29+#0) = r2; call "
         "__hexagon_udivsi3; r0 = memw(r29+#0); dealloc_return",
         UNRUN},
        {FILLS, NULL, PROVED},
        {FILLS, "r2 = #301; jump memset", UNRUN},
        {FILLS, "jump memset", UNRUN},
        {MOVES("memcpy"), "r2 = #12; jump memcpy", PROVED},
        {MOVES("memmove"), "r2 = #12; jump memmove", PROVED},
        {MOVES("memmove"), "r2 = #12; jump memcpy", UNRUN},
    };
    check_cases(HEXAGON, cases, G_N_ELEMENTS(cases));
}

#define THREE_WORDS                                                                                \
    "define {i32, i32, i16} @f(i32 %a) {;%r = insertvalue {i32, i32, i16} {i32 1, i32 0, i16 3}, " \
    "i32 %a, 1;ret {i32, i32, i16} %r;};"
#define FIRST_AND_LAST "memw(r0+#0) = #1; memh(r0+#8) = #3; "

#define FILLED_IN "define void @f(ptr sret(i32) %p, i32 %a) {;store i32 %a, ptr %p;ret void;};"

Test(code_calls, aarch64_has_a_register_of_its_own_for_sret) {
    const char *const cases[][3] = {{FILLED_IN, "str w0, [x8]; ret", PROVED},
                                    {FILLED_IN, "str w1, [x0]; ret", "refuted; *"}};
    check_cases(AARCH64, cases, G_N_ELEMENTS(cases));
}

#define BY_VALUE "ptr byval([3 x i32]) align 4 %p"
#define LAST_OF_COPY                                                                               \
    "define i32 @f(i32 %a, " BY_VALUE ") {;%q = getelementptr i8, ptr %p, i32 8;%r = load i32, "   \
    "ptr %q;ret i32 %r;};"
#define PASSES_COPY                                                                                \
    "declare void @g(" BY_VALUE ", i32);define void @f(ptr align 4 %p) {;call void @g(" BY_VALUE   \
    ", i32 1);ret void;};"

Test(code_calls, a_copy_lies_on_the_stack) {
    const char *const cases[][3] = {
        {LAST_OF_COPY, "r0 = memw(r29+#8); jumpr r31", PROVED},
        {LAST_OF_COPY, "r0 = memw(r29+#4); jumpr r31", "refuted; *"},
        {PASSES_COPY, NULL, PROVED},
        {PASSES_COPY, "allocframe(#16); r0 = #1; call g; dealloc_return", UNRUN}};
    check_cases(HEXAGON, cases, G_N_ELEMENTS(cases));
}

Test(code_calls, a_result_in_memory_has_its_own_bytes_and_no_others) {
    const char *const cases[][3] = {
        {THREE_WORDS, FIRST_AND_LAST "memw(r0+#4) = r1; memh(r0+#10) = #9; jumpr r31", PROVED},
        {THREE_WORDS, FIRST_AND_LAST "memw(r0+#4) = r2; jumpr r31", WRONG},
        {THREE_WORDS, FIRST_AND_LAST "memw(r0+#4) = r1; memh(r0+#12) = #9; jumpr r31",
         "unsupported; *beyond the memory for the results; "}};
    check_cases(HEXAGON, cases, G_N_ELEMENTS(cases));
}

// ---- Random prototypes, with llc for the judge

enum { PROTOTYPES = 12, MOST_ARGUMENTS = 12, SECONDS = 30 };

static const char *any_of(Random *random, const char *const *words) {
    return words[random_below(random, g_strv_length((GStrv)words))];
}

static char *random_type(Random *random, const char *const *leaves, uint32_t depth) {
    const uint32_t kind = depth ? random_below(random, 4) : 0;
    if (kind < 2)
        return g_strdup(any_of(random, leaves));
    g_autofree char *first = random_type(random, leaves, depth - 1);
    g_autofree char *second = random_type(random, leaves, depth - 1);
    return kind == 2 ? g_strdup_printf("[%u x %s]", 1 + random_below(random, 4), first)
                     : g_strdup_printf("{%s, %s}", first, second);
}

static const char *random_attribute(Random *random, const char *type) {
    if (*type == '[')
        return any_of(random, ARGS("", "alignstack(8)", "alignstack(16)"));
    return *type == 'i' ? any_of(random, ARGS("", "zeroext", "signext")) : "";
}

// It passes its arguments on in reverse, and returns what it gets.
static void write_function(GString *text, Random *random, const char *const *leaves,
                           uint32_t number) {
    g_autoptr(GString) own = g_string_new(NULL);
    g_autoptr(GString) passed = g_string_new(NULL);
    for (uint32_t i = 1 + random_below(random, MOST_ARGUMENTS); i-- > 0;) {
        g_autofree char *type = random_type(random, leaves, 1);
        g_string_append_printf(own, "%s %s %%a%u%s", type, random_attribute(random, type), i,
                               i ? ", " : "");
        g_autofree char *argument = g_strdup_printf(
            "%s %s %%a%u%s", type, random_attribute(random, type), i, passed->len ? ", " : "");
        g_string_prepend(passed, argument);
    }
    g_autofree char *result = random_type(random, leaves, 2);
    g_string_append_printf(text,
                           "declare %s @g%u(%s)\ndefine %s @f%u(%s) {\n%%r = %s call %s @g%u(%s)\n"
                           "ret %s %%r\n}\n",
                           result, number, passed->str, result, number, own->str,
                           any_of(random, ARGS("", "tail")), result, number, passed->str, result);
}

// FOLDRY_PROTOTYPES asks for a longer run.
static void check_prototypes(const char *triple, const char *name, const char *const *leaves) {
    const char *asked = g_getenv("FOLDRY_PROTOTYPES");
    const uint64_t count = asked ? g_ascii_strtoull(asked, NULL, 10) : PROTOTYPES;
    g_autoptr(GString) text = g_string_new(triple);
    Random random = {15};
    for (uint32_t i = 0; i < count; i++)
        write_function(text, &random, leaves, i);
    const Machine machine = machine_for(target_named(name, NULL), NULL, NULL);
    g_autoptr(Module) module = parse_module(text->str, NULL);
    g_autoptr(GPtrArray) functions = module_functions(module);
    g_autoptr(GPtrArray) definitions = module_function_texts(module);
    g_autoptr(GBytes) assembly = codegen_run(module, &machine, OUTPUT_ASSEMBLY, NULL);
    g_autoptr(Code) code = code_new(&machine, g_bytes_get_data(assembly, NULL));
    g_autoptr(Solver) solver = solver_new();
    for (guint i = 0; i < functions->len; i++) {
        g_auto(CodeVerdict) verdict =
            code_check(code, functions->pdata[i],
                       &(Method){solver, UNDEF_NEVER, DEFAULT_UNROLL, SECONDS}, false);
        g_autofree char *excerpt = code_excerpt(code, function_name(functions->pdata[i]));
        cr_expect_eq(verdict.proof.verdict, VERDICT_PROVED, "%s %s\n%s\n%s", verdict.proof.reason,
                     verdict.proof.counterexample.label, (char *)definitions->pdata[i], excerpt);
    }
}

#define SCALARS "i8", "i16", "i32", "i64", "ptr", "float", "double"

Test(code_calls, random_prototypes_are_laid_out_as_llc_does_on_aarch64) {
    check_prototypes(AARCH64, "aarch64", ARGS(SCALARS, "i1", "half", "<2 x i32>", "<4 x float>"));
}

// llc miscompiles an i1 on the stack.
Test(code_calls, random_prototypes_are_laid_out_as_llc_does_on_hexagon) {
    check_prototypes(HEXAGON, "hexagon", ARGS(SCALARS, "<4 x i8>", "<4 x i16>"));
}
