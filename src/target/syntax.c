#include "target/syntax.h"

#include <string.h>

const char *const REGISTER_NAMES[] = {"%a", "%b", "%c", "%d", "%e"};
const char *const IMMEDIATE_NAMES[] = {"C1", "C2", "C3", "C4", "C5"};

enum { NO_POSITION = UINT8_MAX };

// One place where a syntax names an operand or the result, such as `%a`, `vv%a`, `#C1` or `rC1`.
typedef struct {
    const char *start; // of the letters of its register
    const char *name;
    const char *end;
    uint8_t position;
} Mention;

static size_t name_length(const char *text) {
    if (*text == '%')
        return 1 + strspn(text + 1, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
    // The reader would take `CS` and `CF` for numbers too.
    return *text == 'C' && text[1] && strchr(G_CSET_DIGITS "SF", text[1])
               ? 2 + strspn(text + 2, G_CSET_DIGITS)
               : 0;
}

static bool is_named(const Mention *mention, const char *name) {
    const size_t length = (size_t)(mention->end - mention->name);
    return strlen(name) == length && strncmp(mention->name, name, length) == 0;
}

static bool find_mention(const Record *record, const char *text, Mention *mention) {
    const char *name = text;
    while (*name && name_length(name) == 0)
        name++;
    *mention = (Mention){name, name, name + name_length(name), NO_POSITION};
    while (mention->start > text && g_ascii_islower(mention->start[-1]))
        mention->start--;
    const uint8_t arity = record->signature.arity;
    for (uint8_t i = 0; i <= arity && mention->position == NO_POSITION; i++)
        if (is_named(mention, i < arity ? record->operand_names[i] : "%r"))
            mention->position = i;
    return *name;
}

static uint32_t size_of(Type type) {
    return type_lane_count(type) * type.bits;
}

static bool fills_pair(const Target *target, const Record *record, uint8_t position) {
    bool fills = position < record->signature.arity && !record_takes_scalar(record, position);
    for (const Type *t = record->types.types;
         fills && t < record->types.types + record->types.count; t++) {
        const RegisterClass *registers = target_class_of(target, *t);
        fills = registers->notation.pair &&
                size_of(type_instantiate(record->signature.operands[position], *t)) ==
                    2 * class_register_bits(registers);
    }
    return fills;
}

uint8_t syntax_halves(const Target *target, const Record *record, const char *text) {
    g_auto(GStrv) alternatives = g_strsplit(text, " or ", 2);
    uint32_t seen = 0;
    uint32_t halves = 0;
    text = *alternatives ? *alternatives : "";
    for (Mention at; find_mention(record, text, &at); text = at.end) {
        if (at.name - at.start > 1 || !fills_pair(target, record, at.position))
            continue;
        halves |= seen & 1U << at.position;
        seen |= 1U << at.position;
    }
    return (uint8_t)halves;
}

static bool check_alternative(const Record *record, const char *text, const Line *line,
                              GError **error) {
    uint32_t seen = 0;
    uint32_t halves = record->halves; // of which no register has been named
    for (Mention at; find_mention(record, text, &at); text = at.end) {
        const int length = (int)(at.end - at.name);
        const ptrdiff_t letters = at.name - at.start;
        if (at.position == NO_POSITION)
            return line_fail(line, error, "%.*s is neither an operand nor the result, %%r", length,
                             at.name);
        if (seen >> at.position & 1)
            return line_fail(line, error, "%.*s is named twice", length, at.name);
        if (letters > 2 || (letters == 2 && at.start[0] != at.start[1]))
            return line_fail(
                line, error,
                "expected the letter of a register before %.*s, or twice that for a pair", length,
                at.name);
        seen |= ~halves & 1U << at.position;
        halves &= ~(1U << at.position);
    }
    for (uint8_t i = 0; i < record->signature.arity; i++)
        if (!(seen >> i & 1))
            return line_fail(line, error, "the syntax leaves out %s", record->operand_names[i]);
    return true;
}

bool syntax_check(const Record *record, const Line *line, GError **error) {
    g_auto(GStrv) alternatives = g_strsplit(line->text, " or ", -1);
    for (GStrv text = alternatives; *text; text++)
        if (!check_alternative(record, *text, line, error))
            return false;
    return true;
}

// ---- Writing out

typedef struct {
    const Record *record;
    const RegisterClass *registers;
    Type t;
    GString *text;
    WrittenSyntax *written;
} Writer;

static Type declared_at(const Writer *writer, uint8_t position) {
    const Signature *signature = &writer->record->signature;
    return type_instantiate(
        position < signature->arity ? signature->operands[position] : signature->result, writer->t);
}

static const char *letter_of(const Notation *notation, Type type) {
    const bool has_index = type.bits >= 8 && type.bits <= 64 && !(type.bits & (type.bits - 1));
    return has_index ? notation->letters[width_index(type)] : NULL;
}

// What follows an operand that stands alone: `.u` for unsigned lanes, or the letter of other lanes.
typedef struct {
    bool is_unsigned;
    uint32_t bits; // or 0
} Suffix;

static Suffix take_suffix(const Notation *notation, const char **text) {
    const size_t length = **text == '.' ? strspn(*text + 1, G_CSET_a_2_z G_CSET_DIGITS) : 0;
    g_autofree char *word = g_strndup(*text + (length > 0), length);
    Suffix suffix = {.is_unsigned = g_str_equal(word, "u")};
    for (uint32_t i = 0; i < WIDTH_COUNT; i++)
        if (g_strcmp0(notation->letters[i], word) == 0)
            suffix.bits = 8U << i;
    *text += suffix.is_unsigned || suffix.bits ? 1 + length : 0;
    return suffix;
}

static void append_pattern(GString *out, const char *pattern, const char *name, uint32_t lanes,
                           const char *letter) {
    for (; *pattern; pattern++) {
        if (*pattern == '#')
            g_string_append_printf(out, "%u", lanes);
        else if (*pattern == '%' || *pattern == '*')
            g_string_append(out, *pattern == '%' ? name : letter);
        else
            g_string_append_c(out, *pattern);
    }
}

static const char *pattern_for(const Notation *notation, Type type, uint32_t count, Suffix suffix) {
    if (type.bits == 1)
        return notation->condition;
    if (type.lanes <= 1 && !suffix.bits)
        return notation->single;
    return count == 2 && notation->pair ? notation->pair : notation->vector;
}

static bool write_alone(const Writer *writer, uint8_t position, Suffix suffix) {
    const Notation *notation = &writer->registers->notation;
    WrittenOperand *operand = &writer->written->operands[position];
    const Type type = operand->type;
    const Type lane = type.bits == 1 ? writer->t : suffix.bits ? type_int(suffix.bits) : type;
    const uint32_t count = MAX(size_of(type) / class_register_bits(writer->registers), 1);
    const char *pattern = pattern_for(notation, type, count, suffix);
    if (!pattern || !letter_of(notation, lane) || count > UINT8_MAX)
        return false;
    g_autofree char *letter =
        g_strconcat(suffix.is_unsigned ? "u" : "", letter_of(notation, lane), NULL);
    const gsize start = writer->text->len;
    for (uint32_t i = 0; i < (pattern == notation->pair ? 1 : count); i++)
        append_pattern(g_string_append(writer->text, i ? ", " : ""), pattern,
                       REGISTER_NAMES[position], size_of(type) / count / lane.bits, letter);
    operand->letter = writer->text->str[start];
    operand->register_count =
        (uint8_t)(writer->text->str[start + 1] == operand->letter ? 2 : count);
    return true;
}

// A mask that is read may have any bits, which a condition has not.
static bool find_held_type(const Writer *writer, uint8_t position, Type *type) {
    const Record *record = writer->record;
    *type = declared_at(writer, position);
    if (record_takes_scalar(record, position))
        *type = type_lane(*type);
    if (record_takes_halves(record, position))
        type->lanes /= 2;
    if (type->bits != 1)
        return type->bits % CHAR_BIT == 0;
    const char *condition = writer->registers->notation.condition;
    if (g_strcmp0(condition, "mask") != 0)
        return condition && (writer->registers->typecast || type_is_scalable(writer->t)) &&
               type->lanes == writer->t.lanes;
    const bool has_lanes_of_t = type->lanes == writer->t.lanes;
    *type = writer->t;
    return position == record->signature.arity && has_lanes_of_t;
}

static bool write_mention(const Writer *writer, const Mention *mention, const char **rest) {
    const uint8_t position = mention->position;
    const bool is_scalar = record_takes_scalar(writer->record, position);
    const ptrdiff_t letters = mention->name - mention->start;
    WrittenOperand *operand = &writer->written->operands[position];
    *rest = mention->end;
    if (is_scalar && letters == 0) {
        g_string_append(writer->text, IMMEDIATE_NAMES[position]);
        return true;
    }
    // Nothing shows that a register's value meets a condition.
    if ((is_scalar && record_constrains(writer->record, position)) ||
        !find_held_type(writer, position, &operand->type))
        return false;
    if (letters == 0)
        return write_alone(writer, position, take_suffix(&writer->registers->notation, rest));
    operand->letter = *mention->start;
    operand->register_count = (uint8_t)letters;
    g_string_append(g_string_append_len(writer->text, mention->start, letters),
                    REGISTER_NAMES[position]);
    return true;
}

// Without `%r`, the result replaces the first operand that has its type.
static bool write_alternative(const Writer *writer, const char *text) {
    const uint8_t arity = writer->record->signature.arity;
    uint8_t *destination = &writer->written->destination;
    for (Mention at; find_mention(writer->record, text, &at);) {
        g_string_append_len(writer->text, text, at.start - text);
        if (!write_mention(writer, &at, &text))
            return false;
        if (at.position == arity ||
            (*destination == NO_POSITION && !record_takes_scalar(writer->record, at.position) &&
             type_equal(declared_at(writer, at.position), declared_at(writer, arity))))
            *destination = at.position;
    }
    g_string_append(writer->text, text);
    return *destination != NO_POSITION;
}

static void written_clear(gpointer written) {
    g_free(((WrittenSyntax *)written)->text);
}

GArray *syntax_write_out(const Target *target, const Record *record, Type t) {
    GArray *ways = g_array_new(FALSE, FALSE, sizeof(WrittenSyntax));
    g_array_set_clear_func(ways, written_clear);
    g_auto(GStrv) alternatives = g_strsplit(record->syntaxes[width_index(t)], " or ", -1);
    for (GStrv alternative = alternatives; *alternative && !record->access; alternative++) {
        g_autoptr(GString) text = g_string_new(NULL);
        WrittenSyntax written = {.destination = NO_POSITION};
        if (!write_alternative(&(Writer){record, target_class_of(target, t), t, text, &written},
                               *alternative))
            continue;
        written.text = g_strdup(text->str);
        g_array_append_val(ways, written);
    }
    return ways;
}

GArray *syntax_write_out_on_masks(const Target *target, const Record *record, Type t) {
    const bool has_masks = g_strcmp0(target_class_of(target, t)->notation.condition, "mask") == 0;
    Record on_masks = *record;
    Signature *signature = &on_masks.signature;
    for (uint8_t i = 0; has_masks && i <= signature->arity; i++) {
        Type *type = i < signature->arity ? &signature->operands[i] : &signature->result;
        *type = type->bits == 1 ? TYPE_T : *type;
    }
    return syntax_write_out(target, &on_masks, t);
}
