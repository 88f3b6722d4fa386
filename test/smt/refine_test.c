#include "support/support.h"

static void check_folder(const char *name, Verdict expected) {
    g_autofree char *folder = g_build_filename(SOURCE_DIR, "test", "cases", name, NULL);
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    int count = 0;
    for (const char *file = g_dir_read_name(files); file; file = g_dir_read_name(files), count++) {
        g_autofree char *path = g_build_filename(folder, file, NULL);
        g_autofree char *text = get_file(path);
        cr_expect_eq(verdict_of_pair(text, UNDEF_WHOLE), expected, "%s", path);
    }
    cr_assert_gt(count, 10);
}

Test(refine, proves_the_right_cases) {
    check_folder("proved", VERDICT_PROVED);
}

Test(refine, refutes_the_wrong_cases) {
    check_folder("refuted", VERDICT_REFUTED);
}

static Verdict verdict_of(const char *type, const char *source, const char *target,
                          UndefInputs undef) {
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text,
                    "define T @src(T %%x, T %%y) {\n%s\nret T %%r\n}\ndefine T @tgt(T %%x, T %%y) "
                    "{\n%s\nret T %%r\n}\n",
                    source, target);
    g_string_replace(text, "T", type, 0);
    return verdict_of_pair(text->str, undef);
}

Test(refine, follows_poison_undef_and_undefined_behaviour) {
    const struct {
        const char *source, *target;
        Verdict verdict;
    } cases[] = {
        {"%r = add T %x, zeroinitializer", "%r = freeze T %x", VERDICT_PROVED},
        {"%r = freeze T %x", "%r = add T %x, zeroinitializer", VERDICT_REFUTED},
        {"%r = freeze T %x", "%r = freeze T %x", VERDICT_PROVED},
        {"%r = freeze T undef", "%r = add T undef, undef", VERDICT_REFUTED},
        {"%r = add T undef, %x", "%r = sub T %x, %x", VERDICT_PROVED},
        {"%r = xor T %x, %x", "%r = sub T %x, %x", VERDICT_PROVED},
        {"%f = freeze T %x\n%r = xor T %f, %f",
         "%f = freeze T %x\n%g = freeze T %x\n%r = xor T %f, %g", VERDICT_REFUTED},
        {"%r = add nsw T %x, %y", "%r = add T %y, %x", VERDICT_PROVED},
        {"%r = add T %x, %y", "%r = add nuw T %x, %y", VERDICT_REFUTED},
        {"%d = udiv T %x, %y\n%r = and T %x, %y", "%r = and T %x, %y", VERDICT_PROVED},
        {"%r = and T %x, %y", "%d = udiv T %x, %y\n%r = and T %x, %y", VERDICT_REFUTED},
        {"%d = udiv T %x, %y\n%r = and T %x, %y", "%d = srem T %x, %y\n%r = and T %x, %y",
         VERDICT_REFUTED},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        cr_expect_eq(verdict_of("i8", cases[i].source, cases[i].target, UNDEF_WHOLE),
                     cases[i].verdict, "case %zu", i);
        cr_expect_eq(verdict_of("<128 x i8>", cases[i].source, cases[i].target, UNDEF_WHOLE),
                     cases[i].verdict, "case %zu", i);
    }
}

Test(refine, tells_the_models_of_undef_apart) {
    const char *doubled = "%r = add T %x, %x";
    cr_expect_eq(verdict_of("i8", "%r = shl T %x, 1", doubled, UNDEF_NEVER), VERDICT_PROVED);
    cr_expect_eq(verdict_of("i8", "%r = shl T %x, 1", doubled, UNDEF_WHOLE), VERDICT_REFUTED);
    const char *three_reads = "%d = add T %x, %x\n%r = sub T %d, %x";
    cr_expect_eq(verdict_of("i8", "%r = add T %x, 0", three_reads, UNDEF_WHOLE), VERDICT_PROVED);
    cr_expect_eq(verdict_of("i8", "%r = add T %x, 0", three_reads, UNDEF_ANY_SET), VERDICT_REFUTED);
}

// The source leaves out one of four values, which no two uses of the result can show.
Test(refine, does_not_prove_a_frozen_source_by_two_uses) {
    cr_expect_neq(
        verdict_of("i2",
                   "%f = freeze T poison\n%u = call T @llvm.umax(T undef, T 1)\n%r = add T %f, %u",
                   "%r = add T undef, 0", UNDEF_WHOLE),
        VERDICT_PROVED);
}

Test(refine, does_not_ignore_a_change_of_calling_convention) {
    cr_expect_eq(verdict_of_pair("define zeroext i8 @src(i8 %x) {\nret i8 %x\n}\ndefine signext i8 "
                                 "@tgt(i8 %x) {\nret i8 %x\n}",
                                 UNDEF_WHOLE),
                 VERDICT_UNSUPPORTED);
}

Test(refine, finds_a_needle_that_no_test_would) {
    cr_expect_eq(verdict_of("i64", "%r = add T %x, 0",
                            "%f = freeze T %x\n%m = mul T %f, 12345678901\n%c = icmp eq T %m, "
                            "987654321987\n%r = select i1 %c, T 0, T %f",
                            UNDEF_NEVER),
                 VERDICT_REFUTED);
}

static TermId random_program(Random *random, Graph *graph, Op last) {
    const Type type = type_int(3);
    TermId values[8] = {graph_input(graph, type, 0, 0), graph_input(graph, type, 1, 0),
                        graph_const(graph, type, random_next(random))};
    for (uint32_t count = 3; count < 6; count++) {
        Op op = OP_ADD + random_below(random, OP_FREEZE - OP_ADD);
        op = count == 5                                                         ? last
             : OPS[op].shape == SHAPE_UNIFORM || OPS[op].shape == SHAPE_COMPARE ? op
                                                                                : OP_SUB;
        Term term = {.op = op,
                     .type = type,
                     .arity = OPS[op].arity,
                     .flags = random_below(random, 2) ? 0 : random_next(random) & OPS[op].flags};
        term.operands[0] = values[count - 1 - random_below(random, count == 5 ? 1 : count)];
        term.operands[1] = values[random_below(random, count)];
        if (OPS[op].shape == SHAPE_COMPARE)
            term.type = TYPE_BOOL;
        values[count] = graph_add(graph, term);
        if (OPS[op].shape == SHAPE_COMPARE)
            values[count] = graph_select(graph, values[count], values[random_below(random, count)],
                                         values[random_below(random, count)]);
    }
    return values[5];
}

static bool refines_on_every_input(const Graph *graph, Program source, Program target) {
    g_autoptr(GArray) order = graph_order(
        graph, (TermId[]){source.result, source.defined, target.result, target.defined}, 4);
    g_autofree Lane *values = g_new0(Lane, graph->count);
    for (uint32_t inputs = 0; inputs < 81; inputs++) {
        values[0] = (Lane){inputs % 9 % 8, inputs % 9 == 8};
        values[1] = (Lane){inputs / 9 % 8, inputs / 9 == 8};
        eval_terms(graph, order, values);
        const Lane expected = values[source.result];
        const Lane actual = values[target.result];
        if (lane_is_true(values[source.defined]) &&
            (!lane_is_true(values[target.defined]) ||
             (!expected.poison && (actual.poison || actual.bits != expected.bits))))
            return false;
    }
    return true;
}

// The two programs of a pair differ in their last operation only, so that many refine.
Test(refine, agrees_with_exhaustive_evaluation) {
    const Op lasts[] = {OP_ADD, OP_OR, OP_XOR, OP_UMAX, OP_SMAX, OP_UADD_SAT, OP_AND, OP_UMIN};
    g_autoptr(Solver) solver = solver_new();
    int proved = 0;
    for (uint64_t seed = 0; seed < 1500; seed++) {
        g_autoptr(Graph) graph = graph_new();
        const Program source =
            program_of(graph, random_program(&(Random){seed}, graph, lasts[seed % 8]));
        const Program target =
            program_of(graph, random_program(&(Random){seed}, graph, lasts[(seed + 1) % 8]));
        g_auto(Proof) proof =
            refine_prove(solver, &(Claim){graph, source, target, UNDEF_NEVER, NO_DEADLINE});
        cr_assert_eq(proof.verdict,
                     refines_on_every_input(graph, source, target) ? VERDICT_PROVED
                                                                   : VERDICT_REFUTED,
                     "seed %d", (int)seed);
        proved += proof.verdict == VERDICT_PROVED;
    }
    cr_assert(proved > 100 && proved < 1400, "%d proved", proved);
}
