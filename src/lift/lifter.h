// What the parts of the lifter share. After a refusal they go on with terms that mean nothing,
// until the packet at hand is done.
#pragma once

#include "ir/pieces.h"
#include "ir/sample.h"
#include "ir/sum.h"
#include "lift/forms.h"
#include "lift/lift.h"

typedef struct {
    Path path;       // by which control gets here
    Path after_pacm; // by which it comes straight from that instruction
    CallCount calls;
    TermId registers[MAX_REGISTERS];
} State;

typedef struct {
    Lifted *lifted;
    Graph *graph;
    const Forms *forms;
    const Listing *listing;
    World world;
    Paths paths;      // the world's
    Path path;        // of the packet or the routine at hand
    GPtrArray *areas; // see areas.c
    GArray *spills;
    GArray *dispatches;
    GArray *sites; // see slots.c
    Sampler *sampler;
    GArray *signed_addresses; // see protection.c
    GHashTable *packet_addresses;
    Path authenticated;
} Lifter;

// Behaviour is undefined if control takes this path.
static inline void forbid(Lifter *lifter, Path path) {
    Ending *ending = &lifter->lifted->ending;
    ending->is_undefined = path_or(&lifter->paths, ending->is_undefined, path);
}

// ---- lifter.c

// Adds a Violation, unless control cannot take this path.
void violate(Lifter *lifter, Path path, const char *format, ...) G_GNUC_PRINTF(3, 4);
// The two are as the world restates them on the path at hand.
TermId restated(const Lifter *lifter, TermId value);
Path restated_path(const Lifter *lifter, TermId condition);
// An unknown, which is the same each time. With NULL, that of the global offset table.
TermId packet_address(Lifter *lifter, const Packet *packet);

// ---- protection.c

void protection_begin(Lifter *lifter);
void protection_end(Lifter *lifter);
// The link register as that instruction signs or authenticates it. `pc` is the second modifier that
// it names, or NO_TERM.
TermId protect_link(Lifter *lifter, const State *state, const Packet *packet, Roles roles,
                    TermId pc);
// These hold the code to the function's Protection.
void check_landing_pad(Lifter *lifter, const Packet *first);
void check_stored(Lifter *lifter, Path path, TermId value);
// Whether it is the return address, signed or not.
bool is_return_address(const Lifter *lifter, TermId address);
void check_return(Lifter *lifter, Path path, TermId address);

// ---- areas.c

typedef enum { AREA_STACK, AREA_POOL, AREA_RESULTS, AREA_MERGED } AreaKind;

// One on the stack starts at the stack pointer on entry, or at one that the code has aligned.
typedef struct {
    AreaKind kind;
    TermId start;
    uint32_t alignment;
    const Datum *datum; // of a pool
    const char *symbol; // of merged variables
    int64_t least;      // its distance from the stack pointer on entry
    int64_t most;
    uint32_t number; // among those on the stack
} Area;

typedef struct {
    const Area *area; // NULL for memory of the world
    int64_t offset;
    bool is_exact; // whether that is all of the offset
} Place;

static inline Place place_moved(Place at, int64_t distance) {
    at.offset += distance;
    return at;
}

static inline bool place_is_on_stack(Place at) {
    return at.area && at.area->kind == AREA_STACK;
}

static inline bool is_at_or_above(Place a, Place b) {
    return a.area == b.area ? a.offset >= b.offset
                            : a.area->least + a.offset >= b.area->most + b.offset;
}

Place locate_place(const Lifter *lifter, TermId address);
// Whether the address, or any that it is a choice of, is in an area.
bool may_be_own(const Lifter *lifter, TermId address);
// How far the address is past that place.
Sum depth_in(Lifter *lifter, TermId address, Place start);
// The same address, for memory that is at `start` in its area and at `in_world` for the world.
TermId rebased(Lifter *lifter, TermId address, Place start, TermId in_world);
void areas_begin(Lifter *lifter);
void areas_end(Lifter *lifter);
TermId symbol_address(Lifter *lifter, const char *symbol);
// These add a scalar term in the form in which an address is recognized.
TermId add_constant(Graph *graph, TermId value, Bits constant);
TermId add_address_step(Lifter *lifter, Term term);
// As a World's `access`.
TermId access_memory(Lifter *lifter, const MachineAccess *access, TermId stored);
// Refuses a stack pointer that is not aligned, or not known.
void check_stack_pointer(Lifter *lifter, TermId pointer);
// Whether `address` is not on the stack, or is known to be at or above that stack pointer.
bool is_allocated(Lifter *lifter, TermId address, TermId pointer);
// As access_memory, for a callee that is entered in this state.
TermId access_in_call(Lifter *lifter, const State *state, Extent extent, TermId stored);

// What lies below that stack pointer is lost, as a signal may overwrite it. It has been checked.
void release_below(Lifter *lifter, TermId pointer, Path path);
// Whether the two plainly share no byte.
bool are_apart(const Lifter *lifter, const MachineAccess *a, const MachineAccess *b);

// ---- slots.c

void slots_begin(Lifter *lifter);
void slots_end(Lifter *lifter);
// For an area of the stack that has just been met.
void open_slots(Lifter *lifter, const Area *area);
// The code passes `address` where the source passes `meant`, which may be in a local.
void note_passed_address(Lifter *lifter, TermId address, TermId meant);
// For an access to the stack whose place or length varies: its address in the world, or NO_TERM.
TermId address_in_slot(Lifter *lifter, TermId address);
// The start of the slot that such an access keeps within.
Place lowest_place(const Lifter *lifter, TermId address);
// How many of these bytes are all in one slot, or all in none. `in_slot` is NO_TERM in that case,
// and else their address in the world.
uint32_t leading_bytes(Lifter *lifter, Place at, uint32_t size, TermId *in_slot);
void note_stack_pointer(Lifter *lifter, Place pointer, Path path);
// Any pointer of the world may lead into a slot, so these refuse an access or a call without it.
void check_slots_kept(Lifter *lifter, Path path);
void check_slots_allocated(Lifter *lifter, const State *state);

// ---- packet.c

typedef struct {
    Path path;
    const char *label; // NULL for a jump to a register
    TermId address;    // in that register
    bool is_call;
} Jump;

// One packet while it runs.
typedef struct Issue Issue;

// Appends its jumps, and leaves `state` on the path that takes none.
void run_packet(Lifter *lifter, const Packet *packet, Match *const *matches, State *state,
                GArray *jumps);

// What an instruction can do to the packet that it is in.
TermId issue_read(Issue *issue, Register index, bool is_new);
// `is_main` for the instruction's own result, rather than an address that it advances.
void issue_write(Issue *issue, Register index, TermId value, bool is_main);
// These hold for all that the instruction does afterwards.
void issue_guard(Issue *issue, TermId condition);
TermId issue_load(Issue *issue, MachineAccess access);
void issue_store(Issue *issue, MachineAccess access, TermId value);
TermId issue_protect(Issue *issue, TermId pc);
void issue_jump(Issue *issue, const char *label, TermId address);

// ---- tables.c

// A load from a jump table.
typedef struct {
    const JumpTable *table;
    TermId entry;
    TermId offset;
    Path path;
} Dispatch;

// NULL if the instruction names none.
const JumpTable *table_named_by(const Lifter *lifter, const Match *match);
TermId load_from_table(Lifter *lifter, const Area *area, const MachineAccess *access);
// The Jumps to labels that this one to a register comes to. NULL unless it is through that table.
GArray *jumps_through(Lifter *lifter, const JumpTable *table, const Jump *jump);

// ---- meaning.c

void run_instruction(Lifter *lifter, Issue *issue, const Match *match);

// ---- call.c

// Whether the source calls it, or a back end may. NULL stands for any call through a pointer.
bool is_callee(const Lifter *lifter, const char *symbol);
// Appends each State in which control may come back, after a call from `state` on the jump's path.
void run_call(Lifter *lifter, const Jump *jump, const State *state, GArray *returns);
