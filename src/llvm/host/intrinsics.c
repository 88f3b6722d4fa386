#include "llvm/host/intrinsics.h"

#include "llvm/host/build.h"
#include "llvm/host/view_intrinsic.h"

static void inspect(void *context, FoldryValue handle, FoldryView *view) {
    view_intrinsic(&((const Rewriter *)context)->viewer, from_handle(handle), view);
}

static FoldryValue constant(void *context, FoldryType type, uint64_t value) {
    return (FoldryValue)intrinsics_constant(&((const Rewriter *)context)->viewer, type.bits, value);
}

static FoldryValue build(void *context, const FoldryInstruction *instruction) {
    Rewriter *rewriter = context;
    const Target *target = rewriter->machine.target;
    const Record *record = instruction_record(rewriter, instruction);
    if (!record)
        return host_build(context, instruction);
    const Type t = from_foldry_type(instruction->rule_type);
    LLVMValueRef operands[MAX_OPERANDS];
    instruction_operands(rewriter, instruction, operands);
    g_autoptr(Graph) over_t = graph_new();
    g_autoptr(Graph) graph = graph_new();
    TermId call = call_with_constants(target, record, t, operands, intrinsics_constant_at, over_t);
    intrinsics_write(target, over_t, graph, t, &call, 1, NULL);
    LLVMValueRef value =
        build_term(rewriter->builder, rewriter->module, target, graph, call, t, operands);
    push(rewriter, value);
    return (FoldryValue)value;
}

// The widest lanes come first, since code for them also makes sense on narrower ones.
bool match_intrinsic(Rewriter *rewriter, FoldryHost host, FoldryRewrite *rewrite) {
    Viewer *viewer = &rewriter->viewer;
    const RegisterClass *registers = intrinsics_class_at(viewer->target, viewer->root);
    host.inspect = inspect;
    host.constant = constant;
    host.build = build;
    for (uint32_t i = registers ? registers->types.count : 0; i-- > 0;) {
        viewer->t = registers->types.types[i];
        if (foldry_rewrite(rewriter->tables, &host, (FoldryValue)viewer->root, rewrite))
            return true;
    }
    return false;
}

bool fold_intrinsic(Rewriter *rewriter) {
    FoldryRewrite rewrite;
    if (!match_intrinsic(rewriter, host_of_values(rewriter), &rewrite))
        return false;
    rewriter_commit(rewriter, &rewrite, current_value(rewriter, rewrite.value));
    return true;
}
