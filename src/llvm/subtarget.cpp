#include "llvm/subtarget.h"

#include <glib.h>
#include <llvm-c/Target.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/TargetParser/AArch64TargetParser.h>
#include <llvm/TargetParser/Triple.h>

namespace {

// A compiler that has loaded the plugin may be using the registry on other threads, so a target
// that is there already is left alone.
const llvm::Target *find_target(const llvm::Triple &triple) {
    std::string ignored;
    if (const llvm::Target *known = llvm::TargetRegistry::lookupTarget(triple, ignored))
        return known;
    LLVMInitializeAllTargetInfos();
    LLVMInitializeAllTargetMCs();
    return llvm::TargetRegistry::lookupTarget(triple, ignored);
}

} // namespace

char *triple_layout(const char *triple) {
    return g_strdup(llvm::Triple(triple).computeDataLayout().c_str());
}

// The flags are applied one by one: LLVM would print a warning for an unknown one, and Hexagon's
// assembler reads more into `+hvx` than its instruction selector does.
char *subtarget_features(const char *triple, const char *cpu, const char *features) {
    const llvm::Triple parsed(triple);
    const std::unique_ptr<llvm::MCSubtargetInfo> info(
        find_target(parsed)->createMCSubtargetInfo(parsed, "", ""));
    const auto known = info->getAllProcessorFeatures();
    const llvm::StringRef name = *cpu ? llvm::AArch64::resolveCPUAlias(cpu) : "generic";
    info->setFeatureBits({});
    for (const auto &processor : info->getAllProcessorDescriptions())
        if (name == processor.Key)
            info->SetFeatureBitsTransitively(processor.Implies.getAsBitset());
    for (const llvm::StringRef flag : llvm::split(features, ','))
        if (llvm::any_of(known, [&](const auto &one) { return flag.ltrim("+-") == one.Key; }))
            info->ApplyFeatureFlag(flag);
    GString *enabled = g_string_new(nullptr);
    for (const auto &feature : known)
        if (info->hasFeature(feature.Value))
            g_string_append_printf(enabled, "%s+%s", enabled->len ? "," : "", feature.Key);
    return g_string_free(enabled, FALSE);
}
