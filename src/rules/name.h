// Names that say what a rule does: its source, the operations of its replacement, and its
// conditions, as in "sext-slt.a.0-to-ashr" or "or-ugt.a.C1-ult.a.C2-to-true-if-ult.C1.C2".
#pragma once

#include "rules/rule.h"

// The part that spells out the source, such as "sext-or-ne.a.b-sgt.a.0".
char *rule_describe(const Rule *rule);

// A different name for each rule. Where two would be the same, both say more.
GStrv rules_list_names(const GPtrArray *rules);
// Gives the rules those names.
void rules_name(const GPtrArray *rules);
