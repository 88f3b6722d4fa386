#include "lift/convention.h"

#include "ir/pieces.h"
#include "lift/layout.h"

// A register that is reserved still carries a result.
static void release_result_registers(Lifted *lifted, const Layout *results) {
    for (guint i = 0; i < results->placements->len && results->memory_size == 0; i++) {
        const Placement *placement = layout_at(results, i);
        const Carriage *carriage = &placement->carriage;
        for (uint32_t part = 0; carriage->file == FILE_GENERAL && part < carriage->part_count;
             part++)
            lifted->reserved &=
                ~((uint32_t)bits_mask(carriage->span) << placement->homes[part].first);
    }
}

void convention_pass(Lifted *lifted, const Prototype *prototype) {
    g_auto(Convention) convention = convention_new(lifted, prototype);
    if (lifted->unsupported)
        return;
    release_result_registers(lifted, &convention.results);
    if (convention.result_address != NO_REGISTER)
        lifted->result_memory = (Extent){lifted->entry.registers[convention.result_address],
                                         prototype->result_size, prototype->result_alignment};
    if (convention.arguments.memory_size > 0)
        lifted->entry.memory = lifted_add_unknown(
            lifted, type_vector(convention.arguments.memory_size, 8), "the gaps between arguments");
    for (guint i = 0; i < convention.arguments.placements->len; i++) {
        const Placement *placement = layout_at(&convention.arguments, i);
        g_autofree char *name = g_strdup_printf("argument %u", placement->passed.number);
        placement_write(lifted, placement, placement->passed.value, name, &lifted->entry);
    }
}

static bool has_scalable(const GArray *list) {
    bool has = false;
    for (guint i = 0; i < list->len; i++)
        has |= g_array_index(list, Passed, i).is_scalable;
    return has;
}

static void observe_preserved(const Lifted *lifted, const Prototype *prototype,
                              const TermId *registers, GArray *observations) {
    const bool is_scalable = has_scalable(prototype->arguments) || has_scalable(prototype->results);
    for (Register index = 0; index < isa_register_count(lifted->isa); index++) {
        const RegisterFile *file = isa_file_of(lifted->isa, index);
        const bool is_whole = is_scalable && file->preserved_whole >> (index - file->first) & 1;
        const uint32_t size = lifted_preserved_size(lifted, index);
        if (size == 0 && !is_whole)
            continue;
        const Type type = is_whole ? file->type : type_int(size * CHAR_BIT);
        g_autofree char *name = isa_register_name(lifted->isa, index);
        const Observation kept = {
            g_strdup_printf("the register %s, which has to be preserved", name),
            {piece_of(lifted->graph, lifted->entry.registers[index], 0, type),
             piece_of(lifted->graph, registers[index], 0, type)}};
        g_array_append_val(observations, kept);
    }
}

GArray *convention_observe(Lifted *lifted, const Prototype *prototype, const Holdings *holdings) {
    g_auto(Convention) convention = convention_new(lifted, prototype);
    GArray *observations = g_array_new(FALSE, FALSE, sizeof(Observation));
    for (guint i = 0; i < prototype->results->len; i++) {
        const Placement *placement = layout_at(&convention.results, i);
        const Observation result = {
            prototype->results->len > 1 ? g_strdup_printf("field %u of the result", i) : NULL,
            {placement_promise(lifted, placement, placement->passed.value),
             placement_read(lifted, placement, holdings)}};
        g_array_append_val(observations, result);
    }
    observe_preserved(lifted, prototype, holdings->registers, observations);
    return observations;
}
