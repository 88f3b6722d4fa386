// What the guard of `compile` compiles, and what it keeps.
#include "support/code.h"
#include "llvm/guard.h"

TestSuite(guard, .init = enter_scratch, .fini = leave_scratch);

static const char RULES[] = RULES_HEADER("aarch64") //
    "Name: harm\nTypes: <4 x i32>\n%c = icmp ne %a, %b\n%r = zext %c\n=>\n"
    "%x = neon.eor.bits %a, %b\n%s = neon.uqadd %x, -2\n%r = neon.and.bits %s, 1\n\n"
    "Name: gain\nTypes: <4 x i32>\n%x = udiv %a, %b\n%r = icmp eq %x, 0\n=>\n"
    "%r = icmp ult %a, %b\n";

// It logs the functions of each run on one line, and makes sure that the first rule does harm.
static const char LLC[] = "#!/bin/sh\ncat >in.$$\n"
                          "echo $(sed -n 's/^define[^@]*@\\([a-z]*\\).*/\\1/p' in.$$) >>log\n"
                          "llc-22 \"$@\" <in.$$ | sed '/^\tuqadd/{p;p;p;p;p;p;p;p;}'\n";

#define HARM "%C = icmp ne V %X, %k\n%R = zext <4 x i1> %C to V\n"
#define GAIN "%D = udiv V %X, %k\n%C = icmp eq V %D, zeroinitializer\n%R = sext <4 x i1> %C to V\n"
#define IDLE "%R = add V %X, %k\n"

// A loop for each body.
static void add_function(GString *ir, const char *name, const char *const *bodies) {
    g_string_append_printf(ir, "define void @%s(ptr %%p, V %%k) {\nbr label %%l0\n", name);
    int count = 0;
    for (; bodies[count]; count++) {
        g_autoptr(GString) body = g_string_new("%X = load volatile V, ptr %p\n");
        g_string_append_printf(body,
                               "%sstore volatile V %%R, ptr %%p\n%%G = load volatile i1, ptr %%p\n",
                               bodies[count]);
        for (const char *const *value = ARGS("%X", "%C", "%D", "%R", "%G"); *value; value++) {
            g_autofree char *numbered = g_strdup_printf("%s%d", *value, count);
            g_string_replace(body, *value, numbered, 0);
        }
        g_string_append_printf(ir, "l%d:\n%sbr i1 %%G%d, label %%l%d, label %%l%d\n", count,
                               body->str, count, count, count + 1);
    }
    g_string_append_printf(ir, "l%d:\nret void\n}\n", count);
    g_string_replace(ir, "V", "<4 x i32>", 0);
}

static json_t *compile(const GString *ir, const char *jobs) {
    put_file("a.ll", ir->str);
    put_file("a.rules", RULES);
    put_file("llc", LLC);
    put_file("log", "");
    run_successfully(ARGS("chmod", "+x", "llc"));
    g_auto(Output) output =
        run_program(ARGS("env", "FOLDRY_LLC=./llc", FOLDRY_PROGRAM, "compile", "a.ll", "--rules",
                         "a.rules", "--no-verify", "--json", jobs, "-o", "a.s"));
    cr_assert_eq(output.status, 0, "%s", output.err);
    return json_lines(output.out);
}

static guint count_in(const char *path, const char *part) {
    g_autofree char *text = get_file(path);
    g_auto(GStrv) around = g_strsplit(text, part, -1);
    return g_strv_length(around) - 1;
}

static const json_t *field(const json_t *lines, size_t line, const char *key) {
    return json_object_get(json_array_get(lines, line), key);
}

Test(guard, spares_the_worse_loop_and_keeps_the_better) {
    g_autoptr(GString) ir = g_string_new(AARCH64);
    add_function(ir, "mixed", ARGS(HARM, GAIN));
    add_function(ir, "harmed", ARGS(HARM, IDLE));
    add_function(ir, "helped", ARGS(GAIN));
    add_function(ir, "idle", ARGS(IDLE));
    g_autoptr(json_t) lines = compile(ir, "-j2");
    cr_expect(json_is_false(field(lines, 0, "kept_original")));
    cr_expect_eq(json_integer_value(field(lines, 0, "spared_blocks")), 1);
    cr_expect_eq(json_array_size(field(lines, 0, "rules")), 1);
    cr_expect(json_is_true(field(lines, 1, "kept_original")));
    cr_expect_null(field(lines, 2, "spared_blocks"));
    cr_expect_not_null(field(lines, 3, "before"));
    cr_expect_eq(count_in("a.s", "uqadd") + count_in("a.s", "udiv"), 0);
    cr_expect_eq(count_in("log", "mixed"), 4);
    cr_expect_eq(count_in("log", "harmed"), 3);
}

Test(guard, judges_a_function_that_saves_size_by_that_alone) {
    g_autoptr(GString) ir = g_string_new(AARCH64);
    add_function(ir, "mixed", ARGS(HARM, GAIN, GAIN));
    add_function(ir, "harmed", ARGS(HARM, IDLE));
    g_string_replace(ir, "%k) {", "%k) optsize {", 0);
    g_autoptr(json_t) lines = compile(ir, "-j1");
    cr_expect_eq(json_array_size(field(lines, 0, "rules")), 3);
    cr_expect_null(field(lines, 0, "spared_blocks"));
    cr_expect(json_is_true(field(lines, 1, "kept_original")));
}

Test(guard, compiles_an_unchanged_function_once) {
    g_autoptr(GString) ir = g_string_new(AARCH64);
    add_function(ir, "helped", ARGS(GAIN, GAIN));
    add_function(ir, "idle", ARGS(IDLE));
    json_decref(compile(ir, "-j1"));
    cr_expect_eq(count_in("log", "helped"), 2);
    cr_expect_eq(count_in("log", "idle"), 1);

    add_function(ir, "harmed", ARGS(HARM));
    add_function(ir, "large", ARGS(IDLE, IDLE, IDLE, IDLE, IDLE));
    g_string_append(ir, "@other = alias void (), ptr @idle\n@picked = ifunc void (), ptr @pick\n"
                        "define ptr @pick() {\nret ptr @large\n}\n");
    json_decref(compile(ir, "-j1"));
    cr_expect_eq(count_in("log", "idle"), 1);
    cr_expect_eq(count_in("log", "large"), 1);
}

Test(guard, gives_the_same_code_from_several_runs_of_llc) {
    const char *bodies[70] = {GAIN};
    for (size_t i = 1; i + 1 < G_N_ELEMENTS(bodies); i++)
        bodies[i] = IDLE;
    g_autoptr(GString) ir = g_string_new(AARCH64);
    add_function(ir, "first", bodies);
    add_function(ir, "second", bodies);
    json_decref(compile(ir, "-j1"));
    g_autofree char *serial = get_file("a.s");
    cr_expect_eq(count_in("log", "first second\n"), 2);
    json_decref(compile(ir, "-j2"));
    g_autofree char *parallel = get_file("a.s");
    cr_expect_eq(count_in("log", "first\n"), 1);
    cr_expect_str_eq(serial, parallel);
}

Test(guard, judges_a_loop_by_its_packets) {
    const struct {
        Cost loop;
        uint32_t packets; // of the function
        bool is_rejected;
    } cases[] = {{{5, 12}, 9, false}, {{4, 12}, 40, false}, {{5, 9}, 10, true}, {{6, 6}, 7, true}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GArray) old = g_array_new(FALSE, FALSE, sizeof(LoopCost));
        g_autoptr(GArray) new = g_array_new(FALSE, FALSE, sizeof(LoopCost));
        g_array_append_vals(old, (&(LoopCost){.cost = {5, 10}, .code = (char[]){""}}), 1);
        g_array_append_vals(new, &(LoopCost){.cost = cases[i].loop, .code = (char[]){""}}, 1);
        cr_expect_eq(guard_rejects(&(FunctionCost){{9, 20}, old},
                                   &(FunctionCost){{cases[i].packets, 20}, new}),
                     cases[i].is_rejected, "case %zu", i);
    }
}
