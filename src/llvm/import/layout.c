#include "llvm/import/layout.h"

#include "ir/value.h"

static const char PUNNED[] = "the two differ only if a pointer is loaded from bytes that are not "
                             "all of one pointer, and that is not modelled";
static const char PADDED[] = "the two differ only in the bits that fill up a value's last byte, "
                             "and LangRef leaves those open";

bool is_big_endian(const Importer *importer) {
    return LLVMByteOrder(LLVMGetModuleDataLayout(LLVMGetGlobalParent(importer->function))) ==
           LLVMBigEndian;
}

static TermId reversed(Graph *graph, TermId vector) {
    const Type type = graph_type(graph, vector);
    TermId result = graph_leaf(graph, OP_POISON, type, 0);
    for (uint32_t lane = 0; lane < type.lanes; lane++)
        result = graph_pick(graph, result, vector,
                            (Pick){(uint16_t)lane, (uint16_t)(type.lanes - 1 - lane), 0});
    return type.lanes > 1 ? result : vector;
}

// With the big end first, lane 0 has the highest bits.
TermId reinterpret(Importer *importer, TermId value, Type type) {
    Graph *graph = importer->graph;
    return is_big_endian(importer) && type.bits != graph_type(graph, value).bits
               ? reversed(graph, graph_unary(graph, OP_BITCAST, type, reversed(graph, value)))
               : graph_cast(graph, OP_BITCAST, type, value);
}

TermId lanes_from(Graph *graph, TermId vector, uint32_t first, uint32_t count) {
    const Type whole = graph_type(graph, vector);
    return bytes_overlay(graph, graph_leaf(graph, OP_POISON, type_vector(count, whole.bits), 0),
                         vector, graph_const(graph, type_with_bits(whole, 1), 1),
                         graph_const(graph, type_int(32), first));
}

TermId with_lanes(Graph *graph, TermId vector, TermId part, uint32_t first) {
    return bytes_overlay(graph, vector, part,
                         graph_const(graph, type_with_bits(graph_type(graph, part), 1), 1),
                         graph_const(graph, type_int(32), -(Bits)first));
}

// ---- Parts of bytes

static uint32_t bits_stored(Type type) {
    return type_lane_count(type) * type.bits / (type.kind == TYPE_POINTER ? 2 : 1);
}

uint32_t stored_size(Type type) {
    return (bits_stored(type) + CHAR_BIT - 1) / CHAR_BIT;
}

// What a store of so many bits puts above them. It may be anything, but is always the same, so a
// load can tell from it that the bytes were stored with another type. Back ends write zeros.
static Value filling(Importer *importer, uint32_t bits) {
    Graph *graph = importer->graph;
    const uint32_t spare = CHAR_BIT - bits % CHAR_BIT;
    if (importer->interface->is_concrete)
        return (Value){graph, graph_const(graph, type_int(bits + spare), 0)};
    g_autofree char *key = g_strdup_printf("filling %u", bits);
    const Value own = {graph, shared_input(importer, key, NULL, type_int(spare), FLAG_NOUNDEF)};
    suppose(importer, is_zero(own).id, PADDED);
    return shift_left(resize(own, bits + spare), bits);
}

static bool stores_bits(Function *function, uint32_t bits) {
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block)) {
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at;
             at = LLVMGetNextInstruction(at)) {
            Type type;
            if (LLVMIsAStoreInst(at) && type_from_llvm(LLVMTypeOf(LLVMGetOperand(at, 0)), &type) &&
                bits_stored(type) == bits)
                return true;
        }
    }
    return false;
}

// A target that stores the value as another type may pick the filling.
static TermId filled_up(Importer *importer, TermId value, uint32_t bits) {
    Function *target = importer->interface->functions[SIDE_TARGET];
    if (importer->side == SIDE_SOURCE && target && !importer->interface->is_concrete &&
        !importer->interface->pair->doubt && !stores_bits(target, bits))
        doubt(importer, "the two differ unless the bits that fill up a stored i%u allow it", bits);
    const Value above = filling(importer, bits);
    const Value packed = {above.graph, reinterpret(importer, value, type_int(bits))};
    return bit_or(resize(packed, width_of(above)), above).id;
}

static TermId without_filling(Importer *importer, TermId bytes, uint32_t bits) {
    const Value above = filling(importer, bits);
    const Value whole = bit_xor(
        (Value){above.graph, reinterpret(importer, bytes, type_int(width_of(above)))}, above);
    const Value is_as_stored = is_zero(shift_right(whole, bits));
    suppose(importer, or_if_poison(is_as_stored, like(is_as_stored, 1)).id, PADDED);
    return graph_add(above.graph, (Term){.op = OP_TRUNC,
                                         .type = type_int(bits),
                                         .flags = FLAG_NUW,
                                         .arity = 1,
                                         .operands = {whole.id}});
}

// ---- Pointers

static Value any_provenance(Importer *importer, Value address) {
    g_autofree char *key = g_strdup_printf("provenance %u", address.id);
    const Value any = {address.graph,
                       shared_input(importer, key, NULL, address_type(importer), FLAG_NOUNDEF)};
    return pick(is_zero(address), like(any, 0), any);
}

TermId pointer_from_number(Importer *importer, TermId address) {
    return pointer_from(importer, address,
                        any_provenance(importer, (Value){importer->graph, address}).id);
}

// Bytes that were stored as a number get any provenance.
static TermId pointer_from_bytes(Importer *importer, TermId bytes, TermId provenances) {
    Graph *graph = importer->graph;
    const Value address = {graph, reinterpret(importer, bytes, address_type(importer))};
    const Value first = {graph, graph_extract(graph, provenances, 0)};
    Value is_whole = sized(first, 1, 1);
    for (uint32_t i = 1; i < graph_type(graph, bytes).lanes; i++)
        is_whole =
            bit_and(is_whole, equal(first, (Value){graph, graph_extract(graph, provenances, i)}));
    suppose(importer, or_if_poison(is_whole, or_if_poison(is_zero(address), like(is_whole, 1))).id,
            PUNNED);
    return pointer_from(importer, address.id,
                        or_if_poison(first, any_provenance(importer, address)).id);
}

TermId value_provenances(Importer *importer, TermId value) {
    Graph *graph = importer->graph;
    const Type type = graph_type(graph, value);
    const uint32_t bits = address_type(importer).bits;
    if (type.kind != TYPE_POINTER)
        return NO_TERM;
    const TermId own =
        type.lanes ? address_of(importer,
                                graph_binary(graph, OP_LSHR, value, graph_const(graph, type, bits)))
                   : provenance_of(importer, value);
    return graph_unary(graph, OP_SPREAD, type_vector(stored_size(type), bits), own);
}

// ---- Any value

TermId value_bytes(Importer *importer, TermId value) {
    const Type type = graph_type(importer->graph, value);
    if (type.kind == TYPE_POINTER)
        value = address_of(importer, value);
    if (bits_stored(type) % CHAR_BIT)
        value = filled_up(importer, value, bits_stored(type));
    return reinterpret(importer, value, type_vector(stored_size(type), CHAR_BIT));
}

TermId value_from_bytes(Importer *importer, Type type, TermId bytes, TermId provenances) {
    Graph *graph = importer->graph;
    if (bits_stored(type) % CHAR_BIT)
        return reinterpret(importer, without_filling(importer, bytes, bits_stored(type)), type);
    if (type.kind != TYPE_POINTER)
        return reinterpret(importer, bytes, type);
    if (type.lanes == 0)
        return pointer_from_bytes(importer, bytes, provenances);
    const uint32_t size = stored_size(type_lane(type));
    TermId vector = graph_leaf(graph, OP_POISON, type, 0);
    for (uint32_t lane = 0; lane < type.lanes; lane++) {
        const TermId own = lanes_from(graph, bytes, lane * size, size);
        vector = graph_insert(
            graph, vector,
            pointer_from_bytes(importer, own, lanes_from(graph, provenances, lane * size, size)),
            lane);
    }
    return vector;
}

// Returns the place after the last that it fills in.
static uint32_t *add_offsets(LLVMTargetDataRef layout, LLVMTypeRef type, uint64_t start,
                             uint32_t *offsets) {
    switch (LLVMGetTypeKind(type)) {
    case LLVMStructTypeKind:
        for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
            offsets = add_offsets(layout, LLVMStructGetTypeAtIndex(type, i),
                                  start + LLVMOffsetOfElement(layout, type, i), offsets);
        return offsets;
    case LLVMArrayTypeKind:
        for (uint64_t i = 0; i < LLVMGetArrayLength2(type); i++)
            offsets = add_offsets(layout, LLVMGetElementType(type),
                                  start + i * LLVMABISizeOfType(layout, LLVMGetElementType(type)),
                                  offsets);
        return offsets;
    default:
        *offsets = (uint32_t)start;
        return offsets + 1;
    }
}

void field_offsets(LLVMTargetDataRef layout, LLVMTypeRef type, uint32_t offsets[MAX_FIELDS]) {
    add_offsets(layout, type, 0, offsets);
}
