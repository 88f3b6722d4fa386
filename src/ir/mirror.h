// Picks, for a use that the source makes of a value that may be undef, one of the target's uses to
// see the same as. Any pick is a behaviour of the source; a good one makes the proof trivial.
#pragma once

#include "ir/graph.h"

// Names one chain of uses. Path 0 is shared by all uses of a value that cannot vary.
typedef uint32_t Path;

typedef struct {
    TermId term;
    uint32_t lane; // 0 for a term whose lanes have to be taken together
    Path path;

    uint32_t occasion; // the lane of the observation that is being expanded
    bool is_leaf;
} Use;

typedef struct Mirror Mirror;

Mirror *mirror_new(void);
void mirror_free(Mirror *mirror);

// A path that is `shorter` and then one use by `user`; or, with NO_TERM, one that starts here.
Path mirror_new_path(Mirror *mirror, Path shorter, TermId user);
// Ends the target's uses. `source` lists the terms of the source.
void mirror_turn(Mirror *mirror, const Graph *graph, const GArray *source);
// The path by which to make this use, which is its own unless it mirrors another.
Path mirror_use(Mirror *mirror, Use use);
// The first path by which that lane was used, or 0.
Path mirror_first_path(const Mirror *mirror, TermId term, uint32_t lane);
