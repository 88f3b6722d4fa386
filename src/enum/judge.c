#include "enum/judge.h"

#include "ir/copy.h"
#include "ir/define.h"

enum { POISON_TESTS = 96 };

static TermId input_term(const Space *space, Graph *graph, uint32_t input) {
    return graph_add(graph, graph_term(space->forms, space->operators[input].form));
}

Runner runner_new(const Space *space, Graph *graph, Program program) {
    program = (Program){define_all(graph, program.result), define_all(graph, program.defined)};
    Runner runner = {.graph = graph, .program = program};
    for (uint32_t i = 0; i < MAX_INPUTS; i++)
        runner.inputs[i] = i < space->spec.input_count ? input_term(space, graph, i) : NO_TERM;
    runner.order = graph_order(graph, (TermId[]){program.result, program.defined}, 2);
    runner.values = g_new0(Lane, graph->count);
    return runner;
}

void runner_clear(Runner *runner) {
    g_clear_pointer(&runner->order, g_array_unref);
    g_clear_pointer(&runner->values, g_free);
}

Lane runner_run(Runner *runner, const Test *test) {
    for (uint32_t i = 0; i < MAX_INPUTS && runner->inputs[i] != NO_TERM; i++)
        runner->values[runner->inputs[i]].bits = test->values[i];
    eval_terms(runner->graph, runner->order, runner->values);
    return lane_is_true(runner->values[runner->program.defined])
               ? runner->values[runner->program.result]
               : (Lane){.poison = true};
}

static Program meaning_of(const Judge *judge, TermId candidate) {
    target_expand(judge->space->spec.target, EXPAND_MEANING, judge->graph, judge->graph,
                  type_int(judge->space->spec.t_bits), &candidate, 1);
    return program_of(judge->graph, candidate);
}

static bool fails_on(const Judge *judge, TermId candidate, const Test *tests, size_t count,
                     Test *failed) {
    g_auto(Runner) source = runner_new(judge->space, judge->graph, judge->source);
    g_auto(Runner) target = runner_new(judge->space, judge->graph, meaning_of(judge, candidate));
    for (size_t i = 0; i < count; i++) {
        const Lane expected = runner_run(&source, &tests[i]);
        const Lane actual = runner_run(&target, &tests[i]);
        if (!expected.poison && (actual.poison || actual.bits != expected.bits)) {
            *failed = tests[i];
            return true;
        }
    }
    return false;
}

static Proof prove(const Judge *judge, TermId candidate) {
    const Claim claim = {.graph = judge->graph,
                         .source = judge->source,
                         .target = meaning_of(judge, candidate),
                         .undef = judge->undef,
                         .deadline = judge->deadline};
    return refine_prove(judge->solver, &claim);
}

// Only a select keeps an input's poison from the result.
static bool leaks_poison(const Judge *judge, TermId candidate) {
    if (!graph_has_op(judge->graph, judge->source.result, OP_SELECT))
        return false;
    g_auto(Runner) source = runner_new(judge->space, judge->graph, judge->source);
    g_auto(Runner) target = runner_new(judge->space, judge->graph, meaning_of(judge, candidate));
    for (uint32_t input = 0; input < judge->space->spec.input_count; input++) {
        Lane *lanes[] = {&source.values[source.inputs[input]],
                         &target.values[target.inputs[input]]};
        lanes[0]->poison = lanes[1]->poison =
            !(judge->space->spec.input_flags[input] & FLAG_NOUNDEF);
        for (guint i = 0; i < MIN(judge->pool->len, POISON_TESTS); i++) {
            const Test *test = &g_array_index(judge->pool, Test, i);
            if (!runner_run(&source, test).poison && runner_run(&target, test).poison)
                return true;
        }
        lanes[0]->poison = lanes[1]->poison = false;
    }
    return false;
}

static bool satisfies(const Judge *judge, TermId candidate, const Proof *proof) {
    return judge->solver ? proof->verdict == VERDICT_PROVED
                         : proof->verdict != VERDICT_REFUTED && !leaks_poison(judge, candidate);
}

static bool passes(const Judge *judge, TermId candidate) {
    g_auto(Proof) proof = prove(judge, candidate);
    return satisfies(judge, candidate, &proof);
}

static Test test_from(const Judge *judge, const Counterexample *counterexample) {
    Test test = {0};
    for (uint32_t input = 0; input < judge->space->spec.input_count; input++) {
        const TermId id = input_term(judge->space, judge->graph, input);
        for (guint i = 0; i < counterexample->inputs->len; i++)
            if (g_array_index(counterexample->inputs, InputValue, i).input == id)
                test.values[input] =
                    (uint64_t)g_array_index(counterexample->inputs, InputValue, i).value.bits;
    }
    return test;
}

static TermId with_frozen(const Judge *judge, TermId candidate, uint32_t inputs) {
    TermId originals[MAX_INPUTS];
    TermId frozen[MAX_INPUTS];
    const uint32_t count = judge->space->spec.input_count;
    for (uint32_t i = 0; i < count; i++) {
        originals[i] = input_term(judge->space, judge->graph, i);
        const bool freezes = inputs >> i & 1 && !(judge->space->spec.input_flags[i] & FLAG_NOUNDEF);
        frozen[i] = freezes ? graph_freeze(judge->graph, originals[i]) : originals[i];
    }
    g_autoptr(Copier) copier = copier_new(judge->graph, judge->graph);
    for (uint32_t i = 0; i < count; i++)
        copier_bind(copier, originals[i], frozen[i]);
    return copier_copy(copier, candidate);
}

// Starts from a proof with every input frozen, and thaws each that the proof can do without.
static TermId freeze_fewest(const Judge *judge, TermId candidate) {
    uint32_t inputs = (1U << judge->space->spec.input_count) - 1;
    for (uint32_t i = judge->space->spec.input_count; i-- > 0;) {
        const uint32_t fewer = inputs & ~(1U << i);
        if (fewer != 0 && passes(judge, with_frozen(judge, candidate, fewer)))
            inputs = fewer;
    }
    return with_frozen(judge, candidate, inputs);
}

static Ruling rule_on(const Judge *judge, TermId candidate, TermId proved_as, Test *test) {
    g_auto(Proof) proof = prove(judge, proved_as);
    if (proof.verdict != VERDICT_REFUTED)
        return satisfies(judge, proved_as, &proof) ? RULING_PASSES : RULING_UNSETTLED;
    const Test found = test_from(judge, &proof.counterexample);
    return fails_on(judge, candidate, &found, 1, test) ? RULING_FAILS : RULING_UNSETTLED;
}

Ruling judge_candidate(const Judge *judge, TermId *candidate, Test *test) {
    if (fails_on(judge, *candidate, (const Test *)(const void *)judge->pool->data, judge->pool->len,
                 test))
        return RULING_FAILS;
    Ruling ruling = rule_on(judge, *candidate, *candidate, test);
    if (ruling != RULING_UNSETTLED)
        return ruling;
    ruling = rule_on(judge, *candidate, with_frozen(judge, *candidate, UINT32_MAX), test);
    if (ruling == RULING_PASSES)
        *candidate = freeze_fewest(judge, *candidate);
    return ruling;
}
