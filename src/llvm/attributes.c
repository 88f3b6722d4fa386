#include "llvm/attributes.h"

#include <string.h>

unsigned attribute_kind(const char *name) {
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

LLVMAttributeRef function_attribute(LLVMValueRef function, LLVMAttributeIndex index,
                                    const char *name) {
    const unsigned kind = attribute_kind(name);
    return kind ? LLVMGetEnumAttributeAtIndex(function, index, kind)
                : LLVMGetStringAttributeAtIndex(function, index, name, (unsigned)strlen(name));
}

char *function_text_attribute(LLVMValueRef function, const char *name) {
    LLVMAttributeRef attribute =
        function_attribute(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, name);
    unsigned length = 0;
    const char *text = attribute ? LLVMGetStringAttributeValue(attribute, &length) : NULL;
    return attribute ? g_strndup(length ? text : "", length) : NULL;
}

unsigned parameter_position(LLVMValueRef parameter) {
    unsigned position = 0;
    while (LLVMGetParam(LLVMGetParamParent(parameter), position) != parameter)
        position++;
    return position;
}

unsigned metadata_kind(LLVMValueRef beside, const char *name) {
    return LLVMGetMDKindIDInContext(LLVMGetTypeContext(LLVMTypeOf(beside)), name,
                                    (unsigned)strlen(name));
}

LLVMValueRef metadata_operand(LLVMValueRef node, unsigned position) {
    g_autofree LLVMValueRef *operands = g_new0(LLVMValueRef, LLVMGetMDNodeNumOperands(node));
    LLVMGetMDNodeOperands(node, operands);
    return operands[position];
}

bool module_flag_is_set(LLVMModuleRef module, const char *name) {
    LLVMMetadataRef flag = LLVMGetModuleFlag(module, name, strlen(name));
    if (!flag)
        return false;
    // A constant can be read only as the operand of a node.
    LLVMContextRef context = LLVMGetModuleContext(module);
    LLVMValueRef node = LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, &flag, 1));
    return !LLVMIsNull(metadata_operand(node, 0));
}

char *function_denormal_mode(LLVMValueRef function) {
    static const char *const KEYS[] = {"denormal-fp-math", "denormal-fp-math-f32"};
    for (size_t i = 0; i < G_N_ELEMENTS(KEYS); i++) {
        g_autofree char *mode = function_text_attribute(function, KEYS[i]);
        if (mode && !g_str_equal(mode, "ieee") && !g_str_equal(mode, "ieee,ieee"))
            return g_strdup_printf("\"%s\"=\"%s\"", KEYS[i], mode);
    }
    return NULL;
}
