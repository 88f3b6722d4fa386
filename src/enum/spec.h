// Chooses the space for a source term, and describes it as plain data.
#pragma once

#include "enum/operator.h"
#include "target/target.h"

enum { MAX_INPUTS = 12, MAX_CONSTANTS = 24, MAX_CLASSES = 6, MAX_SEARCH_BITS = 64 };

typedef uint64_t OpSet; // bit `op` for each core operation

// What a term needs besides integers of type T and conditions.
typedef enum { REACH_FLOATS = 1, REACH_WIDE = 2, REACH_HALF = 4, REACH_ALL = 7 } Reach;

Reach reach_of(const Graph *graph, TermId root, Type t);

// A space, as plain data. Problems with equal spaces can share a bank of terms.
typedef struct {
    const Target *target;
    const char *features;
    uint64_t constants[MAX_CONSTANTS];
    OpSet ops;          // of the generic target
    Type register_type; // of a machine: the instructions are those that exist at this type
    Reach reach;
    Known input_known[MAX_INPUTS]; // which the tests keep to
    uint16_t input_flags[MAX_INPUTS];
    uint16_t input_positions[MAX_INPUTS];
    ClassId input_classes[MAX_INPUTS];
    ClassId constant_classes[MAX_CONSTANTS];
    uint8_t class_bits[MAX_CLASSES];
    uint8_t input_count;
    uint8_t constant_count;
    uint8_t underived_count; // the first constants, which a scalar operand may be
    uint8_t class_count;
    uint8_t t_bits; // what T stands for in a machine's instructions
    bool scalars_vary;
    bool shifts_by_constants;
    bool spans_class;
    ClassId arm_class; // of inputs that can only be selected between; MAX_CLASSES if none
    bool is_quick;     // whether to leave out terms that are constant on the tests
    SimdLevel simd;
} SpaceSpec;

typedef struct {
    const Target *target;
    const char *features;
    Type register_type;
    uint32_t t_bits;   // the width that stands for its lanes
    bool spans_class;  // whether to take the instructions of every type of its class
    bool scalars_vary; // whether any value may be an instruction's scalar operand
    OpSet ops;         // 0 for the usual ones and any that the source uses
    bool is_quick;     // gives up exhaustiveness for speed
    bool derives_constants;
    bool shifts_by_constants; // as any search does that is not quick
    const Known *known;       // of the inputs, by position; or NULL
    SimdLevel simd;
} SpaceOptions;

// The space in which to look for a match of `source`, a scalar term. Returns the class of the
// result through `result`, and NULL or why there is no such space.
const char *space_spec_for(SpaceSpec *spec, ClassId *result, const Graph *graph, TermId source,
                           const SpaceOptions *options);
bool space_spec_equal(const SpaceSpec *a, const SpaceSpec *b);
// Reads a list such as "add,xor,icmp".
bool op_set_parse(const char *text, OpSet *ops, GError **error);
