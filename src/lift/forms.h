// The forms of a machine's assembly, and matching text against them. Each record gives those of its
// instruction. The `.forms` file has the rest: control, memory, flags and kinds of operand.
// docs/codegen.md gives the format.
#pragma once

#include "lift/isa.h"

typedef enum { ALIGNMENT_ANY, ALIGNMENT_REQUIRED, ALIGNMENT_ROUNDED } Alignment;

// What an instruction is to the flow of control, and to branch protection.
typedef enum {
    ROLE_PAD = 1 << 0, // on which a call may land
    ROLE_PACM = 1 << 1,
    ROLE_SIGN = 1 << 2,
    ROLE_AUTHENTICATE = 1 << 3,
    ROLE_B_KEY = 1 << 4,
    ROLE_PC = 1 << 5, // its own address is a second modifier
    ROLE_CALL = 1 << 6,
} Role;
typedef uint8_t Roles;

// An instruction, or one way to write an operand.
typedef struct {
    const char *syntax;
    const Record *record; // that gives its meaning; or NULL
    uint8_t destination;  // of a record: the position of the operand that takes the result
    const Line *line;     // that opens it, if it has no record
    const char *kind;     // of the operand; empty for an instruction
    Type t;
    Alignment alignment;
    uint32_t element; // the bytes to which strict alignment holds its access; 0 for all of them
    Roles roles;
    uint32_t step; // of which its numbers are multiples
    uint32_t most; // unless it is 0, they run from 1 to this
    Stanza meaning;
    char *keyword; // a text that every match contains
} Form;

typedef struct {
    const Target *target;
    const Isa *isa; // with all its registers
    GArray *all;
    GHashTable *by_kind; // to arrays of forms
    GPtrArray *documents;
    GStringChunk *syntaxes; // of the records
} Forms;

// They are read once, and kept. `target` is not the generic one.
const Forms *forms_of(const Target *target);

enum { MAX_NAME = 12, MAX_FORM_OPERANDS = 6, MAX_LISTED_REGISTERS = 4 };

// One step of a syntax: a character, or an operand such as `x%a`, `address%at` or `C1`.
typedef struct {
    char literal;        // 0 for an operand
    char kind[MAX_NAME]; // empty for a number
    char name[MAX_NAME]; // as the meaning has it
} Token;

// False at the end.
bool syntax_next(const char **syntax, Token *token);

typedef struct Match Match;

typedef struct {
    char name[MAX_NAME];
    Register registers[MAX_LISTED_REGISTERS]; // the lowest first
    uint8_t register_count;
    bool is_new;     // whether it is read as another instruction of the packet leaves it
    uint64_t number; // or the offset from the symbol; of a float, the bits of a double
    char *symbol;    // or label
    Match *inner;
} Operand;

struct Match {
    const Form *form;
    Operand operands[MAX_FORM_OPERANDS];
    uint8_t count;
};

// NULL if the instruction has no form.
Match *forms_match(const Forms *forms, const char *instruction);
void match_free(Match *match);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Match, match_free)

// NULL if the syntax has none of that name.
const Operand *match_operand(const Match *match, const char *name);
// Of a record's form: the operand at that position or, past the last, the result.
const Operand *match_operand_at(const Match *match, uint8_t position);
// Whether the syntax has an operand of that name, or the meaning defines it.
bool match_has(const Match *match, const char *name);
