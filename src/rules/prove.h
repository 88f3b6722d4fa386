// Proving rules.
//
// A rule works lane by lane, so one lane stands for a vector of any length. It is proved with
// the meanings of its machine instructions; that the IR which spells each of them refines its
// meaning is proved apart. A rule for intrinsics is proved as it is written, on one word.
#pragma once

#include "rules/rule.h"
#include "smt/refine.h"

// One of the refinements that a rule rests on, in core operations.
typedef struct {
    Graph *graph;
    TermId source;
    TermId target;
    TermId precondition;  // or NO_TERM
    const Record *record; // if it says that this record's spelling refines its meaning
    bool is_on_memory;
    TermId defined[SIDE_COUNT]; // if it is
} Obligation;

// An array of them, which frees their graphs, for `rule` with T as `type`.
GArray *rule_obligations(const Rule *rule, Type type);
// `settings`, with the obligation's programs filled in.
Claim obligation_claim(const Obligation *obligation, Claim settings);

typedef struct {
    Proof proof;
    Graph *graph; // what the counterexample refers to
    Type type;    // where it failed
} RuleProof;

// Proves every form of `rule` with T as `type`.
RuleProof rule_prove_at(const Rule *rule, Type type, UndefInputs undef, Solver *solver,
                        Deadline deadline);
// The same, at each of its types, and with a counterexample put into words. A proof that is vacuous
// at any of them says so.
RuleProof rule_prove(const Rule *rule, UndefInputs undef, Solver *solver, Deadline deadline);
RuleProof record_prove_spelling(const Target *target, const Record *record, Type type,
                                Solver *solver, Deadline deadline);

// For a search that tries many rules, and wants only a yes or a no.
typedef struct {
    Solver *solver;
    double seconds; // for one proof
    size_t timeout_count;
} Prover;

// Whether the matcher can take the rule, and it is proved with T as `type`.
bool prover_proves(Prover *prover, const Rule *rule, Type type);
bool prover_proves_all(Prover *prover, const Rule *rule);

void rule_proof_clear(RuleProof *proof);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RuleProof, rule_proof_clear)
