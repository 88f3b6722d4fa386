// Allocas, and their lifetimes.
#include "llvm/import/object.h"

// Nothing can tell where it is but by the low bits, so it is put well away from both ends.
TermId import_alloca(Importer *importer, LLVMValueRef alloca) {
    const Type address = address_type(importer);
    import_type(importer, LLVMTypeOf(alloca));
    uint64_t size = 0;
    uint64_t count = 0;
    if (!type_size_in(layout_around(alloca), LLVMGetAllocatedType(alloca), &size) ||
        !constant_splat(LLVMGetOperand(alloca, 0), &count) ||
        (Bits)size * count + LLVMGetAlignment(alloca) > bits_sign(address.bits - 2U))
        return refuse(importer, "an alloca of unknown or huge size");
    if (pointer_escapes(alloca, false))
        return refuse(importer, "an alloca whose address is used for more than loads and stores");
    bool has_lifetime = false;
    for (LLVMUseRef use = LLVMGetFirstUse(alloca); use; use = LLVMGetNextUse(use))
        has_lifetime |= g_str_equal(intrinsic_called(LLVMGetUser(use)), "lifetime.start");
    const guint number = g_hash_table_size(importer->regions) + 1;
    g_autofree char *key = g_strdup_printf("alloca %u", number);
    const Value any = {importer->graph, shared_input(importer, key, NULL, address, FLAG_NOUNDEF)};
    const Value start = bit_or(bit_and(any, like(any, (SignedBits)(bits_sign(address.bits - 2U) -
                                                                   LLVMGetAlignment(alloca)))),
                               like(any, (SignedBits)bits_sign(address.bits - 1U)));
    const TermId root = pointer_from(importer, start.id, like(any, number).id);
    add_region(importer, root, (Region){NULL, size * count, truth(importer, has_lifetime)});
    return root;
}

// An entry of no size makes the whole alloca undef again.
void import_lifetime(Importer *importer, LLVMValueRef call, bool ends) {
    const Location at = locate(importer, import_operand(importer, call, 0));
    Region *region = region_at(importer, at);
    // LangRef does not say whether a marker accesses its alloca, as a tail call may not.
    if (!region || LLVMIsTailCall(call)) {
        refuse_instruction(importer, call);
        return;
    }
    region->is_dead =
        when(importer, importer->place.is_reached, truth(importer, ends), region->is_dead);
    g_array_append_vals(importer->log, &(Entry){.at = at, .enabled = importer->place.is_reached},
                        1);
}
