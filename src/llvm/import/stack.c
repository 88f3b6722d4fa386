// The part of the stack that grows and shrinks at run time. To take some, to note its end and to
// go back there are events, so a proof holds where both sides do the same.
#include "llvm/import/event.h"
#include "llvm/import/memory.h"

Fields import_stack_event(Importer *importer, LLVMValueRef instruction) {
    const bool allocates = LLVMIsAAllocaInst(instruction);
    uint64_t size = 0;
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
    return result;
}
