// A function as the source of a pair whose target is its machine code. The caller runs that code,
// with the memory and callees that are offered here, and adds what is seen in registers.
//
// No input is undef or poison. Machine code gets some value in place of one that is, and on that
// value the function refines itself.
#pragma once

#include "ir/lemma.h"
#include "ir/world.h"
#include "llvm/module.h"

// Where machine code may go beyond the source's objects: with a read, or with a predicated store of
// which no lane is on. For the second, only the source's stores count.
typedef enum {
    STRAY_NEVER,
    STRAY_BESIDE_ENABLED, // within an aligned vector of which the source accesses a byte
    STRAY_BESIDE_ANY,     // or within which it has a whole masked access, with any lanes on
} Straying;

typedef struct {
    Straying reads;
    Straying stores;
} Strays;

// Memory that the code or the source accesses.
typedef struct {
    TermId address;
    TermId on_entry;
    uint32_t observation; // of what it holds afterwards, among the pair's; UINT32_MAX if none
} Stretch;

// One case of a proof. Where the code rounds an address, each distance from a multiple of the size
// of a vector is a case of its own, in which all accesses are a known distance apart.
typedef struct {
    uint32_t vector_size;
    Strays strays;
    int32_t split; // the position of that pointer among the arguments, or -1
    uint32_t residue;
    uint32_t bound; // how often a loop may go round
    Deadline deadline;
    uint32_t vscale;
} CodeCase;

// The value of a string attribute of the function, or NULL.
char *code_attribute(Function *function, const char *name);
const char *code_triple(Function *function);
// Whether other modules see it, or its address is taken.
bool code_may_be_called_indirectly(Function *function);

// Whether it is worth a proof in lockstep.
bool code_is_long(Function *function);

typedef struct CodeImport CodeImport;

typedef struct {
    Pair *pair;
    Prototype prototype;
    World world;                 // unless the pair is unsupported
    TermId aligned;              // the address of the split pointer, less its residue; or NO_TERM
    TermId stores_are_permitted; // once finished: whether no predicated store strays too far
    CodeImport *import;
} CodePair;

// With a prover, the code is proved in lockstep as it is lifted. That has failed if the pair ends
// up unsupported, and holds only up to the bound if the pair still says so.
CodePair code_pair_begin(Function *function, CodeCase chosen, const LemmaProver *prover);
void code_pair_clear(CodePair *code);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CodePair, code_pair_clear)

// Adds what the caller sees if the function returns. These two take the label.
void code_pair_observe(const CodePair *code, Path returns, Observation observation);
// Adds something that the source never does.
void code_pair_forbid(const CodePair *code, Path path, char *label);
// The pair leaves out `stores_are_permitted`.
void code_pair_finish(CodePair *code, const Ending *ending);
// Afterwards: the argument whose address the code rounds though it may not be aligned, or -1.
int32_t code_pair_rounded_argument(const CodePair *code);
// An array of Stretch.
GArray *code_pair_stretches(const CodePair *code);
// Whether the only memory is one object, at this place.
TermId code_pair_confinement(const CodePair *code, uint64_t start, uint64_t size);
