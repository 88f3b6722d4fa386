// Running another program as a filter.
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct {
    bool succeeded;
    bool timed_out;
    int ending_signal; // 0 if it exited
    GString *output;
    char *messages; // its standard error, as valid UTF-8
} Process;

// Fails only if the program cannot be started. It is ended after `seconds`, unless that is 0.
bool process_run(Process *process, const char *const *arguments, const void *input, size_t size,
                 uint32_t seconds, GError **error);
// Why it failed, in one line.
char *process_complaint(const Process *process);
// Fails with that complaint, unless it succeeded.
bool process_check(const Process *process, GError **error);
void process_clear(Process *process);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Process, process_clear)
