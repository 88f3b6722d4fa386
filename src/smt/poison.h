// Where an operation is poison, as a condition of the simplifier.
#pragma once

#include "smt/simplify.h"

// Where `term`, whose operands are the simplifier's, is outside its domain or breaks a flag.
// `value` is what it gives otherwise.
TermId poison_condition(Simplifier *simplifier, const Term *term, TermId value);
