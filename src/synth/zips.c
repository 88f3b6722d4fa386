// Rules for patterns that interleave registers. Nothing can be built in their place, so each of
// the pattern's variables is tried. The accesses that are left are as many, and do less.
#include "synth/run.h"

#include "ir/zip.h"
#include "synth/sequences.h"

static void try_variable(Run *run, const Pattern *pattern, TermId variable) {
    g_autoptr(Rule) rule = rule_from_pattern(pattern, run->target);
    rule->replacement = graph_add(rule->graph, graph_term(pattern->graph, variable));
    uint32_t types = 0;
    for (uint32_t type = 0; type < run->options->types.count; type++)
        types |= (uint32_t)pattern_exists_at(pattern, run->target, run->options->types.types[type])
                 << type;
    if (run_prove(run, rule, types, run->solvers[0]) != types)
        run_adopt(run, g_steal_pointer(&rule));
}

void run_add_zip_rules(Run *run) {
    const GPtrArray *patterns = run->options->family->patterns;
    for (guint i = 0; i < patterns->len; i++) {
        const Pattern *pattern = patterns->pdata[i];
        for (TermId id = 0; graph_zips(pattern->graph, pattern->root) && id < pattern->graph->count;
             id++)
            if (pattern->graph->terms[id].op == OP_INPUT)
                try_variable(run, pattern, id);
    }
}
