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

// A count is a tree of selects on paths, with increments. `known` remembers the answers.
static Path where_count_is(const Lifter *lifter, TermId count, uint32_t number, GHashTable *known) {
    const Paths *paths = &lifter->paths;
    const Term term = graph_term(lifter->graph, count);
    gpointer key = GSIZE_TO_POINTER((size_t)number << 32 | count);
    gpointer answer = NULL;
    if (term.op == OP_CONST)
        return term.imm == number ? paths->always : paths->never;
    if (term.op == OP_ADD)
        return number ? where_count_is(lifter, term.operands[0], number - 1, known) : paths->never;
    g_assert(term.op == OP_SELECT);
    if (g_hash_table_lookup_extended(known, key, NULL, &answer))
        return GPOINTER_TO_UINT(answer);
    const Path if_true = where_count_is(lifter, term.operands[1], number, known);
    const Path path = path_select(paths, path_where(paths, term.operands[0]), if_true,
                                  where_count_is(lifter, term.operands[2], number, known));
    g_hash_table_insert(known, key, GUINT_TO_POINTER(path));
    return path;
}

static Path where_meant(const Lifter *lifter, const SourceCall *call, CallCount count) {
    const Paths *paths = &lifter->paths;
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    Path is_same = paths->never;
    for (uint32_t number = MAX(count.fewest, call->before.fewest);
         number <= MIN(count.most, call->before.most); number++) {
        const Path own = where_count_is(lifter, count.made, number, known);
        is_same =
            path_or(paths, is_same,
                    path_and(paths, own, where_count_is(lifter, call->before.made, number, known)));
    }
    return path_and(paths, call->is_reached, is_same);
}

static void run_as(Lifter *lifter, const Jump *jump, const SourceCall *meant, State *state) {
    const char *name = jump->label ? jump->label : "a callee";
    g_auto(Crossing) crossing = crossing_enter(lifter, state, name, &meant->prototype);
    for (guint i = 0; i < meant->prototype.arguments->len && !lifter->lifted->unsupported; i++) {
        const TermId value = g_array_index(meant->prototype.arguments, Passed, i).value;
        if (type_equal(graph_type(lifter->graph, value), isa_word(lifter->lifted->isa)))
            note_passed_address(lifter, crossing.arguments[i], value);
    }
    if (!meant->is_tail)
        check_slots_allocated(lifter, state);
    if (lifter->lifted->unsupported)
        return;
    MachineCall call = {.meant = meant,
                        .callee = jump->address,
                        .is_reached = state->path,
                        .is_meant = where_meant(lifter, meant, state->calls),
                        .arguments = crossing.arguments,
                        .count = state->calls,
                        .results = crossing.results};
    lifter->world.call(lifter->world.context, &call);
    state->calls = call.count;
    state->path = path_and(&lifter->paths, state->path, call.returns);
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
    own.path = lifter->path = jump->path;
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
