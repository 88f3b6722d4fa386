// Input that is foreign, damaged or past a limit, and what the fuzzers found. docs/input.md lists
// the limits.
#include "support/support.h"

#include "enum/family.h"
#include "rules/format.h"

#include <glib/gstdio.h>
#include <unistd.h>

TestSuite(input, .init = enter_scratch, .fini = leave_scratch);

#define FAMILY_HEADER "Format: foldry-family 1\nFamily: f\nTypes generic: i8\n"
#define PATTERN "%r = add %a, %b\n"
#define TARGET_HEADER "Format: foldry-target 1\nTarget: t\nTriple: t\nCpu: c\nFeatures: f\n"

static const char PAIR[] = "target triple = \"aarch64\"\n"
                           "define i8 @src(i8 %x) {\n%r = mul i8 %x, 2\nret i8 %r\n}\n"
                           "define i8 @tgt(i8 %x) {\n%r = shl i8 %x, 1\nret i8 %r\n}\n";

// In `line`, `#` stands for its number from 0, and `^` for the next.
static char *repeated(const char *head, const char *line, uint32_t count, const char *tail) {
    GString *text = g_string_new(head);
    for (uint32_t i = 0; i < count; i++) {
        for (const char *at = line; *at; at++) {
            if (*at == '#' || *at == '^')
                g_string_append_printf(text, "%u", i + (*at == '^'));
            else
                g_string_append_c(text, *at);
        }
    }
    return g_string_free(g_string_append(text, tail), FALSE);
}

static void put_repeated(const char *path, const char *head, const char *line, uint32_t count,
                         const char *tail) {
    g_autofree char *text = repeated(head, line, count, tail);
    put_file(path, text);
}

static void expect_end(Output result, int status, const char *message) {
    g_auto(Output) output = result;
    cr_assert_eq(output.status, status, "%s: %s%s", message, output.out, output.err);
    assert_contains(status == 2 ? output.err : output.out, message);
}

// ---- Files

Test(input, every_command_names_a_file_that_it_cannot_use) {
    const char *const commands[][4] = {
        {"verify", "-j1", "--json"},
        {"audit", "-j1", "--passes=dce"},
        {"superopt", "-j1", "--json"},
        {"rewrite", "-o", "-"},
        {"compile", "-o", "-"},
        {"emit", "-o", "-"},
        {"synth", "--output=-", "--family"},
    };
    cr_assert(g_file_set_contents("caf\xC3\xA9 16", "\xFF\xFE;\0\r\0\n\0", 8, NULL));
    put_file("empty", "");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        const char *const *words = commands[i];
        expect_end(FOLDRY(words[0], words[1], words[2], "empty"), 2, "the file is empty");
        expect_end(run_program(ARGS("env", "LC_ALL=C", FOLDRY_PROGRAM, words[0], words[1], words[2],
                                    "caf\xC3\xA9 16")),
                   2, ": caf\xC3\xA9 16:");
    }
}

Test(input, a_folder_and_a_huge_file_are_refused) {
    expect_end(FOLDRY("superopt", "."), 2, ".: cannot read: Is a directory");
    put_file("huge.ll", "");
    cr_assert_eq(truncate("huge.ll", (off_t)1 << 32), 0);
    expect_end(FOLDRY("verify", "huge.ll"), 2, "huge.ll: larger than the limit of 1 GiB");
}

// ---- IR

Test(input, bitcode_that_is_cut_short_is_called_so) {
    put_file("a.ll", PAIR);
    run_successfully(ARGS(FOLDRY_PROGRAM, "rewrite", "a.ll", "-o", "a.bc"));
    expect_end(FOLDRY("verify", "a.bc"), 0, "src: proved");
    cr_assert_eq(truncate("a.bc", 400), 0);
    expect_end(FOLDRY("verify", "a.bc"), 2, "the bitcode is cut short");
}

Test(input, a_long_line_is_not_quoted_whole) {
    put_repeated("a.ll", "", "{\"key\": 1}, ", 10000, "");
    g_auto(Output) output = FOLDRY("verify", "a.ll");
    assert_contains(output.err, "a.ll:1:1: error: expected top-level entity");
    cr_assert_lt(strlen(output.err), 2100);
}

Test(input, brackets_nest_to_the_limit_and_do_not_count_in_strings_or_comments) {
    g_autofree char *opened = repeated("%t = type ", "[1 x ", 1024, "i8");
    put_repeated("a.ll", opened, "]", 1024, "");
    expect_end(FOLDRY("rewrite", "a.ll", "-o", "-"), 0, "source_filename");
    put_repeated("a.ll", PAIR, "!# = !{!\"(\"} ; (\n", 2000, "");
    expect_end(FOLDRY("verify", "a.ll"), 0, "src: proved");
    put_repeated("a.ll", "\n%t = type ", "[1 x ", 1025, "");
    expect_end(FOLDRY("verify", "a.ll"), 2, "a.ll:2: brackets are nested more than 1024 deep");
}

Test(input, a_chain_that_overflows_llvms_stack_is_bad_input) {
    put_repeated("a.ll", "!chain = !{!0}\n", "!# = !{!^}\n", 40000, "!40000 = !{}\n");
    expect_end(run_program(ARGS("prlimit", "--stack=1000000", FOLDRY_PROGRAM, "verify", "a.ll")), 2,
               "a.ll: LLVM gave up: out of stack");
}

Test(input, a_function_past_a_limit_is_unsupported) {
    static const char HEAD[] = "define void @tgt(ptr %p0) {\nret void\n}\n"
                               "define void @src(ptr %p0) {\n";
    put_repeated("a.ll", HEAD, "%p^ = freeze ptr %p#\n", 20001, "ret void\n}\n");
    expect_end(FOLDRY("verify", "a.ll"), 3, "a function of more than 20000 instructions");
    put_repeated("a.ll", HEAD, "%p^ = load ptr, ptr %p#\n", 300, "ret void\n}\n");
    expect_end(FOLDRY("verify", "a.ll"), 3, "pointers into more than 256 objects");
}

static void expect_back_end_cause(const char *script, const char *cause) {
    put_file("a.ll", PAIR);
    put_file("llc", script);
    cr_assert_eq(g_chmod("llc", 0755), 0);
    expect_end(
        run_program(ARGS("env", "FOLDRY_LLC=./llc", FOLDRY_PROGRAM, "compile", "a.ll", "-o", "-")),
        2, cause);
}

Test(input, a_back_end_failure_gives_the_cause_and_not_what_came_first) {
    expect_back_end_cause("#!/bin/sh\necho 'warning: a' >&2; echo 'error: b' >&2; exit 1\n",
                          "a.ll: the back end failed: error: b");
    expect_back_end_cause("#!/bin/sh\necho 'PLEASE submit a bug report' >&2; kill -KILL $$\n",
                          "a.ll: the back end failed: it crashed (Killed)");
}

// ---- Rules, families and targets

static void expect_family_refused(const char *text, const char *message) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Family) family =
        family_parse("f", text, strlen(text), target_named("generic", NULL), &error);
    cr_assert_null(family, "%s", message);
    assert_contains(error->message, message);
}

Test(input, a_family_past_a_limit_is_refused) {
    const struct {
        const char *head, *line;
        uint32_t count;
        const char *tail, *message;
    } cases[] = {
        {FAMILY_HEADER "For A B C D E F: ", "# # # # # # |", 99,
         "a a a a a a\nFor G: 1|2|3|4|5|6|7|8|9\nFor H: $G|$G|$G|$G|$G|$G|$G|$G|$G\n"
         "For I: $H|$H|$H|$H|$H|$H|$H|$H\nFor J: $I|$I|$I|$I\nPattern: $A$J\n",
         "f:9: the 'For' lines make more than 250000 repeats"},
        {FAMILY_HEADER "For A: |\n", "For A: $A$A$A$A$A$A$A$A\n", 12, "Pattern: $A\n",
         "the 'For' lines expand to too much text"},
        {FAMILY_HEADER "For A: a\n", "For A: $A\n", 16, "Pattern: $A\n", "uses more than 16 'For'"},
        {FAMILY_HEADER, "For A: a\n", 8193, "", "f:8196: more than 8192 'For' lines"},
        {FAMILY_HEADER "Pattern: p\n", "Types t#: i8\n", 4096, "", "has more than 4096 lines"},
        {FAMILY_HEADER "Pattern: p\n%v0 = C1\n", "%v^ = add %v#, %v#\n", 30, "",
         "f:13: written out, this constant has more than 256 terms"},
        {FAMILY_HEADER "Pattern: p\n%r = add %a, ", "(", 65, "", "nested more than 64 deep"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text =
            repeated(cases[i].head, cases[i].line, cases[i].count, cases[i].tail);
        expect_family_refused(text, cases[i].message);
    }
}

Test(input, a_family_ignores_no_list_of_types) {
    expect_family_refused(FAMILY_HEADER "Types generic: i16\nPattern: p\n" PATTERN,
                          "f:4: 'Types generic:' is given twice");
    expect_family_refused(FAMILY_HEADER "Pattern: p\nTypes aarch46: i8\n" PATTERN,
                          "f:5: unknown target 'aarch46'");
}

static void expect_printed(const char *body, const char *expected) {
    g_autofree char *text = g_strconcat(RULES_HEADER("generic") "Name: n\nTypes: i8\n", body, NULL);
    g_autoptr(GPtrArray) rules = parse_rules(text);
    g_autoptr(GString) printed = rules_print(target_named("generic", NULL), rules, "");
    assert_contains(printed->str, expected);
    g_ptr_array_unref(parse_rules(printed->str));
}

Test(input, a_printed_rule_reads_back) {
    expect_printed("%s = add %1, %r\n%t = sub %s, %r\n=>\n%t = %1\n",
                   "  %2 = add %1, %r\n  %3 = sub %2, %r\n=>\n  %4 = %1\n");
}

static void expect_target_refused(const char *text, const char *message) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Target) target = target_parse("t", text, &error);
    cr_assert_null(target, "%s", message);
    assert_contains(error->message, message);
}

Test(input, a_record_that_cannot_be_used_is_refused) {
    expect_target_refused(TARGET_HEADER "Registers: r\nTypes: i32, i6\n",
                          "t:7: a register has a stated number of lanes of 8, 16, 32 or 64 bits");
}
