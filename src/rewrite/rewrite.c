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
    matcher->rank_limit = contest->best->rank;
    matcher->binding = &contest->bindings[contest->best == contest->bindings];
}

/* Constants are made anew, so that they hold just what the rule proved. */
static FoldryValue value_of(const FoldryHost *host, const BoundNode *node) {
    return is_constant(node_role(node->word))
               ? host->constant(host->context, node->type, node->constant)
               : node->value;
}

static FoldryValue build_replacement(const FoldryHost *host, Binding *binding) {
    for (uint32_t i = 0; i < binding->place_count; i++)
        if (node_role(binding->patterns[i]) == ROLE_REUSED)
            host->keep_flags(host->context, binding->place_values[i],
                             node_flags(binding->patterns[i]));
    for (uint32_t i = 1; i < binding->node_count; i++) {
        BoundNode *node = &binding->nodes[i];
        if (node_role(node->word) != ROLE_BUILT)
            continue;
        FoldryInstruction instruction;
        binding_describe(binding, node, &instruction);
        for (uint32_t k = 0; k < node->arity; k++)
            instruction.operands[k] = value_of(host, &binding->nodes[node_operand(node, k)]);
        node->value = host->build(host->context, &instruction);
    }
    return value_of(host, &binding->nodes[binding->replacement]);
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
    matcher.rank_limit = UINT32_MAX;
    matcher.binding = contest.bindings;
    matcher_run(&matcher, root);
    if (!contest.best)
        return 0;
    rewrite->rule = contest.best->rule;
    rewrite->dead_store = contest.best->dead_store;
    rewrite->value = build_replacement(host, contest.best);
    return 1;
}

/* The two compares of `sext (or (eq a, b), (sgt a, b))` are merged first. A rule for the root would
 * take them for any two. */
static int merge_condition(const uint32_t *tables, const FoldryHost *host, FoldryValue root,
                           FoldryRewrite *rewrite) {
    FoldryView user;
    FoldryView condition;
    view_inspect(host, root, &user);
    if (!may_consume_condition(user.opcode, user.type))
        return 0;
    view_inspect(host, user.operands[0], &condition);
    if (condition.type.bits != 1 || condition.use_count > 1 ||
        (condition.opcode != FOLDRY_OP_SELECT &&
         (condition.opcode < FOLDRY_OP_AND || condition.opcode > FOLDRY_OP_XOR)))
        return 0;
    FoldryInstruction again;
    instruction_start(&again, user.opcode, user.type);
    again.operand_count = user.opcode == FOLDRY_OP_SELECT ? 3 : 1;
    for (uint32_t i = 1; i < again.operand_count; i++)
        again.operands[i] = user.operands[i];
    if (!host->can_build(host->context, &again) ||
        !apply_first(tables, SIEVE_MERGES, host, user.operands[0], rewrite))
        return 0;
    again.operands[0] = rewrite->value;
    rewrite->value = host->build(host->context, &again);
    return 1;
}

int foldry_rewrite(const uint32_t *tables, const FoldryHost *host, FoldryValue root,
                   FoldryRewrite *rewrite) {
    return merge_condition(tables, host, root, rewrite) ||
           apply_first(tables, KIND_FOLD | KIND_ON_MEMORY, host, root, rewrite);
}

int foldry_rewrite_memory(const uint32_t *tables, const FoldryHost *host, FoldryValue root,
                          FoldryRewrite *rewrite) {
    return apply_first(tables, KIND_ON_MEMORY, host, root, rewrite);
}

int foldry_tables_are_readable(const uint32_t *tables) {
    return tables[HEADER_MAGIC] == TABLES_MAGIC && tables[HEADER_VERSION] == TABLES_VERSION &&
           !(tables[HEADER_FEATURES] & ~(uint32_t)FOLDRY_FEATURES);
}
