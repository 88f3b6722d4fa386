#include "llvm/host/saturation.h"

static bool may_read_status(const char *assembly, size_t length) {
    g_autofree char *text = g_strndup(length ? assembly : "", length);
    return length > 0 && g_regex_match_simple("fpsr|s3_3_c4_c4_1|\\.(inst|word|long|\\d?byte)",
                                              text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static bool is_reader(LLVMValueRef callee) {
    static const char *const READERS[] = {
        "llvm.aarch64.get.fpsr",       "llvm.get.fpenv", "llvm.read_register",
        "llvm.read_volatile_register", "fegetenv",       "feholdexcept"};
    size_t length = 0;
    if (LLVMIsAInlineAsm(callee)) {
        const char *assembly = LLVMGetInlineAsmAsmString(callee, &length);
        return may_read_status(assembly, length);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(READERS); i++)
        if (g_str_has_prefix(function_name(callee), READERS[i]))
            return true;
    return false;
}

static GPtrArray *callees_of(LLVMValueRef function) {
    GPtrArray *callees = g_ptr_array_new();
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
            if (LLVMIsACallInst(at) || LLVMIsAInvokeInst(at) || LLVMIsACallBrInst(at))
                g_ptr_array_add(callees, LLVMGetCalledValue(at));
    return callees;
}

static bool reads_status(LLVMValueRef function) {
    g_autoptr(GPtrArray) callees = callees_of(function);
    for (guint i = 0; i < callees->len; i++)
        if (is_reader(callees->pdata[i]))
            return true;
    return function_attribute(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, "strictfp");
}

static void add_function(GHashTable *set, GPtrArray *list, LLVMValueRef function) {
    if (LLVMIsAFunction(function) && g_hash_table_add(set, function))
        g_ptr_array_add(list, function);
}

GHashTable *functions_seeing_saturation(LLVMModuleRef module) {
    GHashTable *set = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    size_t length = 0;
    const char *assembly = LLVMGetModuleInlineAsm(module, &length);
    const bool all_may = may_read_status(assembly, length);
    for (LLVMValueRef at = LLVMGetFirstFunction(module); at; at = LLVMGetNextFunction(at))
        if (!LLVMIsDeclaration(at) && (all_may || reads_status(at)))
            add_function(set, list, at);
    for (guint i = 0; i < list->len; i++)
        for (LLVMUseRef use = LLVMGetFirstUse(list->pdata[i]); use; use = LLVMGetNextUse(use))
            if (LLVMIsAInstruction(LLVMGetUser(use)))
                add_function(set, list,
                             LLVMGetBasicBlockParent(LLVMGetInstructionParent(LLVMGetUser(use))));
    for (guint i = 0; i < list->len; i++) {
        g_autoptr(GPtrArray) callees = callees_of(list->pdata[i]);
        for (guint k = 0; k < callees->len; k++)
            add_function(set, list, callees->pdata[k]);
    }
    return set;
}
