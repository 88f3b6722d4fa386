// Proves that a target program refines a source program: wherever the source is defined, the
// target is too, and gives in each lane a value that the source could give, or anything where the
// source gives poison.
#pragma once

#include "smt/claim.h"
#include "smt/solver.h"

typedef enum { VERDICT_PROVED, VERDICT_REFUTED, VERDICT_UNKNOWN, VERDICT_UNSUPPORTED } Verdict;

typedef struct {
    Verdict verdict;
    const char *reason; // why it is unknown, or what a proof leaves out
    Counterexample counterexample;
    bool is_vacuous; // whether it is proved only as there was nothing to prove; `reason` says why
    bool holds_within_bound; // whether it is unknown only as a loop may go round more often
    char *own_reason;        // if not NULL, the reason, which the proof owns
    bool has_caveat;         // whether it leaves out what the pair's caveat says
} Proof;

// With no solver, the claim is only tested, and so is refuted or unknown.
Proof refine_prove(Solver *solver, const Claim *claim);
// Whether it is proved that no input meets the condition. This is for a note on a proof that took
// `seconds`, and takes not much longer than that.
bool refine_never_holds(Solver *solver, Graph *graph, TermId condition, double seconds,
                        Deadline deadline);
// A counterexample that the pair has a doubt about gives `unknown`. The reason may be the pair's.
Proof refine_prove_pair(Solver *solver, const Pair *pair, UndefInputs undef, Deadline deadline);
// For a pair that was proved in `seconds`: that proof, with a note if it is vacuous.
Proof refine_note_vacuity(Solver *solver, const Pair *pair, double seconds, Deadline deadline);
// Takes `reason`.
void proof_set_reason(Proof *proof, char *reason);
void proof_clear(Proof *proof);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Proof, proof_clear)
