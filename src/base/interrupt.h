// Ending by a signal without leaving anything behind.
//
// No work looks for the signal. A thread of its own waits for the writes that are under way, runs
// the cleanups, and lets the signal end the process. Any other thread stops for good where it would
// next begin a write or start a program, so nothing that the signal cut short is ever stored.
#pragma once

#include <glib.h>

// For SIGINT, SIGTERM, SIGHUP and SIGPIPE, unless the caller of the program has them ignored.
void interrupt_install(void);

// Does not return once a signal has come, unless this thread has a hold.
void interrupt_checkpoint(void);

// After a checkpoint, keeps the process alive for up to a second while it is in scope:
//     g_auto(InterruptHold) hold = interrupt_hold();
typedef struct {
    gboolean is_outermost;
} InterruptHold;

InterruptHold interrupt_hold(void);
void interrupt_release(InterruptHold *hold);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(InterruptHold, interrupt_release)

// A signal runs `cleanup` on `subject`, the latest first. Add it under the hold in which the
// subject is made, and remove it before the subject is freed.
void interrupt_add_cleanup(GDestroyNotify cleanup, gpointer subject);
void interrupt_remove_cleanup(gpointer subject);
