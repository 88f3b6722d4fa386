// bytec: a small compiler for expressions on vectors of signed bytes. It knows nothing of LLVM, and
// takes its peephole rules from the two files that `foldry emit` writes. See docs/embedding.md.
#pragma once

#include "tables.h"

#include <stdbool.h>

enum { MAX_NODES = 256, VARIABLE_COUNT = 3 };

// Its IR borrows Foldry's numbers for operations. A variable is opaque.
typedef struct Node {
    uint32_t opcode;
    bool is_condition;
    uint8_t number; // a constant, or which variable
    uint32_t arity;
    struct Node *operands[FOLDRY_MAX_OPERANDS];
    uint32_t uses;
    struct Node *replacement; // that selection has chosen for it, or NULL
    int place;                // its register, or -1
} Node;

// How an operation is written: `$d` is its register, `$0` an operand's, and `@0` an operand's
// value.
typedef struct {
    uint32_t opcode;
    bool is_condition;
    const char *text;
} Spelling;

typedef struct {
    const char *name;
    const uint32_t *tables;
    uint16_t lanes;
    int predicate_count; // 0 if conditions live in vectors
    const char *load;    // of the variable `@d`
    const char *finish;
    const Spelling *spellings; // ends with a null text
} Machine;

extern const Machine MACHINES[2];

// Prints the message and exits.
_Noreturn void give_up(const char *message);
// Equal nodes are one.
Node *node_for(Node node);
// Sets `uses` in the nodes under `root`.
void count_uses(Node *root);
// Lists the operations that have uses, each after its operands, and returns their number.
size_t list_operations(FoldryValue list[MAX_NODES]);

Node *parse(const char *text);
// NULL if the machine has no such operation.
const Spelling *spelling_of(const Machine *machine, uint32_t opcode, bool is_condition);
Node *optimize(const Machine *machine, Node *root);
void print_function(const Machine *machine, Node *root);
