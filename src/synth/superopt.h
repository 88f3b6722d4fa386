// Looks for a cheaper form of one function.
#pragma once

#include "enum/search.h"
#include "llvm/module.h"

typedef struct {
    Machine machine;
    OpSet ops;
    bool is_fresh; // whether to look for a shortest program however long the function is
    UndefInputs undef;
    uint32_t threads;
    double seconds;
    size_t memory;
    SimdLevel simd;
    Solver *solver;
    const uint32_t *tables; // of the rules to start with; NULL to search only the whole
} SuperoptOptions;

typedef enum { STATUS_IMPROVED, STATUS_OPTIMAL, STATUS_TIMEOUT, STATUS_UNSUPPORTED } Status;

typedef struct {
    Status status;
    uint32_t cost_before;
    uint32_t cost_after;
    uint64_t candidates;
    bool was_replaced; // whether the function now has the program that was found
    bool is_shortest;  // whether the space holds nothing cheaper than `cost_after`
    char *space;       // in words
    char *reason;      // why it is unsupported, or what cut the search short
    char *diff;        // of its text
} SuperoptResult;

SuperoptResult superopt_function(Module *module, Function *function,
                                 const SuperoptOptions *options);
void superopt_result_clear(SuperoptResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SuperoptResult, superopt_result_clear)
