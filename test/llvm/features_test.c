// Each function is compiled for its own machine.
#include "support/support.h"

TestSuite(features, .init = enter_scratch, .fini = leave_scratch);

static const char PROGRAM[] =
    "extern int shift; int total;\n"
    "struct Block { long words[8]; };\n"
    "void copy(struct Block *to, struct Block *from) { *to = *from; }\n"
    "int pick(int i) { switch (i) { case 0: return total++; case 1: return shift; case 2: return "
    "9 * total; case 3: copy(0, 0); case 4: total = 1; } return i; }\n"
    "void bump(signed char *a, int n) { for (int i = 0; i < n; i++) a[i] += 3; }\n"
    "void flag(signed char *restrict to, signed char *a, signed char *b, int n) {\n"
    "  for (int i = 0; i < n; i++) to[i] = a[i] != 0 | b[i] != 0 ? a[i] : 7; }\n";

#define A64 "--target=aarch64-linux-gnu "
#define HEXAGON "--target=hexagon-unknown-linux-musl -fvectorize -mllvm -hexagon-autohvx "

static const char *const BUILDS[] = {
    A64 "-fno-pic",
    A64 "-fno-pic -mgeneral-regs-only",
    A64 "-fno-pic -march=armv9-a",
    A64 "-fno-pic -mcpu=cortex-a55",
    A64 "-fPIC",
    A64 "-fPIE",
    A64 "-fno-pic -mbranch-protection=standard",
    A64 "-fno-pic -ffixed-x18 -mstrict-align",
    HEXAGON "-fno-pic -mv5",
    HEXAGON "-fno-pic -mv60 -mhvx",
    HEXAGON "-fno-pic -mv62 -mhvx -mhvx-length=128b",
    HEXAGON "-fno-pic -mv66 -mhvx -mhvx-length=64b",
    HEXAGON "-fPIC -mv66 -mhvx -mhvx-length=128b",
    HEXAGON "-fno-pic -mv66",
    HEXAGON "-fno-pic -mv73",
};

static void build_with(const char *flags) {
    put_file("a.c", PROGRAM);
    g_autofree char *command = g_strconcat("clang-22 -O2 -S -emit-llvm a.c ", flags, NULL);
    g_auto(GStrv) words = g_strsplit(command, " ", -1);
    run_successfully((const char *const *)words);
}

static char *attribute_in(const char *text, const char *name) {
    const char *start = strstr(text, name) + strlen(name) + strlen("\"=\"");
    return g_strndup(start, strcspn(start, "\""));
}

Test(features, without_rules_compile_is_llc_for_each_build) {
    put_file("none.rules", RULES_HEADER("generic"));
    for (size_t i = 0; i < G_N_ELEMENTS(BUILDS); i++) {
        build_with(BUILDS[i]);
        g_auto(Output) ours = FOLDRY("compile", "a.ll", "--rules", "none.rules", "-o", "-");
        g_auto(Output) llc =
            run_program(ARGS("llc-22", "-O3", "a.ll", "-o", "-",
                             strstr(BUILDS[i], "-fno-pic") ? NULL : "-relocation-model=pic"));
        cr_expect_eq(ours.status, 0, "%s: %s", BUILDS[i], ours.err);
        cr_expect_str_eq(ours.out, llc.out, "%s", BUILDS[i]);
    }
}

Test(features, with_rules_the_assembler_takes_each_build_for_its_cpu) {
    for (size_t i = 0; i < G_N_ELEMENTS(BUILDS); i++) {
        build_with(BUILDS[i]);
        run_successfully(ARGS(FOLDRY_PROGRAM, "compile", "--no-guard", "a.ll", "-o", "a.s"));
        g_autofree char *text = get_file("a.ll");
        g_autofree char *cpu = attribute_in(text, "target-cpu");
        g_autofree char *features = attribute_in(text, "target-features");
        g_auto(Output) assembler = run_program(
            ARGS("llvm-mc-22", "-triple", strstr(cpu, "hexagon") ? "hexagon" : "aarch64", "-mcpu",
                 cpu, "-mattr", features, "-filetype=obj", "a.s", "-o", "a.o"));
        cr_expect_eq(assembler.status, 0, "%s: %s", BUILDS[i], assembler.err);
    }
}

Test(features, an_object_is_marked_with_the_cpu_of_its_functions) {
    static const char *const MARKS[][2] = {{HEXAGON "-mv73", "0x73"}, {HEXAGON "-mv60", "0x60"}};
    for (size_t i = 0; i < G_N_ELEMENTS(MARKS); i++) {
        build_with(MARKS[i][0]);
        run_successfully(ARGS(FOLDRY_PROGRAM, "compile", "a.ll", "-o", "a.o"));
        g_auto(Output) header = run_program(ARGS("llvm-readelf-22", "-h", "a.o"));
        cr_expect(g_str_has_prefix(g_strchug(strstr(header.out, "Flags:") + 6), MARKS[i][1]));
    }
}

Test(features, position_independent_code_links_as_a_shared_library) {
    static const char *const FLAGS[] = {A64 "-fPIC", HEXAGON "-fPIC -mv66"};
    for (size_t i = 0; i < G_N_ELEMENTS(FLAGS); i++) {
        build_with(FLAGS[i]);
        run_successfully(ARGS(FOLDRY_PROGRAM, "compile", "a.ll", "-o", "a.o"));
        run_successfully(ARGS("ld.lld-22", "-shared", "a.o", "-o", "a.so"));
    }
}

// Linking -fPIC IR with other IR leaves the flag at 0.
Test(features, a_pic_level_of_0_is_not_position_independent) {
    put_file("a.ll", "target triple = \"hexagon\"\n@g = dso_local global i32 0\n"
                     "define ptr @f() {\nret ptr @g\n}\n"
                     "!llvm.module.flags = !{!0}\n!0 = !{i32 8, !\"PIC Level\", i32 0}\n");
    g_auto(Output) output = FOLDRY("compile", "a.ll", "-o", "-");
    assert_contains(output.out, "##g\n");
}

Test(features, a_file_of_data_alone_gets_no_default_machine) {
    put_file("a.ll", "target triple = \"hexagon\"\n@g = global i32 1\n");
    g_auto(Output) ours = FOLDRY("compile", "a.ll", "-o", "-");
    g_auto(Output) llc = run_program(ARGS("llc-22", "-O3", "a.ll", "-o", "-"));
    cr_expect_str_eq(ours.out, llc.out);
    run_successfully(ARGS(FOLDRY_PROGRAM, "compile", "a.ll", "-o", "a.o"));
    g_auto(Output) header = run_program(ARGS("llvm-readelf-22", "-h", "-A", "a.o"));
    assert_contains(header.out, " 0x4\n"); // the flags of V5
    assert_lacks(header.out, "hvx");
}

#define ADD_VECTORS(name, attributes)                                                              \
    "define void @" name "(ptr %p) " attributes " {\n%a = load <32 x i32>, ptr %p\n"               \
    "%r = add <32 x i32> %a, %a\nstore <32 x i32> %r, ptr %p\nret void\n}\n"

Test(features, only_functions_that_name_no_machine_get_the_default) {
    put_file("a.ll", ADD_VECTORS("bare", "") ADD_VECTORS("cpu", "\"target-cpu\"=\"hexagonv66\"")
                         ADD_VECTORS("own", "\"target-features\"=\"+v66\""));
    g_auto(Output) output = FOLDRY("compile", "--target", "hexagon", "a.ll", "-o", "-");
    const char *second = strstr(output.out, "\ncpu:");
    cr_assert(second, "%s", output.err);
    assert_lacks(second, "vmem");
    assert_contains(output.out, "vmem");
}

Test(features, are_those_that_llvm_derives) {
    static const struct {
        const char *target, *cpu, *features, *name;
        bool has;
    } CASES[] = {
        {"aarch64", NULL, "+neon,-fp-armv8", "neon", false},
        {"aarch64", NULL, "-neon,+sve", "fullfp16", true},
        {"aarch64", NULL, "SVE2", "sve", true},
        {"aarch64", NULL, "+v8a,+no-such-thing", "neon", true},
        {"aarch64", "neoverse-n1", NULL, "dotprod", true},
        {"aarch64", "cobalt-100", "", "neon sve2", true},
        {"aarch64", "cyclone", "", "neon", true},
        {"aarch64", "cortex-a53", NULL, "dotprod", false},
        {"hexagon", NULL, NULL, "hvxv62 hvx-length128b", true},
        {"hexagon", NULL, "+hvx,+hvx-length128b", "hvxv62", false},
        {"hexagon", NULL, "+hvxv66,+hvx-length128b,-hvx", "hvx-length128b", false},
        {"hexagon", "hexagonv60", NULL, "hvxv60 hvx-length128b", true},
        {"hexagon", "hexagonv60", NULL, "hvxv62", false},
        {"hexagon", "hexagonv5", NULL, "hvx", false},
        {"hexagon", "hexagonv73", NULL, "hvxv66", true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        const Machine machine =
            machine_for(target_named(CASES[i].target, NULL), CASES[i].cpu, CASES[i].features);
        cr_expect_eq(features_have(machine.enabled, CASES[i].name), CASES[i].has, "case %zu: %s", i,
                     machine.enabled);
    }
}

Test(features, a_triple_gives_its_layout) {
    static const char FIELD[] =
        "define ptr @src(ptr %p) {\n%r = getelementptr {i32, i64}, ptr %p, i32 0, i32 1\nret ptr "
        "%r\n}\ndefine ptr @tgt(ptr %p) {\n%r = getelementptr i8, ptr %p, i32 8\nret ptr %r\n}\n";
    g_autofree char *wide = g_strconcat("target triple = \"x86_64-linux-gnu\"\n", FIELD, NULL);
    g_autofree char *narrow = g_strconcat("target triple = \"i686-linux-gnu\"\n", FIELD, NULL);
    cr_expect_eq(verdict_of_pair(wide, UNDEF_NEVER), VERDICT_PROVED);
    cr_expect_neq(verdict_of_pair(narrow, UNDEF_NEVER), VERDICT_PROVED);
    cr_expect_eq(verdict_of_pair("target triple = \"aarch64_be-linux-gnu\"\n"
                                 "define i8 @src(i16 %x) {\n%v = bitcast i16 %x to <2 x i8>\n"
                                 "%r = extractelement <2 x i8> %v, i32 0\nret i8 %r\n}\n"
                                 "define i8 @tgt(i16 %x) {\n%r = trunc i16 %x to i8\nret i8 %r\n}",
                                 UNDEF_NEVER),
                 VERDICT_REFUTED);
}

Test(features, compile_reasons_in_the_layout_that_llc_uses) {
    put_file("a.ll", "target datalayout = \"e-i64:32\"\ntarget triple = \"aarch64\"\n"
                     "define <4 x i32> @f(ptr %p, <4 x i32> %x) {\n"
                     "%field = getelementptr {i32, i64}, ptr %p, i64 0, i32 1\n"
                     "%four = getelementptr i8, ptr %p, i64 4\n"
                     "call void @llvm.masked.store.v4i32.p0(<4 x i32> %x, ptr align 4 %field, "
                     "<4 x i1> <i1 1, i1 1, i1 0, i1 0>)\n"
                     "%v = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 4 %four, "
                     "<4 x i1> <i1 1, i1 1, i1 0, i1 0>, <4 x i32> %x)\nret <4 x i32> %v\n}\n");
    g_auto(Output) output = FOLDRY("compile", "a.ll", "--no-guard", "-o", "-");
    cr_assert(g_regex_match_simple("\\tld", output.out, 0, 0), "%s%s", output.out, output.err);
}
