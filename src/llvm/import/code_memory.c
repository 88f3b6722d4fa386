// The accesses of machine code, which join the log as those of the target.
#include "llvm/import/code.h"

#include "ir/sum.h"
#include "llvm/import/object.h"

#include <string.h>

static const char FRAME_DOUBT[] =
    "the two differ unless the frame has its locals in other slots than they seem to be in";

TermId offer_pointer(CodeImport *import, TermId pointer) {
    Importer *source = &import->source;
    const Location at = locate(source, pointer);
    const Value base = {source->graph, address_of(source, at.root)};
    g_array_append_val(import->pointers, at.root);
    return at.offset ? plus(base, like(base, at.offset)).id : base.id;
}

static void list_locals(CodeImport *import) {
    Importer *source = &import->source;
    const GPtrArray *locals = import->interface.locals;
    for (guint i = 0; i < locals->len; i++) {
        const Local *local = locals->pdata[i];
        const SourceLocal own = {local->root == NO_TERM ? NO_TERM : address_of(source, local->root),
                                 local->size, local->alignment};
        g_array_append_val(import->locals, own);
        if (!local->is_region)
            doubt(source, "%s", FRAME_DOUBT);
    }
}

void survey_memory(CodeImport *import) {
    Importer *source = &import->source;
    import->object_count = import->interface.objects->len;
    list_locals(import);
    g_autoptr(GHashTable) roots = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < source->log->len; i++) {
        const Entry entry = g_array_index(source->log, Entry, i);
        if (entry.number || entry.resets || entry.only_claims)
            continue;
        const Value base = {source->graph, entry.at.base};
        const Local *local = local_of(source, entry.origin);
        guint index = 0;
        if (local && (entry.is_range || entry.at.base != locate(source, local->root).base) &&
            g_ptr_array_find(import->interface.locals, local, &index))
            g_array_append_vals(import->local_uses,
                                &(LocalUse){index, plus(base, like(base, entry.at.offset)).id}, 1);
        if (loaded_address(source->graph, entry.at.root) != NO_TERM &&
            g_hash_table_add(roots, GUINT_TO_POINTER(entry.at.root)))
            g_array_append_val(import->pointers, entry.at.root);
    }
}

// The code has the local's bytes for as long as it has their slot, which the lifter sees to.
void code_place(void *import, uint32_t index, TermId address) {
    CodeImport *self = import;
    Importer *code = &self->code;
    Local *local = self->interface.locals->pdata[index];
    local->is_dead[SIDE_TARGET] = truth(code, false);
    g_array_append_val(self->pointers, local->root);
    doubt(code, "%s", FRAME_DOUBT);
    if (local->is_region)
        add_region(code, local->root, (Region){NULL, local->size});
    else
        assume(code, equal((Value){code->graph, address_of(code, local->root)},
                           (Value){code->graph, address}));
    if (self->matcher)
        matcher_catch_up(self->matcher);
}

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
            if (pointer == found ||
                (address_of(&import->code, pointer) != whole.parts[i].term &&
                 loaded_address(import->code.graph, pointer) != whole.parts[i].term))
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

// An address that is not plainly any pointer's is of the first object that holds it.
static TermId take_any_pointer(CodeImport *import, TermId whole, Sum *address) {
    Importer *code = &import->code;
    const Value at = {code->graph, whole};
    Value provenance = like(at, 0);
    for (guint i = import->object_count; i-- > 0;) {
        const Value start = {code->graph, field_of(code, i, FIELD_START, 0)};
        const Value size = {code->graph, field_of(code, i, FIELD_SIZE, 0)};
        const Value is_dead = {code->graph, field_of(code, i, FIELD_DEAD, 0)};
        provenance = pick(bit_and(below(minus(at, start), size), bit_not(is_dead)),
                          provenance_at(code, i), provenance);
    }
    const TermId base =
        address->overflowed ? whole : sum_term(address, code->graph, address_type(code));
    *address = (Sum){.constant = address->overflowed ? 0 : address->constant};
    return pointer_from(code, base, provenance.id);
}

static const char *name_at(const CodeImport *import, TermId pointer, const Sum *offset) {
    const uint32_t bits = address_type(&import->code).bits;
    const int64_t constant = (int64_t)bits_signed(offset->constant & bits_mask(bits), bits);
    const char *known = graph_name(import->code.graph, pointer);
    g_autoptr(GString) name = g_string_new(known ? known : "a pointer");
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

// An access of one byte. `pointer` is that from which the address is computed, with a constant
// offset if `is_fixed`.
typedef struct {
    Request request;
    TermId pointer;
    bool is_fixed;
} Aim;

static Aim aim_at(CodeImport *import, TermId address) {
    Importer *code = &import->code;
    Sum offset = {0};
    sum_add(&offset, code->graph, address, 1);
    TermId pointer = take_pointer(import, &offset);
    if (pointer == NO_TERM)
        pointer = take_rounded_pointer(import, &offset);
    if (pointer == NO_TERM)
        pointer = take_any_pointer(import, address, &offset);
    doubt_object(import, pointer);
    const Value variable = {code->graph, sum_term(&offset, code->graph, address_type(code))};
    const Request request = {
        .name = name_at(import, pointer, &offset),
        .address = pointer_moved(code, pointer, plus(variable, like(variable, offset.constant)).id),
        .size = 1,
        .mask = NO_TERM,
        .alignment = 1};
    return (Aim){request, pointer, offset.count == 0};
}

void code_move(void *import, const MachineMove *move) {
    CodeImport *self = import;
    Importer *code = &self->code;
    if (self->schedule) {
        schedule_move(self->schedule, move);
        return;
    }
    code->place.is_reached = move->is_reached;
    const Request to = request_of_length(code, aim_at(self, move->to).request, move->length);
    if (move->kind == MOVE_FILLS) {
        store_value(code, &to,
                    graph_unary(code->graph, OP_SPREAD, type_vector(to.size, 8), move->from));
        return;
    }
    const Request from = request_of_length(code, aim_at(self, move->from).request, move->length);
    copy_block(code, &to, &from, move->kind == MOVE_APART);
}

TermId code_access(void *import, const MachineAccess *access, TermId stored) {
    CodeImport *self = import;
    Importer *code = &self->code;
    const Type bytes = type_vector(access->size, 8);
    if (is_refused(code))
        return graph_const(code->graph, bytes, 0);
    if (self->schedule)
        return schedule_access(self->schedule, access, stored);
    const Aim aim = aim_at(self, access->address);
    Request request = aim.request;
    request.size = access->size;
    request.mask = access->mask;
    request.alignment = access->alignment;
    request.rounds_down = access->rounds_down;
    request.stray_size = self->chosen.strays.reads == STRAY_NEVER ? 0 : self->chosen.vector_size;
    request.strays_by_mask = self->chosen.strays.reads == STRAY_BESIDE_ENABLED;
    code->place.is_reached = access->is_reached;
    if (stored != NO_TERM)
        store_value(code, &request, bytes_of(code->graph, stored));
    const TermId value = stored == NO_TERM ? load_value(code, &request, bytes) : stored;
    const Entry made = g_array_index(code->log, Entry, code->log->len - 1);
    if (access->mask != NO_TERM && access->needs_page)
        program_require(code->graph, &self->permitted,
                        page_is_writable(code, &made, self->chosen.strays.stores));
    if (aim.is_fixed && made.at.base != locate(code, aim.pointer).base)
        self->rounded = aim.pointer;
    return request.stray_size && !made.writes ? unsettle_strays(self, &made, value) : value;
}
