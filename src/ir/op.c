#include "ir/op.h"

#include <string.h>

const OpInfo OPS[OP_COUNT] = {
#define OP(name, text, arity, shape, swapped, flags, traits)                                       \
    {text, arity, SHAPE_##shape, OP_##swapped, flags, traits},
#include "ir/ops.def"
#undef OP
};

const char *flag_name(Op op, uint32_t index) {
    static const char *const POISON[POISON_FLAG_COUNT] = {
        "nuw", "nsw", "exact", "disjoint", "nneg", "samesign", "nonzero", "nnan", "ninf"};
    static const char *const ACCESS[] = {"masked", "aligned", "readable"};
    return (op == OP_LOAD || op == OP_STORE) && index < sizeof ACCESS / sizeof *ACCESS
               ? ACCESS[index]
               : POISON[index];
}

Op op_named(const char *text) {
    Op op = 0;
    while (op < OP_COUNT && strcmp(OPS[op].text, text) != 0)
        op++;
    return op;
}

Op op_negated(Op compare) {
    static const Op INTEGERS[] = {OP_NE,  OP_EQ,  OP_ULE, OP_ULT, OP_UGE,
                                  OP_UGT, OP_SLE, OP_SLT, OP_SGE, OP_SGT};
    return op_is_fcmp(compare) ? OP_FTRUE - (compare - OP_FFALSE) : INTEGERS[compare - OP_EQ];
}
