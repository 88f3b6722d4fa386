// Memory, for the importer. docs/memory.md states the model.
//
// A function's stores and calls make one log, in which each entry holds under the condition of
// being reached. A load is the log laid over the bytes that were there before. Those are inputs: a
// vector for each stretch that is read, where the first to be read hides any that overlap it.
//
// An address that is accessed is neither undef nor poison, so one reading of it, its anchor, stands
// for all. Two addresses with the same base are then a known distance apart.
#pragma once

#include "ir/bytes.h"
#include "llvm/access.h"
#include "llvm/import/importer.h"
#include "llvm/import_code.h"

typedef struct {
    TermId root; // the pointer that it was computed from, and whose provenance it has
    TermId base; // anchored; NO_TERM if the address depends on a choice
    uint64_t offset;
    uint64_t zeros; // the low bits of the base that are known to be clear
} Location;

typedef struct {
    TermId start;
    TermId size;
    TermId is_dead;
    TermId is_constant;
} Object;

// What is known of each byte. The provenance of a byte that is no part of a pointer is poison.
typedef enum { PLANE_DATA, PLANE_WRITTEN, PLANE_PROVENANCE, PLANE_COUNT } Plane;

// Memory that no other pointer reaches or can change: an alloca, or a constant.
typedef struct {
    LLVMValueRef constant; // NULL for an alloca
    uint64_t size;
} Region;

// An alloca of the source and its counterpart in the target, which are at one address.
typedef struct {
    LLVMValueRef allocas[SIDE_COUNT]; // either may be NULL
    uint64_t size;
    uint64_t alignment;
    bool is_region;
    TermId root; // NO_TERM until it is imported
    // As of now, on each side:
    Path is_dead[SIDE_COUNT];
    Path has_escaped[SIDE_COUNT];
    GHashTable *hidden; // the number of an event to the path on which that cannot reach it
    GHashTable *alive_with[SIDE_COUNT]; // the others that are alive at the same time
} Local;

typedef struct Reach Reach;

// The objects that a call frees.
typedef struct {
    GArray *provenances;
    enum { FREES_THEM, FREES_ONLY_THEM, FREES_MOSTLY_THEM } rule;
} Freeing;

// One access or, if it has a number, a call or a loop.
typedef struct {
    Location at;
    uint32_t size;
    TermId lanes_on; // for each byte
    TermId enabled;  // the same, where it is reached. A scalar for a call
    TermId is_reached;
    Path path; // that as a diagram
    TermId planes[PLANE_COUNT];
    LLVMValueRef origin; // the one value that its pointer may come from, or NULL
    guint stretch;       // one more than its place among those that are written, or 0
    bool has_value;
    TermId value; // that is stored whole
    guint joined; // one more than the place in the log of a store that takes it in, or 0

    // A range has any length, and the rest of its entry is about its first byte.
    bool is_range;
    bool resets;      // whether it makes a local undef, which is no access and has no size
    bool only_claims; // whether its bytes count as written, and stay as they are
    TermId length;
    guint copied; // one more than the place in the log of the read that it copies, or 0

    bool writes;
    bool is_masked;
    bool is_predicated; // as an HVX store is, which needs its page even with no lane on
    LLVMValueRef tag;
    LLVMValueRef struct_tag;
    LLVMValueRef noalias; // the parameter with that attribute on which it is based, or NULL
    bool may_be_noalias;  // whether only its tags tell; see basis.h
    TermId unreadable;    // for each byte, whether an attribute makes it poison; or 0
    const char *name;
    uint32_t number;
    bool may_free;
    const Freeing *freeing; // NULL if it may free any object
    const Reach *reach;     // of a call, or NULL
    bool is_loop;
    bool has_events;           // in any trip
    const GArray *loop_writes; // of Entry
} Entry;

// What an instruction asks for.
typedef struct {
    LLVMValueRef instruction; // NULL for one of machine code, which has a name instead
    const char *name;
    LLVMValueRef pointer;
    TermId address; // the pointer's term, with any attributes applied
    uint32_t size;
    TermId mask; // for each lane; NO_TERM for all
    uint64_t alignment;
    bool rounds_down; // whether the address is made aligned, rather than required to be
    bool is_volatile;
    bool is_callers; // whether it is made before the call that asks for it
    bool is_range;   // of `length` bytes, though its size is 1
    TermId length;
    // Of machine code: the aligned vector, if any, within which it may read what the source does
    // not.
    uint32_t stray_size;
    bool strays_by_mask; // whether it then has to hold a byte that the source has enabled
} Request;

// ---- pointer.c

Type address_type(const Importer *importer);
// NO_TERM if the value depends on a choice. Poison stays poison.
TermId anchored(Importer *importer, TermId value);
Location locate(Importer *importer, TermId pointer);
TermId distance_from(Importer *importer, Location from, Location to);
TermId pointer_from(Importer *importer, TermId address, TermId provenance);
TermId provenance_of(Importer *importer, TermId pointer);
// As a getelementptr without flags does.
TermId pointer_moved(Importer *importer, TermId pointer, TermId offset);
// As one with `inbounds` does.
TermId pointer_past(Importer *importer, TermId pointer, uint32_t size, const char *name);

// ---- object.c

// `name` is the pointer's. Whether it is dead is as of now.
Object object_at(Importer *importer, Location at, const char *name);
// Whether every object is live, can be written, and is just that stretch.
TermId objects_are_at(Importer *importer, uint64_t start, uint64_t size);
// NULL for memory that any pointer may reach.
Region *region_at(const Importer *importer, Location at);
// For each byte, whether it is in the object.
TermId bytes_inside(Importer *importer, Object object, Location at, uint32_t size);
// Whether so many bytes are, given that the first is.
TermId has_room(const Importer *importer, Object object, Location at, TermId length);
// Leaves to doubt any counterexample that does not meet `condition`.
void suppose(Importer *importer, TermId condition, const char *reason);

// ---- log.c

TermId all_of(const Importer *importer, uint32_t size, bool value);
// Whether it is plain to see that the one spans all bytes of the other.
bool entry_holds(const Importer *importer, const Entry *whole, const Entry *part);
// `below`, with `bytes` in it where the access `above` is enabled and meets `read`.
TermId lay_over(Importer *importer, TermId below, const Entry *read, const Entry *above,
                TermId bytes);
// Of two origins. Each access keeps to the object of its pointer.
bool are_other_objects(const Importer *importer, LLVMValueRef a, LLVMValueRef b);
// In lockstep, the target's access widened to one of the source that spans it, so that the two
// have their terms in common. Any other stays as it is.
Entry as_in_source(Importer *importer, const Entry *access);
// Those of the `bytes` of the whole that are of the part.
TermId part_of_bytes(Importer *importer, const Entry *part, const Entry *whole, TermId bytes);
// What the entries before `end` leave, on the path that is `known`.
TermId read_before(Importer *importer, const Entry *read, Plane plane, guint end, Path known);
TermId access_read(Importer *importer, const Entry *access, Plane plane);
// The value of this type that is sure to have been stored there last, or NO_TERM.
TermId access_forwarded(Importer *importer, const Entry *access, Type type);
// For each byte, whether it is of a local that this event, or with 0 the caller, cannot reach.
TermId bytes_hidden(Importer *importer, const Entry *read, uint32_t number, Path known);
// What the caller left there.
TermId stretch_on_entry(Importer *importer, const Entry *stretch);
// With NO_TERM for the provenance of bytes that have none.
void access_write(Importer *importer, Entry access, TermId bytes, TermId provenance);

// Sets so many bytes to `byte`, a vector of one, or with NO_TERM makes them undef. It is the work
// of a callee, and is held to nothing. `pointer` is the value that they are reached by.
void log_fill(Importer *importer, Location at, LLVMValueRef pointer, TermId length, TermId byte);
void log_reset(Importer *importer, Location at, uint64_t size, LLVMValueRef alloca);
// The trips so far may have changed what those `writes` may, and with events whatever a call can.
// With no `writes`, they may have changed anything.
void log_loop(Importer *importer, uint32_t number, const GArray *writes, bool has_events);

// ---- joins.c

// Called after each store.
void join_stores_as_in_source(Importer *importer);

// ---- shown.c

// The place among the pair's observations of what the caller finds in that written stretch.
guint stretch_observation(const Interface *interface, guint index);

// ---- bounds.c

// The one value that the pointer may come from, or NULL.
LLVMValueRef origin_of(LLVMValueRef pointer);
// Requires all that the access needs to be defined.
Entry access_begin(Importer *importer, const Request *request, bool writes);
// For each byte, whether the source accesses it. Lanes that are off count in an access that keeps
// within an aligned vector of that size, if it is not 0. One that spans two vectors may be masked
// just because the second is not mapped.
TermId bytes_shared(Importer *importer, const Entry *stretch, uint32_t vector_size);
// Whether a predicated store of the target has a lane on, or else is known not to fault.
TermId page_is_writable(Importer *importer, const Entry *store, Straying straying);
// Where the two share an enabled byte, behaviour is undefined, unless `is_excused`.
void require_apart(Importer *importer, const Entry *a, const Entry *b, TermId is_excused);

// ---- limits.c

// Holds the access to the function's attributes and to its tag. Sets the entry's `tag` and
// `noalias`.
void check_limits(Importer *importer, const Request *request, Entry *access);
// Refuses a promise that a call of an intrinsic adds to those of its declaration.
void check_call_promises(Importer *importer, LLVMValueRef call);
// Whether an attribute lets it read those bytes throughout the function.
bool is_always_readable(Importer *importer, const Entry *access);
bool function_makes_calls(LLVMValueRef function);
bool entries_are_apart(const Entry *a, const Entry *b);

// ---- tags.c

// Sets the entry's tags, and holds the fields of a !tbaa.struct apart from the accesses before.
void check_tags(Importer *importer, LLVMValueRef instruction, Entry *access);

// ---- access.c

// Of the instruction's pointer operand at this position.
Request request_at(Importer *importer, LLVMValueRef instruction, unsigned position, uint32_t size);
Request request_for(Importer *importer, LLVMValueRef instruction, unsigned position, Type type);
TermId import_argument(Importer *importer, LLVMValueRef instruction, unsigned position);
TermId import_mask(Importer *importer, LLVMValueRef call, unsigned position);
TermId load_value(Importer *importer, const Request *request, Type type);
void store_value(Importer *importer, const Request *request, TermId value);

// ---- moves.c, locals.c, stack.c

// NULL for any other value, and for an alloca that may be made more than once or of any size.
Local *local_of(const Importer *importer, LLVMValueRef alloca);
Local *local_at(const Importer *importer, TermId root);
// Whether the location is in a local of this side that is `is_dead` now, or in any.
TermId is_in_local(Importer *importer, Location at, bool is_dead);

// The same request, for so many bytes.
Request request_of_length(Importer *importer, Request request, TermId length);
// With `are_apart` as memcpy, and else as memmove.
void copy_block(Importer *importer, const Request *to, const Request *from, bool are_apart);
void import_block_move(Importer *importer, LLVMValueRef call, const char *name);
void import_lifetime(Importer *importer, LLVMValueRef call, bool ends);
// An alloca that is no local, `llvm.stacksave` or `llvm.stackrestore`.
Fields import_stack_event(Importer *importer, LLVMValueRef instruction);

// ---- gather.c, structured.c

// llvm.masked.gather, scatter, expandload and compressstore.
bool import_sparse_access(Importer *importer, LLVMValueRef call, Fields *result);
// NEON's loads and stores of several registers, and HVX's predicated stores.
bool import_machine_access(Importer *importer, LLVMValueRef call, Fields *result);
