#include "base/interrupt.h"

#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

typedef struct {
    GDestroyNotify run;
    gpointer subject;
} Cleanup;

static atomic_int caught_signal;
static sem_t arrival;
static _Thread_local bool is_holding;

static GMutex lock;
static GCond released;
static guint hold_count;
static GSList *cleanups;

static void note_signal(int number) {
    caught_signal = number;
    sem_post(&arrival);
}

// It keeps the lock, so no subject is freed under its cleanup.
static gpointer end_on_signal(gpointer unused) {
    while (sem_wait(&arrival) != 0)
        continue;
    const int number = caught_signal;
    const gint64 patience = g_get_monotonic_time() + G_TIME_SPAN_SECOND;
    g_mutex_lock(&lock);
    while (hold_count > 0 && g_cond_wait_until(&released, &lock, patience))
        continue;
    for (const GSList *link = cleanups; link; link = link->next) {
        const Cleanup *cleanup = link->data;
        cleanup->run(cleanup->subject);
    }
    signal(number, SIG_DFL);
    raise(number);
    // The first process of a container is not ended by a signal's default action.
    _exit(128 + number);
    return unused;
}

void interrupt_install(void) {
    static const int SIGNALS[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    sem_init(&arrival, 0, 0);
    g_thread_unref(g_thread_new("interrupt", end_on_signal, NULL));
    const struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < G_N_ELEMENTS(SIGNALS); i++) {
        struct sigaction inherited;
        sigaction(SIGNALS[i], NULL, &inherited);
        if (inherited.sa_handler != SIG_IGN)
            sigaction(SIGNALS[i], &action, NULL);
    }
}

void interrupt_checkpoint(void) {
    while (caught_signal && !is_holding)
        pause();
}

InterruptHold interrupt_hold(void) {
    if (is_holding)
        return (InterruptHold){false};
    interrupt_checkpoint();
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    hold_count++;
    is_holding = true;
    return (InterruptHold){true};
}

void interrupt_release(InterruptHold *hold) {
    if (!hold->is_outermost)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    hold_count--;
    is_holding = false;
    g_cond_signal(&released);
}

void interrupt_add_cleanup(GDestroyNotify cleanup, gpointer subject) {
    g_assert(is_holding);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    cleanups = g_slist_prepend(cleanups, g_memdup2(&(Cleanup){cleanup, subject}, sizeof(Cleanup)));
}

void interrupt_remove_cleanup(gpointer subject) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    GSList *link = cleanups;
    while (((const Cleanup *)link->data)->subject != subject)
        link = link->next;
    g_free(link->data);
    cleanups = g_slist_delete_link(cleanups, link);
}
