// The memory that one call can see, and that it can change, where that is not all.
#pragma once

#include "llvm/import/memory.h"

// An object that it gets a pointer to.
typedef struct {
    TermId root;
    LLVMValueRef origin;
    Object object;
    bool is_seen;
    bool is_changed;
} Pointee;

// It sees what it may change, as the old bytes may stay.
struct Reach {
    bool sees_all;
    bool changes_all;
    bool changes_errno;
    TermId unwinds; // and so shows all to the caller
    GArray *pointees;
    Freeing freeing;   // of those that it may change
    GPtrArray *spared; // origins that it cannot change in any case
};

// The interface owns it.
Reach *reach_new(Importer *importer);
// False if the pointer depends on a choice. Nothing is then added.
bool reach_add(Importer *importer, Reach *reach, TermId pointer, LLVMValueRef value, bool is_seen,
               bool is_changed);
// Whether it may change the object of this origin or, with NULL, any. These three take NULL for a
// reach without limits.
bool reach_may_change(const Importer *importer, const Reach *reach, LLVMValueRef origin);
// For each byte that is read, whether the call leaves it as it is, or does not see it.
TermId bytes_unchanged(Importer *importer, const Reach *reach, const Entry *read);
TermId bytes_unseen(Importer *importer, const Reach *reach, const Entry *read);
