// Builds scalar terms in a normal form, so that much of what is equal is the same term.
//
// No term here is ever poison, and none has flags. A shift or a division is 0 outside its domain,
// which a thaw around it says. Each result equals the term that was asked for wherever the
// simplifier's assumptions hold.
#pragma once

#include "smt/arithmetic.h"

// The operands of `term` are results of this simplifier.
TermId simplify_term(Simplifier *simplifier, Term term);
TermId simplify_binary(Simplifier *simplifier, Op op, TermId a, TermId b);
// Truncates, or extends with `extension`.
TermId simplify_resize(Simplifier *simplifier, Op extension, TermId a, uint32_t width);
