// LLVM's readers trust their input: they crash on some damaged bitcode, and recurse as deep as a
// file nests. Under modules_on_fatal_error, these marks let such an end be told as bad input.
#pragma once

// Some bad input ends the process from inside LLVM. `report` is told first, perhaps in a signal
// handler, and may not return. For a program to call once, on its main thread.
typedef void (*FatalReport)(const char *label, const char *reason);
void modules_on_fatal_error(FatalReport report);

void fatal_begin_reading(const char *label);
void fatal_end_reading(void);
