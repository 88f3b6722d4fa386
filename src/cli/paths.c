// The files that a command writes must be none that it reads, and must differ from each other.
#include "cli/cli.h"

typedef struct {
    const char *option;
    const char *path; // NULL if it is not written
} Written;

// A folder stands for its files that end in `suffix`. What cannot be read is reported later.
static bool replaces_any(const char *output, char *const *paths, const char *suffix) {
    for (; paths && *paths; paths++) {
        g_autoptr(GPtrArray) files = files_at(*paths, suffix, NULL);
        for (guint i = 0; files && i < files->len; i++)
            if (file_would_replace(output, files->pdata[i]))
                return true;
    }
    return false;
}

// The files that a command's own options name are all read. Only `--merge` takes folders.
static bool replaces_own_option(const Command *command, const char *output) {
    for (const GOptionEntry *entry = command->own_options; entry && entry->long_name; entry++)
        if ((entry->arg == G_OPTION_ARG_FILENAME &&
             replaces_any(output, (char *const[]){*(char **)entry->arg_data, NULL}, ".part")) ||
            (entry->arg == G_OPTION_ARG_FILENAME_ARRAY &&
             replaces_any(output, *(GStrv *)entry->arg_data, ".part")))
            return true;
    return false;
}

bool options_check_unread(const Command *command, const Options *options, const char *writer,
                          const char *path, GError **error) {
    const bool is_edit = command->edits_input && path == options->output;
    const bool is_read = g_file_test(path, G_FILE_TEST_EXISTS) &&
                         ((!is_edit && replaces_any(path, options->inputs, ".rules")) ||
                          replaces_any(path, options->rules, ".rules") ||
                          replaces_any(path, options->instructions, ".target") ||
                          replaces_own_option(command, path));
    return !is_read || fail(error, "%s: %s would replace the input", path, writer);
}

char *user_cache_path(const char *name) {
    return g_build_filename(g_get_user_cache_dir(), "foldry", name, NULL);
}

char *options_cache_path(const Options *options) {
    if (options->cache)
        return g_strdup(options->cache);
    return options->no_cache ? NULL : user_cache_path("cache.sqlite");
}

bool options_check_paths(const Command *command, const Options *options, GError **error) {
    if (options->report && (!*options->report || g_str_equal(options->report, "-")))
        return fail(error, "--report takes the name of a file, such as report.html");
    g_autofree char *cache = command->takes & TAKES_CACHE ? options_cache_path(options) : NULL;
    const Written all[] = {{"-o", g_strcmp0(options->output, "-") == 0 ? NULL : options->output},
                           {"--report", options->report},
                           {"--cache", cache}};
    for (const Written *one = all; one < all + G_N_ELEMENTS(all); one++) {
        if (!one->path)
            continue;
        for (const Written *earlier = all; earlier < one; earlier++)
            if (earlier->path && file_would_replace(one->path, earlier->path))
                return fail(error, "%s: %s and %s name the same file", one->path, one->option,
                            earlier->option);
        if (!options_check_unread(command, options, one->option, one->path, error))
            return false;
    }
    return !options->report || file_check_writable(options->report, error);
}

bool options_check_output(const Options *options, GError **error) {
    if (!options->output)
        return fail(error, "name the output with -o FILE, or -o - for standard output");
    return g_str_equal(options->output, "-") || file_check_writable(options->output, error);
}
