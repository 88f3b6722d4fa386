// Users are tried before their operands, so that the largest pattern wins. A match stays within
// one block: instruction selection, which the rules were measured against, sees no further, and
// nothing may be pulled into a loop.
#include "llvm/host.h"

#include "ir/cell.h"
#include "llvm/view.h"

enum {
    REVISIT_DEPTH = 3, // how far up a rewrite can complete another pattern
    MAX_REVISITS = 64,
    STEPS_PER_INSTRUCTION = 16, // each step sheds weight, or a part of a span
};

struct Rewriter {
    Machine machine;
    const uint32_t *tables;
    GPtrArray *records;
    bool has_sets; // whether any rule may take one
    Viewer viewer;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    char *features; // of the function
    GPtrArray *worklist;
    GHashTable *pending; // the worklist's instructions that still exist
    GHashTable *copies;  // that have taken the place of instructions during this rewrite
};

static LLVMValueRef from_handle(FoldryValue value) {
    return (LLVMValueRef)value; // NOLINT(performance-no-int-to-ptr): it was a pointer
}

static LLVMValueRef current_value(const Rewriter *rewriter, FoldryValue handle) {
    LLVMValueRef copy = g_hash_table_lookup(rewriter->copies, from_handle(handle));
    return copy ? copy : from_handle(handle);
}

static Type from_foldry_type(FoldryType type) {
    return type_vector(type.lanes, type.bits);
}

Rewriter *rewriter_new(const Machine *machine, const uint32_t *tables) {
    Rewriter *rewriter = g_new(Rewriter, 1);
    GPtrArray *records = g_ptr_array_new();
    *rewriter = (Rewriter){.machine = *machine,
                           .tables = tables,
                           .records = records,
                           .viewer = {.target = machine->target,
                                      .records = records,
                                      .spelled = g_hash_table_new(NULL, NULL)},
                           .worklist = g_ptr_array_new(),
                           .pending = g_hash_table_new(NULL, NULL),
                           .copies = g_hash_table_new(NULL, NULL)};
    for (uint32_t i = 0; i < foldry_name_count(tables, FOLDRY_NAMES_INSTRUCTIONS); i++) {
        char name[128];
        foldry_name(tables, FOLDRY_NAMES_INSTRUCTIONS, i, name, sizeof name);
        const Record *record = target_record_named(machine->target, name);
        g_ptr_array_add(records, (gpointer)record);
        rewriter->has_sets |= record && graph_has_op(record->graph, record->meaning, OP_MEMBER);
    }
    return rewriter;
}

void rewriter_free(Rewriter *rewriter) {
    g_ptr_array_unref(rewriter->records);
    g_ptr_array_unref(rewriter->worklist);
    g_hash_table_unref(rewriter->pending);
    g_hash_table_unref(rewriter->copies);
    g_hash_table_unref(rewriter->viewer.spelled);
    g_free(rewriter);
}

static bool is_store(LLVMValueRef instruction) {
    Access access;
    Structured form;
    return (access_decode(instruction, &access) || group_decode(instruction, &access, &form)) &&
           access.writes;
}

// ---- The callbacks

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
    const Rewriter *rewriter = context;
    if (rewriter->viewer.sight == SIGHT_GROUPS)
        return instruction->flags == 0 &&
               instruction->opcode ==
                   (is_store(rewriter->viewer.root) ? FOLDRY_OP_STORE : FOLDRY_OP_LOAD);
    if (instruction->opcode < FOLDRY_OP_MACHINE)
        return true;
    const Record *record = rewriter->records->pdata[instruction->opcode - FOLDRY_OP_MACHINE];
    return record &&
           record_is_enabled(rewriter->machine.target, record,
                             from_foldry_type(instruction->rule_type), rewriter->features);
}

static void push(Rewriter *rewriter, LLVMValueRef value) {
    if (LLVMIsAInstruction(value) && g_hash_table_add(rewriter->pending, value))
        g_ptr_array_add(rewriter->worklist, value);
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
    Site site = site_replacing(from_handle(instruction->accesses[0]),
                               from_handle(instruction->accesses[1]), op_loads(op));
    site.builder = rewriter->builder;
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

static bool only_computes(LLVMValueRef value) {
    Decoded decoded;
    Access access;
    Structured form;
    if (!LLVMIsAInstruction(value))
        return false;
    if (access_decode(value, &access))
        return !access.writes && access_is_simple(&access);
    return group_decode(value, &access, &form) || decode_instruction(value, &decoded) ||
           LLVMIsABitCastInst(value) || LLVMIsAExtractValueInst(value) || performer_of(value, 0) ||
           is_predicate_cast(value);
}

// Erases `root`, and the operations that only it kept alive.
static void erase_dead(Rewriter *rewriter, LLVMValueRef root) {
    g_autoptr(GPtrArray) dead = g_ptr_array_new();
    g_ptr_array_add(dead, root);
    while (dead->len > 0) {
        LLVMValueRef instruction = g_ptr_array_steal_index(dead, dead->len - 1);
        LLVMValueRef operands[MAX_OPERANDS + 2]; // An st4 has a pointer and a callee too.
        const unsigned count = (unsigned)LLVMGetNumOperands(instruction);
        for (unsigned i = 0; i < count; i++)
            operands[i] = LLVMGetOperand(instruction, i);
        g_hash_table_remove(rewriter->pending, instruction);
        g_hash_table_remove(rewriter->viewer.spelled, instruction);
        LLVMInstructionEraseFromParent(instruction);
        for (unsigned i = 0; i < count; i++)
            if (only_computes(operands[i]) && !LLVMGetFirstUse(operands[i]) &&
                !g_ptr_array_find(dead, operands[i], NULL))
                g_ptr_array_add(dead, operands[i]);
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

static bool match_as(Rewriter *rewriter, Sight sight, FoldryRewrite *rewrite) {
    const FoldryHost host = {rewriter, inspect,    can_build, build,
                             constant, keep_flags, earlier,   alias};
    rewriter->viewer.sight = sight;
    return foldry_rewrite(rewriter->tables, &host, (FoldryValue)rewriter->viewer.root, rewrite);
}

static bool ends_in_set(const Viewer *viewer) {
    LLVMValueRef root = viewer->root;
    return view_set(viewer, LLVMIsASExtInst(root) ? LLVMGetOperand(root, 0) : root,
                    &(FoldryView){0});
}

// The widest lanes come first, since code for them also makes sense on narrower ones.
static bool match_root(Rewriter *rewriter, FoldryRewrite *rewrite) {
    Viewer *viewer = &rewriter->viewer;
    Structured form;
    if (structured_decode(viewer->root, &form))
        return match_as(rewriter, SIGHT_GROUPS, rewrite) ||
               (form.writes && match_as(rewriter, SIGHT_ZIPS, rewrite));
    const RegisterClass *registers = intrinsics_class_at(viewer->target, viewer->root);
    for (uint32_t i = registers ? registers->types.count : 0; i-- > 0;) {
        viewer->t = registers->types.types[i];
        if (match_as(rewriter, SIGHT_INTRINSICS, rewrite))
            return true;
    }
    return (rewriter->has_sets && ends_in_set(viewer) && match_as(rewriter, SIGHT_SETS, rewrite)) ||
           match_as(rewriter, SIGHT_CORE, rewrite) ||
           (has_byte_sight(viewer) && match_as(rewriter, SIGHT_BYTES, rewrite));
}

static void put_in_place(const Rewriter *rewriter, LLVMValueRef value) {
    LLVMValueRef root = rewriter->viewer.root;
    if (rewriter->viewer.sight == SIGHT_ZIPS)
        build_group_copy(rewriter->builder, root);
    else if (LLVMGetFirstUse(root))
        LLVMReplaceAllUsesWith(root, rewriter->viewer.sight == SIGHT_GROUPS
                                         ? build_group_result(rewriter->builder, root, value)
                                         : build_recast(rewriter->builder, rewriter->module,
                                                        rewriter->machine.target, value,
                                                        LLVMTypeOf(root)));
}

static void try_root(Rewriter *rewriter, LLVMValueRef root, GArray *fired) {
    rewriter->viewer.root = root;
    LLVMPositionBuilderBefore(rewriter->builder, root);
    FoldryRewrite rewrite;
    if (!match_root(rewriter, &rewrite))
        return;
    g_array_append_val(fired, rewrite.rule);
    uint32_t allowance = MAX_REVISITS;
    push_users(rewriter, root, REVISIT_DEPTH, &allowance);
    put_in_place(rewriter, current_value(rewriter, rewrite.value));
    g_autoptr(GList) replaced = g_hash_table_get_keys(rewriter->copies);
    for (GList *at = replaced; at; at = at->next) {
        g_hash_table_remove(rewriter->pending, at->data);
        LLVMInstructionEraseFromParent(at->data);
    }
    g_hash_table_remove_all(rewriter->copies);
    erase_dead(rewriter, root);
    if (rewrite.dead_store)
        erase_dead(rewriter, from_handle(rewrite.dead_store));
}

GArray *rewriter_run(Rewriter *rewriter, Function *function) {
    GArray *fired = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    if (function_attribute(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, "optnone"))
        return fired;
    rewriter->module = LLVMGetGlobalParent(function);
    rewriter->builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(rewriter->module));
    g_autofree char *features = rewriter->features =
        function_features(function, &rewriter->machine);
    g_autofree char *denormal_mode = function_denormal_mode(function);
    rewriter->viewer.flushes_denormals = denormal_mode != NULL;
    g_autoptr(GHashTable) reachable = g_hash_table_new(NULL, NULL);
    push_reachable(rewriter, function, reachable);
    const guint step_limit = rewriter->worklist->len * STEPS_PER_INSTRUCTION;
    while (rewriter->worklist->len > 0) {
        LLVMValueRef root =
            g_ptr_array_steal_index(rewriter->worklist, rewriter->worklist->len - 1);
        if (!g_hash_table_remove(rewriter->pending, root) ||
            (!LLVMGetFirstUse(root) && !is_store(root)) || fired->len >= step_limit)
            continue;
        if (g_hash_table_contains(reachable, LLVMGetInstructionParent(root)))
            try_root(rewriter, root, fired);
    }
    g_hash_table_remove_all(rewriter->viewer.spelled);
    LLVMDisposeBuilder(rewriter->builder);
    return fired;
}
