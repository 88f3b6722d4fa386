#include "target/intrinsic.h"

#include "ir/copy.h"

#include <string.h>

// How an intrinsic holds a value.
typedef enum {
    CARRIER_SAME,
    CARRIER_WORDS,
    CARRIER_DEALT, // words, with the even lanes first
    CARRIER_NUMBER,
    CARRIER_LANE,
    CARRIER_REPEATED,
    CARRIER_BYTES, // a word whose bytes, or halfwords, stand for the lanes in turn
    CARRIER_HALFWORDS,
    CARRIER_WIDENED
} Carrier;

static Type regrouped(Type type, uint32_t bits) {
    return type_vector(type_lane_count(type) * type.bits / bits, bits);
}

static Type predicate_for(Type t) {
    return type_with_bits(regrouped(t, 8), 1);
}

Type intrinsic_unit(Type t) {
    return type_vector((uint32_t)WORD_BITS / t.bits, t.bits);
}

Type intrinsic_period(const Record *record, Type t) {
    return type_vector((uint32_t)WORD_BITS /
                           MIN(t.bits, record->field_bits ? record->field_bits : t.bits),
                       t.bits);
}

static Type declared_type(const Record *record, uint32_t position) {
    const Signature *signature = &record->signature;
    return position < signature->arity ? signature->operands[position] : signature->result;
}

static Carrier carrier_of(const Record *record, uint32_t position) {
    const Type type = declared_type(record, position);
    if (record->has_words ? !type_lanes_per_t(type) : type.lanes != LANES_OF_T)
        return type.lanes == 0 && type.bits > 1 ? CARRIER_WIDENED : CARRIER_SAME;
    if (record_takes_scalar(record, position) && record->field_bits)
        return record->field_bits == 8 ? CARRIER_BYTES : CARRIER_HALFWORDS;
    if (record_takes_scalar(record, position) && !record->splats_scalar)
        return record->repeats_scalar ? CARRIER_REPEATED : CARRIER_NUMBER;
    if (record_takes_scalar(record, position) && record->signature.result.lanes == 0)
        return CARRIER_LANE;
    if (!record->has_words)
        return CARRIER_SAME;
    return record_deals_at(record, position) ? CARRIER_DEALT : CARRIER_WORDS;
}

static bool is_words(Carrier carrier) {
    return carrier == CARRIER_WORDS || carrier == CARRIER_DEALT;
}

// What a word holds for each lane of a scalar operand.
static Type fields_of(Carrier carrier, Type type) {
    return type_with_bits(type, carrier == CARRIER_BYTES       ? 8
                                : carrier == CARRIER_HALFWORDS ? 16
                                                               : type.bits);
}

static Type carrying_type(Carrier carrier, Type lanes, Type t) {
    if (carrier == CARRIER_WIDENED)
        return type_int(MAX(lanes.bits, WORD_BITS));
    if (carrier == CARRIER_LANE)
        return type_lane(lanes);
    if (!is_words(carrier))
        return carrier == CARRIER_SAME ? lanes : type_int(WORD_BITS);
    return lanes.bits == 1 ? predicate_for(t) : regrouped(lanes, WORD_BITS);
}

Type intrinsic_type(const Record *record, Type t, uint32_t position) {
    return carrying_type(carrier_of(record, position),
                         type_instantiate(declared_type(record, position), t), t);
}

uint32_t intrinsic_part_count(const Target *target, const Record *record, Type t,
                              uint32_t position) {
    const Type type = declared_type(record, position);
    const uint32_t each = class_register_bits(target_class_of(target, t));
    const uint32_t size = (uint32_t)type.lanes * type.bits;
    const bool is_list = !record->has_words && t.lanes > 0 && !type_lanes_per_t(type) &&
                         !type_is_relative(type) && each % type.bits == 0 && size % each == 0;
    return is_list ? CLAMP(size / each, 1, MAX_PARTS) : 1U + record_takes_halves(record, position);
}

char *intrinsic_name(const Target *target, const Record *record, Type t) {
    const char *stem = record_exists_at(record, t) ? record->intrinsics[width_index(t)] : NULL;
    return stem ? g_strconcat("llvm.", stem, target_class_of(target, t)->suffix, NULL) : NULL;
}

// ---- Casts

static TermId transposed(Graph *graph, TermId value, uint32_t rows, uint32_t columns) {
    const Term term = graph_term(graph, value);
    if (term.op == OP_CONST)
        return value;
    const bool undoes = term.op == OP_LOOKUP &&
                        type_equal(graph_type(graph, term.operands[0]), term.type) &&
                        graph_transpose(graph, term.operands[0], columns) == value;
    return undoes ? term.operands[0] : graph_transpose(graph, value, rows);
}

TermId lanes_dealt(Graph *graph, TermId value) {
    return transposed(graph, value, graph_type(graph, value).lanes / 2U, 2);
}

TermId lanes_in_order(Graph *graph, TermId value) {
    return transposed(graph, value, 2, graph_type(graph, value).lanes / 2U);
}

// The lanes are alike, so the word is made from the first, in general registers.
static TermId repeated(Graph *graph, TermId value, uint32_t bits) {
    const TermId word =
        graph_resize(graph, OP_ZEXT,
                     graph_resize(graph, OP_ZEXT, graph_extract(graph, value, 0), bits), WORD_BITS);
    const TermId ones =
        graph_const(graph, type_int(WORD_BITS), bits_mask(WORD_BITS) / bits_mask(bits));
    return bits < WORD_BITS ? graph_binary(graph, OP_MUL, word, ones) : word;
}

static TermId first_lane(Graph *graph, TermId value) {
    const Term term = graph_term(graph, value);
    if (term.op == OP_SPREAD && graph_type(graph, term.operands[0]).lanes == 0)
        return term.operands[0];
    return term.type.lanes ? graph_extract(graph, value, 0) : value;
}

static TermId pack(Graph *graph, Carrier carrier, TermId value, Type t) {
    const Type type = graph_type(graph, value);
    if (carrier == CARRIER_SAME)
        return value;
    if (carrier == CARRIER_WIDENED)
        return graph_resize(graph, OP_ZEXT, value, MAX(type.bits, WORD_BITS));
    if (carrier == CARRIER_NUMBER || carrier == CARRIER_LANE)
        return graph_resize(graph, OP_ZEXT, first_lane(graph, value),
                            carrying_type(carrier, type, t).bits);
    if (type.bits == 1)
        return graph_cast(graph, OP_SPREAD, predicate_for(t), value);
    if (!is_words(carrier))
        return repeated(graph, value, fields_of(carrier, type).bits);
    return graph_cast(graph, OP_BITCAST, regrouped(type, WORD_BITS),
                      carrier == CARRIER_DEALT ? lanes_dealt(graph, value) : value);
}

// A predicate keeps its bit for each byte.
static TermId unpack(Graph *graph, Carrier carrier, TermId value, Type type) {
    if (carrier == CARRIER_SAME || type.bits == 1)
        return value;
    if (carrier == CARRIER_WIDENED)
        return graph_resize(graph, OP_ZEXT, value, type.bits);
    if (carrier == CARRIER_NUMBER || carrier == CARRIER_LANE)
        return graph_cast(graph, OP_SPREAD, type, graph_resize(graph, OP_ZEXT, value, type.bits));
    const Type fields = fields_of(carrier, type);
    value = graph_cast(graph, OP_BITCAST, fields,
                       graph_cast(graph, OP_SPREAD, regrouped(fields, WORD_BITS), value));
    return carrier == CARRIER_DEALT ? lanes_in_order(graph, value)
                                    : graph_resize(graph, OP_ZEXT, value, type.bits);
}

static TermId unpack_at(Graph *graph, const Record *record, uint32_t position, TermId value,
                        Type t) {
    return unpack(graph, carrier_of(record, position), value,
                  type_instantiate(declared_type(record, position), t));
}

// ---- One call

static TermId take_by_bytes(Copier *copier, TermId original, Term term) {
    Graph *graph = copier->to;
    const Type predicate = predicate_for(copier->t);
    if (graph_type(copier->from, original).lanes != LANES_OF_T)
        return NO_TERM;
    if (OPS[term.op].shape == SHAPE_COMPARE)
        return graph_cast(graph, OP_SPREAD, predicate, graph_add(graph, term));
    if (term.type.bits == 1) {
        term.type = predicate;
        return graph_add(graph, term);
    }
    if (term.op != OP_SELECT)
        return NO_TERM;
    const Type bytes = regrouped(term.type, 8);
    const TermId if_true = graph_cast(graph, OP_BITCAST, bytes, term.operands[1]);
    const TermId if_false = graph_cast(graph, OP_BITCAST, bytes, term.operands[2]);
    return graph_cast(graph, OP_BITCAST, term.type,
                      graph_select(graph, term.operands[0], if_true, if_false));
}

TermId intrinsic_meaning(const Record *record, Type t, Graph *graph, const TermId *operands) {
    g_autoptr(Copier) copier = copier_new(record->graph, graph);
    copier->t = t;
    copier->hook = record->has_words ? take_by_bytes : NULL;
    const uint8_t arity = record->signature.arity;
    for (uint8_t i = 0; i < arity; i++)
        copier_bind(copier, i, unpack_at(graph, record, i, operands[i], t));
    return pack(graph, carrier_of(record, arity), copier_copy(copier, record->meaning), t);
}

TermId intrinsic_call(const Target *target, const Record *record, Type t, Graph *graph,
                      const TermId *operands) {
    const uint8_t arity = record->signature.arity;
    Term call = {
        .op = OP_CALL,
        .imm = call_imm((Call){.record = (uint32_t)(record - target->records), .intrinsic_at = t}),
        .type = intrinsic_type(record, t, arity),
        .arity = arity};
    memcpy(call.operands, operands, arity * sizeof(TermId));
    return graph_add(graph, call);
}

// Whether a poison lane of that operand would spoil others in its word, or in that of the result.
static bool shares_words(const Record *record, Type t, uint32_t position) {
    const uint32_t bits = type_instantiate(declared_type(record, position), t).bits;
    return t.bits < WORD_BITS || (bits > 1 && bits < WORD_BITS && !record_fits_any_length(record));
}

TermId intrinsic_spelling(const Target *target, const Record *record, Type t, Graph *graph,
                          const TermId *operands) {
    const uint8_t arity = record->signature.arity;
    TermId packed[MAX_OPERANDS];
    for (uint8_t i = 0; i < arity; i++) {
        const Carrier carrier = carrier_of(record, i);
        const TermId held =
            carrier == CARRIER_DEALT ? lanes_dealt(graph, operands[i]) : operands[i];
        const Op op = graph->terms[held].op;
        const bool freezes =
            is_words(carrier) && shares_words(record, t, i) && op != OP_CONST && op != OP_FREEZE;
        packed[i] = pack(graph, is_words(carrier) ? CARRIER_WORDS : carrier,
                         freezes ? graph_freeze(graph, held) : held, t);
    }
    return unpack_at(graph, record, arity, intrinsic_call(target, record, t, graph, packed), t);
}

// ---- Whole terms

static const char *note_use(const Graph *graph, TermId id, Carrier carrier, Carrier *uses) {
    id = graph->terms[id].op == OP_FREEZE ? graph->terms[id].operands[0] : id;
    const Term *term = &graph->terms[id];
    carrier = is_words(carrier) ? CARRIER_WORDS : carrier;
    if (term->is_compile_time || term->op == OP_UNDEF)
        return NULL;
    if (term->op == OP_CALL)
        uses[id] = CARRIER_WORDS;
    else if (term->op != OP_INPUT)
        return "code in intrinsics has no core operations";
    if (uses[id] != CARRIER_SAME && uses[id] != carrier)
        return "a value stands for operands of two kinds";
    uses[id] = carrier;
    return NULL;
}

const char *intrinsics_problem(const Target *target, const Graph *graph, const TermId *roots,
                               size_t count) {
    g_autofree Carrier *uses = g_new0(Carrier, graph->count);
    g_autoptr(GArray) order = graph_order(graph, roots, count);
    const char *problem = NULL;
    for (size_t i = 0; i < count && !problem; i++)
        problem = note_use(graph, roots[i], CARRIER_WORDS, uses);
    for (guint i = 0; i < order->len && !problem; i++) {
        const Term *term = &graph->terms[id_at(order, i)];
        const Record *record = term->op == OP_CALL ? target_callee(target, term) : NULL;
        if (record &&
            (!record->has_words || !record->is_lanewise || record->halves || record->field_bits))
            return "only instructions on the lanes of words can stand for intrinsics";
        for (uint8_t k = 0; record && k < term->arity && !problem; k++)
            problem = note_use(graph, term->operands[k], carrier_of(record, k), uses);
    }
    return problem;
}

typedef struct {
    const Target *target;
    Copier *constants; // to scalars
    TermId *written;
    Type t;
} Writer;

static TermId write_term(const Writer *writer, TermId id, Carrier carrier);

static TermId write_variable_or_call(const Writer *writer, const Term *term, Carrier carrier) {
    Graph *graph = writer->constants->to;
    const Type lanes = type_instantiate(term->type, writer->t);
    if (term->op == OP_INPUT)
        return graph_input(graph,
                           lanes.bits == 1 ? lanes : carrying_type(carrier, lanes, writer->t),
                           (uint32_t)term->imm, term->flags);
    if (term->op == OP_FREEZE)
        return graph_freeze(graph, write_term(writer, term->operands[0], carrier));
    const Record *record = target_callee(writer->target, term);
    TermId operands[MAX_OPERANDS];
    for (uint8_t i = 0; i < term->arity; i++)
        operands[i] = write_term(writer, term->operands[i], carrier_of(record, i));
    return intrinsic_call(writer->target, record, writer->t, graph, operands);
}

static TermId write_term(const Writer *writer, TermId id, Carrier carrier) {
    const Graph *from = writer->constants->from;
    Graph *graph = writer->constants->to;
    const Term term = graph_term(from, id);
    const Type lanes = type_instantiate(term.type, writer->t);
    const Type type = carrying_type(carrier, lanes, writer->t);
    if (term.op == OP_UNDEF)
        return graph_leaf(graph, OP_UNDEF, type, 0);
    if (term.is_compile_time)
        return pack(graph, carrier,
                    graph_cast(graph, OP_SPREAD, lanes, copier_copy(writer->constants, id)),
                    writer->t);
    if (writer->written[id] == NO_TERM) {
        writer->written[id] = write_variable_or_call(writer, &term, carrier);
        if (graph_name(from, id))
            graph_set_name(graph, writer->written[id], graph_name(from, id));
    }
    return graph_cast(graph, OP_SPREAD, type, writer->written[id]);
}

static TermId take_one_lane(Copier *copier, TermId original, Term term) {
    (void)original;
    term.type.lanes = 0;
    return graph_add(copier->to, term);
}

void intrinsics_write(const Target *target, const Graph *from, Graph *to, Type t, TermId *roots,
                      size_t count, TermId *condition) {
    g_autoptr(Copier) constants = copier_new(from, to);
    constants->t = t;
    constants->keeps_names = true;
    constants->hook = take_one_lane;
    g_autofree TermId *written = g_memdup2(constants->copies, from->count * sizeof(TermId));
    const Writer writer = {target, constants, written, t};
    for (size_t i = 0; i < count; i++)
        roots[i] = write_term(&writer, roots[i], CARRIER_WORDS);
    if (condition)
        *condition = copier_copy(constants, *condition);
}
