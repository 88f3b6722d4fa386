// What attributes, flags and tags say about a function's own accesses.
#include "ir/value.h"
#include "llvm/import/basis.h"
#include "llvm/import/initializes.h"
#include "llvm/import/memory.h"

// The attribute `memory` has two bits for each kind of location.
enum { MAY_READ = 1, MAY_WRITE = 2, ARGUMENT_SHIFT = 0, ERRNO_SHIFT = 4, OTHER_SHIFT = 6 };

static void forbid_if(Importer *importer, const Entry *access, TermId condition) {
    const TermId none = all_of(importer, access->size, false);
    if (condition != truth(importer, false))
        require(importer, graph_binary(importer->graph, OP_EQ,
                                       when(importer, condition, access->enabled, none), none));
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
        refuse(importer, "an access that the attribute writeonly may forbid");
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

static bool is_allowed(uint64_t effects, LLVMValueRef origin, bool writes) {
    const uint64_t wanted = writes ? MAY_WRITE : MAY_READ;
    if (LLVMIsAAllocaInst(origin) ||
        (LLVMIsAGlobalVariable(origin) && LLVMIsGlobalConstant(origin)))
        return true;
    return (LLVMIsAConstant(origin) || effects >> ARGUMENT_SHIFT & wanted) &&
           (LLVMIsAArgument(origin) || effects >> OTHER_SHIFT & effects >> ERRNO_SHIFT & wanted);
}

void check_limits(Importer *importer, const Request *request, Entry *access) {
    g_autoptr(GPtrArray) origins = pointer_origins(request->pointer);
    for (unsigned i = 0; i < LLVMCountParams(importer->function); i++)
        check_parameter(importer, i, origins, access);
    require_tags_apart(importer, access);
    LLVMAttributeRef effects = attribute_at(importer->function, FUNCTION_INDEX, "memory");
    for (guint i = 0; effects && i < origins->len; i++)
        if (!is_allowed(LLVMGetEnumAttributeValue(effects), origins->pdata[i], access->writes))
            refuse(importer, "an access that the attribute memory may forbid");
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
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
            if (LLVMIsACallInst(at) && !*intrinsic_called(at))
                return true;
    return false;
}

// These say no more than check_limits sees to, as long as the pointer is only accessed. A callee
// can break the last two by way of another pointer.
static bool promise_is_checked(LLVMValueRef function, const Promise *promise) {
    static const char *const OF_THE_POINTER[] = {"captures", "readnone", "readonly", "writeonly",
                                                 NULL};
    static const char *const OF_THE_MEMORY[] = {"nofree", "noalias", NULL};
    if (g_str_equal(promise->name, "initializes"))
        return parameter_is_initialized(function, promise->index - 1);
    return promise->index != LLVMAttributeReturnIndex &&
           (g_strv_contains(OF_THE_POINTER, promise->name) ||
            (g_strv_contains(OF_THE_MEMORY, promise->name) && !function_makes_calls(function))) &&
           !pointer_escapes(LLVMGetParam(function, promise->index - 1), true);
}

void require_uncaptured(Importer *importer, TermId result) {
    uint64_t mask = 0;
    for (unsigned i = 0; i < LLVMCountParams(importer->function); i++)
        mask |= is_uncaptured_at(importer->function, i + 1) ? parameter_tag(importer, i) : 0;
    const TermId anchor = mask && graph_type(importer->graph, result).kind == TYPE_POINTER &&
                                  !graph_type(importer->graph, result).lanes
                              ? anchored(importer, provenance_of(importer, result))
                              : NO_TERM;
    const Value provenance = {importer->graph,
                              anchor == NO_TERM ? anchor : or_zero(importer, anchor)};
    if (anchor != NO_TERM)
        require(importer, is_zero(bit_and(provenance, like(provenance, mask))).id);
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
    for (unsigned index = 0; index <= LLVMCountParams(function); index++)
        list_promises(function, index, promises);
    for (guint i = 0; i < promises->len; i++) {
        Promise promise = g_array_index(promises, Promise, i);
        if (promise_is_checked(function, &promise) || g_str_equal(promise.name, "returned"))
            continue;
        if (importer->side == SIDE_TARGET && g_str_equal(promise.name, "initializes"))
            refuse(importer, "a path that may not write what the attribute initializes names");
        promise.licenses &= promise.index == LLVMAttributeReturnIndex ||
                            LLVMGetFirstUse(LLVMGetParam(function, promise.index - 1));
        require_promise(importer, &promise);
    }
}

void check_call_promises(Importer *importer, LLVMValueRef call) {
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
