// One search in a draft: for a value or for the whole function. The back end prices what is found,
// within the function, and the cheapest is adopted once the IR that is written for it is proved.
#pragma once

#include "enum/search.h"
#include "enum/view.h"
#include "synth/draft.h"
#include "llvm/cone.h"
#include "llvm/import.h"

typedef struct {
    Draft *draft;
    const Cone *cone; // NULL for the whole
    Imported imported;
    View views[MAX_VIEWS];
    uint32_t view_count;
} Scope;

// Without `may_keep`, a program may use no value that would go with the cone's. The result is NULL,
// or what keeps the scope from being searched.
const char *scope_open(Scope *scope, Draft *draft, const Cone *cone, bool may_keep);
void scope_clear(Scope *scope);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scope, scope_clear)

// Equal for cones whose searches are.
GBytes *scope_key(const Scope *scope);

typedef struct {
    SpaceOptions space; // but for what follows from the scope
    Search search;      // likewise
    size_t memory;
    uint32_t cost_to_beat; // of the function
} ScopeQuery;

typedef struct {
    const char *problem; // why there is no such space; or NULL
    bool is_adopted;     // which leaves the scope out of date
    SearchResult result; // without the programs
} ScopeReport;

ScopeReport scope_search(const Scope *scope, const ScopeQuery *query);
