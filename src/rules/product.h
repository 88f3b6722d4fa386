// Writes a product of tables as one schema: a `For` for each factor, and then the stanza.
#pragma once

#include "rules/factor.h"
#include "rules/template.h"

// A rule among others of its shape.
typedef struct {
    const Rule *rule;
    Template template;
    Row row; // the template's cells. Its owner is this
} Member;

// The rows are those of members. A product of one row is written as a plain rule.
void product_print(const Product *product, GString *out);
