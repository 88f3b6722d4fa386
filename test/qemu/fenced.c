// Runs functions on memory, with unmapped pages up against the bytes that they may touch, and
// compares all that they leave with what the original does. Freestanding.
#include "system.h"

enum { PAGE = 1 << 16, SLOT = 256, RESULT = 2 * SLOT, OPERANDS = 8, WINDOW = 1024, ROUNDS = 8 };

// `q` is where a function makes an access of its own, or reads what it copies.
typedef void Function(unsigned char *p, unsigned char *q, const void *operands, void *result);

typedef struct {
    const char *name;
    Function *original;
    Function *rewritten;
    Function *footprint; // gives a lane that is not zero for each that may be touched; or null
    int size;
    int lane_size;
    int alignment;
    int grain; // the machine touches whole stretches of so many bytes
} Case;

extern const Case CASES[];

static _Alignas(PAGE) unsigned char pages[3][PAGE];
static _Alignas(SLOT) unsigned char reference[3 * WINDOW];
static _Alignas(SLOT) unsigned char operands[OPERANDS][SLOT];
static _Alignas(SLOT) unsigned char results[2][RESULT];
static unsigned seed = 1;

static int draw(int below) {
    seed = seed * 1664525 + 1013904223;
    return (int)((seed >> 16) * (unsigned)below >> 16);
}

// A lane that is zero turns a mask off.
static void draw_operands(const Case *one) {
    for (int i = 0; i < OPERANDS; i++) {
        const int first = draw(one->size);
        const int end = first + draw(one->size + 1);
        for (int at = 0; at < SLOT; at += one->lane_size) {
            const int is_on = at + one->lane_size > first && at < end && draw(4);
            for (int k = 0; k < one->lane_size; k++)
                operands[i][at + k] = (unsigned char)(is_on ? 1 + draw(255) : 0);
        }
    }
}

// The access is at `offset` in a window that starts at `start` in the mapped page.
static int agrees(const Case *one, int start, int offset, int q_offset) {
    unsigned char *const windows[] = {reference + WINDOW, pages[1] + start};
    for (int i = 0; i < WINDOW; i++)
        windows[0][i] = windows[1][i] = (unsigned char)draw(256);
    for (int i = 0; i < RESULT; i++)
        ((volatile unsigned char *)results[0])[i] = results[1][i] = 0;
    one->original(windows[0] + offset, windows[0] + q_offset, operands, results[0]);
    one->rewritten(windows[1] + offset, windows[1] + q_offset, operands, results[1]);
    int differences = 0;
    for (int i = 0; i < WINDOW; i++) {
        differences |=
            (windows[0][i] ^ windows[1][i]) | (results[0][i % RESULT] ^ results[1][i % RESULT]);
        ((volatile unsigned char *)windows[1])[i] = 0;
    }
    return !differences;
}

static int passes(const Case *one) {
    int first = 0;
    int end = one->size;
    draw_operands(one);
    if (one->footprint && one->grain == 1 && one->alignment == 1) {
        one->footprint(0, 0, operands, results[0]);
        while (first < end && !results[0][first])
            first++;
        while (end > first && !results[0][end - 1])
            end--;
    }
    // At an address that is not aligned, HVX touches the next vector too.
    const int shift = one->alignment > 1 ? 0 : draw(one->grain);
    const int overhang = one->alignment > 1 || one->grain == 1 ? 0 : one->grain;
    const int middle = WINDOW / 2;
    return agrees(one, 0, shift - first, middle) &&
           agrees(one, PAGE - WINDOW, WINDOW - end - overhang + shift, middle) &&
           agrees(one, WINDOW, middle + shift, middle + shift + draw(one->size)) &&
           agrees(one, WINDOW, middle + shift, middle + shift - 1);
}

// Names each case before it runs, so that the last name is the one at fault.
// NOLINTNEXTLINE(misc-use-internal-linkage): the linker is told to start here.
void run(void) {
    system_call(SYS_MUNMAP, (long)pages[0], (const void *)PAGE,
                0); // NOLINT(performance-no-int-to-ptr)
    system_call(SYS_MUNMAP, (long)pages[2], (const void *)PAGE,
                0); // NOLINT(performance-no-int-to-ptr)
    for (const Case *one = CASES; one->name; one++) {
        for (const char *at = one->name; *at; at++)
            system_call(SYS_WRITE, 1, at, 1);
        for (int round = 0; round < ROUNDS; round++)
            if (!passes(one))
                system_call(SYS_EXIT, 1, 0, 0);
    }
    int strays = 0;
    for (int i = 0; i < PAGE; i++)
        strays |= pages[1][i];
    system_call(SYS_EXIT, strays != 0, 0, 0);
}
