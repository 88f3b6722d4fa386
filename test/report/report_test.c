#include "support/support.h"

#include "report/page.h"

#include <glib/gstdio.h>

TestSuite(report, .init = enter_scratch, .fini = leave_scratch);

// ---- Reading a page, which is well-formed XML as well as HTML

typedef struct {
    GString *text;
    GHashTable *ids;
    GPtrArray *links;
} Reading;

static void on_element(GMarkupParseContext *context, const char *name, const char **keys,
                       const char **values, gpointer data, GError **error) {
    (void)context;
    (void)error;
    const Reading *reading = data;
    cr_assert(g_regex_match_simple("^(html|head|meta|title|style|body|header|nav|section|h[123]|p|"
                                   "d[ltd]|div|span|a|b|i|em|small|code|pre|figure|figcaption|"
                                   "table|t[rhd]|details|summary)$",
                                   name, 0, 0),
              "<%s>", name);
    for (; *keys; keys++, values++) {
        cr_assert(g_strv_contains(ARGS("lang", "charset", "http-equiv", "name", "content", "class",
                                       "id", "href", "title", "style", "scope", "open"),
                                  *keys),
                  "%s=", *keys);
        if (g_str_equal(*keys, "id"))
            cr_assert(g_hash_table_add(reading->ids, g_strconcat("#", *values, NULL)));
        if (g_str_equal(*keys, "href"))
            g_ptr_array_add(reading->links, g_strdup(*values));
    }
}

static void on_text(GMarkupParseContext *context, const char *text, gsize size, gpointer data,
                    GError **error) {
    (void)error;
    if (!g_str_equal(g_markup_parse_context_get_element(context), "style"))
        g_string_append_len(((const Reading *)data)->text, text, (gssize)size);
}

// Asserts that the page has only harmless markup, and that each link leads to a place in it.
static char *text_of(const char *html) {
    g_autoptr(GHashTable) ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) links = g_ptr_array_new_with_free_func(g_free);
    Reading reading = {g_string_new(NULL), ids, links};
    static const GMarkupParser PARSER = {.start_element = on_element, .text = on_text};
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&PARSER, 0, &reading, NULL);
    g_autoptr(GError) error = NULL;
    if (g_markup_parse_context_parse(context, html, -1, &error))
        g_markup_parse_context_end_parse(context, &error);
    assert_no_error(error);
    cr_assert(g_utf8_validate(html, -1, NULL));
    cr_assert_not(strstr(html, "url(") || strstr(html, "@import"));
    for (guint i = 0; i < links->len; i++)
        cr_assert(g_hash_table_contains(ids, links->pdata[i]), "%s", (char *)links->pdata[i]);
    return g_string_free(reading.text, FALSE);
}

static char *text_of_file(const char *path) {
    g_autofree char *html = get_file(path);
    return text_of(html);
}

// The counts in a cell of the first table that has the row, as in "1 wrong,2 folded,".
static void assert_cell(const char *html, const char *row, uint32_t column, const char *expected) {
    g_autofree char *pattern =
        g_strdup_printf("\"row\">%s</th>(?><td>.*?</td>){%u}<td>(.*?)</td>", row, column);
    g_auto(GStrv) around = g_regex_split_simple(pattern, html, 0, 0);
    cr_assert(around[1], "no cell %u in row %s", column, row);
    g_autoptr(GRegex) link = g_regex_new("<a [^>]*title=\"(.*?)\">\\d+</a>", 0, 0, NULL);
    g_autofree char *counts = g_regex_replace(link, around[1], -1, 0, "\\1,", 0, NULL);
    cr_assert_str_eq(counts, expected);
}

enum { EQ, NE, UGT, UGE, ULT, ULE, SGT, SGE, SLT };

// ---- The page

static const ReportKind KIND = {"test", "things", {"w", "m", "f", "u", "same"}};

static void add_thing(Report *report, ItemOutcome outcome, ItemCost cost, Op first, Op second,
                      Op third) {
    ReportItem *item = report_add_item(report, "thing", outcome, NULL);
    item->cost = cost;
    compares_add(&item->compares, first);
    compares_add(&item->compares, second);
    compares_add(&item->compares, third);
}

Test(report, counts_each_item_in_its_cells_and_charts_what_is_right) {
    g_autoptr(Report) report = report_new(&KIND, "subject");
    add_thing(report, ITEM_FOLDED, (ItemCost){true, 20, 2, 0}, OP_EQ, OP_ULT, OP_ADD);
    add_thing(report, ITEM_FOLDED, (ItemCost){true, 4, 3, 0}, OP_ULT, OP_EQ, OP_ADD);
    add_thing(report, ITEM_WRONG, (ItemCost){true, 99, 0, 0}, OP_ULT, OP_EQ, OP_FOLT);
    add_thing(report, ITEM_MISSED, (ItemCost){true, 4, 4, 3}, OP_NE, OP_NE, OP_ADD);
    add_thing(report, ITEM_UNCHANGED, (ItemCost){true, 2, 6, 0}, OP_NE, OP_ADD, OP_ADD);
    add_thing(report, ITEM_UNDECIDED, (ItemCost){0}, OP_ADD, OP_ADD, OP_ADD);
    g_autoptr(GString) html = report_page(report);
    g_autofree char *text = text_of(html->str);
    assert_cell(html->str, "ult", EQ, "1 wrong,2 folded,");
    assert_cell(html->str, "ne", NE, "1 missed,");
    assert_cell(html->str, "ne", EQ, "");
    assert_cell(html->str, "alone", NE, "1 unchanged,");
    assert_cell(html->str, "olt", ULT, "1 wrong,");
    assert_contains(text, "15 fewer (50.0%)\nbefore30\nafter15\nif none missed12\n");
    assert_contains(text, "saved\nlonger1\n01\n11\n8 or more1\n");
    assert_contains(text, "in green\nthing20 → 2\nthing4 → 3\n\n");
    assert_contains(text, "No compare 1");
}

Test(report, is_a_page_with_no_items_and_starts_closed_with_thousands) {
    g_autoptr(Report) report = report_new(&KIND, "subject");
    g_autoptr(GString) empty = report_page(report);
    g_autofree char *text = text_of(empty->str);
    assert_contains(text, "There is nothing to chart.");
    for (uint32_t i = 0; i < 1050; i++) {
        g_autofree char *name = g_strdup_printf("rule%u", i);
        report_add_rule(report, name, NULL);
        report_add_firing(report, report_add_item(report, "thing", ITEM_FOLDED, NULL), name);
    }
    g_autoptr(GString) full = report_page(report);
    assert_contains(full->str, "<summary>1001 to 1050</summary>");
    assert_contains(full->str, "<a href=\"#r1049\"><code>rule1049</code></a>");
    assert_lacks(full->str, " open=");
}

// ---- The commands

static const char FAMILY[] =
    "Format: foldry-family 1\nFamily: three\nTypes generic: i8\n"
    "Pattern: folds\n  %p = icmp ult %a, %b\n  %q = icmp eq %a, %b\n  %r = or %p, %q\n"
    "Pattern: stays\n  %p = icmp slt %a, %b\n  %q = icmp slt %c, %d\n  %r = and %p, %q\n"
    "Pattern: single\n  %r = icmp ne %a, %b\n";

Test(report, of_synth_has_each_pattern_and_rule_with_any_number_of_threads) {
    put_file("a.family", FAMILY);
    run_successfully(ARGS(FOLDRY_PROGRAM, "synth", "--family", "a.family", "-o", "a.rules", "-j1",
                          "--report", "one.html"));
    run_successfully(ARGS(FOLDRY_PROGRAM, "synth", "--family", "a.family", "-o", "a.rules", "-j3",
                          "--report", "three.html"));
    g_autofree char *html = get_file("one.html");
    g_autofree char *again = get_file("three.html");
    cr_assert_str_eq(html, again);
    assert_cell(html, "ult", EQ, "1 folded,");
    assert_cell(html, "slt", SLT, "1 missed,");
    assert_cell(html, "alone", NE, "1 missed,");
    assert_contains(html, "<a href=\"#r0\">");
    g_autofree char *text = text_of(html);
    assert_contains(text, "3 → 1Cheaper at i8.");
    assert_contains(text, "3 → 3No cheaper at i8.");
    assert_contains(text, "Types: i8Before  %1 = icmp ult %a, %b\n");
    assert_contains(text, "%r = or %1, %2\nAfter  %r = icmp u");
}

Test(report, of_audit_has_the_wrong_the_missed_and_the_folded) {
    put_file("a.family", FAMILY);
    put_file("bad-opt", "#!/bin/sh\nsed 's/= and /= xor /'\n");
    cr_assert_eq(g_chmod("bad-opt", 0755), 0);
    g_auto(Output) bad = FOLDRY("audit", "--family", "a.family", "--opt", "./bad-opt", "--passes",
                                "any", "--report", "bad.html");
    cr_assert_eq(bad.status, 1, "%s", bad.err);
    g_autofree char *html = get_file("bad.html");
    assert_cell(html, "ult", EQ, "1 missed,");
    assert_cell(html, "slt", SLT, "1 wrong,");
    assert_cell(html, "alone", NE, "1 unchanged,");
    g_autofree char *text = text_of(html);
    assert_contains(text, "leaves 3 instructions where 1 will do");
    assert_contains(text, "Counterexample  the result: source false, target true\n");
    assert_contains(strstr(text, "Afterdefine"), " = xor i1 ");

    run_successfully(ARGS(FOLDRY_PROGRAM, "audit", "--family", "a.family", "--passes",
                          "instcombine", "--report", "real.html"));
    g_autofree char *real = get_file("real.html");
    assert_cell(real, "ult", EQ, "1 folded,");
}

Test(report, is_written_when_something_is_undecided) {
    put_file("a.ll", "define void @gone() {\nret void\n}");
    put_file("b.ll", "define void @other() {\nret void\n}");
    g_auto(Output) output = FOLDRY("audit", "a.ll", "--after", "b.ll", "--report", "a.html");
    cr_assert_eq(output.status, 3, "%s", output.err);
    g_autofree char *text = text_of_file("a.html");
    assert_contains(text, "goneunsupported: a function that has no body afterwards");
}

// The first rule loses on @worse, and the second gains on @better.
static void put_compile_inputs(void) {
    put_file("a.rules",
             RULES_HEADER("aarch64") "Name: above-both\nTypes: i32\n%p = icmp sgt %a, "
                                     "%b\n%q = icmp sgt %a, %c\n%r = and %p, %q\n=>\n"
                                     "%f = freeze %a\n%m = smax %b, %c\n%r = icmp sgt %f, %m\n"
                                     "Name: differing-bits\nTypes: i32\n%o = or %a, %b\n%n = and "
                                     "%a, %b\n%r = sub %o, %n\n=>\n%r = xor %a, %b\n");
    g_autoptr(GString) module = spelled_out(
        "target triple = \"aarch64\";"
        "define available_externally i32 @elsewhere(i32 %a) {;ret i32 %a;};"
        "define i1 @worse(i32 %a, i32 %b) {;%p = icmp sgt i32 %a, %b;%q = icmp sgt i32 %a, 5;"
        "%r = and i1 %p, %q;ret i1 %r;};"
        "define i1 @same(i32 %a) {;%r = icmp eq i32 %a, 77;ret i1 %r;};"
        "define i32 @better(i32 %a, i32 %b) {;%o = or i32 %a, %b;%n = and i32 %a, %b;"
        "%r = sub i32 %o, %n;ret i32 %r;};");
    put_file("a.ll", module->str);
}

Test(report, of_audit_has_all_of_a_function_of_many_megabytes) {
    g_autofree char *name = g_strnfill(1000, 'v');
    g_autoptr(GString) code = g_string_new("define i8 @long(i8 %a) {\n");
    for (uint32_t i = 0; i < 12000; i++)
        g_string_append_printf(code, "  %%%s%u = add i8 %%a, 1\n", name, i);
    g_string_append(code, "  ret i8 42\n}\ndefine i8 @short() {\n  ret i8 43\n}\n");
    put_file("a.ll", code->str);
    run_successfully(
        ARGS(FOLDRY_PROGRAM, "audit", "a.ll", "--passes", "dce", "--report", "a.html"));
    g_autofree char *text = text_of_file("a.html");
    cr_assert(strstr(text, "v11999 = add i8 %a, 1\n  ret i8 42\n}\nAfter"));
    cr_assert(strstr(text, "Beforedefine i8 @short() {\n  ret i8 43\n}\n"));
}

Test(report, of_compile_has_the_assembly_and_changes_no_other_output) {
    put_compile_inputs();
    const char *const cases[][2] = {{"-j2", "1 missed,"}, {"--no-guard", "1 folded,"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Output) plain =
            FOLDRY("compile", "a.ll", "--rules", "a.rules", "--json", "-o", "-", cases[i][0]);
        g_auto(Output) reported = FOLDRY("compile", "a.ll", "--rules", "a.rules", "--json", "-o",
                                         "-", cases[i][0], "--report", "a.html");
        cr_assert_eq(reported.status, 0, "%s", reported.err);
        cr_assert_str_eq(reported.out, plain.out);
        cr_assert_str_eq(reported.err, plain.err);
        g_autofree char *html = get_file("a.html");
        assert_cell(html, "sgt", SGT, cases[i][1]);
        assert_cell(html, "alone", EQ, "1 unchanged,");
        g_autofree char *text = text_of(html);
        assert_contains(text, "better 3 → 1Rules: differing-bitsBeforebetter:\n\torr\t");
        assert_contains(text, "Afterbetter:\n\teor\t");
        assert_contains(text, "Codesame:\n\tcmp\tw0, #77\n");
        assert_contains(text, "elsewhereNo code is generated");
        cr_assert_eq(strstr(text, "Rejectedworse:") != NULL, i == 0);
    }
}

Test(report, no_output_replaces_a_file_that_an_option_names) {
    put_file("mine", "precious");
    const char *const readers[][2] = {
        {"synth", "--family"}, {"audit", "--after"}, {"compile", "--rules"}};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(readers); i++) {
        g_auto(Output) output = FOLDRY(readers[i / 2][0], readers[i / 2][1], "mine",
                                       i % 2 ? "-o" : "--report", "./mine");
        cr_assert_eq(output.status, 2);
        assert_contains(output.err, "would replace the input");
    }
}

Test(report, a_path_that_cannot_be_written_is_refused_before_any_work) {
    put_file("a.ll", "");
    const char *const cases[][2] = {{"no/a.html", "no/a.html: cannot write: No such file"},
                                    {"a.ll/a.html", "a.ll/a.html: cannot write: Not a directory"},
                                    {".", ".: cannot write: it is a folder"},
                                    {"", "--report takes the name of a file"},
                                    {"-", "--report takes the name of a file"},
                                    {"./out", "--report and -o name the same file"},
                                    {"a.ll", "--report would replace the input"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Output) output = FOLDRY(ARGS("synth", "audit", "compile")[i % 3], "a.ll", "-o",
                                       "out", "--report", cases[i][0]);
        cr_assert_eq(output.status, 2);
        assert_contains(output.err, cases[i][1]);
    }
    g_auto(Output) bad_input = FOLDRY("compile", "a.ll", "-o", "out", "--report", "a.html");
    cr_assert_eq(bad_input.status, 2);
    g_auto(Output) left = run_program(ARGS("ls", "-A"));
    cr_assert_str_eq(left.out, "a.ll\n");
}

// ---- Names from the input

// Rule and family files are UTF-8, with a name on one line. Other names may be any bytes.
#define LINE_NAME "<script>\"'&lt %s */ ?\?/ </pre> \\"
#define IR_NAME "<script>\\22'&lt %s */ ?\?/ </pre> \\5C\\0A\\FF"
#define SHOWN_NAME LINE_NAME "\n\xEF\xBF\xBD"
#define FILE_NAME "<script>\"' ?? \\\n\xFF"
#define SHOWN_FILE_NAME "<script>\"' ?? \\\n\xEF\xBF\xBD"

#define FUNCTION(body)                                                                             \
    "define i32 @\"" IR_NAME "\"(i32 %\"" IR_NAME "\", i32 %\"\\FE\", i32 %\"\\FF\") {\n" body     \
    "\nret i32 %r\n}\n"

Test(report, names_stay_text_in_an_audit) {
    put_file(FILE_NAME, FUNCTION("%s = add i32 %\"\\FE\", %\"\\FF\"\n"
                                 "%r = add i32 %s, %\"" IR_NAME "\""));
    put_file("after.ll", FUNCTION("%r = add i32 0, 0"));
    g_auto(Output) output =
        FOLDRY("audit", FILE_NAME, "--after", "after.ll", "--json", "--report", "a.html");
    cr_assert_eq(output.status, 1, "%s", output.err);
    g_autoptr(json_t) lines = json_lines(output.out);
    cr_assert_str_eq(json_field(lines, 0, "name"), SHOWN_NAME);
    cr_assert_str_eq(json_field(lines, 0, "origin"), SHOWN_FILE_NAME);
    const json_t *inputs =
        json_object_get(json_object_get(json_array_get(lines, 0), "counterexample"), "inputs");
    cr_assert_eq(json_object_size(inputs), 3, "%s", output.out);
    cr_assert(json_object_get(inputs, "%" SHOWN_NAME), "%s", output.out);
    g_autofree char *text = text_of_file("a.html");
    assert_contains(text, "foldry audit: " SHOWN_FILE_NAME);
    assert_contains(text, SHOWN_NAME " 2 → 1");
    assert_contains(text, "%" SHOWN_NAME " = ");
}

Test(report, names_stay_text_in_a_compilation_and_in_c) {
    put_file(FILE_NAME ".rules",
             RULES_HEADER("aarch64") "Name: " LINE_NAME
                                     "\nTypes: i32\n%r = udiv %a, %a\n=>\n%r = 1\n");
    put_file(FILE_NAME, FUNCTION("%r = udiv i32 %\"" IR_NAME "\", %\"" IR_NAME "\""));
    g_auto(Output) output = FOLDRY("compile", FILE_NAME, "--target", "aarch64", "--rules",
                                   FILE_NAME ".rules", "-o", "a.o", "--json", "--report", "a.html");
    cr_assert_eq(output.status, 0, "%s", output.err);
    g_autoptr(json_t) lines = json_lines(output.out);
    cr_assert_str_eq(json_field(lines, 0, "name"), SHOWN_NAME);
    const json_t *rules = json_object_get(json_array_get(lines, 0), "rules");
    cr_assert_str_eq(json_string_value(json_array_get(rules, 0)), LINE_NAME);
    g_autofree char *text = text_of_file("a.html");
    assert_contains(text, SHOWN_NAME " 1 → 1Rules: " LINE_NAME "Before");

    run_successfully(ARGS(FOLDRY_PROGRAM, "emit", FILE_NAME ".rules", "-o", FILE_NAME ".c"));
    put_file("main.c", "#include <stdio.h>\nint main(void) {\n  char name[99];\n"
                       "  foldry_name(foldry_aarch64_tables, FOLDRY_NAMES_RULES, 0, name, 99);\n"
                       "  return fputs(name, stdout) < 0;\n}\n");
    cr_assert_eq(g_rename(FILE_NAME ".c", "tables.c"), 0);
    run_successfully(
        ARGS("cc", "-std=c99", "-Wall", "-Werror", "-include", "tables.c", "main.c", "-o", "main"));
    g_auto(Output) printed = run_program(ARGS("./main"));
    cr_assert_str_eq(printed.out, LINE_NAME);
}

Test(report, names_stay_text_in_a_synthesis) {
    put_file(FILE_NAME, "Format: foldry-family 1\nFamily: " LINE_NAME
                        "\nTypes generic: i8\nPattern: p\n  %r = xor %a, %a\n");
    g_auto(Output) output =
        FOLDRY("synth", "--family", FILE_NAME, "-o", "a.rules", "--json", "--report", "a.html");
    cr_assert_eq(output.status, 0, "%s", output.err);
    g_autoptr(json_t) lines = json_lines(output.out);
    cr_assert_str_eq(json_field(lines, 0, "name"), LINE_NAME);
    g_autofree char *text = text_of_file("a.html");
    assert_contains(text, "foldry synth: " LINE_NAME);
}
