#include "base/diff.h"

#include <glib.h>
#include <stdbool.h>

enum { CONTEXT = 2 };

typedef struct {
    char mark;
    const char *text;
} Marked;

static GHashTable *set_of(GStrv lines) {
    GHashTable *set = g_hash_table_new(g_str_hash, g_str_equal);
    for (; *lines; lines++)
        g_hash_table_add(set, *lines);
    return set;
}

static GArray *mark_lines(GStrv old, GStrv new) {
    g_autoptr(GHashTable) old_set = set_of(old);
    g_autoptr(GHashTable) new_set = set_of(new);
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(Marked));
    while (*old || *new) {
        const bool is_same = *old && *new && g_str_equal(*old, *new);
        const bool is_added = !*old || (*new && g_hash_table_contains(new_set, *old) &&
                                        !g_hash_table_contains(old_set, *new));
        const Marked line = is_same    ? (Marked){' ', *old}
                            : is_added ? (Marked){'+', *new}
                                       : (Marked){'-', *old};
        g_array_append_val(lines, line);
        old += line.mark != '+';
        new += line.mark != '-';
    }
    return lines;
}

static bool is_near_change(const GArray *lines, guint index) {
    for (guint i = MAX(index, CONTEXT) - CONTEXT; i < MIN(index + CONTEXT + 1, lines->len); i++)
        if (g_array_index(lines, Marked, i).mark != ' ')
            return true;
    return false;
}

char *text_diff(const char *before, const char *after) {
    g_auto(GStrv) old = g_strsplit(before, "\n", -1);
    g_auto(GStrv) new = g_strsplit(after, "\n", -1);
    g_autoptr(GArray) lines = mark_lines(old, new);
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < lines->len; i++) {
        const Marked *line = &g_array_index(lines, Marked, i);
        if (*line->text && is_near_change(lines, i))
            g_string_append_printf(out, "%c%s\n", line->mark, line->text);
        else if (*line->text && !g_str_has_suffix(out->str, "...\n"))
            g_string_append(out, "...\n");
    }
    return g_string_free(out, FALSE);
}
