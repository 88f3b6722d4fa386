// What mining is asked for, and what it gives.
#pragma once

#include "mine/improve.h"
#include "report/report.h"
#include "synth/vet.h"

typedef struct {
    SliceLimits limits;
    const GPtrArray *modules;
    const GPtrArray *base_rules; // that the new ones have to improve on; or NULL
    uint32_t most_slices;
    uint32_t least_saving; // of instructions in the modules, for a rule to be kept
    uint32_t threads;
    Cache *cache;
    bool only_merges; // whether every search has to be in the cache already
    ProgressReport report;
    Report *findings; // if not NULL, gets the rules, and each slice for which any was found
} MineOptions;

typedef struct {
    GPtrArray *rules; // proved in this run, in order of priority
    size_t slice_count;
    size_t searched_count; // the heaviest of them, or a shard's share of those
    size_t cached_count;   // of those
    size_t found_count;    // with a proved rule that pays on the slice alone
    int64_t saving;        // of instructions in the modules
    uint64_t candidates;
    size_t timeout_count;
    size_t failure_count; // searches and trials that ran out of memory, or that the back end failed
    bool ran_out_of_memory;
    Vetting vetting;
} MineResult;
