#include "llvm/fatal.h"

#include <glib.h>
#include <llvm-c/ErrorHandling.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/resource.h>

enum { HANDLER_STACK_BYTES = 1 << 17, MAX_FRAME_BYTES = 1 << 20, MAX_STACK_BYTES = 1 << 30 };

static const int CRASHES[] = {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGTRAP, SIGFPE};

static FatalReport fatal_report;
static struct sigaction earlier_actions[G_N_ELEMENTS(CRASHES)];
static uintptr_t stack_start; // of the thread that asked for reports
static uintptr_t stack_reach;
static _Thread_local char last_label[FILENAME_MAX];
static _Thread_local volatile sig_atomic_t is_reading;

void fatal_begin_reading(const char *label) {
    g_strlcpy(last_label, label, sizeof last_label);
    is_reading = true;
}

void fatal_end_reading(void) {
    is_reading = false;
}

static void report_fatal_error(const char *reason) {
    fatal_report(last_label, reason);
}

// What the reader gets through may still be too deep for the printer, so the stack is watched
// afterwards too. Any other crash outside a reader is a bug, and is left to show as one.
static void report_crash(int number, siginfo_t *info, void *context) {
    (void)context;
    if (number == SIGSEGV && *last_label && stack_start - (uintptr_t)info->si_addr < stack_reach)
        report_fatal_error("out of stack; types, constants or metadata are nested too deeply");
    if (is_reading)
        report_fatal_error("its reader crashed; the file is damaged, or needs too much memory");
    for (size_t i = 0; i < G_N_ELEMENTS(CRASHES); i++)
        sigaction(CRASHES[i], &earlier_actions[i], NULL);
    raise(number);
}

static void watch_stack(void) {
    static char handler_stack[HANDLER_STACK_BYTES];
    struct rlimit limit = {0};
    getrlimit(RLIMIT_STACK, &limit);
    stack_start = (uintptr_t)__builtin_frame_address(0);
    stack_reach = MIN(limit.rlim_cur, MAX_STACK_BYTES) + MAX_FRAME_BYTES;
    sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, NULL);
}

void modules_on_fatal_error(FatalReport report) {
    fatal_report = report;
    LLVMInstallFatalErrorHandler(report_fatal_error);
    watch_stack();
    const struct sigaction action = {.sa_sigaction = report_crash,
                                     .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t i = 0; i < G_N_ELEMENTS(CRASHES); i++)
        sigaction(CRASHES[i], &action, &earlier_actions[i]);
}
