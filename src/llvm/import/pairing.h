// A proof in lockstep. docs/loops.md explains it.
//
// The source is imported first. As the target is, each of its values is shown by a lemma to refine
// one of the source's, and is then replaced by that. Every operation keeps refinement, so the rest
// of the target is again made of the source's terms, and only what was changed needs a proof.
#pragma once

#include "ir/lemma.h"
#include "ir/sample.h"
#include "llvm/import/importer.h"

// How a phi of the target follows from one of the source.
typedef enum {
    RELATION_SAME,
    RELATION_SEXT,
    RELATION_ZEXT,
    RELATION_TRUNC,
    RELATION_COUNT
} Relation;

// One field of a phi of a loop's header.
typedef struct {
    LLVMValueRef phi;
    TermId first; // on entry
    TermId value; // in some trip
    TermId next;
    // Of the target:
    uint32_t partner; // among the source's, or NO_PARTNER
    Relation relation;
    uint64_t shift;       // that is added afterwards
    const GArray *shares; // of LaneShare, in place of those three; or NULL
} Carried;

#define NO_PARTNER UINT32_MAX

// A loop, cut at its header.
typedef struct {
    LLVMBasicBlockRef header;
    uint32_t number;   // of the event of entering it
    uint32_t end;      // and of going round, or 0
    uint32_t around;   // the number of the loop that holds it, or 0
    TermId first_term; // that may differ from trip to trip
    Path entered;
    Path goes_round;
    GArray *carried;
    bool must_progress;
    bool must_end;

    // As it was entered:
    GArray *dead_locals;
    guint log_length;
    uint32_t event_count;
} Cut;

// What a loop may do in any trip, as a first import has found.
typedef struct {
    GArray *writes;      // of Entry, whose terms are of that import
    GHashTable *escapes; // the allocas whose addresses it passes on
    bool has_events;
} Effects;

// What the paths and the memory of a side are made of: conditions, addresses, and what is stored.
typedef enum { USE_BRANCH, USE_ADDRESS, USE_VALUE, USE_COUNT } Use;

// A value of the source.
typedef struct {
    TermId term;
    Path path;
    const char *name;
    TermId owner; // the address at which it is stored, or NO_TERM
    const Sample *sample;
} Candidate;

struct Pairing {
    Lemmas lemmas;
    Sampler *sampler;
    GArray *candidates;
    GArray *uses[USE_COUNT]; // of Candidate
    GHashTable *expected;    // an instruction of the target to the term that it is likely to refine
    GByteArray *is_in_use;   // by id, whether the target has the term
    GArray *sites;           // of the source's events
    GPtrArray *cuts[SIDE_COUNT];
    uint32_t invariant_rounds; // that have been made, one for each effort

    // These outlive one import:
    GHashTable *effects;     // by header. A survey fills it in, and proves nothing
    GHashTable *lane_shares; // by phi of the target
    GHashTable *ruled_out;   // relations, by relation_key
    bool is_survey;
    bool makes_undef;
    bool joins_choices; // for the source's importer
    bool may_try_again; // as a relation has been ruled out
};

// NULL if the source has no loop of that number.
static inline const Cut *source_cut(const Importer *importer, uint32_t number) {
    const GPtrArray *cuts = importer->interface->pairing->cuts[SIDE_SOURCE];
    for (guint i = 0; i < cuts->len; i++)
        if (((const Cut *)cuts->pdata[i])->number == number)
            return cuts->pdata[i];
    return NULL;
}
