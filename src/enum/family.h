// A family of source patterns, read from a `.family` file. docs/families.md gives the format.
#pragma once

#include "target/target.h"

enum { MAX_SYMBOLS = 2, SAMPLE_BITS = 8 };

// Values at which to try a pattern's symbolic constants. Wider types take them sign-extended.
typedef struct {
    int8_t values[MAX_SYMBOLS];
} Sample;

typedef struct {
    const char *title; // interned
    Graph *graph;
    TermId root;
    TermId precondition; // or NO_TERM. Only a tile's pattern has this and facts
    Facts facts;
    TypeList types; // that it is limited to, if any
    TermId symbols[MAX_SYMBOLS];
    uint32_t symbol_count;
    uint32_t variable_count;
    GArray *samples; // one, of no values, if there are no symbols
} Pattern;

// Folds that the back end confirms, or rules that are applied by cost.
typedef enum { FAMILY_CHEAPER, FAMILY_NARROWER, FAMILY_TILES, FAMILY_GOAL_COUNT } FamilyGoal;

typedef struct {
    char *name;
    TypeList types;
    bool is_in_intrinsics; // whether its patterns are of machine instructions
    FamilyGoal goal;
    bool *left_out;      // by record: those that the search for folds is not to try
    GPtrArray *patterns; // no two the same but for the order of operands
} Family;

extern const EmbeddedFile FAMILY_FILES[];

// `name` is a built-in family's or a file's.
Family *family_load(const char *name, const Target *target, GError **error);
Family *family_parse(const char *path, const char *text, size_t size, const Target *target,
                     GError **error);
void family_free(Family *family);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Family, family_free)

static inline uint32_t pattern_input_count(const Pattern *pattern) {
    return pattern->variable_count + pattern->symbol_count;
}

bool pattern_exists_at(const Pattern *pattern, const Target *target, Type t);

// These, and patterns that zip, have no samples: their rules are not found by a search at values.
static inline bool pattern_has_set(const Pattern *pattern) {
    return graph_has_op(pattern->graph, pattern->root, OP_MEMBER);
}

static inline bool pattern_has_any_span(const Pattern *pattern) {
    return pattern->samples->len == 0 && graph_has_op(pattern->graph, pattern->root, OP_SPAN);
}

// Copies the pattern to `to` at type `t`, with the sample's values for its symbols.
TermId pattern_instantiate(const Pattern *pattern, Sample sample, Type t, Graph *to);
