// test/cases/released holds files as Foldry 0.1.0 wrote or shipped them. They never change.
#include "emit/tables.h"
#include "enum/family.h"
#include "mine/cache.h"
#include "rules/format.h"
#include "support/support.h"

#include <sqlite3.h>

TestSuite(released, .init = enter_scratch, .fini = leave_scratch);

#define RELEASED SOURCE_DIR "/test/cases/released/"

// Printing gives back every line after the header, so none was skipped or misread.
static void assert_read_whole(const char *text) {
    g_autoptr(GPtrArray) rules = parse_rules(text);
    const Target *target = ((const Rule *)rules->pdata[0])->target;
    g_autoptr(GString) printed = rules_print(target, rules, "");
    cr_assert_str_eq(strstr(printed->str, "Name:"), strstr(text, "Name:"));
    g_autoptr(Tables) tables = tables_build(target, rules, NULL);
    cr_assert(tables && tables->rule_count == rules->len);
}

Test(released, rule_files_load_whole) {
    for (const char *const *path =
             ARGS(RELEASED "masked-mem.hexagon.rules", RELEASED "mined.aarch64.rules",
                  RELEASED "narrowing.hexagon.rules", RELEASED "sext-cmp.generic.rules");
         *path; path++) {
        g_autofree char *text = get_file(*path);
        assert_read_whole(text);
    }
}

Test(released, family_files_give_all_their_patterns) {
    const struct {
        const char *path;
        FamilyGoal goal;
        guint patterns;
    } cases[] = {{RELEASED "hvx-pairs.family", FAMILY_CHEAPER, 474},
                 {RELEASED "masked-mem.family", FAMILY_CHEAPER, 122},
                 {RELEASED "narrowing.family", FAMILY_NARROWER, 22}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Family) family =
            family_load(cases[i].path, target_named("hexagon", NULL), &error);
        assert_no_error(error);
        cr_expect_eq(family->goal, cases[i].goal);
        cr_expect_eq(family->patterns->len, cases[i].patterns, "%s: %u", cases[i].path,
                     family->patterns->len);
    }
}

static const char *text_at(sqlite3_stmt *row, int column) {
    return (const char *)sqlite3_column_text(row, column);
}

Test(released, a_cache_keeps_every_outcome_through_a_run) {
    run_successfully(ARGS("install", "-m644", RELEASED "pixels.cache", "a.cache"));
    run_successfully(ARGS(FOLDRY_PROGRAM, "synth", "--from", SOURCE_DIR "/examples/pixels.ll",
                          "--slices", "1", "--cache", "a.cache", "-o", "a.rules"));
    g_autoptr(Cache) cache = cache_open("a.cache", NULL);
    cr_assert_not_null(cache);
    sqlite3 *original = NULL;
    sqlite3_stmt *row = NULL;
    sqlite3_open_v2(RELEASED "pixels.cache", &original, SQLITE_OPEN_READONLY, NULL);
    sqlite3_prepare_v2(original, "SELECT context, subject, rules, saving FROM outcomes", -1, &row,
                       NULL);
    int count = 0;
    int with_rules = 0;
    for (; sqlite3_step(row) == SQLITE_ROW; count++) {
        g_auto(Outcome) outcome = {0};
        cr_assert(cache_get(cache, text_at(row, 0), text_at(row, 1), &outcome, NULL));
        cr_assert_str_eq(outcome.rules, text_at(row, 2));
        cr_assert_eq(outcome.saving, sqlite3_column_int64(row, 3));
        if (*outcome.rules)
            assert_read_whole(outcome.rules);
        with_rules += *outcome.rules != '\0';
    }
    sqlite3_finalize(row);
    sqlite3_close(original);
    cr_assert(count == 13 && with_rules == 4);
}
