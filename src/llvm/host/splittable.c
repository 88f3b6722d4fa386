#include "llvm/host/splittable.h"

#include "llvm/host/partial.h"
#include "llvm/host/splats.h"
#include "llvm/shuffle.h"

enum {
    GENERAL_BITS = 64,
    WIDEST_LANE = 32,
    SLOTS_TO_LOAD = 3,
    SLOTS_TO_STORE = 8,
    SLOTS_TO_START = 6
};

static bool is_vector(LLVMValueRef value) {
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind;
}

// The width of its lanes if the vector registers have such, or else 0.
static uint32_t lane_bits(LLVMValueRef value) {
    Type type;
    const bool fits = is_vector(value) && type_from_llvm(LLVMTypeOf(value), &type) &&
                      !type_holds_floats(LLVMTypeOf(value)) && type.lanes > 1;
    return fits && (type.bits == 1 || type.bits == 8 || type.bits == 16 || type.bits == 32)
               ? type.bits
               : 0;
}

// The back end has no other operations on predicates.
static bool takes_masks(Op op) {
    return op == OP_AND || op == OP_OR || op == OP_XOR || op == OP_SELECT || op == OP_FREEZE ||
           OPS[op].shape == SHAPE_CAST;
}

bool instruction_can_be_split(LLVMValueRef instruction) {
    Access access;
    Decoded decoded;
    if (access_decode(instruction, &access))
        return lane_bits(access.writes ? access.value : instruction) > 1 &&
               access_can_be_split(&access);
    if (!lane_bits(instruction))
        return false;
    if (LLVMIsAPHINode(instruction))
        return lane_bits(instruction) > 1 && comes_by_branches(instruction);
    if (LLVMIsAShuffleVectorInst(instruction))
        return lane_bits(LLVMGetOperand(instruction, 0));
    if (LLVMIsABitCastInst(instruction))
        return lane_bits(instruction) > 1 && lane_bits(LLVMGetOperand(instruction, 0)) > 1;
    bool can = decode_instruction(instruction, &decoded) && !op_has(decoded.op, TRAIT_DIVIDES);
    for (uint8_t i = 0; can && i < OPS[decoded.op].arity; i++)
        can = lane_bits(decoded.operands[i]) > 1 ||
              (lane_bits(decoded.operands[i]) && takes_masks(decoded.op));
    return can;
}

// ---- Blocks

// Of a vector that is no mask, or else 0.
static uint64_t size_in_bits(const Rewriter *rewriter, LLVMValueRef value) {
    return is_vector(value) && lane_bits(value) != 1
               ? LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(rewriter->module), LLVMTypeOf(value))
               : 0;
}

// The longest that it reads or makes of those that end within a register; or 0.
static uint64_t ragged_bits(const Rewriter *rewriter, LLVMValueRef instruction) {
    uint64_t most = 0;
    const unsigned count = (unsigned)LLVMGetNumOperands(instruction);
    for (unsigned i = 0; i <= count; i++) {
        const uint64_t bits =
            size_in_bits(rewriter, i < count ? LLVMGetOperand(instruction, i) : instruction);
        most = bits % rewriter->register_bits ? MAX(most, bits) : most;
    }
    return most;
}

static bool starts_splat(LLVMValueRef instruction) {
    LLVMUseRef use = LLVMGetFirstUse(instruction);
    return LLVMIsAInsertElementInst(instruction) && use && !LLVMGetNextUse(use) &&
           splat_scalar(LLVMGetUser(use));
}

// Whether it is a mask that does not fill predicate registers, and is not simply made anew.
static bool is_ragged_mask(const Rewriter *rewriter, LLVMValueRef value) {
    const uint32_t lanes = lane_bits(value) == 1 ? LLVMGetVectorSize(LLVMTypeOf(value)) : 0;
    return lanes > 0 && (lanes & (lanes - 1) || lanes * WIDEST_LANE < rewriter->register_bits) &&
           !LLVMIsConstant(value) && !is_splat(value);
}

// The back end miscompiles moves between such a mask and a whole predicate.
static bool passes_ragged_mask(const Rewriter *rewriter, LLVMValueRef instruction, bool is_left) {
    LLVMBasicBlockRef block = LLVMGetInstructionParent(instruction);
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(instruction); i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, i);
        if (!starts_splat(operand) && is_ragged_mask(rewriter, operand) &&
            (is_left || !LLVMIsAInstruction(operand) || LLVMGetInstructionParent(operand) != block))
            return true;
    }
    if (starts_splat(instruction) || !is_ragged_mask(rewriter, instruction))
        return false;
    for (LLVMUseRef use = LLVMGetFirstUse(instruction); use; use = LLVMGetNextUse(use))
        if (is_left || LLVMGetInstructionParent(LLVMGetUser(use)) != block)
            return true;
    return false;
}

// Rough counts of the slots that a block takes, of which a packet has about two.
typedef struct {
    uint64_t in_general_registers;
    uint64_t when_split;
    bool needs_vector_unit; // whether the back end would move lanes there, too
} Slots;

// The general registers take 8 bytes at a time, or what the alignment allows.
static void count_slots(const Rewriter *rewriter, LLVMValueRef instruction, uint64_t bits,
                        Slots *slots) {
    Access access;
    slots->needs_vector_unit |= 2 * bits >= rewriter->register_bits;
    if (access_decode(instruction, &access)) {
        const uint64_t pieces = bits / CHAR_BIT / MIN(access.alignment, GENERAL_BITS / CHAR_BIT);
        slots->in_general_registers +=
            access.alignment < sizeof(uint32_t) ? pieces * 3 / 2 : pieces;
        slots->when_split += access.writes ? SLOTS_TO_STORE : SLOTS_TO_LOAD;
    } else if (!LLVMIsAPHINode(instruction)) {
        slots->in_general_registers += (bits + GENERAL_BITS - 1) / GENERAL_BITS;
        slots->when_split++;
    }
}

// A short vector that cannot be split would have to move between the two kinds of register.
bool block_may_be_split(Rewriter *rewriter, LLVMBasicBlockRef block) {
    if (!rewriter->has_one_size || loops_depth(rewriter->viewer.loops, block) == 0 ||
        !rewriter_allows_law(rewriter, LAW_REGISTERS))
        return false;
    Slots slots = {0};
    bool leaves_mask = false;
    bool has_other_size = false; // than half a register, which the back end pads by itself
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at)) {
        const uint64_t bits = ragged_bits(rewriter, at);
        const bool is_left = !instruction_can_be_split(at) && !starts_splat(at);
        if ((bits > 0 && is_left) || passes_ragged_mask(rewriter, at, is_left))
            return false;
        leaves_mask |=
            is_left && LLVMGetNumOperands(at) > 0 && lane_bits(LLVMGetOperand(at, 0)) == 1;
        has_other_size |= size_in_bits(rewriter, at) > 0 &&
                          2 * size_in_bits(rewriter, at) != rewriter->register_bits;
        if (bits > 0 && !starts_splat(at) && !splat_scalar(at))
            count_slots(rewriter, at, bits, &slots);
    }
    return slots.when_split == 0 ||
           (!leaves_mask && has_other_size &&
            (slots.needs_vector_unit ||
             slots.in_general_registers > slots.when_split + SLOTS_TO_START));
}

bool block_needs_splitting(const Rewriter *rewriter, LLVMBasicBlockRef block) {
    uint64_t unaligned_bits = 0;
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at)) {
        if (!instruction_can_be_split(at) || splat_scalar(at))
            continue;
        const uint64_t ragged = ragged_bits(rewriter, at);
        const uint64_t most =
            MAX(size_in_bits(rewriter, at),
                LLVMIsAPHINode(at) ? 0 : size_in_bits(rewriter, LLVMGetOperand(at, 0)));
        Access access;
        const bool is_access = access_decode(at, &access);
        if (is_access && access.alignment * CHAR_BIT < rewriter->register_bits && ragged == 0)
            unaligned_bits += most;
        if ((ragged > 0 && 2 * ragged != rewriter->register_bits) || (is_access && access.mask) ||
            (LLVMIsASelectInst(at) && lane_bits(at) == 1) ||
            ((LLVMIsAShuffleVectorInst(at) || lane_bits(at) == 1) &&
             (ragged > 0 || most > rewriter->register_bits)))
            return true;
    }
    return unaligned_bits > 2 * (uint64_t)rewriter->register_bits;
}
