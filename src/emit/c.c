#include "emit/c.h"

#include "emit/assembly.h"
#include "foldry/foldry.h"
#include "rewrite/layout.h"
#include "rules/format.h"

#include <string.h>

enum { WORDS_PER_LINE = 8 };

extern const EmbeddedFile REWRITER_HEADERS[], REWRITER_SOURCES[];

// Rule names are users' text. Only characters that can neither end a comment nor form a trigraph
// or a line splice are written as they are.
static void append_comment(GString *out, const char *text) {
    g_string_append(out, "    /* ");
    for (const char *at = text; *at; at++) {
        if (*at == '\n')
            g_string_append(out, at[1] ? "\n     * " : "");
        else if (g_ascii_isprint(*at) && !strchr("*?\\", *at))
            g_string_append_c(out, *at);
        else
            g_string_append_printf(out, "\\x%02X", (unsigned char)*at);
    }
    g_string_append(out, " */\n");
}

// Its operands and meaning. Each record that this calls joins `records`, unless it is there.
static void append_record(GString *out, const Target *target, const Record *record,
                          GPtrArray *records) {
    g_autoptr(GString) text = g_string_new(record->signature.name);
    if (*record->syntax)
        g_string_append_printf(text, ": %s", record->syntax);
    g_string_append_printf(text, "\n%s", record->definition);
    append_comment(out, text->str);
    g_auto(GStrv) words = g_strsplit_set(record->definition, " \n", -1);
    for (GStrv word = words; *word; word++) {
        const Record *called = target_record_named(target, *word);
        if (called && !g_ptr_array_find(records, called, NULL))
            g_ptr_array_add(records, (gpointer)called);
    }
}

static void append_opcodes(GString *out, const Tables *tables, const char *prefix) {
    g_autofree char *upper = g_ascii_strup(prefix, -1);
    if (tables->instructions->len == 0)
        return;
    g_autoptr(GPtrArray) records = g_ptr_array_copy(tables->instructions, NULL, NULL);
    g_string_append(
        out,
        "\n/* The machine instructions that the host is asked to build, each with its assembly, "
        "its\n"
        " * operands in order, and its meaning, whose last line is the result. An operand has the\n"
        " * instruction's `rule_type`, T, unless a type stands before it. W has lanes twice as "
        "wide,\n"
        " * and H half as wide. An operand named C1 or C2 is a constant. */\nenum {\n");
    for (guint i = 0; i < tables->instructions->len; i++) {
        const Record *record = tables->instructions->pdata[i];
        g_autofree char *name = g_strdelimit(g_ascii_strup(record->signature.name, -1), ".", '_');
        append_record(out, tables->target, record, records);
        g_string_append_printf(out, "    %s_OP_%s = %u%s\n", upper, name, FOLDRY_OP_MACHINE + i,
                               i + 1 < tables->instructions->len ? "," : "");
    }
    g_string_append(out, "};\n");
    if (records->len > tables->instructions->len)
        g_string_append(out, "\n/* These have no opcode, but the meanings above use them. */\n");
    for (guint i = tables->instructions->len; i < records->len; i++)
        append_record(out, tables->target, records->pdata[i], records);
    assembly_append(out, tables, upper);
}

static void append_section(GString *out, const Tables *tables, const Section *section,
                           uint32_t end) {
    g_autoptr(GString) text = g_string_new(section->title);
    if (section->rule)
        rule_print(section->rule, text);
    append_comment(out, text->str);
    for (uint32_t i = section->start; i < end; i++) {
        const uint32_t column = (i - section->start) % WORDS_PER_LINE;
        g_string_append_printf(out, "%s0x%X,%s", column ? " " : "    ", tables_words(tables)[i],
                               column + 1 == WORDS_PER_LINE || i + 1 == end ? "\n" : "");
    }
}

static void append_declaration(GString *out, const Tables *tables, const char *prefix) {
    g_string_append_printf(out, "\nextern const uint32_t %s_%s_tables[];\n", prefix,
                           tables->target->name);
}

static void append_words(GString *out, const Tables *tables, const char *prefix) {
    g_string_append_printf(out, "\nconst uint32_t %s_%s_tables[] = {\n", prefix,
                           tables->target->name);
    for (guint i = 0; i < tables->sections->len; i++) {
        const Section *section = &g_array_index(tables->sections, Section, i);
        append_section(out, tables, section,
                       i + 1 < tables->sections->len ? section[1].start : tables->words->len);
    }
    g_string_append(out, "};\n");
}

GString *tables_to_c(const Tables *tables) {
    GString *out = g_string_new(GENERATED_NOTICE "#include <stdint.h>\n");
    append_declaration(out, tables, "foldry");
    append_words(out, tables, "foldry");
    return out;
}

// ---- With the rewriter

bool prefix_is_valid(const char *prefix) {
    return g_regex_match_simple("\\A[A-Za-z][A-Za-z0-9_]*\\z", prefix, G_REGEX_RAW, 0);
}

static gboolean append_prefix(const GMatchInfo *match, GString *out, gpointer data) {
    const char *prefix = data;
    g_autofree char *found = g_match_info_fetch(match, 0);
    g_autofree char *upper = g_ascii_strup(prefix, -1);
    if (g_str_equal(found, "foldry"))
        g_string_append(out, prefix);
    else if (g_str_equal(found, "FOLDRY"))
        g_string_append(out, upper);
    else if (g_str_equal(found, "Foldry"))
        g_string_append_printf(out, "%c%s", *upper, prefix + 1);
    return FALSE;
}

// Without the lines that include its neighbours, which stand above it. In one pass, as the prefix
// may itself begin like a name of the rewriter.
static void append_renamed(GString *out, const EmbeddedFile *file, const char *prefix) {
    g_autoptr(GRegex) pattern =
        g_regex_new("^#include \".*\\n|\\b(foldry(?=_)|FOLDRY(?=_)|Foldry(?=[A-Z]))",
                    G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *text =
        g_regex_replace_eval(pattern, file->text, -1, 0, 0, append_prefix, (gpointer)prefix, NULL);
    g_string_append(out, text);
}

// After the headers that it includes, but for those that are `written`.
static void append_with_headers(GString *out, const EmbeddedFile *file, GHashTable *written,
                                const char *prefix) {
    for (const EmbeddedFile *header = REWRITER_HEADERS; header->name; header++) {
        g_autofree char *line = g_strdup_printf("#include \"%s.h\"", header->name);
        if (strstr(file->text, line) && g_hash_table_add(written, (gpointer)header))
            append_with_headers(out, header, written, prefix);
    }
    append_renamed(out, file, prefix);
}

GString *drop_in_header(const GPtrArray *tables, const char *prefix) {
    g_autofree char *upper = g_ascii_strup(prefix, -1);
    GString *out = g_string_new(GENERATED_NOTICE);
    append_renamed(out, embedded_find(REWRITER_HEADERS, "foldry"), prefix);
    g_string_append_printf(out,
                           "\n#ifndef %s_TABLES_H\n#define %s_TABLES_H\n\n#ifdef "
                           "__cplusplus\nextern \"C\" {\n#endif\n",
                           upper, upper);
    for (guint i = 0; i < tables->len; i++) {
        append_declaration(out, tables->pdata[i], prefix);
        append_opcodes(out, tables->pdata[i], prefix);
    }
    return g_string_append(out, "\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n");
}

GString *drop_in_source(const GPtrArray *tables, const char *prefix) {
    GString *out = drop_in_header(tables, prefix);
    uint32_t features = 0;
    for (guint i = 0; i < tables->len; i++)
        features |= tables_words(tables->pdata[i])[HEADER_FEATURES];
    g_autofree char *settings =
        g_strdup_printf("#define FOLDRY_INTERNAL static\n"
                        "#ifndef FOLDRY_FEATURES\n#define FOLDRY_FEATURES %u\n#endif\n",
                        features);
    append_renamed(out, &(EmbeddedFile){.text = settings}, prefix);
    g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL);
    for (const EmbeddedFile *source = REWRITER_SOURCES; source->name; source++)
        append_with_headers(out, source, written, prefix);
    for (guint i = 0; i < tables->len; i++)
        append_words(out, tables->pdata[i], prefix);
    return out;
}
