#include "support/support.h"

static const DocumentFormat FORMAT = {"sample", 2, ARGS("Item")};

static char *error_of(const char *text, size_t size) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Document) document = document_parse("f", text, size, &FORMAT, &error);
    cr_assert_null(document, "accepted: %s", text);
    return g_strdup(error->message);
}

Test(document, repeats_a_stanza_for_each_choice_of_the_names_it_mentions) {
    const char text[] =
        "Format: sample 1\r\nFor A B: a 1 | b 2\r\nFor C: x, y | z\r\nFor UNUSED: p | q\r\n"
        "Item: $A$B ; note\r\n\t$C\r\n";
    g_autoptr(Document) document = document_parse("f", text, strlen(text), &FORMAT, NULL);
    cr_assert_eq(document->stanza_count, 4);
    cr_assert_str_eq(document->stanzas[0].lines[1].text, "x, y");
    cr_assert_str_eq(document->stanzas[3].lines[0].text, "b2");
    cr_assert_eq(document->stanzas[3].lines[1].number, 6);
}

Test(document, a_choice_may_mention_an_earlier_loop_or_a_bar) {
    const char text[] = "Format: sample 1\nFor A: x | y\nFor B: \\| | $A$A\nItem: $B\n";
    g_autoptr(Document) document = document_parse("f", text, strlen(text), &FORMAT, NULL);
    const char *const items[] = {"|", "xx", "yy"};
    cr_assert_eq(document->stanza_count, G_N_ELEMENTS(items));
    for (size_t i = 0; i < G_N_ELEMENTS(items); i++)
        cr_expect_str_eq(document->stanzas[i].lines[0].text, items[i]);
}

Test(document, names_the_line_and_the_cause) {
    const char *const cases[][2] = {
        {"", "f:1: the file is empty; expected 'Format: sample 2'"},
        {"\n\nFormat: other 1", "f:3: expected 'Format: sample 2'"},
        {"Format: sample 3", "f:1: 'sample 3' needs a newer Foldry"},
        {"Format: sample 1\nItem: $X", "f:2: no 'For' line above defines $X"},
        {"Format: sample 1\nFor X: $X\nItem: $X", "f:3: no 'For' line above defines $X"},
        {"Format: sample 1\nFor A B: a", "f:2: the choice 'a' needs 2"},
        {"Format: sample 1\nItem: caf\xE9", "f:2: not UTF-8"},
        {"Format: sample 1\rItem: a", "f:1: stray carriage return"},
        {"; note\rFormat: sample 1\rItem: a", "f:1: stray carriage return"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *message = error_of(cases[i][0], strlen(cases[i][0]));
        assert_contains(message, cases[i][1]);
    }
    g_autofree char *utf16 = error_of("F\0o\0r\0", 6);
    assert_contains(utf16, "not UTF-8");
}
