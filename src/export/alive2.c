#include "export/export.h"

#include "ir/copy.h"
#include "rules/prove.h"
#include "llvm/export.h"
#include "llvm/reduce.h"

static bool has_earlier_width(const TypeList *types, uint32_t index) {
    for (uint32_t i = 0; i < index; i++)
        if (types->types[i].bits == types->types[index].bits)
            return true;
    return false;
}

// IR cannot say that an instruction reads an undef operand once, short of freezing poison too. Nor
// can it say that a fact holds of poison.
static TermId drop_settling(Copier *copier, TermId original, Term term) {
    (void)copier;
    (void)original;
    return term.op == OP_SETTLE || term.op == OP_THAW ? term.operands[0] : NO_TERM;
}

// alive-tv pairs `@src_x` with `@tgt_x`. With a dot instead it would check neither against the
// other.
static void add_pair(Module *module, const char *suffix, const Obligation *obligation, Type lane) {
    g_autofree char *source = g_strconcat("src_", suffix, NULL);
    g_autofree char *target = g_strconcat("tgt_", suffix, NULL);
    g_autoptr(Copier) copier = copier_new(obligation->graph, obligation->graph);
    copier->hook = drop_settling;
    Export term = {target_named("generic", NULL), obligation->graph,
                   copier_copy(copier, obligation->source), lane};
    const TermId assumed = obligation->precondition;
    export_claim_side(module, source, &term,
                      assumed == NO_TERM ? NO_TERM : copier_copy(copier, assumed));
    term.root = copier_copy(copier, obligation->target);
    export_claim_side(module, target, &term, NO_TERM);
}

GString *export_alive2(const GPtrArray *rules) {
    g_autoptr(Module) module = module_new(target_named("generic", NULL));
    uint32_t count = 0;
    for (guint i = 0; i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        // alive-tv has no model of masked accesses.
        if (rule_is_on_memory(rule))
            continue;
        g_autofree char *name = rule_plain_name(rule);
        for (uint32_t type = 0; type < rule->types.count; type++) {
            const Type t = rule->types.types[type];
            g_autoptr(GArray) obligations = rule_obligations(rule, t);
            for (guint k = 0; k < obligations->len && !has_earlier_width(&rule->types, type); k++) {
                const Obligation *obligation = &g_array_index(obligations, Obligation, k);
                g_autofree char *suffix = g_strdup_printf("%u.%s.i%u", count + 1, name, t.bits);
                if (!obligation->record)
                    add_pair(module, suffix, obligation, type_lane(t));
                count += !obligation->record;
            }
        }
    }
    return g_string_prepend(module_take_plain_text(module),
                            "; Written by `foldry emit`, for alive-tv.\n\n");
}
