#include "llvm/export.h"

#include "llvm/internal.h"

#include <string.h>

// An overloaded intrinsic is overloaded on its result and then its operands.
static LLVMValueRef build_call(LLVMBuilderRef builder, LLVMModuleRef module, const char *name,
                               LLVMTypeRef type, LLVMValueRef *operands, uint8_t count) {
    const unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    g_assert(id != 0);
    LLVMTypeRef types[1 + MAX_OPERANDS] = {type};
    for (uint8_t i = 0; i < count; i++)
        types[1 + i] = LLVMTypeOf(operands[i]);
    LLVMValueRef callee = LLVMGetIntrinsicDeclaration(
        module, id, types, LLVMIntrinsicIsOverloaded(id) ? 1U + count : 0);
    return LLVMBuildCall2(builder, LLVMGlobalGetValueType(callee), callee, operands, count, "");
}

LLVMValueRef build_term(LLVMBuilderRef builder, LLVMModuleRef module, const Target *target,
                        const Graph *graph, TermId root, const LLVMValueRef *inputs) {
    LLVMContextRef context = LLVMGetModuleContext(module);
    g_autoptr(GArray) order = graph_order(graph, &root, 1);
    g_autofree LLVMValueRef *values = g_new0(LLVMValueRef, graph->count);
    for (guint i = 0; i < order->len; i++) {
        const TermId id = id_at(order, i);
        const Term *term = &graph->terms[id];
        LLVMTypeRef type = type_to_llvm(context, term->type);
        LLVMValueRef operands[MAX_OPERANDS] = {0};
        for (uint8_t k = 0; k < term->arity; k++)
            operands[k] = values[term->operands[k]];
        g_assert(op_is_lanewise(term->op) || term->op <= OP_CONST || term->op == OP_CALL ||
                 term->op == OP_BITCAST);
        if (term->op == OP_INPUT)
            values[id] = inputs[(size_t)term->imm];
        else if (term->op == OP_CONST)
            values[id] = build_constant(context, term->type, term->imm);
        else if (term->op == OP_CALL)
            values[id] =
                build_call(builder, module, target->records[(size_t)term->imm].signature.name, type,
                           operands, term->arity);
        else
            values[id] = build_operation(builder, module, term->op, term->flags, type, operands);
    }
    return values[root];
}

static LLVMBuilderRef begin_body(Module *module, LLVMValueRef function) {
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(module->context);
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(module->context, function, ""));
    return builder;
}

static LLVMValueRef build_spelled(Module *module, LLVMBuilderRef builder, LLVMValueRef function,
                                  const Export *term) {
    g_autofree LLVMValueRef *parameters = g_new0(LLVMValueRef, LLVMCountParams(function) + 1);
    LLVMGetParams(function, parameters);
    g_autoptr(Graph) spelled = graph_new();
    TermId root = term->root;
    target_expand(term->target, EXPAND_SPELLING, term->graph, spelled, term->t, &root, 1);
    return build_term(builder, module->module, term->target, spelled, root, parameters);
}

static LLVMTypeRef function_type(const Module *module, const Export *term, bool branches) {
    LLVMTypeRef t = type_to_llvm(module->context, term->t);
    g_autoptr(GPtrArray) parameters = g_ptr_array_new();
    for (TermId id = 0; id < term->graph->count; id++) {
        const Term *input = &term->graph->terms[id];
        if (input->op != OP_INPUT)
            continue;
        while (parameters->len <= input->imm)
            g_ptr_array_add(parameters, t);
        parameters->pdata[(size_t)input->imm] = type_to_llvm(module->context, input->type);
    }
    LLVMTypeRef result = branches
                             ? LLVMVoidTypeInContext(module->context)
                             : type_to_llvm(module->context, graph_type(term->graph, term->root));
    return LLVMFunctionType(result, (LLVMTypeRef *)parameters->pdata, parameters->len, false);
}

static void build_branch(Module *module, LLVMBuilderRef builder, LLVMValueRef function,
                         LLVMValueRef condition) {
    LLVMTypeRef effect = LLVMFunctionType(LLVMVoidTypeInContext(module->context), NULL, 0, false);
    LLVMValueRef callee = LLVMGetNamedFunction(module->module, "effect");
    LLVMBasicBlockRef taken = LLVMAppendBasicBlockInContext(module->context, function, "");
    LLVMBasicBlockRef done = LLVMAppendBasicBlockInContext(module->context, function, "");
    LLVMBuildCondBr(builder, condition, taken, done);
    LLVMPositionBuilderAtEnd(builder, taken);
    LLVMValueRef call = LLVMBuildCall2(
        builder, effect, callee ? callee : LLVMAddFunction(module->module, "effect", effect), NULL,
        0, "");
    LLVMSetTailCall(call, true);
    LLVMBuildBr(builder, done);
    LLVMPositionBuilderAtEnd(builder, done);
    LLVMBuildRetVoid(builder);
}

void export_function(Module *module, const char *name, const Export *term, bool branches) {
    LLVMValueRef function =
        LLVMAddFunction(module->module, name, function_type(module, term, branches));
    LLVMAddAttributeAtIndex(
        function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
        LLVMCreateEnumAttribute(module->context, attribute_kind("nounwind"), 0));
    LLVMBuilderRef builder = begin_body(module, function);
    LLVMValueRef value = build_spelled(module, builder, function, term);
    if (branches)
        build_branch(module, builder, function, value);
    else
        LLVMBuildRet(builder, value);
    LLVMDisposeBuilder(builder);
}

void export_body(Module *module, Function *function, const Export *term) {
    LLVMBasicBlockRef old = LLVMGetEntryBasicBlock(function);
    g_assert(LLVMCountBasicBlocks(function) == 1);
    LLVMBuilderRef builder = begin_body(module, function);
    LLVMBuildRet(builder, build_spelled(module, builder, function, term));
    LLVMDisposeBuilder(builder);
    LLVMDeleteBasicBlock(old);
}

void export_claim_side(Module *module, const char *name, const Export *term, TermId assumed) {
    LLVMValueRef function =
        LLVMAddFunction(module->module, name, function_type(module, term, false));
    for (TermId id = 0; id < term->graph->count; id++) {
        const Term *input = &term->graph->terms[id];
        const char *spelling = graph_name(term->graph, id);
        if (input->op == OP_INPUT && input->flags & FLAG_SYMBOL)
            LLVMAddAttributeAtIndex(
                function, (LLVMAttributeIndex)input->imm + 1,
                LLVMCreateEnumAttribute(module->context, attribute_kind("noundef"), 0));
        if (input->op == OP_INPUT && spelling)
            LLVMSetValueName2(LLVMGetParam(function, (unsigned)input->imm),
                              spelling + (*spelling == '%'), strlen(spelling) - (*spelling == '%'));
    }
    LLVMBuilderRef builder = begin_body(module, function);
    if (assumed != NO_TERM) {
        LLVMValueRef condition = build_spelled(
            module, builder, function, &(Export){term->target, term->graph, assumed, term->t});
        build_call(builder, module->module, "llvm.assume", NULL, &condition, 1);
    }
    LLVMBuildRet(builder, build_spelled(module, builder, function, term));
    LLVMDisposeBuilder(builder);
}
