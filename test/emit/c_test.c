#include "support/support.h"

TestSuite(emit, .init = enter_scratch, .fini = leave_scratch);

static const char HOST[] =
    "#include \"foldry/foldry.h\"\n#include <stdio.h>\nextern const uint32_t "
    "foldry_generic_tables[];\n"
    "static void inspect(void *c, FoldryValue v, FoldryView *view) {\n"
    "  view->type.bits = 8; view->opcode = v == 1 ? FOLDRY_OP_XOR : FOLDRY_OP_OPAQUE;\n"
    "  view->operands[0] = view->operands[1] = 2;\n}\n"
    "static FoldryValue constant(void *c, FoldryType t, uint64_t value) { return 100 + value; }\n"
    "int main(void) {\n  FoldryHost host = {0, inspect, 0, 0, constant, 0, 0, 0};\n  FoldryRewrite "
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
    run_successfully(ARGS("cc", "-std=c99", "-Wall", "-Werror", "-I", SOURCE_DIR "/include",
                          "host.c", "tables.c", SOURCE_DIR "/src/rewrite/match.c", "-o", "host"));
    g_auto(Output) output = run_program(ARGS("./host"));
    cr_assert_str_eq(output.out, "100 " HOSTILE_NAME);
}

Test(emit, the_matcher_and_the_shipped_tables_link_with_no_library) {
    run_successfully(ARGS(FOLDRY_PROGRAM, "emit", SOURCE_DIR "/rules", "-o", "tables.c"));
    for (const char *const *triple =
             ARGS("--target=aarch64-none-elf", "--target=hexagon-unknown-linux-musl");
         *triple; triple++) {
        run_successfully(ARGS("clang-22", *triple, "-std=c99", "-O2", "-ffreestanding", "-Wall",
                              "-Wextra", "-Wpedantic", "-Werror", "-I", SOURCE_DIR "/include", "-c",
                              "tables.c", SOURCE_DIR "/src/rewrite/match.c"));
        run_successfully(ARGS("ld.lld-22", "-e", "foldry_rewrite",
                              "--defsym=one=foldry_aarch64_tables",
                              "--defsym=two=foldry_hexagon_tables", "tables.o", "match.o"));
    }
}
