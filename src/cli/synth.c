#include "cli/mine.h"

#include "base/clock.h"
#include "cli/proofs.h"
#include "cli/types.h"
#include "synth/synth.h"

static char *family_name;
static char *type_names;
static MineRequest mining = {.slices = DEFAULT_SLICES, .least_saving = 1};

static const ReportKind REPORT_KIND = {
    "synth",
    "patterns",
    {[ITEM_MISSED] = "No rule makes it cheaper; it may be optimal",
     [ITEM_FOLDED] = "A proved rule makes it cheaper"}};

static bool choose_types(SynthOptions *synth, GError **error) {
    const Target *target = synth->machine.target;
    const Machine scalable = machine_implied_by(&synth->machine, (Type){.kind = TYPE_SCALABLE});
    if (!family_choose_types(synth->family, type_names, &scalable, &synth->types, error))
        return false;
    for (uint32_t i = 0; i < synth->types.count; i++) {
        const Type type = synth->types.types[i];
        const RegisterClass *registers = target_class_of(target, type);
        g_autoptr(GString) text = g_string_new(NULL);
        type_print(text, type);
        if (!target_is_generic(target) && synth->family->goal != FAMILY_NARROWER &&
            (!registers ||
             !class_is_enabled(registers, machine_implied_by(&synth->machine, type).enabled)))
            return fail(
                error,
                "%s, with these features, has no instructions for %s; choose others with --types",
                target->name, text->str);
    }
    return true;
}

static void print_misses(const Options *options, const GArray *misses) {
    for (guint i = 0; i < misses->len; i++) {
        const Miss *miss = &g_array_index(misses, Miss, i);
        g_autoptr(GString) line = g_string_new(miss->name);
        if (miss->types.count > 0)
            type_list_print(g_string_append(line, " at "), &miss->types);
        fprintf(result_stream(options), "%s: not improved: %s\n", line->str,
                cause_text(miss->cause));
    }
    fflush(result_stream(options));
}

static json_t *misses_to_json(const GArray *misses) {
    json_t *list = json_array();
    for (guint i = 0; i < misses->len; i++) {
        const Miss *miss = &g_array_index(misses, Miss, i);
        g_autoptr(GString) types = g_string_new(NULL);
        type_list_print(types, &miss->types);
        json_array_append_new(
            list, json_pack("{s:o, s:o, s:s, s:s, s:s}", "name", json_text(miss->name), "pattern",
                            json_text(miss->title), "types", types->str, "cause",
                            cause_name(miss->cause), "reason", cause_text(miss->cause)));
    }
    return list;
}

static void print_summary(const Options *options, const SynthOptions *synth,
                          const SynthResult *result, double seconds) {
    if (!options->json) {
        print_misses(options, result->misses);
        fprintf(
            stderr,
            "%s for %s: %u proved rules, written as %u, improve %zu of %zu cases, from %u to %u "
            "instructions, in %.1f s\n",
            synth->family->name, synth->machine.target->name, result->rules->len,
            result->stanza_count, result->improved_count, result->case_count,
            result->before.instructions, result->after.instructions, seconds);
        print_vetting(result->vetting, NULL);
        return;
    }
    json_t *summary = json_pack(
        "{s:o, s:s, s:i, s:i, s:I, s:I, s:i, s:i, s:I, s:I, s:b, s:f, s:o}", "name",
        json_text(synth->family->name), "target", synth->machine.target->name, "rules",
        result->rules->len, "written", result->stanza_count, "cases",
        (json_int_t)result->case_count, "improved", (json_int_t)result->improved_count,
        "cost_before", result->before.instructions, "cost_after", result->after.instructions,
        "candidates", (json_int_t)result->candidates, "timeouts", (json_int_t)result->timeout_count,
        "out_of_memory", result->ran_out_of_memory, "seconds", seconds, "not_improved",
        misses_to_json(result->misses));
    print_vetting(result->vetting, summary);
    print_json(options, summary);
}

static bool write_report(const char *path, const SynthOptions *synth, const SynthResult *result,
                         GError **error) {
    Report *report = synth->findings;
    g_autoptr(GString) types = g_string_new(NULL);
    type_list_print(types, &synth->types);
    report_add_machine(report, &synth->machine);
    report_add_fact(report, "types", types->str);
    if (result->timeout_count > 0 || result->ran_out_of_memory)
        report_add_fact(report, "cut short", "by a limit, so some rules may be missing");
    return report_write(report, path, error);
}

static bool check_usage(const Options *options, GError **error) {
    if (options->inputs[0])
        return fail(error, "unexpected argument '%s'", options->inputs[0]);
    if (!family_name)
        return fail(error, "name a family with --family, or real code with --from");
    if (mining.slices != DEFAULT_SLICES || mining.least_saving != 1 || options->cache ||
        options->no_cache || mining.shard || mining.parts || options->rules)
        return fail(error, "--slices, --min-saving, --cache, --no-cache, --shard, --merge and "
                           "--rules go with --from");
    return options_check_output(options, error);
}

static ExitStatus run_family(const Options *options, GError **error) {
    const double start = clock_now();
    const Target *target = options->target ? options->target : target_named("generic", NULL);
    g_autoptr(Family) family =
        check_usage(options, error) ? family_load(family_name, target, error) : NULL;
    SynthOptions synth = {.machine = machine_for(target, options->cpu, options->features),
                          .family = family,
                          .threads = options->threads,
                          .seconds = options->seconds,
                          .memory = options->memory,
                          .simd = options->simd,
                          .report = progress_show};
    if (!family || !choose_types(&synth, error) ||
        (!target_is_generic(target) && !codegen_check(&synth.machine, error)))
        return EXIT_BAD_INPUT;

    g_autoptr(Report) report = options->report ? report_new(&REPORT_KIND, family->name) : NULL;
    synth.findings = report;
    g_autofree char *comment = g_strdup_printf(
        "Generated by `foldry synth` from the family %s. The first rule that matches wins.",
        family->name);
    synth.comment = comment;
    g_auto(SynthResult) result = synth_run(&synth);
    progress_clear();
    known_proofs_carry_over(result.rules, result.text, options);
    if (!write_proved_rules(result.text, options, error))
        return EXIT_BAD_INPUT;
    print_summary(options, &synth, &result, clock_now() - start);
    if (result.timeout_count > 0)
        fprintf(stderr, "%zu searches or proofs timed out, so some rules may be missing\n",
                result.timeout_count);
    if (result.ran_out_of_memory)
        fputs("the memory limit cut a search or proof short, so some rules may be missing\n",
              stderr);
    return !report || write_report(options->report, &synth, &result, error) ? EXIT_OK
                                                                            : EXIT_BAD_INPUT;
}

static ExitStatus run(const Options *options, GError **error) {
    if (!mining.paths)
        return run_family(options, error);
    if (!family_name && !type_names)
        return mine_command(options, &mining, error);
    fail(error, "--from goes with neither --family nor --types");
    return EXIT_BAD_INPUT;
}

const Command SYNTH_COMMAND = {
    .name = "synth",
    .arguments = "(--family NAME | --from FILE...) -o OUT.rules",
    .summary = "Generate proved rules for a family of patterns, or from real code",
    .takes = TAKES_OUTPUT | TAKES_TARGET | TAKES_MACHINE | TAKES_SIMD | TAKES_RULES |
             TAKES_NO_VERIFY | TAKES_REPORT | TAKES_CACHE,
    .default_seconds = 60,
    .own_options =
        (const GOptionEntry[]){
            {"family", 0, 0, G_OPTION_ARG_FILENAME, &family_name,
             "A built-in family, such as icmp-or, or a .family file", "NAME"},
            {"types", 0, 0, G_OPTION_ARG_STRING, &type_names,
             "Types instead of the family's, such as 'i32, <4 x i32>'", "LIST"},
            {"from", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (gpointer)&mining.paths,
             "Mine this IR, and any further files, with a --timeout of 5", "FILE"},
            {"slices", 0, 0, G_OPTION_ARG_INT, &mining.slices,
             "How many of the heaviest slices to search (default: 4000)", "N"},
            {"min-saving", 0, 0, G_OPTION_ARG_INT, &mining.least_saving,
             "Keep only rules that save so many instructions of the input (default: 1)", "N"},
            {"shard", 0, 0, G_OPTION_ARG_STRING, &mining.shard,
             "Search one share of the slices, and write a part for --merge", "I/N"},
            {"merge", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (gpointer)&mining.parts,
             "Take the searches from this part, or folder of .part files; may be repeated", "PATH"},
            {0}},
    .run = run,
};
