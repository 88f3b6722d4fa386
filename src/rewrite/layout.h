/* The layout of the tables: one array of 32-bit words, in which a reference is a word's index.
 *
 * The decision tree reads the code under the root breadth first, one value to a level:
 *
 * - A branch: edge count, the branch for "any value" or 0, then (opcode | arity << 16, branch)
 *   in order of opcode.
 * - A leaf, reached when no value is left: entry count, then the ENTRY_ words of each, in order of
 * priority.
 * - Places: for each value read, the form's node that it must be, four to a word.
 * - A form: the FORM_ words, then two words for each node, operands before their users.
 * - Types: count, then bits | lanes << 16 for each. Scalable lanes have TYPE_SCALED too.
 * - Facts: count, then a word for each, of the FACT_ bytes. Each is a node, or NO_NODE.
 * - Lanes: a byte for each node, which has 2 to that power times as many lanes as T.
 * - Costs: the COSTS_ words, then for each opcode the ROW_ words, of which the first two have a
 * byte for each width. Fixed and scalable vectors each have their own.
 * - Names: count, then a reference to each. A name is its length, then its bytes, four to a word.
 *
 * An earlier form has priority over a later one. */
#ifndef FOLDRY_LAYOUT_H
#define FOLDRY_LAYOUT_H

#include "foldry/foldry.h"

enum {
    TABLES_MAGIC = 0x59444C46, /* "FLDY" */
    TABLES_VERSION = 3,
    MAX_NODES = 32,
    MAX_PLACES = 33,
    NO_NODE = 255,
    TYPE_ANY_LANES = 0xFFFF,
    TYPE_SCALED = 0x8000,
    NODE_OP_WIDTH = 2,
    NODE_OP_SIGNBIT = 3
};

enum {
    HEADER_MAGIC,
    HEADER_VERSION,
    HEADER_TREE,
    HEADER_COSTS,
    HEADER_SCALABLE_COSTS,
    HEADER_LAWS, /* the number that the first law has as a rule, or 0 if they are off */
    HEADER_HAS_SETS,
    HEADER_NAMES,
    HEADER_WORDS = HEADER_NAMES + 2
};

enum {
    COSTS_REGISTERS, /* bytes: the REGISTERS_ ones */
    COSTS_UNITS,     /* a byte for each kind of unit: how many there are. The first is all */
    COSTS_WORDS
};
enum { REGISTERS_BYTES, REGISTERS_LEAST_BYTES, REGISTERS_MOST_FIELDS };

/* A cost's byte holds the turns that an instruction takes, and the unit on which it takes them. */
enum { COST_TURNS_MASK = 63, COST_UNIT_SHIFT = 6, UNIT_KINDS = 4 };
enum { ROW_SCALARS, ROW_VECTORS, ROW_TRAITS, ROW_WORDS };
/* Whether each lane follows from the same lane of the operands, and whether it can be done with the
 * even and odd lanes of its wide values apart. */
enum { INSTRUCTION_IS_LANEWISE = 1, INSTRUCTION_DEALS = 2 };
/* The machine's instructions follow the core's in the costs. */
enum { CORE_OPCODE_COUNT = FOLDRY_OP_CARRIED + 1 };

/* What selection knows without a rule. Each can be switched off like one. */
typedef enum {
    LAW_CASTS,
    LAW_LANES,
    LAW_SUMS,
    LAW_ACCUMULATORS,
    LAW_ORDERS,
    LAW_REGISTERS,
    LAW_STRIDES,
    LAW_INTRINSICS,
    LAW_PREDICATES,
    LAW_COUNT
} Law;

enum {
    FORM_RULE,
    FORM_TYPES,
    FORM_COUNTS,    /* bytes: the number of nodes, the slack, the FormKind, whether it merges */
    FORM_LANDMARKS, /* bytes: a node that tells T, the precondition or NO_NODE, the replacement */
    FORM_DISTINCT,  /* a bit for each node: variables that must match different values */
    FORM_FACTS,
    FORM_LANES, /* or 0 if all nodes have as many as T */
    FORM_WORDS
};
/* The bytes of an entry's sieve turn most code away before its form is read: the FormKind, the
 * place that tells T, and a bit for each class of type that may stand there, fixed or scalable. */
enum { ENTRY_FORM, ENTRY_PLACES, ENTRY_SIEVE, ENTRY_WORDS };
enum { SIEVE_KIND, SIEVE_PLACE, SIEVE_CLASSES, SIEVE_SCALABLE_CLASSES };

/* 0 for lanes of up to 8 bits, to 3 for those of over 32. */
static inline uint32_t width_class(uint32_t bits) {
    return (uint32_t)((bits > 8) + (bits > 16) + (bits > 32));
}

static inline uint32_t type_class_bit(uint32_t bits, uint32_t lanes) {
    return UINT32_C(1) << (width_class(bits) + (lanes > 0 ? 4 : 0));
}

enum { FACT_VALUE, FACT_LEAST, FACT_MOST, FACT_CLEAR };
enum { COUNT_NODES, COUNT_SLACK, COUNT_KIND, COUNT_MERGES };

/* A fold is known to pay wherever its source dies. A rule that is applied by cost may not, and the
 * back end applies a native one by itself. */
typedef enum { KIND_FOLD = 1, KIND_ON_MEMORY = 2, KIND_BY_COST = 4, KIND_NATIVE = 8 } FormKind;
/* In a sieve, beside the kind: a fold that makes two compares into one. */
enum { SIEVE_MERGES = 16 };

enum { LANDMARK_T, LANDMARK_PRECONDITION, LANDMARK_REPLACEMENT };

/* A node's first word has these fields. Its second holds a byte for each operand, NO_NODE past the
 * last, or for a literal a reference to its low and high words. */
enum {
    NODE_OPCODE_SHIFT = 0, /* 11 bits */
    NODE_ROLE_SHIFT = 11,  /* 3 bits */
    NODE_BITS_SHIFT = 14,  /* 7 bits: a width, or one of the following */
    NODE_FLAGS_SHIFT = 21, /* 9 bits */
    NODE_WEIGHT_SHIFT = 30 /* 2 bits */
};
enum { NODE_BITS_OF_T = 0, NODE_BITS_OF_W = 126, NODE_BITS_OF_H = 127 };

typedef enum {
    ROLE_VARIABLE,
    ROLE_NONCONSTANT, /* a variable that may not be a constant */
    ROLE_SPLAT,       /* one whose lanes have to be alike */
    ROLE_SYMBOL,
    ROLE_COMPUTED, /* a constant that follows from the symbols */
    ROLE_CONSUMED, /* an instruction of the source that the replacement does without */
    ROLE_REUSED,
    ROLE_BUILT
} NodeRole;

#endif
