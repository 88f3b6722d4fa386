#include "ir/op.h"

#include <string.h>

const OpInfo OPS[OP_COUNT] = {
#define OP(name, text, arity, shape, swapped, flags, traits)                                       \
    {text, arity, SHAPE_##shape, OP_##swapped, flags, traits},
#include "ir/ops.def"
#undef OP
};

const char *const FLAG_NAMES[POISON_FLAG_COUNT] = {
    "nuw", "nsw", "exact", "disjoint", "nneg", "samesign", "nonzero", "nnan", "ninf"};

Op op_named(const char *text) {
    Op op = 0;
    while (op < OP_COUNT && strcmp(OPS[op].text, text) != 0)
        op++;
    return op;
}
