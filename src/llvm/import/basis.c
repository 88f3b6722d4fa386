#include "llvm/import/basis.h"

#include "ir/value.h"
#include "llvm/import/captures.h"
#include "llvm/import/memory.h"

static bool needs_tag(LLVMValueRef function, unsigned position) {
    return uses_stated(function, position + 1) != ALL_USES ||
           attribute_at(function, position + 1, "noalias");
}

// Tags take up to half of a provenance, from its second bit down.
uint64_t parameter_tag(const Importer *importer, unsigned position) {
    const GArray *tagged = importer->interface->tagged;
    for (guint i = 0; i < tagged->len; i++)
        if (g_array_index(tagged, unsigned, i) == position)
            return (uint64_t)1 << (address_type(importer).bits - 2 - i);
    return 0;
}

static uint64_t tag_mask(const Importer *importer) {
    const guint count = importer->interface->tagged->len;
    return (((uint64_t)1 << count) - 1) << (address_type(importer).bits - 1 - count);
}

void choose_tags(Importer *importer) {
    Interface *interface = importer->interface;
    for (unsigned i = 0; i < LLVMCountParams(importer->function); i++) {
        bool is_limited = false;
        bool escapes = false;
        for (Side side = 0; side < SIDE_COUNT; side++) {
            Function *function = interface->functions[side];
            if (!function || i >= LLVMCountParams(function))
                continue;
            is_limited |= needs_tag(function, i);
            escapes |= pointer_escapes(LLVMGetParam(function, i), false);
        }
        if (is_limited && escapes && interface->tagged->len >= address_type(importer).bits / 2U)
            refuse(importer, "more than %u parameters with limits on their use",
                   interface->tagged->len);
        else if (is_limited && escapes)
            g_array_append_val(interface->tagged, i);
    }
}

TermId without_tags(const Importer *importer, TermId provenance) {
    const Value all = {importer->graph, provenance};
    return tag_mask(importer) ? bit_and(all, like(all, ~tag_mask(importer))).id : provenance;
}

TermId tags_of(Importer *importer, TermId pointer) {
    const TermId anchor = anchored(importer, provenance_of(importer, pointer));
    const Value provenance = {
        importer->graph, anchor == NO_TERM ? graph_const(importer->graph, address_type(importer), 0)
                                           : or_zero(importer, anchor)};
    if (anchor == NO_TERM)
        refuse(importer, "an address that depends on a freeze or a NaN");
    return bit_and(provenance, like(provenance, tag_mask(importer))).id;
}

void assume_tags(Importer *importer, TermId pointer, uint64_t tags) {
    if (!tag_mask(importer))
        return;
    const Value provenance = {importer->graph,
                              anchored(importer, provenance_of(importer, pointer))};
    const Value own = bit_and(provenance, like(provenance, tag_mask(importer)));
    const Value holds = or_if_poison(equal(own, like(own, tags)), sized(own, 1, 1));
    g_array_append_val(importer->interface->assumed, holds.id);
}

static bool is_identified(LLVMValueRef origin) {
    return LLVMIsAArgument(origin) || LLVMIsAConstant(origin) || LLVMIsAAllocaInst(origin);
}

TermId is_based_on(Importer *importer, TermId pointer, const GPtrArray *origins,
                   unsigned position) {
    LLVMValueRef parameter = LLVMGetParam(importer->function, position);
    const bool is_origin = g_ptr_array_find((GPtrArray *)origins, parameter, NULL);
    bool may_be = is_origin;
    for (guint i = 0; i < origins->len; i++)
        may_be |= !is_identified(origins->pdata[i]) && provenance_is_captured(importer, parameter);
    if (!may_be || (origins->len == 1 && is_origin))
        return truth(importer, may_be);
    if (!parameter_tag(importer, position) || graph_type(importer->graph, pointer).lanes)
        return refuse(importer, "a pointer that may be based on %s", name_of(importer, parameter));
    const Value tags = {importer->graph, tags_of(importer, pointer)};
    const Value is_other = is_zero(bit_and(tags, like(tags, parameter_tag(importer, position))));
    // What comes from outside has any tags, even before the parameter has got there.
    if (!is_origin)
        suppose(importer, is_other.id,
                "the two differ only if a parameter comes back through memory or a call");
    return bit_not(is_other).id;
}
