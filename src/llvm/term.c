// Builds terms as LLVM's instructions. What depends on no input is worked out here, so that a
// spelling may compute its tables and immediates.
#include "llvm/buildable.h"
#include "llvm/machine.h"

#include "ir/bytes.h"
#include "ir/cell.h"
#include "ir/scalarize.h"
#include "llvm/access.h"
#include "llvm/constant.h"
#include "llvm/shuffle.h"

typedef struct {
    LLVMBuilderRef builder;
    LLVMModuleRef module;
    const Target *target;
    const Graph *graph;
    Type t;
    const LLVMValueRef *inputs;
    LLVMValueRef *values;
    bool *is_known;
} TermBuilder;

static LLVMTypeRef llvm_type(const TermBuilder *work, Type type) {
    LLVMContextRef context = LLVMGetModuleContext(work->module);
    return type_with_lane(type_to_llvm(context, type_scaled_like(type, work->t)),
                          type_to_llvm(context, type_lane(type)));
}

static LLVMValueRef build_known(const TermBuilder *work, TermId id) {
    LLVMContextRef context = LLVMGetModuleContext(work->module);
    const Term *term = &work->graph->terms[id];
    const Type type = type_scaled_like(type_vector(term->type.lanes, term->type.bits), work->t);
    if (term->op == OP_CONST)
        return build_constant(context, type, term->imm);
    g_autoptr(GArray) lanes = scalarize_constant(work->graph, id);
    const Lane first = g_array_index(lanes, Lane, 0);
    if (type_is_scalable(type))
        return first.poison ? LLVMGetPoison(llvm_type(work, type))
                            : build_constant(context, type, first.bits);
    LLVMValueRef values[MAX_LANES] = {0};
    for (guint i = 0; i < lanes->len; i++) {
        const Lane lane = g_array_index(lanes, Lane, i);
        values[i] = lane.poison ? LLVMGetPoison(llvm_type(work, type_lane(type)))
                                : build_constant(context, type_lane(type), lane.bits);
    }
    return type.lanes ? LLVMConstVector(values, type.lanes) : values[0];
}

static LLVMValueRef build_one(const TermBuilder *work, TermId id);

static LLVMValueRef value_of(const TermBuilder *work, TermId id) {
    if (!work->values[id])
        work->values[id] = work->is_known[id] ? build_known(work, id) : build_one(work, id);
    return work->values[id];
}

static LLVMValueRef build_spread(const TermBuilder *work, LLVMValueRef value, Type from, Type to) {
    if (to.bits == 1 && !target_is_generic(work->target) && !type_is_scalable(work->t))
        return build_recast(work->builder, work->module, work->target, value, llvm_type(work, to));
    if (from.lanes == 0)
        return build_splat_like(work->builder, value, llvm_type(work, to));
    LLVMValueRef mask[MAX_LANES];
    for (uint32_t lane = 0; lane < to.lanes; lane++)
        mask[lane] = LLVMConstInt(llvm_type(work, type_int(WORD_BITS)),
                                  lane * type_lane_count(from) / to.lanes, false);
    return LLVMBuildShuffleVector(work->builder, value, LLVMGetPoison(LLVMTypeOf(value)),
                                  LLVMConstVector(mask, to.lanes), "");
}

static LLVMValueRef build_move(const TermBuilder *work, Op op, const LLVMValueRef *operands) {
    const uint32_t half = LLVMGetVectorSize(LLVMTypeOf(operands[0])) / 2;
    switch (op) {
    case OP_PAIRSUM:
        return build_pairsum(work->builder, operands[0]);
    case OP_INTERLEAVE:
        return build_interleave(work->builder, operands, 2);
    case OP_CONCAT:
        return build_concat(work->builder, operands, 2);
    case OP_EVEN:
    case OP_ODD:
        return build_slice(work->builder, operands[0], op == OP_ODD, 2, half);
    default:
        return build_slice(work->builder, operands[0], op == OP_HIGH ? half : 0, 1, half);
    }
}

// One shuffle takes both halves of a table, as back ends see less through two.
static LLVMValueRef build_lookup(const TermBuilder *work, const Term *lookup) {
    const Term *table = &work->graph->terms[lookup->operands[0]];
    const bool has_halves = table->op == OP_CONCAT && !work->is_known[lookup->operands[0]];
    LLVMValueRef first = value_of(work, has_halves ? table->operands[0] : lookup->operands[0]);
    LLVMValueRef second = has_halves ? value_of(work, table->operands[1]) : NULL;
    LLVMValueRef places = value_of(work, lookup->operands[1]);
    g_assert(LLVMIsConstant(places));
    const uint32_t count = LLVMGetVectorSize(LLVMTypeOf(places));
    int32_t lanes[MAX_LANES];
    for (uint32_t i = 0; i < count; i++) {
        uint64_t place = 0;
        lanes[i] =
            constant_splat(LLVMGetAggregateElement(places, i), &place) && place < table->type.lanes
                ? (int32_t)place
                : POISON_LANE;
    }
    const bool are_alike = !second || LLVMTypeOf(first) == LLVMTypeOf(second);
    return build_shuffle(work->builder, are_alike ? first : build_as_integers(work->builder, first),
                         are_alike ? second : build_as_integers(work->builder, second), lanes,
                         count);
}

// A state of memory is given as its address.
static LLVMValueRef build_on_memory(const TermBuilder *work, TermId id,
                                    const LLVMValueRef *operands) {
    const Term *term = &work->graph->terms[id];
    const Type t = graph_type(work->graph, term->operands[0]);
    const TermId memory = cell_memory_of(work->graph, id);
    const bool is_aligned = memory != NO_TERM && work->graph->terms[memory].flags & FLAG_ALIGNED;
    const Site site = {work->builder, operands[0], llvm_type(work, t),
                       is_aligned ? type_byte_count(t) : 1, NULL};
    if (term->op == OP_AFTER)
        return work->values[memory];
    LLVMValueRef made =
        term->op == OP_CALL
            ? build_machine_store(&site, work->target, target_callee(work->target, term), operands)
            : build_access(&site, term->op, term->flags, operands);
    return cell_is_state(work->graph, id) ? operands[0] : made;
}

// An earlier load would not be there without a user of its own.
static void keep_state(const TermBuilder *work, const Term *state) {
    if (state->op != OP_AFTER)
        return;
    LLVMValueRef load = work->values[state->operands[0]];
    // No variable has a scalable type.
    LLVMTypeRef type = value_is_scalable(load)
                           ? LLVMVectorType(type_of_lane(LLVMTypeOf(load)),
                                            MAX_SVE_VSCALE * LLVMGetVectorSize(LLVMTypeOf(load)))
                           : LLVMTypeOf(load);
    LLVMValueRef sink = LLVMAddGlobal(work->module, type, "sink");
    LLVMBuildStore(work->builder, load, sink);
}

// The term may see its bits as other lanes.
static LLVMValueRef build_input(const TermBuilder *work, const Term *input) {
    LLVMValueRef value = work->inputs[(size_t)input->imm];
    Type type;
    return type_or_scalable_from_llvm(LLVMTypeOf(value), &type) &&
                   type.lanes != input->type.lanes && type.bits != input->type.bits
               ? LLVMBuildBitCast(work->builder, value, llvm_type(work, input->type), "")
               : value;
}

static LLVMValueRef build_reduction(const TermBuilder *work, Op op, LLVMValueRef vector) {
    g_autofree char *name = g_strconcat("vector.reduce.", OPS[op].text, NULL);
    return build_intrinsic_call(work->builder, name, (LLVMTypeRef[]){LLVMTypeOf(vector), NULL},
                                &vector);
}

static LLVMValueRef build_one(const TermBuilder *work, TermId id) {
    const Term *term = &work->graph->terms[id];
    if (term->op == OP_LOOKUP)
        return build_lookup(work, term);
    LLVMValueRef operands[MAX_OPERANDS] = {0};
    const bool reads_bits = !op_is_lanewise(term->op) && !op_has(term->op, TRAIT_ON_MEMORY) &&
                            term->op != OP_CALL && term->op != OP_BITCAST && term->op != OP_KEEP;
    for (uint8_t i = 0; i < term->arity; i++) {
        operands[i] = value_of(work, term->operands[i]);
        operands[i] = reads_bits ? build_as_integers(work->builder, operands[i]) : operands[i];
    }
    LLVMTypeRef type = llvm_type(work, term->type);
    if (op_has(term->op, TRAIT_ON_MEMORY) ||
        (term->op == OP_CALL && cell_is_state(work->graph, id)))
        return build_on_memory(work, id, operands);
    if (OPS[term->op].shape == SHAPE_HALVING || OPS[term->op].shape == SHAPE_DOUBLING)
        return LLVMBuildBitCast(work->builder, build_move(work, term->op, operands), type, "");
    switch (term->op) {
    case OP_KEEP:
        keep_state(work, &work->graph->terms[term->operands[0]]);
        return operands[1];
    case OP_INPUT:
        return build_input(work, term);
    case OP_REDUCE:
        return build_reduction(work, (Op)(uint32_t)term->imm, operands[0]);
    case OP_UNDEF:
        return LLVMGetUndef(type);
    case OP_LANE:
        return build_intrinsic_call(work->builder, "stepvector", (LLVMTypeRef[]){type, NULL}, NULL);
    case OP_CALL:
        return build_performer(work->builder, work->module,
                               (Performer){work->target, target_callee(work->target, term),
                                           term_call(term).intrinsic_at},
                               operands);
    case OP_SPREAD:
        return build_spread(work, operands[0], graph_type(work->graph, term->operands[0]),
                            term->type);
    case OP_EXTRACT:
        return LLVMBuildExtractElement(
            work->builder, operands[0],
            LLVMConstInt(llvm_type(work, type_int(WORD_BITS)), (uint32_t)term->imm, false), "");
    case OP_BITCAST: {
        LLVMValueRef constant = constant_regrouped(work->module, operands[0], type);
        return constant ? constant : LLVMBuildBitCast(work->builder, operands[0], type, "");
    }
    default:
        g_assert(op_is_lanewise(term->op));
        return build_operation(work->builder, work->module, term->op, term->flags, type, operands);
    }
}

// A scalable constant has all its lanes alike.
static bool is_known_term(const Term *term, Type t, const bool *is_known) {
    bool known =
        term->op != OP_INPUT && term->op != OP_UNDEF && term->op != OP_CALL &&
        term->op != OP_SPAN &&
        !(type_is_scalable(t) && op_has(term->op, TRAIT_CROSSES_LANES) && term->op != OP_SPREAD);
    for (uint8_t k = 0; k < term->arity; k++)
        known &= is_known[term->operands[k]];
    return known;
}

// Of a scalable vector, IR can neither name a lane by a table nor repeat each.
static bool needs_fixed_length(const Graph *graph, const Term *term) {
    return term->op == OP_LOOKUP ||
           (term->op == OP_SPREAD && graph_type(graph, term->operands[0]).lanes > 0);
}

Op unbuildable_op(const Graph *graph, TermId root, Type t) {
    g_autoptr(GArray) order = graph_order(graph, &root, 1);
    g_autofree bool *is_known = g_new(bool, graph->count);
    for (guint i = 0; i < order->len; i++) {
        const TermId id = id_at(order, i);
        const Term *term = &graph->terms[id];
        is_known[id] = term->flags & FLAG_SYMBOL || is_known_term(term, t, is_known);
        if (!is_known[id] &&
            (term->op == OP_INSERT_AT || term->op == OP_MEMBER || op_zips(term->op) ||
             (term->op == OP_LOOKUP && !is_known[term->operands[1]]) ||
             (type_is_scalable(t) && needs_fixed_length(graph, term))))
            return term->op;
    }
    return OP_NONE;
}

LLVMValueRef build_term(LLVMBuilderRef builder, LLVMModuleRef module, const Target *target,
                        const Graph *graph, TermId root, Type t, const LLVMValueRef *inputs) {
    g_autoptr(GArray) order = graph_order(graph, &root, 1);
    g_autofree LLVMValueRef *values = g_new0(LLVMValueRef, graph->count);
    g_autofree bool *is_known = g_new(bool, graph->count);
    const TermBuilder work = {builder, module, target, graph, t, inputs, values, is_known};
    for (guint i = 0; i < order->len; i++) {
        const TermId id = id_at(order, i);
        is_known[id] = is_known_term(&graph->terms[id], t, is_known);
        if (!is_known[id] && graph->terms[id].op != OP_CONCAT)
            values[id] = build_one(&work, id);
    }
    return value_of(&work, root);
}
