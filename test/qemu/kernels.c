// Writes a hash of what each kernel gives, at several lengths.
#include "kernels.h"

#include "system.h"

enum { MOST = 700, SIZE = 16 * MOST + 256, ROUNDS = 6 };

static u8 inputs[ROUNDS][2][SIZE] __attribute__((aligned(128)));
static u32 output[SIZE / 4] __attribute__((aligned(128)));

void *memset(void *to, int value, __SIZE_TYPE__ size) {
    for (volatile u8 *at = to; size > 0; size--)
        *at++ = (u8)value;
    return to;
}

void *memcpy(void *to, const void *from, __SIZE_TYPE__ size) {
    for (__SIZE_TYPE__ i = 0; i < size; i++)
        ((volatile u8 *)to)[i] = ((const u8 *)from)[i];
    return to;
}

// Every other round has only bytes at which lanes wrap around.
static void fill_inputs(void) {
    static const u8 EDGES[] = {0, 0, 1, 0x7F, 0x80, 0x80, 0xFF, 0xFF};
    u32 state = 1;
    for (u32 round = 0; round < ROUNDS; round++) {
        for (u32 i = 0; i < 2 * SIZE; i++) {
            state = state * 1664525U + 1013904223U;
            inputs[round][i & 1][i >> 1] = round & 1 ? EDGES[state >> 29] : (u8)(state >> 24);
        }
    }
}

void run(void) {
    static const int LENGTHS[ROUNDS] = {MOST, MOST - 1, 525, 287, 45, 3};
    static const int WEIGHTS[ROUNDS] = {77, -32768, 0x7FFF, -1, 0x1280, 0};
    fill_inputs();
    for (Kernel *const *kernel = KERNELS; *kernel; kernel++) {
        u32 hash = 0;
        for (u32 round = 0; round < ROUNDS; round++) {
            (*kernel)(output + round, inputs[round][0] + 4 * round, inputs[round][1],
                      WEIGHTS[round], LENGTHS[round]);
            for (u32 i = 0; i < SIZE / 4; i++) {
                hash = (hash ^ hash >> 15 ^ output[i]) * 16777619U;
                output[i] = i;
            }
        }
        system_call(SYS_WRITE, 1, &hash, sizeof hash);
    }
    system_call(SYS_EXIT, 0, 0, 0);
}
