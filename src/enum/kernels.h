// The SIMD inner loops of the search.
//
// A row holds a term's value on every test, one test to a lane, in chunks of 32 bytes. Lanes are
// 8, 32 or 64 bits wide; a narrower value is zero-extended, and a condition is 0 or 1.
#pragma once

#include "ir/op.h"

#include <stddef.h>
#include <string.h>

enum { CHUNK_BYTES = 32, MAX_ROW_CHUNKS = 32, MAX_ARITY = 3 };

typedef struct {
    _Alignas(CHUNK_BYTES) uint64_t words[CHUNK_BYTES / sizeof(uint64_t)];
} Chunk;

// A chunk of what is asked of a row: it must equal `value` in the bits of `care`.
typedef struct {
    Chunk value; // zero outside `care`
    Chunk care;
} Cube;

// A run of chunks or, with a step of 0, one chunk over and over. Unknown when `at` is NULL.
typedef struct {
    const Chunk *at;
    size_t step;
} Stream;

typedef struct {
    uint8_t operand;
    uint8_t result;
} Widths;

// What a cube on an operand says about a cube on the result.
typedef enum {
    FIT_NEVER,     // no operand gives such a result
    FIT_NECESSARY, // an operand outside the cube does not
    FIT_EXACT,     // and any operand inside it does
} Fit;

// Returns false if any lane is poison. All MAX_ARITY streams are read.
typedef bool (*Forward)(Chunk *out, const Stream *in, size_t count, Widths widths);
// Derives the cube of the operand at `position`. `out` may be `goal`.
typedef Fit (*Backward)(Cube *out, const Cube *goal, const Stream *in, uint32_t position,
                        size_t count, Widths widths);

// Of the lanes of a column: those that meet a goal, and those of them that have met the others.
typedef struct {
    uint32_t passed;
    uint32_t alive;
} Survivors;

typedef struct {
    uint32_t lane_bits;
    Forward forward[OP_COUNT];
    Backward backward[OP_COUNT]; // NULL where nothing can be derived
    Backward closer[OP_COUNT];   // where more can be, in a search that has the time
    // The index of the first chunk that is in `goal`, or `count`.
    size_t (*scan)(const Chunk *chunks, size_t count, const Cube *goal);
    bool (*fits)(const Chunk *row, const Cube *goal, size_t count);
    // Whether `goal` leaves just one row of `bits`-bit values.
    bool (*is_point)(const Cube *goal, size_t count, uint32_t bits);
    // Whether it asks for nothing.
    bool (*is_open)(const Cube *goal, size_t count);
    uint64_t (*hash)(Stream row, size_t count);

    // A column holds one test of many rows. This makes those of the first `tests`, each of `length`
    // chunks, from `count` rows.
    void (*transpose)(Chunk *columns, size_t length, uint32_t tests, Stream rows, size_t count);
    // Fills a chunk with one test of a row.
    void (*repeat)(Chunk *out, const Chunk *row, uint32_t test);
    // Leaves all ones in the lanes of `alive` in which the column meets that test of the goal, and
    // which had them before or `is_first`. `count` is below 256.
    Survivors (*sift)(Chunk *alive, const Chunk *column, size_t count, const Cube *goal,
                      uint32_t test, bool is_first);
} Kernels;

typedef enum { SIMD_PORTABLE, SIMD_AVX2, SIMD_AVX512, SIMD_COUNT } SimdLevel;

extern const char *const SIMD_NAMES[SIMD_COUNT];

bool simd_is_available(SimdLevel level);
SimdLevel simd_best(void);
// The kernels with the narrowest lanes that hold `bits`, which is at most 64.
const Kernels *kernels_for(SimdLevel level, uint32_t bits);

static inline uint32_t lanes_per_chunk(const Kernels *kernels) {
    return CHUNK_BYTES * 8 / kernels->lane_bits;
}

static inline uint64_t row_get(const Kernels *kernels, const Chunk *row, size_t test) {
    const size_t bit = test * kernels->lane_bits;
    const uint64_t word = row[bit / 256].words[bit / 64 % 4];
    return word >> bit % 64 & UINT64_MAX >> (64 - kernels->lane_bits);
}

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a lane's first bytes are its low ones");

static inline void row_set(const Kernels *kernels, Chunk *row, size_t test, uint64_t value) {
    uint8_t *bytes = (uint8_t *)row;
    if (kernels->lane_bits == 8)
        bytes[test] = (uint8_t)value;
    else if (kernels->lane_bits == 32)
        memcpy(bytes + test * sizeof(uint32_t), &value, sizeof(uint32_t));
    else
        memcpy(bytes + test * sizeof value, &value, sizeof value);
}

void row_fill(const Kernels *kernels, Chunk *row, size_t count, uint64_t value);
