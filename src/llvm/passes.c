#include "llvm/passes.h"

#include "llvm/internal.h"

#include <llvm-c/Transforms/PassBuilder.h>

static gpointer register_targets(gpointer unused) {
    LLVMInitializeAllTargetInfos();
    LLVMInitializeAllTargets();
    LLVMInitializeAllTargetMCs();
    return unused;
}

// Passes ask the machine what is cheap, and fold its intrinsics.
static LLVMTargetMachineRef machine_of(LLVMModuleRef module) {
    static GOnce once = G_ONCE_INIT;
    const char *triple = LLVMGetTarget(module);
    LLVMTargetRef target = NULL;
    if (!*triple)
        return NULL;
    g_once(&once, register_targets, NULL);
    return LLVMGetTargetFromTriple(triple, &target, NULL)
               ? NULL
               : LLVMCreateTargetMachine(target, triple, "", "", LLVMCodeGenLevelDefault,
                                         LLVMRelocDefault, LLVMCodeModelDefault);
}

static bool run_passes(LLVMModuleRef module, LLVMTargetMachineRef machine, const char *pipeline,
                       GError **error) {
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef failure = LLVMRunPasses(module, pipeline, machine, options);
    LLVMDisposePassBuilderOptions(options);
    if (!failure)
        return true;
    char *message = LLVMGetErrorMessage(failure);
    fail(error, "%s", message);
    LLVMDisposeErrorMessage(message);
    return false;
}

bool module_run_passes(Module *module, const char *pipeline, GError **error) {
    LLVMTargetMachineRef machine = machine_of(module->module);
    const bool has_run = run_passes(module->module, machine, pipeline, error);
    if (machine)
        LLVMDisposeTargetMachine(machine);
    return has_run;
}

void function_run_passes(Function *function, const char *pipeline) {
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMCantFail(LLVMRunPassesOnFunction(function, pipeline, NULL, options));
    LLVMDisposePassBuilderOptions(options);
}

// The C API has no list of them, but one pass gives attributes to just these.
Function *library_declaration(Function *declaration) {
    LLVMModuleRef home = LLVMGetGlobalParent(declaration);
    LLVMModuleRef scratch = LLVMModuleCreateWithNameInContext("", LLVMGetModuleContext(home));
    LLVMSetTarget(scratch, LLVMGetTarget(home));
    LLVMSetDataLayout(scratch, LLVMGetDataLayoutStr(home));
    LLVMValueRef bare =
        LLVMAddFunction(scratch, function_name(declaration), LLVMGlobalGetValueType(declaration));
    run_passes(scratch, NULL, "inferattrs", NULL);
    if (!LLVMGetIntrinsicID(bare) &&
        LLVMGetAttributeCountAtIndex(bare, (LLVMAttributeIndex)LLVMAttributeFunctionIndex) > 0)
        return bare;
    LLVMDisposeModule(scratch);
    return NULL;
}
