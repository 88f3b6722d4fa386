// The bytes that are wanted are traced to their sources. If those are operations of one kind, and
// each of their lanes is wanted just once, they become one operation, on the lanes of their
// operands in that order. Otherwise each source is built by itself, and the bytes are shuffled. So
// no lane is worked out twice.
//
// The leaves are frozen. So a meaning may read an operand twice, and lanes may share a word.
#include "llvm/host/lift.h"

#include "llvm/constant.h"
#include "llvm/host/meanings.h"
#include "llvm/host/spans.h"
#include "llvm/host/splats.h"
#include "llvm/shuffle.h"

#include <string.h>

enum { MAX_SOURCES = 8, MAX_DEPTH = 128 };

// Where the bytes of a source have gone.
typedef struct {
    LLVMValueRef value;
    uint32_t offsets[];
} Home;

struct Lifter {
    Tracer tracer;
    Spans *spans;
    GHashTable *homes;
    GPtrArray *built;
    LLVMValueRef place; // before which it builds
    uint32_t depth;
};

// The values that some bytes come from.
typedef struct {
    LLVMValueRef values[MAX_SOURCES];
    uint32_t count;
} Sources;

Lifter *lifter_new(Rewriter *rewriter, LLVMBasicBlockRef block) {
    Lifter *lifter = g_new(Lifter, 1);
    *lifter = (Lifter){
        .tracer = {rewriter, block, g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)},
        .spans = spans_new(rewriter, block),
        .homes = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .built = g_ptr_array_new()};
    return lifter;
}

void lifter_free(Lifter *lifter) {
    g_autoptr(GList) meanings = g_hash_table_get_values(lifter->tracer.meanings);
    for (const GList *meaning = meanings; meaning; meaning = meaning->next)
        if (meaning->data)
            g_ptr_array_add(lifter->built, meaning->data);
    erase_unused(lifter->tracer.rewriter, lifter->built);
    g_ptr_array_unref(lifter->built);
    g_hash_table_unref(lifter->homes);
    g_hash_table_unref(lifter->tracer.meanings);
    g_hash_table_unref(lifter->tracer.loaded);
    spans_free(lifter->spans);
    g_free(lifter);
}

// ---- Kinds of sources

static Type type_of(LLVMValueRef value) {
    Type type = {0};
    type_from_llvm(LLVMTypeOf(value), &type);
    return type;
}

static LLVMTypeRef llvm_type(const Lifter *lifter, Type type) {
    return type_to_llvm(LLVMGetModuleContext(lifter->tracer.rewriter->module), type);
}

static bool is_vector_of_words_at_most(LLVMValueRef value) {
    return byte_count_of(value) > 0 && type_of(value).lanes > 0 && type_of(value).bits <= WORD_BITS;
}

static bool decode_operation(const Lifter *lifter, LLVMValueRef value, Decoded *decoded) {
    bool is = LLVMIsAInstruction(value) &&
              LLVMGetInstructionParent(value) == lifter->tracer.block &&
              is_vector_of_words_at_most(value) && decode_instruction(value, decoded) &&
              !op_has(decoded->op, TRAIT_DIVIDES);
    for (uint8_t i = 0; is && i < OPS[decoded->op].arity; i++)
        is = is_vector_of_words_at_most(decoded->operands[i]);
    return is;
}

bool lifter_takes(Lifter *lifter, LLVMValueRef instruction) {
    Decoded decoded;
    return byte_count_of(instruction) > 0 && type_of(instruction).lanes > 0 &&
           (is_traced(&lifter->tracer, instruction) ||
            decode_operation(lifter, instruction, &decoded));
}

static uint32_t index_of(const Sources *sources, LLVMValueRef value) {
    uint32_t index = 0;
    while (index < sources->count && sources->values[index] != value)
        index++;
    return index;
}

static bool list_sources(const Byte *bytes, uint32_t count, Sources *sources) {
    sources->count = 0;
    for (const Byte *byte = bytes; byte < bytes + count; byte++) {
        if (!byte->value || index_of(sources, byte->value) < sources->count)
            continue;
        if (sources->count == MAX_SOURCES)
            return false;
        sources->values[sources->count++] = byte->value;
    }
    return true;
}

// Whether each run of `size` is in its order, and starts at a multiple of that; or is all poison.
static bool come_in_lanes(const Byte *bytes, uint32_t count, uint32_t size) {
    for (uint32_t i = 0; i < count; i++) {
        const Byte first = bytes[i - i % size];
        if (bytes[i].value != first.value ||
            (first.value && (first.offset % size || bytes[i].offset != first.offset + i % size)))
            return false;
    }
    return count % size == 0;
}

// ---- Building

// What is made of values from before the loop stays there.
static LLVMBuilderRef builder_for(const Lifter *lifter, LLVMValueRef operand) {
    const Rewriter *rewriter = lifter->tracer.rewriter;
    LLVMBasicBlockRef block = lifter->tracer.block;
    const bool is_invariant = operand && (!LLVMIsAInstruction(operand) ||
                                          !loops_contain(rewriter->viewer.loops, block,
                                                         LLVMGetInstructionParent(operand)));
    LLVMValueRef entry = is_invariant ? loops_entry(rewriter->viewer.loops, block) : NULL;
    LLVMPositionBuilderBefore(rewriter->builder, entry ? entry : lifter->place);
    return rewriter->builder;
}

static LLVMValueRef noted(const Lifter *lifter, LLVMValueRef value) {
    g_ptr_array_add(lifter->built, value);
    return value;
}

static LLVMValueRef in_lanes(const Lifter *lifter, LLVMValueRef value, uint32_t bits) {
    if (type_of(value).bits == bits && type_of(value).lanes > 0)
        return value;
    LLVMTypeRef type = llvm_type(lifter, type_vector(byte_count_of(value) * CHAR_BIT / bits, bits));
    LLVMValueRef constant = constant_regrouped(lifter->tracer.rewriter->module, value, type);
    return constant ? constant
                    : noted(lifter, LLVMBuildBitCast(builder_for(lifter, value), value, type, ""));
}

static Home *add_home(const Lifter *lifter, LLVMValueRef source, LLVMValueRef value) {
    const uint32_t count = byte_count_of(source);
    Home *home = g_malloc(sizeof(Home) + count * sizeof(uint32_t));
    home->value = noted(lifter, value);
    for (uint32_t i = 0; i < count; i++)
        home->offsets[i] = i;
    g_hash_table_insert(lifter->homes, source, home);
    return home;
}

static LLVMValueRef build_bytes(Lifter *lifter, Byte *bytes, Type type);

// ---- Operations

static bool are_alike(const Lifter *lifter, const Sources *sources, Decoded *operations) {
    for (uint32_t i = 0; i < sources->count; i++)
        if (g_hash_table_contains(lifter->homes, sources->values[i]) ||
            !decode_operation(lifter, sources->values[i], &operations[i]) ||
            operations[i].op != operations[0].op ||
            type_of(sources->values[i]).bits != type_of(sources->values[0]).bits ||
            type_of(operations[i].operands[0]).bits != type_of(operations[0].operands[0]).bits)
            return false;
    return sources->count > 0;
}

static bool takes_each_once(const Byte *bytes, uint32_t count, const Sources *sources) {
    uint32_t starts[MAX_SOURCES + 1] = {0};
    for (uint32_t i = 0; i < sources->count; i++)
        starts[i + 1] = starts[i] + byte_count_of(sources->values[i]);
    if (starts[sources->count] != count)
        return false;
    g_autofree bool *is_taken = g_new0(bool, count);
    for (const Byte *byte = bytes; byte < bytes + count; byte++) {
        bool *own =
            byte->value ? &is_taken[starts[index_of(sources, byte->value)] + byte->offset] : NULL;
        if (!own || *own)
            return false;
        *own = true;
    }
    return true;
}

// Gives the sources a home, if they can be one operation whose lanes are `bytes`.
static bool join_operations(Lifter *lifter, const Byte *bytes, uint32_t count,
                            const Sources *sources) {
    Decoded operations[MAX_SOURCES];
    if (!are_alike(lifter, sources, operations) || !takes_each_once(bytes, count, sources))
        return false;
    const uint32_t size = lane_size_of(sources->values[0]);
    const uint32_t lanes = count / size;
    if (!come_in_lanes(bytes, count, size) || lanes > MAX_LANES)
        return false;
    LLVMValueRef operands[MAX_OPERANDS] = {0};
    for (uint8_t k = 0; k < OPS[operations[0].op].arity; k++) {
        const uint32_t own_size = lane_size_of(operations[0].operands[k]);
        g_autofree Byte *own = g_new0(Byte, (size_t)lanes * own_size);
        for (uint32_t i = 0; i < lanes * own_size; i++) {
            const Byte first = bytes[(size_t)i / own_size * size];
            own[i] = (Byte){operations[index_of(sources, first.value)].operands[k],
                            first.offset / size * own_size + i % own_size};
        }
        operands[k] =
            build_bytes(lifter, own, type_vector(lanes, type_of(operations[0].operands[k]).bits));
        if (!operands[k])
            return false;
    }
    if (!are_alike(lifter, sources, operations))
        return false; // One was needed for another, and has a home by now.
    builder_for(lifter, NULL);
    LLVMValueRef value = build_plainly(
        lifter->tracer.rewriter, operations[0].op,
        llvm_type(lifter, type_vector(lanes, type_of(sources->values[0]).bits)), operands);
    Home *homes[MAX_SOURCES + 1] = {0};
    for (uint32_t i = 0; i < sources->count; i++)
        homes[i] = add_home(lifter, sources->values[i], value);
    for (uint32_t i = 0; i < count; i++)
        homes[index_of(sources, bytes[i].value)]->offsets[bytes[i].offset] = i;
    return true;
}

static Byte *own_bytes(LLVMValueRef value) {
    Byte *bytes = g_new0(Byte, byte_count_of(value));
    for (uint32_t i = 0; i < byte_count_of(value); i++)
        bytes[i] = (Byte){value, i};
    return bytes;
}

// ---- Leaves

static LLVMValueRef frozen(const Lifter *lifter, LLVMValueRef leaf) {
    LLVMBuilderRef builder = builder_for(lifter, leaf);
    if (type_of(leaf).lanes == 0 || !is_splat(leaf))
        return LLVMIsAFreezeInst(leaf) ? leaf : LLVMBuildFreeze(builder, leaf, "");
    LLVMValueRef scalar = build_splat_lane(lifter->tracer.rewriter, leaf);
    return build_splat(builder, LLVMBuildFreeze(builder, scalar, ""), type_of(leaf).lanes);
}

static const Home *home_of(Lifter *lifter, LLVMValueRef source) {
    Decoded decoded;
    if (!g_hash_table_contains(lifter->homes, source) &&
        decode_operation(lifter, source, &decoded)) {
        g_autofree Byte *bytes = own_bytes(source);
        if (!join_operations(lifter, bytes, byte_count_of(source), &(Sources){{source}, 1}))
            return NULL;
    }
    const Home *home = g_hash_table_lookup(lifter->homes, source);
    return home ? home : add_home(lifter, source, frozen(lifter, source));
}

// Puts the bytes that are constant in one vector, each in its own place.
static void gather_constants(const Lifter *lifter, Byte *bytes, Type type) {
    const uint32_t size = MAX(type.bits / CHAR_BIT, 1U);
    const uint32_t count = type.lanes * size;
    g_autofree uint8_t *numbers = g_new0(uint8_t, count);
    g_autofree bool *is_number = g_new0(bool, count);
    for (uint32_t i = 0; i < count && type.bits > 1; i++)
        is_number[i] = bytes[i].value && LLVMIsConstant(bytes[i].value) &&
                       constant_byte(bytes[i].value, bytes[i].offset, &numbers[i]);
    if (!memchr(is_number, true, count))
        return;
    LLVMValueRef constant = constant_of_bytes(llvm_type(lifter, type), numbers);
    for (uint32_t i = 0; i < count; i++)
        bytes[i] = is_number[i] ? (Byte){constant, i} : bytes[i];
}

// NULL unless each lane is the low end of one scalar.
static LLVMValueRef build_repeated(const Lifter *lifter, const Byte *bytes, Type type) {
    const uint32_t size = type.bits / CHAR_BIT;
    LLVMValueRef source = bytes[0].value;
    LLVMValueRef scalar = !source || size == 0 || LLVMIsConstant(source) ? NULL
                          : type_of(source).lanes                        ? splat_scalar(source)
                                                                         : source;
    for (uint32_t i = 0; scalar && i < type.lanes * size; i++)
        if (bytes[i].value != source || bytes[i].offset % lane_size_of(source) != i % size)
            return NULL;
    if (!scalar)
        return NULL;
    LLVMBuilderRef builder = builder_for(lifter, scalar);
    return build_splat(builder,
                       LLVMBuildTrunc(builder, scalar, llvm_type(lifter, type_lane(type)), ""),
                       type.lanes);
}

// ---- Shuffles

// In lanes as wide as `type`'s, if the bytes come so.
static LLVMValueRef build_picks(const Lifter *lifter, const Byte *bytes, Type type,
                                const Sources *sources) {
    const uint32_t count = type.lanes * MAX(type.bits / CHAR_BIT, 1U);
    uint32_t size = CLAMP(type.bits / CHAR_BIT, 1U, WORD_BITS / CHAR_BIT);
    uint32_t longest = 0;
    for (uint32_t i = 0; i < sources->count; i++) {
        longest = MAX(longest, byte_count_of(sources->values[i]));
        while (byte_count_of(sources->values[i]) % size || !come_in_lanes(bytes, count, size))
            size /= 2;
    }
    const uint32_t each = longest / size;
    if (each * sources->count > MAX_LANES || count / size > MAX_LANES)
        return NULL;
    int32_t lanes[MAX_LANES];
    bool stays = sources->count == 1 && count == longest;
    for (uint32_t i = 0; i < count / size; i++) {
        const Byte first = bytes[(size_t)i * size];
        lanes[i] = first.value
                       ? (int32_t)(index_of(sources, first.value) * each + first.offset / size)
                       : POISON_LANE;
        stays &= lanes[i] == (int32_t)i;
    }
    if (stays)
        return sources->values[0];
    LLVMValueRef parts[MAX_SOURCES] = {0};
    for (uint32_t i = 0; i < sources->count; i++) {
        parts[i] = in_lanes(lifter, sources->values[i], type.bits == 1 ? 1 : size * CHAR_BIT);
        parts[i] = build_slice(builder_for(lifter, NULL), parts[i], 0, 1, each);
    }
    LLVMBuilderRef builder = builder_for(lifter, NULL);
    return sources->count == 2
               ? build_shuffle(builder, parts[0], parts[1], lanes, count / size)
               : build_shuffle(builder, build_concat(builder, parts, sources->count), NULL, lanes,
                               count / size);
}

// Moves the bytes to values that have been built.
static bool find_homes(Lifter *lifter, Byte *bytes, Type type, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        bytes[i] = trace_byte(&lifter->tracer, bytes[i]);
    gather_constants(lifter, bytes, type);
    g_autofree Byte *traced = g_memdup2(bytes, count * sizeof(Byte));
    spans_reload(lifter->spans, bytes, count);
    Sources sources;
    if (list_sources(bytes, count, &sources))
        join_operations(lifter, bytes, count, &sources);
    for (uint32_t i = 0; i < count; i++) {
        if (bytes[i].value != traced[i].value) {
            if (i == 0 || bytes[i].value != bytes[i - 1].value)
                noted(lifter, bytes[i].value);
        } else if (bytes[i].value && !LLVMIsAConstantDataVector(bytes[i].value) &&
                   !LLVMIsAConstantAggregateZero(bytes[i].value) &&
                   !constant_splat(bytes[i].value, &(uint64_t){0})) {
            const Home *home = home_of(lifter, bytes[i].value);
            if (!home)
                return false;
            bytes[i] = (Byte){home->value, home->offsets[bytes[i].offset]};
        }
    }
    return true;
}

// It overwrites the bytes. NULL if they have too many sources, or lie too deep.
static LLVMValueRef build_bytes(Lifter *lifter, Byte *bytes, Type type) {
    const uint32_t count = type.lanes * MAX(type.bits / CHAR_BIT, 1U);
    if (lifter->depth >= MAX_DEPTH)
        return NULL;
    lifter->depth++;
    Sources sources;
    if (!find_homes(lifter, bytes, type, count) || !list_sources(bytes, count, &sources) ||
        sources.count == 0) {
        lifter->depth = MAX_DEPTH; // so that nothing more is tried
        return NULL;
    }
    lifter->depth -= lifter->depth < MAX_DEPTH;
    LLVMValueRef value = build_repeated(lifter, bytes, type);
    value = value ? value : build_picks(lifter, bytes, type, &sources);
    return value ? in_lanes(lifter, noted(lifter, value), type.bits) : NULL;
}

LLVMValueRef lift(Lifter *lifter, LLVMValueRef instruction) {
    g_autofree Byte *bytes = own_bytes(instruction);
    lifter->place = LLVMGetNextInstruction(instruction);
    return build_bytes(lifter, bytes, type_of(instruction));
}
