// The meanings of the defined operations, as scalar terms of the core ones. So the evaluator and
// the prover share one description, and the solver needs no theory of floats.
#pragma once

#include "ir/value.h"

// A NaN's payload is chosen as the fraction of a double, whatever the type of the operation.
enum { NAN_CHOICE_BITS = 52, MACHINE_PAYLOAD_BITS = 9 };

typedef struct {
    // A new choice, of 1 bit or of NAN_CHOICE_BITS.
    Value (*choose)(void *context, uint32_t bits);
    // The top of the payload that this machine may give to any NaN.
    Value (*machine_payload)(void *context);
    void *context;
    bool aims; // whether a NaN is chosen by its payload, which is easy to guess, or by a few bits
    bool may_be_narrowed; // whether an fptrunc may follow
} Chooser;

// `term` is of a defined operation, on scalar operands that are in `graph`.
TermId define_term(Graph *graph, const Term *term, const Chooser *chooser);
// `root`, a scalar term that chooses nothing, in the operations that the evaluator knows. Undef
// becomes poison.
TermId define_all(Graph *graph, TermId root);
// A pointer plus an offset, under the flags nuw and nsw, which stands for getelementptr's nusw.
// Two more operands keep it in bounds: an object's size joined to its start, and its provenance.
// The flag nonzero says that null is in no object.
Value define_offset(const Term *term, const Value *operands);
Value define_float(const Term *term, const Value *operands, const Chooser *chooser);

// The choice under which an operation gives this float, if it can.
Value nan_choice_for(Value wanted);
