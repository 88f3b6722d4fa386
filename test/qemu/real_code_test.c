#include "support/support.h"

TestSuite(real_code, .init = enter_scratch, .fini = leave_scratch);

#define CLANG "clang-22", "--target=aarch64-linux-gnu"

static void link_program(const char *object, const char *program) {
    run_successfully(ARGS(CLANG, "-fuse-ld=lld", "-static", object, "-lm", "-o", program));
}

static void check_decoder(const char *object) {
    link_program(object, "./rewritten");
    for (const char *const *image = ARGS("a.png", "a.jpg"); *image; image++) {
        g_auto(Output) expected = run_program(ARGS("qemu-aarch64", "./original", *image));
        g_auto(Output) actual = run_program(ARGS("qemu-aarch64", "./rewritten", *image));
        cr_assert_eq(expected.out_size, (size_t)131 * 77 * 3);
        cr_assert(actual.out_size == expected.out_size &&
                      memcmp(actual.out, expected.out, actual.out_size) == 0,
                  "%s on %s", object, *image);
    }
}

Test(real_code, stb_image_decodes_the_same_bytes_once_rewritten) {
    run_successfully(ARGS(CLANG, "-O3", "-S", "-emit-llvm", SOURCE_DIR "/test/qemu/images.c", "-o",
                          "images.ll"));
    run_successfully(ARGS("llc-22", "-O3", "-filetype=obj", "images.ll", "-o", "original.o"));
    run_successfully(ARGS(FOLDRY_PROGRAM, "compile", "images.ll", "-o", "built-in.o"));
    // With the generic rules as well, so that there are rewrites to check.
    g_auto(Output) compiled = FOLDRY("compile", "--no-guard", "--rules", SOURCE_DIR "/rules",
                                     "images.ll", "-o", "all-rules.o");
    cr_assert_eq(compiled.status, 0, "%s", compiled.err);
    assert_lacks(compiled.err, ": 0 rewrites");
    link_program("original.o", "./original");
    run_successfully(ARGS("qemu-aarch64", "./original"));
    check_decoder("built-in.o");
    check_decoder("all-rules.o");
}

Test(real_code, halide_pipelines_compile) {
    for (const char *const *target = ARGS("aarch64", "hexagon"); *target; target++) {
        g_autofree char *path =
            g_strdup_printf(SOURCE_DIR "/bench/cases/halide/%s/thresh.ll", *target);
        g_auto(Output) output = FOLDRY("compile", path, "-o", "-");
        cr_assert_eq(output.status, 0, "%s", output.err);
        assert_contains(output.out, "thresh:");
    }
}
