// Rules that differ only in their types are written as one.
#pragma once

#include "rules/rule.h"

// Nor has it a name.
char *rule_text_without_types(const Rule *rule);
// Adds copies of `more`, whose types none of `rules` has. `written` gets, for each of `more`, the
// rule that stands for it.
void rules_unite(GPtrArray *rules, const GPtrArray *more, GHashTable *written);
// Gives each key the name of the rule that stands for it.
void rules_name_as_written(GHashTable *written);
