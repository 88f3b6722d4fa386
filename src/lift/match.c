// Of the forms of an operand the longest match is taken, and an instruction has to match whole.
#include "lift/forms.h"

#include "lift/listing.h"
#include "target/syntax.h"

#include <string.h>

static Match *match_kind(const Forms *forms, const char *kind, const char **text);

static bool is_word(char c) {
    return g_ascii_isalnum(c) || c == '_' || c == '.' || c == '"';
}

static void match_clear(Match *match) {
    for (uint8_t i = 0; i < match->count; i++) {
        g_free(match->operands[i].symbol);
        g_clear_pointer(&match->operands[i].inner, match_free);
    }
}

void match_free(Match *match) {
    match_clear(match);
    g_free(match);
}

const Operand *match_operand(const Match *match, const char *name) {
    for (uint8_t i = 0; i < match->count; i++)
        if (g_str_equal(match->operands[i].name, name))
            return &match->operands[i];
    return NULL;
}

const Operand *match_operand_at(const Match *match, uint8_t position) {
    const Operand *number = match_operand(match, IMMEDIATE_NAMES[position]);
    return number ? number : match_operand(match, REGISTER_NAMES[position]);
}

bool match_has(const Match *match, const char *name) {
    const Stanza meaning = match->form->meaning;
    for (size_t i = 0; i < meaning.count; i++)
        if (g_str_has_prefix(meaning.lines[i].text, name) &&
            meaning.lines[i].text[strlen(name)] == ' ')
            return true;
    return match_operand(match, name) != NULL;
}

static bool match_float(const char **text, Operand *operand) {
    char *end = NULL;
    const double value = g_ascii_strtod(*text, &end);
    // A whole number would be taken for an encoding.
    const bool has_point = memchr(*text, '.', (size_t)(end - *text)) != NULL;
    memcpy(&operand->number, &value, sizeof value);
    *text = end;
    return has_point;
}

// Hexagon's assembler takes a negative count too, and encodes its low bits.
static bool match_number(const Token *token, const char **text, Operand *operand) {
    if (token->name[1] == 'F')
        return match_float(text, operand);
    return (**text != '-' || token->name[1] == 'S') && scan_number(text, &operand->number);
}

static bool match_symbol(const char **text, Operand *operand) {
    operand->symbol = scan_symbol(text);
    if (!operand->symbol || (**text != '+' && **text != '-'))
        return operand->symbol;
    *text += **text == '+';
    return scan_number(text, &operand->number);
}

// A pair is written as `r1:0`.
static bool match_registers(const Isa *isa, const char *kind, const char **text, Operand *operand) {
    const Register high = isa_scan_register(isa, *kind, text);
    if (high == NO_REGISTER)
        return false;
    if (kind[1]) {
        uint64_t low = 0;
        if (*(*text)++ != ':' || !scan_number(text, &low) ||
            isa_file_of(isa, high)->first + low + 1 != high)
            return false;
        operand->registers[operand->register_count++] = high - 1;
    }
    operand->registers[operand->register_count++] = high;
    return true;
}

static bool match_token(const Forms *forms, const Token *token, const char **text, Match *match) {
    Operand *operand = (Operand *)match_operand(match, token->name);
    if (!operand) {
        operand = &match->operands[match->count++];
        *operand = (Operand){0};
        memcpy(operand->name, token->name, MAX_NAME);
    }
    if (!*token->kind)
        return match_number(token, text, operand) && operand->number % match->form->step == 0 &&
               (!match->form->most || operand->number - 1 < match->form->most);
    if (strlen(token->kind) <= 2)
        return match_registers(forms->isa, token->kind, text, operand);
    if (g_str_equal(token->kind, "label")) {
        // Hexagon marks one that is far away, or that is reached through a stub.
        *text += g_str_has_prefix(*text, "##") ? 2 : 0;
        operand->symbol = scan_symbol(text);
        *text += g_str_has_prefix(*text, "@PLT") ? strlen("@PLT") : 0;
        return operand->symbol;
    }
    if (g_str_equal(token->kind, "symbol"))
        return match_symbol(text, operand);
    return (operand->inner = match_kind(forms, token->kind, text)) != NULL;
}

static bool has_valid_immediates(const Match *match) {
    const Record *record = match->form->record;
    if (!record || !record->signature.immediates)
        return true;
    Bits values[MAX_OPERANDS] = {0};
    for (uint8_t i = 0; i < record->signature.arity; i++)
        values[i] = match_operand_at(match, i)->number;
    return record_accepts(record, match->form->t, values);
}

// The text has a space only between two words, and never begins with one.
static bool match_form(const Forms *forms, const char **text, Match *match) {
    const char *start = *text;
    const char *syntax = match->form->syntax;
    for (Token token; syntax_next(&syntax, &token);) {
        if (token.literal == ' ') {
            if (*text > start && is_word((*text)[-1]) && is_word(**text))
                return false;
            *text += **text == ' ';
        } else if (token.literal ? *(*text)++ != token.literal
                                 : !match_token(forms, &token, text, match)) {
            return false;
        } else if (!token.literal && g_str_has_prefix(syntax, ".new")) {
            match->operands[match->count - 1].is_new = true;
        }
    }
    return has_valid_immediates(match);
}

static Match *match_kind(const Forms *forms, const char *kind, const char **text) {
    const GPtrArray *candidates = g_hash_table_lookup(forms->by_kind, kind);
    const char *start = *text;
    Match *best = NULL;
    for (guint i = 0; i < candidates->len && (*kind || !best); i++) {
        const Form *form = candidates->pdata[i];
        if (!strstr(start, form->keyword))
            continue;
        const char *end = start;
        Match match = {.form = form};
        if (match_form(forms, &end, &match) && (*kind ? !best || end > *text : !*end)) {
            g_clear_pointer(&best, match_free);
            best = g_memdup2(&match, sizeof match);
            *text = end;
        } else {
            match_clear(&match);
        }
    }
    return best;
}

static gboolean append_range(const GMatchInfo *range, GString *out, gpointer unused) {
    (void)unused;
    enum { REGISTER_COUNT = 32 };
    g_auto(GStrv) parts = g_match_info_fetch_all(range);
    const uint64_t first = g_ascii_strtoull(parts[1], NULL, 10);
    const uint64_t more = (g_ascii_strtoull(parts[3], NULL, 10) - first) % REGISTER_COUNT;
    for (uint64_t i = 0; i <= more; i++)
        g_string_append_printf(out, "%sz%u%s", i ? "," : "",
                               (uint32_t)((first + i) % REGISTER_COUNT), parts[2]);
    return FALSE;
}

// SVE writes a list of three or four registers as `z0.b - z3.b`.
static char *with_ranges_listed(const char *text) {
    g_autoptr(GRegex) range =
        strstr(text, "-z")
            ? g_regex_new("(?<=\\{)z(\\d+)(\\.[bhsd])-z(\\d+)\\2", G_REGEX_RAW, 0, NULL)
            : NULL;
    return range ? g_regex_replace_eval(range, text, -1, 0, 0, append_range, NULL, NULL)
                 : g_strdup(text);
}

Match *forms_match(const Forms *forms, const char *instruction) {
    g_autoptr(GString) packed = g_string_new(NULL);
    bool is_quoted = false;
    for (const char *at = instruction; *at; at++) {
        is_quoted ^= *at == '"';
        if (*at != ' ' || is_quoted ||
            (packed->len > 0 && is_word(packed->str[packed->len - 1]) && is_word(at[1])))
            g_string_append_c(packed, *at);
    }
    g_autofree char *listed = with_ranges_listed(packed->str);
    const char *text = listed;
    return match_kind(forms, "", &text);
}
