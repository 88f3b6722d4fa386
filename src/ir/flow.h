// The one walker of control flow, for IR and for machine code. It takes each node after all that
// lead to it, and goes round each loop for as many trips as its client asks.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

// Blocks or packets, numbered from the entry, which is 0.
typedef uint32_t FlowNode;
#define NO_NODE UINT32_MAX

typedef struct Flow Flow;

Flow *flow_new(uint32_t node_count);
void flow_free(Flow *flow);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Flow, flow_free)

void flow_add_edge(Flow *flow, FlowNode from, FlowNode to);
// Once all edges are in. False if a cycle has two ways in, and so is no loop that can be walked.
bool flow_find_loops(Flow *flow);

// A loop is known by its header. These two give NO_NODE outside any loop.
FlowNode flow_loop_of(const Flow *flow, FlowNode node);
FlowNode flow_loop_around(const Flow *flow, FlowNode header);
bool flow_is_inside(const Flow *flow, FlowNode node, FlowNode header);

typedef struct {
    void *context;
    // Is called on each trip, even if no path has come to the node. False ends the walk.
    bool (*run)(void *context, FlowNode node);
    // Whether to make this trip, counting from 0. What follows the loop comes after a refusal.
    bool (*makes_trip)(void *context, FlowNode header, uint32_t trip);
    // Of the nodes that may come next, the one of least rank does. With none, the first to be
    // ready.
    uint32_t (*rank)(void *context, FlowNode node);
} Walker;

void flow_walk(Flow *flow, const Walker *walker);
