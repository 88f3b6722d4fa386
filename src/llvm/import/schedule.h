// The accesses of machine code in lockstep, as a schedule of the source's.
//
// Each byte that the code loads or stores has to be one that the source does, on the same path, and
// each store has to be made before the next call and before the return. Two accesses may change
// places only if both load, or if they are apart. Then each load finds what the source's does and
// memory ends up the same, and no term for the code's own memory is needed.
//
// What does not fit is refused, and left to a proof of the whole.
#pragma once

#include "ir/world.h"
#include "llvm/import/code_match.h"

typedef struct Schedule Schedule;

// What has yet to be proved becomes a condition of `code`.
Schedule *schedule_new(Importer *source, Importer *code, CodeMatcher *matcher);
void schedule_free(Schedule *schedule);

// As a World's `access` and `move`.
TermId schedule_access(Schedule *schedule, const MachineAccess *access, TermId stored);
void schedule_move(Schedule *schedule, const MachineMove *move);
// Of the source's MadeCall at that index.
void schedule_call(Schedule *schedule, guint index, Path path);
void schedule_return(Schedule *schedule, Path path);
