// Each meaning reads each operand once, so that an undef operand is one value to the instruction.
#include "llvm/import/x86.h"

#include "llvm/access.h"

#include <string.h>

// Instructions that move lanes work on each block of a longer vector on its own.
enum { BLOCK_BITS = 128, BLOCK_BYTES = BLOCK_BITS / CHAR_BIT };

typedef struct {
    Graph *graph;
    Type result;
    const TermId *operands;
    Op op;        // the instruction's arithmetic
    Op extension; // of its operands or, if it saturates, of its result; else OP_NONE
} Operation;

static TermId with_number(Graph *graph, Op op, TermId a, SignedBits number) {
    return graph_binary(graph, op, a, graph_const(graph, graph_type(graph, a), (Bits)number));
}

static TermId saturated(Graph *graph, Op extension, TermId a, uint32_t bits) {
    const SignedBits top = (SignedBits)bits_mask(bits - (extension == OP_SEXT));
    const TermId raised = with_number(graph, OP_SMAX, a, extension == OP_SEXT ? -top - 1 : 0);
    return graph_resize(graph, extension, with_number(graph, OP_SMIN, raised, top), bits);
}

static TermId pair_sums(Graph *graph, TermId a) {
    const Type type = graph_type(graph, a);
    return graph_unary(graph, OP_PAIRSUM, type_vector(type.lanes / 2U, type.bits), a);
}

// Each block of the result has its low half from `low`, and its high half from `high`.
static TermId blocks_joined(const Operation *operation, TermId low, TermId high) {
    const uint32_t half = BLOCK_BITS / 2U / operation->result.bits;
    TermId chain = graph_leaf(operation->graph, OP_POISON, operation->result, 0);
    for (uint32_t lane = 0; lane < operation->result.lanes; lane++) {
        const uint32_t part = lane / half;
        chain =
            graph_pick(operation->graph, chain, part % 2 ? high : low,
                       (Pick){(uint16_t)lane, (uint16_t)(part / 2 * half + lane % half), part % 2});
    }
    return chain;
}

// ---- Meanings

// A count of the width or more shifts all bits out.
static TermId shift_by(const Operation *operation, TermId counts) {
    Graph *graph = operation->graph;
    const uint32_t bits = operation->result.bits;
    const Type wide = type_with_bits(operation->result, 2 * bits);
    const TermId capped =
        graph_resize(graph, OP_ZEXT, with_number(graph, OP_UMIN, counts, bits), wide.bits);
    const TermId value =
        graph_resize(graph, operation->extension, operation->operands[0], wide.bits);
    return graph_resize(
        graph, OP_NONE,
        graph_binary(graph, operation->op, value, graph_cast(graph, OP_SPREAD, wide, capped)),
        bits);
}

static TermId shift(const Operation *operation) {
    return shift_by(operation, operation->operands[1]);
}

static TermId shift_by_low_half(const Operation *operation) {
    const TermId halves =
        graph_cast(operation->graph, OP_BITCAST, type_vector(2, 64), operation->operands[1]);
    return shift_by(operation, graph_extract(operation->graph, halves, 0));
}

static TermId widened(const Operation *operation) {
    TermId wide[2];
    for (size_t i = 0; i < G_N_ELEMENTS(wide); i++)
        wide[i] = graph_resize(operation->graph, operation->extension, operation->operands[i],
                               2U * graph_type(operation->graph, operation->operands[i]).bits);
    return graph_binary(operation->graph, operation->op, wide[0], wide[1]);
}

static TermId rounded_half(const Operation *operation, TermId wide) {
    Graph *graph = operation->graph;
    return graph_resize(graph, OP_NONE,
                        with_number(graph, OP_LSHR, with_number(graph, OP_ADD, wide, 1), 1),
                        operation->result.bits);
}

static TermId average(const Operation *operation) {
    return rounded_half(operation, widened(operation));
}

static TermId high_product(const Operation *operation) {
    return graph_resize(operation->graph, OP_NONE,
                        with_number(operation->graph, OP_LSHR, widened(operation), 16), 16);
}

static TermId rounded_product(const Operation *operation) {
    return rounded_half(operation, with_number(operation->graph, OP_ASHR, widened(operation), 14));
}

static TermId summed_products(const Operation *operation) {
    return pair_sums(operation->graph, widened(operation));
}

static TermId summed_byte_products(const Operation *operation) {
    Graph *graph = operation->graph;
    const TermId products =
        graph_binary(graph, OP_MUL, graph_resize(graph, OP_ZEXT, operation->operands[0], 32),
                     graph_resize(graph, OP_SEXT, operation->operands[1], 32));
    return saturated(graph, OP_SEXT, pair_sums(graph, products), 16);
}

static TermId summed_differences(const Operation *operation) {
    Graph *graph = operation->graph;
    const TermId differences = widened(operation);
    TermId sums = graph_unary(graph, OP_ABS, graph_type(graph, differences), differences);
    while (graph_type(graph, sums).lanes > operation->result.lanes)
        sums = pair_sums(graph, sums);
    return graph_resize(graph, OP_ZEXT, sums, operation->result.bits);
}

static TermId signed_like(const Operation *operation) {
    Graph *graph = operation->graph;
    const TermId sign =
        with_number(graph, OP_SMIN, with_number(graph, OP_SMAX, operation->operands[1], -1), 1);
    return graph_binary(graph, OP_MUL, operation->operands[0], sign);
}

// a - b is a + b * -1.
static TermId neighbours_joined(const Operation *operation, TermId operand) {
    Graph *graph = operation->graph;
    const uint32_t bits = operation->result.bits;
    if (operation->extension != OP_NONE)
        operand = graph_resize(graph, operation->extension, operand, 2 * bits);
    if (operation->op == OP_SUB) {
        const TermId lanes = graph_leaf(graph, OP_LANE, graph_type(graph, operand), 0);
        const TermId odd = with_number(graph, OP_AND, lanes, 1);
        operand = graph_binary(graph, OP_MUL, operand,
                               with_number(graph, OP_OR, with_number(graph, OP_MUL, odd, -1), 1));
    }
    const TermId sums = pair_sums(graph, operand);
    return operation->extension == OP_NONE ? sums : saturated(graph, OP_SEXT, sums, bits);
}

static TermId horizontal(const Operation *operation) {
    const TermId low = neighbours_joined(operation, operation->operands[0]);
    return blocks_joined(operation, low, neighbours_joined(operation, operation->operands[1]));
}

static TermId pack(const Operation *operation) {
    TermId halves[2];
    for (size_t i = 0; i < G_N_ELEMENTS(halves); i++)
        halves[i] = saturated(operation->graph, operation->extension, operation->operands[i],
                              operation->result.bits);
    return blocks_joined(operation, halves[0], halves[1]);
}

// Each block of the table gets a zero after it, which an index with its top bit set finds.
static TermId shuffle_bytes(const Operation *operation) {
    Graph *graph = operation->graph;
    const uint32_t lanes = operation->result.lanes;
    TermId table = graph_const(graph, type_vector(lanes + lanes / BLOCK_BYTES, CHAR_BIT), 0);
    for (uint32_t lane = 0; lane < lanes; lane++)
        table = graph_pick(graph, table, operation->operands[0],
                           (Pick){(uint16_t)(lane + lane / BLOCK_BYTES), (uint16_t)lane, 0});
    const TermId blocks =
        with_number(graph, OP_LSHR, graph_leaf(graph, OP_LANE, operation->result, 0), 4);
    const TermId within = with_number(
        graph, OP_UMIN, with_number(graph, OP_AND, operation->operands[1], 0x8F), BLOCK_BYTES);
    return graph_lookup(
        graph, table,
        graph_binary(graph, OP_ADD, within, with_number(graph, OP_MUL, blocks, BLOCK_BYTES + 1)));
}

static TermId blend(const Operation *operation) {
    return graph_select(operation->graph,
                        with_number(operation->graph, OP_SLT, operation->operands[2], 0),
                        operation->operands[1], operation->operands[0]);
}

// ---- Names

typedef struct {
    const char *stem; // what the name starts with, after that of the extension
    TermId (*meaning)(const Operation *operation);
    Op op;
    Op extension;
} Instruction;

// The first that fits is taken.
static const Instruction INSTRUCTIONS[] = {
    {"psll.", shift_by_low_half, OP_SHL, OP_ZEXT},
    {"psrl.", shift_by_low_half, OP_LSHR, OP_ZEXT},
    {"psra.", shift_by_low_half, OP_ASHR, OP_SEXT},
    {"pslli.", shift, OP_SHL, OP_ZEXT},
    {"psrli.", shift, OP_LSHR, OP_ZEXT},
    {"psrai.", shift, OP_ASHR, OP_SEXT},
    {"psllv.", shift, OP_SHL, OP_ZEXT},
    {"psrlv.", shift, OP_LSHR, OP_ZEXT},
    {"psrav.", shift, OP_ASHR, OP_SEXT},
    {"pavg.", average, OP_ADD, OP_ZEXT},
    {"pmulh.w", high_product, OP_MUL, OP_SEXT},
    {"pmulhu.w", high_product, OP_MUL, OP_ZEXT},
    {"pmul.hr.sw", rounded_product, OP_MUL, OP_SEXT},
    {"pmadd.wd", summed_products, OP_MUL, OP_SEXT},
    {"pmaddw.d", summed_products, OP_MUL, OP_SEXT},
    {"pmadd.ub.sw", summed_byte_products, OP_MUL, OP_NONE},
    {"pmaddubs.w", summed_byte_products, OP_MUL, OP_NONE},
    {"psad.bw", summed_differences, OP_SUB, OP_ZEXT},
    {"psign.", signed_like, OP_MUL, OP_NONE},
    {"phadd.sw", horizontal, OP_ADD, OP_SEXT},
    {"phsub.sw", horizontal, OP_SUB, OP_SEXT},
    {"phadd.", horizontal, OP_ADD, OP_NONE},
    {"phsub.", horizontal, OP_SUB, OP_NONE},
    {"packss", pack, OP_NONE, OP_SEXT},
    {"packus", pack, OP_NONE, OP_ZEXT},
    {"pshuf.b", shuffle_bytes, OP_NONE, OP_NONE},
    {"pblendvb", blend, OP_NONE, OP_NONE},
};

// MMX has some of the same names, on vectors of 64 bits.
static const Instruction *instruction_of(LLVMValueRef call) {
    const char *name = intrinsic_called(call);
    const char *dot = g_str_has_prefix(name, "x86.") ? strchr(name + strlen("x86."), '.') : NULL;
    Type type;
    if (!dot || !type_from_llvm(LLVMTypeOf(call), &type) || type.lanes * type.bits < BLOCK_BITS)
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(INSTRUCTIONS); i++)
        if (g_str_has_prefix(dot + 1, INSTRUCTIONS[i].stem))
            return &INSTRUCTIONS[i];
    return NULL;
}

bool is_x86_call(LLVMValueRef call) {
    return instruction_of(call) != NULL;
}

TermId import_x86_call(Graph *graph, LLVMValueRef call, Type result, const TermId *arguments) {
    const Instruction *instruction = instruction_of(call);
    return instruction->meaning(
        &(Operation){graph, result, arguments, instruction->op, instruction->extension});
}
