#include "llvm/import/outline.h"

#include <string.h>

Outline outline_of(Function *function) {
    Outline outline = {g_ptr_array_new(), g_hash_table_new(NULL, NULL),
                       flow_new(LLVMCountBasicBlocks(function)), false, false};
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block)) {
        g_hash_table_insert(outline.nodes, block, GUINT_TO_POINTER(outline.blocks->len));
        g_ptr_array_add(outline.blocks, block);
    }
    for (FlowNode node = 0; node < outline.blocks->len; node++) {
        LLVMValueRef last = LLVMGetBasicBlockTerminator(outline.blocks->pdata[node]);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(last); i++)
            flow_add_edge(outline.flow, node, outline_node(&outline, LLVMGetSuccessor(last, i)));
    }
    outline.is_reducible = flow_find_loops(outline.flow);
    for (FlowNode node = 0; node < outline.blocks->len; node++)
        outline.has_loops |= flow_loop_of(outline.flow, node) != NO_NODE;
    return outline;
}

void outline_clear(Outline *outline) {
    g_ptr_array_unref(outline->blocks);
    g_hash_table_unref(outline->nodes);
    flow_free(outline->flow);
}

FlowNode outline_node(const Outline *outline, LLVMBasicBlockRef block) {
    return GPOINTER_TO_UINT(g_hash_table_lookup(outline->nodes, block));
}

static bool is_in_loop(const Outline *outline, LLVMValueRef instruction, FlowNode header) {
    return flow_is_inside(outline->flow,
                          outline_node(outline, LLVMGetInstructionParent(instruction)), header);
}

static bool has_loop_mark(LLVMValueRef terminator, const char *wanted) {
    LLVMValueRef marks = LLVMGetMetadata(terminator, metadata_kind(terminator, "llvm.loop"));
    for (unsigned i = 1; marks && i < LLVMGetMDNodeNumOperands(marks); i++) {
        LLVMValueRef mark = LLVMIsAMDNode(metadata_operand(marks, i));
        LLVMValueRef name =
            mark && LLVMGetMDNodeNumOperands(mark) > 0 ? metadata_operand(mark, 0) : NULL;
        unsigned length = 0;
        const char *text = name ? LLVMGetMDString(name, &length) : NULL;
        if (text && length == strlen(wanted) && memcmp(text, wanted, length) == 0)
            return true;
    }
    return false;
}

bool outline_has_parallel_loop(const Outline *outline) {
    for (guint i = 0; i < outline->blocks->len && outline->has_loops; i++)
        if (has_loop_mark(LLVMGetBasicBlockTerminator(outline->blocks->pdata[i]),
                          "llvm.loop.parallel_accesses"))
            return true;
    return false;
}

bool loop_must_progress(const Outline *outline, FlowNode header, bool if_unclear) {
    LLVMBasicBlockRef block = outline->blocks->pdata[header];
    uint32_t latches = 0;
    uint32_t marked = 0;
    for (LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(block)); use;
         use = LLVMGetNextUse(use)) {
        LLVMValueRef last = LLVMIsATerminatorInst(LLVMGetUser(use));
        if (!last || !is_in_loop(outline, last, header))
            continue;
        latches++;
        marked += has_loop_mark(last, "llvm.loop.mustprogress");
    }
    Function *function = LLVMGetBasicBlockParent(block);
    const FlowNode around = flow_loop_around(outline->flow, header);
    return (if_unclear ? marked > 0 : marked == latches) ||
           (around != NO_NODE
                ? loop_must_progress(outline, around, if_unclear)
                : function_attribute(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
                                     "mustprogress") ||
                      function_attribute(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
                                         "willreturn"));
}

static bool is_used_outside(const Outline *outline, LLVMValueRef instruction, FlowNode header) {
    for (LLVMUseRef use = LLVMGetFirstUse(instruction); use; use = LLVMGetNextUse(use))
        if (!is_in_loop(outline, LLVMGetUser(use), header))
            return true;
    return false;
}

GPtrArray *loop_results(const Outline *outline, FlowNode header) {
    GPtrArray *results = g_ptr_array_new();
    for (FlowNode node = 0; node < outline->blocks->len; node++) {
        if (!flow_is_inside(outline->flow, node, header))
            continue;
        for (LLVMValueRef at = LLVMGetFirstInstruction(outline->blocks->pdata[node]); at;
             at = LLVMGetNextInstruction(at))
            if (is_used_outside(outline, at, header))
                g_ptr_array_add(results, at);
    }
    return results;
}
