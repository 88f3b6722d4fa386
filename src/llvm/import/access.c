// Loads and stores, plain and masked.
#include "llvm/import/layout.h"

#include "ir/value.h"
#include "llvm/import/aligned.h"
#include "llvm/import/match.h"

Request request_at(Importer *importer, LLVMValueRef instruction, unsigned position, uint32_t size) {
    Request request = {.instruction = instruction,
                       .pointer = LLVMGetOperand(instruction, position),
                       .size = size,
                       .mask = NO_TERM,
                       .alignment = 1};
    Fields address = import_fields(importer, request.pointer);
    if (LLVMIsACallInst(instruction))
        address = apply_attributes(importer, instruction, NULL, position + 1, address);
    request.address = match_use(importer, USE_ADDRESS, address.at[0], NO_TERM);
    return request;
}

static Request request_sized(Importer *importer, LLVMValueRef instruction, unsigned position,
                             uint64_t size) {
    if (size > MAX_LANES)
        refuse(importer, "an access of more than %d bytes", MAX_LANES);
    return request_at(importer, instruction, position, (uint32_t)size);
}

Request request_for(Importer *importer, LLVMValueRef instruction, unsigned position, Type type) {
    const bool is_call = LLVMIsACallInst(instruction);
    if (is_call && type.bits % CHAR_BIT)
        refuse(importer, "a masked access of parts of bytes");
    if (is_call && is_big_endian(importer) &&
        !g_str_has_prefix(intrinsic_called(instruction), "masked."))
        refuse(importer, "an intrinsic of a machine on big-endian memory");
    return request_sized(importer, instruction, position, stored_size(type));
}

TermId load_value(Importer *importer, const Request *request, Type type) {
    const Entry access = access_begin(importer, request, false);
    const TermId stored =
        request->is_volatile ? NO_TERM : access_forwarded(importer, &access, type);
    if (stored != NO_TERM)
        return stored;
    const TermId bytes = access_read(importer, &access, PLANE_DATA);
    if (request->is_volatile)
        return import_volatile(importer, request->address, bytes, &type);
    return value_from_bytes(
        importer, type, bytes,
        type.kind == TYPE_POINTER ? access_read(importer, &access, PLANE_PROVENANCE) : NO_TERM);
}

void store_value(Importer *importer, const Request *request, TermId value) {
    value = match_use(importer, USE_VALUE, value, request->address);
    Entry access = access_begin(importer, request, true);
    access.has_value = !access.is_masked;
    access.value = value;
    const TermId bytes = value_bytes(importer, value);
    access_write(importer, access, bytes, value_provenances(importer, value));
    if (request->is_volatile)
        import_volatile(importer, request->address, value, NULL);
    else
        join_stores_as_in_source(importer);
}

TermId import_argument(Importer *importer, LLVMValueRef instruction, unsigned position) {
    const Fields value = import_fields(importer, LLVMGetOperand(instruction, position));
    return (LLVMIsACallInst(instruction)
                ? apply_attributes(importer, instruction, NULL, position + 1, value)
                : value)
        .at[0];
}

TermId import_mask(Importer *importer, LLVMValueRef call, unsigned position) {
    LLVMValueRef mask = LLVMGetOperand(call, position);
    const TermId lanes = import_argument(importer, call, position);
    return !is_refused(importer) && LLVMIsConstant(mask) && !mask_is_defined(mask)
               ? refuse(importer, "a mask with an undef or poison lane")
               : lanes;
}

// ---- Aggregates, each of which is one access with its padding

static Fields load_fields(Importer *importer, const Request *request, Fields fields,
                          const uint32_t *offsets) {
    Graph *graph = importer->graph;
    const Entry access = access_begin(importer, request, false);
    const TermId bytes = access_read(importer, &access, PLANE_DATA);
    for (uint32_t i = 0; i < fields.count; i++) {
        const Type type = graph_type(graph, fields.at[i]);
        const uint32_t size = stored_size(type);
        const TermId provenances =
            type.kind == TYPE_POINTER
                ? lanes_from(graph, access_read(importer, &access, PLANE_PROVENANCE), offsets[i],
                             size)
                : NO_TERM;
        fields.at[i] = apply_load_metadata(
            importer, request->instruction,
            value_from_bytes(importer, type, lanes_from(graph, bytes, offsets[i], size),
                             provenances));
    }
    return fields;
}

static void store_fields(Importer *importer, const Request *request, Fields fields,
                         const uint32_t *offsets) {
    Graph *graph = importer->graph;
    const Entry access = access_begin(importer, request, true);
    const TermId none =
        graph_leaf(graph, OP_POISON, type_vector(access.size, address_type(importer).bits), 0);
    TermId bytes = graph_leaf(graph, OP_UNDEF, type_vector(access.size, CHAR_BIT), 0);
    TermId provenances = none;
    for (uint32_t i = 0; i < fields.count; i++) {
        bytes = with_lanes(graph, bytes, value_bytes(importer, fields.at[i]), offsets[i]);
        if (graph_type(graph, fields.at[i]).kind == TYPE_POINTER)
            provenances = with_lanes(graph, provenances, value_provenances(importer, fields.at[i]),
                                     offsets[i]);
    }
    access_write(importer, access, bytes, provenances == none ? NO_TERM : provenances);
}

static Fields import_aggregate_access(Importer *importer, const Access *access) {
    LLVMTargetDataRef layout = layout_around(access->instruction);
    const Fields fields = access->writes ? import_fields(importer, access->value)
                                         : fields_filled(importer, access->type, OP_POISON);
    if (LLVMGetVolatile(access->instruction) || !type_size_in(layout, access->type, &(uint64_t){0}))
        refuse_instruction(importer, access->instruction);
    if (is_refused(importer))
        return (Fields){0};
    Request request = request_sized(importer, access->instruction, access->writes,
                                    LLVMStoreSizeOfType(layout, access->type));
    request.alignment = access->alignment;
    uint32_t offsets[MAX_FIELDS];
    field_offsets(layout, access->type, offsets);
    if (request.size == 0 && !is_refused(importer))
        require_settled(importer, request.address);
    if (request.size == 0 || is_refused(importer))
        return (Fields){0};
    if (!access->writes)
        return load_fields(importer, &request, fields, offsets);
    store_fields(importer, &request, use_whole(importer, fields, false), offsets);
    return (Fields){0};
}

// ---- Any access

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
    const LLVMTypeKind kind = LLVMGetTypeKind(access->type);
    if (kind == LLVMStructTypeKind || kind == LLVMArrayTypeKind)
        return import_aggregate_access(importer, access);
    const Type type = import_type(importer, access->type);
    // Such a vector takes vscale times a whole number of bytes, which its lanes do not fill.
    if (kind == LLVMScalableVectorTypeKind &&
        LLVMGetVectorSize(access->type) * type.bits % CHAR_BIT)
        refuse_instruction(importer, instruction);
    Request request = request_for(importer, instruction, access->writes, type);
    const TermId value =
        access->value ? import_argument(importer, instruction, access->writes ? 0 : 2) : NO_TERM;
    if (access->mask)
        request.mask = import_mask(importer, instruction, 1U + access->writes);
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
    if (access_decode(instruction, &access)) {
        if (!import_aligned_access(importer, &access, result))
            *result = import_load_or_store(importer, &access);
    } else if (g_strv_contains(MOVES, name))
        import_block_move(importer, instruction, name);
    else if (g_str_has_prefix(name, "lifetime."))
        import_lifetime(importer, instruction, g_str_equal(name, "lifetime.end"));
    else if (g_str_equal(name, "stacksave") || g_str_equal(name, "stackrestore"))
        *result = import_stack_event(importer, instruction);
    else if (!import_sparse_access(importer, instruction, result) &&
             !import_machine_access(importer, instruction, result))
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
