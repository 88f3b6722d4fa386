#include "emit/names.h"

#include <string.h>

typedef struct {
    Columns *columns;
    GHashTable *numbers; // of the parts, by their text
    // What the reader has at each position, from the last name that was so long.
    uint32_t parts[MAX_NAME_PARTS];
    uint32_t known_count;
} NameWriter;

static void start_part(Columns *columns) {
    columns_append(columns, PART_START, &(uint32_t){columns_row_count(columns, CHARACTERS)}, 1);
}

static uint32_t intern_part(NameWriter *writer, const char *text, size_t length) {
    g_autofree char *key = g_strndup(text, length);
    gpointer known = NULL;
    if (g_hash_table_lookup_extended(writer->numbers, key, NULL, &known))
        return GPOINTER_TO_UINT(known);
    const uint32_t part = g_hash_table_size(writer->numbers);
    g_hash_table_insert(writer->numbers, g_steal_pointer(&key), GUINT_TO_POINTER(part));
    for (size_t i = 0; i < length; i++)
        columns_append(writer->columns, CHARACTERS, &(uint32_t){(unsigned char)text[i]}, 1);
    start_part(writer->columns);
    return part;
}

// A part ends before a hyphen or a dot, but the last that there is room for takes all the rest.
static void add_name(NameWriter *writer, const char *rest) {
    uint32_t changes = 0;
    uint32_t count = 0;
    for (; *rest; count++) {
        const size_t length =
            count + 1 < MAX_NAME_PARTS ? 1 + strcspn(rest + 1, "-.") : strlen(rest);
        const uint32_t part = intern_part(writer, rest, length);
        if (count >= writer->known_count || writer->parts[count] != part) {
            changes |= 1U << count;
            writer->parts[count] = part;
            columns_append(writer->columns, NEW_PARTS, &part, 1);
        }
        rest += length;
    }
    writer->known_count = MAX(writer->known_count, count);
    changes |= 1U << count;
    columns_append(writer->columns, NAME_CHANGES,
                   &(uint32_t){columns_intern(writer->columns, CHANGES, &changes, 1)}, 1);
}

void names_write(Columns *columns, const GPtrArray *names) {
    g_autoptr(GHashTable) numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    NameWriter writer = {.columns = columns, .numbers = numbers};
    start_part(columns);
    for (guint i = 0; i < names->len; i++) {
        if (i % NAMES_PER_RESTART == 0) {
            writer.known_count = 0;
            columns_append(columns, RESTART_PARTS,
                           &(uint32_t){columns_row_count(columns, NEW_PARTS)}, 1);
        }
        add_name(&writer, names->pdata[i]);
    }
}
