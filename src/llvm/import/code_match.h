// Machine code in lockstep with its source. Each value that the code reads is shown by a lemma to
// refine one of the source's, where samples suggest one, and is then replaced by that. Each branch
// is shown to be one of the source's. So what is left to prove at a store or a return is small.
//
// A run in which a loop of the source passes the bound is left out of everything here.
#pragma once

#include "ir/lemma.h"
#include "ir/sample.h"
#include "llvm/import/importer.h"

typedef struct CodeMatcher CodeMatcher;

// Once the source is in. `followed` is where no loop passes the bound.
CodeMatcher *code_matcher_new(Importer *source, Path followed, LemmaProver prover);
void code_matcher_free(CodeMatcher *matcher);

// Takes in what has been assumed of all objects since the last time.
void matcher_catch_up(CodeMatcher *matcher);
const Sample *matcher_sample(CodeMatcher *matcher, TermId id);
// Lemmas are not to look under these bytes.
void matcher_add_load(CodeMatcher *matcher, TermId bytes);

// Without the runs that are left out.
Path where_followed(const CodeMatcher *matcher, Path path);

// A part of the path on which each of its conditions is decided.
Path one_way_along(const CodeMatcher *matcher, Path path);
// The same value on that path, without the selects that it decides, down to that depth.
TermId code_on_path(const CodeMatcher *matcher, Path path, TermId value, uint32_t depth);

// The value itself if it is none of the source's.
TermId matcher_restate(CodeMatcher *matcher, Path path, TermId value);
Path matcher_restate_branch(CodeMatcher *matcher, Path path, TermId condition);

bool code_refines(CodeMatcher *matcher, Path path, TermId source, TermId code);
bool code_holds(CodeMatcher *matcher, Guarded goal);
bool is_infeasible(CodeMatcher *matcher, Path path);
// The same, and for the runs that are left out too.
bool is_never_taken(CodeMatcher *matcher, Path path);

// The number from which the source made a pointer that it loaded, or NO_TERM for another pointer.
TermId loaded_address(const Graph *graph, TermId pointer);
