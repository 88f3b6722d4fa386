#include "qemu/guest.h"

static uint32_t vector_bits = 128;

Output guest_try_object(const char *object, const Machine *machine, const char *main,
                        const char *input) {
    put_file("main.c", main);
    g_autofree char *length = g_strdup_printf("-msve-vector-bits=%u", vector_bits);
#define COMPILE                                                                                    \
    "clang-22", "-target", machine->target->triple, "-O1", "-ffreestanding", "-fno-pic", "-I",     \
        SOURCE_DIR "/test/qemu", "-c", "main.c"
    run_successfully(machine->target->has_packets
                         ? ARGS(COMPILE, "-mv66", "-mhvx", "-mhvx-length=128b", "-G0")
                     : strstr(main, "SCALABLE") ? ARGS(COMPILE, "-march=armv8-a+sve", length)
                                                : ARGS(COMPILE));
    run_successfully(ARGS("ld.lld-22", "-static", "-e", "run", "main.o", object, "-o", "guest"));
    return run_program(ARGS("sh", "-c", "ulimit -c 0; exec \"qemu-$0\" ./guest <\"$1\"",
                            machine->target->name, input));
}

const uint32_t TESTED_VSCALES[] = {1, 2, 16, 0};

void guest_set_vscale(uint32_t vscale) {
    g_autofree char *cpu = g_strdup_printf("max,sve-default-vector-length=%u", 16 * vscale);
    vector_bits = 128 * vscale;
    g_setenv("QEMU_CPU", cpu, TRUE);
}

const char *guest_compile(const Module *module, const Machine *machine) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) object = codegen_run(module, machine, OUTPUT_OBJECT, &error);
    assert_no_error(error);
    cr_assert(
        file_write("module.o", g_bytes_get_data(object, NULL), g_bytes_get_size(object), NULL));
    return "module.o";
}

Output guest_try(const Module *module, const Machine *machine, const char *main,
                 const char *input) {
    return guest_try_object(guest_compile(module, machine), machine, main, input);
}

Output guest_run(const Module *module, const Machine *machine, const char *main,
                 const char *input) {
    const Output output = guest_try(module, machine, main, input);
    cr_assert_eq(output.status, 0, "%s", output.err);
    return output;
}

GArray *guest_run_kernels(const char *object, const Machine *machine, const char *tables) {
    g_autofree char *main = g_strconcat("#include \"kernels.c\"\n", tables, NULL);
    g_auto(Output) output = guest_try_object(object, machine, main, "/dev/null");
    cr_assert_eq(output.status, 0, "%s: %s", object, output.err);
    return g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(uint32_t)), output.out,
                               (guint)(output.out_size / sizeof(uint32_t)));
}
