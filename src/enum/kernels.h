// The SIMD inner loops of the search.
//
// A row holds a term's value on every test, one test to a lane, in chunks of 32 bytes. Lanes are
// 8, 32 or 64 bits wide; a narrower value is zero-extended, and a condition is 0 or 1.
#pragma once

#include "ir/op.h"

#include <stddef.h>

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

typedef struct {
    uint32_t lane_bits;
    Forward forward[OP_COUNT];
    Backward backward[OP_COUNT]; // NULL where nothing can be derived
    // The index of the first chunk that is in `goal`, or `count`.
    size_t (*scan)(const Chunk *chunks, size_t count, const Cube *goal);
    bool (*fits)(const Chunk *row, const Cube *goal, size_t count);
    // Whether `goal` leaves just one row of `bits`-bit values.
    bool (*is_point)(const Cube *goal, size_t count, uint32_t bits);
    uint64_t (*hash)(Stream row, size_t count);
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

uint64_t row_get(const Kernels *kernels, const Chunk *row, size_t test);
void row_set(const Kernels *kernels, Chunk *row, size_t test, uint64_t value);
void row_fill(const Kernels *kernels, Chunk *row, size_t count, uint64_t value);
