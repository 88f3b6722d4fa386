// The text of terms in rule, family and target files: Alive's, with types mostly left out.
//
//     %p = icmp ult %a, C2 - C1      ; constants are expressions over literals and symbols
//     %r = sext %p                   ; a value's type is T, unless its use or a prefix differs
//
// In these files `iN` has as many lanes as T, `<K x iN>` has K, and `scalar iN` is no vector. The
// lanes of W are twice as wide as those of T, and those of H half as wide. `<2N x H>` has twice
// as many lanes as T.
#pragma once

#include "ir/known.h"

// A named operation from outside the core, which OP_CALL refers to by index.
typedef struct {
    const char *name;
    Type result;
    Type operands[MAX_OPERANDS];
    uint8_t arity;
    uint8_t immediates; // a bit for each operand that has to be a constant
    uint8_t commutes_at;
} Signature;

typedef struct {
    const Signature *signatures;
    uint32_t count;
} Callees;

// A call of the callee at `index`, with T as `t`. The caller fills in the operands.
static inline Term callees_call(Callees callees, uint32_t index, Type t) {
    const Signature *callee = &callees.signatures[index];
    return (Term){.op = OP_CALL,
                  .imm = call_imm((Call){.record = index, .commutes_at = callee->commutes_at}),
                  .type = type_instantiate(callee->result, t),
                  .arity = callee->arity};
}

// The infix operators of constant expressions, loosest first. Ends with a null text.
typedef struct {
    const char *text;
    Op op;
    uint8_t precedence;
} Infix;

extern const Infix INFIXES[];
enum { PRECEDENCE_LOGICAL = 2, PRECEDENCE_COMPARE = 3, PRECEDENCE_SUM = 8, PRECEDENCE_UNARY = 10 };

typedef struct TermParser TermParser;

TermParser *term_parser_new(Graph *graph, Callees callees);
void term_parser_free(TermParser *parser);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TermParser, term_parser_free)

// Reads a list such as `%a, i1 %p, C1` as the first inputs, and returns them through `signature`.
bool term_parser_declare(TermParser *parser, const Line *line, Signature *signature,
                         GError **error);
// From here on an unknown name is an error rather than a new input, and each name so far may be
// defined once more.
void term_parser_close_inputs(TermParser *parser);
// No rule or record has any. It is written as in LLVM, but `llvm.trunc` is `ftrunc`.
void term_parser_allow_float_arithmetic(TermParser *parser);
// Reads lines of `%name = ...`; the last gives the result. `where` is blamed if there are none.
TermId term_parser_block(TermParser *parser, Stanza lines, const Line *where, GError **error);
// Reads a boolean constant expression.
TermId term_parser_condition(TermParser *parser, const Line *line, GError **error);
// Reads a list such as `%a in [0, 255], %r clear C1`, on values that have been defined.
bool term_parser_facts(TermParser *parser, const Line *line, Facts *facts, GError **error);

typedef struct TermPrinter TermPrinter;

// Inputs and symbols go by their names in `graph`, or else are named in order of appearance.
TermPrinter *term_printer_new(const Graph *graph, Callees callees, GString *out);
void term_printer_free(TermPrinter *printer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TermPrinter, term_printer_free)

// Writes the lines that define `%r` as `root`, but for the terms that an earlier block wrote.
void term_printer_block(TermPrinter *printer, TermId root);
void term_printer_condition(TermPrinter *printer, TermId condition, GString *out);
// Of values that a block has written.
void term_printer_facts(TermPrinter *printer, const Facts *facts, GString *out);
// Its flags, but for those that go without saying.
uint16_t term_stated_flags(const Graph *graph, const Term *term);
