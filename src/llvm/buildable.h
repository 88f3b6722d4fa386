// Whether the IR that a user's record asks for can be built.
#pragma once

#include "target/target.h"

// Why LLVM has no intrinsic of the name and the types that the record gives at `t`; or NULL.
char *intrinsic_mismatch(const Target *target, const Record *record, Type t);
// An operation under `root` that has no IR at `t`, once its symbolic constants are known; or
// OP_NONE.
Op unbuildable_op(const Graph *graph, TermId root, Type t);
