#include "llvm/import_code.h"

#include "ir/value.h"
#include "llvm/import.h"
#include "llvm/import/code.h"
#include "llvm/import/linkage.h"
#include "llvm/import/prototype.h"

#include <string.h>

char *code_attribute(Function *function, const char *name) {
    return function_text_attribute(function, name);
}

const char *code_triple(Function *function) {
    return LLVMGetTarget(LLVMGetGlobalParent(function));
}

bool code_may_be_called_indirectly(Function *function) {
    return !global_is_local(function) || function_has_address_taken(function);
}

static uint32_t weight_of(LLVMValueRef instruction) {
    enum { ACCESS = 4, ROUNDING = 12 };
    const LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (opcode == LLVMFAdd || opcode == LLVMFSub || opcode == LLVMFMul || opcode == LLVMFDiv ||
        g_str_has_prefix(intrinsic_called(instruction), "fm"))
        return ROUNDING;
    return opcode == LLVMLoad || opcode == LLVMStore ? ACCESS : 1;
}

bool code_is_long(Function *function) {
    enum { LEAST_WEIGHT = 24 };
    uint32_t weight = 0;
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
            weight += weight_of(at);
    return weight >= LEAST_WEIGHT || function_has_loops(function);
}

static void check_system(Importer *source) {
    // This names the attributes that leave a refutation in doubt.
    g_free(conventions_of(source));
    const char *triple = code_triple(source->function);
    if (g_regex_match_simple("ilp32|apple|darwin|macos|ios|macho|win|coff|mingw|uefi", triple,
                             G_REGEX_RAW, 0))
        refuse(source, "the calling convention of %s", triple);
    if (LLVMIsFunctionVarArg(LLVMGlobalGetValueType(source->function)))
        refuse(source, "variable arguments");
}

// What the source has copied from an argument that is `byval`, with the first read of its pointer.
static Fields bytes_given(Importer *source, TermId pointer) {
    for (guint i = 0; i < source->log->len; i++) {
        const Entry read = g_array_index(source->log, Entry, i);
        if (read.at.root == pointer && read.size > 0 && !read.writes)
            return read.is_range ? (Fields){0}
                                 : one_field(read_before(source, &read, PLANE_DATA, i, read.path));
    }
    return (Fields){0};
}

static Prototype own_prototype(CodeImport *import, const Fields *result) {
    Importer *source = &import->source;
    const unsigned count = LLVMCountParams(source->function);
    g_autofree Fields *arguments = g_new0(Fields, count);
    for (unsigned i = 0; i < count && !is_refused(source); i++) {
        arguments[i] =
            fields_filled(source, LLVMTypeOf(LLVMGetParam(source->function, i)), OP_POISON);
        if (attribute_at(source->function, i + 1, "byval")) {
            arguments[i] = bytes_given(source, parameter_input(source, i, 0, &arguments[i]));
            continue;
        }
        for (uint32_t field = 0; field < arguments[i].count; field++) {
            const TermId input = parameter_input(source, i, field, &arguments[i]);
            arguments[i].at[field] =
                is_pointer(source, input) ? offer_pointer(import, input) : input;
        }
    }
    return import_prototype(source, source->function, arguments, result);
}

// The parameter becomes an aligned pointer plus the residue. Returns the address of that pointer.
static TermId split_parameter(Importer *source, CodeCase chosen) {
    Interface *interface = source->interface;
    LLVMValueRef parameter = LLVMGetParam(source->function, (unsigned)chosen.split);
    g_autofree char *name = g_strdup_printf(chosen.residue ? "%s - %u" : "%s",
                                            name_of(source, parameter), chosen.residue);
    const TermId root =
        shared_input(source, "aligned", name, import_type(source, LLVMTypeOf(parameter)), 0);
    const Value address = {source->graph, address_of(source, root)};
    Location at = locate(source, root);
    at.zeros = chosen.vector_size - 1;
    g_hash_table_insert(interface->locations, GUINT_TO_POINTER(root), g_memdup2(&at, sizeof at));
    g_array_append_vals(interface->assumed,
                        &(TermId){is_zero(bit_and(address, like(address, at.zeros))).id}, 1);
    g_hash_table_insert(
        interface->inputs, parameter_key((unsigned)chosen.split, 0),
        GUINT_TO_POINTER(pointer_moved(source, root, like(address, chosen.residue).id)));
    return address.id;
}

// The source's record is an `or` of paths.
static Path path_of_any(const Paths *paths, TermId conditions) {
    const Term term = graph_term(paths->graph, conditions);
    return term.op == OP_OR ? path_or(paths, path_of_any(paths, term.operands[0]),
                                      path_where(paths, term.operands[1]))
                            : path_where(paths, conditions);
}

static bool has_given_up(void *import) {
    Importer *code = &((CodeImport *)import)->code;
    check_effort(code);
    return is_refused(code);
}

static TermId restate(void *import, Path path, TermId value) {
    return has_given_up(import) ? value
                                : matcher_restate(((CodeImport *)import)->matcher, path, value);
}

static Path restate_branch(void *import, Path path, TermId condition) {
    const CodeImport *self = import;
    return has_given_up(import) ? self->interface.paths.never
                                : matcher_restate_branch(self->matcher, path, condition);
}

static World world_of(CodeImport *import, const LemmaProver *prover) {
    const Paths *paths = &import->interface.paths;
    const World world = {.context = import,
                         .paths = paths,
                         .beyond_bound =
                             path_of_any(paths, import->interface.pair->passes_bound[SIDE_SOURCE]),
                         .calls = import->calls,
                         .locals = import->locals,
                         .local_uses = import->local_uses,
                         .has_given_up = has_given_up,
                         .address_of = code_address_of,
                         .access = code_access,
                         .move = code_move,
                         .call = code_call,
                         .place = code_place,
                         .restate = prover ? restate : NULL,
                         .restate_branch = prover ? restate_branch : NULL};
    if (prover) {
        import->matcher =
            code_matcher_new(&import->source, path_not(paths, world.beyond_bound), *prover);
        import->schedule = schedule_new(&import->source, &import->code, import->matcher);
    }
    return world;
}

CodePair code_pair_begin(Function *function, CodeCase chosen, const LemmaProver *prover) {
    CodeImport *import = g_new(CodeImport, 1);
    CodePair code = {
        .pair = pair_new(), .aligned = NO_TERM, .stores_are_permitted = NO_TERM, .import = import};
    *import = (CodeImport){.interface = interface_new(code.pair),
                           .chosen = chosen,
                           .locals = g_array_new(FALSE, FALSE, sizeof(SourceLocal)),
                           .local_uses = g_array_new(FALSE, FALSE, sizeof(LocalUse)),
                           .pointers = g_array_new(FALSE, FALSE, sizeof(TermId)),
                           .rounded = NO_TERM,
                           .permitted = program_total(code.pair->graph, NO_TERM)};
    code.pair->bound = chosen.bound;
    import->interface.is_concrete = true;
    import->interface.vscale = chosen.vscale;
    import->interface.deadline = prover ? prover->deadline : chosen.deadline;
    import->source = importer_new(&import->interface, SIDE_SOURCE, function);
    import->code = importer_new(&import->interface, SIDE_TARGET, function);
    import->interface.source_log = import->source.log;
    Importer *source = &import->source;
    source->made_calls = made_calls_new();
    check_system(source);
    check_events(source);
    if (chosen.split >= 0)
        code.aligned = split_parameter(source, chosen);
    const Fields result = import_result(source);
    code.prototype = own_prototype(import, &result);
    import->calls = list_source_calls(source);
    if (is_refused(source))
        return code;
    survey_memory(import);
    code.world = world_of(import, prover);
    return code;
}

void code_pair_clear(CodePair *code) {
    if (!code->import)
        return;
    g_clear_pointer(&code->import->schedule, schedule_free);
    g_clear_pointer(&code->import->matcher, code_matcher_free);
    g_array_unref(code->import->calls);
    g_array_unref(code->import->locals);
    g_array_unref(code->import->local_uses);
    g_array_unref(code->import->source.made_calls);
    importer_clear(&code->import->source);
    importer_clear(&code->import->code);
    interface_clear(&code->import->interface);
    g_array_unref(code->import->pointers);
    g_free(code->import);
    prototype_clear(&code->prototype);
    pair_free(code->pair);
    *code = (CodePair){0};
}

// ---- The end

void code_pair_observe(const CodePair *code, Path returns, Observation observation) {
    CodeImport *import = code->import;
    const Importer *const sides[] = {&import->source, &import->code};
    Graph *graph = code->pair->graph;
    TermId *values = observation.values;
    if (import->matcher && !has_given_up(import) &&
        !code_refines(import->matcher, returns, values[SIDE_SOURCE], values[SIDE_TARGET]))
        refuse(&import->code, "%s is not shown to be as in the source",
               observation.label ? observation.label : "the result");
    const TermId zero = graph_const(graph, graph_type(graph, values[SIDE_SOURCE]), 0);
    const bool is_same = values[SIDE_SOURCE] == values[SIDE_TARGET];
    for (Side side = 0; side < SIDE_COUNT && !is_same; side++)
        values[side] = when(sides[side], sides[side]->has_stopped, zero, values[side]);
    g_array_append_val(code->pair->observations, observation);
}

void code_pair_forbid(const CodePair *code, Path path, char *label) {
    CodeImport *import = code->import;
    if (import->matcher && !has_given_up(import) && !is_infeasible(import->matcher, path))
        refuse(&import->code, "it is not known %s", label);
    g_array_append_vals(code->pair->observations,
                        &(Observation){label, {truth(&import->code, false), path}}, 1);
}

static void finish_in_lockstep(CodePair *code, const Ending *ending) {
    CodeImport *import = code->import;
    Importer *target = &import->code;
    const Paths *paths = &import->interface.paths;
    matcher_catch_up(import->matcher);
    schedule_return(import->schedule, ending->returns);
    for (guint i = 0; i < target->conditions->len && !is_refused(target); i++)
        if (!code_holds(import->matcher, g_array_index(target->conditions, Guarded, i)))
            refuse(target, "the code is not shown to be defined");
    if (!is_refused(target) && !is_infeasible(import->matcher, ending->is_undefined))
        refuse(target, "the code is not shown to be defined");
    // That a loop of the code outlasts the source's is more likely a branch that was not matched.
    if (!is_refused(target) && !is_infeasible(import->matcher, ending->passes_bound))
        refuse(target, "a loop of the code is not shown to end with the source's");
    code->pair->defined[SIDE_SOURCE] = import->source.program.defined;
    if (!is_refused(target) && (code->world.beyond_bound == paths->never ||
                                is_never_taken(import->matcher, code->world.beyond_bound)))
        g_clear_pointer(&code->pair->within_bound, g_free);
    if (paths_overflowed(paths))
        refuse(target, "so many paths");
}

// A machine has no provenance, in memory or in the arguments of a call.
void code_pair_finish(CodePair *code, const Ending *ending) {
    CodeImport *import = code->import;
    Importer *target = &import->code;
    const Paths *paths = &import->interface.paths;
    if (import->matcher) {
        finish_in_lockstep(code, ending);
        return;
    }
    if (ending->passes_bound != paths->never)
        pair_pass_bound(code->pair, SIDE_TARGET, ending->passes_bound);
    target->place.is_reached = ending->is_undefined;
    require(target, truth(target, false));
    target->place.is_reached = path_not(paths, target->has_stopped);
    import->interface.writes_pointers = false;
    import_finish(&import->source, target);
    for (guint i = 0; i < code->pair->observations->len; i++) {
        TermId *values = g_array_index(code->pair->observations, Observation, i).values;
        for (Side side = 0; side < SIDE_COUNT; side++)
            if (is_pointer(target, values[side]))
                values[side] = address_of(target, values[side]);
    }
    code->stores_are_permitted = import->permitted.defined;
}

int32_t code_pair_rounded_argument(const CodePair *code) {
    CodeImport *import = code->import;
    Function *function = import->source.function;
    const GArray *arguments = code->prototype.arguments;
    for (guint i = 0; import->rounded != NO_TERM && i < arguments->len; i++) {
        const Passed *passed = &g_array_index(arguments, Passed, i);
        if (passed->value == address_of(&import->code, import->rounded) &&
            LLVMGetTypeKind(LLVMTypeOf(LLVMGetParam(function, passed->number - 1))) ==
                LLVMPointerTypeKind)
            return (int32_t)passed->number - 1;
    }
    return -1;
}

GArray *code_pair_stretches(const CodePair *code) {
    Importer *importer = &code->import->code;
    const Interface *interface = importer->interface;
    const GArray *const lists[] = {interface->stretches_read, interface->stretches_written};
    GArray *stretches = g_array_new(FALSE, FALSE, sizeof(Stretch));
    for (size_t is_written = 0; is_written < G_N_ELEMENTS(lists); is_written++) {
        for (guint i = 0; i < lists[is_written]->len; i++) {
            const Entry entry = g_array_index(lists[is_written], Entry, i);
            const Value base = {importer->graph, entry.at.base};
            const Stretch stretch = {plus(base, like(base, entry.at.offset)).id,
                                     stretch_on_entry(importer, &entry),
                                     is_written ? stretch_observation(interface, i) : UINT32_MAX};
            g_array_append_val(stretches, stretch);
        }
    }
    return stretches;
}

TermId code_pair_confinement(const CodePair *code, uint64_t start, uint64_t size) {
    return objects_are_at(&code->import->code, start, size);
}
