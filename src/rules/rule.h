// A peephole rule: a source, the replacement that refines it, and where that holds.
#pragma once

#include "ir/compares.h"
#include "ir/copy.h"
#include "target/target.h"

enum { MAX_RULE_TERMS = 32 };

// The terms are over the placeholder type T. The replacement reuses whatever terms it shares
// with the source.
typedef struct {
    char *name;
    char *origin; // "file:line", if it was read from one
    const Target *target;
    TypeList types;
    Graph *graph;
    TermId source;
    TermId replacement;
    TermId precondition; // on the symbolic constants; NO_TERM if there is none
    Facts facts;         // on the values of the source
    // Where it pays. These are sets of variables, by position, and no part of the proof.
    uint32_t nonconstant; // must not match constants
    uint32_t distinct;    // must not match each other's values
    bool is_by_cost;      // it may not pay, so only selection applies it
    bool is_native;       // and the back end does the same by itself
} Rule;

Rule *rule_new(const Target *target);
void rule_free(Rule *rule);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rule, rule_free)

// With `hook`, unless that is NULL, applied to all its terms. It has no origin.
Rule *rule_copy(const Rule *rule, CopyHook hook, void *context);
// Equal for rules whose sources and replacements differ only in the order of operands.
GBytes *rule_sides_key(const Rule *rule);

// An array of rules that frees them.
GPtrArray *rule_list_new(void);

// A term over lanes of real widths, as one over T.
Term term_over_t(Term term, uint32_t t_bits);
uint32_t rule_input_count(const Rule *rule);
// The terms of the source, the precondition, the facts and the replacement, in that order.
GArray *rule_order(const Rule *rule);
// The precondition and the facts together, or NO_TERM. It adds terms to the rule's graph.
TermId rule_condition(const Rule *rule);
// Whether it has the terms of `original`, at no other types, so that one proof serves both.
bool rule_follows_from(const Rule *rule, const Rule *original);
// Whether a CPU with these features has its instructions at `t`.
bool rule_is_enabled_at(const Rule *rule, Type t, const char *features);
bool rule_fits_matcher(const Rule *rule);
// Why the matcher cannot take the rule at its types, or NULL.
const char *rule_problem(const Rule *rule);

bool rule_is_on_memory(const Rule *rule);
// The state that a rule for a value leaves as it is, with the accesses that made it; or NO_TERM.
TermId rule_kept_state(const Rule *rule);
// Whether the code still has this term of the source afterwards.
bool rule_reuses(const Rule *rule, TermId id);

// Greater for a source than for any of which it is a part or a special case.
uint32_t source_specificity(const Graph *graph, TermId source);
// Whether it makes two joined compares into one in plain IR, or into a constant. Such a rule goes
// before any that would take the two apart.
bool rule_merges(const Rule *rule);
// That of its source, but greatest for a rule that merges.
uint32_t rule_priority(const Rule *rule);
// Puts the greater priority first, and otherwise keeps the order. The first that matches wins.
void rules_sort(GPtrArray *rules);

// The spellings of a rule that the matcher takes: the rule itself, and the rule with an `and` or
// `or` of conditions written as a `select`. There the replacement freezes the inputs that the
// select had guarded. Each is proved like a rule. Their preconditions include those of the
// instructions' immediates.
GPtrArray *rule_forms(const Rule *original);

// Whether the source is in instructions whose intrinsics take words. Such a rule is for code in
// intrinsics, and is proved as that.
bool rule_is_for_intrinsics(const Rule *rule);
// The variables, by position, that have to be splats since an instruction takes them as a scalar.
uint32_t rule_splats(const Rule *rule);

// Folding ends because every step lowers the total weight. In a rule for intrinsics an
// instruction weighs its cost. In any other it weighs nothing, and is never matched again.
uint32_t rule_weight_of(const Rule *rule, TermId id);
// Whether it does one operation in narrower lanes, between casts.
bool rule_narrows(const Rule *rule);
// Whether the code gets lighter when all that the rule consumes dies, and no cost has to decide.
bool rule_is_fold(const Rule *rule);
// Whether selection can apply it. It leaves memory and intrinsics to folds.
bool rule_is_selectable(const Rule *rule);
// The weight of consumed instructions that may live on, for other users, and the rule still pay.
uint32_t rule_slack(const Rule *rule);
