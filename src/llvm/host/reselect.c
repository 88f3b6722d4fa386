// The lifted code is built beside the old. The old is then taken out of the block, so that
// selection can price the new, and whichever costs more is erased.
#include "llvm/host/reselect.h"

#include "llvm/access.h"
#include "llvm/host/alias.h"
#include "llvm/host/lift.h"
#include "llvm/host/meanings.h"
#include "llvm/host/select.h"
#include "llvm/host/splittable.h"

// In the turns of one unit. An access that is not aligned has a packet almost to itself, and
// a permute cannot share one with it.
enum { UNALIGNED_TURNS = 4, ALIGNED_TURNS = 2, PERMUTE_TURNS = 2, LUCK = 16 };

// One operand, by which something that is not lifted reads something that is.
typedef struct {
    LLVMValueRef user;
    unsigned position;
    LLVMValueRef old;
    LLVMValueRef new;
} Root;

typedef struct {
    LLVMValueRef instruction;
    LLVMValueRef next;
} Removal;

// ---- Costs

// Of what selection does not see.
static uint32_t hidden_turns(const Rewriter *rewriter, LLVMValueRef instruction) {
    Access access;
    const uint32_t bits = byte_count_of(instruction) * CHAR_BIT;
    if (access_decode(instruction, &access))
        return (bits + rewriter->register_bits / 2) / rewriter->register_bits *
               (access.alignment * CHAR_BIT < rewriter->register_bits ? UNALIGNED_TURNS
                                                                      : ALIGNED_TURNS);
    // The back end moves lanes of 64 bits through the general registers.
    if (LLVMIsAShuffleVectorInst(instruction) && lane_size_of(instruction) == sizeof(uint64_t))
        return byte_count_of(instruction);
    const Performer *performer = performer_in_parts(instruction, 0);
    const char *name = performer ? performer->record->signature.name : NULL;
    if (!name || g_str_has_prefix(name, "hvx.lo.") || g_str_has_prefix(name, "hvx.hi.") ||
        g_str_has_prefix(name, "hvx.vcombine."))
        return 0;
    const Unit *unit =
        &target_class_of(performer->target, performer->t)->units[performer->record->unit];
    return (uint32_t)performer->record->turns *
           (g_strcmp0(unit->name, "permute") == 0 ? PERMUTE_TURNS : 1);
}

static uint64_t block_cost(Rewriter *rewriter, LLVMBasicBlockRef block) {
    uint64_t cost = estimate_block(rewriter, block);
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
        cost += (uint64_t)FOLDRY_TURN * hidden_turns(rewriter, at);
    return cost;
}

// ---- Roots

static void add_uses(GArray *roots, LLVMValueRef value) {
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(user); i++)
            if (LLVMGetOperandUse(user, i) == use)
                g_array_append_val(roots, ((Root){user, i, value, NULL}));
    }
}

// The meanings that the lifter builds have users of their own, so the roots are listed without
// them.
static GArray *find_roots(Lifter *lifter, const GPtrArray *instructions) {
    g_autoptr(GArray) uses = g_array_new(FALSE, FALSE, sizeof(Root));
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < instructions->len; i++)
        add_uses(uses, instructions->pdata[i]);
    for (guint i = 0; i < instructions->len; i++)
        if (lifter_takes(lifter, instructions->pdata[i]))
            g_hash_table_add(taken, instructions->pdata[i]);
    GArray *roots = g_array_new(FALSE, FALSE, sizeof(Root));
    for (guint i = 0; i < uses->len; i++) {
        const Root use = g_array_index(uses, Root, i);
        if (g_hash_table_contains(taken, use.old) && !g_hash_table_contains(taken, use.user))
            g_array_append_val(roots, use);
    }
    return roots;
}

static void set_roots(const GArray *roots, bool to_new) {
    for (guint i = 0; i < roots->len; i++) {
        const Root root = g_array_index(roots, Root, i);
        LLVMSetOperand(root.user, root.position, to_new ? root.new : root.old);
    }
}

// Gives the roots their new values. NULL, with nothing changed, if one cannot be lifted.
static GArray *lift_roots(Rewriter *rewriter, const GPtrArray *instructions,
                          LLVMBasicBlockRef block) {
    Lifter *lifter = lifter_new(rewriter, block);
    GArray *roots = find_roots(lifter, instructions);
    bool is_lifted = roots->len > 0;
    for (guint i = 0; i < roots->len && is_lifted; i++) {
        Root *root = &g_array_index(roots, Root, i);
        root->new = i > 0 && root[-1].old == root->old ? root[-1].new : lift(lifter, root->old);
        is_lifted = root->new;
    }
    if (is_lifted)
        set_roots(roots, true);
    else
        g_clear_pointer(&roots, g_array_unref);
    lifter_free(lifter);
    return roots;
}

// ---- The old code

static bool has_live_user(LLVMValueRef value) {
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
        if (LLVMGetInstructionParent(LLVMGetUser(use)))
            return true;
    return false;
}

static GArray *remove_dead(const GPtrArray *instructions) {
    GArray *removals = g_array_new(FALSE, FALSE, sizeof(Removal));
    for (guint i = instructions->len; i-- > 0;) {
        LLVMValueRef at = instructions->pdata[i];
        if ((has_no_effect(at) || only_computes(at)) && !has_live_user(at)) {
            g_array_append_val(removals, ((Removal){at, LLVMGetNextInstruction(at)}));
            LLVMInstructionRemoveFromParent(at);
        }
    }
    return removals;
}

static void put_back(LLVMBuilderRef builder, const GArray *removals) {
    for (guint i = removals->len; i-- > 0;) {
        const Removal removal = g_array_index(removals, Removal, i);
        g_autofree char *name = g_strdup(function_name(removal.instruction));
        LLVMPositionBuilderBefore(builder, removal.next);
        LLVMSetCurrentDebugLocation2(builder, NULL);
        LLVMInsertIntoBuilderWithName(builder, removal.instruction, name);
    }
}

bool reselect_intrinsics(Rewriter *rewriter, LLVMBasicBlockRef block) {
    if (!rewriter->has_one_size || loops_depth(rewriter->viewer.loops, block) == 0)
        return false;
    g_autoptr(GPtrArray) instructions = g_ptr_array_new();
    bool has_intrinsics = false;
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at)) {
        if (LLVMGetTypeKind(LLVMTypeOf(at)) == LLVMVectorTypeKind)
            g_ptr_array_add(instructions, at);
        has_intrinsics |= calls_on_words(at);
    }
    if (!has_intrinsics || !rewriter_allows_law(rewriter, LAW_INTRINSICS))
        return false;
    const uint64_t old_cost = block_cost(rewriter, block);
    g_autoptr(GArray) roots = lift_roots(rewriter, instructions, block);
    if (!roots)
        return false;
    g_autoptr(GArray) removals = remove_dead(instructions);
    const bool splits = block_may_be_split(rewriter, block);
    const uint64_t new_cost = splits ? block_cost(rewriter, block) : UINT32_MAX;
    const bool gains = new_cost + old_cost / LUCK < old_cost;
    put_back(rewriter->builder, removals);
    set_roots(roots, gains);
    g_autoptr(GPtrArray) unused = g_ptr_array_new();
    for (guint i = 0; i < (gains ? removals : roots)->len; i++)
        g_ptr_array_add(unused, gains ? g_array_index(removals, Removal, i).instruction
                                      : g_array_index(roots, Root, i).new);
    erase_unused(rewriter, unused);
    if (gains)
        rewriter_notice_law(rewriter, LAW_INTRINSICS, LLVMGetBasicBlockTerminator(block));
    return gains;
}
