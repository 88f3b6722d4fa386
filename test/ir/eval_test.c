// The evaluator against LLVM's constant folder.
#include "support/support.h"

#include "ir/lane.h"

enum { SAMPLES = 24 };

static void print_typed(GString *out, Type type, Bits value) {
    type_print(out, type);
    g_string_append_c(out, ' ');
    bits_print(out, value, type.bits);
}

static void print_instruction(GString *out, const Graph *graph, const Term *term,
                              const Lane *operands) {
    const bool is_call = op_has(term->op, TRAIT_INTRINSIC);
    const Shape shape = OPS[term->op].shape;
    g_string_append_printf(out, is_call ? "call i%u @llvm.%s(" : "%.0u%s ",
                           is_call ? term->type.bits : 0,
                           shape == SHAPE_COMPARE ? "icmp" : OPS[term->op].text);
    if (shape == SHAPE_COMPARE)
        g_string_append_printf(out, "%s ", OPS[term->op].text);
    for (uint8_t i = 0; i < term->arity; i++) {
        const Type type = graph_type(graph, term->operands[i]);
        g_string_append(out, i ? ", " : "");
        if (i == 0 || is_call || shape == SHAPE_SELECT)
            print_typed(out, type, operands[i].bits);
        else
            bits_print(out, operands[i].bits, type.bits);
    }
    if (is_call)
        g_string_append(out, !OPS[term->op].flags ? ")"
                             : term->flags        ? ", i1 true)"
                                                  : ", i1 false)");
    if (shape == SHAPE_CAST)
        g_string_append_printf(out, " to i%u", term->type.bits);
}

typedef struct {
    GString *module;
    GPtrArray *bodies;
    GPtrArray *expected;
} Quiz;

static void ask(Quiz *quiz, const char *body, uint32_t bits, Lane answer) {
    g_string_append_printf(quiz->module, "define i%u @f%u() {\n%s\nret i%u %%r\n}\n", bits,
                           quiz->bodies->len, body, bits);
    g_ptr_array_add(quiz->bodies, g_strdup(body));
    GString *line = g_string_new(NULL);
    g_string_printf(line, "  ret i%u ", bits);
    lane_print(line, &answer, type_int(bits));
    g_ptr_array_add(quiz->expected, g_string_free(line, FALSE));
}

// The folder ignores nuw and nsw, but folds the intrinsics that report the same overflow.
static void ask_overflow(Quiz *quiz, Term term, const Lane *operands) {
    for (term.flags = FLAG_NUW; term.flags <= FLAG_NSW; term.flags <<= 1) {
        g_autoptr(GString) body = g_string_new(NULL);
        g_string_printf(body, "%%p = call {i%u, i1} @llvm.%c%s.with.overflow(", term.type.bits,
                        term.flags == FLAG_NUW ? 'u' : 's', OPS[term.op].text);
        print_typed(body, term.type, operands[0].bits);
        print_typed(g_string_append(body, ", "), term.type, operands[1].bits);
        g_string_append_printf(body, ")\n%%r = extractvalue {i%u, i1} %%p, 1", term.type.bits);
        ask(quiz, body->str, 1, (Lane){eval_term(&term, term.type.bits, operands).poison, false});
    }
}

static void ask_about(Quiz *quiz, Random *random, Op op, uint32_t width) {
    g_autoptr(Graph) graph = graph_new();
    const TermId id = random_operation(random, graph, op, width, op_has(op, TRAIT_INTRINSIC));
    if (id == NO_TERM)
        return;
    Lane operands[MAX_OPERANDS] = {0};
    const Lane result = random_evaluation(random, graph, id, operands);
    if (result.poison && op_has(op, TRAIT_DIVIDES) && operands[1].bits != 0 && width == 1)
        return; // The folder gives this undefined division a value, as it may.
    g_autoptr(GString) body = g_string_new("%r = ");
    print_instruction(body, graph, &graph->terms[id], operands);
    ask(quiz, body->str, graph_type(graph, id).bits, result);
    if (op == OP_ADD || op == OP_SUB || op == OP_MUL)
        ask_overflow(quiz, graph->terms[id], operands);
}

Test(eval, agrees_with_the_constant_folder_on_every_operation) {
    g_autoptr(GString) module = g_string_new(NULL);
    g_autoptr(GPtrArray) bodies = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) expected = g_ptr_array_new_with_free_func(g_free);
    Quiz quiz = {module, bodies, expected};
    Random random = {1};
    for (Op op = OP_ADD; op <= OP_FREEZE; op++)
        for (const uint32_t *width = TEST_WIDTHS; *width; width++)
            for (int sample = 0; sample < SAMPLES; sample++)
                ask_about(&quiz, &random, op, *width);

    g_auto(Output) folded =
        run_with_input(ARGS("opt-22", "-S", "-passes=instsimplify"), module->str);
    cr_assert_eq(folded.status, 0, "%s", folded.err);
    guint answered = 0;
    char *rest = folded.out;
    for (char *line = strsep(&rest, "\n"); line; line = strsep(&rest, "\n")) {
        if (!g_str_has_prefix(line, "  ret "))
            continue;
        cr_expect_str_eq(line, expected->pdata[answered], "%s: LLVM says%s, we say%s",
                         (char *)bodies->pdata[answered], line, (char *)expected->pdata[answered]);
        answered++;
    }
    cr_assert_eq(answered, expected->len);
}

// What no folder reports, from the LangRef's words.
Test(eval, makes_poison_where_a_flag_is_broken) {
    const struct {
        Op op;
        Flag flag;
        uint32_t result_bits;
        int8_t kept[2], broken[2];
    } cases[] = {
        {OP_SHL, FLAG_NUW, 8, {64, 1}, {-128, 1}},     {OP_SHL, FLAG_NSW, 8, {-64, 1}, {64, 1}},
        {OP_LSHR, FLAG_EXACT, 8, {12, 2}, {12, 3}},    {OP_ASHR, FLAG_EXACT, 8, {-12, 2}, {-12, 3}},
        {OP_UDIV, FLAG_EXACT, 8, {-6, 5}, {-6, 3}},    {OP_SDIV, FLAG_EXACT, 8, {-6, 3}, {-6, 5}},
        {OP_OR, FLAG_DISJOINT, 8, {5, 2}, {5, 4}},     {OP_ZEXT, FLAG_NNEG, 16, {127}, {-1}},
        {OP_TRUNC, FLAG_NUW, 4, {15}, {-1}},           {OP_TRUNC, FLAG_NSW, 4, {-8}, {8}},
        {OP_ULT, FLAG_SAMESIGN, 1, {-1, -2}, {0, -1}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const Term term = {.op = cases[i].op,
                           .flags = cases[i].flag,
                           .type = type_int(cases[i].result_bits),
                           .arity = OPS[cases[i].op].arity};
        cr_expect_not(
            eval_term(&term, 8, (Lane[]){{(uint8_t)cases[i].kept[0]}, {(uint8_t)cases[i].kept[1]}})
                .poison,
            "case %zu", i);
        cr_expect(eval_term(&term, 8,
                            (Lane[]){{(uint8_t)cases[i].broken[0]}, {(uint8_t)cases[i].broken[1]}})
                      .poison,
                  "case %zu", i);
    }
}
