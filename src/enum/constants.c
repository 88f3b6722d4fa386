#include "enum/constants.h"

// The constant has to lie in every lane's cube at once.
static bool meet_lanes(const Kernels *kernels, const Cube *cubes, size_t count,
                       uint64_t *constant) {
    uint64_t ones = 0;
    uint64_t zeros = 0;
    for (size_t i = 0; i < count; i++) {
        for (size_t word = 0; word < G_N_ELEMENTS(cubes->care.words); word++) {
            ones |= cubes[i].value.words[word];
            zeros |= cubes[i].care.words[word] & ~cubes[i].value.words[word];
        }
    }
    for (uint32_t half = 32; half >= kernels->lane_bits; half /= 2) {
        ones |= ones >> half;
        zeros |= zeros >> half;
    }
    const uint64_t mask = (uint64_t)bits_mask(kernels->lane_bits);
    *constant = ones & mask;
    return (ones & zeros & mask) == 0 && ((ones | zeros) & mask) != 0;
}

// Each test bounds the threshold from one side. Taking the middle makes counterexamples halve
// the gap.
static bool solve_threshold(const Kernels *kernels, Op compare, uint32_t bits, const Chunk *other,
                            const Cube *goal, size_t count, uint64_t *constant) {
    const uint64_t bias = compare >= OP_SGT ? (uint64_t)bits_sign(bits) : 0;
    const bool is_below =
        compare == OP_ULT || compare == OP_ULE || compare == OP_SLT || compare == OP_SLE;
    // Whether an operand equal to the threshold counts with those above it.
    const bool ties_go_up =
        compare == OP_ULT || compare == OP_UGE || compare == OP_SLT || compare == OP_SGE;
    SignedBits low = 0;
    SignedBits high = (SignedBits)bits_mask(bits);
    const size_t lanes = lanes_per_chunk(kernels);
    for (size_t test = 0; test < count * lanes && low <= high; test++) {
        if (!row_get(kernels, &goal[test / lanes].care, test % lanes))
            continue;
        const SignedBits value = row_get(kernels, other, test) ^ bias;
        if ((row_get(kernels, &goal[test / lanes].value, test % lanes) != 0) == is_below)
            low = MAX(low, value + ties_go_up);
        else
            high = MIN(high, value - !ties_go_up);
    }
    *constant = (uint64_t)((low + high) / 2) ^ bias;
    return low <= high;
}

bool constant_solve(const Kernels *kernels, const Operator *op, uint32_t position,
                    const Chunk *other, const Cube *goal, size_t count, uint64_t *constant) {
    const Step *step = &op->steps[0];
    if (op->is_plain && step->op >= OP_UGT && step->op <= OP_SLE)
        return solve_threshold(kernels, position == 1 ? step->op : OPS[step->op].swapped,
                               step->widths.operand, other, goal, count, constant);
    Stream operands[MAX_ARITY] = {0};
    operands[1 - position] = (Stream){other, 1};
    Cube cubes[MAX_ROW_CHUNKS];
    // The first chunk rules out nearly every term.
    return operator_invert(op, cubes, goal, operands, position, 1) != FIT_NEVER &&
           (meet_lanes(kernels, cubes, 1, constant) || step->widths.result == 1) &&
           operator_invert(op, cubes, goal, operands, position, count) != FIT_NEVER &&
           meet_lanes(kernels, cubes, count, constant);
}
