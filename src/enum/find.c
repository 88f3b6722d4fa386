// The search meets the bank in the middle. It peels instructions off the top of the program: it
// picks the last instruction and all its operands but the costliest, the hole, from the bank, and
// inverts the instruction to get the hole's goal. Once the hole is cheap enough to be in the bank,
// the bank is swept for it.
//
// That finds every tree. In any other program the first value used twice is itself a tree, so
// trying each term of the bank as a free leaf, and searching again, finds the rest. Where only the
// last two instructions use the value, it is quicker to pick those and sweep for the value.
#include "enum/find.h"

#include "base/parallel.h"
#include "enum/constants.h"
#include "enum/sweep.h"
#include "ir/copy.h"

enum {
    MIN_THREADED_COST = 4,
    EFFORT_SHARES = 8, // one last instruction may take only one of them
    REUSING_COST = 2,  // of two instructions that take one value
    MOST_BESIDE_PART = 4,
};

static const Cube ANYTHING[MAX_ROW_CHUNKS];

static void find(Finder *finder, const Goal *goal, uint32_t cost);
static void reuse_below(Finder *finder, const Goal *parent, uint32_t cost);

static bool is_condition(const Finder *finder, ClassId class) {
    const SpaceSpec *spec = &finder->bank->space->spec;
    return spec->classes[class].bits == 1 && class != spec->arm_class;
}

// A program that uses the newest shared value less than twice was tried without sharing it.
static bool can_share_twice(const Finder *finder, const Goal *goal, uint32_t hole_cost) {
    return !finder->bank->parent || goal->shared_uses > 0 || hole_cost > 1;
}

static int extra_leaves(const Finder *finder, uint32_t cost) {
    return (int)(cost * finder->extra_leaves / 2);
}

static void look_in_bank(Finder *finder, const Goal *goal, uint32_t cost) {
    for (const Bank *holder = finder->bank; holder && !finder->stopped; holder = holder->parent) {
        if (holder->parent || goal->spare_leaves > (int)cost)
            goal_look_in_shelf(finder, goal, &holder->shelves[goal->class][cost]);
        if (goal->shared_uses < 2)
            break;
    }
}

// Whether to go on with the goal as it is filled in: the finder has a claim to it, and it may be
// met.
static bool invert(Finder *finder, Goal *goal, Cube *cube) {
    if (!goal->is_claimed && goal->op->arity > 1) {
        if (!finder_claim(finder))
            return false;
        goal->is_claimed = true;
    }
    spend(finder, 1, INVERSION_EFFORT);
    const Goal *parent = goal->parent;
    goal->anchor = parent->anchor;
    goal->cube = ANYTHING;
    goal->is_open = true;
    if (parent->is_open && !goal->op->is_partial)
        return true;
    Stream streams[MAX_ARITY];
    fill_hole(goal, (Stream){0}, 1, streams);
    const Fit fit =
        operator_invert(goal->op, cube, parent->cube, streams, goal->hole, finder->chunks);
    if (fit == FIT_NEVER)
        return false;
    goal->cube = cube;
    goal->is_open = finder->kernels->is_open(cube, finder->chunks);
    if (fit == FIT_EXACT && parent->anchor == parent && goal->reuse == NO_OPERAND)
        goal->anchor = goal;
    return true;
}

static void descend(Finder *finder, const Goal *filled, uint32_t cost) {
    if (!can_share_twice(finder, filled, cost))
        return;
    Goal goal = *filled;
    Cube cube[MAX_ROW_CHUNKS];
    if (!invert(finder, &goal, cube))
        return;
    if (goal.term_cost > 0)
        reuse_below(finder, &goal, cost);
    else if (goal.anchor != &goal && finder->skims && cost > MAX(finder->bank->depth, 1))
        finder->report.is_complete = false;
    else
        find(finder, &goal, cost);
}

// Whether this constant makes the instruction a constant or a copy of its other operand, so that
// a cheaper program does the same.
static bool is_idle(const Finder *finder, const Goal *goal, uint8_t position, const Entry *entry) {
    if (entry->op || entry->operands[0] || !goal->op->is_plain)
        return false;
    const Step *step = &goal->op->steps[0];
    const uint64_t value = row_get(finder->kernels, entry_row(entry), 0);
    const bool is_ones = value == (uint64_t)bits_mask(step->widths.operand);
    switch (step->op) {
    case OP_SELECT:
        return position == 0;
    case OP_SUB:
        return value == 0 && position == 1;
    case OP_ADD:
    case OP_XOR:
    case OP_SHL:
    case OP_LSHR:
        return value == 0;
    case OP_ASHR:
        return value == 0 || (is_ones && position == 0);
    case OP_MUL:
    case OP_UDIV:
        return value == 0 || (value == 1 && (position == 1 || step->op == OP_MUL));
    case OP_AND:
    case OP_OR:
    case OP_UMIN:
    case OP_UMAX:
        return value == 0 || is_ones;
    default:
        return false;
    }
}

// Fills the operands from `position` on, but for the hole, with the terms that can still fit.
static void choose_operands(Finder *finder, const Goal *goal, Split split, uint8_t position) {
    while (position < goal->op->arity && (position == goal->hole || position == goal->reuse))
        position++;
    if (position >= goal->op->arity) {
        descend(finder, goal, split.costs[goal->hole]);
        return;
    }
    Stream streams[MAX_ARITY];
    fill_hole(goal, (Stream){0}, 1, streams);
    Cube cube[MAX_ROW_CHUNKS];
    const bool takes_any =
        goal->op->needs_sibling || (goal->parent->is_open && !goal->op->is_partial);
    if (!takes_any && operator_invert(goal->op, cube, goal->parent->cube, streams, position,
                                      finder->chunks) == FIT_NEVER)
        return;
    const uint8_t cost = split.costs[position];
    const bool is_last = position + 1 + (goal->hole > position) +
                             (goal->reuse != NO_OPERAND && goal->reuse > position) ==
                         goal->op->arity;
    uint32_t cost_to_come = split.costs[goal->hole];
    for (uint8_t i = position + 1; i < goal->op->arity; i++)
        cost_to_come += i == goal->hole ? 0 : split.costs[i];
    Goal next = *goal;
    for (const Bank *holder = finder->bank; holder; holder = holder->parent) {
        const Shelf *shelf = &holder->shelves[goal->op->operands[position]][cost];
        const int uses = holder != finder->bank ? 0 : cost > 1 ? 2 : 1;
        next.shared_uses = (uint8_t)MIN(goal->shared_uses + uses, 2);
        next.spare_leaves = (int8_t)MIN(
            goal->spare_leaves + (holder->parent ? extra_leaves(finder, cost) : -1 - cost),
            INT8_MAX);
        if ((is_last && !can_share_twice(finder, &next, split.costs[goal->hole])) ||
            next.spare_leaves + extra_leaves(finder, cost_to_come) < 0)
            break;
        spend(finder, shelf->count, shelf->count + (uint64_t)INVERSION_EFFORT);
        for (size_t at = 0; at < shelf->count && !finder->stopped; at++) {
            at += takes_any ? 0 : finder->kernels->scan(shelf->heads + at, shelf->count - at, cube);
            if (at == shelf->count)
                break;
            next.operands[position] = shelf_entry(holder, shelf, at);
            if (!is_idle(finder, goal, position, next.operands[position]))
                choose_operands(finder, &next, split, (uint8_t)(position + 1));
        }
    }
}

static Goal goal_under(const Goal *parent, const Operator *op, uint8_t hole) {
    return (Goal){.parent = parent,
                  .op = op,
                  .hole = hole,
                  .class = op->operands[hole],
                  .shared_uses = parent->shared_uses,
                  .spare_leaves =
                      (int8_t)MIN(parent->spare_leaves + op->arity - 1 - op->cost, INT8_MAX),
                  .is_claimed = parent->is_claimed,
                  .reuse = NO_OPERAND,
                  .reused_class = parent->reused_class,
                  .term_cost = parent->term_cost};
}

static void peel(Finder *finder, const Goal *parent, const Operator *op, Split split) {
    uint8_t hole = 0;
    for (uint8_t i = 1; i < op->arity; i++)
        if (split.costs[i] > split.costs[hole])
            hole = i;
    for (uint8_t i = 0; i < op->arity; i++) {
        if (i != hole && split.costs[i] > finder->bank->depth) {
            finder->report.is_complete = false;
            return;
        }
    }
    // Constants are solved only for the last instruction, or under one that merely passes a
    // condition on.
    if (finder->query->pass == PASS_CONSTANTS &&
        (parent->parent || !is_condition(finder, op->operands[hole]) ||
         split.costs[hole] + op->cost != finder->query->cost))
        return;
    const Goal goal = goal_under(parent, op, hole);
    choose_operands(finder, &goal, split, 0);
}

// ---- A value that the last two instructions take

static void reuse_at(Finder *finder, Goal goal, Split split) {
    const Space *space = finder->bank->space;
    const ClassId class = goal.op->operands[goal.reuse];
    goal.reused_class = class;
    goal.spare_leaves--;
    choose_operands(finder, &goal, split, 0);
    for (goal.via = space->operators; goal.via < space->operators + space->operator_count;
         goal.via++) {
        goal.reused_class = goal.via->operands[0];
        if (goal.via->cost == 0 && goal.via->arity == 1 && goal.via->result == class)
            choose_operands(finder, &goal, split, 0);
    }
}

// Whether a term of the one class is of the other, or a free instruction may make it so.
static bool may_lead_to(const Finder *finder, ClassId from, ClassId to) {
    return from == to ||
           (is_condition(finder, from) && !target_is_generic(finder->bank->space->spec.target));
}

// `cost` includes that of the value. The upper instruction takes it beside its hole, and the lower
// one in its hole. Their other operands are leaves.
static void reuse_below(Finder *finder, const Goal *parent, uint32_t cost) {
    const Space *space = finder->bank->space;
    const uint32_t left = cost - parent->term_cost;
    if (left == 0 && parent->class == parent->reused_class)
        look_in_bank(finder, parent, cost);
    if (left == 0 && target_is_generic(space->spec.target))
        return;
    const Operator *end = space->operators + space->operator_count;
    for (const Operator *op = space->operators; op < end && !finder->stopped; op++) {
        if (op->result != parent->class || op->cost > MIN(left, 1))
            continue;
        for (uint8_t hole = 0; hole < op->arity; hole++) {
            Goal goal = goal_under(parent, op, hole);
            Split split = {0};
            split.costs[hole] = (uint8_t)(cost - op->cost);
            if (hole == op->commutes_from + 1)
                continue;
            if (left < REUSING_COST || op->cost == 0) {
                if (left > op->cost || may_lead_to(finder, parent->reused_class, goal.class))
                    choose_operands(finder, &goal, split, 0);
                continue;
            }
            for (goal.reuse = 0; goal.reuse < op->arity; goal.reuse++)
                if (goal.reuse != hole)
                    reuse_at(finder, goal, split);
        }
    }
}

static void find_reusing(Finder *finder, const Goal *plain, uint32_t cost) {
    Goal goal = *plain;
    goal.anchor = plain->anchor == plain ? &goal : plain->anchor;
    if (cost <= REUSING_COST)
        return;
    goal.term_cost = (uint8_t)(cost - REUSING_COST);
    if (goal.term_cost <= finder->bank->depth)
        reuse_below(finder, &goal, cost);
    else
        finder->report.is_complete = false;
}

// ---- Constants

static void solve_constant(Finder *finder, const Goal *parent, const Operator *op, uint8_t hole,
                           const Shelf *others) {
    LooseEntry constant = {0};
    Goal goal = goal_under(parent, op, hole);
    goal.cube = ANYTHING;
    for (size_t i = 0; i < others->count && !finder->stopped; i++) {
        const Entry *other = goal.operands[1 - hole] = shelf_entry(finder->bank, others, i);
        uint64_t value = 0;
        spend(finder, 1, INVERSION_EFFORT);
        if (!constant_solve(finder->kernels, op, hole, entry_row(other), parent->cube,
                            finder->chunks, &value))
            continue;
        row_fill(finder->kernels, constant.row, finder->chunks, value);
        goal_try(finder, &goal, &constant.entry);
    }
}

static void solve_constants(Finder *finder, const Goal *goal, const Operator *op, uint32_t cost) {
    const uint32_t spent = op->cost + finder->bank->space->other_constant_cost;
    if (op->arity != 2 || op->wiring || cost < spent || cost - spent > finder->bank->depth)
        return;
    for (uint8_t hole = op->commutes_from == 0; hole < 2; hole++)
        if (!is_condition(finder, op->operands[hole]))
            solve_constant(finder, goal, op, hole,
                           &finder->bank->shelves[op->operands[1 - hole]][cost - spent]);
}

// A goal that is a constant needs no instruction at all.
static void try_constant(Finder *finder, const Goal *goal) {
    LooseEntry constant = {0};
    row_fill(finder->kernels, constant.row, finder->chunks,
             row_get(finder->kernels, &goal->cube->value, 0));
    goal_try(finder, goal, &constant.entry);
}

// ---- Trees

static void peel_all_ways(Finder *finder, const Goal *goal, const Operator *op, uint32_t cost) {
    if (finder->query->pass == PASS_CONSTANTS)
        solve_constants(finder, goal, op, cost);
    for (Split split = FIRST_SPLIT; split_next(&split, op, cost);)
        peel(finder, goal, op, split);
}

// So that an instruction with many operands does not starve those after it.
static void peel_within_share(Finder *finder, const Goal *goal, const Operator *op, uint32_t cost) {
    const FindQuery *query = finder->query;
    finder->effort_limit =
        MIN(query->effort, finder->report.effort + query->effort / EFFORT_SHARES);
    finder->next_check = 0;
    peel_all_ways(finder, goal, op, cost);
    finder->report.is_complete &= !finder->stopped;
    finder->stopped = finder->found->len >= query->wanted;
    finder->effort_limit = query->effort;
    finder->next_check = 0;
    spend(finder, 0, 0);
}

static void find(Finder *finder, const Goal *goal, uint32_t cost) {
    const Space *space = finder->bank->space;
    const bool solves = finder->query->pass == PASS_CONSTANTS;
    if (solves && !goal->parent && cost == 0)
        try_constant(finder, goal);
    if (finder->query->pass == PASS_REUSING && cost <= finder->bank->depth + REUSING_COST) {
        find_reusing(finder, goal, cost);
        return;
    }
    if (!solves && cost <= finder->bank->depth) {
        if (goal->is_claimed || finder_claim(finder))
            look_in_bank(finder, goal, cost);
        // The bank keeps one term for each row, but the caller may want a choice of programs.
        if (goal->parent || finder->query->wanted == 1)
            return;
    }
    const Operator *end = space->operators + space->operator_count;
    for (const Operator *op = space->operators; op < end && !finder->stopped; op++) {
        if (op->result != goal->class)
            continue;
        if (!goal->parent && !finder->bank->parent && finder->query->effort != UINT64_MAX)
            peel_within_share(finder, goal, op, cost);
        else
            peel_all_ways(finder, goal, op, cost);
    }
}

// ---- Shared values

// They are taken in one order only: by the age of their bank, then cost, class and index.
static uint64_t share_order(uint32_t age, uint32_t cost, ClassId class, uint32_t index) {
    return (uint64_t)age << 48 | (uint64_t)cost << 40 | (uint64_t)class << 32 | index;
}

// Makes it the finder's bank.
static void open_overlay(Finder *finder, uint32_t level, const Entry *shared, ClassId class,
                         uint32_t depth) {
    if (!finder->overlays[level])
        finder->overlays[level] = bank_new_overlay(finder->bank);
    Bank *overlay = finder->overlays[level];
    const uint64_t evaluated = overlay->evaluated;
    bank_share(overlay, shared, class, finder->query->pass == PASS_PARTS);
    bank_grow(overlay, MAX(depth, 1), finder->query->deadline);
    spend(finder, overlay->evaluated - evaluated,
          (overlay->evaluated - evaluated) * INVERSION_EFFORT);
    finder->report.is_complete &= !overlay->is_partial;
    finder->bank = overlay;
}

static void share_each(Finder *finder, Goal goal, uint32_t cost, uint32_t level, uint64_t after);

static int count_uses(const Entry *entry, const Entry *shared) {
    if (!entry->op)
        return entry->operands[0] == shared;
    int uses = 0;
    for (uint8_t i = 0; i < entry->op->arity; i++)
        uses += count_uses(entry->operands[i], shared);
    return uses;
}

// That the values shared so far still need, where those that came later do not use them.
static int uses_needed(const Finder *finder, uint32_t count) {
    int total = 0;
    for (uint32_t i = 0; i < count; i++) {
        int needed = 2;
        for (uint32_t later = i + 1; later < count; later++)
            needed -= count_uses(finder->shared[later], finder->shared[i]);
        total += MAX(needed, 0);
    }
    return total;
}

static void share_one(Finder *finder, Goal goal, const Entry *shared, ClassId class, uint32_t rest,
                      uint32_t level, uint64_t order) {
    const Bank *parent = finder->bank;
    const uint8_t extra = finder->extra_leaves;
    finder->shared[level] = shared;
    if (is_condition(finder, class) && extra > 0)
        finder->extra_leaves = 2;
    goal.anchor = &goal;
    if (!parent->space->spec.is_quick)
        goal.spare_leaves = (int8_t)((int)rest + 1 - uses_needed(finder, level + 1));
    if (goal.spare_leaves + extra_leaves(finder, rest) >= 0) {
        // Deep enough for the next shared value.
        open_overlay(finder, level, shared, class,
                     finder->skims ? MIN(rest - 2, rest / 2) : rest - 2);
        find(finder, &goal, rest);
        share_each(finder, goal, rest, level + 1, order);
    }
    finder->bank = parent;
    finder->extra_leaves = extra;
}

// A quick search shares only what short programs mostly do: conditions and constants.
static bool is_worth_sharing(const Finder *finder, const Entry *entry, ClassId class) {
    return !finder->bank->space->spec.is_quick || class == 0 || !entry->op;
}

static void share_each(Finder *finder, Goal goal, uint32_t cost, uint32_t level, uint64_t after) {
    const bool is_quick = finder->bank->space->spec.is_quick;
    const uint32_t least_rest = REUSING_COST + !is_quick;
    const uint32_t most = MIN(MIN(finder->bank->depth, finder->query->share_limit),
                              MAX(cost, least_rest) - least_rest);
    finder->report.is_complete &= most + least_rest >= cost && level < MAX_SHARED_VALUES;
    if (level == MAX_SHARED_VALUES || (level > 0 && finder->skims))
        return;
    goal.anchor = &goal;
    if (!is_quick)
        find_reusing(finder, &goal, cost);
    goal.is_claimed = true;
    goal.shared_uses = 0;
    for (uint32_t age = 0; age <= level; age++) {
        const Bank *holder = age ? finder->overlays[age - 1] : finder->query->bank;
        for (uint32_t own = most; own >= 1; own--) {
            for (ClassId class = 0; class < holder->space->spec.class_count; class++) {
                const Shelf *shelf = &holder->shelves[class][own];
                for (uint32_t i = 0; i < shelf->count && !finder->stopped; i++) {
                    const uint64_t order = share_order(age, own, class, i);
                    if (order > after &&
                        is_worth_sharing(finder, shelf_entry(holder, shelf, i), class) &&
                        (level > 0 || finder_claim(finder)))
                        share_one(finder, goal, shelf_entry(holder, shelf, i), class, cost - own,
                                  level, order);
                }
            }
        }
    }
}

// An operand of an `and` or an `or` shows in the goal, so few terms can be one. The other operand
// is often made of that term's own parts, which are then free.
static void share_parts(Finder *finder, const Goal *parent, const Operator *op, uint32_t own) {
    const Bank *bank = finder->bank;
    const Shelf *shelf = &bank->shelves[parent->class][own];
    const uint32_t rest = finder->query->cost - op->cost - own;
    Cube cube[MAX_ROW_CHUNKS];
    Goal goal = goal_under(parent, op, 1);
    goal.is_claimed = true;
    goal.shared_uses = 1;
    operator_invert(op, cube, parent->cube, (Stream[MAX_ARITY]){0}, 0, finder->chunks);
    for (size_t i = 0; i < shelf->count && !finder->stopped; i++) {
        goal.operands[0] = shelf_entry(bank, shelf, i);
        spend(finder, 1, 1);
        if (!finder->kernels->fits(entry_row(goal.operands[0]), cube, finder->chunks) ||
            !finder_claim(finder))
            continue;
        open_overlay(finder, 0, goal.operands[0], parent->class, rest - 2);
        descend(finder, &goal, rest);
        finder->bank = bank;
    }
}

static void find_by_parts(Finder *finder, const Goal *goal) {
    const Space *space = finder->bank->space;
    finder->report.is_complete = false;
    for (const Operator *op = space->operators; op < space->operators + space->operator_count;
         op++) {
        if (op->result != goal->class || !op->is_plain ||
            (op->steps[0].op != OP_AND && op->steps[0].op != OP_OR))
            continue;
        for (uint32_t own = finder->bank->depth; own >= 2; own--)
            if (finder->query->cost >= op->cost + own + 2 &&
                finder->query->cost <= op->cost + own + MOST_BESIDE_PART)
                share_parts(finder, goal, op, own);
    }
}

// ---- Threads

static void hand_in(Finder *finder) {
    Race *race = finder->race;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&race->lock);
    race->report.candidates += finder->report.candidates;
    race->report.effort += finder->report.effort;
    race->report.is_complete &= finder->report.is_complete && !finder->stopped;
    if (finder->found->len == 0 || finder->ticket > race->winning_ticket)
        return;
    race->winning_ticket = finder->ticket;
    g_array_set_size(race->found, 0);
    for (guint i = 0; i < finder->found->len; i++) {
        const TermId program =
            graph_inline(race->graph, finder->graph, id_at(finder->found, i), TYPE_T, NULL, 0);
        g_array_append_val(race->found, program);
    }
}

// A select needs a condition, which takes an instruction unless it is a leaf.
static uint8_t extra_leaves_in(const Space *space) {
    uint8_t extra = 0;
    bool has_condition = false;
    for (const Operator *op = space->operators; op < space->operators + space->operator_count;
         op++) {
        has_condition |= op->arity == 0 && space->spec.classes[op->result].bits == 1;
        if (op->arity == 3)
            extra = MAX(extra, target_is_generic(space->spec.target) && !has_condition ? 1 : 2);
    }
    return extra;
}

static void run_finder(void *context, size_t item, uint32_t worker) {
    (void)item, (void)worker;
    Race *race = context;
    const FindQuery *query = race->query;
    g_autoptr(Graph) graph = graph_new();
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(TermId));
    Finder finder = {.race = race,
                     .query = query,
                     .kernels = query->bank->space->kernels,
                     .chunks = query->bank->row_chunks,
                     .bank = query->bank,
                     .effort_limit = query->effort,
                     .report.is_complete = !query->bank->is_partial,
                     .graph = graph,
                     .found = found,
                     .extra_leaves = extra_leaves_in(query->bank->space),
                     .skims = query->skims};
    for (uint32_t test = 0; test < MAX_COLUMNS; test++)
        finder.test_order[test] = (uint8_t)test;
    const Goal goal = {.cube = query->goal,
                       .anchor = &goal,
                       .class = query->class,
                       .spare_leaves = INT8_MAX,
                       .reuse = NO_OPERAND,
                       .reused_class = MAX_CLASSES};
    if (query->pass == PASS_SHARING)
        share_each(&finder, goal, query->cost, 0, 0);
    else if (query->pass == PASS_PARTS)
        find_by_parts(&finder, &goal);
    else
        find(&finder, &goal, query->cost);
    for (size_t i = 0; i < MAX_SHARED_VALUES; i++)
        g_clear_pointer(&finder.overlays[i], bank_free);
    hand_in(&finder);
}

FindReport find_programs(const FindQuery *query, Graph *graph, GArray *found) {
    Race race = {.query = query,
                 .next_ticket = 1,
                 .winning_ticket = UINT64_MAX,
                 .graph = graph,
                 .found = found,
                 .report.is_complete = true};
    g_mutex_init(&race.lock);
    const bool is_threaded =
        query->wanted == 1 && query->cost >= MIN_THREADED_COST && query->pass != PASS_CONSTANTS;
    const uint32_t threads = is_threaded ? query->threads : 1;
    parallel_for(threads, threads, run_finder, &race);
    g_mutex_clear(&race.lock);
    return race.report;
}
