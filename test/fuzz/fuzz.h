// What the fuzz targets share. Each aborts on an input that breaks one of its properties.
#pragma once

#include "base/error.h"

#include <stdint.h>

#define FUZZ_PATH "input"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// A parser either accepts `text`, or gives a message in UTF-8 that names one of its lines.
void check_refusal(bool was_accepted, const GError *error, const char *text, size_t size);
