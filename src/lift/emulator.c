#include "lift/emulator.h"

#include "lift/assembler.h"

#include <string.h>

enum { SECONDS = 60, STACK_SIZE = 0x10000 };
// Of the processor's time for one call, which may never end.
enum { MICROSECONDS = 200000 };

// The program around the functions, for each machine.
extern const EmbeddedFile HARNESS_FILES[];

struct Emulator {
    const Target *target;
    const Isa *isa;
    char *folder;
    char *object;
    char *program;
};

static gboolean load_from_pool(const GMatchInfo *match, GString *code, gpointer data) {
    GString *pool = data;
    g_autofree char *number = g_match_info_fetch(match, 1);
    g_string_append_printf(code, "memd(##foldry.constant%zu)", pool->len);
    g_string_append_printf(pool, "foldry.constant%zu: .8byte %s\n", pool->len, number);
    return FALSE;
}

// Hexagon's assembler would put these constants in small data, which lld cannot link.
static void append_code(GString *text, const char *assembly) {
    g_autoptr(GRegex) constant = g_regex_new("CONST64\\(#([^)]*)\\)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GString) pool = g_string_new(NULL);
    g_autofree char *code =
        g_regex_replace_eval(constant, assembly, -1, 0, 0, load_from_pool, pool, NULL);
    g_string_append_printf(text, ".text\n%s\n.data\n.balign 8\n%s", code, pool->str);
}

static GString *program_text(const Isa *isa, const char *assembly, const char *const *functions) {
    GString *text = g_string_new(NULL);
    g_string_printf(
        text,
        ".set ARGUMENTS, %d\n.set STATE_SIZE, %u\n.set STACK_SIZE, %d\n.set WINDOW_SIZE, %d\n",
        MAX_STACK_ARGUMENTS,
        MAX_STACK_ARGUMENTS + isa_register_count(isa) * isa_widest_register(isa), STACK_SIZE,
        WINDOW_SIZE_MOST);
    g_string_append_printf(text, ".set MICROSECONDS, %d\n.set SLOT, %u\n.set VSCALE, %u\n",
                           MICROSECONDS, isa_widest_register(isa), isa->vscale);
    g_string_append(text, embedded_find(HARNESS_FILES, isa->name)->text);
    append_code(text, assembly);
    g_string_append(text, "foldry.functions:\n");
    for (const char *const *function = functions; *function; function++)
        g_string_append_printf(text, ".%ubyte %s\n", type_byte_count(isa_word(isa)), *function);
    // Its flags give the window a segment of its own, and so nothing on either side.
    g_string_append(
        text,
        ".section .window, \"awx\", @nobits\n.globl foldry.window\nfoldry.window:\n.space "
        "WINDOW_SIZE\n"
        ".section .state, \"aw\", @nobits\n.space STACK_SIZE\nfoldry.state:\n.space STATE_SIZE\n");
    return text;
}

Emulator *emulator_new(const Target *target, uint32_t vscale, const char *assembly,
                       const char *const *functions, GError **error) {
    char *folder = temporary_folder_new(error);
    if (!folder)
        return NULL;
    g_autoptr(Emulator) emulator = g_new(Emulator, 1);
    *emulator = (Emulator){target, isa_at_vscale(isa_of(target), vscale), folder,
                           g_build_filename(folder, "guest.o", NULL),
                           g_build_filename(folder, "guest", NULL)};
    g_autoptr(GString) text = program_text(emulator->isa, assembly, functions);
    g_autofree char *window = g_strdup_printf("--section-start=.window=%#x", WINDOW_START);
    g_autofree char *state = g_strdup_printf("--section-start=.state=%#x", STACK_TOP - STACK_SIZE);
    const char *const link[] = {FOLDRY_LINKER,    "-static", "--entry=foldry.start", window, state,
                                emulator->object, "-o",      emulator->program,      NULL};
    g_auto(Process) assembler = {0};
    g_auto(Process) linker = {0};
    return assembler_run(&assembler, target, target->cpu, target->features, text->str,
                         "-filetype=obj", emulator->object, error) &&
                   process_check(&assembler, error) &&
                   process_run(&linker, link, "", 0, SECONDS, error) &&
                   process_check(&linker, error)
               ? g_steal_pointer(&emulator)
               : NULL;
}

void emulator_free(Emulator *emulator) {
    temporary_folder_free(emulator->folder);
    g_free(emulator->object);
    g_free(emulator->program);
    g_free(emulator);
}

static bool run_guest(const Emulator *emulator, const GByteArray *input, Process *guest,
                      GError **error) {
    g_autofree char *qemu = g_strconcat("qemu-", emulator->target->name, NULL);
    const Isa *isa = emulator->isa;
    g_autofree char *cpu =
        g_strdup_printf("max,sve-default-vector-length=%u", isa_widest_register(isa));
    const char *const scalable[] = {qemu, "-cpu", cpu, emulator->program, NULL};
    const char *const reserving[] = {qemu, "-R", isa->guest_space, emulator->program, NULL};
    return process_run(guest, isa->guest_space ? reserving : scalable, input->data, input->len,
                       SECONDS, error);
}

// The program reads the size of the window that all snapshots have, and then one after another. It
// writes a byte before each call, and the snapshot after it.
bool emulator_run(const Emulator *emulator, Snapshot *snapshots, size_t count, size_t *done,
                  int *ending_signal, GError **error) {
    const guint size = snapshots->bytes->len;
    const uint32_t window_size = GUINT32_TO_LE(snapshots->window_size);
    g_autoptr(GByteArray) input = g_byte_array_new();
    g_byte_array_append(input, (const guint8 *)&window_size, sizeof window_size);
    for (size_t i = 0; i < count; i++)
        g_byte_array_append(input, snapshots[i].bytes->data, size);
    g_auto(Process) guest = {0};
    if (!run_guest(emulator, input, &guest, error))
        return false;
    const size_t stride = (size_t)size + 1;
    *done = MIN(guest.output->len / stride, count);
    if (*done < count && guest.output->len != *done * stride + 1) {
        g_autofree char *complaint = process_complaint(&guest);
        return fail(error, "QEMU did not run the function: %s", complaint);
    }
    *ending_signal = guest.ending_signal;
    for (size_t i = 0; i < *done; i++)
        memcpy(snapshots[i].bytes->data, guest.output->str + i * stride + 1, size);
    return true;
}
