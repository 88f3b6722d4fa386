// What a search for the programs of one cost is asked, and what it reports.
#pragma once

#include "enum/bank.h"

typedef enum {
    PASS_TREES,     // programs that use each value once
    PASS_SHARING,   // programs that use some value twice
    PASS_CONSTANTS, // programs whose last instruction takes a constant outside the space
    // These two find some of the programs that share, and find them far sooner:
    PASS_REUSING, // those that end in instructions which can be inverted, above two that share
    PASS_PARTS,   // those that end in an `and` or `or`, whose operands share
} Pass;

typedef struct {
    const Bank *bank;
    const Cube *goal;
    ClassId class;
    uint32_t cost;
    uint32_t most_kept; // of the instructions that the leaves keep
    Pass pass;
    bool skims; // whether to leave out instructions that cannot be inverted, where that is slow
    uint32_t share_limit; // the greatest cost of a shared value
    uint32_t wanted;      // stop after this many programs
    uint64_t effort;      // stop after about this many candidates
    uint32_t threads;     // used when one program is wanted
    Deadline deadline;
} FindQuery;

typedef struct {
    uint64_t candidates;
    uint64_t effort;
    bool is_complete; // whether every program of the pass was ruled in or out
} FindReport;
