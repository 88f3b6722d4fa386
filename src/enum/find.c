// The search meets the bank in the middle. It peels instructions off the top of the program: it
// picks the last instruction and all its operands but the costliest, the hole, from the bank, and
// inverts the instruction to get the hole's goal. Once the hole is cheap enough to be in the bank:
//
//   - a goal that fixes every bit, as after add or xor, is one hash look-up;
//   - a goal with free bits, as after and, or or select, is a scan for a row that covers it;
//   - after an instruction with no exact inverse, the peeled instructions run forwards on the
//     first chunk of every row, and the results are scanned.
//
// That finds every tree. In any other program the first value used twice is itself a tree, so
// trying each term of the bank as a free leaf, and searching again, finds the rest. When just two
// instructions are left to find, a sketch stands in for the overlay's first level.
#include "enum/find.h"

#include "base/parallel.h"
#include "enum/constants.h"
#include "enum/sketch.h"
#include "ir/copy.h"

#include <string.h>

enum {
    INVERSION_EFFORT = 16, // in scanned candidates, about what an inversion or a new term takes
    CHECK_PERIOD = 1 << 18,
    MIN_HASHED_SHELF = 24,
    MAX_SHARED_VALUES = 8,
    MIN_THREADED_COST = 4,
    EFFORT_SHARES = 8, // one last instruction may take only one of them
};

typedef struct Goal {
    const Cube *cube; // a term outside it cannot do
    const struct Goal *parent;
    const struct Goal *anchor; // the nearest goal upwards, or this, whose cube is exact
    const Operator *op;        // with this goal's term in its hole, it has to meet the parent
    const Entry *operands[MAX_ARITY];
    uint8_t hole;
    ClassId class;
    uint8_t shared_uses; // how often the instructions so far may use the newest shared value
    bool is_claimed;
} Goal;

// All threads walk the same top level and deal its items out by ticket. The lowest ticket with a
// program wins, which is the program that one thread would have found first.
typedef struct {
    const FindQuery *query;
    _Atomic uint64_t next_ticket;
    _Atomic uint64_t winning_ticket;
    GMutex lock;
    Graph *graph;
    GArray *found;
    FindReport report;
} Race;

typedef struct {
    Race *race;
    const FindQuery *query;
    const Kernels *kernels;
    size_t chunks;
    const Bank *bank; // the newest overlay, if any
    Bank *overlays[MAX_SHARED_VALUES];
    Sketch sketches[MAX_CLASSES]; // of the newest overlay
    uint64_t items_seen;
    uint64_t ticket;
    uint64_t next_check;
    uint64_t effort_limit;
    FindReport report;
    Graph *graph;
    GArray *found;
    bool stopped;
} Finder;

static void find(Finder *finder, const Goal *goal, uint32_t cost);

static void spend(Finder *finder, uint64_t candidates, uint64_t effort) {
    finder->report.candidates += candidates;
    finder->report.effort += effort;
    if (finder->report.effort < finder->next_check)
        return;
    finder->next_check = MIN(finder->report.effort + CHECK_PERIOD, finder->effort_limit);
    finder->stopped |= finder->report.effort > finder->effort_limit ||
                       finder->ticket > finder->race->winning_ticket ||
                       deadline_passed(finder->query->deadline);
}

// Whether the next top-level item is this thread's.
static bool claim(Finder *finder) {
    const uint64_t item = ++finder->items_seen;
    if (finder->ticket < item)
        finder->ticket = finder->race->next_ticket++;
    finder->stopped |= finder->ticket > finder->race->winning_ticket;
    return finder->ticket == item && !finder->stopped;
}

// Streams of the goal's known operands, with `hole` in its hole and wherever there is no operand.
static inline void fill_hole(const Goal *goal, Stream hole, size_t step, Stream *streams) {
    for (uint8_t i = 0; i < MAX_ARITY; i++)
        streams[i] = goal->operands[i] ? (Stream){entry_row(goal->operands[i]), step} : hole;
}

static TermId build_program(Finder *finder, const Goal *goal, const Entry *entry) {
    TermId term = entry_build(finder->bank, entry, goal->class, finder->graph);
    for (; goal->parent; goal = goal->parent) {
        TermId operands[MAX_ARITY] = {0};
        for (uint8_t i = 0; i < goal->op->arity; i++)
            operands[i] = i == goal->hole ? term
                                          : entry_build(finder->bank, goal->operands[i],
                                                        goal->op->operands[i], finder->graph);
        term = operator_build(finder->bank->space, goal->op, operands, finder->graph);
    }
    return term;
}

static void keep(Finder *finder, TermId program) {
    for (guint i = 0; i < finder->found->len; i++)
        if (id_at(finder->found, i) == program)
            return;
    g_array_append_val(finder->found, program);
    finder->stopped |= finder->found->len >= finder->query->wanted;
}

// Runs the whole program on every test.
static void try_entry(Finder *finder, const Goal *goal, const Entry *entry) {
    Chunk scratch[MAX_ROW_CHUNKS];
    const Chunk *row = entry_row(entry);
    spend(finder, 0, INVERSION_EFFORT);
    for (const Goal *at = goal;; at = at->parent) {
        if (!finder->kernels->fits(row, at->cube, finder->chunks))
            return;
        if (!at->parent)
            break;
        Stream streams[MAX_ARITY];
        fill_hole(at, (Stream){row, 1}, 1, streams);
        if ((finder->bank->space->spec.is_quick && operator_is_degenerate(at->op, streams)) ||
            !operator_run(at->op, scratch, streams, finder->chunks))
            return;
        row = scratch;
    }
    keep(finder, build_program(finder, goal, entry));
}

// Terms to scan: those of a shelf, or else of a sketch.
typedef struct {
    const Chunk *heads;
    size_t count;
    const Shelf *shelf;
} Terms;

static void try_term(Finder *finder, const Goal *goal, Terms terms, size_t index) {
    LooseEntry loose;
    if (terms.shelf)
        try_entry(finder, goal, shelf_entry(finder->bank, terms.shelf, index));
    else if (sketch_complete(&finder->sketches[goal->class], index, &loose))
        try_entry(finder, goal, &loose.entry);
}

static void sweep(Finder *finder, const Goal *goal, Terms terms) {
    Chunk results[MAX_RUN_CHUNKS];
    for (size_t first = 0; first < terms.count && !finder->stopped; first += MAX_RUN_CHUNKS) {
        const size_t count = MIN(terms.count - first, MAX_RUN_CHUNKS);
        const Chunk *heads = terms.heads + first;
        for (const Goal *at = goal; at != goal->anchor; at = at->parent) {
            Stream streams[MAX_ARITY];
            fill_hole(at, (Stream){heads, 1}, 0, streams);
            operator_run(at->op, results, streams, count);
            heads = results;
        }
        for (size_t at = 0; !finder->stopped; at++) {
            at += finder->kernels->scan(heads + at, count - at, goal->anchor->cube);
            if (at == count)
                break;
            try_term(finder, goal, terms, first + at);
        }
        spend(finder, count, count);
    }
}

static void look_in_shelf(Finder *finder, const Goal *goal, const Shelf *shelf) {
    const Kernels *kernels = finder->kernels;
    const uint32_t bits = finder->bank->space->spec.class_bits[goal->class];
    if (shelf->count >= MIN_HASHED_SHELF && kernels->is_point(goal->cube, finder->chunks, bits)) {
        const Stream row = {&goal->cube->value, sizeof(Cube) / sizeof(Chunk)};
        const Entry *entry =
            shelf_find(finder->bank, shelf, row, kernels->hash(row, finder->chunks));
        spend(finder, 1, 1);
        if (entry)
            try_entry(finder, goal, entry);
    } else {
        sweep(finder, goal, (Terms){shelf->heads, shelf->count, shelf});
    }
}

// A program that uses the newest shared value less than twice was tried without sharing it.
static bool can_share_twice(const Finder *finder, const Goal *goal, uint32_t hole_cost) {
    return !finder->bank->parent || goal->shared_uses > 0 || hole_cost > 1;
}

static void look_in_bank(Finder *finder, const Goal *goal, uint32_t cost) {
    for (const Bank *holder = finder->bank; holder && !finder->stopped; holder = holder->parent) {
        look_in_shelf(finder, goal, &holder->shelves[goal->class][cost]);
        if (goal->shared_uses < 2)
            break;
    }
}

static void look_in_sketch(Finder *finder, const Goal *goal) {
    Sketch *sketch = &finder->sketches[goal->class];
    if (!sketch->overlay) {
        sketch_draw(sketch, finder->bank, goal->class);
        spend(finder, 0, sketch->head_count);
    }
    sweep(finder, goal, (Terms){sketch->heads, sketch->head_count, NULL});
    if (goal->shared_uses == 2)
        look_in_bank(finder, goal, 1);
}

static void descend(Finder *finder, Goal goal, uint32_t cost) {
    if (!can_share_twice(finder, &goal, cost))
        return;
    if (!goal.is_claimed && goal.op->arity > 1) {
        if (!claim(finder))
            return;
        goal.is_claimed = true;
    }
    Stream streams[MAX_ARITY];
    fill_hole(&goal, (Stream){0}, 1, streams);
    Cube cube[MAX_ROW_CHUNKS];
    const Fit fit =
        operator_invert(goal.op, cube, goal.parent->cube, streams, goal.hole, finder->chunks);
    spend(finder, 1, INVERSION_EFFORT);
    if (fit == FIT_NEVER)
        return;
    goal.cube = cube;
    goal.anchor =
        fit == FIT_EXACT && goal.parent->anchor == goal.parent ? &goal : goal.parent->anchor;
    if (goal.anchor != &goal && finder->query->skims && cost > MAX(finder->bank->depth, 1))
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
    if (position == goal->hole)
        position++;
    if (position >= goal->op->arity) {
        descend(finder, *goal, split.costs[goal->hole]);
        return;
    }
    Stream streams[MAX_ARITY];
    fill_hole(goal, (Stream){0}, 1, streams);
    Cube cube[MAX_ROW_CHUNKS];
    if (operator_invert(goal->op, cube, goal->parent->cube, streams, position, finder->chunks) ==
        FIT_NEVER)
        return;
    const uint8_t cost = split.costs[position];
    const bool is_last = position + 1 + (goal->hole > position) == goal->op->arity;
    Goal next = *goal;
    for (const Bank *holder = finder->bank; holder; holder = holder->parent) {
        const Shelf *shelf = &holder->shelves[goal->op->operands[position]][cost];
        const int uses = holder != finder->bank ? 0 : cost > 1 ? 2 : 1;
        next.shared_uses = (uint8_t)MIN(goal->shared_uses + uses, 2);
        if (is_last && !can_share_twice(finder, &next, split.costs[goal->hole]))
            break;
        spend(finder, shelf->count, shelf->count + (uint64_t)INVERSION_EFFORT);
        for (size_t at = 0; at < shelf->count && !finder->stopped; at++) {
            at += finder->kernels->scan(shelf->heads + at, shelf->count - at, cube);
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
                  .is_claimed = parent->is_claimed};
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
        (parent->parent || op->operands[hole] != 0 ||
         split.costs[hole] + op->cost != finder->query->cost))
        return;
    const Goal goal = goal_under(parent, op, hole);
    choose_operands(finder, &goal, split, 0);
}

static void solve_constant(Finder *finder, const Goal *parent, const Operator *op, uint8_t hole,
                           const Shelf *others) {
    LooseEntry constant = {0};
    static const Cube ANYTHING[MAX_ROW_CHUNKS];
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
        try_entry(finder, &goal, &constant.entry);
    }
}

static void solve_constants(Finder *finder, const Goal *goal, const Operator *op, uint32_t cost) {
    const uint32_t spent = op->cost + finder->bank->space->other_constant_cost;
    if (op->arity != 2 || cost < spent || cost - spent > finder->bank->depth)
        return;
    for (uint8_t hole = op->commutes_from == 0; hole < 2; hole++)
        if (op->operands[hole] != 0)
            solve_constant(finder, goal, op, hole,
                           &finder->bank->shelves[op->operands[1 - hole]][cost - spent]);
}

// A goal that is a constant needs no instruction at all.
static void try_constant(Finder *finder, const Goal *goal) {
    LooseEntry constant = {0};
    row_fill(finder->kernels, constant.row, finder->chunks,
             row_get(finder->kernels, &goal->cube->value, 0));
    try_entry(finder, goal, &constant.entry);
}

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
    if (!solves && cost <= finder->bank->depth) {
        if (goal->is_claimed || claim(finder))
            look_in_bank(finder, goal, cost);
        // The bank keeps one term for each row, but the caller may want a choice of programs.
        if (goal->parent || finder->query->wanted == 1)
            return;
    }
    const bool is_sketched = finder->bank->parent && finder->bank->depth == 0 && cost == 1;
    if (is_sketched)
        look_in_sketch(finder, goal);
    const Operator *end = space->operators + space->operator_count;
    for (const Operator *op = space->operators; op < end && !finder->stopped; op++) {
        if (op->result != goal->class || (is_sketched && op->cost > 0))
            continue;
        if (!goal->parent && !finder->bank->parent && space->spec.is_quick)
            peel_within_share(finder, goal, op, cost);
        else
            peel_all_ways(finder, goal, op, cost);
    }
}

// Shared values are taken in one order only: by the age of their bank, then cost, class and index.
static uint64_t share_order(uint32_t age, uint32_t cost, ClassId class, uint32_t index) {
    return (uint64_t)age << 48 | (uint64_t)cost << 40 | (uint64_t)class << 32 | index;
}

static void share_each(Finder *finder, Goal goal, uint32_t cost, uint32_t level, uint64_t after);

// Deep enough for the next shared value. A quick search leaves out terms that a sketch would keep.
static uint32_t overlay_depth(const Finder *finder, uint32_t rest) {
    const uint32_t depth = finder->query->skims ? MIN(rest - 2, rest / 2) : rest - 2;
    return MAX(depth, finder->bank->space->spec.is_quick);
}

static void share_one(Finder *finder, const Goal *goal, const Entry *shared, ClassId class,
                      uint32_t rest, uint32_t level, uint64_t order) {
    const Bank *parent = finder->bank;
    if (!finder->overlays[level])
        finder->overlays[level] = bank_new_overlay(parent);
    Bank *overlay = finder->overlays[level];
    const uint64_t evaluated = overlay->evaluated;
    bank_share(overlay, shared, class);
    bank_grow(overlay, overlay_depth(finder, rest), finder->query->deadline);
    spend(finder, overlay->evaluated - evaluated,
          (overlay->evaluated - evaluated) * INVERSION_EFFORT);
    finder->report.is_complete &= !overlay->is_partial;
    finder->bank = overlay;
    for (ClassId other = 0; other < MAX_CLASSES; other++)
        finder->sketches[other].overlay = NULL;
    find(finder, goal, rest);
    share_each(finder, *goal, rest, level + 1, order);
    finder->bank = parent;
}

// A quick search shares only what short programs mostly do: conditions and constants.
static bool is_worth_sharing(const Finder *finder, const Entry *entry, ClassId class) {
    return !finder->bank->space->spec.is_quick || class == 0 || !entry->op;
}

// The two users of a shared value cost at least 2 between them.
static void share_each(Finder *finder, Goal goal, uint32_t cost, uint32_t level, uint64_t after) {
    const uint32_t most =
        MIN(MIN(finder->bank->depth, finder->query->share_limit), MAX(cost, 2) - 2);
    finder->report.is_complete &= most + 2 >= cost && level < MAX_SHARED_VALUES;
    if (level == MAX_SHARED_VALUES || (level > 0 && finder->query->skims))
        return;
    goal.anchor = &goal;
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
                        (level > 0 || claim(finder)))
                        share_one(finder, &goal, shelf_entry(holder, shelf, i), class, cost - own,
                                  level, order);
                }
            }
        }
    }
}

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
                     .found = found};
    const Goal goal = {.cube = query->goal, .anchor = &goal, .class = query->class};
    if (query->pass == PASS_SHARING)
        share_each(&finder, goal, query->cost, 0, 0);
    else
        find(&finder, &goal, query->cost);
    for (size_t i = 0; i < MAX_SHARED_VALUES; i++)
        g_clear_pointer(&finder.overlays[i], bank_free);
    for (ClassId class = 0; class < MAX_CLASSES; class++)
        sketch_clear(&finder.sketches[class]);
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
