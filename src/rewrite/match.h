/* Finds the forms whose sources match the code under a root. It builds nothing. */
#ifndef FOLDRY_MATCH_H
#define FOLDRY_MATCH_H

#include "basics.h"
#include "layout.h"

/* A term of a form. */
typedef struct {
    uint32_t opcode;
    NodeRole role;
    uint32_t bits;
    uint32_t flags;
    uint32_t weight;
    uint32_t operands;
} FormNode;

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
    const uint32_t *form;
    const uint32_t *place_nodes;
    uint32_t place_count;
    uint32_t bound; /* a bit for each node that stands in a place */
    FoldryType t;
    FoldryType rule_type; /* the listed type: T, or a part of it */
    FoldryValue accesses[2];
    FoldryValue dead_store;
    FoldryValue place_values[MAX_PLACES];
    FoldryValue values[MAX_NODES];
    uint64_t constants[MAX_NODES];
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
    const uint32_t *form_limit; /* no form from here on is tried; or null */
    Binding *binding;
    Place places[MAX_PLACES];
} Matcher;

/* Calls `found` with `binding` filled in, for each match whose replacement the host can build. */
FOLDRY_INTERNAL void matcher_run(Matcher *matcher, FoldryValue root);
/* Whether enough of the source dies, so that the fold still pays. */
FOLDRY_INTERNAL int matcher_pays(const Matcher *matcher);

FOLDRY_INTERNAL FoldryType binding_type_of(const Binding *binding, uint32_t index);
/* The instruction of a node, with those of its operands that are variables. */
FOLDRY_INTERNAL void binding_describe(const Binding *binding, uint32_t index,
                                      FoldryInstruction *instruction);

static inline FormNode form_node(const uint32_t *form, uint32_t index) {
    const uint32_t *words = form + FORM_WORDS + 2 * (size_t)index;
    FormNode node;
    node.opcode = words[0] >> NODE_OPCODE_SHIFT & 0x7FF;
    node.role = (NodeRole)(words[0] >> NODE_ROLE_SHIFT & 0x7);
    node.bits = words[0] >> NODE_BITS_SHIFT & 0x7F;
    node.flags = words[0] >> NODE_FLAGS_SHIFT & 0x1FF;
    node.weight = words[0] >> NODE_WEIGHT_SHIFT;
    node.operands = words[1];
    return node;
}

static inline uint32_t form_node_count(const uint32_t *form) {
    return byte_at(form + FORM_COUNTS, COUNT_NODES);
}

static inline FormKind form_kind(const uint32_t *form) {
    return (FormKind)byte_at(form + FORM_COUNTS, COUNT_KIND);
}

static inline int form_merges(const uint32_t *form) {
    return byte_at(form + FORM_COUNTS, COUNT_MERGES) != 0;
}

static inline int may_consume_condition(uint32_t opcode, FoldryType type) {
    return (opcode == FOLDRY_OP_SEXT || opcode == FOLDRY_OP_ZEXT || opcode == FOLDRY_OP_SELECT) &&
           type.bits != 1;
}

static inline uint32_t form_landmark(const uint32_t *form, uint32_t which) {
    return byte_at(form + FORM_LANDMARKS, which);
}

static inline int is_variable(NodeRole role) {
    return role <= ROLE_SPLAT;
}

static inline int is_constant(NodeRole role) {
    return role == ROLE_SYMBOL || role == ROLE_COMPUTED;
}

#endif
