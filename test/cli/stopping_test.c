// Work that a signal or the memory limit cuts short.
#include "support/support.h"

#include <gio/gio.h>
#include <signal.h>

TestSuite(stopping, .init = enter_scratch, .fini = leave_scratch);

// Z3 takes half a gigabyte for these, and does not find them equal.
#define LONG_REMAINDER(name)                                                                       \
    "define i128 @" name "(i128 noundef %x, i128 noundef %y) {\n%q = udiv i128 %x, %y\n"           \
    "%m = mul i128 %q, %y\n%r = sub i128 %x, %m\nret i128 %r\n}\n"
#define REMAINDER(name)                                                                            \
    "define i128 @" name "(i128 noundef %x, i128 noundef %y) {\n%r = urem i128 %x, %y\n"           \
    "ret i128 %r\n}\n"
#define LONG_SUM(name)                                                                             \
    "define i32 @" name "(i32 %a, i32 %b) {\n%o = or i32 %a, %b\n%n = and i32 %a, %b\n"            \
    "%r = add i32 %o, %n\nret i32 %r\n}\n"
#define SUM(name) "define i32 @" name "(i32 %a, i32 %b) {\n%r = add i32 %a, %b\nret i32 %r\n}\n"

static GSubprocess *start(const char *const *arguments) {
    signal(SIGINT, SIG_DFL); // A shell has it ignored in a background job.
    return g_subprocess_newv(
        arguments, G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_MERGE, NULL);
}

static void assert_ends_silently_by(int number, GSubprocess *run) {
    g_autofree char *printed = NULL;
    cr_assert(g_subprocess_communicate_utf8(run, NULL, NULL, &printed, NULL, NULL));
    cr_assert_str_empty(printed, "%s", printed);
    cr_assert(g_subprocess_get_if_signaled(run));
    cr_assert_eq(g_subprocess_get_term_sig(run), number);
}

static guint64 resident_megabytes(GSubprocess *run) {
    g_autofree char *path = g_strdup_printf("/proc/%s/status", g_subprocess_get_identifier(run));
    g_autofree char *status = get_file(path);
    assert_contains(status, "VmRSS:");
    return g_ascii_strtoull(strstr(status, "VmRSS:") + strlen("VmRSS:"), NULL, 10) >> 10;
}

static void use_as_llc(const char *script) {
    put_file("llc", script);
    run_successfully(ARGS("chmod", "+x", "llc"));
    g_setenv("FOLDRY_LLC", "./llc", TRUE);
}

Test(stopping, the_solver_does_not_swallow_ctrl_c) {
    put_file("a.ll", LONG_REMAINDER("src") REMAINDER("tgt"));
    g_autoptr(GSubprocess) run = start(ARGS(FOLDRY_PROGRAM, "verify", "--timeout=600", "a.ll"));
    // Only the query takes so much, so Z3 is then at work.
    while (resident_megabytes(run) < 200)
        g_usleep(1000);
    g_subprocess_send_signal(run, SIGINT);
    assert_ends_silently_by(SIGINT, run);
}

Test(stopping, a_signal_ends_the_back_end_too_and_writes_nothing) {
    put_file("a.ll", "target triple = \"aarch64\"\n" LONG_SUM("f"));
    const int signals[] = {SIGINT, SIGTERM};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        g_autofree char *script = g_strdup_printf(
            "#!/bin/sh\ngrep -q @f || exit 0\necho $$ >pid; kill -%d $PPID; exec sleep 600\n",
            signals[i]);
        use_as_llc(script);
        g_autoptr(GSubprocess) run = start(ARGS(FOLDRY_PROGRAM, "compile", "a.ll", "-o", "a.s"));
        assert_ends_silently_by(signals[i], run);
        g_autofree char *pid = get_file("pid");
        cr_assert_neq(kill((pid_t)g_ascii_strtoll(pid, NULL, 10), 0), 0);
        cr_assert_not(g_file_test("a.s", G_FILE_TEST_EXISTS));
    }
}

static bool has_cached_the_sum(void) {
    g_auto(Output) rows = run_program(
        ARGS("sqlite3", "a.db",
             "SELECT 1 FROM outcomes WHERE subject LIKE '%= or %' AND subject LIKE '%= and %'"));
    cr_assert_eq(rows.status, 0, "%s", rows.err);
    return rows.out_size > 0;
}

Test(stopping, an_interrupted_search_is_not_cached) {
    put_file("a.ll", "target triple = \"aarch64\"\n" LONG_SUM("f"));
    // The signal comes as the search prices what it has found, a sum with no `or`.
    use_as_llc("#!/bin/sh\n[ \"$1\" = --version ] && exec llc-22 --version\n"
               "llc-22 \"$@\" >out.$$\n"
               "grep -qw add out.$$ && ! grep -qw orr out.$$ && kill -INT $PPID\ncat out.$$\n");
    const char *const *const mine =
        ARGS(FOLDRY_PROGRAM, "synth", "--from", "a.ll", "-j1", "--cache", "a.db", "-o", "a.rules");
    g_autoptr(GSubprocess) run = start(mine);
    assert_ends_silently_by(SIGINT, run);
    cr_assert_not(has_cached_the_sum());
    g_unsetenv("FOLDRY_LLC");
    run_successfully(mine);
    cr_assert(has_cached_the_sum());
    g_autofree char *rules = get_file("a.rules");
    assert_contains(rules, "=>\n  %r = add");
}

#ifndef __SANITIZE_ADDRESS__ // whose own memory would count
static void assert_only_the_first_runs_out(Output output) {
    cr_assert_eq(output.status, 3, "%s", output.err);
    g_autoptr(json_t) lines = json_lines(output.out);
    cr_assert_str_eq(json_field(lines, 0, "verdict"), "unknown");
    cr_assert_str_eq(json_field(lines, 0, "reason"), "out of memory");
    cr_assert_str_eq(json_field(lines, 1, "verdict"), "proved");
    output_clear(&output);
}

Test(stopping, a_proof_that_runs_out_of_memory_is_unknown_and_the_next_is_not) {
    put_file("pairs.ll", LONG_REMAINDER("src1") REMAINDER("tgt1") LONG_SUM("src2") SUM("tgt2"));
    put_file("a.ll", LONG_REMAINDER("f") LONG_SUM("g"));
    put_file("b.ll", REMAINDER("f") SUM("g"));
    assert_only_the_first_runs_out(
        FOLDRY("verify", "--json", "-j1", "--timeout=600", "--memory=250M", "pairs.ll"));
    assert_only_the_first_runs_out(FOLDRY("audit", "--json", "-j2", "--timeout=600",
                                          "--memory=250M", "a.ll", "--after", "b.ll"));
}
#endif
