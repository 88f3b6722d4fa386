// The accesses that rules build, as IR that LLVM selects well.
#include "llvm/access.h"

#include "ir/bytes.h"
#include "ir/cell.h"
#include "llvm/machine.h"

#include <string.h>

enum { MAX_SCALAR_BITS = 64 };

static LLVMContextRef context_of(const Site *site) {
    return LLVMGetTypeContext(site->type);
}

static LLVMModuleRef module_of(const Site *site) {
    return LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(site->builder)));
}

static LLVMValueRef number(const Site *site, uint64_t value) {
    return LLVMConstInt(LLVMInt32TypeInContext(context_of(site)), value, false);
}

static LLVMValueRef as_type(const Site *site, LLVMValueRef value, LLVMTypeRef type) {
    return LLVMBuildBitCast(site->builder, value, type, "");
}

static uint64_t known(LLVMValueRef constant) {
    uint64_t value = 0;
    constant_splat(constant, &value);
    return value;
}

LLVMValueRef build_span(LLVMContextRef context, uint32_t lanes, uint64_t first, uint64_t count) {
    LLVMValueRef bits[MAX_LANES];
    for (uint32_t lane = 0; lane < lanes; lane++)
        bits[lane] = LLVMConstInt(LLVMInt1TypeInContext(context), lane - first < count, false);
    return LLVMConstVector(bits, lanes);
}

// With no value, a load.
static LLVMValueRef build_plain(const Site *site, LLVMTypeRef type, uint64_t offset,
                                LLVMValueRef value) {
    LLVMValueRef pointer =
        offset ? LLVMBuildGEP2(site->builder, LLVMInt8TypeInContext(context_of(site)),
                               site->pointer, (LLVMValueRef[]){number(site, offset)}, 1, "")
               : site->pointer;
    LLVMValueRef access = value ? LLVMBuildStore(site->builder, value, pointer)
                                : LLVMBuildLoad2(site->builder, type, pointer, "");
    LLVMSetAlignment(access,
                     (unsigned)(offset ? MIN(site->alignment, offset & -offset) : site->alignment));
    tag_set(access, site->tag);
    return access;
}

static LLVMValueRef build_call(const Site *site, const char *name, LLVMValueRef *arguments,
                               unsigned pointer_at) {
    LLVMValueRef call = build_intrinsic_call(
        site->builder, name, (LLVMTypeRef[]){site->type, LLVMTypeOf(site->pointer), NULL},
        arguments);
    LLVMAddCallSiteAttribute(
        call, pointer_at + 1,
        LLVMCreateEnumAttribute(context_of(site), attribute_kind("align"), site->alignment));
    tag_set(call, site->tag);
    return call;
}

// ---- Runs

typedef struct {
    uint32_t first;
    uint32_t count;
    Type whole;
    uint64_t offset;
} Run;

static Run run_of(const Site *site, const LLVMValueRef *operands) {
    Run run = {.first = (uint32_t)known(operands[2]), .count = (uint32_t)known(operands[3])};
    type_from_llvm(site->type, &run.whole);
    run.offset = run.first * run.whole.bits / CHAR_BIT;
    return run;
}

// A lane as wide as the run is stored straight from the register. One poison byte would spoil it.
static LLVMValueRef build_store_run(const Site *site, Run run, LLVMValueRef value) {
    LLVMBuilderRef builder = site->builder;
    const uint32_t bits = run.count * run.whole.bits;
    const bool is_a_lane = bits <= MAX_SCALAR_BITS && run.whole.lanes % run.count == 0;
    LLVMValueRef lanes[MAX_LANES];
    for (uint32_t i = 0; i < run.whole.lanes; i++)
        lanes[i] = number(site, (run.first + i) % run.whole.lanes);
    if (!is_a_lane || run.first % run.count) {
        value = LLVMBuildShuffleVector(
            builder, value, LLVMGetPoison(site->type),
            LLVMConstVector(lanes, is_a_lane ? run.whole.lanes : run.count), "");
        run.first = 0;
    }
    if (is_a_lane && run.count > 1)
        value =
            as_type(site, LLVMBuildFreeze(builder, value, ""),
                    type_to_llvm(context_of(site), type_vector(run.whole.lanes / run.count, bits)));
    return build_plain(
        site, NULL, run.offset,
        is_a_lane ? LLVMBuildExtractElement(builder, value, number(site, run.first / run.count), "")
                  : value);
}

// The run stays a vector: loaded as one integer, its poison would spread.
static LLVMValueRef build_load_run(const Site *site, Run run, LLVMValueRef rest) {
    LLVMBuilderRef builder = site->builder;
    LLVMTypeRef lane = LLVMGetElementType(site->type);
    if (run.count == 1)
        return LLVMBuildInsertElement(builder, rest, build_plain(site, lane, run.offset, NULL),
                                      number(site, run.first), "");
    LLVMValueRef widening[MAX_LANES];
    LLVMValueRef blend[MAX_LANES];
    for (uint32_t i = 0; i < run.whole.lanes; i++) {
        widening[i] = i < run.count ? number(site, i)
                                    : LLVMGetPoison(LLVMInt32TypeInContext(context_of(site)));
        blend[i] = number(site, i - run.first < run.count ? run.whole.lanes + i - run.first : i);
    }
    LLVMValueRef part = build_plain(site, LLVMVectorType(lane, run.count), run.offset, NULL);
    LLVMValueRef wide = LLVMBuildShuffleVector(builder, part, LLVMGetPoison(LLVMTypeOf(part)),
                                               LLVMConstVector(widening, run.whole.lanes), "");
    return LLVMBuildShuffleVector(builder, rest, wide, LLVMConstVector(blend, run.whole.lanes), "");
}

LLVMValueRef build_access(const Site *site, Op op, uint16_t flags, const LLVMValueRef *operands) {
    if (op == OP_SPAN)
        return build_span(context_of(site), LLVMGetVectorSize(site->type), known(operands[0]),
                          known(operands[1]));
    LLVMValueRef value = as_type(site, operands[op == OP_LOAD ? 2 : 1], site->type);
    if (op == OP_LOAD_RUN || op == OP_STORE_RUN)
        return (op == OP_LOAD_RUN ? build_load_run : build_store_run)(site, run_of(site, operands),
                                                                      value);
    if (!(flags & FLAG_MASKED))
        return build_plain(site, site->type, 0, op == OP_STORE ? value : NULL);
    return op == OP_LOAD ? build_call(site, "masked.load",
                                      (LLVMValueRef[]){site->pointer, operands[1], value}, 0)
                         : build_call(site, "masked.store",
                                      (LLVMValueRef[]){value, site->pointer, operands[2]}, 1);
}

// It takes a predicate of bytes, the address, and words, in which poison would spread.
LLVMValueRef build_machine_store(const Site *site, const Target *target, const Record *record,
                                 const LLVMValueRef *operands) {
    Type t;
    type_from_llvm(site->type, &t);
    const uint32_t size = type_byte_count(t);
    g_autofree char *name = g_strconcat(record->access, target_class_of(target, t)->suffix, NULL);
    LLVMValueRef value =
        t.bits < WORD_BITS ? LLVMBuildFreeze(site->builder, operands[1], "") : operands[1];
    LLVMValueRef arguments[] = {
        build_recast(site->builder, module_of(site), target, operands[2],
                     type_to_llvm(context_of(site), type_vector(size, 1))),
        site->pointer,
        as_type(
            site, value,
            type_to_llvm(context_of(site), type_vector(size * CHAR_BIT / WORD_BITS, WORD_BITS)))};
    Site aligned = *site;
    aligned.alignment = size;
    return build_call(&aligned, name, arguments, 1);
}
