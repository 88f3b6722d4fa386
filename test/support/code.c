#include "support/code.h"

char *summary_of(const json_t *line) {
    static const char *const KEYS[] = {"verdict", "reason", "stray_read", "stray_store", "qemu"};
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(KEYS); i++)
        if (json_object_get(line, KEYS[i]))
            g_string_append_printf(text, "%s; ", json_string_value(json_object_get(line, KEYS[i])));
    return g_string_free(text, FALSE);
}

void expect_summary(Output output, const char *about, const char *expected) {
    g_autoptr(json_t) lines = json_lines(output.out);
    g_autofree char *summary = summary_of(json_array_get(lines, 0));
    cr_expect(g_pattern_match_simple(expected, summary), "%s\nis '%s', not '%s'\n%s", about,
              summary, expected, output.err);
    output_clear(&output);
}

void check_cases(const char *triple, const char *const cases[][3], size_t count) {
    for (size_t i = 0; i < count; i++) {
        g_autoptr(GString) text = g_string_prepend(spelled_out(cases[i][0]), triple);
        g_autofree char *assembly = g_strconcat("f:\n", cases[i][1], "\n", NULL);
        put_file("a.ll", text->str);
        put_file("a.s", assembly);
        expect_summary(
            FOLDRY("audit", "--codegen", "--json", "a.ll", cases[i][1] ? "--asm=a.s" : NULL),
            cases[i][1] ? cases[i][1] : cases[i][0], cases[i][2]);
    }
}
