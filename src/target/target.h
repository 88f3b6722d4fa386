// A machine, described by the records of its `.target` file. docs/targets.md gives the format.
#pragma once

#include "base/file.h"
#include "ir/syntax.h"

// Types that live in the same registers and so share instructions and a CPU feature.
typedef struct {
    const char *name;
    TypeList types;
    const char *features; // the beginnings of the names of those that it needs, between spaces
    uint32_t zero_cost;   // the instructions that it takes to have a constant at hand
    uint32_t constant_cost;
} RegisterClass;

// A machine instruction on lanes of type T, or an LLVM intrinsic that a spelling calls.
typedef struct {
    Signature signature;
    const RegisterClass *registers; // NULL for an intrinsic
    TypeList types;
    const char *syntax;
    uint32_t cost;
    Graph *graph;    // its inputs are the operands
    TermId meaning;  // in core operations
    TermId spelling; // the LLVM IR that selects to it; may call intrinsics
} Record;

typedef struct {
    const char *name;
    const char *triple; // NULL for the generic target, as are the rest
    const char *layout;
    const char *cpu;
    const char *features;
    bool has_packets;
    RegisterClass *classes;
    uint32_t class_count;
    Record *records;
    Callees callees; // the records' signatures
    Document *document;
} Target;

extern const EmbeddedFile TARGET_FILES[];

// The targets are loaded once and live as long as the process.
const Target *target_named(const char *name, GError **error);
// The generic target for an empty triple; NULL for an architecture that we do not describe.
const Target *target_for_triple(const char *triple);

static inline bool target_is_generic(const Target *target) {
    return target->triple == NULL;
}

Target *target_parse(const char *path, const char *text, GError **error);
void target_free(Target *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Target, target_free)

static inline bool record_exists_at(const Record *record, Type type) {
    return record->registers && type_list_has(&record->types, type);
}

const Record *target_record_named(const Target *target, const char *name);
const RegisterClass *target_class_of(const Target *target, Type type);
// Whether the class may be used under a feature string such as "+neon,-sve". The last mention wins.
bool class_is_enabled(const RegisterClass *registers, const char *features);

typedef enum {
    EXPAND_MEANING,  // core operations only
    EXPAND_SPELLING, // core operations and intrinsics
} Expansion;

// Copies `roots` to `to` with T as `t`, replacing the calls of records. Names are kept.
void target_expand(const Target *target, Expansion expansion, const Graph *from, Graph *to, Type t,
                   TermId *roots, size_t count);
