// The defined operations and wide integers, against LLVM's constant folder. Each question is a
// function of constants, and the folder's answer has to be proved to refine it.
#include "support/support.h"

#include "audit/compare.h"
#include "ir/ieee.h"
#include "llvm/import.h"
#include "llvm/passes.h"

static const struct {
    const char *name;
    uint32_t bits;
} FLOATS[] = {{"half", 16}, {"float", 32}, {"double", 64}};

// Close exponents, short fractions and the ends of the range are where rounding goes wrong.
static Bits random_float(Random *random, uint32_t bits) {
    const uint32_t fraction = float_fraction_bits(bits);
    const uint32_t top = (uint32_t)(ieee_infinity(bits) >> fraction);
    const uint32_t exponents[] = {0,
                                  1 + random_below(random, 2),
                                  top - 1,
                                  top,
                                  random_below(random, top),
                                  top / 2 - 2 + random_below(random, 6),
                                  top / 2 + random_below(random, 3),
                                  top / 2 + random_below(random, MIN(66, top / 2))};
    const Bits digits = random_below(random, 3) ? bits_random(random, fraction)
                                                : random_next(random) & bits_mask(fraction);
    return (Bits)random_below(random, 2) << (bits - 1) |
           (Bits)exponents[random_below(random, G_N_ELEMENTS(exponents))] << fraction | digits;
}

// Defines `%a`, `%b` or `%c`. A pinned one is an input that is assumed to have the value, which
// leaves the work to the solver instead of the evaluator.
static void print_operand(GString *out, Random *random, char name, const char *type, uint32_t bits,
                          bool is_pinned) {
    g_autoptr(GString) digits = g_string_new(NULL);
    if (*type != 'i')
        bits_print(digits, random_float(random, bits), bits);
    else if (name != 'a' && random_below(random, 3) == 0)
        g_string_printf(digits, "%u", random_below(random, MIN(bits + 1, 1U << MIN(bits - 1, 16))));
    else
        bits_print(digits, bits_random(random, MIN(bits, MAX_BITS)), MIN(bits, MAX_BITS));
    for (uint32_t more = bits > MAX_BITS ? random_below(random, (bits - MAX_BITS) * 3 / 10 + 1) : 0;
         more > 0 && digits->len > 4; more--)
        g_string_append_c(digits, (char)('0' + random_below(random, 10)));
    if (is_pinned)
        g_string_append_printf(
            out,
            "%%%c.cut = trunc i256 %%%c.in to i%u\n%%%c.is = icmp eq i%u %%%c.cut, %s\ncall void "
            "@llvm.assume(i1 %%%c.is)\n%%%c = bitcast i%u %%%c.cut to %s\n",
            name, name, bits, name, bits, name, digits->str, name, name, bits, name, type);
    else
        g_string_append_printf(out, "%%%c = bitcast i%u %s to %s\n", name, bits, digits->str, type);
}

typedef struct {
    const char *result; // the type
    const char *instruction;
} Question;

static Module *ask(Random random, Question question, const char *type, uint32_t bits,
                   uint32_t samples, bool is_pinned) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t i = 0; i < samples; i++) {
        g_string_append_printf(
            text,
            "define %s @f%u(i256 noundef %%a.in, i256 noundef %%b.in, i256 noundef %%c.in) {\n",
            question.result, i);
        for (const char *name = "abc"; *name; name++)
            print_operand(text, &random, *name, type, bits, is_pinned);
        g_string_append_printf(text, "%%r = %s\nret %s %%r\n}\n", question.instruction,
                               question.result);
    }
    g_string_replace(text, "T", type, 0);
    return parse_module(text->str, NULL);
}

static void check(Question question, const char *type, uint32_t bits, uint32_t samples,
                  bool is_pinned) {
    const Random random = {g_str_hash(question.instruction) + bits};
    g_autoptr(Module) asked = ask(random, question, type, bits, samples, is_pinned);
    g_autoptr(Module) folded = ask(random, question, type, bits, samples, false);
    cr_assert(module_run_passes(folded, "instsimplify", NULL));
    g_autoptr(GPtrArray) sources = module_functions(asked);
    g_autoptr(GPtrArray) targets = module_functions(folded);
    g_autoptr(Solver) solver = solver_new();
    uint32_t answered = 0;
    for (guint i = 0; i < samples; i++) {
        if (function_instruction_count(targets->pdata[i]) > 0)
            continue;
        g_autoptr(Pair) pair = import_pair((FunctionPair){sources->pdata[i], targets->pdata[i], 0},
                                           DEFAULT_UNROLL, NO_DEADLINE);
        g_auto(Proof) proof = refine_prove_pair(solver, pair, UNDEF_NEVER, deadline_in(120));
        g_autofree char *source = function_text(sources->pdata[i]);
        g_autofree char *target = function_text(targets->pdata[i]);
        cr_expect_eq(proof.verdict, VERDICT_PROVED, "%s%s", source, target);
        // Being refined says little of a source that is poison without cause.
        g_autoptr(Pair) back = import_pair((FunctionPair){targets->pdata[i], sources->pdata[i], 0},
                                           DEFAULT_UNROLL, NO_DEADLINE);
        g_auto(Proof) converse =
            is_pinned ? (Proof){0} : refine_prove_pair(solver, back, UNDEF_NEVER, deadline_in(120));
        const bool may_differ =
            converse.verdict == VERDICT_REFUTED &&
            (converse.counterexample.failure == FAILURE_UNDEFINED ? strstr(target, "poison")
             : strstr(converse.counterexample.target, "nan") ||
                     strstr(converse.counterexample.source, "nan")
                 ? target
                 : NULL);
        cr_expect(converse.verdict == VERDICT_PROVED || may_differ, "%s%s", source, target);
        answered++;
    }
    cr_expect_gt(answered, samples / 8, "%s at %s", question.instruction, type);
}

#define UNARY(name) {"T", "call T @llvm." name "(T %a)"}
#define BINARY(name) {"T", "call T @llvm." name "(T %a, T %b)"}
#define TERNARY(name) {"T", "call T @llvm." name "(T %a, T %b, T %c)"}
#define PLAIN(name) {"T", name " T %a, %b"}
#define COMPARE(name) {"i1", name " T %a, %b"}
#define CAST(name, type) {type, name " T %a to " type}

static const Question OF_FLOATS[] = {
    PLAIN("fadd"),
    PLAIN("fsub"),
    PLAIN("fmul"),
    PLAIN("fdiv"),
    PLAIN("frem"),
    {"T", "fneg T %a"},
    TERNARY("fma"),
    {"T", "call T @llvm.ldexp(T %a, i32 -20)"},
    {"T", "call T @llvm.ldexp(T %a, i32 1000)"},
    UNARY("fabs"),
    UNARY("sqrt"),
    UNARY("floor"),
    UNARY("ceil"),
    UNARY("trunc"),
    UNARY("round"),
    UNARY("roundeven"),
    UNARY("rint"),
    UNARY("nearbyint"),
    BINARY("copysign"),
    BINARY("minnum"),
    BINARY("maxnum"),
    BINARY("minimum"),
    BINARY("maximum"),
    BINARY("minimumnum"),
    BINARY("maximumnum"),
    COMPARE("fcmp oeq"),
    COMPARE("fcmp olt"),
    COMPARE("fcmp uge"),
    COMPARE("fcmp one"),
    COMPARE("fcmp ule"),
    COMPARE("fcmp uno"),
    CAST("fptoui", "i1"),
    CAST("fptoui", "i8"),
    CAST("fptoui", "i64"),
    CAST("fptosi", "i1"),
    CAST("fptosi", "i13"),
    CAST("fptosi", "i32"),
    CAST("fptosi", "i128"),
    {"i5", "call i5 @llvm.fptosi.sat(T %a)"},
    {"i32", "call i32 @llvm.fptoui.sat(T %a)"},
    {"i1", "call i1 @llvm.is.fpclass(T %a, i32 341)"},
    {"i1", "call i1 @llvm.is.fpclass(T %a, i32 614)"},
    {"i1", "call i1 @llvm.is.fpclass(T %a, i32 120)"},
    {"i1", "call i1 @llvm.is.fpclass(T %a, i32 896)"},
};

Test(define, floats_agree_with_the_constant_folder) {
    for (size_t type = 0; type < G_N_ELEMENTS(FLOATS); type++)
        for (size_t i = 0; i < G_N_ELEMENTS(OF_FLOATS); i++)
            check(OF_FLOATS[i], FLOATS[type].name, FLOATS[type].bits, 100, false);
    check((Question)CAST("fpext", "float"), "half", 16, 200, false);
    check((Question)CAST("fpext", "double"), "float", 32, 200, false);
    check((Question)CAST("fptrunc", "half"), "double", 64, 200, false);
    check((Question)CAST("fptrunc", "float"), "double", 64, 200, false);
}

static const Question OF_INTEGERS[] = {
    TERNARY("fshl"),
    TERNARY("fshr"),
    UNARY("bitreverse"),
    {"i2", "call i2 @llvm.scmp(T %a, T %b)"},
    {"i8", "call i8 @llvm.ucmp(T %a, T %b)"},
    CAST("uitofp", "half"),
    CAST("uitofp", "float"),
    CAST("sitofp", "half"),
    CAST("sitofp", "double"),
};

Test(define, integers_agree_with_the_constant_folder) {
    for (const uint32_t *width = TEST_WIDTHS; *width; width++) {
        g_autofree char *type = g_strdup_printf("i%u", *width);
        for (size_t i = 0; i < G_N_ELEMENTS(OF_INTEGERS); i++)
            check(OF_INTEGERS[i], type, *width, 24, false);
    }
    check((Question)UNARY("bswap"), "i48", 48, 24, false);
}

static const Question OF_WIDE[] = {
    PLAIN("add"),
    PLAIN("sub"),
    PLAIN("mul"),
    PLAIN("udiv"),
    PLAIN("sdiv"),
    PLAIN("urem"),
    PLAIN("srem"),
    PLAIN("shl"),
    PLAIN("lshr"),
    PLAIN("ashr"),
    PLAIN("and"),
    PLAIN("or"),
    PLAIN("xor"),
    COMPARE("icmp ne"),
    COMPARE("icmp ult"),
    COMPARE("icmp uge"),
    COMPARE("icmp sgt"),
    COMPARE("icmp sle"),
    CAST("trunc", "i100"),
    CAST("sext", "i300"),
    CAST("zext", "i300"),
    CAST("sitofp", "float"),
    BINARY("smin"),
    BINARY("umax"),
    BINARY("uadd.sat"),
    BINARY("usub.sat"),
    BINARY("sadd.sat"),
    BINARY("ssub.sat"),
    UNARY("ctpop"),
    UNARY("bswap"),
    TERNARY("fshl"),
    {"T", "call T @llvm.abs(T %a, i1 true)"},
    {"T", "call T @llvm.ctlz(T %a, i1 false)"},
    {"T", "call T @llvm.cttz(T %a, i1 true)"},
    {"{T, i1}", "call {T, i1} @llvm.smul.with.overflow(T %a, T %b)"},
    {"{T, i1}", "call {T, i1} @llvm.usub.with.overflow(T %a, T %b)"},
};

Test(define, wide_integers_agree_with_the_constant_folder) {
    for (size_t i = 0; i < G_N_ELEMENTS(OF_WIDE); i++) {
        check(OF_WIDE[i], "i144", 144, 16, false);
        check(OF_WIDE[i], "i208", 208, 16, false);
    }
}

Test(define, the_solver_agrees_with_the_constant_folder_on_floats) {
    for (size_t i = 0; i < G_N_ELEMENTS(OF_FLOATS); i++)
        check(OF_FLOATS[i], "half", 16, 12, true);
}
