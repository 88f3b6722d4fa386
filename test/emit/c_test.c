#include "support/support.h"

TestSuite(emit, .init = enter_scratch, .fini = leave_scratch);

static const char HOST[] =
    "#include \"tables.h\"\n#include <stdio.h>\n"
    "static void inspect(void *c, FoldryValue v, FoldryView *view) {\n"
    "  view->type.bits = 8; view->opcode = v == 1 ? FOLDRY_OP_XOR : FOLDRY_OP_OPAQUE;\n"
    "  view->operands[0] = view->operands[1] = 2;\n}\n"
    "static FoldryValue constant(void *c, FoldryType t, uint64_t value) { return 100 + value; }\n"
    "int main(void) {\n  FoldryHost host = {0, inspect, 0, 0, constant, 0, 0, 0, 0, 0};\n  "
    "FoldryRewrite "
    "r;\n  "
    "char name[99];\n"
    "  if (!foldry_rewrite(foldry_generic_tables, &host, 1, &r)) return 1;\n"
    "  foldry_name(foldry_generic_tables, FOLDRY_NAMES_RULES, r.rule, name, sizeof name);\n"
    "  printf(\"%d %s\", (int)r.value, name);\n  return 0;\n}\n";

#define HOSTILE_NAME "a */ int x = \"/* ?\?/ \xC3\xA9 \\"

Test(emit, tables_work_in_another_host_and_names_stay_text) {
    put_file("a.rules", RULES_HEADER("generic") "Name: " HOSTILE_NAME
                                                "\nTypes: i8\n%r = xor %a, %a\n=>\n%r = 0\n");
    put_file("host.c", HOST);
    run_successfully(ARGS(FOLDRY_PROGRAM, "emit", "a.rules", "--format", "c", "-o", "tables.c"));
    run_successfully(
        ARGS("cc", "-std=c99", "-Wall", "-Werror", "host.c", "tables.c", "-o", "host"));
    g_auto(Output) output = run_program(ARGS("./host"));
    cr_assert_str_eq(output.out, "100 " HOSTILE_NAME);
}

Test(emit, the_matcher_and_the_shipped_tables_link_with_no_library) {
    run_successfully(ARGS(FOLDRY_PROGRAM, "emit", SOURCE_DIR "/rules", "-o", "tables.c"));
    for (const char *const *triple =
             ARGS("--target=aarch64-none-elf", "--target=hexagon-unknown-linux-musl");
         *triple; triple++) {
        run_successfully(ARGS("clang-22", *triple, "-std=c99", "-O2", "-ffreestanding", "-Wall",
                              "-Wextra", "-Wpedantic", "-Werror", "-c", "tables.c"));
        run_successfully(ARGS("ld.lld-22", "-e", "foldry_rewrite",
                              "--defsym=one=foldry_aarch64_tables",
                              "--defsym=two=foldry_hexagon_tables", "tables.o"));
    }
}

Test(emit, keeps_the_types_that_are_asked_for_and_gives_each_opcode_its_meaning) {
    put_file("a.rules",
             RULES_HEADER("aarch64") "Name: scalar\nTypes: i32, i64\n%p = icmp slt %a, 0\n%r = "
                                     "sext %p\n=>\n%r = a64.asr %a, width - 1\n"
                                     "Name: vector\nTypes: <2 x i32>\n%p = icmp slt %a, 0\n%r = "
                                     "sext %p\n=>\n%r = neon.sshr %a, width - 1\n");
    run_successfully(
        ARGS(FOLDRY_PROGRAM, "emit", "a.rules", "--types", "i8, i64", "-o", "tables.c"));
    g_autofree char *source = get_file("tables.c");
    assert_contains(source, "Types: i64\n");
    assert_lacks(source, "Name: vector");
    g_autofree char *header = get_file("tables.h");
    assert_contains(header,
                    "* Operands: %a, C1\n     *   %r = ashr %a, C1 */\n    FOLDRY_OP_A64_ASR");
    g_auto(Output) none = FOLDRY("emit", "a.rules", "--types", "i8", "-o", "tables.c");
    assert_contains(none.err, "no rule has any of these types");
}

// Each register and immediate is its own position. Only the assembler knows whether an entry is an
// instruction.
Test(emit, lists_assembly_that_the_assembler_takes) {
    put_file("list.c", "#include \"tables.h\"\n#include <stdio.h>\n"
                       "static const FoldryAssembly LIST[] = FOLDRY_AARCH64_ASSEMBLY;\n"
                       "int main(void) { for (size_t i = 0; i < sizeof LIST / sizeof *LIST; i++)\n"
                       "  if (LIST[i].opcode != FOLDRY_OP_NEON_UMLAL || LIST[i].tied == 0)\n"
                       "    printf(\"%s // %d\\n\", LIST[i].text, LIST[i].traits); }\n");
    run_successfully(
        ARGS(FOLDRY_PROGRAM, "emit", SOURCE_DIR "/rules", "--target", "aarch64", "-o", "tables.c"));
    run_successfully(ARGS("cc", "-std=c99", "-Wall", "-Wextra", "-Werror", "list.c", "-o", "list"));
    g_auto(Output) list = run_program(ARGS("./list"));
    assert_contains(list.out, "\numlal v%0.8h, v%2.8b, v%3.8b // 0\n");
    assert_contains(list.out, "\numlal2 v%0.8h, v%2.16b, v%3.16b // 1024\n");
    assert_contains(list.out, "\nrshrn2 v%0.16b, v%2.8h, #%3 // 1024\n");
    g_autoptr(GRegex) operand = g_regex_new("%(\\d)", 0, 0, NULL);
    g_autofree char *code = g_regex_replace(operand, list.out, -1, 0, "\\1", 0, NULL);
    g_auto(Output) assembled = run_with_input(
        ARGS("llvm-mc-22", "-triple=aarch64", "-mattr=+fullfp16,+dotprod,+i8mm,+rdm"), code);
    cr_assert_str_empty(assembled.err, "%s", assembled.err);
}

Test(emit, a_prefix_that_begins_like_the_default_is_put_in_once) {
    const char rules[] = SOURCE_DIR "/rules/masked-mem.hexagon.rules";
    for (const char *const *prefix = ARGS("FoldryHvx", "FOLDRY_HVX"); *prefix; prefix++) {
        run_successfully(ARGS(FOLDRY_PROGRAM, "emit", rules, "--prefix", *prefix, "-o", "a.c"));
        g_autofree char *header = get_file("a.h");
        g_autofree char *declaration = g_strdup_printf("int %s_rewrite(", *prefix);
        assert_contains(header, declaration);
    }
}

Test(emit, two_prefixes_build_without_warnings_as_c_and_cxx_and_link_together) {
    const char rules[] = SOURCE_DIR "/rules/masked-mem.hexagon.rules";
    run_successfully(ARGS(FOLDRY_PROGRAM, "emit", rules, "--prefix", "one", "-o", "one.c"));
    run_successfully(ARGS(FOLDRY_PROGRAM, "emit", rules, "--prefix", "two", "-o", "two.c"));
    put_file("main.c",
             "#include \"one.h\"\n#include \"two.h\"\n#include \"one.h\"\nint main(void) {\n"
             "  OneType a = {8, 0};\n  TwoType b = {8, 0};\n  return a.bits != b.bits || "
             "ONE_OP_HVX_VMEM_UNLESS < 256 ||\n"
             "    !one_tables_are_readable(one_hexagon_tables) || "
             "!two_tables_are_readable(two_hexagon_tables);\n}\n");
    const char *const compilers[][3] = {{"gcc", "-xc", "-std=c99"},
                                        {"clang-22", "-xc", "-std=c99"},
                                        {"g++", "-xc++", "-std=c++11"},
                                        {"clang++-22", "-xc++", "-std=c++11"}};
    for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++) {
        run_successfully(ARGS(compilers[i][0], compilers[i][1], compilers[i][2], "-O1",
                              "-ffreestanding", "-Wall", "-Wextra", "-Wpedantic", "-Wconversion",
                              "-Werror", "-c", "one.c", "two.c"));
        run_successfully(ARGS("cc", "main.c", "one.o", "two.o", "-o", "main"));
        run_successfully(ARGS("./main"));
    }
    g_auto(Output) output = FOLDRY("emit", rules, "--prefix", "a b", "-o", "three.c");
    assert_contains(output.err, "'a b' is not a letter followed by");
    put_file("mine.h", "int mine;\n");
    g_auto(Output) blocked = FOLDRY("emit", rules, "-o", "mine.c");
    assert_contains(blocked.err, "mine.h: is in the way");
    run_successfully(ARGS(FOLDRY_PROGRAM, "emit", rules, "-o", "one.c"));
}
