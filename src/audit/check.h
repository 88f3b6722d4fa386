// Proves that the machine code of a function refines its IR.
#pragma once

#include "audit/code.h"
#include "audit/compare.h"

// With `replays`, a counterexample is run under QEMU.
CodeVerdict code_check(const Code *code, Function *function, const Method *method, bool replays);
