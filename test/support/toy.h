// Small functions that can be printed as LLVM IR, and run on every input by an interpreter that
// shares nothing with Foldry. It keeps, for each value, the set of what a use may see.
#pragma once

#include "base/random.h"

#include <glib.h>
#include <stdbool.h>

typedef enum { TOY_I1, TOY_I2, TOY_I4, TOY_PAIR, TOY_TYPE_COUNT } ToyType; // a pair is <2 x i2>

// clang-format off
typedef enum {
    TOY_INPUT, TOY_CONST,
    TOY_ADD, TOY_SUB, TOY_MUL, TOY_SHL, TOY_LSHR, TOY_ASHR, TOY_UDIV, TOY_SDIV, TOY_UREM, TOY_SREM,
    TOY_AND, TOY_OR, TOY_XOR, TOY_UMIN, TOY_SMAX, TOY_UADD_SAT, TOY_SSUB_SAT,
    TOY_EQ, TOY_ULT, TOY_SLT, TOY_SELECT, TOY_FREEZE, TOY_ZEXT, TOY_SEXT, TOY_TRUNC, TOY_BITCAST,
    TOY_SHUFFLE, TOY_EXTRACT, TOY_INSERT, TOY_REDUCE, TOY_ASSUME, TOY_CALL,
    TOY_BRANCH, TOY_PHI, // what stands between these two is run only if the condition holds
} ToyOp;
// clang-format on

enum { TOY_INPUTS = 2, TOY_SIZE = 10, TOY_POISON = 16, TOY_UNDEF = 17 };
enum { TOY_NUW = 1, TOY_NSW = 2 }; // the first is also exact, disjoint, nneg, samesign and noundef

typedef struct {
    ToyOp op;
    ToyType type;
    uint8_t flags;
    uint8_t operands[3];
    uint8_t lanes[2]; // of a constant, or a shuffle's mask, in which 4 is poison
} ToyStep;

typedef struct {
    ToyStep steps[TOY_SIZE]; // the last is returned
    bool returns_noundef;
} Toy;

static inline uint32_t toy_bits(ToyType type) {
    return type == TOY_I1 ? 1 : type == TOY_I4 ? 4 : 2;
}

uint32_t toy_arity(ToyOp op);
Toy toy_random(Random *random);
// Changes one thing, but not the function's type.
void toy_mutate(Random *random, Toy *toy);
void toy_print(const Toy *toy, const char *name, GString *out);
// On every input whose lanes are values, poison or, if allowed, undef.
bool toy_refines(const Toy *source, const Toy *target, bool with_undef);
