// A goal that fixes every bit, as after add or xor, is one hash look-up. For any other, the peeled
// instructions run forwards, up to a goal that is exact, and the results are compared with that.
//
// They run on one test at a time, with a term in each lane, for as long as many terms are left. One
// test mostly rules out all. The rest are run on their first chunk, with a test in each lane.
#include "enum/sweep.h"

#include <string.h>

enum {
    MIN_HASHED_SHELF = 24,
    CHUNKS_PER_SURVIVOR = 8, // running one term alone takes about as long as so many of a column
};

typedef struct {
    Finder *finder;
    const Goal *goal;
    const Goal *top; // up to which the instructions are run
    const Shelf *shelf;
} Sweep;

// With a term in each chunk.
static void sweep_heads(const Sweep *sweep, size_t first, size_t count) {
    Finder *finder = sweep->finder;
    Chunk results[MAX_RUN_CHUNKS];
    Chunk reused[MAX_RUN_CHUNKS];
    const Stream lowest = {sweep->shelf->heads + first, 1};
    const Chunk *heads = lowest.at;
    for (const Goal *at = sweep->goal; at != sweep->top; at = at->parent) {
        Stream streams[MAX_ARITY];
        fill_hole(at, (Stream){heads, 1}, 0, streams);
        fill_reuse(at, lowest, reused, count, streams);
        operator_run(at->op, results, streams, count);
        heads = results;
    }
    for (size_t at = 0; !finder->stopped; at++) {
        at += finder->kernels->scan(heads + at, count - at, sweep->top->cube);
        if (at == count)
            break;
        goal_try(finder, sweep->goal, shelf_entry(finder->bank, sweep->shelf, first + at));
    }
}

// With a term in each lane of `count` chunks. Clears the lanes of `alive` that fail the test.
static Survivors sift_column(const Sweep *sweep, uint32_t test, size_t first, size_t count,
                             Chunk *alive, bool is_first) {
    const Kernels *kernels = sweep->finder->kernels;
    Chunk results[MAX_RUN_CHUNKS];
    Chunk reused[MAX_RUN_CHUNKS];
    const Stream lowest = {shelf_column(sweep->shelf, test) + first, 1};
    const Chunk *column = lowest.at;
    for (const Goal *at = sweep->goal; at != sweep->top; at = at->parent) {
        Chunk known[MAX_ARITY];
        Stream streams[MAX_ARITY];
        for (uint8_t i = 0; i < MAX_ARITY; i++) {
            if (at->operands[i])
                kernels->repeat(&known[i], entry_row(at->operands[i]), test);
            streams[i] = at->operands[i] ? (Stream){&known[i], 0} : (Stream){column, 1};
        }
        fill_reuse(at, lowest, reused, count, streams);
        operator_run(at->op, results, streams, count);
        column = results;
    }
    return kernels->sift(alive, column, count, sweep->top->cube, test, is_first);
}

static void try_survivors(const Sweep *sweep, size_t first, uint32_t count, const Chunk *alive) {
    const Kernels *kernels = sweep->finder->kernels;
    const uint64_t *words = (const uint64_t *)(const void *)alive;
    const uint64_t lowest_bits = UINT64_MAX / (UINT64_MAX >> (64 - kernels->lane_bits));
    for (size_t i = 0; count > 0 && !sweep->finder->stopped; i++) {
        for (uint64_t bits = words[i] & lowest_bits; bits; bits &= bits - 1, count--) {
            const size_t index = first * lanes_per_chunk(kernels) +
                                 (i * 64 + (size_t)__builtin_ctzll(bits)) / kernels->lane_bits;
            if (index < sweep->shelf->count)
                sweep_heads(sweep, index, 1);
        }
    }
}

static void sweep_columns(const Sweep *sweep, size_t first, size_t count) {
    uint8_t *order = sweep->finder->test_order;
    Chunk alive[MAX_RUN_CHUNKS];
    Survivors last = {0};
    for (uint32_t i = 0, used = 0; i < MAX_COLUMNS; i++) {
        if (order[i] >= sweep->shelf->column_count)
            continue;
        const Survivors now = sift_column(sweep, order[i], first, count, alive, used++ == 0);
        if (used > 1 && now.passed < last.passed) {
            const uint8_t better = order[i];
            const uint32_t place = now.alive == now.passed || now.passed < last.alive ? 0 : i - 1;
            memmove(order + place + 1, order + place, i - place);
            order[place] = better;
        }
        last = now;
        if ((size_t)now.alive * CHUNKS_PER_SURVIVOR <= count + CHUNKS_PER_SURVIVOR)
            break;
    }
    try_survivors(sweep, first, last.alive, alive);
}

static void sweep_shelf(Finder *finder, const Goal *goal, const Shelf *shelf) {
    // An instruction that needs more than a chunk is run only on whole rows.
    Sweep sweep = {finder, goal, goal, shelf};
    uint64_t effort = 1;
    for (; sweep.top != goal->anchor && !sweep.top->op->spans_chunks; sweep.top = sweep.top->parent)
        effort += sweep.top->op->wiring ? WIRING_EFFORT : 0;
    const bool has_columns = shelf->column_count > 0 && effort == 1;
    const size_t each = has_columns ? lanes_per_chunk(finder->kernels) : 1;
    const size_t chunks = (shelf->count + each - 1) / each;
    for (size_t first = 0; first < chunks && !finder->stopped; first += MAX_RUN_CHUNKS) {
        const size_t count = MIN(chunks - first, MAX_RUN_CHUNKS);
        (has_columns ? sweep_columns : sweep_heads)(&sweep, first, count);
        spend(finder, MIN(count * each, shelf->count - first * each),
              has_columns ? 2 * count + INVERSION_EFFORT : count * effort);
    }
}

void goal_look_in_shelf(Finder *finder, const Goal *goal, const Shelf *shelf) {
    const Kernels *kernels = finder->kernels;
    const uint32_t bits = finder->bank->space->spec.classes[goal->class].bits;
    if (shelf->count < MIN_HASHED_SHELF || !kernels->is_point(goal->cube, finder->chunks, bits)) {
        sweep_shelf(finder, goal, shelf);
        return;
    }
    const Stream row = {&goal->cube->value, sizeof(Cube) / sizeof(Chunk)};
    const Entry *entry = shelf_find(finder->bank, shelf, row, kernels->hash(row, finder->chunks));
    spend(finder, 1, 1);
    if (entry)
        goal_try(finder, goal, entry);
}
