// Reads the stanza of one instruction, and the keys that a class of registers has too.
#pragma once

#include "target/target.h"

const char *optional_text(Stanza stanza, const char *key, const char *fallback);
bool optional_cost(Stanza stanza, const char *key, uint32_t *cost, GError **error);
// `shift 1`, or just `shift`.
bool unit_read(const Line *line, const char *text, GStringChunk *strings, Unit *unit,
               GError **error);

// `record` has its name and an empty graph. It may call the records that `target` has so far.
bool record_read(const Target *target, Stanza stanza, Record *record, GError **error);
