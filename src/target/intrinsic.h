// The LLVM intrinsics that perform records.
//
// A record speaks of lanes, but an intrinsic carries them in types of its own. A scalar operand is
// an i32, and so is any narrower scalar. Where a class has words, as HVX does, every vector is one
// of i32, a predicate has a bit for each byte, and a record that deals holds the even lanes of a W
// and then the odd ones. An intrinsic's meaning follows from the record's, with conditions and
// selects taken byte by byte.
#pragma once

#include "target/target.h"

enum { WORD_BITS = 32, MAX_PARTS = 4, MAX_INTRINSIC_ARGUMENTS = MAX_PARTS * MAX_OPERANDS };

// The full name, but for overloaded types. NULL if the record has no intrinsic at `t`.
char *intrinsic_name(const Target *target, const Record *record, Type t);
// The type of an operand or, past the last, of the result.
Type intrinsic_type(const Record *record, Type t, uint32_t position);
// The arguments over which LLVM spreads that operand: one for each register of a table.
uint32_t intrinsic_part_count(const Target *target, const Record *record, Type t,
                              uint32_t position);
// The register of an operand that its argument number `part` takes.
static inline uint32_t intrinsic_part_place(const Record *record, uint32_t position,
                                            uint32_t part) {
    return record_takes_halves(record, position) ? 1 - part : part;
}

// The even lanes and then the odd ones, and back. Each takes away the other, if that made `value`.
TermId lanes_dealt(Graph *graph, TermId value);
TermId lanes_in_order(Graph *graph, TermId value);

// These two take and give the intrinsic's types.
TermId intrinsic_call(const Target *target, const Record *record, Type t, Graph *graph,
                      const TermId *operands);
TermId intrinsic_meaning(const Record *record, Type t, Graph *graph, const TermId *operands);
// A call with the casts around it that make it take and give the record's types.
TermId intrinsic_spelling(const Target *target, const Record *record, Type t, Graph *graph,
                          const TermId *operands);

// The lanes of `t` that share a word, and so may not be proved apart.
Type intrinsic_unit(Type t);
// The same, or more of them if it takes more to use up the word of the record's scalar operand.
Type intrinsic_period(const Record *record, Type t);

// Whether terms over T, which hold calls, can be written with intrinsics alone. If not, says why.
const char *intrinsics_problem(const Target *target, const Graph *graph, const TermId *roots,
                               size_t count);
// Writes them so, with T as `t`. Variables become words, scalars, or predicates that are uniform
// within each lane. `condition`, on the symbolic constants, may be NULL.
void intrinsics_write(const Target *target, const Graph *from, Graph *to, Type t, TermId *roots,
                      size_t count, TermId *condition);
