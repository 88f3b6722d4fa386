// Tries concrete inputs, which refute most wrong claims far sooner than a solver can.
#pragma once

#include "base/clock.h"
#include "ir/eval.h"
#include "ir/scalarize.h"

// Up to this many one-bit choices of ours are tried in every combination.
enum { MAX_ENUMERATED_CHOICES = 6 };

// The ids of our choices among these terms.
GArray *choices_among(const Graph *graph, const GArray *order);
// Whether `choices`, an array of ids, can be tried in every combination.
bool choices_are_few(const Graph *graph, const GArray *choices);

// Whether some way of making `choices`, which are few, makes the last term of `order` true.
bool trial_can_hold(const Graph *graph, const GArray *order, const GArray *choices, Lane *values);

// Looks for values of their variables that make the last term of `order` false however we choose.
bool trial_finds_witness(const Graph *graph, const GArray *order, const GArray *choices,
                         uint32_t tries, Deadline deadline, Lane *witness);
