// What the tests of machine code share.
#pragma once

#include "lift/emulator.h"

enum { TEST_WINDOW = 1024 };

// Registers of edge-heavy lanes, mostly of this size, which often equal those of the register
// before.
Snapshot random_snapshot(Random *random, const Isa *isa, uint32_t function, uint32_t lane_size);
void set_register(const Snapshot *snapshot, Register index, uint64_t value);
Snapshot snapshot_for(const Snapshot *model, uint32_t function);

// The numbers of the lines that the assembler refuses, from 0, as keys.
GHashTable *refused_lines(const Target *target, const char *assembly);
// Runs `rounds` snapshots for each of the functions f0, f1 and so on. Returns, as keys, the numbers
// of those that crash.
GHashTable *run_functions(const Target *target, const char *assembly, Snapshot *snapshots,
                          uint32_t function_count, uint32_t rounds);
