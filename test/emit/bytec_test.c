// The example compiler, which has only the emitted files.
#include "support/support.h"

TestSuite(bytec, .init = enter_scratch, .fini = leave_scratch);

// Each is also C, on one lane.
static const char *const EXPRESSIONS[] = {"flag(a != 0)",
                                          "mask(a >= b)",
                                          "max(a, b) - min(a, b)",
                                          "(max(a, b) - min(a, b)) ^ max(a, b) ^ min(a, b)",
                                          "mask((a > b) | (a > c))",
                                          "mask((a > b) | (a == b))",
                                          "(a > b) & (c > b) ? a : c - 5",
                                          "mask((a != b) & (a <= c))",
                                          "(a < 3) ^ (b == c) ? flag(a <= b) : a + b"};

static const char DRIVER[] = "#include \"system.h\"\n#define mask(p) (-(p))\n#define flag(p) "
                             "(p)\nvoid f(void *, const void *);\n"
                             "static _Alignas(128) signed char in[3][LANES], out[LANES];\n"
                             "void run(void) {\n  unsigned seed = 1;\n  int wrong = 0;\n  for (int "
                             "round = 0; round < 200; round++) {\n"
                             "    for (int i = 0; i < 3 * LANES; i++)\n"
                             "      seed = seed * 1664525 + 1013904223, ((volatile signed char "
                             "*)in)[i] = (signed char)((int)seed >> (24 + (round & 7)));\n"
                             "    f(out, in);\n    for (int i = 0; i < LANES; i++) {\n      int a "
                             "= in[0][i], b = in[1][i], c = in[2][i];\n"
                             "      wrong |= out[i] != (signed char)(EXPRESSION);\n    }\n  }\n  "
                             "system_call(SYS_EXIT, wrong, 0, 0);\n}\n";

// Returns the lines of assembly, less the register copies that bytec does not coalesce.
static guint run_compiled(const Target *target, const char *expression, const char *option) {
    g_auto(Output) code = run_program(ARGS("./bytec", target->name, expression, option));
    cr_assert_eq(code.status, 0, "%s: %s", expression, code.err);
    put_file("f.s", code.out);
    g_autofree char *driver =
        g_strdup_printf("#define min(x, y) (x < y ? x : y)\n#define max(x, y) (x < y ? y : "
                        "x)\n#define EXPRESSION %s\n#define LANES %d\n%s",
                        expression, target->has_packets ? 128 : 16, DRIVER);
    put_file("driver.c", driver);
    run_successfully(ARGS("clang-22", "-target", target->triple, "-O0", "-w", "-ffreestanding",
                          "-fno-pic", "-I", SOURCE_DIR "/test/qemu", "-c", "driver.c", "f.s",
                          target->has_packets ? "-mv66" : NULL, "-mhvx", "-mhvx-length=128b",
                          "-G0"));
    run_successfully(ARGS("ld.lld-22", "-static", "-e", "run", "driver.o", "f.o", "-o", "guest"));
    g_autofree char *qemu = g_strconcat("qemu-", target->name, NULL);
    g_auto(Output) output = run_program(ARGS(qemu, "./guest"));
    cr_expect_eq(output.status, 0, "%s gives a wrong result:\n%s", expression, code.out);
    g_auto(GStrv) lines = g_strsplit(code.out, "\n", -1);
    guint count = 0;
    for (char **line = lines; *line; line++)
        count += !g_str_has_prefix(*line, "mov v");
    return count;
}

Test(bytec, its_code_runs_right_and_the_rules_save_operations) {
    run_successfully(
        ARGS("sh", "-ec",
             "\"$0\" emit \"$1\"/rules -o tables.c;"
             "cc -std=c11 -Wall -Wextra -Wconversion -Werror -I. \"$1\"/examples/bytec/*.c "
             "tables.c -o bytec",
             FOLDRY_PROGRAM, SOURCE_DIR));
    for (const char *const *name = ARGS("aarch64", "hexagon"); *name; name++) {
        guint plain = 0;
        guint optimized = 0;
        for (size_t i = 0; i < G_N_ELEMENTS(EXPRESSIONS); i++) {
            plain += run_compiled(target_named(*name, NULL), EXPRESSIONS[i], "--plain");
            optimized += run_compiled(target_named(*name, NULL), EXPRESSIONS[i], NULL);
        }
        cr_expect_lt(optimized, plain, "%s", *name);
    }
    // The compares are merged, and the mask of the one has a rule of its own.
    g_auto(Output) two = run_program(ARGS("./bytec", "hexagon", "mask((a > b) | (a == b))"));
    g_auto(Output) one = run_program(ARGS("./bytec", "hexagon", "mask(a >= b)"));
    cr_expect_str_eq(two.out, one.out);
    // This rule is applied by cost, and does not pay where its operands live on.
    g_auto(Output) alone = run_program(ARGS("./bytec", "aarch64", "max(a, b) - min(a, b)"));
    g_auto(Output) shared =
        run_program(ARGS("./bytec", "aarch64", "(max(a, b) - min(a, b)) ^ max(a, b) ^ min(a, b)"));
    assert_contains(alone.out, "sabd");
    assert_lacks(shared.out, "sabd");
    g_auto(Output) output = run_program(ARGS("./bytec", "aarch64", "a > b"));
    assert_contains(output.err, "expected a number, not a condition");
}
