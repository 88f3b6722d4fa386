#include "enum/judge.h"

#include "ir/copy.h"

#include <string.h>

enum { POISON_TESTS = 96 };

static TermId leaf_input(const Space *space, Graph *graph, uint32_t leaf) {
    return graph_add(graph, graph_term(space->forms, space->operators[leaf].form));
}

static TermId without_calls(const Space *space, Graph *graph, TermId root) {
    if (graph_has_op(graph, root, OP_CALL))
        target_expand(space->spec.target, EXPAND_MEANING, graph, graph,
                      spec_is_for_code(&space->spec) ? TYPE_T : type_int(space->spec.t_bits), &root,
                      1);
    return root;
}

// ---- Running

Runner runner_new(const Space *space, Graph *graph, Program program) {
    program.result = without_calls(space, graph, program.result);
    Circuit *circuit = circuit_new(graph, program, space->spec.slots);
    Runner runner = {&space->spec, circuit, g_new0(Lane, circuit->graph->count),
                     g_new0(uint8_t, circuit->reads->len)};
    for (guint i = 0; i < circuit->reads->len; i++) {
        const uint32_t position = circuit_read(circuit, id_at(circuit->reads, i)).position;
        while (runner.inputs[i] < space->spec.input_count &&
               space->spec.leaf_positions[runner.inputs[i]] != position)
            runner.inputs[i]++;
    }
    return runner;
}

void runner_clear(Runner *runner) {
    g_clear_pointer(&runner->circuit, circuit_free);
    g_clear_pointer(&runner->values, g_free);
    g_clear_pointer(&runner->inputs, g_free);
}

// `poisoned` is an input of the space, or MAX_INPUTS.
static void run_with_poison(Runner *runner, const Test *test, uint32_t poisoned, Lane *results) {
    const Circuit *circuit = runner->circuit;
    for (guint i = 0; i < circuit->reads->len; i++) {
        const TermId id = id_at(circuit->reads, i);
        const uint8_t input = runner->inputs[i];
        // One that only the conditions of being defined read is not in the space.
        runner->values[id] =
            input < runner->spec->input_count
                ? (Lane){test[circuit_read(circuit, id).slot].values[input], input == poisoned}
                : (Lane){0};
    }
    eval_terms(circuit->graph, circuit->order, runner->values);
    for (uint32_t slot = 0; slot < runner->spec->slots; slot++)
        results[slot] = circuit_output(circuit, runner->values, slot);
}

void runner_run(Runner *runner, const Test *test, Lane *results) {
    run_with_poison(runner, test, MAX_INPUTS, results);
}

// ---- The source and its leaves

void judge_clear(Judge *judge) {
    g_clear_pointer(&judge->expected, g_free);
}

const Lane *judge_expected(Judge *judge) {
    if (judge->expected)
        return judge->expected;
    g_auto(Runner) source = runner_new(judge->space, judge->graph, judge->source);
    judge->expected = g_new(Lane, judge->pool->len);
    for (guint i = 0; i < judge->pool->len; i += judge->space->spec.slots)
        runner_run(&source, &g_array_index(judge->pool, Test, i), &judge->expected[i]);
    return judge->expected;
}

static TermId leaf_term(const Judge *judge, uint32_t leaf) {
    guint i = 0;
    while (g_array_index(judge->leaves, Leaf, i).position !=
           judge->space->spec.leaf_positions[leaf])
        i++;
    return g_array_index(judge->leaves, Leaf, i).term;
}

void judge_complete_tests(const Judge *judge, GArray *tests) {
    const SpaceSpec *spec = &judge->space->spec;
    for (uint32_t leaf = spec->input_count; leaf < spec->leaf_count; leaf++) {
        g_auto(Runner) runner = runner_new(judge->space, judge->graph,
                                           program_total(judge->graph, leaf_term(judge, leaf)));
        for (guint i = 0; i < tests->len; i += spec->slots) {
            Lane results[MAX_SLOTS];
            runner_run(&runner, &g_array_index(tests, Test, i), results);
            for (uint32_t slot = 0; slot < spec->slots; slot++)
                g_array_index(tests, Test, i + slot).values[leaf] =
                    results[slot].poison ? 0 : (uint64_t)results[slot].bits;
        }
    }
}

// Over the inputs alone. A division in a leaf is the source's, so only the candidate's own count.
static Program meaning_of(const Judge *judge, TermId candidate) {
    const SpaceSpec *spec = &judge->space->spec;
    Program program =
        program_of(judge->graph, without_calls(judge->space, judge->graph, candidate));
    if (spec->leaf_count == spec->input_count)
        return program;
    TermId inputs[MAX_LEAVES];
    for (uint32_t leaf = spec->input_count; leaf < spec->leaf_count; leaf++)
        inputs[leaf] = leaf_input(judge->space, judge->graph, leaf);
    g_autoptr(Copier) copier = copier_new(judge->graph, judge->graph);
    for (uint32_t leaf = spec->input_count; leaf < spec->leaf_count; leaf++)
        copier_bind(copier, inputs[leaf], leaf_term(judge, leaf));
    program.result = copier_copy(copier, program.result);
    program.defined = copier_copy(copier, program.defined);
    return program;
}

// ---- Tests

static bool differ(const Lane *expected, const Lane *actual, uint32_t slots) {
    for (uint32_t slot = 0; slot < slots; slot++)
        if (!expected[slot].poison &&
            (actual[slot].poison || actual[slot].bits != expected[slot].bits))
            return true;
    return false;
}

// `expected` is NULL if it is yet to be worked out.
static bool fails_on(const Judge *judge, TermId candidate, const GArray *tests,
                     const Lane *expected, Test *failed) {
    const uint32_t slots = judge->space->spec.slots;
    g_auto(Runner) source =
        expected ? (Runner){0} : runner_new(judge->space, judge->graph, judge->source);
    g_auto(Runner) target = runner_new(judge->space, judge->graph, meaning_of(judge, candidate));
    Lane results[2][MAX_SLOTS];
    for (guint i = 0; i < tests->len; i += slots) {
        const Test *test = &g_array_index(tests, Test, i);
        if (!expected)
            runner_run(&source, test, results[0]);
        runner_run(&target, test, results[1]);
        if (differ(expected ? &expected[i] : results[0], results[1], slots)) {
            memcpy(failed, test, slots * sizeof *test);
            return true;
        }
    }
    return false;
}

// Only a select keeps an input's poison from the result.
static bool leaks_poison(const Judge *judge, TermId candidate) {
    const SpaceSpec *spec = &judge->space->spec;
    if (!graph_has_op(judge->graph, judge->source.result, OP_SELECT))
        return false;
    g_auto(Runner) source = runner_new(judge->space, judge->graph, judge->source);
    g_auto(Runner) target = runner_new(judge->space, judge->graph, meaning_of(judge, candidate));
    for (uint32_t input = 0; input < spec->input_count; input++) {
        const uint32_t poisoned = spec->leaf_flags[input] & FLAG_NOUNDEF ? MAX_INPUTS : input;
        for (guint i = 0; i < MIN(judge->pool->len, POISON_TESTS); i += spec->slots) {
            Lane results[2][MAX_SLOTS];
            run_with_poison(&source, &g_array_index(judge->pool, Test, i), poisoned, results[0]);
            run_with_poison(&target, &g_array_index(judge->pool, Test, i), poisoned, results[1]);
            if (!results[0][0].poison && results[1][0].poison)
                return true;
        }
    }
    return false;
}

// With one slot, each lane of the counterexample is a test of its own.
static GArray *tests_from(const Judge *judge, const Counterexample *counterexample) {
    const SpaceSpec *spec = &judge->space->spec;
    uint32_t count = spec->slots;
    for (ClassId class = 0; class < spec->class_count; class++)
        count = MAX(count, spec->classes[class].lanes);
    GArray *tests = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Test)), count);
    for (uint32_t input = 0; input < spec->input_count; input++) {
        const TermId id = leaf_input(judge->space, judge->graph, input);
        const uint32_t lanes = type_lane_count(graph_type(judge->graph, id));
        for (guint i = 0; i < counterexample->inputs->len; i++) {
            const InputValue *given = &g_array_index(counterexample->inputs, InputValue, i);
            for (uint32_t slot = given->lane; given->input == id && slot < count; slot += lanes)
                g_array_index(tests, Test, slot).values[input] = (uint64_t)given->value.bits;
        }
    }
    return tests;
}

// ---- Proofs

static Proof prove(const Judge *judge, TermId candidate) {
    const Claim claim = {.graph = judge->graph,
                         .source = judge->source,
                         .target = meaning_of(judge, candidate),
                         .undef = judge->undef,
                         .deadline = judge->deadline};
    return refine_prove(judge->solver, &claim);
}

static bool satisfies(const Judge *judge, TermId candidate, const Proof *proof) {
    return judge->solver ? proof->verdict == VERDICT_PROVED
                         : proof->verdict != VERDICT_REFUTED && !leaks_poison(judge, candidate);
}

static bool passes(const Judge *judge, TermId candidate) {
    g_auto(Proof) proof = prove(judge, candidate);
    return satisfies(judge, candidate, &proof);
}

// `leaves` has a bit for each that is to be frozen.
static TermId with_frozen(const Judge *judge, TermId candidate, uint32_t leaves) {
    const SpaceSpec *spec = &judge->space->spec;
    TermId originals[MAX_LEAVES];
    TermId frozen[MAX_LEAVES];
    for (uint32_t i = 0; i < spec->leaf_count; i++) {
        originals[i] = leaf_input(judge->space, judge->graph, i);
        const bool freezes = leaves >> i & 1 && !(spec->leaf_flags[i] & FLAG_NOUNDEF);
        frozen[i] = freezes ? graph_freeze(judge->graph, originals[i]) : originals[i];
    }
    g_autoptr(Copier) copier = copier_new(judge->graph, judge->graph);
    for (uint32_t i = 0; i < spec->leaf_count; i++)
        copier_bind(copier, originals[i], frozen[i]);
    return copier_copy(copier, candidate);
}

// Starts from a proof with every leaf frozen, and thaws each that the proof can do without.
static TermId freeze_fewest(const Judge *judge, TermId candidate) {
    const uint32_t count = judge->space->spec.leaf_count;
    uint32_t leaves = (1U << count) - 1;
    for (uint32_t i = count; i-- > 0;) {
        const uint32_t fewer = leaves & ~(1U << i);
        if (fewer != 0 &&
            (!graph_reaches(judge->graph, candidate, leaf_input(judge->space, judge->graph, i)) ||
             passes(judge, with_frozen(judge, candidate, fewer))))
            leaves = fewer;
    }
    return with_frozen(judge, candidate, leaves);
}

static Ruling rule_on(const Judge *judge, TermId candidate, TermId proved_as, Test *test) {
    g_auto(Proof) proof = prove(judge, proved_as);
    if (proof.verdict != VERDICT_REFUTED)
        return satisfies(judge, proved_as, &proof) ? RULING_PASSES : RULING_UNSETTLED;
    g_autoptr(GArray) found = tests_from(judge, &proof.counterexample);
    return fails_on(judge, candidate, found, NULL, test) ? RULING_FAILS : RULING_UNSETTLED;
}

Ruling judge_candidate(Judge *judge, TermId *candidate, Test *test) {
    if (fails_on(judge, *candidate, judge->pool, judge_expected(judge), test))
        return RULING_FAILS;
    Ruling ruling = rule_on(judge, *candidate, *candidate, test);
    if (ruling != RULING_UNSETTLED || deadline_passed(judge->deadline))
        return ruling;
    ruling = rule_on(judge, *candidate, with_frozen(judge, *candidate, UINT32_MAX), test);
    if (ruling == RULING_PASSES)
        *candidate = freeze_fewest(judge, *candidate);
    return ruling;
}
