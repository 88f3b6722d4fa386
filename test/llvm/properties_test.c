// The table of properties: that it has all of LLVM's, and that the importer keeps to it.
#include "support/support.h"

#include "llvm/import/properties.h"

// The first group of each match in one of LLVM's headers, up to `end` if that is not NULL.
static GPtrArray *names_in(const char *header, const char *end, const char *pattern) {
    g_autofree char *path = g_build_filename(LLVM_HEADERS, header, NULL);
    g_autofree char *text = get_file(path);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    if (end)
        assert_contains(text, end);
    g_regex_match_full(regex, text, end ? strstr(text, end) - text : -1, 0, 0, &match, NULL);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL))
        g_ptr_array_add(names, g_match_info_fetch(match, 1));
    return names;
}

static void expect_listed(PropertyClass class, const char *header, const char *pattern,
                          guint at_least) {
    g_autoptr(GPtrArray) names = names_in(header, NULL, pattern);
    cr_assert_geq(names->len, at_least, "%s", header);
    for (guint i = 0; i < names->len; i++)
        cr_expect_not_null(property_named(class, names->pdata[i]), "the table lacks %s",
                           (char *)names->pdata[i]);
}

Test(properties, the_table_has_every_attribute_and_kind_of_metadata) {
    expect_listed(PROPERTY_ATTRIBUTE, "llvm/IR/Attributes.inc", "^ATTRIBUTE_ENUM\\(\\w+,([^)]+)\\)",
                  100);
    expect_listed(PROPERTY_STRING, "llvm/IR/Attributes.inc",
                  "^ATTRIBUTE_(?:STRBOOL|COMPLEXSTR)\\(\\w+,([^)]+)\\)", 13);
    expect_listed(PROPERTY_METADATA, "llvm/IR/FixedMetadataKinds.def",
                  "^LLVM_FIXED_MD_KIND\\(\\w+,\\s*\"([^\"]+)\"", 47);
}

// Flags and linkages have no list but the parser's keywords, where they come before `cc`. The
// calling conventions follow, and one row stands for them all.
Test(properties, the_table_has_every_keyword) {
    g_auto(GStrv) syntax =
        g_strsplit("vscale x true false declare define global zeroinitializer undef poison null "
                   "none to caller within from target triple source_filename datalayout module "
                   "asm c",
                   " ", -1);
    g_autoptr(GPtrArray) names = names_in("llvm/AsmParser/LLToken.h", "kw_ccc", "^  kw_(\\w+),");
    g_autoptr(GPtrArray) all = names_in("llvm/AsmParser/LLToken.h", NULL, "^  kw_(\\w*sanit\\w+),");
    g_ptr_array_extend_and_steal(names, g_steal_pointer(&all));
    cr_assert_geq(names->len, 90);
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        cr_expect(property_named(PROPERTY_FLAG, name) || property_named(PROPERTY_LINKAGE, name) ||
                      property_named(PROPERTY_GLOBAL, name) ||
                      g_strv_contains((const char *const *)syntax, name),
                  "the table lacks %s", name);
    }
}

Test(properties, each_row_is_alone_and_gives_a_reason) {
    g_autoptr(GPtrArray) attributes =
        names_in("llvm/IR/Attributes.inc", NULL, "^ATTRIBUTE_ENUM\\(\\w+,([^)]+)\\)");
    for (const Property *at = PROPERTIES; at < PROPERTIES + PROPERTY_COUNT; at++) {
        cr_expect_eq(property_named(at->class, at->name), at, "%s", at->name);
        cr_expect_str_not_empty(at->reason, "%s", at->name);
        cr_expect(at->class != PROPERTY_ATTRIBUTE ||
                      g_ptr_array_find_with_equal_func(attributes, at->name, g_str_equal, NULL),
                  "LLVM has no %s", at->name);
    }
}

static Verdict verdict_of_shorthand(const char *shorthand) {
    g_autoptr(GString) text = spelled_out(shorthand);
    return verdict_of_pair(text->str, UNDEF_WHOLE);
}

// Each is what follows the parameters. The second adds `step`.
static Verdict verdict_with(const char *source, const char *target, int step) {
    g_autofree char *text =
        g_strdup_printf("declare i32 @handler(...);define i8 @src(i8 %%x) %s {;ret i8 %%x;};"
                        "define i8 @tgt(i8 %%x) %s {;%%r = add i8 %%x, %d;ret i8 %%r;};",
                        source, target, step);
    return verdict_of_shorthand(text);
}

Test(properties, a_setting_of_the_function_has_to_stay) {
    static const char *const SETTINGS[] = {"prologue i32 0",
                                           "prefix i32 0",
                                           "gc \"shadow-stack\"",
                                           "personality ptr @handler",
                                           "\"aarch64_pstate_sm_enabled\"",
                                           "\"aarch64_pstate_sm_body\"",
                                           "\"aarch64_inout_za\"",
                                           "\"target-features\"=\"+sve\"",
                                           "\"branch-target-enforcement\"",
                                           "\"no-builtin-memset\"",
                                           "\"interrupt\"",
                                           "alignstack(16)",
                                           "noredzone",
                                           "vscale_range(2,2)",
                                           "!kcfi_type !{i32 1}"};
    for (size_t i = 0; i < G_N_ELEMENTS(SETTINGS); i++) {
        const char *setting = SETTINGS[i];
        cr_expect_eq(verdict_with(setting, setting, 0), VERDICT_PROVED, "%s", setting);
        cr_expect_eq(verdict_with(setting, setting, 1), VERDICT_REFUTED, "%s", setting);
        cr_expect_eq(verdict_with(setting, "", 0), VERDICT_UNSUPPORTED, "%s", setting);
        cr_expect_eq(verdict_with("", setting, 0), VERDICT_UNSUPPORTED, "%s", setting);
    }
    static const char *const CHANGES[][2] = {{"prologue i32 0", "prologue i32 1"},
                                             {"prefix i32 0", "prefix i32 1"},
                                             {"vscale_range(1,2)", "vscale_range(2,2)"},
                                             {"\"target-cpu\"=\"a\"", "\"target-cpu\"=\"b\""},
                                             {"!kcfi_type !{i32 1}", "!kcfi_type !{i32 2}"}};
    for (size_t i = 0; i < G_N_ELEMENTS(CHANGES); i++)
        cr_expect_eq(verdict_with(CHANGES[i][0], CHANGES[i][1], 0), VERDICT_UNSUPPORTED, "%s",
                     CHANGES[i][0]);
}

Test(properties, an_opaque_one_has_to_stay_and_refutes_nothing) {
    static const char *const MARKS[] = {"\"of-another-back-end\"", "nocreateundeforpoison",
                                        "\"no-nans-fp-math\"=\"true\""};
    for (size_t i = 0; i < G_N_ELEMENTS(MARKS); i++) {
        cr_expect_eq(verdict_with(MARKS[i], MARKS[i], 0), VERDICT_PROVED, "%s", MARKS[i]);
        cr_expect_eq(verdict_with(MARKS[i], MARKS[i], 1), VERDICT_UNKNOWN, "%s", MARKS[i]);
        cr_expect_eq(verdict_with("", MARKS[i], 0), VERDICT_UNSUPPORTED, "%s", MARKS[i]);
    }
}

Test(properties, a_harmless_one_may_come_and_go) {
    static const char *const MARKS[] = {"cold",
                                        "sanitize_type",
                                        "\"frame-pointer\"=\"all\"",
                                        "\"no-nans-fp-math\"=\"false\"",
                                        "section \"hot\"",
                                        "!section_prefix !{!\"section_prefix\", !\"hot\"}"};
    for (size_t i = 0; i < G_N_ELEMENTS(MARKS); i++) {
        cr_expect_eq(verdict_with("", MARKS[i], 0), VERDICT_PROVED, "%s", MARKS[i]);
        cr_expect_eq(verdict_with(MARKS[i], "", 1), VERDICT_REFUTED, "%s", MARKS[i]);
    }
    cr_expect_eq(verdict_with("!novel !{}", "!novel !{}", 0), VERDICT_UNSUPPORTED);
}

// Each is a signature, and a body with a place for the flag.
Test(properties, no_flag_that_makes_a_promise_may_be_added) {
    static const char *const CASES[][3] = {
        {"nuw", "i8 (i8 %x, i8 %y)", "%r = shl FLAG i8 %x, %y"},
        {"nsw", "i4 (i8 %x)", "%r = trunc FLAG i8 %x to i4"},
        {"exact", "i8 (i8 %x)", "%r = lshr FLAG i8 %x, 1"},
        {"disjoint", "i8 (i8 %x)", "%r = or FLAG i8 %x, 1"},
        {"nneg", "i8 (i4 %x)", "%r = zext FLAG i4 %x to i8"},
        {"samesign", "i1 (ptr %p, ptr %q)", "%r = icmp FLAG ult ptr %p, %q"},
        {"inbounds", "ptr (ptr %p)", "%r = getelementptr FLAG i8, ptr %p, i64 1"},
        {"nusw", "ptr (ptr %p)", "%r = getelementptr FLAG i8, ptr %p, i64 1"},
        {"nnan", "float (half %x)", "%r = fpext FLAG half %x to float"},
        {"ninf", "half (float %x)", "%r = fptrunc FLAG float %x to half"},
        {"nsz", "half (half %x)", "%r = fneg FLAG half %x"},
        {"afn", "half (half %x)", "%r = fdiv FLAG half %x, 3.0"},
        {"arcp", "half (half %x)", "%r = fdiv FLAG half %x, 3.0"},
        {"contract", "half (half %x)", "%r = fmul FLAG half %x, 3.0"},
        {"reassoc", "half (half %x)", "%r = fmul FLAG half %x, 3.0"},
        {"volatile", "i8 (ptr %p)", "%r = load FLAG i8, ptr %p"},
        {"inrange(0, 1)", "ptr ()", "%r = freeze ptr getelementptr FLAG (i8, ptr @g, i64 1)"}};
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        const char *parameters = strchr(CASES[i][1], '(');
        g_autofree char *type = g_strndup(CASES[i][1], (size_t)(parameters - CASES[i][1]));
        for (int is_added = 0; is_added < 2; is_added++) {
            g_autoptr(GString) text = g_string_new("@g = global i32 0;");
            for (Side side = 0; side < SIDE_COUNT; side++) {
                g_string_append_printf(text, "define %s@%s%s {;%s;ret %s%%r;};", type,
                                       side ? "tgt" : "src", parameters, CASES[i][2], type);
                g_string_replace(text, "FLAG", is_added && !side ? "" : CASES[i][0], 0);
            }
            cr_expect_eq(verdict_of_shorthand(text->str) == VERDICT_PROVED, !is_added, "%s",
                         text->str);
        }
    }
}

#define COPY(marker)                                                                               \
    "%a = alloca i8;" marker " call void @llvm.memcpy(ptr %a, ptr %p, i64 1, i1 false);"           \
    "%r = load i8, ptr %a"
#define PEEK(marker, mask)                                                                         \
    "%a = alloca M; %r = " marker " call <1 x i8> @llvm.masked.load(ptr %a, <1 x i1> " mask        \
    ", <1 x i8> <i8 0>)"
#define TIDY(argument) "%v = call i8 @tidy(i8 " argument ");"

static const Fold CALLS[] = {
    {VERDICT_REFUTED, "i8 (ptr %p)", COPY(""), COPY("tail")},
    {VERDICT_PROVED, "i8 (ptr %p)", COPY("tail"), "%r = add i8 42, 0"},
    {VERDICT_REFUTED, "<1 x i8> ()", PEEK("", "<i1 1>"), PEEK("tail", "<i1 1>")},
    {VERDICT_PROVED, "<1 x i8> ()", PEEK("", "<i1 0>"), PEEK("tail", "<i1 0>")},
    {VERDICT_PROVED, "void (ptr %p)", "call void @llvm.memset(ptr %p, i8 0, i64 2, i1 false)",
     "tail call void @llvm.memset(ptr %p, i8 0, i64 2, i1 false)"},
    {VERDICT_UNSUPPORTED, "void ()", "",
     "%a = alloca i8; tail call void @llvm.lifetime.start(ptr %a)"},
    {VERDICT_PROVED, "i8 ()", "%r = call i8 @get()", "%r = tail call i8 @get()"},
    {VERDICT_PROVED, "i8 ()", "%r = musttail call i8 @get()", "%r = musttail call i8 @get()"},
    {VERDICT_UNKNOWN, "i8 ()", "%r = musttail call i8 @get()", "%r = notail call i8 @get()"},
    {VERDICT_UNKNOWN, "i8 ()", "%r = musttail call i8 @get()", "%r = tail call i8 @get()"},
    {VERDICT_UNKNOWN, "i8 ()", "%r = notail call i8 @get()", "%r = tail call i8 @get()"},
    {VERDICT_UNKNOWN, "i8 ()", "%r = call i8 @get() \"aarch64_pstate_sm_enabled\"",
     "%r = call i8 @get()"},
    {VERDICT_UNKNOWN, "i8 ()", "%r = call i8 @get() nobuiltin", "%r = call i8 @get()"},
    {VERDICT_PROVED, "void ()", "call void asm sideeffect \"\", \"\"()",
     "call void asm sideeffect \"\", \"\"() nounwind"},
    {VERDICT_REFUTED, "void ()", "call void asm sideeffect unwind \"\", \"\"()",
     "call void asm sideeffect unwind \"\", \"\"() nounwind"},
    {VERDICT_REFUTED, "void ()", "call void asm sideeffect alignstack \"\", \"\"()",
     "call void asm sideeffect \"\", \"\"()"},
    {VERDICT_PROVED, "i8 (i8 noundef %x)", TIDY("%x") "%r = freeze i8 %v",
     TIDY("%x") "%r = add i8 %v, 0"},
    {VERDICT_UNKNOWN, "i8 ()", TIDY("undef") "%r = freeze i8 %v",
     TIDY("undef") "%r = add i8 %v, 0"},
    {VERDICT_UNKNOWN, "i8 ()", "%r = call i8 @get()", "%r = call i8 @get() nocreateundeforpoison"},
    {VERDICT_UNSUPPORTED, "i8 (i8 %x)", "%r = call i8 @llvm.ctlz(i8 %x, i1 true)",
     "%r = call i8 @llvm.ctlz(i8 %x, i1 true) nocreateundeforpoison"},
    {VERDICT_UNSUPPORTED, "i8 (i8 %x)", "%r = call i8 @llvm.ctpop(i8 %x)",
     "%r = call i8 @llvm.ctpop(i8 %x) \"novel\""},
    {VERDICT_UNSUPPORTED, "i8 (ptr %p)", "%r = load i8, ptr %p",
     "%r = load i8, ptr %p, !invariant.load !{}"},
    {VERDICT_UNSUPPORTED, "i8 (ptr %p)", "%r = load i8, ptr %p",
     "%r = load i8, ptr %p, !novel !{}"},
    {VERDICT_PROVED, "i8 (ptr %p)", "%r = load i8, ptr %p",
     "%r = load i8, ptr %p, !llvm.access.group !0"},
};

Test(properties, of_calls_and_accesses) {
    check_folds("declare i8 @tidy(i8) nocreateundeforpoison;!0 = distinct !{};", CALLS,
                G_N_ELEMENTS(CALLS));
}

Test(properties, a_loaded_pointer_may_be_to_errno) {
    const char *body = "{;%q = load ptr, ptr %p;store i32 0, ptr %q;ret void;};";
    g_autofree char *text =
        g_strconcat("define void @src(ptr %p) ", body,
                    "define void @tgt(ptr %p) memory(readwrite, errnomem: none) ", body, NULL);
    cr_expect_eq(verdict_of_shorthand(text), VERDICT_UNSUPPORTED);
}
