// A call in machine code does not say what it passes. So it is taken for the call that the source
// makes of that callee after as many others. That guess costs no soundness: the world holds the two
// against each other.
#include "lift/crossing.h"
#include "lift/runtime.h"

static const SourceCall *source_call(const Lifter *lifter, guint index) {
    const GArray *calls = lifter->world.calls;
    return calls && index < calls->len ? &g_array_index(calls, SourceCall, index) : NULL;
}

static const SourceCall *first_call_of(const Lifter *lifter, const char *symbol) {
    guint index = 0;
    while (source_call(lifter, index) && g_strcmp0(source_call(lifter, index)->symbol, symbol) != 0)
        index++;
    return source_call(lifter, index);
}

bool is_callee(const Lifter *lifter, const char *symbol) {
    return first_call_of(lifter, symbol) || (symbol && is_runtime_routine(symbol));
}

static GPtrArray *list_candidates(const Lifter *lifter, const char *symbol, CallCount count) {
    GPtrArray *candidates = g_ptr_array_new();
    for (guint i = 0; source_call(lifter, i); i++) {
        const SourceCall *call = source_call(lifter, i);
        if (g_strcmp0(call->symbol, symbol) == 0 && call->before.fewest <= count.most &&
            count.fewest <= call->before.most)
            g_ptr_array_add(candidates, (gpointer)call);
    }
    if (candidates->len == 0)
        g_ptr_array_add(candidates, (gpointer)first_call_of(lifter, symbol));
    return candidates;
}

static Path where_meant(const Lifter *lifter, const SourceCall *call, CallCount count) {
    const Paths *paths = &lifter->paths;
    const Path is_reached = path_where(paths, call->is_reached);
    return call->before.made == count.made
               ? is_reached
               : path_and(paths, is_reached,
                          path_where(paths, graph_binary(lifter->graph, OP_EQ, call->before.made,
                                                         count.made)));
}

static void run_as(Lifter *lifter, const Jump *jump, const SourceCall *meant, State *state) {
    const char *name = jump->label ? jump->label : "a callee";
    g_auto(Crossing) crossing = crossing_enter(lifter, state, name, &meant->prototype);
    if (lifter->lifted->unsupported)
        return;
    MachineCall call = {.meant = meant,
                        .callee = jump->address,
                        .is_reached = state->path,
                        .arguments = crossing.arguments,
                        .count = state->calls,
                        .results = crossing.results};
    lifter->world.call(lifter->world.context, &call);
    state->calls = call.count;
    state->path = path_and(&lifter->paths, state->path, path_where(&lifter->paths, call.returns));
    crossing_return(&crossing);
}

static void run_source_call(Lifter *lifter, const Jump *jump, const State *state, GArray *returns) {
    const Paths *paths = &lifter->paths;
    g_autoptr(GPtrArray) candidates = list_candidates(lifter, jump->label, state->calls);
    Path rest = state->path;
    for (guint i = 0; i < candidates->len && rest != paths->never; i++) {
        State own = *state;
        own.path =
            i + 1 == candidates->len
                ? rest
                : path_and(paths, rest, where_meant(lifter, candidates->pdata[i], state->calls));
        rest = path_and(paths, rest, path_not(paths, own.path));
        if (own.path == paths->never)
            continue;
        run_as(lifter, jump, candidates->pdata[i], &own);
        g_array_append_val(returns, own);
    }
}

void run_call(Lifter *lifter, const Jump *jump, const State *state, GArray *returns) {
    State own = *state;
    own.path = jump->path;
    own.after_pacm = lifter->paths.never;
    lifter->lifted->makes_calls = true;
    check_stack_pointer(lifter, own.registers[lifter->lifted->isa->stack_pointer]);
    if (lifter->lifted->unsupported)
        return;
    if (first_call_of(lifter, jump->label)) {
        run_source_call(lifter, jump, &own, returns);
    } else if (is_callee(lifter, jump->label)) {
        run_runtime_routine(lifter, jump->label, &own);
        g_array_append_val(returns, own);
    } else {
        lifted_refuse(lifter->lifted, "a call of %s, which the source does not make",
                      jump->label ? jump->label : "a register");
    }
}
