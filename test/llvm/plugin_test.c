// The pass plugin, in LLVM's own programs. A sanitized build has none.
#include "support/support.h"

#ifdef FOLDRY_PLUGIN

TestSuite(plugin, .init = enter_scratch, .fini = leave_scratch);

static const char IN_CLANG[] = "-fpass-plugin=" FOLDRY_PLUGIN;
static const char IN_LLD[] = "-Wl,--load-pass-plugin=" FOLDRY_PLUGIN;
static const char IN_TOOL[] = "-load-pass-plugin=" FOLDRY_PLUGIN;
static const char LEAST[] = SOURCE_DIR "/examples/least.c";
static const char SORT[] = SOURCE_DIR "/examples/sort.ll";

#define FOR_AARCH64 "clang-22", "--target=aarch64-linux-gnu", "-O2"
#define FOR_HEXAGON "clang-22", "--target=hexagon", "-mv66", "-mhvx", "-mhvx-length=128b", "-O2"

Test(plugin, gives_an_hvx_loop_vmin_and_says_so_at_its_line) {
    g_auto(Output) without = run_program(ARGS(FOR_HEXAGON, "-S", LEAST, "-o", "-"));
    g_auto(Output) with =
        run_program(ARGS(FOR_HEXAGON, IN_CLANG, "-Rpass=foldry", "-S", LEAST, "-o", "-"));
    assert_lacks(without.out, "vmin");
    assert_contains(with.out, "vmin");
    assert_lacks(with.out, "vmux");
    cr_assert(
        g_regex_match_simple("least.c:\\d+:\\d+: remark: applied vmux-vcmp.gt", with.err, 0, 0),
        "%s", with.err);
}

Test(plugin, keeps_debug_locations_and_runs_once) {
    run_successfully(ARGS(FOR_HEXAGON, "-g", "-S", "-emit-llvm", LEAST, "-o", "a.ll"));
    run_successfully(ARGS("opt-22", IN_TOOL, "-passes=foldry,verify", "-S", "a.ll", "-o", "b.ll"));
    g_autofree char *text = get_file("b.ll");
    cr_assert(g_regex_match_simple("call .*vminb.*!dbg", text, 0, 0), "%s", text);
    assert_contains(text, "\"foldry-rewritten\"");
    g_autofree char *original = get_file("a.ll");
    g_autoptr(GString) marked = g_string_new(original);
    g_string_replace(marked, "\"target-cpu\"", "\"foldry-rewritten\" \"target-cpu\"", 0);
    g_auto(Output) again = run_with_input(ARGS("llc-22", IN_TOOL), marked->str);
    assert_contains(again.out, "vmux");
}

Test(plugin, rewrites_what_was_linked_with_a_rewritten_module) {
    put_file("other.c", "int other(void) { return 1; }");
    run_successfully(ARGS(FOR_HEXAGON, "-c", "-emit-llvm", "other.c", LEAST));
    run_successfully(ARGS("opt-22", IN_TOOL, "-passes=foldry", "other.bc", "-o", "done.bc"));
    run_successfully(ARGS("llvm-link-22", "done.bc", "least.bc", "-o", "both.bc"));
    g_auto(Output) code = run_program(ARGS("llc-22", IN_TOOL, "both.bc", "-o", "-"));
    assert_contains(code.out, "vmin");
    run_successfully(ARGS(FOLDRY_PROGRAM, "audit", "other.bc", "--after", "done.bc"));
}

// A test for one of five bytes is faster by a table, which takes 128 bytes.
Test(plugin, gives_a_function_that_saves_size_only_what_does_not_grow_it) {
    put_file("a.c", "typedef unsigned char V __attribute__((vector_size(128)));\n"
                    "V grows(V a) { return a == 9 | a == 32 | a == 44 | a == 59 | a == 95; }\n"
                    "V shrinks(V a, V b) { return (a > b) & (a - b); }\n");
    for (const char *const *level = ARGS("-O2", "-Os", "-Oz"); *level; level++) {
        g_auto(Output) output = run_program(
            ARGS(FOR_HEXAGON, *level, IN_CLANG, "-Rpass=foldry", "-S", "a.c", "-o", "-"));
        const bool saves = !g_str_equal(*level, "-O2");
        cr_expect_eq(strstr(output.out, ".LCPI") == NULL, saves, "%s: %s", *level, output.out);
        cr_expect_eq(strstr(output.err, "a.c:2:") == NULL, saves, "%s: %s", *level, output.err);
        assert_contains(output.err, "a.c:3:");
    }
    g_auto(Output) unmeasured = run_program(ARGS("env", "FOLDRY_LLC=./missing", FOR_HEXAGON, "-Os",
                                                 IN_CLANG, "-Rpass=foldry", "-c", "a.c"));
    cr_expect_eq(unmeasured.status, 0);
    assert_contains(unmeasured.err, "built for size stay as they are: foldry: cannot run llc");
    assert_lacks(unmeasured.err, "applied");
}

Test(plugin, is_known_to_opt_by_its_name) {
    g_auto(Output) pipeline = run_program(ARGS("opt-22", IN_TOOL, "-passes=foldry",
                                               "-print-pipeline-passes", "-disable-output", SORT));
    cr_assert_eq(pipeline.status, 0, "%s", pipeline.err);
    cr_assert_str_eq(pipeline.out, "foldry,verify\n");
    g_auto(Output) dump = run_program(
        ARGS("opt-22", IN_TOOL, "-passes=foldry", "-print-after=foldry", "-disable-output", SORT));
    assert_contains(dump.err, "IR Dump After");
}

static Output sort_under(const char *setting, const char *features) {
    return run_program(ARGS("env", setting, "llc-22", IN_TOOL, "-mcpu=hexagonv66", features,
                            "-pass-remarks=foldry", SORT, "-o", "-"));
}

Test(plugin, can_be_limited_and_can_leave_rules_out) {
    const struct {
        const char *setting;
        guint rewrites;
        const char *warning;
    } cases[] = {{"FOLDRY_LIMIT=", 10, ""},
                 {"FOLDRY_LIMIT=3", 3, ""},
                 {"FOLDRY_LIMIT=few", 0, "'few' is not a number"},
                 {"FOLDRY_DISABLE=vmux*", 0, ""},
                 {"FOLDRY_DISABLE=vmux-vcmp.gt.a.b.?.?", 0, ""},
                 {"FOLDRY_DISABLE=frob", 10, "no rule for this target is named 'frob'"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Output) output = sort_under(cases[i].setting, "-mattr=+hvxv66,+hvx-length128b");
        cr_expect_eq(count_of(output.err, "applied "), cases[i].rewrites, "%s: %s",
                     cases[i].setting, output.err);
        assert_contains(output.err, cases[i].warning);
    }
}

Test(plugin, respects_features_and_is_silent_on_other_targets) {
    // The signed vmin of bytes came with v62.
    g_auto(Output) old = sort_under("FOLDRY_LIMIT=", "-mattr=+hvxv60,+hvx-length128b");
    cr_assert_eq(old.status, 0, "%s", old.err);
    assert_lacks(old.out, "vmin");
    g_auto(Output) other = run_with_input(
        ARGS("clang-22", "--target=riscv64", "-Werror", IN_CLANG, "-S", "-xc", "-", "-o", "-"),
        "int x;");
    cr_assert_eq(other.status, 0);
    cr_assert_str_empty(other.err);
}

static const char FLAGS[] = "typedef unsigned char Bytes __attribute__((vector_size(16)));\n"
                            "Bytes flags(Bytes a) { return -(a != 0); }\n";

// With a function that a rule is known to rewrite, to show that the plugin ran.
static void build_program(const char *source, const char *program, const char *lto,
                          bool with_plugin) {
    put_file("flags.c", FLAGS);
    g_auto(Output) output = run_program(
        ARGS(FOR_AARCH64, "-fuse-ld=lld", "-static", lto, source, "flags.c", "-Wl,-u,flags", "-lm",
             "-o", program, with_plugin ? IN_CLANG : NULL, IN_LLD, "-Rpass=foldry"));
    cr_assert_eq(output.status, 0, "%s", output.err);
    g_auto(Output) code =
        run_program(ARGS("llvm-objdump-22", "--disassemble-symbols=flags", program));
    cr_assert_eq(strstr(code.out, "cmtst") != NULL, with_plugin, "%s %s", lto, code.out);
}

static void assert_same_output(const char *argument) {
    g_auto(Output) expected = run_program(ARGS("qemu-aarch64", "./original", argument));
    g_auto(Output) actual = run_program(ARGS("qemu-aarch64", "./rewritten", argument));
    cr_assert_gt(expected.out_size, 1000);
    cr_assert(actual.out_size == expected.out_size &&
              memcmp(actual.out, expected.out, actual.out_size) == 0);
}

Test(plugin, xxhash_gives_the_same_hashes) {
    build_program(SOURCE_DIR "/test/qemu/hashes.c", "original", "-fno-lto", false);
    for (const char *const *lto = ARGS("-fno-lto", "-flto=thin", "-flto"); *lto; lto++) {
        build_program(SOURCE_DIR "/test/qemu/hashes.c", "rewritten", *lto, true);
        assert_same_output(NULL);
    }
}

Test(plugin, stb_image_decodes_the_same_bytes) {
    build_program(SOURCE_DIR "/test/qemu/images.c", "original", "-fno-lto", false);
    run_successfully(ARGS("qemu-aarch64", "./original"));
    for (const char *const *lto = ARGS("-fno-lto", "-flto=thin"); *lto; lto++) {
        build_program(SOURCE_DIR "/test/qemu/images.c", "rewritten", *lto, true);
        assert_same_output("a.png");
        assert_same_output("a.jpg");
    }
}

#endif
