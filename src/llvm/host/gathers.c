// The new load stands where the first of the old ones does, so the others move up. It reads from
// the lowest byte that they read to the highest. The block is walked once, and each load looks back
// over a bounded number of writes.
#include "llvm/host/gathers.h"

#include "llvm/host/alias.h"

enum { MAX_WRITES_PASSED = 16, MAX_BUNDLES_TRIED = 16, MIN_LANES = 8, NEON_BYTES = 16 };

// An access, and its place in the block.
typedef struct {
    LLVMValueRef instruction;
    Extent extent;
    uint32_t position;
    uint32_t barrier;     // the position of the last effect before it that nothing may pass
    uint32_t write_count; // before it
} Event;

// A chain of loads.
typedef struct {
    LLVMValueRef last;
    LLVMValueRef first; // insertion, whose operand gives the lanes that are not loaded
    int64_t *offsets;   // for each lane, or NO_LANE
} Gather;

// Chains that share a load.
typedef struct {
    Extent extent;
    LLVMTypeRef lane;
    uint32_t size;      // of a lane
    int64_t reach;      // the bytes in all the strides of a chain, with the gap after the last
    const Event *first; // of the loads
    uint32_t floor;     // the position of the last effect that one of them may not pass
    GArray *links;
    GArray *gathers;
} Bundle;

typedef struct {
    const Chains *chains;
    GHashTable *loads;  // to their Event
    GPtrArray *vectors; // the Event of each load of a vector
    GArray *writes;     // of Event
    GArray *bundles;
} Walk;

static void gather_clear(gpointer data) {
    g_free(((Gather *)data)->offsets);
}

static void bundle_clear(Bundle *bundle) {
    g_clear_pointer(&bundle->links, g_array_unref);
    g_clear_pointer(&bundle->gathers, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Bundle, bundle_clear)

static uint32_t floor_of(const Walk *walk, const Event *load) {
    for (uint32_t passed = 0; passed < load->write_count; passed++) {
        const Event *write = &g_array_index(walk->writes, Event, load->write_count - 1 - passed);
        if (write->position < load->barrier)
            break;
        if (passed == MAX_WRITES_PASSED ||
            !extents_are_apart(load->extent, load->instruction, write->extent, write->instruction))
            return write->position;
    }
    return load->barrier;
}

// ---- Reading a chain

// LLVM may have widened the first load of a chain, and shuffled its lane into place.
static LLVMValueRef source_of_lane(LLVMValueRef vector, uint32_t *lane) {
    if (!LLVMIsAShuffleVectorInst(vector))
        return vector;
    const int picked = LLVMGetMaskValue(vector, *lane);
    const uint32_t count = LLVMGetVectorSize(LLVMTypeOf(LLVMGetOperand(vector, 0)));
    *lane = (uint32_t)picked % count;
    return picked < 0 ? NULL : LLVMGetOperand(vector, (uint32_t)picked >= count);
}

static bool add_link(const Walk *walk, Bundle *bundle, LLVMValueRef load, uint32_t lane,
                     int64_t *offset) {
    const Event *event = g_hash_table_lookup(walk->loads, load);
    if (!event)
        return false;
    const Link link = {load, event->extent.low, event->extent.low + (int64_t)lane * bundle->size};
    if (!bundle->first) {
        bundle->first = event;
        bundle->extent = (Extent){event->extent.origin, link.offset, link.offset};
    }
    if (event->extent.origin != bundle->extent.origin ||
        (link.offset - bundle->extent.low) % bundle->size)
        return false;
    bundle->extent.low = MIN(bundle->extent.low, link.offset);
    bundle->extent.high = MAX(bundle->extent.high, link.offset + bundle->size);
    bundle->first = event->position < bundle->first->position ? event : bundle->first;
    const uint32_t floor = floor_of(walk, event);
    bundle->floor = MAX(bundle->floor, floor);
    g_array_append_val(bundle->links, link);
    *offset = link.offset;
    return true;
}

static uint32_t lane_count(const Bundle *bundle) {
    return (uint32_t)((bundle->extent.high - bundle->extent.low) / bundle->size);
}

static bool find_reach(Bundle *bundle, const Gather *gather, uint32_t count) {
    int32_t places[MAX_LANES];
    for (uint32_t i = 0; i < count; i++)
        places[i] = gather->offsets[i] == NO_LANE
                        ? NO_LANE
                        : (int32_t)((gather->offsets[i] - bundle->extent.low) / bundle->size);
    Stride stride;
    if (lane_count(bundle) > MIN(MAX_LANES, MAX_STRIDE * bundle->links->len) ||
        !stride_of(places, count, &stride))
        return false;
    bundle->reach =
        (int64_t)((count + stride.period - 1) / stride.period) * ABS(stride.step) * bundle->size;
    return true;
}

// Makes a bundle of the one chain that `last` ends.
static bool read_chain(const Walk *walk, LLVMValueRef last, Bundle *bundle) {
    LLVMValueRef lanes[MAX_LANES];
    Gather gather = {last, inserted_lanes(last, lanes), NULL};
    if (!gather.first)
        return false;
    const uint32_t count = LLVMGetVectorSize(LLVMTypeOf(last));
    uint32_t inserted = 0;
    for (uint32_t i = 0; i < count; i++)
        inserted += lanes[i] != NULL;
    bundle->lane = LLVMGetElementType(LLVMTypeOf(last));
    bundle->size = chains_lane_size(walk->chains, bundle->lane);
    if (bundle->size == 0 || inserted + 1 < MIN_LANES || 2 * inserted < count)
        return false;
    gather.offsets = g_new(int64_t, count);
    bundle->links = g_array_new(FALSE, FALSE, sizeof(Link));
    bundle->gathers = g_array_new(FALSE, FALSE, sizeof(Gather));
    g_array_set_clear_func(bundle->gathers, gather_clear);
    g_array_append_val(bundle->gathers, gather);
    for (uint32_t i = 0; i < count; i++)
        if (lanes[i] && !add_link(walk, bundle, lanes[i], 0, &gather.offsets[i]))
            return false;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t lane = i;
        LLVMValueRef source =
            lanes[i] ? NULL : source_of_lane(LLVMGetOperand(gather.first, 0), &lane);
        if (!lanes[i] &&
            (inserted + 1 < count || !add_link(walk, bundle, source, lane, &gather.offsets[i])))
            gather.offsets[i] = NO_LANE;
    }
    return bundle->links->len >= MIN_LANES && bundle->floor < bundle->first->position &&
           find_reach(bundle, &gather, count);
}

// ---- Sharing

static bool absorb(Bundle *bundle, Bundle *other) {
    const int64_t low = MIN(bundle->extent.low, other->extent.low);
    const int64_t high = MAX(bundle->extent.high, other->extent.high);
    const int64_t reach = MAX(bundle->reach, other->reach);
    const Event *first =
        other->first->position < bundle->first->position ? other->first : bundle->first;
    const uint32_t floor = MAX(bundle->floor, other->floor);
    if (bundle->extent.origin != other->extent.origin || bundle->lane != other->lane ||
        (bundle->extent.low - other->extent.low) % bundle->size ||
        high - low > MIN(reach, (int64_t)MAX_LANES * bundle->size) || floor > first->position)
        return false;
    bundle->extent = (Extent){bundle->extent.origin, low, high};
    bundle->reach = reach;
    bundle->first = first;
    bundle->floor = floor;
    g_array_append_vals(bundle->links, other->links->data, other->links->len);
    g_array_append_vals(bundle->gathers, other->gathers->data, other->gathers->len);
    g_array_set_clear_func(other->gathers, NULL);
    return true;
}

// A chain's loads may have been read as a vector just before.
static void take_earlier_load(const Walk *walk, Bundle *bundle) {
    for (guint i = 0; i < MIN(walk->vectors->len, MAX_BUNDLES_TRIED); i++) {
        const Event *load = walk->vectors->pdata[walk->vectors->len - 1 - i];
        LLVMTypeRef type = LLVMTypeOf(load->instruction);
        if (load->extent.origin == bundle->extent.origin &&
            LLVMGetElementType(type) == bundle->lane && LLVMGetVectorSize(type) <= MAX_LANES &&
            load->extent.low <= bundle->extent.low && bundle->extent.high <= load->extent.high &&
            (bundle->extent.low - load->extent.low) % bundle->size == 0 &&
            bundle->floor < load->position && load->position <= bundle->first->position) {
            bundle->first = load;
            bundle->extent = load->extent;
            return;
        }
    }
}

static void add_chain(const Walk *walk, LLVMValueRef last) {
    g_auto(Bundle) own = {0};
    if (!read_chain(walk, last, &own))
        return;
    take_earlier_load(walk, &own);
    for (guint i = 0; i < MIN(walk->bundles->len, MAX_BUNDLES_TRIED); i++)
        if (absorb(&g_array_index(walk->bundles, Bundle, walk->bundles->len - 1 - i), &own))
            return;
    g_array_append_val(walk->bundles, own);
    own = (Bundle){0};
}

// ---- Building

static bool has_gaps(const Bundle *bundle) {
    bool is_read[MAX_LANES] = {0};
    uint32_t count = 0;
    for (guint i = 0; i < bundle->links->len; i++) {
        const int64_t offset = g_array_index(bundle->links, Link, i).offset;
        bool *lane = &is_read[(offset - bundle->extent.low) / bundle->size];
        count += !*lane;
        *lane = true;
    }
    return count < lane_count(bundle);
}

static LLVMValueRef build_load(LLVMBuilderRef builder, const Bundle *bundle) {
    const Event *first = bundle->first;
    LLVMTypeRef type = LLVMVectorType(bundle->lane, lane_count(bundle));
    if (LLVMTypeOf(first->instruction) == type && first->extent.low == bundle->extent.low)
        return first->instruction;
    LLVMPositionBuilderBefore(builder, first->instruction);
    LLVMValueRef pointer = build_address(
        builder, (Link){.instruction = first->instruction, .start = first->extent.low},
        bundle->extent.low);
    LLVMValueRef load = LLVMBuildLoad2(builder, type, pointer, "");
    LLVMSetAlignment(load, alignment_at(bundle->links, bundle->extent.low));
    if (!has_gaps(bundle))
        copy_shared_metadata(bundle->links, load);
    return load;
}

static LLVMValueRef build_gather(LLVMBuilderRef builder, const Bundle *bundle, const Gather *gather,
                                 LLVMValueRef load) {
    const uint32_t count = LLVMGetVectorSize(LLVMTypeOf(gather->last));
    LLVMValueRef rest = LLVMGetOperand(gather->first, 0);
    int32_t lanes[MAX_LANES];
    int32_t blend[MAX_LANES];
    for (uint32_t i = 0; i < count; i++) {
        const bool is_loaded = gather->offsets[i] != NO_LANE;
        lanes[i] = is_loaded ? (int32_t)((gather->offsets[i] - bundle->extent.low) / bundle->size)
                             : NO_LANE;
        blend[i] = (int32_t)(is_loaded || LLVMIsPoison(rest) ? i : count + i);
    }
    LLVMPositionBuilderBefore(builder, gather->last);
    return build_picked(builder, build_picked(builder, load, NULL, lanes, count), rest, blend,
                        count);
}

// NEON loads straight into a lane, so a register has to bring in at least two.
static bool pays(const Chains *chains, const Bundle *bundle) {
    return chains->has_hvx ||
           bundle->extent.high - bundle->extent.low <= (int64_t)bundle->links->len * NEON_BYTES / 2;
}

static void build_bundle(const Chains *chains, const Bundle *bundle) {
    LLVMBuilderRef builder = chains->rewriter->builder;
    uint64_t most = lane_count(bundle);
    for (guint i = 0; i < bundle->gathers->len; i++)
        most = MAX(most,
                   LLVMGetVectorSize(LLVMTypeOf(g_array_index(bundle->gathers, Gather, i).last)));
    if (!pays(chains, bundle) ||
        !chains_may_access(chains, g_array_index(bundle->gathers, Gather, 0).last,
                           most * bundle->size, false))
        return;
    LLVMValueRef load = build_load(builder, bundle);
    for (guint i = 0; i < bundle->gathers->len; i++) {
        const Gather *gather = &g_array_index(bundle->gathers, Gather, i);
        chains_replace(chains, gather->last, build_gather(builder, bundle, gather, load));
    }
}

void join_loads(const Chains *chains) {
    g_autoptr(GHashTable) loads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GPtrArray) vectors = g_ptr_array_new();
    g_autoptr(GArray) writes = g_array_new(FALSE, FALSE, sizeof(Event));
    g_autoptr(GArray) bundles = g_array_new(FALSE, FALSE, sizeof(Bundle));
    const Walk walk = {chains, loads, vectors, writes, bundles};
    Event event = {0};
    for (LLVMValueRef at = LLVMGetFirstInstruction(chains->block); at;
         at = LLVMGetNextInstruction(at)) {
        event.instruction = at;
        event.position++;
        event.write_count = writes->len;
        Access access;
        if (has_no_effect(at)) {
            add_chain(&walk, at);
        } else if (!access_decode(at, &access) ||
                   !extent_of(chains->addresses, &access, &event.extent)) {
            event.barrier = event.position;
        } else if (access.writes) {
            g_array_append_val(writes, event);
        } else if (!access.mask) {
            Event *load = g_memdup2(&event, sizeof event);
            g_hash_table_insert(loads, at, load);
            if (LLVMGetTypeKind(access.type) == LLVMVectorTypeKind)
                g_ptr_array_add(vectors, load);
        }
    }
    for (guint i = 0; i < bundles->len; i++) {
        build_bundle(chains, &g_array_index(bundles, Bundle, i));
        bundle_clear(&g_array_index(bundles, Bundle, i));
    }
}
