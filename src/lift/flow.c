// Runs each packet once, after all that lead to it. Where paths meet, a register is a select.
#include "lift/lifter.h"

#include <string.h>

enum { MAX_PACKETS = 8192, MAX_TERMS = 1 << 20 };

typedef struct {
    uint32_t place;
    GPtrArray *matches;
    bool is_open; // whether the walk is still below it
    State *state; // NULL until a path arrives
} Node;

typedef struct {
    Lifter *lifter;
    GHashTable *nodes; // by place
    GPtrArray *order;  // each after all that it leads to
    State *exit;
    TermId stack_pointer; // before the packet that ran last
} Flow;

static void node_free(gpointer data) {
    Node *node = data;
    g_ptr_array_unref(node->matches);
    g_free(node->state);
    g_free(node);
}

void violate(Lifter *lifter, Path path, const char *format, ...) {
    GArray *violations = lifter->lifted->violations;
    if (path == lifter->paths.never)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    for (guint i = 0; i < violations->len; i++) {
        Violation *known = &g_array_index(violations, Violation, i);
        if (g_str_equal(known->reason, reason)) {
            known->condition = path_or(&lifter->paths, known->condition, path);
            return;
        }
    }
    const Violation violation = {path, g_steal_pointer(&reason)};
    g_array_append_val(violations, violation);
}

static bool decode(const Flow *flow, Node *node) {
    const Lifter *lifter = flow->lifter;
    const Packet *packet = listing_packet(lifter->listing, node->place);
    for (uint32_t i = 0; i < packet->count; i++) {
        const char *text = lifter->listing->instructions->pdata[packet->first + i];
        Match *match = forms_match(lifter->forms, text);
        if (!match)
            return lifted_refuse(lifter->lifted, "the instruction '%s'", text);
        g_ptr_array_add(node->matches, match);
    }
    return !packet->ends_loop || lifted_refuse(lifter->lifted, "a loop in the machine code");
}

static bool visit(const Flow *flow, uint32_t place);

static bool visit_successors(const Flow *flow, const Node *node) {
    const Lifter *lifter = flow->lifter;
    bool falls_through = !listing_packet(lifter->listing, node->place)->is_end;
    for (guint i = 0; i < node->matches->len; i++) {
        const Match *match = node->matches->pdata[i];
        const Operand *to = match_operand(match, "%to");
        uint32_t place = 0;
        if (to && to->symbol && !listing_find_label(lifter->listing, to->symbol, &place))
            return lifted_refuse(lifter->lifted, "a jump to %s, which is not in the file",
                                 to->symbol);
        if (to && to->symbol && !visit(flow, place))
            return false;
        falls_through &= !match_has(match, "%to") || match_has(match, "%if");
    }
    return !falls_through || visit(flow, node->place + 1);
}

static bool visit(const Flow *flow, uint32_t place) {
    Lifted *lifted = flow->lifter->lifted;
    Node *node = g_hash_table_lookup(flow->nodes, GUINT_TO_POINTER(place));
    if (node)
        return !node->is_open || lifted_refuse(lifted, "a loop in the machine code");
    if (g_hash_table_size(flow->nodes) == MAX_PACKETS)
        return lifted_refuse(lifted, "more than %d instructions or packets", MAX_PACKETS);
    node = g_new(Node, 1);
    *node = (Node){place, g_ptr_array_new_with_free_func((GDestroyNotify)match_free), true, NULL};
    g_hash_table_insert(flow->nodes, GUINT_TO_POINTER(place), node);
    if (!decode(flow, node) || !visit_successors(flow, node))
        return false;
    node->is_open = false;
    g_ptr_array_add(flow->order, node);
    return true;
}

static void arrive(const Flow *flow, State **at, const State *from, Path path) {
    Lifter *lifter = flow->lifter;
    const Isa *isa = lifter->lifted->isa;
    if (path == lifter->paths.never)
        return;
    State own = {.path = path, .after_pacm = path_and(&lifter->paths, from->after_pacm, path)};
    for (Register index = 0; index < isa_register_count(isa); index++)
        own.registers[index] = path_resolve(&lifter->paths, path, from->registers[index]);
    const TermId stack_pointer = own.registers[isa->stack_pointer];
    check_stack_pointer(lifter, stack_pointer);
    if (stack_pointer != flow->stack_pointer)
        release_below(lifter, stack_pointer, path);
    if (!*at) {
        *at = g_memdup2(&own, sizeof own);
        return;
    }
    for (Register index = 0; index < isa_register_count(isa); index++)
        (*at)->registers[index] =
            piece_select(lifter->graph, path, own.registers[index], (*at)->registers[index]);
    (*at)->path = path_or(&lifter->paths, (*at)->path, path);
    (*at)->after_pacm = path_or(&lifter->paths, (*at)->after_pacm, own.after_pacm);
}

static State **state_at(const Flow *flow, uint32_t place) {
    return &((Node *)g_hash_table_lookup(flow->nodes, GUINT_TO_POINTER(place)))->state;
}

static void check_exists(Lifter *lifter, uint32_t place, Path path) {
    GHashTable *refusals = lifter->lifted->subtarget.refusals;
    const char *words = refusals ? g_hash_table_lookup(refusals, GUINT_TO_POINTER(place)) : NULL;
    const Packet *packet = listing_packet(lifter->listing, place);
    if (!words)
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t i = 0; i < packet->count; i++)
        g_string_append_printf(
            text, "%s%s", i ? "; " : "",
            (const char *)lifter->listing->instructions->pdata[packet->first + i]);
    violate(lifter, path, "it runs '%s', which its CPU or mode lacks (%s)", text->str, words);
}

static void run_node(Flow *flow, Node *node) {
    Lifter *lifter = flow->lifter;
    const Packet *packet = listing_packet(lifter->listing, node->place);
    g_autofree State *state = g_steal_pointer(&node->state);
    g_autoptr(GArray) jumps = g_array_new(FALSE, FALSE, sizeof(Jump));
    flow->stack_pointer = state->registers[lifter->lifted->isa->stack_pointer];
    check_exists(lifter, node->place, state->path);
    run_packet(lifter, packet, (Match *const *)node->matches->pdata, state, jumps);
    for (guint i = 0; i < jumps->len; i++) {
        const Jump jump = g_array_index(jumps, Jump, i);
        uint32_t place = 0;
        const bool returns =
            !jump.label || !listing_find_label(lifter->listing, jump.label, &place);
        arrive(flow, returns ? &flow->exit : state_at(flow, place), state, jump.path);
    }
    if (packet->is_end)
        forbid(lifter, state->path);
    else if (state->path != lifter->paths.never)
        arrive(flow, state_at(flow, node->place + 1), state, state->path);
    if (lifter->graph->count > MAX_TERMS)
        lifted_refuse(lifter->lifted, "machine code of more than %d terms", MAX_TERMS);
}

void lift_function(Lifted *lifted, const Listing *listing, uint32_t start, World world) {
    Lifter lifter = {.lifted = lifted,
                     .graph = lifted->graph,
                     .forms = forms_of(lifted->subtarget.target),
                     .listing = listing,
                     .world = world,
                     .paths = paths_new(lifted->graph)};
    g_autoptr(GHashTable) nodes = g_hash_table_new_full(NULL, NULL, NULL, node_free);
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    Flow flow = {&lifter, nodes, order, NULL, lifted->entry[lifted->isa->stack_pointer]};
    State entry = {.after_pacm = lifter.paths.never};
    memcpy(entry.registers, lifted->entry, sizeof entry.registers);
    areas_begin(&lifter);
    protection_begin(&lifter);
    check_landing_pad(&lifter, listing_packet(listing, start));
    if (listing->unsupported)
        lifted_refuse(lifted, "%s", listing->unsupported);
    else if (visit(&flow, start))
        arrive(&flow, state_at(&flow, start), &entry, lifter.paths.always);
    for (guint i = order->len; i-- > 0 && !lifted->unsupported;)
        if (((Node *)order->pdata[i])->state)
            run_node(&flow, order->pdata[i]);
    memcpy(lifted->exit, (flow.exit ? flow.exit : &entry)->registers, sizeof lifted->exit);
    g_free(flow.exit);
    protection_end(&lifter);
    areas_end(&lifter);
    paths_clear(&lifter.paths);
}
