// Running `audit --codegen` on small functions.
#pragma once

#include "support/support.h"

#define AARCH64 "target triple = \"aarch64-unknown-linux-gnu\"\n"
#define HEXAGON "target triple = \"hexagon-unknown-linux-musl\"\n"
#define WRONG "refuted; confirmed; "
#define PROVED "proved; "

// The verdict, and after it any reason, stray read, stray store and word from QEMU.
char *summary_of(const json_t *line);
// Of the first line of JSON, which has to match the pattern. Clears the output.
void expect_summary(Output output, const char *about, const char *expected);
// Each case is a function `@f` in shorthand, its assembly or NULL for llc's, and a pattern for the
// summary.
void check_cases(const char *triple, const char *const cases[][3], size_t count);
