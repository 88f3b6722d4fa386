// Writes rules as schemas. Rules through which the values flow alike share a schema, whose `For`
// lines hold what they differ in. Loading the text gives the same rules, and those with one source
// in the same order.
#pragma once

#include "rules/rule.h"

// A whole file. `comment` is one line. The rules get the names that loading gives them, and
// `stanza_count` is that of the schemas and of the rules that stand alone.
GString *rules_print_schemas(const Target *target, const GPtrArray *rules, const char *comment,
                             uint32_t *stanza_count);
