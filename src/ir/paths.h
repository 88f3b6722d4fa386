// Conditions of being reached, as ordered decision diagrams over the conditions of branches. They
// are terms: a constant, or a select of two diagrams. Where branches meet again their condition
// drops out, so a lane of scalarized code depends on its own bit of the mask alone.
#pragma once

#include "ir/graph.h"

typedef TermId Path;

typedef struct {
    Graph *graph;
    GHashTable *branches; // the diagrams that are no constants
    GHashTable *conjunctions;
    GHashTable *negations;
    GHashTable *restrictions;
    Path always;
    Path never;
} Paths;

Paths paths_new(Graph *graph);
void paths_clear(Paths *paths);

// Whether the diagrams have grown too large to go on. From then on they mean nothing.
bool paths_overflowed(const Paths *paths);

bool term_is_path(const Paths *paths, TermId id);
// From any scalar condition that is the same at each use, and never poison.
Path path_where(const Paths *paths, TermId condition);
Path path_not(const Paths *paths, Path path);
Path path_and(const Paths *paths, Path a, Path b);

static inline Path path_or(const Paths *paths, Path a, Path b) {
    return path_not(paths, path_and(paths, path_not(paths, a), path_not(paths, b)));
}

static inline Path path_select(const Paths *paths, Path condition, Path if_true, Path if_false) {
    return path_or(paths, path_and(paths, condition, if_true),
                   path_and(paths, path_not(paths, condition), if_false));
}

static inline bool path_implies(const Paths *paths, Path a, Path b) {
    return path_and(paths, a, b) == a;
}

// A diagram, mostly a smaller one, that agrees with `path` wherever `known` holds.
Path path_given(const Paths *paths, Path path, Path known);
// `value` without the selects at its top that `path` decides.
TermId path_resolve(const Paths *paths, Path path, TermId value);
