#include "llvm/host/select.h"

#include "llvm/access.h"
#include "llvm/host/accumulators.h"
#include "llvm/host/build.h"
#include "llvm/host/lanes.h"
#include "llvm/host/splats.h"
#include "llvm/shuffle.h"

struct Selection {
    LLVMBasicBlockRef block;
    bool is_in_loop;
    bool splits;
    GPtrArray *calls;       // shown as operations, and so as equal whatever their attributes
    LLVMValueRef short_phi; // built for the accumulator of the value that is being replaced
    int32_t lanes[MAX_LANES];
};

// ---- Showing

static void view_shuffle(const Rewriter *rewriter, LLVMValueRef shuffle, FoldryView *view) {
    if (viewer_reaches(&rewriter->viewer, shuffle)) {
        for (unsigned i = 0; i < view->type.lanes; i++)
            rewriter->selection->lanes[i] = LLVMGetMaskValue(shuffle, i);
        view->opcode = FOLDRY_OP_SHUFFLE;
        if (view->use_count == 1 && LLVMIsAStoreInst(LLVMGetUser(LLVMGetFirstUse(shuffle))))
            view->traits |= FOLDRY_TRAIT_STORED;
        view->lanes = rewriter->selection->lanes;
        view->operands[0] = (FoldryValue)LLVMGetOperand(shuffle, 0);
        view->operands[1] = (FoldryValue)LLVMGetOperand(shuffle, 1);
    }
}

// The vectorizer joins fields that differ only in their constants.
static void view_constant(const Rewriter *rewriter, LLVMValueRef constant, FoldryView *view) {
    const uint32_t half = view->type.lanes / 2U;
    if (view->type.lanes % 2 || half < 4 || !LLVMIsAConstantDataVector(constant) ||
        LLVMGetAggregateElement(constant, 0) != LLVMGetAggregateElement(constant, 3))
        return;
    view->opcode = FOLDRY_OP_CONCAT;
    for (uint32_t i = 0; i < 2; i++)
        view->operands[i] =
            (FoldryValue)build_slice(rewriter->builder, constant, i * half, 1, half);
}

static bool is_invariant(const Rewriter *rewriter, LLVMValueRef value) {
    const Selection *selection = rewriter->selection;
    if (!selection->is_in_loop || !LLVMIsAInstruction(value))
        return selection->is_in_loop;
    LLVMBasicBlockRef block = LLVMGetInstructionParent(value);
    return block != selection->block &&
           !loops_contain(rewriter->viewer.loops, selection->block, block);
}

static bool is_loaded(const Rewriter *rewriter, LLVMValueRef vector) {
    Access access;
    return LLVMIsALoadInst(vector) && access_decode(vector, &access) &&
           access_is_ordinary(&access) &&
           LLVMGetIntTypeWidth(LLVMGetElementType(LLVMTypeOf(vector))) % CHAR_BIT == 0 &&
           viewer_reaches_in_block(&rewriter->viewer, vector);
}

// A phi of a loop of one block, or what it gets back; unless that is a load, which has one order.
static bool is_carried(const Rewriter *rewriter, LLVMValueRef value) {
    LLVMBasicBlockRef block = rewriter->selection->block;
    LLVMValueRef phi = LLVMIsAPHINode(value);
    uint32_t seen = 0;
    for (LLVMUseRef use = LLVMIsAInstruction(value) ? LLVMGetFirstUse(value) : NULL;
         use && seen++ < MAX_COUNTED_USES && !(phi && LLVMGetInstructionParent(phi) == block);
         use = LLVMGetNextUse(use))
        phi = LLVMIsAPHINode(LLVMGetUser(use));
    for (unsigned i = 0;
         phi && LLVMGetInstructionParent(phi) == block && i < LLVMCountIncoming(phi); i++)
        if (LLVMGetIncomingBlock(phi, i) == block)
            return !LLVMIsALoadInst(LLVMGetIncomingValue(phi, i));
    return false;
}

static void inspect(void *context, FoldryValue handle, FoldryView *view) {
    const Rewriter *rewriter = context;
    LLVMValueRef value = from_handle(handle);
    view_core(&rewriter->viewer, value, view);
    if (view->type.bits == 0 || view->opcode == FOLDRY_OP_CONSTANT)
        return;
    if (view->opcode == FOLDRY_OP_OPAQUE && !LLVMIsConstant(value))
        view->use_count = count_direct_uses(value);
    if (view->opcode != FOLDRY_OP_OPAQUE && LLVMIsACallInst(value))
        g_ptr_array_add(rewriter->selection->calls, value);
    if (is_invariant(rewriter, value))
        view->traits |= FOLDRY_TRAIT_INVARIANT;
    if (view->type.lanes == 0 || type_holds_floats(LLVMTypeOf(value)))
        return;
    if ((view->traits & FOLDRY_TRAIT_INVARIANT || LLVMIsAShuffleVectorInst(value)) &&
        is_splat(value))
        view->traits |= FOLDRY_TRAIT_SPLAT;
    if (!rewriter->viewer.is_scalable && is_carried(rewriter, value))
        view->traits |= FOLDRY_TRAIT_CARRIED;
    if (view->opcode == FOLDRY_OP_ADD || view->opcode == FOLDRY_OP_SUB)
        view->accumulator = (FoldryValue)accumulator_of(value);
    else if (LLVMIsAShuffleVectorInst(value) && !(view->traits & FOLDRY_TRAIT_SPLAT) &&
             !rewriter->viewer.is_scalable)
        view_shuffle(rewriter, value, view);
    else if (LLVMIsConstant(value))
        view_constant(rewriter, value, view);
    else if (is_loaded(rewriter, value))
        view->traits |= FOLDRY_TRAIT_LOADED;
}

// ---- Building

static LLVMValueRef build_in_place(Rewriter *rewriter, const FoldryInstruction *instruction) {
    LLVMBuilderRef builder = rewriter->builder;
    const Type type = viewer_type(&rewriter->viewer, instruction->type);
    LLVMValueRef operands[MAX_OPERANDS];
    instruction_operands(rewriter, instruction, operands);
    for (uint32_t i = 0; instruction->opcode >= FOLDRY_OP_PAIRSUM &&
                         instruction->opcode <= FOLDRY_OP_SLICE && i < instruction->operand_count;
         i++)
        operands[i] = build_as_integers(builder, operands[i]);
    switch (instruction->opcode) {
    case FOLDRY_OP_SLICE:
        if (type_is_scalable(type))
            return build_slice(builder, operands[0], instruction->first_lane,
                               instruction->lane_step, type.lanes);
        return build_selected_slice(builder, operands[0], is_loaded(rewriter, operands[0]),
                                    instruction, rewriter->register_bits);
    case FOLDRY_OP_SHUFFLE:
        return type_is_scalable(type)
                   ? build_change_of_order(builder, operands[0], instruction)
                   : build_shuffle(builder, operands[0], NULL, instruction->lanes, type.lanes);
    case FOLDRY_OP_CONCAT:
        return build_concat(builder, operands, 2);
    case FOLDRY_OP_INTERLEAVE:
        return build_interleave(builder, operands, instruction->operand_count);
    case FOLDRY_OP_PAIRSUM:
        return build_pairsum(builder, operands[0]);
    case FOLDRY_OP_CARRIED:
        return rewriter->selection->short_phi =
                   accumulator_shorten(builder, operands[0],
                                       type_to_llvm(LLVMGetModuleContext(rewriter->module), type));
    default:
        return from_handle(host_build(rewriter, instruction));
    }
}

// An instruction on a pair of registers needs its lanes in their places. Split, they may be dealt.
static int can_build(void *context, const FoldryInstruction *instruction) {
    Rewriter *rewriter = context;
    const FoldryType t = instruction->rule_type;
    return !(rewriter->selection->splits && instruction->opcode >= FOLDRY_OP_MACHINE &&
             (uint32_t)t.lanes * t.bits > rewriter->register_bits) &&
           host_of_values(rewriter).can_build(context, instruction);
}

static void place(void *context, FoldryValue instruction) {
    Rewriter *rewriter = context;
    for (GPtrArray *calls = rewriter->selection->calls; calls->len > 0;)
        drop_promises(g_ptr_array_steal_index(calls, calls->len - 1));
    rewriter->viewer.root = from_handle(instruction);
    LLVMPositionBuilderBefore(rewriter->builder, rewriter->viewer.root);
}

static FoldryValue build(void *context, const FoldryInstruction *instruction) {
    Rewriter *rewriter = context;
    const FoldryValue root = (FoldryValue)rewriter->viewer.root;
    LLVMValueRef entry =
        instruction->traits & FOLDRY_TRAIT_INVARIANT && rewriter->selection->is_in_loop
            ? loops_entry(rewriter->viewer.loops, rewriter->selection->block)
            : NULL;
    if (entry)
        place(rewriter, (FoldryValue)entry);
    LLVMValueRef value = build_in_place(rewriter, instruction);
    place(rewriter, root);
    push(rewriter, value);
    return (FoldryValue)value;
}

static void replace(void *context, FoldryValue old, FoldryValue handle) {
    Rewriter *rewriter = context;
    LLVMValueRef root = from_handle(old);
    LLVMValueRef value = from_handle(handle);
    LLVMValueRef short_phi = g_steal_pointer(&rewriter->selection->short_phi);
    if (short_phi)
        accumulator_replace(rewriter->builder, root, value, short_phi);
    else if (value != root)
        rewriter_hand_over(rewriter, root, value);
    push(rewriter, root);
}

static void notice(void *context, uint32_t rule, FoldryValue root) {
    rewriter_notice(context, rule, from_handle(root));
}

// ---- The block

static bool may_be_selected(LLVMValueRef instruction) {
    const LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    return opcode != LLVMGetElementPtr && opcode != LLVMPHI && opcode != LLVMBr &&
           opcode != LLVMStore && opcode != LLVMLoad;
}

// Returns what foldry_estimate() or foldry_select() does.
static size_t run_on_block(Rewriter *rewriter, LLVMBasicBlockRef block, bool splits,
                           bool estimates) {
    g_autoptr(GArray) instructions = g_array_new(FALSE, FALSE, sizeof(FoldryValue));
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
        if (may_be_selected(at) && value_is_scalable(at) == rewriter->viewer.is_scalable)
            g_array_append_vals(instructions, &(FoldryValue){(FoldryValue)at}, 1);
    if (instructions->len == 0)
        return 0;
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    Selection selection;
    selection.calls = calls;
    selection.short_phi = NULL;
    selection.block = block;
    selection.splits = splits;
    selection.is_in_loop = loops_depth(rewriter->viewer.loops, block) > 0;
    rewriter->selection = &selection;
    rewriter->viewer.root = LLVMGetBasicBlockTerminator(block);
    const size_t size = foldry_scratch_size(instructions->len);
    if (size > rewriter->scratch_size) {
        g_free(rewriter->scratch);
        rewriter->scratch = g_malloc(rewriter->scratch_size = size);
    }
    FoldryHost host = host_of_values(rewriter);
    host.inspect = inspect;
    host.build = build;
    host.can_build = can_build;
    const FoldryBlock shown = {.instructions = (const FoldryValue *)(void *)instructions->data,
                               .count = instructions->len,
                               .is_in_loop = selection.is_in_loop,
                               .register_bits = rewriter_register_bits(rewriter),
                               .scratch = rewriter->scratch,
                               .scratch_size = rewriter->scratch_size,
                               .place = place,
                               .replace = replace,
                               .notice = notice,
                               .splits_vectors = splits,
                               .is_scalable = rewriter->viewer.is_scalable};
    const size_t result = estimates ? foldry_estimate(rewriter->tables, &host, &shown)
                                    : foldry_select(rewriter->tables, &host, &shown);
    rewriter->selection = NULL;
    return result;
}

bool select_block(Rewriter *rewriter, LLVMBasicBlockRef block, bool splits) {
    bool has_changed = run_on_block(rewriter, block, splits, false) > 0;
    if (rewriter->scalable_bits > 0 || target_is_generic(rewriter->machine.target)) {
        rewriter->viewer.is_scalable = true;
        has_changed |= run_on_block(rewriter, block, false, false) > 0;
        rewriter->viewer.is_scalable = false;
    }
    if (has_changed)
        rewriter_sweep(rewriter, block);
    return has_changed;
}

uint32_t estimate_block(Rewriter *rewriter, LLVMBasicBlockRef block) {
    return (uint32_t)run_on_block(rewriter, block, true, true);
}
