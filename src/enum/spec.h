// Chooses the space for a source term, and describes it as plain data.
//
// A search is for a rule or for code. One for a rule works on one lane, and calls records at the
// rule's type T. One for code works at the real types, and spells each record out.
#pragma once

#include "enum/operator.h"
#include "ir/known.h"
#include "target/target.h"

enum {
    MAX_INPUTS = 12,
    MAX_LEAVES = 28, // the inputs, and the values of the source that a program may use
    MAX_CONSTANTS = 48,
    FEW_CONSTANTS = 2,
    MAX_WIDTHS = 4, // besides that of conditions
    MAX_CLASSES = 12,
    MAX_SEARCH_BITS = 64,
};

typedef uint64_t OpSet; // bit `op` for each core operation

// What a term needs besides integers of type T and conditions.
typedef enum { REACH_FLOATS = 1, REACH_WIDE = 2, REACH_HALF = 4, REACH_ALL = 7 } Reach;

Reach reach_of(const Graph *graph, TermId root, Type t);

// A value that is there already. A program knows it as the input at `position`.
typedef struct {
    TermId term;
    uint16_t position;
    uint32_t keeps; // a bit for each instruction that would go if no program used it
} Leaf;

// A space, as plain data. Problems with equal spaces can share a bank of terms.
typedef struct {
    const Target *target;
    const char *features;
    uint64_t constants[MAX_CONSTANTS];
    OpSet ops;          // of the generic target
    OpSet own_ops;      // that the source has
    Type register_type; // for a rule on a machine: the instructions are those that exist at it
    Reach reach;
    Known input_known[MAX_INPUTS]; // which the tests keep to
    // The inputs come first among the leaves.
    uint16_t leaf_flags[MAX_LEAVES];
    uint16_t leaf_positions[MAX_LEAVES];
    uint32_t leaf_keeps[MAX_LEAVES];
    ClassId leaf_classes[MAX_LEAVES];
    ClassId constant_classes[MAX_CONSTANTS];
    Type classes[MAX_CLASSES]; // conditions first
    uint16_t slots;            // of a test; see circuit.h
    uint8_t input_count;
    uint8_t leaf_count;
    uint8_t constant_count;
    uint8_t underived_count; // the first constants, which a scalar operand may be
    uint8_t class_count;
    uint8_t t_bits;     // what T stands for in a machine's instructions; 0 in a search for code
    uint8_t float_bits; // of the classes that may be read as floats
    bool scalars_vary;
    bool shifts_by_constants;
    bool spans_class;
    bool is_scalable;
    ClassId arm_class; // of inputs that can only be selected between; MAX_CLASSES if none
    bool is_quick;     // whether to leave out terms that are constant on the tests
    SimdLevel simd;
} SpaceSpec;

// The operations that a space has besides those of the source.
typedef enum { REPERTOIRE_USUAL, REPERTOIRE_NONE, REPERTOIRE_WIDE } Repertoire;

typedef struct {
    const Target *target;
    const char *features;
    OpSet ops; // 0 for the repertoire and any that the source uses
    Repertoire repertoire;
    bool is_quick;         // gives up exhaustiveness for speed
    uint32_t derives_from; // a source with at most so many constants also gets their neighbours
    SimdLevel simd;

    // For a rule:
    Type register_type;
    uint32_t t_bits;          // the width that stands for its lanes
    bool spans_class;         // whether to take the instructions of every type of its class
    bool scalars_vary;        // whether any value may be an instruction's scalar operand
    bool shifts_by_constants; // as any search does that is not quick
    const Known *known;       // of the inputs, by position; or NULL

    // For code:
    uint32_t lanes;       // that are all treated alike; 0 if they are not, or there are none
    uint32_t slots;       // 0 for 1
    uint32_t float_bits;  // of the floats that it has; or 0
    bool is_scalable;     // whether its vectors are, in which case they are given at vscale 1
    const GArray *leaves; // of Leaf, the most useful first; or NULL
} SpaceOptions;

// The space in which to look for a match of `source`, which may call intrinsics. Returns the class
// of the result through `result`, and NULL or why there is no such space.
const char *space_spec_for(SpaceSpec *spec, ClassId *result, const Graph *graph, TermId source,
                           const SpaceOptions *options);
bool space_spec_equal(const SpaceSpec *a, const SpaceSpec *b);
// MAX_CLASSES if it has no such class.
ClassId spec_class_of(const SpaceSpec *spec, Type type);

static inline bool spec_is_for_code(const SpaceSpec *spec) {
    return spec->t_bits == 0;
}

// Reads a list such as "add,xor,icmp".
bool op_set_parse(const char *text, OpSet *ops, GError **error);
