// The blocks of a function and its loops, by the numbers that the walker has for them.
#pragma once

#include "ir/flow.h"
#include "llvm/internal.h"

typedef struct {
    GPtrArray *blocks;
    GHashTable *nodes;
    Flow *flow;
    bool has_loops;
    bool is_reducible; // if not, nothing is known of its loops
} Outline;

Outline outline_of(Function *function);
void outline_clear(Outline *outline);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outline, outline_clear)

FlowNode outline_node(const Outline *outline, LLVMBasicBlockRef block);
// Whether the trips of a loop are said not to depend on each other.
bool outline_has_parallel_loop(const Outline *outline);
// Whether it is undefined to go round the loop for ever with nothing to show for it. Where LLVM
// might read the marks of its latches either way, the answer is `if_unclear`.
bool loop_must_progress(const Outline *outline, FlowNode header, bool if_unclear);
// The instructions of the loop that are used outside it.
GPtrArray *loop_results(const Outline *outline, FlowNode header);
