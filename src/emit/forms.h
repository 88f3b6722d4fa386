// Writes the forms of a rule: their conditions, their replacements, and their sources, each
// arrangement of which is a path of the decision tree.
#pragma once

#include "emit/tree.h"
#include "rules/rule.h"

typedef struct {
    Columns *columns;
    Tree *tree;
    GPtrArray *instructions; // of Record. Those that a rule is the first to name are added
} FormWriter;

// Rules have to come in order of priority, and are numbered so.
void forms_write(const FormWriter *writer, const Rule *rule);
