// The plugin for GCC. A sanitized build has none.
#include "qemu/guest.h"
#include "qemu/kernels.h"
#include "support/kernels.h"

#ifdef FOLDRY_GCC_PLUGIN

TestSuite(gcc, .init = enter_scratch, .fini = leave_scratch);

static const char PLUGIN[] = "-fplugin=" FOLDRY_GCC_PLUGIN;
static const char HEADERS[] = "-I" SOURCE_DIR "/test/qemu";

#define GCC FOLDRY_GCC, "-O3", "-fchecking", HEADERS
#define KERNEL_FILE(name) SOURCE_DIR "/bench/cases/kernels/" name ".c"

static char *assembly_of(const char *source, const char *flag) {
    g_auto(Output) output = run_program(ARGS(GCC, PLUGIN, "-S", source, "-o", "-", flag));
    cr_assert_eq(output.status, 0, "%s", output.err);
    cr_assert_str_empty(output.err);
    return g_steal_pointer(&output.out);
}

Test(gcc, gives_the_kernels_the_instructions_of_the_intrinsics) {
    static const char *const CASES[][3] = {
        {KERNEL_FILE("add-residual"), "sqxtun2 ", "smin\tv"},
        {KERNEL_FILE("blend"), "raddhn2 ", "mla\tv"},
        {KERNEL_FILE("dot-product"), "sadalp ", "saddw"},
        {KERNEL_FILE("halve"), "rshrn2 ", "\tshrn"},
        {KERNEL_FILE("q15-product"), "sqrdmulh ", "smull2"},
        {KERNEL_FILE("round-and-clamp"), "sqrshrun2 ", "smax\tv"},
        {KERNEL_FILE("smooth"), "urhadd ", "uaddw"}};
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *code = assembly_of(CASES[i][0], NULL);
        assert_contains(code, CASES[i][1]);
        assert_lacks(code, CASES[i][2]);
    }
}

// The judge is GCC's own code without vectors. Returns the number of rules that were applied.
static guint check_kernels(const GString *source, const char *flag) {
    const Machine machine = machine_for(target_named("aarch64", NULL), NULL, NULL);
    put_file("random.c", source->str);
    run_successfully(ARGS(FOLDRY_GCC, "-O1", HEADERS, "-c", "random.c", "-o", "scalar.o"));
    g_auto(Output) rewritten = run_program(
        ARGS(GCC, PLUGIN, "-fopt-info-vec-optimized", "-c", "random.c", "-o", "rewritten.o", flag));
    cr_assert_eq(rewritten.status, 0, "%s", rewritten.err);
    g_autoptr(GArray) expected = guest_run_kernels("scalar.o", &machine, "");
    g_autoptr(GArray) actual = guest_run_kernels("rewritten.o", &machine, "");
    g_auto(GStrv) texts = g_strsplit(source->str, "KERNEL(", -1);
    cr_assert_eq(actual->len + 1, g_strv_length(texts));
    for (guint i = 0; i < actual->len; i++)
        cr_expect_eq(g_array_index(actual, uint32_t, i), g_array_index(expected, uint32_t, i), "%s",
                     texts[i + 1]);
    return count_of(rewritten.err, "optimized: foldry: ");
}

static Random seeded(uint64_t seed) {
    const char *chosen = g_getenv("FOLDRY_TEST_SEED");
    return (Random){chosen ? g_ascii_strtoull(chosen, NULL, 10) + seed : seed};
}

Test(gcc, random_fixed_point_kernels_give_the_same_results) {
    Random random = seeded(1);
    for (const char *const *flag = ARGS("-march=armv8-a", "-march=armv8.4-a"); *flag; flag++) {
        g_autoptr(GString) source = random_kernels(&random, 40);
        cr_expect_gt(check_kernels(source, *flag), 20);
    }
}

static const char *pick(Random *random, const char *const *choices) {
    return choices[random_below(random, g_strv_length((GStrv)choices))];
}

static void append_condition(GString *out, Random *random, uint32_t depth) {
    if (depth == 0) {
        const char *left = pick(random, ARGS("x", "y", "z", "(x & 8)", "(x & y)"));
        const char *relation = pick(random, ARGS("<", "<=", "==", "!=", ">=", ">"));
        g_string_append_printf(
            out, "(%s %s %s)", left, relation,
            pick(random, ARGS("0", "0", "-1", "1", "100", "127", "x", "y", "z")));
        return;
    }
    append_condition(g_string_append(out, random_below(random, 4) ? "(" : "!("), random, depth - 1);
    g_string_append(out, pick(random, ARGS(" & ", " | ", " ^ ")));
    append_condition(out, random, random_below(random, depth));
    g_string_append_c(out, ')');
}

// Their conditions are made in lanes of one width, and used in another.
Test(gcc, random_conditions_give_the_same_results) {
    enum { COUNT = 100 };
    const char *const *types = ARGS("u8", "i8", "u16", "i16", "u32", "i32", "int64_t");
    Random random = seeded(2);
    g_autoptr(GString) source = g_string_new("#include \"kernels.h\"\n");
    g_autoptr(GString) spans = g_string_new("const Span SPANS[][3] = {");
    g_autoptr(GString) list = g_string_new("};\nKernel *const KERNELS[] = {");
    for (uint32_t i = 0; i < COUNT; i++) {
        const char *a = pick(&random, types);
        const char *b = i % 3 ? a : pick(&random, types);
        const char *d = i % 2 ? a : pick(&random, types);
        g_string_append_printf(source,
                               "KERNEL(f%u, %s, %s, %s) {\n  for (int i = 0; i < n; i++) {\n"
                               "    %s x = a[i], z = a[i + 1]; %s y = b[i];\n    d[i] = ",
                               i, d, a, b, a, b);
        append_condition(source, &random, random_below(&random, 3));
        g_string_append_printf(source, " %s;\n  }\n}\n",
                               pick(&random, ARGS("", "? -1 : 0", "? x : y", "? 0 : z", "? y : -1",
                                                  "+ (u32)y", "? 1 : x", "? 0u - x : x")));
        g_string_append_printf(
            spans, "{{sizeof(%s), 1, 0, 1}, {sizeof(%s), 1, 0, 2}, {sizeof(%s), 1, 0, 1}},\n", d, a,
            b);
        g_string_append_printf(list, "(Kernel *)f%u, ", i);
    }
    g_string_append_printf(source, "%s%s0};\nconst int LENGTHS[] = {700, 699, 525, 287, 64, 3};\n",
                           spans->str, list->str);
    cr_expect_gt(check_kernels(source, NULL), COUNT / 10);
}

Test(gcc, sums_of_even_and_odd_items_stay_apart) {
    g_autoptr(GString) source = g_string_new(
        "#include \"kernels.h\"\nKERNEL(two, i32, i16, i16) { i32 s = 0, t = 0;\n"
        "for (int i = 0; i < n; i++) s += a[2 * i], t += a[2 * i + 1];\nd[0] = s, d[1] = t; }\n"
        "const Span SPANS[][3] = {{{4, 0, 0, 2}, {2, 2, 0, 2}, {2, 1, 0, 1}}};\n"
        "Kernel *const KERNELS[] = {(Kernel *)two, 0};\n"
        "const int LENGTHS[] = {700, 699, 525, 287, 64, 3};\n");
    cr_expect_gt(check_kernels(source, NULL), 0);
}

// GCC puts the length of SVE's registers into constants for NEON.
Test(gcc, takes_no_count_of_lanes_for_a_number) {
    put_file("count.c",
             "#include <arm_sve.h>\n"
             "typedef unsigned V __attribute__((vector_size(16)));\n"
             "V f(V a) { unsigned n = svcntw(); V b = {n, n, n, n}, high, low;\n"
             "  for (int i = 0; i < 4; i++)\n"
             "    high[i] = a[i] > b[i] ? a[i] : b[i], low[i] = a[i] < b[i] ? a[i] : b[i];\n"
             "  return high - low; }\n");
    g_autofree char *code = assembly_of("count.c", "-march=armv8.2-a+sve");
    assert_contains(code, "uabd ");
    assert_contains(code, "\tcntw");
}

Test(gcc, sets_no_flag_that_the_program_could_read) {
    static const char *const READERS[] = {
        "unsigned status(void) { return __builtin_aarch64_get_fpsr(); }",
        "long status(void) { long r; __asm__ volatile(\"mrs %0, FPSR\" : \"=r\"(r)); return r; }",
        "int fegetenv(void *); int status(void *p) { return fegetenv(p); }",
        "__asm__(\"status: mrs x0, fpsr; ret\");"};
    for (size_t i = 0; i < G_N_ELEMENTS(READERS); i++) {
        g_autofree char *source =
            g_strdup_printf("#include \"%s\"\n%s\n", KERNEL_FILE("round-and-clamp"), READERS[i]);
        put_file("reader.c", source);
        g_autofree char *code = assembly_of("reader.c", NULL);
        assert_lacks(code, "\tsq");
        assert_contains(code, "srshr ");
    }
    put_file("reader.c", READERS[1]);
    run_successfully(ARGS(GCC, PLUGIN, "-flto", "-flto-partition=max", "-shared", "-nostdlib",
                          "reader.c", KERNEL_FILE("round-and-clamp"), "-o", "linked.so"));
    g_auto(Output) linked = run_program(ARGS("llvm-objdump-22", "-d", "linked.so"));
    assert_contains(linked.out, "srshr");
    assert_lacks(linked.out, "\tsq");
    g_autofree char *strict = assembly_of(KERNEL_FILE("round-and-clamp"), "-frounding-math");
    assert_lacks(strict, "\tsq");
}

Test(gcc, changes_nothing_where_the_rules_do_not_hold) {
    for (const char *const *flag =
             ARGS("-mbig-endian", "-mgeneral-regs-only", "-ftrapv", "-O0", "-Os", "-mcpu=a64fx");
         *flag; flag++) {
        put_file("mean.c", "void mean(unsigned char *restrict d, unsigned char *a, int n) {\n"
                           "for (int i = 0; i < 64 * n; i++) d[i] = (a[i] + 2) >> 2; }\n");
        g_autofree char *code = assembly_of("mean.c", *flag);
        g_auto(Output) plain = run_program(ARGS(GCC, *flag, "-S", "mean.c", "-o", "-"));
        cr_expect_str_eq(code, plain.out, "%s", *flag);
    }
    g_autofree char *code = assembly_of("mean.c", NULL);
    assert_contains(code, "urshr ");
}

Test(gcc, names_its_rules_and_takes_the_settings_of_the_other_plugin) {
    const char source[] = KERNEL_FILE("q15-product");
    g_auto(Output) all = run_program(ARGS(GCC, PLUGIN, "-fopt-info", "-S", source, "-o", "-"));
    cr_assert(g_regex_match_simple("q15-product.c:\\d+:\\d+: optimized: foldry: \\S+-to-sqrdmulh",
                                   all.err, 0, 0),
              "%s", all.err);
    for (const char *const *setting = ARGS("FOLDRY_LIMIT=0", "FOLDRY_DISABLE=*dmulh*"); *setting;
         setting++) {
        g_auto(Output) some =
            run_program(ARGS("env", *setting, GCC, PLUGIN, "-S", source, "-o", "-"));
        assert_lacks(some.out, "sqrdmulh");
        cr_expect_eq(strstr(some.out, "sqrshrn") != NULL, strstr(*setting, "DISABLE") != NULL);
        cr_expect_str_empty(some.err);
    }
    g_auto(Output) typo =
        run_program(ARGS("env", "FOLDRY_DISABLE=nothing", GCC, PLUGIN, "-S", source));
    assert_contains(typo.err, "no rule for this target is named 'nothing'");
}

Test(gcc, works_at_link_time_and_gives_the_same_code_with_debug_information) {
    const char source[] = KERNEL_FILE("sharpen");
    run_successfully(
        ARGS(GCC, PLUGIN, "-fcompare-debug", "-c", source, KERNEL_FILE("dot-product")));
    run_successfully(ARGS(GCC, PLUGIN, "-flto", "-shared", "-nostdlib", source, "-o", "linked.so"));
    g_auto(Output) code = run_program(ARGS("llvm-objdump-22", "-d", "linked.so"));
    assert_contains(code.out, "sqrshrun2");
}

#endif
