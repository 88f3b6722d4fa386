/* The layout of the tables: one array of 32-bit words, which holds a header and columns of numbers.
 * Each column's cells have as many bits as its greatest needs. Columns with one prefix, such as
 * EDGE_, share their rows. Equal rows, or runs of rows, are stored once.
 *
 * The decision tree reads the code under the root breadth first, one place to a level. It knows
 * only opcodes, so most of its subtrees are equal and shared. What tells two paths apart is their
 * number, which is the sum of their edges' EDGE_PATHS:
 *
 *     path --> rules that it may match --> forms --> conditions and replacement --> terms
 *          '-> entries, each for one of those rules --> source --> places --> patterns
 *
 * A source has no opcodes either, as the tree has seen them. So rules that differ in a predicate
 * share their entries, and the commuted paths of a rule share its list.
 *
 * An earlier rule has priority over a later one, and then an earlier form. */
#ifndef FOLDRY_LAYOUT_H
#define FOLDRY_LAYOUT_H

#include "foldry/foldry.h"

enum {
    TABLES_MAGIC = 0x59444C46, /* "FLDY" */
    TABLES_VERSION = 4,
    MAX_NODES = 32,
    MAX_PLACES = 33,
    MAX_RULES = 1 << 25,
    MAX_WORDS = 1 << 27,       /* so that the number of a bit fits in a word */
    MAX_FORMS = 2 * MAX_NODES, /* of one rule */
    NODE_OP_PER_WIDTH = 2      /* a literal for each width of T */
};

typedef enum {
    RULE_FORMS, /* the first of a run of forms */

    FORM_CONDITIONS,
    FORM_REPLACEMENT, /* a term */

    CONDITIONS_TYPES,
    CONDITIONS_PRECONDITION, /* a term, or NO_NODE */
    CONDITIONS_FACTS,
    CONDITIONS_SLACK,

    FACTS, /* runs: the FACT_ terms of each, and then NO_NODE */

    TERM_NODE,
    TERM_OPERANDS, /* 0 if it has none. A literal's is in LITERALS */
    OPERANDS,      /* runs, of the OPERAND_ fields */

    /* A branch is a row. Its edge for an opcode is that many rows on, if EDGE_OPCODE agrees, and
     * the edge for FOLDRY_OP_OPAQUE takes any value. So branches lie in each other's gaps. */
    EDGE_OPCODE, /* plus 1, or 0 in a gap */
    EDGE_STRIDE, /* the arity, and above it the number of levels to go down */
    EDGE_BRANCH,
    EDGE_PATHS, /* how many take an earlier edge of this branch */

    PATH_RULES,
    PATH_ENTRIES,
    RULES,   /* runs, in order of priority */
    ENTRIES, /* runs, of the ENTRY_ fields: those of each of the path's rules in turn */

    /* One arrangement of the source of a form. */
    SOURCE_SIEVE,
    SOURCE_FORM, /* its position among the rule's */
    SOURCE_PLACES,
    PLACES, /* runs of patterns */

    OPCODE_COSTS, /* its ROW_ words in COSTS */

    /* A name is some parts, end to end, and is stored as its changes to the name before. */
    NAME_CHANGES,
    CHANGES,       /* a bit for each part, set if it is new, and then a set bit */
    NEW_PARTS,     /* of all names in turn */
    RESTART_PARTS, /* the first new part of each NAMES_PER_RESTART-th name, which has no old ones */
    PART_START,    /* its first character. It ends where the next starts */
    CHARACTERS,

    PATTERN_CONSTANT, /* the term that a computed one has to equal */
    /* From here on, cells are whole words. */
    PATTERN_NODE,
    NODES,
    SIEVES,
    TYPES,    /* runs: a count, then the TYPE_ fields of each */
    LITERALS, /* runs: the low word of each, then the high */
    COSTS,    /* runs of COSTS_ words and of ROW_ words */
    COLUMN_COUNT,
    FIRST_WORD_COLUMN = PATTERN_NODE
} Column;

/* The start counts bits, but words for a column of words. */
enum { COLUMN_START, COLUMN_BITS, COLUMN_MASK, COLUMN_WORDS };

enum {
    HEADER_MAGIC,
    HEADER_VERSION,
    HEADER_FEATURES,
    HEADER_TREE, /* the first branch */
    HEADER_EDGE_COUNT,
    HEADER_COSTS, /* in COSTS */
    HEADER_SCALABLE_COSTS,
    HEADER_LAWS, /* the number that the first law has as a rule, or 0 if they are off */
    HEADER_HAS_SETS,
    HEADER_NAMES, /* where each FoldryNames begins among the names, and where the last ends */
    HEADER_COLUMNS = HEADER_NAMES + 3, /* the COLUMN_ words of each */
    HEADER_WORDS = HEADER_COLUMNS + COLUMN_WORDS * COLUMN_COUNT
};

static inline const uint32_t *column_format(const uint32_t *tables, Column column) {
    return tables + HEADER_COLUMNS + COLUMN_WORDS * (size_t)column;
}

/* A word follows the last column, so two can always be read. */
static inline uint32_t cell_at(const uint32_t *tables, Column column, uint32_t row) {
    const uint32_t *format = column_format(tables, column);
    const uint32_t bit = format[COLUMN_START] + row * format[COLUMN_BITS];
    const uint32_t *words = tables + bit / 32;
    return (uint32_t)((words[0] | (uint64_t)words[1] << 32) >> bit % 32) & format[COLUMN_MASK];
}

static inline const uint32_t *words_at(const uint32_t *tables, Column column, uint32_t row) {
    return tables + column_format(tables, column)[COLUMN_START] + row;
}

/* Parts of the rewriter that only some tables need. */
typedef enum {
    FEATURE_VECTORS = 1, /* rules on them, laws or sets */
    FEATURE_MEMORY = 2,
    FEATURE_FACTS = 4
} Feature;

/* The features that are compiled in. Beside its tables, the rewriter has just theirs. */
#ifndef FOLDRY_FEATURES
#define FOLDRY_FEATURES (FEATURE_VECTORS | FEATURE_MEMORY | FEATURE_FACTS)
#endif

static inline int has_feature(Feature feature) {
    return (FOLDRY_FEATURES & feature) != 0;
}

enum {
    TYPE_BITS_MASK = 0xFF,
    TYPE_WIDTH_SHIFT = 8, /* 8 bits: which literal a NODE_OP_PER_WIDTH has at this type */
    TYPE_LANES_SHIFT = 16,
    TYPE_ANY_LANES = 0xFFFF,
    TYPE_SCALED = 0x8000 /* beside a number of lanes */
};
enum { OPERAND_IS_LAST = 1, OPERAND_TERM_SHIFT = 1 };
enum { ENTRY_IS_LAST = 1, ENTRY_ENDS_RULE = 2, ENTRY_SOURCE_SHIFT = 2 };
enum { STRIDE_ARITY_MASK = 7, STRIDE_LEVELS_SHIFT = 3 };
enum { NAMES_PER_RESTART = 32, MAX_NAME_PARTS = 31 };

enum {
    COSTS_REGISTERS, /* bytes: the REGISTERS_ ones */
    COSTS_UNITS,     /* a byte for each kind of unit: how many there are. The first is all */
    COSTS_OPCODES,   /* the row of the first in OPCODE_COSTS */
    COSTS_WORDS
};
enum { REGISTERS_BYTES, REGISTERS_LEAST_BYTES, REGISTERS_MOST_FIELDS };

/* A cost's byte holds the turns that an instruction takes, and the unit on which it takes them. */
enum { COST_TURNS_MASK = 63, COST_UNIT_SHIFT = 6, UNIT_KINDS = 4 };
/* The costs of one opcode. The first two have a byte for each width. */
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

/* A sieve turns most code away before its rule is read. Its low bits are the FormKind. */
enum {
    SIEVE_MERGES = 16,        /* it is a fold that makes two compares into one */
    SIEVE_TELLER_SHIFT = 8,   /* 6 bits: the place that tells T */
    SIEVE_TWIN_SHIFT = 14,    /* 6 bits: a place that must have the same value, or just that one */
    SIEVE_CLASSES_SHIFT = 20, /* the type_classes of all that may stand there */
    SIEVE_PLACE_MASK = 63
};

/* 0 for lanes of up to 8 bits, to 3 for those of over 32. */
static inline uint32_t width_class(uint32_t bits) {
    return (uint32_t)((bits > 8) + (bits > 16) + (bits > 32));
}

/* Four bits for scalars, then for fixed vectors, then for scalable ones. They hold the bytes of a
 * lane, which for the usual widths are one bit each. */
static inline uint32_t type_classes(uint32_t bits, uint32_t lanes, int is_scalable) {
    return ((bits + 7) / 8 & 0xF) << (lanes == 0 ? 0 : is_scalable ? 8 : 4);
}

/* A fold is known to pay wherever its source dies. A rule that is applied by cost may not, and the
 * back end applies a native one by itself. */
typedef enum { KIND_FOLD = 1, KIND_ON_MEMORY = 2, KIND_BY_COST = 4, KIND_NATIVE = 8 } FormKind;

/* Either the bounds or the clear bits are NO_NODE. */
enum { FACT_VALUE, FACT_LEAST, FACT_MOST, FACT_CLEAR, FACT_CELLS };

/* A term below FIRST_TERM is a slot, which holds what matched a pattern. The slots of a source
 * count from 1. Any other term is the row that it is beyond FIRST_TERM. */
enum { NO_NODE = 0, FIRST_TERM = MAX_NODES + 1 };

/* The word of a pattern or a term has these fields. */
enum {
    NODE_ROLE_SHIFT = 0,       /* 3 bits */
    NODE_BITS_SHIFT = 3,       /* 7 bits: a width, or one of the following */
    NODE_DOUBLINGS_SHIFT = 10, /* 2 bits: it has 2 to that power times as many lanes as T */
    NODE_FLAGS_SHIFT = 12,     /* 9 bits */
    NODE_OPCODE_SHIFT = 21,    /* 11 bits, of a term. A pattern has the rest instead */
    NODE_WEIGHT_SHIFT = 21,    /* 2 bits */
    NODE_DISTINCT_SHIFT = 23,  /* 1 bit: it matches another value than all others that have it */
    NODE_SLOT_SHIFT = 24       /* NO_NODE if nothing refers to it */
};
enum { NODE_BITS_OF_T = 0, NODE_BITS_OF_W = 126, NODE_BITS_OF_H = 127 };
enum { MAX_MACHINE_INSTRUCTIONS = (1 << (32 - NODE_OPCODE_SHIFT)) - FOLDRY_OP_MACHINE };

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
