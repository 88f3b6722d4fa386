/* Runs a kernel and writes a hash of each result. With TIMED, runs it once on that many items. */
#include <stdint.h>

void kernel(void *d, const void *a, const void *b, int k, int n);

static long sys(long n, long a, long b, long c) {
#ifdef __hexagon__
    register long r0 __asm__("r0") = a, r1 __asm__("r1") = b, r2 __asm__("r2") = c,
                     nr __asm__("r6") = n;
    __asm__ volatile("trap0(#1)" : "+r"(r0) : "r"(r1), "r"(r2), "r"(nr) : "memory");
#else
    register long r0 __asm__("x0") = a, r1 __asm__("x1") = b, r2 __asm__("x2") = c,
                     nr __asm__("x8") = n;
    __asm__ volatile("svc 0" : "+r"(r0) : "r"(r1), "r"(r2), "r"(nr) : "memory");
#endif
    return r0;
}

enum { WRITE = 64, EXIT = 93, MOST = 16384, SIZE = 8 * MOST + 256 };
static uint8_t d[SIZE] __attribute__((aligned(128))), a[SIZE] __attribute__((aligned(128))),
    b[SIZE] __attribute__((aligned(128)));

void _start(void) {
#ifdef TIMED
    kernel(d, a, b, 77, TIMED);
#else
    /* The first four lengths suit the kernels in intrinsics too. */
    static const int lengths[] = {512, 1024, 1536, 2048, 0,   1,   15,  16,
                                  17,  127,  128,  129,  255, 257, 700, 1031};
    static const uint8_t edges[] = {0, 0, 1, 0x7f, 0x80, 0x80, 0xff, 0xff};
    uint32_t state = 2463534242u;
    for (int round = 0; round < 16; round++) {
        int n = lengths[round], size = 8 * n + 256;
        for (int i = 0; i < size; i++) {
            state ^= state << 13, state ^= state >> 17, state ^= state << 5;
            a[i] = round & 1 ? edges[state & 7] : state;
            b[i] = round & 1 ? edges[state >> 8 & 7] : state >> 8;
            d[i] = state >> 16;
        }
        kernel(d + 4 * round, a + 4 * (round % 5), b + 4 * (round % 7),
               round == 1 ? 255 : 1 + (state & 127), n);
        uint32_t hash = 0;
        for (int i = 0; i < size; i++)
            hash = (hash ^ d[i]) * 16777619u;
        sys(WRITE, 1, (long)&hash, 4);
    }
#endif
    sys(EXIT, 0, 0, 0);
}
