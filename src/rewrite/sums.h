/* The laws of sums, which hold since addition wraps around. */
#ifndef FOLDRY_SUMS_H
#define FOLDRY_SUMS_H

#include "dag.h"

/* An `or` of values that have no bit in common is a sum too. */
FOLDRY_INTERNAL int is_sum(const Dag *dag, NodeId id);
/* The same terms as a chain, in the order in which instructions like them: narrow terms, which stay
 * narrow together; then products, which accumulate; and last the constant, which may round. A
 * product with a negative constant is subtracted instead.
 *
 *     ((%a * %x) + 8) + %b   is   (%b + (%a * %x)) + 8 */
FOLDRY_INTERNAL NodeId sum_regrouped(Dag *dag, NodeId id);
/* For a sum that goes around a loop, and of which only the total of the lanes matters: its terms
 * are summed in pairs of lanes, so many times, and added to a shorter accumulator. */
FOLDRY_INTERNAL NodeId sum_in_fewer_lanes(Dag *dag, NodeId id, NodeId accumulator,
                                          uint32_t halvings);

/* A sum that goes around the loop in one register waits for itself at each step. So its steps are
 * read as one, which only adds and is not explored: (%sum + %a) + %b is %sum + (%a + %b). */
FOLDRY_INTERNAL int is_carried_step(const Dag *dag, const Shape *shape);
FOLDRY_INTERNAL NodeId carried_step(Dag *dag, const Shape *shape);

#endif
