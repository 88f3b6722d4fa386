// One instruction of the search, compiled to kernels. Whatever its meaning as a term, it can be
// run forwards on rows, and backwards from a goal to the goal of one operand.
#pragma once

#include "enum/kernels.h"
#include "ir/graph.h"

enum { MAX_STEPS = 4, MAX_LITERALS = 2, MAX_RUN_CHUNKS = 128 };

// Values of one class may stand in for each other.
typedef uint8_t ClassId;

// Slots number the operands, then the literals, then the steps.
typedef struct {
    Op op;
    Widths widths;
    uint8_t arity;
    uint8_t slots[MAX_ARITY];
    Forward forward;
    Backward backward;
} Step;

typedef struct {
    Chunk literals[MAX_LITERALS];
    Step steps[MAX_STEPS];
    uint8_t operands_under[MAX_ARITY + MAX_LITERALS + MAX_STEPS]; // by slot, as a bit set
    uint8_t step_count;
    bool is_plain; // one step, on the operands in order
    uint8_t arity;
    uint8_t commutes_from; // this operand and the next may be swapped; `arity` if none may
    uint8_t cost;
    ClassId result;
    ClassId operands[MAX_ARITY];
    TermId form; // how an answer writes it, over the inputs 0 to `arity - 1`
} Operator;

// Fills in all but the cost, the classes and the form. False if `meaning`, a scalar term over the
// inputs 0 to `arity - 1`, is too long or has no kernels.
bool operator_compile(Operator *op, const Kernels *kernels, const Graph *graph, TermId meaning);

// Whether these operands make a composite instruction compare a value with itself, which is only
// a clumsy way to write a simpler one.
static inline bool operator_is_degenerate(const Operator *op, const Stream *operands) {
    return !op->is_plain && op->arity == 3 && operands[1].at == operands[2].at;
}

bool operator_run_steps(const Operator *op, Chunk *out, const Stream *operands, size_t count);

// Returns false if any lane is poison. `count` is at most MAX_RUN_CHUNKS. All MAX_ARITY streams
// must be readable, and `out` may be one of them.
static inline bool operator_run(const Operator *op, Chunk *out, const Stream *operands,
                                size_t count) {
    return op->is_plain ? op->steps[0].forward(out, operands, count, op->steps[0].widths)
                        : operator_run_steps(op, out, operands, count);
}

// The cube of the operand at `position`, from whichever other operands are known.
Fit operator_invert(const Operator *op, Cube *out, const Cube *goal, const Stream *operands,
                    uint32_t position, size_t count);
