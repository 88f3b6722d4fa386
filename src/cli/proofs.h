// No rule is used or written without a proof, from this run or an earlier one.
#pragma once

#include "cli/cli.h"
#include "rules/proved.h"

// Those that are shipped, and those in the user's cache unless that is turned off.
ProvedRules *known_proofs_open(const Options *options);

// Proves the rules of these tables, unless --no-verify is given. Those that are refuted or
// undecided are printed to standard error, and make it fail with that exit status.
bool tables_require_proofs(Tables *const *tables, size_t count, const Options *options,
                           GError **error);
// The same, of a list.
bool rules_require_proofs(const GPtrArray *rules, const Options *options, GError **error);

// Remembers as proved each rule of `text` that reads back as one of `proved`, term for term.
void known_proofs_carry_over(const GPtrArray *proved, const GString *text, const Options *options);

// Writes a rule file to the output. Its rules have been proved, but only a proof of what is read
// back can be remembered. It fails if that refutes one.
bool write_proved_rules(const GString *text, const Options *options, GError **error);
