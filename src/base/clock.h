// Wall-clock time, in seconds on the monotonic clock.
#pragma once

#include <glib.h>
#include <math.h>
#include <stdbool.h>

typedef struct {
    double at;
} Deadline;

#define NO_DEADLINE ((Deadline){HUGE_VAL})

static inline double clock_now(void) {
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

static inline Deadline deadline_in(double seconds) {
    return (Deadline){clock_now() + seconds};
}

static inline bool deadline_passed(Deadline deadline) {
    return clock_now() >= deadline.at;
}

// When that part of the time that is left will have gone.
static inline Deadline deadline_share(Deadline deadline, double part) {
    return deadline_in((deadline.at - clock_now()) * part);
}
