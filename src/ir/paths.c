#include "ir/paths.h"

enum { MAX_CONJUNCTIONS = 1 << 20 };

Paths paths_new(Graph *graph) {
    return (Paths){graph,
                   g_hash_table_new(NULL, NULL),
                   g_hash_table_new(NULL, NULL),
                   g_hash_table_new(NULL, NULL),
                   g_hash_table_new(NULL, NULL),
                   graph_const(graph, TYPE_BOOL, 1),
                   graph_const(graph, TYPE_BOOL, 0)};
}

void paths_clear(Paths *paths) {
    g_hash_table_unref(paths->branches);
    g_hash_table_unref(paths->conjunctions);
    g_hash_table_unref(paths->negations);
    g_hash_table_unref(paths->restrictions);
}

bool paths_overflowed(const Paths *paths) {
    return g_hash_table_size(paths->conjunctions) > MAX_CONJUNCTIONS;
}

static Path branch(const Paths *paths, TermId condition, Path if_true, Path if_false) {
    if (if_true == if_false)
        return if_true;
    const Path path = graph_select(paths->graph, condition, if_true, if_false);
    g_hash_table_add(paths->branches, GUINT_TO_POINTER(path));
    return path;
}

static bool recall(GHashTable *table, gpointer key, Path *path) {
    gpointer known = NULL;
    const bool is_known = g_hash_table_lookup_extended(table, key, NULL, &known);
    *path = GPOINTER_TO_UINT(known);
    return is_known;
}

static Path remember(GHashTable *table, gpointer key, Path path) {
    g_hash_table_insert(table, key, GUINT_TO_POINTER(path));
    return path;
}

bool term_is_path(const Paths *paths, TermId id) {
    return id == paths->always || id == paths->never ||
           g_hash_table_contains(paths->branches, GUINT_TO_POINTER(id));
}

Path path_where(const Paths *paths, TermId condition) {
    const Term term = graph_term(paths->graph, condition);
    if (term_is_path(paths, condition))
        return condition;
    if (term.op == OP_XOR && graph_is_const(paths->graph, term.operands[1], 1))
        return path_not(paths, path_where(paths, term.operands[0]));
    return branch(paths, condition, paths->always, paths->never);
}

Path path_not(const Paths *paths, Path path) {
    const Term term = graph_term(paths->graph, path);
    Path known = NO_TERM;
    if (term.op == OP_CONST)
        return term.imm ? paths->never : paths->always;
    if (recall(paths->negations, GUINT_TO_POINTER(path), &known))
        return known;
    const Path if_true = path_not(paths, term.operands[1]);
    return remember(paths->negations, GUINT_TO_POINTER(path),
                    branch(paths, term.operands[0], if_true, path_not(paths, term.operands[2])));
}

// What is left of `path` once `condition`, which is tested nowhere below its top, has this value.
static Path given(const Paths *paths, Path path, TermId condition, bool value) {
    const Term *term = &paths->graph->terms[path];
    return term->arity > 0 && term->operands[0] == condition ? term->operands[value ? 1 : 2] : path;
}

// Only the low half of a key is hashed, so that has both in it.
static gpointer key_of(Path a, Path b) {
    return GSIZE_TO_POINTER((size_t)a << 32 | (b ^ a * 0x9E3779B1U));
}

// The newest condition is tested first.
Path path_and(const Paths *paths, Path a, Path b) {
    if (a == paths->always || b == paths->never || a == b)
        return b;
    if (b == paths->always || a == paths->never || paths_overflowed(paths))
        return a;
    gpointer key = key_of(a, b);
    Path known = NO_TERM;
    if (recall(paths->conjunctions, key, &known))
        return known;
    const TermId top = MAX(paths->graph->terms[a].operands[0], paths->graph->terms[b].operands[0]);
    const Path if_true = path_and(paths, given(paths, a, top, true), given(paths, b, top, true));
    const Path if_false = path_and(paths, given(paths, a, top, false), given(paths, b, top, false));
    return remember(paths->conjunctions, key, branch(paths, top, if_true, if_false));
}

// Coudert and Madre's restriction.
Path path_given(const Paths *paths, Path path, Path known) {
    const Path both = path_and(paths, path, known);
    if (both == known || both == paths->never)
        return both == known ? paths->always : paths->never;
    Path rest = path;
    if (known == paths->always || paths_overflowed(paths) ||
        recall(paths->restrictions, key_of(path, known), &rest))
        return rest;
    const TermId own = paths->graph->terms[path].operands[0];
    const TermId top = MAX(own, paths->graph->terms[known].operands[0]);
    const Path if_true = given(paths, known, top, true);
    const Path if_false = given(paths, known, top, false);
    if (top != own || if_true == paths->never || if_false == paths->never) {
        rest = path_given(paths, given(paths, path, top, if_false == paths->never),
                          path_or(paths, if_true, if_false));
    } else {
        const Path first = path_given(paths, given(paths, path, top, true), if_true);
        rest =
            branch(paths, top, first, path_given(paths, given(paths, path, top, false), if_false));
    }
    return remember(paths->restrictions, key_of(path, known), rest);
}

TermId path_resolve(const Paths *paths, Path path, TermId value) {
    const Term term = graph_term(paths->graph, value);
    if (term.op != OP_SELECT ||
        !g_hash_table_contains(paths->branches, GUINT_TO_POINTER(term.operands[0])))
        return value;
    const Path both = path_and(paths, path, term.operands[0]);
    return both == path || both == paths->never
               ? path_resolve(paths, path, term.operands[both == path ? 1 : 2])
               : value;
}
