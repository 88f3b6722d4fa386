#include "enum/instructions.h"

#include "ir/copy.h"
#include "ir/eval.h"

enum { IMMEDIATE_VALUES = 256 };

static uint32_t scalar_count(const Record *record) {
    return (uint32_t)__builtin_popcount(record->signature.immediates);
}

static bool is_searched(const Record *record, Reach reach) {
    return record->is_lanewise && !record->halves && !record->field_bits &&
           scalar_count(record) < MIN(2U, record->signature.arity) &&
           !(reach_of(record->graph, record->meaning, type_int(8)) & ~reach);
}

bool instructions_agree(const Target *target, const char *features, Reach reach, Type a, Type b) {
    for (const Record *record = target->records; record < target->records + target->callees.count;
         record++)
        if (is_searched(record, reach) && record_is_enabled(target, record, a, features) !=
                                              record_is_enabled(target, record, b, features))
            return false;
    return true;
}

static TermId fold_any(Copier *copier, TermId original, Term term) {
    (void)original;
    Lane operands[MAX_OPERANDS] = {0};
    for (uint8_t i = 0; i < term.arity; i++) {
        if (copier->to->terms[term.operands[i]].op != OP_CONST)
            return NO_TERM;
        operands[i].bits = copier->to->terms[term.operands[i]].imm;
    }
    if (term.op == OP_SPREAD)
        return graph_const(copier->to, term.type, operands[0].bits);
    if (!op_is_lanewise(term.op) || op_is_defined(term.op))
        return NO_TERM;
    const Lane result = eval_term(&term, graph_type(copier->to, term.operands[0]).bits, operands);
    return result.poison ? NO_TERM : graph_const(copier->to, term.type, result.bits);
}

TermId instruction_folded(Graph *to, const Graph *from, TermId root, Type t,
                          const TermId *arguments, size_t count) {
    g_autoptr(Copier) copier = copier_new(from, to);
    copier->t = t;
    copier->hook = fold_any;
    copier_bind_inputs(copier, arguments, count);
    return copier_copy(copier, root);
}

static bool accepts(const Record *record, Type t, uint64_t scalar) {
    return record_accepts(record, t, (const Bits[MAX_OPERANDS]){scalar, scalar, scalar, scalar});
}

// Without a `scalar`, that operand is one more input.
static void add_instruction(const SpaceSpec *spec, const Record *record, const uint64_t *scalar,
                            Graph *forms, GArray *list) {
    const Target *target = spec->target;
    const Type t = type_int(spec->t_bits);
    if (scalar && !accepts(record, t, *scalar))
        return;
    Term call = callees_call(target->callees, (uint32_t)(record - target->records), t);
    for (uint8_t i = 0, inputs = 0; i < call.arity; i++) {
        const Type type = type_instantiate(record->signature.operands[i], t);
        call.operands[i] = scalar && record_takes_scalar(record, i)
                               ? graph_const(forms, type, *scalar)
                               : graph_input(forms, type, inputs++, 0);
    }
    const Instruction instruction = {
        .meaning =
            instruction_folded(forms, record->graph, record->meaning, t, call.operands, call.arity),
        .form = graph_add(forms, call),
        .cost = record->cost,
        .name = record->signature.name,
        .immediate = scalar ? graph_const(forms, t, *scalar) : NO_TERM};
    g_array_append_val(list, instruction);
}

// A narrowing shift goes no further than the width of its result.
static void add_shifts(const SpaceSpec *spec, const Record *record, Graph *forms, GArray *list) {
    const uint64_t last = spec->t_bits - 1U;
    const uint64_t most = record->signature.result.bits == BITS_OF_H ? spec->t_bits / 2U : last;
    for (uint64_t amount = 1; amount <= most; amount++) {
        bool is_wanted = amount == last;
        for (uint32_t i = 0; i < spec->constant_count; i++)
            is_wanted |= spec->constants[i] == amount && spec->shifts_by_constants;
        if (is_wanted)
            add_instruction(spec, record, &amount, forms, list);
    }
}

static void add_record(const SpaceSpec *spec, const Record *record, Graph *forms, GArray *list) {
    if (scalar_count(record) == 0 || (spec->scalars_vary && record->precondition == NO_TERM))
        add_instruction(spec, record, NULL, forms, list);
    if (scalar_count(record) == 0)
        return;
    if (graph_has_trait(record->graph, record->meaning, TRAIT_SHIFTS)) {
        add_shifts(spec, record, forms, list);
        return;
    }
    for (uint32_t i = 0; i < spec->underived_count; i++)
        if (spec->classes[spec->constant_classes[i]].bits == spec->t_bits && spec->constants[i])
            add_instruction(spec, record, &spec->constants[i], forms, list);
}

// Instructions on conditions invert well, so a search of limited effort does best to start there,
// and with those that take nothing else. The plain ones come before those that do more.
uint32_t instruction_rank(const Record *record) {
    const Signature *signature = &record->signature;
    if (signature->operands[0].bits == 1 || signature->operands[1].bits == 1)
        return signature->arity - scalar_count(record) > 1;
    return record->spelling != NO_TERM && !signature->immediates ? 2 : 3;
}

static bool is_at_hand(const SpaceSpec *spec, const Record *record) {
    const TypeList *types = &target_class_of(spec->target, spec->register_type)->types;
    for (const Type *type = types->types; type < types->types + types->count; type++)
        if ((spec->spans_class || type_equal(*type, spec->register_type)) &&
            record_is_enabled(spec->target, record, *type, spec->features))
            return true;
    return false;
}

GArray *instructions_list(const SpaceSpec *spec, Graph *forms) {
    const Target *target = spec->target;
    GArray *list = g_array_new(FALSE, FALSE, sizeof(Instruction));
    for (uint32_t rank = 0; rank < RANK_COUNT; rank++)
        for (const Record *record = target->records;
             record < target->records + target->callees.count; record++)
            if (is_searched(record, spec->reach) && instruction_rank(record) == rank &&
                is_at_hand(spec, record))
                add_record(spec, record, forms, list);
    return list;
}

// ---- Constants

static bool makes_from_byte(const Record *record, Type lane, Bits value) {
    g_autoptr(Graph) graph = graph_new();
    const TermId immediate = graph_input(graph, lane, 0, 0);
    const TermId made = graph_inline(graph, record->graph, record->meaning, lane, &immediate, 1);
    g_autoptr(GArray) order = graph_order(graph, &made, 1);
    g_autofree Lane *values = g_new0(Lane, graph->count);
    for (Bits byte = 0; byte < IMMEDIATE_VALUES; byte++) {
        values[immediate].bits = byte;
        eval_terms(graph, order, values);
        if (values[made].bits == value)
            return true;
    }
    return false;
}

uint32_t instructions_constant_cost(const SpaceSpec *spec, uint64_t value, Type class) {
    const Type type = spec_is_for_code(spec) ? class : spec->register_type;
    const Target *target = spec->target;
    const RegisterClass *registers = target_class_of(target, type);
    if (!registers || value == 0)
        return registers ? registers->zero_cost : 0;
    const Type lane = type_lane(type);
    const Bits extended = (Bits)bits_signed(value, class.bits) & bits_mask(lane.bits);
    uint32_t least = registers->constant_cost;
    for (const Record *record = target->records; record < target->records + target->callees.count;
         record++)
        if (record->cost < least && record->is_lanewise && record->signature.arity == 1 &&
            record->signature.immediates && record_exists_at(record, type) &&
            makes_from_byte(record, lane, extended))
            least = record->cost;
    return least;
}
