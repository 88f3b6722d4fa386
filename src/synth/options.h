// What a generation run is asked for, and what it gives.
#pragma once

#include "enum/family.h"
#include "enum/kernels.h"
#include "report/report.h"
#include "rules/rule.h"
#include "synth/meter.h"
#include "synth/miss.h"
#include "synth/vet.h"

typedef struct {
    Machine machine;
    const Family *family;
    TypeList types;
    uint32_t threads;
    double seconds; // for one search or proof
    size_t memory;
    SimdLevel simd;
    ProgressReport report;
    Report *findings;    // if not NULL, gets the rules, and each pattern as folded or missed
    const char *comment; // for the head of the file
} SynthOptions;

typedef struct {
    GPtrArray *rules; // proved, in order of priority
    GString *text;    // their file
    uint32_t stanza_count;
    size_t case_count; // patterns, by samples, by types
    size_t improved_count;
    GArray *misses; // of Miss: patterns that are improved at no type, or for tiles at a width
    Cost before;    // summed over the cases that have prices
    Cost after;
    uint64_t candidates;
    size_t timeout_count;
    bool ran_out_of_memory;
    Vetting vetting;
} SynthResult;
