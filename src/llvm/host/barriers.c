#include "llvm/host/barriers.h"

#include "llvm/host/alias.h"

#include <string.h>

enum { MAX_STORES_COMPARED = 32, MAX_POINTERS = 32 };

static void build_barrier(LLVMBuilderRef builder) {
    static const char CLOBBERS[] = "~{memory}";
    LLVMTypeRef type =
        LLVMFunctionType(LLVMVoidTypeInContext(LLVMGetBuilderContext(builder)), NULL, 0, false);
    LLVMValueRef call =
        LLVMBuildCall2(builder, type,
                       LLVMGetInlineAsm(type, "", 0, CLOBBERS, strlen(CLOBBERS), true, false,
                                        LLVMInlineAsmDialectATT, false),
                       NULL, 0, "");
    LLVMAddCallSiteAttribute(
        call, (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
        LLVMCreateEnumAttribute(LLVMGetBuilderContext(builder), attribute_kind("nounwind"), 0));
}

// ---- Small objects

static bool allocates(LLVMValueRef value) {
    if (!LLVMIsACallInst(value) && !LLVMIsAInvokeInst(value))
        return false;
    LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(value));
    return LLVMGetCallSiteEnumAttribute(value, LLVMAttributeReturnIndex,
                                        attribute_kind("noalias")) ||
           (callee && function_attribute(callee, LLVMAttributeReturnIndex, "noalias"));
}

// `unknown` if it is an object whose size is not seen here, and 0 if it is none.
static uint64_t object_size(LLVMTargetDataRef layout, LLVMValueRef value, uint64_t unknown) {
    while (LLVMIsAConstantExpr(value))
        value = LLVMGetOperand(value, 0);
    uint64_t size = unknown;
    if (LLVMIsAGlobalVariable(value) && !LLVMIsGlobalConstant(value)) {
        LLVMTypeRef type = LLVMGlobalGetValueType(value);
        return LLVMTypeIsSized(type) && type_size_in(layout, type, &size) ? size : unknown;
    }
    if (LLVMIsAAllocaInst(value)) {
        uint64_t count = 0; // The back end does not know the size of a variable array either.
        constant_splat(LLVMGetOperand(value, 0), &count);
        return type_size_in(layout, LLVMGetAllocatedType(value), &size) ? size * count : unknown;
    }
    return LLVMIsAGlobalAlias(value) || allocates(value) ? unknown : 0;
}

static bool has_attribute(LLVMValueRef function, unsigned parameter, const char *name) {
    return function_attribute(function, parameter + 1, name);
}

uint32_t largest_small_object(LLVMValueRef function, uint32_t limit) {
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(function));
    uint64_t largest = 0;
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        if (has_attribute(function, i, "byval"))
            return limit - 1;
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block)) {
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at;
             at = LLVMGetNextInstruction(at)) {
            for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(at); i++) {
                const uint64_t size = object_size(layout, LLVMGetOperand(at, i), limit - 1);
                largest = size < limit ? MAX(largest, size) : largest;
            }
        }
    }
    return (uint32_t)largest;
}

static bool is_noalias_argument(LLVMValueRef value) {
    LLVMValueRef function = LLVMIsAArgument(value) ? LLVMGetParamParent(value) : NULL;
    for (unsigned i = 0; function && i < LLVMCountParams(function); i++)
        if (LLVMGetParam(function, i) == value)
            return has_attribute(function, i, "noalias") && !has_attribute(function, i, "byval");
    return false;
}

// Gives up on a long way back.
static bool is_restricted(LLVMValueRef pointer) {
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    g_ptr_array_add(values, pointer);
    for (guint i = 0; i < values->len; i++) {
        LLVMValueRef value = values->pdata[i];
        const unsigned count = LLVMIsAPHINode(value) ? LLVMCountIncoming(value) : is_gep(value);
        if (count == 0 ? !is_noalias_argument(value) : values->len + count > MAX_POINTERS)
            return false;
        for (unsigned k = 0; k < count; k++)
            if (!g_ptr_array_find(values, LLVMGetOperand(value, k), NULL))
                g_ptr_array_add(values, LLVMGetOperand(value, k));
    }
    return true;
}

void guard_small_objects(LLVMBuilderRef builder, LLVMValueRef pointer) {
    if (!is_restricted(pointer))
        build_barrier(builder);
}

// ---- Packets

static bool may_overwrite(LLVMValueRef store, const GPtrArray *vectors) {
    bool may = vectors->len > MAX_STORES_COMPARED;
    for (guint i = 0; !may && i < vectors->len; i++)
        may = accesses_alias(vectors->pdata[i], store) != FOLDRY_ALIAS_APART;
    return may;
}

// `vectors` has the stores since the last barrier. One that is not aligned takes both slots.
static void order_stores(LLVMBuilderRef builder, LLVMBasicBlockRef block, uint32_t register_size,
                         GPtrArray *vectors) {
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at)) {
        Access access;
        if (LLVMIsACallInst(at) && LLVMIsAInlineAsm(LLVMGetCalledValue(at)))
            g_ptr_array_set_size(vectors, 0);
        if (!access_decode(at, &access) || !access.writes)
            continue;
        uint64_t size = 0;
        if (type_size_in(layout_around(at), access.type, &size) && size >= register_size) {
            if (access.alignment >= register_size && vectors->len <= MAX_STORES_COMPARED)
                g_ptr_array_add(vectors, at);
        } else if (may_overwrite(at, vectors)) {
            LLVMPositionBuilderBefore(builder, at);
            build_barrier(builder);
            g_ptr_array_set_size(vectors, 0);
        }
    }
}

// The end of a block may share a packet with the start of the next, which may be the same.
void keep_stores_in_order(LLVMBuilderRef builder, LLVMBasicBlockRef block, uint32_t register_size) {
    g_autoptr(GPtrArray) vectors = g_ptr_array_new();
    order_stores(builder, block, register_size, vectors);
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
    for (unsigned i = 0; vectors->len > 0 && i < LLVMGetNumSuccessors(branch); i++) {
        g_autoptr(GPtrArray) copy = g_ptr_array_copy(vectors, NULL, NULL);
        order_stores(builder, LLVMGetSuccessor(branch, i), register_size, copy);
    }
}
