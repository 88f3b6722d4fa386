// To the code around it a loop is one step, which leads wherever an edge leaves it.
#include "ir/flow.h"

typedef enum { VISIT_NONE, VISIT_OPEN, VISIT_DONE } Visit;

typedef struct {
    GArray *successors;
    GArray *predecessors; // those that the entry leads to
    GArray *latches;      // of a header
    FlowNode loop;
    FlowNode around; // of a header
    Visit visit;
    GArray *next[2]; // the steps that wait for this node, and for the whole loop that it heads
    uint32_t edges_in;
    uint32_t edges_left;
} Vertex;

struct Flow {
    Vertex *vertices;
    uint32_t count;
};

static GArray *nodes_new(void) {
    return g_array_new(FALSE, FALSE, sizeof(FlowNode));
}

static FlowNode node_at(const GArray *nodes, guint index) {
    return g_array_index(nodes, FlowNode, index);
}

Flow *flow_new(uint32_t node_count) {
    Flow *flow = g_new(Flow, 1);
    *flow = (Flow){g_new(Vertex, node_count), node_count};
    for (FlowNode node = 0; node < node_count; node++)
        flow->vertices[node] = (Vertex){.successors = nodes_new(),
                                        .predecessors = nodes_new(),
                                        .latches = nodes_new(),
                                        .loop = NO_NODE,
                                        .around = NO_NODE,
                                        .next = {nodes_new(), nodes_new()}};
    return flow;
}

void flow_free(Flow *flow) {
    for (const Vertex *at = flow->vertices; at < flow->vertices + flow->count; at++) {
        GArray *const lists[] = {at->successors, at->predecessors, at->latches, at->next[0],
                                 at->next[1]};
        for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
            g_array_unref(lists[i]);
    }
    g_free(flow->vertices);
    g_free(flow);
}

void flow_add_edge(Flow *flow, FlowNode from, FlowNode to) {
    g_array_append_val(flow->vertices[from].successors, to);
}

FlowNode flow_loop_of(const Flow *flow, FlowNode node) {
    return flow->vertices[node].loop;
}

FlowNode flow_loop_around(const Flow *flow, FlowNode header) {
    return flow->vertices[header].around;
}

bool flow_is_inside(const Flow *flow, FlowNode node, FlowNode header) {
    FlowNode loop = flow_loop_of(flow, node);
    while (loop != header && loop != NO_NODE)
        loop = flow_loop_around(flow, loop);
    return loop == header;
}

// ---- Loops

// A header is finished after those inside its loop.
static void visit(Flow *flow, FlowNode node, GArray *finished) {
    Vertex *vertex = &flow->vertices[node];
    vertex->visit = VISIT_OPEN;
    for (guint i = 0; i < vertex->successors->len; i++) {
        Vertex *to = &flow->vertices[node_at(vertex->successors, i)];
        g_array_append_val(to->visit == VISIT_OPEN ? to->latches : to->predecessors, node);
        if (to->visit == VISIT_NONE)
            visit(flow, node_at(vertex->successors, i), finished);
    }
    vertex->visit = VISIT_DONE;
    g_array_append_val(finished, node);
}

// The node itself, or the header of the greatest loop so far that holds it.
static FlowNode outermost(const Flow *flow, FlowNode node) {
    node = flow_loop_of(flow, node) == NO_NODE ? node : flow_loop_of(flow, node);
    while (flow_loop_around(flow, node) != NO_NODE)
        node = flow_loop_around(flow, node);
    return node;
}

// Walks back from the latches. Only a second way in leads past the header, to the entry.
static bool gather_loop(Flow *flow, FlowNode header) {
    g_autoptr(GArray) unseen = g_array_copy(flow->vertices[header].latches);
    flow->vertices[header].loop = header;
    for (guint i = 0; i < unseen->len; i++) {
        const FlowNode node = outermost(flow, node_at(unseen, i));
        Vertex *vertex = &flow->vertices[node];
        if (node == header)
            continue;
        if (node == 0)
            return false;
        *(vertex->loop == node ? &vertex->around : &vertex->loop) = header;
        g_array_append_vals(unseen, vertex->predecessors->data, vertex->predecessors->len);
    }
    return true;
}

static void link_steps(Flow *flow, FlowNode from, FlowNode to) {
    Vertex *waiting = &flow->vertices[to];
    const FlowNode level = waiting->loop == to ? waiting->around : waiting->loop;
    FlowNode step = from;
    bool is_loop = false;
    for (FlowNode loop = flow_loop_of(flow, from); loop != level;
         loop = flow_loop_around(flow, loop)) {
        step = loop;
        is_loop = true;
    }
    g_array_append_val(flow->vertices[step].next[is_loop], to);
    waiting->edges_left = ++waiting->edges_in;
}

bool flow_find_loops(Flow *flow) {
    g_autoptr(GArray) finished = nodes_new();
    visit(flow, 0, finished);
    for (guint i = 0; i < finished->len; i++)
        if (flow->vertices[node_at(finished, i)].latches->len > 0 &&
            !gather_loop(flow, node_at(finished, i)))
            return false;
    for (FlowNode to = 0; to < flow->count; to++)
        for (guint i = 0; i < flow->vertices[to].predecessors->len; i++)
            link_steps(flow, node_at(flow->vertices[to].predecessors, i), to);
    return true;
}

// ---- The walk

static FlowNode take_next(GArray *ready, const Walker *walker) {
    guint best = 0;
    for (guint i = 1; walker->rank && i < ready->len; i++)
        if (walker->rank(walker->context, node_at(ready, i)) <
            walker->rank(walker->context, node_at(ready, best)))
            best = i;
    const FlowNode node = node_at(ready, best);
    g_array_remove_index(ready, best);
    return node;
}

// One trip of a loop or, with NO_NODE, the whole function.
static bool walk_once(Flow *flow, FlowNode header, const Walker *walker) {
    g_autoptr(GArray) ready = nodes_new();
    g_array_append_vals(ready, &(FlowNode){header == NO_NODE ? 0 : header}, 1);
    while (ready->len > 0) {
        const FlowNode node = take_next(ready, walker);
        const bool is_loop = node != header && flow_loop_of(flow, node) == node;
        for (uint32_t trip = 0; is_loop && walker->makes_trip(walker->context, node, trip); trip++)
            if (!walk_once(flow, node, walker))
                return false;
        if (!is_loop && !walker->run(walker->context, node))
            return false;
        const GArray *next = flow->vertices[node].next[is_loop];
        for (guint i = 0; i < next->len; i++) {
            Vertex *waiting = &flow->vertices[node_at(next, i)];
            if (--waiting->edges_left > 0)
                continue;
            waiting->edges_left = waiting->edges_in;
            g_array_append_vals(ready, &(FlowNode){node_at(next, i)}, 1);
        }
    }
    return true;
}

void flow_walk(Flow *flow, const Walker *walker) {
    walk_once(flow, NO_NODE, walker);
}
