#include "lift/listing.h"

#include <string.h>

enum { MAX_DATUM_SIZE = 1 << 16, MAX_ALIGNMENT_POWER = 16 };

#define SYMBOL_LETTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.$"

typedef enum { SECTION_CODE, SECTION_CONSTANTS, SECTION_OTHER } Section;

typedef struct {
    Listing *listing;
    Section section;
    Packet packet; // the next
    bool is_in_braces;
    Datum *datum;      // to which bytes go; or NULL
    uint32_t position; // in the section: its lowest set bit is the alignment that is known
} Reader;

char *scan_symbol(const char **text) {
    const char *start = *text;
    if (*start != '"') {
        *text += g_ascii_isdigit(*start) ? 0 : strspn(start, SYMBOL_LETTERS);
        return *text > start ? g_strndup(start, (gsize)(*text - start)) : NULL;
    }
    const char *end = start + 1;
    while (*end && *end != '"')
        end += *end == '\\' && end[1] ? 2 : 1;
    if (!*end)
        return NULL;
    *text = end + 1;
    g_autofree char *escaped = g_strndup(start + 1, (gsize)(end - start - 1));
    return g_strcompress(escaped);
}

bool scan_number(const char **text, uint64_t *number) {
    char *end = NULL;
    if (!g_ascii_isdigit((*text)[**text == '-']))
        return false;
    *number = g_ascii_strtoull(*text, &end, 0);
    *text = end;
    return true;
}

static void distrust(const Reader *reader, const char *what, const char *text) {
    if (!reader->listing->unsupported)
        reader->listing->unsupported = g_strconcat(what, " ", text, NULL);
}

// ---- Code

static void close_packet(Reader *reader) {
    Listing *listing = reader->listing;
    reader->packet.count = listing->instructions->len - reader->packet.first;
    g_array_append_val(listing->packets, reader->packet);
    reader->packet = (Packet){.first = listing->instructions->len, .text = g_string_new(NULL)};
}

static void end_code(Reader *reader) {
    reader->packet.is_end = true;
    reader->is_in_braces = false;
    close_packet(reader);
}

static void add_instruction(Reader *reader, const char *text) {
    g_ptr_array_add(reader->listing->instructions, g_strdelimit(g_strdup(text), "\t", ' '));
    g_string_append_printf(reader->packet.text, "%s%s\n", reader->is_in_braces ? "\t\t" : "\t",
                           text);
    if (!reader->is_in_braces)
        close_packet(reader);
}

// `text` is a brace or, after a closing one, what marks the packet.
static void read_punctuation(Reader *reader, const char *text) {
    GArray *packets = reader->listing->packets;
    if (*text == ':' && packets->len > 0) {
        Packet *last = &g_array_index(packets, Packet, packets->len - 1);
        if (!g_regex_match_simple("^(:(mem_noshuf|endloop[01]+)\\s*)+$", text, G_REGEX_RAW, 0))
            distrust(reader, "a packet marked", text);
        last->is_ordered |= strstr(text, "mem_noshuf") != NULL;
        last->ends_loops |=
            (uint8_t)(strchr(text, '0') != NULL) | (uint8_t)(strchr(text, '1') ? 2 : 0);
        g_string_append_printf(g_string_truncate(last->text, MAX(last->text->len, 1) - 1), " %s\n",
                               text);
        return;
    }
    g_string_append_printf(reader->packet.text, "\t%s\n", text);
    reader->is_in_braces = *text == '{';
    if (*text == '}')
        close_packet(reader);
}

// ---- Constants

static void datum_free(gpointer data) {
    Datum *datum = data;
    if (datum->table) {
        g_ptr_array_unref(datum->table->labels);
        g_free(datum->table->base);
        g_free(datum->table);
    }
    g_byte_array_unref(datum->bytes);
    g_free(datum);
}

static void lose_track(Reader *reader) {
    reader->datum = NULL;
    reader->position = 0;
}

static void add_bytes(Reader *reader, uint64_t value, uint32_t size) {
    for (uint32_t i = 0; reader->datum && i < size; i++)
        g_byte_array_append(reader->datum->bytes, &(guint8){(guint8)(value >> i * CHAR_BIT)}, 1);
    // The top bit stays, as no more is known of the section's own alignment.
    const uint32_t top = reader->position ? 1U << (g_bit_storage(reader->position) - 1) : 0;
    reader->position = top ? top | ((reader->position + size) & (top - 1)) : 0;
}

// NULL unless all are plain numbers.
static GArray *read_numbers(const char *text) {
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (uint64_t number = 0;; text++) {
        text += strspn(text, " \t");
        if (!scan_number(&text, &number))
            return NULL;
        g_array_append_val(numbers, number);
        text += strspn(text, " \t");
        if (*text != ',')
            return *text ? NULL : g_steal_pointer(&numbers);
    }
}

static uint32_t size_of_datum(const char *directive) {
    static const char *const BY_SIZE[][5] = {{".byte"},
                                             {".hword", ".half", ".short", ".2byte"},
                                             {".word", ".long", ".4byte"},
                                             {".xword", ".quad", ".8byte"}};
    for (uint32_t i = 0; i < G_N_ELEMENTS(BY_SIZE); i++)
        if (g_strv_contains(BY_SIZE[i], directive))
            return 1U << i;
    return 0;
}

// False unless it is written as the entries before it are.
static bool read_table_entry(Datum *datum, uint32_t size, const char *text) {
    text += strspn(text, " \t");
    const bool is_scaled = *text == '(';
    text += is_scaled;
    g_autofree char *label = scan_symbol(&text);
    const bool subtracts = label && *text == '-';
    text += subtracts;
    g_autofree char *base = subtracts ? scan_symbol(&text) : NULL;
    const JumpTable own = {NULL, base, is_scaled ? 2 : 0, size};
    const JumpTable *table = datum->table ? datum->table : &own;
    if (!label || !g_str_has_prefix(label, ".L") || subtracts != (base != NULL) ||
        !g_str_equal(text, is_scaled ? ")>>2" : "") || datum->bytes->len > 0 ||
        g_strcmp0(table->base, base) != 0 || table->shift != own.shift || table->entry_size != size)
        return false;
    if (!datum->table) {
        datum->table = g_memdup2(&own, sizeof own);
        datum->table->labels = g_ptr_array_new_with_free_func(g_free);
        datum->table->base = g_steal_pointer(&base);
    }
    g_ptr_array_add(datum->table->labels, g_steal_pointer(&label));
    return true;
}

static void read_constants(Reader *reader, const char *directive, const char *arguments) {
    g_autoptr(GArray) list = read_numbers(arguments);
    const uint64_t *numbers = list ? (const uint64_t *)(const void *)list->data : NULL;
    const bool fills = g_str_equal(directive, ".zero") || g_str_equal(directive, ".space");
    if (reader->datum && size_of_datum(directive) &&
        read_table_entry(reader->datum, size_of_datum(directive), arguments)) {
        reader->position = 0;
    } else if (reader->datum && reader->datum->table && numbers &&
               !g_str_equal(directive, ".p2align")) {
        lose_track(reader);
    } else if (numbers && size_of_datum(directive)) {
        for (guint i = 0; i < list->len; i++)
            add_bytes(reader, numbers[i], size_of_datum(directive));
    } else if (numbers && fills && numbers[0] <= MAX_DATUM_SIZE) {
        for (uint64_t i = 0; i < numbers[0]; i++)
            add_bytes(reader, list->len > 1 ? numbers[1] : 0, 1);
    } else {
        lose_track(reader);
        if (numbers && g_str_equal(directive, ".p2align") && list->len < 3)
            reader->position = 1U << MIN(numbers[0], MAX_ALIGNMENT_POWER);
    }
}

// ---- Statements

static bool is_among(const char *const *prefixes, const char *text) {
    for (; *prefixes; prefixes++)
        if (g_str_has_prefix(text, *prefixes))
            return true;
    return false;
}

static void enter_section(Reader *reader, const char *name) {
    name += strspn(name, " \t\"");
    if (reader->section == SECTION_CODE)
        end_code(reader);
    lose_track(reader);
    reader->section = g_str_has_prefix(name, ".text") || strstr(name, "\"ax") ? SECTION_CODE
                      : g_str_has_prefix(name, ".rodata")                     ? SECTION_CONSTANTS
                                                                              : SECTION_OTHER;
}

static void read_directive(Reader *reader, const char *text) {
    static const char *const REWRITING[] = {".macro",    ".if",         ".rep",
                                            ".irp",      ".include",    ".pushsection",
                                            ".previous", ".subsection", NULL};
    static const char *const SECTIONS[] = {".text", ".data", ".bss", ".rodata", NULL};
    static const char *const IDLE[] = {".cfi_",   ".loc",    ".file", ".type",      ".globl",
                                       ".global", ".hidden", ".weak", ".protected", ".attribute",
                                       ".ident",  ".arch",   ".cpu",  ".comm",      ".addrsig",
                                       ".size",   ".falign", NULL};
    static const char *const PADDING[] = {".p2align", ".align", ".balign", NULL};
    const size_t length = strcspn(text, " \t");
    g_autofree char *name = g_ascii_strdown(text, (gssize)length);
    if (is_among(REWRITING, name))
        distrust(reader, "the directive", name);
    else if (g_str_equal(name, ".section") || g_strv_contains(SECTIONS, name))
        enter_section(reader, g_str_equal(name, ".section") ? text + length : name);
    else if (reader->section == SECTION_CODE && g_str_equal(name, ".size"))
        end_code(reader);
    else if (reader->section == SECTION_CONSTANTS && !is_among(IDLE, name))
        read_constants(reader, name, text + length);
    else if (reader->section == SECTION_CODE && !is_among(IDLE, name) &&
             (!is_among(PADDING, name) || strchr(text, ',')))
        add_instruction(reader, text);
}

static void add_label(Reader *reader, char *label, const char *spelling, int length) {
    Listing *listing = reader->listing;
    if (g_hash_table_contains(listing->labels, label) ||
        g_hash_table_contains(listing->data, label))
        distrust(reader, "a second label", label);
    if (reader->section == SECTION_CODE) {
        g_hash_table_insert(listing->labels, label, GUINT_TO_POINTER(listing->packets->len));
        g_string_append_printf(reader->packet.text, "%.*s:\n", length, spelling);
    } else if (reader->section == SECTION_CONSTANTS) {
        reader->datum = g_new(Datum, 1);
        *reader->datum =
            (Datum){g_byte_array_new(), MAX(reader->position & -reader->position, 1), NULL};
        g_hash_table_insert(listing->data, label, reader->datum);
    } else {
        g_free(label);
    }
}

// Of the text after `name =`. False for anything but a symbol of the back end's, plus a number.
static bool read_member(const Reader *reader, const char *name, const char *text) {
    MergedVariable member = {0};
    g_autofree char *base = scan_symbol(&text);
    const bool adds = *text == '+';
    text += adds;
    if (!base || !g_str_has_prefix(base, ".L_MergedGlobals") ||
        (adds && !scan_number(&text, &member.offset)) || *text)
        return false;
    member.name = g_strdup(name);
    member.base = g_steal_pointer(&base);
    g_array_append_val(reader->listing->members, member);
    return true;
}

static void member_clear(gpointer member) {
    g_free(((MergedVariable *)member)->name);
    g_free(((MergedVariable *)member)->base);
}

// The colon of a register pair is followed by a digit, and that of `jump:t` by a hint.
static void read_statement(Reader *reader, const char *text) {
    const char *rest = text;
    g_autofree char *label = scan_symbol(&rest);
    if (label && *rest == ':' && (!reader->listing->has_packets || !g_ascii_isalnum(rest[1]))) {
        add_label(reader, g_steal_pointer(&label), text, (int)(rest - text));
        read_statement(reader, rest + 1 + strspn(rest + 1, " \t"));
    } else if (label && g_str_has_prefix(rest, " = ") &&
               read_member(reader, label, rest + strlen(" = "))) {
        return;
    } else if (*text == '.') {
        read_directive(reader, text);
    } else if (*text && reader->section != SECTION_CODE) {
        lose_track(reader);
    } else if (*text) {
        (strchr("{}:", *text) ? read_punctuation : add_instruction)(reader, text);
    }
}

static void read_trimmed(Reader *reader, GString *statement) {
    read_statement(reader, g_strstrip(statement->str));
    g_string_truncate(statement, 0);
}

// Returns what follows the comment, or `text` if it starts none.
static const char *skip_comment(const char *text, bool starts_line) {
    if ((text[0] == '/' && text[1] == '/') || (text[0] == '#' && starts_line))
        return text + strcspn(text, "\r\n");
    const char *end = text[0] == '/' && text[1] == '*' ? strstr(text + 2, "*/") : NULL;
    return end ? end + 2 : text;
}

static void read_statements(Reader *reader, const char *text) {
    g_autoptr(GString) statement = g_string_new(NULL);
    while (*text) {
        const char *start = text;
        const bool is_brace = reader->listing->has_packets && (*text == '{' || *text == '}');
        text = statement->len == 0 && g_ascii_isspace(*text)
                   ? text + 1
                   : skip_comment(text, statement->len == 0);
        if (text != start)
            continue;
        if (*text == '"')
            g_free(scan_symbol(&text));
        text += text == start;
        if (is_brace || strchr(";\r\n", *start))
            read_trimmed(reader, statement);
        if (!strchr(";\r\n", *start))
            g_string_append_len(statement, start, text - start);
        if (is_brace)
            read_trimmed(reader, statement);
    }
    read_trimmed(reader, statement);
}

static void packet_clear(gpointer packet) {
    g_string_free(((Packet *)packet)->text, TRUE);
}

Listing *listing_parse(const Target *target, const char *assembly) {
    Listing *listing = g_new(Listing, 1);
    *listing = (Listing){.instructions = g_ptr_array_new_with_free_func(g_free),
                         .packets = g_array_new(FALSE, FALSE, sizeof(Packet)),
                         .labels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                         .data = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, datum_free),
                         .members = g_array_new(FALSE, FALSE, sizeof(MergedVariable)),
                         .has_packets = target->has_packets};
    g_array_set_clear_func(listing->packets, packet_clear);
    g_array_set_clear_func(listing->members, member_clear);
    Reader reader = {.listing = listing, .packet.text = g_string_new(NULL)};
    read_statements(&reader, assembly);
    end_code(&reader);
    packet_clear(&reader.packet);
    return listing;
}

void listing_free(Listing *listing) {
    g_ptr_array_unref(listing->instructions);
    g_array_unref(listing->packets);
    g_hash_table_unref(listing->labels);
    g_hash_table_unref(listing->data);
    g_array_unref(listing->members);
    g_free(listing->unsupported);
    g_free(listing);
}

// ---- One function

bool listing_find_label(const Listing *listing, const char *label, uint32_t *place) {
    gpointer found = NULL;
    const bool is_there = g_hash_table_lookup_extended(listing->labels, label, NULL, &found);
    *place = GPOINTER_TO_UINT(found);
    return is_there;
}

bool listing_find_function(const Listing *listing, const char *name, uint32_t *place) {
    g_autofree char *local = g_strconcat(".L", name, NULL);
    return listing_find_label(listing, name + (*name == '\1'), place) ||
           listing_find_label(listing, local, place);
}

static void print_table(GString *out, const JumpTable *table) {
    for (guint i = 0; table && i < table->labels->len; i++)
        g_string_append_printf(out, "\n\t.%s %s%s%s%s%s",
                               (const char *[]){"byte", "2byte", "4byte",
                                                "8byte"}[g_bit_storage(table->entry_size) - 1],
                               table->shift ? "(" : "", (const char *)table->labels->pdata[i],
                               table->base ? "-" : "", table->base ? table->base : "",
                               table->shift ? ")>>2" : "");
}

static void print_datum(GString *out, const char *label, const Datum *datum) {
    g_string_append_printf(out, "\t.section .rodata\n\t.balign %u\n%s:", datum->alignment, label);
    print_table(out, datum->table);
    for (guint i = 0; i < datum->bytes->len; i++)
        g_string_append_printf(out, i % 16 ? ", %u" : "\n\t.byte %u", datum->bytes->data[i]);
    g_string_append_c(out, '\n');
}

char *listing_excerpt(const Listing *listing, uint32_t place) {
    GString *out = g_string_new(NULL);
    for (const Packet *packet = listing_packet(listing, place);; packet++) {
        g_string_append(out, packet->text->str);
        if (packet->is_end)
            break;
    }
    g_autoptr(GHashTable) printed = g_hash_table_new(NULL, NULL);
    g_autofree char *code = g_strdup(out->str);
    for (const char *at = code; *at;) {
        g_autofree char *symbol = scan_symbol(&at);
        Datum *datum = symbol ? g_hash_table_lookup(listing->data, symbol) : NULL;
        if (datum && g_hash_table_add(printed, datum))
            print_datum(out, symbol, datum);
        at += !symbol;
    }
    return g_string_free(out, FALSE);
}
