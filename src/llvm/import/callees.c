#include "llvm/import/callees.h"

#include "llvm/import.h"

static void callee_free(gpointer data) {
    Callee *callee = data;
    g_free(callee->name);
    g_free(callee->conventions);
    g_ptr_array_unref(callee->named);
    for (Side side = 0; side < SIDE_COUNT; side++)
        g_string_free(callee->places[side], TRUE);
    g_free(callee);
}

static char *type_called(LLVMValueRef call) {
    return take_message(LLVMPrintTypeToString(LLVMGetCalledFunctionType(call)));
}

static bool is_indirect(LLVMValueRef call) {
    return !callee_of(call) && !LLVMIsAInlineAsm(LLVMGetCalledValue(call));
}

static bool is_intrinsic(LLVMValueRef function) {
    return function && g_str_has_prefix(function_name(function), "llvm.");
}

static GPtrArray *calls_in(Function *function) {
    GPtrArray *calls = g_ptr_array_new();
    for (LLVMValueRef at = function ? function_next_instruction(function, NULL) : NULL; at;
         at = function_next_instruction(function, at))
        if (LLVMIsACallInst(at))
            g_ptr_array_add(calls, at);
    return calls;
}

// Of a callee that only the target calls, no more is known than the source's module or LLVM says.
static Holders holders_in_source(Importer *importer, LLVMValueRef call) {
    LLVMValueRef callee = callee_of(call);
    LLVMValueRef known =
        callee && !is_intrinsic(callee)
            ? LLVMGetNamedFunction(importer->interface->source_module, function_name(callee))
            : callee;
    return holders_of(importer, SIDE_SOURCE, NULL,
                      known && functions_have_same_type(known, callee) ? known : NULL);
}

static void join(Conduct *all, const Conduct *one) {
    all->deeds |= one->deeds;
    all->returned = all->returned == one->returned ? one->returned : 0;
    for (size_t i = 0; i < MAX_ARGUMENTS; i++)
        all->uses[i] |= one->uses[i];
}

static Callee *callee_new(Importer *importer, LLVMValueRef call, const Conduct *conduct,
                          bool is_by_address) {
    Callee *callee = g_new(Callee, 1);
    *callee =
        (Callee){.name = g_strdup(is_by_address ? "a function by its address"
                                                : name_of(importer, LLVMGetCalledValue(call))),
                 .conduct = *conduct,
                 .declared = is_by_address ? (Holders){0} : holders_in_source(importer, call),
                 .is_by_address = is_by_address,
                 .named = g_ptr_array_new(),
                 .places = {g_string_new(NULL), g_string_new(NULL)}};
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        callee->has_floats |= type_holds_floats(LLVMTypeOf(LLVMGetOperand(call, i)));
    return callee;
}

static void add_call(Importer *importer, Side side, LLVMValueRef call, GHashTable *indirect_types) {
    CallTables *tables = &importer->interface->calls;
    g_autofree char *type = type_called(call);
    const bool is_by_address = !LLVMIsAInlineAsm(LLVMGetCalledValue(call)) &&
                               !is_intrinsic(callee_of(call)) &&
                               g_hash_table_contains(indirect_types, type);
    g_autofree char *key = g_strconcat(
        is_by_address ? "" : name_of(importer, LLVMGetCalledValue(call)), " ", type, NULL);
    const Holders holders = holders_of(importer, side, call, callee_of(call));
    const Conduct conduct = conduct_of(importer, &holders, call);
    Callee *callee = g_hash_table_lookup(tables->callees, key);
    if (!callee) {
        callee = callee_new(importer, call, &conduct, is_by_address);
        if (side == SIDE_TARGET)
            callee->conduct = conduct_of(importer, &callee->declared, call);
        g_hash_table_insert(tables->callees, g_steal_pointer(&key), callee);
    }
    if (side == SIDE_SOURCE)
        join(&callee->conduct, &conduct);
    else if (is_by_address && holders.callee &&
             !g_ptr_array_find(callee->named, holders.callee, NULL))
        g_ptr_array_add(callee->named, holders.callee);
    callee->may_return = callee->may_return ? callee->may_return : conduct.returned;
    g_hash_table_insert(tables->callee_of_call, call, callee);
}

// Blocks are told apart only if the two functions have equally many.
static void note_places(const Interface *interface, Side side, const GPtrArray *calls) {
    Function *const *functions = interface->functions;
    const bool are_alike =
        functions[SIDE_TARGET] && LLVMCountBasicBlocks(functions[SIDE_SOURCE]) ==
                                      LLVMCountBasicBlocks(functions[SIDE_TARGET]);
    LLVMBasicBlockRef block = calls->len ? LLVMGetFirstBasicBlock(functions[side]) : NULL;
    unsigned block_number = 0;
    unsigned effects = 0;
    for (guint i = 0; i < calls->len; i++) {
        Callee *callee = g_hash_table_lookup(interface->calls.callee_of_call, calls->pdata[i]);
        for (; block != LLVMGetInstructionParent(calls->pdata[i]); block_number++)
            block = LLVMGetNextBasicBlock(block);
        g_string_append_printf(callee->places[side], "%u %u,", effects,
                               are_alike ? block_number : 0);
        effects += callee->conduct.deeds & DEED_WRITES && !is_intrinsic(callee->declared.callee);
    }
}

static void survey(Importer *importer) {
    Interface *interface = importer->interface;
    if (interface->calls.callees)
        return;
    interface->calls.callees = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, callee_free);
    interface->calls.callee_of_call = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) indirect_types =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GPtrArray *calls[SIDE_COUNT];
    for (Side side = 0; side < SIDE_COUNT; side++) {
        calls[side] = calls_in(interface->functions[side]);
        for (guint i = 0; i < calls[side]->len; i++)
            if (is_indirect(calls[side]->pdata[i]))
                g_hash_table_add(indirect_types, type_called(calls[side]->pdata[i]));
    }
    for (Side side = 0; side < SIDE_COUNT; side++) {
        for (guint i = 0; i < calls[side]->len; i++)
            add_call(importer, side, calls[side]->pdata[i], indirect_types);
        note_places(interface, side, calls[side]);
        g_ptr_array_unref(calls[side]);
    }
}

Callee *callee_for(Importer *importer, LLVMValueRef call) {
    survey(importer);
    return g_hash_table_lookup(importer->interface->calls.callee_of_call, call);
}

bool callee_has_moved(const Callee *callee) {
    return !g_string_equal(callee->places[SIDE_SOURCE], callee->places[SIDE_TARGET]);
}

bool any_callee(Importer *importer, bool (*is_so)(const Callee *callee)) {
    survey(importer);
    GHashTableIter each;
    g_hash_table_iter_init(&each, importer->interface->calls.callees);
    for (gpointer callee = NULL; g_hash_table_iter_next(&each, NULL, &callee);)
        if (!is_intrinsic(((const Callee *)callee)->declared.callee) && is_so(callee))
            return true;
    return false;
}
