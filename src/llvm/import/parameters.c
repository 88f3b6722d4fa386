#include "llvm/import/parameters.h"

#include "ir/value.h"
#include "llvm/import/basis.h"
#include "llvm/import/captures.h"
#include "llvm/import/heap.h"
#include "llvm/import/initializes.h"

static bool has(const Importer *importer, unsigned position, const char *attribute) {
    return attribute_at(importer->function, position + 1, attribute) != NULL;
}

static bool source_has(const Importer *importer, unsigned position, const char *attribute) {
    return attribute_at(importer->interface->functions[SIDE_SOURCE], position + 1, attribute);
}

// ---- Promises

static bool returns_fresh_blocks(Importer *importer) {
    bool are_fresh = true;
    for (LLVMValueRef at = function_next_instruction(importer->function, NULL); at;
         at = function_next_instruction(importer->function, at)) {
        g_autoptr(GPtrArray) origins =
            LLVMIsAReturnInst(at) ? pointer_origins(LLVMGetOperand(at, 0)) : NULL;
        for (guint i = 0; origins && i < origins->len; i++) {
            LLVMValueRef origin = origins->pdata[i];
            are_fresh &=
                LLVMIsUndef(origin) || LLVMIsAConstantPointerNull(origin) ||
                (is_fresh_result(importer, origin) && !provenance_is_captured(importer, origin));
        }
    }
    return are_fresh;
}

// Whether it is plain to see that it is kept, or the accesses are held to it. A callee can break
// most of these by way of another pointer.
static bool is_checked(Importer *importer, const Promise *promise) {
    Function *function = importer->function;
    if (promise->index == FUNCTION_INDEX)
        return false;
    if (promise->index == LLVMAttributeReturnIndex)
        return g_str_equal(promise->name, "noalias") && returns_fresh_blocks(importer);
    const unsigned position = promise->index - 1;
    if (g_str_equal(promise->name, "initializes"))
        return parameter_is_initialized(function, position);
    if (function_makes_calls(function))
        return false;
    if (g_str_equal(promise->name, "noalias") || g_str_equal(promise->name, "dead_on_unwind"))
        return true;
    if (!source_has(importer, position, promise->name) ||
        pointer_escapes(LLVMGetParam(function, position), false))
        return false;
    Function *source = importer->interface->functions[SIDE_SOURCE];
    return g_str_equal(promise->name, "dead_on_return") ||
           (g_str_equal(promise->name, "writable") &&
            promise->value <= parameter_dereferenceable_size(source, position));
}

// The others on a parameter's uses are held against each access and each call.
static void require_own_uses(Importer *importer, unsigned position) {
    const Uses stated = uses_stated(importer->function, position + 1);
    LLVMValueRef parameter = LLVMGetParam(importer->function, position);
    const unsigned forbidden = ~(unsigned)stated & USE_CAPTURES;
    if (forbidden && captures_of(importer, parameter) & forbidden)
        require_promise(importer, &(Promise){"captures", forbidden, position + 1, true});
    if (!(stated & USE_FREES) && function_makes_calls(importer->function) &&
        deeds_stated(importer->function) & DEED_FREES)
        require_promise(importer, &(Promise){"nofree", 0, position + 1, true});
}

static void tag_parameters(Importer *importer) {
    choose_tags(importer);
    for (unsigned i = 0; i < LLVMCountParams(importer->function); i++) {
        LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(importer->function, i));
        const Fields shape = fields_filled(importer, type, OP_POISON);
        if (LLVMGetTypeKind(type) == LLVMPointerTypeKind && !is_refused(importer))
            assume_tags(importer, parameter_input(importer, i, 0, &shape),
                        parameter_tag(importer, i));
    }
}

// A target that shows the same pointers, with the same tags, keeps the promises that the source
// does.
void require_own_promises(Importer *importer) {
    Function *function = importer->function;
    if (importer->side == SIDE_SOURCE)
        tag_parameters(importer);
    g_autoptr(GArray) promises = g_array_new(FALSE, FALSE, sizeof(Promise));
    for (LLVMAttributeIndex index = FUNCTION_INDEX; index != LLVMCountParams(function) + 1; index++)
        list_promises(function, index, promises);
    for (guint i = 0; i < promises->len && !is_refused(importer); i++) {
        Promise promise = g_array_index(promises, Promise, i);
        if (g_str_equal(promise.name, "writable"))
            promise.value = parameter_dereferenceable_size(function, promise.index - 1);
        if (is_checked(importer, &promise))
            continue;
        if (importer->side == SIDE_TARGET && g_str_equal(promise.name, "initializes"))
            refuse(importer, "a path that may not write what the attribute initializes names");
        if (promise.index != FUNCTION_INDEX && promise.index != LLVMAttributeReturnIndex &&
            !g_str_equal(promise.name, "writable"))
            promise.licenses &= LLVMGetFirstUse(LLVMGetParam(function, promise.index - 1)) != NULL;
        require_promise(importer, &promise);
    }
    for (unsigned i = 0; i < LLVMCountParams(function) && !is_refused(importer); i++)
        require_own_uses(importer, i);
}

// ---- On entry

// The function works on a local, which starts as a copy of what the caller points to.
static TermId copy_of(Importer *importer, unsigned position, TermId original) {
    LLVMValueRef parameter = LLVMGetParam(importer->function, position);
    const TermId copy = import_alloca(importer, parameter);
    const uint64_t size = dereferenceable_size(importer->function, position + 1, "byval");
    if (size == 0 || is_refused(importer))
        return copy;
    const Request first = {
        .name = name_of(importer, parameter), .address = original, .mask = NO_TERM, .alignment = 1};
    const Request from = request_of_length(
        importer, first, graph_const(importer->graph, address_type(importer), size));
    Request to = from;
    to.pointer = parameter;
    to.address = copy;
    copy_block(importer, &to, &from, false);
    return copy;
}

// Its bytes count as written, so the target may write them too.
static void claim_bytes(Importer *importer, unsigned position, TermId pointer) {
    Graph *graph = importer->graph;
    const uint64_t size = parameter_dereferenceable_size(importer->function, position);
    const Location at = locate(importer, pointer);
    if (size == 0)
        return;
    require(
        importer,
        negation(importer, object_at(importer, at,
                                     name_of(importer, LLVMGetParam(importer->function, position)))
                               .is_constant));
    const Entry claim = {.at = at,
                         .path = here(importer),
                         .planes = {[PLANE_WRITTEN] = all_of(importer, 1, true)},
                         .is_range = true,
                         .only_claims = true,
                         .length = graph_const(graph, address_type(importer), size)};
    g_array_append_val(importer->log, claim);
}

Fields import_parameter(Importer *importer, unsigned position, Fields given) {
    const Fields value = apply_attributes(importer, importer->function, NULL, position + 1, given);
    if (is_refused(importer))
        return value;
    if (has(importer, position, "byval"))
        return one_field(copy_of(importer, position, value.at[0]));
    if (has(importer, position, "writable") && importer->side == SIDE_SOURCE)
        claim_bytes(importer, position, value.at[0]);
    return value;
}

// ---- On return

static void poison_writes(Importer *importer, LLVMValueRef parameter) {
    const guint end = importer->log->len;
    for (guint i = 0; i < end; i++) {
        Entry write = g_array_index(importer->log, Entry, i);
        if (!write.writes || write.size == 0 || write.origin != parameter ||
            region_at(importer, write.at))
            continue;
        write.has_value = false;
        write.copied = 0;
        access_write(importer, write,
                     graph_leaf(importer->graph, OP_POISON, type_vector(write.size, CHAR_BIT), 0),
                     NO_TERM);
    }
}

static void require_uncaptured(Importer *importer, unsigned position, TermId result) {
    const Type type = graph_type(importer->graph, result);
    const uint64_t tag = parameter_tag(importer, position);
    if (!tag || type.kind != TYPE_POINTER || type.lanes || anchored(importer, result) == NO_TERM ||
        !(captures_of(importer, LLVMGetParam(importer->function, position)) & CAPTURE_PROVENANCE))
        return;
    const Value tags = {importer->graph, tags_of(importer, result)};
    require(importer, is_zero(bit_and(tags, like(tags, tag))).id);
}

// Poison stands for any value. A target that refines a source with the attribute may have it too.
static void require_returned(Importer *importer, unsigned position, Fields result) {
    Graph *graph = importer->graph;
    const Fields given = import_fields(importer, LLVMGetParam(importer->function, position));
    if (importer->side == SIDE_TARGET && source_has(importer, position, "returned"))
        return;
    for (uint32_t i = 0; i < result.count && !is_refused(importer); i++) {
        if (result.at[i] == given.at[i])
            continue;
        const TermId argument = anchored(importer, given.at[i]);
        const TermId value = anchored(importer, result.at[i]);
        if (value == NO_TERM || graph_has_op(graph, value, OP_UNDEF)) {
            refuse(importer, "the attribute returned");
            return;
        }
        const TermId is_same = graph_binary(
            graph, OP_EQ, graph_cast(graph, OP_BITCAST, graph_type(graph, value), argument), value);
        const TermId always = graph_const(graph, graph_type(graph, is_same), 1);
        require(importer, graph_binary(graph, OP_THAW, is_same, always));
    }
}

Fields leave_function(Importer *importer, Fields result) {
    for (unsigned i = 0; i < LLVMCountParams(importer->function) && !is_refused(importer); i++) {
        if (has(importer, i, "dead_on_return"))
            poison_writes(importer, LLVMGetParam(importer->function, i));
        if (has(importer, i, "returned"))
            require_returned(importer, i, result);
        for (uint32_t field = 0;
             field < result.count && is_uncaptured_at(importer->function, i + 1); field++)
            require_uncaptured(importer, i, result.at[field]);
    }
    // The frame is gone by then.
    if (attribute_at(importer->function, LLVMAttributeReturnIndex, "dereferenceable") &&
        !is_refused(importer))
        require(importer,
                negation(importer, is_in_local(importer, locate(importer, result.at[0]), false)));
    return apply_attributes(importer, importer->function, NULL, LLVMAttributeReturnIndex, result);
}
