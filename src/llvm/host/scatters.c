// The new store stands where the last of the old ones does, so the others move down. A batch
// collects stores to different lanes of one array, until something comes that one of them may not
// pass. It is then sorted into a chain for each vector, and chains that interleave share a store.
#include "llvm/host/scatters.h"

#include "ir/cell.h"
#include "llvm/host/alias.h"
#include "llvm/shuffle.h"

enum { MAX_BATCHES = 8, MAX_FIELDS = 8, MIN_LANES = 8 };

typedef struct {
    Link link;
    LLVMValueRef vector;
    uint32_t lane;
    uint32_t position; // in the batch
} LaneStore;

typedef struct {
    Extent extent;
    LLVMTypeRef lane;
    uint32_t size;        // of a lane
    LLVMValueRef witness; // a store with the metadata that all have, or NULL
    GArray *stores;       // of LaneStore
    GHashTable *offsets;
} Batch;

// Chains that share a store. Each is an array of LaneStore, by offset.
typedef struct {
    const GArray *fields[MAX_FIELDS];
    uint32_t count;
    int64_t low;
    int64_t high;
    int64_t reach; // the bytes in all the strides of a chain, with the gap after the last
} Scatter;

static const LaneStore *store_at(const GArray *stores, guint index) {
    return &g_array_index(stores, LaneStore, index);
}

// ---- Building

static LLVMValueRef build_value(LLVMBuilderRef builder, const Scatter *scatter,
                                const int32_t *lanes, uint32_t count) {
    LLVMValueRef vectors[MAX_FIELDS] = {0};
    for (uint32_t i = 0; i < scatter->count; i++)
        vectors[i] = store_at(scatter->fields[i], 0)->vector;
    if (scatter->count == 1)
        return build_picked(builder, vectors[0], NULL, lanes, count);
    const uint32_t half = 1U << (g_bit_storage(scatter->count - 1) - 1);
    LLVMValueRef low = build_concat(builder, vectors, half);
    LLVMValueRef high =
        build_slice(builder, build_concat(builder, vectors + half, scatter->count - half), 0, 1,
                    LLVMGetVectorSize(LLVMTypeOf(low)));
    return build_picked(builder, low, high, lanes, count);
}

static LLVMValueRef build_store(const Site *site, LLVMValueRef value, const int32_t *lanes,
                                bool has_gaps) {
    const uint32_t count = LLVMGetVectorSize(site->type);
    LLVMValueRef mask[MAX_LANES];
    for (uint32_t i = 0; i < count; i++)
        mask[i] = LLVMConstInt(LLVMInt1TypeInContext(LLVMGetTypeContext(site->type)),
                               lanes[i] != NO_LANE, false);
    return build_access(site, OP_STORE, has_gaps ? FLAG_MASKED : 0,
                        (LLVMValueRef[]){NULL, value, LLVMConstVector(mask, count)});
}

static void erase_stores(const Chains *chains, const GArray *links) {
    for (guint i = 0; i < links->len; i++) {
        LLVMValueRef store = g_array_index(links, Link, i).instruction;
        g_ptr_array_add(chains->unused, LLVMGetOperand(store, 0));
        g_ptr_array_add(chains->unused, LLVMGetOperand(store, 1));
        LLVMInstructionEraseFromParent(store);
    }
}

// NEON interleaves up to four registers.
static bool pays(const Chains *chains, const Scatter *scatter) {
    return chains->has_hvx || scatter->count <= 4;
}

static void build_scatter(const Chains *chains, const Batch *batch, const Scatter *scatter) {
    const uint32_t count = (uint32_t)((scatter->high - scatter->low) / batch->size);
    int32_t lanes[MAX_LANES];
    for (uint32_t i = 0; i < count; i++)
        lanes[i] = NO_LANE;
    g_autoptr(GArray) links = g_array_new(FALSE, FALSE, sizeof(Link));
    const LaneStore *last = store_at(scatter->fields[0], 0);
    const uint32_t each = LLVMGetVectorSize(LLVMTypeOf(last->vector));
    for (uint32_t field = 0; field < scatter->count; field++) {
        for (guint i = 0; i < scatter->fields[field]->len; i++) {
            const LaneStore *store = store_at(scatter->fields[field], i);
            lanes[(store->link.offset - scatter->low) / batch->size] =
                (int32_t)(field * each + store->lane);
            last = store->position > last->position ? store : last;
            g_array_append_val(links, store->link);
        }
    }
    const bool has_gaps = links->len < count;
    if (!pays(chains, scatter) ||
        !chains_may_access(chains, last->link.instruction, (uint64_t)MAX(count, each) * batch->size,
                           has_gaps))
        return;
    LLVMBuilderRef builder = chains->rewriter->builder;
    LLVMPositionBuilderBefore(builder, last->link.instruction);
    LLVMValueRef value = build_value(builder, scatter, lanes, count);
    const Site site = {builder, build_address(builder, last->link, scatter->low), LLVMTypeOf(value),
                       alignment_at(links, scatter->low), NULL};
    copy_shared_metadata(links, build_store(&site, value, lanes, has_gaps));
    erase_stores(chains, links);
}

// ---- Sorting a batch

// Makes a scatter of one chain.
static bool read_chain(const Batch *batch, const GArray *stores, Scatter *scatter) {
    *scatter = (Scatter){.fields = {stores},
                         .count = 1,
                         .low = store_at(stores, 0)->link.offset,
                         .high = store_at(stores, stores->len - 1)->link.offset + batch->size};
    if (stores->len < MIN_LANES ||
        (scatter->high - scatter->low) / batch->size > MIN(MAX_LANES, MAX_STRIDE * stores->len))
        return false;
    int32_t places[MAX_LANES];
    int32_t lanes[MAX_LANES];
    for (guint i = 0; i < stores->len; i++) {
        places[i] = (int32_t)((store_at(stores, i)->link.offset - scatter->low) / batch->size);
        lanes[i] = (int32_t)store_at(stores, i)->lane;
    }
    Stride stride;
    if (!stride_of(lanes, stores->len, &stride) || !stride_of(places, stores->len, &stride))
        return false;
    scatter->reach =
        (int64_t)((stores->len + stride.period - 1) / stride.period) * stride.step * batch->size;
    return true;
}

// `next` starts no lower than `scatter`.
static bool absorb(const Batch *batch, Scatter *scatter, const Scatter *next) {
    if (scatter->count == 0 || scatter->count == MAX_FIELDS)
        return false;
    LLVMTypeRef type = LLVMTypeOf(store_at(scatter->fields[0], 0)->vector);
    const int64_t high = MAX(scatter->high, next->high);
    if (type != LLVMTypeOf(store_at(next->fields[0], 0)->vector) ||
        LLVMGetVectorSize(type) << g_bit_storage(scatter->count) > MAX_LANES ||
        high - scatter->low > MIN(scatter->reach, (int64_t)MAX_LANES * batch->size))
        return false;
    scatter->high = high;
    scatter->fields[scatter->count++] = next->fields[0];
    return true;
}

static gint by_offset(gconstpointer a, gconstpointer b) {
    const int64_t first = ((const LaneStore *)a)->link.offset;
    const int64_t second = ((const LaneStore *)b)->link.offset;
    return (first > second) - (first < second);
}

// In the order of their lowest stores.
static GPtrArray *chains_in(const Batch *batch) {
    GPtrArray *all = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) by_vector = g_hash_table_new(NULL, NULL);
    g_array_sort(batch->stores, by_offset);
    for (guint i = 0; i < batch->stores->len; i++) {
        const LaneStore *store = store_at(batch->stores, i);
        GArray *chain = g_hash_table_lookup(by_vector, store->vector);
        if (!chain) {
            g_ptr_array_add(all, chain = g_array_new(FALSE, FALSE, sizeof(LaneStore)));
            g_hash_table_insert(by_vector, store->vector, chain);
        }
        g_array_append_vals(chain, store, 1);
    }
    return all;
}

static void close_batch(const Chains *chains, GArray *batches, guint index) {
    const Batch *batch = &g_array_index(batches, Batch, index);
    g_autoptr(GPtrArray) all = chains_in(batch);
    Scatter scatter = {0};
    for (guint i = 0; i < all->len; i++) {
        Scatter next;
        if (!read_chain(batch, all->pdata[i], &next) || absorb(batch, &scatter, &next))
            continue;
        if (scatter.count > 0)
            build_scatter(chains, batch, &scatter);
        scatter = next;
    }
    if (scatter.count > 0)
        build_scatter(chains, batch, &scatter);
    g_array_unref(batch->stores);
    g_hash_table_unref(batch->offsets);
    g_array_remove_index(batches, index);
}

// ---- Collecting

static bool stores_a_lane(const Chains *chains, const Access *access, LaneStore *store) {
    if (!access->writes || !LLVMIsAExtractElementInst(access->value) ||
        chains_lane_size(chains, access->type) == 0)
        return false;
    store->vector = LLVMGetOperand(access->value, 0);
    return lane_named(access->value, &store->lane);
}

static bool fits(const Batch *batch, const Access *access, Extent extent) {
    return extent.origin == batch->extent.origin && access->type == batch->lane &&
           (extent.low - batch->extent.low) % batch->size == 0 &&
           !g_hash_table_contains(batch->offsets, GINT_TO_POINTER(extent.low));
}

static void add_store(Batch *batch, LaneStore store, Extent extent) {
    batch->extent.low = MIN(batch->extent.low, extent.low);
    batch->extent.high = MAX(batch->extent.high, extent.high);
    if (batch->witness && !have_same_metadata(batch->witness, store.link.instruction))
        batch->witness = NULL;
    store.position = batch->stores->len;
    g_array_append_val(batch->stores, store);
    g_hash_table_add(batch->offsets, GINT_TO_POINTER(extent.low));
}

static void meet_access(const Chains *chains, GArray *batches, const Access *access,
                        Extent extent) {
    LaneStore store = {.link = {access->instruction, extent.low, extent.low}};
    bool needs_batch = stores_a_lane(chains, access, &store);
    for (guint i = batches->len; i-- > 0;) {
        Batch *batch = &g_array_index(batches, Batch, i);
        if (needs_batch && fits(batch, access, extent)) {
            add_store(batch, store, extent);
            needs_batch = false;
        } else if (!extents_are_apart(batch->extent, batch->witness, extent, access->instruction)) {
            close_batch(chains, batches, i);
        }
    }
    if (!needs_batch)
        return;
    if (batches->len == MAX_BATCHES)
        close_batch(chains, batches, 0);
    Batch batch = {extent,
                   access->type,
                   chains_lane_size(chains, access->type),
                   access->instruction,
                   g_array_new(FALSE, FALSE, sizeof(LaneStore)),
                   g_hash_table_new(NULL, NULL)};
    add_store(&batch, store, extent);
    g_array_append_val(batches, batch);
}

// The terminator closes what is left.
void join_stores(const Chains *chains) {
    g_autoptr(GArray) batches = g_array_new(FALSE, FALSE, sizeof(Batch));
    for (LLVMValueRef at = LLVMGetFirstInstruction(chains->block); at;
         at = LLVMGetNextInstruction(at)) {
        Access access;
        Extent extent;
        if (access_decode(at, &access) && extent_of(chains->addresses, &access, &extent))
            meet_access(chains, batches, &access, extent);
        else if (!has_no_effect(at))
            while (batches->len > 0)
                close_batch(chains, batches, 0);
    }
}
