// The page of `compile --report`.
#pragma once

#include "cli/cli.h"

// `changes` are those of a compilation that `lists_assembly`.
bool compile_report_write(const char *path, const Compilation *compilation, const GArray *changes,
                          GError **error);
