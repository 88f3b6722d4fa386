#include "emit/assembly.h"

#include "foldry/foldry.h"
#include "target/syntax.h"

#include <string.h>

// What one entry of the list is for.
typedef struct {
    const Target *target;
    const Record *record;
    uint32_t opcode;
    uint32_t traits;
    uint32_t plain;
} Entry;

static bool is_half_of_input(const Graph *graph, TermId id, Op half, uint32_t position) {
    return graph->terms[id].op == half && graph->terms[id].operands[0] == position;
}

// Whether `twin` is just `record` on the upper halves of its narrow operands, or into the upper
// half of its first.
static bool is_upper_twin(const Target *target, const Record *twin, const Record *record) {
    const Graph *graph = twin->graph;
    if (twin->spelling == NO_TERM)
        return false;
    const Term *call = &graph->terms[twin->spelling];
    const bool writes =
        call->op == OP_CONCAT && is_half_of_input(graph, call->operands[0], OP_LOW, 0);
    call = writes ? &graph->terms[call->operands[1]] : call;
    if (call->op != OP_CALL || target_callee(target, call) != record)
        return false;
    bool reads = false;
    for (uint8_t i = 0; i < call->arity; i++) {
        const bool is_narrow = !writes && !record_takes_scalar(record, i) &&
                               record->signature.operands[i].bits == BITS_OF_T;
        if (is_narrow ? !is_half_of_input(graph, call->operands[i], OP_HIGH, i)
                      : call->operands[i] != (TermId)(i + writes))
            return false;
        reads |= is_narrow;
    }
    return twin->signature.arity == call->arity + writes && (writes || reads);
}

// Users write the syntax, and C must not read a trigraph or an escape in it.
static void append_literal(GString *out, const char *text) {
    g_autofree char *escaped = g_strescape(text, NULL);
    g_autoptr(GString) literal = g_string_new(escaped);
    g_string_replace(literal, "?", "\\?", 0);
    g_string_append_printf(out, ", \"%s\"", literal->str);
}

// NULL unless each operand is one register or an immediate.
static char *numbered_text(const Record *record, const WrittenSyntax *way) {
    const uint8_t arity = record->signature.arity;
    g_autoptr(GString) text = g_string_new(way->text);
    for (uint8_t i = 0; i <= arity; i++) {
        const char number[] = {'%', (char)(i < arity ? '1' + i : '0'), '\0'};
        if (way->operands[i].register_count > !record_takes_scalar(record, i))
            return NULL;
        g_string_replace(text, REGISTER_NAMES[i], i == way->destination ? "%0" : number, 0);
        g_string_replace(text, IMMEDIATE_NAMES[i], number, 0);
    }
    return g_strdup(text->str);
}

// A mask that is only read as the lanes that hold it.
static bool changes_no_bit(const Entry *entry, Type t) {
    return entry->plain == OP_SEXT && entry->record->cost == 0 &&
           g_strcmp0(target_class_of(entry->target, t)->notation.condition, "mask") == 0;
}

static void append_entry(GString *out, const Entry *entry, Type t) {
    const Record *record = entry->record;
    g_autoptr(GArray) ways = syntax_write_out_on_masks(entry->target, record, t);
    const WrittenSyntax *way = ways->len > 0 ? &g_array_index(ways, WrittenSyntax, 0) : NULL;
    g_autofree char *text = way                        ? numbered_text(record, way)
                            : changes_no_bit(entry, t) ? g_strdup("")
                                                       : NULL;
    // SVE's syntax does not tell which instructions overwrite an operand.
    if (!text || record->deals || type_is_scalable(t))
        return;
    g_string_append_printf(out, "    {%u, {%u, %u}, %u, %u, %u, %d", entry->opcode, t.bits, t.lanes,
                           entry->traits, entry->plain, record->signature.immediates,
                           !way                                         ? 0
                           : way->destination < record->signature.arity ? way->destination
                                                                        : -1);
    g_autofree char *needs = g_strjoin(" ", target_class_of(entry->target, t)->features,
                                       record->features[width_index(t)], NULL);
    append_literal(out, g_strstrip(needs));
    append_literal(out, record->sticky_flag ? record->sticky_flag : "");
    append_literal(out, text);
    g_string_append(out, "}, \\\n");
}

static void append_at_each_type(GString *out, const Entry *entry) {
    const TypeList *list = &entry->record->types;
    for (const Type *t = list->types; t < list->types + list->count; t++)
        append_entry(out, entry, *t);
}

static uint32_t plain_opcode(const Record *record) {
    const Op op = record_plain_op(record);
    return op == OP_NONE ? 0 : (uint32_t)op;
}

static bool keeps_type(const Record *record) {
    bool keeps = type_equal(record->signature.result, TYPE_T);
    for (uint8_t i = 0; i < record->signature.arity; i++)
        keeps &= type_equal(record->signature.operands[i], TYPE_T);
    return keeps;
}

void assembly_append(GString *out, const Tables *tables, const char *upper) {
    const Target *target = tables->target;
    const Record *end = target->records + target->callees.count;
    g_autofree char *name = g_ascii_strup(target->name, -1);
    g_string_append_printf(out,
                           "\n/* The assembly of those, and of the operations that are one "
                           "instruction, in order of opcode. */\n#define %s_%s_ASSEMBLY { \\\n",
                           upper, name);
    for (uint32_t op = FOLDRY_OP_ADD; op < FOLDRY_OP_LOAD; op++)
        for (const Record *record = target->records; record < end; record++)
            if (plain_opcode(record) == op && keeps_type(record))
                append_at_each_type(out, &(Entry){target, record, op, 0, op});
    for (guint i = 0; i < tables->instructions->len; i++) {
        const Record *record = tables->instructions->pdata[i];
        const uint32_t opcode = FOLDRY_OP_MACHINE + i;
        append_at_each_type(out, &(Entry){target, record, opcode, 0, plain_opcode(record)});
        for (const Record *twin = target->records; twin < end; twin++)
            if (is_upper_twin(target, twin, record))
                append_at_each_type(out, &(Entry){target, twin, opcode, FOLDRY_TRAIT_UPPER, 0});
    }
    g_string_append(out, "}\n");
}
