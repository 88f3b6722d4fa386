// Before LLVM 11 an HVX predicate had a lane for each bit of a vector. Now it has one for each
// byte.
#pragma once

#include "base/error.h"

// Whether the text calls an HVX intrinsic on such predicates.
bool text_has_old_predicates(const GString *text);
// The text with today's predicates, on the same lines.
GString *text_upgrade_predicates(const char *label, const GString *text, GError **error);
