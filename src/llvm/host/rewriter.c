#include "llvm/host/rewriter.h"

#include "llvm/host/alias.h"
#include "llvm/host/saturation.h"
#include "llvm/scalable.h"

#include <string.h>

enum {
    REVISIT_DEPTH = 3, // how far up a fold can complete another pattern
    MAX_REVISITS = 64,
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
    }
    return rewriter;
}

void rewriter_set_observer(Rewriter *rewriter, Observer observer) {
    rewriter->observer = observer;
}

void rewriter_free(Rewriter *rewriter) {
    g_ptr_array_unref(rewriter->records);
    g_free(rewriter->scratch);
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

bool only_computes(LLVMValueRef value) {
    Decoded decoded;
    Access access;
    Structured form;
    if (!LLVMIsAInstruction(value))
        return false;
    if (access_decode(value, &access))
        return !access.writes && access_is_simple(&access);
    return group_decode(value, &access, &form) || decode_instruction(value, &decoded) ||
           LLVMIsABitCastInst(value) || LLVMIsAShuffleVectorInst(value) ||
           LLVMIsAExtractValueInst(value) || performer_of(value, 0) || is_predicate_cast(value) ||
           moves_scalable_lanes(value);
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

// Nothing is allocated here, so an erased value's address is not that of a new one.
void erase_unused(Rewriter *rewriter, GPtrArray *unused) {
    g_autoptr(GHashTable) erased = g_hash_table_new(NULL, NULL);
    while (unused->len > 0) {
        LLVMValueRef value = g_ptr_array_steal_index(unused, unused->len - 1);
        if (g_hash_table_contains(erased, value) || !LLVMIsAInstruction(value) ||
            LLVMGetFirstUse(value) || (!has_no_effect(value) && !only_computes(value)))
            continue;
        for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(value); i++)
            g_ptr_array_add(unused, LLVMGetOperand(value, i));
        g_hash_table_add(erased, value);
        g_hash_table_remove(rewriter->pending, value);
        g_hash_table_remove(rewriter->viewer.spelled, value);
        LLVMInstructionEraseFromParent(value);
    }
}

LLVMValueRef rewriter_pop(Rewriter *rewriter) {
    while (rewriter->worklist->len > 0) {
        LLVMValueRef next =
            g_ptr_array_steal_index(rewriter->worklist, rewriter->worklist->len - 1);
        if (g_hash_table_remove(rewriter->pending, next))
            return next;
    }
    return NULL;
}

void rewriter_sweep(Rewriter *rewriter, LLVMBasicBlockRef block) {
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
        if (!LLVMGetFirstUse(at))
            push(rewriter, at);
    for (LLVMValueRef dead = NULL; (dead = rewriter_pop(rewriter));)
        if (!LLVMGetFirstUse(dead) && only_computes(dead))
            rewriter_erase(rewriter, dead);
}

bool rewriter_allows_law(const Rewriter *rewriter, Law law) {
    const Observer *observer = &rewriter->observer;
    const uint32_t first = rewriter->tables[HEADER_LAWS];
    return first && (!observer->allows || observer->allows(observer->context, first + law));
}

void rewriter_notice(Rewriter *rewriter, uint32_t rule, LLVMValueRef root) {
    g_array_append_val(rewriter->fired, rule);
    if (rewriter->observer.notice)
        rewriter->observer.notice(rewriter->observer.context, rule, root);
}

void rewriter_notice_law(Rewriter *rewriter, Law law, LLVMValueRef root) {
    rewriter_notice(rewriter, rewriter->tables[HEADER_LAWS] + law, root);
}

bool rewriter_may_fire(Rewriter *rewriter, Law law, LLVMValueRef root) {
    if (!rewriter_allows_law(rewriter, law))
        return false;
    rewriter_notice_law(rewriter, law, root);
    return true;
}

void rewriter_hand_over(const Rewriter *rewriter, LLVMValueRef root, LLVMValueRef value) {
    value = build_recast(rewriter->builder, rewriter->module, rewriter->machine.target, value,
                         LLVMTypeOf(root));
    LLVMReplaceAllUsesWith(root, value);
    g_autofree char *name = g_strdup(function_name(root));
    if (*name && value == LLVMGetPreviousInstruction(root) && !*function_name(value)) {
        LLVMSetValueName2(root, "", 0);
        LLVMSetValueName2(value, name, strlen(name));
    }
}

void rewriter_commit(Rewriter *rewriter, const FoldryRewrite *rewrite, LLVMValueRef value) {
    LLVMValueRef root = rewriter->viewer.root;
    rewriter_notice(rewriter, rewrite->rule, root);
    push_users(rewriter, root, REVISIT_DEPTH, &(uint32_t){MAX_REVISITS});
    if (LLVMGetFirstUse(root))
        rewriter_hand_over(rewriter, root, value);
    g_autoptr(GList) replaced = g_hash_table_get_keys(rewriter->copies);
    for (GList *at = replaced; at; at = at->next) {
        g_hash_table_remove(rewriter->pending, at->data);
        LLVMInstructionEraseFromParent(at->data);
    }
    g_hash_table_remove_all(rewriter->copies);
    rewriter_erase(rewriter, root);
    if (rewrite->dead_store)
        rewriter_erase(rewriter, from_handle(rewrite->dead_store));
}
