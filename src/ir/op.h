// The table of core operations. Their meanings are LLVM's.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
#define OP(name, ...) OP_##name,
#include "ir/ops.def"
#undef OP
    OP_COUNT,
    OP_NONE = OP_COUNT,
} Op;

// Each flag makes the result poison when the promise that it names is broken.
typedef enum {
    FLAG_NUW = 1 << 0,
    FLAG_NSW = 1 << 1, // on abs: the operand is not the least integer
    FLAG_EXACT = 1 << 2,
    FLAG_DISJOINT = 1 << 3,
    FLAG_NNEG = 1 << 4,
    FLAG_SAMESIGN = 1 << 5,
    FLAG_NONZERO = 1 << 6,
    FLAG_NNAN = 1 << 7,
    FLAG_NINF = 1 << 8,
    // Only on floating-point operations:
    FLAG_NSZ = 1 << 9,        // makes no poison, but leaves the sign of a zero open
    FLAG_PLAIN_NAN = 1 << 10, // the machine has no NaN payload of its own
    FLAG_ONES_NAN = 1 << 11,  // it has one, of all ones
    FLAG_FIXED_NAN = 1 << 12, // the NaN is no choice, but what that machine's instruction gives
    // Only on inputs:
    FLAG_NOUNDEF = 1 << 11, // never undef or poison
    FLAG_SYMBOL = 1 << 12,  // a rule's symbolic constant
    FLAG_EVENT = 1 << 13,   // a state of the world outside the function, which seldom matters
    FLAG_POINTER = 1 << 14, // only on the scalars of a pointer
    FLAG_MEMORY = 1 << 15,  // a rule's `%mem`
    // Only on the accesses of rules:
    FLAG_MASKED = 1 << 0,   // as any is whose mask is not plainly true
    FLAG_ALIGNED = 1 << 1,  // to the size of the vector, if any lane is on
    FLAG_READABLE = 1 << 2, // in every lane
    ACCESS_FLAGS = FLAG_MASKED | FLAG_ALIGNED,
} Flag;

enum { POISON_FLAG_COUNT = 9 };

typedef enum {
    SHAPE_LEAF,
    SHAPE_UNIFORM, // the operands and the result have one type
    SHAPE_COMPARE,
    SHAPE_SELECT,
    SHAPE_CAST,
    SHAPE_HALVING, // of the number of lanes
    SHAPE_DOUBLING,
    SHAPE_SPECIAL,
} Shape;

typedef enum {
    TRAIT_INTRINSIC = 1 << 0, // LLVM spells it `llvm.<text>`
    TRAIT_FOLDS = 1 << 1,     // the matcher can compute it on constants
    TRAIT_DIVIDES = 1 << 2,
    TRAIT_SHIFTS = 1 << 3,
    TRAIT_CROSSES_LANES = 1 << 4,
    TRAIT_MAKES_NAN = 1 << 5, // and has a choice of which
    TRAIT_ROUNDS = 1 << 6,
    TRAIT_READS_FLOATS = 1 << 7, // among the operations of rules
    TRAIT_ON_MEMORY = 1 << 8,
} Trait;

typedef struct {
    const char *text;
    uint8_t arity;
    Shape shape;
    Op swapped;
    uint16_t flags;
    uint16_t traits;
} OpInfo;

extern const OpInfo OPS[OP_COUNT];
// The name of bit `index` of the flags of `op`.
const char *flag_name(Op op, uint32_t index);

static inline bool op_has(Op op, Trait trait) {
    return OPS[op].traits & trait;
}

// Whether it is an instruction that works on each lane alone, as those of rules do.
static inline bool op_is_lanewise(Op op) {
    return (op >= OP_ADD && op <= OP_FTRUE && op != OP_UNDEF) || op == OP_FSHL;
}

// Whether it treats each pair of neighbours alike, and so means the same at any length.
static inline bool op_works_on_pairs(Op op) {
    return op >= OP_EVEN && op <= OP_INTERLEAVE;
}

// Whether ir/define.h gives its meaning.
static inline bool op_is_defined(Op op) {
    return (op >= OP_MEMBER && op <= OP_FTRUE) || op == OP_FSHL || op >= OP_FSHR;
}

static inline bool op_zips(Op op) {
    return op == OP_ZIP || op == OP_UNZIP;
}

static inline bool op_is_fcmp(Op op) {
    return op >= OP_FFALSE && op <= OP_FTRUE;
}

// The outcomes of comparing two floats. A compare is true of the set `op - OP_FFALSE`.
typedef enum { ORDER_EQUAL = 1, ORDER_GREATER = 2, ORDER_LESS = 4, ORDER_NONE = 8 } FloatOrder;

// Besides half, float and double there are formats of 4 and 8 bits, in which rules are searched.
static inline uint32_t float_fraction_bits(uint32_t width) {
    return width == 4 ? 1 : width == 8 ? 3 : width == 16 ? 10 : width == 32 ? 23 : 52;
}

// The compare that is true just where this one is false.
Op op_negated(Op compare);
// The operation with this text, or OP_NONE.
Op op_named(const char *text);
