// What the stages of mining share.
#pragma once

#include "mine/options.h"

typedef struct {
    const Slice *slice;
    Price original;
    Outcome outcome; // has no text until it has been searched
    bool has_failed; // for want of memory, or in llc
} Lead;

typedef struct {
    const MineOptions *options;
    MineResult *result;
    char *context; // a digest of all that a search's outcome follows from, but the slice
    GArray *leads;
} Job;

static inline Lead *lead_at(const Job *job, size_t index) {
    return &g_array_index(job->leads, Lead, index);
}

// Gives each lead its outcome, from the cache or else by a search.
bool job_search(const Job *job, GError **error);
bool job_fill_part(const Job *job, Cache *part, GError **error);
// Puts the rules of the leads on trial, and gives the result those that pass.
bool job_select(const Job *job, GError **error);
