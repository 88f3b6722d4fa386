#include "llvm/host/accumulators.h"

#include "llvm/access.h"
#include "llvm/host/loops.h"
#include "llvm/shuffle.h"

enum { MAX_STEPS = 32, MAX_READERS = 32 };

static LLVMValueRef only_user(LLVMValueRef value) {
    LLVMUseRef use = LLVMGetFirstUse(value);
    return use && !LLVMGetNextUse(use) ? LLVMGetUser(use) : NULL;
}

static bool adds_up_to(LLVMValueRef phi, LLVMValueRef sum) {
    LLVMValueRef at = phi;
    for (uint32_t step = 0; step < MAX_STEPS && at != sum; step++) {
        LLVMValueRef user = only_user(at);
        const LLVMOpcode opcode = user ? LLVMGetInstructionOpcode(user) : LLVMRet;
        if ((opcode != LLVMAdd && (opcode != LLVMSub || LLVMGetOperand(user, 0) != at)) ||
            LLVMGetInstructionParent(user) != LLVMGetInstructionParent(sum))
            return false;
        at = user;
    }
    return at == sum;
}

// The sums and phis that `sum` goes through to be reduced. NULL if anything else may read it.
static GPtrArray *readers_of_total(LLVMValueRef sum, LLVMValueRef phi) {
    g_autoptr(GPtrArray) readers = g_ptr_array_new();
    g_ptr_array_add(readers, sum);
    uint32_t use_count = 0;
    for (guint i = 0; i < readers->len; i++) {
        for (LLVMUseRef use = LLVMGetFirstUse(readers->pdata[i]); use; use = LLVMGetNextUse(use)) {
            LLVMValueRef user = LLVMGetUser(use);
            if (++use_count > MAX_READERS)
                return NULL;
            if (user == phi || g_str_equal(intrinsic_called(user), "vector.reduce.add"))
                continue;
            const bool is_sum = LLVMGetInstructionOpcode(user) == LLVMAdd &&
                                LLVMGetInstructionParent(user) != LLVMGetInstructionParent(sum);
            if (!is_sum && !LLVMIsAPHINode(user))
                return NULL;
            if (!g_ptr_array_find(readers, user, NULL))
                g_ptr_array_add(readers, user);
        }
    }
    return g_steal_pointer(&readers);
}

// Of the edge on which the sum starts.
static unsigned start_index(LLVMValueRef phi, LLVMValueRef sum) {
    return LLVMGetIncomingValue(phi, 0) == sum;
}

LLVMValueRef accumulator_of(LLVMValueRef sum) {
    uint32_t seen = 0;
    for (LLVMUseRef use = LLVMGetFirstUse(sum); use && seen++ < MAX_READERS;
         use = LLVMGetNextUse(use)) {
        LLVMValueRef phi = LLVMIsAPHINode(LLVMGetUser(use));
        if (!phi || LLVMCountIncoming(phi) != 2 || !adds_up_to(phi, sum) ||
            LLVMGetIncomingValue(phi, start_index(phi, sum)) == sum || !comes_by_branches(phi))
            continue;
        g_autoptr(GPtrArray) readers = readers_of_total(sum, phi);
        // A start that an outer loop brings back would get readers of single lanes.
        LLVMValueRef start = LLVMGetIncomingValue(phi, start_index(phi, sum));
        return readers && !g_ptr_array_find(readers, start, NULL) ? phi : NULL;
    }
    return NULL;
}

static LLVMValueRef sum_fed_to(LLVMValueRef phi) {
    LLVMValueRef first = LLVMIsAInstruction(LLVMGetIncomingValue(phi, 0));
    return first && adds_up_to(phi, first) ? first : LLVMGetIncomingValue(phi, 1);
}

LLVMValueRef accumulator_shorten(LLVMBuilderRef builder, LLVMValueRef phi, LLVMTypeRef type) {
    const unsigned index = start_index(phi, sum_fed_to(phi));
    LLVMValueRef start = LLVMGetIncomingValue(phi, index);
    LLVMBasicBlockRef block = LLVMGetIncomingBlock(phi, index);
    LLVMPositionBuilderBefore(builder, LLVMGetBasicBlockTerminator(block));
    for (uint32_t half = LLVMGetVectorSize(LLVMTypeOf(start)) / 2; half >= LLVMGetVectorSize(type);
         half /= 2) {
        LLVMValueRef low = build_slice(builder, start, 0, 1, half);
        start = LLVMBuildAdd(builder, low, build_slice(builder, start, half, 1, half), "");
    }
    LLVMPositionBuilderBefore(builder, phi);
    LLVMValueRef shorter = LLVMBuildPhi(builder, type, "");
    LLVMAddIncoming(shorter, &start, &block, 1);
    return shorter;
}

static LLVMValueRef padded_with_zeros(LLVMBuilderRef builder, LLVMValueRef value,
                                      LLVMTypeRef type) {
    while (LLVMTypeOf(value) != type)
        value = build_concat(builder, (LLVMValueRef[]){value, LLVMConstNull(LLVMTypeOf(value))}, 2);
    return value;
}

// Single lanes may now overflow where they did not.
void accumulator_replace(LLVMBuilderRef builder, LLVMValueRef sum, LLVMValueRef shorter,
                         LLVMValueRef short_phi) {
    LLVMValueRef phi = LLVMGetNextInstruction(short_phi);
    const unsigned index = !start_index(phi, sum);
    LLVMBasicBlockRef latch = LLVMGetIncomingBlock(phi, index);
    LLVMAddIncoming(short_phi, &shorter, &latch, 1);
    g_autoptr(GPtrArray) readers = readers_of_total(sum, phi);
    for (guint i = 1; i < readers->len; i++)
        if (!LLVMIsAPHINode(readers->pdata[i]))
            set_flags(readers->pdata[i], OP_ADD, 0);
    LLVMReplaceAllUsesWith(phi, LLVMGetPoison(LLVMTypeOf(phi)));
    LLVMInstructionEraseFromParent(phi);
    for (LLVMUseRef use = NULL; (use = LLVMGetFirstUse(sum));) {
        LLVMValueRef user = LLVMGetUser(use);
        LLVMPositionBuilderBefore(builder, LLVMIsAPHINode(user) ? sum : user);
        LLVMValueRef padded = padded_with_zeros(builder, shorter, LLVMTypeOf(sum));
        for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(user); i++)
            if (LLVMGetOperand(user, i) == sum)
                LLVMSetOperand(user, i, padded);
    }
}
