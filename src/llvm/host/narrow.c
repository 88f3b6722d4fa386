// Narrows whole regions of wide lanes, or leaves them be.
//
// A region is closed if all that enters it is extended, constant or worked out before its loop, and
// all that leaves it is compared or truncated. If a rule narrows each of its operations, then the
// casts between them cancel, and none is added.
#include "llvm/host/rewriter.h"

enum { MAX_REGION = 128, MIN_WIDE_BITS = 16 };

typedef struct {
    Rewriter *rewriter;
    LLVMTypeRef wide;
    GHashTable *members;    // that are yet to be narrowed
    GPtrArray *found;       // the same, in order
    GPtrArray *extensions;  // to the wide type: those that enter, and those that the rules build
    GPtrArray *later_sinks; // for the narrower region
} Region;

// 0 for anything but a vector of integers.
static uint32_t lane_bits(LLVMTypeRef type) {
    LLVMTypeRef lane =
        LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : NULL;
    return lane && LLVMGetTypeKind(lane) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(lane) : 0;
}

bool may_end_region(LLVMValueRef instruction) {
    const LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    return (opcode == LLVMICmp || opcode == LLVMTrunc) &&
           lane_bits(LLVMTypeOf(LLVMGetOperand(instruction, 0))) >= MIN_WIDE_BITS;
}

static bool is_extension(LLVMValueRef value) {
    return LLVMIsAZExtInst(value) || LLVMIsASExtInst(value);
}

static bool is_narrow(const Region *region, LLVMValueRef value) {
    return 2 * lane_bits(LLVMTypeOf(value)) <= lane_bits(region->wide);
}

static void add_member(const Region *region, LLVMValueRef value) {
    if (g_hash_table_add(region->members, value))
        g_ptr_array_add(region->found, value);
}

static bool is_from_outside_the_loop(const Region *region, LLVMValueRef value, LLVMValueRef user) {
    Loops *loops = region->rewriter->viewer.loops;
    return (LLVMIsAInstruction(value) ? loops_depth(loops, LLVMGetInstructionParent(value)) : 0) <
           loops_depth(loops, LLVMGetInstructionParent(user));
}

static void add_operand(const Region *region, LLVMValueRef operand, LLVMValueRef user) {
    if (LLVMTypeOf(operand) != region->wide || LLVMIsConstant(operand))
        return;
    if (is_extension(operand) && is_narrow(region, LLVMGetOperand(operand, 0))) {
        if (!g_ptr_array_find(region->extensions, operand, NULL))
            g_ptr_array_add(region->extensions, operand);
    } else if (!is_from_outside_the_loop(region, operand, user)) {
        add_member(region, operand);
    }
}

static bool gather(const Region *region) {
    Rewriter *rewriter = region->rewriter;
    for (guint i = 0; i < region->found->len; i++) {
        LLVMValueRef member = region->found->pdata[i];
        if (!g_hash_table_contains(rewriter->pending, member) ||
            !loops_reach(rewriter->viewer.loops, LLVMGetInstructionParent(member)) ||
            !rewriter_probe(rewriter, member, RULES_NARROWING, MODE_PROBE))
            return false;
        for (int k = 0; k < LLVMGetNumOperands(member); k++)
            add_operand(region, LLVMGetOperand(member, (unsigned)k), member);
        for (LLVMUseRef use = LLVMGetFirstUse(member);
             use && LLVMTypeOf(member) == region->wide && region->found->len <= MAX_REGION;
             use = LLVMGetNextUse(use))
            if (!LLVMIsATruncInst(LLVMGetUser(use)) || !is_narrow(region, LLVMGetUser(use)))
                add_member(region, LLVMGetUser(use));
        if (region->found->len > MAX_REGION)
            return false;
    }
    return true;
}

// Users go first, so that each finds below it the code that it was probed on.
static void narrow_member(const Region *region, LLVMValueRef member) {
    if (!g_hash_table_remove(region->members, member))
        return;
    for (LLVMUseRef use = LLVMGetFirstUse(member); use;) {
        const bool is_member = g_hash_table_contains(region->members, LLVMGetUser(use));
        narrow_member(region, LLVMGetUser(use));
        use = is_member ? LLVMGetFirstUse(member) : LLVMGetNextUse(use);
    }
    LLVMValueRef narrowed = rewriter_try(region->rewriter, member, RULES_NARROWING);
    if (narrowed && is_extension(narrowed))
        g_ptr_array_add(region->extensions, narrowed);
    else if (narrowed && LLVMIsAInstruction(narrowed) && may_end_region(narrowed))
        g_ptr_array_add(region->later_sinks, narrowed);
}

// Each trunc of the extension becomes one cast of what it extends, or none.
static void cancel_truncs(const Region *region, LLVMValueRef extension) {
    Rewriter *rewriter = region->rewriter;
    g_autoptr(GPtrArray) truncs = g_ptr_array_new();
    for (LLVMUseRef use = LLVMGetFirstUse(extension); use; use = LLVMGetNextUse(use))
        if (LLVMIsATruncInst(LLVMGetUser(use)))
            g_ptr_array_add(truncs, LLVMGetUser(use));
    LLVMValueRef cast = NULL;
    for (guint i = 0; i < truncs->len; i++) {
        LLVMValueRef trunc = truncs->pdata[i];
        LLVMPositionBuilderBefore(rewriter->builder, extension);
        if (!cast || LLVMTypeOf(cast) != LLVMTypeOf(trunc))
            cast = LLVMBuildIntCast2(rewriter->builder, LLVMGetOperand(extension, 0),
                                     LLVMTypeOf(trunc), LLVMIsASExtInst(extension) != NULL, "");
        push(rewriter, cast);
        if (LLVMIsATruncInst(cast) && may_end_region(cast))
            g_ptr_array_add(region->later_sinks, cast);
        LLVMReplaceAllUsesWith(trunc, cast);
        rewriter_erase(rewriter, trunc);
    }
}

static void narrow_region(Rewriter *rewriter, LLVMValueRef sink, GPtrArray *later_sinks) {
    LLVMValueRef first = LLVMIsATruncInst(sink) ? LLVMGetOperand(sink, 0) : sink;
    g_autoptr(GHashTable) members = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    g_autoptr(GPtrArray) extensions = g_ptr_array_new();
    const Region region = {
        rewriter, LLVMTypeOf(LLVMGetOperand(sink, 0)), members, found, extensions, later_sinks};
    add_member(&region, first);
    if (!gather(&region))
        return;
    for (guint i = 0; i < found->len; i++)
        if (g_hash_table_contains(rewriter->pending, found->pdata[i]))
            narrow_member(&region, found->pdata[i]);
    for (guint i = 0; i < extensions->len; i++)
        if (g_hash_table_contains(rewriter->pending, extensions->pdata[i]) &&
            is_extension(extensions->pdata[i]))
            cancel_truncs(&region, extensions->pdata[i]);
}

// A sink is added only with lanes of half the width, so this ends.
void narrow_regions(Rewriter *rewriter, GPtrArray *sinks) {
    while (sinks->len > 0) {
        LLVMValueRef sink = g_ptr_array_steal_index(sinks, sinks->len - 1);
        if (g_hash_table_contains(rewriter->pending, sink) && may_end_region(sink))
            narrow_region(rewriter, sink, sinks);
    }
}
