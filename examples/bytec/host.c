// All that Foldry's matcher needs of this compiler.
#include "bytec.h"

#include <stdlib.h>
#include <string.h>

static Node *node_of(FoldryValue value) {
    return (Node *)value;
}

static void inspect(void *context, FoldryValue value, FoldryView *view) {
    const Node *node = node_of(value);
    view->type = (FoldryType){node->is_condition ? 1 : 8, ((const Machine *)context)->lanes};
    // What a rule has built is final.
    view->opcode = node->opcode < FOLDRY_OP_MACHINE ? node->opcode : (uint32_t)FOLDRY_OP_OPAQUE;
    view->constant = node->is_condition ? node->number & 1U : node->number;
    view->use_count = node->uses;
    for (uint32_t i = 0; i < node->arity; i++)
        view->operands[i] = (FoldryValue)node->operands[i];
}

// A rule that needs an instruction which this compiler cannot print does not fire.
static int can_build(void *context, const FoldryInstruction *instruction) {
    return instruction->opcode == FOLDRY_OP_FREEZE ||
           (instruction->type.bits <= 8 &&
            spelling_of(context, instruction->opcode, instruction->type.bits == 1));
}

// The language has no poison, so a freeze is its operand.
static FoldryValue build(void *context, const FoldryInstruction *instruction) {
    (void)context;
    Node node = {.opcode = instruction->opcode,
                 .is_condition = instruction->type.bits == 1,
                 .arity = instruction->operand_count};
    for (uint32_t i = 0; i < node.arity; i++)
        node.operands[i] = node_of(instruction->operands[i]);
    return node.opcode == FOLDRY_OP_FREEZE ? instruction->operands[0] : (FoldryValue)node_for(node);
}

static FoldryValue constant(void *context, FoldryType type, uint64_t value) {
    (void)context;
    return (FoldryValue)node_for((Node){.opcode = FOLDRY_OP_CONSTANT,
                                        .is_condition = type.bits == 1,
                                        .number = (uint8_t)(type.bits == 1 ? -value : value)});
}

// Nor has it any flags.
static void keep_flags(void *context, FoldryValue value, uint32_t flags) {
    (void)context, (void)value, (void)flags;
}

// An expression has no order but that of its operands.
static void place(void *context, FoldryValue instruction) {
    (void)context, (void)instruction;
}

static void replace(void *context, FoldryValue old, FoldryValue value) {
    (void)context;
    node_of(old)->replacement = old == value ? NULL : node_of(value);
}

// An operation costs the lines that this compiler prints for it, but for copies of registers.
static int cost(void *context, const FoldryInstruction *instruction) {
    const Spelling *spelling =
        spelling_of(context, instruction->opcode, instruction->type.bits == 1);
    if (!spelling)
        return -1;
    int lines = strncmp(spelling->text, "mov ", strlen("mov ")) != 0;
    for (const char *at = spelling->text; *at; at++)
        lines += *at == '\n';
    return lines * FOLDRY_TURN;
}

static Node *with_replacements(Node *node) {
    if (node->replacement)
        return with_replacements(node->replacement);
    Node copy = *node;
    for (uint32_t i = 0; i < copy.arity; i++)
        copy.operands[i] = with_replacements(copy.operands[i]);
    return node_for(copy);
}

// The whole expression is one block.
Node *optimize(const Machine *machine, Node *root) {
    Machine own = *machine;
    const FoldryHost host = {.context = &own,
                             .inspect = inspect,
                             .can_build = can_build,
                             .build = build,
                             .constant = constant,
                             .keep_flags = keep_flags};
    if (!foldry_tables_are_readable(machine->tables))
        give_up("the tables are of another version than the matcher");
    count_uses(root);
    FoldryValue operations[MAX_NODES];
    const size_t count = list_operations(operations);
    const FoldryBlock block = {.instructions = operations,
                               .count = count,
                               .scratch = malloc(foldry_scratch_size(count)),
                               .scratch_size = foldry_scratch_size(count),
                               .place = place,
                               .replace = replace,
                               .cost = cost};
    if (!block.scratch)
        give_up("there is no memory");
    foldry_select(machine->tables, &host, &block);
    free(block.scratch);
    return with_replacements(root);
}
