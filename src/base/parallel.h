// Fork-join parallelism. The calling thread is worker 0.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef void (*ParallelBody)(void *context, size_t item, uint32_t worker);

// Runs `body` on every item below `count`, handing items out in order.
void parallel_for(uint32_t threads, size_t count, ParallelBody body, void *context);

// Tells whoever watches how far a stage of work has come. May be called from any worker.
typedef void (*ProgressReport)(const char *stage, size_t done, size_t total);
