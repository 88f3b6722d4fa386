// Real programs compute the same with the rules as without. The guard is off, so that every rewrite
// runs.
#include "qemu/guest.h"
#include "qemu/halide.h"
#include "qemu/kernels.h"
#include "support/kernels.h"

TestSuite(real_code, .init = enter_scratch, .fini = leave_scratch);

// As scripts/corpus compiles.
#define FOR_AARCH64 "clang-22", "--target=aarch64-linux-gnu", "-O2"
#define FOR_HEXAGON                                                                                \
    "clang-22", "--target=hexagon", "-mv66", "-mhvx", "-mhvx-length=128b", "-O2", "-fvectorize",   \
        "-mllvm", "-hexagon-autohvx", "-nostdlibinc", "-idirafter",                                \
        "/usr/arm-linux-gnueabi/include", "-idirafter", "/usr/include"

// lld cannot link Hexagon's small data.
static Machine machine_named(const char *name) {
    const Target *target = target_named(name, NULL);
    return machine_for(target, NULL,
                       target->has_packets ? "+hvxv66,+hvx-length128b,-small-data" : NULL);
}

static bool has_sve(const Machine *machine) {
    return features_have(machine->enabled, "sve");
}

static void emit_ir(const Machine *machine, const char *source) {
    run_successfully(machine->target->has_packets
                         ? ARGS(FOR_HEXAGON, "-S", "-emit-llvm", source, "-o", "program.ll")
                         : ARGS(FOR_AARCH64, "-S", "-emit-llvm", source, "-o", "program.ll",
                                has_sve(machine) ? "-march=armv9-a" : NULL));
}

// With the built-in tables if `rules` is NULL. Other rules are wrong on purpose.
static void rewrite(const Machine *machine, const char *rules, const char *object) {
    g_auto(Output) output =
        FOLDRY("compile", "--no-guard", "--no-verify", "--features", machine->features,
               "program.ll", "-o", object, rules ? "--rules" : NULL, rules);
    cr_assert_eq(output.status, 0, "%s", output.err);
    if (rules)
        assert_lacks(output.err, ": 0 rewrites");
}

static void compile_original(const Machine *machine) {
    run_successfully(ARGS("llc-22", "-O3", "-filetype=obj", "-mcpu", machine->cpu, "-mattr",
                          machine->features, "program.ll", "-o", "original.o"));
}

// Makes original.o and rewritten.o of program.ll.
static void compile_both(const Machine *machine) {
    compile_original(machine);
    rewrite(machine, NULL, "rewritten.o");
}

static void compile_without_vectors(const Machine *machine, const char *source,
                                    const char *object) {
    run_successfully(ARGS("clang-22", "-target", machine->target->triple, "-O1", "-ffreestanding",
                          "-fno-pic", "-c", source, "-o", object,
                          machine->target->has_packets ? "-G0" : NULL, "-mv66"));
}

// Makes planted.o, with a wrong rule on vectors of bytes.
static void plant(const Machine *machine, const char *source, const char *replacement) {
    g_autofree char *text =
        g_strdup_printf(RULES_HEADER("generic") "Name: planted\nTypes: <N x i8>\n%s\n=>\n%s\n",
                        source, replacement);
    put_file("planted.rules", text);
    rewrite(machine, "planted.rules", "planted.o");
}

static bool are_same(const Output *a, const Output *b) {
    return a->out_size == b->out_size && memcmp(a->out, b->out, a->out_size) == 0;
}

// Programs with a C library, which Debian has for AArch64 only.

static void link_hosted(const char *name) {
    g_autofree char *object = g_strconcat(name, ".o", NULL);
    run_successfully(ARGS(FOR_AARCH64, "-fuse-ld=lld", "-static", object, "-lm", "-o", name));
}

static void build_hosted(const char *source) {
    const Machine machine = machine_named("aarch64");
    emit_ir(&machine, source);
    compile_both(&machine);
    link_hosted("original");
    link_hosted("rewritten");
}

static bool prints_as_original(const char *program, const char *argument) {
    g_auto(Output) expected = run_program(ARGS("qemu-aarch64", "./original", argument));
    g_auto(Output) actual = run_program(ARGS("qemu-aarch64", program, argument));
    cr_assert_eq(expected.status, 0, "%s", expected.err);
    cr_assert_gt(expected.out_size, 1000);
    return actual.status == 0 && are_same(&expected, &actual);
}

// Only the Paeth filter's loops take absolute values on 16 lanes.
static void break_paeth_vector_loops(void) {
    g_autofree char *text = get_file("program.ll");
    g_autoptr(GString) broken = g_string_new(text);
    cr_assert_gt(g_string_replace(broken, "@llvm.abs.v16", "@llvm.ctlz.v16", 0), 0);
    put_file("broken.ll", broken->str);
    run_successfully(ARGS("llc-22", "-O0", "-filetype=obj", "broken.ll", "-o", "broken.o"));
    link_hosted("broken");
}

// The encoder is part of the program, and runs when there is no argument.
static GBytes *encoded_by(const char *program) {
    run_successfully(ARGS("qemu-aarch64", program));
    g_auto(Output) files = run_program(ARGS("cat", "a.png", "paeth.png", "a.jpg"));
    cr_assert_eq(files.status, 0, "%s", files.err);
    return g_bytes_new(files.out, files.out_size);
}

Test(real_code, stb_image_encodes_and_decodes_the_same_bytes) {
    build_hosted(SOURCE_DIR "/test/qemu/images.c");
    // With the generic rules as well, which no machine's tables hold.
    const Machine machine = machine_named("aarch64");
    rewrite(&machine, SOURCE_DIR "/rules", "all-rules.o");
    link_hosted("all-rules");
    g_autoptr(GBytes) expected = encoded_by("./original");
    for (const char *const *program = ARGS("./rewritten", "./all-rules"); *program; program++) {
        g_autoptr(GBytes) actual = encoded_by(*program);
        cr_assert(g_bytes_equal(expected, actual), "%s encodes otherwise", *program);
        for (const char *const *input =
                 ARGS("a.png", "paeth.png", "a.jpg", "--wide", "--wide-alpha");
             *input; input++)
            cr_expect(prints_as_original(*program, *input), "%s on %s", *program, *input);
    }
    break_paeth_vector_loops();
    cr_expect(prints_as_original("./broken", "paeth.png"), "a PNG now takes the vector loop");
    cr_expect_not(prints_as_original("./broken", "--wide"));
    cr_expect_not(prints_as_original("./broken", "--wide-alpha"));
}

Test(real_code, xxhash_gives_the_same_hashes) {
    build_hosted(SOURCE_DIR "/test/qemu/hashes.c");
    cr_assert(prints_as_original("./rewritten", NULL));
}

Test(real_code, other_stb_libraries_give_the_same_results) {
    build_hosted(SOURCE_DIR "/test/qemu/libraries.c");
    cr_assert(prints_as_original("./rewritten", NULL));
}

// Freestanding programs, for both machines.

// A lane that is random, small, or next to where it wraps, signed or not.
static uint64_t draw_lane(Random *random, uint32_t kind, uint32_t bits) {
    const uint64_t wrap = (uint64_t)random_below(random, 2) << (bits - 1);
    switch (kind) {
    case 0:
        return random_next(random);
    case 1:
        return random_below(random, bits + 2);
    default:
        return wrap + random_below(random, 4) - 2;
    }
}

// Each `group` bytes have lanes of one size, and each 32 of them lanes of one kind.
static void write_input(size_t size, size_t group, uint32_t lane_sizes) {
    g_autofree char *bytes = g_malloc(size);
    Random random = {7};
    uint32_t lane_size = 1;
    uint32_t kind = 0;
    for (size_t at = 0; at < size; at += lane_size) {
        if (at % group == 0)
            lane_size = 1U << at / group % lane_sizes;
        if (at % 32 == 0)
            kind = random_below(&random, 3);
        const uint64_t lane = GUINT64_TO_LE(draw_lane(&random, kind, 8 * lane_size));
        memcpy(bytes + at, &lane, lane_size);
    }
    cr_assert(file_write("input", bytes, size, NULL));
}

static Output run_guest(const char *object, const Machine *machine, const char *main, size_t size) {
    const Output output = guest_try_object(object, machine, main, "input");
    cr_assert_eq(output.status, 0, "%s: %s", object, output.err);
    cr_assert_eq(output.out_size, size, "%s", object);
    return output;
}

// The output has `share` bytes for each name. Returns the names for which it differs from
// `expected`.
static char *names_that_differ(const Output *expected, const char *object, const Machine *machine,
                               const char *main, const char *const *names, size_t share) {
    g_auto(Output) actual = run_guest(object, machine, main, expected->out_size);
    GString *differing = g_string_new("");
    for (size_t i = 0; names[i]; i++)
        if (memcmp(expected->out + i * share, actual.out + i * share, share) != 0)
            g_string_append_printf(differing, "%s%s", differing->len ? " " : "", names[i]);
    return g_string_free(differing, FALSE);
}

static guint count_values(const char *bytes, size_t size) {
    bool seen[256] = {0};
    guint count = 0;
    for (size_t i = 0; i < size; i++) {
        count += !seen[(uint8_t)bytes[i]];
        seen[(uint8_t)bytes[i]] = true;
    }
    return count;
}

static void check_halide(const char *target) {
#define NAME(name) #name,
#define PATH(name) #name ".ll",
    static const char *const NAMES[] = {PIPELINES(NAME) NULL};
    static const char MAIN[] = "#include \"halide.c\"\n";
    const size_t share = (size_t)IMAGE_WIDTHS * OUTPUT_SIZE;
    const Machine machine = machine_named(target);
    g_autofree char *folder = g_strconcat(SOURCE_DIR "/bench/cases/halide/", target, NULL);
    g_auto(Output) linked =
        run_program(ARGS("env", "-C", folder, "llvm-link-22", PIPELINES(PATH) "-S"));
    cr_assert_eq(linked.status, 0, "%s", linked.err);
    put_file("program.ll", linked.out);
    compile_both(&machine);
    write_input(INPUT_SIZE, INPUT_SIZE, 1);

    g_auto(Output) expected =
        run_guest("original.o", &machine, MAIN, (G_N_ELEMENTS(NAMES) - 1) * share);
    for (size_t i = 0; NAMES[i]; i++)
        cr_assert_gt(count_values(expected.out + i * share, share), 2, "%s is flat", NAMES[i]);
    g_autofree char *wrong =
        names_that_differ(&expected, "rewritten.o", &machine, MAIN, NAMES, share);
    cr_expect_str_empty(wrong, "%s differ", wrong);

    plant(&machine, "%1 = icmp ugt %a, %b\n%r = zext %1", "%r = usub.sat %a, %b");
    g_autofree char *caught =
        names_that_differ(&expected, "planted.o", &machine, MAIN, NAMES, share);
    assert_contains(caught, "census");
}

Test(real_code, halide_pipelines_give_the_same_images_on_aarch64) {
    check_halide("aarch64");
}

Test(real_code, halide_pipelines_give_the_same_images_on_hexagon) {
    check_halide("hexagon");
}

// The judge has no vectors. llc's own code may stray, and then the rewritten one may too.
static void check_kernels(Machine machine, uint64_t seed, uint32_t count) {
    const char *chosen = g_getenv("FOLDRY_TEST_SEED");
    g_autoptr(GString) source =
        random_kernels(&(Random){chosen ? g_ascii_strtoull(chosen, NULL, 10) : seed}, count);
    g_string_replace(source, "kernels.h", SOURCE_DIR "/test/qemu/kernels.h", 1);
    put_file("random.c", source->str);
    emit_ir(&machine, "random.c");
    rewrite(&machine, NULL, "rewritten.o");
    compile_without_vectors(&machine, "random.c", "scalar.o");
    g_auto(GStrv) texts = g_strsplit(source->str, "KERNEL(", -1);
    g_autoptr(GArray) expected = guest_run_kernels("scalar.o", &machine, "");
    for (size_t k = 0; has_sve(&machine) ? TESTED_VSCALES[k] : k == 0; k++) {
        if (has_sve(&machine))
            guest_set_vscale(TESTED_VSCALES[k]);
        g_autoptr(GArray) actual = guest_run_kernels("rewritten.o", &machine, "");
        g_autoptr(GArray) original = NULL;
        cr_assert_eq(actual->len, expected->len);
        for (uint32_t i = 0; i < count; i++) {
            const uint32_t hash = g_array_index(actual, uint32_t, i);
            cr_assert_neq(g_array_index(expected, uint32_t, i), FAULTED, "%s", texts[i + 1]);
            if (hash == FAULTED && !original) {
                compile_original(&machine);
                original = guest_run_kernels("original.o", &machine, "");
            }
            cr_expect_eq(hash, g_array_index(hash == FAULTED ? original : expected, uint32_t, i),
                         "%s: %s", hash == FAULTED ? "faults" : "differs", texts[i + 1]);
        }
    }
    cr_assert_eq(expected->len, count);
    g_auto(Output) changes = FOLDRY("rewrite", "--json", "program.ll", "-o", "rewritten.ll");
    g_autoptr(json_t) functions = json_lines(changes.out);
    uint32_t changed = 0;
    for (size_t i = 0; i < json_array_size(functions); i++)
        changed += json_array_size(json_object_get(json_array_get(functions, i), "rules")) > 0;
    cr_expect_gt(changed, count / 4, "%u", changed);
}

Test(real_code, random_kernels_give_the_same_results_on_aarch64) {
    check_kernels(machine_named("aarch64"), 1, 200);
}

Test(real_code, random_kernels_give_the_same_results_on_sve_at_three_lengths) {
    check_kernels(machine_for(target_named("aarch64", NULL), NULL, "+sve2"), 3, 120);
}

Test(real_code, random_kernels_give_the_same_results_on_hexagon) {
    check_kernels(machine_named("hexagon"), 2, 24);
}

// Each kernel but the first touches one byte too many, and changes nothing by it.
Test(real_code, the_fence_catches_a_stray_access_at_either_end) {
    static const char PLANTED[] =
        "#include \"" SOURCE_DIR "/test/qemu/kernels.h\"\n"
        "#define TOUCH(f, p, at) void f(void *d, const void *a, const void *b, int k, int n) "
        "{ ((volatile u8 *)p)[at] += 0; }\n"
        "TOUCH(f0, a, n - 1) TOUCH(f1, a, n) TOUCH(f2, b, -1) TOUCH(f3, d, n) TOUCH(f4, d, -1)\n"
        "Kernel *const KERNELS[] = {f0, f1, f2, f3, f4, 0};\n"
        "const Span SPANS[5][3] = {[0 ... 4] = {[0 ... 2] = {1, 1, 0, 1}}};\n"
        "const int LENGTHS[] = {1, 2, 3, 4, 5, 6};\n";
    const Machine machine = machine_named("hexagon");
    put_file("planted.c", PLANTED);
    compile_without_vectors(&machine, "planted.c", "planted.o");
    g_autoptr(GArray) hashes = guest_run_kernels("planted.o", &machine, "");
    cr_assert_eq(hashes->len, 5);
    for (guint i = 0; i < hashes->len; i++)
        cr_expect_eq(g_array_index(hashes, uint32_t, i) == FAULTED, i > 0, "kernel %u", i);
}

// In the order of the program's table.
static GStrv simde_functions(void) {
    g_autofree char *text = get_file("program.ll");
    const char *table = strstr(text, "@FUNCTIONS = ");
    cr_assert(table);
    g_autofree char *line = g_strndup(table, strcspn(table, "\n"));
    g_auto(GStrv) entries = g_strsplit(line, "ptr @", -1);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (char **entry = entries + 1; *entry; entry++) {
        (*entry)[strcspn(*entry, ",")] = '\0';
        g_strv_builder_add(names, *entry);
    }
    return g_strv_builder_end(names);
}

static void check_simde(const char *target, const char *source, bool plants) {
    enum { SLOT = 256, ROUNDS = 24, OPERANDS = 5 }; // as in pipe.c
    static const char MAIN[] = "#include \"pipe.c\"\n";
    const size_t share = (size_t)ROUNDS * SLOT;
    const Machine machine = machine_named(target);
    emit_ir(&machine, source);
    compile_both(&machine);
    g_auto(GStrv) functions = simde_functions();
    const char *const *names = (const char *const *)functions;
    const size_t count = g_strv_length(functions);
    cr_assert_gt(count, 100);
    write_input(count * share * OPERANDS, (size_t)OPERANDS * SLOT, 4);

    g_auto(Output) expected = run_guest("original.o", &machine, MAIN, count * share);
    cr_assert_eq(count_values(expected.out, expected.out_size), 256);
    g_autofree char *wrong =
        names_that_differ(&expected, "rewritten.o", &machine, MAIN, names, share);
    cr_expect_str_empty(wrong, "%s differ", wrong);
    if (plants) {
        plant(&machine, "%r = smax %a, %b", "%r = %a");
        g_autofree char *caught =
            names_that_differ(&expected, "planted.o", &machine, MAIN, names, share);
        assert_contains(caught, "mm_max_epi8");
    }
}

Test(real_code, simde_gives_the_same_vectors_on_aarch64) {
    check_simde("aarch64", SOURCE_DIR "/bench/cases/simde/mined.c", false);
    check_simde("aarch64", SOURCE_DIR "/bench/cases/simde/held-out.c", true);
}

Test(real_code, simde_gives_the_same_vectors_on_hexagon) {
    check_simde("hexagon", SOURCE_DIR "/bench/cases/simde/mined.c", false);
    check_simde("hexagon", SOURCE_DIR "/bench/cases/simde/held-out.c", false);
}
