// What may be taken for granted of global variables.
#include "support/support.h"

#include "audit/compare.h"
#include "llvm/import.h"

TestSuite(linkage, .init = enter_scratch, .fini = leave_scratch);

// Of the functions @f of two modules, in shorthand.
static Verdict verdict_between(const char *before, const char *after) {
    g_autoptr(GString) first = spelled_out(before);
    g_autoptr(GString) second = spelled_out(after);
    g_autoptr(Module) source = parse_module(first->str, NULL);
    g_autoptr(Module) target = parse_module(second->str, NULL);
    g_autoptr(Pair) pair = import_pair(
        (FunctionPair){module_function_named(source, "f"), module_function_named(target, "f"), 0},
        DEFAULT_UNROLL, NO_DEADLINE);
    g_autoptr(Solver) solver = solver_new();
    g_auto(Proof) proof = refine_prove_pair(solver, pair, UNDEF_WHOLE, deadline_in(120));
    return proof.verdict;
}

static char *aligned_load(const char *variable, int own, int of_load) {
    return g_strdup_printf("$g = comdat any;@g = %s, align %d;define i32 @f() {;"
                           "%%r = load i32, ptr @g, align %d;ret i32 %%r;}",
                           variable, own, of_load);
}

Test(linkage, only_a_variable_that_the_module_places_may_gain_alignment) {
    static const struct {
        const char *variable;
        Verdict verdict;
    } CASES[] = {{"dso_local global i32 0", VERDICT_PROVED},
                 {"hidden global i32 0", VERDICT_PROVED},
                 {"internal global i32 0", VERDICT_PROVED},
                 {"global i32 0", VERDICT_UNSUPPORTED},
                 {"external dso_local global i32", VERDICT_UNSUPPORTED},
                 {"weak dso_local global i32 0", VERDICT_UNSUPPORTED},
                 {"common dso_local global i32 0", VERDICT_UNSUPPORTED},
                 {"linkonce_odr dso_local global i32 0", VERDICT_UNSUPPORTED},
                 {"available_externally dso_local global i32 0", VERDICT_UNSUPPORTED},
                 {"dso_local global i32 0, comdat", VERDICT_UNSUPPORTED},
                 {"dso_local global i32 0, section \"list\"", VERDICT_UNSUPPORTED}};
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *before = aligned_load(CASES[i].variable, 4, 4);
        g_autofree char *after = aligned_load(CASES[i].variable, 16, 16);
        cr_expect_eq(verdict_between(before, after), CASES[i].verdict, "%s", CASES[i].variable);
    }
}

Test(linkage, a_variable_that_a_pragma_puts_in_a_section_may_not_gain_alignment) {
#define IN_LIST(align)                                                                             \
    "@g = dso_local global i32 0, align " align " \"bss-section\"=\"list\";"                       \
    "define ptr @f() {;ret ptr @g;}"
    cr_expect_eq(verdict_between(IN_LIST("4"), IN_LIST("4")), VERDICT_PROVED);
    cr_expect_eq(verdict_between(IN_LIST("4"), IN_LIST("16")), VERDICT_UNSUPPORTED);
}

Test(linkage, a_definition_may_not_lose_alignment) {
    g_autofree char *before = aligned_load("dso_local global i32 0", 16, 16);
    g_autofree char *after = aligned_load("dso_local global i32 0", 4, 16);
    cr_expect_eq(verdict_between(before, after), VERDICT_UNSUPPORTED);
}

Test(linkage, a_variable_that_only_the_target_uses_may_not_change_either) {
    const char *body = ";define i32 @f() {;%r = load i32, ptr @g, align 4;ret i32 0;}";
    const char *before = "@g = external global i32, align 1;define i32 @f() {;ret i32 0;}";
    g_autofree char *after = g_strconcat("@g = external global i32, align 4", body, NULL);
    cr_expect_eq(verdict_between(before, after), VERDICT_UNSUPPORTED);
}

Test(linkage, a_definition_that_may_be_replaced_keeps_its_contents) {
    static const char *const CHANGES[][2] = {
        {"weak global i32 1", "weak global i32 7"},
        {"linkonce constant i32 1", "linkonce constant i32 7"},
        {"externally_initialized global i32 1", "externally_initialized global i32 7"},
        {"external global i32", "weak global i32 7"},
        {"global i32 1", "weak global i32 1"}};
    for (size_t i = 0; i < G_N_ELEMENTS(CHANGES); i++) {
        g_autofree char *before = aligned_load(CHANGES[i][0], 4, 4);
        g_autofree char *after = aligned_load(CHANGES[i][1], 4, 4);
        cr_expect_eq(verdict_between(before, before), VERDICT_PROVED, "%s", CHANGES[i][0]);
        cr_expect_eq(verdict_between(before, after), VERDICT_UNSUPPORTED, "%s", CHANGES[i][1]);
    }
}

Test(linkage, only_an_internal_variable_may_be_new) {
    const char *body = ";define i32 @f() {;%r = load i32, ptr @g;ret i32 0;}";
    const char *before = "define i32 @f() {;ret i32 0;}";
    g_autofree char *declared = g_strconcat("@g = external global i32", body, NULL);
    g_autofree char *table = g_strconcat("@g = private constant i32 0", body, NULL);
    cr_expect_eq(verdict_between(before, declared), VERDICT_UNSUPPORTED);
    cr_expect_eq(verdict_between(before, table), VERDICT_PROVED);
}

Test(linkage, a_constant_whose_address_is_seen_may_not_become_mergeable) {
    const char *seen = "constant i8 0;define ptr @f() {;ret ptr @g;}";
    g_autofree char *before = g_strconcat("@g = ", seen, NULL);
    g_autofree char *after = g_strconcat("@g = unnamed_addr ", seen, NULL);
    cr_expect_eq(verdict_between(before, after), VERDICT_UNSUPPORTED);
    cr_expect_eq(verdict_between(after, before), VERDICT_PROVED);
}

Test(linkage, only_a_strong_definition_has_the_preferred_alignment) {
    const Fold folds[] = {{VERDICT_PROVED, "i8 ()", "%r = load i8, ptr @own, align 1",
                           "%r = load i8, ptr @own, align 16"},
                          {VERDICT_REFUTED, "i8 ()", "%r = load i8, ptr @weak, align 1",
                           "%r = load i8, ptr @weak, align 16"}};
    check_folds("@own = global [64 x i8] zeroinitializer;@weak = weak global [64 x i8] "
                "zeroinitializer;",
                folds, G_N_ELEMENTS(folds));
}

#define STORES "store i32 1, ptr @a; store i32 2, ptr @b;"

Test(linkage, two_names_may_be_of_one_object) {
    static const struct {
        const char *globals;
        Verdict verdict;
    } CASES[] = {
        {"@a = global i32 0;@b = global i32 0;", VERDICT_PROVED},
        {"@a = global i32 0;@b = external global i32;", VERDICT_PROVED},
        {"@a = linkonce_odr global i32 0;@b = linkonce_odr global i32 0;", VERDICT_PROVED},
        {"@a = internal global i32 0;@b = weak global i32 0;", VERDICT_PROVED},
        {"@a = weak global i32 0;@b = weak global i32 0;", VERDICT_UNKNOWN},
        {"@a = global i32 0;@b = weak global i32 0;", VERDICT_UNKNOWN},
        {"@a = common global i32 0;@b = linkonce global i32 0;", VERDICT_UNKNOWN},
        {"@a = external global i32;@b = external global i32;", VERDICT_PROVED},
        {"@a = external local_unnamed_addr global i32;@b = external global i32;", VERDICT_PROVED},
        {"@a = external unnamed_addr global i32;@b = external global i32;", VERDICT_UNKNOWN},
        {"@a = external global i32;@b = weak global i32 0;", VERDICT_UNKNOWN},
        {"@a = global i32 0;@b = global i32 0;!llvm.module.flags = !{!0};"
         "!0 = !{i32 1, !\"SemanticInterposition\", i32 1};",
         VERDICT_UNKNOWN},
        {"@a = global i32 0;@b = alias i32, ptr @a;", VERDICT_REFUTED},
        {"@a = global i32 0;@b = weak alias i32, ptr @a;", VERDICT_UNSUPPORTED},
        {"@a = global i32 0;@b = extern_weak global i32;", VERDICT_UNKNOWN},
        {"@a = global i32 0;@b = thread_local global i32 0;", VERDICT_PROVED},
        {"@a = global i32 0;@b = external global i32, !absolute_symbol !{i64 0, i64 256};",
         VERDICT_UNSUPPORTED}};
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        const Fold folds[] = {
            {CASES[i].verdict, "i1 ()", "%r = icmp eq ptr @a, @b", "%r = or i1 0, 0"},
            {CASES[i].verdict, "i32 ()", STORES "%r = load i32, ptr @a",
             STORES "%r = add i32 1, 0"}};
        check_folds(CASES[i].globals, folds, G_N_ELEMENTS(folds));
    }
}

Test(linkage, names_that_may_be_of_one_object_still_allow_other_verdicts) {
    const Fold folds[] = {
        {VERDICT_PROVED, "i32 ()", STORES "%r = load i32, ptr @b", STORES "%r = add i32 2, 0"},
        {VERDICT_REFUTED, "i32 ()", STORES "%r = load i32, ptr @b", STORES "%r = add i32 3, 0"},
        // One may lie within the other.
        {VERDICT_UNKNOWN, "i1 ()", "%r = icmp eq ptr getelementptr (i8, ptr @a, i64 4), @b",
         "%r = or i1 0, 0"},
        {VERDICT_UNKNOWN, "i1 ()", "%r = icmp eq ptr @named, @unnamed", "%r = or i1 0, 0"},
        {VERDICT_PROVED, "i1 ()", "%r = icmp eq ptr @named, @other", "%r = or i1 0, 0"}};
    check_folds("@a = external global i64;@b = weak global i32 0;@named = constant i8 0;"
                "@other = constant i8 0;@unnamed = unnamed_addr constant i8 0;",
                folds, G_N_ELEMENTS(folds));
}

Test(linkage, what_a_pass_knows_of_a_static_is_no_fault) {
    g_autoptr(GString) text = spelled_out(
        "@unwritten = internal global i32 0;@unread = internal global i32 0;"
        "@flag = internal global i32 0;@unshared = internal global i32 0;"
        "define i32 @level() {;%v = load i32, ptr @unwritten;ret i32 %v;};"
        "define void @note(i32 %x) {;store i32 %x, ptr @unread;ret void;};"
        "define void @set() {;store i32 7, ptr @flag;ret void;};"
        "define i32 @get() {;%v = load i32, ptr @flag;ret i32 %v;};"
        "define i32 @swap(ptr %p, i32 %x) {;%old = load i32, ptr @unshared;"
        "store i32 %x, ptr @unshared;store i32 %old, ptr %p;%v = load i32, ptr @unshared;"
        "ret i32 %v;};define internal i32 @uncalled(i32 %x) {;ret i32 %x;}");
    put_file("a.ll", text->str);
    for (const char *const *passes = ARGS("default<O2>", "ipsccp"); *passes; passes++) {
        g_auto(Output) output = FOLDRY("audit", "a.ll", "--passes", *passes);
        assert_contains(output.out, "level: unknown: the two differ unless the module's other");
        assert_lacks(output.out, "refuted");
    }
}

// Each module is its definition of @g, then the attributes of an @f that calls it.
static Verdict verdict_of_caller(const char *old_callee, const char *new_callee,
                                 const char *gained) {
    g_autofree char *before =
        g_strdup_printf("%s;define void @f() {;call void @g();ret void;}", old_callee);
    g_autofree char *after =
        g_strdup_printf("%s;define void @f() %s {;call void @g();ret void;}", new_callee, gained);
    return verdict_between(before, after);
}

Test(linkage, a_caller_may_rely_on_the_attributes_of_a_new_definition) {
    const char *plain = "define void @g() {;ret void;}";
    cr_expect_eq(verdict_of_caller(plain, "define void @g() willreturn {;ret void;}", "willreturn"),
                 VERDICT_PROVED);
    cr_expect_eq(verdict_of_caller(plain, plain, "willreturn"), VERDICT_UNKNOWN);
    cr_expect_eq(verdict_of_caller("declare void @g()", "declare void @g() willreturn", ""),
                 VERDICT_REFUTED);
    cr_expect_eq(verdict_of_caller("define weak void @g() {;ret void;}",
                                   "define weak void @g() willreturn {;ret void;}", ""),
                 VERDICT_UNKNOWN);
    cr_expect_eq(verdict_of_caller("define void @g() {;call void @f();ret void;}",
                                   "define void @g() willreturn {;call void @f();ret void;}",
                                   "willreturn"),
                 VERDICT_UNKNOWN);
}
