#include "llvm/import_code.h"

#include "ir/sum.h"
#include "ir/value.h"
#include "llvm/import/memory.h"
#include "llvm/import/prototype.h"

#include <string.h>

struct CodeImport {
    Interface interface;
    Importer source;
    Importer code;
    const GArray *calls; // of SourceCall, one for each that the source has made
    GArray *pointers;    // the arguments, globals and results of calls from which an address may be
                         // computed
    CodeCase chosen;
    TermId rounded; // the last of those whose address is rounded at run time, or NO_TERM
    uint32_t read_count;
    Program permitted; // its predicated stores
};

char *code_attribute(Function *function, const char *name) {
    return function_text_attribute(function, name);
}

const char *code_triple(Function *function) {
    return LLVMGetTarget(LLVMGetGlobalParent(function));
}

static bool takes_address(LLVMUseRef use) {
    LLVMValueRef user = LLVMGetUser(use);
    if (!LLVMIsACallInst(user) && !LLVMIsAInvokeInst(user))
        return true;
    return use != LLVMGetOperandUse(user, (unsigned)LLVMGetNumOperands(user) - 1) &&
           !LLVMIsAIntrinsicInst(user);
}

bool code_may_be_called_indirectly(Function *function) {
    const LLVMLinkage linkage = LLVMGetLinkage(function);
    bool may = linkage != LLVMInternalLinkage && linkage != LLVMPrivateLinkage;
    for (LLVMUseRef use = LLVMGetFirstUse(function); use && !may; use = LLVMGetNextUse(use))
        may = takes_address(use);
    return may;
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

static bool is_pointer(const Importer *importer, TermId value) {
    const Type type = graph_type(importer->graph, value);
    return type.kind == TYPE_POINTER && type.lanes == 0;
}

// The address of a pointer that the code is given, in the form in which it is recognized again.
static TermId offer_pointer(CodeImport *import, TermId pointer) {
    Importer *source = &import->source;
    const Location at = locate(source, pointer);
    const Value base = {source->graph, address_of(source, at.root)};
    g_array_append_val(import->pointers, at.root);
    return at.offset ? plus(base, like(base, at.offset)).id : base.id;
}

static Prototype own_prototype(CodeImport *import, const Fields *result) {
    Importer *source = &import->source;
    const unsigned count = LLVMCountParams(source->function);
    g_autofree Fields *arguments = g_new0(Fields, count);
    for (unsigned i = 0; i < count && !is_refused(source); i++) {
        arguments[i] =
            fields_filled(source, LLVMTypeOf(LLVMGetParam(source->function, i)), OP_POISON);
        for (uint32_t field = 0; field < arguments[i].count; field++) {
            const TermId input = parameter_input(source, i, field, &arguments[i]);
            arguments[i].at[field] =
                is_pointer(source, input) ? offer_pointer(import, input) : input;
        }
    }
    return import_prototype(source, source->function, arguments, result);
}

static void made_call_clear(gpointer call) {
    g_array_unref(((MadeCall *)call)->arguments);
}

static void source_call_clear(gpointer data) {
    SourceCall *call = data;
    g_free(call->symbol);
    prototype_clear(&call->prototype);
}

static char *symbol_of(LLVMValueRef callee) {
    const char *name = function_name(callee);
    if (*name == '\1')
        return g_strdup(name + 1);
    return g_strconcat(LLVMGetLinkage(callee) == LLVMPrivateLinkage ? ".L" : "", name, NULL);
}

static bool is_volatile(LLVMValueRef instruction) {
    return (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction)) &&
           LLVMGetVolatile(instruction);
}

// Machine code does not mark the events that are no calls.
static void check_events(Importer *source) {
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(source->function); block;
         block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
            if (is_volatile(at))
                refuse(source, "a volatile access");
            else if (LLVMIsACallInst(at) && LLVMIsAInlineAsm(LLVMGetCalledValue(at)) &&
                     LLVMGetInlineAsmHasSideEffects(LLVMGetCalledValue(at)))
                refuse(source, "assembly with side effects");
}

static void list_calls(Importer *source, GArray *calls) {
    for (guint i = 0; i < source->made_calls->len && !is_refused(source); i++) {
        const MadeCall *made = &g_array_index(source->made_calls, MadeCall, i);
        LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(made->instruction));
        if (callee && LLVMGetIntrinsicID(callee))
            refuse(source, "what the back end makes of @%s", function_name(callee));
        const Fields result = fields_filled(source, LLVMTypeOf(made->instruction), OP_POISON);
        const SourceCall call = {
            callee ? symbol_of(callee) : NULL,
            import_prototype(source, made->instruction,
                             (const Fields *)(void *)made->arguments->data, &result),
            made->place.is_reached,
            {made->place.call_count, made->place.fewest_calls, made->place.most_calls}};
        g_array_append_val(calls, call);
    }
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

CodePair code_pair_begin(Function *function, CodeCase chosen) {
    CodeImport *import = g_new(CodeImport, 1);
    CodePair code = {.pair = pair_new(),
                     .calls = g_array_new(FALSE, FALSE, sizeof(SourceCall)),
                     .aligned = NO_TERM,
                     .stores_are_permitted = NO_TERM,
                     .import = import};
    *import = (CodeImport){.interface = interface_new(code.pair),
                           .calls = code.calls,
                           .pointers = g_array_new(FALSE, FALSE, sizeof(TermId)),
                           .chosen = chosen,
                           .rounded = NO_TERM,
                           .permitted = program_total(code.pair->graph, NO_TERM)};
    import->interface.is_concrete = true;
    import->source = importer_new(&import->interface, SIDE_SOURCE, function);
    import->code = importer_new(&import->interface, SIDE_TARGET, function);
    import->interface.source_log = import->source.log;
    Importer *source = &import->source;
    source->made_calls = g_array_new(FALSE, FALSE, sizeof(MadeCall));
    g_array_set_clear_func(source->made_calls, made_call_clear);
    g_array_set_clear_func(code.calls, source_call_clear);
    check_system(source);
    check_events(source);
    if (chosen.split >= 0)
        code.aligned = split_parameter(source, chosen);
    const Fields result = import_result(source);
    code.prototype = own_prototype(import, &result);
    list_calls(source, code.calls);
    return code;
}

void code_pair_clear(CodePair *code) {
    if (!code->import)
        return;
    g_array_unref(code->import->source.made_calls);
    importer_clear(&code->import->source);
    importer_clear(&code->import->code);
    interface_clear(&code->import->interface);
    g_array_unref(code->import->pointers);
    g_free(code->import);
    prototype_clear(&code->prototype);
    g_array_unref(code->calls);
    pair_free(code->pair);
    *code = (CodePair){0};
}

// ---- Memory

static LLVMValueRef global_named(LLVMModuleRef module, const char *name) {
    LLVMValueRef variable = LLVMGetNamedGlobal(module, name);
    return variable ? variable : LLVMGetNamedFunction(module, name);
}

TermId code_address_of(void *import, const char *symbol) {
    CodeImport *self = import;
    LLVMModuleRef module = LLVMGetGlobalParent(self->code.function);
    LLVMValueRef global = global_named(module, symbol);
    if (!global && g_str_has_prefix(symbol, ".L"))
        global = global_named(module, symbol + strlen(".L"));
    if (!global)
        return NO_TERM;
    const TermId pointer = import_fields(&self->code, global).at[0];
    if (is_refused(&self->code))
        return NO_TERM;
    g_array_append_val(self->pointers, pointer);
    return address_of(&self->code, pointer);
}

// The one pointer that the address adds to, which is taken out of the sum.
static TermId take_pointer(CodeImport *import, Sum *address) {
    TermId found = NO_TERM;
    const Sum whole = *address;
    Sum rest = whole;
    for (uint32_t i = 0; i < whole.count; i++) {
        for (guint k = 0; k < import->pointers->len; k++) {
            const TermId pointer = id_at(import->pointers, k);
            if (pointer == found || address_of(&import->code, pointer) != whole.parts[i].term)
                continue;
            if (found != NO_TERM || whole.parts[i].factor != 1)
                return NO_TERM;
            found = pointer;
            sum_add(&rest, import->code.graph, whole.parts[i].term, UINT64_MAX);
        }
    }
    if (whole.overflowed)
        return NO_TERM;
    *address = rest;
    return found;
}

static bool is_rounding_mask(Term mask) {
    const Bits cleared = ~mask.imm & bits_mask(mask.type.bits);
    return mask.op == OP_CONST && cleared <= UINT16_MAX && !(cleared & (cleared + 1));
}

// As take_pointer, for one that the code has rounded down itself: `p & m` is `p - (p & ~m)`.
static TermId take_rounded_pointer(CodeImport *import, Sum *address) {
    Graph *graph = import->code.graph;
    for (uint32_t i = 0; i < address->count; i++) {
        const TermId part = address->parts[i].term;
        const Term term = graph_term(graph, part);
        if (term.op != OP_AND || !is_rounding_mask(graph_term(graph, term.operands[1])))
            continue;
        const Value masked = {graph, term.operands[0]};
        const uint64_t factor = address->parts[i].factor;
        Sum rest = *address;
        sum_add(&rest, graph, part, -factor);
        sum_add(&rest, graph, masked.id, factor);
        sum_add(&rest, graph, bit_and(masked, bit_not((Value){graph, term.operands[1]})).id,
                -factor);
        const TermId pointer = take_pointer(import, &rest);
        if (pointer != NO_TERM) {
            *address = rest;
            return import->rounded = pointer;
        }
    }
    return NO_TERM;
}

static const char *name_at(const CodeImport *import, TermId pointer, const Sum *offset) {
    const uint32_t bits = address_type(&import->code).bits;
    const int64_t constant = (int64_t)bits_signed(offset->constant & bits_mask(bits), bits);
    g_autoptr(GString) name = g_string_new(graph_name(import->code.graph, pointer));
    if (offset->count > 0)
        g_string_append(name, " + an offset");
    if (constant != 0)
        g_string_append_printf(name, " %c %" G_GUINT64_FORMAT, constant < 0 ? '-' : '+',
                               constant < 0 ? -(uint64_t)constant : (uint64_t)constant);
    return g_string_chunk_insert(import->interface.names, name->str);
}

// A back end may turn `p + (q - p)` into `q`, which is the same address in another object.
static void doubt_object(CodeImport *import, TermId pointer) {
    bool is_own = false;
    bool may_be_rebased = false;
    for (guint i = 0; i < import->source.log->len; i++) {
        const Location at = g_array_index(import->source.log, Entry, i).at;
        is_own |= at.root == pointer;
        may_be_rebased |=
            at.base != NO_TERM && graph_reaches(import->source.graph, at.base, pointer);
    }
    if (!is_own && may_be_rebased)
        doubt(&import->code,
              "the two differ unless one pointer may stand for another, and that is not modelled");
}

// Bytes that the source does not access may change between reads: they may even be of the code's
// own frame. Those of the first read are arbitrary as it is, and those beside a constant poison.
static TermId unsettle_strays(CodeImport *import, const Entry *read, TermId bytes) {
    Importer *code = &import->code;
    if (region_at(code, read->at) || import->read_count++ == 0)
        return bytes;
    g_autofree char *key = g_strdup_printf("stray %u", import->read_count);
    g_autofree char *name = g_strdup_printf("the bytes that stray from %s", read->name);
    const TermId unknown =
        shared_input(code, key, name, graph_type(code->graph, bytes), FLAG_NOUNDEF);
    return graph_select(code->graph, bytes_shared(code, read, 0), bytes, unknown);
}

TermId code_access(void *import, const MachineAccess *access, TermId stored) {
    CodeImport *self = import;
    Importer *code = &self->code;
    const Type bytes = type_vector(access->size, 8);
    Sum offset = {0};
    sum_add(&offset, code->graph, access->address, 1);
    TermId pointer = take_pointer(self, &offset);
    if (pointer == NO_TERM)
        pointer = take_rounded_pointer(self, &offset);
    if (pointer == NO_TERM)
        refuse(code, "an address that is not one argument or global plus an offset");
    if (is_refused(code))
        return graph_const(code->graph, bytes, 0);
    doubt_object(self, pointer);
    const Value variable = {code->graph, sum_term(&offset, code->graph, address_type(code))};
    const Request request = {
        .name = name_at(self, pointer, &offset),
        .address = pointer_moved(code, pointer, plus(variable, like(variable, offset.constant)).id),
        .size = access->size,
        .mask = access->mask,
        .alignment = access->alignment,
        .rounds_down = access->rounds_down,
        .stray_size = self->chosen.strays.reads == STRAY_NEVER ? 0 : self->chosen.vector_size,
        .strays_by_mask = self->chosen.strays.reads == STRAY_BESIDE_ENABLED};
    code->place.is_reached = access->is_reached;
    if (stored != NO_TERM)
        store_value(code, &request, bytes_of(code->graph, stored));
    const TermId value = stored == NO_TERM ? load_value(code, &request, bytes) : stored;
    const Entry made = g_array_index(code->log, Entry, code->log->len - 1);
    if (access->mask != NO_TERM)
        program_require(code->graph, &self->permitted,
                        page_is_writable(code, &made, self->chosen.strays.stores));
    if (offset.count == 0 && made.at.base != locate(code, pointer).base)
        self->rounded = pointer;
    return request.stray_size && !made.writes ? unsettle_strays(self, &made, value) : value;
}

// ---- Calls

// A pointer takes the provenance that the source's has, as the callee sees only its address.
static Fields *arguments_as_passed(Importer *code, const MadeCall *made, const TermId *found) {
    Fields *arguments = g_new0(Fields, made->arguments->len + 1);
    for (guint i = 0; i < made->arguments->len; i++) {
        arguments[i] = g_array_index(made->arguments, Fields, i);
        for (TermId *field = arguments[i].at; field < arguments[i].at + arguments[i].count; field++)
            *field = is_pointer(code, *field)
                         ? pointer_from(code, *found++, or_zero(code, provenance_of(code, *field)))
                         : graph_cast(code->graph, OP_BITCAST, graph_type(code->graph, *field),
                                      *found++);
    }
    return arguments;
}

void code_call(void *import, MachineCall *call) {
    CodeImport *self = import;
    Importer *code = &self->code;
    const MadeCall *made = &g_array_index(self->source.made_calls, MadeCall,
                                          call->meant - &g_array_index(self->calls, SourceCall, 0));
    g_autofree Fields *arguments = arguments_as_passed(code, made, call->arguments);
    arguments[made->arguments->len] = one_field(call->callee);
    code->place.is_reached = call->is_reached;
    code->place.call_count = call->count.made;
    code->place.fewest_calls = call->count.fewest;
    code->place.most_calls = call->count.most;
    code->machine_arguments = arguments;
    const Fields result = import_call(code, made->instruction);
    code->machine_arguments = NULL;
    for (uint32_t i = 0; i < result.count && !is_refused(code); i++)
        call->results[i] =
            is_pointer(code, result.at[i]) ? offer_pointer(self, result.at[i]) : result.at[i];
    call->count =
        (CallCount){code->place.call_count, code->place.fewest_calls, code->place.most_calls};
    call->returns = is_refused(code) ? truth(code, false) : code->place.is_reached;
}

// ---- The end

void code_pair_observe(const CodePair *code, Observation observation) {
    const Importer *const sides[] = {&code->import->source, &code->import->code};
    Graph *graph = code->pair->graph;
    const TermId zero = graph_const(graph, graph_type(graph, observation.values[SIDE_SOURCE]), 0);
    const bool is_same = observation.values[SIDE_SOURCE] == observation.values[SIDE_TARGET];
    for (Side side = 0; side < SIDE_COUNT && !is_same; side++)
        observation.values[side] =
            when(sides[side], sides[side]->has_stopped, zero, observation.values[side]);
    g_array_append_val(code->pair->observations, observation);
}

// A machine has no provenance, in memory or in the arguments of a call.
void code_pair_finish(CodePair *code, TermId defined) {
    CodeImport *import = code->import;
    Importer *target = &import->code;
    target->place.is_reached = truth(target, true);
    require(target, defined);
    target->place.is_reached = negation(target, target->has_stopped);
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
