#include "cli/cli.h"

#include "synth/superopt.h"

static char *op_names;
static gboolean is_fresh;

static const char *const STATUS_NAMES[] = {"improved", "optimal", "timeout", "unsupported"};

static void print_as_json(const Options *options, Function *function, const SuperoptResult *result,
                          double seconds) {
    json_t *object = json_pack(
        "{s:o, s:s, s:i, s:i, s:I, s:f}", "name", json_text(function_name(function)), "status",
        STATUS_NAMES[result->status], "cost_before", result->cost_before, "cost_after",
        result->cost_after, "candidates", (json_int_t)result->candidates, "seconds", seconds);
    if (result->space)
        json_object_update_new(object, json_pack("{s:b, s:s}", "shortest", result->is_shortest,
                                                 "space", result->space));
    if (result->reason)
        json_object_set_new(object, "reason", json_text(result->reason));
    g_autofree char *text = result->was_replaced ? function_text(function) : NULL;
    if (text)
        json_object_update_new(object, json_pack("{s:o, s:o}", "program", json_text(text), "diff",
                                                 json_text(result->diff)));
    print_json(options, object);
}

static void print_as_text(FILE *stream, Function *function, const SuperoptResult *result,
                          double seconds) {
    fprintf(stream, "@%s: %s", function_name(function), STATUS_NAMES[result->status]);
    if (result->status == STATUS_UNSUPPORTED) {
        fprintf(stream, ": %s\n", result->reason);
        return;
    }
    fprintf(stream, ", cost %u -> %u (%" G_GUINT64_FORMAT " candidates, %.3f s)\n",
            result->cost_before, result->cost_after, result->candidates, seconds);
    if (result->is_shortest)
        fprintf(stream, "  nothing is cheaper among: %s\n", result->space);
    else
        fprintf(stream, "  not searched to the end: %s\n", result->reason);
    if (result->diff)
        fprintf(stream, "%s\n", result->diff);
    fflush(stream);
}

static ExitStatus run(const Options *options, GError **error) {
    g_auto(Source) source = {0};
    OpSet ops = 0;
    if ((op_names && !op_set_parse(op_names, &ops, error)) ||
        (options->output && !options_check_output(options, error)) ||
        !source_open(&source, options, error))
        return EXIT_BAD_INPUT;
    if (op_names && !target_is_generic(source.machine.target)) {
        fail(error, "--ops names IR operations, so it needs --target generic");
        return EXIT_BAD_INPUT;
    }
    g_auto(ChosenTables) tables = {0};
    if (!op_names && !is_fresh && !tables_choose(&tables, options, source.machine.target, error))
        return EXIT_BAD_INPUT;
    g_autoptr(Solver) solver = solver_new();
    const SuperoptOptions superopt = {
        source.machine,   ops,
        is_fresh,         options->no_undef_input ? UNDEF_NEVER : UNDEF_ANY_SET,
        options->threads, options->seconds,
        options->memory,  options->simd,
        solver,           tables.words};
    ExitStatus status = EXIT_OK;
    g_autoptr(GPtrArray) functions = module_functions(source.module);
    for (guint i = 0; i < functions->len; i++) {
        progress_show("searching", i, functions->len);
        const double start = clock_now();
        g_auto(SuperoptResult) result =
            superopt_function(source.module, functions->pdata[i], &superopt);
        progress_clear();
        if (options->json)
            print_as_json(options, functions->pdata[i], &result, clock_now() - start);
        else
            print_as_text(result_stream(options), functions->pdata[i], &result,
                          clock_now() - start);
        if (result.status == STATUS_TIMEOUT || result.status == STATUS_UNSUPPORTED)
            status = EXIT_UNDECIDED;
    }
    return !options->output || source_write(&source, options, error) ? status : EXIT_BAD_INPUT;
}

const Command SUPEROPT_COMMAND = {
    .name = "superopt",
    .arguments = "FILE",
    .summary = "Find a cheaper form of each function",
    .takes = TAKES_OUTPUT | TAKES_TARGET | TAKES_MACHINE | TAKES_SIMD | TAKES_UNDEF,
    .edits_input = true,
    .default_seconds = 20,
    .own_options =
        (const GOptionEntry[]){{"ops", 0, 0, G_OPTION_ARG_STRING, &op_names,
                                "The operations to use, such as add,xor,lshr,icmp,zext", "LIST"},
                               {"fresh", 0, 0, G_OPTION_ARG_NONE, &is_fresh,
                                "Find a shortest program, even one as long as the input", NULL},
                               {0}},
    .run = run,
};
