#include "llvm/import/pure.h"

#include "ir/value.h"
#include "llvm/import/locals.h"
#include "llvm/import/reach.h"

#include <string.h>

// Keeps the terms linear in the number of calls.
enum { MAX_TWINS = 16 };

typedef struct {
    const Evaluation *earlier;
    TermId is_same;
} Twin;

struct Evaluation {
    char *key;
    char *name;
    guint number;
    Side side;
    GArray *arguments;
    GArray *memory; // terms that make up what it may read
    bool reads;
    bool has_choices;
    GArray *twins;
    uint32_t loop; // the cut one that it is first made in
    Path repeated; // where the target has made it
};

static void evaluation_free(gpointer data) {
    Evaluation *evaluation = data;
    g_free(evaluation->key);
    g_free(evaluation->name);
    g_array_unref(evaluation->arguments);
    g_array_unref(evaluation->memory);
    g_array_unref(evaluation->twins);
    g_free(evaluation);
}

static bool are_same_terms(const GArray *a, const GArray *b) {
    return a->len == b->len && (a->len == 0 || !memcmp(a->data, b->data, a->len * sizeof(TermId)));
}

// ---- Memory

static void add_number(Importer *importer, GArray *terms, uint64_t number) {
    g_array_append_vals(terms, &(TermId){graph_const(importer->graph, type_int(64), number)}, 1);
}

static bool may_show(const Importer *importer, LLVMValueRef call, const Conduct *conduct,
                     const Entry *entry) {
    if (entry->number && (!entry->reach || entry->may_free))
        return true;
    if (!entry->number && ((!entry->writes && !entry->resets) || region_at(importer, entry->at)))
        return false;
    if (conduct->deeds & (deeds_in(MEMORY_OTHER, MAY_READ) | deeds_in(MEMORY_ERRNO, MAY_READ)))
        return !entry->number || reach_may_change(importer, entry->reach, NULL);
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        LLVMValueRef origin =
            conduct->uses[i] & USE_READS ? origin_of(LLVMGetOperand(call, i)) : NULL;
        if (conduct->uses[i] & USE_READS &&
            (entry->number ? reach_may_change(importer, entry->reach, origin)
                           : !are_other_objects(importer, entry->origin, origin)))
            return true;
    }
    return false;
}

static void add_write(Importer *importer, GArray *terms, const Entry *write) {
    const TermId parts[] = {write->at.base, write->lanes_on, write->length,
                            write->planes[PLANE_DATA], write->planes[PLANE_PROVENANCE]};
    g_array_append_vals(terms, parts, G_N_ELEMENTS(parts));
    add_number(importer, terms, write->at.offset);
    add_number(importer, terms, write->resets);
    // What a long copy wrote depends on entries that are left out.
    add_number(importer, terms, write->copied ? write->copied * SIDE_COUNT + importer->side : 0);
}

// Two calls for which these are the same terms read the same bytes.
static GArray *memory_read(Importer *importer, LLVMValueRef call, const Conduct *conduct) {
    const Interface *interface = importer->interface;
    GArray *terms = g_array_new(FALSE, FALSE, sizeof(TermId));
    for (guint i = 0; conduct->deeds & deeds_in_sight(MAY_READ) && i < importer->log->len; i++) {
        const Entry *entry = &g_array_index(importer->log, Entry, i);
        const Path is_run = given_here(importer, entry->path);
        if (path_and(&interface->paths, entry->path, here(importer)) == interface->paths.never ||
            !may_show(importer, call, conduct, entry))
            continue;
        g_array_append_val(terms, is_run);
        add_number(importer, terms, entry->number);
        if (!entry->number)
            add_write(importer, terms, entry);
    }
    for (guint i = 0; conduct->deeds & deeds_in_sight(MAY_READ) && i < interface->locals->len;
         i++) {
        const Local *local = interface->locals->pdata[i];
        if (!local->is_region)
            g_array_append_vals(terms,
                                &(Path){LLVMIsTailCall(call)
                                            ? interface->paths.always
                                            : given_here(importer, local->is_dead[importer->side])},
                                1);
    }
    if (interface->has_dynamic_allocas)
        add_number(importer, terms, LLVMIsTailCall(call) != 0);
    if (conduct->deeds & DEED_READS & ~deeds_in_sight(MAY_READ))
        g_array_append_val(terms, importer->place.call_count);
    return terms;
}

// ---- Twins

static bool is_steady(const Importer *importer, TermId value) {
    const Op op = importer->graph->terms[value].op;
    return is_settled(importer, value) || op == OP_SETTLE || op == OP_FREEZE;
}

// Each call may see other values in what is undef. The source can follow the target in that for one
// call, and not for more.
static bool may_repeat(Importer *importer, Evaluation *earlier) {
    const Paths *paths = &importer->interface->paths;
    bool varies = earlier->reads;
    for (guint i = 0; i < earlier->arguments->len; i++)
        varies |= !is_steady(importer, id_at(earlier->arguments, i));
    if (importer->side == SIDE_SOURCE || !varies)
        return true;
    importer->choice_count++;
    if (path_and(paths, earlier->repeated, here(importer)) != paths->never ||
        (importer->loop && importer->loop != earlier->loop))
        return false;
    earlier->repeated = path_or(paths, earlier->repeated, here(importer));
    return true;
}

// A result is taken not to depend on how the source chooses. So the source is not left to choose.
static bool pin_choices(Importer *importer, const GArray *terms) {
    bool has_choices = false;
    for (guint i = 0; i < terms->len; i++) {
        const TermId term = id_at(terms, i);
        if (anchored(importer, term) != NO_TERM)
            continue;
        has_choices = true;
        if (importer->side == SIDE_SOURCE)
            g_array_append_vals(importer->interface->pair->observations,
                                &(Observation){g_strdup("what a call depends on"), {term, term}},
                                1);
    }
    return has_choices;
}

static Value in_all_lanes(Graph *graph, TermId lanes) {
    return (Value){graph, graph_type(graph, lanes).lanes
                              ? graph_unary(graph, OP_ALL, TYPE_BOOL, lanes)
                              : lanes};
}

static TermId poison_lanes(Graph *graph, TermId anchor) {
    const TermId never = graph_binary(graph, OP_NE, anchor, anchor);
    return graph_binary(graph, OP_THAW, never, graph_const(graph, graph_type(graph, never), 1));
}

// A call stands for the one on the anchors of its arguments. But the target's may see another
// value than that, and it refines a call that is given poison.
static TermId has_same_arguments(Importer *importer, const Evaluation *own,
                                 const Evaluation *earlier) {
    Graph *graph = importer->graph;
    const bool is_target = importer->side == SIDE_TARGET;
    Value all = {graph, truth(importer, true)};
    for (guint i = 0; i < own->arguments->len; i++) {
        const TermId argument = id_at(own->arguments, i);
        if (argument == id_at(earlier->arguments, i) &&
            (!is_target || is_steady(importer, argument)))
            continue;
        const TermId anchor = anchored(importer, id_at(earlier->arguments, i));
        const TermId seen = is_target ? argument : anchored(importer, argument);
        const TermId is_equal = or_zero(importer, graph_binary(graph, OP_EQ, seen, anchor));
        const TermId fits_poison = is_target ? graph_const(graph, graph_type(graph, is_equal), 1)
                                             : poison_lanes(graph, seen);
        const TermId fits = graph_select(graph, poison_lanes(graph, anchor), fits_poison, is_equal);
        all = bit_and(all, in_all_lanes(graph, fits));
    }
    const Term once = {.op = OP_SETTLE, .type = TYPE_BOOL, .arity = 1, .operands = {all.id}};
    return is_target ? add_term(importer, once) : all.id;
}

static void suppose_settled(Importer *importer, const GArray *arguments) {
    Graph *graph = importer->graph;
    for (guint i = 0; i < arguments->len; i++) {
        const TermId argument = id_at(arguments, i);
        if (!is_settled(importer, argument))
            suppose(importer,
                    in_all_lanes(graph,
                                 graph_binary(graph, OP_EQ, anchored(importer, argument), argument))
                        .id,
                    "the two differ only if a call without effects is given undef or poison");
    }
}

static void find_twins(Importer *importer, Evaluation *own, const GPtrArray *evaluations) {
    for (guint i = 0; i < evaluations->len; i++) {
        const Evaluation *earlier = evaluations->pdata[i];
        if (!g_str_equal(earlier->key, own->key))
            continue;
        if (earlier->side == SIDE_TARGET || own->has_choices || earlier->has_choices ||
            own->twins->len == MAX_TWINS ||
            (own->reads && earlier->repeated != importer->interface->paths.never) ||
            !are_same_terms(earlier->memory, own->memory)) {
            doubt(importer,
                  "the two differ unless two calls of %s give the same, and that is not modelled",
                  own->name);
            continue;
        }
        if (own->twins->len == 0)
            suppose_settled(importer, own->arguments);
        suppose_settled(importer, earlier->arguments);
        g_array_append_vals(own->twins,
                            &(Twin){earlier, has_same_arguments(importer, own, earlier)}, 1);
    }
}

const Evaluation *evaluate(Importer *importer, LLVMValueRef call, const Conduct *conduct,
                           const char *key, const GArray *arguments) {
    GPtrArray **evaluations = &importer->interface->calls.evaluations;
    if (!*evaluations)
        *evaluations = g_ptr_array_new_with_free_func(evaluation_free);
    g_autoptr(GArray) memory = memory_read(importer, call, conduct);
    for (guint i = 0; i < (*evaluations)->len; i++) {
        Evaluation *earlier = (*evaluations)->pdata[i];
        if (g_str_equal(earlier->key, key) && are_same_terms(earlier->arguments, arguments) &&
            are_same_terms(earlier->memory, memory) && may_repeat(importer, earlier))
            return earlier;
    }
    Evaluation *own = g_new(Evaluation, 1);
    *own =
        (Evaluation){.key = g_strdup(key),
                     .name = g_strdup(name_of(importer, LLVMGetCalledValue(call))),
                     .number = (*evaluations)->len + 1,
                     .side = importer->side,
                     .reads = conduct->deeds & deeds_in_sight(MAY_READ),
                     .loop = importer->loop,
                     .repeated = importer->side == SIDE_TARGET ? here(importer)
                                                               : importer->interface->paths.never,
                     .arguments = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(TermId)),
                                                      arguments->data, arguments->len),
                     .memory = g_steal_pointer(&memory),
                     .twins = g_array_new(FALSE, FALSE, sizeof(Twin))};
    own->has_choices = pin_choices(importer, own->arguments);
    if (pin_choices(importer, own->memory) || own->has_choices)
        doubt(importer,
              "the two differ unless a freeze or a NaN that %s depends on allows it, and that is "
              "not modelled",
              own->name);
    find_twins(importer, own, *evaluations);
    g_ptr_array_add(*evaluations, own);
    return own;
}

static TermId own_outcome(Importer *importer, const Evaluation *evaluation, const char *what,
                          Type type, uint16_t flags) {
    g_autofree char *name =
        g_strdup_printf("evaluation %u, of %s, %s", evaluation->number, evaluation->name, what);
    return shared_input(importer, name, name, type, flags);
}

TermId evaluation_outcome(Importer *importer, const Evaluation *evaluation, const char *what,
                          Type type, uint16_t flags) {
    TermId value = own_outcome(importer, evaluation, what, type, flags);
    for (guint i = evaluation->twins->len; i-- > 0;) {
        const Twin twin = g_array_index(evaluation->twins, Twin, i);
        value = when(importer, twin.is_same, own_outcome(importer, twin.earlier, what, type, flags),
                     value);
    }
    return value;
}
