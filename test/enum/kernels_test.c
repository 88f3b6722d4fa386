// The kernels of every SIMD level that this processor has, against the evaluator.
#include "enum/kernels.h"
#include "support/support.h"

typedef struct {
    const Kernels *kernels;
    Term term;
    Widths widths;
    Chunk operands[MAX_ARITY];
    Chunk result;
    bool is_defined;
} Trial;

static Trial random_trial(Random *random, const Kernels *kernels, const Graph *graph, TermId id,
                          bool avoids_poison) {
    const Term term = graph_term(graph, id);
    Trial trial = {kernels,
                   term,
                   {graph_type(graph, term.operands[term.arity - 1]).bits, term.type.bits},
                   .is_defined = true};
    for (uint32_t lane = 0; lane < lanes_per_chunk(kernels); lane++) {
        Lane operands[MAX_OPERANDS] = {0};
        Lane result = random_evaluation(random, graph, id, operands);
        while (result.poison && avoids_poison)
            result = random_evaluation(random, graph, id, operands);
        for (uint8_t i = 0; i < term.arity; i++)
            row_set(kernels, &trial.operands[i], lane, operands[i].bits);
        row_set(kernels, &trial.result, lane, result.bits);
        trial.is_defined &= !result.poison;
    }
    return trial;
}

static bool run(const Trial *trial, Chunk *out) {
    const Stream in[] = {
        {&trial->operands[0], 1}, {&trial->operands[1], 1}, {&trial->operands[2], 1}};
    return trial->kernels->forward[trial->term.op](out, in, 1, trial->widths);
}

static void check_forward(Random *random, const Trial *trial) {
    (void)random;
    Chunk out;
    cr_assert_eq(run(trial, &out), trial->is_defined, "%s i%u", OPS[trial->term.op].text,
                 trial->widths.operand);
    cr_assert(!trial->is_defined || memcmp(&out, &trial->result, sizeof out) == 0, "%s i%u",
              OPS[trial->term.op].text, trial->widths.operand);
}

// The real operand is always inside the cube, and an exact cube holds only operands that work.
static void check_position(Random *random, Trial trial, const Cube *goal, uint32_t position,
                           Backward backward) {
    const Kernels *kernels = trial.kernels;
    const char *name = OPS[trial.term.op].text;
    Stream in[MAX_ARITY] = {0};
    for (uint32_t i = 0; i < trial.term.arity; i++)
        if (i != position && random_below(random, 4))
            in[i] = (Stream){&trial.operands[i], 1};
    Cube cube;
    const Fit fit = backward(&cube, goal, in, position, 1, trial.widths);
    cr_assert(fit != FIT_NEVER && kernels->fits(&trial.operands[position], &cube, 1),
              "%s i%u, operand %u", name, trial.widths.operand, position);
    const uint32_t bits = trial.term.op == OP_SELECT && position == 0 ? 1 : trial.widths.operand;
    for (uint32_t lane = 0; lane < lanes_per_chunk(kernels); lane++) {
        const uint64_t noise =
            random_next(random) & ~row_get(kernels, &cube.care, lane) & bits_mask(bits);
        row_set(kernels, &trial.operands[position], lane,
                noise | row_get(kernels, &cube.value, lane));
    }
    Chunk out;
    cr_assert(fit != FIT_EXACT || (run(&trial, &out) && kernels->fits(&out, goal, 1)),
              "%s i%u, operand %u", name, trial.widths.operand, position);
}

static void check_backward(Random *random, const Trial *trial) {
    const Backward backward = random_below(random, 2) ? trial->kernels->backward[trial->term.op]
                                                      : trial->kernels->closer[trial->term.op];
    if (!trial->is_defined || (!backward && !trial->kernels->backward[trial->term.op]))
        return;
    Cube goal;
    const bool is_point = random_below(random, 2);
    for (uint32_t lane = 0; lane < lanes_per_chunk(trial->kernels); lane++) {
        const uint64_t care =
            is_point ? bits_mask(trial->widths.result) : bits_random(random, trial->widths.result);
        row_set(trial->kernels, &goal.care, lane, care);
        row_set(trial->kernels, &goal.value, lane,
                care & row_get(trial->kernels, &trial->result, lane));
    }
    for (uint32_t position = 0; position < trial->term.arity; position++)
        check_position(random, *trial, &goal, position,
                       backward ? backward : trial->kernels->backward[trial->term.op]);
}

static void check_level(SimdLevel level, void (*check)(Random *, const Trial *)) {
    Random random = {6};
    for (uint32_t lane_bits = 8; lane_bits <= 64; lane_bits *= 2) {
        for (Op op = OP_ADD; op < OP_FREEZE; op++) {
            for (int sample = 0; sample < 60; sample++) {
                g_autoptr(Graph) graph = graph_new();
                const uint32_t width =
                    sample % 2 ? lane_bits : 2 + random_below(&random, lane_bits - 1);
                const TermId id = random_operation(&random, graph, op, width, false);
                const Trial trial = random_trial(&random, kernels_for(level, lane_bits), graph, id,
                                                 sample % 5 != 0);
                check(&random, &trial);
            }
        }
    }
}

Test(kernels, compute_what_the_evaluator_does) {
    for (SimdLevel level = 0; level < SIMD_COUNT; level++)
        if (simd_is_available(level))
            check_level(level, check_forward);
}

Test(kernels, invert_without_losing_an_operand) {
    for (SimdLevel level = 0; level < SIMD_COUNT; level++)
        if (simd_is_available(level))
            check_level(level, check_backward);
}
