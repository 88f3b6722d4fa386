// One instruction of the search, compiled to kernels. Whatever its meaning as a term, it can be
// run forwards on rows, and backwards from a goal to the goal of one operand.
#pragma once

#include "enum/wiring.h"

enum { MAX_STEPS = 20, MAX_LITERALS = 6, MAX_RUN_CHUNKS = 128 };

// Values of one class may stand in for each other.
typedef uint8_t ClassId;

// Registers number the operands, then the literals, then the steps.
typedef struct {
    Op op;
    Widths widths;
    uint8_t arity;
    uint8_t registers[MAX_ARITY];
    Forward forward;
    Backward backward;
} Step;

typedef struct {
    const Kernels *kernels;
    const Wiring *wiring; // of one that has no steps; or NULL
    bool spans_chunks;    // whether it needs more than a row's first chunk
    uint8_t step_count;
    uint8_t literal_count;
    bool is_plain;      // one step, on the operands in order
    bool hides_poison;  // whether a step may be poison where its result is not used
    bool is_partial;    // whether it has a shift or a division
    bool needs_sibling; // whether a goal says nothing of one operand while the other is unknown
    bool is_thorough;   // whether it takes the closer kernels
    uint8_t arity;
    uint8_t commutes_from; // this operand and the next may be swapped; `arity` if none may
    uint8_t cost;
    ClassId result;
    ClassId operands[MAX_ARITY];
    TermId form;      // how an answer writes it, over the inputs 0 to `arity - 1`
    const char *name; // of its record; NULL for a core operation
    TermId immediate; // among the forms; or NO_TERM
    uint8_t operands_under[MAX_ARITY + MAX_LITERALS + MAX_STEPS]; // by register, as a bit set
    Step steps[MAX_STEPS];
    Chunk literals[MAX_LITERALS];
} Operator;

// Fills in the steps and the arity from `meaning`, a term over the inputs from 0 on. False if that
// is too long or has no kernels.
bool operator_compile(Operator *op, const Graph *graph, TermId meaning);

// Whether these operands make a composite instruction compare a value with itself, which is only
// a clumsy way to write a simpler one.
static inline bool operator_is_degenerate(const Operator *op, const Stream *operands) {
    return !op->is_plain && op->arity == 3 && operands[1].at == operands[2].at;
}

bool operator_run_steps(const Operator *op, Chunk *out, const Stream *operands, size_t count);

// Returns false if any lane is poison. `count` is at most MAX_RUN_CHUNKS, and the chunks hold whole
// tests. All MAX_ARITY streams must be readable, and `out` may be one of them.
static inline bool operator_run(const Operator *op, Chunk *out, const Stream *operands,
                                size_t count) {
    return op->is_plain ? op->steps[0].forward(out, operands, count, op->steps[0].widths)
                        : operator_run_steps(op, out, operands, count);
}

// The cube of the operand at `position`, from whichever other operands are known.
Fit operator_invert(const Operator *op, Cube *out, const Cube *goal, const Stream *operands,
                    uint32_t position, size_t count);
