// Less than a register is reached by masked accesses of the aligned blocks that hold its first and
// its last byte, which may be one block. So no page is touched that the source does not touch. The
// back end's own way takes the block after the first, whether or not that has any of the bytes.
#include "llvm/host/partial.h"

#include "ir/cell.h"
#include "llvm/host/barriers.h"
#include "llvm/host/realignment.h"
#include "llvm/shuffle.h"

#include <string.h>

typedef struct {
    Rewriter *rewriter;
    LLVMBuilderRef builder;
    const Access *access;
    Type bytes; // of a register
    uint32_t size;
    LLVMTypeRef word;
} Work;

static bool lane_is_on(LLVMValueRef mask, uint32_t lane) {
    return !LLVMIsNull(LLVMGetAggregateElement(mask, lane));
}

bool access_can_be_split(const Access *access) {
    return access_is_ordinary(access) &&
           (!access->mask ||
            (access->writes && mask_is_defined(access->mask) && lane_is_on(access->mask, 0) &&
             lane_is_on(access->mask, LLVMGetVectorSize(access->type) - 1)));
}

static Work work_on(Rewriter *rewriter, const Access *access, Type t) {
    return (Work){rewriter,
                  rewriter->builder,
                  access,
                  type_vector((uint32_t)t.lanes * t.bits / CHAR_BIT, CHAR_BIT),
                  LLVMGetVectorSize(access->type) * t.bits / CHAR_BIT,
                  LLVMInt32TypeInContext(LLVMGetTypeContext(access->type))};
}

static LLVMTypeRef llvm_type(const Work *work, Type t) {
    return type_to_llvm(LLVMGetTypeContext(work->word), t);
}

static LLVMValueRef pointer_at(const Work *work, uint32_t offset) {
    LLVMValueRef index = LLVMConstInt(work->word, offset, false);
    return offset ? LLVMBuildInBoundsGEP2(work->builder, llvm_type(work, type_int(CHAR_BIT)),
                                          work->access->pointer, &index, 1, "")
                  : work->access->pointer;
}

// With no value, a load.
static LLVMValueRef build_at(const Work *work, Site site, LLVMValueRef value, LLVMValueRef mask) {
    static const char *const KEPT[] = {"tbaa", "alias.scope", "noalias"};
    LLVMValueRef operands[] = {NULL, value ? value : mask, value ? mask : LLVMGetPoison(site.type)};
    LLVMValueRef made =
        build_access(&site, value ? OP_STORE : OP_LOAD, mask ? FLAG_MASKED : 0, operands);
    for (size_t i = 0; i < G_N_ELEMENTS(KEPT); i++) {
        const unsigned kind = metadata_kind(made, KEPT[i]);
        LLVMSetMetadata(made, kind, LLVMGetMetadata(work->access->instruction, kind));
    }
    return made;
}

// The back end would realign a group of them, which takes longer than they do.
static Site whole_site(const Work *work, uint32_t offset, Type t) {
    const uint64_t alignment = work->access->alignment | offset;
    LLVMValueRef pointer = hidden_pointer(work->builder, pointer_at(work, offset));
    return (Site){work->builder, pointer, llvm_type(work, t), alignment & -alignment, NULL};
}

// ---- Aligned blocks

// A ptrtoint captures its pointer, so no parameter that it may come from can say otherwise.
static LLVMValueRef address_of(const Work *work, LLVMValueRef pointer) {
    g_autoptr(GPtrArray) origins = pointer_origins(pointer);
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInsertBlock(work->builder));
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        if (g_ptr_array_find(origins, LLVMGetParam(function, i), NULL))
            LLVMRemoveEnumAttributeAtIndex(
                function, i + 1, LLVMGetEnumAttributeKindForName("captures", strlen("captures")));
    return LLVMBuildPtrToInt(work->builder, pointer, work->word, "");
}

static LLVMValueRef place_in_block(const Work *work, LLVMValueRef pointer) {
    return LLVMBuildAnd(work->builder, address_of(work, pointer),
                        LLVMConstInt(work->word, work->bytes.lanes - 1U, false), "");
}

// Not by llvm.ptrmask, whose result LLVM's alias analysis takes to be at the address of its
// operand.
static Site block_site(const Work *work, uint32_t offset, Type t) {
    LLVMValueRef pointer = pointer_at(work, offset);
    LLVMValueRef start =
        LLVMBuildAnd(work->builder, address_of(work, pointer),
                     LLVMConstInt(work->word, -(uint64_t)work->bytes.lanes, true), "");
    return (Site){work->builder, LLVMBuildIntToPtr(work->builder, start, LLVMTypeOf(pointer), ""),
                  llvm_type(work, t), work->bytes.lanes, NULL};
}

static void build_guard(const Work *work) {
    if (work->size <= work->rewriter->small_object_size)
        guard_small_objects(work->builder, work->access->pointer);
}

// The bytes of the first or the second block that belong to the access.
static LLVMValueRef build_own_bytes(const Work *work, uint32_t block) {
    LLVMBuilderRef builder = work->builder;
    LLVMTypeRef byte = llvm_type(work, type_int(CHAR_BIT));
    const uint32_t count = work->bytes.lanes;
    LLVMValueRef numbers[MAX_LANES];
    for (uint32_t i = 0; i < count; i++)
        numbers[i] = LLVMConstInt(byte, block * count + i, false);
    LLVMValueRef start = place_in_block(work, work->access->pointer);
    LLVMValueRef places =
        LLVMBuildSub(builder, LLVMConstVector(numbers, count),
                     build_splat(builder, LLVMBuildTrunc(builder, start, byte, ""), count), "");
    return LLVMBuildICmp(builder, LLVMIntULT, places,
                         build_constant(LLVMGetTypeContext(byte), work->bytes, work->size), "");
}

// Two registers end to end, moved by the address's distance from the start of its block.
static LLVMValueRef build_aligned(const Work *work, const char *how, LLVMValueRef high,
                                  LLVMValueRef low) {
    const Target *target = work->rewriter->machine.target;
    g_autofree char *name = g_strdup_printf("hvx.%s.%u", how, work->bytes.lanes);
    LLVMTypeRef words =
        llvm_type(work, type_vector(work->bytes.lanes * CHAR_BIT / WORD_BITS, WORD_BITS));
    LLVMValueRef operands[] = {high, low, address_of(work, work->access->pointer)};
    for (uint32_t i = 0; i < 2; i++)
        operands[i] = LLVMBuildBitCast(work->builder,
                                       LLVMBuildFreeze(work->builder, operands[i], ""), words, "");
    return build_performer(work->builder, work->rewriter->module,
                           (Performer){target, target_record_named(target, name), work->bytes},
                           operands);
}

static LLVMValueRef load_less(const Work *work, Type t) {
    LLVMValueRef blocks[2];
    for (uint32_t i = 0; i < 2; i++)
        blocks[i] = build_at(work, block_site(work, i * (work->size - 1), work->bytes), NULL,
                             build_own_bytes(work, i));
    return LLVMBuildBitCast(work->builder, build_aligned(work, "valign", blocks[1], blocks[0]),
                            llvm_type(work, t), "");
}

static void store_less(const Work *work, LLVMValueRef value) {
    LLVMValueRef turned = build_aligned(work, "vlalign", value, value);
    for (uint32_t i = 0; i < 2; i++)
        build_at(work, block_site(work, i * (work->size - 1), work->bytes), turned,
                 build_own_bytes(work, i));
}

// One register of the mask, with a byte of ones for each that is stored. None beyond its ends is.
static LLVMValueRef mask_bytes(const Work *work, uint32_t index) {
    LLVMValueRef mask = work->access->mask;
    const uint32_t each = work->size / LLVMGetVectorSize(work->access->type);
    LLVMValueRef bytes[MAX_LANES];
    for (uint32_t i = 0; i < work->bytes.lanes; i++) {
        const uint32_t at = index * work->bytes.lanes + i;
        bytes[i] =
            LLVMConstInt(llvm_type(work, type_int(CHAR_BIT)),
                         at < work->size && lane_is_on(mask, at / each) ? UINT8_MAX : 0, false);
    }
    return LLVMConstVector(bytes, work->bytes.lanes);
}

// A block between the first and the last lies in their object, so its page may be written.
static void store_with_gaps(const Work *work, const GPtrArray *registers) {
    LLVMTypeRef type = llvm_type(work, work->bytes);
    for (uint32_t i = 0; i <= registers->len; i++) {
        LLVMValueRef value =
            build_aligned(work, "vlalign", registers->pdata[MIN(i, registers->len - 1)],
                          registers->pdata[MAX(i, 1U) - 1]);
        LLVMValueRef mask = build_aligned(work, "vlalign", mask_bytes(work, i),
                                          i > 0 ? mask_bytes(work, i - 1) : LLVMConstNull(type));
        build_at(work, block_site(work, MIN(i * work->bytes.lanes, work->size - 1), work->bytes),
                 value,
                 LLVMBuildICmp(work->builder, LLVMIntUGT,
                               LLVMBuildBitCast(work->builder, mask, type, ""), LLVMConstNull(type),
                               ""));
    }
}

// ---- Any length. A last register that is not full overlaps the one before.

GPtrArray *load_registers(Rewriter *rewriter, const Access *load, Type t) {
    const Work work = work_on(rewriter, load, t);
    const uint32_t each = work.bytes.lanes;
    GPtrArray *registers = g_ptr_array_new();
    build_guard(&work);
    if (work.size < each)
        g_ptr_array_add(registers, load_less(&work, t));
    build_guard(&work);
    for (uint32_t offset = 0; work.size >= each && offset < work.size; offset += each) {
        const uint32_t start = MIN(offset, work.size - each);
        g_ptr_array_add(registers,
                        build_slice(work.builder,
                                    build_at(&work, whole_site(&work, start, t), NULL, NULL),
                                    (offset - start) * CHAR_BIT / t.bits, 1, t.lanes));
    }
    return registers;
}

void store_registers(Rewriter *rewriter, const Access *store, const GPtrArray *registers, Type t) {
    const Work work = work_on(rewriter, store, t);
    const uint32_t each = work.bytes.lanes;
    build_guard(&work);
    if (store->mask)
        store_with_gaps(&work, registers);
    else if (work.size < each)
        store_less(&work, registers->pdata[0]);
    build_guard(&work);
    for (uint32_t i = 0; !store->mask && work.size >= each && i < registers->len; i++) {
        const uint32_t start = MIN(i * each, work.size - each);
        LLVMValueRef value = registers->pdata[i];
        if (start < i * each)
            value =
                build_slice(work.builder,
                            build_concat(work.builder, (LLVMValueRef *)&registers->pdata[i - 1], 2),
                            start % each * CHAR_BIT / t.bits, 1, t.lanes);
        build_at(&work, whole_site(&work, start, t), value, NULL);
    }
}
