#include "llvm/host/split.h"

#include "llvm/host/barriers.h"
#include "llvm/host/build.h"
#include "llvm/host/invariants.h"
#include "llvm/host/network.h"
#include "llvm/host/partial.h"
#include "llvm/host/phis.h"
#include "llvm/host/reductions.h"
#include "llvm/host/registers.h"
#include "llvm/host/splats.h"
#include "llvm/host/splittable.h"
#include "llvm/shuffle.h"

enum { MAX_COMPOSED = 8, MAX_PUT_OFF = 1024, LEAST_BITS = 8, MOST_BITS = 32 };

typedef struct {
    Rewriter *rewriter;
    LLVMBuilderRef builder;
    GHashTable *registers; // of the instructions that have been split
    GPtrArray *split;      // those, in order
    LLVMBasicBlockRef block;
    GHashTable *local; // the registers of other values, for this block alone
    Network *network;
} Splitter;

// ---- Operands

// Of a value that is not split.
static GPtrArray *cut(const Splitter *splitter, LLVMValueRef value, uint32_t bits) {
    const Type t = register_type(splitter->rewriter, bits);
    LLVMValueRef scalar = is_splat(value) ? build_splat_lane(splitter->rewriter, value) : NULL;
    LLVMValueRef splat = scalar ? build_splat(splitter->builder, scalar, t.lanes) : NULL;
    GPtrArray *registers = g_ptr_array_new();
    for (uint32_t i = 0; i < registers_needed(value_type(value).lanes, t); i++)
        g_ptr_array_add(registers,
                        splat ? splat
                              : build_slice(splitter->builder, value, i * t.lanes, 1, t.lanes));
    return registers;
}

// That at which the back end holds a mask of so many lanes.
static uint32_t usual_width(const Splitter *splitter, Type type) {
    const uint32_t filling =
        1U << (g_bit_storage(splitter->rewriter->register_bits / type.lanes) - 1);
    return type.bits > 1 ? type.bits : CLAMP(filling, LEAST_BITS, MOST_BITS);
}

static bool is_composed(const Splitter *splitter, LLVMValueRef value) {
    return LLVMIsAShuffleVectorInst(value) && LLVMGetInstructionParent(value) == splitter->block &&
           instruction_can_be_split(value) && !splat_scalar(value);
}

static GPtrArray *split_shuffle(Splitter *splitter, LLVMValueRef shuffle);

static GPtrArray *registers_of(Splitter *splitter, LLVMValueRef value) {
    GPtrArray *registers = g_hash_table_lookup(splitter->registers, value);
    if (!registers)
        registers = g_hash_table_lookup(splitter->local, value);
    if (registers)
        return registers;
    registers = is_composed(splitter, value)
                    ? split_shuffle(splitter, value)
                    : cut(splitter, value, usual_width(splitter, value_type(value)));
    g_hash_table_insert(splitter->local, value, registers);
    return registers;
}

// A mask is moved to lanes of `bits`.
static GPtrArray *moved_to(Splitter *splitter, LLVMValueRef value, uint32_t bits) {
    GPtrArray *registers = registers_of(splitter, value);
    if (registers_width(splitter->rewriter, registers) == bits)
        return g_ptr_array_ref(registers);
    g_autoptr(GPtrArray) lanes = mask_as_lanes(splitter->rewriter, registers, OP_SEXT);
    return lanes_as_mask(
        splitter->rewriter,
        registers_resized(splitter->rewriter, lanes, value_type(value).lanes, OP_SEXT, bits));
}

// The same, but a mask that can be made anew at that width is.
static GPtrArray *registers_at(Splitter *splitter, LLVMValueRef value, uint32_t bits) {
    const bool is_made_anew = value_type(value).bits == 1 && !is_composed(splitter, value) &&
                              (LLVMIsConstant(value) || is_splat(value));
    return is_made_anew ? cut(splitter, value, bits) : moved_to(splitter, value, bits);
}

// ---- Shuffles

// A shuffle of shuffles is built as one, so that those which undo each other cost nothing.
static SourceLane pick_of(Splitter *splitter, LLVMValueRef vector, uint32_t lane, uint32_t depth) {
    if (LLVMIsPoison(vector))
        return (SourceLane){0};
    if (depth == MAX_COMPOSED || !is_composed(splitter, vector)) {
        const GPtrArray *registers = registers_of(splitter, vector);
        const uint32_t each = value_type(registers->pdata[0]).lanes;
        return (SourceLane){registers->pdata[lane / each], lane % each};
    }
    const int at = LLVMGetMaskValue(vector, lane);
    const uint32_t count = LLVMGetVectorSize(LLVMTypeOf(LLVMGetOperand(vector, 0)));
    return at < 0 ? (SourceLane){0}
                  : pick_of(splitter, LLVMGetOperand(vector, (uint32_t)at / count),
                            (uint32_t)at % count, depth + 1);
}

static GPtrArray *split_mask_shuffle(Splitter *splitter, LLVMValueRef shuffle) {
    LLVMValueRef first = LLVMGetOperand(shuffle, 0);
    const Type t = register_type(
        splitter->rewriter, registers_width(splitter->rewriter, registers_of(splitter, first)));
    const uint32_t count = registers_needed(value_type(shuffle).lanes, t);
    g_autofree SourceLane *picks = g_new0(SourceLane, (size_t)count * t.lanes);
    for (uint32_t side = 0; side < 2; side++) {
        g_autoptr(GPtrArray) mask = registers_at(splitter, LLVMGetOperand(shuffle, side), t.bits);
        g_autoptr(GPtrArray) lanes = mask_as_lanes(splitter->rewriter, mask, OP_SEXT);
        for (uint32_t i = 0; i < value_type(shuffle).lanes; i++) {
            const uint32_t at =
                (uint32_t)LLVMGetMaskValue(shuffle, i) - side * value_type(first).lanes;
            if (at < value_type(first).lanes)
                picks[i] = (SourceLane){lanes->pdata[at / t.lanes], at % t.lanes};
        }
    }
    return lanes_as_mask(splitter->rewriter, network_build(splitter->network, picks, count, t));
}

static GPtrArray *split_shuffle(Splitter *splitter, LLVMValueRef shuffle) {
    const Type type = value_type(shuffle);
    if (type.bits == 1)
        return split_mask_shuffle(splitter, shuffle);
    const Type t = register_type(splitter->rewriter, type.bits);
    g_autofree SourceLane *picks =
        g_new0(SourceLane, (size_t)registers_needed(type.lanes, t) * t.lanes);
    for (uint32_t i = 0; i < type.lanes; i++)
        picks[i] = pick_of(splitter, shuffle, i, 0);
    return network_build(splitter->network, picks, registers_needed(type.lanes, t), t);
}

// ---- Other instructions

static GPtrArray *split_cast(Splitter *splitter, const Decoded *cast, Type type) {
    GPtrArray *registers = registers_of(splitter, cast->operands[0]);
    if (type.bits == 1)
        return lowest_bits(splitter->rewriter, registers);
    g_autoptr(GPtrArray) lanes = value_type(cast->operands[0]).bits == 1
                                     ? mask_as_lanes(splitter->rewriter, registers, cast->op)
                                     : g_ptr_array_ref(registers);
    return registers_resized(splitter->rewriter, lanes, type.lanes, cast->op, type.bits);
}

// The back end cannot select between predicates. The side that is not chosen may be poison.
static LLVMValueRef build_choice_of_masks(LLVMBuilderRef builder, const LLVMValueRef *operands) {
    LLVMValueRef no = LLVMBuildFreeze(builder, operands[2], "");
    LLVMValueRef differs = LLVMBuildXor(builder, LLVMBuildFreeze(builder, operands[1], ""), no, "");
    return LLVMBuildXor(builder, LLVMBuildAnd(builder, operands[0], differs, ""), no, "");
}

static LLVMValueRef build_for_register(const Splitter *splitter, const Decoded *operation,
                                       Type type, LLVMValueRef *operands) {
    if (operation->op == OP_SELECT && type.bits == 1)
        return build_choice_of_masks(splitter->builder, operands);
    LLVMValueRef value =
        build_operation(splitter->builder, splitter->rewriter->module, operation->op,
                        operation->flags, type_in_module(splitter->rewriter, type), operands);
    // The back end takes a product that is shifted down for one that cannot wrap, and widens it.
    return operation->op == OP_MUL ? LLVMBuildFreeze(splitter->builder, value, "") : value;
}

static GPtrArray *split_operation(Splitter *splitter, const Decoded *operation, Type type) {
    const uint8_t arity = OPS[operation->op].arity;
    LLVMValueRef leader = operation->operands[type.bits > 1 ? arity - 1 : 0];
    const Type t = register_type(
        splitter->rewriter, registers_width(splitter->rewriter, registers_of(splitter, leader)));
    g_autoptr(GPtrArray) operands =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (uint8_t k = 0; k < arity; k++)
        g_ptr_array_add(operands, registers_at(splitter, operation->operands[k], t.bits));
    GPtrArray *registers = g_ptr_array_new();
    for (uint32_t i = 0; i < registers_needed(type.lanes, t); i++) {
        LLVMValueRef own[MAX_OPERANDS] = {0};
        for (uint8_t k = 0; k < arity; k++)
            own[k] = ((const GPtrArray *)operands->pdata[k])->pdata[i];
        g_ptr_array_add(registers,
                        build_for_register(splitter, operation, type_with_bits(t, type.bits), own));
    }
    return registers;
}

static GPtrArray *split_instruction(Splitter *splitter, LLVMValueRef instruction) {
    const Type type = value_type(instruction);
    Access access;
    Decoded decoded;
    if (LLVMIsAShuffleVectorInst(instruction))
        return g_ptr_array_ref(registers_of(splitter, instruction));
    if (LLVMIsABitCastInst(instruction))
        return registers_cast(
            splitter->rewriter, registers_of(splitter, LLVMGetOperand(instruction, 0)), OP_BITCAST,
            type_in_module(splitter->rewriter, register_type(splitter->rewriter, type.bits)));
    if (decode_instruction(instruction, &decoded))
        return OPS[decoded.op].shape == SHAPE_CAST ? split_cast(splitter, &decoded, type)
                                                   : split_operation(splitter, &decoded, type);
    if (access_decode(instruction, &access) && !access.writes)
        return load_registers(splitter->rewriter, &access,
                              register_type(splitter->rewriter, type.bits));
    GPtrArray *registers = g_ptr_array_new();
    if (!LLVMIsAPHINode(instruction)) {
        store_registers(splitter->rewriter, &access, registers_of(splitter, access.value),
                        register_type(splitter->rewriter, value_type(access.value).bits));
        return registers;
    }
    const Type t = register_type(splitter->rewriter, type.bits);
    while (registers->len < registers_needed(type.lanes, t))
        g_ptr_array_add(registers,
                        LLVMBuildPhi(splitter->builder, type_in_module(splitter->rewriter, t), ""));
    return registers;
}

// ---- Blocks

static bool only_feeds_shuffles(const Splitter *splitter, LLVMValueRef shuffle) {
    for (LLVMUseRef use = LLVMGetFirstUse(shuffle); use; use = LLVMGetNextUse(use))
        if (!is_composed(splitter, LLVMGetUser(use)))
            return false;
    return true;
}

static void split_block(Splitter *splitter, LLVMBasicBlockRef block) {
    g_autoptr(Network) network = splitter->network = network_new(splitter->rewriter);
    splitter->block = block;
    uint32_t put_off = 0; // shuffles that their users split, by recursion
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at)) {
        if (!instruction_can_be_split(at) || splat_scalar(at))
            continue;
        LLVMPositionBuilderBefore(splitter->builder, at);
        g_ptr_array_add(splitter->split, at);
        if (!LLVMIsAShuffleVectorInst(at) || !only_feeds_shuffles(splitter, at) ||
            ++put_off > MAX_PUT_OFF)
            g_hash_table_insert(splitter->registers, at, split_instruction(splitter, at));
    }
    g_hash_table_remove_all(splitter->local);
}

// A block that comes twice has to bring the same value.
static void connect_phi(const Splitter *splitter, LLVMValueRef phi) {
    const GPtrArray *phis = g_hash_table_lookup(splitter->registers, phi);
    g_autoptr(GHashTable) edges = g_hash_table_new(NULL, NULL); // the first from each block
    for (unsigned edge = 0; edge < LLVMCountIncoming(phi); edge++) {
        LLVMBasicBlockRef block = LLVMGetIncomingBlock(phi, edge);
        LLVMValueRef value = LLVMGetIncomingValue(phi, edge);
        if (!g_hash_table_contains(edges, block))
            g_hash_table_insert(edges, block, GUINT_TO_POINTER(edge));
        const unsigned first = GPOINTER_TO_UINT(g_hash_table_lookup(edges, block));
        LLVMPositionBuilderBefore(splitter->builder, LLVMGetBasicBlockTerminator(block));
        GPtrArray *split = g_hash_table_lookup(splitter->registers, value);
        g_autoptr(GPtrArray) registers =
            split ? g_ptr_array_ref(split) : cut(splitter, value, value_type(phi).bits);
        for (guint i = 0; i < phis->len; i++) {
            LLVMValueRef own =
                first < edge ? LLVMGetIncomingValue(phis->pdata[i], first) : registers->pdata[i];
            LLVMAddIncoming(phis->pdata[i], &own, &block, 1);
        }
    }
    for (unsigned edge = 0; edge < LLVMCountIncoming(phi); edge++)
        LLVMSetOperand(phi, edge, LLVMGetPoison(LLVMTypeOf(phi)));
}

// After a loop the registers stay apart up to a user that is no phi, so that the loop does not pay
// for putting them together.
static void split_phis_after(Splitter *splitter, LLVMValueRef instruction) {
    for (LLVMUseRef use = LLVMGetFirstUse(instruction); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef phi = LLVMIsAPHINode(LLVMGetUser(use));
        if (!phi || g_hash_table_contains(splitter->registers, phi) ||
            !instruction_can_be_split(phi))
            continue;
        LLVMPositionBuilderBefore(splitter->builder, phi);
        g_hash_table_insert(splitter->registers, phi, split_instruction(splitter, phi));
        g_ptr_array_add(splitter->split, phi);
    }
}

static LLVMValueRef put_together(Splitter *splitter, LLVMValueRef instruction, LLVMValueRef place) {
    while (LLVMIsAPHINode(place))
        place = LLVMGetNextInstruction(place);
    LLVMPositionBuilderBefore(splitter->builder, place);
    const Type type = value_type(instruction);
    g_autoptr(GPtrArray) registers = moved_to(splitter, instruction, usual_width(splitter, type));
    LLVMValueRef whole =
        build_concat(splitter->builder, (LLVMValueRef *)registers->pdata, registers->len);
    return build_slice(splitter->builder, whole, 0, 1, type.lanes);
}

// Its remaining users were not split.
static void retire(Splitter *splitter, LLVMValueRef instruction) {
    LLVMValueRef nearby = NULL;
    for (LLVMUseRef use = NULL; (use = LLVMGetFirstUse(instruction));) {
        LLVMValueRef user = LLVMGetUser(use);
        if (reduce_registers(splitter->rewriter, user,
                             g_hash_table_lookup(splitter->registers, instruction)))
            continue;
        const bool is_near = LLVMIsAPHINode(user) || LLVMGetInstructionParent(user) ==
                                                         LLVMGetInstructionParent(instruction);
        if (is_near && !nearby)
            nearby = put_together(splitter, instruction, instruction);
        LLVMValueRef whole = is_near ? nearby : put_together(splitter, instruction, user);
        for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(user); i++)
            if (LLVMGetOperand(user, i) == instruction)
                LLVMSetOperand(user, i, whole);
    }
    g_hash_table_remove(splitter->rewriter->viewer.spelled, instruction);
    LLVMInstructionEraseFromParent(instruction);
}

void split_blocks(Rewriter *rewriter, const GPtrArray *blocks) {
    g_autoptr(GHashTable) registers =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) local =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) split = g_ptr_array_new();
    const uint32_t register_size = rewriter->register_bits / CHAR_BIT;
    if (blocks->len > 0)
        rewriter->small_object_size = largest_small_object(rewriter->function, register_size);
    Splitter splitter = {rewriter, rewriter->builder, registers, split, .local = local};
    for (guint i = 0; i < blocks->len; i++)
        undo_shuffles_around_loop(rewriter, blocks->pdata[i]);
    for (guint i = 0; i < blocks->len; i++)
        split_block(&splitter, blocks->pdata[i]);
    for (guint i = 0; i < split->len; i++)
        split_phis_after(&splitter, split->pdata[i]);
    for (guint i = 0; i < split->len; i++)
        if (LLVMIsAPHINode(split->pdata[i]))
            connect_phi(&splitter, split->pdata[i]);
    for (guint i = split->len; i-- > 0;)
        retire(&splitter, split->pdata[i]);
    for (guint i = 0; i < blocks->len; i++) {
        rewriter_sweep(rewriter, blocks->pdata[i]);
        hoist_invariants(rewriter, blocks->pdata[i]);
        keep_stores_in_order(rewriter->builder, blocks->pdata[i], register_size);
    }
}
