// A name for all that a rule's proof rests on: its terms, conditions and types, the records of its
// target, and the source code of the prover. The names of the rule and of its values, its place,
// and where it pays are no part of it.
#pragma once

#include "rules/rule.h"

// SHA-256, in hexadecimal.
char *target_digest(const Target *target);
// `of_target` is the digest of its target, which many rules share.
char *rule_digest(const Rule *rule, const char *of_target);
