// A machine's registers, and the roles that its C calling convention gives them.
#pragma once

#include "target/target.h"

// An index among all of a machine's registers, its flags included.
typedef uint8_t Register;

enum { MAX_REGISTERS = 84, ZERO_REGISTER = MAX_REGISTERS, NO_REGISTER };

// Arguments and results travel in the first two. The last has the start and then the count of each
// hardware loop.
typedef enum { FILE_GENERAL, FILE_VECTOR, FILE_FLAGS, FILE_MASKS, FILE_LOOPS, FILE_COUNT } FileKind;

typedef struct {
    const char *letters; // each of which, with a number, names a register
    Register first;
    uint8_t count;
    Type type;
    uint8_t argument_count;
    uint8_t result_count;
    uint32_t preserved;       // a bit for each register that a function has to leave as it was
    uint32_t preserved_size;  // in its low bytes
    uint32_t preserved_whole; // the same, by one that takes or returns a scalable vector
} RegisterFile;

typedef struct {
    char letter; // of the operands that it may stand for
    const char *name;
    Register index;
} RegisterAlias;

typedef struct {
    const char *name;
    RegisterFile files[FILE_COUNT];
    uint32_t vector_size;         // of a fixed vector that fills a register
    uint32_t vscale;              // 0 if the registers are those of fixed vectors alone
    const char *scalable_forms;   // the name of the file that has them; or NULL
    const char *scalable_code;    // a pattern for their instructions
    const RegisterAlias *aliases; // ends with a null name
    Register stack_pointer;
    Register link;
    Register result_address; // of a result in memory
    uint32_t stack_alignment;
    const char
        *stacking_systems;      // a pattern for the triples that stack variable arguments; or NULL
    const char *vector_feature; // without which no vector travels in a vector register
    const char *float_feature;  // the same for floats; or NULL
    const char *other_vectors;  // the feature under which they are not as described; or NULL
    // The features that, with a number, reserve a general register or have a callee preserve it.
    const char *reserving_feature;
    const char *preserving_feature; // or NULL
    Register platform_register;
    const char *reserving_systems; // a pattern for the triples that reserve that one; or NULL
    bool protects_branches;
    uint16_t nans; // the flag that says which NaNs it makes
    // Whether floats and all vectors travel in vector registers, rather than only the long vectors.
    bool has_float_registers;
    // For the assembler:
    const char *all_features; // that any CPU may be given
    const char *newest_cpu;
    const char *newest_features;
    // A CPU and features that have nothing on; or NULL if a CPU's instructions cannot be turned
    // off.
    const char *bare_cpu;
    const char *bare_features;
    const char *streaming_safe; // a pattern for the vector instructions that streaming mode keeps
    // The address space that QEMU is to reserve, where its own choice is more than a cap may allow.
    const char *guest_space;
} Isa;

// NULL for the generic target.
const Isa *isa_of(const Target *target);
// With its scalable registers at that length, if it has any and `vscale` is not 0.
const Isa *isa_at_vscale(const Isa *isa, uint32_t vscale);

const RegisterFile *isa_file_of(const Isa *isa, Register index);
uint32_t isa_register_count(const Isa *isa);
char *isa_register_name(const Isa *isa, Register index);
// Reads a register that begins with `letter`, or an alias of one, and moves past it.
Register isa_scan_register(const Isa *isa, char letter, const char **text);
// NO_REGISTER if it is none.
Register isa_register_named(const Isa *isa, const char *name);

static inline Type isa_word(const Isa *isa) {
    return isa->files[FILE_GENERAL].type;
}

static inline uint32_t isa_widest_register(const Isa *isa) {
    return isa->files[FILE_VECTOR].type.lanes;
}
