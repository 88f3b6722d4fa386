// The meanings of x86's intrinsics against the instructions, as QEMU runs them.
#include "support/support.h"

TestSuite(x86, .init = enter_scratch, .fini = leave_scratch);

enum { VECTOR_BITS = 256, VECTOR_BYTES = VECTOR_BITS / CHAR_BIT, ROUNDS = 4 };
enum { COUNT_IN_VECTOR = 1, COUNT_IN_WORD = 2 };

// The widths of the lanes of the result and of the operands, or how a count is given.
static const struct {
    const char *name;
    uint32_t bits[4];
} INTRINSICS[] = {
    {"psll.w", {16, 16, COUNT_IN_VECTOR}},
    {"psrl.q", {64, 64, COUNT_IN_VECTOR}},
    {"psra.d", {32, 32, COUNT_IN_VECTOR}},
    {"pslli.q", {64, 64, COUNT_IN_WORD}},
    {"psrli.d", {32, 32, COUNT_IN_WORD}},
    {"psrai.w", {16, 16, COUNT_IN_WORD}},
    {"psllv.d.256", {32, 32, 32}},
    {"psrlv.q.256", {64, 64, 64}},
    {"psrav.d.256", {32, 32, 32}},
    {"pavg.b", {8, 8, 8}},
    {"pmulh.w", {16, 16, 16}},
    {"pmulhu.w", {16, 16, 16}},
    {"pmul.hr.sw", {16, 16, 16}},
    {"pmadd.wd", {32, 16, 16}},
    {"pmadd.ub.sw", {16, 8, 8}},
    {"psad.bw", {64, 8, 8}},
    {"psign.b", {8, 8, 8}},
    {"phadd.sw", {16, 16, 16}},
    {"phsub.sw", {16, 16, 16}},
    {"phadd.d", {32, 32, 32}},
    {"phsub.w", {16, 16, 16}},
    {"packsswb", {8, 16, 16}},
    {"packusdw", {16, 32, 32}},
    {"pshuf.b", {8, 8, 8}},
    {"pblendvb", {8, 8, 8, 8}},
};

static void append_vector(GString *text, Random *random, uint32_t lanes, uint32_t bits) {
    g_string_append_printf(text, "<%u x i%u> <", lanes, bits);
    for (uint32_t i = 0; i < lanes; i++) {
        const Bits lane =
            random_below(random, 3) ? bits_random(random, bits) : random_below(random, 70);
        g_string_append_printf(text, "%si%u %" G_GINT64_FORMAT, i ? ", " : "", bits,
                               (int64_t)bits_signed(lane & bits_mask(bits), bits));
    }
    g_string_append_c(text, '>');
}

// Leaves the result's bytes in `%r`.
static char *random_call(Random *random, size_t index) {
    const uint32_t *bits = INTRINSICS[index].bits;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%%v = call <%u x i%u> @llvm.x86.avx2.%s(", VECTOR_BITS / bits[0],
                    bits[0], INTRINSICS[index].name);
    for (size_t i = 1; i < G_N_ELEMENTS(INTRINSICS[index].bits) && bits[i]; i++) {
        const uint32_t count = random_below(random, bits[0] + bits[0] / 4);
        g_string_append(text, i > 1 ? ", " : "");
        if (bits[i] == COUNT_IN_WORD)
            g_string_append_printf(text, "i32 %u", count);
        else if (bits[i] == COUNT_IN_VECTOR)
            g_string_append_printf(text, "<%u x i%u> %%count", VECTOR_BITS / 2 / bits[0], bits[0]);
        else
            append_vector(text, random, VECTOR_BITS / bits[i], bits[i]);
        g_autofree char *cast =
            g_strdup_printf("%%count = bitcast <2 x i64> <i64 %u, i64 1> to <%u x i%u>\n", count,
                            VECTOR_BITS / 2 / bits[0], bits[0]);
        g_string_prepend(text, bits[i] == COUNT_IN_VECTOR ? cast : "");
    }
    g_string_append_printf(text, ")\n%%r = bitcast <%u x i%u> %%v to <32 x i8>\n",
                           VECTOR_BITS / bits[0], bits[0]);
    return g_string_free(text, FALSE);
}

#define SYSTEM_CALL(number, first, second, third)                                                  \
    "call i64 asm sideeffect \"syscall\", "                                                        \
    "\"={rax},{rax},{rdi},{rsi},{rdx},~{rcx},~{r11},~{memory}\""                                   \
    "(i64 " number ", i64 " first ", ptr " second ", i64 " third ")\n"

// The program writes the bytes of each result.
static Output run_calls(const GPtrArray *calls) {
    g_autoptr(GString) program = g_string_new("@out = global <32 x i8> zeroinitializer\n");
    for (guint i = 0; i < calls->len; i++)
        g_string_append_printf(
            program,
            "define void @f%u() {\n%sstore <32 x i8> %%r, ptr @out\n" SYSTEM_CALL(
                "1", "1", "@out", "32") "ret void\n}\n",
            i, (const char *)calls->pdata[i]);
    g_string_append(program, "define void @_start() \"stackrealign\" {\n");
    for (guint i = 0; i < calls->len; i++)
        g_string_append_printf(program, "call void @f%u()\n", i);
    put_file("a.ll",
             g_string_append(program, SYSTEM_CALL("60", "0", "null", "0") "unreachable\n}\n")->str);
    run_successfully(
        ARGS("llc-22", "-O0", "-mtriple=x86_64-linux", "-mattr=+avx2", "-filetype=obj", "a.ll"));
    run_successfully(ARGS("ld.lld-22", "a.o", "-o", "a"));
    return run_program(ARGS("env", "-u", "QEMU_RESERVED_VA", "qemu-x86_64", "-cpu", "max", "a"));
}

static Verdict verdict_for(const char *call, const char *bytes, char error) {
    g_autoptr(GString) pair = g_string_new(NULL);
    g_string_printf(pair,
                    "define <32 x i8> @src() {\n%sret <32 x i8> %%r\n}\n"
                    "define <32 x i8> @tgt() {\nret <32 x i8> <",
                    call);
    for (size_t i = 0; i < VECTOR_BYTES; i++)
        g_string_append_printf(pair, "%si8 %d", i ? ", " : "",
                               (signed char)(bytes[i] ^ (i ? 0 : error)));
    return verdict_of_pair(g_string_append(pair, ">\n}\n")->str, UNDEF_WHOLE);
}

Test(x86, each_meaning_is_that_of_the_instruction) {
    Random random = {86};
    g_autoptr(GPtrArray) calls = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < ROUNDS * G_N_ELEMENTS(INTRINSICS); i++)
        g_ptr_array_add(calls, random_call(&random, i % G_N_ELEMENTS(INTRINSICS)));
    g_auto(Output) ran = run_calls(calls);
    cr_assert_eq(ran.out_size, (size_t)calls->len * VECTOR_BYTES, "%s", ran.err);
    for (size_t i = 0; i < calls->len; i++) {
        const char *call = calls->pdata[i];
        const char *bytes = ran.out + i * VECTOR_BYTES;
        cr_expect_eq(verdict_for(call, bytes, 0), VERDICT_PROVED, "%s", call);
        if (i < G_N_ELEMENTS(INTRINSICS))
            cr_expect_eq(verdict_for(call, bytes, 1), VERDICT_REFUTED, "%s", call);
    }
}
