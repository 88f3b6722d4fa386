// Freestanding programs under QEMU.
#pragma once

#include "support/support.h"

// Links the module with C text that defines `run`, and runs it on the file `input`.
Output guest_run(const Module *module, const Machine *machine, const char *main, const char *input);
// The same, for a program that may fail.
Output guest_try(const Module *module, const Machine *machine, const char *main, const char *input);
// The same, for code that is already in an object file.
Output guest_try_object(const char *object, const Machine *machine, const char *main,
                        const char *input);

// The hash of each kernel, or FAULTED. Between them, the object and the C text `tables` define what
// qemu/kernels.h declares.
GArray *guest_run_kernels(const char *object, const Machine *machine, const char *tables);

// For 128, 256 and 2,048 bits, and then 0.
extern const uint32_t TESTED_VSCALES[];
// Of the AArch64 guests that this test runs from now on.
void guest_set_vscale(uint32_t vscale);
// Writes the module's code to an object file, and returns the name of that.
const char *guest_compile(const Module *module, const Machine *machine);
