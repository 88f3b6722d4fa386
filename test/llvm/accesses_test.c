// The rules on memory, through the LLVM host: what may stand between two accesses, and what not.
#include "support/support.h"

TestSuite(accesses, .init = enter_scratch, .fini = leave_scratch);

#define PUT(value, pointer, mask)                                                                  \
    "call void @llvm.masked.store(W " value ", ptr align 4 " pointer ", M " mask ")"
#define GET(name, pointer) name " = call W @llvm.masked.load(ptr align 4 " pointer ", M %m, W %y)"
#define AROUND(between)                                                                            \
    PUT("%x", "%p", "%m") ", !tbaa !3;" between ";" PUT("%y", "%p", "%m") ", !tbaa !3"
#define SHOW(value) "call void @show(W " value ")"
#define ST2(values) "call void @neon.st2(" values ", ptr %p);"
#define LD2(pointer)                                                                               \
    "%s = call {W, W} @neon.ld2.v4i32.p0(ptr " pointer                                             \
    "); %a = extractvalue {W, W} %s, 0; %b = extractvalue {W, W} %s, 1;"

// The rewritten function has `part` so many times.
static const struct {
    const char *body;
    const char *part;
    guint count;
} CASES[] = {
    {AROUND(""), "masked.store", 1},
    {AROUND(GET("%v", "%q") ", !tbaa !4") ";" SHOW("%v"), "masked.store", 1},
    {AROUND("%v = load W, ptr %alone") ";" SHOW("%v"), "masked.store", 1},
    {AROUND("%g = getelementptr i8, ptr %p, i64 16; store i8 0, ptr %g"), "masked.store", 1},
    {AROUND("%g = getelementptr i8, ptr %p, i64 15; store i8 0, ptr %g"), "masked.store", 2},
    {AROUND(GET("%v", "%q")) ";" SHOW("%v"), "masked.store", 2},
    {AROUND(SHOW("%x")), "masked.store", 2},
    {AROUND("call void asm sideeffect \"\", \"\"()"), "masked.store", 2},
    {AROUND("%v = load volatile W, ptr %alone"), "masked.store", 2},
    {AROUND("br label %next; next:"), "masked.store", 2},
    // Only the later store's tag is apart from the load's.
    {PUT("%x", "%p", "%m") ";" GET("%v", "%q") ", !tbaa !4;" PUT("%y", "%p",
                                                                 "%m") ", !tbaa !3;" SHOW("%v"),
     "masked.store", 2},
    {"store volatile W %x, ptr %p; store W %y, ptr %p", "store ", 2},
    {PUT("%x", "%p", "<i1 1, i1 0, i1 0, i1 1>") ";" PUT("%y", "%p", "<i1 1, i1 1, i1 0, i1 1>"),
     "%x", 1},
    // A narrower store never kills a wider one.
    {PUT("%x", "%p", "<i1 1, i1 1, i1 0, i1 1>") ";" PUT("%y", "%p", "<i1 1, i1 0, i1 0, i1 1>"),
     "%x", 2},
    {"store <8 x i32> zeroinitializer, ptr %p; store W %y, ptr %p", "store ", 2},
    {"%c = icmp sgt W %x, %y; %d = icmp sge W %y, %x;" PUT("%x", "%p", "%c") ";" PUT("%y", "%p",
                                                                                     "%d"),
     "masked.store", 0},
    {GET("%v", "%p") "; %r = select M %m, W %v, W %x;" SHOW("%r"), "select", 0},
    {GET("%v", "%p") "; store i8 0, ptr %q; %r = select M %m, W %v, W %x;" SHOW("%r"), "select", 1},
    {GET("%v", "%whole") ";" SHOW("%v"), "masked.load", 0},
    {SHOW("%x") ";" GET("%v", "%whole") ";" SHOW("%v"), "masked.load", 1},
    {"%v = load W, ptr %p, !range !{i32 0, i32 9};" GET("%w", "%p") ";" SHOW("%w"), "load", 1},
    {GET("%v", "%whole") "; store i8 0, ptr %alone;" SHOW("%v"), "masked.load", 1},
    {"%v = call nnan <4 x float> @llvm.masked.load(ptr %p, M %m, <4 x float> poison);"
     "%w = call <4 x float> @llvm.masked.load(ptr %p, M %m, <4 x float> poison); store <4 x float> "
     "%w, ptr %q",
     "masked.load", 2},
    // The second address may be poison if no lane is on.
    {"%g = getelementptr i8, ptr %p, i64 16; %h = getelementptr inbounds i8, ptr %p, i64 16; store "
     "W %x, ptr %g;" PUT("%y", "%h", "%m"),
     "ptr %h", 0},
    {ST2("W %x, W %y") LD2("%p") SHOW("%b"), "ld2", 0},
    {ST2("W %x, W %y") ST2("W %y, W %x"), "st2", 1},
    {"call void @neon.st1x2(W %x, W %y, ptr %p);" LD2("%p") SHOW("%b"), "ld2", 1},
    {LD2("%q") "store i8 0, ptr %q;" ST2("W %a, W %b"), "1x2", 2},
    {LD2("%q") ST2("W %b, W %a"), "1x2", 0},
    {LD2("%q") ST2("W %a, W %b") SHOW("%a"), "1x2", 0},
};

Test(accesses, are_rewritten_only_where_nothing_stands_in_the_way) {
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *shorthand = g_strdup_printf(
            "declare void @show(W);define void @f(ptr %%p, ptr %%q, ptr %s %%alone, ptr "
            "dereferenceable(16) %%whole, W %%x, W %%y, M %%m) {;%s;ret void;};"
            "!0 = !{!\"root\"};!1 = !{!\"a\", !0};!2 = !{!\"b\", !0};!3 = !{!1, !1, i64 0};!4 = "
            "!{!2, !2, i64 0};",
            strstr(CASES[i].body, "%alone") ? "noalias" : "", CASES[i].body);
        g_autoptr(GString) text = spelled_out(shorthand);
        put_file("a.ll", text->str);
        run_successfully(
            ARGS(FOLDRY_PROGRAM, "rewrite", "--target", "aarch64", "a.ll", "-o", "b.ll"));
        g_autofree char *rewritten = get_file("b.ll");
        g_autoptr(Module) module = parse_module(rewritten, NULL);
        g_autofree char *function = function_text(module_function_named(module, "f"));
        g_auto(GStrv) parts = g_strsplit(function, CASES[i].part, -1);
        cr_expect_eq(g_strv_length(parts) - 1, CASES[i].count, "'%s' in case %zu:\n%s",
                     CASES[i].part, i, function);
        if (strstr(function, "range"))
            cr_expect_fail("a reused load keeps its range");
        g_auto(Output) audit = FOLDRY("audit", "a.ll", "--after", "b.ll");
        cr_expect_eq(audit.status, 0, "case %zu: %s%s", i, audit.out, audit.err);
    }
}

static guint stores_left(const char *path) {
    g_auto(Output) output = FOLDRY("rewrite", path, "-o", "-");
    g_autoptr(Module) module = parse_module(output.out, NULL);
    g_autofree char *function = function_text(module_function_named(module, "src"));
    g_auto(GStrv) parts = g_strsplit(function, "masked.store", -1);
    return g_strv_length(parts) - 1;
}

Test(accesses, stores_die_across_loads_only_if_those_are_tagged) {
    cr_assert_eq(stores_left(SOURCE_DIR "/test/cases/proved/dead-stores-across-tagged-loads.ll"),
                 1);
    cr_assert_eq(
        stores_left(SOURCE_DIR "/test/cases/refuted/live-stores-removed-across-untagged-loads.ll"),
        3);
}

Test(accesses, the_back_end_makes_an_ld2_of_a_deinterleaving_shuffle) {
    g_autoptr(GString) text = spelled_out("define W @f(ptr %p) {;%v = load <8 x i32>, ptr %p;"
                                          "%r = shufflevector <8 x i32> %v, <8 x i32> poison, W "
                                          "<i32 1, i32 3, i32 5, i32 7>;ret W %r;};");
    put_file("a.ll", text->str);
    g_auto(Output) output = FOLDRY("compile", "--target", "aarch64", "a.ll", "-o", "-");
    assert_contains(output.out, "ld2");
}
