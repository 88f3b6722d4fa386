#include "base/memory.h"

#include <fcntl.h>
#include <malloc.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

enum {
    LEAST_HEAP = 64 << 20,   // is allowed under any limit; with less, Z3 cannot answer anything
    START_BYTES = 112 << 20, // of the code of LLVM and Z3, and of one context
    POLL_MICROSECONDS = 5000,
};

static size_t process_limit = SIZE_MAX;
static int statistics = -1;

static GMutex lock;
static GCond changed;
static GQueue watches = G_QUEUE_INIT; // the oldest first
static guint stopped_count;

size_t memory_room(void) {
    char text[128] = {0};
    if (pread(statistics, text, sizeof text - 1, 0) < 0)
        return process_limit;
    char *at = text + strcspn(text, " ");
    const size_t resident = g_ascii_strtoull(at, &at, 10) * (size_t)getpagesize();
    const size_t of_files = g_ascii_strtoull(at, &at, 10) * (size_t)getpagesize();
    const size_t limit = MAX(process_limit, of_files + LEAST_HEAP);
    return limit - MIN(resident, limit);
}

size_t memory_for_terms(size_t limit) {
    return MAX(limit - MIN(START_BYTES + limit / 8, limit), limit / 4);
}

// What has been freed does not count.
static bool has_room(void) {
    if (memory_room() > 0)
        return true;
    malloc_trim(0);
    return memory_room() > 0;
}

static void enforce_limit(void) {
    if (stopped_count == 0 && has_room())
        return;
    for (const GList *link = watches.head; link; link = link->next) {
        MemoryWatch *watch = link->data;
        if (watch->state == WATCH_RUNNING)
            watch->state = stopped_count++ == 0 ? WATCH_RAN_OUT : WATCH_START_AGAIN;
        if (!watch->has_ended)
            watch->interrupt(watch->subject);
    }
}

static G_NORETURN gpointer poll_memory(gpointer unused) {
    (void)unused;
    for (;;) {
        g_usleep(POLL_MICROSECONDS);
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
        if (watches.length > 0)
            enforce_limit();
    }
}

void memory_set_limit(size_t bytes) {
    process_limit = bytes;
    statistics = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    g_thread_unref(g_thread_new("memory", poll_memory, NULL));
}

bool memory_watch_begin(MemoryWatch *watch) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    while (stopped_count > 0)
        g_cond_wait(&changed, &lock);
    watch->state = WATCH_RUNNING;
    watch->has_ended = false;
    g_queue_push_tail(&watches, watch);
    enforce_limit();
    return watch->state == WATCH_RUNNING;
}

WatchState memory_watch_end(MemoryWatch *watch) {
    g_mutex_lock(&lock);
    watch->has_ended = true;
    if (watch->state != WATCH_RUNNING) {
        g_mutex_unlock(&lock);
        watch->release(watch->subject);
        g_mutex_lock(&lock);
        stopped_count--;
        g_cond_broadcast(&changed);
    }
    g_queue_remove(&watches, watch);
    g_mutex_unlock(&lock);
    return watch->state;
}
