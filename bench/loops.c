// The baseline for the search's rate: a bare loop that applies one operation to each pair of terms,
// on eight 32-bit tests, and compares the result with a goal. Prints candidates a second.
#include "base/clock.h"
#include "base/random.h"

#include <stdio.h>

typedef uint32_t Tests __attribute__((vector_size(32)));
typedef uint64_t Words __attribute__((vector_size(32)));

#ifdef __x86_64__
#include <immintrin.h>
#define WIDE __attribute__((target("avx2")))
#define IS_ZERO(value) _mm256_testz_si256((__m256i)(value), (__m256i)(value))
#else
#define WIDE
#define IS_ZERO(value) (((value)[0] | (value)[1] | (value)[2] | (value)[3]) == 0)
#endif

enum { TERMS = 4096, ROUNDS = 100 };

static Tests terms[TERMS];

WIDE static uint64_t count_matches(const Tests *goal) {
    uint64_t matches = 0;
    for (size_t i = 0; i < TERMS; i++) {
        for (size_t k = 0; k < TERMS; k++) {
            const Words difference = (Words)((terms[i] - terms[k]) ^ *goal);
            matches += IS_ZERO(difference) != 0;
        }
    }
    return matches;
}

int main(void) {
    Random random = {1};
    for (size_t i = 0; i < TERMS; i++)
        for (int test = 0; test < 8; test++)
            terms[i][test] = (uint32_t)random_next(&random);
    uint64_t matches = 0;
    const double start = clock_now();
    for (size_t round = 0; round < ROUNDS; round++) {
        const Tests goal = terms[round + 1] - terms[0];
        matches += count_matches(&goal);
    }
    printf("%.0f\n", (double)(ROUNDS * TERMS * TERMS) / (clock_now() - start));
    return matches != ROUNDS;
}
