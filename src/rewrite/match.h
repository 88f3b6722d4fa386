/* Finds the forms whose sources match the code under a root. It builds nothing. */
#ifndef FOLDRY_MATCH_H
#define FOLDRY_MATCH_H

#include "basics.h"
#include "layout.h"

/* A slot or a term of a form, as it is in one match. */
typedef struct {
    uint32_t word;
    uint32_t term;
    FoldryType type;
    uint32_t place; /* the first in which a slot stands */
    uint32_t arity;
    uint32_t operands; /* a byte for each */
    FoldryValue value;
    uint64_t constant;
} BoundNode;

/* A value under the root. */
typedef struct {
    FoldryValue value;
    FoldryValue shown; /* the value, or the alternative to it that `view` is of */
    FoldryView view;
    uint32_t parent;
    uint32_t first_operand; /* its place */
} Place;

/* A form, bound to the code that it matched. */
typedef struct {
    const uint32_t *tables;
    uint32_t rule;
    uint32_t rank; /* the lesser has priority */
    uint32_t sieve;
    uint32_t conditions;
    uint32_t place_count;
    uint32_t node_count;
    uint32_t replacement; /* a node */
    uint64_t terms;       /* a bit for each that has a node, modulo 64 */
    uint32_t width;       /* of T, as TYPE_WIDTH_SHIFT has it */
    FoldryType t;
    FoldryType rule_type; /* the listed type: T, or a part of it */
    FoldryValue accesses[2];
    FoldryValue dead_store;
    uint32_t patterns[MAX_PLACES]; /* the word of each place's */
    FoldryValue place_values[MAX_PLACES];
    BoundNode nodes[1 + MAX_NODES]; /* NO_NODE, the slots, and then terms after their operands */
} Binding;

typedef struct Matcher {
    const uint32_t *tables;
    const FoldryHost *host;
    uint32_t kinds; /* of the forms to try */
    /* The other ways to compute a value, from index 1 until it returns 0. If it is given, a rule
     * also matches a vector that fills one of its types several times. */
    FoldryValue (*alternative)(void *context, FoldryValue value, uint32_t index);
    int pads;        /* whether it then matches one of any length, too */
    int is_scalable; /* as the root says */
    void (*found)(struct Matcher *matcher, void *context);
    void *context;
    uint32_t rank_limit; /* no form from here on is tried */
    Binding *binding;
    Place places[MAX_PLACES];
} Matcher;

/* Calls `found` with `binding` filled in, for each match whose replacement the host can build. */
FOLDRY_INTERNAL void matcher_run(Matcher *matcher, FoldryValue root);
/* Whether enough of the source dies, so that the fold still pays. */
FOLDRY_INTERNAL int matcher_pays(const Matcher *matcher);

/* The instruction of a node, with those of its operands that are variables. */
FOLDRY_INTERNAL void binding_describe(const Binding *binding, const BoundNode *node,
                                      FoldryInstruction *instruction);

static inline NodeRole node_role(uint32_t word) {
    return (NodeRole)(word >> NODE_ROLE_SHIFT & 0x7);
}

static inline uint32_t node_flags(uint32_t word) {
    return word >> NODE_FLAGS_SHIFT & 0x1FF;
}

static inline uint32_t node_opcode(uint32_t word) {
    return word >> NODE_OPCODE_SHIFT;
}

static inline uint32_t node_operand(const BoundNode *node, uint32_t index) {
    return node->operands >> 8 * index & 0xFF;
}

static inline int may_consume_condition(uint32_t opcode, FoldryType type) {
    return (opcode == FOLDRY_OP_SEXT || opcode == FOLDRY_OP_ZEXT || opcode == FOLDRY_OP_SELECT) &&
           type.bits != 1;
}

static inline int is_variable(NodeRole role) {
    return role <= ROLE_SPLAT;
}

static inline int is_constant(NodeRole role) {
    return role == ROLE_SYMBOL || role == ROLE_COMPUTED;
}

#endif
