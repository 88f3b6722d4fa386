#include "enum/spec.h"

#include <string.h>

#define OP_BIT(op) ((OpSet)1 << (op))
G_STATIC_ASSERT(OP_FTRUE < 64);

static const OpSet COMPARES = OP_BIT(OP_SLE + 1) - OP_BIT(OP_EQ);
static const OpSet FLOAT_COMPARES = OP_BIT(OP_FTRUE) - OP_BIT(OP_FOEQ);
static const OpSet SEARCHABLE = OP_BIT(OP_FREEZE) - OP_BIT(OP_ADD);

Reach reach_of(const Graph *graph, TermId root, Type t) {
    g_autoptr(GArray) order = graph_order(graph, &root, 1);
    Reach reach = 0;
    for (guint i = 0; i < order->len; i++) {
        const Term *term = &graph->terms[id_at(order, i)];
        const uint32_t bits = type_instantiate(term->type, t).bits;
        reach |= op_has(term->op, TRAIT_READS_FLOATS) ? REACH_FLOATS : 0;
        reach |= bits > t.bits ? REACH_WIDE : bits > 1 && bits < t.bits ? REACH_HALF : 0;
    }
    return reach;
}

static OpSet usual_ops(void) {
    static const Op USUAL[] = {OP_ADD,   OP_SUB,  OP_MUL,  OP_SHL,    OP_LSHR, OP_ASHR,
                               OP_AND,   OP_OR,   OP_XOR,  OP_SELECT, OP_ZEXT, OP_SEXT,
                               OP_TRUNC, OP_SMIN, OP_SMAX, OP_UMIN,   OP_UMAX, OP_ABS};
    OpSet ops = COMPARES;
    for (size_t i = 0; i < G_N_ELEMENTS(USUAL); i++)
        ops |= OP_BIT(USUAL[i]);
    return ops;
}

bool op_set_parse(const char *text, OpSet *ops, GError **error) {
    g_auto(GStrv) names = g_strsplit(text, ",", -1);
    *ops = 0;
    for (GStrv name = names; *name; name++) {
        const Op op = op_named(g_strstrip(*name));
        if (g_str_equal(*name, "icmp"))
            *ops |= COMPARES;
        else if (op < OP_FREEZE && OP_BIT(op) & SEARCHABLE)
            *ops |= OP_BIT(op);
        else
            return fail(error, "'%s' is not an operation that the search knows", *name);
    }
    return *ops != 0 || fail(error, "the list of operations is empty");
}

static ClassId class_of_width(SpaceSpec *spec, uint32_t bits) {
    ClassId class = 0;
    while (class < spec->class_count && spec->class_bits[class] != bits)
        class++;
    if (class == spec->class_count && class < MAX_CLASSES - 1)
        spec->class_bits[spec->class_count++] = (uint8_t)bits;
    return class < spec->class_count ? class : MAX_CLASSES;
}

static void add_constant(SpaceSpec *spec, ClassId class, Bits bits) {
    const uint64_t value = (uint64_t)(bits & bits_mask(spec->class_bits[class]));
    for (uint32_t i = 0; i < spec->constant_count; i++)
        if (spec->constant_classes[i] == class && spec->constants[i] == value)
            return;
    if (spec->constant_count == MAX_CONSTANTS)
        return;
    spec->constant_classes[spec->constant_count] = class;
    spec->constants[spec->constant_count++] = value;
}

static void add_usual_constants(SpaceSpec *spec) {
    const bool is_generic = target_is_generic(spec->target);
    for (ClassId class = 0; class < spec->class_count; class++) {
        if (spec->class_bits[class] == 1 && !is_generic)
            continue;
        add_constant(spec, class, 0);
        add_constant(spec, class, 1);
        add_constant(spec, class, ~(Bits)0);
        if (is_generic)
            add_constant(spec, class, spec->class_bits[class] - 1U);
    }
}

// The neighbours that turn a compare around, the negation that moves a range to zero, and the
// bits in which two constants differ.
static void derive_constants(SpaceSpec *spec, uint32_t first) {
    const uint32_t end = spec->constant_count;
    for (uint32_t i = first; i < end; i++) {
        const ClassId class = spec->constant_classes[i];
        const Bits value = spec->constants[i];
        const Bits derived[] = {value + 1, value - 1, -value, ~value};
        for (size_t k = 0; k < G_N_ELEMENTS(derived); k++)
            add_constant(spec, class, derived[k]);
        if (i > first && spec->constant_classes[i - 1] == class)
            add_constant(spec, class, value ^ spec->constants[i - 1]);
    }
}

// Whether the source only chooses between two inputs, so that an answer can do no more with them.
static bool only_selects(const Graph *graph, const GArray *order, const Term *root) {
    bool selects = root->op == OP_SELECT && root->type.bits > 1;
    for (uint8_t i = 1; selects && i < 3; i++)
        selects = graph->terms[root->operands[i]].op == OP_INPUT &&
                  graph_count_uses(graph, order, root->operands[i]) == 1;
    return selects;
}

static const char *add_classes(SpaceSpec *spec, const Graph *graph, const GArray *order) {
    class_of_width(spec, 1);
    for (guint i = 0; i < order->len; i++) {
        const Term *term = &graph->terms[id_at(order, i)];
        if (term->type.bits > MAX_SEARCH_BITS)
            return "integers wider than 64 bits";
        if (!spec->is_quick && (term->op == OP_UNDEF || term->op == OP_POISON))
            return "undef and poison constants";
        if (class_of_width(spec, term->type.bits) == MAX_CLASSES)
            return "more than four widths of integer";
    }
    for (ClassId class = 1; class < spec->class_count && !target_is_generic(spec->target);
         class++) {
        const uint32_t bits = spec->class_bits[class];
        if (bits != spec->t_bits && bits != 2U * spec->t_bits && 2 * bits != spec->t_bits)
            return "machine code on widths that are not within a factor of two";
    }
    return NULL;
}

static int by_position(gconstpointer a, gconstpointer b, gpointer graph) {
    const Bits first = graph_term(graph, *(const TermId *)a).imm;
    const Bits second = graph_term(graph, *(const TermId *)b).imm;
    return (first > second) - (first < second);
}

// In the order of their positions, so that sources with the same inputs get the same space.
static const char *add_inputs(SpaceSpec *spec, const Graph *graph, const GArray *order,
                              const Known *known) {
    const Term *root = &graph->terms[id_at(order, order->len - 1)];
    g_autoptr(GArray) sorted = g_array_copy((GArray *)order);
    g_array_sort_with_data(sorted, by_position, (gpointer)graph);
    for (guint i = 0; i < sorted->len; i++) {
        const TermId id = id_at(sorted, i);
        const Term *term = &graph->terms[id];
        if (term->op != OP_INPUT)
            continue;
        if (spec->input_count == MAX_INPUTS)
            return "more than 12 inputs";
        const bool is_arm =
            spec->arm_class != MAX_CLASSES && (id == root->operands[1] || id == root->operands[2]);
        spec->input_known[spec->input_count] =
            known ? known[(size_t)term->imm] : known_nothing(term->type.bits);
        spec->input_flags[spec->input_count] = term->flags;
        spec->input_positions[spec->input_count] = (uint16_t)term->imm;
        spec->input_classes[spec->input_count++] =
            is_arm ? spec->arm_class : class_of_width(spec, term->type.bits);
    }
    return NULL;
}

const char *space_spec_for(SpaceSpec *spec, ClassId *result, const Graph *graph, TermId source,
                           const SpaceOptions *options) {
    memset(spec, 0, sizeof *spec);
    spec->target = options->target;
    spec->features = options->features;
    spec->register_type = options->register_type;
    spec->t_bits = (uint8_t)MIN(options->t_bits, UINT8_MAX);
    spec->reach = reach_of(graph, source, type_int(options->t_bits));
    spec->scalars_vary = options->scalars_vary;
    spec->spans_class = options->spans_class;
    spec->is_quick = options->is_quick;
    spec->shifts_by_constants = options->shifts_by_constants || !options->is_quick;
    spec->simd = options->simd;
    spec->ops = options->ops ? options->ops : usual_ops();
    spec->arm_class = MAX_CLASSES;
    g_autoptr(GArray) order = graph_order(graph, &source, 1);
    const char *problem = add_classes(spec, graph, order);
    if (problem)
        return problem;

    add_usual_constants(spec);
    const uint32_t first_own = spec->constant_count;
    for (guint i = 0; i < order->len; i++) {
        const Term *term = &graph->terms[id_at(order, i)];
        if (term->op == OP_CONST && term->type.bits > 1)
            add_constant(spec, class_of_width(spec, term->type.bits), term->imm);
        if (!options->ops && term->op < OP_FREEZE)
            spec->ops |= OP_BIT(term->op) & SEARCHABLE;
    }
    if (!options->ops && spec->reach & REACH_FLOATS)
        spec->ops |= FLOAT_COMPARES | OP_BIT(OP_FABS);
    spec->underived_count = spec->constant_count;
    if (options->derives_constants)
        derive_constants(spec, first_own);

    const Term *root = &graph->terms[source];
    *result = class_of_width(spec, root->type.bits);
    if (options->is_quick && only_selects(graph, order, root)) {
        *result = spec->arm_class = spec->class_count++;
        spec->class_bits[spec->arm_class] = (uint8_t)root->type.bits;
    }
    return add_inputs(spec, graph, order, options->known);
}

#define SAME_FIELD(field) (memcmp(&a->field, &b->field, sizeof a->field) == 0)

bool space_spec_equal(const SpaceSpec *a, const SpaceSpec *b) {
    return a->target == b->target && a->ops == b->ops && a->simd == b->simd &&
           a->is_quick == b->is_quick && type_equal(a->register_type, b->register_type) &&
           a->features == b->features && a->reach == b->reach && a->t_bits == b->t_bits &&
           a->scalars_vary == b->scalars_vary && a->spans_class == b->spans_class &&
           a->underived_count == b->underived_count && a->arm_class == b->arm_class &&
           a->input_count == b->input_count && a->constant_count == b->constant_count &&
           a->shifts_by_constants == b->shifts_by_constants && SAME_FIELD(input_known) &&
           SAME_FIELD(constants) && SAME_FIELD(constant_classes) && SAME_FIELD(class_bits) &&
           SAME_FIELD(input_flags) && SAME_FIELD(input_positions) && SAME_FIELD(input_classes);
}
