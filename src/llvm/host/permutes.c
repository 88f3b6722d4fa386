// The back end routes a rotation, and a permutation of all lanes. For other shuffles it may find no
// route, and then builds the result from single bytes, wrongly if a word of it repeats. So those
// are built here: by one pass through a delta network, by two, or by table lookups.
#include "llvm/host/permutes.h"

#include "llvm/shuffle.h"

enum { BYTES_PER_LOOKUP = 32 };

// A shuffle of bytes.
typedef struct {
    const Rewriter *rewriter;
    uint32_t count;
    int32_t from[MAX_REGISTER_LANES];
} Bytes;

static LLVMContextRef context_of(const Bytes *bytes) {
    return LLVMGetModuleContext(bytes->rewriter->module);
}

static LLVMValueRef constant_of(const Bytes *bytes, const uint8_t *values) {
    LLVMValueRef lanes[MAX_REGISTER_LANES];
    for (uint32_t i = 0; i < bytes->count; i++)
        lanes[i] = LLVMConstInt(LLVMInt8TypeInContext(context_of(bytes)), values[i], false);
    return LLVMConstVector(lanes, bytes->count);
}

static LLVMValueRef build_named(const Bytes *bytes, const char *stem,
                                const LLVMValueRef *operands) {
    const Rewriter *rewriter = bytes->rewriter;
    const Target *target = rewriter->machine.target;
    g_autofree char *name = g_strdup_printf("hvx.%s.%u", stem, bytes->count);
    return build_performer(
        rewriter->builder, rewriter->module,
        (Performer){target, target_record_named(target, name), type_vector(bytes->count, CHAR_BIT)},
        operands);
}

// Each byte has one way through the stages, traced here from the last. Fails if two ways part.
static bool route(const Bytes *bytes, bool is_reverse, uint8_t *control) {
    uint8_t settled[MAX_REGISTER_LANES] = {0};
    for (uint32_t i = 0; i < bytes->count; i++) {
        uint32_t at = i;
        for (uint32_t step = 1; bytes->from[i] != POISON_LANE && step < bytes->count; step *= 2) {
            const uint32_t stage = is_reverse ? bytes->count / 2 / step : step;
            const uint32_t swap = (at ^ (uint32_t)bytes->from[i]) & stage;
            if ((control[at] ^ swap) & settled[at] & stage)
                return false;
            settled[at] |= (uint8_t)stage;
            control[at] |= (uint8_t)swap;
            at ^= swap;
        }
    }
    return true;
}

// A table has its first half in the even bytes, and its second in the odd ones.
static LLVMValueRef build_lookups(const Bytes *bytes, LLVMValueRef table) {
    uint8_t entries[MAX_REGISTER_LANES] = {0};
    for (uint32_t i = 0; i < bytes->count; i++) {
        const uint32_t from = (uint32_t)MAX(bytes->from[i], 0);
        entries[i] = (uint8_t)(from / 2 + from % 2 * bytes->count / 2);
    }
    LLVMValueRef operands[] = {NULL, constant_of(bytes, entries), table, NULL};
    for (uint32_t part = 0; part < bytes->count / BYTES_PER_LOOKUP; part++) {
        operands[3] = LLVMConstInt(LLVMInt32TypeInContext(context_of(bytes)), part, false);
        operands[0] = part == 0 ? build_named(bytes, "vlut32.scalar", operands + 1)
                                : build_named(bytes, "vlut32.scalar.or", operands);
    }
    return operands[0];
}

// NULL if it has no route.
static LLVMValueRef build_pass(const Bytes *bytes, bool is_reverse, LLVMValueRef source) {
    uint8_t control[MAX_REGISTER_LANES] = {0};
    return route(bytes, is_reverse, control)
               ? build_named(bytes, is_reverse ? "vrdelta" : "vdelta",
                             (LLVMValueRef[]){source, constant_of(bytes, control)})
               : NULL;
}

// One level of a Benes network, for a permutation in which byte `i` goes from `from[i]` to `to[i]`.
// Of two bytes that meet at either end, one goes where `bit` is set and one where it is clear.
static void part_ways(uint32_t count, uint32_t bit, uint32_t *from, uint32_t *to) {
    uint32_t leaving[MAX_REGISTER_LANES];
    uint32_t arriving[MAX_REGISTER_LANES];
    bool is_done[MAX_REGISTER_LANES] = {0};
    for (uint32_t i = 0; i < count; i++)
        leaving[from[i]] = arriving[to[i]] = i;
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t low = i, next = 0; !is_done[low]; low = next) {
            const uint32_t high = arriving[to[low] ^ bit];
            next = leaving[from[high] ^ bit];
            is_done[low] = is_done[high] = true;
            from[low] &= ~bit;
            to[low] &= ~bit;
            from[high] |= bit;
            to[high] |= bit;
        }
    }
}

// No byte repeats. The places that take none get those that are left over.
static LLVMValueRef build_two_passes(const Bytes *bytes, LLVMValueRef source) {
    bool is_taken[MAX_REGISTER_LANES + 1] = {0};
    for (uint32_t i = 0; i < bytes->count; i++)
        if (bytes->from[i] != POISON_LANE)
            is_taken[bytes->from[i]] = true;
    uint32_t from[MAX_REGISTER_LANES];
    uint32_t middle[MAX_REGISTER_LANES];
    for (uint32_t i = 0, spare = 0; i < bytes->count; i++) {
        while (is_taken[spare])
            spare++;
        from[i] = bytes->from[i] == POISON_LANE ? spare++ : (uint32_t)bytes->from[i];
        middle[i] = i;
    }
    for (uint32_t bit = 1; bit < bytes->count; bit *= 2)
        part_ways(bytes->count, bit, from, middle);
    Bytes first = *bytes;
    Bytes second = *bytes;
    for (uint32_t i = 0; i < bytes->count; i++) {
        first.from[middle[i]] = bytes->from[i];
        second.from[i] = (int32_t)middle[i];
    }
    return build_pass(&second, false, build_pass(&first, true, source));
}

static Bytes bytes_of(const Rewriter *rewriter, const int32_t *lanes, Type t) {
    const int32_t size = t.bits / CHAR_BIT;
    Bytes bytes = {.rewriter = rewriter, .count = t.lanes * (uint32_t)size};
    for (int32_t i = 0; i < (int32_t)bytes.count; i++)
        bytes.from[i] =
            lanes[i / size] == POISON_LANE ? POISON_LANE : lanes[i / size] * size + i % size;
    return bytes;
}

LLVMValueRef build_permute(const Rewriter *rewriter, LLVMValueRef source, const int32_t *lanes,
                           Type t) {
    bool is_taken[MAX_REGISTER_LANES] = {0};
    bool repeats = false;
    bool is_whole = true;
    uint32_t turn = 0;
    uint32_t turn_count = 0; // more than 1 unless it is a rotation
    for (uint32_t i = 0; i < t.lanes; i++) {
        is_whole &= lanes[i] != POISON_LANE;
        if (lanes[i] == POISON_LANE)
            continue;
        const uint32_t own = ((uint32_t)lanes[i] - i) % t.lanes;
        turn_count += turn_count == 0 || own != turn;
        turn = own;
        repeats |= is_taken[lanes[i]];
        is_taken[lanes[i]] = true;
    }
    if (turn_count <= 1 && turn == 0)
        return source;
    LLVMBuilderRef builder = rewriter->builder;
    if (LLVMIsConstant(source) || turn_count == 1 || (is_whole && !repeats))
        return build_shuffle(builder, source, NULL, lanes, t.lanes);
    const Bytes bytes = bytes_of(rewriter, lanes, t);
    LLVMValueRef frozen = LLVMBuildFreeze(builder, source, "");
    LLVMValueRef result = build_pass(&bytes, false, frozen);
    if (!result)
        result = build_pass(&bytes, true, frozen);
    if (!result)
        result = repeats ? build_lookups(&bytes, frozen) : build_two_passes(&bytes, frozen);
    return LLVMBuildBitCast(builder, result, LLVMTypeOf(source), "");
}
