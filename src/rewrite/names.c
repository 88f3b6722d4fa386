#include "layout.h"

uint32_t foldry_name_count(const uint32_t *tables, FoldryNames names) {
    return tables[HEADER_NAMES + names + 1] - tables[HEADER_NAMES + names];
}

/* Returns their number. */
static uint32_t read_parts(const uint32_t *tables, uint32_t name, uint32_t *parts) {
    uint32_t next = cell_at(tables, RESTART_PARTS, name / NAMES_PER_RESTART);
    uint32_t count = 0;
    for (uint32_t row = name - name % NAMES_PER_RESTART; row <= name; row++) {
        const uint32_t changes = cell_at(tables, CHANGES, cell_at(tables, NAME_CHANGES, row));
        for (count = 0; changes >> count > 1; count++)
            if (changes >> count & 1)
                parts[count] = cell_at(tables, NEW_PARTS, next++);
    }
    return count;
}

size_t foldry_name(const uint32_t *tables, FoldryNames names, uint32_t index, char *buffer,
                   size_t size) {
    uint32_t parts[MAX_NAME_PARTS];
    const uint32_t count = read_parts(tables, tables[HEADER_NAMES + names] + index, parts);
    size_t length = 0;
    for (uint32_t i = 0; i < count; i++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): a restart sets all */
        const uint32_t end = cell_at(tables, PART_START, parts[i] + 1);
        for (uint32_t at = cell_at(tables, PART_START, parts[i]); at < end; at++, length++)
            if (length < size)
                buffer[length] = (char)cell_at(tables, CHARACTERS, at);
    }
    if (size > 0)
        buffer[length < size ? length : size - 1] = '\0';
    return length;
}
