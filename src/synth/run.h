// The state of one generation run, which its stages share.
#pragma once

#include "enum/search.h"
#include "rules/apply.h"
#include "rules/generalize.h"
#include "synth/contest.h"
#include "synth/options.h"

// An instance at one type. Its prices are empty if the pattern does not exist there.
typedef struct {
    Price original;
    Price current; // once the rules so far have rewritten it
    Rewritten rewritten;
} Case;

static inline bool case_is_harmed(const Case *one) {
    return !price_within(one->current, one->original);
}

static inline bool case_is_priced(const Case *one) {
    return one->original.count > 0 && price_is_known(one->original);
}

static inline bool case_is_improved(const Case *one) {
    return case_is_priced(one) && price_beats(one->current, one->original);
}

// Where the rules so far do harm, it is enough to match the original.
static inline Bar case_bar(const Case *one) {
    return (Bar){one->original, case_is_harmed(one) ? (Price){.count = 0} : one->current};
}

// A pattern with one sample for its symbols.
typedef struct {
    const Pattern *pattern;
    Sample sample;
    uint64_t tier;  // an instance comes after those of which it is a part or a special case
    Case *cases;    // one for each of the run's types
    bool is_merged; // so that it is not searched
    Cause cause;    // if it is not improved in the end
} Instance;

static inline void instance_meet(Instance *instance, Cause cause) {
    instance->cause = MAX(instance->cause, cause);
}

typedef struct {
    const SynthOptions *options;
    const Target *target;
    const Target *searched; // the same, but the records that the family leaves out have no types
    Meter *meter;
    Solver **solvers; // one for each thread
    MemoryBudget budget;
    GArray *instances;
    GPtrArray *rules; // in the order found; the last has priority
    GHashTable *rule_by_text;
    RuleBook *book;
    GHashTable *goals;   // those that have been searched, as discover.c keeps them
    GHashTable *answers; // by fingerprint
    _Atomic uint64_t candidates;
    atomic_size_t timeout_count;
} Run;

// `replacement` was found for the pattern at that sample, with lanes of SAMPLE_BITS.
Example pattern_example(const Run *run, const Pattern *pattern, Sample sample, const Graph *found,
                        TermId replacement);
// Rewrites a case with the rules so far, but for `without`, and asks for its price.
Price case_rewrite(const Run *run, const Instance *instance, uint32_t type, const Rule *without,
                   Rewritten *rewritten);
// Brings `current` up to date for these instances.
void run_reprice(Run *run, const GPtrArray *instances);

// Gives the rule those of the run's `types`, as bits, at which it is proved. Returns the rest.
uint32_t run_prove(Run *run, Rule *rule, uint32_t types, Solver *solver);
// Takes a proved rule. One that is known but for its types adds them to the known rule, and gives
// that its priority.
void run_adopt(Run *run, Rule *rule);
// Proves each rule for the other modes of its registers too.
void run_extend_to_modes(Run *run, const GPtrArray *rules);

// All the work for a family whose rules are applied by cost. It counts its cases in `result`.
void run_tile(Run *run, SynthResult *result);
// Adds the rules that merge two compares, and takes out the instances on which they fire.
void run_merge_compares(Run *run, GPtrArray *instances);
void run_add_set_rules(Run *run);
void run_add_span_rules(Run *run);
void run_add_zip_rules(Run *run);
// As run_discover, for the instances that are on memory.
void run_discover_accesses(Run *run, const GPtrArray *instances);
// Adds rules for the instances that can be made cheaper than they are with the rules so far.
void run_discover(Run *run, const GPtrArray *instances);
// Narrows the rules until none makes any case worse.
void run_remove_harm(Run *run, const GPtrArray *instances);
// Removes each rule from the types at which the others do as well.
void run_remove_covered(Run *run, const GPtrArray *instances);
// Counts the cases, and lists the patterns that are not improved. If the options have `findings`,
// it fills those in too, for which `result` needs its rules and these their names.
void run_describe(const Run *run, SynthResult *result);
