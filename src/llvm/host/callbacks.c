// The matcher's callbacks, for LLVM IR.
#include "llvm/host/rewriter.h"

#include "ir/cell.h"
#include "llvm/host/context.h"
#include "llvm/host/known.h"

static Type from_foldry_type(FoldryType type) {
    return type_vector(type.lanes, type.bits);
}

static void inspect(void *context, FoldryValue handle, FoldryView *view) {
    const Viewer *viewer = &((const Rewriter *)context)->viewer;
    LLVMValueRef value = from_handle(handle);
    switch (viewer->sight) {
    case SIGHT_INTRINSICS:
        view_intrinsic(viewer, value, view);
        break;
    case SIGHT_ZIPS:
        view_zip(viewer, value, view);
        break;
    case SIGHT_SETS:
        if (!view_set(viewer, value, view))
            view_core(viewer, value, view);
        break;
    default:
        if (!(viewer->sight == SIGHT_GROUPS && view_group(viewer, value, view)) &&
            !view_memory(viewer, value, view))
            view_core(viewer, value, view);
    }
}

static int can_build(void *context, const FoldryInstruction *instruction) {
    Rewriter *rewriter = context;
    if (rewriter->mode == MODE_PROBE_CANCELLING)
        return false;
    if (rewriter->viewer.sight == SIGHT_GROUPS)
        return instruction->flags == 0 &&
               instruction->opcode ==
                   (is_store(rewriter->viewer.root) ? FOLDRY_OP_STORE : FOLDRY_OP_LOAD);
    if (instruction->opcode == FOLDRY_OP_FREEZE && !target_is_generic(rewriter->machine.target))
        return !extends_shared_load(from_handle(instruction->operands[0]));
    if (instruction->opcode < FOLDRY_OP_MACHINE)
        return instruction->opcode < FOLDRY_OP_UADD_SAT ||
               instruction->opcode > FOLDRY_OP_SSUB_SAT || rewriter_may_saturate(rewriter);
    const Record *record = rewriter->records->pdata[instruction->opcode - FOLDRY_OP_MACHINE];
    return record && !decides_branch(rewriter->viewer.root) &&
           record_is_enabled(rewriter->machine.target, record,
                             from_foldry_type(instruction->rule_type), rewriter->features) &&
           (!record->sticky_flag || rewriter_may_saturate(rewriter));
}

static bool needs_no_freeze(LLVMValueRef value) {
    uint64_t bits = 0;
    if (!LLVMIsAArgument(value))
        return constant_splat(value, &bits) || LLVMIsAFreezeInst(value);
    LLVMValueRef function = LLVMGetParamParent(value);
    unsigned index = 0;
    while (LLVMGetParam(function, index) != value)
        index++;
    return function_attribute(function, index + 1, "noundef");
}

// Over T, with the constants among the operands as terms, for a spelling to compute with.
static TermId call_term(const Rewriter *rewriter, const Record *record, Type t,
                        const LLVMValueRef *operands, Graph *graph) {
    const Target *target = rewriter->machine.target;
    Term call = callees_call(target->callees, (uint32_t)(record - target->records), TYPE_T);
    for (uint8_t i = 0; i < call.arity; i++) {
        const Type type = record->signature.operands[i];
        uint64_t bits = 0;
        const bool is_constant =
            rewriter->viewer.sight == SIGHT_INTRINSICS
                ? intrinsics_constant_at(operands[i], type_instantiate(type, t).bits, &bits)
                : constant_splat(operands[i], &bits);
        call.operands[i] =
            is_constant ? graph_const(graph, type, bits) : graph_input(graph, type, i, 0);
    }
    return graph_add(graph, call);
}

static LLVMValueRef build_machine(Rewriter *rewriter, const Record *record, Type t,
                                  const LLVMValueRef *operands) {
    const Target *target = rewriter->machine.target;
    const bool is_spelled = rewriter->viewer.sight != SIGHT_INTRINSICS;
    LLVMValueRef own = is_spelled ? find_own_compare(&rewriter->viewer, record, operands) : NULL;
    if (own) {
        g_hash_table_add(rewriter->viewer.spelled, own);
        return own;
    }
    g_autoptr(Graph) over_t = graph_new();
    g_autoptr(Graph) graph = graph_new();
    TermId call = call_term(rewriter, record, t, operands, over_t);
    if (is_spelled)
        target_expand(target, EXPAND_SPELLING, over_t, graph, t, &call, 1);
    else
        intrinsics_write(target, over_t, graph, t, &call, 1, NULL);
    LLVMValueRef root = rewriter->viewer.root;
    LLVMValueRef before = LLVMGetPreviousInstruction(root);
    LLVMValueRef value =
        build_term(rewriter->builder, rewriter->module, target, graph, call, operands);
    for (LLVMValueRef made = LLVMGetPreviousInstruction(root); is_spelled && made != before;
         made = LLVMGetPreviousInstruction(made))
        g_hash_table_add(rewriter->viewer.spelled, made);
    if (!is_spelled)
        push(rewriter, value);
    return value;
}

static LLVMValueRef build_on_memory(Rewriter *rewriter, const FoldryInstruction *instruction,
                                    const Record *record, const LLVMValueRef *operands) {
    const Op op = (Op)instruction->opcode;
    if (rewriter->viewer.sight == SIGHT_GROUPS) {
        LLVMValueRef group = build_group(rewriter->builder, rewriter->viewer.root, operands[1]);
        push(rewriter, group);
        return group;
    }
    if (op == OP_SPAN)
        return build_access(&(Site){.type = type_to_llvm(LLVMGetModuleContext(rewriter->module),
                                                         from_foldry_type(instruction->rule_type))},
                            op, 0, operands);
    Site site = site_replacing(rewriter->builder, from_handle(instruction->accesses[0]),
                               from_handle(instruction->accesses[1]), op_loads(op));
    if (rewriter->viewer.sight == SIGHT_BYTES)
        site.type = type_to_llvm(LLVMGetModuleContext(rewriter->module),
                                 from_foldry_type(instruction->rule_type));
    LLVMValueRef value =
        record ? build_machine_store(&site, rewriter->machine.target, record, operands)
               : build_access(&site, op, (uint16_t)instruction->flags, operands);
    if (op == OP_LOAD || op == OP_STORE)
        push(rewriter, value);
    return value;
}

static FoldryValue build(void *context, const FoldryInstruction *instruction) {
    Rewriter *rewriter = context;
    LLVMValueRef operands[MAX_OPERANDS] = {0};
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        operands[i] = current_value(rewriter, instruction->operands[i]);
    const Record *record = instruction->opcode >= FOLDRY_OP_MACHINE
                               ? rewriter->records->pdata[instruction->opcode - FOLDRY_OP_MACHINE]
                               : NULL;
    if (record ? record->access != NULL : op_has((Op)instruction->opcode, TRAIT_ON_MEMORY))
        return (FoldryValue)build_on_memory(rewriter, instruction, record, operands);
    if (record)
        return (FoldryValue)build_machine(rewriter, record,
                                          from_foldry_type(instruction->rule_type), operands);
    if (instruction->opcode == FOLDRY_OP_FREEZE && needs_no_freeze(operands[0]))
        return (FoldryValue)operands[0];
    LLVMTypeRef type =
        type_to_llvm(LLVMGetModuleContext(rewriter->module), from_foldry_type(instruction->type));
    if (instruction->opcode == FOLDRY_OP_UNDEF)
        return (FoldryValue)LLVMGetUndef(type);
    LLVMValueRef value =
        build_operation(rewriter->builder, rewriter->module, (Op)instruction->opcode,
                        (uint16_t)instruction->flags, type, operands);
    push(rewriter, value);
    return (FoldryValue)value;
}

static FoldryValue constant(void *context, FoldryType type, uint64_t value) {
    const Rewriter *rewriter = context;
    if (rewriter->viewer.sight == SIGHT_INTRINSICS)
        return (FoldryValue)intrinsics_constant(&rewriter->viewer, type.bits, value);
    return (FoldryValue)build_constant(LLVMGetModuleContext(rewriter->module),
                                       from_foldry_type(type), value);
}

// The C API can add fast-math flags but not clear them.
static void replace_with_copy(Rewriter *rewriter, LLVMValueRef value, Decoded decoded) {
    LLVMPositionBuilderBefore(rewriter->builder, value);
    LLVMValueRef copy = build_operation(rewriter->builder, rewriter->module, decoded.op,
                                        decoded.flags, LLVMTypeOf(value), decoded.operands);
    LLVMPositionBuilderBefore(rewriter->builder, rewriter->viewer.root);
    LLVMReplaceAllUsesWith(value, copy);
    g_hash_table_insert(rewriter->copies, value, copy);
    push(rewriter, copy);
}

static void keep_flags(void *context, FoldryValue handle, uint32_t flags) {
    Rewriter *rewriter = context;
    LLVMValueRef value = from_handle(handle);
    Decoded decoded;
    if (!LLVMIsAInstruction(value) || g_hash_table_contains(rewriter->copies, value))
        return;
    if (decode_instruction(value, &decoded)) {
        decoded.flags &= (uint16_t)flags;
        if (op_has(decoded.op, TRAIT_READS_FLOATS))
            replace_with_copy(rewriter, value, decoded);
        else
            set_flags(value, decoded.op, decoded.flags);
    }
    static const char *const PROMISES[] = {"range", "noundef", "nofpclass"};
    for (size_t i = 0;
         i < G_N_ELEMENTS(PROMISES) && (LLVMIsACallInst(value) || LLVMIsALoadInst(value)); i++) {
        for (unsigned index = 0; LLVMIsACallInst(value) && index <= LLVMGetNumArgOperands(value);
             index++)
            LLVMRemoveCallSiteEnumAttribute(value, index, attribute_kind(PROMISES[i]));
        LLVMSetMetadata(value, metadata_kind(value, PROMISES[i]), NULL);
    }
}

static FoldryValue earlier(void *context, FoldryValue instruction) {
    (void)context;
    return (FoldryValue)effect_before(from_handle(instruction));
}

static FoldryAlias alias(void *context, FoldryValue a, FoldryValue b) {
    (void)context;
    return accesses_alias(from_handle(a), from_handle(b));
}

static int allows(void *context, uint32_t rule) {
    Rewriter *rewriter = context;
    const Overseer *overseer = &rewriter->overseer;
    const bool is_allowed = !overseer->allows || overseer->allows(overseer->context, rule);
    rewriter->would_fire |= is_allowed;
    return is_allowed && rewriter->mode == MODE_REWRITE;
}

static void know(void *context, FoldryValue handle, FoldryKnown *known) {
    (void)context;
    LLVMValueRef value = from_handle(handle);
    Type type;
    if (!type_from_llvm(LLVMTypeOf(value), &type) || type.bits > MAX_KNOWN_BITS)
        return;
    const Known found = value_known(value, type.bits);
    *known = (FoldryKnown){found.zeros, found.least, found.most};
}

FoldryHost host_callbacks(Rewriter *rewriter) {
    return (FoldryHost){rewriter,   inspect, can_build, build,  constant,
                        keep_flags, earlier, alias,     allows, know};
}
