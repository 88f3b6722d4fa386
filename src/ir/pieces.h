// Values as runs of bytes, little-endian. Past its end a value reads as zero, so a register holds
// just the term that was last written to it, and a read at that type gets the same term back.
#pragma once

#include "ir/bytes.h"

// A condition is not made of bytes, and is given as it is.
TermId piece_of(Graph *graph, TermId whole, uint32_t offset, Type type);
// `whole` grows if need be.
TermId piece_put(Graph *graph, TermId whole, uint32_t offset, TermId piece);
// Of two values, which may differ in type.
TermId piece_select(Graph *graph, TermId condition, TermId if_true, TermId if_false);
TermId piece_from_bytes(Graph *graph, const uint8_t *bytes, uint32_t size);
