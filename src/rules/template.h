// The text of a rule, cut into the cells in which the instances of a schema may differ: its
// predicates, operations, operands, types and conditions.
#pragma once

#include "rules/rule.h"

typedef enum {
    CELL_PREDICATE,
    CELL_OPERATION,
    CELL_OPERAND,
    CELL_USE, // a last line that consumes a condition, as a whole
    CELL_TYPES,
    CELL_PRE,
    CELL_KNOWN,
    CELL_FROZEN,
    CELL_NONCONSTANT,
    CELL_DISTINCT,
    CELL_END, // empty, for the text after the last cell
} CellKind;

// Its strings are interned.
typedef struct {
    const char *before; // the text since the cell before
    const char *text;
    CellKind kind;
} TemplateCell;

typedef struct {
    GArray *cells; // of TemplateCell
    // The same for two rules just if the same values flow into each of their lines. Their cells
    // then differ only in `text`.
    char *shape;
} Template;

Template template_of(const Rule *rule);
void template_clear(Template *template);

// The key of the line that holds such a cell, or NULL for a cell of the terms.
const char *cell_key(CellKind kind);
