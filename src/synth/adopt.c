// The way into the set of rules, which leads through a proof.
#include "synth/run.h"

#include "rules/prove.h"
#include "synth/union.h"

// Gives the rule this type if it holds there.
static bool prove_at(Run *run, Rule *rule, Type t, Solver *solver) {
    if (!type_list_add(&rule->types, t))
        return false;
    Prover prover = {solver, run->options->seconds, 0};
    const bool holds = prover_proves(&prover, rule, t);
    run->timeout_count += prover.timeout_count;
    rule->types.count -= !holds;
    return holds;
}

uint32_t run_prove(Run *run, Rule *rule, uint32_t types, Solver *solver) {
    for (uint32_t type = 0; type < run->options->types.count; type++)
        if (types >> type & 1 && prove_at(run, rule, run->options->types.types[type], solver))
            types &= ~(1U << type);
    return types;
}

void run_adopt(Run *run, Rule *rule) {
    const TypeList types = rule->types;
    rule->types.count = 0;
    rule->name = g_strdup("");
    g_autofree char *text = rule_text_without_types(rule);
    Rule *known = g_hash_table_lookup(run->rule_by_text, text);
    guint place = 0;
    if (known && g_ptr_array_find(run->rules, known, &place)) {
        rule_free(rule);
        g_ptr_array_steal_index(run->rules, place);
    } else {
        known = rule;
        g_hash_table_insert(run->rule_by_text, g_steal_pointer(&text), rule);
    }
    g_ptr_array_add(run->rules, known);
    rule_book_add(run->book, known);
    for (uint32_t i = 0; i < types.count; i++)
        type_list_add(&known->types, types.types[i]);
}

typedef struct {
    Run *run;
    const GPtrArray *rules;
} Extension;

static void extend_rule(void *context, size_t item, uint32_t worker) {
    const Extension *extension = context;
    Run *run = extension->run;
    Rule *rule = extension->rules->pdata[item];
    const TypeList own = rule->types;
    for (uint32_t i = 0; i < run->target->class_count; i++) {
        const RegisterClass *mode = &run->target->classes[i];
        for (uint32_t k = 0; k < own.count; k++) {
            const RegisterClass *measured = target_class_of(run->target, own.types[k]);
            if (!measured || measured == mode || !g_str_equal(measured->name, mode->name))
                continue;
            const Type t = mode->types.types[type_list_index(&measured->types, own.types[k])];
            if (!type_list_has(&rule->types, t))
                prove_at(run, rule, t, run->solvers[worker]);
        }
    }
}

void run_extend_to_modes(Run *run, const GPtrArray *rules) {
    parallel_for(run->options->threads, rules->len, extend_rule, &(Extension){run, rules});
}
