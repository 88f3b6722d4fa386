// What terms come to on a few made-up inputs. Terms that agree on most may well be equal, and are
// worth a proof. Nothing rests on a sample.
#pragma once

#include "ir/graph.h"

enum { SAMPLE_COUNT = 16 };

// Of a vector one lane, and of a pointer its address. Flags make no poison here.
typedef struct {
    uint64_t at[SAMPLE_COUNT];
    uint64_t leaves; // a bit for each input and load that it is made of, by a hash
} Sample;

typedef struct Sampler Sampler;

Sampler *sampler_new(const Graph *graph);
void sampler_free(Sampler *sampler);

const Sample *sample_of(Sampler *sampler, TermId id);
// A loaded value is taken for a function of its address alone.
void sampler_add_load(Sampler *sampler, TermId value, TermId address);
// Whether `to` is the same distance from `from` on most inputs, as numbers of that width.
bool samples_distance(const Sample *from, const Sample *to, uint32_t bits, int64_t *distance);
// The number of inputs on which they are equal.
uint32_t samples_agreement(const Sample *a, const Sample *b);
