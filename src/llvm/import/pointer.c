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
    // In lockstep the two sides share each choice, or no proof comes of it.
    if (!importer->interface->pairing && holds_choice(importer, value))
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
    if (index == NO_TERM)
        return graph_const(graph, address_type(importer), scale);
    const Type type = type_with_bits(graph_type(graph, index), address_type(importer).bits);
    const uint32_t bits = graph_type(graph, index).bits;
    if (bits != type.bits)
        index = graph_add_folded(graph, (Term){.op = bits < type.bits ? OP_SEXT : OP_TRUNC,
                                               .type = type,
                                               .flags = bits < type.bits ? 0 : flags,
                                               .arity = 1,
                                               .operands = {index}});
    const bool shifts = scale > 1 && !(scale & (scale - 1)) && scale < bits_sign(type.bits);
    return scale == 1
               ? index
               : flagged(graph, shifts ? OP_SHL : OP_MUL, flags, index,
                         graph_const(graph, type, shifts ? (Bits)g_bit_storage(scale - 1) : scale));
}

static TermId index_of(Importer *importer, GepStep step) {
    return step.index ? import_fields(importer, step.index).at[0] : NO_TERM;
}

static void advance(Importer *importer, Location *at, TermId offset) {
    Graph *graph = importer->graph;
    const Type type = address_type(importer);
    Sum step = {0};
    Sum base = {0};
    sum_add(&step, graph, offset, 1);
    if (at->base == NO_TERM || (step.count == 0 && !step.overflowed)) {
        at->offset += step.constant;
        return;
    }
    if (anchored(importer, offset) == NO_TERM) {
        at->base = NO_TERM;
        return;
    }
    sum_add(&base, graph, at->base, 1);
    for (uint32_t i = 0; i < step.count; i++)
        sum_add(&base, graph, anchored_number(importer, step.parts[i].term), step.parts[i].factor);
    *at = step.overflowed || base.overflowed
              ? (Location){at->root,
                           graph_binary(graph, OP_ADD, at->base, anchored_number(importer, offset)),
                           at->offset, 0}
              : (Location){at->root, sum_term(&base, graph, type),
                           at->offset + step.constant + base.constant, 0};
}

// `step` is an OP_OFFSET but for its type.
static TermId add_step(Importer *importer, Term step) {
    Location at = locate(importer, step.operands[0]);
    advance(importer, &at, step.operands[1]);
    step.op = OP_OFFSET;
    step.type = graph_type(importer->graph, step.operands[0]);
    const TermId moved = graph_add(importer->graph, step);
    g_hash_table_insert(importer->interface->locations, GUINT_TO_POINTER(moved),
                        g_memdup2(&at, sizeof at));
    return moved;
}

TermId pointer_moved(Importer *importer, TermId pointer, TermId offset) {
    return add_step(importer, (Term){.arity = 2, .operands = {pointer, offset}});
}

// A step forward that does not wrap as a signed one does not wrap at all.
static Term step_of(const Graph *graph, TermId pointer, TermId offset, uint16_t flags) {
    const Term *known = &graph->terms[offset];
    const bool is_forward = known->op == OP_CONST && known->imm < bits_sign(known->type.bits);
    return (Term){.flags = flags & FLAG_NSW && is_forward ? FLAG_NSW | FLAG_NUW : flags,
                  .arity = 2,
                  .operands = {pointer, offset}};
}

// `name` is the pointer's.
static TermId step_in_bounds(Importer *importer, Term step, const char *name) {
    Graph *graph = importer->graph;
    const Location at = locate(importer, step.operands[0]);
    const Object object = object_at(importer, at, name);
    if (is_refused(importer))
        return step.operands[0];
    step.arity = 4;
    step.flags |= attribute_at(importer->function, FUNCTION_INDEX, "null_pointer_is_valid")
                      ? 0
                      : FLAG_NONZERO;
    step.operands[2] = join((Value){graph, object.size}, (Value){graph, object.start}).id;
    step.operands[3] = or_zero(importer, anchored(importer, provenance_of(importer, at.root)));
    for (uint8_t i = 2; i < step.arity && importer->interface->pairing; i++)
        step.operands[i] =
            graph_unary(graph, OP_FACT, graph_type(graph, step.operands[i]), step.operands[i]);
    return add_step(importer, step);
}

TermId pointer_past(Importer *importer, TermId pointer, uint32_t size, const char *name) {
    const TermId offset = graph_const(importer->graph, address_type(importer), size);
    return step_in_bounds(importer, step_of(importer->graph, pointer, offset, FLAG_NSW), name);
}

static TermId take_step(Importer *importer, LLVMValueRef gep, TermId pointer, TermId offset,
                        uint16_t flags) {
    const Term step = step_of(importer->graph, pointer, offset, flags);
    return LLVMGEPGetNoWrapFlags(gep) & LLVMGEPFlagInBounds
               ? step_in_bounds(importer, step, name_of(importer, LLVMGetOperand(gep, 0)))
               : add_step(importer, step);
}

// An index that is not zero asks for a pointer in bounds, even if it does not move it.
static TermId step_in_place(Importer *importer, LLVMValueRef gep, TermId pointer, TermId index,
                            uint16_t flags) {
    Graph *graph = importer->graph;
    const TermId unchecked =
        take_step(importer, gep, pointer, graph_const(graph, address_type(importer), 0), flags);
    if (is_refused(importer))
        return pointer;
    Term step = graph_term(graph, unchecked);
    step.imm = 1;
    const TermId moved =
        graph_select(graph, is_zero((Value){graph, index}).id, pointer, add_step(importer, step));
    const Location at = locate(importer, pointer);
    g_hash_table_insert(importer->interface->locations, GUINT_TO_POINTER(moved),
                        g_memdup2(&at, sizeof at));
    return moved;
}

static TermId lane_of(Importer *importer, TermId value, uint32_t lane) {
    const Term term = graph_term(importer->graph, value);
    if (term.op == OP_CONST)
        return graph_const(importer->graph, type_lane(term.type), term.imm);
    return term.type.lanes ? graph_extract(importer->graph, value, lane) : value;
}

// The step is one term for all lanes, as they are of one use of its operands.
static TermId take_steps(Importer *importer, LLVMValueRef gep, TermId pointer, TermId offset,
                         uint16_t flags) {
    Graph *graph = importer->graph;
    const Type type = import_type(importer, LLVMTypeOf(gep));
    g_autofree Location *ends = g_new(Location, type.lanes);
    Term all = {.op = OP_OFFSET, .type = type, .operands = {pointer, offset}};
    for (uint32_t lane = 0; lane < type.lanes; lane++) {
        const TermId moved = take_step(importer, gep, lane_of(importer, pointer, lane),
                                       lane_of(importer, offset, lane), flags);
        if (is_refused(importer))
            return pointer;
        const Term step = graph_term(graph, moved);
        ends[lane] = locate(importer, moved);
        all.arity = step.arity;
        all.flags = flags | (step.flags & FLAG_NONZERO);
        for (uint8_t i = 0; i < step.arity; i++) {
            Type own = graph_type(graph, step.operands[i]);
            own.lanes = type.lanes;
            if (i > 1 || !graph_type(graph, i ? offset : pointer).lanes)
                all.operands[i] = graph_insert(
                    graph, lane ? all.operands[i] : graph_leaf(graph, OP_POISON, own, 0),
                    step.operands[i], lane);
        }
    }
    const TermId moved = graph_add(graph, all);
    for (uint32_t lane = 0; lane < type.lanes; lane++)
        g_hash_table_insert(importer->interface->locations,
                            GUINT_TO_POINTER(graph_extract(graph, moved, lane)),
                            g_memdup2(&ends[lane], sizeof *ends));
    return moved;
}

// The C API cannot read `inrange`, which only a constant has. Its bounds are relative to `at`.
static void require_in_range(Importer *importer, LLVMValueRef gep, Location at) {
    g_autofree char *text = take_message(LLVMPrintValueToString(gep));
    char *range = strstr(text, " inrange(");
    if (!range || range > strstr(text, " ("))
        return;
    range[strcspn(range, ")") + 1] = '\0';
    require_promise(importer, &(Promise){range + 1, at.offset, at.root, true});
    g_autoptr(GPtrArray) origins = pointer_origins(gep);
    g_hash_table_add(importer->interface->bounded, origins->pdata[0]);
}

TermId import_gep(Importer *importer, LLVMValueRef gep) {
    Graph *graph = importer->graph;
    g_autoptr(GArray) steps =
        gep_lane_steps(gep, LLVMGetModuleDataLayout(LLVMGetGlobalParent(importer->function)),
                       importer->interface->vscale);
    const TermId pointer = import_operand(importer, gep, 0);
    for (unsigned i = 1; i < (unsigned)LLVMGetNumOperands(gep); i++)
        if (type_is_wide(graph_type(graph, import_operand(importer, gep, i))))
            return refuse_instruction(importer, gep);
    if (!steps || is_refused(importer))
        return refuse_instruction(importer, gep);
    const LLVMGEPNoWrapFlags promised = LLVMGEPGetNoWrapFlags(gep);
    const uint16_t flags =
        (promised & LLVMGEPFlagNUSW ? FLAG_NSW : 0) | (promised & LLVMGEPFlagNUW ? FLAG_NUW : 0);
    // Within an object, the sum of the offsets cannot wrap.
    const bool checks_total = flags & FLAG_NSW && !(promised & LLVMGEPFlagInBounds);
    const bool is_vector = import_type(importer, LLVMTypeOf(gep)).lanes > 0;
    if (is_vector && (steps->len == 0 || (checks_total && steps->len > 1) || LLVMIsAConstant(gep)))
        return refuse_instruction(importer, gep);
    Value total = {graph, NO_TERM};
    TermId moved = pointer;
    for (guint i = 0; i < steps->len && !is_refused(importer); i++) {
        const GepStep step = g_array_index(steps, GepStep, i);
        const TermId index = index_of(importer, step);
        Value offset = {graph, step_offset(importer, index, step.scale, flags)};
        if (checks_total && total.id != NO_TERM)
            offset = strict_in(value_apply(OP_ADD, FLAG_NSW, total, offset), offset);
        if (is_vector) {
            moved = step.scale == 0 && index != NO_TERM
                        ? refuse_instruction(importer, gep)
                        : take_steps(importer, gep, moved, offset.id, flags);
            continue;
        }
        if (step.scale == 0 && index != NO_TERM)
            moved = step_in_place(importer, gep, moved, index, flags);
        else if (!graph_is_const(graph, offset.id, 0))
            moved = take_step(importer, gep, moved, offset.id, flags);
        total = total.id == NO_TERM ? offset : plus(total, offset);
    }
    if (LLVMIsAConstant(gep))
        require_in_range(importer, gep, locate(importer, moved));
    return moved;
}
