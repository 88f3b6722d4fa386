#include "plugin/settings.h"

#include "foldry/foldry.h"

#include <glib.h>

enum { MAX_NAME = 256 };

struct Settings {
    const uint32_t *tables;
    guint64 left; // rewrites
    char name[MAX_NAME];
    bool is_disabled[]; // by rule
};

static const char *name_of(Settings *settings, uint32_t rule) {
    foldry_name(settings->tables, FOLDRY_NAMES_RULES, rule, settings->name, sizeof settings->name);
    return settings->name;
}

// The part of a name that spells out the source stands for all rules with that source. Returns
// whether it names any.
static bool disable(Settings *settings, const char *wildcard) {
    g_autofree char *longer = g_strconcat(wildcard, "-to-*", NULL);
    bool names_any = false;
    for (uint32_t rule = 0; rule < foldry_name_count(settings->tables, FOLDRY_NAMES_RULES);
         rule++) {
        const char *name = name_of(settings, rule);
        if (g_pattern_match_simple(wildcard, name) || g_pattern_match_simple(longer, name))
            settings->is_disabled[rule] = names_any = true;
    }
    return names_any;
}

Settings *settings_read(const uint32_t *tables, void (*warn)(void *context, const char *message),
                        void *context) {
    Settings *settings =
        g_malloc0(sizeof *settings + foldry_name_count(tables, FOLDRY_NAMES_RULES) * sizeof(bool));
    settings->tables = tables;
    settings->left = G_MAXUINT64;
    const char *limit = g_getenv("FOLDRY_LIMIT");
    if (limit && *limit &&
        !g_ascii_string_to_unsigned(limit, 10, 0, G_MAXUINT64, &settings->left, NULL)) {
        g_autofree char *message =
            g_strdup_printf("FOLDRY_LIMIT: '%s' is not a number, so nothing is rewritten", limit);
        warn(context, message);
        settings->left = 0;
    }
    const char *list = g_getenv("FOLDRY_DISABLE");
    g_auto(GStrv) names = g_strsplit_set(list ? list : "", ", ", -1);
    for (GStrv name = names; *name; name++) {
        if (!**name || disable(settings, *name))
            continue;
        g_autofree char *message =
            g_strdup_printf("FOLDRY_DISABLE: no rule for this target is named '%s'", *name);
        warn(context, message);
    }
    return settings;
}

void settings_free(Settings *settings) {
    g_free(settings);
}

bool settings_allow(const Settings *settings, uint32_t rule) {
    return settings->left > 0 && !settings->is_disabled[rule];
}

const char *settings_count(Settings *settings, uint32_t rule) {
    settings->left -= settings->left > 0;
    return name_of(settings, rule);
}
