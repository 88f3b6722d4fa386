// The guard's judgement of a rewritten function, and of which blocks to leave alone if it is worse.
#pragma once

#include "target/assembly.h"
#include "llvm/module.h"

// The costs of a function, and the CPU that it is for.
typedef struct {
    Function *function;
    const FunctionCost *cost;
} Timing;

// Gives cycles to the innermost loops of an array of Timing that have none, where there is a model.
bool guard_time_loops(const GArray *timings, const Machine *machine, GError **error);

// As function_got_worse(), but where there are packets, only they count in an innermost loop.
bool guard_rejects(const FunctionCost *before, const FunctionCost *after);

typedef enum { BLOCK_UNCHANGED, BLOCK_REWRITTEN, BLOCK_SPARED, BLOCK_BEFORE_EXIT } BlockState;

// After a rejection, spares the rewritten blocks of the worse loops. If they have none, it asks for
// their exits to be laid out after them, and failing that spares all but the faster loops. Returns
// whether another try could then keep a faster loop. `states` has a BlockState for each block of
// `function`, whose names llc has quoted.
bool guard_spare_blocks(Function *function, const FunctionCost *before, const FunctionCost *after,
                        GByteArray *states);
// A hardware loop can only fall out at its end, and needs a jump if its exit lies elsewhere. So the
// other branches to the exit of each BLOCK_BEFORE_EXIT become unlikely, unless they have weights.
void guard_lay_out(Function *function, const GByteArray *states);
