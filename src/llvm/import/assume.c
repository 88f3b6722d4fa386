#include "llvm/import/assume.h"

#include "ir/value.h"
#include "llvm/import/basis.h"
#include "llvm/import/memory.h"

// Like the condition of an assume, it may be neither undef nor poison.
static Value argument_at(Importer *importer, LLVMOperandBundleRef bundle, unsigned position) {
    const TermId value =
        import_fields(importer, LLVMGetOperandBundleArgAtIndex(bundle, position)).at[0];
    return (Value){importer->graph, require_settled(importer, value)};
}

static bool is_pointer_at(LLVMOperandBundleRef bundle, unsigned position) {
    return position < LLVMGetNumOperandBundleArgs(bundle) &&
           LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperandBundleArgAtIndex(bundle, position))) ==
               LLVMPointerTypeKind;
}

static Value address_at(Importer *importer, LLVMOperandBundleRef bundle) {
    return (Value){importer->graph, address_of(importer, argument_at(importer, bundle, 0).id)};
}

// "align"(p, n, offset) is of `p - offset`. Only null has an alignment that is no power of two.
static void require_aligned(Importer *importer, LLVMOperandBundleRef bundle) {
    Value address = address_at(importer, bundle);
    const Value stated = argument_at(importer, bundle, 1);
    if (LLVMGetNumOperandBundleArgs(bundle) > 2)
        address =
            minus(address, resize_by(OP_SEXT, argument_at(importer, bundle, 2), width_of(address)));
    const Value low_bits = minus(stated, like(stated, 1));
    const Value is_power = bit_and(bit_not(is_zero(stated)), is_zero(bit_and(stated, low_bits)));
    require(
        importer,
        is_zero(pick(is_power, bit_and(address, resize(low_bits, width_of(address))), address)).id);
}

static void require_separate(Importer *importer, LLVMOperandBundleRef bundle) {
    Value objects[2];
    for (unsigned i = 0; i < G_N_ELEMENTS(objects); i++)
        objects[i] = (Value){
            importer->graph,
            without_tags(importer, provenance_of(importer, argument_at(importer, bundle, i).id))};
    require(importer, bit_or(is_zero(objects[0]), unequal(objects[0], objects[1])).id);
}

// False if it is not modelled.
static bool require_bundle(Importer *importer, LLVMOperandBundleRef bundle) {
    size_t length = 0;
    const char *text = LLVMGetOperandBundleTag(bundle, &length);
    g_autofree char *tag = g_strndup(text, length);
    const unsigned count = LLVMGetNumOperandBundleArgs(bundle);
    if (g_str_equal(tag, "ignore") || g_str_equal(tag, "cold"))
        return true;
    Fields first =
        count ? import_fields(importer, LLVMGetOperandBundleArgAtIndex(bundle, 0)) : (Fields){0};
    uint64_t size = 0;
    if (is_refused(importer) || (!g_str_equal(tag, "noundef") && !is_pointer_at(bundle, 0)))
        return false;
    if (g_str_equal(tag, "noundef"))
        while (first.count > 0)
            require_settled(importer, first.at[--first.count]);
    else if (g_str_equal(tag, "nonnull"))
        require(importer, bit_not(is_zero(address_at(importer, bundle))).id);
    else if (g_str_equal(tag, "align") && count >= 2)
        require_aligned(importer, bundle);
    else if (g_str_equal(tag, "separate_storage") && is_pointer_at(bundle, 1))
        require_separate(importer, bundle);
    else if (!g_str_has_prefix(tag, "dereferenceable") || count != 2 ||
             !constant_splat(LLVMGetOperandBundleArgAtIndex(bundle, 1), &size))
        return false;
    if (size > 0)
        require_readable(importer, argument_at(importer, bundle, 0).id, size,
                         g_str_has_suffix(tag, "_or_null"));
    return true;
}

void require_bundles(Importer *importer, LLVMValueRef call) {
    for (unsigned i = 0; i < LLVMGetNumOperandBundles(call); i++) {
        LLVMOperandBundleRef bundle = LLVMGetOperandBundleAtIndex(call, i);
        if (!require_bundle(importer, bundle))
            refuse_instruction(importer, call);
        LLVMDisposeOperandBundle(bundle);
    }
}
