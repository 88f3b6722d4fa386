// A machine, described by the records of its `.target` file. docs/targets.md gives the format.
#pragma once

#include "base/file.h"
#include "ir/syntax.h"

enum { MAX_UNITS = 4 };

// A kind of execution unit. The first of a class stands for all of them together.
typedef struct {
    const char *name;
    uint32_t count;
} Unit;

enum { WIDTH_COUNT = 4 }; // lanes of 8, 16, 32 and 64 bits

static inline uint32_t width_index(Type type) {
    return (uint32_t)g_bit_nth_lsf(type.bits / 8U, -1);
}

// How assembly writes a register. In each pattern `%` is its number, `#` the number of its lanes
// and `*` their letter. A pattern is NULL if the class has no such register.
typedef struct {
    const char *letters[WIDTH_COUNT];
    const char *vector;
    const char *single;    // of one lane
    const char *pair;      // without one, a value of several registers is a list
    const char *condition; // or "mask", for lanes of zeros and of ones
} Notation;

// Types that live in the same registers and so share instructions and a CPU feature. Classes of
// one name are modes of one register file, and code costs the same in each.
typedef struct {
    const char *name;
    TypeList types;
    const char *features; // those that it needs, between spaces
    const char *implied;  // as -mattr gives them: what a run at its types takes the CPU to have
    uint32_t zero_cost;   // the instructions that it takes to have a constant at hand
    uint32_t constant_cost;
    const char *suffix;   // of the names of its intrinsics
    const char *typecast; // if its intrinsics work on words, the one that widens a predicate
    Unit units[MAX_UNITS];
    uint32_t most_fields; // that one load or store can deal out or interleave
    Notation notation;
} RegisterClass;

// A machine instruction on lanes of type T.
typedef struct {
    Signature signature;
    TypeList types;
    const char *operand_names[MAX_OPERANDS];
    const char *syntax;                // empty if it is no instruction of its own
    const char *syntaxes[WIDTH_COUNT]; // the same, or what takes its place at a width of lane
    const char *selects;    // other assembly that the back end may choose for it; or empty
    const char *definition; // the lines of its operands and meaning, as they are written
    uint32_t cost;
    uint8_t unit;                        // of its class, that it runs on
    uint8_t turns;                       // for which it keeps that unit busy
    const char *features[WIDTH_COUNT];   // that it needs besides those of its class
    const char *intrinsics[WIDTH_COUNT]; // that perform it, without the suffix; or NULL
    const char *access;      // the intrinsic of a store, whose first operand is `%mem`; or NULL
    const char *sticky_flag; // the status flag that it may set; or NULL
    uint8_t overloads; // how many types the intrinsic's name has: its result's, then its operands'
    uint8_t first_overload; // how many of those it passes over
    bool has_words;         // whether the intrinsic takes words and predicates of bytes
    bool repeats_scalar;    // whether a scalar operand is a word of lanes, rather than one lane
    bool splats_scalar;     // whether the intrinsic takes it as it does the other operands
    uint8_t field_bits;     // of the lanes of that word, if they are narrower than the operand's
    uint8_t halves; // a bit for each operand that is taken as two registers, the high one first
    bool deals; // whether a W operand or result is held as its even lanes, and then its odd ones
    bool passes_scalars; // whether its spelling only hands them to records that take splats
    bool is_lanewise;
    uint16_t parts[2];   // the records that do its even lanes and its odd ones; or 0 for none
    Graph *graph;        // its inputs are the operands
    TermId meaning;      // in core operations
    TermId precondition; // on its immediates; or NO_TERM
    TermId spelling; // the IR that selects to it, which may call others; NO_TERM for its intrinsic,
                     // or its parts
} Record;

typedef struct Target {
    const char *name;
    const char *triple; // NULL for the generic target, as are the rest
    const char *cpu;
    const char *features;
    const char *models; // for llvm-mca: CPUs, each with the features that it is for
    bool has_packets;
    RegisterClass *classes;
    uint32_t class_count;
    Record *records;
    Callees callees; // the records' signatures
    Document *document;
    const struct Target *base; // if a user's file adds to one: its classes and first records
} Target;

enum { MAX_TARGETS = 8 };

// The machines of src/target, ending with NULL. Their graphs can only be read.
extern const Target *TARGETS[];

// Puts `extended` in the place of its base for the rest of the run. Nothing may have used that yet.
void targets_replace(const Target *extended);

const Target *target_named(const char *name, GError **error);
// The generic target for an empty triple; NULL for an architecture that we do not describe.
const Target *target_for_triple(const char *triple);

static inline bool target_is_generic(const Target *target) {
    return target->triple == NULL;
}

Target *target_parse(const char *path, const char *text, GError **error);
// Reads a user's file of records, which names one of `bases` as its target.
Target *target_parse_additions(const Target *const *bases, const char *path, const GString *text,
                               GError **error);
void target_free(Target *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Target, target_free)

// The number of the records that it has from its base.
static inline uint32_t target_inherited_count(const Target *target) {
    return target->base ? target->base->callees.count : 0;
}

const Record *target_record_named(const Target *target, const char *name);
const RegisterClass *target_class_of(const Target *target, Type type);
// The first class of vectors of that kind, TYPE_INT or TYPE_SCALABLE; or NULL. With `features`, it
// has to be enabled by those.
const RegisterClass *target_vector_class(const Target *target, TypeKind kind, const char *features);
// The size of one register, in bits. Of a scalable one, that for each vscale.
uint32_t class_register_bits(const RegisterClass *registers);

static inline const Record *target_callee(const Target *target, const Term *call) {
    return &target->records[term_call(call).record];
}

static inline bool record_exists_at(const Record *record, Type type) {
    return type_list_has(&record->types, type);
}

static inline bool record_takes_scalar(const Record *record, uint32_t position) {
    return record->signature.immediates >> position & 1;
}

static inline bool record_takes_halves(const Record *record, uint32_t position) {
    return record->halves >> position & 1;
}

static inline bool record_has_parts(const Record *record) {
    return record->parts[1] != 0;
}

static inline bool record_is_scalable(const Record *record) {
    return type_is_scalable(record->types.types[0]);
}

// Whether it holds that operand or, past the last, its result with even and odd lanes apart.
bool record_deals_at(const Record *record, uint32_t position);
// Whether its `Pre` asks something of that operand.
bool record_constrains(const Record *record, uint32_t position);
// Whether its meaning is that one operation, on its operands in any order.
bool record_is_just(const Record *record, Op op);
// Whether any of its instructions on vectors like `t`, fixed or scalable, keeps even and odd lanes
// apart.
bool target_deals(const Target *target, Type t);
// The core operation that the record applies to its operands in order, or OP_NONE.
Op record_plain_op(const Record *record);
// Whether each lane follows from the same lane of the operands, and from its own number.
bool record_knows_only_its_lane(const Record *record);
// Whether it works on each lane or pair of lanes alike, as rules do.
bool record_fits_any_length(const Record *record);
// Whether its scalar operand may be a value that is only known at run time.
bool record_takes_splat(const Record *record);
// Whether some shift below `root` is by a constant that makes it poison.
bool graph_shifts_too_far(const Graph *graph, TermId root);
// Whether the machine can encode these values of its scalar operands, and the meaning covers them.
// `values` is indexed by position.
bool record_accepts(const Record *record, Type t, const Bits *values);
// Whether its meaning names this operand more than once, where the machine reads it once.
bool record_rereads(const Record *record, uint32_t position);

// Whether each of `names`, which stand between spaces, is in a complete list such as
// "+fp-armv8,+neon". The next two take such a list too.
bool features_have(const char *enabled, const char *names);
bool class_is_enabled(const RegisterClass *registers, const char *features);
// Our own feature, of a function in which no instruction may set a sticky flag.
#define FEATURE_KEEPS_FLAGS "keeps-flags"
bool record_is_enabled(const Target *target, const Record *record, Type type, const char *features);

typedef enum {
    EXPAND_MEANING,        // core operations only
    EXPAND_SOURCE,         // the same, but with no more behaviours on undef than the machine has
    EXPAND_REPLACEMENT,    // as a source for the lane-wise records that have spellings of their own
    EXPAND_SPELLING,       // core operations and intrinsics
    EXPAND_DEALT_SPELLING, // the same, but each W of a record that deals is as the machine holds it
} Expansion;

// Copies `roots` to `to` with T as `t`, replacing the calls of records. Names are kept.
void target_expand(const Target *target, Expansion expansion, const Graph *from, Graph *to, Type t,
                   TermId *roots, size_t count);
