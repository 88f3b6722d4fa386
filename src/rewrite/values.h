/* What an operation makes of constants, and of ranges. */
#ifndef FOLDRY_VALUES_H
#define FOLDRY_VALUES_H

#include "basics.h"

/* Of operands of `bits`; the caller cuts the result to size. Returns 0 for poison, and for an
 * operation that constant expressions do not have. */
FOLDRY_INTERNAL int constant_fold(uint32_t opcode, uint32_t bits, uint64_t a, uint64_t b,
                                  uint64_t *result);

/* A range holds in every lane that is not poison, whatever an undef picks. It rests on no flag. */
FOLDRY_INTERNAL void range_of_type(FoldryKnown *range, uint32_t bits);
FOLDRY_INTERNAL void range_of_constant(FoldryKnown *range, uint64_t value, uint32_t bits);
/* Widens `range` to hold `other` too. */
FOLDRY_INTERNAL void range_include(FoldryKnown *range, const FoldryKnown *other);
/* Of a result of `bits`, from the last two operands or the only one twice. They have
 * `operand_bits`. */
FOLDRY_INTERNAL void range_of_result(FoldryKnown *range, uint32_t opcode, uint32_t bits,
                                     uint32_t operand_bits, const FoldryKnown *a,
                                     const FoldryKnown *b);

#endif
