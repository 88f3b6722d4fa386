#include "llvm/export.h"

#include "ir/bytes.h"
#include "ir/cell.h"
#include "ir/set.h"
#include "llvm/access.h"
#include "llvm/machine.h"
#include "llvm/values.h"

#include <string.h>

static LLVMBuilderRef begin_body(Module *module, LLVMValueRef function) {
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(module->context);
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(module->context, function, ""));
    return builder;
}

static LLVMValueRef build_over(Module *module, LLVMBuilderRef builder, const LLVMValueRef *inputs,
                               const Export *term) {
    g_autoptr(Graph) spelled = graph_new();
    TermId root = term->root;
    target_expand(term->target, EXPAND_SPELLING, term->graph, spelled, term->t, &root, 1);
    root = sets_expand(spelled, root);
    return build_term(builder, module->module, term->target, spelled, root, term->t, inputs);
}

static LLVMValueRef build_spelled(Module *module, LLVMBuilderRef builder, LLVMValueRef function,
                                  const Export *term) {
    g_autofree LLVMValueRef *parameters = g_new0(LLVMValueRef, LLVMCountParams(function) + 1);
    LLVMGetParams(function, parameters);
    return build_over(module, builder, parameters, term);
}

static void build_return(LLVMBuilderRef builder, LLVMValueRef function, LLVMValueRef value) {
    LLVMTypeRef type = LLVMGetReturnType(LLVMGlobalGetValueType(function));
    if (LLVMGetTypeKind(type) == LLVMVoidTypeKind)
        LLVMBuildRetVoid(builder);
    else
        LLVMBuildRet(builder, LLVMBuildBitCast(builder, value, type, ""));
}

static LLVMTypeRef type_of_term(const Module *module, const Export *term, TermId id) {
    return type_to_llvm(module->context, type_scaled_like(graph_type(term->graph, id), term->t));
}

// A float if the term reads it as one.
static LLVMTypeRef parameter_type(const Module *module, const Export *term, TermId input) {
    const Graph *graph = term->graph;
    LLVMTypeRef type = type_of_term(module, term, input);
    const Type lane = type_lane(graph_type(graph, input));
    for (TermId id = input; id < graph->count; id++)
        for (uint8_t i = 0; i < graph->terms[id].arity; i++)
            if (graph->terms[id].operands[i] == input &&
                op_has(graph->terms[id].op, TRAIT_READS_FLOATS))
                return type_with_lane(type, type_to_llvm(module->context, type_as_float(lane)));
    return type;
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
        parameters->pdata[(size_t)input->imm] = input->flags & FLAG_MEMORY
                                                    ? LLVMPointerTypeInContext(module->context, 0)
                                                    : parameter_type(module, term, id);
    }
    LLVMTypeRef result = branches || cell_is_state(term->graph, term->root)
                             ? LLVMVoidTypeInContext(module->context)
                             : type_of_term(module, term, term->root);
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

static void add_function_attribute(LLVMValueRef function, const char *name, uint64_t value) {
    LLVMAddAttributeAtIndex(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(LLVMGetTypeContext(LLVMTypeOf(function)),
                                                    attribute_kind(name), value));
}

static LLVMValueRef declare(const Module *module, const char *name, const Export *term,
                            bool branches) {
    LLVMValueRef function =
        LLVMAddFunction(module->module, name, function_type(module, term, branches));
    if (type_is_scalable(term->t))
        add_function_attribute(function, "vscale_range", (uint64_t)1 << 32 | MAX_SVE_VSCALE);
    return function;
}

static void mark_readable(const Module *module, LLVMValueRef function, const Export *term) {
    const uint64_t most = type_is_scalable(term->t) ? MAX_SVE_VSCALE : 1;
    for (const Term *input = term->graph->terms; input < term->graph->terms + term->graph->count;
         input++)
        if (input->op == OP_INPUT && input->flags & FLAG_MEMORY && input->flags & FLAG_READABLE)
            LLVMAddAttributeAtIndex(function, (LLVMAttributeIndex)input->imm + 1,
                                    LLVMCreateEnumAttribute(module->context,
                                                            attribute_kind("dereferenceable"),
                                                            most * type_byte_count(input->type)));
}

void export_function(Module *module, const char *name, const Export *term, bool branches) {
    LLVMValueRef function = declare(module, name, term, branches);
    add_function_attribute(function, "nounwind", 0);
    mark_readable(module, function, term);
    LLVMBuilderRef builder = begin_body(module, function);
    LLVMValueRef value = build_spelled(module, builder, function, term);
    if (branches)
        build_branch(module, builder, function, value);
    else
        build_return(builder, function, value);
    LLVMDisposeBuilder(builder);
}

void export_body(Module *module, Function *function, const Export *term) {
    LLVMBasicBlockRef old = LLVMGetEntryBasicBlock(function);
    g_assert(LLVMCountBasicBlocks(function) == 1);
    LLVMBuilderRef builder = begin_body(module, function);
    build_return(builder, function, build_spelled(module, builder, function, term));
    LLVMDisposeBuilder(builder);
    LLVMDeleteBasicBlock(old);
}

static bool is_input_at(const Graph *graph, TermId id, uint32_t position) {
    return graph->terms[id].op == OP_INPUT && graph->terms[id].imm == position;
}

// The lanes in which the term is just the contents are left alone.
static void build_store(Module *module, const Site *site, const LLVMValueRef *inputs,
                        const Export *term, uint32_t contents) {
    const Term root = graph_term(term->graph, term->root);
    Export part = *term;
    LLVMValueRef operands[] = {NULL, NULL, NULL};
    if (is_input_at(term->graph, term->root, contents))
        return;
    for (uint8_t arm = 1; arm <= 2 && root.op == OP_SELECT && root.type.lanes > 0; arm++) {
        if (operands[2] || !is_input_at(term->graph, root.operands[arm], contents))
            continue;
        part.root = root.operands[0];
        operands[2] = build_over(module, site->builder, inputs, &part);
        operands[2] = arm == 1 ? LLVMBuildNot(site->builder, operands[2], "") : operands[2];
        part.root = root.operands[3 - arm];
    }
    operands[1] = build_over(module, site->builder, inputs, &part);
    build_access(site, OP_STORE, operands[2] ? FLAG_MASKED : 0, operands);
}

void export_value(Module *module, Function *function, const Replacement *replacement,
                  const Export *term) {
    g_autoptr(GPtrArray) values = function_values(function);
    LLVMValueRef old = values->pdata[replacement->value];
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(module->context);
    LLVMPositionBuilderBefore(builder, old);
    Access access = {0};
    access_decode(old, &access);
    const Site site = {builder, access.pointer, access.type, access.alignment, tag_of(old)};
    LLVMValueRef loaded = NULL;
    const GArray *numbers = replacement->inputs;
    g_autoptr(GPtrArray) inputs = numbers ? g_ptr_array_new() : g_ptr_array_ref(values);
    for (guint i = 0; numbers && i < numbers->len; i++) {
        const uint32_t number = g_array_index(numbers, uint32_t, i);
        if (number == NO_VALUE)
            loaded = build_access(&site, OP_LOAD, 0,
                                  (LLVMValueRef[]){NULL, NULL, LLVMGetPoison(access.type)});
        g_ptr_array_add(inputs, number == NO_VALUE ? loaded : values->pdata[number]);
    }
    LLVMValueRef made = NULL;
    if (access.writes) {
        build_store(module, &site, (LLVMValueRef *)inputs->pdata, term, replacement->contents);
    } else {
        made = LLVMBuildBitCast(builder,
                                build_over(module, builder, (LLVMValueRef *)inputs->pdata, term),
                                LLVMTypeOf(old), "");
        LLVMReplaceAllUsesWith(old, made);
    }
    LLVMDisposeBuilder(builder);
    g_autofree char *name = g_strdup(function_name(old));
    const bool is_new = made && LLVMIsAInstruction(made) && !g_ptr_array_find(values, made, NULL);
    instruction_erase_with_operands(old);
    if (is_new)
        LLVMSetValueName2(made, name, strlen(name));
    if (loaded && !LLVMGetFirstUse(loaded))
        LLVMInstructionEraseFromParent(loaded);
}

void export_claim_side(Module *module, const char *name, const Export *term, TermId assumed) {
    LLVMValueRef function = declare(module, name, term, false);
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
        build_intrinsic_call(builder, "assume", (LLVMTypeRef[]){NULL}, &condition);
    }
    build_return(builder, function, build_spelled(module, builder, function, term));
    LLVMDisposeBuilder(builder);
}
