// The missed folds of docs/findings.md are still missed, and Foldry's code for them is right.
#include "support/support.h"

TestSuite(findings, .init = enter_scratch, .fini = leave_scratch);

#define FINDINGS SOURCE_DIR "/examples/findings/"

static json_int_t cost_in(const json_t *line, const char *when, const char *unit) {
    return json_integer_value(json_object_get(json_object_get(line, when), unit));
}

static bool has_fewer(const json_t *line, const char *unit) {
    return cost_in(line, "after", unit) < cost_in(line, "before", unit);
}

static void expect_all_shortened_and_proved(const char *file) {
    g_auto(Output) output = FOLDRY("compile", file, "--check", "--json", "-o", "a.s");
    cr_expect_eq(output.status, 0, "%s", output.err);
    g_autoptr(json_t) lines = json_lines(output.out);
    cr_expect_gt(json_array_size(lines), 30);
    for (size_t i = 0; i < json_array_size(lines); i++) {
        const json_t *line = json_array_get(lines, i);
        cr_expect(has_fewer(line, "instructions") || has_fewer(line, "packets"), "%s",
                  json_field(lines, i, "name"));
    }
}

Test(findings, the_back_ends_miss_each_fold) {
    expect_all_shortened_and_proved(FINDINGS "missed-aarch64.ll");
    expect_all_shortened_and_proved(FINDINGS "missed-hexagon.ll");
}

Test(findings, the_middle_end_misses_each_fold) {
    const char *file = FINDINGS "missed-middle-end.ll";
    run_successfully(ARGS("opt-22", "-O2", "-S", file, "-o", "a.ll"));
    g_auto(Output) output = FOLDRY("rewrite", "a.ll", "--json", "-o", "b.ll");
    g_autoptr(json_t) lines = json_lines(output.out);
    cr_expect_eq(json_array_size(lines), 9);
    for (size_t i = 0; i < json_array_size(lines); i++)
        cr_expect_gt(json_array_size(json_object_get(json_array_get(lines, i), "rules")), 0);
    run_successfully(ARGS(FOLDRY_PROGRAM, "audit", "a.ll", "--after", "b.ll"));
}
