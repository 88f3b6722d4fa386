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
