// Runs machine code under QEMU, from a snapshot of the registers and of a window of memory.
#pragma once

#include "lift/lift.h"
#include "smt/refine.h"

// The window fills whole pages, and nothing is mapped next to it.
enum { WINDOW_START = 0x1000000, WINDOW_SIZE_MOST = 0x10000, STACK_TOP = 0x2010000 };

typedef struct {
    const Isa *isa;
    uint32_t window_size; // the bytes of it that are set and read back
    GByteArray *bytes;    // the stack's arguments, a slot for each register, and the window
} Snapshot;

// All zero, but that it calls the function with this number.
Snapshot snapshot_new(const Isa *isa, uint32_t function, uint32_t window_size);
void snapshot_clear(Snapshot *snapshot);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Snapshot, snapshot_clear)

// A condition has a byte for each of its lanes.
uint8_t *snapshot_register(const Snapshot *snapshot, Register index);
uint8_t *snapshot_window(const Snapshot *snapshot);

// The value of each lane of `term`, as an array of bytes laid out as in a snapshot. `inputs` are
// InputValues; any other input is zero.
GByteArray *bytes_under(Graph *graph, TermId term, const GArray *inputs);
// Sets the registers and the stack's arguments to what `lifted` has on entry.
void snapshot_enter(Snapshot *snapshot, const Lifted *lifted, const GArray *inputs);

// A folder with a program that calls any of `functions`, which are labels of `assembly`. In that
// the symbol `foldry.window` is the window.
typedef struct Emulator Emulator;

Emulator *emulator_new(const Target *target, uint32_t vscale, const char *assembly,
                       const char *const *functions, GError **error);
void emulator_free(Emulator *emulator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Emulator, emulator_free)

// Replaces each snapshot by what its function leaves. `*done` is less than `count` if that one
// ended the program, and `*ending_signal` then says how. Fails if QEMU ends outside a function, as
// when it cannot start.
bool emulator_run(const Emulator *emulator, Snapshot *snapshots, size_t count, size_t *done,
                  int *ending_signal, GError **error);
