// Names for the lists of types and the ranges that a file of rules keeps repeating. Each is a `For`
// line with one choice.
#pragma once

#include "rules/rule.h"

typedef struct Shorthand Shorthand;

Shorthand *shorthand_new(const GPtrArray *rules);
void shorthand_free(Shorthand *shorthand);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Shorthand, shorthand_free)

// These give interned strings.
const char *shorthand_types(Shorthand *shorthand, const TypeList *types);
const char *shorthand_facts(Shorthand *shorthand, const char *facts);

// Defines the names that those have used.
void shorthand_print(const Shorthand *shorthand, GString *out);
