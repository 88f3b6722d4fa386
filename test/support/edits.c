#include "support/edits.h"

static void append_side(GString *pair, const Edit *edit, Side side) {
    const char *parameters = strchr(edit->signature, '(');
    g_autofree char *both = g_strdup_printf(
        "define %.*s@%s%s {;%s;};", (int)(parameters - edit->signature), edit->signature,
        side == SIDE_SOURCE ? "src" : "tgt", parameters, edit->body);
    g_autoptr(GRegex) choice = g_regex_new("\\[\\[(.*?)\\|(.*?)\\]\\]", 0, 0, NULL);
    g_autofree char *own =
        g_regex_replace(choice, both, -1, 0, side == SIDE_SOURCE ? "\\1" : "\\2", 0, NULL);
    g_string_append(pair, own);
}

GString *edit_text(const char *prelude, const Edit *edit) {
    g_autoptr(GString) pair = g_string_new(prelude);
    append_side(pair, edit, SIDE_SOURCE);
    append_side(pair, edit, SIDE_TARGET);
    return spelled_out(pair->str);
}

void check_edits(const char *prelude, const Edit *edits, size_t count) {
    for (const Edit *edit = edits; edit < edits + count; edit++) {
        g_autoptr(GString) text = edit_text(prelude, edit);
        const Verdict verdict = verdict_of_pair(text->str, UNDEF_WHOLE);
        cr_expect_eq(verdict, edit->verdict, "verdict %d for: %s { %s }", verdict, edit->signature,
                     edit->body);
    }
}
