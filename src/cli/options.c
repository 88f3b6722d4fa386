#include "cli/cli.h"

#include "audit/compare.h"
#include "cli/additions.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { MAX_THREADS = 1024, MAX_UNROLL = 1024, MIN_MEMORY = 1 << 20 };

static const double NOT_GIVEN = -DBL_MAX;
static const size_t DEFAULT_MEMORY = (size_t)4 << 30;

// The options that are read as text and checked afterwards.
typedef struct {
    char *target;
    char *memory;
    char *simd;
    int threads;
    int unroll;
    double seconds;
} Raw;

static void raw_clear(Raw *raw) {
    g_free(raw->target);
    g_free(raw->memory);
    g_free(raw->simd);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Raw, raw_clear)

static void add_shared_options(GOptionContext *context, const Command *command, Options *options,
                               Raw *raw, const char *timeout_help) {
    const struct {
        uint32_t needs;
        GOptionEntry entry;
    } shared[] = {
        {TAKES_OUTPUT,
         {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options->output,
          "Where to write; - is standard output", "FILE"}},
        {TAKES_REPORT,
         {"report", 0, 0, G_OPTION_ARG_FILENAME, &options->report,
          "Also write the results as one HTML page", "FILE.html"}},
        {TAKES_TARGET,
         {"target", 0, 0, G_OPTION_ARG_STRING, &raw->target,
          "generic, aarch64 or hexagon (default: from the input)", "NAME"}},
        {TAKES_MACHINE,
         {"cpu", 0, 0, G_OPTION_ARG_STRING, &options->cpu,
          "As llc's -mcpu (default: generic, or hexagonv66)", "NAME"}},
        {TAKES_MACHINE,
         {"features", 0, 0, G_OPTION_ARG_STRING, &options->features,
          "As llc's -mattr (default: NEON, or 128-byte HVX)", "LIST"}},
        {0,
         {"instructions", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (gpointer)&options->instructions,
          "Add these records to those of their target; may be repeated", "FILE"}},
        {TAKES_RULES,
         {"rules", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (gpointer)&options->rules,
          "Prove and use these rules, and no built-in ones; may be repeated", "PATH"}},
        {TAKES_NO_VERIFY,
         {"no-verify", 0, 0, G_OPTION_ARG_NONE, &options->no_verify,
          "Use the rules without proving them", NULL}},
        {TAKES_CACHE,
         {"cache", 0, 0, G_OPTION_ARG_FILENAME, &options->cache,
          "Where results are kept (default: ~/.cache/foldry/cache.sqlite)", "FILE"}},
        {TAKES_CACHE,
         {"no-cache", 0, 0, G_OPTION_ARG_NONE, &options->no_cache, "Keep no results", NULL}},
        {TAKES_UNDEF,
         {"no-undef-input", 0, 0, G_OPTION_ARG_NONE, &options->no_undef_input,
          "Assume that no input is undef", NULL}},
        {TAKES_FUNCTION,
         {"function", 0, 0, G_OPTION_ARG_FILENAME, &options->function, "Check only this one",
          "NAME"}},
        {TAKES_UNROLL,
         {"unroll", 0, 0, G_OPTION_ARG_INT, &raw->unroll,
          "How often a loop may go round in a counterexample (default: 8)", "N"}},
        {0, {"timeout", 0, 0, G_OPTION_ARG_DOUBLE, &raw->seconds, timeout_help, "SECONDS"}},
        {0,
         {"memory", 0, 0, G_OPTION_ARG_STRING, &raw->memory,
          "The most that the run may take, such as 512M (default: 4G)", "SIZE"}},
        {TAKES_SIMD,
         {"simd", 0, 0, G_OPTION_ARG_STRING, &raw->simd,
          "portable, avx2 or avx512 (default: the best here)", "LEVEL"}},
        {0,
         {"jobs", 'j', 0, G_OPTION_ARG_INT, &raw->threads, "Threads to use (default: all cores)",
          "N"}},
        {0,
         {"json", 0, 0, G_OPTION_ARG_NONE, &options->json, "Print one JSON object for each item",
          NULL}},
        {0,
         {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (gpointer)&options->inputs, NULL,
          NULL}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(shared); i++)
        if ((command->takes & shared[i].needs) == shared[i].needs)
            g_option_context_add_main_entries(context, (GOptionEntry[]){shared[i].entry, {0}},
                                              NULL);
}

static bool parse_memory(const char *text, size_t *bytes, GError **error) {
    static const char UNITS[] = "KMGT";
    char *end = NULL;
    double size = g_ascii_strtod(text, &end);
    const char *unit = *end ? strchr(UNITS, g_ascii_toupper(*end)) : NULL;
    size = ldexp(size, unit ? 10 * (int)(unit - UNITS + 1) : 0);
    if (!g_strv_contains((const char *const[]){"", "B", "iB", NULL}, end + (unit != NULL)) ||
        !(size >= (double)MIN_MEMORY && size < 0x1p62))
        return fail(error, "--memory takes a size of at least 1M, such as 512M or 4G, not '%s'",
                    text);
    *bytes = (size_t)size;
    return true;
}

static bool parse_simd(const char *text, SimdLevel *simd, GError **error) {
    for (*simd = 0; *simd < SIMD_COUNT; ++*simd)
        if (g_str_equal(text, SIMD_NAMES[*simd]))
            return simd_is_available(*simd) || fail(error, "this processor does not have %s", text);
    return fail(error, "--simd takes portable, avx2 or avx512, not '%s'", text);
}

static bool check_raw(const Raw *raw, Options *options, GError **error) {
    if (raw->threads < 1 || raw->threads > MAX_THREADS)
        return fail(error, "-j takes a number from 1 to %d", MAX_THREADS);
    options->threads = (uint32_t)raw->threads;
    if (raw->unroll < 1 || raw->unroll > MAX_UNROLL)
        return fail(error, "--unroll takes a number from 1 to %d", MAX_UNROLL);
    options->unroll = (uint32_t)raw->unroll;
    options->has_timeout = raw->seconds != NOT_GIVEN;
    options->seconds = options->has_timeout ? raw->seconds : options->seconds;
    if (!(options->seconds > 0))
        return fail(error, "--timeout takes a number of seconds above 0");
    for (GStrv path = options->instructions; path && *path; path++)
        if (!additions_load(*path, options->seconds, error))
            return false;
    if (raw->target) {
        options->target = target_named(raw->target, error);
        if (!options->target)
            return false;
    }
    return (!raw->memory || parse_memory(raw->memory, &options->memory, error)) &&
           (!raw->simd || parse_simd(raw->simd, &options->simd, error));
}

// GLib knows `-j 2`, but not `-j2`.
static GStrv split_jobs_option(char **arguments) {
    g_autoptr(GStrvBuilder) split = g_strv_builder_new();
    for (; *arguments; arguments++) {
        const bool is_joined =
            g_str_has_prefix(*arguments, "-j") && g_ascii_isdigit((*arguments)[2]);
        g_strv_builder_add_many(split, is_joined ? "-j" : *arguments,
                                is_joined ? *arguments + 2 : NULL, NULL);
    }
    return g_strv_builder_end(split);
}

bool options_parse(const Command *command, char **arguments, Options *options, GError **error) {
    *options = (Options){
        .seconds = command->default_seconds, .memory = DEFAULT_MEMORY, .simd = simd_best()};
    g_auto(Raw) raw = {.threads = (int)MIN(g_get_num_processors(), MAX_THREADS),
                       .unroll = DEFAULT_UNROLL,
                       .seconds = NOT_GIVEN};
    g_autofree char *program = g_strconcat("foldry ", command->name, NULL);
    g_autofree char *timeout_help =
        g_strdup_printf("The limit for one item (default: %g)", options->seconds);
    g_set_prgname(program);
    g_autoptr(GOptionContext) context = g_option_context_new(command->arguments);
    g_option_context_set_summary(context, command->summary);
    if (command->own_options)
        g_option_context_add_main_entries(context, command->own_options, NULL);
    add_shared_options(context, command, options, &raw, timeout_help);
    g_auto(GStrv) words = split_jobs_option(arguments);
    if (!g_option_context_parse_strv(context, &words, error))
        return false;
    options->inputs = options->inputs ? options->inputs : g_new0(char *, 1);
    return check_raw(&raw, options, error) && options_check_paths(command, options, error);
}

void options_clear(Options *options) {
    g_strfreev(options->inputs);
    g_strfreev(options->rules);
    g_strfreev(options->instructions);
    g_free(options->output);
    g_free(options->report);
    g_free(options->cache);
    g_free(options->cpu);
    g_free(options->function);
    g_free(options->features);
}
