// The instructions of a packet all read before any writes, but for what `.new` and `.cur` forward.
// So they are run in phases, the producers first, and their stores and jumps take effect
// afterwards, in the order in which they are written.
#include "lift/lifter.h"

#include <string.h>

typedef enum {
    PHASE_FORWARDS,
    PHASE_PLAIN,
    PHASE_NEW_PREDICATE,
    PHASE_NEW_VALUE,
    PHASE_COUNT
} Phase;

// What an instruction leaves for the end of the packet.
typedef struct {
    MachineAccess access; // of no size if it makes none
    TermId stored;        // NO_TERM if nothing is
    Jump jump;
    bool keeps_place; // whether the assembler leaves it in the order written, among such
} Deferred;

struct Issue {
    Lifter *lifter;
    const Packet *packet;
    const State *state; // before it
    Path path;
    TermId before[MAX_REGISTERS];
    TermId after[MAX_REGISTERS];
    Path written[MAX_REGISTERS];
    // Of the instruction at hand:
    const Match *match;
    Path guard;
    Deferred *deferred;
};

static bool has_mark(const Match *match, const char *mark) {
    return strstr(match->form->syntax, mark);
}

static Phase phase_of(const Isa *isa, const Match *match) {
    Phase phase = has_mark(match, ".cur") || has_mark(match, ".tmp") ? PHASE_FORWARDS : PHASE_PLAIN;
    for (const Operand *operand = match->operands; operand < match->operands + match->count;
         operand++) {
        const Phase own = operand->inner     ? phase_of(isa, operand->inner)
                          : !operand->is_new ? PHASE_PLAIN
                          : isa_file_of(isa, operand->registers[0]) == &isa->files[FILE_FLAGS]
                              ? PHASE_NEW_PREDICATE
                              : PHASE_NEW_VALUE;
        phase = own > PHASE_PLAIN ? MAX(phase, own) : phase;
    }
    return phase;
}

static void check_use(const Issue *issue, Register index) {
    Lifted *lifted = issue->lifter->lifted;
    if (!lifted->has_vectors && !lifted->isa->has_float_registers &&
        isa_file_of(lifted->isa, index)->type.lanes > 0)
        lifted_refuse(lifted, "vector registers without the feature %s",
                      lifted->isa->vector_feature);
}

// Not even for a while: a signal handler or an interrupt may count on it.
static void check_unreserved(const Issue *issue, Register index) {
    Lifter *lifter = issue->lifter;
    const Isa *isa = lifter->lifted->isa;
    if (!lifted_reserves(lifter->lifted, index))
        return;
    g_autofree char *name = isa_register_name(isa, index);
    violate(lifter, path_and(&lifter->paths, issue->path, issue->guard),
            "it writes %s, which is reserved", name);
}

TermId issue_read(Issue *issue, Register index, bool is_new) {
    Lifter *lifter = issue->lifter;
    if (index == ZERO_REGISTER)
        return graph_const(lifter->graph, isa_word(lifter->lifted->isa), 0);
    check_use(issue, index);
    // A producer that does not run forwards nothing.
    if (is_new)
        forbid(lifter, path_and(&lifter->paths, path_and(&lifter->paths, issue->path, issue->guard),
                                path_not(&lifter->paths, issue->written[index])));
    return (is_new ? issue->after : issue->before)[index];
}

void issue_write(Issue *issue, Register index, TermId value, bool is_main) {
    Lifter *lifter = issue->lifter;
    const Paths *paths = &lifter->paths;
    const Isa *isa = lifter->lifted->isa;
    if (index == ZERO_REGISTER)
        return;
    check_use(issue, index);
    check_unreserved(issue, index);
    if (is_main && (has_mark(issue->match, ".cur") || has_mark(issue->match, ".tmp")))
        issue->before[index] =
            piece_select(lifter->graph, issue->guard, value, issue->before[index]);
    if (is_main && has_mark(issue->match, ".tmp"))
        return;
    // Two results for one predicate are joined by `and`. Any other register takes only one.
    if (isa_file_of(isa, index) == &isa->files[FILE_FLAGS] &&
        issue->written[index] == paths->always)
        value = graph_binary(lifter->graph, OP_AND, value, issue->after[index]);
    else
        forbid(lifter,
               path_and(paths, issue->path, path_and(paths, issue->guard, issue->written[index])));
    issue->after[index] = piece_select(lifter->graph, issue->guard, value, issue->after[index]);
    issue->written[index] = path_or(paths, issue->written[index], issue->guard);
}

void issue_guard(Issue *issue, TermId condition) {
    issue->guard = restated_path(issue->lifter, condition);
}

TermId issue_load(Issue *issue, MachineAccess access) {
    access.is_reached = path_and(&issue->lifter->paths, issue->path, issue->guard);
    issue->deferred->access = access;
    return access_memory(issue->lifter, &access, NO_TERM);
}

void issue_store(Issue *issue, MachineAccess access, TermId value) {
    access.is_reached = path_and(&issue->lifter->paths, issue->path, issue->guard);
    issue->deferred->access = access;
    issue->deferred->stored = value;
    check_stored(issue->lifter, access.is_reached, value);
}

TermId issue_protect(Issue *issue, TermId pc) {
    return protect_link(issue->lifter, issue->state, issue->packet, issue->match->form->roles, pc);
}

void issue_jump(Issue *issue, const char *label, TermId address) {
    const Term guard = graph_term(issue->lifter->graph, issue->guard);
    g_array_append_vals(issue->lifter->lifted->tests, guard.operands, guard.op == OP_SELECT);
    issue->deferred->jump =
        (Jump){issue->guard, label, address, issue->match->form->roles & ROLE_CALL};
}

static void check_allocated(const Issue *issue, TermId address) {
    const Register pointer = issue->lifter->lifted->isa->stack_pointer;
    if (!is_allocated(issue->lifter, address, issue->before[pointer]) &&
        !is_allocated(issue->lifter, address, issue->after[pointer]))
        lifted_refuse(issue->lifter->lifted, "an access below the stack pointer");
}

// In an ordered packet each access is made at once, which is right if none comes too early.
static void keep_order(const Issue *issue, const Deferred *all, uint32_t index, uint32_t count) {
    const Deferred *own = &all[index];
    for (uint32_t later = index + 1; later < count; later++)
        if (own->access.size > 0 && all[later].access.size > 0)
            lifted_refuse(issue->lifter->lifted,
                          "a :mem_noshuf packet whose first access takes a new value");
    if (own->stored != NO_TERM)
        access_memory(issue->lifter, &own->access, own->stored);
}

// The assembler gives vector accesses and frames the slots that they need, whatever is written.
static void check_order(Lifter *lifter, const Packet *packet, const Deferred *all) {
    for (const Deferred *a = all; a < all + packet->count; a++)
        for (const Deferred *b = all; b < all + packet->count; b++)
            if (a != b && a->stored != NO_TERM && b->access.size > 0 &&
                (packet->is_ordered || b->stored != NO_TERM) &&
                !(a->keeps_place && b->keeps_place) && !are_apart(lifter, &a->access, &b->access))
                lifted_refuse(lifter->lifted, "accesses in one packet that may overlap, in an "
                                              "order that the assembler chooses");
}

static void run_one(Issue *issue, const Match *match, Deferred *deferred) {
    const Paths *paths = &issue->lifter->paths;
    issue->match = match;
    issue->guard = paths->always;
    issue->deferred = deferred;
    *deferred = (Deferred){.stored = NO_TERM, .jump.path = paths->never};
    run_instruction(issue->lifter, issue, match);
    deferred->keeps_place = deferred->access.size < issue->lifter->lifted->isa->vector_size &&
                            !match_has(match, "%sp.out");
}

static void run_in_phases(Issue *issue, const Packet *packet, Match *const *matches,
                          Deferred *all) {
    for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
        for (uint32_t i = 0; i < packet->count; i++) {
            if (phase_of(issue->lifter->lifted->isa, matches[i]) != phase)
                continue;
            run_one(issue, matches[i], &all[i]);
            if (packet->is_ordered)
                keep_order(issue, all, i, packet->count);
        }
    }
}

void run_packet(Lifter *lifter, const Packet *packet, Match *const *matches, State *state,
                GArray *jumps) {
    const Paths *paths = &lifter->paths;
    lifter->path = state->path;
    Issue issue = {.lifter = lifter, .packet = packet, .state = state, .path = state->path};
    for (Register index = 0; index < MAX_REGISTERS; index++) {
        issue.before[index] = issue.after[index] = state->registers[index];
        issue.written[index] = paths->never;
    }
    g_autofree Deferred *all = g_new0(Deferred, packet->count);
    run_in_phases(&issue, packet, matches, all);
    check_order(lifter, packet, all);
    for (const Deferred *one = all; one < all + packet->count; one++) {
        if (one->stored != NO_TERM && !packet->is_ordered)
            access_memory(lifter, &one->access, one->stored);
        if (one->access.size > 0)
            check_allocated(&issue, one->access.address);
        Jump jump = one->jump;
        jump.path = path_and(paths, state->path, jump.path);
        g_array_append_vals(jumps, &jump, jump.path != paths->never);
        state->path = path_and(paths, state->path, path_not(paths, one->jump.path));
    }
    state->after_pacm =
        packet->count > 0 && matches[0]->form->roles & ROLE_PACM ? state->path : paths->never;
    memcpy(state->registers, issue.after, sizeof state->registers);
}
