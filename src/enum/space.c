// Makes the operators of a space.
#include "enum/space.h"

#include "enum/instructions.h"

#include <string.h>

enum { MAX_GENERIC_OPERATORS = 1024 };

static Type class_type(const Space *space, ClassId class) {
    return type_int(space->spec.class_bits[class]);
}

static ClassId class_of_type(const Space *space, Type type) {
    ClassId class = 0;
    while (class < space->spec.class_count && space->spec.class_bits[class] != type.bits)
        class++;
    return class;
}

static TermId operand(const Space *space, ClassId class, uint32_t position) {
    return graph_input(space->forms, class_type(space, class), position, 0);
}

static void append(Space *space, const Operator *op) {
    g_assert(space->operator_count < space->operator_capacity);
    space->operators[space->operator_count++] = *op;
}

// An instruction that passes one of its last two operands on works on the arms too.
static void append_for_arms(Space *space, Operator op) {
    if (space->spec.arm_class == MAX_CLASSES || !op.is_plain || op.steps[0].op != OP_SELECT ||
        space->spec.class_bits[op.result] != space->spec.class_bits[space->spec.arm_class])
        return;
    op.result = op.operands[1] = op.operands[2] = space->spec.arm_class;
    append(space, &op);
}

static void add_operator(Space *space, TermId meaning, TermId form, uint32_t cost) {
    const Graph *forms = space->forms;
    Operator op = {.form = form, .cost = (uint8_t)cost};
    if (!operator_compile(&op, space->kernels, forms, meaning))
        return;
    op.result = class_of_type(space, graph_type(forms, meaning));
    bool has_classes = op.result < space->spec.class_count;
    g_autoptr(GArray) order = graph_order(forms, &meaning, 1);
    for (guint i = 0; i < order->len; i++) {
        const Term *term = &forms->terms[id_at(order, i)];
        if (term->op != OP_INPUT)
            continue;
        op.operands[(size_t)term->imm] = class_of_type(space, term->type);
        has_classes &= op.operands[(size_t)term->imm] < space->spec.class_count;
    }
    if (!has_classes)
        return;
    append(space, &op);
    append_for_arms(space, op);
}

static void add_core(Space *space, TermId term) {
    add_operator(space, term, term, 1);
}

static bool has_op(const Space *space, Op op) {
    return space->spec.ops >> op & 1;
}

// With these as instructions of their own, a shared value always has two different users.
static bool is_useful_on_one_value(const Space *space, Op op) {
    return op == OP_MUL || op == OP_SHL || op == OP_UADD_SAT || op == OP_SADD_SAT ||
           (op == OP_ADD && !has_op(space, OP_SHL));
}

static void add_casts(Space *space, Op op, ClassId from) {
    const SpaceSpec *spec = &space->spec;
    for (ClassId to = 0; to < spec->class_count; to++) {
        const int growth = spec->class_bits[to] - spec->class_bits[from];
        if (to != spec->arm_class && (op == OP_TRUNC ? growth < 0 : growth > 0))
            add_core(space,
                     graph_unary(space->forms, op, class_type(space, to), operand(space, from, 0)));
    }
}

static void add_core_op(Space *space, Op op, ClassId class) {
    Graph *forms = space->forms;
    const TermId a = operand(space, class, 0);
    const TermId b = operand(space, class, 1);
    const bool is_logic = op == OP_AND || op == OP_OR || op == OP_XOR;
    const Op swapped = OPS[op].swapped;
    if (OPS[op].shape == SHAPE_CAST) {
        add_casts(space, op, class);
    } else if (op == OP_SELECT) {
        add_core(space, graph_select(forms, operand(space, 0, 0), b, operand(space, class, 2)));
    } else if ((space->spec.class_bits[class] == 1 && !is_logic) ||
               (op_has(op, TRAIT_READS_FLOATS) &&
                space->spec.class_bits[class] != space->spec.t_bits)) {
        return;
    } else if (OPS[op].arity == 1) {
        add_core(space, graph_unary(forms, op, class_type(space, class), a));
    } else if (swapped == OP_NONE || swapped <= op || !has_op(space, swapped)) {
        add_core(space, graph_binary(forms, op, a, b));
        if (is_useful_on_one_value(space, op))
            add_core(space, graph_binary(forms, op, a, a));
    }
}

// The first program of a cost is the one reported, so the plainest instructions come first.
static uint32_t plainness(Op op) {
    if (op_has(op, TRAIT_DIVIDES))
        return 3;
    if (op == OP_MUL || op_has(op, TRAIT_INTRINSIC))
        return 2;
    return op_has(op, TRAIT_SHIFTS) || op == OP_SELECT;
}

static void add_generic_operators(Space *space) {
    for (uint32_t rank = 0; rank <= 3; rank++)
        for (Op op = OP_ADD; op <= OP_FTRUE; op++)
            for (ClassId class = 0; class < space->spec.class_count; class++)
                if (plainness(op) == rank && has_op(space, op) && class != space->spec.arm_class)
                    add_core_op(space, op, class);
}

static void add_machine_operators(Space *space, const GArray *list) {
    for (guint i = 0; i < list->len; i++) {
        const Instruction *instruction = &g_array_index(list, Instruction, i);
        add_operator(space, instruction->meaning, instruction->call, instruction->cost);
    }
}

Space *space_new(const SpaceSpec *spec) {
    Space *space = g_new(Space, 1);
    uint32_t widest = 1;
    for (ClassId class = 0; class < spec->class_count; class++)
        widest = MAX(widest, spec->class_bits[class]);
    Graph *forms = graph_new();
    g_autoptr(GArray) list =
        target_is_generic(spec->target) ? NULL : instructions_list(spec, forms);
    // An instruction may serve the arms too.
    const uint32_t capacity = list ? MAX_INPUTS + 2 * list->len : MAX_GENERIC_OPERATORS;
    *space = (Space){.spec = *spec,
                     .kernels = kernels_for(spec->simd, widest),
                     .forms = forms,
                     .operator_capacity = capacity,
                     .operators = g_aligned_alloc(capacity, sizeof(Operator), CHUNK_BYTES),
                     .other_constant_cost = instructions_constant_cost(spec, 1, spec->t_bits)};
    for (uint32_t i = 0; i < spec->constant_count; i++)
        space->constant_costs[i] = instructions_constant_cost(
            spec, spec->constants[i], spec->class_bits[spec->constant_classes[i]]);
    for (uint32_t i = 0; i < spec->input_count; i++) {
        const ClassId class = spec->input_classes[i];
        const TermId input = graph_input(space->forms, class_type(space, class),
                                         spec->input_positions[i], spec->input_flags[i]);
        append(space, &(Operator){.result = class, .form = input});
    }
    if (list)
        add_machine_operators(space, list);
    else
        add_generic_operators(space);
    return space;
}

void space_free(Space *space) {
    graph_free(space->forms);
    g_aligned_free(space->operators);
    g_free(space);
}

// The constant that is filled in for a scalar operand, or NULL.
static const Term *fixed_operand(const Graph *forms, const Term *call) {
    for (uint8_t i = 0; i < call->arity; i++)
        if (forms->terms[call->operands[i]].op == OP_CONST)
            return &forms->terms[call->operands[i]];
    return NULL;
}

// As in "neon.add, neon.shl #3 #15". The operators of one record are neighbours.
static void describe_records(const Space *space, GString *out) {
    const SpaceSpec *spec = &space->spec;
    g_autoptr(GString) names = g_string_new(NULL);
    uint32_t count = 0;
    const Record *last = NULL;
    for (uint32_t i = spec->input_count; i < space->operator_count; i++) {
        const Term *call = &space->forms->terms[space->operators[i].form];
        const Record *record = target_callee(spec->target, call);
        if (record != last)
            g_string_append_printf(names, "%s%s", count++ ? ", " : "", record->signature.name);
        last = record;
        const Term *scalar = fixed_operand(space->forms, call);
        if (scalar)
            bits_print(g_string_append(names, " #"), scalar->imm, scalar->type.bits);
    }
    g_string_append_printf(out, "these %u of %s's instructions on ", count, spec->target->name);
    type_print(out, spec->register_type);
    g_string_append_printf(out, ", none taking a computed value twice: %s", names->str);
}

static void describe_operations(const Space *space, GString *out) {
    const SpaceSpec *spec = &space->spec;
    for (Op op = OP_ADD; op <= OP_FTRUE; op++)
        if (has_op(space, op))
            g_string_append_printf(out, "%s, ", OPS[op].text);
    g_string_truncate(out, out->len - 2);
    g_string_append(out, " on");
    for (ClassId class = 1; class < spec->class_count; class++)
        g_string_append_printf(out, " i%u,", spec->class_bits[class]);
    g_string_append(out, " with only logic, select and casts on i1");
}

void space_describe(const Space *space, GString *out) {
    const SpaceSpec *spec = &space->spec;
    (target_is_generic(spec->target) ? describe_operations : describe_records)(space, out);
    g_string_append(out, "; no flags, and no shift or division out of range; constants");
    for (uint32_t i = 0; i < spec->constant_count; i++) {
        const uint32_t bits = spec->class_bits[spec->constant_classes[i]];
        if (bits == 1)
            continue;
        if (spec->class_count > 2)
            g_string_append_printf(out, " i%u", bits);
        g_string_append_c(out, ' ');
        bits_print(out, spec->constants[i], bits);
    }
}
