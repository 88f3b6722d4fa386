#include "export/opcodes.h"

#include "lift/assembler.h"
#include "target/intrinsic.h"
#include "target/syntax.h"

#include <string.h>

// ---- Hexagon, whose instructions have the names and operands of their intrinsics

static int32_t word_of(Bits lane, uint32_t bits) {
    uint32_t word = 0;
    for (uint32_t shift = 0; shift < WORD_BITS; shift += bits)
        word |= (uint32_t)(lane & bits_mask(bits)) << shift;
    return (int32_t)word;
}

static char *by_intrinsic(const Record *record, Type t, const Bits *scalars) {
    const char *intrinsic = record->intrinsics[width_index(t)];
    if (!intrinsic || record->field_bits || strchr(record->syntax, '#'))
        return NULL;
    g_autofree char *name = g_strdelimit(g_strdup(strchr(intrinsic, '.') + 1), ".", '_');
    GString *text = g_string_new("(");
    g_string_append(text, name);
    for (uint8_t i = 0; i < record->signature.arity; i++) {
        g_string_append(text, i ? ", " : " ");
        if (record_takes_scalar(record, i))
            g_string_append_printf(
                text, "(A2_tfrsi %d)",
                word_of(scalars[i], record->repeats_scalar ? t.bits : WORD_BITS));
        else
            g_string_append(text, REGISTER_NAMES[i]);
    }
    return g_string_free(g_string_append_c(text, ')'), FALSE);
}

// ---- AArch64, whose assembler tells. The register of an operand is its position.

static char *instance_of(const Target *target, const Record *record, Type t, const Bits *scalars) {
    g_autoptr(GArray) ways = syntax_write_out_on_masks(target, record, t);
    if (ways->len == 0)
        return NULL;
    GString *text = g_string_new(g_array_index(ways, WrittenSyntax, 0).text);
    for (uint8_t i = 0; i <= record->signature.arity; i++) {
        g_autofree char *position = g_strdup_printf("%u", i);
        g_autofree char *number =
            g_strdup_printf("%" G_GUINT64_FORMAT, i < MAX_OPERANDS ? (uint64_t)scalars[i] : 0);
        g_string_replace(text, REGISTER_NAMES[i], position, 0);
        g_string_replace(text, IMMEDIATE_NAMES[i], number, 0);
    }
    return g_string_free(text, FALSE);
}

// The first operand that it lists is the result.
static char *as_assembled(const Target *target, const char *instance) {
    g_auto(Process) assembler = {0};
    g_autoptr(GRegex) field = g_regex_new(
        "MCInst #\\d+ (\\w+)|Reg:[DQ](\\d)\\b|Imm:(-?\\d+)|MCOperand (?!Reg:[DQ]\\d\\b|Imm)", 0, 0,
        NULL);
    if (!assembler_run(&assembler, target, target->cpu, target->features, instance, "-show-inst",
                       "-", NULL) ||
        !assembler.succeeded)
        return NULL;
    g_autoptr(GString) text = g_string_new("(");
    g_autoptr(GMatchInfo) match = NULL;
    uint32_t count = 0;
    for (g_regex_match(field, assembler.output->str, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL), count++) {
        const int group = g_match_info_get_match_count(match) - 1;
        g_autofree char *value = g_match_info_fetch(match, group);
        if (group == 0 || (group == 2 && *value - '0' > MAX_OPERANDS))
            return NULL;
        if (count != 1)
            g_string_append_printf(text, "%s%s",
                                   count == 0   ? ""
                                   : count == 2 ? " "
                                                : ", ",
                                   group == 2 ? REGISTER_NAMES[*value - '0'] : value);
    }
    return g_strconcat(text->str, ")", NULL);
}

char *opcode_pattern(const Target *target, const Record *record, Type t, const Bits *scalars,
                     GHashTable *known) {
    if (record->has_words || target->has_packets)
        return by_intrinsic(record, t, scalars);
    char *instance = instance_of(target, record, t, scalars);
    if (!instance)
        return NULL;
    gpointer pattern = NULL;
    if (!g_hash_table_lookup_extended(known, instance, NULL, &pattern))
        g_hash_table_insert(known, g_strdup(instance), pattern = as_assembled(target, instance));
    g_free(instance);
    return g_strdup(pattern);
}

// `movi` has a bit for each byte of 64 bits.
char *opcode_pattern_of_splat(const Target *target, Type t, Bits value) {
    if (target->has_packets)
        return value ? g_strdup_printf("(V6_lvsplatw (A2_tfrsi %d))", word_of(value, t.bits))
                     : g_strdup("(V6_vd0)");
    const bool is_whole = t.lanes * t.bits == 128;
    if (value == 0 || value == bits_mask(t.bits))
        return g_strdup_printf("(%s %d)", is_whole ? "MOVIv2d_ns" : "MOVID", value ? UINT8_MAX : 0);
    return t.bits == CHAR_BIT
               ? g_strdup_printf("(%s %d)", is_whole ? "MOVIv16b_ns" : "MOVIv8b_ns", (int)value)
               : NULL;
}
