// Copying terms between graphs, or within one: substitution, instantiation and inlining.
#pragma once

#include "ir/known.h"

typedef struct Copier Copier;

// Sees each term with its operands and type already copied. Returns the copy, or NO_TERM for the
// usual one.
typedef TermId (*CopyHook)(Copier *copier, TermId original, Term copy);

struct Copier {
    const Graph *from;
    Graph *to;
    TermId *copies;
    Type t;           // what T becomes; at first T itself
    bool folds;       // whether operations on literals become literals
    bool keeps_names; // whether copies are named as their originals
    CopyHook hook;
    void *context;
};

Copier *copier_new(const Graph *from, Graph *to);
void copier_free(Copier *copier);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Copier, copier_free)

void copier_bind(Copier *copier, TermId original, TermId copy);
// Binds the input at each position below `count` to `arguments[position]`, unless that is NO_TERM.
void copier_bind_inputs(Copier *copier, const TermId *arguments, size_t count);
TermId copier_copy(Copier *copier, TermId id);
Facts copier_copy_facts(Copier *copier, const Facts *facts);

// Copies `root` with T as `t`, and with the first `count` inputs replaced by `arguments`.
TermId graph_inline(Graph *to, const Graph *from, TermId root, Type t, const TermId *arguments,
                    size_t count);

// Bytes that are the same for two lists of roots exactly when their terms are the same but for
// the numbering of inputs and choices.
GBytes *graph_key(const Graph *graph, const TermId *roots, size_t count);

// A hash table that owns its GBytes keys.
static inline GHashTable *key_table_new(GDestroyNotify free_value) {
    return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                 free_value);
}
