// Proofs of what is left when a vector is split into registers. Each has its near misses.
#include "audit/compare.h"
#include "support/edits.h"
#include "llvm/import.h"

typedef struct {
    Module *module;
    char *obstacle;
} Attempt;

static void try_lockstep(void *context, LemmaProver prover) {
    Attempt *attempt = context;
    attempt->obstacle =
        prove_in_lockstep((FunctionPair){module_function_named(attempt->module, "src"),
                                         module_function_named(attempt->module, "tgt"), 0},
                          prover, true);
}

// `#a:n` stands for the n constants from a on, as lanes of a shuffle's mask, and `$a` for 128
// bytes.
static gboolean count_up(const GMatchInfo *match, GString *out, gpointer unused) {
    (void)unused;
    g_autofree char *text = g_match_info_fetch(match, 0);
    char *rest = NULL;
    const int64_t first = g_ascii_strtoll(text + 1, &rest, 10);
    const int64_t count = *rest ? g_ascii_strtoll(rest + 1, NULL, 10) : 128;
    for (int64_t i = 0; i < count; i++)
        g_string_append_printf(out, "%s%s %d", i ? ", " : "<", *rest ? "i32" : "i8",
                               (int)(first + i));
    g_string_append(out, ">");
    return FALSE;
}

// With `old` replaced by `new` in the body.
static bool is_proved(const char *body, const char *old, const char *new) {
    g_autoptr(GString) changed = g_string_new(body);
    cr_assert(!old || g_string_replace(changed, old, new, 1) == 1, "no %s", old);
    g_string_replace(changed, "BYTES", "<128 x i8>", 0);
    g_autoptr(GRegex) counts = g_regex_new("#\\d+:\\d+|\\$-?\\d+", 0, 0, NULL);
    g_autofree char *whole =
        g_regex_replace_eval(counts, changed->str, -1, 0, 0, count_up, NULL, NULL);
    g_autoptr(GString) text =
        edit_text("target datalayout = \"e-p:32:32\";",
                  &(Edit){.signature = "void (ptr %p, ptr %q)", .body = whole});
    g_autoptr(Module) module = parse_module(text->str, NULL);
    g_autoptr(Solver) solver = solver_new();
    Attempt attempt = {module, NULL};
    with_prover(&(Method){solver, UNDEF_WHOLE, 1, 60}, deadline_in(old ? 2 : 60), try_lockstep,
                &attempt);
    g_autofree char *obstacle = attempt.obstacle;
    return !obstacle;
}

static void check_with_misses(const char *body, const char *const misses[][2], size_t count) {
    cr_expect(is_proved(body, NULL, NULL));
    for (size_t i = 0; i < count; i++)
        cr_expect(!is_proved(body, misses[i][0], misses[i][1]), "proved with %s", misses[i][1]);
}

// The masks %X0 and %X1 of the first 8 bytes at %X, in the aligned vectors %Xlow and %Xhigh.
#define BLOCKS(x)                                                                                  \
    "%" x "a = ptrtoint ptr %" x " to i32;%" x "r = and i32 %" x "a, 127;"                         \
    "%" x "t = trunc i32 %" x "r to i8;%" x "i = insertelement BYTES poison, i8 %" x "t, i32 0;"   \
    "%" x "s = shufflevector BYTES %" x "i, BYTES poison, <128 x i32> zeroinitializer;"            \
    "%" x "u = sub BYTES $0, %" x "s;%" x "0 = icmp ult BYTES %" x "u, splat (i8 8);"              \
    "%" x "v = sub BYTES $-128, %" x "s;%" x "1 = icmp ult BYTES %" x "v, splat (i8 8);"           \
    "%" x "b = and i32 %" x "a, -128;%" x "low = inttoptr i32 %" x "b to ptr;"                     \
    "%" x "e = getelementptr inbounds i8, ptr %" x ", i32 7;%" x "f = ptrtoint ptr %" x            \
    "e to i32;"                                                                                    \
    "%" x "g = and i32 %" x "f, -128;%" x "high = inttoptr i32 %" x "g to ptr;"
#define LOAD "call BYTES @llvm.masked.load.v128i8.p0(ptr align 128 "
#define STORE "call void @llvm.masked.store.v128i8.p0(BYTES %turned, ptr align 128 "

Test(registers, a_short_load_is_made_of_aligned_vectors) {
    const char *const misses[][2] = {{"%pu, splat (i8 8)", "%pu, splat (i8 9)"},
                                     {"%pv, splat (i8 8)", "%pv, splat (i8 7)"},
                                     {"ptr %p, i32 7", "ptr %p, i32 6"},
                                     {"%pa, 127", "%pa, 255"},
                                     {"%pa, -128", "%pa, -64"},
                                     {"(V %w1, V %w0", "(V %w0, V %w1"},
                                     {"%w0, i32 %pa", "%w0, i32 %pf"},
                                     {"freeze BYTES %l0", "bitcast BYTES %l0 to BYTES"}};
    check_with_misses("[[%x = load <8 x i8>, ptr %p, align 1|" BLOCKS("p") //
                      "%l0 = " LOAD "%plow, Q %p0, BYTES poison);%f0 = freeze BYTES %l0;"
                      "%l1 = " LOAD "%phigh, Q %p1, BYTES poison);%f1 = freeze BYTES %l1;"
                      "%w0 = bitcast BYTES %f0 to V;%w1 = bitcast BYTES %f1 to V;"
                      "%w = call V @hvx.valignb(V %w1, V %w0, i32 %pa);%b = bitcast V %w to BYTES;"
                      "%x = shufflevector BYTES %b, BYTES poison, <8 x i32> #0:8]];"
                      "store <8 x i8> %x, ptr %q, align 1;ret void",
                      misses, G_N_ELEMENTS(misses));
}

Test(registers, a_short_store_is_made_of_aligned_vectors) {
    const char *const misses[][2] = {
        {"%qu, splat (i8 8)", "%qu, splat (i8 9)"},  {"%qv, splat (i8 8)", "%qv, splat (i8 7)"},
        {"%qhigh, Q %q1", "%qlow, Q %q1"},           {STORE "%qhigh, Q %q1);", ""},
        {"%q0);", "%q0);store i8 0, ptr %q;"},       {"vlalignb", "valignb"},
        {"<128 x i32> #0:128", "<128 x i32> #1:128"}};
    check_with_misses("%x = load BYTES, ptr %p, align 1;"
                      "[[%y = shufflevector BYTES %x, BYTES poison, <8 x i32> #0:8;"
                      "store <8 x i8> %y, ptr %q, align 1;|" BLOCKS("q") //
                      "%y = shufflevector BYTES %x, BYTES poison, <128 x i32> #0:128;"
                      "%f = freeze BYTES %y;%w = bitcast BYTES %f to V;"
                      "%t = call V @hvx.vlalignb(V %w, V %w, i32 %qa);"
                      "%turned = bitcast V %t to BYTES;" STORE "%qlow, Q %q0);" STORE
                      "%qhigh, Q %q1);]]ret void",
                      misses, G_N_ELEMENTS(misses));
}

Test(registers, stores_make_up_a_longer_one) {
    const char *const misses[][2] = {{"#64:64", "#63:64"},
                                     {"ptr %q, i32 64", "ptr %q, i32 63"},
                                     {"store <64 x i8> %low, ptr %q, align 1;", ""}};
    check_with_misses("%x = load BYTES, ptr %p, align 1;[[store BYTES %x, ptr %q, align 1|"
                      "%low = shufflevector BYTES %x, BYTES poison, <64 x i32> #0:64;"
                      "%high = shufflevector BYTES %x, BYTES poison, <64 x i32> #64:64;"
                      "store <64 x i8> %low, ptr %q, align 1;%r = getelementptr i8, ptr %q, i32 64;"
                      "store <64 x i8> %high, ptr %r, align 1]];store i8 0, ptr %p;ret void",
                      misses, G_N_ELEMENTS(misses));
}

Test(registers, a_long_sum_may_be_regrouped) {
    const char *const misses[][2] = {{"#32:32", "#31:32"}, {"add V %low", "or V %low"}};
    check_with_misses(
        "%a = load <64 x i8>, ptr %p;%b = load <64 x i8>, ptr %q;"
        "[[%x = zext <64 x i8> %a to P;%y = zext <64 x i8> %b to P;%d = sub P %x, %y;"
        "%e = call P @llvm.abs.v64i32(P %d, i1 false);%s = call i32 @llvm.vector.reduce.add(P %e)|"
        "%f = freeze <64 x i8> %a;%g = freeze <64 x i8> %b;"
        "%x = call <64 x i8> @llvm.umax.v64i8(<64 x i8> %f, <64 x i8> %g);"
        "%y = call <64 x i8> @llvm.umin.v64i8(<64 x i8> %f, <64 x i8> %g);"
        "%d = sub <64 x i8> %x, %y;%wide = zext <64 x i8> %d to P;"
        "%low = shufflevector P %wide, P poison, V #0:32;"
        "%high = shufflevector P %wide, P poison, V #32:32;%h = add V %low, %high;"
        "%s = call i32 @llvm.vector.reduce.add(V %h)]];store i32 %s, ptr %p;ret void",
        misses, G_N_ELEMENTS(misses));
}
