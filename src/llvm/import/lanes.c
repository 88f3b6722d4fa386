#include "llvm/import/lanes.h"

#include "ir/value.h"

enum { LANE_NUMBER_BITS = 16 };
G_STATIC_ASSERT(MAX_LANES < 1 << LANE_NUMBER_BITS);

typedef struct {
    Importer *importer;
    Graph *graph;
    LLVMValueRef call;
    const TermId *arguments;
    Type type; // of the result, or of each of its fields
} LaneCall;

// ---- Numbers

static Fields import_vscale(const LaneCall *call) {
    const uint32_t vscale = call->importer->interface->vscale;
    if (vscale == 0)
        return one_field(refuse_instruction(call->importer, call->call));
    return one_field(g_bit_storage(vscale) > call->type.bits
                         ? graph_leaf(call->graph, OP_POISON, call->type, 0)
                         : graph_const(call->graph, call->type, vscale));
}

static TermId lane_numbers(const LaneCall *call, uint32_t bits) {
    const Type numbers = type_with_bits(call->type, LANE_NUMBER_BITS);
    return graph_resize(call->graph, OP_ZEXT, graph_leaf(call->graph, OP_LANE, numbers, 0), bits);
}

static Fields import_step_vector(const LaneCall *call) {
    return one_field(lane_numbers(call, call->type.bits));
}

// `base + lane` does not wrap.
static Fields import_active_lanes(const LaneCall *call) {
    Graph *graph = call->graph;
    const TermId left = graph_binary(graph, OP_USUB_SAT, call->arguments[1], call->arguments[0]);
    const uint32_t bits = MAX(graph_type(graph, left).bits, LANE_NUMBER_BITS);
    const TermId limit = graph_unary(graph, OP_SPREAD, type_with_bits(call->type, bits),
                                     graph_resize(graph, OP_ZEXT, left, bits));
    return one_field(graph_binary(graph, OP_ULT, lane_numbers(call, bits), limit));
}

// ---- Moves. None copies a lane twice, so each uses its operands once.

static TermId no_lanes(const LaneCall *call) {
    return graph_leaf(call->graph, OP_POISON, call->type, 0);
}

static uint32_t lanes_of(const LaneCall *call, uint32_t position) {
    return graph_type(call->graph, call->arguments[position]).lanes;
}

static TermId with_lane(const LaneCall *call, TermId vector, uint32_t lane, uint32_t position,
                        uint32_t from) {
    return graph_pick(call->graph, vector, call->arguments[position],
                      (Pick){(uint16_t)lane, (uint16_t)from, position});
}

// The last argument, which counts in multiples of vscale if the part is scalable.
static Bits index_of_part(const LaneCall *call, LLVMValueRef part) {
    LLVMValueRef index = LLVMGetOperand(call->call, LLVMGetNumArgOperands(call->call) - 1);
    const bool is_scaled = part && LLVMGetTypeKind(LLVMTypeOf(part)) == LLVMScalableVectorTypeKind;
    return (Bits)LLVMConstIntGetZExtValue(index) *
           (is_scaled ? call->importer->interface->vscale : 1);
}

static Fields import_insert(const LaneCall *call) {
    const Bits first = index_of_part(call, LLVMGetOperand(call->call, 1));
    const Bits end = first + lanes_of(call, 1);
    TermId vector = no_lanes(call);
    for (uint32_t lane = 0; end <= call->type.lanes && lane < call->type.lanes; lane++)
        vector = lane >= first && lane < end
                     ? with_lane(call, vector, lane, 1, lane - (uint32_t)first)
                     : with_lane(call, vector, lane, 0, lane);
    return one_field(vector);
}

static Fields import_extract(const LaneCall *call) {
    const Bits first = index_of_part(call, call->call);
    const bool fits = first + call->type.lanes <= lanes_of(call, 0);
    TermId vector = no_lanes(call);
    for (uint32_t lane = 0; fits && lane < call->type.lanes; lane++)
        vector = with_lane(call, vector, lane, 0, (uint32_t)first + lane);
    return one_field(vector);
}

static Fields import_reverse(const LaneCall *call) {
    TermId vector = no_lanes(call);
    for (uint32_t lane = 0; lane < call->type.lanes; lane++)
        vector = with_lane(call, vector, lane, 0, call->type.lanes - 1U - lane);
    return one_field(vector);
}

// LLVM's verifier keeps the amount within one operand.
static Fields splice_from(const LaneCall *call, uint32_t first) {
    const uint32_t lanes = call->type.lanes;
    TermId vector = no_lanes(call);
    for (uint32_t lane = 0; lane < lanes; lane++)
        vector = with_lane(call, vector, lane, (first + lane) / lanes, (first + lane) % lanes);
    return one_field(vector);
}

static Fields import_splice_left(const LaneCall *call) {
    return splice_from(call, (uint32_t)index_of_part(call, NULL));
}

static Fields import_splice_right(const LaneCall *call) {
    return splice_from(call, call->type.lanes - (uint32_t)index_of_part(call, NULL));
}

static Fields import_interleave(const LaneCall *call) {
    const uint32_t count = LLVMGetNumArgOperands(call->call);
    TermId vector = no_lanes(call);
    for (uint32_t lane = 0; lane < call->type.lanes; lane++)
        vector = with_lane(call, vector, lane, lane % count, lane / count);
    return one_field(vector);
}

static Fields import_deinterleave(const LaneCall *call) {
    Fields fields = {.count = lanes_of(call, 0) / call->type.lanes};
    const TermId settled = tie_operand(call->importer, &fields, call->arguments[0]);
    for (uint32_t field = 0; field < fields.count; field++) {
        fields.at[field] = fields.tied[field] = no_lanes(call);
        for (uint32_t lane = 0; lane < call->type.lanes; lane++) {
            const Pick pick = {(uint16_t)lane, (uint16_t)(lane * fields.count + field), 0};
            fields.at[field] = graph_pick(call->graph, fields.at[field], call->arguments[0], pick);
            fields.tied[field] = graph_pick(call->graph, fields.tied[field], settled, pick);
        }
    }
    return fields;
}

// ---- Partial reductions

static Value total_of(Graph *graph, TermId vector) {
    return (Value){graph, graph_add(graph, (Term){.op = OP_REDUCE,
                                                  .imm = OP_ADD,
                                                  .type = type_lane(graph_type(graph, vector)),
                                                  .arity = 1,
                                                  .operands = {vector}})};
}

// Some lane is poison just if an operand has one, and it may be any.
TermId keeping_total(Importer *importer, TermId any, TermId first, TermId second) {
    Graph *graph = importer->graph;
    any = used_once(importer, any);
    const Value total = plus(total_of(graph, first), total_of(graph, second));
    const TermId others =
        graph_insert(graph, graph_select(graph, is_poison(total).id, any, or_zero(importer, any)),
                     like(total, 0).id, 0);
    const Value rest = total_of(graph, others);
    const Value own =
        pick(is_poison(rest), (Value){graph, graph_extract(graph, any, 0)}, minus(total, rest));
    return graph_insert(graph, others, own.id, 0);
}

// ---- By name

typedef Fields (*LaneImport)(const LaneCall *call);

static LaneImport import_named(const char *name) {
    static const struct {
        const char *name;
        LaneImport import;
    } INTRINSICS[] = {{"vscale", import_vscale},
                      {"stepvector", import_step_vector},
                      {"get.active.lane.mask", import_active_lanes},
                      {"vector.insert", import_insert},
                      {"vector.extract", import_extract},
                      {"vector.reverse", import_reverse},
                      {"vector.splice.left", import_splice_left},
                      {"vector.splice.right", import_splice_right},
                      {"vector.interleave?", import_interleave},
                      {"vector.deinterleave?", import_deinterleave}};
    for (size_t i = 0; i < G_N_ELEMENTS(INTRINSICS); i++)
        if (g_pattern_match_simple(INTRINSICS[i].name, name))
            return INTRINSICS[i].import;
    return NULL;
}

bool is_lane_intrinsic(const char *name) {
    return import_named(name) != NULL;
}

Fields import_lane_intrinsic(Importer *importer, LLVMValueRef call, const char *name,
                             const TermId *arguments) {
    const Fields shape = fields_filled(importer, LLVMTypeOf(call), OP_POISON);
    const LaneImport import = import_named(name);
    return is_refused(importer) || !import
               ? shape
               : import(&(LaneCall){importer, importer->graph, call, arguments,
                                    graph_type(importer->graph, shape.at[0])});
}
