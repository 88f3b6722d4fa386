#include "llvm/import/limits.h"

#include "ir/value.h"
#include "llvm/import/basis.h"
#include "llvm/import/conduct.h"
#include "llvm/import/linkage.h"
#include "llvm/import/locals.h"

static void forbid_if(Importer *importer, const Entry *access, TermId condition) {
    const TermId none = all_of(importer, access->size, false);
    if (condition != truth(importer, false))
        require(importer, graph_binary(importer->graph, OP_EQ,
                                       when(importer, condition, access->enabled, none), none));
}

// A read that `memory` or `writeonly` does not allow gives poison, unless it is of a constant or,
// where writes are allowed, of what the function has written. The source is given the bytes.
static void hide_if(Importer *importer, Entry *read, TermId condition, bool may_write) {
    Graph *graph = importer->graph;
    const TermId none = all_of(importer, read->size, false);
    if (read->is_range)
        refuse(importer, "a long read that an attribute may forbid");
    TermId is_hidden = may_write ? graph_binary(graph, OP_EQ,
                                                read_before(importer, read, PLANE_WRITTEN,
                                                            importer->log->len, read->path),
                                                none)
                                 : all_of(importer, read->size, true);
    is_hidden = when(importer, condition, is_hidden, none);
    if (importer->side == SIDE_SOURCE || (may_write && function_makes_calls(importer->function)))
        suppose(importer,
                graph_unary(graph, OP_ALL, TYPE_BOOL, graph_binary(graph, OP_EQ, is_hidden, none)),
                "the two differ only where a read breaks an attribute");
    is_hidden =
        when(importer, object_at(importer, read->at, read->name).is_constant, none, is_hidden);
    if (importer->side == SIDE_TARGET)
        read->unreadable =
            read->unreadable ? graph_binary(graph, OP_OR, read->unreadable, is_hidden) : is_hidden;
}

static void check_parameter(Importer *importer, unsigned position, const GPtrArray *origins,
                            Entry *access) {
    Function *function = importer->function;
    const bool is_forbidden = attribute_at(function, position + 1, "readnone") ||
                              (access->writes && attribute_at(function, position + 1, "readonly"));
    const bool is_hidden = !access->writes && attribute_at(function, position + 1, "writeonly");
    const bool is_noalias = attribute_at(function, position + 1, "noalias");
    if (!is_forbidden && !is_hidden && !is_noalias)
        return;
    const TermId is_based = is_based_on(importer, access->at.root, origins, position);
    if (is_based == truth(importer, false))
        return;
    if (is_forbidden)
        forbid_if(importer, access, is_based);
    if (is_hidden)
        hide_if(importer, access, is_based, true);
    if (is_noalias && is_based == truth(importer, true))
        access->noalias = LLVMGetParam(function, position);
    else if (is_noalias)
        access->may_be_noalias = true;
}

// Where it is not plain to see what the two are based on, their tags tell.
static void require_tags_apart(Importer *importer, const Entry *access) {
    uint64_t mask = 0;
    for (unsigned i = 0; i < LLVMCountParams(importer->function); i++)
        mask |= attribute_at(importer->function, i + 1, "noalias") ? parameter_tag(importer, i) : 0;
    for (guint i = 0; mask && !importer->interface->pairing && i < importer->log->len; i++) {
        const Entry earlier = g_array_index(importer->log, Entry, i);
        if (earlier.size == 0 || (!earlier.writes && !access->writes) ||
            (!earlier.may_be_noalias && !access->may_be_noalias) ||
            earlier.at.root == access->at.root || entries_are_apart(&earlier, access))
            continue;
        const Value difference =
            bit_xor((Value){importer->graph, tags_of(importer, earlier.at.root)},
                    (Value){importer->graph, tags_of(importer, access->at.root)});
        require_apart(importer, access, &earlier,
                      is_zero(bit_and(difference, like(difference, mask))).id);
    }
}

static bool has_open_locals(const Importer *importer) {
    const GPtrArray *locals = importer->interface->locals;
    for (guint i = 0; i < locals->len; i++)
        if (!((const Local *)locals->pdata[i])->is_region)
            return true;
    return false;
}

static Permission permission_for(const Importer *importer, LLVMValueRef origin, Deeds allowed,
                                 unsigned access) {
    const bool to_arguments = allowed & deeds_in(MEMORY_ARGUMENT, access);
    const bool to_errno = allowed & deeds_in(MEMORY_ERRNO, access);
    const bool to_other = allowed & deeds_in(MEMORY_OTHER, access);
    if (g_str_equal(intrinsic_called(origin), "threadlocal.address"))
        origin = LLVMGetOperand(origin, 0);
    if (LLVMIsAAllocaInst(origin) || LLVMIsUndef(origin) || variable_is_constant(origin))
        return PERMISSION_GRANTED;
    if (LLVMIsAArgument(origin))
        return to_arguments ? PERMISSION_GRANTED : PERMISSION_DENIED;
    // A block that is yet to be handed out is inaccessible to others.
    if (LLVMIsACallInst(origin) &&
        (local_of(importer, origin) || g_ptr_array_find(importer->blocks, origin, NULL)))
        return to_other || allowed & deeds_in(MEMORY_INACCESSIBLE, access) ? PERMISSION_GRANTED
                                                                           : PERMISSION_UNSURE;
    if (to_other && to_errno && (to_arguments || LLVMIsAConstant(origin)))
        return PERMISSION_GRANTED;
    const bool may_be_own =
        !LLVMIsAConstant(origin) && (allowed & (access * DEED_READS) || has_open_locals(importer));
    return to_other || to_errno || may_be_own ? PERMISSION_UNSURE : PERMISSION_DENIED;
}

Permission permission_at(Importer *importer, LLVMValueRef pointer, unsigned access) {
    const Deeds allowed = deeds_stated(importer->function);
    if (!(~allowed & deeds_in_sight(access)))
        return PERMISSION_GRANTED;
    g_autoptr(GPtrArray) origins = pointer_origins(pointer);
    const Permission first = origins->len
                                 ? permission_for(importer, origins->pdata[0], allowed, access)
                                 : PERMISSION_GRANTED;
    for (guint i = 1; i < origins->len; i++)
        if (permission_for(importer, origins->pdata[i], allowed, access) != first)
            return PERMISSION_UNSURE;
    return first;
}

static void check_memory(Importer *importer, LLVMValueRef pointer, Entry *access) {
    const Permission permission =
        permission_at(importer, pointer, access->writes ? MAY_WRITE : MAY_READ);
    if (permission == PERMISSION_UNSURE)
        refuse(importer, "an access that the attribute memory may forbid");
    else if (permission == PERMISSION_DENIED && access->writes)
        forbid_if(importer, access, truth(importer, true));
    else if (permission == PERMISSION_DENIED)
        hide_if(importer, access, truth(importer, true),
                permission_at(importer, pointer, MAY_WRITE) != PERMISSION_DENIED);
}

// It is the source's attributes that say so.
static uint64_t lasting_size(const Importer *importer, LLVMValueRef origin) {
    Function *source = importer->interface->functions[SIDE_SOURCE];
    if (!LLVMIsAArgument(origin))
        return 0;
    const unsigned position = parameter_position(origin);
    return MAX(parameter_dereferenceable_size(source, position),
               dereferenceable_size(source, position + 1, "dereferenceable_or_null"));
}

// LLVM takes a dereferenceable parameter to stay so, even if a call frees it.
bool is_always_readable(Importer *importer, const Entry *access) {
    const uint64_t size =
        access->writes || access->is_range ? 0 : lasting_size(importer, access->origin);
    return size >= access->size && access->at.offset <= size - access->size &&
           access->at.base == locate(importer, access->at.root).base;
}

void check_limits(Importer *importer, const Request *request, Entry *access) {
    g_autoptr(GPtrArray) origins = pointer_origins(request->pointer);
    for (unsigned i = 0; i < LLVMCountParams(importer->function); i++)
        check_parameter(importer, i, origins, access);
    require_tags_apart(importer, access);
    check_memory(importer, request->pointer, access);
    for (guint i = 0; i < origins->len && importer->event_count > 0; i++)
        if (lasting_size(importer, origins->pdata[i]) > 0)
            suppose(importer,
                    negation(importer, object_at(importer, access->at, access->name).is_dead),
                    "the two differ only if a call frees a dereferenceable parameter");
    for (guint i = 0; i < origins->len; i++)
        if (g_hash_table_contains(importer->interface->bounded, origins->pdata[i]))
            refuse(importer, "an access that inrange may forbid");
    check_tags(importer, request->instruction, access);
}

// One that only may be based on a noalias parameter is based on none that lacks a tag.
static bool have_other_bases(const Entry *a, const Entry *b) {
    const Entry *sure = a->may_be_noalias ? b : a;
    return a->may_be_noalias || b->may_be_noalias
               ? sure->noalias && !pointer_escapes(sure->noalias, false)
               : a->noalias != b->noalias;
}

// An entry without a root stands for what others can see, and is apart from nothing.
bool entries_are_apart(const Entry *a, const Entry *b) {
    return a->at.root != NO_TERM && b->at.root != NO_TERM &&
           (have_other_bases(a, b) || tags_are_apart(a->tag, b->tag));
}

bool function_makes_calls(LLVMValueRef function) {
    for (LLVMValueRef at = function_next_instruction(function, NULL); at;
         at = function_next_instruction(function, at))
        if (LLVMIsACallInst(at) && !intrinsic_is_modelled(at))
            return true;
    return false;
}

static void check_call_conduct(Importer *importer, LLVMValueRef call) {
    LLVMValueRef callee = LLVMGetCalledValue(call);
    bool is_stricter = deeds_stated(callee) & ~deeds_stated(call) & DEED_ACCESSES;
    for (unsigned i = 1; i <= LLVMGetNumArgOperands(call); i++)
        is_stricter |= uses_stated(callee, i) & ~uses_stated(call, i) & ~(unsigned)USE_FREES ||
                       attribute_at(call, i, "returned");
    if (is_stricter)
        refuse(importer, "a call of llvm.%s that promises more than its declaration",
               intrinsic_called(call));
}

void check_call_promises(Importer *importer, LLVMValueRef call) {
    check_call_conduct(importer, call);
    g_autoptr(GArray) promises = g_array_new(FALSE, FALSE, sizeof(Promise));
    for (LLVMAttributeIndex index = FUNCTION_INDEX; index != LLVMGetNumArgOperands(call) + 1;
         index++)
        list_promises(call, index, promises);
    for (guint i = 0; i < promises->len; i++) {
        const Promise *promise = &g_array_index(promises, Promise, i);
        LLVMAttributeRef declared =
            attribute_at(LLVMGetCalledValue(call), promise->index, promise->name);
        if (!declared || LLVMGetEnumAttributeValue(declared) != promise->value)
            refuse(importer, "the attribute %s on a call of llvm.%s", promise->name,
                   intrinsic_called(call));
    }
}
