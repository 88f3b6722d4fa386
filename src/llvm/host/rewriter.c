// Regions of needlessly wide lanes are narrowed first. Then users are tried before their operands,
// so that the largest pattern wins.
#include "llvm/host/rewriter.h"

#include "llvm/host/realignment.h"
#include "llvm/host/saturation.h"

#include <string.h>

enum {
    REVISIT_DEPTH = 3, // how far up a rewrite can complete another pattern
    MAX_REVISITS = 64,
    STEPS_PER_INSTRUCTION = 16, // each step sheds weight, or a part of a span
};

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
        for (TermId id = 0; record && id <= record->meaning; id++)
            rewriter->has_sets |= record->graph->terms[id].op == OP_MEMBER;
    }
    return rewriter;
}

void rewriter_set_overseer(Rewriter *rewriter, Overseer overseer) {
    rewriter->overseer = overseer;
}

void rewriter_free(Rewriter *rewriter) {
    g_ptr_array_unref(rewriter->records);
    g_ptr_array_unref(rewriter->worklist);
    g_hash_table_unref(rewriter->pending);
    g_hash_table_unref(rewriter->copies);
    g_hash_table_unref(rewriter->viewer.spelled);
    g_clear_pointer(&rewriter->seeing_saturation, g_hash_table_unref);
    g_free(rewriter);
}

bool rewriter_may_saturate(Rewriter *rewriter) {
    if (!features_have(rewriter->features, "neon"))
        return true;
    if (!rewriter->seeing_saturation)
        rewriter->seeing_saturation = functions_seeing_saturation(rewriter->module);
    return !g_hash_table_contains(rewriter->seeing_saturation, rewriter->function);
}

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

void rewriter_erase(Rewriter *rewriter, LLVMValueRef root) {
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

static bool may_be_root(LLVMValueRef instruction) {
    const LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    return opcode != LLVMGetElementPtr && opcode != LLVMPHI && opcode != LLVMBr;
}

// In unreachable code an instruction may be its own operand, and no rule is proved for that.
static void push_reachable(Rewriter *rewriter, Function *function, GHashTable *reachable,
                           GPtrArray *sinks) {
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    g_ptr_array_add(stack, LLVMGetEntryBasicBlock(function));
    while (stack->len > 0) {
        LLVMBasicBlockRef block = g_ptr_array_steal_index(stack, stack->len - 1);
        if (!g_hash_table_add(reachable, block))
            continue;
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at;
             at = LLVMGetNextInstruction(at)) {
            if (!may_be_root(at))
                continue;
            push(rewriter, at);
            if (may_end_region(at))
                g_ptr_array_add(sinks, at);
        }
        LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++)
            g_ptr_array_add(stack, LLVMGetSuccessor(terminator, i));
    }
}

static bool match_as(Rewriter *rewriter, Sight sight, FoldryRewrite *rewrite) {
    const FoldryHost host = host_callbacks(rewriter);
    rewriter->viewer.sight = sight;
    return foldry_rewrite(rewriter->tables, &host, (FoldryValue)rewriter->viewer.root, rewrite);
}

static bool ends_in_set(const Viewer *viewer) {
    LLVMValueRef root = viewer->root;
    return view_set(viewer, LLVMIsASExtInst(root) ? LLVMGetOperand(root, 0) : root,
                    &(FoldryView){0});
}

// The widest lanes come first, since code for them also makes sense on narrower ones.
static bool match_root(Rewriter *rewriter, RuleKind kind, FoldryRewrite *rewrite) {
    Viewer *viewer = &rewriter->viewer;
    if (kind == RULES_NARROWING) {
        const FoldryHost host = host_callbacks(rewriter);
        viewer->sight = SIGHT_CORE;
        return foldry_narrow(rewriter->tables, &host, (FoldryValue)viewer->root, rewrite);
    }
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

static void hand_over_uses(LLVMValueRef root, LLVMValueRef value) {
    LLVMReplaceAllUsesWith(root, value);
    g_autofree char *name = g_strdup(function_name(root));
    if (*name && value == LLVMGetPreviousInstruction(root) && !*function_name(value)) {
        LLVMSetValueName2(root, "", 0);
        LLVMSetValueName2(value, name, strlen(name));
    }
}

static void put_in_place(const Rewriter *rewriter, LLVMValueRef value) {
    LLVMValueRef root = rewriter->viewer.root;
    if (rewriter->viewer.sight == SIGHT_ZIPS)
        build_group_copy(rewriter->builder, root);
    else if (LLVMGetFirstUse(root))
        hand_over_uses(root, rewriter->viewer.sight == SIGHT_GROUPS
                                 ? build_group_result(rewriter->builder, root, value)
                                 : build_recast(rewriter->builder, rewriter->module,
                                                rewriter->machine.target, value, LLVMTypeOf(root)));
}

bool rewriter_probe(Rewriter *rewriter, LLVMValueRef root, RuleKind kind, Mode mode) {
    rewriter->viewer.root = root;
    rewriter->mode = mode;
    rewriter->would_fire = false;
    match_root(rewriter, kind, &(FoldryRewrite){0});
    rewriter->mode = MODE_REWRITE;
    return rewriter->would_fire;
}

LLVMValueRef rewriter_try(Rewriter *rewriter, LLVMValueRef root, RuleKind kind) {
    rewriter->viewer.root = root;
    LLVMPositionBuilderBefore(rewriter->builder, root);
    FoldryRewrite rewrite;
    if (!match_root(rewriter, kind, &rewrite))
        return NULL;
    g_array_append_val(rewriter->fired, rewrite.rule);
    if (rewriter->overseer.notice)
        rewriter->overseer.notice(rewriter->overseer.context, rewrite.rule, root);
    uint32_t allowance = MAX_REVISITS;
    push_users(rewriter, root, REVISIT_DEPTH, &allowance);
    LLVMValueRef value = current_value(rewriter, rewrite.value);
    put_in_place(rewriter, value);
    g_autoptr(GList) replaced = g_hash_table_get_keys(rewriter->copies);
    for (GList *at = replaced; at; at = at->next) {
        g_hash_table_remove(rewriter->pending, at->data);
        LLVMInstructionEraseFromParent(at->data);
    }
    g_hash_table_remove_all(rewriter->copies);
    rewriter_erase(rewriter, root);
    if (rewrite.dead_store)
        rewriter_erase(rewriter, from_handle(rewrite.dead_store));
    return value;
}

GArray *rewriter_run(Rewriter *rewriter, Function *function) {
    GArray *fired = rewriter->fired = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    if (function_attribute(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, "optnone"))
        return fired;
    rewriter->function = function;
    rewriter->module = LLVMGetGlobalParent(function);
    rewriter->builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(rewriter->module));
    rewriter->features = function_machine(function, &rewriter->machine).enabled;
    g_autofree char *denormal_mode = function_denormal_mode(function);
    rewriter->viewer.flushes_denormals = denormal_mode != NULL;
    g_autoptr(GHashTable) reachable = g_hash_table_new(NULL, NULL);
    g_autoptr(Loops) loops = rewriter->viewer.loops = loops_new(function);
    g_autoptr(GPtrArray) sinks = g_ptr_array_new();
    push_reachable(rewriter, function, reachable, sinks);
    // LLVM selects a narrow clamp as an instruction that saturates.
    if (sinks->len > 0 && rewriter_may_saturate(rewriter))
        narrow_regions(rewriter, sinks);
    const guint step_limit = rewriter->worklist->len * STEPS_PER_INSTRUCTION;
    guint moves = 0; // They shed no weight, and casts can chase each other around a loop.
    while (rewriter->worklist->len > 0) {
        LLVMValueRef root =
            g_ptr_array_steal_index(rewriter->worklist, rewriter->worklist->len - 1);
        if (!g_hash_table_remove(rewriter->pending, root) ||
            (!LLVMGetFirstUse(root) && !is_store(root)) || fired->len + moves >= step_limit)
            continue;
        if (g_hash_table_contains(reachable, LLVMGetInstructionParent(root)) &&
            !rewriter_try(rewriter, root, RULES_ORDINARY))
            moves += move_across_phis(rewriter, root);
    }
    if (fired->len > 0 && features_have(rewriter->features, "hvx"))
        separate_dependent_loads(rewriter->builder, function);
    g_hash_table_remove_all(rewriter->viewer.spelled);
    LLVMDisposeBuilder(rewriter->builder);
    return fired;
}
