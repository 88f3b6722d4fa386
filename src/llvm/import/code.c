#include "llvm/import_code.h"

#include "ir/sum.h"
#include "ir/value.h"
#include "llvm/import/memory.h"

#include <string.h>

struct CodeImport {
    Interface interface;
    Importer source;
    Importer code;
    GArray *pointers; // the arguments and globals from which an address may be computed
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

// The fast convention passes all that is supported here as C does.
static void check_convention(Importer *source) {
    const unsigned convention = LLVMGetFunctionCallConv(source->function);
    g_autofree char *conventions = conventions_of(source);
    if (convention != LLVMCCallConv && convention != LLVMFastCallConv)
        refuse(source, "the calling convention cc %u", convention);
    const char *triple = code_triple(source->function);
    if (g_regex_match_simple("ilp32|apple|darwin|macos|ios|macho|win|coff|mingw|uefi", triple,
                             G_REGEX_RAW, 0))
        refuse(source, "the calling convention of %s", triple);
    if (strstr(conventions, "inreg"))
        refuse(source, "the attribute inreg");
    if (LLVMIsFunctionVarArg(LLVMGlobalGetValueType(source->function)))
        refuse(source, "variable arguments");
}

static void add_passed(Importer *source, GArray *list, TermId value, LLVMAttributeIndex index) {
    const Passed passed = {
        graph_type(source->graph, value).kind == TYPE_POINTER ? address_of(source, value) : value,
        attribute_at(source->function, index, "zeroext")   ? OP_ZEXT
        : attribute_at(source->function, index, "signext") ? OP_SEXT
                                                           : OP_NONE};
    g_array_append_val(list, passed);
}

static void list_arguments(const CodePair *code) {
    Importer *source = &code->import->source;
    for (unsigned i = 0; i < LLVMCountParams(source->function) && !is_refused(source); i++) {
        LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(source->function, i));
        if (LLVMGetTypeKind(type) == LLVMStructTypeKind ||
            LLVMGetTypeKind(type) == LLVMArrayTypeKind) {
            refuse(source, "the calling convention for an aggregate");
            return;
        }
        const Fields shape = fields_filled(source, type, OP_POISON);
        const TermId input = parameter_input(source, i, 0, &shape);
        if (LLVMGetTypeKind(type) != LLVMPointerTypeKind) {
            add_passed(source, code->arguments, input, i + 1);
            continue;
        }
        const Location at = locate(source, input);
        const Value base = {source->graph, address_of(source, at.root)};
        add_passed(source, code->arguments,
                   at.offset ? plus(base, like(base, at.offset)).id : base.id, i + 1);
        g_array_append_val(code->import->pointers, at.root);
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
                     .arguments = g_array_new(FALSE, FALSE, sizeof(Passed)),
                     .results = g_array_new(FALSE, FALSE, sizeof(Passed)),
                     .aligned = NO_TERM,
                     .stores_are_permitted = NO_TERM,
                     .import = import};
    *import = (CodeImport){.interface = interface_new(code.pair),
                           .pointers = g_array_new(FALSE, FALSE, sizeof(TermId)),
                           .chosen = chosen,
                           .rounded = NO_TERM,
                           .permitted = program_total(code.pair->graph, NO_TERM)};
    import->interface.is_concrete = true;
    import->source = importer_new(&import->interface, SIDE_SOURCE, function);
    import->code = importer_new(&import->interface, SIDE_TARGET, function);
    import->interface.source_log = import->source.log;
    Importer *source = &import->source;
    check_convention(source);
    if (chosen.split >= 0)
        code.aligned = split_parameter(source, chosen);
    const Fields result = import_result(source);
    if (source->place.most_calls > 0)
        refuse(source, "a call of an unknown function, or a volatile access");
    for (uint32_t i = 0; i < result.count && !is_refused(source); i++)
        add_passed(source, code.results, result.at[i], LLVMAttributeReturnIndex);
    list_arguments(&code);
    return code;
}

void code_pair_clear(CodePair *code) {
    if (!code->import)
        return;
    importer_clear(&code->import->source);
    importer_clear(&code->import->code);
    interface_clear(&code->import->interface);
    g_array_unref(code->import->pointers);
    g_free(code->import);
    g_array_unref(code->arguments);
    g_array_unref(code->results);
    pair_free(code->pair);
    *code = (CodePair){0};
}

// ---- Memory

TermId code_address_of(void *import, const char *symbol) {
    CodeImport *self = import;
    LLVMModuleRef module = LLVMGetGlobalParent(self->code.function);
    LLVMValueRef global = LLVMGetNamedGlobal(module, symbol);
    if (!global && g_str_has_prefix(symbol, ".L"))
        global = LLVMGetNamedGlobal(module, symbol + strlen(".L"));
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

// A machine's memory holds no provenance.
void code_pair_finish(CodePair *code, TermId defined) {
    CodeImport *import = code->import;
    import->code.place.is_reached = truth(&import->code, true);
    require(&import->code, defined);
    import->interface.writes_pointers = false;
    import_finish(&import->source, &import->code);
    code->stores_are_permitted = import->permitted.defined;
}

int32_t code_pair_rounded_argument(const CodePair *code) {
    CodeImport *import = code->import;
    for (guint i = 0; import->rounded != NO_TERM && i < code->arguments->len; i++)
        if (g_array_index(code->arguments, Passed, i).value ==
            address_of(&import->code, import->rounded))
            return (int32_t)i;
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
