#include "llvm/host/realignment.h"

#include "llvm/access.h"

#include <string.h>

// A set of the objects that pointers come from. Those past the last bit share bits.
typedef gsize Origins;

static Origins origins_in(GHashTable *table, LLVMValueRef value) {
    return GPOINTER_TO_SIZE(g_hash_table_lookup(table, value));
}

static Origins origins_of(GHashTable *bits, LLVMValueRef pointer) {
    g_autoptr(GPtrArray) origins = pointer_origins(pointer);
    Origins all = 0;
    for (guint i = 0; i < origins->len; i++) {
        const Origins next = (Origins)1 << g_hash_table_size(bits) % (sizeof next * CHAR_BIT);
        if (!g_hash_table_contains(bits, origins->pdata[i]))
            g_hash_table_insert(bits, origins->pdata[i], GSIZE_TO_POINTER(next));
        all |= origins_in(bits, origins->pdata[i]);
    }
    return all;
}

LLVMValueRef hidden_pointer(LLVMBuilderRef builder, LLVMValueRef pointer) {
    static const char NAME[] = "llvm.launder.invariant.group";
    LLVMValueRef callee = LLVMGetIntrinsicDeclaration(
        LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder))),
        LLVMLookupIntrinsicID(NAME, strlen(NAME)), (LLVMTypeRef[]){LLVMTypeOf(pointer)}, 1);
    return LLVMBuildCall2(builder, LLVMGlobalGetValueType(callee), callee, &pointer, 1, "");
}

static void separate_in_block(LLVMBuilderRef builder, LLVMBasicBlockRef block) {
    g_autoptr(GHashTable) bits = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) loaded = g_hash_table_new(NULL, NULL); // for each value, on the way to it
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at)) {
        Origins under = 0;
        for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(at); i++)
            under |= origins_in(loaded, LLVMGetOperand(at, i));
        Access access;
        if (access_decode(at, &access) && !access.writes &&
            LLVMGetTypeKind(access.type) == LLVMVectorTypeKind) {
            const Origins own = origins_of(bits, access.pointer);
            LLVMPositionBuilderBefore(builder, at);
            if (own & under && access.mask)
                LLVMSetOperand(at, 0, hidden_pointer(builder, access.pointer));
            under |= own;
        }
        if (under)
            g_hash_table_insert(loaded, at, GSIZE_TO_POINTER(under));
    }
}

void separate_dependent_loads(LLVMBuilderRef builder, LLVMValueRef function) {
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        separate_in_block(builder, block);
}
