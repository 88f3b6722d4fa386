// Rules in the forms that other tools read.
#pragma once

#include "rules/rule.h"

// `@src`/`@tgt` pairs for alive-tv: one lane of each form of each rule, at each width. Symbolic
// constants are `noundef` arguments, and machine instructions are given by their meanings.
GString *export_alive2(const GPtrArray *rules);

// A test for LLVM's lit, with a function for each rule: of InstCombine for generic rules, and else
// of llc. Fails unless the rules are for one target.
GString *export_lit(const GPtrArray *rules, GError **error);

// Patterns for the selector of LLVM's back end, and a comment on each rule that has none.
// `*written` counts the others. Fails unless the rules, of which there are some, are for one
// machine.
GString *export_tablegen(const GPtrArray *rules, uint32_t *written, GError **error);

// Queries that are all unsat just if every rule holds.
GString *export_smtlib(const GPtrArray *rules);

// The rule's name, with `_` for what another format might take for more than a name.
static inline char *rule_plain_name(const Rule *rule) {
    return g_strcanon(g_strdup(rule->name), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._", '_');
}
