// The rules that are known to be proved, for any undef input, by their digests. They are kept in a
// file with one on each line, which any number of runs may append to. A file that is missing,
// damaged or not writable only costs proofs. Any thread may use it.
#pragma once

#include "rules/rule.h"

typedef struct ProvedRules ProvedRules;

// `built_in` has lines like the file's. With a NULL `path` nothing is read or kept.
ProvedRules *proved_rules_open(const char *built_in, const char *path);
void proved_rules_close(ProvedRules *proved);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProvedRules, proved_rules_close)

bool proved_rules_have(ProvedRules *proved, const Rule *rule);
void proved_rules_add(ProvedRules *proved, const Rule *rule);
