// In an unrolled loop each copy of the body works out its addresses anew. The back end then keeps a
// register for each, though an access can add a few vectors to its base by itself.
#include "llvm/host/bases.h"

#include "llvm/host/chains.h"

static LLVMValueRef without_offsets(LLVMValueRef pointer) {
    while (LLVMIsABitCastInst(pointer) ||
           (LLVMIsAGetElementPtrInst(pointer) && LLVMGetNumOperands(pointer) == 2 &&
            LLVMIsAConstantInt(LLVMGetOperand(pointer, 1))))
        pointer = LLVMGetOperand(pointer, 0);
    return pointer;
}

static unsigned pointer_position(LLVMValueRef access) {
    return LLVMIsAStoreInst(access) ? 1 : 0;
}

static LLVMValueRef root_of(LLVMValueRef access) {
    return without_offsets(LLVMGetOperand(access, pointer_position(access)));
}

// The first access of an origin has run, so its pointer is not poison.
void share_bases(Rewriter *rewriter, LLVMBasicBlockRef block) {
    if (!rewriter->has_one_size || loops_depth(rewriter->viewer.loops, block) == 0 ||
        !rewriter->tables[HEADER_LAWS])
        return;
    g_autoptr(Addresses) addresses = addresses_new(LLVMGetModuleDataLayout(rewriter->module));
    g_autoptr(GHashTable) firsts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GPtrArray) unused = g_ptr_array_new();
    const Chains chains = {.rewriter = rewriter, .block = block};
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at)) {
        Access access;
        Extent extent;
        if (!access_decode(at, &access) || access.mask ||
            LLVMGetTypeKind(access.type) != LLVMVectorTypeKind ||
            !extent_of(addresses, &access, &extent) ||
            (extent.high - extent.low) * CHAR_BIT < rewriter->register_bits)
            continue;
        const Link *first = g_hash_table_lookup(firsts, extent.origin);
        if (!first) {
            g_hash_table_insert(firsts, (gpointer)extent.origin,
                                g_memdup2(&(Link){at, extent.low, extent.low}, sizeof(Link)));
        } else if (root_of(first->instruction) != root_of(at) && chains_may_fire(&chains, at)) {
            LLVMPositionBuilderBefore(rewriter->builder, at);
            LLVMSetOperand(at, pointer_position(at),
                           build_address(rewriter->builder, *first, extent.low));
            g_ptr_array_add(unused, access.pointer);
        }
    }
    erase_unused(rewriter, unused);
}
