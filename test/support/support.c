#include "support/support.h"

#include "audit/compare.h"
#include "rules/format.h"

#include <gio/gio.h>
#include <glib/gstdio.h>

const uint32_t TEST_WIDTHS[] = {1, 2, 5, 8, 13, 32, 33, 64, 65, 128, 0};

void output_clear(Output *output) {
    g_free(output->out);
    g_free(output->err);
}

static char *terminated(GBytes *bytes) {
    const gsize size = g_bytes_get_size(bytes);
    char *text = g_malloc0(size + 1);
    return size ? memcpy(text, g_bytes_get_data(bytes, NULL), size) : text;
}

Output run_with_input(const char *const *arguments, const char *input) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GSubprocess) child =
        g_subprocess_newv(arguments,
                          G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE |
                              G_SUBPROCESS_FLAGS_STDERR_PIPE,
                          &error);
    assert_no_error(error);
    g_autoptr(GBytes) in = g_bytes_new(input, strlen(input));
    g_autoptr(GBytes) out = NULL;
    g_autoptr(GBytes) err = NULL;
    g_subprocess_communicate(child, in, NULL, &out, &err, &error);
    assert_no_error(error);
    const int status = g_subprocess_get_if_exited(child) ? g_subprocess_get_exit_status(child) : -1;
    return (Output){status, terminated(out), g_bytes_get_size(out), terminated(err)};
}

Output run_program(const char *const *arguments) {
    return run_with_input(arguments, "");
}

void run_successfully(const char *const *arguments) {
    g_auto(Output) output = run_program(arguments);
    cr_assert_eq(output.status, 0, "%s: %s", arguments[0], output.err);
}

static char *scratch;

void enter_scratch(void) {
    scratch = g_dir_make_tmp("foldry-test-XXXXXX", NULL);
    cr_assert(scratch && g_chdir(scratch) == 0);
    g_setenv("XDG_CACHE_HOME", scratch, TRUE);
}

void leave_scratch(void) {
    run_successfully(ARGS("rm", "-rf", scratch));
    g_free(scratch);
}

void put_file(const char *path, const char *text) {
    cr_assert(g_file_set_contents(path, text, -1, NULL));
}

char *get_file(const char *path) {
    char *text = NULL;
    cr_assert(g_file_get_contents(path, &text, NULL, NULL), "cannot read %s", path);
    return text;
}

guint count_of(const char *text, const char *part) {
    guint count = 0;
    for (const char *at = strstr(text, part); at; at = strstr(at + strlen(part), part))
        count++;
    return count;
}

guint shipped_stride(guint usual) {
    return g_getenv("FOLDRY_ALL_QUERIES") ? 1 : usual;
}

json_t *json_lines(const char *text) {
    json_t *objects = json_array();
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (GStrv line = lines; *line && **line; line++)
        cr_assert_eq(json_array_append_new(objects, json_loads(*line, 0, NULL)), 0, "not JSON: %s",
                     *line);
    return objects;
}

const char *json_field(const json_t *lines, size_t line, const char *key) {
    const char *value = json_string_value(json_object_get(json_array_get(lines, line), key));
    return value ? value : "(missing)";
}

GPtrArray *parse_rules(const char *text) {
    GPtrArray *rules = rule_list_new();
    g_autoptr(GError) error = NULL;
    rules_parse("test.rules", text, strlen(text), rules, &error);
    assert_no_error(error);
    return rules;
}

Module *parse_module(const char *text, const Target *target) {
    g_autoptr(GString) bytes = g_string_new(text);
    g_autoptr(GError) error = NULL;
    Module *module = module_parse("test.ll", bytes, target, &error);
    assert_no_error(error);
    return module;
}

Verdict verdict_of_pair(const char *text, UndefInputs undef) {
    g_autoptr(Module) module = parse_module(text, NULL);
    g_autoptr(Solver) solver = solver_new();
    g_auto(Proof) proof = functions_compare(&(Method){solver, undef, DEFAULT_UNROLL, 120},
                                            module_function_named(module, "src"),
                                            module_function_named(module, "tgt"));
    return proof.verdict;
}

GString *spelled_out(const char *shorthand) {
    const char *const forms[][2] = {{"\\bV\\b", "<32 x i32>"},
                                    {"\\bQ\\b", "<128 x i1>"},
                                    {"\\bP\\b", "<64 x i32>"},
                                    {"\\bN\\b", "<8 x i8>"},
                                    {"\\bW\\b", "<4 x i32>"},
                                    {"\\bM\\b", "<4 x i1>"},
                                    {"\\bZ\\b", "<vscale x 4 x i32>"},
                                    {"\\bG\\b", "<vscale x 4 x i1>"},
                                    {"@hvx\\.([\\w.]+)", "@llvm.hexagon.V6.\\1.128B"},
                                    {"@neon", "@llvm.aarch64.neon"},
                                    {";", "\n"}};
    GString *text = g_string_new(shorthand);
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autoptr(GRegex) pattern = g_regex_new(forms[i][0], 0, 0, NULL);
        g_autofree char *replaced =
            g_regex_replace(pattern, text->str, -1, 0, forms[i][1], 0, NULL);
        g_string_assign(text, replaced);
    }
    return text;
}

void check_folds(const char *prelude, const Fold *folds, size_t count) {
    for (const Fold *fold = folds; fold < folds + count; fold++) {
        g_autoptr(GString) pair = g_string_new(prelude);
        g_string_append(pair, "declare void @use(i8);declare i8 @get();declare i8 "
                              "@take(ptr);declare double @cos(double);");
        const char *parameters = strchr(fold->signature, '(');
        const int type_length = (int)(parameters - fold->signature);
        for (Side side = 0; side < SIDE_COUNT; side++)
            g_string_append_printf(pair, "define %.*s@%s%s {;%s;ret %.*s%s;};", type_length,
                                   fold->signature, side == SIDE_SOURCE ? "src" : "tgt", parameters,
                                   side == SIDE_SOURCE ? fold->source : fold->target, type_length,
                                   fold->signature,
                                   g_str_has_prefix(fold->signature, "void") ? "" : "%r");
        g_autoptr(GString) text = spelled_out(pair->str);
        const Verdict verdict = verdict_of_pair(text->str, UNDEF_WHOLE);
        cr_expect_eq(verdict, fold->verdict, "verdict %d for: %s => %s", verdict, fold->source,
                     fold->target);
    }
}

TermId random_operation(Random *random, Graph *graph, Op op, uint32_t width, bool with_flags) {
    Term term = {.op = op, .type = type_int(width), .arity = OPS[op].arity};
    term.flags = with_flags ? (uint16_t)(random_next(random) & OPS[op].flags) : 0;
    if (OPS[op].shape == SHAPE_CAST) {
        if (width == 1)
            return NO_TERM;
        const uint32_t narrow = 1 + random_below(random, width - 1);
        term.type = type_int(op == OP_TRUNC ? narrow : width);
        width = op == OP_TRUNC ? width : narrow;
    }
    if (OPS[op].shape == SHAPE_COMPARE)
        term.type = TYPE_BOOL;
    for (uint8_t i = 0; i < term.arity; i++)
        term.operands[i] = graph_input(
            graph, op == OP_SELECT && i == 0 ? TYPE_BOOL : type_int(width), i, FLAG_NOUNDEF);
    return graph_add(graph, term);
}

Lane random_evaluation(Random *random, const Graph *graph, TermId id, Lane *operands) {
    const Term *term = &graph->terms[id];
    for (uint8_t i = 0; i < term->arity; i++) {
        const uint32_t bits = graph_type(graph, term->operands[i]).bits;
        const uint32_t kind = i == 1 ? random_below(random, 6) : 5;
        const Bits value = kind == 0   ? operands[0].bits
                           : kind == 1 ? random_below(random, bits + 1)
                                       : bits_random(random, bits);
        operands[i] = (Lane){value & bits_mask(bits), false};
    }
    return eval_term(term, graph_type(graph, term->operands[0]).bits, operands);
}
