// Rules on memory: their shape, and their meaning in core operations.
#pragma once

#include "ir/cell.h"
#include "rules/rule.h"

static inline bool rule_is_on_memory(const Rule *rule) {
    return cell_memory_of(rule->graph, rule->source) != NO_TERM;
}

// The state that a rule for a value leaves as it is, with the accesses that made it; or NO_TERM.
TermId rule_kept_state(const Rule *rule);
// Whether the code still has this term of the source afterwards.
bool rule_reuses(const Rule *rule, TermId id);
// Why the matcher cannot take these accesses, or NULL.
const char *memory_rule_problem(const Rule *rule);
// Whether it takes some lanes off a span, which can be done only so often.
bool rule_shortens_span(const Rule *rule);

// One lane of the cell, in a graph of its own. Which lane that is, and whether it may be read or
// written, are inputs. So what holds here holds for the whole, and for any memory around it.
typedef struct Cell Cell;

// For terms of `from`, over T.
Cell *cell_new(const Target *target, const Graph *from, Type t, Graph *to);
void cell_free(Cell *cell);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cell, cell_free)

// A state is given as its contents.
TermId cell_value(Cell *cell, TermId id);
// The input that is the number of the lane.
TermId cell_lane(const Cell *cell);
// Adds what the accesses under `root` need. Those of a source also vouch for their flags.
void cell_require(Cell *cell, TermId root, bool is_source, Program *program);
