// The laws of registers and of orders, without running the code.
#include "support/code.h"

TestSuite(split, .init = enter_scratch, .fini = leave_scratch);

static void put_loop(const char *phis, const char *body, const char *after) {
    g_autofree char *text = g_strdup_printf(
        HEXAGON "define void @f(ptr noalias %%d0, ptr noalias %%a0, ptr noalias %%b0, i32 %%n) {\n"
                "entry:\nbr label %%loop\nloop:\n%%i = phi i32 [0, %%entry], [%%next, %%loop]\n%s"
                "%%d = getelementptr i8, ptr %%d0, i32 %%i\n%%a = getelementptr i8, ptr %%a0, i32 "
                "%%i\n%%b = getelementptr i8, ptr %%b0, i32 %%i\n%s"
                "%%next = add i32 %%i, 128\n%%more = icmp ult i32 %%next, %%n\nbr i1 %%more, label "
                "%%loop, label %%exit\nexit:\n%sret void\n}\n",
        phis, body, after);
    g_autoptr(GString) ir = g_string_new(text);
    g_string_replace(ir, "$B", "<128 x i8>", 0);
    g_string_replace(ir, "$H", "<128 x i16>", 0);
    g_string_replace(ir, "$M", "<128 x i1>", 0);
    put_file("in.ll", ir->str);
}

// The innermost loop, as far as the back end has kept it a loop.
static char *loop_of(const char *const *command) {
    run_successfully(command);
    g_autofree char *assembly = get_file("out.s");
    const char *start = strstr(assembly, "Inner Loop Header");
    const char *end = start ? strstr(start, ":endloop0") : NULL;
    cr_assert(end, "%s", assembly);
    return g_strndup(start, (gsize)(end - start));
}

static bool moves_lanes(const char *loop) {
    return g_regex_match_simple("v(shuff|deal|r?delta|unpack|pack\\w?)\\(", loop, 0, 0);
}

#define WIDENED                                                                                    \
    "%x8 = load $B, ptr %a, align 128\n%y8 = load $B, ptr %b, align 128\n"                         \
    "%x = zext $B %x8 to $H\n%y = zext $B %y8 to $H\n%p = mul $H %x, %y\n"
#define NARROWED "%r8 = trunc $H %r to $B\nstore $B %r8, ptr %d, align 128\n"

Test(split, lanes_stay_dealt_across_shifts_compares_selects_and_phis) {
    static const char *const LOOPS[][2] = {
        {"", WIDENED "%r = lshr $H %p, splat (i16 3)\n" NARROWED},
        {"", WIDENED "%s = add $H %x, %y\n%h = lshr $H %p, splat (i16 5)\n%m = icmp ugt $H %h, %s\n"
                     "%t = lshr $H %s, splat (i16 2)\n%c = select $M %m, $H %t, $H %h\n"
                     "%r = lshr $H %c, splat (i16 2)\n" NARROWED},
        {"%old = phi $H [zeroinitializer, %entry], [%new, %loop]\n",
         WIDENED "%less = lshr $H %old, splat (i16 1)\n%new = add $H %less, %p\n%r = lshr $H %new, "
                 "splat (i16 3)\n" NARROWED},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(LOOPS); i++) {
        put_loop(LOOPS[i][0], LOOPS[i][1], "");
        g_autofree char *original =
            loop_of(ARGS("llc-22", "-O3", "-mcpu=hexagonv66", "-mattr=+hvxv66,+hvx-length128b",
                         "in.ll", "-o", "out.s"));
        cr_expect(moves_lanes(original), "%s", original);
        g_autofree char *loop =
            loop_of(ARGS(FOLDRY_PROGRAM, "compile", "--no-guard", "in.ll", "-o", "out.s"));
        cr_expect_not(moves_lanes(loop), "%s", loop);
    }
}

static char *rewritten(const char *features) {
    run_successfully(ARGS("timeout", "60", FOLDRY_PROGRAM, "rewrite", "--features", features,
                          "in.ll", "-o", "out.ll"));
    run_successfully(ARGS("opt-22", "-passes=verify", "-disable-output", "out.ll"));
    return get_file("out.ll");
}

Test(split, a_splat_of_one_lane_of_a_mask_can_leave_the_loop) {
    put_loop("",
             "%x = load <256 x i8>, ptr %a, align 1\n%m = icmp ugt <256 x i8> %x, splat (i8 9)\n"
             "%s = shufflevector <256 x i1> %m, <256 x i1> poison, <256 x i32> zeroinitializer\n",
             "%r = sext <256 x i1> %s to <256 x i8>\nstore <256 x i8> %r, ptr %d0, align 1\n");
    g_autofree char *text = rewritten("+hvxv66,+hvx-length128b");
    assert_lacks(text, "load <256 x i8>");
}

Test(split, a_block_that_a_ragged_mask_leaves_is_not_split) {
    put_loop("",
             "%x = load <100 x i8>, ptr %a, align 1\n%m = icmp ugt <100 x i8> %x, splat (i8 9)\n",
             "%r = sext <100 x i1> %m to <100 x i8>\nstore <100 x i8> %r, ptr %d0, align 1\n");
    g_autofree char *text = rewritten("+hvxv66,+hvx-length128b");
    assert_contains(text, "load <100 x i8>");
}

Test(split, long_chains_of_shuffles_of_masks_take_little_stack) {
    enum { COUNT = 6000 };
    g_autoptr(GString) body = g_string_new(
        "%x = load <64 x i32>, ptr %a, align 1\n%m0 = icmp ugt <64 x i32> %x, splat (i32 9)\n");
    g_autoptr(GString) mask = g_string_new("i32 1");
    for (uint32_t i = 1; i < 64; i++)
        g_string_append_printf(mask, ", i32 %u", i ^ 1);
    for (uint32_t i = 0; i < COUNT; i++)
        g_string_append_printf(
            body, "%%m%u = shufflevector <64 x i1> %%m%u, <64 x i1> poison, <64 x i32> <%s>\n",
            i + 1, i, mask->str);
    g_string_append_printf(
        body, "%%r = sext <64 x i1> %%m%d to <64 x i32>\nstore <64 x i32> %%r, ptr %%d, align 1\n",
        COUNT);
    put_loop("", body->str, "");
    run_successfully(
        ARGS("sh", "-c", "ulimit -s 512; exec \"$0\" rewrite in.ll -o out.bc", FOLDRY_PROGRAM));
}

// Each lane is `operation` on the number of the trip plus that of the lane.
static char *ramp_of(const char *operation, const char *type) {
    g_autoptr(GString) body = g_string_new("%v0 = or <32 x $T> poison, poison\n");
    for (uint32_t i = 0; i < 32; i++)
        g_string_append_printf(body,
                               "%%s%1$u = add i32 %%i, %1$u\n%%h%1$u = lshr i32 %%s%1$u, "
                               "1\n%%t%1$u = %3$s i32 %%h%1$u%4$s\n"
                               "%%v%2$u = insertelement <32 x $T> %%v%1$u, $T %%t%1$u, i32 %1$u\n",
                               i, i + 1, operation, g_str_equal(type, "i1") ? " to i1" : "");
    g_string_append(body, "call void @g(<32 x $T> %v32)\n");
    g_string_replace(body, "$T", type, 0);
    put_loop("", body->str, "");
    g_autofree char *loop = get_file("in.ll");
    g_autofree char *text = g_strdup_printf("%sdeclare void @g(<32 x %s>)\n", loop, type);
    put_file("in.ll", text);
    return rewritten("+hvxv66,+hvx-length128b");
}

Test(split, a_ramp_has_no_freeze_and_no_trunc_to_a_predicate) {
    g_autofree char *frozen = ramp_of("freeze", "i32");
    assert_lacks(frozen, "freeze <");
    g_autofree char *cut = ramp_of("trunc", "i1");
    assert_lacks(cut, "trunc <");
}
