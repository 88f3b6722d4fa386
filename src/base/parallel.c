#include "base/parallel.h"

#include <glib.h>
#include <stdatomic.h>

typedef struct {
    ParallelBody body;
    void *context;
    size_t count;
    atomic_size_t next_item;
    _Atomic uint32_t next_worker;
} Job;

static void drain(Job *job, uint32_t worker) {
    for (size_t item = job->next_item++; item < job->count; item = job->next_item++)
        job->body(job->context, item, worker);
}

static gpointer run_helper(gpointer data) {
    Job *job = data;
    drain(job, job->next_worker++);
    return NULL;
}

void parallel_for(uint32_t threads, size_t count, ParallelBody body, void *context) {
    Job job = {body, context, count, 0, 1};
    g_autoptr(GPtrArray) helpers = g_ptr_array_new();
    for (size_t i = 1; i < MIN(threads, count); i++)
        g_ptr_array_add(helpers, g_thread_new("foldry", run_helper, &job));
    drain(&job, 0);
    for (guint i = 0; i < helpers->len; i++)
        g_thread_join(helpers->pdata[i]);
}
