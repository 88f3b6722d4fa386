#include "lift/crossing.h"

#include "ir/value.h"

#include <string.h>

static Extent stack_arguments(const Crossing *crossing) {
    return (Extent){crossing->state->registers[crossing->lifter->lifted->isa->stack_pointer],
                    crossing->convention.arguments.memory_size, 1};
}

// Where the source passes poison, any bits will do.
static TermId take_argument(const Crossing *crossing, const Placement *placement,
                            const Holdings *holdings) {
    Lifter *lifter = crossing->lifter;
    const Value meant = {lifter->graph, placement->passed.value};
    const Value found = {lifter->graph, placement_read(lifter->lifted, placement, holdings)};
    if (width_of(found) == width_of(meant))
        return restated(lifter, found.id);
    const Value value = resize(found, width_of(meant));
    const Value promised = {lifter->graph, placement_promise(lifter->lifted, placement, value.id)};
    const Value falls_short = bit_and(unequal(found, promised), bit_not(is_poison(meant)));
    violate(lifter,
            path_and(&lifter->paths, crossing->state->path, restated_path(lifter, falls_short.id)),
            "it does not extend argument %u of %s", placement->passed.number, crossing->callee);
    return value.id;
}

Crossing crossing_enter(Lifter *lifter, State *state, const char *callee,
                        const Prototype *prototype) {
    const Crossing crossing = {lifter,
                               state,
                               callee,
                               prototype,
                               convention_new(lifter->lifted, prototype),
                               g_new0(TermId, prototype->arguments->len),
                               g_new0(TermId, prototype->results->len)};
    if (lifter->lifted->unsupported)
        return crossing;
    const Extent stack = stack_arguments(&crossing);
    Holdings holdings = {.memory =
                             stack.size ? access_in_call(lifter, state, stack, NO_TERM) : NO_TERM};
    memcpy(holdings.registers, state->registers, sizeof holdings.registers);
    for (guint i = 0; i < prototype->arguments->len; i++)
        crossing.arguments[i] =
            take_argument(&crossing, layout_at(&crossing.convention.arguments, i), &holdings);
    return crossing;
}

static TermId left_by_callee(const Crossing *crossing, Type type, const char *where) {
    return lifted_add_unknown(crossing->lifter->lifted, type, "what %s leaves in %s",
                              crossing->callee, where);
}

// A callee keeps off a register that is reserved.
static TermId register_after(const Crossing *crossing, Register index) {
    const Lifted *lifted = crossing->lifter->lifted;
    const Type type = isa_file_of(lifted->isa, index)->type;
    const TermId before = crossing->state->registers[index];
    const uint32_t kept = lifted_preserved_size(lifted, index);
    if ((kept > 0 && kept == type_byte_count(type)) ||
        (lifted_reserves(lifted, index) && index != lifted->isa->link))
        return before;
    g_autofree char *name = isa_register_name(lifted->isa, index);
    const TermId unknown = left_by_callee(crossing, type, name);
    return kept ? piece_put(lifted->graph, unknown, 0,
                            piece_of(lifted->graph, before, 0, type_vector(kept, CHAR_BIT)))
                : unknown;
}

void crossing_return(const Crossing *crossing) {
    Lifter *lifter = crossing->lifter;
    const Convention *convention = &crossing->convention;
    State *state = crossing->state;
    const uint32_t result_size = convention->results.memory_size;
    Holdings after = {.memory = result_size ? left_by_callee(crossing, type_vector(result_size, 8),
                                                             "the padding of its result")
                                            : NO_TERM};
    for (Register index = 0; index < isa_register_count(lifter->lifted->isa); index++)
        after.registers[index] = register_after(crossing, index);
    g_autofree char *name = g_strconcat("the result of ", crossing->callee, NULL);
    for (guint i = 0; i < convention->results.placements->len; i++)
        placement_write(lifter->lifted, layout_at(&convention->results, i), crossing->results[i],
                        name, &after);
    if (result_size > 0)
        access_in_call(lifter, state,
                       (Extent){state->registers[convention->result_address], result_size,
                                crossing->prototype->result_alignment},
                       after.memory);
    // The arguments on the stack are the callee's to overwrite.
    const Extent stack = stack_arguments(crossing);
    if (stack.size > 0)
        access_in_call(lifter, state, stack,
                       left_by_callee(crossing, type_vector(stack.size, 8), "its arguments"));
    memcpy(state->registers, after.registers, sizeof state->registers);
}

void crossing_clear(Crossing *crossing) {
    convention_clear(&crossing->convention);
    g_free(crossing->arguments);
    g_free(crossing->results);
}
