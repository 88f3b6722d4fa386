// Loads and stores, plain and masked.
#include "llvm/import/memory.h"

#include "ir/value.h"
#include "llvm/import/match.h"

static const char PUNNED[] = "the two differ only if a pointer is loaded from bytes that are not "
                             "all of one pointer, and that is not modelled";

Request request_at(Importer *importer, LLVMValueRef instruction, unsigned position, uint32_t size) {
    Request request = {.instruction = instruction,
                       .pointer = LLVMGetOperand(instruction, position),
                       .size = size,
                       .mask = NO_TERM,
                       .alignment = 1};
    Fields address = import_fields(importer, request.pointer);
    if (LLVMByteOrder(layout_around(instruction)) == LLVMBigEndian)
        refuse(importer, "big-endian memory");
    if (LLVMIsACallInst(instruction))
        address = apply_attributes(importer, instruction, NULL, position + 1, address);
    request.address = match_use(importer, USE_ADDRESS, address.at[0], NO_TERM);
    return request;
}

Request request_for(Importer *importer, LLVMValueRef instruction, unsigned position, Type type) {
    const uint32_t size = type_byte_count(type) / (type.kind == TYPE_POINTER ? 2 : 1);
    if (type.bits % CHAR_BIT || size > MAX_LANES || (type.kind == TYPE_POINTER && type.lanes))
        refuse(importer,
               "an access of more than %d bytes, of parts of bytes, or of a vector of pointers",
               MAX_LANES);
    return request_at(importer, instruction, position, size);
}

// Bytes that were stored as a number get any provenance, unless they are all zero.
static TermId load_pointer(Importer *importer, const Entry *access, TermId bytes) {
    Graph *graph = importer->graph;
    const Value address = {graph, graph_unary(graph, OP_BITCAST, address_type(importer), bytes)};
    const TermId provenances = access_read(importer, access, PLANE_PROVENANCE);
    const Value first = {graph, graph_extract(graph, provenances, 0)};
    Value is_whole = sized(first, 1, 1);
    for (uint32_t i = 1; i < access->size; i++)
        is_whole =
            bit_and(is_whole, equal(first, (Value){graph, graph_extract(graph, provenances, i)}));
    suppose(importer, or_if_poison(is_whole, or_if_poison(is_zero(address), like(is_whole, 1))).id,
            PUNNED);
    g_autofree char *key = g_strdup_printf("provenance %u", address.id);
    const Value any = {graph,
                       shared_input(importer, key, NULL, address_type(importer), FLAG_NOUNDEF)};
    return pointer_from(importer, address.id,
                        or_if_poison(first, pick(is_zero(address), like(any, 0), any)).id);
}

TermId load_value(Importer *importer, const Request *request, Type type) {
    Graph *graph = importer->graph;
    const Entry access = access_begin(importer, request, false);
    const TermId stored =
        request->is_volatile ? NO_TERM : access_forwarded(importer, &access, type);
    if (stored != NO_TERM)
        return stored;
    const TermId bytes = access_read(importer, &access, PLANE_DATA);
    if (request->is_volatile)
        return import_volatile(importer, request->address, bytes, &type);
    return type.kind == TYPE_POINTER ? load_pointer(importer, &access, bytes)
                                     : graph_cast(graph, OP_BITCAST, type, bytes);
}

void store_value(Importer *importer, const Request *request, TermId value) {
    Graph *graph = importer->graph;
    const bool is_pointer = graph_type(graph, value).kind == TYPE_POINTER;
    value = match_use(importer, USE_VALUE, value, request->address);
    Entry access = access_begin(importer, request, true);
    access.has_value = !access.is_masked;
    access.value = value;
    access_write(importer, access,
                 bytes_of(graph, is_pointer ? address_of(importer, value) : value),
                 is_pointer ? graph_unary(graph, OP_SPREAD,
                                          type_vector(access.size, address_type(importer).bits),
                                          provenance_of(importer, value))
                            : NO_TERM);
    if (request->is_volatile)
        import_volatile(importer, request->address, value, NULL);
}

TermId import_argument(Importer *importer, LLVMValueRef instruction, unsigned position) {
    const Fields value = import_fields(importer, LLVMGetOperand(instruction, position));
    return (LLVMIsACallInst(instruction)
                ? apply_attributes(importer, instruction, NULL, position + 1, value)
                : value)
        .at[0];
}

// It holds even if no lane is on, as LLVM's own folds take for granted.
static void require_stated_alignment(Importer *importer, const Access *access) {
    const Value address = {importer->graph,
                           address_of(importer, import_fields(importer, access->pointer).at[0])};
    if (access->alignment > 1)
        require(importer,
                or_if_poison(is_zero(bit_and(address, like(address, access->alignment - 1))),
                             sized(address, 1, 1))
                    .id);
}

static Fields import_load_or_store(Importer *importer, const Access *access) {
    LLVMValueRef instruction = access->instruction;
    const Type type = import_type(importer, access->type);
    Request request = request_for(importer, instruction, access->writes, type);
    const TermId value =
        access->value ? import_argument(importer, instruction, access->writes ? 0 : 2) : NO_TERM;
    if (access->mask)
        request.mask = import_argument(importer, instruction, 1U + access->writes);
    if (access->mask && LLVMIsConstant(access->mask) && !mask_is_defined(access->mask))
        refuse(importer, "a mask with an undef or poison lane");
    request.alignment = access->mask ? 1 : access->alignment; // A call's is an attribute.
    request.is_volatile = !access->mask && LLVMGetVolatile(instruction);
    if (is_refused(importer))
        return one_field(truth(importer, false));
    if (access->mask)
        require_stated_alignment(importer, access);
    if (access->writes) {
        store_value(importer, &request, value);
        return (Fields){0};
    }
    const TermId loaded = load_value(importer, &request, type);
    return one_field(access->mask ? graph_select(importer->graph, request.mask, loaded, value)
                                  : apply_load_metadata(importer, instruction, loaded));
}

bool import_access(Importer *importer, LLVMValueRef instruction, Fields *result) {
    static const char *const MOVES[] = {"memset",        "memset.inline", "memcpy",
                                        "memcpy.inline", "memmove",       NULL};
    const char *name = intrinsic_called(instruction);
    Access access;
    *result = (Fields){0};
    if (access_decode(instruction, &access))
        *result = import_load_or_store(importer, &access);
    else if (g_strv_contains(MOVES, name))
        import_block_move(importer, instruction, name);
    else if (g_str_has_prefix(name, "lifetime."))
        import_lifetime(importer, instruction, g_str_equal(name, "lifetime.end"));
    else if (g_str_equal(name, "stacksave") || g_str_equal(name, "stackrestore"))
        *result = import_stack_event(importer, instruction);
    else if (!import_machine_access(importer, instruction, result))
        return false;
    if (!LLVMIsACallInst(instruction))
        return true;
    check_call_promises(importer, instruction);
    if (attribute_at(instruction, FUNCTION_INDEX, "noreturn") ||
        attribute_at(instruction, FUNCTION_INDEX, "nocreateundeforpoison"))
        refuse_instruction(importer, instruction);
    if (!is_refused(importer))
        *result = apply_attributes(importer, instruction, NULL, LLVMAttributeReturnIndex,
                                   apply_fast_math(importer, instruction, *result));
    return true;
}
