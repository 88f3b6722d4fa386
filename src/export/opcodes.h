// The instruction of LLVM's back end that a record is, in TableGen's terms.
#pragma once

#include "target/target.h"

// A result such as `(CMHIv8i16 %a, %b)`, in which operands have the names of target/syntax.h and
// scalars are filled in from `scalars`. NULL if the record is no one instruction that is known.
// `known` is a table of strings, which remembers what the assembler has said.
char *opcode_pattern(const Target *target, const Record *record, Type t, const Bits *scalars,
                     GHashTable *known);
// The same for a vector whose lanes all have this value.
char *opcode_pattern_of_splat(const Target *target, Type t, Bits value);
