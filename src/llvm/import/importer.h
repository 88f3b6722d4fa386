// What the parts of the importer share. After a refusal they go on with terms that mean nothing,
// until the instruction at hand is done.
#pragma once

#include "base/clock.h"
#include "ir/lemma.h"
#include "llvm/import/properties.h"
#include "llvm/internal.h"

enum { MAX_FIELDS = 32 };

#define FUNCTION_INDEX ((LLVMAttributeIndex)LLVMAttributeFunctionIndex)

// A value: one term or, for an aggregate, one for each of its scalars and vectors.
typedef struct {
    uint32_t count;
    TermId at[MAX_FIELDS];
    // Fields that one instruction made from one use of an operand are tied. A use of the whole sees
    // these terms, in which that operand is settled. The set has a bit for each such instruction.
    uint64_t ties;
    TermId tied[MAX_FIELDS];
} Fields;

// How control stands at a place in the function.
typedef struct {
    TermId is_reached;
    TermId call_count; // of the events before; in lockstep, the number of the last
    uint32_t fewest_calls;
    uint32_t most_calls;
} Place;

// A call of an unknown function, which machine code has to make too.
typedef struct {
    LLVMValueRef instruction;
    Place place;       // before it
    GArray *arguments; // of Fields
    TermId callee;     // its address, or NO_TERM if it is known by its name
    guint log_length;  // before it
} MadeCall;

// A pointer or a provenance that comes from outside the function.
typedef struct {
    TermId value;
    bool is_older; // than the call of the function
} Foreign;

typedef struct Pairing Pairing;

// What is known of the calls of both sides. Each is NULL until it is needed.
typedef struct {
    GHashTable *callees; // see callees.h
    GHashTable *callee_of_call;
    GHashTable *library;    // declarations, to what LLVM knows of them
    GHashTable *captures;   // pointers, to how they are captured
    GHashTable *facts;      // that the source has used of its events; see exposure.c
    GPtrArray *evaluations; // see pure.h
    GPtrArray *reaches;     // see reach.h
    GArray *blocks;         // of NamedValue: what the source allocates
} CallTables;

// What the target shares with the source, and is held against.
typedef struct {
    Pair *pair;
    Deadline deadline;
    uint32_t vscale; // if 0, scalable vectors are refused
    Paths paths;
    Pairing *pairing;                 // NULL unless the proof is in lockstep
    GHashTable *inputs;               // by key
    GHashTable *observations;         // by key, as indices
    GHashTable *licences[SIDE_COUNT]; // the rounding terms, to their flags that license rewrites
    CallTables calls;
    Function *functions[SIDE_COUNT];
    GArray *tagged; // the positions of the parameters that have tags; see basis.h
    LLVMModuleRef source_module;
    bool shows_frozen_aggregate; // in the source
    // For a search, which knows no settled terms, the machine whose intrinsics stay calls.
    const Target *machine;
    bool is_concrete; // whether no input is undef or poison, as none of machine code is

    // For memory.h:
    GHashTable *locations;    // of the results of getelementptr
    GByteArray *holds_choice; // by id, whether a term or any under it chooses
    GArray *objects;          // of NamedValue: their provenances
    GHashTable *fields;       // of those, by field_of's arguments
    GPtrArray *locals;
    GArray *foreign;
    GHashTable *globals; // their addresses, to the variables
    GHashTable *bounded; // the variables that `inrange` has been used on
    GArray *assumed;     // what holds of all objects
    GArray *stretches_read;
    GArray *stretches_written;
    GArray *stretches_aligned; // by the source
    const GArray *source_log;
    GStringChunk *names;
    bool writes_pointers;
    bool has_dynamic_allocas; // on either side
} Interface;

typedef struct {
    Interface *interface;
    Graph *graph;
    Side side;
    LLVMValueRef function;
    GHashTable *values; // to Fields
    GHashTable
        *choosers; // the terms that pick a result of their own, to their numbers of instances
    Place place;
    Program program;
    GArray *conditions;       // of Guarded: those of `program` and, of the source, its branches
    GPtrArray *askers;        // for each of the target's, the instruction that needs it, or NULL
    LLVMValueRef instruction; // that is being imported, or NULL
    TermId first_new;         // of its terms
    GString *trips;           // of the unrolled loops around it, as the end of a name
    GHashTable *trip_names;
    uint32_t loop;     // the number of the innermost that is cut, or 0
    bool has_licences; // whether an operation has reassoc or its kin
    uint32_t choice_count;
    bool repeats_choice; // whether two operations are equal but for what they choose
    bool joins_choices;  // whether such operations choose alike, as if they were one
    uint32_t event_count;
    uint32_t tie_count;
    uint64_t used_ties;
    TermId has_stopped; // in a call that does not return
    GHashTable *names;
    GArray *log;           // see memory.h
    GHashTable *regions;   // by their addresses
    GHashTable *passed_on; // the allocas whose addresses have been
    GPtrArray *blocks;     // the calls so far that give objects of their own
    GPtrArray *borrowed;   // the locals that only the call at hand gets
    uint64_t step_count;   // through the log

    // In a pair whose target is machine code, the source lists each MadeCall. The target imports
    // such a call again with the machine's own arguments, and gets the result as the callee gave
    // it.
    GArray *made_calls;
    const Fields *machine_arguments; // and after them the address that is called
} Importer;

// An attribute whose meaning is not modelled, but for the undefined behaviour of breaking it.
typedef struct {
    const char *name;
    uint64_t value;
    LLVMAttributeIndex index;
    bool licenses; // whether a compiler may change what a function shows on the strength of it
} Promise;

// ---- function.c

Interface interface_new(Pair *pair);
void interface_clear(Interface *interface);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Interface, interface_clear)
Importer importer_new(Interface *interface, Side side, Function *function);
void importer_clear(Importer *importer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Importer, importer_clear)

char *parameter_key(unsigned position, uint32_t field);
// One field of a parameter as the caller gives it, before any attribute applies.
TermId parameter_input(Importer *importer, unsigned position, uint32_t field, const Fields *shape);
// The result as the caller sees it.
Fields import_result(Importer *importer);
// The attributes that change the function's meaning or how it is called, as a list in words.
char *conventions_of(Importer *importer);
// These two take in all of a side. The second does nothing after a refusal.
void import_source(Importer *source, Importer *target);
void import_target(Importer *target);
// Once both sides are in: fills in the rest of the pair.
void import_finish(Importer *source, Importer *target);

// ---- importer.c

TermId refuse(Importer *importer, const char *format, ...) G_GNUC_PRINTF(2, 3);
void doubt(Importer *importer, const char *format, ...) G_GNUC_PRINTF(2, 3);
void doubt_attribute(Importer *importer, const char *name);
bool is_refused(const Importer *importer);

// Refuses a pair that has taken too much time or room.
void check_effort(Importer *importer);

// Whether there is a target, and it is no machine code.
static inline bool is_pair_of_ir(const Importer *importer) {
    return importer->interface->functions[SIDE_TARGET] && !importer->interface->is_concrete;
}

// The condition of being reached, and one that agrees with `path` here.
Path here(const Importer *importer);
Path given_here(const Importer *importer, Path path);

// Logic that leaves out what is constant.
TermId truth(const Importer *importer, bool value);
TermId when(const Importer *importer, TermId condition, TermId if_true, TermId if_false);
TermId either_of(const Importer *importer, TermId a, TermId b);
TermId negation(const Importer *importer, TermId condition);
// Zero in each lane that is poison.
TermId or_zero(const Importer *importer, TermId value);

static inline Fields one_field(TermId term) {
    return (Fields){.count = 1, .at = {term}};
}

// Behaviour is undefined if control gets here and a lane of `condition` is not true.
void require(Importer *importer, TermId condition);
// Whether it is plain to see that the value is neither undef nor poison.
bool is_settled(const Importer *importer, TermId value);
// The value, which must be neither undef nor poison, as all its users see it.
TermId require_settled(Importer *importer, TermId value);
// Like graph_add, but a term that picks its result picks apart from all others in the function.
TermId add_term(Importer *importer, Term term);

// One use of a value that may be undef, which all its users share.
static inline TermId used_once(Importer *importer, TermId value) {
    const Type type = graph_type(importer->graph, value);
    return add_term(importer,
                    (Term){.op = OP_SETTLE, .type = type, .arity = 1, .operands = {value}});
}

// Keeps this side's own terms from being taken for that one.
void reserve_instance(Importer *importer, TermId chooser);
// The cut loop in each trip of which it chooses anew, or 0.
uint32_t loop_of_choice(const Importer *importer, TermId chooser);

// The input that both sides know by `key`. It is shown as `name`.
TermId shared_input(Importer *importer, const char *key, const char *name, Type type,
                    uint16_t flags);
// Has the caller see `value` under `key` where `condition` holds. Elsewhere it sees zero.
void observe(Importer *importer, const char *key, const char *label, TermId condition,
             TermId value);

// ---- value.c

Type import_type(Importer *importer, LLVMTypeRef llvm);
// A value of `type` that has this leaf in every field.
Fields fields_filled(Importer *importer, LLVMTypeRef type, Op leaf);
Fields import_fields(Importer *importer, LLVMValueRef value);
TermId import_operand(Importer *importer, LLVMValueRef user, unsigned position);
TermId address_of(Importer *importer, TermId pointer);

// ---- aggregate.c

// Marks the fields as tied, and returns a use of `operand` for their `tied` terms to share.
TermId tie_operand(Importer *importer, Fields *fields, TermId operand);
Fields fields_when(const Importer *importer, TermId condition, Fields if_true, Fields if_false);
// One use of all the fields together, which `is_observed` if the caller or a callee sees it.
Fields use_whole(Importer *importer, Fields value, bool is_observed);
Fields import_field_access(Importer *importer, LLVMValueRef instruction, bool inserts);
Fields import_select(Importer *importer, LLVMValueRef select);
Fields import_freeze(Importer *importer, LLVMValueRef freeze);

// ---- fast_math.c

// Applies the instruction's fast-math flags to a value that it only passes on.
Fields apply_fast_math(Importer *importer, LLVMValueRef instruction, Fields value);
// Refuses a function that flushes them.
void check_denormals(Importer *importer);
// Adds the term under the instruction's fast-math flags.
TermId add_operation(Importer *importer, LLVMValueRef instruction, Term term);
// Whether the source's term may replace the target's, as far as their own flags go.
bool takes_no_more_licence(Importer *importer, TermId source, TermId target);
// Once both sides are in: refuses a target that has more licence to approximate than the source.
void check_licences(Importer *importer);

// ---- attributes.c

// `holder` is a function or a call.
LLVMAttributeRef attribute_at(LLVMValueRef holder, LLVMAttributeIndex index, const char *name);
// As the IR has it, for one whose argument the C API cannot read.
char *attribute_text(LLVMAttributeRef attribute, LLVMTypeRef type);

typedef struct {
    int64_t start;
    int64_t end;
} ByteRange;

// An array of ByteRange: the offsets that `initializes` names, if it is there.
GArray *initialized_ranges(LLVMValueRef holder, LLVMAttributeIndex index);
// Whether that attribute, or one that implies it, is there.
bool is_noundef_at(LLVMValueRef holder, LLVMAttributeIndex index);
bool is_uncaptured_at(LLVMValueRef holder, LLVMAttributeIndex index);
// The size of the type that an attribute such as `byval` has. False if that is not fixed.
bool pointee_size(LLVMValueRef holder, LLVMAttributeRef attribute, uint64_t *size);
// The bytes that this attribute, if it is there, makes dereferenceable.
uint64_t dereferenceable_size(LLVMValueRef holder, LLVMAttributeIndex index, const char *name);
// The same for all of a parameter's that rule out null.
uint64_t parameter_dereferenceable_size(Function *function, unsigned position);
// Applies the attributes that `holder`, and `callee` unless it is NULL, have for a value.
Fields apply_attributes(Importer *importer, LLVMValueRef holder, LLVMValueRef callee,
                        LLVMAttributeIndex index, Fields value);
TermId apply_load_metadata(Importer *importer, LLVMValueRef load, TermId value);

// ---- marks.c

// Refuses what the table does, of a function, a variable or an instruction.
void check_properties(Importer *importer, LLVMValueRef holder);
// Appends a Promise for each attribute that is one.
void list_promises(LLVMValueRef holder, LLVMAttributeIndex index, GArray *promises);
// All of a function or a variable that the two sides have to agree on, as a list in words.
char *settings_of(Importer *importer, LLVMValueRef global);
// Appends the same for a call and its callee, which it also checks.
void print_call_conventions(Importer *importer, LLVMValueRef call, GString *abi, GString *others);

// ---- operation.c

// Any instruction but a phi or a terminator.
Fields import_instruction(Importer *importer, LLVMValueRef instruction);
TermId import_expression(Importer *importer, LLVMValueRef constant);
TermId refuse_instruction(Importer *importer, LLVMValueRef instruction);

// ---- machine.c

bool is_machine_call(LLVMValueRef call);
TermId import_machine_call(Importer *importer, LLVMValueRef call, const TermId *arguments);

// ---- intrinsic.c, call.c

void call_tables_clear(CallTables *tables);
// Whether it calls an intrinsic that is not taken for an unknown function with effects.
bool intrinsic_is_modelled(LLVMValueRef call);
// False if the callee is to be taken for an unknown function.
bool import_intrinsic(Importer *importer, LLVMValueRef call, Fields *result);
Fields import_call(Importer *importer, LLVMValueRef instruction);
// Behaviour is undefined if the promise is broken, which neither side has a say in.
void require_promise(Importer *importer, const Promise *promise);

// An event among the calls, which shows the pointer and `shown`. A load is given its `type`.
TermId import_volatile(Importer *importer, TermId pointer, TermId shown, const Type *type);

// ---- The files behind memory.h

TermId import_gep(Importer *importer, LLVMValueRef gep);
TermId import_alloca(Importer *importer, LLVMValueRef alloca);
TermId import_global(Importer *importer, LLVMValueRef global);
// Its address alone, with nothing said of its object.
TermId function_address(Importer *importer, LLVMValueRef function);
// Once both sides are in: says which of the globals are objects of their own.
void assume_globals_apart(Importer *importer);
void assume_locals_apart(Importer *importer);
// False unless the instruction is one of those that access memory.
bool import_access(Importer *importer, LLVMValueRef instruction, Fields *result);
void require_readable(Importer *importer, TermId pointer, uint64_t size, bool may_be_null);
// A call sees all memory that can be reached, and may change it.
void log_call(Importer *importer, uint32_t number, TermId is_made, bool may_free);
// Once both sides are in: has callees and the caller see each byte that either side writes.
void observe_memory(Importer *source, Importer *target);

// ---- flow.c

// Imports the blocks, and returns what the function does.
Fields import_body(Importer *importer);

// ---- names.c

// The name, or the number, that the text of the function gives to each of its values.
GHashTable *value_names(LLVMValueRef function);
// Any value's, for a message.
const char *name_of(const Importer *importer, LLVMValueRef value);
// From here on it is called by the trip at hand.
void name_by_trip(Importer *importer, LLVMValueRef instruction);
// Such as "the store to %p", with the trip at hand.
char *instruction_label(const Importer *importer, LLVMValueRef instruction);
char *field_name(const char *name, uint32_t field, uint32_t count);
