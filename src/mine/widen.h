// Makes a rule that was found for one slice hold of as much other code as can be proved.
#pragma once

#include "rules/prove.h"
#include "synth/meter.h"

// `rule` is proved at its one type, and has literals only. Gives proved rules: one with symbols, if
// there is any, and then one with the literals.
GPtrArray *rule_widen(const Rule *rule, Prover *prover, Meter *meter, const char *features);
