/* The graph on which selection works: a block's values, and all the ways to compute them that the
 * rules find. Equal nodes are stored once. It lives in the caller's scratch, and when that is full
 * a new node is NO_ID, as is any node that would be made of one. */
#ifndef FOLDRY_DAG_H
#define FOLDRY_DAG_H

#include "basics.h"
#include "layout.h"

/* With no rule on vectors they are opaque, and the C compiler drops all code for them. */
enum { SEES_VECTORS = FOLDRY_FEATURES & FEATURE_VECTORS };

typedef uint32_t NodeId;

static const NodeId NO_ID = 0;

enum { NO_RULE = 0x7FFFFFFF, MASK_WIDTHS = 4, ORDERS = 3 };
/* Beside the host's traits: whether its lanes come from several vectors, end to end. */
enum { TRAIT_JOINED = 128 };

typedef enum { NODE_NEW, NODE_OPEN, NODE_CLOSED } NodeState;

/* What a node is. Two are the same node if all of this is equal. */
typedef struct {
    /* A constant's bits, a leaf's handle, a slice's first lane and step, or an instruction's T. */
    uint64_t detail;
    NodeId operands[FOLDRY_MAX_OPERANDS];
    uint16_t opcode;
    uint16_t flags;
    FoldryType type;
} Shape;

/* One way to compute a node: another node that refines it, as it stands. */
typedef struct {
    NodeId node;
    NodeId via; /* what `rule` made of the node, of which this is an alternative in turn */
    uint32_t rule;
} Alternative;

typedef struct {
    Shape shape;
    FoldryKnown range;
    FoldryValue origin; /* the host's value for it, or 0 */
    FoldryValue built[ORDERS];
    uint32_t position; /* of the origin in the block, from 1; 0 if it lies before */
    NodeId next;       /* with the same hash */
    NodeId body;       /* the first node that differs from it in flags at most */
    NodeId regular;    /* the same lanes, moved more simply; see lanes.h */
    uint32_t made_by;  /* the rule that first built it, or NO_RULE */
    uint32_t fanout;   /* how many users it has, or is likely to have */
    uint8_t arity;
    uint8_t traits;
    uint8_t state;
    uint8_t is_beaten; /* by a fold, so that it is not computed as it stands */
    uint8_t is_merged; /* that fold makes two compares into one, which is its second alternative */
    uint8_t is_imported;
    uint8_t is_foreign;    /* the back end would not come to it by itself */
    uint8_t feeds_one_sum; /* it was imported, and nothing else reads it */
    uint8_t is_kept;       /* the cover takes the host's value for it */

    /* The first alternative is the node itself. */
    uint32_t first_alternative;
    uint8_t alternative_count;
    uint8_t choice;
    uint8_t best_choice;

    uint8_t unit;
    uint8_t mask_bits;  /* of a vector of conditions: the lanes in which the machine holds it */
    uint16_t side_cost; /* of moves that it needs, on any unit */
    uint32_t cost;      /* as it stands, without its operands */
    uint32_t flow;      /* a user's share of the cost of its cheapest alternative, with operands */
    uint32_t users;     /* that read its value in the cover */
    uint32_t choosers;  /* of a body: the nodes of the cover that are computed so */
    uint32_t mask_users[MASK_WIDTHS];

    uint8_t mode; /* see order.h */
    uint8_t demands;
    uint32_t order_costs[ORDERS];
} Node;

/* A value of the host's. */
typedef struct {
    FoldryValue value;
    NodeId node;
    NodeId accumulator;
    uint32_t next;       /* with the same hash, from 1 */
    uint32_t position;   /* as a node's */
    uint32_t other_uses; /* that no node stands for */
    uint32_t is_carried;
} Import;

typedef struct {
    const uint32_t *tables;
    const FoldryHost *host;
    const FoldryBlock *block;
    const uint32_t *costs; /* for the block's kind of vector */
    uint32_t register_bits;

    Node *nodes;
    uint32_t node_count;
    uint32_t node_capacity;
    Import *imports;
    uint32_t import_count;
    uint32_t import_capacity;
    Alternative *alternatives;
    uint32_t alternative_count;
    uint32_t alternative_capacity;
    uint32_t *node_buckets;
    uint32_t *import_buckets;
    uint32_t bucket_mask;
    NodeId *order; /* the closed nodes, each after all that its alternatives read */
    uint32_t closed_count;
    uint32_t *stack; /* with room for the operands of all nodes */
} Dag;

FOLDRY_INTERNAL size_t dag_scratch_size(size_t instruction_count);
/* Returns 0 if the scratch is too small. */
FOLDRY_INTERNAL int dag_start(Dag *dag, const uint32_t *tables, const FoldryHost *host,
                              const FoldryBlock *block);

FOLDRY_INTERNAL void shape_start(Shape *shape, uint32_t opcode, FoldryType type);
/* The node of just this shape, with so many operands. */
FOLDRY_INTERNAL NodeId dag_add(Dag *dag, const Shape *shape, uint32_t arity);
FOLDRY_INTERNAL NodeId dag_constant(Dag *dag, FoldryType type, uint64_t value);
/* With NO_ID for `b`, of one operand. */
FOLDRY_INTERNAL NodeId dag_operation(Dag *dag, uint32_t opcode, FoldryType type, NodeId a,
                                     NodeId b);

static inline uint32_t bucket_of(const Dag *dag, uint64_t key) {
    const uint32_t mixed = ((uint32_t)key ^ (uint32_t)(key >> 32) * 0x85EBCA6BU) * 0x9E3779B1U;
    return (mixed ^ mixed >> 15) & dag->bucket_mask;
}

static inline const Shape *shape_of(const Dag *dag, NodeId id) {
    return &dag->nodes[id].shape;
}

static inline int is_the_constant(const Dag *dag, NodeId id, uint64_t value) {
    const Shape *shape = shape_of(dag, id);
    return shape->opcode == FOLDRY_OP_CONSTANT &&
           shape->detail == (value & low_ones(shape->type.bits));
}

static inline const Alternative *alternative_at(const Dag *dag, NodeId id, uint32_t index) {
    return &dag->alternatives[dag->nodes[id].first_alternative + index];
}

static inline NodeId chosen_for(const Dag *dag, NodeId id) {
    return alternative_at(dag, id, dag->nodes[id].choice)->node;
}

static inline uint32_t register_count(const Dag *dag, uint32_t lanes, uint32_t bits) {
    return !SEES_VECTORS || lanes == 0 || dag->register_bits == 0
               ? 1
               : quotient(lanes * bits + dag->register_bits - 1, dag->register_bits);
}

static inline int keeps_to_registers(const Dag *dag) {
    return SEES_VECTORS && dag->block->keeps_to_registers;
}

/* Of the shortest vector that the back end does well. */
static inline uint32_t least_bits(const Dag *dag) {
    return dag->block->splits_vectors
               ? 0
               : 8 * byte_at(dag->costs + COSTS_REGISTERS, REGISTERS_LEAST_BYTES);
}

/* The back end has to widen the lanes of such a vector, and clear their tops again and again. */
static inline int is_too_short(const Dag *dag, uint32_t lanes, uint32_t bits) {
    return SEES_VECTORS && lanes > 0 && bits > 1 && lanes * bits < least_bits(dag);
}

/* Its words in the table of costs. */
static inline const uint32_t *row_of(const Dag *dag, uint32_t opcode) {
    const uint32_t row =
        opcode < FOLDRY_OP_MACHINE ? opcode : opcode - FOLDRY_OP_MACHINE + CORE_OPCODE_COUNT;
    return words_at(dag->tables, COSTS,
                    cell_at(dag->tables, OPCODE_COSTS, dag->costs[COSTS_OPCODES] + row));
}

static inline uint32_t instruction_traits(const Dag *dag, uint32_t opcode) {
    return row_of(dag, opcode)[ROW_TRAITS];
}

static inline int has_laws(const Dag *dag) {
    return has_feature(FEATURE_VECTORS) && dag->tables[HEADER_LAWS];
}

static inline int has_sets(const Dag *dag) {
    return has_feature(FEATURE_VECTORS) && dag->tables[HEADER_HAS_SETS];
}

static inline int law_is_on(const Dag *dag, Law law) {
    const FoldryHost *host = dag->host;
    return has_laws(dag) &&
           (!host->allows || host->allows(host->context, dag->tables[HEADER_LAWS] + law));
}

static inline uint64_t type_detail(FoldryType type) {
    return type.bits | (uint64_t)type.lanes << 16;
}

/* Of a machine instruction: the type at which it is built, once for each part of its lanes. */
static inline FoldryType rule_type_of(const Shape *shape) {
    return make_type(shape->detail & 0xFFFF, shape->detail >> 16 & 0xFFFF);
}

static inline uint32_t part_count_of(const Shape *shape) {
    return (uint32_t)(shape->detail >> 32);
}

#endif
