#include "ir/type.h"

#include <string.h>

enum { MAX_LISTED_BITS = 64 };

bool type_double_lanes(Type *type) {
    const uint32_t factor = type_lanes_per_t(*type);
    if (factor == 4 || (!factor && 2 * type_lane_count(*type) > MAX_LANES))
        return false;
    type->lanes = (uint16_t)(factor == 1   ? LANES_OF_2T
                             : factor == 2 ? LANES_OF_4T
                                           : 2 * type_lane_count(*type));
    return true;
}

bool type_halve_lanes(Type *type) {
    const uint32_t factor = type_lanes_per_t(*type);
    if (factor == 1 || (!factor && type_lane_count(*type) % 2))
        return false;
    type->lanes = (uint16_t)(factor == 2   ? LANES_OF_T
                             : factor == 4 ? LANES_OF_2T
                                           : type->lanes / 2);
    return true;
}

void type_print(GString *out, Type type) {
    const bool is_vector = type.lanes != 0 && type.lanes != LANES_OF_T;
    if (type.lanes == ANY_LANES)
        g_string_append(out, "<N x ");
    else if (type_lanes_per_t(type) > 1)
        g_string_append_printf(out, "<%uN x ", type_lanes_per_t(type));
    else if (is_vector)
        g_string_append_printf(out, "<%s%u x ", type_is_scalable(type) ? "vscale x " : "",
                               type.lanes);
    if (type_is_relative(type))
        g_string_append_c(out, "HWT"[type.bits - BITS_OF_H]);
    else
        g_string_append_printf(out, "i%u", type.bits);
    if (is_vector)
        g_string_append_c(out, '>');
}

static bool scan_char(const char **text, char expected) {
    const char *at = *text + strspn(*text, " \t");
    if (*at != expected)
        return false;
    *text = at + 1;
    return true;
}

static bool scan_count(const char **text, uint32_t most, uint16_t *count) {
    char *end = NULL;
    const guint64 number = g_ascii_strtoull(*text, &end, 10);
    *text = end;
    *count = (uint16_t)number;
    return number >= 1 && number <= most;
}

static bool scan_lanes(const char **text, uint16_t *lanes) {
    *lanes = ANY_LANES;
    if (scan_char(text, 'N'))
        return true;
    if (!scan_count(text, MAX_LANES, lanes))
        return false;
    if (!scan_char(text, 'N'))
        return true;
    const uint16_t factor = *lanes;
    *lanes = factor == 2 ? LANES_OF_2T : LANES_OF_4T;
    return factor == 2 || factor == 4;
}

static bool scan_length(const char **text, Type *type) {
    const char *at = *text + strspn(*text, " \t");
    if (!g_str_has_prefix(at, "vscale"))
        return scan_lanes(text, &type->lanes);
    *text = at + strlen("vscale");
    type->kind = TYPE_SCALABLE;
    return scan_char(text, 'x') && scan_count(text, MAX_LANES / MAX_SVE_VSCALE, &type->lanes);
}

static bool scan_bits(const char **text, Type *type) {
    for (uint16_t i = 0; i < 3 && type_lanes_per_t(*type); i++) {
        type->bits = BITS_OF_H + i;
        if (scan_char(text, "HWT"[i]))
            return true;
    }
    return scan_char(text, 'i') && g_ascii_isdigit(**text) &&
           scan_count(text, MAX_BITS, &type->bits);
}

bool type_scan(const char **text, Type *type) {
    const char *at = *text;
    Type found = type_int(0);
    const bool is_vector = scan_char(&at, '<');
    if ((is_vector && (!scan_length(&at, &found) || !scan_char(&at, 'x'))) ||
        !scan_bits(&at, &found) || (is_vector && !scan_char(&at, '>')))
        return false;
    *text = at;
    *type = found;
    return true;
}

bool type_list_parse(const char *text, TypeList *list, GError **error) {
    list->count = 0;
    do {
        const char *start = text + strspn(text, " \t");
        Type type;
        if (!type_scan(&text, &type) || type_lanes_per_t(type))
            return fail(error, "expected a type such as i32 or <4 x i32>, found '%s'", start);
        if (type.bits > MAX_LISTED_BITS)
            return fail(error, "a listed type has lanes of at most %d bits", MAX_LISTED_BITS);
        if (list->count == MAX_LISTED_TYPES)
            return fail(error, "more than %d types", MAX_LISTED_TYPES);
        list->types[list->count++] = type;
    } while (scan_char(&text, ','));
    return *text == '\0' || fail(error, "expected ',' before '%s'", text);
}

bool type_list_read(const Line *line, TypeList *list, GError **error) {
    g_autoptr(GError) cause = NULL;
    return type_list_parse(line->text, list, &cause) ||
           line_fail(line, error, "%s", cause->message);
}

void type_list_print(GString *out, const TypeList *list) {
    for (uint32_t i = 0; i < list->count; i++) {
        g_string_append(out, i ? ", " : "");
        type_print(out, list->types[i]);
    }
}

bool type_list_has(const TypeList *list, Type type) {
    for (uint32_t i = 0; i < list->count; i++) {
        Type listed = list->types[i];
        if (listed.lanes == ANY_LANES && type.lanes != 0)
            listed = type_scaled_like(type_vector(type.lanes, listed.bits), type);
        if (type_equal(listed, type))
            return true;
    }
    return false;
}

bool type_list_add(TypeList *list, Type type) {
    if (type_list_has(list, type))
        return true;
    if (list->count == MAX_LISTED_TYPES)
        return false;
    list->types[list->count++] = type;
    return true;
}

uint32_t type_list_index(const TypeList *list, Type type) {
    uint32_t index = 0;
    while (index < list->count && !type_equal(list->types[index], type))
        index++;
    return index;
}
