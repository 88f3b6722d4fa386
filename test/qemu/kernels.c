// Writes a hash of what each kernel gives at several lengths, or FAULTED. Its buffers lie against
// unmapped pages at their starts, then at their ends, and then at odd places.
#include "kernels.h"

#include "system.h"

enum { PAGE = 1 << 16, MARGIN = 256, SIGSEGV = 11, SA_NODEFER = 0x40000000 };
enum { AT_START, AT_END, WITHIN, PLACES };
enum { OUTPUT, INPUTS, BUFFERS = INPUTS + 4 };

// The even ones are unmapped.
static _Alignas(PAGE) u8 pages[2 * BUFFERS + 1][PAGE];
static u32 current;

// NOLINTNEXTLINE(misc-use-internal-linkage): compiled code calls it
void *memset(void *to, int value, __SIZE_TYPE__ size) {
    for (volatile u8 *at = to; size > 0; size--)
        *at++ = (u8)value;
    return to;
}

// NOLINTNEXTLINE(misc-use-internal-linkage): compiled code calls it
void *memcpy(void *to, const void *from, __SIZE_TYPE__ size) {
    for (__SIZE_TYPE__ i = 0; i < size; i++)
        ((volatile u8 *)to)[i] = ((const u8 *)from)[i];
    return to;
}

static u8 *page_of(int buffer) {
    return pages[2 * buffer + 1];
}

// The second pair has only bytes at which lanes wrap around.
static void fill_inputs(void) {
    static const u8 EDGES[] = {0, 0, 1, 0x7F, 0x80, 0x80, 0xFF, 0xFF};
    u32 state = 1;
    for (int buffer = INPUTS; buffer < BUFFERS; buffer++) {
        for (int i = 0; i < PAGE; i++) {
            state = state * 1664525U + 1013904223U;
            page_of(buffer)[i] = buffer >= INPUTS + 2 ? EDGES[state >> 29] : (u8)(state >> 24);
        }
    }
}

static int size_of(const Span *span, int n) {
    return (span->stride * (n - 1) + span->end - span->first) * span->item_size;
}

// Of its first byte in its page.
static int offset_of(const Span *span, int n, int place, int odd) {
    return place == AT_START ? 0
           : place == AT_END ? PAGE - size_of(span, n)
                             : odd * span->item_size;
}

static u32 run_once(u32 hash, int round, int place) {
    static const int WEIGHTS[ROUNDS] = {77, -32768, 0x7FFF, -1, 0x1280, 0};
    const int n = LENGTHS[round];
    u8 *pointers[3];
    for (int i = 0; i < 3; i++) {
        const Span *span = &SPANS[current][i];
        pointers[i] = page_of(i == OUTPUT ? i : i + round % 2 * 2) -
                      (long)span->first * span->item_size +
                      offset_of(span, n, place, 22 * round + 6 * i + 1);
    }
    const Span *span = &SPANS[current][OUTPUT];
    const int start = offset_of(span, n, place, 22 * round + 1);
    const int low = max(start - MARGIN, 0);
    const int high = min(start + size_of(span, n) + MARGIN, PAGE);
    for (int i = low; i < high; i++)
        page_of(OUTPUT)[i] = (u8)i;
    KERNELS[current](pointers[0], pointers[1], pointers[2], WEIGHTS[round], n);
    for (int i = low; i < high; i++)
        hash = (hash ^ hash >> 15 ^ page_of(OUTPUT)[i]) * 16777619U;
    return hash;
}

static void finish_kernel(u32 hash) {
    system_call(SYS_WRITE, 1, &hash, sizeof hash);
    current++;
}

static void run_the_rest(void) {
    while (KERNELS[current]) {
        u32 hash = 0;
        for (int i = 0; i < ROUNDS * PLACES; i++)
            hash = run_once(hash, i / PLACES, i % PLACES);
        finish_kernel(hash);
    }
    system_call(SYS_EXIT, 0, 0, 0);
}

static void on_fault(void) {
    finish_kernel(FAULTED);
    run_the_rest();
}

// NOLINTNEXTLINE(misc-use-internal-linkage): the entry point
void run(void) {
    static const struct {
        void (*handler)(void);
        long flags;
        long rest[4];
    } ACTION = {on_fault, SA_NODEFER};
    fill_inputs();
    for (int i = 0; i <= BUFFERS; i++)
        system_call(SYS_MUNMAP, (long)pages[2L * i], (const void *)PAGE, 0);
    system_call_of_four(SYS_SIGACTION, SIGSEGV, &ACTION, 0, sizeof(uint64_t));
    run_the_rest();
}
