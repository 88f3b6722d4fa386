// The command line, and the store of nodes.
#include "bytec.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static Node nodes[MAX_NODES];
static size_t node_count;

void give_up(const char *message) {
    (void)fprintf(stderr, "bytec: %s\n", message);
    exit(2);
}

static bool are_equal(const Node *a, const Node *b) {
    bool are =
        a->opcode == b->opcode && a->is_condition == b->is_condition && a->number == b->number;
    for (size_t i = 0; i < FOLDRY_MAX_OPERANDS; i++)
        are = are && a->operands[i] == b->operands[i];
    return are;
}

Node *node_for(Node node) {
    for (size_t i = 0; i < node_count; i++)
        if (are_equal(&nodes[i], &node))
            return &nodes[i];
    if (node_count == MAX_NODES)
        give_up("the expression is too large");
    node.place = -1;
    node.replacement = NULL;
    nodes[node_count] = node;
    return &nodes[node_count++];
}

static void use(Node *node) {
    if (node->uses++ > 0)
        return;
    for (uint32_t i = 0; i < node->arity; i++)
        use(node->operands[i]);
}

void count_uses(Node *root) {
    for (size_t i = 0; i < node_count; i++)
        nodes[i].uses = 0;
    use(root);
}

size_t list_operations(FoldryValue list[MAX_NODES]) {
    size_t count = 0;
    for (size_t i = 0; i < node_count; i++)
        if (nodes[i].uses > 0 && nodes[i].arity > 0)
            list[count++] = (FoldryValue)&nodes[i];
    return count;
}

int main(int count, char **words) {
    const bool is_plain = count == 4 && strcmp(words[3], "--plain") == 0;
    for (size_t i = 0; count == 3 + is_plain && i < sizeof MACHINES / sizeof *MACHINES; i++) {
        if (strcmp(words[1], MACHINES[i].name) != 0)
            continue;
        Node *root = parse(words[2]);
        print_function(&MACHINES[i], is_plain ? root : optimize(&MACHINES[i], root));
        return 0;
    }
    give_up("usage: bytec aarch64|hexagon EXPRESSION [--plain]");
}
