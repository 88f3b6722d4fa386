// What attributes, flags and tags say about a function's own accesses.
#include "llvm/import/memory.h"

// The attribute `memory` has two bits for each kind of location.
enum { MAY_READ = 1, MAY_WRITE = 2, ARGUMENT_SHIFT = 0, ERRNO_SHIFT = 4, OTHER_SHIFT = 6 };

static bool is_identified(LLVMValueRef origin) {
    return LLVMIsAArgument(origin) || LLVMIsAConstant(origin) || LLVMIsAAllocaInst(origin);
}

static bool may_be_based_on(const GPtrArray *origins, LLVMValueRef parameter) {
    for (guint i = 0; i < origins->len; i++)
        if (origins->pdata[i] == parameter ||
            (!is_identified(origins->pdata[i]) && pointer_escapes(parameter, true)))
            return true;
    return false;
}

static void check_parameter(Importer *importer, unsigned index, const GPtrArray *origins,
                            Entry *access) {
    LLVMValueRef parameter = LLVMGetParam(importer->function, index);
    if (LLVMGetTypeKind(LLVMTypeOf(parameter)) != LLVMPointerTypeKind ||
        !may_be_based_on(origins, parameter))
        return;
    const char *const forbidding[] = {"readnone", access->writes ? "readonly" : "writeonly"};
    for (size_t i = 0; i < G_N_ELEMENTS(forbidding); i++)
        if (attribute_at(importer->function, index + 1, forbidding[i]))
            refuse(importer, "an access that the attribute %s may forbid", forbidding[i]);
    if (!attribute_at(importer->function, index + 1, "noalias"))
        return;
    if (origins->len > 1 || origins->pdata[0] != parameter)
        refuse(importer, "an access that may or may not be based on a noalias parameter");
    access->noalias = parameter;
}

static bool is_allowed(uint64_t effects, LLVMValueRef origin, bool writes) {
    const uint64_t wanted = writes ? MAY_WRITE : MAY_READ;
    if (LLVMIsAAllocaInst(origin) ||
        (LLVMIsAGlobalVariable(origin) && LLVMIsGlobalConstant(origin)))
        return true;
    return (LLVMIsAConstant(origin) || effects >> ARGUMENT_SHIFT & wanted) &&
           (LLVMIsAArgument(origin) || effects >> OTHER_SHIFT & effects >> ERRNO_SHIFT & wanted);
}

// The caller's frame may be gone by the time that a tail call runs.
static void require_frame(Importer *importer, LLVMValueRef instruction, const Entry *access) {
    const Region *region = region_at(importer, access->at);
    if (region && region->contents == NO_TERM && LLVMIsACallInst(instruction) &&
        LLVMIsTailCall(instruction))
        require(importer, graph_binary(importer->graph, OP_EQ, access->enabled,
                                       all_of(importer, access->size, false)));
}

void check_limits(Importer *importer, const Request *request, Entry *access) {
    g_autoptr(GPtrArray) origins = pointer_origins(request->pointer);
    for (unsigned i = 0; i < LLVMCountParams(importer->function); i++)
        check_parameter(importer, i, origins, access);
    LLVMAttributeRef effects = attribute_at(importer->function, FUNCTION_INDEX, "memory");
    for (guint i = 0; effects && i < origins->len; i++)
        if (!is_allowed(LLVMGetEnumAttributeValue(effects), origins->pdata[i], access->writes))
            refuse(importer, "an access that the attribute memory may forbid");
    for (guint i = 0; i < origins->len; i++)
        if (g_hash_table_contains(importer->interface->bounded, origins->pdata[i]))
            refuse(importer, "an access that inrange may forbid");
    require_frame(importer, request->instruction, access);
    check_tags(importer, request->instruction, access);
}

// An entry without a root stands for what others can see, and is apart from nothing.
bool entries_are_apart(const Entry *a, const Entry *b) {
    return a->at.root != NO_TERM && b->at.root != NO_TERM &&
           (a->noalias != b->noalias || tags_are_apart(a->tag, b->tag));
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
bool promise_is_checked(LLVMValueRef function, const Promise *promise) {
    static const char *const OF_THE_POINTER[] = {"captures", "readnone", "readonly", "writeonly",
                                                 NULL};
    static const char *const OF_THE_MEMORY[] = {"nofree", "noalias", NULL};
    return promise->index != LLVMAttributeReturnIndex &&
           (g_strv_contains(OF_THE_POINTER, promise->name) ||
            (g_strv_contains(OF_THE_MEMORY, promise->name) && !function_makes_calls(function))) &&
           !pointer_escapes(LLVMGetParam(function, promise->index - 1), true);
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
