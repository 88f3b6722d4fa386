#include "enum/spec.h"

#include <string.h>

#define OP_BIT(op) ((OpSet)1 << (op))
G_STATIC_ASSERT(OP_FTRUE < 64);

enum { MAX_QUICK_CONSTANTS = 24 };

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

static OpSet ops_of(Repertoire repertoire) {
    static const Op USUAL[] = {OP_ADD,   OP_SUB,  OP_MUL,  OP_SHL,    OP_LSHR, OP_ASHR,
                               OP_AND,   OP_OR,   OP_XOR,  OP_SELECT, OP_ZEXT, OP_SEXT,
                               OP_TRUNC, OP_SMIN, OP_SMAX, OP_UMIN,   OP_UMAX, OP_ABS};
    static const Op RARE[] = {OP_CTPOP,    OP_CTLZ,     OP_CTTZ,    OP_UADD_SAT,
                              OP_USUB_SAT, OP_SADD_SAT, OP_SSUB_SAT};
    OpSet ops = COMPARES;
    for (size_t i = 0; i < G_N_ELEMENTS(USUAL); i++)
        ops |= OP_BIT(USUAL[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(RARE) && repertoire == REPERTOIRE_WIDE; i++)
        ops |= OP_BIT(RARE[i]);
    return repertoire == REPERTOIRE_NONE ? 0 : ops;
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

// ---- Classes

ClassId spec_class_of(const SpaceSpec *spec, Type type) {
    for (ClassId class = 0; class < spec->class_count; class++)
        if (spec->classes[class].bits == type.bits && spec->classes[class].lanes == type.lanes)
            return class;
    return MAX_CLASSES;
}

static uint32_t count_widths(const SpaceSpec *spec, uint32_t one_more) {
    uint64_t widths = (uint64_t)1 << (one_more - 1);
    for (ClassId class = 0; class < spec->class_count; class++)
        widths |= (uint64_t)1 << (spec->classes[class].bits - 1);
    return (uint32_t)__builtin_popcountll(widths >> 1);
}

// Conditions come first, so they are ready for the free instructions that extend them.
static bool add_class(SpaceSpec *spec, Type type) {
    type.kind = TYPE_INT;
    if (spec_class_of(spec, type) != MAX_CLASSES)
        return true;
    if (spec->class_count >= MAX_CLASSES - 1 || type.bits > MAX_SEARCH_BITS ||
        type.lanes > MAX(spec->slots, spec->slots == 1 ? MAX_LANES : 0) ||
        count_widths(spec, type.bits) > MAX_WIDTHS ||
        (type.bits > 1 && !add_class(spec, type_with_bits(type, 1))) ||
        spec->class_count >= MAX_CLASSES - 1)
        return false;
    ClassId place = spec->class_count++;
    for (; type.bits == 1 && place > 0 && spec->classes[place - 1].bits > 1; place--)
        spec->classes[place] = spec->classes[place - 1];
    spec->classes[place] = type;
    return true;
}

static const char *add_needed_class(SpaceSpec *spec, Type type) {
    if (type.bits > MAX_SEARCH_BITS)
        return "integers wider than 64 bits";
    return add_class(spec, type) ? NULL : "more than four widths of integer";
}

// The inputs and the result need classes. Code can do without one for a value on the way.
static const char *add_classes(SpaceSpec *spec, const Graph *graph, const GArray *order,
                               TermId source, const SpaceOptions *options) {
    const char *problem = NULL;
    add_class(spec, type_vector(options->lanes, 1));
    for (guint i = 0; i < order->len && !problem; i++) {
        const Term *term = &graph->terms[id_at(order, i)];
        if (!spec->is_quick && term->op == OP_UNDEF)
            return "undef constants";
        if (!spec_is_for_code(spec) || term->op == OP_INPUT || id_at(order, i) == source)
            problem = add_needed_class(spec, term->type);
    }
    for (guint i = 0; i < order->len && spec_is_for_code(spec); i++) {
        const Term *term = &graph->terms[id_at(order, i)];
        const Type type = term->op == OP_CALL ? term_call(term).intrinsic_at : term->type;
        if (term->arity > 0 && !term->is_compile_time &&
            (spec->slots > 1 || type.lanes == options->lanes || type.lanes == 0))
            add_class(spec, type);
    }
    // A sum or an extreme of the lanes may lead to a scalar result.
    const bool reduces = spec->slots > 1 && graph_type(graph, source).lanes == 0;
    for (guint i = 0; i < order->len && reduces; i++)
        if (graph->terms[id_at(order, i)].op == OP_INPUT)
            add_class(spec, type_lane(graph_type(graph, id_at(order, i))));
    for (ClassId class = 1;
         class < spec->class_count && !spec_is_for_code(spec) && !target_is_generic(spec->target);
         class++) {
        const uint32_t bits = spec->classes[class].bits;
        if (bits != spec->t_bits && bits != 2U * spec->t_bits && 2 * bits != spec->t_bits)
            return "machine code on widths that are not within a factor of two";
    }
    return problem;
}

// ---- Constants

static void add_constant(SpaceSpec *spec, ClassId class, Bits bits) {
    const uint64_t value = (uint64_t)(bits & bits_mask(spec->classes[class].bits));
    for (uint32_t i = 0; i < spec->constant_count; i++)
        if (spec->constant_classes[i] == class && spec->constants[i] == value)
            return;
    if (spec->constant_count == (spec->is_quick ? MAX_QUICK_CONSTANTS : MAX_CONSTANTS))
        return;
    spec->constant_classes[spec->constant_count] = class;
    spec->constants[spec->constant_count++] = value;
}

static void add_usual_constants(SpaceSpec *spec) {
    const bool is_generic = target_is_generic(spec->target);
    for (ClassId class = 0; class < spec->class_count; class++) {
        if (spec->classes[class].bits == 1 && !is_generic)
            continue;
        add_constant(spec, class, 0);
        add_constant(spec, class, 1);
        add_constant(spec, class, ~(Bits)0);
        if (is_generic)
            add_constant(spec, class, spec->classes[class].bits - 1U);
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

// One of a type that has no class is for an intrinsic, which takes the lanes as words or a scalar.
static void add_own_constant(SpaceSpec *spec, const Term *term) {
    const ClassId own = spec_class_of(spec, term->type);
    for (ClassId class = 0; class < spec->class_count; class++) {
        const uint32_t bits = spec->classes[class].bits;
        const bool repeats = bits <= term->type.bits &&
                             term->imm >> bits == (term->imm & bits_mask(term->type.bits - bits));
        if (class == own ||
            (spec_is_for_code(spec) && bits > 1 &&
             (bits == term->type.bits || (own == MAX_CLASSES && (repeats || term->imm < bits)))))
            add_constant(spec, class, term->imm);
    }
}

static void add_constants(SpaceSpec *spec, const Graph *graph, const GArray *order,
                          const SpaceOptions *options) {
    add_usual_constants(spec);
    const uint32_t first_own = spec->constant_count;
    uint32_t count = 0;
    for (guint i = 0; i < order->len; i++) {
        const Term *term = &graph->terms[id_at(order, i)];
        count += term->op == OP_CONST;
        if (term->op == OP_CONST && term->type.bits > 1)
            add_own_constant(spec, term);
    }
    spec->underived_count = spec->constant_count;
    if (count <= options->derives_from)
        derive_constants(spec, first_own);
}

// ---- Leaves

// Whether the source only chooses between two inputs, so that an answer can do no more with them.
static bool only_selects(const Graph *graph, const GArray *order, const Term *root) {
    bool selects = root->op == OP_SELECT && root->type.bits > 1;
    for (uint8_t i = 1; selects && i < 3; i++)
        selects = graph->terms[root->operands[i]].op == OP_INPUT &&
                  graph_count_uses(graph, order, root->operands[i]) == 1;
    return selects;
}

static int by_position(gconstpointer a, gconstpointer b, gpointer graph) {
    const Bits first = graph_term(graph, *(const TermId *)a).imm;
    const Bits second = graph_term(graph, *(const TermId *)b).imm;
    return (first > second) - (first < second);
}

// In the order of their positions, so that sources with the same inputs get the same space.
static const char *add_inputs(SpaceSpec *spec, const Graph *graph, const GArray *order,
                              const Term *root, const Known *known) {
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
        spec->leaf_flags[spec->input_count] = term->flags;
        spec->leaf_positions[spec->input_count] = (uint16_t)term->imm;
        spec->leaf_classes[spec->input_count++] =
            is_arm ? spec->arm_class : spec_class_of(spec, term->type);
    }
    spec->leaf_count = spec->input_count;
    return NULL;
}

static void add_leaves(SpaceSpec *spec, const Graph *graph, const GArray *leaves) {
    for (guint i = 0; leaves && i < leaves->len && spec->leaf_count < MAX_LEAVES; i++) {
        const Leaf *leaf = &g_array_index(leaves, Leaf, i);
        const ClassId class = spec_class_of(spec, graph_type(graph, leaf->term));
        if (class == MAX_CLASSES)
            continue;
        spec->leaf_positions[spec->leaf_count] = leaf->position;
        spec->leaf_keeps[spec->leaf_count] = leaf->keeps;
        spec->leaf_classes[spec->leaf_count++] = class;
    }
}

// ---- The whole

static GArray *terms_of(const Graph *graph, TermId source, const GArray *leaves) {
    g_autoptr(GArray) roots = g_array_new(FALSE, FALSE, sizeof(TermId));
    for (guint i = 0; leaves && i < leaves->len; i++)
        g_array_append_val(roots, g_array_index(leaves, Leaf, i).term);
    g_array_append_val(roots, source);
    return graph_order(graph, (const TermId *)(void *)roots->data, roots->len);
}

static void choose_ops(SpaceSpec *spec, const Graph *graph, const GArray *order,
                       const SpaceOptions *options) {
    for (guint i = 0; i < order->len; i++) {
        const Op op = graph->terms[id_at(order, i)].op;
        spec->own_ops |= op < OP_FREEZE ? OP_BIT(op) & SEARCHABLE : 0;
    }
    spec->ops = spec->own_ops | ops_of(options->repertoire) |
                (spec->reach & REACH_FLOATS ? FLOAT_COMPARES | OP_BIT(OP_FABS) : 0);
    if (options->ops)
        spec->ops = options->ops;
    if (!spec_is_for_code(spec))
        spec->own_ops = 0;
}

const char *space_spec_for(SpaceSpec *spec, ClassId *result, const Graph *graph, TermId source,
                           const SpaceOptions *options) {
    memset(spec, 0, sizeof *spec);
    spec->target = options->target;
    spec->features = options->features;
    spec->register_type = options->register_type;
    spec->t_bits = (uint8_t)MIN(options->t_bits, UINT8_MAX);
    spec->float_bits = spec->t_bits ? spec->t_bits : (uint8_t)options->float_bits;
    spec->slots = (uint16_t)MAX(options->slots, 1);
    spec->reach = reach_of(graph, source, type_int(options->t_bits)) |
                  (options->float_bits ? REACH_FLOATS : 0);
    spec->scalars_vary = options->scalars_vary;
    spec->spans_class = options->spans_class;
    spec->is_scalable = options->is_scalable;
    spec->is_quick = options->is_quick;
    spec->shifts_by_constants = options->shifts_by_constants || !options->is_quick;
    spec->simd = options->simd;
    spec->arm_class = MAX_CLASSES;
    g_autoptr(GArray) order = terms_of(graph, source, options->leaves);
    const char *problem = add_classes(spec, graph, order, source, options);
    for (ClassId class = 0; class < spec->class_count && !problem; class++)
        if (spec->slots * kernels_for(spec->simd, spec->classes[class].bits)->lane_bits >
            MAX_ROW_CHUNKS * CHUNK_BYTES * CHAR_BIT)
            problem = "lanes that move within so long a vector";
    if (problem)
        return problem;
    add_constants(spec, graph, order, options);
    choose_ops(spec, graph, order, options);

    const Term *root = &graph->terms[source];
    *result = spec_class_of(spec, root->type);
    if (options->is_quick && only_selects(graph, order, root)) {
        *result = spec->arm_class = spec->class_count++;
        spec->classes[spec->arm_class] = root->type;
    }
    problem = add_inputs(spec, graph, order, root, options->known);
    add_leaves(spec, graph, options->leaves);
    return problem;
}

#define SAME_FIELD(field) (memcmp(&a->field, &b->field, sizeof a->field) == 0)

// Only searches for rules share their spaces.
bool space_spec_equal(const SpaceSpec *a, const SpaceSpec *b) {
    return a->target == b->target && a->ops == b->ops && a->simd == b->simd &&
           a->is_quick == b->is_quick && type_equal(a->register_type, b->register_type) &&
           a->features == b->features && a->reach == b->reach && a->t_bits == b->t_bits &&
           a->scalars_vary == b->scalars_vary && a->spans_class == b->spans_class &&
           a->is_scalable == b->is_scalable && a->underived_count == b->underived_count &&
           a->arm_class == b->arm_class && a->input_count == b->input_count &&
           a->constant_count == b->constant_count &&
           a->shifts_by_constants == b->shifts_by_constants && SAME_FIELD(input_known) &&
           SAME_FIELD(constants) && SAME_FIELD(constant_classes) && SAME_FIELD(classes) &&
           SAME_FIELD(leaf_flags) && SAME_FIELD(leaf_positions) && SAME_FIELD(leaf_classes);
}
