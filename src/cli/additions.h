// The records of `--instructions`.
#pragma once

#include "base/error.h"

// Checks the file's records, with `seconds` for each proof, and adds them to their target.
bool additions_load(const char *path, double seconds, GError **error);
