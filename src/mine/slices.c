#include "mine/slices.h"

#include "ir/commute.h"
#include "rules/format.h"
#include "synth/narrowing.h"

#include <string.h>

enum { WEIGHT_BITS_PER_LOOP = 3, MAX_LOOP_DEPTH = 4, MIN_WIDE_BITS = 16 };

struct Harvest {
    Machine machine;
    GHashTable *by_text;   // owns the slices
    GHashTable *by_window; // saves finding the text again; NULL for a window that gives no slice
};

static void slice_free(Slice *slice) {
    rule_free(slice->rule);
    g_free(slice->text);
    g_free(slice);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Slice, slice_free)

Harvest *harvest_new(const Machine *machine) {
    const Harvest harvest = {
        *machine, g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)slice_free),
        key_table_new(NULL)};
    return g_memdup2(&harvest, sizeof harvest);
}

void harvest_free(Harvest *harvest) {
    g_hash_table_unref(harvest->by_window);
    g_hash_table_unref(harvest->by_text);
    g_free(harvest);
}

// The widest type that the machine has registers for, or else the widest.
static Type choose_t(const Machine *machine, const Window *window) {
    Type t = window->intrinsics_at;
    bool has_registers = false;
    for (TermId id = 0; id < window->graph->count && !window->intrinsics_at.bits; id++) {
        const Term *term = &window->graph->terms[id];
        const RegisterClass *registers = target_class_of(machine->target, term->type);
        const bool fits = registers && class_is_enabled(registers, machine->enabled);
        if (term->type.bits > 1 && term->op != OP_CONST &&
            (fits == has_registers ? term->type.bits > t.bits : fits)) {
            t = term->type;
            has_registers = fits;
        }
    }
    return t;
}

// Only clear bits or a run of sign bits are kept, so that more windows are alike.
static Known coarsen(Known known, uint32_t bits) {
    Known coarse = known_nothing(bits);
    if (bits == 1 || known.zeros) {
        coarse.zeros = bits == 1 ? 0 : known.zeros;
        return coarse;
    }
    const uint64_t reach = (uint64_t)MAX(MAX(known.most, ~known.least), 1);
    coarse.most = (int64_t)bits_mask(g_bit_storage(reach));
    coarse.least = ~coarse.most;
    return coarse;
}

typedef struct {
    const Window *window;
    Type t;
    Swaps swaps;
    uint32_t arrangement;
    Slice *slice;
} Writer;

static void add_fact(Slice *slice, TermId input, Known known, uint32_t bits) {
    Rule *rule = slice->rule;
    const bool has_room = rule->facts.count < MAX_FACTS;
    if (has_room && known.zeros)
        rule->facts.facts[rule->facts.count++] =
            fact_clear(rule->graph, input, bits_signed(known.zeros, bits));
    else if (has_room && known.most < known_nothing(bits).most)
        rule->facts.facts[rule->facts.count++] =
            fact_in_range(rule->graph, input, known.least, known.most);
    slice->inputs[slice->input_count++] = has_room ? known : known_nothing(bits);
}

static TermId add_input(Slice *slice, Type type) {
    const TermId input = graph_input(slice->rule->graph, type, slice->input_count, 0);
    graph_set_name(slice->rule->graph, input, (char[]){'%', (char)('a' + slice->input_count), 0});
    return input;
}

// Inputs are numbered as they are met.
static TermId write_term(const Writer *writer, TermId id, TermId *written) {
    const Window *window = writer->window;
    const Term original = swaps_arrange(&writer->swaps, writer->arrangement, window->graph, id);
    Term term = term_over_t(original, writer->t.bits);
    if (written[id] != NO_TERM)
        return written[id];
    if (term.op == OP_INPUT) {
        const uint32_t bits = original.type.bits;
        written[id] = add_input(writer->slice, term.type);
        add_fact(writer->slice, written[id], coarsen(window->inputs[(size_t)term.imm], bits), bits);
        return written[id];
    }
    for (uint8_t i = 0; i < term.arity; i++)
        term.operands[i] = write_term(writer, term.operands[i], written);
    return written[id] = graph_add(writer->slice->rule->graph, term);
}

static Slice *slice_new(const Target *target, SliceGoal goal, Type t) {
    Slice *slice = g_new0(Slice, 1);
    slice->goal = goal;
    slice->rule = rule_new(target);
    slice->rule->name = g_strdup(goal == GOAL_CHEAPER ? "cheaper" : "narrower");
    type_list_add(&slice->rule->types, t);
    return slice;
}

static void slice_finish(Slice *slice, TermId source) {
    slice->rule->source = slice->rule->replacement = source;
    GString *text = g_string_new(NULL);
    rule_print(slice->rule, text);
    g_string_truncate(text, (gsize)(strstr(text->str, "=>\n") - text->str));
    slice->text = g_string_free(text, FALSE);
}

// Of all the orders of its operands, the one with the least text.
static Slice *cut_cheaper(const Machine *machine, const Window *window) {
    Writer writer = {window, choose_t(machine, window), swaps_under(window->graph, window->root), 0,
                     NULL};
    g_autoptr(Slice) least = NULL;
    g_autofree TermId *written = g_new(TermId, window->graph->count);
    for (; writer.t.bits && writer.arrangement < 1U << writer.swaps.count; writer.arrangement++) {
        memset(written, 0xFF, window->graph->count * sizeof(TermId));
        g_autoptr(Slice) slice = writer.slice = slice_new(machine->target, GOAL_CHEAPER, writer.t);
        slice_finish(slice, write_term(&writer, window->root, written));
        if (!least || strcmp(slice->text, least->text) < 0) {
            writer.slice = least;
            least = slice;
            slice = writer.slice;
        }
    }
    return least && least->input_count > 0 && !rule_problem(least->rule) ? g_steal_pointer(&least)
                                                                         : NULL;
}

static bool fits_half(Known known, uint32_t bits) {
    const int64_t most = (int64_t)bits_mask(bits / 2 - (known.least < 0));
    return known.least >= ~most && known.most <= most;
}

// One operation on wide lanes whose values would fit narrower ones.
static Slice *cut_narrower(const Machine *machine, const Window *window) {
    Term term = graph_term(window->graph, window->root);
    const Type t = graph_type(window->graph, term.operands[term.arity - 1]);
    if (target_is_generic(machine->target) || window->intrinsics_at.bits || t.lanes == 0 ||
        t.bits < MIN_WIDE_BITS || t.bits % 2 ||
        graph_instruction_count(window->graph, window->root) > 1 ||
        !fits_half(OPS[term.op].shape == SHAPE_COMPARE ? window->inputs[0] : window->result,
                   t.bits))
        return NULL;
    g_autoptr(Slice) slice = slice_new(machine->target, GOAL_NARROWER, t);
    term.flags = 0;
    term.op = MIN(term.op, OPS[term.op].swapped);
    for (uint8_t i = 0; i < term.arity; i++, slice->input_count++)
        term.operands[i] =
            add_input(slice, term_over_t(graph_term(window->graph, term.operands[i]), t.bits).type);
    slice_finish(slice, graph_add(slice->rule->graph, term_over_t(term, t.bits)));
    return can_be_narrowed(slice->rule->graph, slice->rule->source) ? g_steal_pointer(&slice)
                                                                    : NULL;
}

// Takes `slice`, and gives the harvest's own that is like it.
static Slice *intern(const Harvest *harvest, Slice *slice) {
    Slice *known = slice ? g_hash_table_lookup(harvest->by_text, slice->text) : NULL;
    if (known)
        slice_free(slice);
    else if (slice)
        g_hash_table_insert(harvest->by_text, slice->text, slice);
    return known ? known : slice;
}

static GBytes *window_key(const Window *window) {
    GByteArray *key = g_bytes_unref_to_array(graph_key(window->graph, &window->root, 1));
    g_byte_array_append(key, (const guint8 *)&window->intrinsics_at.bits, sizeof(uint16_t));
    for (TermId id = 0; id < window->graph->count; id++) {
        const Term *term = &window->graph->terms[id];
        if (term->op != OP_INPUT)
            continue;
        const Known known = coarsen(window->inputs[(size_t)term->imm], term->type.bits);
        g_byte_array_append(key, (const guint8 *)&known, sizeof known);
    }
    return g_byte_array_free_to_bytes(key);
}

static void add_window(void *context, const Window *window) {
    const Harvest *harvest = context;
    g_autoptr(GBytes) key = window_key(window);
    if (!g_hash_table_contains(harvest->by_window, key))
        g_hash_table_insert(harvest->by_window, g_bytes_ref(key),
                            intern(harvest, cut_cheaper(&harvest->machine, window)));
    Slice *const slices[] = {g_hash_table_lookup(harvest->by_window, key),
                             intern(harvest, cut_narrower(&harvest->machine, window))};
    for (size_t i = 0; i < G_N_ELEMENTS(slices); i++)
        if (slices[i])
            slices[i]->weight += 1U
                                 << WEIGHT_BITS_PER_LOOP * MIN(window->loop_depth, MAX_LOOP_DEPTH);
}

void harvest_add(Harvest *harvest, Function *function) {
    function_cut_windows(function, harvest->machine.target, add_window, harvest);
}

// Narrowing needs every operation of a region, and there are few, so those come first.
static int by_rank(gconstpointer a, gconstpointer b) {
    const Slice *first = *(const Slice *const *)a;
    const Slice *second = *(const Slice *const *)b;
    if (first->goal != second->goal)
        return first->goal == GOAL_NARROWER ? -1 : 1;
    if (first->weight != second->weight)
        return first->weight > second->weight ? -1 : 1;
    const size_t lengths[] = {strlen(first->text), strlen(second->text)};
    return lengths[0] != lengths[1] ? (lengths[0] < lengths[1] ? -1 : 1)
                                    : strcmp(first->text, second->text);
}

GPtrArray *harvest_rank(const Harvest *harvest) {
    GPtrArray *slices = g_ptr_array_new();
    GHashTableIter all;
    g_hash_table_iter_init(&all, harvest->by_text);
    for (gpointer slice = NULL; g_hash_table_iter_next(&all, NULL, &slice);)
        g_ptr_array_add(slices, slice);
    g_ptr_array_sort(slices, by_rank);
    return slices;
}
