// Compiles rules to the matcher's tables, whose layout rewrite/layout.h gives.
#pragma once

#include "rules/rule.h"

// Where a part of the tables begins, for the comments of the C text.
typedef struct {
    uint32_t start;
    const char *title;
    const Rule *rule; // instead of a title
} Section;

typedef struct {
    const Target *target;
    GArray *words; // of uint32_t
    GArray *sections;
    GPtrArray *instructions; // of Record, in the order of their opcodes
    uint32_t rule_count;
} Tables;

// Takes the rules that are for `target` or generic, the former first. Fails on a rule that might
// keep the rewriter from ending. The tables refer to the rules.
Tables *tables_build(const Target *target, const GPtrArray *rules, GError **error);
void tables_free(Tables *tables);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tables, tables_free)

// The number by which the matcher knows the rule, or the count of them.
uint32_t tables_index_of(const Tables *tables, const Rule *rule);

static inline const uint32_t *tables_words(const Tables *tables) {
    return (const uint32_t *)(const void *)tables->words->data;
}
