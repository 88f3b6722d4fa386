// Gives each node a register, and prints it.
#include "bytec.h"

#include <stdio.h>
#include <string.h>

// The vector registers from 16 to 30 need no saving on either machine.
enum { FIRST_VECTOR = 16, VECTOR_COUNT = 15 };

typedef struct {
    const Machine *machine;
    uint32_t taken[2]; // a bit for each vector, and for each predicate
} Printer;

static bool is_predicate(const Printer *printer, const Node *node) {
    return node->is_condition && printer->machine->predicate_count > 0;
}

static void allocate(Printer *printer, Node *node) {
    const bool file = is_predicate(printer, node);
    const int end = file ? printer->machine->predicate_count : FIRST_VECTOR + VECTOR_COUNT;
    for (node->place = file ? 0 : FIRST_VECTOR; printer->taken[file] >> node->place & 1;)
        if (++node->place == end)
            give_up("the expression needs too many registers");
    printer->taken[file] |= 1U << node->place;
}

static void print_text(const char *text, const Node *node) {
    for (const char *at = text; *at; at++) {
        const bool is_hole = *at == '$' || *at == '@';
        const Node *meant = is_hole && at[1] != 'd' ? node->operands[at[1] - '0'] : node;
        if (is_hole)
            printf("%d", *at++ == '$' ? meant->place : meant->number);
        else
            putchar(*at);
    }
    putchar('\n');
}

static void print_node(Printer *printer, Node *node) {
    if (node->place >= 0)
        return;
    const char *text = node->opcode == FOLDRY_OP_OPAQUE
                           ? printer->machine->load
                           : spelling_of(printer->machine, node->opcode, node->is_condition)->text;
    for (uint32_t i = 0; i < node->arity; i++)
        if (strstr(text, (char[]){'$', (char)('0' + i), '\0'}))
            print_node(printer, node->operands[i]);
    allocate(printer, node);
    print_text(text, node);
    for (uint32_t i = 0; i < node->arity; i++) {
        Node *operand = node->operands[i];
        if (--operand->uses == 0 && operand->place >= 0)
            printer->taken[is_predicate(printer, operand)] &= ~(1U << operand->place);
    }
}

void print_function(const Machine *machine, Node *root) {
    Printer printer = {machine, {0, 0}};
    count_uses(root);
    puts(".globl f\n.type f, @function\n.p2align 4\nf:");
    print_node(&printer, root);
    print_text(machine->finish, root);
}
