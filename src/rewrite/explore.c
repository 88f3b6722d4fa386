#include "explore.h"

#include "casts.h"
#include "cost.h"
#include "lanes.h"
#include "match.h"
#include "order.h"
#include "sets.h"
#include "simplify.h"
#include "sums.h"

enum {
    MAX_DEPTH = 64,
    MAX_OFFERS = 16, /* for one node */
    MAX_ALTERNATIVES = 10,
    MAX_HALVINGS = 2
};

/* What the rules and laws make of one node. */
typedef struct {
    NodeId nodes[MAX_OFFERS];
    uint32_t rules[MAX_OFFERS];
    uint32_t count;
    /* The first fold in the tables that pays was measured against the back end, and
     * so may beat the node as it stands whatever the costs say. */
    uint32_t fold_rank; /* or UINT32_MAX */
    int fold_merges;
    NodeId folded;
    uint32_t fold_rule;
} Offers;

typedef struct {
    Dag *dag;
    FoldryHost graph; /* shows the matcher the graph, and asks the real host all else */
    Matcher matcher;
    Binding binding;
    Offers *offers;
    int has_choices; /* that the back end would not have */
} Explorer;

/* ---- The graph as a host */

static void inspect_node(void *context, FoldryValue id, FoldryView *view) {
    const Dag *dag = ((const Explorer *)context)->dag;
    const Node *node = &dag->nodes[id];
    const int is_hidden = (node->shape.opcode == FOLDRY_OP_INTERLEAVE && node->arity != 2) ||
                          (node->arity > 0 && node->traits & FOLDRY_TRAIT_INVARIANT);
    view->opcode = is_hidden ? (uint32_t)FOLDRY_OP_OPAQUE : node->shape.opcode;
    view->flags = node->shape.flags;
    view->type = node->shape.type;
    view->use_count = node->fanout;
    view->traits = node->traits | (dag->block->is_scalable ? (uint32_t)FOLDRY_TRAIT_SCALABLE : 0);
    view->constant = node->shape.detail;
    for (uint32_t i = 0; i < FOLDRY_MAX_OPERANDS; i++)
        view->operands[i] = node->shape.operands[i];
}

static FoldryValue next_alternative(void *context, FoldryValue id, uint32_t index) {
    const Dag *dag = ((const Explorer *)context)->dag;
    return index < dag->nodes[id].alternative_count ? alternative_at(dag, (NodeId)id, index)->node
                                                    : NO_ID;
}

/* Few rules have facts on scalars, so the host is asked about those only now. */
static void know_node(void *context, FoldryValue id, FoldryKnown *known) {
    const Dag *dag = ((const Explorer *)context)->dag;
    const Node *node = &dag->nodes[id];
    *known = node->range;
    if (node->shape.type.lanes == 0 && node->origin && dag->host->know)
        dag->host->know(dag->host->context, node->origin, known);
}

static int host_can_build(void *context, const FoldryInstruction *instruction) {
    const Dag *dag = ((const Explorer *)context)->dag;
    FoldryInstruction asked;
    instruction_start(&asked, instruction->opcode, instruction->type);
    asked.flags = instruction->flags;
    asked.rule_type = instruction->rule_type;
    for (; asked.operand_count < instruction->operand_count; asked.operand_count++)
        asked.operands[asked.operand_count] =
            dag->nodes[instruction->operands[asked.operand_count]].origin;
    return dag->host->can_build(dag->host->context, &asked);
}

static int host_allows(void *context, uint32_t rule) {
    const FoldryHost *host = ((const Explorer *)context)->dag->host;
    return !host->allows || host->allows(host->context, rule);
}

/* ---- Replacements */

/* The code that matched at a place, with only the flags that the rule was proved for. */
static NodeId restate(Explorer *explorer, uint32_t index) {
    const Place *place = &explorer->matcher.places[index];
    const uint32_t pattern = explorer->binding.patterns[index];
    const Node *node = &explorer->dag->nodes[place->shown];
    if (node_role(pattern) != ROLE_REUSED || node->arity == 0)
        return (NodeId)place->shown;
    Shape shape = node->shape;
    shape.flags = (uint16_t)node_flags(pattern);
    for (uint32_t i = 0; i < node->arity; i++)
        shape.operands[i] = restate(explorer, place->first_operand + i);
    return dag_add(explorer->dag, &shape, node->arity);
}

static NodeId instantiate(Explorer *explorer, uint32_t index) {
    const Binding *binding = &explorer->binding;
    const BoundNode *node = &binding->nodes[index];
    const NodeRole role = node_role(node->word);
    if (is_variable(role))
        return (NodeId)node->value;
    if (is_constant(role))
        return dag_constant(explorer->dag, node->type, node->constant);
    if (role == ROLE_REUSED)
        return restate(explorer, node->place);
    Shape shape;
    shape_start(&shape, node_opcode(node->word), node->type);
    shape.flags = (uint16_t)node_flags(node->word);
    if (shape.opcode >= FOLDRY_OP_MACHINE)
        shape.detail =
            type_detail(binding->rule_type) |
            (uint64_t)(binding->t.lanes ? quotient(binding->t.lanes + binding->rule_type.lanes - 1U,
                                                   binding->rule_type.lanes)
                                        : 1)
                << 32;
    for (uint32_t i = 0; i < node->arity; i++) {
        shape.operands[i] = instantiate(explorer, node_operand(node, i));
        if (shape.operands[i] == NO_ID)
            return NO_ID;
    }
    return simplified(explorer->dag, &shape, node->arity);
}

static void offer(Offers *offers, NodeId node, uint32_t rule) {
    for (uint32_t i = 0; i < offers->count; i++)
        if (offers->nodes[i] == node)
            return;
    if (node == NO_ID || offers->count == MAX_OFFERS)
        return;
    offers->nodes[offers->count] = node;
    offers->rules[offers->count++] = rule;
}

/* In a loop constants are free, so costs know better, if the tables have rules that go by them. */
static int takes_folds_as_measured(const Dag *dag) {
    return !dag->block->is_in_loop || !has_laws(dag);
}

/* Whether the fold has matched just what it was measured on. */
static int is_as_measured(const Explorer *explorer) {
    const Binding *binding = &explorer->binding;
    if (!takes_folds_as_measured(explorer->dag) || !(binding->sieve & KIND_FOLD) ||
        binding->rule_type.lanes != binding->t.lanes)
        return 0;
    for (uint32_t i = 0; i < binding->place_count; i++) {
        const Place *place = &explorer->matcher.places[i];
        if (place->shown != place->value && place->view.opcode != FOLDRY_OP_MEMBER)
            return 0;
    }
    return matcher_pays(&explorer->matcher);
}

static int host_selects(const Dag *dag, const Shape *shape) {
    FoldryInstruction instruction;
    if (shape->opcode < FOLDRY_OP_MACHINE || !dag->block->selects)
        return 1;
    instruction_start(&instruction, shape->opcode, shape->type);
    instruction.rule_type = rule_type_of(shape);
    return dag->block->selects(dag->host->context, &instruction);
}

/* Of the nodes from `first` on. Even for a native rule, the back end narrows no value. */
static void mark_foreign(Dag *dag, NodeId first, int is_native) {
    for (NodeId id = first; id < dag->node_count; id++) {
        Node *node = &dag->nodes[id];
        node->is_foreign |=
            node->arity > 0 && (!is_native || node->shape.opcode == FOLDRY_OP_TRUNC ||
                                !host_selects(dag, &node->shape));
        for (uint32_t i = 0; i < node->arity; i++)
            node->is_foreign |= dag->nodes[node->shape.operands[i]].is_foreign;
    }
}

static int matched_natively(const Explorer *explorer) {
    const FoldryBlock *block = explorer->dag->block;
    int is_native = explorer->binding.sieve & KIND_NATIVE && (block->selects || !block->cost);
    for (uint32_t i = 0; i < explorer->binding.place_count; i++)
        is_native &= !explorer->dag->nodes[explorer->matcher.places[i].shown].is_foreign;
    return is_native;
}

static void take_match(Matcher *matcher, void *context) {
    Explorer *explorer = (Explorer *)context;
    Offers *offers = explorer->offers;
    const Binding *binding = matcher->binding;
    const int is_measured = is_as_measured(explorer);
    if (is_measured && matcher->places[0].view.opcode >= FOLDRY_OP_MACHINE)
        return; /* Those that a fold has built were measured as they are. */
    if (is_measured && offers->fold_rank <= binding->rank)
        return;
    const NodeId first_new = explorer->dag->node_count;
    const NodeId replacement = instantiate(explorer, binding->replacement);
    mark_foreign(explorer->dag, first_new, matched_natively(explorer));
    for (NodeId id = first_new; id < explorer->dag->node_count; id++)
        if (explorer->dag->nodes[id].arity > 0 && !is_cast(shape_of(explorer->dag, id)->opcode))
            explorer->dag->nodes[id].made_by = binding->rule;
    if (is_measured) {
        offers->fold_rank = binding->rank;
        offers->fold_merges = (binding->sieve & SIEVE_MERGES) != 0;
        offers->folded = replacement;
        offers->fold_rule = binding->rule;
    } else {
        offer(offers, replacement, binding->rule);
    }
}

/* ---- Laws */

static void offer_by_law(Explorer *explorer, NodeId id, NodeId other, Law law) {
    if (other != NO_ID && other != id && law_is_on(explorer->dag, law))
        offer(explorer->offers, other, explorer->dag->tables[HEADER_LAWS] + law);
}

static void offer_casts(Explorer *explorer, NodeId id) {
    Dag *dag = explorer->dag;
    const Shape *cast = shape_of(dag, id);
    const NodeId operand = cast->operands[0];
    if (is_mask(shape_of(dag, operand)->type) && cast->type.bits > 8 && cast->type.bits % 16 == 0)
        offer_by_law(explorer, id,
                     cast_node(dag, cast->opcode,
                               cast_node(dag, cast->opcode, operand, cast->type.bits / 2U),
                               cast->type.bits),
                     LAW_CASTS);
    for (uint32_t i = 0; i < dag->nodes[operand].alternative_count; i++) {
        const NodeId form = alternative_at(dag, operand, i)->node;
        const Shape *inner = shape_of(dag, form);
        if (inner->opcode == FOLDRY_OP_CONCAT ||
            (inner->opcode == FOLDRY_OP_INTERLEAVE && cast->opcode == FOLDRY_OP_TRUNC)) {
            Shape parts = *inner;
            parts.type = cast->type;
            for (uint32_t k = 0; k < dag->nodes[form].arity; k++)
                parts.operands[k] =
                    cast_node(dag, cast->opcode, inner->operands[k], cast->type.bits);
            offer_by_law(explorer, id, dag_add(dag, &parts, dag->nodes[form].arity), LAW_LANES);
        } else if (i == 0 || (is_cast(inner->opcode) && (cast->opcode == FOLDRY_OP_TRUNC) !=
                                                            (inner->opcode == FOLDRY_OP_TRUNC))) {
            const NodeId other = cast_node(dag, cast->opcode, form, cast->type.bits);
            if (dag->nodes[other].body != dag->nodes[id].body)
                offer_by_law(explorer, id, other, LAW_CASTS);
        }
    }
}

/* A mask that is too wide for its user is narrowed as lanes, which may then be dealt. */
static NodeId with_narrowed_mask(Dag *dag, NodeId id) {
    Shape shape = *shape_of(dag, id);
    const NodeId mask = shape.operands[0];
    const FoldryType type = shape.type;
    if (!may_deal(dag) || dag->block->is_scalable || is_mask(type) ||
        !is_mask(shape_of(dag, mask)->type) ||
        (shape.opcode != FOLDRY_OP_SELECT && !is_cast(shape.opcode)) ||
        dag->nodes[mask].mask_bits <= type.bits)
        return NO_ID;
    NodeId lanes = dag_operation(dag, FOLDRY_OP_SEXT,
                                 make_type(dag->nodes[mask].mask_bits, type.lanes), mask, NO_ID);
    for (uint32_t bits = dag->nodes[mask].mask_bits / 2U; bits >= type.bits; bits /= 2)
        lanes = dag_operation(dag, FOLDRY_OP_TRUNC, make_type(bits, type.lanes), lanes, NO_ID);
    if (shape.opcode == FOLDRY_OP_SEXT)
        return lanes;
    shape.operands[0] = dag_operation(dag, FOLDRY_OP_EQ, make_type(1, type.lanes), lanes,
                                      dag_constant(dag, type, UINT64_MAX));
    return dag_add(dag, &shape, dag->nodes[id].arity);
}

static void offer_laws(Explorer *explorer, NodeId id, NodeId accumulator) {
    Dag *dag = explorer->dag;
    const Node *node = &dag->nodes[id];
    const FoldryType type = node->shape.type;
    NodeId first_new = dag->node_count;
    if (is_cast(node->shape.opcode))
        offer_casts(explorer, id);
    const int adds = type.bits > 1 && is_sum(dag, id);
    if (adds && node->is_imported && !node->feeds_one_sum)
        offer_by_law(explorer, id, sum_regrouped(dag, id), LAW_SUMS);
    mark_foreign(dag, first_new, !node->is_foreign);
    /* Joined registers are the same code, seen whole. */
    if (node->shape.opcode == FOLDRY_OP_CONCAT && dag->block->keeps_to_registers)
        offer_by_law(explorer, id, concat_joined(dag, id), LAW_LANES);
    first_new = dag->node_count;
    offer_by_law(explorer, id, lanes_alternative(dag, id), LAW_LANES);
    offer_by_law(explorer, id, with_narrowed_mask(dag, id), LAW_CASTS);
    for (uint32_t halvings = 1; adds && accumulator != NO_ID && halvings <= MAX_HALVINGS;
         halvings++)
        if (divides(1U << halvings, type.lanes) &&
            !is_too_short(dag, (uint32_t)type.lanes >> halvings, type.bits))
            offer_by_law(explorer, id, sum_in_fewer_lanes(dag, id, accumulator, halvings),
                         LAW_ACCUMULATORS);
    mark_foreign(dag, first_new, is_slice(node->shape.opcode) && slice_of(&node->shape).step == 1);
}

/* ---- Closing a node */

/* When the list is full, the dearest gives way, but none of the first `kept`. */
static void add_alternative(Dag *dag, Node *node, uint32_t *flows, uint32_t kept, NodeId other,
                            NodeId via, uint32_t rule) {
    Alternative *list = &dag->alternatives[node->first_alternative];
    uint32_t at = node->alternative_count;
    for (uint32_t i = 0; i < node->alternative_count; i++)
        if (list[i].node == other)
            return;
    const uint32_t flow = flow_through(dag, other);
    if (at == MAX_ALTERNATIVES) {
        at--;
        for (uint32_t i = kept; i < MAX_ALTERNATIVES; i++)
            at = flows[i] > flows[at] ? i : at;
        if (flows[at] <= flow)
            return;
    } else {
        node->alternative_count++;
    }
    list[at].node = other;
    list[at].via = via;
    list[at].rule = rule;
    flows[at] = flow;
}

static void close_node(Dag *dag, NodeId id, const Offers *offers) {
    Node *node = &dag->nodes[id];
    uint32_t flows[MAX_ALTERNATIVES];
    for (uint32_t i = 0; i < MAX_ALTERNATIVES; i++)
        flows[i] = UINT32_MAX;
    node->first_alternative = dag->alternative_count;
    dag->alternatives[node->first_alternative].node = id;
    flows[node->alternative_count++] = flow_through(dag, id);
    for (uint32_t i = 0; i < offers->count; i++)
        add_alternative(dag, node, flows, 1, offers->nodes[i], offers->nodes[i], offers->rules[i]);
    const uint32_t kept = node->alternative_count < MAX_ALTERNATIVES / 2 ? node->alternative_count
                                                                         : MAX_ALTERNATIVES / 2;
    for (uint32_t i = 0; i < offers->count; i++)
        for (uint32_t k = 1; k < dag->nodes[offers->nodes[i]].alternative_count; k++)
            add_alternative(dag, node, flows, kept, alternative_at(dag, offers->nodes[i], k)->node,
                            offers->nodes[i], offers->rules[i]);
    for (uint32_t i = 1; i < node->alternative_count; i++)
        node->choice = flows[i] < flows[node->choice] ? (uint8_t)i : node->choice;
    node->flow = quotient(flows[node->choice], node->fanout);
    node->state = NODE_CLOSED;
    dag->alternative_count += node->alternative_count;
    dag->order[dag->closed_count++] = id;
}

/* ---- Exploring */

static int explore(Explorer *explorer, NodeId id, NodeId accumulator, uint32_t depth);

static int can_be_built(const Dag *dag, NodeId id) {
    return dag->nodes[id].flow * dag->nodes[id].fanout < UNBUILDABLE / 2;
}

/* A user of two compares that have been merged goes on from the one, as foldry_rewrite does. */
static int take_merged_condition(Dag *dag, NodeId id, Offers *offers) {
    Shape shape = *shape_of(dag, id);
    const Node *condition = &dag->nodes[shape.operands[0]];
    if (!may_consume_condition(shape.opcode, shape.type) || !condition->is_merged ||
        condition->alternative_count < 2)
        return 0;
    const Alternative *merged = alternative_at(dag, shape.operands[0], 1);
    const NodeId first_new = dag->node_count;
    shape.operands[0] = merged->via;
    offers->folded = simplified(dag, &shape, dag->nodes[id].arity);
    offers->fold_rule = merged->rule;
    mark_foreign(dag, first_new, 0);
    return 1;
}

static void gather_offers(Explorer *explorer, NodeId id, NodeId accumulator, uint32_t depth,
                          Offers *offers) {
    Dag *dag = explorer->dag;
    Offers found;
    found.count = 0;
    found.fold_rank = UINT32_MAX;
    found.fold_merges = 0;
    found.folded = NO_ID;
    explorer->offers = &found;
    if (!take_merged_condition(dag, id, &found))
        matcher_run(&explorer->matcher, id);
    if (has_laws(dag) && shape_of(dag, id)->type.lanes)
        offer_laws(explorer, id, accumulator);
    explorer->offers = NULL;
    /* One compare is cheaper than any test of a set. */
    const int merges = found.fold_merges;
    const NodeId set =
        has_sets(dag) && dag->nodes[id].origin && !merges ? set_tested_by(dag, id) : NO_ID;
    const int has_set = set != NO_ID && explore(explorer, set, NO_ID, depth + 1);
    if (has_set)
        offer(offers, set, NO_RULE);
    if (has_set && takes_folds_as_measured(dag) && can_be_built(dag, set)) {
        dag->nodes[id].is_beaten = 1;
    } else if (found.folded != NO_ID && explore(explorer, found.folded, NO_ID, depth + 1)) {
        offer(offers, found.folded, found.fold_rule);
        dag->nodes[id].is_beaten = 1;
        dag->nodes[id].is_merged = offers->count == 1 && merges;
    }
    for (uint32_t i = 0; i < found.count && !dag->nodes[id].is_beaten; i++)
        if (explore(explorer, found.nodes[i], NO_ID, depth + 1))
            offer(offers, found.nodes[i], found.rules[i]);
}

/* Returns 0 if the node reads one that is being explored. */
static int explore(Explorer *explorer, NodeId id, NodeId accumulator, uint32_t depth) {
    Dag *dag = explorer->dag;
    Node *node = &dag->nodes[id];
    if (node->state != NODE_NEW)
        return node->state == NODE_CLOSED;
    if (depth > 2 * MAX_DEPTH)
        return 0;
    node->state = NODE_OPEN;
    for (uint32_t i = 0; i < node->arity; i++) {
        if (!explore(explorer, node->shape.operands[i], NO_ID, depth + 1)) {
            node->state = NODE_NEW;
            return 0;
        }
    }
    node_price(dag, node);
    Offers offers;
    offers.count = 0;
    /* Each node that is not closed may yet need one entry, and each that is open a whole list. */
    const uint32_t room = dag->alternative_capacity - dag->alternative_count -
                          (dag->node_capacity - dag->closed_count);
    if (node->arity > 0 && !(node->traits & (FOLDRY_TRAIT_INVARIANT | FOLDRY_TRAIT_CARRIED)) &&
        (!node->origin || node->position > 0) && depth < MAX_DEPTH &&
        room > (MAX_DEPTH + 1) * MAX_ALTERNATIVES)
        gather_offers(explorer, id, accumulator, depth, &offers);
    close_node(dag, id, &offers);
    for (uint32_t i = 1; i < node->alternative_count; i++)
        explorer->has_choices |=
            node->is_beaten | dag->nodes[alternative_at(dag, id, i)->node].is_foreign;
    return 1;
}

int explore_block(Dag *dag) {
    Explorer explorer;
    explorer.dag = dag;
    explorer.has_choices = 0;
    explorer.graph.context = &explorer;
    explorer.graph.inspect = inspect_node;
    explorer.graph.can_build = host_can_build;
    explorer.graph.allows = host_allows;
    explorer.graph.know = know_node;
    explorer.matcher.tables = dag->tables;
    explorer.matcher.host = &explorer.graph;
    explorer.matcher.kinds = KIND_FOLD | KIND_BY_COST | KIND_NATIVE;
    explorer.matcher.alternative = next_alternative;
    explorer.matcher.pads = dag->block->splits_vectors;
    explorer.matcher.found = take_match;
    explorer.matcher.context = &explorer;
    explorer.matcher.rank_limit = UINT32_MAX;
    explorer.matcher.binding = &explorer.binding;
    for (const Import *import = dag->imports; import < dag->imports + dag->import_count; import++)
        if (!explore(&explorer, import->node, import->accumulator, 0))
            return 0;
    return explorer.has_choices || (may_deal(dag) && dag->block->splits_vectors);
}
