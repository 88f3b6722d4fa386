// Narrowing regions and moving casts across phis, with the shipped rules.
#include "emit/tables.h"
#include "rules/format.h"
#include "support/support.h"
#include "llvm/host.h"

typedef struct {
    Machine machine;
    GPtrArray *rules;
    Tables *tables;
} Bench;

static Bench bench_new(const char *target, const char *family) {
    Bench bench = {machine_for(target_named(target, NULL), NULL, NULL), rule_list_new(), NULL};
    g_autofree char *path = g_strdup_printf(SOURCE_DIR "/rules/%s.%s.rules", family, target);
    cr_assert(rules_load(path, bench.rules, NULL));
    bench.tables = tables_build(bench.machine.target, bench.rules, NULL);
    return bench;
}

static void bench_clear(Bench *bench) {
    tables_free(bench->tables);
    g_ptr_array_unref(bench->rules);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Bench, bench_clear)

// The text of `@src` once it is rewritten, or NULL if no rule fires.
static char *rewritten(const Bench *bench, const char *text, bool proves) {
    g_autoptr(Module) module = parse_module(text, bench->machine.target);
    Function *function = module_function_named(module, "src");
    g_autofree char *before = function_text(function);
    g_autoptr(Rewriter) rewriter = rewriter_new(&bench->machine, tables_words(bench->tables));
    g_autoptr(GArray) fired = rewriter_run(rewriter, function);
    g_autofree char *after = function_text(function);
    if (fired->len == 0) {
        cr_assert_str_eq(after, before);
        return NULL;
    }
    g_autoptr(GBytes) bytes = module_text(module);
    g_autoptr(GString) pair =
        g_string_new_len(g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes));
    module_free(parse_module(pair->str, NULL));
    g_string_replace(pair, "@src", "@tgt", 1);
    g_string_append(pair, text);
    cr_assert(!proves || verdict_of_pair(pair->str, UNDEF_NEVER) == VERDICT_PROVED, "%s",
              pair->str);
    return g_steal_pointer(&after);
}

// ---- Narrowing

#define WIDE "<16 x i32>"

static void add_step(Random *random, GString *text, uint32_t index) {
    static const char *const OPERATIONS[] = {"add",  "sub",  "and",      "or",  "xor",
                                             "smin", "umax", "usub.sat", "shl", "lshr",
                                             "ashr", "mul",  "abs"};
    const uint32_t kind = random_below(random, G_N_ELEMENTS(OPERATIONS));
    const char *name = OPERATIONS[kind];
    g_autofree char *other =
        kind >= 8 || random_below(random, 4) == 0
            ? g_strdup_printf("splat (i32 %u)", random_below(random, kind >= 8 ? 10 : 70000))
            : g_strdup_printf("%%v%u", random_below(random, index));
    g_string_append_printf(text, "%%v%u = ", index);
    if (kind == 12)
        g_string_append_printf(text, "call " WIDE " @llvm.abs(" WIDE " %%v%u, i1 true)\n",
                               index - 1);
    else if (kind >= 5 && kind < 8)
        g_string_append_printf(text, "call " WIDE " @llvm.%s(" WIDE " %%v%u, " WIDE " %s)\n", name,
                               index - 1, other);
    else
        g_string_append_printf(text, "%s " WIDE " %%v%u, %s\n", name, index - 1, other);
}

static GString *random_region(Random *random) {
    static const char *const EXTENSIONS[] = {"zext", "zext", "sext"};
    static const char *const COMPARES[] = {"eq", "ugt", "ule", "slt", "sge"};
    GString *text = g_string_new("define <16 x i8> @src(<16 x i8> %a, <16 x i8> %b) {\n");
    for (uint32_t i = 0; i < 2; i++)
        g_string_append_printf(text, "%%v%u = %s <16 x i8> %%%c to " WIDE "\n", i,
                               EXTENSIONS[random_below(random, 3)], 'a' + i);
    const uint32_t last = 2 + random_below(random, 4);
    for (uint32_t i = 2; i <= last; i++)
        add_step(random, text, i);
    if (random_below(random, 2))
        g_string_append_printf(text, "%%r = trunc " WIDE " %%v%u to <16 x i8>\n", last);
    else
        g_string_append_printf(
            text, "%%p = icmp %s " WIDE " %%v%u, %%v%u\n%%r = sext <16 x i1> %%p to <16 x i8>\n",
            COMPARES[random_below(random, G_N_ELEMENTS(COMPARES))], last,
            random_below(random, last));
    return g_string_append(text, "ret <16 x i8> %r\n}\n");
}

Test(regions, random_ones_are_narrowed_whole_and_the_result_is_proved) {
    g_auto(Bench) bench = bench_new("aarch64", "narrowing");
    Random random = {3};
    uint32_t narrowed = 0;
    for (int round = 0; round < 300; round++) {
        g_autoptr(GString) text = random_region(&random);
        g_autofree char *after = rewritten(&bench, text->str, true);
        narrowed += after != NULL;
        cr_assert(!after || !g_regex_match_simple("= (?![sz]ext).*" WIDE, after, 0, 0), "%s",
                  after);
    }
    cr_assert(narrowed > 100 && narrowed < 280, "%u", narrowed);
}

Test(regions, one_is_left_alone_if_a_wide_value_enters_or_leaves) {
    g_auto(Bench) bench = bench_new("aarch64", "narrowing");
    const char *const cases[][3] = {
        {"%x", "", "narrowed"}, {"%low", "", ""}, {"%x", "store " WIDE " %d, ptr %p", ""}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strdup_printf(
            "define <16 x i1> @src(<16 x i8> %%a, <16 x i8> %%b, " WIDE " %%w, ptr %%p) {\n"
            "%%x = zext <16 x i8> %%a to " WIDE "\n%%y = zext <16 x i8> %%b to " WIDE "\n"
            "%%low = and " WIDE " %%w, splat (i32 255)\n%%d = sub " WIDE " %s, %%y\n%s\n"
            "%%r = icmp sgt " WIDE " %%d, splat (i32 9)\nret <16 x i1> %%r\n}\n",
            cases[i][0], cases[i][1]);
        g_autofree char *after = rewritten(&bench, text, true);
        cr_expect_eq(after != NULL, *cases[i][2] != 0, "%s", text);
    }
}

// ---- Phis

#define TO_VECTOR(p) "call V @llvm.hexagon.V6.vandqrt.128B(Q " p ", i32 -1);"
#define TO_PREDICATE(v) "call Q @llvm.hexagon.V6.vandvrt.128B(V " v ", i32 -1);"
#define GREATER(a, b) "call Q @llvm.hexagon.V6.vgtub.128B(V " a ", V " b ");"
#define MUX(p) "call V @llvm.hexagon.V6.vmux.128B(Q " p ", V %a, V %b);"

static char *across_phis(const char *body, bool proves) {
    g_auto(Bench) bench = bench_new("hexagon", "hvx-intrinsics");
    g_autofree char *whole =
        g_strconcat("define V @src(V %a, V %b, i1 %c, ptr %o) {;entry:;", body, "};", NULL);
    g_autoptr(GString) text = spelled_out(whole);
    return rewritten(&bench, text->str, proves);
}

#define DIAMOND(other, rest)                                                                       \
    "br i1 %c, label %x, label %y;x:;%p = " GREATER("%a", "%b") "%u = " TO_VECTOR(                 \
        "%p") "br label %z;"                                                                       \
              "y:;%q = " GREATER(                                                                  \
                  "%b", "%a") "%v = " other "br label %z;z:;%w = phi V [%u, %x], [%v, %y];" rest   \
                              "%t = " TO_PREDICATE("%w") "%r = " MUX("%t") "ret V %r;"

Test(regions, a_predicate_stays_one_through_a_phi) {
    g_autofree char *after = across_phis(DIAMOND(TO_VECTOR("%q"), ""), true);
    assert_contains(after, "phi <128 x i1> [ %p, %x ], [ %q, %y ]");
    assert_lacks(after, "vand");
}

Test(regions, a_phi_stays_if_a_cast_or_the_vector_would_remain) {
    cr_assert_null(across_phis(DIAMOND("add V %a, %b;", ""), true));
    cr_assert_null(across_phis(DIAMOND(TO_VECTOR("%q"), "store V %w, ptr %o;"), true));
}

Test(regions, a_cast_that_remains_moves_out_of_the_loop) {
    g_autofree char *after =
        across_phis("br label %loop;loop:;%w = phi V [%a, %entry], [%u, %loop];%t "
                    "= " TO_PREDICATE("%w") "%r = " MUX("%t") "%p = " GREATER(
                        "%r", "%b") "%u = " TO_VECTOR("%p") "br i1 %c, label %loop, label "
                                                            "%out;out:;ret V %r;",
                    false);
    assert_contains(after, "phi <128 x i1>");
    assert_lacks(strstr(after, "loop:"), "vand");
    assert_contains(after, "vandvrt.128B(<32 x i32> %a, i32 -1)");
}

Test(regions, a_cast_that_feeds_its_own_phi_cancels_nothing) {
    g_auto(Bench) bench = {
        machine_for(target_named("hexagon", NULL), NULL, NULL),
        parse_rules(RULES_HEADER("hexagon") "Name: twice\nTypes: <32 x i32>\n"
                                            "%n = xor %a, -1\n%r = xor %n, -1\n=>\n%r = %a\n"),
        NULL};
    bench.tables = tables_build(bench.machine.target, bench.rules, NULL);
    g_autoptr(GString) text =
        spelled_out("define V @src(V %a, i1 %c) {;entry:;br label %loop;loop:;"
                    "%w = phi V [%a, %entry], [%t, %loop];%t = xor V %w, splat (i32 -1);"
                    "br i1 %c, label %loop, label %out;out:;ret V %t;};");
    cr_assert_null(rewritten(&bench, text->str, false));
}

Test(regions, a_phi_of_lanes_that_are_no_numbers_of_ours_is_left_alone) {
    const char *const lanes[] = {"ptr", "i256"};
    for (size_t i = 0; i < G_N_ELEMENTS(lanes); i++) {
        g_auto(Bench) bench = bench_new("aarch64", "sext-cmp");
        g_autoptr(GString) text = spelled_out(
            "define <2 x i1> @src(i1 %c, <2 x L> %a, ptr %p) {;e:;%x = load <2 x L>, ptr %p;"
            "br i1 %c, label %t, label %j;t:;br label %j;j:;%w = phi <2 x L> [%x, %e], [%a, %t];"
            "%r = icmp eq <2 x L> %w, zeroinitializer;ret <2 x i1> %r;};");
        g_string_replace(text, "L", lanes[i], 0);
        cr_assert_null(rewritten(&bench, text->str, false));
    }
}
