// Every term up to some cost, built bottom-up, with one term kept for each row of test values.
//
// The cost of a term here counts it as a tree. To share a value, an overlay adds it to a bank as
// a free leaf, and holds just the terms that this makes cheaper.
#pragma once

#include "base/clock.h"
#include "enum/inputs.h"

#include <stdatomic.h>

enum { MAX_DEPTH = 6, MAX_COLUMNS = 32 };

// The bytes that all the banks of a run may hold between them.
typedef struct {
    atomic_size_t available;
    atomic_bool ran_out;
    atomic_bool was_crowded; // whether the rest of the process left a shelf less than its share
} MemoryBudget;

// Without an operator, an entry stands for `operands[0]` or, without that, for a constant.
// Its row follows it in memory.
typedef struct Entry {
    _Alignas(CHUNK_BYTES) const Operator *op;
    const struct Entry *operands[MAX_ARITY];
} Entry;

static inline const Chunk *entry_row(const Entry *entry) {
    return (const Chunk *)(entry + 1);
}

// An entry that is on no shelf.
typedef struct {
    Entry entry;
    Chunk row[MAX_ROW_CHUNKS];
} LooseEntry;

// The terms of one class and cost.
typedef struct {
    Chunk *entries;
    Chunk *heads;    // each row's first chunk again, side by side for scanning
    uint64_t *slots; // a hash table: the high half of a row's hash, and its index plus one
    Chunk *columns;  // for each of the first tests, its value in each row
    size_t column_chunks;
    uint32_t column_count; // 0 if they are not filled in
    uint32_t slot_shift;
    uint32_t count;
    uint32_t capacity;
} Shelf;

typedef struct Bank {
    const Space *space;
    const struct Bank *parent; // of an overlay
    MemoryBudget *budget;
    size_t row_chunks;
    uint32_t depth;  // the greatest cost that it holds
    bool is_partial; // whether memory or time ran out while it grew
    uint64_t evaluated;
    Shelf shelves[MAX_CLASSES][MAX_DEPTH + 1];
} Bank;

// Holds the terms of cost 0. `tests` fills a whole number of chunks.
Bank *bank_new(const Space *space, const GArray *tests, MemoryBudget *budget);
Bank *bank_new_overlay(const Bank *parent);
void bank_free(Bank *bank);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bank, bank_free)

// Empties an overlay and makes `shared` its one leaf or, `with_parts`, that and each term in it.
void bank_share(Bank *overlay, const Entry *shared, ClassId class, bool with_parts);
// An overlay grows no deeper than its parent.
void bank_grow(Bank *bank, uint32_t depth, Deadline deadline);

static inline const Entry *shelf_entry(const Bank *bank, const Shelf *shelf, size_t index) {
    return (const Entry *)(shelf->entries + index * (bank->row_chunks + 1));
}

static inline const Chunk *shelf_column(const Shelf *shelf, uint32_t test) {
    return shelf->columns + test * shelf->column_chunks;
}

// The entry whose row is `row`, which has that `hash`, or NULL.
const Entry *shelf_find(const Bank *bank, const Shelf *shelf, Stream row, uint64_t hash);

// One way to deal a cost out to the operands of an instruction.
typedef struct {
    uint8_t costs[MAX_ARITY];
} Split;

// Steps `split`, which starts as FIRST_SPLIT, through the ways in which `op` can cost `cost`.
// Of two ways that differ by a swap of commuting operands, it gives one.
bool split_next(Split *split, const Operator *op, uint32_t cost);
#define FIRST_SPLIT ((Split){{UINT8_MAX}})

// An instruction, and the shelf that each of its operands comes from.
typedef struct {
    const Operator *op;
    const Shelf *shelves[MAX_ARITY];
} Combination;

typedef void (*CombinationVisitor)(void *context, const Combination *combination);

// Visits the ways to make a term of this class and cost from what `bank` holds.
void bank_each_combination(const Bank *bank, ClassId class, uint32_t cost, CombinationVisitor visit,
                           void *context);

// Adds the term of `entry` to `graph`.
TermId entry_build(const Bank *bank, const Entry *entry, ClassId class, Graph *graph);
// Adds `op`, applied to these terms, to `graph`.
TermId operator_build(const Space *space, const Operator *op, const TermId *operands, Graph *graph);
