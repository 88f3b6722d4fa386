#include "export/export.h"

#include "ir/copy.h"
#include "rules/prove.h"
#include "smt/goals.h"

typedef struct {
    GString *out;
    Solver *solver;
    GHashTable *written; // equal queries are written once
} Writer;

static void write_obligation(const Writer *writer, const char *title,
                             const Obligation *obligation) {
    const Claim claim = obligation_claim(obligation, (Claim){.undef = UNDEF_ANY_SET});
    g_autoptr(Lowered) lowered = lower_claim(&claim, UNDEF_ANY_SET);
    g_autoptr(GArray) goals = goals_list(lowered, NO_DEADLINE);
    // What the prover could not call proved may not pass here either.
    if (lowered->overflowed || lowered->can_only_refute)
        g_string_append_printf(
            writer->out,
            "; %s: no query says this exactly\n(set-logic QF_BV)\n(check-sat)\n(reset)\n\n", title);
    for (guint i = 0; i < goals->len && !lowered->overflowed; i++) {
        const TermId holds = goal_in_full(lowered, &g_array_index(goals, Conjunct, i));
        if (!g_hash_table_add(writer->written, graph_key(lowered->graph, &holds, 1)))
            continue;
        g_string_append_printf(writer->out, "; %s\n", title);
        solver_print_query(writer->solver, lowered->graph, holds, writer->out);
        g_string_append(writer->out, "(reset)\n\n");
    }
}

GString *export_smtlib(const GPtrArray *rules) {
    g_autoptr(Solver) solver = solver_new();
    g_autoptr(GHashTable) written = key_table_new(NULL);
    const Writer writer = {
        g_string_new("; Written by `foldry emit`. The rules hold if every answer is unsat.\n\n"),
        solver, written};
    for (guint i = 0; i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        g_autofree char *name = rule_plain_name(rule);
        for (uint32_t type = 0; type < rule->types.count; type++) {
            g_autoptr(GArray) obligations = rule_obligations(rule, rule->types.types[type]);
            for (guint k = 0; k < obligations->len; k++) {
                const Obligation *obligation = &g_array_index(obligations, Obligation, k);
                g_autoptr(GString) title =
                    g_string_new(obligation->record ? "the spelling of " : name);
                g_string_append_printf(
                    title, "%s at ", obligation->record ? obligation->record->signature.name : "");
                type_print(title, rule->types.types[type]);
                write_obligation(&writer, title->str, obligation);
            }
        }
    }
    return writer.out;
}
