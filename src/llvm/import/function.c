#include "llvm/import.h"

#include "llvm/import/heap.h"
#include "llvm/import/linkage.h"
#include "llvm/import/locals.h"
#include "llvm/import/outline.h"
#include "llvm/import/parameters.h"
#include "llvm/values.h"
#include "llvm/vscale.h"

#include <string.h>

enum { CALL_COUNT_BITS = 16 };

Interface interface_new(Pair *pair) {
    return (Interface){.pair = pair,
                       .deadline = NO_DEADLINE,
                       .paths = paths_new(pair->graph),
                       .fields = g_hash_table_new(NULL, NULL),
                       .locals = g_ptr_array_new_with_free_func((GDestroyNotify)local_free),
                       .foreign = g_array_new(FALSE, FALSE, sizeof(Foreign)),
                       .inputs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       .observations = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       .licences = {g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)},
                       .tagged = g_array_new(FALSE, FALSE, sizeof(unsigned)),
                       .locations = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                       .holds_choice = g_byte_array_new(),
                       .objects = named_values_new(),
                       .globals = g_hash_table_new(NULL, NULL),
                       .bounded = g_hash_table_new(NULL, NULL),
                       .assumed = g_array_new(FALSE, FALSE, sizeof(TermId)),
                       .stretches_read = g_array_new(FALSE, FALSE, sizeof(Entry)),
                       .stretches_written = g_array_new(FALSE, FALSE, sizeof(Entry)),
                       .stretches_aligned = g_array_new(FALSE, FALSE, sizeof(Entry)),
                       .names = g_string_chunk_new(64)};
}

void interface_clear(Interface *interface) {
    paths_clear(&interface->paths);
    g_hash_table_unref(interface->fields);
    g_ptr_array_unref(interface->locals);
    g_array_unref(interface->foreign);
    g_hash_table_unref(interface->inputs);
    g_hash_table_unref(interface->observations);
    g_hash_table_unref(interface->licences[SIDE_SOURCE]);
    g_hash_table_unref(interface->licences[SIDE_TARGET]);
    call_tables_clear(&interface->calls);
    g_array_unref(interface->tagged);
    g_hash_table_unref(interface->locations);
    g_byte_array_unref(interface->holds_choice);
    g_array_unref(interface->objects);
    g_array_unref(interface->assumed);
    g_hash_table_unref(interface->globals);
    g_hash_table_unref(interface->bounded);
    g_array_unref(interface->stretches_read);
    g_array_unref(interface->stretches_written);
    g_array_unref(interface->stretches_aligned);
    g_string_chunk_free(interface->names);
}

Importer importer_new(Interface *interface, Side side, Function *function) {
    Graph *graph = interface->pair->graph;
    const Program program = program_total(graph, NO_TERM);
    interface->functions[side] = function;
    if (side == SIDE_SOURCE)
        interface->source_module = LLVMGetGlobalParent(function);
    return (Importer){.interface = interface,
                      .graph = graph,
                      .side = side,
                      .function = function,
                      .values = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                      .choosers = g_hash_table_new(NULL, NULL),
                      .place = {.is_reached = program.defined,
                                .call_count = graph_const(graph, type_int(CALL_COUNT_BITS), 0)},
                      .program = program,
                      .conditions = g_array_new(FALSE, FALSE, sizeof(Guarded)),
                      .askers = g_ptr_array_new(),
                      .trips = g_string_new(NULL),
                      .trip_names = g_hash_table_new(NULL, NULL),
                      .passed_on = g_hash_table_new(NULL, NULL),
                      .blocks = g_ptr_array_new(),
                      .borrowed = g_ptr_array_new(),
                      .has_stopped = graph_const(graph, TYPE_BOOL, 0),
                      .names = value_names(function),
                      .log = g_array_new(FALSE, FALSE, sizeof(Entry)),
                      .regions = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
}

void importer_clear(Importer *importer) {
    g_hash_table_unref(importer->values);
    g_array_unref(importer->conditions);
    g_ptr_array_unref(importer->askers);
    g_string_free(importer->trips, TRUE);
    g_hash_table_unref(importer->trip_names);
    g_hash_table_unref(importer->passed_on);
    g_ptr_array_unref(importer->blocks);
    g_ptr_array_unref(importer->borrowed);
    g_hash_table_unref(importer->choosers);
    g_hash_table_unref(importer->names);
    g_array_unref(importer->log);
    g_hash_table_unref(importer->regions);
}

char *parameter_key(unsigned position, uint32_t field) {
    return g_strdup_printf("%u.%u", position, field);
}

TermId parameter_input(Importer *importer, unsigned position, uint32_t field, const Fields *shape) {
    g_autofree char *key = parameter_key(position, field);
    g_autofree char *name = field_name(
        name_of(importer, LLVMGetParam(importer->function, position)), field, shape->count);
    GArray *foreign = importer->interface->foreign;
    const guint known = foreign->len;
    const TermId input =
        shared_input(importer, key, name, graph_type(importer->graph, shape->at[field]),
                     is_noundef_at(importer->function, position + 1) ? FLAG_NOUNDEF : 0);
    if (foreign->len > known)
        g_array_index(foreign, Foreign, known).is_older = true;
    return input;
}

static void import_parameters(Importer *importer) {
    Function *function = importer->function;
    for (unsigned i = 0; i < LLVMCountParams(function); i++) {
        LLVMValueRef parameter = LLVMGetParam(function, i);
        Fields value = fields_filled(importer, LLVMTypeOf(parameter), OP_POISON);
        for (uint32_t field = 0; field < value.count; field++)
            value.at[field] = parameter_input(importer, i, field, &value);
        value = import_parameter(importer, i, value);
        g_hash_table_insert(importer->values, parameter, g_memdup2(&value, sizeof value));
    }
}

// Returns the result as the function's own attributes leave it, and `body` without them.
static Fields import_side(Importer *importer, Fields *body) {
    check_properties(importer, importer->function);
    if (importer->side == SIDE_SOURCE)
        pair_locals(importer->interface);
    require_own_promises(importer);
    import_parameters(importer);
    *body = import_body(importer);
    return leave_function(importer, *body);
}

char *conventions_of(Importer *importer) {
    return settings_of(importer, importer->function);
}

Fields import_result(Importer *importer) {
    Fields body;
    return use_whole(importer, import_side(importer, &body), true);
}

static void import_whole(Importer *importer) {
    // A pass may empty one that has no callers at all.
    if (global_is_local(importer->function) &&
        (LLVMGetFirstUse(importer->function) ||
         LLVMGetGlobalParent(importer->function) != importer->interface->source_module))
        doubt(importer, "the two differ, but perhaps not for the function's only callers");
    const Fields result = import_result(importer);
    if (importer->interface->pairing)
        observe(importer, "last", "the last call or loop", importer->place.is_reached,
                importer->place.call_count);
    for (uint32_t i = 0; i < result.count; i++) {
        g_autofree char *label = field_name("the result", i, result.count);
        observe(importer, label, result.count == 1 ? NULL : label, importer->place.is_reached,
                result.at[i]);
    }
}

void import_finish(Importer *source, Importer *target) {
    const Interface *interface = source->interface;
    observe_memory(source, target);
    assume_globals_apart(source);
    assume_locals_apart(source);
    assume_allocations_fresh(source);
    check_effort(source);
    for (guint i = 0; i < interface->assumed->len; i++)
        program_require(source->graph, &source->program, id_at(interface->assumed, i));
    interface->pair->defined[SIDE_SOURCE] = source->program.defined;
    interface->pair->defined[SIDE_TARGET] = target->program.defined;
}

void import_source(Importer *source, Importer *target) {
    source->interface->source_log = source->log;
    g_autofree char *expected = conventions_of(source);
    g_autofree char *conventions = conventions_of(target);
    if (!functions_have_same_type(source->function, target->function))
        refuse(source, "a change of the function's type");
    import_whole(source);
    if (!g_str_equal(conventions, expected))
        refuse(target, "a change of attributes, from %s to %s", expected, conventions);
}

void import_target(Importer *target) {
    if (!is_refused(target))
        import_whole(target);
}

Pair *import_pair(FunctionPair functions, uint32_t bound, Deadline deadline) {
    Pair *pair = pair_new();
    pair->bound = bound;
    g_auto(Interface) interface = interface_new(pair);
    interface.deadline = deadline;
    interface.vscale = functions.vscale;
    g_auto(Importer) before = importer_new(&interface, SIDE_SOURCE, functions.source);
    g_auto(Importer) after = importer_new(&interface, SIDE_TARGET, functions.target);
    import_source(&before, &after);
    import_target(&after);
    if (pair->unsupported)
        return pair;
    import_finish(&before, &after);
    check_licences(&after);
    return pair;
}

bool function_has_loops(Function *function) {
    g_auto(Outline) outline = outline_of(function);
    return outline.has_loops || !outline.is_reducible;
}

bool function_only_computes(Function *function) {
    for (LLVMValueRef at = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)); at;
         at = LLVMGetNextInstruction(at))
        for (unsigned i = 0; i < (LLVMIsACallInst(at) ? LLVMGetNumArgOperands(at)
                                                      : (unsigned)LLVMGetNumOperands(at));
             i++)
            if (LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperand(at, i))) == LLVMPointerTypeKind)
                return false;
    return LLVMCountBasicBlocks(function) == 1;
}

static void refuse_all_but_rule_terms(Importer *importer) {
    Function *function = importer->function;
    Type type;
    for (unsigned i = 0; i <= LLVMCountParams(function); i++) {
        LLVMTypeRef llvm = i ? LLVMTypeOf(LLVMGetParam(function, i - 1))
                             : LLVMGetReturnType(LLVMGlobalGetValueType(function));
        g_autofree char *text = type_or_scalable_from_llvm(llvm, &type)
                                    ? NULL
                                    : take_message(LLVMPrintTypeToString(llvm));
        if (text)
            refuse(importer, "the type %s", text);
    }
    if (LLVMCountBasicBlocks(function) > 1)
        refuse(importer, "more than one basic block");
    if (!LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(LLVMGetEntryBasicBlock(function))))
        refuse(importer, "a function that does not return");
    if (importer->event_count == 0 && importer->log->len > 0)
        refuse(importer, "an access to memory");
    if (importer->event_count > 0)
        refuse(importer, "a call of an unknown function");
    for (TermId id = 0; id < importer->graph->count; id++) {
        const Term term = graph_term(importer->graph, id);
        if (term.op > OP_POISON && term.op != OP_CALL && !op_has(term.op, TRAIT_CROSSES_LANES) &&
            (term.op < OP_FSHR || term.op > OP_SSHL_SAT))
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

static bool is_alike_at_each_vscale(LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    return LLVMGetTypeKind(type) != LLVMVectorTypeKind && !LLVMIsAExtractElementInst(value) &&
           (!LLVMIsAInsertElementInst(value) || LLVMIsNull(LLVMGetOperand(value, 2))) &&
           (!LLVMIsACallInst(value) || instruction_is_operation(value));
}

Imported import_function(Function *function, const Target *target) {
    g_autoptr(Pair) pair = pair_new();
    g_auto(Interface) interface = interface_new(pair);
    interface.machine = target;
    interface.vscale = function_is_scalable(function);
    g_auto(Importer) importer = importer_new(&interface, SIDE_SOURCE, function);
    Fields body;
    const TermId result = import_side(&importer, &body).at[0];
    refuse_all_but_rule_terms(&importer);
    GArray *values = g_array_new(FALSE, FALSE, sizeof(TermId));
    g_autoptr(GPtrArray) all = function_values(function);
    for (guint i = 0; i < all->len; i++) {
        if (interface.vscale && !is_alike_at_each_vscale(all->pdata[i]))
            refuse(&importer, "scalable code that depends on the length of its vectors");
        const Fields *value = g_hash_table_lookup(importer.values, all->pdata[i]);
        g_array_append_vals(values, value && value->count ? value->at : &(TermId){NO_TERM}, 1);
    }
    return (Imported){g_steal_pointer(&pair->graph),
                      {result, importer.program.defined},
                      body.at[0],
                      values,
                      LLVMCountParams(function),
                      g_steal_pointer(&pair->unsupported),
                      interface.vscale > 0};
}

void imported_clear(Imported *imported) {
    g_clear_pointer(&imported->graph, graph_free);
    g_clear_pointer(&imported->values, g_array_unref);
    g_clear_pointer(&imported->unsupported, g_free);
}

bool functions_have_same_type(Function *a, Function *b) {
    g_autofree char *first = take_message(LLVMPrintTypeToString(LLVMGlobalGetValueType(a)));
    g_autofree char *second = take_message(LLVMPrintTypeToString(LLVMGlobalGetValueType(b)));
    return strcmp(first, second) == 0;
}

static GBytes *opcodes_of(Function *function) {
    GByteArray *opcodes = g_byte_array_new();
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
            g_byte_array_append(opcodes, &(guint8){(guint8)LLVMGetInstructionOpcode(at)}, 1);
    return g_byte_array_free_to_bytes(opcodes);
}

bool function_was_skipped(Function *before, Function *after) {
    if (!attribute_at(before, FUNCTION_INDEX, "optnone") ||
        !attribute_at(after, FUNCTION_INDEX, "optnone"))
        return false;
    g_autoptr(GBytes) first = opcodes_of(before);
    g_autoptr(GBytes) second = opcodes_of(after);
    return g_bytes_equal(first, second);
}
