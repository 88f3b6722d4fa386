// Makes a proved rule ask as little of its source's values as it can.
#pragma once

#include "rules/prove.h"

Rule *rule_weaken(const Rule *rule, Prover *prover);
