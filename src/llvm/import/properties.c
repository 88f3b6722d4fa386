#include "llvm/import/properties.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

const Property PROPERTIES[] = {
#define PROPERTY(class, name, treatment, reason)                                                   \
    {PROPERTY_##class, name, TREAT_##treatment, reason},
#include "llvm/import/properties.def"
#undef PROPERTY
};
const size_t PROPERTY_COUNT = G_N_ELEMENTS(PROPERTIES);

static bool has_name(const Property *property, const char *name) {
    const size_t stem = strcspn(property->name, "*");
    return strncmp(property->name, name, stem) == 0 && (property->name[stem] || !name[stem]);
}

const Property *property_named(PropertyClass class, const char *name) {
    for (const Property *at = PROPERTIES; at < PROPERTIES + PROPERTY_COUNT; at++)
        if (at->class == class && has_name(at, name))
            return at;
    return NULL;
}
