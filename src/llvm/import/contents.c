// Only the part of an initializer that a load may reach is laid out. So a load at a known offset
// costs the same in a table of any size, and a constant may hold its own address.
#include "llvm/import/contents.h"

#include "llvm/import/layout.h"
#include "llvm/import/linkage.h"

#include <string.h>

// The bytes from `start` on, as far as they are laid out.
typedef struct {
    Importer *importer;
    LLVMTargetDataRef layout;
    Plane plane;
    uint64_t start;
    uint32_t size;
    TermId bytes;
} Window;

static bool lay_out_value(Window *window, LLVMValueRef constant, uint64_t offset) {
    Importer *importer = window->importer;
    Graph *graph = importer->graph;
    const bool is_pointer = LLVMGetTypeKind(LLVMTypeOf(constant)) == LLVMPointerTypeKind;
    Type type;
    if (is_pointer ? LLVMIsABlockAddress(constant) != NULL
                   : !type_from_llvm(LLVMTypeOf(constant), &type) || type.bits % CHAR_BIT ||
                         LLVMIsAConstantExpr(constant))
        return false;
    if (window->plane == PLANE_PROVENANCE && !is_pointer)
        return true;
    const TermId value = import_fields(importer, constant).at[0];
    if (is_refused(importer))
        return false;
    const TermId bytes = value_bytes(importer, value);
    for (uint32_t i = 0; i < graph_type(graph, bytes).lanes; i++)
        if (offset + i - window->start < window->size)
            window->bytes =
                graph_insert(graph, window->bytes,
                             window->plane == PLANE_DATA ? graph_extract(graph, bytes, i)
                                                         : provenance_of(importer, value),
                             (uint32_t)(offset + i - window->start));
    return true;
}

// False if the window shows something that has no bytes here.
static bool lay_out(Window *window, LLVMValueRef constant, uint64_t offset) {
    LLVMTypeRef type = LLVMTypeOf(constant);
    const uint64_t end = window->start + window->size;
    if (offset >= end || offset + LLVMABISizeOfType(window->layout, type) <= window->start)
        return true;
    bool is_known = !LLVMIsAConstantExpr(constant);
    switch (LLVMGetTypeKind(type)) {
    case LLVMStructTypeKind:
        for (unsigned i = 0; is_known && i < LLVMCountStructElementTypes(type); i++)
            is_known = lay_out(window, LLVMGetAggregateElement(constant, i),
                               offset + LLVMOffsetOfElement(window->layout, type, i));
        return is_known;
    case LLVMArrayTypeKind: {
        const uint64_t step = LLVMABISizeOfType(window->layout, LLVMGetElementType(type));
        for (uint64_t i = step && offset < window->start ? (window->start - offset) / step : 0;
             is_known && step && i < LLVMGetArrayLength2(type) && offset + i * step < end; i++)
            is_known =
                i <= UINT_MAX &&
                lay_out(window, LLVMGetAggregateElement(constant, (unsigned)i), offset + i * step);
        return is_known;
    }
    default:
        return lay_out_value(window, constant, offset);
    }
}

static Type plane_vector(const Importer *importer, Plane plane, uint32_t size) {
    return type_vector(size, plane == PLANE_DATA ? CHAR_BIT : address_type(importer).bits);
}

// NO_TERM if they are not known. Padding is undef.
static TermId bytes_at(Importer *importer, LLVMValueRef global, Plane plane, uint64_t start,
                       uint32_t size) {
    Window window = {importer,
                     LLVMGetModuleDataLayout(LLVMGetGlobalParent(global)),
                     plane,
                     start,
                     size,
                     graph_leaf(importer->graph, plane == PLANE_DATA ? OP_UNDEF : OP_POISON,
                                plane_vector(importer, plane, size), 0)};
    return lay_out(&window, LLVMGetInitializer(global), 0) ? window.bytes : NO_TERM;
}

TermId constant_bytes(Importer *importer, LLVMValueRef global, const Entry *access, Plane plane) {
    Graph *graph = importer->graph;
    const uint64_t size = region_at(importer, access->at)->size;
    const TermId nothing =
        graph_leaf(graph, OP_POISON, plane_vector(importer, plane, access->size), 0);
    if (!variable_is_final(global))
        return plane == PLANE_DATA ? stretch_on_entry(importer, access) : nothing;
    if (size == 0)
        return nothing;
    Entry part = {.at = locate(importer, access->at.root)};
    const Term distance = graph_term(graph, distance_from(importer, part.at, access->at));
    const bool is_fixed = distance.op == OP_CONST && distance.imm < size;
    const uint64_t start = is_fixed ? (uint64_t)distance.imm : 0;
    const uint64_t count = is_fixed ? MIN(access->size, size - start) : size;
    const TermId bytes =
        count <= MAX_LANES ? bytes_at(importer, global, plane, start, (uint32_t)count) : NO_TERM;
    if (bytes == NO_TERM) {
        doubt(importer,
              "the two differ unless the contents of @%s allow it, and those are not modelled",
              function_name(global));
        return plane == PLANE_DATA ? stretch_on_entry(importer, access) : nothing;
    }
    part.at.offset += start;
    part.enabled = all_of(importer, (uint32_t)count, true);
    return graph_term(graph, bytes).op == OP_POISON
               ? nothing
               : lay_over(importer, nothing, access, &part, bytes);
}

bool constant_string_length(Importer *importer, TermId pointer, uint64_t *length) {
    const Location at = locate(importer, pointer);
    const Region *region = at.base == NO_TERM ? NULL : region_at(importer, at);
    if (!region || !region->constant || !variable_is_final(region->constant) ||
        at.base != locate(importer, at.root).base || at.offset >= region->size)
        return false;
    LLVMValueRef initializer = LLVMGetInitializer(region->constant);
    size_t size = 0;
    const char *text = LLVMIsAConstantDataArray(initializer) && LLVMIsConstantString(initializer)
                           ? LLVMGetAsString(initializer, &size)
                           : NULL;
    *length = at.offset < size ? strnlen(text + at.offset, size - at.offset) : 0;
    return at.offset + *length < size;
}
