// Loops that are split into HVX registers do what their scalar forms do, and keep to their pages.
#include "base/random.h"
#include "qemu/guest.h"
#include "qemu/kernels.h"

TestSuite(split_code, .init = enter_scratch, .fini = leave_scratch);

enum { BUFFERS = 3, REGISTER_BITS = 1024 };

static const char FEATURES[] = "+hvxv66,+hvx-length128b,-small-data";

// A module of kernels, and the C text of its tables.
typedef struct {
    GString *ir;
    GString *declarations;
    GString *kernels;
    GString *spans;
    uint32_t count;
} Suite;

static Suite suite_new(void) {
    return (Suite){g_string_new("target triple = \"hexagon-unknown-linux-musl\"\n"),
                   g_string_new(""), g_string_new(""), g_string_new(""), 0};
}

static void suite_clear(Suite *suite) {
    g_string_free(suite->ir, TRUE);
    g_string_free(suite->declarations, TRUE);
    g_string_free(suite->kernels, TRUE);
    g_string_free(suite->spans, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Suite, suite_clear)

// Each trip has so many bytes at %d, %a and %b, and an odd number of bytes to the next, so that it
// meets another alignment. %t is a small object.
static void add_loop(Suite *suite, const uint32_t sizes[BUFFERS], const char *body) {
    g_string_append_printf(
        suite->ir,
        "define void @f%u(ptr noalias %%d0, ptr noalias %%a0, ptr noalias %%b0, i32 %%k, i32 %%n) "
        "{\n"
        "entry:\n%sbr label %%loop\nloop:\n%%i = phi i32 [0, %%entry], [%%next, %%loop]\n",
        suite->count, strstr(body, "ptr %t") ? "%t = alloca [100 x i8]\n" : "");
    g_string_append(suite->spans, "{");
    for (uint32_t i = 0; i < BUFFERS; i++) {
        g_string_append_printf(
            suite->ir,
            "%%%1$c1 = mul i32 %%i, %2$u\n%%%1$c = getelementptr i8, ptr %%%1$c0, i32 %%%1$c1\n",
            "dab"[i], sizes[i] | 1);
        g_string_append_printf(suite->spans, "{1, %u, 0, %u}, ", sizes[i] | 1, sizes[i]);
    }
    g_string_append(suite->spans, "},\n");
    g_string_append_printf(suite->ir,
                           "%s%%next = add i32 %%i, 1\n%%more = icmp ult i32 %%next, %%n\n"
                           "br i1 %%more, label %%loop, label %%exit\nexit:\nret void\n}\n",
                           body);
    g_string_append_printf(suite->declarations, "Kernel f%u;\n", suite->count);
    g_string_append_printf(suite->kernels, "f%u, ", suite->count++);
}

static void check_suite(const Suite *suite) {
    const Machine machine = machine_for(target_named("hexagon", NULL), NULL, FEATURES);
    put_file("loops.ll", suite->ir->str);
    run_successfully(ARGS("opt-22", "-passes=scalarize-masked-mem-intrin,scalarizer<load-store>",
                          "loops.ll", "-o", "scalar.bc"));
    run_successfully(ARGS("llc-22", "-O0", "-mcpu", machine.cpu, "-filetype=obj",
                          "-mattr=-small-data", "scalar.bc", "-o", "scalar.o"));
    g_auto(Output) rewritten =
        FOLDRY("rewrite", "--json", "--features", FEATURES, "loops.ll", "-o", "split.ll");
    cr_assert_eq(rewritten.status, 0, "%s", rewritten.err);
    g_auto(GStrv) reports = g_strsplit(rewritten.out, "\n", -1);
    run_successfully(ARGS("llc-22", "-O3", "-mcpu", machine.cpu, "-mattr", FEATURES, "split.ll",
                          "-o", "split.s"));
    run_successfully(ARGS("llvm-mc-22", "-triple=hexagon", "-filetype=obj", "-mcpu", machine.cpu,
                          "-mattr", FEATURES, "split.s", "-o", "split.o"));
    g_autofree char *assembly = get_file("split.s");
    cr_expect_null(strstr(assembly, "vinsert"), "a register is built from scalars");

    g_autofree char *tables =
        g_strdup_printf("%sKernel *const KERNELS[] = {%s0};\nconst Span SPANS[][3] = {%s};\n"
                        "const int LENGTHS[] = {1, 2, 3, 5, 8, 17};\n",
                        suite->declarations->str, suite->kernels->str, suite->spans->str);
    g_autoptr(GArray) expected = guest_run_kernels("scalar.o", &machine, tables);
    g_autoptr(GArray) actual = guest_run_kernels("split.o", &machine, tables);
    cr_assert_eq(actual->len, suite->count);
    g_auto(GStrv) texts = g_strsplit(suite->ir->str, "define ", -1);
    for (uint32_t i = 0; i < suite->count; i++) {
        const uint32_t hash = g_array_index(actual, uint32_t, i);
        cr_expect(strstr(reports[i], "law-of-registers"), "not split: %s", texts[i + 1]);
        cr_expect(hash != FAULTED && hash == g_array_index(expected, uint32_t, i), "%s: %s",
                  hash == FAULTED ? "faults" : "differs", texts[i + 1]);
    }
}

// ---- Random shuffles

typedef enum { ANY, STRIDED, INTERLEAVED, REVERSED, REPEATED, PAIRED, SCATTERED, PATTERNS } Pattern;

// Of the `2 * lanes` that the operands have.
static uint32_t lane_for(Random *random, Pattern pattern, uint32_t step, uint32_t lanes,
                         uint32_t i) {
    switch (pattern) {
    case STRIDED:
        return step / 2 + i * step;
    case INTERLEAVED:
        return i % step * (2 * lanes / step) + i / step;
    case REVERSED:
        return 2 * lanes - 1 - i % (2 * lanes);
    case REPEATED:
        return i / step;
    case PAIRED:
        return i / 2 * (i / 2) * 2 * step + i % 2;
    case SCATTERED:
        return i * (i + 1) / 2;
    default:
        return (uint32_t)random_next(random);
    }
}

// Lanes that the shuffle leaves poison are gaps of the store.
static void add_random_shuffle(Suite *suite, Random *random) {
    const uint32_t bits = 8U << random_below(random, 3);
    const uint32_t each = REGISTER_BITS / bits;
    const uint32_t lanes = random_below(random, 2) ? each * (1 + random_below(random, 2))
                                                   : 2 + random_below(random, 2 * each);
    const uint32_t count = lanes < each || random_below(random, 2)
                               ? each / 2 + 1 + random_below(random, 2 * each)
                               : each / 4 + random_below(random, each / 4);
    const uint32_t step = 2 + random_below(random, 3);
    const bool has_gaps = random_below(random, 2);
    const bool of_masks = random_below(random, 5) == 0;
    g_autoptr(GString) picks = g_string_new("");
    g_autoptr(GString) stored = g_string_new("");
    for (uint32_t i = 0; i < count; i++) {
        const bool is_gap = has_gaps && i > 0 && i + 1 < count && random_below(random, 3) == 0;
        const uint32_t lane =
            lane_for(random, (Pattern)(suite->count % PATTERNS), step, lanes, i) % (2 * lanes);
        g_string_append(picks, i ? ", " : "");
        g_string_append_printf(picks, is_gap ? "i32 poison" : "i32 %u", lane);
        g_string_append_printf(stored, "%si1 %d", i ? ", " : "", !is_gap);
    }
    g_autoptr(GString) body = g_string_new(
        "%x = load <$N x $T>, ptr %a, align 1\n%y = load <$N x $T>, ptr %b, align 1\n");
    g_string_append(
        body, of_masks ? "%p = icmp ugt <$N x $T> %x, %y\n%q = trunc <$N x $T> %y to <$N x i1>\n"
                         "%m = shufflevector <$N x i1> %p, <$N x i1> %q, <$M x i32> <$P>\n%r = "
                         "sext <$M x i1> %m to <$M x $T>\n"
              : random_below(random, 4)
                  ? "%r = shufflevector <$N x $T> %x, <$N x $T> %y, <$M x i32> <$P>\n"
                  : "%r = shufflevector <$N x $T> %x, <$N x $T> splat ($T 7), <$M x i32> <$P>\n");
    g_string_append(body, has_gaps ? "call void @llvm.masked.store.v$M$T.p0(<$M x $T> %r, ptr "
                                     "align 1 %d, <$M x i1> <$S>)\n"
                                   : "store <$M x $T> %r, ptr %d, align 1\n");
    char number[16];
    g_snprintf(number, sizeof number, "%u", lanes);
    g_string_replace(body, "$N", number, 0);
    g_snprintf(number, sizeof number, "%u", count);
    g_string_replace(body, "$M", number, 0);
    g_snprintf(number, sizeof number, "i%u", bits);
    g_string_replace(body, "$T", number, 0);
    g_string_replace(body, "$P", picks->str, 0);
    g_string_replace(body, "$S", stored->str, 0);
    const uint32_t size = bits / CHAR_BIT;
    add_loop(suite, (uint32_t[]){count * size, lanes * size, lanes * size}, body->str);
}

Test(split_code, random_shuffles_lengths_and_gaps) {
    const char *seed = g_getenv("FOLDRY_TEST_SEED");
    Random random = {seed ? g_ascii_strtoull(seed, NULL, 10) : 1};
    g_auto(Suite) suite = suite_new();
    while (suite.count < 4 * PATTERNS)
        add_random_shuffle(&suite, &random);
    check_suite(&suite);
}

// ---- What the back end would get wrong

#define DOUBLED "%x = load <100 x i8>, ptr %a, align 1\n%y = add <100 x i8> %x, %x\n"

Test(split_code, short_accesses_keep_their_order_with_scalar_ones) {
    static const char *const BODIES[] = {
        DOUBLED "store <100 x i8> %y, ptr %d, align 1\n%p = getelementptr i8, ptr %d, i32 "
                "90\nstore i8 3, ptr %p\n",
        DOUBLED "store <100 x i8> %y, ptr %t, align 1\n%j = and i32 %i, 63\n"
                "%p = getelementptr inbounds i8, ptr %t, i32 %j\n%s = load i8, ptr %p\nstore i8 "
                "%s, ptr %d\n",
        "%s = load i8, ptr %b\n%late = udiv i8 %s, 7\n%p = getelementptr i8, ptr %d, i32 90\nstore "
        "i8 %late, ptr %p\n"
        "%x = load <100 x i8>, ptr %d, align 1\n%y = add <100 x i8> %x, %x\nstore <100 x i8> %y, "
        "ptr %d, align 1\n",
    };
    g_auto(Suite) suite = suite_new();
    for (size_t i = 0; i < G_N_ELEMENTS(BODIES); i++)
        add_loop(&suite, (uint32_t[]){100, 100, 1}, BODIES[i]);
    check_suite(&suite);
}

Test(split_code, a_trunc_to_a_mask_takes_the_lowest_bit_of_each_lane) {
    g_auto(Suite) suite = suite_new();
    add_loop(&suite, (uint32_t[]){384, 384, 384},
             "%x = load <96 x i32>, ptr %a, align 1\n%y = load <96 x i32>, ptr %b, align 1\n%m = "
             "trunc <96 x i32> %x to <96 x i1>\n"
             "%r = select <96 x i1> %m, <96 x i32> %x, <96 x i32> %y\nstore <96 x i32> %r, ptr %d, "
             "align 1\n");
    check_suite(&suite);
}

Test(split_code, three_way_compares_and_byte_swaps_are_expanded) {
    g_auto(Suite) suite = suite_new();
    for (uint32_t bits = 8; bits <= 32; bits *= 2) {
        static const char *const CALLS[] = {"scmp", "ucmp", "bswap"};
        g_autofree char *type = g_strdup_printf("<%u x i%u>", 2 * REGISTER_BITS / bits, bits);
        for (size_t i = 0; i < G_N_ELEMENTS(CALLS) - (bits == 8); i++) {
            g_autofree char *second = i < 2 ? g_strdup_printf(", %s %%y", type) : g_strdup("");
            g_autofree char *body = g_strdup_printf(
                "%%x = load %1$s, ptr %%a, align 1\n%%y = load %1$s, ptr %%b, align 1\n"
                "%%r = call %1$s @llvm.%2$s(%1$s %%x%3$s)\nstore %1$s %%r, ptr %%d, align 1\n",
                type, CALLS[i], second);
            add_loop(&suite, (uint32_t[]){256, 256, 256}, body);
        }
    }
    check_suite(&suite);
}

Test(split_code, a_select_between_masks_is_done_by_logic) {
    g_auto(Suite) suite = suite_new();
    add_loop(
        &suite, (uint32_t[]){100, 100, 100},
        DOUBLED
        "%z = load <100 x i8>, ptr %b, align 1\n%p = icmp ugt <100 x i8> %x, %y\n%q = icmp sgt "
        "<100 x i8> %z, %y\n"
        "%c = icmp ugt <100 x i8> %x, %z\n%m = select <100 x i1> %c, <100 x i1> %p, <100 x i1> %q\n"
        "%r = select <100 x i1> %m, <100 x i8> %x, <100 x i8> %z\nstore <100 x i8> %r, ptr %d, "
        "align 1\n");
    check_suite(&suite);
}

// The back end pads half a register by itself, and then touches the next page.
Test(split_code, joined_lanes_of_half_a_register_keep_to_their_pages) {
    enum { LANES = 64 };
    g_autoptr(GString) body = g_string_new("%v0 = or <64 x i8> poison, poison\n");
    for (uint32_t i = 0; i < LANES; i++)
        g_string_append_printf(
            body,
            "%%p%1$u = getelementptr i8, ptr %%a, i32 %1$u\n%%s%1$u = load i8, ptr %%p%1$u\n"
            "%%v%2$u = insertelement <64 x i8> %%v%1$u, i8 %%s%1$u, i32 %1$u\n",
            i, i + 1);
    for (uint32_t i = 0; i < LANES; i++)
        g_string_append_printf(
            body,
            "%%q%1$u = getelementptr i8, ptr %%d, i32 %1$u\n"
            "%%e%1$u = extractelement <64 x i8> %%v64, i32 %1$u\nstore i8 %%e%1$u, ptr %%q%1$u\n",
            i);
    g_auto(Suite) suite = suite_new();
    add_loop(&suite, (uint32_t[]){LANES, LANES, 1}, body->str);
    check_suite(&suite);
}
