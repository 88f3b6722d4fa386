/* Rewriting one root: of the folds that match, the first in the tables wins. Only when that is
 * known is anything built. */
#include "match.h"

typedef struct {
    Binding bindings[2];
    Binding *best; /* one of them, or null; the other is the matcher's */
} Contest;

static void keep_best(Matcher *matcher, void *context) {
    Contest *contest = (Contest *)context;
    contest->best = matcher->binding;
    matcher->form_limit = contest->best->form;
    matcher->binding = &contest->bindings[contest->best == contest->bindings];
}

/* Constants are made anew, so that they hold just what the rule proved. */
static FoldryValue value_of(const FoldryHost *host, const Binding *binding, uint32_t index) {
    return is_constant(form_node(binding->form, index).role)
               ? host->constant(host->context, binding_type_of(binding, index),
                                binding->constants[index])
               : binding->values[index];
}

static FoldryValue build_replacement(const FoldryHost *host, Binding *binding) {
    for (uint32_t i = 0; i < binding->place_count; i++) {
        const FormNode node = form_node(binding->form, byte_at(binding->place_nodes, i));
        if (node.role == ROLE_REUSED)
            host->keep_flags(host->context, binding->place_values[i], node.flags);
    }
    for (uint32_t i = 0; i < form_node_count(binding->form); i++) {
        const FormNode node = form_node(binding->form, i);
        if (node.role != ROLE_BUILT)
            continue;
        FoldryInstruction instruction;
        binding_describe(binding, i, &instruction);
        for (uint32_t k = 0; k < instruction.operand_count; k++)
            instruction.operands[k] = value_of(host, binding, byte_at(&node.operands, k));
        binding->values[i] = host->build(host->context, &instruction);
    }
    return value_of(host, binding, form_landmark(binding->form, LANDMARK_REPLACEMENT));
}

static int apply_first(const uint32_t *tables, uint32_t kinds, const FoldryHost *host,
                       FoldryValue root, FoldryRewrite *rewrite) {
    if (!foldry_tables_are_readable(tables))
        return 0;
    Contest contest;
    Matcher matcher;
    contest.best = NULL;
    matcher.tables = tables;
    matcher.host = host;
    matcher.kinds = kinds;
    matcher.alternative = NULL;
    matcher.found = keep_best;
    matcher.context = &contest;
    matcher.form_limit = NULL;
    matcher.binding = contest.bindings;
    matcher_run(&matcher, root);
    if (!contest.best)
        return 0;
    rewrite->rule = contest.best->form[FORM_RULE];
    rewrite->dead_store = contest.best->dead_store;
    rewrite->value = build_replacement(host, contest.best);
    return 1;
}

int foldry_rewrite(const uint32_t *tables, const FoldryHost *host, FoldryValue root,
                   FoldryRewrite *rewrite) {
    return apply_first(tables, KIND_FOLD | KIND_ON_MEMORY, host, root, rewrite);
}

int foldry_rewrite_memory(const uint32_t *tables, const FoldryHost *host, FoldryValue root,
                          FoldryRewrite *rewrite) {
    return apply_first(tables, KIND_ON_MEMORY, host, root, rewrite);
}

int foldry_tables_are_readable(const uint32_t *tables) {
    return tables[HEADER_MAGIC] == TABLES_MAGIC && tables[HEADER_VERSION] == TABLES_VERSION;
}

uint32_t foldry_name_count(const uint32_t *tables, FoldryNames names) {
    return tables[tables[HEADER_NAMES + names]];
}

size_t foldry_name(const uint32_t *tables, FoldryNames names, uint32_t index, char *buffer,
                   size_t size) {
    const uint32_t *name = tables + tables[tables[HEADER_NAMES + names] + 1 + index];
    size_t copied = 0;
    for (; copied < name[0] && copied + 1 < size; copied++)
        buffer[copied] = (char)byte_at(name + 1, copied);
    if (size > 0)
        buffer[copied] = '\0';
    return name[0];
}
