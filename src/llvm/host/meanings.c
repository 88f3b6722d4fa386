#include "llvm/host/meanings.h"

#include "llvm/buildable.h"
#include "llvm/host/known.h"
#include "llvm/shuffle.h"

bool calls_on_words(LLVMValueRef instruction) {
    const Performer *performer = performer_in_parts(instruction, 0);
    return performer && performer->record->has_words;
}

// That of the narrowest lanes, for which `vshuffe` is a truncation.
static const Performer *plainest_performer(LLVMValueRef call) {
    const Performer *performer = NULL;
    for (uint32_t bits = CHAR_BIT; bits <= WORD_BITS && !performer; bits *= 2)
        performer = performer_in_parts(call, bits);
    return performer && performer->record->has_words && !performer->record->access &&
                   performer->record->precondition == NO_TERM
               ? performer
               : NULL;
}

static bool has_predicates(const Signature *signature) {
    bool has = signature->result.bits == 1;
    for (uint8_t i = 0; i < signature->arity; i++)
        has |= signature->operands[i].bits == 1;
    return has;
}

static bool is_number(LLVMValueRef value) {
    return LLVMIsAConstantInt(value) || LLVMIsAConstantDataVector(value) ||
           LLVMIsAConstantAggregateZero(value);
}

static bool may_be_built(const Graph *graph, TermId root, bool may_compute) {
    g_autoptr(GArray) order = graph_order(graph, &root, 1);
    g_autofree bool *varies = g_new0(bool, graph->count);
    for (guint i = 0; i < order->len; i++) {
        const Term *term = &graph->terms[id_at(order, i)];
        bool *own = &varies[id_at(order, i)];
        *own = term->op == OP_INPUT && !(term->flags & FLAG_SYMBOL);
        for (uint8_t k = 0; k < term->arity; k++)
            *own |= varies[term->operands[k]];
        const bool moves = !op_is_lanewise(term->op) || term->type.lanes == 0 ||
                           (term->op == OP_SELECT && !varies[term->operands[0]]);
        if (*own && (term->type.bits > WORD_BITS || (!may_compute && !moves)))
            return false;
    }
    return graph_type(graph, root).lanes > 0 && unbuildable_op(graph, root, TYPE_T) == OP_NONE;
}

LLVMValueRef build_meaning(Rewriter *rewriter, LLVMValueRef call, bool may_compute) {
    const Performer *performer = plainest_performer(call);
    if (!performer || has_predicates(&performer->record->signature))
        return NULL;
    const Record *record = performer->record;
    g_autoptr(Graph) graph = graph_new();
    TermId inputs[MAX_OPERANDS];
    LLVMValueRef parts[MAX_OPERANDS][MAX_PARTS] = {0};
    uint32_t counts[MAX_OPERANDS] = {0};
    for (uint32_t i = 0, argument = 0; i < record->signature.arity; i++) {
        counts[i] = intrinsic_part_count(performer->target, record, performer->t, i);
        for (uint32_t k = 0; k < counts[i]; k++)
            parts[i][intrinsic_part_place(record, i, k)] = LLVMGetOperand(call, argument++);
        inputs[i] = graph_input(graph, intrinsic_type(record, performer->t, i), i,
                                counts[i] == 1 && is_number(parts[i][0]) ? FLAG_SYMBOL : 0);
    }
    const TermId root = intrinsic_meaning(record, performer->t, graph, inputs);
    if (!may_be_built(graph, root, may_compute))
        return NULL;
    LLVMPositionBuilderBefore(rewriter->builder, call);
    LLVMValueRef operands[MAX_OPERANDS] = {0};
    for (uint32_t i = 0; i < record->signature.arity; i++)
        operands[i] = build_concat(rewriter->builder, parts[i], counts[i]);
    return build_term(rewriter->builder, rewriter->module, performer->target, graph, root,
                      performer->t, operands);
}

// ---- A meaning holds for all operands. For those at hand there is often a plainer way to say it.

static uint32_t bits_of(LLVMValueRef vector) {
    return LLVMGetIntTypeWidth(LLVMGetElementType(LLVMTypeOf(vector)));
}

static FoldryKnown range_of(LLVMValueRef value) {
    FoldryKnown range = {0, INT64_MIN, INT64_MAX};
    value_range(value, &range);
    return range;
}

static LLVMValueRef number_like(LLVMValueRef vector, uint64_t number) {
    return build_constant(LLVMGetTypeContext(LLVMTypeOf(vector)),
                          type_vector(LLVMGetVectorSize(LLVMTypeOf(vector)), bits_of(vector)),
                          number);
}

static LLVMValueRef binary(const Rewriter *rewriter, Op op, LLVMValueRef a, LLVMValueRef b) {
    return build_plainly(rewriter, op, LLVMTypeOf(a), (LLVMValueRef[MAX_OPERANDS]){a, b});
}

static bool is_operation(LLVMValueRef value, Op op, Decoded *decoded) {
    return LLVMIsAInstruction(value) && decode_instruction(value, decoded) && decoded->op == op;
}

static bool is_by_constant(LLVMValueRef value, Op op, LLVMValueRef *operand, uint64_t *constant) {
    Decoded decoded;
    if (!is_operation(value, op, &decoded))
        return false;
    *operand = decoded.operands[0];
    return constant_splat(decoded.operands[1], constant);
}

// Whether a + b + carry does not wrap.
static bool sum_fits(LLVMValueRef a, LLVMValueRef b, int64_t carry, bool is_signed) {
    const int64_t limit = (int64_t)1 << (bits_of(a) - is_signed);
    const FoldryKnown x = range_of(a);
    const FoldryKnown y = range_of(b);
    return x.most + y.most + carry < limit &&
           (is_signed ? x.least + y.least >= -limit : x.least >= 0 && y.least >= 0);
}

// (a & b) + ((a ^ b) >> 1) is (a + b) >> 1, and (a | b) - ((a ^ b) >> 1) is (a + b + 1) >> 1.
static LLVMValueRef as_average(const Rewriter *rewriter, Op op, const LLVMValueRef *operands) {
    const bool rounds = op == OP_SUB;
    const Op shift = LLVMGetInstructionOpcode(operands[1]) == LLVMAShr ? OP_ASHR : OP_LSHR;
    Decoded bits;
    Decoded other;
    LLVMValueRef shifted = NULL;
    uint64_t count = 0;
    if (!is_operation(operands[0], rounds ? OP_OR : OP_AND, &bits) ||
        !is_by_constant(operands[1], shift, &shifted, &count) || count != 1 ||
        !is_operation(shifted, OP_XOR, &other) || bits.operands[0] != other.operands[0] ||
        bits.operands[1] != other.operands[1] ||
        !sum_fits(bits.operands[0], bits.operands[1], rounds, shift == OP_ASHR))
        return NULL;
    LLVMValueRef last = binary(rewriter, OP_ADD, bits.operands[1], number_like(shifted, rounds));
    return binary(rewriter, shift, binary(rewriter, OP_ADD, bits.operands[0], last),
                  number_like(shifted, 1));
}

static bool changes_nothing(Op op, LLVMValueRef value, uint64_t constant) {
    if (op == OP_MUL || op == OP_ADD || op == OP_SUB || op_has(op, TRAIT_SHIFTS))
        return constant == (op == OP_MUL);
    if (op < OP_SMIN || op > OP_UMAX)
        return false;
    const FoldryKnown range = range_of(value);
    const int64_t bound = range_of(number_like(value, constant)).least;
    if (op >= OP_UMIN && (range.least < 0 || bound < 0))
        return op == OP_UMAX && constant == 0;
    return op == OP_SMIN || op == OP_UMIN ? range.most <= bound : range.least >= bound;
}

static LLVMValueRef by_constant(const Rewriter *rewriter, Op op, LLVMValueRef value,
                                uint64_t constant) {
    LLVMValueRef inner = NULL;
    uint64_t first = 0;
    if (changes_nothing(op, value, constant))
        return value;
    if (op_has(op, TRAIT_SHIFTS) && is_by_constant(value, op, &inner, &first) &&
        first + constant < bits_of(value))
        return binary(rewriter, op, inner, number_like(value, first + constant));
    if (op == OP_MUL && constant > 1 && !(constant & (constant - 1)))
        return binary(rewriter, OP_SHL, value,
                      number_like(value, (uint64_t)__builtin_ctzll(constant)));
    return NULL;
}

LLVMValueRef build_plainly(const Rewriter *rewriter, Op op, LLVMTypeRef type,
                           LLVMValueRef *operands) {
    const bool is_binary =
        OPS[op].shape == SHAPE_UNIFORM && OPS[op].arity == 2 && bits_of(operands[0]) > 1;
    if (is_binary && OPS[op].swapped == op && LLVMIsConstant(operands[0]) &&
        !LLVMIsConstant(operands[1]))
        return binary(rewriter, op, operands[1], operands[0]);
    if ((op == OP_SADD_SAT || op == OP_UADD_SAT) && is_binary &&
        sum_fits(operands[0], operands[1], 0, op == OP_SADD_SAT))
        op = OP_ADD;
    uint64_t constant = 0;
    LLVMValueRef value = NULL;
    if (is_binary && constant_splat(operands[1], &constant))
        value = by_constant(rewriter, op, operands[0], constant);
    else if (is_binary && (op == OP_ADD || op == OP_SUB))
        value = as_average(rewriter, op, operands);
    return value ? value
                 : build_operation(rewriter->builder, rewriter->module, op, 0, type, operands);
}
