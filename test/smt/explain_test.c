// What a counterexample shows, and what it leaves out.
#include "support/support.h"

enum { STEPS = 40 };

static json_t *counterexample_of(const char *shorthand, json_t **lines) {
    g_autoptr(GString) text = spelled_out(shorthand);
    g_auto(Output) output =
        run_with_input(ARGS(FOLDRY_PROGRAM, "verify", "--json", "-"), text->str);
    *lines = json_lines(output.out);
    cr_assert_str_eq(json_field(*lines, 0, "verdict"), "refuted", "%s", output.out);
    return json_object_get(json_array_get(*lines, 0), "counterexample");
}

static const char *shown(const json_t *found, const char *list, const char *name) {
    return json_string_value(json_object_get(json_object_get(found, list), name));
}

// Two long chains, of which the result needs one. The sides differ only in its last step.
static void append_chains(GString *text, const char *name, const char *last) {
    g_string_append_printf(text, "define i32 @%s(i32 noundef %%a0, i32 noundef %%b0, ptr %%p) {;",
                           name);
    for (int i = 0; i < STEPS; i++)
        g_string_append_printf(text, "%%a%d = xor i32 %%a%d, %d; %%b%d = add i32 %%b%d, 3;", i + 1,
                               i, 7 * i + 1, i + 1, i);
    g_string_append_printf(text, "store i32 %%b%d, ptr %%p; %%r = %s i32 %%a%d, 5; ret i32 %%r;};",
                           STEPS, last, STEPS);
}

Test(explain, a_long_function_shows_where_the_sides_part) {
    g_autoptr(GString) text = g_string_new(NULL);
    append_chains(text, "src", "add");
    append_chains(text, "tgt", "sub");
    g_autoptr(json_t) lines = NULL;
    const json_t *found = counterexample_of(text->str, &lines);
    cr_assert_eq(json_object_size(json_object_get(found, "source_values")), 2);
    cr_assert(shown(found, "target_values", "%a40") && shown(found, "target_values", "%r"));
    cr_assert(shown(found, "inputs", "%a0"));
}

Test(explain, an_access_past_its_object_is_named_and_the_object_is_small) {
    g_autoptr(json_t) lines = NULL;
    const json_t *found = counterexample_of(
        "define i8 @src(ptr %p, ptr %q) {; store i8 0, ptr %q; %r = load i8, ptr %p; ret i8 %r;};"
        "define i8 @tgt(ptr %p, ptr %q) {; store i8 0, ptr %q; %r = load i8, ptr %p;"
        "%next = getelementptr i8, ptr %p, i64 1; %more = load i8, ptr %next; ret i8 %r;};",
        &lines);
    cr_assert_str_eq(json_string_value(json_object_get(found, "where")), "%more");
    const char *size = shown(found, "inputs", "the object of %p has the size");
    cr_assert_str_eq(size ? size : shown(found, "inputs", "the object of %q has the size"), "1");
}

Test(explain, an_instruction_without_a_value_is_named_by_its_place) {
    static const char *const CASES[][2] = {
        {"store i8 0, ptr null; ret void", "the store to ptr null in %top"},
        {"call void @llvm.assume(i1 %c); ret void", "the call of @llvm.assume in %top"},
        {"br i1 %c, label %out, label %out; out:; ret void", "the end of %top"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *text = g_strdup_printf(
            "define void @src(i1 %%c) {; ret void;}; define void @tgt(i1 %%c) {; top:; %s;};",
            CASES[i][0]);
        g_autoptr(json_t) lines = NULL;
        cr_assert_str_eq(
            json_string_value(json_object_get(counterexample_of(text, &lines), "where")),
            CASES[i][1]);
    }
}
