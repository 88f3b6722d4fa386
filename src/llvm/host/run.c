// Rewrites a function in two passes. Folds on memory and on intrinsics come first, users before
// their operands, so that the largest pattern wins. Then each block's values are selected by cost.
#include "llvm/codegen.h"
#include "llvm/host/accesses.h"
#include "llvm/host/alias.h"
#include "llvm/host/bases.h"
#include "llvm/host/build.h"
#include "llvm/host/expansions.h"
#include "llvm/host/groups.h"
#include "llvm/host/intrinsics.h"
#include "llvm/host/phis.h"
#include "llvm/host/predicates.h"
#include "llvm/host/realignment.h"
#include "llvm/host/reselect.h"
#include "llvm/host/select.h"
#include "llvm/host/split.h"
#include "llvm/host/splittable.h"
#include "llvm/host/strides.h"
#include "llvm/host/tails.h"
#include "llvm/vscale.h"

#include <string.h>

enum { STEPS_PER_INSTRUCTION = 16 }; // each step sheds weight, or a part of a span

// Plain accesses are folded only where a store meets another access. Any other fold ends in a call,
// in an operation on a phi, or in one on what a masked load gives. Returns whether there may be
// such a load.
static bool push_roots(Rewriter *rewriter, LLVMBasicBlockRef block) {
    g_autoptr(GPtrArray) accesses = g_ptr_array_new();
    const bool has_words =
        features_have(rewriter->features, "hvx"); // whose rules also see plain IR
    bool has_masks = false;
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at)) {
        Access access;
        const LLVMOpcode opcode = LLVMGetInstructionOpcode(at);
        if ((opcode != LLVMLoad && opcode != LLVMStore && opcode != LLVMCall) ||
            !access_decode(at, &access) || !type_is_vector(access.type))
            continue;
        has_masks |= access.mask != NULL;
        g_ptr_array_add(accesses, at);
    }
    g_autoptr(GHashTable) meeting = accesses->len > 1 ? accesses_meeting_stores(accesses) : NULL;
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at)) {
        const LLVMOpcode opcode = LLVMGetInstructionOpcode(at);
        if (opcode == LLVMLoad || opcode == LLVMStore
                ? has_masks || (meeting && g_hash_table_contains(meeting, at))
                : opcode == LLVMCall || (opcode != LLVMPHI && type_is_vector(LLVMTypeOf(at)) &&
                                         (has_masks || has_words || casts_phi(at, &(unsigned){0}))))
            push(rewriter, at);
    }
    return has_masks;
}

static bool fold(Rewriter *rewriter, LLVMValueRef root, bool has_masks) {
    rewriter->viewer.root = root;
    LLVMPositionBuilderBefore(rewriter->builder, root);
    return fold_group(rewriter) || fold_intrinsic(rewriter) ||
           ((has_masks || LLVMIsALoadInst(root) || LLVMIsAStoreInst(root)) &&
            fold_access(rewriter));
}

static bool is_spared(const Rewriter *rewriter, LLVMBasicBlockRef block) {
    return rewriter->observer.spared && g_hash_table_contains(rewriter->observer.spared, block);
}

static GPtrArray *blocks_to_rewrite(const Rewriter *rewriter) {
    GPtrArray *blocks = loops_blocks(rewriter->viewer.loops);
    for (guint i = blocks->len; i-- > 0;)
        if (is_spared(rewriter, blocks->pdata[i]))
            g_ptr_array_remove_index(blocks, i);
    return blocks;
}

// In unreachable code an instruction may be its own operand, and no rule is proved for that.
static void fold_all(Rewriter *rewriter, const GPtrArray *blocks) {
    bool has_masks = false;
    for (guint i = 0; i < blocks->len; i++)
        has_masks |= push_roots(rewriter, blocks->pdata[i]);
    const guint step_limit = rewriter->fired->len + rewriter->worklist->len * STEPS_PER_INSTRUCTION;
    guint moves = 0; // They shed no weight, and casts can chase each other around a loop.
    for (LLVMValueRef root = NULL; (root = rewriter_pop(rewriter));)
        if ((LLVMGetFirstUse(root) || is_store(root)) &&
            rewriter->fired->len + moves < step_limit &&
            loops_reach(rewriter->viewer.loops, LLVMGetInstructionParent(root)) &&
            !is_spared(rewriter, LLVMGetInstructionParent(root)) &&
            !fold(rewriter, root, has_masks))
            moves += move_across_phis(rewriter, root);
}

static void select_all(Rewriter *rewriter, const GPtrArray *blocks, const bool *must_split) {
    g_autoptr(GPtrArray) to_split = g_ptr_array_new();
    for (guint i = blocks->len; i-- > 0;) {
        LLVMBasicBlockRef block = blocks->pdata[i];
        const bool is_expanded =
            rewriter->has_one_size && loops_depth(rewriter->viewer.loops, block) > 0 &&
            rewriter_allows_law(rewriter, LAW_REGISTERS) && expand_operations(rewriter, block);
        const bool is_bound = must_split[i] || is_expanded;
        const bool splits = is_bound || block_may_be_split(rewriter, block);
        const bool has_changed = select_block(rewriter, block, splits);
        if (splits && (is_bound || has_changed || block_needs_splitting(rewriter, block))) {
            g_ptr_array_insert(to_split, 0, block);
            rewriter_notice_law(rewriter, LAW_REGISTERS, LLVMGetBasicBlockTerminator(block));
        }
    }
    split_blocks(rewriter, to_split);
}

static void find_registers(Rewriter *rewriter) {
    const Target *target = rewriter->machine.target;
    const RegisterClass *registers = target_vector_class(target, TYPE_INT, rewriter->features);
    const RegisterClass *scalable = target_vector_class(target, TYPE_SCALABLE, rewriter->features);
    const bool has_vectors = registers != NULL;
    // Some spellings take a lane's low half for the lane with the lower number.
    const bool is_little =
        LLVMByteOrder(LLVMGetModuleDataLayout(rewriter->module)) == LLVMLittleEndian;
    rewriter->scalable_bits = scalable && is_little ? class_register_bits(scalable) : 0;
    rewriter->register_bits = has_vectors ? class_register_bits(registers) : 0;
    // With longer registers the back end has its own way to use them for fixed vectors.
    rewriter->predicates_fixed = rewriter->scalable_bits > 0 && rewriter->register_bits > 0 &&
                                 function_vscales(rewriter->function).values[0] == 1;
    rewriter->has_one_size = has_vectors && !rewriter->may_exceed;
    for (uint32_t i = 0; has_vectors && i < registers->types.count; i++)
        rewriter->has_one_size &=
            (uint32_t)registers->types.types[i].lanes * registers->types.types[i].bits ==
            rewriter->register_bits;
}

GArray *rewriter_run(Rewriter *rewriter, Function *function) {
    GArray *fired = rewriter->fired = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    if (function_attribute(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, "optnone"))
        return fired;
    rewriter->function = function;
    rewriter->module = LLVMGetGlobalParent(function);
    rewriter->builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(rewriter->module));
    const Machine own = function_machine(function, &rewriter->machine);
    rewriter->features = own.enabled;
    rewriter->may_exceed = codegen_may_exceed(&own);
    find_registers(rewriter);
    memset(rewriter->buildable, 0, sizeof rewriter->buildable);
    g_autofree char *denormal_mode = function_denormal_mode(function);
    rewriter->viewer.flushes_denormals = denormal_mode != NULL;
    g_autoptr(Loops) loops = rewriter->viewer.loops = loops_new(function);
    g_autoptr(GPtrArray) blocks = blocks_to_rewrite(rewriter);
    g_autofree bool *must_split = g_new(bool, blocks->len);
    for (guint i = 0; i < blocks->len; i++) {
        must_split[i] = join_strides(rewriter, blocks->pdata[i]);
        narrow_tail_masks(rewriter, blocks->pdata[i]);
    }
    fold_all(rewriter, blocks);
    for (guint i = 0; i < blocks->len; i++) {
        must_split[i] |= reselect_intrinsics(rewriter, blocks->pdata[i]);
        share_bases(rewriter, blocks->pdata[i]);
    }
    select_all(rewriter, blocks, must_split);
    for (guint i = 0; i < blocks->len; i++)
        lower_predicates(rewriter, blocks->pdata[i]);
    if (fired->len > 0 && features_have(rewriter->features, "hvx"))
        separate_dependent_loads(rewriter->builder, function);
    g_hash_table_remove_all(rewriter->viewer.spelled);
    LLVMDisposeBuilder(rewriter->builder);
    return fired;
}
