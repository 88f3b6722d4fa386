#include "ir/paths.h"

Paths paths_new(Graph *graph) {
    return (Paths){graph,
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

Path path_where(const Paths *paths, TermId condition) {
    const Term term = graph_term(paths->graph, condition);
    if (term.op == OP_XOR && graph_is_const(paths->graph, term.operands[1], 1))
        return path_not(paths, path_where(paths, term.operands[0]));
    return term.op == OP_CONST ? graph_const(paths->graph, TYPE_BOOL, term.imm)
                               : branch(paths, condition, paths->always, paths->never);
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
    return term->operands[0] == condition ? term->operands[value ? 1 : 2] : path;
}

// The newest condition is tested first.
Path path_and(const Paths *paths, Path a, Path b) {
    if (a == paths->always || b == paths->never || a == b)
        return b;
    if (b == paths->always || a == paths->never)
        return a;
    // Only the low half of a key is hashed, so that has both in it.
    gpointer key = GSIZE_TO_POINTER((size_t)a << 32 | (b ^ a * 0x9E3779B1U));
    Path known = NO_TERM;
    if (recall(paths->conjunctions, key, &known))
        return known;
    const TermId top = MAX(paths->graph->terms[a].operands[0], paths->graph->terms[b].operands[0]);
    const Path if_true = path_and(paths, given(paths, a, top, true), given(paths, b, top, true));
    const Path if_false = path_and(paths, given(paths, a, top, false), given(paths, b, top, false));
    return remember(paths->conjunctions, key, branch(paths, top, if_true, if_false));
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
