// Reading and writing `.rules` files. docs/rules.md gives the format.
#pragma once

#include "rules/name.h"

// Appends the rules of a file, or of each `.rules` file in a folder, in the order of their names.
bool rules_load(const char *path, GPtrArray *rules, GError **error);
bool rules_parse(const char *path, const char *text, size_t size, GPtrArray *rules, GError **error);

void rule_print(const Rule *rule, GString *out);
// The lines that a file begins with. `comment` is one line.
GString *rules_print_header(const Target *target, const char *comment);
// A whole file, with each rule on its own.
GString *rules_print(const Target *target, const GPtrArray *rules, const char *comment);
