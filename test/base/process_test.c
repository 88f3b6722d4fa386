#include "base/process.h"
#include "support/support.h"

#include <pthread.h>

static bool has_forked;

static void note_fork(void) {
    has_forked = true;
}

Test(process, runs_no_fork_handler_and_ends_a_program_that_takes_too_long) {
    pthread_atfork(note_fork, NULL, NULL);
    g_auto(Process) quick = {0};
    g_auto(Process) slow = {0};
    cr_assert(process_run(&quick, ARGS("cat"), "text", 4, 0, NULL));
    cr_assert(process_run(&slow, ARGS("sleep", "600"), "", 0, 1, NULL));
    cr_assert(quick.succeeded && g_str_equal(quick.output->str, "text"));
    cr_assert(slow.timed_out);
    cr_assert_not(has_forked);
}
