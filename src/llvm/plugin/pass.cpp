// Registers the pass where no InstCombine follows to undo it: before code generation in clang and
// llc, at the end of link-time optimization in lld, and by name in opt.
#include "llvm/plugin/plugin.h"

#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Plugins/PassPlugin.h>
#include <llvm/Target/TargetMachine.h>

namespace {

void remark(const char *rule, LLVMValueRef root) {
    const auto *instruction = llvm::unwrap<llvm::Instruction>(root);
    llvm::OptimizationRemark message("foldry", "Rewrite", instruction);
    instruction->getContext().diagnose(
        message << "applied " << llvm::DiagnosticInfoOptimizationBase::Argument("Rule", rule));
}

void warn(LLVMModuleRef module, const char *message) {
    llvm::unwrap(module)->getContext().diagnose(
        llvm::DiagnosticInfoGeneric(llvm::Twine("foldry: ") + message, llvm::DS_Warning));
}

const PluginVoice VOICE = {remark, warn};

struct FoldryPass : llvm::PassInfoMixin<FoldryPass> {
    static llvm::PreservedAnalyses run(llvm::Module &module,
                                       llvm::ModuleAnalysisManager & /*unused*/) {
        return plugin_run(llvm::wrap(&module), "", "", &VOICE) ? llvm::PreservedAnalyses::none()
                                                               : llvm::PreservedAnalyses::all();
    }
};

void register_pass(llvm::PassBuilder &builder) {
    // For -print-after and -print-pipeline-passes.
    if (auto *callbacks = builder.getPassInstrumentationCallbacks())
        callbacks->addClassToPassName(FoldryPass::name(), "foldry");
    builder.registerPipelineParsingCallback(
        [](llvm::StringRef name, llvm::ModulePassManager &passes, auto) {
            if (name == "foldry")
                passes.addPass(FoldryPass());
            return name == "foldry";
        });
    builder.registerOptimizerLastEPCallback(
        [](llvm::ModulePassManager &passes, auto, llvm::ThinOrFullLTOPhase phase) {
            if (phase == llvm::ThinOrFullLTOPhase::ThinLTOPostLink)
                passes.addPass(FoldryPass());
        });
    builder.registerFullLinkTimeOptimizationLastEPCallback(
        [](llvm::ModulePassManager &passes, auto) { passes.addPass(FoldryPass()); });
}

// Returns false, which leaves code generation to LLVM.
bool before_code_generation(llvm::Module &module, llvm::TargetMachine &machine,
                            llvm::CodeGenFileType /*unused*/,
                            llvm::raw_pwrite_stream & /*unused*/) {
    plugin_run(llvm::wrap(&module), machine.getTargetCPU().str().c_str(),
               machine.getTargetFeatureString().str().c_str(), &VOICE);
    return false;
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): LLVM looks for this name.
extern "C" LLVM_ATTRIBUTE_VISIBILITY_DEFAULT llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
    return {LLVM_PLUGIN_API_VERSION, "foldry", FOLDRY_VERSION, register_pass,
            before_code_generation};
}
