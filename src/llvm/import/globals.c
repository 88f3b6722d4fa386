// Global variables: their objects, their contents, and which of them are apart.
#include "llvm/import/linkage.h"
#include "llvm/import/object.h"

// False if it holds an address, or something else that has no bytes here.
static bool lay_out(Importer *importer, LLVMValueRef constant, uint64_t offset, TermId *contents) {
    Graph *graph = importer->graph;
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(importer->function));
    LLVMTypeRef llvm = LLVMTypeOf(constant);
    const bool is_struct = LLVMGetTypeKind(llvm) == LLVMStructTypeKind;
    Type type;
    if (is_struct || LLVMGetTypeKind(llvm) == LLVMArrayTypeKind) {
        bool is_known = !LLVMIsAConstantExpr(constant);
        for (unsigned i = 0;
             is_known && i < (is_struct ? LLVMCountStructElementTypes(llvm)
                                        : MIN(LLVMGetArrayLength2(llvm), MAX_LANES));
             i++)
            is_known = lay_out(
                importer, LLVMGetAggregateElement(constant, i),
                offset + (is_struct ? LLVMOffsetOfElement(layout, llvm, i)
                                    : i * LLVMABISizeOfType(layout, LLVMGetElementType(llvm))),
                contents);
        return is_known;
    }
    if (!type_from_llvm(llvm, &type) || type.bits % CHAR_BIT || LLVMIsAConstantExpr(constant))
        return false;
    const TermId bytes = bytes_of(graph, import_fields(importer, constant).at[0]);
    for (uint32_t i = 0; i < type_byte_count(type) && !is_refused(importer); i++)
        *contents =
            graph_insert(graph, *contents, graph_extract(graph, bytes, i), (uint32_t)offset + i);
    return true;
}

static void import_contents(Importer *importer, LLVMValueRef global, TermId root, uint64_t size) {
    const bool is_small = variable_is_final(global) && size > 0 && size <= MAX_LANES;
    TermId contents = is_small
                          ? graph_leaf(importer->graph, OP_UNDEF, type_vector((uint32_t)size, 8), 0)
                          : NO_TERM;
    const bool is_known = is_small && lay_out(importer, LLVMGetInitializer(global), 0, &contents);
    if (is_known)
        add_region(importer, root, (Region){.contents = contents});
    // Only a load that names the constant itself finds them.
    if (!is_known || pointer_escapes(global, false))
        doubt(importer,
              "the two differ unless the contents of @%s allow it, and those are not modelled",
              function_name(global));
}

// All that the model takes from it but its alignment.
static char *description_of(Importer *importer, LLVMValueRef global) {
    uint64_t size = 0;
    type_size_in(LLVMGetModuleDataLayout(LLVMGetGlobalParent(global)),
                 LLVMGlobalGetValueType(global), &size);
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
    else if (variable_alignment(after) > variable_alignment(before)
                 ? !variable_can_be_realigned(before) || !variable_can_be_realigned(after)
                 : variable_alignment(after) < variable_alignment(before) &&
                       !LLVMIsDeclaration(after))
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
    if (LLVMIsGlobalConstant(global))
        assume(importer, (Value){graph, field_of(importer, index, FIELD_CONSTANT, 0)});
}

static Value is_inside(Importer *importer, LLVMValueRef global, TermId root) {
    Graph *graph = importer->graph;
    const guint index = object_index(importer, root, NULL, false);
    const Value whole = {graph, field_of(importer, index, FIELD_SIZE, 0)};
    const Value depth = minus((Value){graph, address_of(importer, root)},
                              (Value){graph, field_of(importer, index, FIELD_START, 0)});
    const uint64_t size = LLVMABISizeOfType(LLVMGetModuleDataLayout(LLVMGetGlobalParent(global)),
                                            LLVMGlobalGetValueType(global));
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
        if (variables_may_be_one(global, other))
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

void assume_globals_apart(Importer *importer) {
    GHashTableIter each;
    g_hash_table_iter_init(&each, importer->interface->globals);
    for (gpointer root = NULL, global = NULL; g_hash_table_iter_next(&each, &root, &global);)
        assume_apart(importer, global, GPOINTER_TO_UINT(root));
}

TermId import_global(Importer *importer, LLVMValueRef global) {
    Interface *interface = importer->interface;
    uint64_t size = 0;
    const Type type = import_type(importer, LLVMTypeOf(global));
    check_properties(importer, global);
    if (is_refused(importer) || !*function_name(global) ||
        !type_size_in(LLVMGetModuleDataLayout(LLVMGetGlobalParent(global)),
                      LLVMGlobalGetValueType(global), &size))
        return refuse(importer, "the address of @%s", function_name(global));
    LLVMValueRef original = LLVMGetNamedGlobal(interface->source_module, function_name(global));
    if (original && original != global)
        check_unchanged(importer, original, global);
    else if (!original && !global_is_local(global))
        refuse(importer, "the variable @%s, which the source lacks", function_name(global));
    if (is_refused(importer))
        return truth(importer, false);
    g_autofree char *name = g_strconcat("@", function_name(global), NULL);
    const TermId root = shared_input(importer, name, name, type, FLAG_NOUNDEF);
    if (!is_global(importer, root))
        assume_placed(importer, global, root, size);
    // The source's linkage says what the two may take for granted.
    g_hash_table_insert(interface->globals, GUINT_TO_POINTER(root), original ? original : global);
    const Value address = {importer->graph, address_of(importer, root)};
    assume(importer, is_zero(bit_and(address, like(address, variable_alignment(global) - 1))));
    if (LLVMIsGlobalConstant(global))
        import_contents(importer, global, root, size);
    // A pass sees each use of it, and a back end only one function's.
    else if (global_is_local(global) && !interface->is_concrete)
        doubt(importer,
              "the two differ unless the module's other uses of %s allow it, and those are not "
              "modelled",
              name);
    g_hash_table_insert(importer->values, global,
                        g_memdup2((Fields[]){one_field(root)}, sizeof(Fields)));
    return root;
}
