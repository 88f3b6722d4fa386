#include "cli/cli.h"

#include "base/clock.h"
#include "foldry/foldry.h"

#include <unistd.h>

enum { BAR_WIDTH = 30, JSON_DIGITS = 6 };

static const double REDRAW_SECONDS = 0.1;

FILE *result_stream(const Options *options) {
    return g_strcmp0(options->output, "-") == 0 ? stderr : stdout;
}

json_t *json_text(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

void print_json(const Options *options, json_t *object) {
    FILE *stream = result_stream(options);
    json_dumpf(object, stream, JSON_REAL_PRECISION(JSON_DIGITS));
    fputc('\n', stream);
    fflush(stream);
    json_decref(object);
}

bool write_bytes(const char *path, GBytes *bytes, GError **error) {
    gsize size = 0;
    const char *data = g_bytes_get_data(bytes, &size);
    return file_write(path, data, size, error);
}

char *tables_rule_name(const uint32_t *tables, uint32_t rule) {
    const size_t size = foldry_name(tables, FOLDRY_NAMES_RULES, rule, NULL, 0) + 1;
    char *name = g_malloc(size);
    foldry_name(tables, FOLDRY_NAMES_RULES, rule, name, size);
    return name;
}

void report_add_machine(Report *report, const Machine *machine) {
    report_add_fact(report, "target", machine->target->name);
    if (target_is_generic(machine->target))
        return;
    report_add_fact(report, "CPU", machine->cpu);
    report_add_fact(report, "features", *machine->features ? machine->features : NULL);
}

static json_t *json_cost(Cost cost) {
    return json_pack("{s:i, s:i}", "packets", cost.packets, "instructions", cost.instructions);
}

static json_t *json_function_cost(const FunctionCost *cost) {
    json_t *loops = json_array();
    for (guint i = 0; i < cost->loops->len; i++) {
        const LoopCost *loop = &g_array_index(cost->loops, LoopCost, i);
        json_t *one = json_cost(loop->cost);
        if (loop->cycles > 0)
            json_object_set_new(one, "cycles", json_real((double)loop->cycles / TIMED_TRIPS));
        json_array_append_new(loops, one);
    }
    json_t *object = json_cost(cost->whole);
    json_object_set_new(object, "loops", loops);
    return object;
}

static json_t *json_change(const Change *change, const uint32_t *tables, json_t *more) {
    json_t *rules = json_array();
    for (guint i = 0; i < change->fired->len; i++) {
        g_autofree char *name = tables_rule_name(tables, g_array_index(change->fired, uint32_t, i));
        json_array_append_new(rules, json_text(name));
    }
    json_t *object = json_pack("{s:o, s:o}", "name", json_text(change->name), "rules", rules);
    if (change->has_costs)
        json_object_update_new(object, json_pack("{s:o, s:o, s:b}", "before",
                                                 json_function_cost(&change->before), "after",
                                                 json_function_cost(&change->after),
                                                 "kept_original", change->was_kept));
    if (!change->was_kept && !change->failure && change_spared_blocks(change) > 0)
        json_object_set_new(object, "spared_blocks", json_integer(change_spared_blocks(change)));
    if (change->failure)
        json_object_update_new(object, json_pack("{s:b, s:o}", "kept_original", true,
                                                 "back_end_error", json_text(change->failure)));
    if (more)
        json_object_update(object, more);
    return object;
}

void print_changes(const Options *options, const GArray *changes, const uint32_t *tables,
                   const json_t *more) {
    guint rewrites = 0;
    guint changed = 0;
    guint kept = 0;
    for (guint i = 0; i < changes->len; i++) {
        const Change *change = &g_array_index(changes, Change, i);
        if (options->json)
            print_json(options, json_change(change, tables, json_array_get(more, i)));
        else if (change->failure)
            fprintf(stderr, "%s\n  once @%s was rewritten, so it is kept as it was\n",
                    change->failure, change->name);
        kept += change->was_kept && !change->failure;
        rewrites += change->was_kept ? 0 : change->fired->len;
        changed += !change->was_kept && change->fired->len > 0;
    }
    if (options->json)
        return;
    fprintf(stderr, "%s: %u rewrite%s in %u of %u function%s", file_label(options->inputs[0]),
            rewrites, rewrites == 1 ? "" : "s", changed, changes->len,
            changes->len == 1 ? "" : "s");
    if (kept > 0)
        fprintf(stderr, "; the guard kept %u more as they were, as they would have got worse",
                kept);
    fputc('\n', stderr);
}

void print_vetting(Vetting vetting, json_t *summary) {
    if (summary)
        json_object_set_new(summary, "code",
                            json_pack("{s:I, s:I, s:I, s:I}", "proved", (json_int_t)vetting.proved,
                                      "refuted", (json_int_t)vetting.refuted, "inherited",
                                      (json_int_t)vetting.inherited, "undecided",
                                      (json_int_t)vetting.undecided));
    else if (vetting.refuted + vetting.inherited + vetting.undecided > 0)
        fprintf(stderr,
                "the rules' machine code: %zu functions proved, %zu undecided, %zu wrong with or "
                "without the rule, and %zu refuted and left out\n",
                vetting.proved, vetting.undecided, vetting.inherited, vetting.refuted);
}

// ---- The progress bar

static struct {
    GMutex lock;
    double drawn_at;
    bool is_drawn;
} bar;

void progress_show(const char *stage, size_t done, size_t total) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&bar.lock);
    if ((bar.is_drawn && clock_now() - bar.drawn_at < REDRAW_SECONDS) || !isatty(STDERR_FILENO))
        return;
    char cells[BAR_WIDTH + 1] = {0};
    for (size_t i = 0; i < BAR_WIDTH; i++)
        cells[i] = i * total < done * BAR_WIDTH ? '#' : '.';
    fprintf(stderr, "\r%-10s [%s] %zu/%zu\033[K", stage, cells, done, total);
    bar.drawn_at = clock_now();
    bar.is_drawn = true;
}

void progress_clear(void) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&bar.lock);
    if (bar.is_drawn)
        fputs("\r\033[K", stderr);
    bar.is_drawn = false;
}
