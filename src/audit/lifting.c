#include "audit/lifting.h"

#include "lift/convention.h"

// A counterexample shows each input that has a name.
static void name_unknowns_in_use(const Lifting *lifting) {
    const Pair *pair = lifting->source.pair;
    g_autoptr(GArray) roots = g_array_new(FALSE, FALSE, sizeof(TermId));
    g_array_append_vals(roots, &pair->defined[SIDE_TARGET], 1);
    for (guint i = 0; i < pair->observations->len; i++) {
        const TermId *values = g_array_index(pair->observations, Observation, i).values;
        g_array_append_vals(roots, values,
                            values[SIDE_SOURCE] == values[SIDE_TARGET] ? 0 : SIDE_COUNT);
    }
    g_autoptr(GArray) order =
        graph_order(pair->graph, &g_array_index(roots, TermId, 0), roots->len);
    g_autofree bool *is_used = g_new0(bool, pair->graph->count);
    for (guint i = 0; i < order->len; i++)
        is_used[id_at(order, i)] = true;
    for (guint i = 0; i < lifting->lifted.unknowns->len; i++) {
        const Unknown *unknown = &g_array_index(lifting->lifted.unknowns, Unknown, i);
        if (is_used[unknown->value])
            graph_set_name(pair->graph, unknown->value, unknown->name);
    }
}

static void observe_violations(const Lifting *lifting) {
    for (guint i = 0; i < lifting->lifted.violations->len; i++) {
        const Violation *violation = &g_array_index(lifting->lifted.violations, Violation, i);
        code_pair_forbid(&lifting->source, violation->condition,
                         g_strconcat("whether ", violation->reason, NULL));
    }
}

const char *lifting_violation(const Lifting *lifting, const Proof *proof) {
    const GArray *violations = lifting->lifted.violations;
    const uint32_t index = proof->counterexample.observation - lifting->first_violation;
    return proof->verdict == VERDICT_REFUTED && proof->counterexample.failure == FAILURE_VALUE &&
                   index < violations->len
               ? g_array_index(violations, Violation, index).reason
               : NULL;
}

static void lift(Lifting *lifting) {
    Lifted *lifted = &lifting->lifted;
    CodePair *source = &lifting->source;
    convention_pass(lifted, &source->prototype);
    lifting->unknowns_on_entry = lifted->unknowns->len;
    if (!lifted->unsupported)
        lift_function(lifted, lifting->code->listing, lifting->start, source->world);
    if (!source->pair->unsupported)
        source->pair->unsupported = g_strdup(lifted->unsupported);
    if (source->pair->unsupported)
        return;
    if (!source->pair->doubt)
        source->pair->doubt = g_strdup(lifted->doubt);
    g_autoptr(GArray) seen = convention_observe(lifted, &source->prototype, &lifted->exit);
    lifting->first_register = source->pair->observations->len;
    for (guint i = 0; i < seen->len; i++)
        code_pair_observe(source, lifted->ending.returns, g_array_index(seen, Observation, i));
    lifting->first_violation = source->pair->observations->len;
    observe_violations(lifting);
    code_pair_finish(source, &lifted->ending);
    lifting->rounded_argument = code_pair_rounded_argument(source);
    name_unknowns_in_use(lifting);
}

static Lifting lift_once(const Subject *subject, CodeCase chosen, const LemmaProver *prover) {
    const Code *code = subject->code;
    Lifting lifting = {.code = code,
                       .source = code_pair_begin(subject->function, chosen, prover),
                       .rounded_argument = -1};
    Pair *pair = lifting.source.pair;
    lifting.source_end = pair->graph->count;
    lifting.lifted = lifted_new(&subject->subtarget, pair->graph);
    lifting.lifted.bound = chosen.bound;
    lifting.lifted.slots = subject->slots;
    lifting.lifted.aligned = lifting.source.aligned;
    if (!pair->unsupported &&
        !listing_find_function(code->listing, function_name(subject->function), &lifting.start))
        pair->unsupported = g_strdup("a function that the assembly does not have");
    if (!pair->unsupported)
        lift(&lifting);
    return lifting;
}

// Each round finds the slot of one more local, so this ends.
Lifting lifting_new(const Subject *subject, CodeCase chosen, const LemmaProver *prover) {
    for (;;) {
        const guint known = subject->slots->len;
        Lifting lifting = lift_once(subject, chosen, prover);
        if (subject->slots->len == known)
            return lifting;
        lifting_clear(&lifting);
    }
}

void lifting_clear(Lifting *lifting) {
    lifted_clear(&lifting->lifted);
    code_pair_clear(&lifting->source);
}
