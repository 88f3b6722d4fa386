#include "cli/mine.h"

#include "base/memory.h"
#include "cli/proofs.h"
#include "mine/mine.h"
#include "rules/format.h"

#include <errno.h>

enum { PRIVATE_FOLDER = 0700, MAX_SHARDS = 1 << 20 };

static const double DEFAULT_SECONDS = 5;

static const ReportKind REPORT_KIND = {
    "synth --from",
    "slices",
    {[ITEM_MISSED] = "It has a proved rule, which did the real code no good or some harm",
     [ITEM_FOLDED] = "Its proved rule makes the real code better"}};

typedef struct {
    guint64 index;
    guint64 count; // 0 for a whole run
} Shard;

static bool check_request(const Options *options, const MineRequest *request, Shard *shard,
                          GError **error) {
    g_auto(GStrv) numbers = g_strsplit(request->shard ? request->shard : "", "/", -1);
    if (request->shard &&
        (g_strv_length(numbers) != 2 ||
         !g_ascii_string_to_unsigned(numbers[1], 10, 1, MAX_SHARDS, &shard->count, NULL) ||
         !g_ascii_string_to_unsigned(numbers[0], 10, 0, shard->count, &shard->index, NULL)))
        return fail(error, "--shard takes I/N, such as 2/8, not '%s'", request->shard);
    if (request->shard && (request->parts || options->report))
        return fail(error, "--shard only searches; --merge and --report are for the run after");
    if (options->cache && options->no_cache)
        return fail(error, "give --cache or --no-cache, not both");
    return ((request->slices > 0 && request->least_saving > 0) ||
            fail(error, "--slices and --min-saving take a number above 0")) &&
           options_check_output(options, error);
}

// The first module says what the target is, unless `--target` does.
static bool read_module(const char *path, const Target **target, GPtrArray *modules,
                        GError **error) {
    g_autoptr(GString) bytes = file_read(path, error);
    Module *module = bytes ? module_parse(file_label(path), bytes, *target, error) : NULL;
    if (!module)
        return false;
    g_ptr_array_add(modules, module);
    *target = module_target(module, *target, error);
    return *target != NULL;
}

static const Target *read_modules(const Options *options, const MineRequest *request,
                                  GPtrArray *modules, GError **error) {
    const Target *target = options->target;
    const GStrv lists[] = {request->paths, options->inputs};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (GStrv path = lists[i]; *path; path++)
            if (!read_module(*path, &target, modules, error))
                return NULL;
    return target;
}

static Cache *open_cache(const Options *options, GError **error) {
    g_autofree char *path = options_cache_path(options);
    if (options->cache || options->no_cache)
        return cache_open(path, error);
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_mkdir_with_parents(folder, PRIVATE_FOLDER) == 0)
        return cache_open(path, error);
    fail(error, "%s: cannot make the cache's folder: %s; use --cache or --no-cache", folder,
         g_strerror(errno));
    return NULL;
}

static bool merge_parts(Cache *cache, const MineRequest *request, GError **error) {
    for (GStrv path = request->parts; path && *path; path++) {
        g_autoptr(GPtrArray) files = files_at(*path, ".part", error);
        if (!files)
            return false;
        for (guint i = 0; i < files->len; i++)
            if (!cache_merge(cache, files->pdata[i], error))
                return false;
    }
    return true;
}

static void print_summary(const Options *options, const MineOptions *mine, const MineResult *result,
                          double seconds) {
    const char *name = module_label(mine->modules->pdata[0]);
    const char *target = mine->limits.machine.target->name;
    const guint rule_count = result->rules ? result->rules->len : 0;
    if (options->json) {
        json_t *summary = json_pack(
            "{s:o, s:s, s:i, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:f}", "name", json_text(name),
            "target", target, "rules", rule_count, "slices", (json_int_t)result->slice_count,
            "searched", (json_int_t)result->searched_count, "cached",
            (json_int_t)result->cached_count, "improved", (json_int_t)result->found_count, "saving",
            (json_int_t)result->saving, "candidates", (json_int_t)result->candidates, "timeouts",
            (json_int_t)result->timeout_count, "failures", (json_int_t)result->failure_count,
            "seconds", seconds);
        print_vetting(result->vetting, summary);
        print_json(options, summary);
    } else {
        fprintf(stderr,
                "%s%s for %s: searched %zu of %zu slices (%zu in the cache) and improved %zu", name,
                mine->modules->len > 1 ? " and others" : "", target, result->searched_count,
                result->slice_count, result->cached_count, result->found_count);
        if (result->rules)
            fprintf(stderr,
                    "; %u proved rules save %" G_GINT64_FORMAT " instructions of the real code",
                    rule_count, result->saving);
        fprintf(stderr, ", in %.1f s\n", seconds);
        print_vetting(result->vetting, NULL);
    }
    if (result->timeout_count > 0)
        fprintf(stderr, "a search or proof timed out on %zu slices, so some rules may be missing\n",
                result->timeout_count);
    if (result->failure_count > 0)
        fprintf(stderr,
                "memory ran out or the back end failed on %zu slices or trials, so some rules may "
                "be missing\n",
                result->failure_count);
}

static bool write_part(const Options *options, const MineOptions *mine, Shard shard,
                       MineResult *result, GError **error) {
    g_autoptr(Cache) part = cache_open(NULL, error);
    if (!part ||
        !mine_shard(mine, (uint32_t)shard.index, (uint32_t)shard.count, part, result, error))
        return false;
    progress_clear();
    g_autoptr(GBytes) bytes = cache_bytes(part);
    return write_bytes(options->output, bytes, error);
}

static bool write_rules(const Options *options, const MineOptions *mine, MineResult *result,
                        GError **error) {
    if (!mine_run(mine, result, error))
        return false;
    progress_clear();
    g_autoptr(GString) text =
        rules_print(mine->limits.machine.target, result->rules,
                    "Mined from real code by `foldry synth`. The first rule that matches wins.");
    return write_proved_rules(text, options, error);
}

ExitStatus mine_command(const Options *options, const MineRequest *request, GError **error) {
    const double start = clock_now();
    Shard shard = {0};
    g_autoptr(GPtrArray) modules = g_ptr_array_new_with_free_func((GDestroyNotify)module_free);
    const Target *target = check_request(options, request, &shard, error)
                               ? read_modules(options, request, modules, error)
                               : NULL;
    g_auto(ChosenTables) base = {0};
    if (!target || (options->rules && !tables_choose(&base, options, target, error)))
        return EXIT_BAD_INPUT;
    const Machine machine = machine_for(target, options->cpu, options->features);
    g_autoptr(Cache) cache = target_is_generic(target) || codegen_check(&machine, error)
                                 ? open_cache(options, error)
                                 : NULL;
    if (!cache || !merge_parts(cache, request, error))
        return EXIT_BAD_INPUT;

    g_autoptr(Report) report =
        options->report ? report_new(&REPORT_KIND, module_label(modules->pdata[0])) : NULL;
    const MineOptions mine = {
        .limits = {machine, options->has_timeout ? options->seconds : DEFAULT_SECONDS,
                   memory_for_terms(options->memory) / options->threads, options->simd},
        .modules = modules,
        .base_rules = base.rules,
        .most_slices = (uint32_t)request->slices,
        .least_saving = (uint32_t)request->least_saving,
        .threads = options->threads,
        .cache = cache,
        .only_merges = request->parts != NULL,
        .report = progress_show,
        .findings = report};
    MineResult result = {0};
    const bool is_written = shard.count ? write_part(options, &mine, shard, &result, error)
                                        : write_rules(options, &mine, &result, error);
    g_autoptr(GPtrArray) rules = result.rules;
    if (!is_written)
        return EXIT_BAD_INPUT;
    print_summary(options, &mine, &result, clock_now() - start);
    if (report)
        report_add_machine(report, &machine);
    return !report || report_write(report, options->report, error) ? EXIT_OK : EXIT_BAD_INPUT;
}
