// Code in the machines' intrinsics: what it means, and what the shipped tables make of it.
#include "support/support.h"

TestSuite(intrinsics, .init = enter_scratch, .fini = leave_scratch);

#define HVX "V (V %a, V %b, Q %q)"
#define NEON "N (N %a, N %b)"
#define SORTED(compare)                                                                            \
    "%p = call Q @hvx." compare "(V %a, V %b); %r = call V @hvx.vmux(Q %p, V %b, V %a)"
#define BOTH(name) "%r = call V @hvx." name "(V %a, V %b)"
#define HALF(which, pair) "%w = call P @hvx." pair "; %r = call V @hvx." which "(P %w)"
#define JUST(value) "%r = bitcast V " value " to V"

Test(intrinsics, mean_what_the_machine_does) {
    const Fold folds[] = {
        {VERDICT_PROVED, HVX, SORTED("vgtb"), BOTH("vminb")},
        {VERDICT_REFUTED, HVX, SORTED("vgtb"), BOTH("vminub")},
        {VERDICT_REFUTED, HVX, SORTED("vgtb"), BOTH("vminh")},
        {VERDICT_PROVED, HVX, SORTED("vgtw"), BOTH("vminw")},
        // A predicate that differs within a lane takes part of the sum, carry and all.
        {VERDICT_PROVED, HVX,
         "%s = call V @hvx.vaddh(V %a, V %b); %r = call V @hvx.vmux(Q %q, V %s, V %a)",
         "%r = call V @hvx.vaddhq(Q %q, V %a, V %b)"},
        {VERDICT_REFUTED, HVX,
         "%s = call V @hvx.vandvqv(Q %q, V %b); %r = call V @hvx.vaddh(V %a, V %s)",
         "%r = call V @hvx.vaddhq(Q %q, V %a, V %b)"},
        {VERDICT_PROVED, HVX, HALF("lo", "vcombine(V %a, V %b)"), JUST("%b")},
        {VERDICT_REFUTED, HVX, HALF("hi", "vcombine(V %a, V %b)"), JUST("%b")},
        {VERDICT_PROVED, HVX, HALF("hi", "vswap(Q %q, V %a, V %b)"),
         "%r = call V @hvx.vmux(Q %q, V %b, V %a)"},
        // The low register has the even lanes.
        {VERDICT_PROVED, HVX, HALF("lo", "vmpyuh(V %a, i32 65537)"),
         "%r = and V %a, splat (i32 65535)"},
        {VERDICT_REFUTED, HVX, HALF("hi", "vmpyuh(V %a, i32 65537)"),
         "%r = and V %a, splat (i32 65535)"},
        // An undef scalar is the same in every word.
        {VERDICT_REFUTED, HVX, HALF("lo", "vmpyuh(V splat (i32 1), i32 undef)"),
         "%r = insertelement V zeroinitializer, i32 1, i32 3"},
        {VERDICT_UNSUPPORTED, NEON, "%r = call N @neon.vsli(N %a, N %b, i32 3)",
         "%r = call N @neon.vsli(N %a, N %b, i32 259)"},
        // Of two registers the first is the high one, which holds the odd lanes or the later ones.
        {VERDICT_PROVED, HVX,
         "%w = call P @hvx.vsh(V %a); %h = call V @hvx.hi(P %w); %l = call V @hvx.lo(P %w); "
         "%r = call V @hvx.vsatwh(V %h, V %l)",
         JUST("%a")},
        {VERDICT_REFUTED, HVX,
         "%w = call P @hvx.vunpackh(V %a); %h = call V @hvx.hi(P %w); %l = call V @hvx.lo(P %w); "
         "%r = call V @hvx.vsatwh(V %h, V %l)",
         JUST("%a")},
        {VERDICT_PROVED, HVX,
         "%w = call P @hvx.vunpackh(V %a); %h = call V @hvx.hi(P %w); %l = call V @hvx.lo(P %w); "
         "%r = call V @hvx.vpackeh(V %h, V %l)",
         JUST("%a")},
        // The lanes take the bytes of a scalar in turn.
        {VERDICT_PROVED, HVX, "%r = call V @hvx.vmpyiwb(V %a, i32 50529027)",
         "%r = mul V %a, splat (i32 3)"},
        {VERDICT_REFUTED, HVX, "%r = call V @hvx.vmpyiwb(V %a, i32 3)",
         "%r = mul V %a, splat (i32 3)"},
        {VERDICT_UNSUPPORTED, HVX, BOTH("vadd.sf"), BOTH("vadd.sf")},
        {VERDICT_PROVED, NEON, "%r = call N @neon.uhadd(N %a, N %b)",
         "%x = zext N %a to <8 x i9>; %y = zext N %b to <8 x i9>; %s = add <8 x i9> %x, %y; "
         "%h = lshr <8 x i9> %s, splat (i9 1); %r = trunc <8 x i9> %h to N"},
        {VERDICT_REFUTED, NEON, "%r = call N @neon.uhadd(N %a, N %b)",
         "%s = add N %a, %b; %r = lshr N %s, splat (i8 1)"},
        {VERDICT_REFUTED, NEON, "%r = call N @neon.ushl(N %a, N %b)", "%r = shl N %a, %b"},
        {VERDICT_PROVED, NEON, "%r = shl N %a, %b", "%r = call N @neon.ushl(N %a, N %b)"},
    };
    check_folds("", folds, G_N_ELEMENTS(folds));
}

#define FIRST_LANE(call) "%v = call N " call "; %r = extractelement N %v, i32 0"
#define SHIFTED(amounts) FIRST_LANE("@neon.sqshlu(N %a, N " amounts ")")
#define AND_POISON(two)                                                                            \
    "<" two ", i8 poison, i8 poison, i8 poison, i8 poison, i8 poison, i8 poison>"
#define LARGEST "%w = call i32 @neon.umaxv(N %a); "
#define REDUCED "%w = call i8 @llvm.vector.reduce.umax(N %a); "
#define TABLES "N (<16 x i8> %a, <16 x i8> %b)"
#define ENTRY(tables, index) "%r = call N @neon." tables ", N splat (i8 " index "))"

Test(intrinsics, carry_scalars_and_tables_as_llvm_does) {
    const Fold folds[] = {
        {VERDICT_PROVED, "i64 (i64 %a, i64 %b)", "%r = call i64 @llvm.sadd.sat(i64 %a, i64 %b)",
         "%r = call i64 @neon.sqadd(i64 %a, i64 %b)"},
        {VERDICT_PROVED, "i8 (N %a)", REDUCED "%r = or i8 %w, 0",
         LARGEST "%r = trunc i32 %w to i8"},
        {VERDICT_REFUTED, "i32 (N %a)", REDUCED "%r = zext i8 %w to i32",
         LARGEST "%r = or i32 %w, 0"},
        {VERDICT_PROVED, "i8 (N %a)", SHIFTED("splat (i8 3)"),
         SHIFTED(AND_POISON("i8 3, i8 poison"))},
        {VERDICT_REFUTED, "i8 (N %a)", SHIFTED("splat (i8 3)"),
         SHIFTED(AND_POISON("i8 poison, i8 3"))},
        {VERDICT_UNSUPPORTED, "i8 (N %a)", SHIFTED("splat (i8 3)"),
         SHIFTED(AND_POISON("i8 3, i8 2"))},
        {VERDICT_PROVED, TABLES, ENTRY("tbl1(<16 x i8> %b", "1"),
         ENTRY("tbl2(<16 x i8> %a, <16 x i8> %b", "17")},
        {VERDICT_REFUTED, TABLES, ENTRY("tbl1(<16 x i8> %a", "1"),
         ENTRY("tbl2(<16 x i8> %a, <16 x i8> %b", "17")},
    };
    check_folds("", folds, G_N_ELEMENTS(folds));
}

Test(intrinsics, old_predicates_are_upgraded_or_refused_by_name) {
    g_autoptr(GString) old =
        spelled_out("declare <1024 x i1> @hvx.vgtb(V, V);declare V @hvx.vmux(<1024 x i1>, V, V);"
                    "define V @src(V %a, V %b) {;%p = call <1024 x i1> @hvx.vgtb(V %a, V %b);"
                    "%v = bitcast <1024 x i1> %p to V;%q = bitcast V %v to <1024 x i1>;"
                    "%r = call V @hvx.vmux(<1024 x i1> %q, V %b, V %a);ret V %r;};"
                    "define V @tgt(V %a, V %b) {;" BOTH("vminb") ";ret V %r;};");
    put_file("old.ll", old->str);
    g_auto(Output) upgraded = FOLDRY("verify", "old.ll");
    cr_assert_eq(upgraded.status, 0, "%s%s", upgraded.out, upgraded.err);
    const char *const misuses[][2] = {{"@kept = global <1024 x i1> zeroinitializer\n", "'global'"},
                                      {"%held = type { i32, <1024 x i1> }\n", "'type'"},
                                      {"define i1 @f(<1024 x i1> %q) {\n%r = extractelement <1024 "
                                       "x i1> %q, i32 512\nret i1 %r\n}\n",
                                       "'extractelement'"}};
    for (size_t i = 0; i < G_N_ELEMENTS(misuses); i++) {
        g_autofree char *text = g_strconcat(old->str, misuses[i][0], NULL);
        put_file("old.ll", text);
        g_auto(Output) refused = FOLDRY("verify", "old.ll");
        cr_assert_eq(refused.status, 2);
        assert_contains(refused.err, "old.ll: an HVX predicate of the old type is used by");
        assert_contains(refused.err, misuses[i][1]);
    }
}

Test(intrinsics, a_cast_of_shared_predicate_logic_is_read_in_linear_time) {
    g_autoptr(GString) body = g_string_new("(V %a, V %b) {;%p0 = call Q @hvx.vgtw(V %a, V %b);");
    for (int i = 0; i < 60; i++)
        g_string_append_printf(body, "%%p%d = call Q @hvx.pred.and(Q %%p%d, Q %%p%d);", i + 1, i,
                               i);
    g_string_append(body, "%r = call <32 x i1> @hvx.pred.typecast(Q %p60);ret <32 x i1> %r;};");
    g_autofree char *pair =
        g_strconcat("define <32 x i1> @src", body->str, "define <32 x i1> @tgt", body->str, NULL);
    g_autoptr(GString) text = spelled_out(pair);
    cr_assert_eq(verdict_of_pair(text->str, UNDEF_NEVER), VERDICT_PROVED);
}

// ---- Random chains. `v` and `q` stand for recent values, `L` for lanes and `k` for a word.

static const char *const VECTOR_STEPS[] = {"call V @hvx.vmux(Q q, V v, V v)",
                                           "call V @hvx.vmux(Q q, V v, V v)",
                                           "call V @hvx.vaddL(V v, V v)",
                                           "call V @hvx.vsubL(V v, V v)",
                                           "call V @hvx.vaddLq(Q q, V v, V v)",
                                           "call V @hvx.vsubLnq(Q q, V v, V v)",
                                           "call V @hvx.vandvqv(Q q, V v)",
                                           "call V @hvx.vandqrt(Q q, i32 k)",
                                           "call V @hvx.vandnqrt(Q q, i32 k)",
                                           "call V @hvx.vand(V v, V v)",
                                           "call V @hvx.vmaxL(V v, V v)",
                                           "call V @hvx.lvsplatL(i32 k)",
                                           "add V v, v",
                                           "and V v, v"};
static const char *const PREDICATE_STEPS[] = {
    "call Q @hvx.vgtL(V v, V v)",          "call Q @hvx.veqL(V v, V v)",
    "call Q @hvx.vgtuL(V v, V v)",         "call Q @hvx.vgtL.or(Q q, V v, V v)",
    "call Q @hvx.veqL.and(Q q, V v, V v)", "call Q @hvx.pred.and(Q q, Q q)",
    "call Q @hvx.pred.xor(Q q, Q q)",      "call Q @hvx.pred.or.n(Q q, Q q)",
    "call Q @hvx.pred.not(Q q)",           "call Q @hvx.vandvrt(V v, i32 k)"};

#define ANY_OF(random, ...)                                                                        \
    (ARGS(__VA_ARGS__)[random_below(random, G_N_ELEMENTS(ARGS(__VA_ARGS__)) - 1)])

typedef struct {
    Random random;
    uint32_t counts[2]; // of vectors and predicates
} Chain;

static gboolean fill_in(const GMatchInfo *match, GString *out, gpointer context) {
    Chain *chain = context;
    Random *random = &chain->random;
    g_autofree char *hole = g_match_info_fetch(match, 0);
    const uint32_t count = chain->counts[*hole == 'q'];
    if (*hole == 'L')
        g_string_append(out, ANY_OF(random, "b", "h", "w"));
    else if (*hole == 'k')
        g_string_append(out, ANY_OF(random, "-1", "0", "16843009", "1", "65537", "%k"));
    else if (random_below(random, 8) == 0)
        g_string_append(out, ANY_OF(random, "zeroinitializer", "zeroinitializer", "undef"));
    else
        g_string_append_printf(out, "%%%s%u", hole,
                               count - 1 - random_below(random, *hole == 'q' ? MIN(count, 2) : 3));
    return FALSE;
}

static void write_chain(GString *out, Chain *chain, uint32_t number) {
    g_autoptr(GRegex) holes = g_regex_new("(?<= )[vqk]\\b|L", 0, 0, NULL);
    chain->counts[0] = 3;
    chain->counts[1] = 1;
    g_string_append_printf(out, "define V @f%u(V %%v0, V %%v1, V %%v2, Q %%q0, i32 %%k) {;",
                           number);
    for (uint32_t left = 2 + number % 3; left-- > 0;) {
        const bool is_predicate = left > 0 && random_below(&chain->random, 3) > 0;
        const char *step =
            is_predicate
                ? PREDICATE_STEPS[random_below(&chain->random, G_N_ELEMENTS(PREDICATE_STEPS))]
                : VECTOR_STEPS[random_below(&chain->random, G_N_ELEMENTS(VECTOR_STEPS))];
        g_autofree char *line = g_regex_replace_eval(holes, step, -1, 0, 0, fill_in, chain, NULL);
        g_string_append_printf(out, "%%%c%u = %s;", "vq"[is_predicate],
                               chain->counts[is_predicate]++, line);
    }
    g_string_append_printf(out, "ret V %%v%u;};", chain->counts[0] - 1);
}

Test(intrinsics, random_chains_are_rewritten_to_what_refines_them) {
    const char *wanted = g_getenv("FOLDRY_CHAINS");
    const uint32_t count = wanted ? (uint32_t)g_ascii_strtoull(wanted, NULL, 10) : 400;
    Chain chain = {.random = {4}};
    g_autoptr(GString) chains = g_string_new(NULL);
    for (uint32_t i = 0; i < count; i++)
        write_chain(chains, &chain, i);
    g_autoptr(GString) text = spelled_out(chains->str);
    put_file("a.ll", text->str);
    g_auto(Output) rewrite =
        FOLDRY("rewrite", "--json", "--target", "hexagon", "a.ll", "-o", "b.ll");
    g_auto(Output) audit = FOLDRY("audit", "--json", "--timeout", "2", "a.ll", "--after", "b.ll");
    assert_lacks(audit.out, "\"refuted\"");
    g_autoptr(json_t) changes = json_lines(rewrite.out);
    g_autoptr(json_t) verdicts = json_lines(audit.out);
    uint32_t proved = 0;
    for (size_t i = 0; i < count; i++)
        proved += json_array_size(json_object_get(json_array_get(changes, i), "rules")) > 0 &&
                  g_str_equal(json_field(verdicts, i, "verdict"), "proved");
    cr_assert_gt(proved, count / 5, "%s%s", rewrite.err, audit.err);
}
