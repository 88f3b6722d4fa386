#include "lift/emulator.h"

#include "ir/scalarize.h"

#include <string.h>

Snapshot snapshot_new(const Isa *isa, uint32_t function, uint32_t window_size) {
    const uint32_t size =
        MAX_STACK_ARGUMENTS + isa_register_count(isa) * isa_widest_register(isa) + window_size;
    const Snapshot snapshot = {isa, window_size, g_byte_array_new_take(g_malloc0(size), size)};
    // The link register's own value is the program's to set.
    const uint32_t number = GUINT32_TO_LE(function);
    memcpy(snapshot_register(&snapshot, isa->link), &number, sizeof number);
    return snapshot;
}

void snapshot_clear(Snapshot *snapshot) {
    g_clear_pointer(&snapshot->bytes, g_byte_array_unref);
}

uint8_t *snapshot_register(const Snapshot *snapshot, Register index) {
    return snapshot->bytes->data + MAX_STACK_ARGUMENTS +
           (size_t)index * isa_widest_register(snapshot->isa);
}

uint8_t *snapshot_window(const Snapshot *snapshot) {
    return snapshot->bytes->data + snapshot->bytes->len - snapshot->window_size;
}

static int by_place(gconstpointer first, gconstpointer second) {
    const InputValue *a = first;
    const InputValue *b = second;
    return a->input != b->input ? (a->input > b->input) - (a->input < b->input)
                                : (a->lane > b->lane) - (a->lane < b->lane);
}

static Bits look_up(void *sorted, TermId input, uint32_t lane) {
    guint place = 0;
    return g_array_binary_search(sorted, &(InputValue){.input = input, .lane = lane}, by_place,
                                 &place)
               ? g_array_index((GArray *)sorted, InputValue, place).value.bits
               : 0;
}

GByteArray *bytes_under(Graph *graph, TermId term, const GArray *inputs) {
    const Type type = graph_type(graph, term);
    g_autoptr(GArray) sorted = g_array_copy((GArray *)inputs);
    g_array_sort(sorted, by_place);
    g_autoptr(GArray) lanes =
        scalarize_under(graph, type.bits == 1 ? term : bytes_of(graph, term), look_up, sorted);
    GByteArray *bytes = g_byte_array_new();
    for (guint i = 0; i < lanes->len; i++)
        g_byte_array_append(bytes, &(guint8){(guint8)g_array_index(lanes, Lane, i).bits}, 1);
    return bytes;
}

static void put(uint8_t *place, Graph *graph, TermId term, const GArray *inputs) {
    g_autoptr(GByteArray) bytes = bytes_under(graph, term, inputs);
    memcpy(place, bytes->data, bytes->len);
}

void snapshot_enter(Snapshot *snapshot, const Lifted *lifted, const GArray *inputs) {
    if (lifted->entry.memory != NO_TERM)
        put(snapshot->bytes->data, lifted->graph, lifted->entry.memory, inputs);
    for (Register index = 0; index < isa_register_count(lifted->isa); index++)
        if (index != lifted->isa->link)
            put(snapshot_register(snapshot, index), lifted->graph, lifted->entry.registers[index],
                inputs);
}
