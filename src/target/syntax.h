// A record's `Syntax`, written out at one type as the assembly reader matches it.
//
//     uaddw %r, %a, %b   at <8 x i8>   is   uaddw v%c.8h, v%a.8h, v%b.8b
//
// An operand that stands alone is written as its class writes a value of its type. Operands are
// renamed by position, and the result comes after the last.
#pragma once

#include "target/target.h"

extern const char *const REGISTER_NAMES[MAX_OPERANDS + 1];
extern const char *const IMMEDIATE_NAMES[MAX_OPERANDS + 1];

typedef struct {
    Type type;              // of what the registers hold
    char letter;            // with which their names begin
    uint8_t register_count; // 0 for an immediate, and for a result that replaces an operand
} WrittenOperand;

typedef struct {
    char *text;
    WrittenOperand operands[MAX_OPERANDS + 1];
    uint8_t destination; // the position that takes the result
} WrittenSyntax;

// A bit for each operand that fills a pair of registers, and that `text` names twice.
uint8_t syntax_halves(const Target *target, const Record *record, const char *text);
// Each alternative has to name each operand once, or twice if the record takes it in halves, and
// nothing else but the result.
bool syntax_check(const Record *record, const Line *line, GError **error);
// A WrittenSyntax for each alternative. There is none if a register cannot show an operand exactly,
// as with a condition that is in the flags.
GArray *syntax_write_out(const Target *target, const Record *record, Type t);
// The same, for a writer of code: a condition that is a mask is known to be one, and so is written
// as any vector is.
GArray *syntax_write_out_on_masks(const Target *target, const Record *record, Type t);
