#include "fuzz.h"

#include <string.h>

void check_refusal(bool was_accepted, const GError *error, const char *text, size_t size) {
    g_assert_true(was_accepted == (error == NULL));
    if (!error)
        return;
    guint64 line_count = 1;
    for (size_t i = 0; i < size; i++)
        line_count += text[i] == '\n';
    g_assert_true(g_str_has_prefix(error->message, FUZZ_PATH ":"));
    const guint64 line = g_ascii_strtoull(error->message + strlen(FUZZ_PATH ":"), NULL, 10);
    g_assert_true(line >= 1 && line <= line_count);
    g_assert_true(g_utf8_validate(error->message, -1, NULL));
}
