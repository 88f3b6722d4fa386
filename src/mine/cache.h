// Results that were dear to get, in a SQLite file. Each is committed as it is put, so a run that is
// killed loses none, and several runs may share the file. Any thread may use it.
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct {
    char *rules;    // the text of a rule file, or empty if nothing came of it
    int64_t saving; // in instructions; below 0 where rules did harm
    bool timed_out;
} Outcome;

void outcome_clear(Outcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outcome, outcome_clear)

typedef struct Cache Cache;

// Makes the file if there is none. With a NULL `path` it is in memory.
Cache *cache_open(const char *path, GError **error);
void cache_close(Cache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cache, cache_close)

// For one that holds what Foldry would not have put.
bool cache_fail_as_damaged(const Cache *cache, const char *fault, GError **error);
// `context` is a digest of all else that the outcome follows from. If there is none,
// `outcome->rules` stays NULL.
bool cache_get(Cache *cache, const char *context, const char *subject, Outcome *outcome,
               GError **error);
bool cache_put(Cache *cache, const char *context, const char *subject, const Outcome *outcome,
               GError **error);

// The whole of it, as the bytes of a file.
GBytes *cache_bytes(Cache *cache);
// Puts all that the file at `path` holds.
bool cache_merge(Cache *cache, const char *path, GError **error);
