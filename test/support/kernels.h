// Random fixed-point loops in C, which have no undefined behaviour.
#pragma once

#include "base/random.h"

#include <glib.h>

// Defines `count` functions of the type Kernel in qemu/kernels.h, and the tables that it declares.
GString *random_kernels(Random *random, uint32_t count);
