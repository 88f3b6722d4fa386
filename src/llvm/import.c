#include "llvm/import.h"

#include "llvm/importer.h"

#include <string.h>

enum { CALL_COUNT_BITS = 16 };

// They let the optimizer take every operation for one with a fast-math flag.
static const char *const FLOAT_MODES[] = {"no-nans-fp-math", "no-infs-fp-math",
                                          "no-signed-zeros-fp-math", "unsafe-fp-math",
                                          "approx-func-fp-math"};

static Interface interface_new(Pair *pair) {
    return (Interface){.pair = pair,
                       .inputs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       .observations = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       .licences = {g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)}};
}

static void interface_clear(Interface *interface) {
    g_hash_table_unref(interface->inputs);
    g_hash_table_unref(interface->observations);
    g_hash_table_unref(interface->licences[SIDE_SOURCE]);
    g_hash_table_unref(interface->licences[SIDE_TARGET]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Interface, interface_clear)

static Importer importer_new(Interface *interface, Side side, Function *function) {
    Graph *graph = interface->pair->graph;
    const Program program = program_total(graph, NO_TERM);
    return (Importer){.interface = interface,
                      .graph = graph,
                      .side = side,
                      .function = function,
                      .values = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                      .choosers = g_hash_table_new(NULL, NULL),
                      .place = {.is_reached = program.defined,
                                .call_count = graph_const(graph, type_int(CALL_COUNT_BITS), 0)},
                      .program = program,
                      .has_stopped = graph_const(graph, TYPE_BOOL, 0)};
}

static void importer_clear(Importer *importer) {
    g_hash_table_unref(importer->values);
    g_hash_table_unref(importer->choosers);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Importer, importer_clear)

// Returns the one that is marked `returned`, or NO_TERM.
static TermId import_parameters(Importer *importer) {
    Function *function = importer->function;
    g_autoptr(GHashTable) names = value_names(function);
    TermId returned = NO_TERM;
    for (unsigned i = 0; i < LLVMCountParams(function); i++) {
        LLVMValueRef parameter = LLVMGetParam(function, i);
        Fields value = fields_filled(importer, LLVMTypeOf(parameter), OP_POISON);
        for (uint32_t field = 0; field < value.count; field++) {
            g_autofree char *key = g_strdup_printf("%u.%u", i, field);
            g_autofree char *name =
                field_name(g_hash_table_lookup(names, parameter), field, value.count);
            value.at[field] =
                shared_input(importer, key, name, graph_type(importer->graph, value.at[field]),
                             attribute_at(function, i + 1, "noundef") ? FLAG_NOUNDEF : 0);
        }
        value = apply_attributes(importer, function, NULL, i + 1, value);
        g_hash_table_insert(importer->values, parameter, g_memdup2(&value, sizeof value));
        if (attribute_at(function, i + 1, "returned"))
            returned = value.count == 1 ? value.at[0] : refuse(importer, "the attribute returned");
    }
    return returned;
}

static GArray *own_promises(Function *function) {
    GArray *promises = g_array_new(FALSE, FALSE, sizeof(Promise));
    for (unsigned index = 0; index <= LLVMCountParams(function); index++)
        list_promises(function, index, promises);
    return promises;
}

static void require_own_promises(Importer *importer) {
    g_autoptr(GArray) promises = own_promises(importer->function);
    for (guint i = 0; i < promises->len; i++) {
        Promise promise = g_array_index(promises, Promise, i);
        promise.licenses &= promise.index == LLVMAttributeReturnIndex ||
                            LLVMGetFirstUse(LLVMGetParam(importer->function, promise.index - 1));
        if (!g_str_equal(promise.name, "returned"))
            require_promise(importer, &promise);
    }
}

// Returns the result as the function's own attributes leave it, and `body` without them.
static Fields import_side(Importer *importer, Fields *body) {
    check_attributes(importer, importer->function);
    require_own_promises(importer);
    *body = import_body(importer, import_parameters(importer));
    return apply_attributes(importer, importer->function, NULL, LLVMAttributeReturnIndex, *body);
}

static char *conventions_of(Importer *importer) {
    GString *text = g_string_new(NULL);
    if (LLVMGetFunctionCallConv(importer->function) != LLVMCCallConv)
        g_string_printf(text, "cc %u", LLVMGetFunctionCallConv(importer->function));
    print_conventions(importer->function, text);
    for (size_t i = 0; i < G_N_ELEMENTS(FLOAT_MODES); i++) {
        g_autofree char *setting = function_text_attribute(importer->function, FLOAT_MODES[i]);
        if (g_strcmp0(setting, "true") != 0)
            continue;
        g_string_append_printf(text, "%s%s", text->len ? ", " : "", FLOAT_MODES[i]);
        doubt(importer,
              "the two differ unless the attribute \"%s\" allows it, and that is not modelled",
              FLOAT_MODES[i]);
    }
    return g_string_free(text->len ? text : g_string_append(text, "none"), FALSE);
}

// A promise such as `captures(none)` is taken to be kept or broken on both sides alike.
static void check_promised_pointers(Importer *importer) {
    g_autoptr(GArray) promises = own_promises(importer->function);
    const GArray *observations = importer->interface->pair->observations;
    for (guint i = 0; i < observations->len && promises->len > 0; i++) {
        const TermId *values = g_array_index(observations, Observation, i).values;
        if (values[SIDE_SOURCE] != values[SIDE_TARGET] &&
            graph_type(importer->graph, values[SIDE_TARGET]).kind == TYPE_POINTER)
            refuse(importer, "a change of a pointer under the attribute %s",
                   g_array_index(promises, Promise, 0).name);
    }
}

Pair *import_pair(Function *source, Function *target) {
    Pair *pair = pair_new();
    g_auto(Interface) interface = interface_new(pair);
    g_autofree char *expected = NULL;
    for (Side side = 0; side < SIDE_COUNT && !pair->unsupported; side++) {
        g_auto(Importer) importer =
            importer_new(&interface, side, side == SIDE_SOURCE ? source : target);
        g_autofree char *conventions = conventions_of(&importer);
        if (!functions_have_same_type(source, target))
            refuse(&importer, "a change of the function's type");
        if (expected && !g_str_equal(conventions, expected))
            refuse(&importer, "a change of attributes, from %s to %s", expected, conventions);
        expected = expected ? expected : g_steal_pointer(&conventions);
        const LLVMLinkage linkage = LLVMGetLinkage(importer.function);
        if ((linkage == LLVMInternalLinkage || linkage == LLVMPrivateLinkage) &&
            LLVMGetFirstUse(importer.function))
            doubt(&importer, "the two differ, but perhaps not for the function's only callers");
        Fields body;
        const Fields result = use_whole(&importer, import_side(&importer, &body), true);
        for (uint32_t i = 0; i < result.count; i++) {
            g_autofree char *label = field_name("the result", i, result.count);
            observe(&importer, label, result.count == 1 ? NULL : label, importer.place.is_reached,
                    result.at[i]);
        }
        pair->defined[side] = importer.program.defined;
        if (side == SIDE_TARGET) {
            check_licences(&importer);
            check_promised_pointers(&importer);
        }
    }
    return pair;
}

static void refuse_all_but_rule_terms(Importer *importer) {
    Function *function = importer->function;
    Type type;
    for (unsigned i = 0; i <= LLVMCountParams(function); i++) {
        LLVMTypeRef llvm = i ? LLVMTypeOf(LLVMGetParam(function, i - 1))
                             : LLVMGetReturnType(LLVMGlobalGetValueType(function));
        g_autofree char *text =
            type_from_llvm(llvm, &type) ? NULL : take_message(LLVMPrintTypeToString(llvm));
        if (text)
            refuse(importer, "the type %s", text);
    }
    if (LLVMCountBasicBlocks(function) > 1)
        refuse(importer, "more than one basic block");
    if (!LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(LLVMGetEntryBasicBlock(function))))
        refuse(importer, "a function that does not return");
    if (importer->place.most_calls > 0)
        refuse(importer, "a call of an unknown function");
    for (TermId id = 0; id < importer->graph->count; id++) {
        const Term term = graph_term(importer->graph, id);
        if (term.op > OP_POISON && term.op != OP_CALL && !op_has(term.op, TRAIT_CROSSES_LANES))
            refuse(importer, "the operation %s", OPS[term.op].text);
        // Any such term brings compares of floats into the search.
        if (op_has(term.op, TRAIT_READS_FLOATS))
            check_denormals(importer);
        if (term.flags & FLAG_NSZ && term.op == OP_FABS)
            refuse(importer, "fabs under nsz");
        if (term.type.kind > TYPE_FLOAT || type_is_wide(term.type))
            refuse(importer, "a value that is no number of up to %d bits", MAX_BITS);
    }
}

Imported import_function(Function *function, const Target *target) {
    g_autoptr(Pair) pair = pair_new();
    g_auto(Interface) interface = interface_new(pair);
    interface.machine = target;
    g_auto(Importer) importer = importer_new(&interface, SIDE_SOURCE, function);
    Fields body;
    const TermId result = import_side(&importer, &body).at[0];
    refuse_all_but_rule_terms(&importer);
    GArray *parameters = g_array_new(FALSE, FALSE, sizeof(TermId));
    for (LLVMValueRef at = LLVMGetFirstParam(function); at; at = LLVMGetNextParam(at))
        g_array_append_vals(parameters, import_fields(&importer, at).at, 1);
    return (Imported){g_steal_pointer(&pair->graph),
                      {result, importer.program.defined},
                      body.at[0],
                      parameters,
                      g_steal_pointer(&pair->unsupported)};
}

void imported_clear(Imported *imported) {
    g_clear_pointer(&imported->graph, graph_free);
    g_clear_pointer(&imported->parameters, g_array_unref);
    g_clear_pointer(&imported->unsupported, g_free);
}

bool functions_have_same_type(Function *a, Function *b) {
    g_autofree char *first = take_message(LLVMPrintTypeToString(LLVMGlobalGetValueType(a)));
    g_autofree char *second = take_message(LLVMPrintTypeToString(LLVMGlobalGetValueType(b)));
    return strcmp(first, second) == 0;
}
