// GIMPLE as a host of the emitted tables. It keeps to registers, as GCC's vectorizer does.
#pragma once

#include "machine.h"

// GCC's headers have to come in this order.
// clang-format off
#include "gcc-plugin.h"
#include "backend.h"
#include "tree.h"
#include "gimple.h"
#include "ssa.h"
#include "cfgloop.h"
#include "fold-const.h"
#include "gimple-iterator.h"
// clang-format on

constexpr uint32_t REGISTER_BITS = 128;

struct Host {
    Features features;
    edge entry; // the one way into the loop that the block is in; or null
    gimple *root;
};

inline FoldryValue handle_of(tree value) {
    return reinterpret_cast<FoldryValue>(value);
}

inline tree tree_of(FoldryValue handle) {
    return reinterpret_cast<tree>(handle);
}

inline tree vector_of(FoldryType type, signop sign) {
    return build_vector_type(build_nonstandard_integer_type(type.bits, sign == UNSIGNED),
                             type.lanes);
}

void watch_for_status_readers(const char *plugin);
// Whether it could see that an instruction has saturated.
bool program_reads_status();

// Of no bits unless it is a NEON vector of integers, or a register of conditions.
FoldryType shown_type(tree type);
// Whether all that the program reads of the vector is the sum of its lanes.
bool only_total_is_read(tree sum);
void host_inspect(void *context, FoldryValue handle, FoldryView *view);
void host_know(void *context, FoldryValue handle, FoldryKnown *known);

int host_can_build(void *context, const FoldryInstruction *instruction);
FoldryValue host_build(void *context, const FoldryInstruction *instruction);
FoldryValue host_constant(void *context, FoldryType type, uint64_t value);
void host_replace(void *context, FoldryValue old, FoldryValue value);
