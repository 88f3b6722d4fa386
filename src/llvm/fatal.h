// LLVM's readers trust their input: they crash on some damaged bitcode, and recurse as deep as a
// file nests. Under modules_on_fatal_error, these marks let such an end be told as bad input.
#pragma once

void fatal_begin_reading(const char *label);
void fatal_end_reading(void);
