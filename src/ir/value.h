// Scalar terms that carry their graph, so that a definition reads as a formula. Operations on
// constants are folded.
#pragma once

#include "ir/graph.h"

typedef struct {
    Graph *graph;
    TermId id;
} Value;

// Like graph_add, for a term that the evaluator knows.
TermId graph_add_folded(Graph *graph, Term term);

Value value_apply(Op op, uint16_t flags, Value a, Value b);
Value value_unary(Op op, Value a);
Value pick(Value condition, Value if_true, Value if_false);
// Truncates, or extends with `extension`.
Value resize_by(Op extension, Value a, uint32_t bits);
// `result`, but poison wherever `operand` is.
Value strict_in(Value operand, Value result);

static inline uint32_t width_of(Value a) {
    return graph_type(a.graph, a.id).bits;
}

static inline Value sized(Value beside, uint32_t bits, SignedBits number) {
    return (Value){beside.graph, graph_const(beside.graph, type_int(bits), (Bits)number)};
}

// A constant as wide as `a`.
static inline Value like(Value a, SignedBits number) {
    return sized(a, width_of(a), number);
}

#define VALUE_BINARY(name, op)                                                                     \
    static inline Value name(Value a, Value b) {                                                   \
        return value_apply(op, 0, a, b);                                                           \
    }

VALUE_BINARY(plus, OP_ADD)
VALUE_BINARY(minus, OP_SUB)
VALUE_BINARY(bit_and, OP_AND)
VALUE_BINARY(bit_or, OP_OR)
VALUE_BINARY(bit_xor, OP_XOR)
VALUE_BINARY(equal, OP_EQ)
VALUE_BINARY(unequal, OP_NE)
VALUE_BINARY(below, OP_ULT)
VALUE_BINARY(less, OP_SLT)
#undef VALUE_BINARY

static inline Value bit_not(Value a) {
    return bit_xor(a, like(a, -1));
}

static inline Value is_zero(Value a) {
    return equal(a, like(a, 0));
}

static inline Value is_negative(Value a) {
    return width_of(a) == 1 ? a : less(a, like(a, 0));
}

static inline Value negate_if(Value condition, Value a) {
    return pick(condition, minus(like(a, 0), a), a);
}

static inline Value resize(Value a, uint32_t bits) {
    return resize_by(OP_ZEXT, a, bits);
}

static inline Value shift_left(Value a, uint32_t amount) {
    return amount ? value_apply(OP_SHL, 0, a, like(a, amount)) : a;
}

static inline Value shift_right(Value a, uint32_t amount) {
    return amount ? value_apply(OP_LSHR, 0, a, like(a, amount)) : a;
}

// `count` bits of `a`, from bit `low` up.
static inline Value field(Value a, uint32_t low, uint32_t count) {
    return resize(shift_right(a, low), count);
}

static inline Value join(Value high, Value low) {
    const uint32_t bits = width_of(high) + width_of(low);
    return bit_or(shift_left(resize(high, bits), width_of(low)), resize(low, bits));
}

static inline Value poison_if(Value condition, Value a) {
    const TermId poison = graph_leaf(a.graph, OP_POISON, type_int(width_of(a)), 0);
    return pick(condition, (Value){a.graph, poison}, a);
}

static inline Value or_if_poison(Value a, Value fallback) {
    return value_apply(OP_THAW, 0, a, fallback);
}

static inline Value is_poison(Value a) {
    return or_if_poison(unequal(a, a), sized(a, 1, 1));
}
