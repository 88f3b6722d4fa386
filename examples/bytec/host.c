// All that Foldry's matcher needs of this compiler.
#include "bytec.h"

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

// Users before their operands, so that the largest pattern wins.
static Node *rewrite(const FoldryHost *host, Node *node) {
    FoldryRewrite made;
    while (foldry_rewrite(((const Machine *)host->context)->tables, host, (FoldryValue)node, &made))
        node = node_of(made.value);
    Node copy = *node;
    for (uint32_t i = 0; i < copy.arity; i++)
        copy.operands[i] = rewrite(host, copy.operands[i]);
    return node_for(copy);
}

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
    return rewrite(&host, root);
}
