// What the parts of the lifter share. After a refusal they go on with terms that mean nothing,
// until the packet at hand is done.
#pragma once

#include "ir/paths.h"
#include "lift/forms.h"
#include "lift/lift.h"
#include "lift/pieces.h"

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
    Paths paths;
    GPtrArray *areas; // see areas.c
    GArray *spills;
    GArray *signed_addresses; // see protection.c
    GHashTable *packet_addresses;
    Path authenticated;
} Lifter;

// Behaviour is undefined if control takes this path.
static inline void forbid(Lifter *lifter, Path path) {
    Program program = {NO_TERM, lifter->lifted->defined};
    if (path != lifter->paths.never)
        program_require(lifter->graph, &program, path_not(&lifter->paths, path));
    lifter->lifted->defined = program.defined;
}

// ---- lifter.c

// Adds a Violation, unless control cannot take this path.
void violate(Lifter *lifter, Path path, const char *format, ...) G_GNUC_PRINTF(3, 4);
// An unknown, which is the same each time.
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

// ---- meaning.c

void run_instruction(Lifter *lifter, Issue *issue, const Match *match);

// ---- call.c

// Whether the source calls it, or a back end may. NULL stands for any call through a pointer.
bool is_callee(const Lifter *lifter, const char *symbol);
// Appends each State in which control may come back, after a call from `state` on the jump's path.
void run_call(Lifter *lifter, const Jump *jump, const State *state, GArray *returns);
