// Makes the operators of a space.
#include "enum/space.h"

#include "enum/spelled.h"

#include <string.h>

// More than that is left to a search for code, as one for a rule has no time for it.
enum { MOST_STEPS_FOR_RULES = 4, MOST_LITERALS_FOR_RULES = 2 };

static Type class_type(const Space *space, ClassId class) {
    return space->spec.classes[class];
}

static TermId operand(const Space *space, ClassId class, uint32_t position) {
    return graph_input(space->forms, class_type(space, class), position, 0);
}

static void append(Space *space, const Operator *op) {
    if (space->operator_count == space->operator_capacity) {
        Operator *old = space->operators;
        space->operator_capacity = MAX(2 * space->operator_count, 128);
        space->operators = g_aligned_alloc(space->operator_capacity, sizeof *op, CHUNK_BYTES);
        if (old)
            memcpy(space->operators, old, space->operator_count * sizeof *op);
        g_aligned_free(old);
    }
    space->operators[space->operator_count++] = *op;
}

// An instruction that passes one of its last two operands on works on the arms too.
static void append_for_arms(Space *space, Operator op) {
    if (space->spec.arm_class == MAX_CLASSES || !op.is_plain || op.steps[0].op != OP_SELECT ||
        space->spec.classes[op.result].bits != space->spec.classes[space->spec.arm_class].bits)
        return;
    op.result = op.operands[1] = op.operands[2] = space->spec.arm_class;
    append(space, &op);
}

static bool compile(Space *space, const Instruction *instruction, Operator *op) {
    const SpaceSpec *spec = &space->spec;
    g_autoptr(Circuit) circuit = instruction->circuit;
    if (!circuit && operator_compile(op, space->forms, instruction->meaning))
        return spec_is_for_code(spec) || (op->step_count <= MOST_STEPS_FOR_RULES &&
                                          op->literal_count <= MOST_LITERALS_FOR_RULES);
    if (!circuit && spec->slots > 1)
        circuit = circuit_new(space->forms, program_total(space->forms, instruction->meaning),
                              spec->slots);
    Wiring *wiring = circuit ? wiring_new(circuit, space->kernels, spec->simd) : NULL;
    if (!wiring)
        return false;
    g_ptr_array_add(space->wirings, wiring);
    const uint8_t arity = (uint8_t)wiring_arity(wiring);
    *op = (Operator){.kernels = space->kernels,
                     .wiring = wiring,
                     .spans_chunks = spec->slots > lanes_per_chunk(space->kernels),
                     .arity = arity,
                     .commutes_from = arity};
    return true;
}

static void add_operator(Space *space, const Instruction *instruction) {
    Operator op = {.kernels = space->kernels, .is_thorough = !space->spec.is_quick};
    if (!compile(space, instruction, &op))
        return;
    op.form = instruction->form;
    op.cost = (uint8_t)instruction->cost;
    op.name = instruction->name;
    op.immediate = instruction->immediate;
    op.result = spec_class_of(&space->spec, graph_type(space->forms, op.form));
    bool has_classes = op.result != MAX_CLASSES && op.arity > 0;
    g_autoptr(GArray) order = graph_order(space->forms, &op.form, 1);
    for (guint i = 0; i < order->len && has_classes; i++) {
        const Term *term = &space->forms->terms[id_at(order, i)];
        if (term->op != OP_INPUT)
            continue;
        has_classes =
            term->imm < op.arity && spec_class_of(&space->spec, term->type) != MAX_CLASSES;
        if (has_classes)
            op.operands[(size_t)term->imm] = spec_class_of(&space->spec, term->type);
    }
    if (!has_classes)
        return;
    append(space, &op);
    append_for_arms(space, op);
}

static bool has_plain_operator(const Space *space, const Term *term) {
    for (const Operator *op = space->operators; op < space->operators + space->operator_count; op++)
        if (op->is_plain && op->result == spec_class_of(&space->spec, term->type) &&
            (op->steps[0].op == term->op || op->steps[0].op == OPS[term->op].swapped) &&
            op->operands[0] ==
                spec_class_of(&space->spec, graph_type(space->forms, term->operands[0])))
            return true;
    return false;
}

// On a machine it stands in for what the records lack.
static void add_core(Space *space, TermId id) {
    const Term term = graph_term(space->forms, id);
    if (target_is_generic(space->spec.target) || !has_plain_operator(space, &term))
        add_operator(space, &(Instruction){id, NULL, id, 1, NULL, NO_TERM});
}

static bool has_op(const Space *space, Op op) {
    const OpSet ops = target_is_generic(space->spec.target) ? space->spec.ops : space->spec.own_ops;
    return op < sizeof ops * CHAR_BIT && ops >> op & 1;
}

// With these as instructions of their own, a shared value always has two different users.
static bool is_useful_on_one_value(const Space *space, Op op) {
    return op == OP_MUL || op == OP_SHL || op == OP_UADD_SAT || op == OP_SADD_SAT ||
           (op == OP_ADD && !has_op(space, OP_SHL));
}

static void add_casts(Space *space, Op op, ClassId from) {
    const SpaceSpec *spec = &space->spec;
    for (ClassId to = 0; to < spec->class_count; to++) {
        const int growth = spec->classes[to].bits - spec->classes[from].bits;
        if (to != spec->arm_class && spec->classes[to].lanes == spec->classes[from].lanes &&
            (op == OP_TRUNC ? growth < 0 : growth > 0))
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
        const TermId condition =
            graph_input(forms, type_with_bits(class_type(space, class), 1), 0, 0);
        add_core(space, graph_select(forms, condition, b, operand(space, class, 2)));
    } else if ((space->spec.classes[class].bits == 1 && !is_logic) ||
               (op_has(op, TRAIT_READS_FLOATS) &&
                space->spec.classes[class].bits != space->spec.float_bits)) {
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

static void add_core_operators(Space *space) {
    for (uint32_t rank = 0; rank <= 3; rank++)
        for (Op op = OP_ADD; op <= OP_FTRUE; op++)
            for (ClassId class = 0; class < space->spec.class_count; class++)
                if (plainness(op) == rank && has_op(space, op) && class != space->spec.arm_class)
                    add_core_op(space, op, class);
}

// LLVM's ways from a vector to a scalar or to other lanes, and from a scalar to a vector.
static void add_crossings(Space *space, ClassId from, ClassId to) {
    static const Op REDUCTIONS[] = {OP_ADD,  OP_AND,  OP_OR,   OP_XOR,
                                    OP_UMIN, OP_UMAX, OP_SMIN, OP_SMAX};
    Graph *forms = space->forms;
    const Type old = class_type(space, from);
    const Type type = class_type(space, to);
    const TermId a = operand(space, from, 0);
    const bool is_generic = target_is_generic(space->spec.target);
    if (old.lanes == 0 && type.lanes > 0 && old.bits == type.bits && is_generic) {
        const TermId splat = graph_unary(forms, OP_SPREAD, type, a);
        add_operator(space, &(Instruction){splat, NULL, splat, 2, NULL, NO_TERM});
    }
    if (space->spec.slots == 1 || old.lanes == type.lanes)
        return;
    // No machine has one instruction that packs conditions.
    if (type_lane_count(old) * old.bits == type_lane_count(type) * type.bits &&
        (is_generic || MIN(old.bits, type.bits) > 1))
        add_core(space, graph_unary(forms, OP_BITCAST, type, a));
    if (type.lanes > 0 || old.bits != type.bits)
        return;
    add_core(space, graph_extract(forms, a, 0));
    for (size_t i = 0; i < (old.bits > 1 ? G_N_ELEMENTS(REDUCTIONS) : 4) && is_generic; i++)
        add_core(space, graph_add(forms, (Term){.op = OP_REDUCE,
                                                .imm = REDUCTIONS[i],
                                                .type = type,
                                                .arity = 1,
                                                .operands = {a}}));
}

// Lanes that are wide enough for every step would leave too few tests, where each has many slots.
static const Kernels *kernels_of(const SpaceSpec *spec, const Graph *forms) {
    uint32_t widest = 1;
    for (ClassId class = 0; class < spec->class_count; class++)
        widest = MAX(widest, spec->classes[class].bits);
    for (TermId id = 0; id < forms->count && spec_is_for_code(spec) && spec->slots == 1; id++) {
        const uint32_t bits = forms->terms[id].type.bits;
        if (forms->terms[id].arity > 0 && forms->terms[id].op != OP_BITCAST && bits <= 2 * widest &&
            bits <= MAX_SEARCH_BITS && bits > widest)
            return kernels_for(spec->simd, bits);
    }
    return kernels_for(spec->simd, widest);
}

static uint32_t other_constant_cost(const SpaceSpec *spec) {
    uint32_t most = 0;
    for (ClassId class = 0; class < spec->class_count && spec_is_for_code(spec); class++)
        most = MAX(most, instructions_constant_cost(spec, 1, spec->classes[class]));
    return spec_is_for_code(spec) ? most
                                  : instructions_constant_cost(spec, 1, type_int(spec->t_bits));
}

Space *space_new(const SpaceSpec *spec) {
    Space *space = g_new(Space, 1);
    Graph *forms = graph_new();
    g_autoptr(GArray) list = target_is_generic(spec->target) ? NULL
                             : spec_is_for_code(spec)        ? instructions_spelled(spec, forms)
                                                             : instructions_list(spec, forms);
    *space = (Space){.spec = *spec,
                     .kernels = kernels_of(spec, forms),
                     .forms = forms,
                     .wirings = g_ptr_array_new_with_free_func((GDestroyNotify)wiring_free),
                     .other_constant_cost = other_constant_cost(spec)};
    for (uint32_t i = 0; i < spec->constant_count; i++)
        space->constant_costs[i] = instructions_constant_cost(
            spec, spec->constants[i], spec->classes[spec->constant_classes[i]]);
    for (uint32_t i = 0; i < spec->leaf_count; i++) {
        const ClassId class = spec->leaf_classes[i];
        const TermId input = graph_input(space->forms, class_type(space, class),
                                         spec->leaf_positions[i], spec->leaf_flags[i]);
        append(space, &(Operator){.result = class, .form = input});
    }
    for (guint i = 0; list && i < list->len; i++)
        add_operator(space, &g_array_index(list, Instruction, i));
    add_core_operators(space);
    for (ClassId from = 0; from < spec->class_count && spec_is_for_code(spec); from++)
        for (ClassId to = 0; to < spec->class_count; to++)
            add_crossings(space, from, to);
    return space;
}

void space_free(Space *space) {
    graph_free(space->forms);
    g_ptr_array_unref(space->wirings);
    g_aligned_free(space->operators);
    g_free(space);
}

// ---- In words

// As in "neon.add, neon.shl #3 #15". The operators of one name are neighbours.
static void describe_operators(const Space *space, uint32_t max_cost, GString *out) {
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (uint32_t i = space->spec.leaf_count; i < space->operator_count; i++) {
        const Operator *op = &space->operators[i];
        if (op->cost > max_cost)
            continue;
        const Term *form = &space->forms->terms[op->form];
        g_autofree char *name = form->op == OP_REDUCE && !op->name
                                    ? g_strconcat("reduce ", OPS[(size_t)form->imm].text, NULL)
                                    : g_strdup(op->name ? op->name : OPS[form->op].text);
        if (g_hash_table_add(seen, g_strdup(name)))
            g_string_append_printf(out, "%s%s", g_hash_table_size(seen) > 1 ? ", " : "", name);
        if (op->immediate == NO_TERM)
            continue;
        const Term *immediate = &space->forms->terms[op->immediate];
        GString *text = g_string_new(" #");
        bits_print(text, immediate->imm, immediate->type.bits);
        if (g_hash_table_add(seen, g_strconcat(name, text->str, NULL)))
            g_string_append(out, text->str);
        g_string_free(text, TRUE);
    }
    if (g_hash_table_size(seen) == 0)
        g_string_append(out, "no instruction");
}

static void describe_constants(const SpaceSpec *spec, GString *out) {
    uint32_t number_classes = 0;
    for (ClassId class = 0; class < spec->class_count; class++)
        number_classes += spec->classes[class].bits > 1;
    for (ClassId class = 0; class < spec->class_count; class++) {
        if (spec->classes[class].bits == 1)
            continue;
        if (number_classes > 1)
            type_print(g_string_append_c(out, ' '), spec->classes[class]);
        for (uint32_t i = 0; i < spec->constant_count; i++)
            if (spec->constant_classes[i] == class)
                bits_print(g_string_append_c(out, ' '), spec->constants[i],
                           spec->classes[class].bits);
    }
}

void space_describe(const Space *space, uint32_t max_cost, GString *out) {
    const SpaceSpec *spec = &space->spec;
    describe_operators(space, max_cost, out);
    g_string_append(out, " on");
    for (ClassId class = 0; class < spec->class_count; class++)
        if (spec->classes[class].bits > 1) {
            type_print(g_string_append_c(out, ' '), spec->classes[class]);
            g_string_append_c(out, ',');
        }
    g_string_append(out, target_is_generic(spec->target)
                             ? " with only logic, select and casts on i1"
                             : " none taking a computed value twice");
    g_string_append(out, "; no flags, and no shift or division out of range; constants");
    describe_constants(spec, out);
}
