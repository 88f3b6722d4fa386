// What values are called in messages and counterexamples.
#include "llvm/import/importer.h"

static void name_value(GHashTable *names, LLVMValueRef value, uint32_t *unnamed) {
    const char *name = function_name(value);
    g_hash_table_insert(
        names, value, *name ? g_strconcat("%", name, NULL) : g_strdup_printf("%%%u", (*unnamed)++));
}

GHashTable *value_names(LLVMValueRef function) {
    GHashTable *names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    uint32_t unnamed = 0;
    for (LLVMValueRef at = LLVMGetFirstParam(function); at; at = LLVMGetNextParam(at))
        name_value(names, at, &unnamed);
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block)) {
        name_value(names, LLVMBasicBlockAsValue(block), &unnamed);
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
            if (LLVMGetTypeKind(LLVMTypeOf(at)) != LLVMVoidTypeKind)
                name_value(names, at, &unnamed);
    }
    return names;
}

const char *name_of(const Importer *importer, LLVMValueRef value) {
    const char *in_trip = g_hash_table_lookup(importer->trip_names, value);
    if (in_trip)
        return in_trip;
    if (!g_hash_table_contains(importer->names, value))
        g_hash_table_insert(importer->names, value,
                            LLVMIsAGlobalValue(value)
                                ? g_strconcat("@", function_name(value), NULL)
                                : take_message(LLVMPrintValueToString(value)));
    return g_hash_table_lookup(importer->names, value);
}

void name_by_trip(Importer *importer, LLVMValueRef instruction) {
    g_hash_table_remove(importer->trip_names, instruction);
    if (importer->trips->len == 0)
        return;
    g_autofree char *name = g_strconcat(name_of(importer, instruction), importer->trips->str, NULL);
    g_hash_table_insert(importer->trip_names, instruction,
                        g_string_chunk_insert(importer->interface->names, name));
}

char *instruction_label(const Importer *importer, LLVMValueRef instruction) {
    const char *trips = importer->trips->str;
    const char *own = g_hash_table_lookup(importer->names, instruction);
    const char *block =
        name_of(importer, LLVMBasicBlockAsValue(LLVMGetInstructionParent(instruction)));
    if (LLVMIsAStoreInst(instruction))
        return g_strdup_printf("the store to %s in %s%s",
                               name_of(importer, LLVMGetOperand(instruction, 1)), block, trips);
    if (LLVMIsATerminatorInst(instruction))
        return g_strdup_printf("the end of %s%s", block, trips);
    if (LLVMGetTypeKind(LLVMTypeOf(instruction)) != LLVMVoidTypeKind && own)
        return g_strconcat(own, trips, NULL);
    LLVMValueRef callee =
        LLVMIsACallInst(instruction) ? LLVMIsAFunction(LLVMGetCalledValue(instruction)) : NULL;
    return callee ? g_strdup_printf("the call of @%s in %s%s", function_name(callee), block, trips)
                  : g_strdup_printf("an instruction in %s%s", block, trips);
}

char *field_name(const char *name, uint32_t field, uint32_t count) {
    return count == 1 ? g_strdup(name) : g_strdup_printf("%s, field %u", name, field);
}
