#include "audit/family.h"

#include "ir/copy.h"
#include "ir/scalarize.h"
#include "llvm/export.h"
#include "llvm/reduce.h"

enum { LANES_FOR_ANY = 4, TILE_SAMPLES = 2 };

typedef struct {
    const Target *target;
    const Family *family;
    const Pattern *pattern;
    const char *name;
    Graph *graph;
    TermId root;
    Type t;
} Member;

typedef void (*MemberVisitor)(void *context, const Member *member);

static uint32_t inputs_with(const Pattern *pattern, uint16_t flags) {
    const Graph *graph = pattern->graph;
    uint32_t count = 0;
    for (const Term *term = graph->terms; term < graph->terms + graph->count; term++)
        count += term->op == OP_INPUT && (term->flags & flags) == flags;
    return count;
}

// ---- Tiles have no samples, and say instead what is known of their values

static Lane constant_at(Copier *copier, TermId id) {
    g_autoptr(GArray) lanes = scalarize_constant(copier->to, copier_copy(copier, id));
    return g_array_index(lanes, Lane, 0);
}

// A variable within a range, as a source would show that: extended, masked or clamped.
static TermId bounded_input(Graph *graph, Type type, uint32_t position, Bits least, Bits most) {
    const uint32_t half = type.bits / 2U;
    const bool is_unsigned = least == 0 && most == bits_mask(half);
    if (is_unsigned || (most == bits_mask(half - 1) && least == (bits_mask(type.bits) ^ most)))
        return graph_cast(graph, is_unsigned ? OP_ZEXT : OP_SEXT, type,
                          graph_input(graph, type_with_bits(type, half), position, 0));
    const TermId input = graph_input(graph, type, position, 0);
    if (least == 0 && !(most & (most + 1)))
        return graph_binary(graph, OP_AND, input, graph_const(graph, type, most));
    const TermId raised = graph_binary(graph, OP_SMAX, input, graph_const(graph, type, least));
    return graph_binary(graph, OP_SMIN, raised, graph_const(graph, type, most));
}

static bool has_usual_lanes(const Graph *graph) {
    for (const Term *term = graph->terms; term < graph->terms + graph->count; term++)
        if (term->type.bits != 1 && (term->type.bits < 8 || term->type.bits > 64))
            return false;
    return true;
}

// NO_TERM if the pattern does not allow these constants, or has lanes that no machine has.
static TermId instantiate_tile(const Pattern *pattern, Sample sample, Type t, Graph *graph) {
    g_autoptr(Copier) copier = copier_new(pattern->graph, graph);
    copier->t = t;
    copier->folds = true;
    for (TermId id = 0, count = 0; id < pattern->graph->count; id++) {
        const Term *term = &pattern->graph->terms[id];
        if (term->op == OP_INPUT && term->flags & FLAG_SYMBOL)
            copier_bind(copier, id,
                        graph_const(graph, type_instantiate(term->type, t),
                                    (Bits)(SignedBits)sample.values[count++ % MAX_SYMBOLS]));
    }
    if (pattern->precondition != NO_TERM) {
        const Lane holds = constant_at(copier, pattern->precondition);
        if (holds.poison || !holds.bits)
            return NO_TERM;
    }
    const Facts *facts = &pattern->facts;
    for (const Fact *fact = facts->facts; fact < facts->facts + facts->count; fact++) {
        const Term *value = &pattern->graph->terms[fact->value];
        if (value->op == OP_INPUT && fact->least != NO_TERM)
            copier_bind(copier, fact->value,
                        bounded_input(graph, type_instantiate(value->type, t), (uint32_t)value->imm,
                                      constant_at(copier, fact->least).bits,
                                      constant_at(copier, fact->most).bits));
    }
    const TermId root = copier_copy(copier, pattern->root);
    return has_usual_lanes(graph) && !graph_shifts_too_far(graph, root) ? root : NO_TERM;
}

// ---- Members

typedef struct {
    MemberVisitor visit;
    void *context;
    guint pattern;
} Visit;

static void visit_member(const Visit *visit, Member member, guint sample) {
    const Type t = member.t;
    g_autofree char *name = g_strdup_printf("p%u.s%u.%s%.0ui%u", visit->pattern, sample,
                                            type_is_scalable(t) ? "nxv"
                                            : t.lanes           ? "v"
                                                                : "",
                                            t.lanes, t.bits);
    member.name = name;
    visit->visit(visit->context, &member);
}

static void visit_sample(const Visit *visit, Member member, guint sample) {
    g_autoptr(Graph) graph = member.graph = graph_new();
    member.root = pattern_instantiate(
        member.pattern, g_array_index(member.pattern->samples, Sample, sample), member.t, graph);
    visit_member(visit, member, sample);
}

// With the first few of these that it allows.
static void visit_tile(const Visit *visit, Member member) {
    static const Sample SAMPLES[] = {{{3, 7}}, {{100, 3}}, {{7, 100}}, {{-100, 3}}, {{1, 1}}};
    const guint wanted = inputs_with(member.pattern, FLAG_SYMBOL) ? TILE_SAMPLES : 1;
    for (guint i = 0, count = 0; i < G_N_ELEMENTS(SAMPLES) && count < wanted; i++) {
        g_autoptr(Graph) graph = member.graph = graph_new();
        member.root = instantiate_tile(member.pattern, SAMPLES[i], member.t, graph);
        if (member.root != NO_TERM)
            visit_member(visit, member, count++);
    }
}

static void each_member(const Family *family, const TypeList *types, const Target *target,
                        MemberVisitor visitor, void *context) {
    const bool is_tiled = family->goal == FAMILY_TILES;
    for (guint i = 0; i < family->patterns->len; i++) {
        const Pattern *pattern = family->patterns->pdata[i];
        const Visit visit = {visitor, context, i};
        for (guint k = 0; k < (is_tiled ? 1 : pattern->samples->len) * types->count; k++) {
            Member member = {target, family, pattern, .t = types->types[k % types->count]};
            if (!pattern_exists_at(pattern, target, member.t))
                continue;
            member.t.lanes = member.t.lanes == ANY_LANES ? LANES_FOR_ANY : member.t.lanes;
            if (is_tiled)
                visit_tile(&visit, member);
            else
                visit_sample(&visit, member, k / types->count);
        }
    }
}

const char *family_title_of(const Family *family, const char *name) {
    return ((const Pattern *)family->patterns->pdata[g_ascii_strtoull(name + 1, NULL, 10)])->title;
}

static Consumers consumers_of_member(const Member *member) {
    return consumers_of(member->target,
                        member->family->is_in_intrinsics ? WRITE_INTRINSICS : WRITE_SPELLINGS,
                        member->graph, member->root, member->t, inputs_with(member->pattern, 0));
}

static void export_member(void *module, const Member *member) {
    g_auto(Consumers) consumers =
        member->family->is_in_intrinsics ? consumers_of_member(member) : (Consumers){0};
    const Consumed own = consumers.count ? consumers.at[0]
                                         : (Consumed){.graph = member->graph, .root = member->root};
    export_function(module, member->name, &(Export){member->target, own.graph, own.root, member->t},
                    false);
}

GString *family_as_module(const Family *family, const TypeList *types, const Target *target) {
    g_autoptr(Module) module = module_new(target);
    each_member(family, types, target, export_member, module);
    return module_take_plain_text(module);
}

static void sweep_member(void *sweep, const Member *member) {
    g_auto(Consumers) consumers = consumers_of_member(member);
    sweep_add(sweep, member->name, 0, member->t, &consumers);
}

void family_add_to_sweep(const Family *family, const TypeList *types, Sweep *sweep) {
    each_member(family, types, sweep->machine.target, sweep_member, sweep);
}
