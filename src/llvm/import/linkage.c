#include "llvm/import/linkage.h"

#include <llvm-c/Comdat.h>
#include <llvm-c/Target.h>

bool global_is_local(LLVMValueRef global) {
    return LLVMGetLinkage(global) == LLVMInternalLinkage ||
           LLVMGetLinkage(global) == LLVMPrivateLinkage;
}

// The C API cannot read dso_local, so the variable is printed. A quote in a name is escaped.
static bool is_preemptable(LLVMValueRef variable) {
    if (global_is_local(variable) || LLVMGetVisibility(variable) != LLVMDefaultVisibility)
        return false;
    g_autofree char *text = take_message(LLVMPrintValueToString(variable));
    return !g_regex_match_simple(
        "^@(\"[^\"]*\"|\\S+) = (\\w+ )?dso_local |(^|\\n)(define|declare) (\\w+ )?dso_local ", text,
        G_REGEX_RAW, 0);
}

bool global_is_interposable(LLVMValueRef variable) {
    const LLVMLinkage linkage = LLVMGetLinkage(variable);
    return linkage == LLVMWeakAnyLinkage || linkage == LLVMLinkOnceAnyLinkage ||
           linkage == LLVMCommonLinkage || linkage == LLVMExternalWeakLinkage ||
           (module_flag_is_set(LLVMGetGlobalParent(variable), "SemanticInterposition") &&
            is_preemptable(variable));
}

static bool is_strong_definition(LLVMValueRef variable) {
    return !LLVMIsDeclaration(variable) &&
           (global_is_local(variable) || LLVMGetLinkage(variable) == LLVMExternalLinkage);
}

bool function_is_exact(Function *function) {
    return is_strong_definition(function) && !global_is_interposable(function);
}

static bool takes_address(LLVMUseRef use) {
    LLVMValueRef user = LLVMGetUser(use);
    if (!LLVMIsACallInst(user) && !LLVMIsAInvokeInst(user))
        return true;
    return use != LLVMGetOperandUse(user, (unsigned)LLVMGetNumOperands(user) - 1) &&
           !LLVMIsAIntrinsicInst(user);
}

bool function_has_address_taken(Function *function) {
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use))
        if (takes_address(use))
            return true;
    return false;
}

bool variable_is_constant(LLVMValueRef variable) {
    return LLVMIsAGlobalVariable(variable) && LLVMIsGlobalConstant(variable);
}

bool variable_is_final(LLVMValueRef variable) {
    return LLVMIsAGlobalVariable(variable) && !LLVMIsDeclaration(variable) &&
           !LLVMIsExternallyInitialized(variable) && !global_is_interposable(variable) &&
           LLVMGetLinkage(variable) != LLVMAppendingLinkage;
}

// The layout says `Fi8` or `Fn32`. Only under the second does a function's own alignment show in
// its address, which may hold a mode in its low bits.
static uint64_t function_alignment(LLVMValueRef function) {
    g_auto(GStrv) parts = g_strsplit(LLVMGetDataLayoutStr(LLVMGetGlobalParent(function)), "-", -1);
    for (char **part = parts; *part; part++)
        if (**part == 'F')
            return MAX(g_ascii_strtoull(*part + 2, NULL, 10) / CHAR_BIT,
                       (*part)[1] == 'n' ? LLVMGetAlignment(function) : 1);
    return 1;
}

static uint64_t variable_alignment(LLVMValueRef variable) {
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(variable));
    if (LLVMGetAlignment(variable))
        return LLVMGetAlignment(variable);
    return is_strong_definition(variable)
               ? LLVMPreferredAlignmentOfGlobal(layout, variable)
               : LLVMABIAlignmentOfType(layout, LLVMGlobalGetValueType(variable));
}

uint64_t global_alignment(LLVMValueRef global) {
    return (LLVMIsAFunction(global) ? function_alignment : variable_alignment)(global);
}

// Under ELF a program may hold its own copy of a library's variable, aligned as it was at link
// time.
static bool may_be_copied(LLVMValueRef variable) {
    return !g_regex_match_simple("apple|darwin|macho|windows|mingw|wasm",
                                 LLVMGetTarget(LLVMGetGlobalParent(variable)), G_REGEX_RAW, 0) &&
           is_preemptable(variable);
}

// `#pragma clang section` names one in an attribute, and the C API cannot read a variable's.
static bool may_have_section(LLVMValueRef variable) {
    const char *section = LLVMGetSection(variable);
    g_autofree char *text = take_message(LLVMPrintValueToString(variable));
    return (section && *section) || g_regex_match_simple(" #\\d+$", text, G_REGEX_RAW, 0);
}

// The variables of a section may be walked as an array.
bool variable_can_be_realigned(LLVMValueRef variable) {
    return is_strong_definition(variable) &&
           !(LLVMGetAlignment(variable) && may_have_section(variable)) &&
           (global_is_local(variable) || !LLVMGetComdat(variable)) && !may_be_copied(variable);
}

static bool is_defined_elsewhere(LLVMValueRef variable) {
    return LLVMIsDeclaration(variable) ||
           LLVMGetLinkage(variable) == LLVMAvailableExternallyLinkage ||
           global_is_interposable(variable);
}

// Two declarations could be aliases in another module. But LLVM takes them for two objects, as C
// does, unless the address of one is of no significance.
static bool may_stand_for(LLVMValueRef variable, LLVMValueRef other) {
    if (LLVMIsAFunction(variable) && LLVMIsAFunction(other) &&
        LLVMGetUnnamedAddress(variable) != LLVMNoUnnamedAddr)
        return true;
    if (variable_is_constant(variable) && LLVMGetUnnamedAddress(variable) != LLVMNoUnnamedAddr &&
        (variable_is_constant(other) || is_defined_elsewhere(other)))
        return true;
    return global_is_interposable(variable)
               ? !global_is_local(other)
               : LLVMGetUnnamedAddress(variable) == LLVMGlobalUnnamedAddr &&
                     is_defined_elsewhere(variable) && is_defined_elsewhere(other);
}

bool globals_may_be_one(LLVMValueRef a, LLVMValueRef b) {
    return may_stand_for(a, b) || may_stand_for(b, a);
}
