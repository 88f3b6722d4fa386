// What a term really costs: its IR instructions on the generic target, and on a machine the code
// that LLVM makes of it. Requests are gathered, compiled in batches, and remembered.
#pragma once

#include "base/parallel.h"
#include "rules/rule.h"
#include "target/assembly.h"
#include "target/consumers.h"
#include "llvm/module.h"

// A cost for each consumer. Code on memory is priced by its weight too, so that of two forms that
// compile alike the one with fewer masked accesses wins. The costs may be read once the meter has
// settled.
typedef struct {
    const Cost *costs[MAX_CONSUMERS];
    uint32_t count;
} Price;

typedef struct Meter Meter;

Meter *meter_new(const Machine *machine, Writing writing, uint32_t threads);
void meter_free(Meter *meter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Meter, meter_free)

// `root` has T as `t`, and inputs at positions below `input_count`. Any thread may call this.
Price meter_request(Meter *meter, Graph *graph, TermId root, Type t, uint32_t input_count);
// The same for a term of a rule.
Price meter_request_rule(Meter *meter, const Rule *rule, TermId root, Type t);
void meter_settle(Meter *meter, ProgressReport report);
// Whether the back end has failed on any request.
bool meter_has_failed(const Meter *meter);

// False if the back end failed on it.
bool price_is_known(Price price);
// No dearer with any consumer, in packets or in instructions.
bool price_within(Price a, Price b);
// Within `b`, and cheaper somewhere.
bool price_beats(Price a, Price b);
Cost price_total(Price price);
