// Finds a target by its name or its triple.
#include "target/target.h"

#include <string.h>

static const Target GENERIC = {.name = "generic"};

const Target *target_named(const char *name, GError **error) {
    if (g_str_equal(name, GENERIC.name))
        return &GENERIC;
    g_autoptr(GString) known = g_string_new(GENERIC.name);
    for (const Target *const *target = TARGETS; *target; target++) {
        if (g_str_equal(name, (*target)->name))
            return *target;
        g_string_append_printf(known, ", %s", (*target)->name);
    }
    fail(error, "unknown target '%s'; the targets are %s", name, known->str);
    return NULL;
}

void targets_replace(const Target *extended) {
    const Target **place = TARGETS;
    while (*place != extended->base)
        place++;
    *place = extended;
}

const Target *target_for_triple(const char *triple) {
    g_autofree char *architecture = g_strndup(triple, strcspn(triple, "-"));
    if (!*architecture)
        return &GENERIC;
    return target_named(g_str_equal(architecture, "arm64") ? "aarch64" : architecture, NULL);
}
