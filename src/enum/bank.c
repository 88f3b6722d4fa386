#include "enum/bank.h"

#include "base/memory.h"
#include "ir/copy.h"

#include <string.h>
#include <sys/mman.h>

enum {
    HUGE_PAGE = 2 << 20,
    MAX_SHELF = 1 << 30,
    MIN_COLUMN_CHUNKS = 4,
    DEADLINE_PERIOD = 1 << 16,
    QUEUE_LENGTH = 8,
};

G_STATIC_ASSERT(sizeof(Entry) == sizeof(Chunk));

// ---- Shelves

static size_t slot_count(const Shelf *shelf) {
    return (size_t)1 << (64 - shelf->slot_shift);
}

// A quick search is bounded by effort, and sweeps little.
static uint32_t column_count(const Bank *bank) {
    const size_t tests = bank->row_chunks * lanes_per_chunk(bank->space->kernels);
    return bank->space->spec.is_quick ? 0 : (uint32_t)MIN(tests, MAX_COLUMNS);
}

// At most four slots for each entry, as their number is rounded up to a power of two.
static size_t bytes_per_entry(const Bank *bank) {
    return (bank->row_chunks + 2) * sizeof(Chunk) + 4 * sizeof(uint64_t) +
           column_count(bank) * bank->space->kernels->lane_bits / CHAR_BIT;
}

// Page faults would otherwise take longer than filling a large shelf.
static void *allocate(size_t size) {
    if (size < (size_t)8 * HUGE_PAGE)
        return g_aligned_alloc(1, size, CHUNK_BYTES);
    void *block = g_aligned_alloc(1, size, HUGE_PAGE);
    madvise(block, size, MADV_HUGEPAGE);
    return block;
}

static void shelf_release(Bank *bank, Shelf *shelf) {
    bank->budget->available += shelf->capacity * bytes_per_entry(bank);
    g_aligned_free(shelf->entries);
    g_aligned_free(shelf->heads);
    g_aligned_free(shelf->slots);
    g_aligned_free(shelf->columns);
    *shelf = (Shelf){0};
}

// Leaves a quarter of what is available to the shelves that come next.
static uint32_t take_from_budget(Bank *bank, uint64_t wanted) {
    const size_t unit = bytes_per_entry(bank);
    size_t available = bank->budget->available;
    const size_t share = MIN(MIN(wanted, MAX_SHELF), available / 4 * 3 / unit) * unit;
    const size_t room = share < HUGE_PAGE ? share : memory_room();
    if (room < share) {
        bank->budget->was_crowded = true;
        wanted = room / 4 * 3 / unit;
    }
    size_t granted = 0;
    do {
        granted = MIN(MIN(wanted, MAX_SHELF), available / 4 * 3 / unit);
    } while (!atomic_compare_exchange_weak(&bank->budget->available, &available,
                                           available - granted * unit));
    return (uint32_t)granted;
}

// Empties the shelf and makes room for `wanted` entries, or for as many as the budget allows.
static void shelf_prepare(Bank *bank, Shelf *shelf, uint64_t wanted) {
    shelf->count = shelf->column_count = 0;
    if (wanted > shelf->capacity) {
        shelf_release(bank, shelf);
        shelf->capacity = take_from_budget(bank, wanted);
        if (shelf->capacity == 0)
            return;
        shelf->slot_shift = 64 - g_bit_storage(shelf->capacity + shelf->capacity / 2UL);
        shelf->entries = allocate(shelf->capacity * (bank->row_chunks + 1) * sizeof(Chunk));
        shelf->heads = allocate(shelf->capacity * sizeof(Chunk));
        shelf->slots = allocate(slot_count(shelf) * sizeof(uint64_t));
        shelf->columns = allocate(column_count(bank) * sizeof(Chunk) *
                                  (shelf->capacity / lanes_per_chunk(bank->space->kernels) + 2));
    }
    if (shelf->capacity > 0)
        memset(shelf->slots, 0, slot_count(shelf) * sizeof(uint64_t));
}

// An odd length keeps the columns out of each other's way in the cache.
static void fill_columns(const Bank *bank, Shelf *shelf) {
    const Kernels *kernels = bank->space->kernels;
    const uint32_t lanes = lanes_per_chunk(kernels);
    if (shelf->count < MIN_COLUMN_CHUNKS * lanes)
        return;
    shelf->column_count = column_count(bank);
    shelf->column_chunks = (shelf->count + lanes - 1) / lanes | 1;
    if (shelf->column_count > 0)
        kernels->transpose(shelf->columns, shelf->column_chunks, shelf->column_count,
                           (Stream){shelf->entries + 1, bank->row_chunks + 1}, shelf->count);
}

static bool row_equals(const Chunk *stored, Stream row, size_t count) {
    if (row.step == 1)
        return memcmp(stored, row.at, count * sizeof(Chunk)) == 0;
    for (size_t i = 0; i < count; i++)
        if (memcmp(&stored[i], &row.at[i * row.step], sizeof(Chunk)) != 0)
            return false;
    return true;
}

// The slot that holds `row`, or the empty one where it belongs.
static inline uint64_t *find_slot(const Bank *bank, const Shelf *shelf, Stream row, uint64_t hash) {
    const size_t mask = slot_count(shelf) - 1;
    for (size_t at = hash >> shelf->slot_shift;; at = (at + 1) & mask) {
        const uint64_t slot = shelf->slots[at];
        if (slot == 0 || ((slot ^ hash << 24) >> 32 == 0 &&
                          row_equals(entry_row(shelf_entry(bank, shelf, (uint32_t)slot - 1)), row,
                                     bank->row_chunks)))
            return &shelf->slots[at];
    }
}

const Entry *shelf_find(const Bank *bank, const Shelf *shelf, Stream row, uint64_t hash) {
    const uint32_t place = shelf->count ? (uint32_t)*find_slot(bank, shelf, row, hash) : 0;
    return place ? shelf_entry(bank, shelf, place - 1) : NULL;
}

static bool is_constant(const Bank *bank, const Chunk *row) {
    Chunk first;
    row_fill(bank->space->kernels, &first, 1, row_get(bank->space->kernels, row, 0));
    return row_equals(row, (Stream){&first, 0}, bank->row_chunks);
}

static bool is_known(const Bank *bank, ClassId class, uint32_t cost, Stream row, uint64_t hash) {
    for (const Bank *holder = bank; holder; holder = holder->parent)
        for (uint32_t level = 0; level < cost + (holder != bank); level++)
            if (shelf_find(holder, &holder->shelves[class][level], row, hash))
                return true;
    return false;
}

static void shelf_add(Bank *bank, Shelf *shelf, const Entry *recipe, const Chunk *row,
                      uint64_t hash) {
    if (shelf->count == shelf->capacity) {
        bank->is_partial = bank->budget->ran_out = true;
        return;
    }
    uint64_t *slot = find_slot(bank, shelf, (Stream){row, 1}, hash);
    if (*slot)
        return;
    Chunk *place = shelf->entries + shelf->count * (bank->row_chunks + 1);
    memcpy(place, recipe, sizeof *recipe);
    memcpy(place + 1, row, bank->row_chunks * sizeof(Chunk));
    shelf->heads[shelf->count++] = row[0];
    *slot = (hash << 24 & ~(uint64_t)UINT32_MAX) | shelf->count;
}

static uint64_t hash_row(const Bank *bank, const Chunk *row) {
    return bank->space->kernels->hash((Stream){row, 1}, bank->row_chunks);
}

static void add_hashed(Bank *bank, ClassId class, uint32_t cost, const Entry *recipe,
                       const Chunk *row, uint64_t hash) {
    if (!is_known(bank, class, cost, (Stream){row, 1}, hash))
        shelf_add(bank, &bank->shelves[class][cost], recipe, row, hash);
}

static void bank_add(Bank *bank, ClassId class, uint32_t cost, const Entry *recipe,
                     const Chunk *row) {
    add_hashed(bank, class, cost, recipe, row, hash_row(bank, row));
}

// ---- Growth

bool split_next(Split *split, const Operator *op, uint32_t cost) {
    if (op->arity == 0 || cost < op->cost)
        return false;
    const uint8_t total = (uint8_t)(cost - op->cost);
    uint8_t *costs = split->costs;
    do {
        if (costs[0] == UINT8_MAX)
            *split = (Split){{total}};
        else if (op->arity == 3 && costs[1] > 0)
            *split = (Split){{costs[0], (uint8_t)(costs[1] - 1), (uint8_t)(costs[2] + 1)}};
        else if (op->arity > 1 && costs[0] > 0)
            *split = (Split){{(uint8_t)(costs[0] - 1), (uint8_t)(total - costs[0] + 1)}};
        else
            return false;
    } while (op->commutes_from < op->arity &&
             costs[op->commutes_from] < costs[op->commutes_from + 1]);
    return true;
}

typedef struct {
    const Bank *bank;
    CombinationVisitor visit;
    void *context;
    Split split;
    Combination combination;
} Walk;

// Picks the bank that each operand comes from. An overlay needs at least one of its own.
static void choose_shelves(Walk *walk, uint8_t position, bool has_own) {
    const Operator *op = walk->combination.op;
    if (position == op->arity) {
        if (has_own)
            walk->visit(walk->context, &walk->combination);
        return;
    }
    for (const Bank *holder = walk->bank; holder; holder = holder->parent) {
        // Commuting operands of equal cost would otherwise be tried in both orders.
        if (position == op->commutes_from && holder != walk->bank && !has_own &&
            walk->split.costs[position] == walk->split.costs[position + 1] &&
            position + 2 == op->arity)
            break;
        const Shelf *shelf = &holder->shelves[op->operands[position]][walk->split.costs[position]];
        walk->combination.shelves[position] = shelf;
        if (shelf->count > 0)
            choose_shelves(walk, (uint8_t)(position + 1), has_own || holder == walk->bank);
    }
}

void bank_each_combination(const Bank *bank, ClassId class, uint32_t cost, CombinationVisitor visit,
                           void *context) {
    const Space *space = bank->space;
    Walk walk = {.bank = bank, .visit = visit, .context = context};
    for (const Operator *op = space->operators; op < space->operators + space->operator_count;
         op++) {
        walk.combination.op = op;
        walk.split = FIRST_SPLIT;
        while (op->result == class && split_next(&walk.split, op, cost))
            choose_shelves(&walk, 0, false);
    }
}

static void count_terms(void *total, const Combination *combination) {
    double product = 1;
    for (uint8_t i = 0; i < combination->op->arity; i++)
        product *= combination->shelves[i]->count;
    *(uint64_t *)total += (uint64_t)MIN(product, MAX_SHELF);
}

typedef struct {
    Bank *bank;
    uint32_t cost;
    Deadline deadline;
} Growth;

// A term waits here while the memory of its slot is fetched.
typedef struct {
    struct {
        Chunk row[MAX_ROW_CHUNKS];
        Entry recipe;
        uint64_t hash;
    } terms[QUEUE_LENGTH];
    size_t entered;
    size_t added;
} Queue;

static void add_oldest(const Growth *growth, Queue *queue) {
    const size_t at = queue->added++ % QUEUE_LENGTH;
    const Entry *recipe = &queue->terms[at].recipe;
    add_hashed(growth->bank, recipe->op->result, growth->cost, recipe, queue->terms[at].row,
               queue->terms[at].hash);
}

static void build_term(const Growth *growth, const Combination *combination, const size_t *indices,
                       Queue *queue) {
    Bank *bank = growth->bank;
    const Operator *op = combination->op;
    if (queue->entered - queue->added == QUEUE_LENGTH)
        add_oldest(growth, queue);
    const size_t at = queue->entered % QUEUE_LENGTH;
    Entry *recipe = &queue->terms[at].recipe;
    Chunk *row = queue->terms[at].row;
    *recipe = (Entry){.op = op};
    Stream rows[MAX_ARITY];
    for (uint8_t i = 0; i < MAX_ARITY; i++) {
        const uint8_t from = i < op->arity ? i : 0;
        recipe->operands[i] = shelf_entry(bank, combination->shelves[from], indices[from]);
        rows[i] = (Stream){entry_row(recipe->operands[i]), 1};
    }
    if (operator_run(op, row, rows, bank->row_chunks) &&
        !(bank->space->spec.is_quick &&
          (operator_is_degenerate(op, rows) || is_constant(bank, row)))) {
        const Shelf *shelf = &bank->shelves[op->result][growth->cost];
        queue->terms[at].hash = hash_row(bank, row);
        queue->entered++;
        if (shelf->capacity > 0)
            __builtin_prefetch(&shelf->slots[queue->terms[at].hash >> shelf->slot_shift]);
    }
    if (++bank->evaluated % DEADLINE_PERIOD == 0 && deadline_passed(growth->deadline))
        bank->is_partial = true;
}

static void build_terms(void *context, const Combination *combination) {
    const Growth *growth = context;
    const Operator *op = combination->op;
    size_t sizes[MAX_ARITY] = {1, 1, 1};
    for (uint8_t i = 0; i < op->arity; i++)
        sizes[i] = combination->shelves[i]->count;
    const uint8_t pair = op->commutes_from;
    const bool is_symmetric =
        pair < op->arity && combination->shelves[pair] == combination->shelves[pair + 1];
    Queue queue;
    queue.entered = queue.added = 0;
    size_t at[MAX_ARITY];
    for (at[0] = 0; at[0] < sizes[0]; at[0]++)
        for (at[1] = 0; at[1] < sizes[1] && !growth->bank->is_partial; at[1]++)
            for (at[2] = 0; at[2] < sizes[2]; at[2]++)
                if (!is_symmetric || at[pair] <= at[pair + 1])
                    build_term(growth, combination, at, &queue);
    while (queue.added < queue.entered)
        add_oldest(growth, &queue);
}

static void add_constants(Bank *bank, ClassId class, uint32_t cost) {
    const SpaceSpec *spec = &bank->space->spec;
    for (uint32_t i = 0; i < spec->constant_count && !bank->parent; i++) {
        if (spec->constant_classes[i] != class || bank->space->constant_costs[i] != cost)
            continue;
        Chunk row[MAX_ROW_CHUNKS];
        row_fill(bank->space->kernels, row, bank->row_chunks, spec->constants[i]);
        bank_add(bank, class, cost, &(Entry){0}, row);
    }
}

static void grow_level(Bank *bank, uint32_t cost, Deadline deadline) {
    for (ClassId class = 0; class < bank->space->spec.class_count; class++) {
        uint64_t count = bank->parent ? 0 : MAX_CONSTANTS;
        bank_each_combination(bank, class, cost, count_terms, &count);
        shelf_prepare(bank, &bank->shelves[class][cost], count);
        add_constants(bank, class, cost);
        bank_each_combination(bank, class, cost, build_terms, &(Growth){bank, cost, deadline});
        fill_columns(bank, &bank->shelves[class][cost]);
    }
}

void bank_grow(Bank *bank, uint32_t depth, Deadline deadline) {
    depth = MIN(depth, bank->parent ? bank->parent->depth : MAX_DEPTH);
    while (bank->depth < depth && !bank->is_partial)
        grow_level(bank, ++bank->depth, deadline);
}

static void add_inputs(Bank *bank, ClassId class, const GArray *tests) {
    for (uint32_t input = 0; input < bank->space->spec.leaf_count; input++) {
        const Operator *op = &bank->space->operators[input];
        if (op->result != class)
            continue;
        Chunk row[MAX_ROW_CHUNKS];
        for (guint i = 0; i < tests->len; i++)
            row_set(bank->space->kernels, row, i, g_array_index(tests, Test, i).values[input]);
        bank_add(bank, class, 0, &(Entry){.op = op}, row);
    }
}

Bank *bank_new(const Space *space, const GArray *tests, MemoryBudget *budget) {
    Bank *bank = g_new0(Bank, 1);
    bank->space = space;
    bank->budget = budget;
    bank->row_chunks = tests->len / lanes_per_chunk(space->kernels);
    g_assert(bank->row_chunks <= MAX_ROW_CHUNKS &&
             tests->len % lanes_per_chunk(space->kernels) == 0);
    for (ClassId class = 0; class < space->spec.class_count; class++) {
        shelf_prepare(bank, &bank->shelves[class][0], 2 * MAX_LEAVES + MAX_CONSTANTS);
        add_inputs(bank, class, tests);
        add_constants(bank, class, 0);
        bank_each_combination(bank, class, 0, build_terms, &(Growth){bank, 0, NO_DEADLINE});
    }
    return bank;
}

Bank *bank_new_overlay(const Bank *parent) {
    Bank *overlay = g_new0(Bank, 1);
    overlay->space = parent->space;
    overlay->parent = parent;
    overlay->budget = parent->budget;
    overlay->row_chunks = parent->row_chunks;
    return overlay;
}

static void add_shared(Bank *overlay, const Entry *shared, ClassId class, bool with_parts) {
    const Operator *op = shared->op;
    shelf_add(overlay, &overlay->shelves[class][0], &(Entry){.operands = {shared}},
              entry_row(shared), hash_row(overlay, entry_row(shared)));
    for (uint8_t i = 0; with_parts && op && i < op->arity; i++)
        if (shared->operands[i]->op && shared->operands[i]->op->arity > 0)
            add_shared(overlay, shared->operands[i], op->operands[i], true);
}

void bank_share(Bank *overlay, const Entry *shared, ClassId class, bool with_parts) {
    const SpaceSpec *spec = &overlay->space->spec;
    for (ClassId other = 0; other < spec->class_count; other++) {
        for (uint32_t cost = 0; cost <= overlay->depth; cost++)
            overlay->shelves[other][cost].count = 0;
        shelf_prepare(overlay, &overlay->shelves[other][0], (uint64_t)2 * MAX_DEPTH);
    }
    overlay->depth = 0;
    overlay->is_partial = false;
    add_shared(overlay, shared, class, with_parts);
    // A condition's extensions are as free as it is.
    for (ClassId other = 0; other < spec->class_count && !spec->is_quick; other++)
        bank_each_combination(overlay, other, 0, build_terms, &(Growth){overlay, 0, NO_DEADLINE});
}

void bank_free(Bank *bank) {
    for (ClassId class = 0; class < MAX_CLASSES; class++)
        for (uint32_t cost = 0; cost <= MAX_DEPTH; cost++)
            shelf_release(bank, &bank->shelves[class][cost]);
    g_free(bank);
}

// ---- From entries to terms

// A compare is turned so that its constant is on the right, where compilers keep it.
static TermId copy_tidily(Copier *copier, TermId original, Term term) {
    (void)original;
    if (OPS[term.op].swapped == OP_NONE || !graph_is_compile_time(copier->to, term.operands[0]) ||
        graph_is_compile_time(copier->to, term.operands[1]))
        return NO_TERM;
    return graph_binary(copier->to, OPS[term.op].swapped, term.operands[1], term.operands[0]);
}

TermId operator_build(const Space *space, const Operator *op, const TermId *operands,
                      Graph *graph) {
    g_autoptr(Copier) copier = copier_new(space->forms, graph);
    copier->folds = true;
    copier->hook = copy_tidily;
    copier_bind_inputs(copier, operands, op->arity);
    return copier_copy(copier, op->form);
}

TermId entry_build(const Bank *bank, const Entry *entry, ClassId class, Graph *graph) {
    const Space *space = bank->space;
    if (!entry->op && entry->operands[0])
        return entry_build(bank, entry->operands[0], class, graph);
    if (!entry->op)
        return graph_const(graph, space->spec.classes[class],
                           row_get(space->kernels, entry_row(entry), 0));
    TermId operands[MAX_ARITY] = {0};
    for (uint8_t i = 0; i < entry->op->arity; i++)
        operands[i] = entry_build(bank, entry->operands[i], entry->op->operands[i], graph);
    return operator_build(space, entry->op, operands, graph);
}
