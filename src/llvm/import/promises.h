// What attributes promise of a call. Whether the callee does each thing is an input that both sides
// share, and behaviour is undefined if it does what an attribute forbids. So the target may promise
// only what follows from the source's promises.
#pragma once

#include "llvm/import/site.h"

// Whether it does that one thing. It is no input if all of the source's calls rule it out.
TermId call_does(const CallSite *call, Deeds deed);
TermId call_returns_argument(const CallSite *call);
// Those of the call and its callee, and those of the function that makes it.
void require_promises(const CallSite *call);
