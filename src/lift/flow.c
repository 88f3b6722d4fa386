// Runs each packet after all that lead to it, once for each trip of the loops around it. Where
// paths meet, a register is a select.
#include "ir/flow.h"
#include "ir/value.h"
#include "lift/lifter.h"

#include <string.h>

enum { MAX_PACKETS = 8192, HARDWARE_LOOPS = 2 };
// As in IR, so many trips that are sure to follow the last count as one.
enum { SURE_TRIPS = 8 };

#define NO_PLACE UINT32_MAX

// Where jumps without a label lead, as the first path to a packet has set them up. That is checked
// when they are run.
typedef struct {
    uint32_t loop_starts[HARDWARE_LOOPS]; // or NO_PLACE
    const JumpTable *table;               // or NULL
} SetUp;

typedef struct {
    uint32_t place;
    SetUp set_up;
    bool takes_table; // whether it has edges to the labels of that
    GPtrArray *matches;
    GArray *successors; // of FlowNode
    State *state;       // NULL until a path arrives
    // Of a header, while its loop is walked:
    Path last_trip;
    uint32_t spent; // of the bound, in sure trips
} Node;

typedef struct {
    Lifter *lifter;
    GPtrArray *nodes;
    GHashTable *numbers; // of the nodes, by place
    State *exit;
    TermId stack_pointer; // before the packet that ran last
} Walk;

static void node_free(gpointer data) {
    Node *node = data;
    g_ptr_array_unref(node->matches);
    g_array_unref(node->successors);
    g_free(node->state);
    g_free(node);
}

static Node *node_at(const Walk *walk, uint32_t place) {
    return walk->nodes
        ->pdata[GPOINTER_TO_UINT(g_hash_table_lookup(walk->numbers, GUINT_TO_POINTER(place)))];
}

// ---- The graph of packets

static FlowNode find_node(const Walk *walk, uint32_t place, SetUp set_up) {
    gpointer known = NULL;
    if (g_hash_table_lookup_extended(walk->numbers, GUINT_TO_POINTER(place), NULL, &known))
        return GPOINTER_TO_UINT(known);
    const Node node = {.place = place,
                       .set_up = set_up,
                       .matches = g_ptr_array_new_with_free_func((GDestroyNotify)match_free),
                       .successors = g_array_new(FALSE, FALSE, sizeof(FlowNode))};
    g_hash_table_insert(walk->numbers, GUINT_TO_POINTER(place), GUINT_TO_POINTER(walk->nodes->len));
    g_ptr_array_add(walk->nodes, g_memdup2(&node, sizeof node));
    return walk->nodes->len - 1;
}

static void add_successor(const Walk *walk, const Node *node, uint32_t place) {
    const FlowNode successor = find_node(walk, place, node->set_up);
    g_array_append_val(node->successors, successor);
}

static bool find_label(const Lifter *lifter, const char *label, uint32_t *place) {
    return listing_find_label(lifter->listing, label, place) ||
           lifted_refuse(lifter->lifted, "a jump to %s, which is not in the file", label);
}

static bool decode(const Walk *walk, Node *node) {
    static const char *const SET_UPS[HARDWARE_LOOPS] = {"%sa0.out", "%sa1.out"};
    const Lifter *lifter = walk->lifter;
    const Packet *packet = listing_packet(lifter->listing, node->place);
    for (uint32_t i = 0; i < packet->count; i++) {
        const char *text = lifter->listing->instructions->pdata[packet->first + i];
        Match *match = forms_match(lifter->forms, text);
        if (!match)
            return lifted_refuse(lifter->lifted, "the instruction '%s'", text);
        g_ptr_array_add(node->matches, match);
        if (table_named_by(lifter, match))
            node->set_up.table = table_named_by(lifter, match);
        for (uint32_t loop = 0; loop < HARDWARE_LOOPS; loop++)
            if (match_has(match, SET_UPS[loop]))
                find_label(lifter, match_operand(match, "%start")->symbol,
                           &node->set_up.loop_starts[loop]);
    }
    return true;
}

static void add_table_successors(const Walk *walk, Node *node) {
    const GPtrArray *labels = node->set_up.table->labels;
    node->takes_table = true;
    uint32_t place = 0;
    for (guint i = 0; i < labels->len && find_label(walk->lifter, labels->pdata[i], &place); i++)
        add_successor(walk, node, place);
}

static void add_successors(const Walk *walk, Node *node) {
    const Lifter *lifter = walk->lifter;
    const Packet *packet = listing_packet(lifter->listing, node->place);
    bool falls_through = !packet->is_end;
    for (guint i = 0; i < node->matches->len; i++) {
        const Match *match = node->matches->pdata[i];
        const Operand *to = match_operand(match, "%to");
        uint32_t place = 0;
        if (match->form->roles & ROLE_CALL)
            continue;
        if (to && to->symbol && !is_callee(lifter, to->symbol) &&
            find_label(lifter, to->symbol, &place))
            add_successor(walk, node, place);
        if (node->set_up.table && to && !to->symbol &&
            to->registers[0] != lifter->lifted->isa->link)
            add_table_successors(walk, node);
        falls_through &= !match_has(match, "%to") || match_has(match, "%if");
    }
    for (uint32_t loop = 0; loop < HARDWARE_LOOPS; loop++)
        if (packet->ends_loops >> loop & 1 && node->set_up.loop_starts[loop] != NO_PLACE)
            add_successor(walk, node, node->set_up.loop_starts[loop]);
    if (falls_through)
        add_successor(walk, node, node->place + 1);
}

// NULL if the code is refused.
static Flow *find_flow(const Walk *walk, uint32_t start) {
    Lifted *lifted = walk->lifter->lifted;
    find_node(walk, start, (SetUp){{NO_PLACE, NO_PLACE}, NULL});
    for (guint i = 0; i < walk->nodes->len && !lifted->unsupported; i++) {
        if (i == MAX_PACKETS)
            lifted_refuse(lifted, "more than %d instructions or packets", MAX_PACKETS);
        else if (decode(walk, walk->nodes->pdata[i]))
            add_successors(walk, walk->nodes->pdata[i]);
    }
    if (lifted->unsupported)
        return NULL;
    g_autoptr(Flow) flow = flow_new(walk->nodes->len);
    for (FlowNode from = 0; from < walk->nodes->len; from++) {
        const GArray *successors = ((const Node *)walk->nodes->pdata[from])->successors;
        for (guint i = 0; i < successors->len; i++)
            flow_add_edge(flow, from, g_array_index(successors, FlowNode, i));
    }
    return flow_find_loops(flow) ||
                   lifted_refuse(lifted, "a cycle in the machine code that has two ways in")
               ? g_steal_pointer(&flow)
               : NULL;
}

// ---- Edges

static void merge(const Lifter *lifter, State *into, const State *from) {
    const Paths *paths = &lifter->paths;
    const Path either = path_or(paths, into->path, from->path);
    const Path is_taken = path_given(paths, from->path, either);
    for (Register index = 0; index < isa_register_count(lifter->lifted->isa); index++)
        into->registers[index] =
            piece_select(lifter->graph, is_taken, from->registers[index], into->registers[index]);
    into->calls = (CallCount){
        piece_select(lifter->graph, is_taken, from->calls.made, into->calls.made),
        MIN(from->calls.fewest, into->calls.fewest), MAX(from->calls.most, into->calls.most)};
    into->path = either;
    into->after_pacm = path_or(paths, into->after_pacm, from->after_pacm);
}

static void arrive(const Walk *walk, State **at, const State *from, Path path) {
    Lifter *lifter = walk->lifter;
    const Isa *isa = lifter->lifted->isa;
    if (path == lifter->paths.never || lifter->lifted->unsupported)
        return;
    State own = {.path = path,
                 .after_pacm = path_and(&lifter->paths, from->after_pacm, path),
                 .calls = from->calls};
    for (Register index = 0; index < isa_register_count(isa); index++)
        own.registers[index] = path_resolve(&lifter->paths, path, from->registers[index]);
    const TermId stack_pointer = own.registers[isa->stack_pointer];
    check_stack_pointer(lifter, stack_pointer);
    if (stack_pointer != walk->stack_pointer)
        release_below(lifter, stack_pointer, path);
    if (*at)
        merge(lifter, *at, &own);
    else
        *at = g_memdup2(&own, sizeof own);
}

static void go_to(const Walk *walk, uint32_t place, const State *from, Path path) {
    if (path != walk->lifter->paths.never)
        arrive(walk, &node_at(walk, place)->state, from, path);
}

// A tail call comes back to the caller.
static void take_call(Walk *walk, const Node *node, const Jump *jump, const State *state) {
    Lifter *lifter = walk->lifter;
    const Isa *isa = lifter->lifted->isa;
    State before = *state;
    for (Register index = 0; index < isa_register_count(isa); index++)
        before.registers[index] = path_resolve(&lifter->paths, jump->path, state->registers[index]);
    if (!jump->is_call)
        check_return(lifter, jump->path,
                     piece_of(lifter->graph, before.registers[isa->link], 0, isa_word(isa)));
    g_autoptr(GArray) returns = g_array_new(FALSE, FALSE, sizeof(State));
    run_call(lifter, jump, &before, returns);
    for (guint i = 0; i < returns->len; i++) {
        const State *after = &g_array_index(returns, State, i);
        if (jump->is_call)
            go_to(walk, node->place + 1, after, after->path);
        else
            arrive(walk, &walk->exit, after, after->path);
    }
}

static void take_jump(Walk *walk, const Node *node, const Jump *jump, const State *state) {
    Lifter *lifter = walk->lifter;
    uint32_t place = 0;
    g_autoptr(GArray) cases = !jump->is_call && !jump->label && node->takes_table
                                  ? jumps_through(lifter, node->set_up.table, jump)
                                  : NULL;
    if (cases) {
        for (guint i = 0; i < cases->len; i++)
            if (find_label(lifter, g_array_index(cases, Jump, i).label, &place))
                go_to(walk, place, state, g_array_index(cases, Jump, i).path);
    } else if (!jump->is_call && !jump->label && is_return_address(lifter, jump->address)) {
        check_return(lifter, jump->path, jump->address);
        arrive(walk, &walk->exit, state, jump->path);
    } else if (jump->is_call || is_callee(lifter, jump->label)) {
        take_call(walk, node, jump, state);
    } else if (!jump->label) {
        lifted_refuse(lifter->lifted,
                      "a jump to a register that does not plainly hold the return address");
    } else if (find_label(lifter, jump->label, &place)) {
        go_to(walk, place, state, jump->path);
    }
}

// The end of a hardware loop goes back while the count is above 1, and then counts down.
static void end_loop(const Walk *walk, const Node *node, uint32_t loop, State *state) {
    Lifter *lifter = walk->lifter;
    const Paths *paths = &lifter->paths;
    const RegisterFile *file = &lifter->lifted->isa->files[FILE_LOOPS];
    const uint32_t start = file->first + 2 * loop;
    const uint32_t place = node->set_up.loop_starts[loop];
    if (place == NO_PLACE ||
        state->registers[start] != packet_address(lifter, listing_packet(lifter->listing, place))) {
        lifted_refuse(lifter->lifted, "the end of a hardware loop that is not plainly set up");
        return;
    }
    const Value count = {lifter->graph,
                         piece_of(lifter->graph, state->registers[start + 1], 0, file->type)};
    lifter->path = state->path;
    const Path repeats = restated_path(lifter, below(like(count, 1), count).id);
    State again = *state;
    again.registers[start + 1] = add_constant(lifter->graph, count.id, ~(Bits)0);
    go_to(walk, place, &again, path_and(paths, state->path, repeats));
    state->path = path_and(paths, state->path, path_not(paths, repeats));
}

// ---- The walk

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

static bool run_node(void *context, FlowNode number) {
    Walk *walk = context;
    Lifter *lifter = walk->lifter;
    Node *node = walk->nodes->pdata[number];
    const Packet *packet = listing_packet(lifter->listing, node->place);
    g_autofree State *state = g_steal_pointer(&node->state);
    if (!state || path_implies(&lifter->paths, state->path, lifter->world.beyond_bound))
        return true;
    g_autoptr(GArray) jumps = g_array_new(FALSE, FALSE, sizeof(Jump));
    walk->stack_pointer = state->registers[lifter->lifted->isa->stack_pointer];
    check_exists(lifter, node->place, state->path);
    run_packet(lifter, packet, (Match *const *)node->matches->pdata, state, jumps);
    if (packet->ends_loops && jumps->len > 0)
        lifted_refuse(lifter->lifted, "a jump in the last packet of a hardware loop");
    for (guint i = 0; i < jumps->len && !lifter->lifted->unsupported; i++)
        take_jump(walk, node, &g_array_index(jumps, Jump, i), state);
    for (uint32_t loop = 0; loop < HARDWARE_LOOPS; loop++)
        if (packet->ends_loops >> loop & 1)
            end_loop(walk, node, loop, state);
    if (packet->is_end)
        forbid(lifter, state->path);
    else
        go_to(walk, node->place + 1, state, state->path);
    return !lifter->lifted->unsupported && !lifter->world.has_given_up(lifter->world.context);
}

// A loop that the back end has turned may pass its header once more than the source's does.
static bool makes_trip(void *context, FlowNode header, uint32_t trip) {
    const Walk *walk = context;
    Lifted *lifted = walk->lifter->lifted;
    const Paths *paths = &walk->lifter->paths;
    Node *node = walk->nodes->pdata[header];
    if (!node->state)
        return false;
    const Path path = node->state->path;
    const Path followed = path_and(paths, path, path_not(paths, walk->lifter->world.beyond_bound));
    node->spent = trip == 0 ? 0 : node->spent + (path == node->last_trip ? 1 : SURE_TRIPS);
    node->last_trip = path;
    if (followed != paths->never && node->spent <= (lifted->bound + 1) * SURE_TRIPS)
        return true;
    lifted->ending.passes_bound = path_or(paths, lifted->ending.passes_bound, followed);
    g_clear_pointer(&node->state, g_free);
    return false;
}

// In the order of the listing, which is much that of the source.
static uint32_t rank_of(void *context, FlowNode number) {
    return ((const Node *)((const Walk *)context)->nodes->pdata[number])->place;
}

static void leave(Lifter *lifter, const State *exit) {
    Lifted *lifted = lifter->lifted;
    lifted->ending.returns = exit->path;
    memcpy(lifted->exit.registers, exit->registers, sizeof lifted->exit.registers);
    lifted->exit.memory = lifted->result_memory.size > 0
                              ? access_in_call(lifter, exit, lifted->result_memory, NO_TERM)
                              : NO_TERM;
}

void lift_function(Lifted *lifted, const Listing *listing, uint32_t start, World world) {
    g_autoptr(GHashTable) packet_addresses = g_hash_table_new(NULL, NULL);
    Lifter lifter = {.lifted = lifted,
                     .graph = lifted->graph,
                     .forms = forms_of(lifted->subtarget.target),
                     .listing = listing,
                     .world = world,
                     .paths = *world.paths,
                     .packet_addresses = packet_addresses};
    g_autoptr(GPtrArray) nodes = g_ptr_array_new_with_free_func(node_free);
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    Walk walk = {&lifter, nodes, numbers, NULL,
                 lifted->entry.registers[lifted->isa->stack_pointer]};
    State entry = {.path = lifter.paths.always,
                   .after_pacm = lifter.paths.never,
                   .calls.made = graph_const(lifted->graph, TYPE_CALL_COUNT, 0)};
    memcpy(entry.registers, lifted->entry.registers, sizeof entry.registers);
    slots_begin(&lifter);
    areas_begin(&lifter);
    protection_begin(&lifter);
    check_landing_pad(&lifter, listing_packet(listing, start));
    if (listing->unsupported)
        lifted_refuse(lifted, "%s", listing->unsupported);
    g_autoptr(Flow) flow = find_flow(&walk, start);
    if (flow) {
        go_to(&walk, start, &entry, entry.path);
        flow_walk(flow, &(Walker){&walk, run_node, makes_trip, rank_of});
    }
    entry.path = lifter.paths.never;
    leave(&lifter, walk.exit ? walk.exit : &entry);
    g_free(walk.exit);
    protection_end(&lifter);
    areas_end(&lifter);
    slots_end(&lifter);
}
