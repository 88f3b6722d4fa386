// The part of the stack that grows and shrinks at run time. To take some, to note its end and to
// go back there are events, so a proof holds where both sides do the same.
#include "ir/value.h"
#include "llvm/import/event.h"
#include "llvm/import/memory.h"

static bool may_use_stack(LLVMValueRef instruction) {
    const char *name = intrinsic_called(instruction);
    return LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction) ||
           LLVMIsAAllocaInst(instruction) ||
           (LLVMIsACallInst(instruction) && !g_str_equal(name, "lifetime.end") &&
            !g_str_equal(name, "stackrestore"));
}

// Whether it is a restore that only a return can follow, which would do as much.
static bool is_idle_restore(LLVMValueRef instruction) {
    if (!g_str_equal(intrinsic_called(instruction), "stackrestore"))
        return false;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) starts = g_ptr_array_new();
    g_ptr_array_add(starts, instruction);
    for (guint i = 0; i < starts->len; i++) {
        LLVMValueRef at = starts->pdata[i];
        for (; !LLVMIsATerminatorInst(at); at = LLVMGetNextInstruction(at))
            if (may_use_stack(at))
                return false;
        for (unsigned k = 0; k < LLVMGetNumSuccessors(at); k++)
            if (g_hash_table_add(seen, LLVMGetSuccessor(at, k)))
                g_ptr_array_add(starts, LLVMGetFirstInstruction(LLVMGetSuccessor(at, k)));
    }
    return true;
}

static bool is_idle(LLVMValueRef instruction) {
    bool is_unused = g_str_equal(intrinsic_called(instruction), "stacksave");
    for (LLVMUseRef use = LLVMGetFirstUse(instruction); use && is_unused; use = LLVMGetNextUse(use))
        is_unused = is_idle_restore(LLVMGetUser(use));
    return is_unused || is_idle_restore(instruction);
}

// Any place is, so both sides may as well require it.
static void require_placed(Importer *importer, TermId pointer, uint64_t alignment) {
    const Value address = {importer->graph, address_of(importer, pointer)};
    require(importer, unequal(address, like(address, 0)).id);
    require(importer, is_zero(bit_and(address, like(address, alignment - 1))).id);
}

Fields import_stack_event(Importer *importer, LLVMValueRef instruction) {
    const bool allocates = LLVMIsAAllocaInst(instruction);
    uint64_t size = 0;
    if (is_idle(instruction))
        return fields_filled(importer, LLVMTypeOf(instruction), OP_POISON);
    if (importer->interface->is_concrete ||
        (allocates &&
         !type_size_in(layout_around(instruction), LLVMGetAllocatedType(instruction), &size)))
        return one_field(refuse_instruction(importer, instruction));
    doubt(importer, "the two differ in how they use the stack, and that is not modelled");
    g_autofree char *key = g_strdup_printf("%" G_GUINT64_FORMAT " %u", size,
                                           allocates ? LLVMGetAlignment(instruction) : 0);
    const Event event =
        event_begin(importer, allocates ? "alloca" : intrinsic_called(instruction), "", key);
    Fields result = fields_filled(importer, LLVMTypeOf(instruction), OP_POISON);
    if (allocates || result.count == 0)
        event_shows(&event, "the operand",
                    require_settled(importer, import_operand(importer, instruction, 0)));
    if (result.count > 0)
        result.at[0] =
            event_outcome(&event, "gives", graph_type(importer->graph, result.at[0]), FLAG_NOUNDEF);
    if (allocates || result.count == 0)
        event_exposes_memory(&event, !allocates);
    event_end(&event);
    if (allocates)
        require_placed(importer, result.at[0], LLVMGetAlignment(instruction));
    return result;
}
