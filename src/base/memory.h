// The limit on the memory of the whole process, which is measured as its resident pages.
//
// Work that knows its own size asks for the room that is left. Work that does not, but can be
// interrupted, runs under a watch. When the process is past its limit all watched work is stopped,
// as nothing tells whose the memory is. The oldest has then run out, and the rest may start again.
// So each stop ends one piece of work, and a small one does not fail for a large one beside it.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Call it once, before any thread works. Without it there is no limit.
void memory_set_limit(size_t bytes);
// The bytes that may yet be taken.
size_t memory_room(void);
// The part of a limit that the terms of searches may take. The rest is for the input and the
// solver.
size_t memory_for_terms(size_t limit);

typedef enum { WATCH_RUNNING, WATCH_START_AGAIN, WATCH_RAN_OUT } WatchState;

typedef struct {
    void (*interrupt)(void *subject); // is called from another thread, and again until the end
    void (*release)(void *subject);   // frees what stopped work holds
    void *subject;
    WatchState state; // these two are the watcher's
    bool has_ended;
} MemoryWatch;

// Waits for stopped work to be released. Returns whether there is room to start; end it either way.
bool memory_watch_begin(MemoryWatch *watch);
// Unless it returns WATCH_RUNNING, the work was stopped and has been released.
WatchState memory_watch_end(MemoryWatch *watch);
