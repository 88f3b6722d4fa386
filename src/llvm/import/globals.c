// Variables and functions as objects: their places, and which of them are apart.
#include "llvm/import/basis.h"
#include "llvm/import/linkage.h"
#include "llvm/import/object.h"

// The least that it has. A function has some code.
static bool size_of(LLVMValueRef global, uint64_t *size) {
    *size = 1;
    return LLVMIsAFunction(global) ||
           type_size_in(LLVMGetModuleDataLayout(LLVMGetGlobalParent(global)),
                        LLVMGlobalGetValueType(global), size);
}

// All that the model takes from it but its alignment.
static char *description_of(Importer *importer, LLVMValueRef global) {
    uint64_t size = 0;
    size_of(global, &size);
    g_autofree char *settings = settings_of(importer, global);
    // A definition that may be replaced may also be the one that is kept.
    g_autofree char *contents =
        LLVMIsDeclaration(global)
            ? g_strdup("")
            : take_message(LLVMPrintValueToString(LLVMGetInitializer(global)));
    return g_strdup_printf("%d %d %" G_GUINT64_FORMAT " %s %s", LLVMIsGlobalConstant(global),
                           variable_is_final(global), size, settings, contents);
}

// The sides share the variable, so what is assumed of the target's has to hold of the source's.
static void check_unchanged(Importer *importer, LLVMValueRef before, LLVMValueRef after) {
    check_properties(importer, before);
    g_autofree char *expected = description_of(importer, before);
    g_autofree char *description = description_of(importer, after);
    const bool may_newly_merge =
        LLVMIsGlobalConstant(after) && LLVMGetUnnamedAddress(before) != LLVMGlobalUnnamedAddr &&
        LLVMGetUnnamedAddress(after) == LLVMGlobalUnnamedAddr && pointer_escapes(after, true);
    if (!g_str_equal(expected, description) || may_newly_merge ||
        !LLVMTypeIsSized(LLVMGlobalGetValueType(before)))
        refuse(importer, "a change of @%s", function_name(after));
    else if (global_alignment(after) > global_alignment(before)
                 ? !variable_can_be_realigned(before) || !variable_can_be_realigned(after)
                 : global_alignment(after) < global_alignment(before) && !LLVMIsDeclaration(after))
        refuse(importer, "a change of the alignment of @%s", function_name(after));
}

static Value is_at_start(Importer *importer, TermId root) {
    const guint index = object_index(importer, root, NULL, false);
    return equal((Value){importer->graph, field_of(importer, index, FIELD_START, 0)},
                 (Value){importer->graph, address_of(importer, root)});
}

// One that another module defines may be a part of a greater object.
static void assume_placed(Importer *importer, LLVMValueRef global, TermId root, uint64_t size) {
    Graph *graph = importer->graph;
    const guint index = object_index(importer, root, graph_name(graph, root), false);
    const Value own_size = {graph, field_of(importer, index, FIELD_SIZE, 0)};
    assume(importer, bit_not(is_zero(provenance_at(importer, index))));
    assume(importer, variable_is_final(global) ? equal(own_size, like(own_size, size))
                                               : bit_not(below(own_size, like(own_size, size))));
    assume(importer, bit_not((Value){graph, field_of(importer, index, FIELD_DEAD, 0)}));
    assume(importer, bit_not(is_zero((Value){graph, field_of(importer, index, FIELD_START, 0)})));
    assume_tags(importer, root, 0);
    if (variable_is_constant(global))
        assume(importer, (Value){graph, field_of(importer, index, FIELD_CONSTANT, 0)});
}

static Value is_inside(Importer *importer, LLVMValueRef global, TermId root) {
    Graph *graph = importer->graph;
    const guint index = object_index(importer, root, NULL, false);
    const Value whole = {graph, field_of(importer, index, FIELD_SIZE, 0)};
    const Value depth = minus((Value){graph, address_of(importer, root)},
                              (Value){graph, field_of(importer, index, FIELD_START, 0)});
    uint64_t size = 0;
    size_of(global, &size);
    return bit_not(below(minus(whole, like(whole, size)), depth));
}

// LLVM often takes two names for two objects where the linker need not, so that refutes nothing.
static void assume_apart(Importer *importer, LLVMValueRef global, TermId root) {
    const Value own = provenance_at(importer, object_index(importer, root, NULL, false));
    TermId is_shared = truth(importer, false);
    GHashTableIter each;
    g_hash_table_iter_init(&each, importer->interface->globals);
    for (gpointer key = NULL, other = NULL; g_hash_table_iter_next(&each, &key, &other);) {
        const TermId other_root = GPOINTER_TO_UINT(key);
        if (other_root == root)
            continue;
        const Value is_same =
            equal(provenance_at(importer, object_index(importer, other_root, NULL, false)), own);
        if (globals_may_be_one(global, other))
            is_shared = either_of(importer, is_shared, is_same.id);
        else if (other_root < root)
            assume(importer, bit_not(is_same));
    }
    const bool may_share = is_shared != truth(importer, false);
    if (may_share)
        suppose_throughout(
            importer, negation(importer, is_shared),
            "the two differ only if two globals are one object, as the linker may make them");
    assume(importer, may_share && !variable_is_final(global)
                         ? pick((Value){importer->graph, is_shared},
                                is_inside(importer, global, root), is_at_start(importer, root))
                         : is_at_start(importer, root));
}

// Only a load that names a constant finds its contents.
static void suppose_reached_by_name(Importer *importer, TermId root) {
    const guint own = object_index(importer, root, NULL, false);
    for (guint i = 0; i < importer->interface->objects->len; i++)
        if (i != own)
            suppose_throughout(
                importer, unequal(provenance_at(importer, i), provenance_at(importer, own)).id,
                "the two differ only if a constant is reached other than by its name");
}

void assume_globals_apart(Importer *importer) {
    GHashTableIter each;
    g_hash_table_iter_init(&each, importer->interface->globals);
    for (gpointer root = NULL, global = NULL; g_hash_table_iter_next(&each, &root, &global);) {
        assume_apart(importer, global, GPOINTER_TO_UINT(root));
        if (variable_is_constant(global) && pointer_escapes(global, false))
            suppose_reached_by_name(importer, GPOINTER_TO_UINT(root));
    }
}

static TermId root_of(Importer *importer, LLVMValueRef global) {
    const char *name = name_of(importer, global);
    return shared_input(importer, name, name, import_type(importer, LLVMTypeOf(global)),
                        FLAG_NOUNDEF);
}

TermId function_address(Importer *importer, LLVMValueRef function) {
    return address_of(importer, root_of(importer, function));
}

// The source's variable of that name, which says what the two may take for granted.
static LLVMValueRef original_of(Importer *importer, LLVMValueRef variable) {
    LLVMValueRef original =
        LLVMGetNamedGlobal(importer->interface->source_module, function_name(variable));
    check_properties(importer, variable);
    if (is_refused(importer))
        return variable;
    if (original && original != variable)
        check_unchanged(importer, original, variable);
    else if (!original && !global_is_local(variable))
        refuse(importer, "the variable @%s, which the source lacks", function_name(variable));
    return original ? original : variable;
}

static TermId import_object(Importer *importer, LLVMValueRef global) {
    Interface *interface = importer->interface;
    uint64_t size = 0;
    import_type(importer, LLVMTypeOf(global));
    if (!*function_name(global) || !size_of(global, &size) ||
        (interface->is_concrete && (LLVMGetLinkage(global) == LLVMExternalWeakLinkage ||
                                    (LLVMIsAGlobalVariable(global) && LLVMIsThreadLocal(global)))))
        refuse(importer, "the address of @%s", function_name(global));
    LLVMValueRef original = LLVMIsAFunction(global) ? global : original_of(importer, global);
    if (is_refused(importer))
        return truth(importer, false);
    const TermId root = root_of(importer, global);
    if (!is_global(importer, root)) {
        assume_placed(importer, global, root, size);
        g_hash_table_insert(interface->globals, GUINT_TO_POINTER(root), original);
    }
    const Value address = {importer->graph, address_of(importer, root)};
    if (LLVMIsAGlobalVariable(global) || importer->side == SIDE_SOURCE)
        assume(importer, is_zero(bit_and(address, like(address, global_alignment(global) - 1))));
    if (variable_is_constant(global))
        add_region(importer, root, (Region){.constant = global, .size = size});
    // A pass sees each use of it, and a back end only one function's.
    else if (LLVMIsAGlobalVariable(global) && global_is_local(global) && !interface->is_concrete)
        doubt(importer,
              "the two differ unless the module's other uses of %s allow it, and those are not "
              "modelled",
              name_of(importer, global));
    return root;
}

// A symbol that the linker need not find is null if it does not. The source says which those are.
static TermId null_if_missing(Importer *importer, LLVMValueRef global, TermId root) {
    LLVMModuleRef source = importer->interface->source_module;
    LLVMValueRef original = (LLVMIsAFunction(global) ? LLVMGetNamedFunction : LLVMGetNamedGlobal)(
        source, function_name(global));
    const bool is_weak = LLVMGetLinkage(global) == LLVMExternalWeakLinkage;
    if (original && is_weak != (LLVMGetLinkage(original) == LLVMExternalWeakLinkage))
        refuse(importer, "a change of @%s", function_name(global));
    if (!is_weak || is_refused(importer))
        return root;
    g_autofree char *key = g_strconcat(name_of(importer, global), " is missing", NULL);
    return graph_select(importer->graph,
                        shared_input(importer, key, key, TYPE_BOOL, FLAG_NOUNDEF | FLAG_EVENT),
                        graph_const(importer->graph, graph_type(importer->graph, root), 0), root);
}

TermId import_global(Importer *importer, LLVMValueRef global) {
    const bool is_alias = LLVMIsAGlobalAlias(global) && !global_is_interposable(global) &&
                          !importer->interface->is_concrete;
    const TermId pointer = is_alias ? import_fields(importer, LLVMAliasGetAliasee(global)).at[0]
                           : LLVMIsAFunction(global) || LLVMIsAGlobalVariable(global)
                               ? null_if_missing(importer, global, import_object(importer, global))
                               : refuse(importer, "the address of @%s", function_name(global));
    g_hash_table_insert(importer->values, global,
                        g_memdup2((Fields[]){one_field(pointer)}, sizeof(Fields)));
    return pointer;
}
