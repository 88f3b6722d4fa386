// Many small functions and the machine code of each, generated in batches on all threads.
#pragma once

#include "audit/code.h"
#include "base/parallel.h"
#include "target/assembly.h"
#include "target/consumers.h"

typedef struct {
    char *name;
    uint32_t number; // that the caller gave
    Graph *graph;
    TermId root;
    Type t;
    char *source;         // or else the text of its function
    uint32_t occurrences; // of that in a module
    // Once the sweep has run:
    Function *function;
    char *text;
    const Code *code; // NULL if the back end failed on it, and `failure` then says how
    char *failure;
    Cost cost;
    const Code *rewritten; // with the tables applied, if there are any and the code is then cheaper
    Cost rewritten_cost;
    uint32_t rule; // that explains it
} Probe;

typedef struct {
    Machine machine;
    const char *program;    // the llc; NULL for Foldry's own
    const uint32_t *tables; // or NULL
    GArray *probes;
    GPtrArray *batches;
} Sweep;

Sweep sweep_new(const Machine *machine, const char *program, const uint32_t *tables);
void sweep_clear(Sweep *sweep);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sweep, sweep_clear)

// Adds a probe for each of the consumers that returns a value, and takes its graph.
void sweep_add(Sweep *sweep, const char *name, uint32_t number, Type t, Consumers *consumers);
void sweep_run(Sweep *sweep, uint32_t threads, ProgressReport report);

static inline Probe *sweep_probe(const Sweep *sweep, size_t index) {
    return &g_array_index(sweep->probes, Probe, index);
}
