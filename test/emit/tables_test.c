// The size of the tables, and what their layout has to hold.
#include "emit/tables.h"
#include "rewrite/layout.h"
#include "support/support.h"

TestSuite(tables, .init = enter_scratch, .fini = leave_scratch);

enum { BUDGET = 64 * 1024 };

static const char SHIPPED[] = SOURCE_DIR "/rules";

// Code, constants and unwinding tables.
static guint64 compiled_size(const char *level) {
    run_successfully(ARGS("gcc", level, "-c", "tables.c"));
    g_auto(Output) output = run_program(ARGS("size", "tables.o"));
    cr_assert_eq(output.status, 0, "%s", output.err);
    char *rest = strchr(output.out, '\n');
    const guint64 text = g_ascii_strtoull(rest, &rest, 10);
    cr_assert_gt(text, 0, "%s", output.out);
    return text + g_ascii_strtoull(rest, NULL, 10);
}

Test(tables, those_for_scalars_on_aarch64_compile_to_64_kib) {
    g_auto(Output) output = FOLDRY("emit", SHIPPED, "--target", "aarch64", "--types", "i32,i64",
                                   "--json", "-o", "tables.c");
    g_autoptr(json_t) lines = json_lines(output.out);
    const json_int_t bytes = json_integer_value(json_object_get(json_array_get(lines, 0), "bytes"));
    cr_assert(bytes > 0 && bytes <= BUDGET, "%s", output.out);
    for (const char *const *level = ARGS("-O2", "-Os"); *level; level++) {
        const guint64 size = compiled_size(*level);
        cr_expect_leq(size, BUDGET, "%" G_GUINT64_FORMAT " bytes at %s", size, *level);
    }
}

// It selects in `sext (slt %a, 0)`, beside an addition of vectors.
static const char HOST[] =
    "#include \"small.h\"\n#include \"large.h\"\n#include <stdio.h>\n#include <stdlib.h>\n"
    "static const SmallView CODE[] = {{0}, {0, 0, {32, 0}, 1}, {SMALL_OP_CONSTANT, 0, {32, 0}},\n"
    "  {SMALL_OP_SLT, 0, {1, 0}, 1, 0, {1, 2}}, {SMALL_OP_SEXT, 0, {32, 0}, 1, 0, {3}},\n"
    "  {0, 0, {32, 4}, 2}, {SMALL_OP_ADD, 0, {32, 4}, 1, 0, {5, 5}}};\n"
    "static void inspect(void *c, SmallValue v, SmallView *view) { *view = CODE[v]; }\n"
    "static int can_build(void *c, const SmallInstruction *i) { return 1; }\n"
    "static SmallValue build(void *c, const SmallInstruction *i) { return i->operands[1]; }\n"
    "static SmallValue constant(void *c, SmallType t, uint64_t value) { return value; }\n"
    "static void place(void *c, SmallValue v) {}\n"
    "static void replace(void *c, SmallValue a, SmallValue b) { printf(\"%d:%d \", (int)a, "
    "(int)b); }\n"
    "int main(void) {\n  const SmallHost host = {0, inspect, can_build, build, constant};\n"
    "  const SmallValue values[] = {3, 4, 6};\n  const size_t size = small_scratch_size(3);\n"
    "  const SmallBlock block = {values, 3, 0, 0, malloc(size), size, place, replace};\n"
    "  small_select(small_aarch64_tables, &host, &block);\n"
    "  printf(\"%u %d\", small_estimate(small_aarch64_tables, &host, &block) / SMALL_TURN,\n"
    "         small_tables_are_readable(large_aarch64_tables));\n  return 0;\n}\n";

Test(tables, the_rewriter_beside_them_has_the_features_that_are_asked_for) {
    put_file(
        "a.rules",
        RULES_HEADER("generic") "Name: n\nTypes: i32, <4 x i32>\n"
                                "%p = icmp slt %a, 0\n%r = sext %p\n=>\n%r = ashr %a, width - 1\n");
    put_file("host.c", HOST);
    run_successfully(ARGS(FOLDRY_PROGRAM, "emit", "a.rules", "--target=aarch64", "--types=i32",
                          "--prefix=small", "-o", "small.c"));
    run_successfully(ARGS(FOLDRY_PROGRAM, "emit", "a.rules", "--target=aarch64", "--prefix=large",
                          "-o", "large.c"));
    run_successfully(ARGS("cc", "-c", "large.c", "host.c"));
    // What is replaced and by how much it is shifted, the turns, and whether it reads the others.
    const char *const cases[][2] = {{"-DNOTHING", "4:31 1 0"},
                                    {"-DSMALL_FEATURES=0xFF", "4:31 2 1"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        run_successfully(ARGS("c++", "-xc++", "-Wall", "-Wextra", "-Wconversion", "-Werror",
                              cases[i][0], "-fsyntax-only", "small.c"));
        run_successfully(ARGS("cc", "-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Wconversion",
                              "-Werror", cases[i][0], "small.c", "large.o", "host.o", "-o",
                              "host"));
        g_auto(Output) output = run_program(ARGS("./host"));
        cr_expect_str_eq(output.out, cases[i][1]);
    }
}

// `xor %a, constant`, of which 1 is the root.
static void inspect_xor(void *context, FoldryValue value, FoldryView *view) {
    *view = (FoldryView){value == 1   ? FOLDRY_OP_XOR
                         : value == 3 ? FOLDRY_OP_CONSTANT
                                      : FOLDRY_OP_OPAQUE,
                         .type = {32, 0}, .use_count = 1, .constant = *(const uint64_t *)context,
                         .operands = {2, 3}};
}

static FoldryValue constant(void *context, FoldryType type, uint64_t value) {
    (void)context, (void)type;
    return value;
}

static int can_build(void *context, const FoldryInstruction *instruction) {
    (void)context, (void)instruction;
    return 1;
}

// Once all is matched, the constant of the `xor` goes on to number what is built.
static FoldryValue build(void *context, const FoldryInstruction *instruction) {
    (void)instruction;
    return ++*(uint64_t *)context;
}

Test(tables, keep_two_freezes_of_a_value_apart_and_build_each_once) {
    g_autoptr(GPtrArray) rules = parse_rules(RULES_HEADER(
        "aarch64") "Name: n\nTypes: i32\n%r = xor %a, 100\n=>\n"
                   "%x = freeze %a\n%y = freeze %a\n%s = a64.add %x, %y\n%r = a64.add %s, %x\n");
    g_autoptr(Tables) tables = tables_build(target_named("aarch64", NULL), rules, NULL);
    uint64_t number = 100;
    const FoldryHost host = {&number, inspect_xor, can_build, build};
    FoldryRewrite rewrite;
    cr_assert(foldry_rewrite(tables_words(tables), &host, 1, &rewrite));
    cr_assert_eq(rewrite.value, 104);
}

// The rules need not be true to be looked up.
Test(tables, hold_more_rules_than_16_bits_can_count) {
    enum { COUNT = 70000 };
    g_autoptr(GString) text = g_string_new(RULES_HEADER("generic"));
    for (uint32_t i = 0; i < COUNT; i++)
        g_string_append_printf(text, "Name: rule-%u\nTypes: i32\n%%r = xor %%a, %u\n=>\n%%r = %u\n",
                               i, i, 3 * i);
    g_autoptr(GPtrArray) rules = parse_rules(text->str);
    g_autoptr(Tables) tables = tables_build(target_named("generic", NULL), rules, NULL);
    for (uint64_t operand = COUNT - 1; operand > 0; operand /= 3) {
        const FoldryHost host = {&operand, inspect_xor, .constant = constant};
        FoldryRewrite rewrite;
        cr_assert(foldry_rewrite(tables_words(tables), &host, 1, &rewrite));
        cr_assert_eq(rewrite.value, 3 * operand);
        char name[16];
        foldry_name(tables_words(tables), FOLDRY_NAMES_RULES, rewrite.rule, name, sizeof name);
        cr_assert_str_eq(name, ((const Rule *)rules->pdata[operand])->name);
    }
}

Test(tables, give_back_each_name_whole_or_cut_to_fit) {
    g_autoptr(GString) text = g_string_new(RULES_HEADER("generic"));
    for (uint32_t i = 0; i < 3 * NAMES_PER_RESTART; i++) {
        g_string_append_printf(text, "Name: %u", i / 2);
        for (uint32_t part = 0; part < i * 7 % (MAX_NAME_PARTS + 10); part++)
            g_string_append(text,
                            (const char *[]){"-a", ".b", "-", "-\xC3\xA9"}[(part + i / 5) % 4]);
        g_string_append_printf(text, "%s\nTypes: i32\n%%r = xor %%a, %u\n=>\n%%r = 0\n",
                               i % 2 ? "." : "", i);
    }
    g_autoptr(GPtrArray) rules = parse_rules(text->str);
    g_autoptr(Tables) tables = tables_build(target_named("generic", NULL), rules, NULL);
    const uint32_t *words = tables_words(tables);
    cr_assert_eq(foldry_name_count(words, FOLDRY_NAMES_RULES), rules->len);
    cr_assert_eq(foldry_name_count(words, FOLDRY_NAMES_INSTRUCTIONS), 0);
    for (guint i = 0; i < rules->len; i++) {
        const char *expected = ((const Rule *)rules->pdata[i])->name;
        cr_assert_eq(foldry_name(words, FOLDRY_NAMES_RULES, i, NULL, 0), strlen(expected));
        for (size_t size = 1; size <= strlen(expected) + 2; size++) {
            g_autofree char *name = g_malloc(size);
            g_autofree char *cut = g_strndup(expected, size - 1);
            cr_assert_eq(foldry_name(words, FOLDRY_NAMES_RULES, i, name, size), strlen(expected));
            cr_assert_str_eq(name, cut);
        }
    }
}

static void put_records(const char *path, uint32_t first, uint32_t end) {
    g_autoptr(GString) text = g_string_new("Format: foldry-target 3\nTarget: aarch64\n");
    for (uint32_t i = first; i < end; i++)
        g_string_append_printf(
            text, "Instruction: my.op%u\nTypes: i32\nOperands: %%a\n%%r = xor %%a, %u\n", i, i);
    put_file(path, text->str);
}

// One file cannot have so many.
static Output emit_with_instructions(uint32_t count) {
    put_records("a.target", 0, count / 2);
    put_records("b.target", count / 2, count);
    g_autoptr(GString) rules = g_string_new(RULES_HEADER("aarch64"));
    for (uint32_t i = 0; i < count; i++)
        g_string_append_printf(
            rules, "Name: n%u\nTypes: i32\n%%r = xor %%a, %u\n=>\n%%r = my.op%u %%a\n", i, i, i);
    put_file("a.rules", rules->str);
    return FOLDRY("emit", "a.rules", "--instructions=a.target", "--instructions=b.target",
                  "--no-verify", "-o", "tables.c");
}

Test(tables, refuse_more_instructions_than_an_opcode_can_tell_apart) {
    g_auto(Output) most = emit_with_instructions(MAX_MACHINE_INSTRUCTIONS);
    cr_assert_eq(most.status, 0, "%s", most.err);
    g_auto(Output) more = emit_with_instructions(MAX_MACHINE_INSTRUCTIONS + 1);
    cr_assert_eq(more.status, 2, "%s", more.err);
    assert_contains(more.err, "with this rule, the tables have more than 1792 instructions");
}
