#include "llvm/host/split.h"

#include "llvm/host/barriers.h"
#include "llvm/host/build.h"
#include "llvm/host/network.h"
#include "llvm/host/partial.h"
#include "llvm/host/phis.h"
#include "llvm/host/reductions.h"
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

static Type type_of(LLVMValueRef value) {
    Type type = {0};
    type_from_llvm(LLVMTypeOf(value), &type);
    return type;
}

static Type register_of(const Splitter *splitter, uint32_t bits) {
    return type_vector(splitter->rewriter->register_bits / bits, bits);
}

static LLVMTypeRef llvm_type(const Splitter *splitter, Type type) {
    return type_to_llvm(LLVMGetModuleContext(splitter->rewriter->module), type);
}

static uint32_t register_count(uint32_t lanes, Type t) {
    return (lanes + t.lanes - 1) / t.lanes;
}

// The width of the lanes that it fills or, for a mask, stands for.
static uint32_t width_of(const Splitter *splitter, const GPtrArray *registers) {
    return splitter->rewriter->register_bits / type_of(registers->pdata[0]).lanes;
}

// ---- Widths

static GPtrArray *cast_each(const Splitter *splitter, const GPtrArray *registers, Op op,
                            LLVMTypeRef type) {
    GPtrArray *result = g_ptr_array_new();
    for (guint i = 0; i < registers->len; i++)
        g_ptr_array_add(result,
                        build_operation(splitter->builder, splitter->rewriter->module, op, 0, type,
                                        (LLVMValueRef[MAX_OPERANDS]){registers->pdata[i]}));
    return result;
}

// In steps of two, of `lanes` in all. As plain casts, those of a mask would be done lane by lane.
static GPtrArray *resized(const Splitter *splitter, GPtrArray *registers, uint32_t lanes,
                          Op extension, uint32_t bits) {
    const uint32_t from = width_of(splitter, registers);
    if (from == bits)
        return g_ptr_array_ref(registers);
    LLVMBuilderRef builder = splitter->builder;
    const bool widens = bits > from;
    const Type t = register_of(splitter, widens ? 2 * from : from / 2);
    const Type narrow = widens ? register_of(splitter, from) : t;
    const Record *record =
        record_meaning(splitter->rewriter, widens ? extension : OP_TRUNC, narrow, false);
    g_autoptr(GPtrArray) next = g_ptr_array_new();
    LLVMValueRef cast = NULL;
    for (uint32_t i = 0; i < register_count(lanes, t); i++) {
        LLVMValueRef operands[MAX_OPERANDS] = {
            registers->pdata[widens ? i / 2 : 2 * i],
            registers->pdata[MIN(2 * i + 1, registers->len - 1)]};
        if (!widens)
            operands[0] = build_concat(builder, operands, 2);
        if (!widens || i % 2 == 0)
            cast = build_record(splitter->rewriter, record, narrow, EXPAND_SPELLING, operands);
        g_ptr_array_add(next,
                        widens ? build_slice(builder, cast, i % 2 * t.lanes, 1, t.lanes) : cast);
    }
    return resized(splitter, next, lanes, extension, bits);
}

static GPtrArray *mask_as_lanes(const Splitter *splitter, const GPtrArray *mask, Op extension) {
    return cast_each(splitter, mask, extension,
                     llvm_type(splitter, register_of(splitter, width_of(splitter, mask))));
}

// Of lanes that are all zeros or all ones. Changes the array.
static GPtrArray *lanes_as_mask(const Splitter *splitter, GPtrArray *registers) {
    for (guint i = 0; i < registers->len; i++) {
        LLVMValueRef lanes = registers->pdata[i];
        registers->pdata[i] = LLVMIsASExtInst(lanes) && type_of(LLVMGetOperand(lanes, 0)).bits == 1
                                  ? LLVMGetOperand(lanes, 0)
                                  : LLVMBuildICmp(splitter->builder, LLVMIntSLT, lanes,
                                                  LLVMConstNull(LLVMTypeOf(lanes)), "");
    }
    return registers;
}

// ---- Operands

// Of a value that is not split.
static GPtrArray *cut(const Splitter *splitter, LLVMValueRef value, uint32_t bits) {
    const Type t = register_of(splitter, bits);
    LLVMValueRef scalar = is_splat(value) ? build_splat_lane(splitter->rewriter, value) : NULL;
    LLVMValueRef splat = scalar ? build_splat(splitter->builder, scalar, t.lanes) : NULL;
    GPtrArray *registers = g_ptr_array_new();
    for (uint32_t i = 0; i < register_count(type_of(value).lanes, t); i++)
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
    if (registers || (registers = g_hash_table_lookup(splitter->local, value)))
        return registers;
    registers = is_composed(splitter, value)
                    ? split_shuffle(splitter, value)
                    : cut(splitter, value, usual_width(splitter, type_of(value)));
    g_hash_table_insert(splitter->local, value, registers);
    return registers;
}

// A mask is moved to lanes of `bits`.
static GPtrArray *moved_to(Splitter *splitter, LLVMValueRef value, uint32_t bits) {
    GPtrArray *registers = registers_of(splitter, value);
    if (width_of(splitter, registers) == bits)
        return g_ptr_array_ref(registers);
    g_autoptr(GPtrArray) lanes = mask_as_lanes(splitter, registers, OP_SEXT);
    return lanes_as_mask(splitter, resized(splitter, lanes, type_of(value).lanes, OP_SEXT, bits));
}

// The same, but a mask that can be made anew at that width is.
static GPtrArray *registers_at(Splitter *splitter, LLVMValueRef value, uint32_t bits) {
    const bool is_made_anew = type_of(value).bits == 1 && !is_composed(splitter, value) &&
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
        const uint32_t each = type_of(registers->pdata[0]).lanes;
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
    const Type t = register_of(splitter, width_of(splitter, registers_of(splitter, first)));
    const uint32_t count = register_count(type_of(shuffle).lanes, t);
    g_autofree SourceLane *picks = g_new0(SourceLane, (size_t)count * t.lanes);
    for (uint32_t side = 0; side < 2; side++) {
        g_autoptr(GPtrArray) mask = registers_at(splitter, LLVMGetOperand(shuffle, side), t.bits);
        g_autoptr(GPtrArray) lanes = mask_as_lanes(splitter, mask, OP_SEXT);
        for (uint32_t i = 0; i < type_of(shuffle).lanes; i++) {
            const uint32_t at =
                (uint32_t)LLVMGetMaskValue(shuffle, i) - side * type_of(first).lanes;
            if (at < type_of(first).lanes)
                picks[i] = (SourceLane){lanes->pdata[at / t.lanes], at % t.lanes};
        }
    }
    return lanes_as_mask(splitter, network_build(splitter->network, picks, count, t));
}

static GPtrArray *split_shuffle(Splitter *splitter, LLVMValueRef shuffle) {
    const Type type = type_of(shuffle);
    if (type.bits == 1)
        return split_mask_shuffle(splitter, shuffle);
    const Type t = register_of(splitter, type.bits);
    g_autofree SourceLane *picks =
        g_new0(SourceLane, (size_t)register_count(type.lanes, t) * t.lanes);
    for (uint32_t i = 0; i < type.lanes; i++)
        picks[i] = pick_of(splitter, shuffle, i, 0);
    return network_build(splitter->network, picks, register_count(type.lanes, t), t);
}

// ---- Other instructions

// For a trunc, the back end tests the lowest bit of each byte, and not of each lane.
static GPtrArray *lowest_bits(const Splitter *splitter, const GPtrArray *registers) {
    LLVMValueRef ones = build_constant(LLVMGetModuleContext(splitter->rewriter->module),
                                       type_of(registers->pdata[0]), 1);
    GPtrArray *mask = g_ptr_array_new();
    for (guint i = 0; i < registers->len; i++)
        g_ptr_array_add(
            mask, LLVMBuildICmp(splitter->builder, LLVMIntEQ,
                                LLVMBuildAnd(splitter->builder, registers->pdata[i], ones, ""),
                                ones, ""));
    return mask;
}

static GPtrArray *split_cast(Splitter *splitter, const Decoded *cast, Type type) {
    GPtrArray *registers = registers_of(splitter, cast->operands[0]);
    if (type.bits == 1)
        return lowest_bits(splitter, registers);
    g_autoptr(GPtrArray) lanes = type_of(cast->operands[0]).bits == 1
                                     ? mask_as_lanes(splitter, registers, cast->op)
                                     : g_ptr_array_ref(registers);
    return resized(splitter, lanes, type.lanes, cast->op, type.bits);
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
                        operation->flags, llvm_type(splitter, type), operands);
    // The back end takes a product that is shifted down for one that cannot wrap, and widens it.
    return operation->op == OP_MUL ? LLVMBuildFreeze(splitter->builder, value, "") : value;
}

static GPtrArray *split_operation(Splitter *splitter, const Decoded *operation, Type type) {
    const uint8_t arity = OPS[operation->op].arity;
    LLVMValueRef leader = operation->operands[type.bits > 1 ? arity - 1 : 0];
    const Type t = register_of(splitter, width_of(splitter, registers_of(splitter, leader)));
    g_autoptr(GPtrArray) operands =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (uint8_t k = 0; k < arity; k++)
        g_ptr_array_add(operands, registers_at(splitter, operation->operands[k], t.bits));
    GPtrArray *registers = g_ptr_array_new();
    for (uint32_t i = 0; i < register_count(type.lanes, t); i++) {
        LLVMValueRef own[MAX_OPERANDS] = {0};
        for (uint8_t k = 0; k < arity; k++)
            own[k] = ((const GPtrArray *)operands->pdata[k])->pdata[i];
        g_ptr_array_add(registers,
                        build_for_register(splitter, operation, type_with_bits(t, type.bits), own));
    }
    return registers;
}

static GPtrArray *split_instruction(Splitter *splitter, LLVMValueRef instruction) {
    const Type type = type_of(instruction);
    Access access;
    Decoded decoded;
    if (LLVMIsAShuffleVectorInst(instruction))
        return g_ptr_array_ref(registers_of(splitter, instruction));
    if (LLVMIsABitCastInst(instruction))
        return cast_each(splitter, registers_of(splitter, LLVMGetOperand(instruction, 0)),
                         OP_BITCAST, llvm_type(splitter, register_of(splitter, type.bits)));
    if (decode_instruction(instruction, &decoded))
        return OPS[decoded.op].shape == SHAPE_CAST ? split_cast(splitter, &decoded, type)
                                                   : split_operation(splitter, &decoded, type);
    if (access_decode(instruction, &access) && !access.writes)
        return load_registers(splitter->rewriter, &access, register_of(splitter, type.bits));
    GPtrArray *registers = g_ptr_array_new();
    if (!LLVMIsAPHINode(instruction)) {
        store_registers(splitter->rewriter, &access, registers_of(splitter, access.value),
                        register_of(splitter, type_of(access.value).bits));
        return registers;
    }
    const Type t = register_of(splitter, type.bits);
    while (registers->len < register_count(type.lanes, t))
        g_ptr_array_add(registers, LLVMBuildPhi(splitter->builder, llvm_type(splitter, t), ""));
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
            split ? g_ptr_array_ref(split) : cut(splitter, value, type_of(phi).bits);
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
    const Type type = type_of(instruction);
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

// The back end would leave some in the loop, such as the move of a lane to a general register.
static void hoist_invariants(const Rewriter *rewriter, LLVMBasicBlockRef block) {
    LLVMValueRef entry = loops_depth(rewriter->viewer.loops, block) > 0
                             ? loops_entry(rewriter->viewer.loops, block)
                             : NULL;
    for (LLVMValueRef at = entry ? LLVMGetFirstInstruction(block) : NULL, next = NULL; at;
         at = next) {
        next = LLVMGetNextInstruction(at);
        Decoded decoded;
        bool moves = LLVMIsAShuffleVectorInst(at) || LLVMIsABitCastInst(at) ||
                     LLVMIsAInsertElementInst(at) || LLVMIsAExtractElementInst(at) ||
                     (decode_instruction(at, &decoded) && !op_has(decoded.op, TRAIT_DIVIDES));
        for (unsigned i = 0; moves && i < (unsigned)LLVMGetNumOperands(at); i++) {
            LLVMValueRef operand = LLVMIsAInstruction(LLVMGetOperand(at, i));
            moves = !operand || !loops_contain(rewriter->viewer.loops, block,
                                               LLVMGetInstructionParent(operand));
        }
        if (!moves)
            continue;
        drop_promises(at);
        LLVMInstructionRemoveFromParent(at);
        LLVMPositionBuilderBefore(rewriter->builder, entry);
        LLVMInsertIntoBuilder(rewriter->builder, at);
    }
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
