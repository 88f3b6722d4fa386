#include "dag.h"

#include "values.h"

enum {
    SPARE_INSTRUCTIONS = 16,
    NODES_PER_INSTRUCTION = 48,
    IMPORTS_PER_INSTRUCTION = 4,
    BUCKETS_PER_INSTRUCTION = 4,
    ALTERNATIVES_PER_NODE = 4,
    BYTES_PER_NODE = sizeof(Node) + ALTERNATIVES_PER_NODE * sizeof(Alternative) +
                     (1 + FOLDRY_MAX_OPERANDS) * sizeof(uint32_t),
    MAX_INSTRUCTIONS = 1 << 20,
    MAX_NODE_BYTES = 1 << 30
};

static uint32_t bucket_count(size_t instruction_count) {
    return UINT32_C(1) << bit_length(BUCKETS_PER_INSTRUCTION * instruction_count + 1);
}

static size_t fixed_size(size_t instruction_count) {
    return (instruction_count + SPARE_INSTRUCTIONS) * IMPORTS_PER_INSTRUCTION * sizeof(Import) +
           2 * sizeof(uint32_t) * bucket_count(instruction_count);
}

size_t dag_scratch_size(size_t instruction_count) {
    const size_t most = MAX_NODE_BYTES / (NODES_PER_INSTRUCTION * BYTES_PER_NODE);
    const size_t count = instruction_count + SPARE_INSTRUCTIONS;
    return instruction_count > MAX_INSTRUCTIONS
               ? 0
               : fixed_size(instruction_count) +
                     (count < most ? count : most) * NODES_PER_INSTRUCTION * BYTES_PER_NODE;
}

void shape_start(Shape *shape, uint32_t opcode, FoldryType type) {
    shape->detail = 0;
    shape->operands[0] = shape->operands[1] = shape->operands[2] = shape->operands[3] = NO_ID;
    shape->opcode = (uint16_t)opcode;
    shape->flags = 0;
    shape->type = type;
}

static void node_start(Node *node, const Shape *shape, uint32_t arity) {
    node->shape = *shape;
    node->origin = node->built[0] = node->built[1] = node->built[2] = 0;
    node->position = node->regular = 0;
    node->made_by = NO_RULE;
    node->fanout = 1;
    node->arity = (uint8_t)arity;
    node->is_beaten = node->is_merged = node->is_kept = 0;
    node->traits = node->is_imported = node->is_foreign = node->feeds_one_sum = 0;
    node->state = NODE_NEW;
    node->alternative_count = node->choice = node->mask_bits = node->mode = 0;
    range_of_type(&node->range, shape->type.bits);
}

int dag_start(Dag *dag, const uint32_t *tables, const FoldryHost *host, const FoldryBlock *block) {
    if (block->count > MAX_INSTRUCTIONS || block->scratch_size < fixed_size(block->count))
        return 0;
    const size_t free_bytes = block->scratch_size - fixed_size(block->count);
    const size_t wanted = dag_scratch_size(block->count) - fixed_size(block->count);
    dag->tables = tables;
    dag->host = host;
    dag->block = block;
    dag->costs =
        words_at(tables, COSTS, tables[block->is_scalable ? HEADER_SCALABLE_COSTS : HEADER_COSTS]);
    dag->register_bits = block->register_bits
                             ? block->register_bits
                             : 8 * byte_at(dag->costs + COSTS_REGISTERS, REGISTERS_BYTES);
    dag->node_capacity =
        quotient((uint32_t)(free_bytes < wanted ? free_bytes : wanted), BYTES_PER_NODE);
    dag->import_capacity = (uint32_t)(block->count + SPARE_INSTRUCTIONS) * IMPORTS_PER_INSTRUCTION;
    dag->alternative_capacity = ALTERNATIVES_PER_NODE * dag->node_capacity;
    dag->bucket_mask = bucket_count(block->count) - 1;
    dag->nodes = (Node *)block->scratch;
    dag->imports = (Import *)(void *)(dag->nodes + dag->node_capacity);
    dag->alternatives = (Alternative *)(void *)(dag->imports + dag->import_capacity);
    dag->node_buckets = (uint32_t *)(void *)(dag->alternatives + dag->alternative_capacity);
    dag->import_buckets = dag->node_buckets + dag->bucket_mask + 1;
    dag->order = dag->import_buckets + dag->bucket_mask + 1;
    dag->stack = dag->order + dag->node_capacity;
    dag->import_count = dag->alternative_count = dag->closed_count = 0;
    dag->node_count = 1;
    if (dag->node_capacity == 0)
        return 0;
    for (uint32_t i = 0; i <= dag->bucket_mask; i++)
        dag->node_buckets[i] = dag->import_buckets[i] = 0;
    Shape nothing;
    shape_start(&nothing, FOLDRY_OP_OPAQUE, make_type(0, 0));
    node_start(&dag->nodes[NO_ID], &nothing, 0);
    return 1;
}

static int differ_in_flags_at_most(const Shape *a, const Shape *b) {
    return a->opcode == b->opcode && a->operands[0] == b->operands[0] &&
           a->operands[1] == b->operands[1] && a->operands[2] == b->operands[2] &&
           a->operands[3] == b->operands[3] && a->detail == b->detail &&
           a->type.bits == b->type.bits && a->type.lanes == b->type.lanes;
}

static void derive_range(const Dag *dag, Node *node) {
    const Shape *shape = &node->shape;
    const Node *last = &dag->nodes[shape->operands[node->arity - 1]];
    const Node *before = node->arity > 1 ? &dag->nodes[shape->operands[node->arity - 2]] : last;
    if (shape->opcode != FOLDRY_OP_INTERLEAVE)
        range_of_result(&node->range, shape->opcode, shape->type.bits, last->shape.type.bits,
                        &before->range, &last->range);
    else
        node->range = last->range;
    for (uint32_t i = 0; shape->opcode == FOLDRY_OP_INTERLEAVE && i < node->arity; i++)
        range_include(&node->range, &dag->nodes[shape->operands[i]].range);
}

/* A division may trap, so it stays where it is. */
static void derive_traits(const Dag *dag, Node *node) {
    const uint32_t opcode = node->shape.opcode;
    const int is_lanewise = lanewise_arity(opcode) > 0;
    uint32_t common =
        (is_division(opcode) || !dag->block->is_in_loop ? 0U : (uint32_t)FOLDRY_TRAIT_INVARIANT) |
        (is_lanewise ? (uint32_t)FOLDRY_TRAIT_SPLAT : 0U);
    uint32_t joined = opcode == FOLDRY_OP_CONCAT ? TRAIT_JOINED : 0;
    for (uint32_t i = 0; i < node->arity; i++) {
        node->is_foreign |= dag->nodes[node->shape.operands[i]].is_foreign;
        common &= dag->nodes[node->shape.operands[i]].traits;
        joined |= is_lanewise ? dag->nodes[node->shape.operands[i]].traits & TRAIT_JOINED : 0U;
    }
    node->traits = (uint8_t)(common | joined);
}

NodeId dag_add(Dag *dag, const Shape *shape, uint32_t arity) {
    uint64_t key = shape->detail + (type_detail(shape->type) << 12) + shape->opcode;
    for (uint32_t i = 0; i < arity; i++) {
        if (shape->operands[i] == NO_ID)
            return NO_ID;
        key = (key << 11) + key + shape->operands[i];
    }
    uint32_t *bucket = &dag->node_buckets[bucket_of(dag, key)];
    NodeId body = dag->node_count;
    for (NodeId id = *bucket; id != NO_ID; id = dag->nodes[id].next) {
        if (!differ_in_flags_at_most(shape, shape_of(dag, id)))
            continue;
        if (shape->flags == shape_of(dag, id)->flags)
            return id;
        body = dag->nodes[id].body;
    }
    if (dag->node_count == dag->node_capacity)
        return NO_ID;
    Node *node = &dag->nodes[dag->node_count];
    node_start(node, shape, arity);
    node->body = body;
    node->next = *bucket;
    if (arity > 0) {
        derive_range(dag, node);
        derive_traits(dag, node);
    } else if (shape->opcode == FOLDRY_OP_CONSTANT) {
        range_of_constant(&node->range, shape->detail, shape->type.bits);
        node->traits = FOLDRY_TRAIT_INVARIANT | FOLDRY_TRAIT_SPLAT;
    }
    return *bucket = dag->node_count++;
}

NodeId dag_constant(Dag *dag, FoldryType type, uint64_t value) {
    Shape shape;
    shape_start(&shape, FOLDRY_OP_CONSTANT, type);
    shape.detail = value & low_ones(type.bits);
    return dag_add(dag, &shape, 0);
}

NodeId dag_operation(Dag *dag, uint32_t opcode, FoldryType type, NodeId a, NodeId b) {
    Shape shape;
    shape_start(&shape, opcode, type);
    shape.operands[0] = a;
    shape.operands[1] = b;
    return dag_add(dag, &shape, lanewise_arity(opcode) == 2 || opcode == FOLDRY_OP_CONCAT ? 2 : 1);
}
