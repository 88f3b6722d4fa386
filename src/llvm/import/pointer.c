// Pointers, their locations, and getelementptr.
#include "llvm/import/memory.h"

#include "ir/sum.h"
#include "ir/value.h"

#include <string.h>

Type address_type(const Importer *importer) {
    return type_int(CHAR_BIT * LLVMPointerSize(LLVMGetModuleDataLayout(
                                   LLVMGetGlobalParent(importer->function))));
}

// The address and the provenance as lanes, which one use of the pointer gives together.
static TermId halves_of(Importer *importer, TermId pointer) {
    return graph_unary(importer->graph, OP_BITCAST, type_vector(2, address_type(importer).bits),
                       pointer);
}

static TermId pointer_of_halves(Importer *importer, TermId halves) {
    const Type type = {TYPE_POINTER, (uint16_t)(2 * address_type(importer).bits), 0};
    return graph_unary(importer->graph, OP_BITCAST, type, halves);
}

TermId pointer_from(Importer *importer, TermId address, TermId provenance) {
    Graph *graph = importer->graph;
    const TermId none = graph_const(graph, type_vector(2, address_type(importer).bits), 0);
    return pointer_of_halves(
        importer, graph_insert(graph, graph_insert(graph, none, address, 0), provenance, 1));
}

TermId provenance_of(Importer *importer, TermId pointer) {
    return graph_extract(importer->graph, halves_of(importer, pointer), 1);
}

// ---- Locations

// Each term is looked at once, or a chain of pointers would take quadratic time.
static bool holds_choice(Importer *importer, TermId value) {
    GByteArray *known = importer->interface->holds_choice;
    while (known->len <= value) {
        const Term *term = &importer->graph->terms[known->len];
        guint8 holds = term_chooses(term);
        for (uint8_t i = 0; i < term->arity; i++)
            holds |= known->data[term->operands[i]];
        g_byte_array_append(known, &holds, 1);
    }
    return known->data[value];
}

TermId anchored(Importer *importer, TermId value) {
    Graph *graph = importer->graph;
    if (holds_choice(importer, value))
        return NO_TERM;
    return graph->terms[value].op == OP_CONST
               ? value
               : graph_unary(graph, OP_ANCHOR, graph_type(graph, value), value);
}

static TermId anchored_number(Importer *importer, TermId value) {
    const TermId anchor = anchored(importer, value);
    return anchor == NO_TERM || anchor == value ? anchor : or_zero(importer, anchor);
}

// The mask in `(address & mask) != 0`, which is how `align` is written; or 0.
static uint64_t zeros_tested(Importer *importer, TermId condition, TermId pointer) {
    const TermId address = address_of(importer, pointer);
    const Term *terms = importer->graph->terms;
    const Term *masked = terms[condition].op == OP_NE &&
                                 graph_is_const(importer->graph, terms[condition].operands[1], 0)
                             ? &terms[terms[condition].operands[0]]
                             : NULL;
    if (!masked || masked->op != OP_AND || masked->operands[0] != address ||
        terms[masked->operands[1]].op != OP_CONST)
        return 0;
    const uint64_t mask = (uint64_t)terms[masked->operands[1]].imm;
    return mask & (mask + 1) ? 0 : mask;
}

Location locate(Importer *importer, TermId pointer) {
    const Location *known =
        g_hash_table_lookup(importer->interface->locations, GUINT_TO_POINTER(pointer));
    const Term term = graph_term(importer->graph, pointer);
    if (known)
        return *known;
    // An attribute leaves a pointer as it is, or makes it poison.
    if (term.op == OP_SETTLE)
        return locate(importer, term.operands[0]);
    if (term.op != OP_SELECT || importer->graph->terms[term.operands[1]].op != OP_POISON)
        return (Location){pointer, anchored_number(importer, address_of(importer, pointer)), 0, 0};
    Location at = locate(importer, term.operands[2]);
    const uint64_t zeros = zeros_tested(importer, term.operands[0], term.operands[2]);
    at.zeros |= at.offset & zeros ? 0 : zeros;
    return at;
}

// The gap between two bases is one term, whichever way it is measured.
TermId distance_from(Importer *importer, Location from, Location to) {
    Graph *graph = importer->graph;
    const Type type = address_type(importer);
    const TermId low = MIN(from.base, to.base);
    const TermId high = MAX(from.base, to.base);
    Sum sum = {0};
    sum_add(&sum, graph, high, 1);
    sum_add(&sum, graph, low, UINT64_MAX);
    const bool is_whole = sum.overflowed || sum.constant != 0;
    const TermId known = graph_const(graph, type, to.offset - from.offset);
    if (low == high || (!is_whole && sum.count == 0))
        return known;
    const TermId gap =
        is_whole ? graph_binary(graph, OP_SUB, high, low) : sum_term(&sum, graph, type);
    return graph_binary(graph, to.base == high ? OP_ADD : OP_SUB, known,
                        graph_unary(graph, OP_FACT, type, gap));
}

// ---- getelementptr

static TermId flagged(Graph *graph, Op op, uint16_t flags, TermId a, TermId b) {
    return graph_add_folded(graph, (Term){.op = op,
                                          .type = graph_type(graph, a),
                                          .flags = flags,
                                          .arity = 2,
                                          .operands = {a, b}});
}

// With NO_TERM for the index of a step that has none.
static TermId step_offset(Importer *importer, TermId index, uint64_t scale, uint16_t flags) {
    Graph *graph = importer->graph;
    const Type type = address_type(importer);
    if (index == NO_TERM)
        return graph_const(graph, type, scale);
    const uint32_t bits = graph_type(graph, index).bits;
    if (bits != type.bits)
        index = graph_add_folded(graph, (Term){.op = bits < type.bits ? OP_SEXT : OP_TRUNC,
                                               .type = type,
                                               .flags = bits < type.bits ? 0 : flags,
                                               .arity = 1,
                                               .operands = {index}});
    return scale == 1 ? index
                      : flagged(graph, OP_MUL, flags, index, graph_const(graph, type, scale));
}

static TermId index_of(Importer *importer, GepStep step) {
    return step.index ? import_fields(importer, step.index).at[0] : NO_TERM;
}

static void advance(Importer *importer, Location *at, TermId offset) {
    Sum step = {0};
    Sum base = {0};
    sum_add(&step, importer->graph, offset, 1);
    at->offset += step.constant;
    if ((step.count == 0 && !step.overflowed) || at->base == NO_TERM)
        return;
    sum_add(&base, importer->graph, at->base, 1);
    bool is_anchored = true;
    for (uint32_t i = 0; i < step.count && is_anchored; i++) {
        const TermId anchor = anchored_number(importer, step.parts[i].term);
        is_anchored = anchor != NO_TERM;
        if (is_anchored)
            sum_add(&base, importer->graph, anchor, step.parts[i].factor);
    }
    if (step.overflowed || base.overflowed)
        refuse(importer, "an address that is a sum of more than %d values", MAX_SUMMANDS);
    *at = (Location){
        at->root, is_anchored ? sum_term(&base, importer->graph, address_type(importer)) : NO_TERM,
        at->offset + base.constant, 0};
}

// `at` is where that leads.
static TermId add_to_pointer(Importer *importer, TermId pointer, TermId offset, Location at) {
    Graph *graph = importer->graph;
    const TermId halves = halves_of(importer, pointer);
    const TermId step =
        graph_insert(graph, graph_const(graph, graph_type(graph, halves), 0), offset, 0);
    const TermId moved = pointer_of_halves(importer, graph_binary(graph, OP_ADD, halves, step));
    g_hash_table_insert(importer->interface->locations, GUINT_TO_POINTER(moved),
                        g_memdup2(&at, sizeof at));
    return moved;
}

TermId pointer_moved(Importer *importer, TermId pointer, TermId offset) {
    Location at = locate(importer, pointer);
    advance(importer, &at, offset);
    return add_to_pointer(importer, pointer, offset, at);
}

// The checks name an operand several times, but are of one use of it.
static TermId used_once(Importer *importer, TermId value) {
    if (value == NO_TERM)
        return value;
    const Term term = graph_term(importer->graph, value);
    return is_settled(importer, value)
               ? value
               : add_term(
                     importer,
                     (Term){.op = OP_SETTLE, .type = term.type, .arity = 1, .operands = {value}});
}

static Value is_within(Object object, Value address) {
    return bit_not(below((Value){address.graph, object.size},
                         minus(address, (Value){address.graph, object.start})));
}

static Value does_not_wrap(Value address, Value offset, uint16_t flags) {
    const Value wraps = below(plus(address, offset), address);
    const Value as_unsigned = flags & FLAG_NUW ? bit_not(wraps) : like(wraps, 1);
    return flags & FLAG_NSW ? bit_and(as_unsigned, equal(wraps, is_negative(offset))) : as_unsigned;
}

// Whether the flags hold. It may be poison where they do not.
static Value keeps_promises(Importer *importer, LLVMValueRef gep, const GArray *steps) {
    Graph *graph = importer->graph;
    const LLVMGEPNoWrapFlags promised = LLVMGEPGetNoWrapFlags(gep);
    const uint16_t flags =
        (promised & LLVMGEPFlagNUSW ? FLAG_NSW : 0) | (promised & LLVMGEPFlagNUW ? FLAG_NUW : 0);
    const bool is_inbounds = promised & LLVMGEPFlagInBounds;
    const TermId pointer = import_operand(importer, gep, 0);
    const TermId used = used_once(importer, pointer);
    const Location at = locate(importer, pointer);
    const Object object = is_inbounds
                              ? object_at(importer, at, name_of(importer, LLVMGetOperand(gep, 0)))
                              : (Object){0};
    Value address = {graph, address_of(importer, used)};
    Value total = like(address, 0);
    Value is_fit = sized(address, 1, 1);
    Value is_inside = is_inbounds ? is_within(object, address) : is_fit;
    Value moves = sized(address, 1, 0);
    for (guint i = 0; i < steps->len && !is_refused(importer); i++) {
        const GepStep step = g_array_index(steps, GepStep, i);
        const TermId index = used_once(importer, index_of(importer, step));
        const Value offset = {graph, step_offset(importer, index, step.scale, flags)};
        total = i ? value_apply(OP_ADD, flags, total, offset) : offset;
        is_fit =
            bit_and(i ? strict_in(total, is_fit) : is_fit, does_not_wrap(address, offset, flags));
        address = plus(address, offset);
        is_inside = is_inbounds ? bit_and(is_inside, is_within(object, address)) : is_inside;
        moves = bit_or(moves, bit_not(is_zero(index == NO_TERM ? offset : (Value){graph, index})));
    }
    // The object is the anchor's, and a pointer that is undef in part may have others.
    if (is_inbounds && used != pointer && !is_refused(importer))
        moves = bit_and(
            moves, equal((Value){graph, provenance_of(importer, used)},
                         (Value){graph, anchored(importer, provenance_of(importer, at.root))}));
    return is_inbounds ? bit_and(is_fit, pick(moves, is_inside, like(moves, 1))) : is_fit;
}

// The C API cannot read `inrange`, which only a constant has. Its bounds are relative to `at`.
static void require_in_range(Importer *importer, LLVMValueRef gep, Location at) {
    g_autofree char *text = take_message(LLVMPrintValueToString(gep));
    char *range = strstr(text, " inrange(");
    if (!range || range > strstr(text, " ("))
        return;
    range[strcspn(range, ")") + 1] = '\0';
    require_promise(importer, &(Promise){range + 1, at.offset, at.root, true, false});
    g_autoptr(GPtrArray) origins = pointer_origins(gep);
    g_hash_table_add(importer->interface->bounded, origins->pdata[0]);
}

TermId import_gep(Importer *importer, LLVMValueRef gep) {
    Graph *graph = importer->graph;
    g_autoptr(GArray) steps =
        gep_steps(gep, LLVMGetModuleDataLayout(LLVMGetGlobalParent(importer->function)));
    const TermId pointer = import_operand(importer, gep, 0);
    for (unsigned i = 1; i < (unsigned)LLVMGetNumOperands(gep); i++)
        if (type_is_wide(graph_type(graph, import_operand(importer, gep, i))))
            return refuse_instruction(importer, gep);
    if (!steps || is_refused(importer))
        return refuse_instruction(importer, gep);
    Location at = locate(importer, pointer);
    Value total = {graph, graph_const(graph, address_type(importer), 0)};
    for (guint i = 0; i < steps->len; i++) {
        const GepStep step = g_array_index(steps, GepStep, i);
        const Value offset = {graph,
                              step_offset(importer, index_of(importer, step), step.scale, 0)};
        advance(importer, &at, offset.id);
        total = i ? plus(total, offset) : offset;
    }
    if (LLVMIsAConstant(gep))
        require_in_range(importer, gep, at);
    const TermId moved = add_to_pointer(importer, pointer, total.id, at);
    if (!LLVMGEPGetNoWrapFlags(gep))
        return moved;
    return when(importer, bit_not(keeps_promises(importer, gep, steps)).id,
                graph_leaf(graph, OP_POISON, graph_type(graph, moved), 0), moved);
}
