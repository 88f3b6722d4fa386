// Users are tried before their operands, so that the largest pattern wins. A match stays within
// one block: instruction selection, which the rules were measured against, sees no further, and
// nothing may be pulled into a loop.
#include "llvm/host.h"

#include "foldry/foldry.h"
#include "llvm/internal.h"

enum {
    MAX_COUNTED_USES = 33,
    MAX_MATCHED_BITS = 64,
    REVISIT_DEPTH = 3, // how far up a rewrite can complete another pattern
    MAX_REVISITS = 64,
    STEPS_PER_INSTRUCTION = 4, // each step sheds weight, and no instruction weighs this much
};

struct Rewriter {
    Machine machine;
    const uint32_t *tables;
    GPtrArray *records; // by machine opcode; NULL where the target has no such instruction
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    LLVMValueRef root;
    LLVMBasicBlockRef block;
    GPtrArray *enabled_classes;
    GPtrArray *worklist;
    GHashTable *pending; // the worklist's instructions that still exist
    GHashTable *spelled; // those that spell a machine instruction, and so stay as they are
};

static LLVMValueRef from_handle(FoldryValue value) {
    return (LLVMValueRef)value; // NOLINT(performance-no-int-to-ptr): it was a pointer
}

static Type from_foldry_type(FoldryType type) {
    return type_vector(type.lanes, type.bits);
}

Rewriter *rewriter_new(const Machine *machine, const uint32_t *tables) {
    Rewriter *rewriter = g_new(Rewriter, 1);
    *rewriter = (Rewriter){.machine = *machine,
                           .tables = tables,
                           .records = g_ptr_array_new(),
                           .enabled_classes = g_ptr_array_new(),
                           .worklist = g_ptr_array_new(),
                           .pending = g_hash_table_new(NULL, NULL),
                           .spelled = g_hash_table_new(NULL, NULL)};
    for (uint32_t i = 0; i < foldry_name_count(tables, FOLDRY_NAMES_INSTRUCTIONS); i++) {
        char name[128];
        foldry_name(tables, FOLDRY_NAMES_INSTRUCTIONS, i, name, sizeof name);
        g_ptr_array_add(rewriter->records, (gpointer)target_record_named(machine->target, name));
    }
    return rewriter;
}

void rewriter_free(Rewriter *rewriter) {
    g_ptr_array_unref(rewriter->records);
    g_ptr_array_unref(rewriter->enabled_classes);
    g_ptr_array_unref(rewriter->worklist);
    g_hash_table_unref(rewriter->pending);
    g_hash_table_unref(rewriter->spelled);
    g_free(rewriter);
}

// ---- The callbacks

static void inspect_constant(LLVMValueRef value, uint32_t lanes, FoldryView *view) {
    LLVMValueRef first = lanes ? LLVMGetAggregateElement(value, 0) : value;
    if (!first || !LLVMIsAConstantInt(first))
        return;
    for (uint32_t lane = 1; lane < lanes; lane++)
        if (LLVMGetAggregateElement(value, lane) != first)
            return;
    view->opcode = FOLDRY_OP_CONSTANT;
    view->constant = LLVMConstIntGetZExtValue(first);
}

static void inspect(void *context, FoldryValue handle, FoldryView *view) {
    const Rewriter *rewriter = context;
    LLVMValueRef value = from_handle(handle);
    Type type;
    if (!type_from_llvm(LLVMTypeOf(value), &type) || type.bits > MAX_MATCHED_BITS)
        return;
    view->type = (FoldryType){type.bits, type.lanes};
    Decoded decoded;
    if (LLVMIsConstant(value))
        inspect_constant(value, type.lanes, view);
    if (!LLVMIsAInstruction(value) || LLVMGetInstructionParent(value) != rewriter->block ||
        !decode_instruction(value, &decoded) || g_hash_table_contains(rewriter->spelled, value))
        return;
    view->opcode = decoded.op;
    view->flags = decoded.flags;
    for (uint8_t i = 0; i < OPS[decoded.op].arity; i++)
        view->operands[i] = (FoldryValue)decoded.operands[i];
    for (LLVMUseRef use = LLVMGetFirstUse(value); use && view->use_count < MAX_COUNTED_USES;
         use = LLVMGetNextUse(use))
        view->use_count++;
}

static int can_build(void *context, const FoldryInstruction *instruction) {
    const Rewriter *rewriter = context;
    if (instruction->opcode < FOLDRY_OP_MACHINE)
        return true;
    const Record *record = rewriter->records->pdata[instruction->opcode - FOLDRY_OP_MACHINE];
    return record && record_exists_at(record, from_foldry_type(instruction->rule_type)) &&
           g_ptr_array_find(rewriter->enabled_classes, record->registers, NULL);
}

static void push(Rewriter *rewriter, LLVMValueRef value) {
    if (LLVMIsAInstruction(value) && g_hash_table_add(rewriter->pending, value))
        g_ptr_array_add(rewriter->worklist, value);
}

static bool needs_no_freeze(LLVMValueRef value) {
    if (!LLVMIsAArgument(value)) {
        FoldryView view = {0};
        Type type;
        if (LLVMIsConstant(value) && type_from_llvm(LLVMTypeOf(value), &type))
            inspect_constant(value, type.lanes, &view);
        return view.opcode == FOLDRY_OP_CONSTANT || LLVMIsAFreezeInst(value);
    }
    LLVMValueRef function = LLVMGetParamParent(value);
    unsigned index = 0;
    while (LLVMGetParam(function, index) != value)
        index++;
    return function_attribute(function, index + 1, "noundef");
}

static LLVMValueRef spell(Rewriter *rewriter, const Record *record, Type t, LLVMValueRef *operands,
                          LLVMValueRef root) {
    g_autoptr(Graph) graph = graph_new();
    TermId spelling = record->spelling;
    target_expand(rewriter->machine.target, EXPAND_SPELLING, record->graph, graph, t, &spelling, 1);
    LLVMValueRef before = LLVMGetPreviousInstruction(root);
    LLVMValueRef value = build_term(rewriter->builder, rewriter->module, rewriter->machine.target,
                                    graph, spelling, operands);
    for (LLVMValueRef made = LLVMGetPreviousInstruction(root); made != before;
         made = LLVMGetPreviousInstruction(made))
        g_hash_table_add(rewriter->spelled, made);
    return value;
}

static FoldryValue build(void *context, const FoldryInstruction *instruction) {
    Rewriter *rewriter = context;
    LLVMValueRef operands[MAX_OPERANDS] = {0};
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        operands[i] = from_handle(instruction->operands[i]);
    LLVMPositionBuilderBefore(rewriter->builder, rewriter->root);
    if (instruction->opcode >= FOLDRY_OP_MACHINE)
        return (FoldryValue)spell(
            rewriter, rewriter->records->pdata[instruction->opcode - FOLDRY_OP_MACHINE],
            from_foldry_type(instruction->rule_type), operands, rewriter->root);
    if (instruction->opcode == FOLDRY_OP_FREEZE && needs_no_freeze(operands[0]))
        return (FoldryValue)operands[0];
    LLVMTypeRef type =
        type_to_llvm(LLVMGetModuleContext(rewriter->module), from_foldry_type(instruction->type));
    LLVMValueRef value =
        build_operation(rewriter->builder, rewriter->module, (Op)instruction->opcode,
                        (uint16_t)instruction->flags, type, operands);
    push(rewriter, value);
    return (FoldryValue)value;
}

static FoldryValue constant(void *context, FoldryType type, uint64_t value) {
    const Rewriter *rewriter = context;
    return (FoldryValue)build_constant(LLVMGetModuleContext(rewriter->module),
                                       from_foldry_type(type), value);
}

static void keep_flags(void *context, FoldryValue handle, uint32_t flags) {
    (void)context;
    LLVMValueRef value = from_handle(handle);
    Decoded decoded;
    decode_instruction(value, &decoded);
    set_flags(value, decoded.op, (uint16_t)(flags & decoded.flags));
    if (!op_has(decoded.op, TRAIT_INTRINSIC))
        return;
    for (unsigned index = 0; index <= LLVMGetNumArgOperands(value); index++) {
        LLVMRemoveCallSiteEnumAttribute(value, index, attribute_kind("range"));
        LLVMRemoveCallSiteEnumAttribute(value, index, attribute_kind("noundef"));
    }
    LLVMContextRef llvm = LLVMGetTypeContext(LLVMTypeOf(value));
    LLVMSetMetadata(value, LLVMGetMDKindIDInContext(llvm, "range", sizeof "range" - 1), NULL);
    LLVMSetMetadata(value, LLVMGetMDKindIDInContext(llvm, "noundef", sizeof "noundef" - 1), NULL);
}

// ---- The driver

static void push_users(Rewriter *rewriter, LLVMValueRef value, uint32_t depth,
                       uint32_t *allowance) {
    for (LLVMUseRef use = LLVMGetFirstUse(value); use && depth > 0 && *allowance > 0;
         use = LLVMGetNextUse(use)) {
        --*allowance;
        push(rewriter, LLVMGetUser(use));
        push_users(rewriter, LLVMGetUser(use), depth - 1, allowance);
    }
}

// Erases `root`, and the operations that only it kept alive.
static void erase_dead(Rewriter *rewriter, LLVMValueRef root) {
    g_autoptr(GPtrArray) dead = g_ptr_array_new();
    g_ptr_array_add(dead, root);
    while (dead->len > 0) {
        LLVMValueRef instruction = g_ptr_array_steal_index(dead, dead->len - 1);
        Decoded decoded;
        decode_instruction(instruction, &decoded);
        g_hash_table_remove(rewriter->pending, instruction);
        g_hash_table_remove(rewriter->spelled, instruction);
        LLVMInstructionEraseFromParent(instruction);
        for (uint8_t i = 0; i < OPS[decoded.op].arity; i++) {
            LLVMValueRef operand = decoded.operands[i];
            Decoded ignored;
            if (LLVMIsAInstruction(operand) && !LLVMGetFirstUse(operand) &&
                decode_instruction(operand, &ignored) && !g_ptr_array_find(dead, operand, NULL))
                g_ptr_array_add(dead, operand);
        }
    }
}

// In unreachable code an instruction may be its own operand, and no rule is proved for that.
static void push_reachable(Rewriter *rewriter, Function *function, GHashTable *reachable) {
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    g_ptr_array_add(stack, LLVMGetEntryBasicBlock(function));
    while (stack->len > 0) {
        LLVMBasicBlockRef block = g_ptr_array_steal_index(stack, stack->len - 1);
        if (!g_hash_table_add(reachable, block))
            continue;
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
            push(rewriter, at);
        LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++)
            g_ptr_array_add(stack, LLVMGetSuccessor(terminator, i));
    }
}

static void find_enabled_classes(Rewriter *rewriter, Function *function) {
    const Target *target = rewriter->machine.target;
    g_autofree char *features = function_features(function, &rewriter->machine);
    g_ptr_array_set_size(rewriter->enabled_classes, 0);
    for (uint32_t i = 0; i < target->class_count; i++)
        if (class_is_enabled(&target->classes[i], features))
            g_ptr_array_add(rewriter->enabled_classes, &target->classes[i]);
}

static void try_root(Rewriter *rewriter, LLVMValueRef root, GArray *fired) {
    const FoldryHost host = {rewriter, inspect, can_build, build, constant, keep_flags};
    rewriter->root = root;
    FoldryRewrite rewrite;
    if (!foldry_rewrite(rewriter->tables, &host, (FoldryValue)root, &rewrite))
        return;
    g_array_append_val(fired, rewrite.rule);
    uint32_t allowance = MAX_REVISITS;
    push_users(rewriter, root, REVISIT_DEPTH, &allowance);
    LLVMReplaceAllUsesWith(root, from_handle(rewrite.value));
    erase_dead(rewriter, root);
}

GArray *rewriter_run(Rewriter *rewriter, Function *function) {
    GArray *fired = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    if (function_attribute(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, "optnone"))
        return fired;
    rewriter->module = LLVMGetGlobalParent(function);
    rewriter->builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(rewriter->module));
    find_enabled_classes(rewriter, function);
    g_autoptr(GHashTable) reachable = g_hash_table_new(NULL, NULL);
    push_reachable(rewriter, function, reachable);
    const guint step_limit = rewriter->worklist->len * STEPS_PER_INSTRUCTION;
    while (rewriter->worklist->len > 0) {
        LLVMValueRef root =
            g_ptr_array_steal_index(rewriter->worklist, rewriter->worklist->len - 1);
        if (!g_hash_table_remove(rewriter->pending, root) || !LLVMGetFirstUse(root) ||
            fired->len >= step_limit)
            continue;
        rewriter->block = LLVMGetInstructionParent(root);
        if (g_hash_table_contains(reachable, rewriter->block))
            try_root(rewriter, root, fired);
    }
    g_hash_table_remove_all(rewriter->spelled);
    LLVMDisposeBuilder(rewriter->builder);
    return fired;
}
