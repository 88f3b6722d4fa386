// The back end permutes one register well, and takes a run of lanes from two. All else is brought
// down to that:
//
//     lanes that move in pairs           are the lanes of twice the width
//     lanes from two sides in turn       are interleaved
//     lanes that all differ in number    are blended, and then permuted
//     lanes that are all even, or odd    are first taken from their registers two by two
//     any others                         are permuted, and then blended
#include "llvm/host/network.h"

#include "llvm/host/build.h"
#include "llvm/host/permutes.h"
#include "llvm/shuffle.h"

#include <string.h>

enum { MAX_PERMUTED_BITS = 32 };

// An operation on one or two registers.
typedef struct {
    LLVMValueRef operands[2];
    gsize op;
} Step;

struct Network {
    Rewriter *rewriter;
    GHashTable *steps; // by their bytes
};

Network *network_new(Rewriter *rewriter) {
    Network *network = g_new(Network, 1);
    *network = (Network){rewriter, g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                                         (GDestroyNotify)g_bytes_unref, NULL)};
    return network;
}

void network_free(Network *network) {
    g_hash_table_unref(network->steps);
    g_free(network);
}

static LLVMTypeRef llvm_type(const Network *network, Type t) {
    return type_to_llvm(LLVMGetModuleContext(network->rewriter->module), t);
}

// Poison must not spread to a neighbour when lanes are joined.
static LLVMValueRef build_step(const Network *network, Op op, LLVMValueRef a, LLVMValueRef b,
                               Type t) {
    LLVMBuilderRef builder = network->rewriter->builder;
    g_autoptr(GBytes) key = g_bytes_new(&(Step){{a, b}, op}, sizeof(Step));
    LLVMValueRef value = g_hash_table_lookup(network->steps, key);
    if (value)
        return value;
    LLVMValueRef operands[MAX_OPERANDS] = {a, b};
    if (op == OP_EVEN || op == OP_ODD)
        operands[0] = build_concat(builder, operands, 2);
    value =
        op == OP_BITCAST
            ? LLVMBuildBitCast(builder, LLVMBuildFreeze(builder, a, ""), llvm_type(network, t), "")
            : build_record(network->rewriter, record_meaning(network->rewriter, op, t, false), t,
                           EXPAND_SPELLING, operands);
    g_hash_table_insert(network->steps, g_steal_pointer(&key), value);
    return value;
}

// ---- One register

// Those of one register's picks, in their order.
typedef struct {
    LLVMValueRef registers[MAX_REGISTER_LANES];
    uint32_t count;
} Sources;

static uint32_t index_among(const Sources *sources, LLVMValueRef source) {
    uint32_t index = 0;
    while (index < sources->count && sources->registers[index] != source)
        index++;
    return index;
}

static bool is_uniform(LLVMValueRef source) {
    return constant_splat(source, &(uint64_t){0});
}

// A uniform one can be blended in at the end, and so may be left out.
static void list_sources(const SourceLane *picks, uint32_t count, bool with_uniform,
                         Sources *sources) {
    sources->count = 0;
    for (const SourceLane *pick = picks; pick < picks + count; pick++)
        if (pick->source && index_among(sources, pick->source) == sources->count &&
            (with_uniform || !is_uniform(pick->source)))
            sources->registers[sources->count++] = pick->source;
}

// Each lane from the same lane of its owner.
static LLVMValueRef build_blend(const Network *network, const SourceLane *owners, Type t) {
    LLVMTypeRef flag = llvm_type(network, type_int(1));
    Sources sources;
    list_sources(owners, t.lanes, true, &sources);
    LLVMValueRef value =
        sources.count ? sources.registers[0] : LLVMGetPoison(llvm_type(network, t));
    for (uint32_t i = 1; i < sources.count; i++) {
        LLVMValueRef flags[MAX_REGISTER_LANES];
        for (uint32_t lane = 0; lane < t.lanes; lane++)
            flags[lane] = LLVMConstInt(flag, owners[lane].source == sources.registers[i], false);
        value = LLVMBuildSelect(network->rewriter->builder, LLVMConstVector(flags, t.lanes),
                                sources.registers[i], value, "");
    }
    return value;
}

// NULL unless the lanes run on from one source into another.
static LLVMValueRef build_run(const Network *network, const SourceLane *picks, Type t) {
    Sources sources;
    list_sources(picks, t.lanes, true, &sources);
    bool is_run = sources.count == 2 && picks[0].source;
    for (uint32_t i = 0; is_run && i < t.lanes; i++)
        is_run =
            !picks[i].source ||
            index_among(&sources, picks[i].source) * t.lanes + picks[i].lane == picks[0].lane + i;
    LLVMBuilderRef builder = network->rewriter->builder;
    return is_run ? build_slice(builder, build_concat(builder, sources.registers, 2), picks[0].lane,
                                1, t.lanes)
                  : NULL;
}

// Fails if two sources give the same lane.
static bool find_owners(const SourceLane *picks, Type t, SourceLane *owners) {
    memset(owners, 0, t.lanes * sizeof(SourceLane));
    for (const SourceLane *pick = picks; pick < picks + t.lanes; pick++) {
        if (!pick->source || is_uniform(pick->source))
            continue;
        if (owners[pick->lane].source && owners[pick->lane].source != pick->source)
            return false;
        owners[pick->lane] = *pick;
    }
    return true;
}

static LLVMValueRef blend_then_permute(const Network *network, const SourceLane *picks,
                                       SourceLane *owners, Type t) {
    int32_t lanes[MAX_REGISTER_LANES];
    for (uint32_t i = 0; i < t.lanes; i++)
        lanes[i] =
            picks[i].source && !is_uniform(picks[i].source) ? (int32_t)picks[i].lane : POISON_LANE;
    LLVMValueRef permuted =
        build_permute(network->rewriter, build_blend(network, owners, t), lanes, t);
    for (uint32_t i = 0; i < t.lanes; i++)
        owners[i].source = lanes[i] == POISON_LANE ? picks[i].source : permuted;
    return build_blend(network, owners, t);
}

// Fails unless all lanes are even, or all odd.
static bool halve_sources(const Network *network, SourceLane *picks, const Sources *sources,
                          Type t) {
    uint32_t parities = 0;
    for (uint32_t i = 0; i < t.lanes; i++)
        if (index_among(sources, picks[i].source) < sources->count)
            parities |= 1U << picks[i].lane % 2;
    if (parities == 3)
        return false;
    Sources halves;
    for (uint32_t i = 0; i < sources->count; i += 2)
        halves.registers[i / 2] =
            build_step(network, parities == 1 ? OP_EVEN : OP_ODD, sources->registers[i],
                       sources->registers[MIN(i + 1, sources->count - 1)], t);
    for (uint32_t i = 0; i < t.lanes; i++) {
        const uint32_t index = index_among(sources, picks[i].source);
        if (index < sources->count)
            picks[i] = (SourceLane){halves.registers[index / 2],
                                    (picks[i].lane + index % 2 * t.lanes) / 2};
    }
    return true;
}

// Whether they go up in steps of a power of two, for which the back end takes many permutes.
static bool skips_lanes(const SourceLane *picks, Type t) {
    const uint32_t step = picks[1].lane - picks[0].lane;
    bool skips = picks[0].source && picks[1].source == picks[0].source &&
                 !is_uniform(picks[0].source) && picks[0].lane < step && !(step & (step - 1)) &&
                 step > 1;
    for (uint32_t i = 0; i < t.lanes; i++)
        skips &= !picks[i].source || picks[i].lane == picks[0].lane + i * step;
    return skips;
}

// NULL if its sources have to be permuted first.
static LLVMValueRef build_register(const Network *network, SourceLane *picks, Type t) {
    Sources sources;
    SourceLane owners[MAX_REGISTER_LANES];
    do {
        LLVMValueRef run = build_run(network, picks, t);
        if (run)
            return run;
        list_sources(picks, t.lanes, false, &sources);
        if (sources.count == 1 && skips_lanes(picks, t) &&
            halve_sources(network, picks, &sources, t))
            return build_register(network, picks, t);
        if (find_owners(picks, t, owners))
            return blend_then_permute(network, picks, owners, t);
    } while (halve_sources(network, picks, &sources, t));
    return NULL;
}

// ---- Permuting first

// A source, with the lanes of one or more results in their places.
typedef struct {
    LLVMValueRef source;
    LLVMValueRef permuted;
    int32_t lanes[MAX_REGISTER_LANES];
} Layer;

static bool layer_takes(const Layer *layer, const SourceLane *picks, Type t) {
    for (uint32_t i = 0; i < t.lanes; i++)
        if (picks[i].source == layer->source && layer->lanes[i] != POISON_LANE &&
            layer->lanes[i] != (int32_t)picks[i].lane)
            return false;
    return true;
}

static Layer *layer_for(GArray *layers, LLVMValueRef source, const SourceLane *picks, Type t) {
    Layer *layer = (Layer *)(void *)layers->data;
    guint at = 0;
    while (at < layers->len && (layer[at].source != source || !layer_takes(&layer[at], picks, t)))
        at++;
    if (at == layers->len) {
        Layer empty = {.source = source};
        for (uint32_t i = 0; i < t.lanes; i++)
            empty.lanes[i] = POISON_LANE;
        g_array_append_val(layers, empty);
    }
    layer = &g_array_index(layers, Layer, at);
    for (uint32_t i = 0; i < t.lanes; i++)
        layer->lanes[i] = picks[i].source == source ? (int32_t)picks[i].lane : layer->lanes[i];
    return layer;
}

// Of the registers that are still NULL. The first round fills the layers, and the second finds
// them.
static void permute_then_blend(const Network *network, const SourceLane *picks,
                               GPtrArray *registers, Type t) {
    g_autoptr(GArray) layers = g_array_new(FALSE, FALSE, sizeof(Layer));
    for (guint step = 0; step < 2 * registers->len; step++) {
        const guint index = step % registers->len;
        const SourceLane *own = picks + (size_t)index * t.lanes;
        SourceLane owners[MAX_REGISTER_LANES] = {0};
        Sources sources;
        list_sources(own, registers->pdata[index] ? 0 : t.lanes, true, &sources);
        for (uint32_t i = 0; i < sources.count; i++) {
            Layer *layer = layer_for(layers, sources.registers[i], own, t);
            if (step >= registers->len && !layer->permuted)
                layer->permuted = build_permute(network->rewriter, layer->source, layer->lanes, t);
            for (uint32_t lane = 0; lane < t.lanes; lane++)
                if (own[lane].source == layer->source)
                    owners[lane].source = layer->permuted;
        }
        if (step >= registers->len && sources.count > 0)
            registers->pdata[index] = build_blend(network, owners, t);
    }
}

// ---- All registers

// Whether each takes its even lanes from some sources and its odd ones from others, and spreads out
// the lanes of the first.
static bool interleaves(const SourceLane *picks, uint32_t register_count, Type t) {
    for (const SourceLane *own = picks; own < picks + (size_t)register_count * t.lanes;
         own += t.lanes) {
        Sources even = {.count = 0};
        for (uint32_t i = 0; i < t.lanes; i += 2)
            if (own[i].source && index_among(&even, own[i].source) == even.count)
                even.registers[even.count++] = own[i].source;
        for (uint32_t i = 0; i < t.lanes; i++)
            if (i % 2
                    ? index_among(&even, own[i].source) < even.count
                    : own[i].source == own[0].source && i > 0 && own[i].lane - own[0].lane > i / 2)
                return false;
        if (!own[0].source || !own[1].source)
            return false;
    }
    return true;
}

static GPtrArray *build_interleaved(Network *network, const SourceLane *picks,
                                    uint32_t register_count, Type t) {
    const uint32_t half_count = (register_count + 1) / 2;
    g_autofree SourceLane *half = g_new0(SourceLane, (size_t)half_count * t.lanes);
    GPtrArray *sides[2];
    for (uint32_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < (size_t)register_count * t.lanes / 2; i++)
            half[i] = picks[2 * i + side];
        sides[side] = network_build(network, half, half_count, t);
    }
    GPtrArray *registers = g_ptr_array_new();
    for (uint32_t i = 0; i < register_count; i++)
        g_ptr_array_add(registers,
                        build_slice(network->rewriter->builder,
                                    build_step(network, OP_INTERLEAVE, sides[0]->pdata[i / 2],
                                               sides[1]->pdata[i / 2], t),
                                    i % 2 * t.lanes, 1, t.lanes));
    g_ptr_array_unref(sides[0]);
    g_ptr_array_unref(sides[1]);
    return registers;
}

// It gains only where some register has to take the same lane of two sources.
static bool moves_pairs(const SourceLane *picks, uint32_t register_count, Type t) {
    bool is_crowded = false;
    SourceLane owners[MAX_REGISTER_LANES];
    for (uint32_t i = 0; i < register_count; i++)
        is_crowded |= !find_owners(picks + (size_t)i * t.lanes, t, owners);
    for (const SourceLane *pair = picks; pair < picks + (size_t)register_count * t.lanes; pair += 2)
        if (pair[0].source != pair[1].source ||
            (pair[0].source && (pair[0].lane % 2 || pair[1].lane != pair[0].lane + 1)))
            return false;
    return is_crowded && t.bits < MAX_PERMUTED_BITS;
}

static GPtrArray *build_in_pairs(Network *network, const SourceLane *picks, uint32_t register_count,
                                 Type t) {
    const Type wide = type_vector(t.lanes / 2U, 2U * t.bits);
    g_autofree SourceLane *pairs = g_new0(SourceLane, (size_t)register_count * wide.lanes);
    for (size_t i = 0; i < (size_t)register_count * wide.lanes; i++)
        if (picks[2 * i].source)
            pairs[i] =
                (SourceLane){build_step(network, OP_BITCAST, picks[2 * i].source, NULL, wide),
                             picks[2 * i].lane / 2};
    GPtrArray *registers = network_build(network, pairs, register_count, wide);
    for (guint i = 0; i < registers->len; i++)
        registers->pdata[i] = LLVMBuildBitCast(network->rewriter->builder, registers->pdata[i],
                                               llvm_type(network, t), "");
    return registers;
}

GPtrArray *network_build(Network *network, const SourceLane *picks, uint32_t register_count,
                         Type t) {
    g_assert(t.lanes <= MAX_REGISTER_LANES);
    if (moves_pairs(picks, register_count, t))
        return build_in_pairs(network, picks, register_count, t);
    if (interleaves(picks, register_count, t))
        return build_interleaved(network, picks, register_count, t);
    g_autofree SourceLane *left =
        g_memdup2(picks, (size_t)register_count * t.lanes * sizeof(SourceLane));
    GPtrArray *registers = g_ptr_array_new();
    for (uint32_t i = 0; i < register_count; i++)
        g_ptr_array_add(registers, build_register(network, left + (size_t)i * t.lanes, t));
    permute_then_blend(network, left, registers, t);
    return registers;
}
