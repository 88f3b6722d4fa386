// Finds the tiles that the back end uses by itself. Selection counts them as no gain.
#pragma once

#include "rules/rule.h"
#include "smt/solver.h"
#include "synth/meter.h"

void rules_mark_native(const GPtrArray *rules, Meter *meter, Solver *solver);
