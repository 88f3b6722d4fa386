#include "llvm/host/saturation.h"

#include "llvm/host.h"

#include <string.h>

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
    const char *name = function_name(callee);
    for (size_t i = 0; i < G_N_ELEMENTS(READERS); i++)
        if (strncmp(name, READERS[i], strlen(READERS[i])) == 0)
            return true;
    return false;
}

static bool is_call(LLVMValueRef value) {
    const LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    return opcode == LLVMCall || opcode == LLVMInvoke || opcode == LLVMCallBr;
}

static GPtrArray *callees_of(LLVMValueRef function) {
    GPtrArray *callees = g_ptr_array_new();
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
            if (is_call(at))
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

// Returns whether there may be other callers, through a pointer or an alias.
static bool add_callers(GHashTable *set, GPtrArray *list, LLVMValueRef function) {
    bool escapes = false;
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (is_call(user) && LLVMGetCalledValue(user) == function)
            add_function(set, list, LLVMGetBasicBlockParent(LLVMGetInstructionParent(user)));
        else
            escapes = true;
    }
    return escapes;
}

// Returns whether it calls through a pointer or an alias.
static bool add_callees(GHashTable *set, GPtrArray *list, LLVMValueRef function) {
    g_autoptr(GPtrArray) callees = callees_of(function);
    bool is_indirect = false;
    for (guint i = 0; i < callees->len; i++) {
        add_function(set, list, callees->pdata[i]);
        is_indirect |= !LLVMIsAFunction(callees->pdata[i]) && !LLVMIsAInlineAsm(callees->pdata[i]);
    }
    return is_indirect;
}

GHashTable *functions_seeing_saturation(LLVMModuleRef module) {
    GHashTable *set = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    size_t length = 0;
    const char *assembly = LLVMGetModuleInlineAsm(module, &length);
    bool all_may = may_read_status(assembly, length);
    for (LLVMValueRef at = LLVMGetFirstFunction(module); at; at = LLVMGetNextFunction(at))
        if (!LLVMIsDeclaration(at) && reads_status(at))
            add_function(set, list, at);
    for (guint i = 0; i < list->len; i++)
        all_may |= add_callers(set, list, list->pdata[i]);
    for (guint i = 0; i < list->len; i++)
        all_may |= add_callees(set, list, list->pdata[i]);
    for (LLVMValueRef at = LLVMGetFirstFunction(module); at && all_may;
         at = LLVMGetNextFunction(at))
        g_hash_table_add(set, at);
    return set;
}

bool function_sees_saturation(Function *function) {
    g_autoptr(GHashTable) set = functions_seeing_saturation(LLVMGetGlobalParent(function));
    return g_hash_table_contains(set, function);
}
