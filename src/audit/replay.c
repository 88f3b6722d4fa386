// Runs a counterexample under QEMU. It is sought anew among those whose only memory is the
// emulator's window, so that it runs as it stands, and an access outside the objects is one that
// faults.
#include "audit/lifting.h"

#include "ir/lane.h"
#include "ir/pieces.h"
#include "ir/scalarize.h"
#include "ir/value.h"
#include "lift/convention.h"
#include "lift/emulator.h"

#include <signal.h>
#include <string.h>

static const char ENTRY[] = "foldry.subject";

typedef struct {
    Lifting *lifting;
    Graph *graph;
    const Counterexample *found;
    GArray *stretches;
} Rerun;

static void G_GNUC_PRINTF(3, 4)
    conclude(CodeVerdict *verdict, Replay replay, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    verdict->replay = replay;
    verdict->replay_note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

// Without memory the vectors that were found will do, and may be hard to find again.
static void keep_vectors(const Lifting *lifting, const Counterexample *found, Program *source) {
    Graph *graph = lifting->source.pair->graph;
    g_autoptr(GArray) stretches = code_pair_stretches(&lifting->source);
    const GArray *arguments = lifting->source.prototype.arguments;
    for (guint i = 0; i < arguments->len && stretches->len == 0; i++) {
        const TermId argument = g_array_index(arguments, Passed, i).value;
        const Type type = graph_type(graph, argument);
        if (type.lanes == 0 || type.bits % CHAR_BIT != 0)
            continue;
        g_autoptr(GByteArray) bytes = bytes_under(graph, argument, found->inputs);
        const TermId old =
            piece_of(graph, piece_from_bytes(graph, bytes->data, bytes->len), 0, type);
        program_require(graph, source, graph_binary(graph, OP_EQ, argument, old));
    }
}

// A result in memory goes to the end of the snapshot's room for arguments. 0 if it does not fit.
static uint32_t result_offset(const Lifted *lifted) {
    const Extent *result = &lifted->result_memory;
    const uint32_t taken =
        lifted->entry.memory == NO_TERM ? 1 : graph_type(lifted->graph, lifted->entry.memory).lanes;
    const uint32_t offset =
        (MAX_STACK_ARGUMENTS - MIN(result->size, MAX_STACK_ARGUMENTS)) & -MAX(result->alignment, 1);
    return offset < taken ? 0 : offset;
}

static Proof refute_in_window(const Lifting *lifting, const Counterexample *found, Solver *solver,
                              double seconds) {
    Pair *pair = lifting->source.pair;
    const Value stack = {pair->graph,
                         lifting->lifted.entry.registers[lifting->lifted.isa->stack_pointer]};
    Program source = {NO_TERM, pair->defined[SIDE_SOURCE]};
    program_require(pair->graph, &source, equal(stack, like(stack, STACK_TOP)).id);
    program_require(pair->graph, &source,
                    code_pair_confinement(&lifting->source, WINDOW_START, WINDOW_SIZE_MOST));
    const Value result = {pair->graph, lifting->lifted.result_memory.start};
    if (lifting->lifted.result_memory.size > 0)
        program_require(
            pair->graph, &source,
            equal(result, like(result, STACK_TOP + result_offset(&lifting->lifted))).id);
    keep_vectors(lifting, found, &source);
    pair->defined[SIDE_SOURCE] = source.defined;
    return refine_prove_pair(solver, pair, UNDEF_NEVER, deadline_in(seconds));
}

// It wraps if the stretch begins before the window.
static uint64_t offset_in_window(const Rerun *rerun, const Stretch *stretch) {
    g_autoptr(GByteArray) bytes = bytes_under(rerun->graph, stretch->address, rerun->found->inputs);
    uint64_t address = 0;
    memcpy(&address, bytes->data, bytes->len);
    return GUINT64_FROM_LE(address) - WINDOW_START;
}

static Snapshot snapshot_before(const Rerun *rerun) {
    Snapshot snapshot = snapshot_new(rerun->lifting->lifted.isa, 0, WINDOW_SIZE_MOST);
    snapshot_enter(&snapshot, &rerun->lifting->lifted, rerun->found->inputs);
    for (guint i = 0; i < rerun->stretches->len; i++) {
        const Stretch *stretch = &g_array_index(rerun->stretches, Stretch, i);
        const uint64_t offset = offset_in_window(rerun, stretch);
        g_autoptr(GByteArray) bytes =
            bytes_under(rerun->graph, stretch->on_entry, rerun->found->inputs);
        for (guint k = 0; k < bytes->len; k++)
            if (offset + k < WINDOW_SIZE_MOST)
                snapshot_window(&snapshot)[offset + k] = bytes->data[k];
    }
    return snapshot;
}

static TermId seen_in_registers(const Rerun *rerun, const Snapshot *after) {
    Lifted *lifted = &rerun->lifting->lifted;
    const uint32_t result_size = lifted->result_memory.size;
    Holdings left = {.memory = result_size
                                   ? piece_from_bytes(rerun->graph,
                                                      after->bytes->data + result_offset(lifted),
                                                      result_size)
                                   : NO_TERM};
    for (Register index = 0; index < isa_register_count(lifted->isa); index++) {
        const Type type = isa_file_of(lifted->isa, index)->type;
        const TermId bytes = piece_from_bytes(rerun->graph, snapshot_register(after, index),
                                              isa_widest_register(lifted->isa));
        left.registers[index] =
            type.lanes && type.bits == 1 ? graph_unary(rerun->graph, OP_TRUNC, type, bytes) : bytes;
    }
    g_autoptr(GArray) seen = convention_observe(lifted, &rerun->lifting->source.prototype, &left);
    for (guint i = 0; i < seen->len; i++)
        g_free(g_array_index(seen, Observation, i).label);
    return g_array_index(seen, Observation,
                         rerun->found->observation - rerun->lifting->first_register)
        .values[SIDE_TARGET];
}

// The lane that differs, as QEMU left it. NULL if a run does not show it.
static char *seen_after(const Rerun *rerun, const Snapshot *after) {
    const Counterexample *found = rerun->found;
    GString *text = g_string_new(NULL);
    if (found->observation >= rerun->lifting->first_register &&
        found->observation < rerun->lifting->first_violation) {
        const TermId value = seen_in_registers(rerun, after);
        g_autoptr(GArray) lanes = scalarize_constant(rerun->graph, value);
        lane_print(text, &g_array_index(lanes, Lane, found->lane), graph_type(rerun->graph, value));
    }
    for (guint i = 0; i < rerun->stretches->len; i++) {
        const Stretch *stretch = &g_array_index(rerun->stretches, Stretch, i);
        const uint64_t offset = offset_in_window(rerun, stretch) + found->lane;
        if (stretch->observation == found->observation && offset < WINDOW_SIZE_MOST)
            lane_print(text, &(Lane){snapshot_window(after)[offset], false}, type_int(CHAR_BIT));
    }
    return g_string_free(text, text->len == 0);
}

// Whether the code uses an unknown that no snapshot sets, such as an old slot of the stack.
static bool rests_on_chance(const Rerun *rerun) {
    const Lifted *lifted = &rerun->lifting->lifted;
    for (guint i = rerun->lifting->unknowns_on_entry; i < lifted->unknowns->len; i++)
        if (graph_name(rerun->graph, g_array_index(lifted->unknowns, Unknown, i).value))
            return true;
    return graph_name(rerun->graph, lifted->entry.registers[lifted->isa->link]);
}

static void judge(const Rerun *rerun, const Snapshot *after, int ending_signal,
                  CodeVerdict *verdict) {
    const Counterexample *found = rerun->found;
    const bool is_undefined = found->failure == FAILURE_UNDEFINED;
    g_autofree char *seen = after && !is_undefined ? seen_after(rerun, after) : NULL;
    // Any other end is QEMU's own: it lacks an instruction, ran out of memory or was killed.
    if (!after && ending_signal != SIGSEGV && ending_signal != SIGBUS)
        conclude(verdict, REPLAY_IMPOSSIBLE, "QEMU gave up in the function (%s)",
                 ending_signal ? g_strsignal(ending_signal) : "it exited");
    else if (!after)
        conclude(verdict, is_undefined ? REPLAY_CONFIRMED : REPLAY_DIFFERS, "it crashes (%s)",
                 g_strsignal(ending_signal));
    else if (!seen)
        conclude(verdict, REPLAY_IMPOSSIBLE,
                 is_undefined ? "QEMU does not trap on this"
                              : "a run does not show which bytes are written");
    else
        conclude(verdict,
                 g_str_equal(seen, found->target) ? REPLAY_CONFIRMED
                 : rests_on_chance(rerun)         ? REPLAY_IMPOSSIBLE
                                                  : REPLAY_DIFFERS,
                 "it gives %s", seen);
}

// NULL if there is none.
static const char *obstacle_to_running(const Lifting *lifting) {
    if (lifting->lifted.makes_calls || lifting->source.world.calls->len > 0)
        return "a function that makes calls is not run";
    return lifting->lifted.result_memory.size > 0 && result_offset(&lifting->lifted) == 0
               ? "QEMU is given no room for so large a result"
               : NULL;
}

void lifting_replay(Lifting *lifting, Solver *solver, double seconds, CodeVerdict *verdict) {
    if (obstacle_to_running(lifting)) {
        conclude(verdict, REPLAY_IMPOSSIBLE, "%s", obstacle_to_running(lifting));
        return;
    }
    const bool violates = lifting_violation(lifting, &verdict->proof);
    g_auto(Proof) confined =
        violates ? (Proof){0}
                 : refute_in_window(lifting, &verdict->proof.counterexample, solver, seconds);
    if (violates || lifting_violation(lifting, &confined)) {
        conclude(verdict, REPLAY_IMPOSSIBLE, "QEMU is not set up as the function's machine");
        return;
    }
    if (confined.verdict != VERDICT_REFUTED) {
        conclude(verdict, REPLAY_IMPOSSIBLE,
                 "no counterexample was found whose memory is whole pages");
        return;
    }
    const Proof first = verdict->proof;
    verdict->proof = confined;
    confined = first;

    g_autoptr(GArray) stretches = code_pair_stretches(&lifting->source);
    const Rerun rerun = {lifting, lifting->source.pair->graph, &verdict->proof.counterexample,
                         stretches};
    g_autofree char *excerpt = listing_excerpt(lifting->code->listing, lifting->start);
    g_autofree char *assembly = g_strconcat(ENTRY, ":\n", excerpt, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(Emulator) emulator =
        emulator_new(lifting->code->machine.target, lifting->lifted.isa->vscale, assembly,
                     (const char *const[]){ENTRY, NULL}, &error);
    g_auto(Snapshot) snapshot = snapshot_before(&rerun);
    size_t done = 0;
    int ending_signal = 0;
    if (!emulator || !emulator_run(emulator, &snapshot, 1, &done, &ending_signal, &error))
        conclude(verdict, REPLAY_IMPOSSIBLE, "%s", error->message);
    else
        judge(&rerun, done ? &snapshot : NULL, ending_signal, verdict);
}
