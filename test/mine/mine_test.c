#include "support/support.h"

#include <gio/gio.h>
#include <signal.h>

TestSuite(mine, .init = enter_scratch, .fini = leave_scratch);

#define PIXELS SOURCE_DIR "/examples/pixels.ll"
#define THRESHOLD SOURCE_DIR "/bench/cases/halide/hexagon/thresh.ll"
#define CENSUS SOURCE_DIR "/bench/cases/halide/aarch64/census.ll"

static json_int_t number_in(const Output *output, const char *key) {
    cr_assert_eq(output->status, 0, "%s", output->err);
    g_autoptr(json_t) lines = json_lines(output->out);
    return json_integer_value(json_object_get(json_array_get(lines, 0), key));
}

static void assert_same_file(const char *first, const char *second) {
    g_autofree char *expected = get_file(first);
    g_autofree char *actual = get_file(second);
    assert_contains(expected, "Name:");
    cr_assert_str_eq(actual, expected);
}

static void assert_refused(Output output, const char *cause) {
    cr_assert_eq(output.status, 2, "%s", output.err);
    assert_contains(output.err, cause);
    output_clear(&output);
}

Test(mine, narrows_an_operation_that_another_vector_length_has) {
    put_file("a.ll", "target triple = \"hexagon\"\n"
                     "define <16 x i32> @f(<16 x i8> %a) {\n"
                     "  %wide = sext <16 x i8> %a to <16 x i32>\n"
                     "  %r = call <16 x i32> @llvm.abs(<16 x i32> %wide, i1 false)\n"
                     "  ret <16 x i32> %r\n}\n");
    g_auto(Output) mined = FOLDRY("synth", "--from", "a.ll", "-o", "a.rules", "--json");
    cr_assert_eq(mined.status, 0, "%s", mined.err);
    cr_assert_gt(number_in(&mined, "improved"), 0);
}

Test(mine, finds_proved_rules_that_make_the_code_better) {
    g_auto(Output) mined =
        FOLDRY("synth", "--from", PIXELS, "-o", "a.rules", "--json", "--report", "a.html");
    cr_assert_gt(number_in(&mined, "saving"), 10);
    g_autofree char *rules = get_file("a.rules");
    assert_contains(rules, "Name: narrow-sub.a.b");
    assert_contains(rules, "smax");
    g_autofree char *page = get_file("a.html");
    assert_contains(page, "select-ugt.a.255");
    run_successfully(ARGS(FOLDRY_PROGRAM, "verify", "a.rules"));
    g_auto(Output) compiled = FOLDRY("compile", PIXELS, "--rules", "a.rules", "-o", "-");
    assert_contains(compiled.err, "in 2 of 2 functions\n");
    assert_contains(compiled.out, "sqxtun");

    g_auto(Output) again = FOLDRY("synth", "--from", PIXELS, "-o", "b.rules", "--json");
    cr_assert_eq(number_in(&again, "cached"), number_in(&again, "searched"));
    cr_assert_eq(number_in(&again, "candidates"), 0);
    assert_same_file("a.rules", "b.rules");
    g_auto(Output) on_top =
        FOLDRY("synth", "--from", PIXELS, "--rules", "a.rules", "-o", "c.rules", "--json");
    cr_assert_eq(number_in(&on_top, "rules"), 0);
    g_auto(Output) other_limit = FOLDRY("synth", "--from", PIXELS, "--timeout", "50", "--slices",
                                        "2", "-o", "c.rules", "--json");
    cr_assert_eq(number_in(&other_limit, "cached"), 0);
}

Test(mine, keeps_only_the_facts_and_flags_that_a_proof_needs) {
    put_file(
        "a.ll",
        "define i32 @f(i8 %a, i32 %b, ptr %p) {\n%w = zext i8 %a to i32\nstore i32 %w, ptr %p\n"
        "%c = shl i32 %b, 12\nstore i32 %c, ptr %p\nbr label %next\nnext:\n"
        "%s = add nsw i32 %w, %c\nbr label %last\nlast:\n%r = and i32 %s, 15\nret i32 %r\n}\n");
    g_auto(Output) output = FOLDRY("synth", "--from", "a.ll", "-o", "-");
    assert_contains(output.out, "Known: %b clear 15\n  %1 = add %a, %b\n  %r = and %1, 15\n=>\n");
}

Test(mine, finds_the_edits_of_hot_loops) {
    const char *const cases[][2] = {{THRESHOLD, "hvx.vcmp.gtu.or"}, {CENSUS, "neon.sli"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Output) output = FOLDRY("synth", "--from", cases[i][0], "--slices", "40", "-o", "-");
        assert_contains(output.out, cases[i][1]);
    }
    g_autoptr(GString) phi = spelled_out(
        "define V @f(V %a, V %b, i1 %c) {;e:;br label %l;l:;%w = phi V [%a, %e], [%u, %l];"
        "%t = call Q @llvm.hexagon.V6.vandvrt.128B(V %w, i32 -1);"
        "%p = call Q @llvm.hexagon.V6.vgtub.or.128B(Q %t, V %a, V %b);"
        "%u = call V @llvm.hexagon.V6.vandqrt.128B(Q %p, i32 -1);"
        "%r = call V @llvm.hexagon.V6.vmux.128B(Q %p, V %a, V %b);store volatile V %r, ptr null;"
        "br i1 %c, label %l, label %o;o:;ret V %r;};");
    put_file("phi.ll", phi->str);
    g_auto(Output) output = FOLDRY("synth", "--target", "hexagon", "--from", "phi.ll", "-o", "-");
    assert_contains(output.out, "%r = hvx.vand.test %1, C1\n=>\n  %r = %a");
}

static GSubprocess *start_mining(const char *output) {
    return g_subprocess_newv(ARGS(FOLDRY_PROGRAM, "synth", "-j1", "--from", CENSUS, "--slices",
                                  "16", "--cache", "shared.db", "-o", output),
                             G_SUBPROCESS_FLAGS_STDERR_SILENCE, NULL);
}

static gint64 count_cached(void) {
    g_auto(Output) rows = run_program(ARGS("sqlite3", "-readonly", "-cmd", ".timeout 10000",
                                           "shared.db", "SELECT count(*) FROM outcomes"));
    return g_ascii_strtoll(rows.out, NULL, 10);
}

static void mine_alone(void) {
    run_successfully(ARGS(FOLDRY_PROGRAM, "synth", "--from", CENSUS, "--slices", "16", "--no-cache",
                          "-o", "alone.rules"));
}

Test(mine, a_run_that_is_killed_resumes_and_writes_the_same_rules) {
    // An llc that never ends the first trial, so that the run cannot be over before it is killed.
    put_file("llc", "#!/bin/sh\nfor a; do [ \"$a\" = --version ] && exec llc-22 --version; done\n"
                    "cat >input.$$; llvm-dis-22 <input.$$ | grep -q @census && exec tail "
                    "--pid=$PPID -f /dev/null\nexec "
                    "llc-22 \"$@\" <input.$$\n");
    run_successfully(ARGS("chmod", "+x", "llc"));
    g_setenv("FOLDRY_LLC", "./llc", TRUE);
    g_autoptr(GSubprocess) run = start_mining("resumed.rules");
    g_unsetenv("FOLDRY_LLC");
    const Deadline deadline = deadline_in(120);
    while (count_cached() < 5)
        cr_assert_not(deadline_passed(deadline));
    g_subprocess_force_exit(run);
    g_subprocess_wait(run, NULL, NULL);
    cr_assert_eq(g_subprocess_get_term_sig(run), SIGKILL);
    cr_assert_not(g_file_test("resumed.rules", G_FILE_TEST_EXISTS));
    g_auto(Output) resumed = FOLDRY("synth", "--from", CENSUS, "--slices", "16", "--cache",
                                    "shared.db", "-o", "resumed.rules", "--json");
    cr_assert_geq(number_in(&resumed, "cached"), 5);
    mine_alone();
    assert_same_file("alone.rules", "resumed.rules");
}

Test(mine, two_runs_share_a_cache) {
    g_autoptr(GSubprocess) first = start_mining("first.rules");
    g_autoptr(GSubprocess) second = start_mining("second.rules");
    cr_assert(g_subprocess_wait_check(first, NULL, NULL));
    cr_assert(g_subprocess_wait_check(second, NULL, NULL));
    assert_same_file("first.rules", "second.rules");
}

Test(mine, shards_under_gnu_parallel_merge_to_the_rules_of_one_run) {
    g_setenv("HOME", ".", TRUE);
    run_successfully(ARGS("mkdir", "parts"));
    run_successfully(ARGS("parallel", "-q", FOLDRY_PROGRAM, "synth", "--from", CENSUS, "--slices",
                          "16", "--no-cache", "--shard", "{}/3", "-o", "parts/{}.part", ":::", "1",
                          "2", "3"));
    g_auto(Output) merged = FOLDRY("synth", "--from", CENSUS, "--slices", "16", "--no-cache",
                                   "--merge", "parts", "-o", "merged.rules", "--json");
    cr_assert_eq(number_in(&merged, "candidates"), 0);
    mine_alone();
    assert_same_file("alone.rules", "merged.rules");
    assert_refused(FOLDRY("synth", "--from", CENSUS, "--slices", "16", "--no-cache", "--merge",
                          "parts/1.part", "--merge", "parts/2.part", "-o", "x"),
                   "6 of 16 slices are in none of the parts");
}

Test(mine, a_merge_searches_again_where_a_shard_failed) {
    put_file(
        "a.ll",
        "target triple = \"aarch64\"\ndefine i1 @f(i32 %a, i32 %b) {\n"
        "%p = icmp ult i32 %a, 128\n%q = icmp ult i32 %b, 128\n%r = or i1 %p, %q\nret i1 %r\n}\n");
    g_auto(Output) shard =
        FOLDRY("synth", "--from", "a.ll", "--slices", "9", "--no-cache", "--memory", "1M", "-j",
               "32", "--shard", "1/1", "-o", "1.part", "--json");
    cr_assert_gt(number_in(&shard, "failures"), 0);
    g_auto(Output) merged = FOLDRY("synth", "--from", "a.ll", "--slices", "9", "--merge", "1.part",
                                   "-o", "a.rules", "--json");
    cr_assert_eq(number_in(&merged, "cached"),
                 number_in(&shard, "searched") - number_in(&shard, "failures"));
    cr_assert_eq(number_in(&merged, "failures"), 0);
}

Test(mine, a_slice_does_not_go_around_a_loop) {
    g_autoptr(GString) text = spelled_out(
        "define void @f(W %x, ptr %p, i1 %c) {;e:;br label %l;l:;%h = phi W [%x, %e], [%n, %l];"
        "%r = mul W %h, splat (i32 31);%n = add W %r, %x;store W %r, ptr %p;"
        "br i1 %c, label %l, label %out;out:;ret void;};");
    put_file("a.ll", text->str);
    g_auto(Output) output =
        FOLDRY("synth", "--from", "a.ll", "--slices", "1", "-o", "a.rules", "--json");
    cr_assert_eq(number_in(&output, "slices"), 2);
}

Test(mine, a_cache_that_cannot_grow_is_an_error_and_loses_nothing) {
    run_successfully(ARGS(FOLDRY_PROGRAM, "synth", "--from", PIXELS, "--slices", "2", "--cache",
                          "a.db", "-o", "old.rules"));
    assert_refused(run_program(ARGS("bash", "-c", "ulimit -f 9; exec \"$@\"", "-", FOLDRY_PROGRAM,
                                    "synth", "--from", PIXELS, "--cache", "a.db", "-o", "a.rules")),
                   "a.db: cannot write the cache: ");
    cr_assert_not(g_file_test("a.rules", G_FILE_TEST_EXISTS));
    g_auto(Output) later = FOLDRY("synth", "--from", PIXELS, "--slices", "2", "--cache", "a.db",
                                  "-o", "a.rules", "--json");
    cr_assert_eq(number_in(&later, "cached"), 2);
}

Test(mine, refuses_a_cache_that_is_foreign_newer_or_wrong) {
    put_file(
        "a.ll",
        "define i8 @f(i8 %a, i8 %b) {\n%x = xor i8 %a, %b\n%r = xor i8 %x, %b\nret i8 %r\n}\n");
    run_successfully(
        ARGS(FOLDRY_PROGRAM, "synth", "--from", "a.ll", "--cache", "good.db", "-o", "a.rules"));
    const char *const cases[][2] = {
        {"PRAGMA application_id = 7", "a.db: this database is not one of Foldry's"},
        {"PRAGMA user_version = 2", "a.db: its schema has version 2"},
        {"UPDATE outcomes SET rules = replace(rules, '%r = xor', '%r = add') WHERE subject LIKE "
         "'Format%'",
         "is wrong; it may be deleted"},
        {"UPDATE outcomes SET rules = replace(rules, '%r = xor', '%r = frob')",
         "a.db: the cache is damaged: one of its rules"},
        {"UPDATE outcomes SET rules = replace(rules, 'Target: generic', 'Target: hexagon')",
         "; it may be deleted"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        run_successfully(ARGS("cp", "good.db", "a.db"));
        run_successfully(ARGS("sqlite3", "a.db", cases[i][0]));
        assert_refused(FOLDRY("synth", "--from", "a.ll", "--cache", "a.db", "-o", "b.rules"),
                       cases[i][1]);
    }
    put_file("notes", "precious, and long enough to be no empty database");
    assert_refused(FOLDRY("synth", "--from", "a.ll", "--cache", "notes", "-o", "b.rules"),
                   "notes: cannot read the cache: file is not a database");
}

Test(mine, refuses_options_that_do_not_go_together) {
    assert_refused(FOLDRY("synth", "--from", PIXELS, "--shard", "4/3", "-o", "a"),
                   "--shard takes I/N");
    assert_refused(FOLDRY("synth", "--from", PIXELS, "--family", "icmp-or", "-o", "a"),
                   "neither --family");
    assert_refused(FOLDRY("synth", "--family", "icmp-or", "--shard", "1/2", "-o", "a"),
                   "go with --from");
    assert_refused(FOLDRY("synth", "--from", PIXELS, THRESHOLD, "-o", "a"), "not for aarch64");
    put_file("a.ll", "");
    assert_refused(FOLDRY("synth", "--from", PIXELS, "a.ll", "-o", "a.ll"), "would replace");
}

Test(mine, superopt_improves_a_long_function_window_by_window) {
    put_file("a.ll",
             "define i8 @f(i8 %a, i8 %b, i8 %c, ptr %p) {\n%1 = and i8 %a, %b\n%2 = or i8 %a, %b\n"
             "%3 = add i8 %1, %2\n%4 = xor i8 %3, %c\n%5 = and i8 %3, %c\n%6 = shl i8 %5, 1\n"
             "%7 = add i8 %4, %6\nstore i8 %7, ptr %p\nbr label %x\nx:\n%8 = xor i8 %7, -1\n"
             "%9 = add i8 %8, 1\n%10 = sub i8 %b, %9\nret i8 %10\n}\n");
    g_auto(Output) output = FOLDRY("superopt", "--timeout", "300", "a.ll", "-o", "b.ll");
    assert_contains(output.out, "@f: improved, cost 12 -> 5");
    assert_contains(output.out, "\n-  %v5 = shl i8 %v4, 1\n");
    assert_contains(output.out, "\n+  %v6 = add i8 ");
    assert_contains(output.out, "\n   store i8 %v6, ptr %p");
    run_successfully(ARGS(FOLDRY_PROGRAM, "audit", "--no-undef-input", "a.ll", "--after", "b.ll"));
}

Test(mine, superopt_improves_loops_and_masked_accesses) {
    g_autofree char *text = get_file(PIXELS);
    *strstr(text, "define <16 x i8> @choose") = '\0';
    put_file("clamp.ll", text);
    g_auto(Output) loop = FOLDRY("superopt", "--json", "--timeout", "300", "clamp.ll");
    g_autoptr(json_t) lines = json_lines(loop.out);
    cr_assert_str_eq(json_field(lines, 0, "status"), "improved");
    assert_contains(json_field(lines, 0, "diff"), "\n-  %outside = icmp ugt");
    g_auto(Output) masked =
        FOLDRY("superopt", SOURCE_DIR "/test/cases/proved/masked-reload-after-full-load.ll");
    assert_contains(masked.out, "\n+  %out = select <4 x i1> %fits, <4 x i32> %all");
}
