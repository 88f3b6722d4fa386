#include "llvm/vscale.h"

#include "llvm/access.h"
#include "llvm/internal.h"

bool holds_scalable(LLVMTypeRef type) {
    const LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (kind == LLVMArrayTypeKind)
        return holds_scalable(LLVMGetElementType(type));
    for (unsigned i = 0; kind == LLVMStructTypeKind && i < LLVMCountStructElementTypes(type); i++)
        if (LLVMGetTypeKind(LLVMStructGetTypeAtIndex(type, i)) == LLVMScalableVectorTypeKind)
            return true;
    return kind == LLVMScalableVectorTypeKind;
}

static bool needs_vscale(LLVMValueRef instruction) {
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(instruction); i++)
        if (holds_scalable(LLVMTypeOf(LLVMGetOperand(instruction, i))))
            return true;
    return holds_scalable(LLVMTypeOf(instruction)) ||
           (is_gep(instruction) && holds_scalable(LLVMGetGEPSourceElementType(instruction))) ||
           g_str_equal(intrinsic_called(instruction), "vscale");
}

bool function_is_scalable(Function *function) {
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        if (holds_scalable(LLVMTypeOf(LLVMGetParam(function, i))))
            return true;
    for (LLVMValueRef at = NULL; (at = function_next_instruction(function, at));)
        if (needs_vscale(at))
            return true;
    return false;
}

// The attribute allows only powers of two. Without it, vscale is any positive number.
Vscales function_vscales(Function *function) {
    LLVMAttributeRef range = LLVMGetEnumAttributeAtIndex(
        function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, attribute_kind("vscale_range"));
    const uint64_t limits = range ? LLVMGetEnumAttributeValue(range) : (uint64_t)1 << 32;
    const uint64_t least = limits >> 32;
    const uint64_t stated = (uint32_t)limits;
    const uint64_t most = stated ? stated : MAX(least, MAX_SVE_VSCALE);
    Vscales vscales = {0};
    uint64_t next = least;
    for (; next <= most && vscales.count < MAX_SVE_VSCALE; next += range ? next : 1)
        vscales.values[vscales.count++] = (uint32_t)next;
    const char *triple = LLVMGetTarget(LLVMGetGlobalParent(function));
    const bool is_for_sve =
        g_str_has_prefix(triple, "aarch64") || g_str_has_prefix(triple, "arm64");
    vscales.cover = next > most && (stated || is_for_sve) ? VSCALES_ALL
                    : stated || *triple                   ? VSCALES_SOME
                                                          : VSCALES_OF_SVE;
    return vscales;
}
