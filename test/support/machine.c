#include "support/machine.h"

#include "lift/assembler.h"
#include "support/support.h"

static Bits random_lane(Random *random, uint32_t width) {
    const Bits infinity = bits_mask(width - 1) & ~bits_mask(float_fraction_bits(width));
    const Bits special[] = {0, infinity, infinity + 1 + random_below(random, 2),
                            infinity | infinity >> 1};
    return width == 8 || random_below(random, 3)
               ? bits_random(random, width)
               : special[random_below(random, 4)] | random_below(random, 2) * bits_sign(width);
}

void set_register(const Snapshot *snapshot, Register index, uint64_t value) {
    memcpy(snapshot_register(snapshot, index), &value, type_byte_count(isa_word(snapshot->isa)));
}

Snapshot random_snapshot(Random *random, const Isa *isa, uint32_t function, uint32_t lane_size) {
    // A long access may run on into the zeros after the part that is compared.
    const Snapshot snapshot =
        snapshot_new(isa, function, isa->vscale ? 2 * TEST_WINDOW : TEST_WINDOW);
    for (Register index = 0; index < isa_register_count(isa); index++) {
        const Type type = isa_file_of(isa, index)->type;
        const uint32_t size = type.bits == 1 ? type_lane_count(type) : type_byte_count(type);
        const uint32_t chosen = random_below(random, 4) ? lane_size : 1U << random_below(random, 4);
        const uint32_t step = type.bits == 1 ? 1 : MIN(chosen, size);
        uint8_t *bytes = snapshot_register(&snapshot, index);
        for (uint32_t at = 0; at < size && index != isa->link; at += step) {
            const Bits lane =
                type.bits == 1 ? random_below(random, 2) : random_lane(random, step * CHAR_BIT);
            const bool repeats =
                index > isa_file_of(isa, index)->first && random_below(random, 4) == 0;
            memcpy(bytes + at,
                   repeats ? (const void *)(bytes + at - isa_widest_register(isa)) : &lane, step);
        }
    }
    set_register(&snapshot, isa->stack_pointer, STACK_TOP);
    for (uint32_t i = 0; i < TEST_WINDOW; i++)
        snapshot_window(&snapshot)[i] = snapshot.bytes->data[i % MAX_STACK_ARGUMENTS] =
            (uint8_t)random_below(random, 256);
    return snapshot;
}

Snapshot snapshot_for(const Snapshot *model, uint32_t function) {
    const Snapshot snapshot = snapshot_new(model->isa, function, model->window_size);
    memcpy(snapshot.bytes->data, model->bytes->data, model->bytes->len);
    set_register(&snapshot, model->isa->link, function);
    return snapshot;
}

GHashTable *refused_lines(const Target *target, const char *assembly) {
    g_autofree char *errors =
        assembler_errors(target, target->cpu, target->features, assembly, NULL);
    GHashTable *refused = g_hash_table_new(NULL, NULL);
    cr_assert_null(strstr(errors, "Stack dump"), "%s", strstr(errors, "Stack dump"));
    g_auto(GStrv) lines = g_strsplit(errors, "<stdin>:", -1);
    for (guint i = 1; *lines && lines[i]; i++)
        g_hash_table_add(refused,
                         GUINT_TO_POINTER((guint)g_ascii_strtoull(lines[i], NULL, 10) - 1));
    return refused;
}

GHashTable *run_functions(const Target *target, const char *assembly, Snapshot *snapshots,
                          uint32_t function_count, uint32_t rounds) {
    g_auto(GStrv) names = g_new0(char *, function_count + 1);
    for (uint32_t i = 0; i < function_count; i++)
        names[i] = g_strdup_printf("f%u", i);
    g_autoptr(GError) error = NULL;
    g_autoptr(Emulator) emulator =
        emulator_new(target, snapshots->isa->vscale, assembly, (const char *const *)names, &error);
    assert_no_error(error);
    GHashTable *crashed = g_hash_table_new(NULL, NULL);
    const size_t count = (size_t)function_count * rounds;
    for (size_t first = 0, done = 0; first < count; first += done) {
        const size_t some = MIN(count - first, 512);
        cr_assert(emulator_run(emulator, snapshots + first, some, &done, &(int){0}, NULL));
        if (done == some)
            continue;
        g_hash_table_add(crashed, GSIZE_TO_POINTER((first + done) / rounds));
        done += rounds - (first + done) % rounds;
    }
    return crashed;
}
