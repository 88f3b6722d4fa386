/* The search for a cover changes one node's choice at a time, so it needs a good start. It tries
 * two: each node's alternative of least flow, and the cover that the back end would come to by
 * itself, which has only native alternatives. The second is also what a gain is measured against.
 */
#include "cover.h"

#include "cost.h"
#include "order.h"

enum { ROUNDS = 2, STEPS_PER_NODE = 256, LEAST_GAIN = TURN / 2 };
/* In a loop, a gain of less than one part in so many is lost in the luck of the schedule. */
enum { LUCK = 10, LOOP_TURNS = 4 * TURN, SURE_GAIN = 4 * TURN };
/* A sum that goes around the loop may wait about this long for its own last value. */
enum { ACCUMULATOR_WAIT = 8 * TURN };

typedef struct {
    Dag *dag;
    int64_t busy[UNIT_KINDS]; /* the first counts the turns of all */
    int64_t steps_left;
    int64_t least_turns;
    int is_native;   /* whether to choose only as the back end would */
    int keeps_order; /* whether to charge as if no lanes stayed dealt */
} Cover;

static void charge(Cover *cover, uint32_t unit, int64_t cost) {
    cover->busy[0] += cost;
    if (unit > 0)
        cover->busy[unit] += cost;
}

/* Mostly the time that the busiest kind of unit takes, in turns of them all. */
static int64_t score(const Cover *cover) {
    const uint32_t *units = cover->dag->costs + COSTS_UNITS;
    int64_t longest = cover->busy[0];
    for (uint32_t unit = 1; unit < UNIT_KINDS && byte_at(units, unit) > 0; unit++) {
        const int64_t time = cover->busy[unit] * quotient(byte_at(units, 0), byte_at(units, unit));
        longest = time > longest ? time : longest;
    }
    const int64_t turns = longest - (longest - cover->busy[0]) / 4;
    return turns > cover->least_turns ? turns : cover->least_turns;
}

/* A mask is resized once for each width in which it is read. */
static void charge_resizing(Cover *cover, NodeId id, int sign) {
    const Node *node = &cover->dag->nodes[id];
    const Node *chosen = &cover->dag->nodes[chosen_for(cover->dag, id)];
    for (uint32_t width = 0; width < MASK_WIDTHS && !(chosen->traits & FOLDRY_TRAIT_INVARIANT);
         width++)
        if (node->mask_users[width] > 0)
            charge(cover, 0,
                   sign * (int64_t)mask_resizing_cost(cover->dag, node->shape.type.lanes,
                                                      chosen->mask_bits, 8U << width));
}

/* Adds or takes away one user. Returns whether that is the first or the last. */
static int count_user(Cover *cover, NodeId id, const Node *user, int sign) {
    Node *node = &cover->dag->nodes[id];
    if (is_mask(node->shape.type)) {
        charge_resizing(cover, id, -1);
        node->mask_users[width_class(mask_bits_wanted(cover->dag, user, node->shape.type))] +=
            (uint32_t)sign;
        charge_resizing(cover, id, 1);
    }
    node->users += (uint32_t)sign;
    return node->users == (sign > 0);
}

/* Adds an alternative to the cover, with all that it needs, or takes it away. */
static void count_choice(Cover *cover, NodeId chosen, int sign) {
    Dag *dag = cover->dag;
    uint32_t depth = 0;
    dag->stack[depth++] = chosen;
    while (depth > 0) {
        Node *body = &dag->nodes[dag->nodes[dag->stack[--depth]].body];
        cover->steps_left--;
        body->choosers += (uint32_t)sign;
        if (body->choosers != (sign > 0))
            continue;
        charge(cover, body->unit, sign * (int64_t)body->cost);
        charge(cover, 0,
               sign * (int64_t)(body->side_cost +
                                (cover->keeps_order ? order_keeping_cost(dag, body) : 0)));
        for (uint32_t i = 0; i < body->arity; i++)
            if (count_user(cover, body->shape.operands[i], body, sign))
                dag->stack[depth++] = chosen_for(dag, body->shape.operands[i]);
    }
}

static int64_t count_all(Cover *cover) {
    Dag *dag = cover->dag;
    for (uint32_t unit = 0; unit < UNIT_KINDS; unit++)
        cover->busy[unit] = 0;
    for (uint32_t i = 0; i < dag->closed_count; i++) {
        Node *node = &dag->nodes[dag->order[i]];
        node->users = node->choosers = 0;
        node->mask_users[0] = node->mask_users[1] = node->mask_users[2] = node->mask_users[3] = 0;
        if (is_mask(node->shape.type))
            node_price(dag, node);
    }
    for (const Import *import = dag->imports; import < dag->imports + dag->import_count; import++)
        if (import->other_uses > 0 && count_user(cover, import->node, NULL, 1))
            count_choice(cover, chosen_for(dag, import->node), 1);
    return score(cover);
}

/* The new goes in before the old goes out, so that what they share is not walked. */
static void change_choice(Cover *cover, NodeId id, uint32_t choice) {
    Node *node = &cover->dag->nodes[id];
    const NodeId old = chosen_for(cover->dag, id);
    if (is_mask(node->shape.type))
        charge_resizing(cover, id, -1);
    node->choice = (uint8_t)choice;
    if (is_mask(node->shape.type))
        charge_resizing(cover, id, 1);
    count_choice(cover, chosen_for(cover->dag, id), 1);
    count_choice(cover, old, -1);
}

/* The back end sees through nothing that is split. */
static int may_be_chosen(const Cover *cover, NodeId id, uint32_t index) {
    const Node *node = &cover->dag->nodes[alternative_at(cover->dag, id, index)->node];
    const int is_foreign = node->is_foreign || (index > 0 && cover->dag->block->splits_vectors);
    return !node->is_beaten && node->cost < UNBUILDABLE && !(cover->is_native && is_foreign);
}

static void improve_node(Cover *cover, NodeId id) {
    const Node *node = &cover->dag->nodes[id];
    const uint32_t first = node->choice;
    uint32_t best = first;
    int64_t least = score(cover);
    for (uint32_t i = 0; i < node->alternative_count; i++) {
        if (i == first || !may_be_chosen(cover, id, i))
            continue;
        change_choice(cover, id, i);
        if (score(cover) < least) {
            least = score(cover);
            best = i;
        }
    }
    if (node->choice != best)
        change_choice(cover, id, best);
}

static int64_t improve(Cover *cover) {
    const Dag *dag = cover->dag;
    int64_t current = count_all(cover);
    cover->steps_left = (int64_t)dag->closed_count * STEPS_PER_NODE;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        for (uint32_t i = dag->closed_count; i-- > 0 && cover->steps_left > 0;)
            if (dag->nodes[dag->order[i]].users > 0 &&
                dag->nodes[dag->order[i]].alternative_count > 1)
                improve_node(cover, dag->order[i]);
        if (score(cover) == current)
            break;
        const int64_t before = current;
        current = count_all(cover);
        if (current >= before)
            break;
    }
    return current;
}

/* Returns whether a fold has beaten any of the block's own nodes. Each that none has beaten takes
 * the native alternative of least flow. */
static int choose_natively(const Cover *cover) {
    Dag *dag = cover->dag;
    int is_folded = 0;
    for (uint32_t i = 0; i < dag->closed_count; i++) {
        const NodeId id = dag->order[i];
        Node *node = &dag->nodes[id];
        is_folded |= node->origin && node->is_beaten;
        uint32_t least = UINT32_MAX;
        for (uint32_t k = 0; k < node->alternative_count; k++) {
            const uint32_t flow = may_be_chosen(cover, id, k)
                                      ? flow_through(dag, alternative_at(dag, id, k)->node)
                                      : UINT32_MAX;
            node->choice = flow < least ? (uint8_t)k : node->choice;
            least = flow < least ? flow : least;
        }
        node->flow = quotient(flow_through(dag, chosen_for(dag, id)), node->fanout);
    }
    return is_folded;
}

static void keep_choices(Dag *dag) {
    for (uint32_t i = 0; i < dag->closed_count; i++)
        dag->nodes[dag->order[i]].best_choice = dag->nodes[dag->order[i]].choice;
}

static int64_t restore_choices(Cover *cover) {
    const Dag *dag = cover->dag;
    for (uint32_t i = 0; i < dag->closed_count; i++)
        dag->nodes[dag->order[i]].choice = dag->nodes[dag->order[i]].best_choice;
    return count_all(cover);
}

/* Of the cover at hand, with its changes of order. Scalable lanes can be widened in their places
 * too, so a cover that deals less may be cheaper than one that was chosen without regard to that.
 */
static int64_t settle_orders(Cover *cover, int64_t cost) {
    Dag *dag = cover->dag;
    const uint32_t most = may_deal(dag) ? ORDERS - 1 : 0;
    const uint32_t changes = order_block(dag, most);
    if (!dag->block->is_scalable || changes == 0)
        return cost + changes;
    keep_choices(dag);
    cover->keeps_order = 1;
    improve(cover);
    cover->keeps_order = 0;
    int64_t other = count_all(cover);
    other += order_block(dag, most);
    if (other < cost + changes)
        return other;
    cost = restore_choices(cover);
    return cost + order_block(dag, most);
}

int cover_block(Dag *dag, int64_t *cost) {
    Cover cover;
    cover.dag = dag;
    cover.steps_left = cover.least_turns = 0;
    for (const Import *import = dag->imports; import < dag->imports + dag->import_count; import++)
        if (import->accumulator != NO_ID)
            cover.least_turns = ACCUMULATOR_WAIT;
    cover.is_native = cover.keeps_order = 0;
    const int64_t from_flows = improve(&cover);
    keep_choices(dag);
    cover.is_native = 1;
    const int is_folded = choose_natively(&cover);
    int64_t native = improve(&cover);
    native += order_block(dag, 0);
    cover.is_native = 0;
    int64_t least = improve(&cover);
    if (from_flows < least)
        least = restore_choices(&cover);
    const int64_t gain = native - settle_orders(&cover, least);
    const int is_clear =
        is_folded ||
        (gain >= LEAST_GAIN &&
         (!dag->block->is_in_loop || gain * LUCK >= native + LOOP_TURNS || gain >= SURE_GAIN));
    *cost = is_clear ? native - gain : native;
    return is_clear;
}
