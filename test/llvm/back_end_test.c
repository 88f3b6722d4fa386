// What the rules may not do to the back end, or to the machine's status.
#include "base/random.h"
#include "support/support.h"

TestSuite(back_end, .init = enter_scratch, .fini = leave_scratch);

enum { CHAINS = 40, LOADS_IN_CHAIN = 4 };

// Each load passes the last one's value through. The first is known readable, so a rule fires.
static void append_chain(GString *text, Random *random, uint32_t number) {
    g_string_append_printf(text,
                           "define void @f%u(ptr %%p, <128 x i1> %%m, <128 x i1> %%k, ptr %%to) {\n"
                           "%%v0 = load <128 x i8>, ptr %%to\n",
                           number);
    for (uint32_t i = 1; i <= LOADS_IN_CHAIN; i++) {
        const int offset = 128 * (int)random_below(random, 3) - 128;
        const uint32_t alignment = random_below(random, 3) ? 128 : 1;
        g_string_append_printf(text, "%%p%u = getelementptr i8, ptr %%p, i32 %d\n", i, offset);
        if (i == 1 || random_below(random, 2))
            g_string_append_printf(text, "%%unused%u = load <128 x i8>, ptr %%p%u, align %u\n", i,
                                   i, alignment);
        g_string_append_printf(text,
                               "%%v%u = call <128 x i8> @llvm.masked.load.v128i8.p0(ptr align %u "
                               "%%p%u, <128 x i1> %s, <128 x i8> %%v%u)\n",
                               i, alignment, i, random_below(random, 2) ? "%m" : "%k", i - 1);
    }
    g_string_append_printf(text, "store <128 x i8> %%v%u, ptr %%to\nret void\n}\n", LOADS_IN_CHAIN);
}

Test(back_end, llc_compiles_rewritten_chains_of_hvx_loads) {
    g_autoptr(GString) text = g_string_new("target triple = \"hexagon\"\n");
    Random random = {12};
    for (uint32_t i = 0; i < CHAINS; i++)
        append_chain(text, &random, i);
    put_file("a.ll", text->str);
    run_successfully(ARGS(FOLDRY_PROGRAM, "rewrite", "a.ll", "-o", "b.ll"));
    g_autofree char *rewritten = get_file("b.ll");
    assert_contains(rewritten, "select");
    run_successfully(ARGS("llc-22", "-O3", "-mattr=+hvxv66,+hvx-length128b", "b.ll"));
}

#define NOT_EQUAL(name, attributes, more)                                                          \
    "define <4 x i32> @" name "(<4 x i32> %a, <4 x i32> %b) " attributes " {\n" more "\n"          \
    "%c = icmp ne <4 x i32> %a, %b\n%r = zext <4 x i1> %c to <4 x i32>\nret <4 x i32> %r\n}\n"

static const char SATURATING_RULE[] =
    RULES_HEADER("aarch64") "Name: unequal\nTypes: <4 x i32>\n%c = icmp ne %a, %b\n%r = zext %c\n"
                            "=>\n%x = neon.eor.bits %a, %b\n%s = neon.uqadd %x, -2\n"
                            "%r = neon.and.bits %s, 1\n";

Test(back_end, a_function_on_which_llc_fails_is_kept) {
    put_file("a.rules", SATURATING_RULE);
    put_file("a.ll", "target triple = \"aarch64\"\n" NOT_EQUAL("first", "", "")
                         NOT_EQUAL("second", "", "") NOT_EQUAL("third", "", ""));
    put_file("llc", "#!/bin/sh\ncat >in.$$\nif sed -n '/@second/,/^}/p' in.$$ | grep -q uqadd; "
                    "then echo 'LLVM ERROR: no' >&2; exit 1; fi\nexec llc-22 \"$@\" <in.$$\n");
    run_successfully(ARGS("chmod", "+x", "llc"));
    g_auto(Output) text = run_program(ARGS("env", "FOLDRY_LLC=./llc", FOLDRY_PROGRAM, "compile",
                                           "a.ll", "--rules", "a.rules", "-o", "a.s"));
    cr_assert_eq(text.status, 0, "%s", text.err);
    assert_contains(text.err, "LLVM ERROR: no\n  once @second was rewritten, so it is kept");
    g_auto(Output) output =
        run_program(ARGS("env", "FOLDRY_LLC=./llc", FOLDRY_PROGRAM, "compile", "a.ll", "--rules",
                         "a.rules", "--no-guard", "--json", "-o", "a.s"));
    g_autoptr(json_t) lines = json_lines(output.out);
    assert_contains(json_field(lines, 1, "back_end_error"), "LLVM ERROR: no");
    g_autofree char *code = get_file("a.s");
    g_auto(GStrv) around = g_strsplit(code, "uqadd", -1);
    cr_assert_eq(g_strv_length(around), 3, "%s", code);
}

// Once the compares are turned round, LLVM makes a vmin of bytes of them, which came with V62.
#define EITHER(name, version)                                                                      \
    "define <128 x i8> @" name                                                                     \
    "(<128 x i8> noundef %a, <128 x i8> noundef %b, <128 x i8> %x, <128 x i8> %y) "                \
    "\"target-cpu\"=\"hexagon" version "\" \"target-features\"=\"+hvx" version                     \
    ",+hvx-length128b\" {\n"                                                                       \
    "%c = icmp sge <128 x i8> %a, %b\n%d = icmp sgt <128 x i8> %a, splat (i8 -1)\n"                \
    "%m = or <128 x i1> %d, %c\n%r = select <128 x i1> %m, <128 x i8> %x, <128 x i8> %y\n"         \
    "ret <128 x i8> %r\n}\n"

Test(back_end, a_function_that_gets_an_instruction_its_cpu_lacks_is_kept) {
    put_file(
        "a.rules",
        RULES_HEADER("hexagon") "Name: turn\nTypes: <128 x i8>\n%c = icmp sge %a, %b\n"
                                "%d = icmp sgt %a, -1\n%m = or %c, %d\n%r = select %m, %x, %y\n=>\n"
                                "%e = hvx.vcmp.gt %b, %a\n%n = hvx.vcmp.gt.and %e, 0, %a\n%r = "
                                "hvx.vmux %n, %y, %x\n");
    put_file("a.ll", "target triple = \"hexagon\"\n" EITHER("newer", "v62") EITHER("older", "v60"));
    for (const char *const *option = ARGS("--no-guard", "-j1"); *option; option++) {
        g_auto(Output) output = FOLDRY("compile", "a.ll", "--rules", "a.rules", *option, "-o", "-");
        cr_assert_eq(output.status, 0, "%s", output.err);
        assert_contains(output.err, "which the function's CPU lacks\n  once @older was rewritten");
        assert_contains(output.err, "1 rewrite in 1 of 2 functions\n");
        assert_contains(output.out, "vmin");
        assert_lacks(strstr(output.out, "\nolder:"), "vmin");
    }
}

Test(back_end, nothing_saturates_around_a_reader_of_the_flag) {
    put_file("a.rules", SATURATING_RULE);
    put_file("a.ll", "target triple = \"aarch64\"\n"                                            //
             NOT_EQUAL("in_assembly", "", "call i64 asm sideeffect \"mrs $0, FPSR\", \"=r\"()") //
             NOT_EQUAL("by_intrinsic", "", "call i64 @llvm.aarch64.get.fpsr()")                 //
             NOT_EQUAL("strict", "strictfp", "")                                                //
             NOT_EQUAL("caller", "", "call void @by_intrinsic()\ncall void @callee()")          //
             NOT_EQUAL("callee", "", "")                                                        //
             NOT_EQUAL("apart", "", "call i64 asm \"mrs $0, tpidr_el0\", \"=r\"()"));
    g_auto(Output) output = FOLDRY("rewrite", "a.ll", "--rules", "a.rules", "-o", "-");
    assert_contains(output.err, "1 rewrite in 1 of 6");
    assert_contains(strstr(output.out, "@apart"), "uqadd");
}

Test(back_end, nothing_saturates_if_a_pointer_hides_the_way_to_a_reader) {
    put_file("a.rules", SATURATING_RULE);
    const char *const modules[] = {
        NOT_EQUAL("reader", "",
                  "%f = load ptr, ptr @table\ncall void %f()\ncall i64 @llvm.aarch64.get.fpsr()"),
        NOT_EQUAL("reader", "",
                  "call i64 @llvm.aarch64.get.fpsr()") "@other = alias void (), ptr @reader\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(modules); i++) {
        g_autofree char *text =
            g_strconcat("target triple = \"aarch64\"\n@table = external global ptr\n", modules[i],
                        NOT_EQUAL("hidden", "", ""), NULL);
        put_file("a.ll", text);
        g_auto(Output) output = FOLDRY("rewrite", "a.ll", "--rules", "a.rules", "-o", "-");
        assert_contains(output.err, "0 rewrites in 0 of 2");
    }
}

Test(back_end, the_search_finds_nothing_that_saturates_around_a_reader) {
    static const char DOUBLES[] = "target triple = \"aarch64\"\ndefine <8 x i16> @f(<8 x i16> %a) "
                                  "{\n%c = icmp slt <8 x i16> %a, zeroinitializer\n"
                                  "%d = shl <8 x i16> %a, splat (i16 1)\n%r = select <8 x i1> %c, "
                                  "<8 x i16> splat (i16 -1), <8 x i16> %d\nret <8 x i16> %r\n}\n";
    static const char READER[] = "define i64 @g() {\ncall <8 x i16> @f(<8 x i16> zeroinitializer)\n"
                                 "%s = call i64 @llvm.aarch64.get.fpsr()\nret i64 %s\n}\n";
    for (int reads = 0; reads < 2; reads++) {
        g_autofree char *text = g_strconcat(DOUBLES, reads ? READER : NULL, NULL);
        put_file("a.ll", text);
        g_auto(Output) output = FOLDRY("superopt", "a.ll", "-o", "-");
        cr_expect_eq(g_regex_match_simple("uqadd|uadd.sat|uqshl", output.out, 0, 0), !reads, "%s",
                     output.out);
    }
}

Test(back_end, an_old_hvx_is_not_led_to_instructions_on_bytes_that_it_lacks) {
    put_file("a.ll",
             "target triple = \"hexagon\"\ndefine <128 x i8> @f(<128 x i8> %a, <128 x i8> %b) {\n"
             "%x = sext <128 x i8> %a to <128 x i16>\n%y = sext <128 x i8> %b to <128 x i16>\n"
             "%m = call <128 x i16> @llvm.smin(<128 x i16> %x, <128 x i16> %y)\n"
             "%r = trunc <128 x i16> %m to <128 x i8>\nret <128 x i8> %r\n}\n");
    g_auto(Output) newer = FOLDRY("rewrite", "a.ll", "-o", "-");
    assert_contains(newer.out, "smin.v128i8");
    g_auto(Output) older = FOLDRY("rewrite", "a.ll", "--cpu", "hexagonv60", "--features",
                                  "+hvxv60,+hvx-length128b", "-o", "-");
    cr_assert_eq(older.status, 0, "%s", older.err);
    assert_lacks(older.out, "smin.v128i8");
}
