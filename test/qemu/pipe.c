// Runs functions on bytes from standard input, and writes their results to standard output.
// Freestanding.
#include "system.h"

#ifndef SLOT_SIZE
#define SLOT_SIZE 256
#endif

enum { SLOT = SLOT_SIZE, ROUNDS = 24, OPERANDS = 5 };

typedef void Function(const void *operands, void *result);

extern Function *const FUNCTIONS[];

static _Alignas(SLOT) char operands[OPERANDS * SLOT];
static _Alignas(SLOT) char result[SLOT];

// NOLINTNEXTLINE(misc-use-internal-linkage): the linker is told to start here.
void run(void) {
    for (Function *const *function = FUNCTIONS; *function; function++) {
        for (int round = 0; round < ROUNDS; round++) {
            system_call(SYS_READ, 0, operands, sizeof operands);
            (*function)(operands, result);
            system_call(SYS_WRITE, 1, result, sizeof result);
        }
    }
    system_call(SYS_EXIT, 0, 0, 0);
}
