#include "llvm/host/chains.h"

enum { MAX_PERIOD = 4 };

static const char *const ALIAS_KINDS[] = {"tbaa", "alias.scope", "noalias"};

bool chains_may_fire(const Chains *chains, LLVMValueRef root) {
    return rewriter_may_fire(chains->rewriter, LAW_STRIDES, root);
}

// From half a register on, HVX's back end may touch a page that has none of the bytes. Only an
// access that is split keeps to its own.
bool chains_may_access(const Chains *chains, LLVMValueRef root, uint64_t size, bool is_masked) {
    const Rewriter *rewriter = chains->rewriter;
    const bool must_split =
        is_masked || (chains->has_hvx && 2 * size * CHAR_BIT >= rewriter->register_bits);
    const bool can_split = rewriter->has_one_size && rewriter_allows_law(rewriter, LAW_REGISTERS);
    if ((must_split && !can_split) || !chains_may_fire(chains, root))
        return false;
    *chains->must_split |= must_split;
    return true;
}

void chains_replace(const Chains *chains, LLVMValueRef old, LLVMValueRef value) {
    LLVMReplaceAllUsesWith(old, value);
    g_ptr_array_add(chains->unused, old);
}

uint32_t chains_lane_size(const Chains *chains, LLVMTypeRef type) {
    Type lane;
    if (!type_from_llvm(type, &lane) || lane.lanes > 0 ||
        (chains->has_hvx && type_holds_floats(type)))
        return 0;
    return lane.bits == 8 || lane.bits == 16 || lane.bits == 32 ? lane.bits / CHAR_BIT : 0;
}

// ---- Lanes

bool lane_named(LLVMValueRef instruction, uint32_t *lane) {
    if (!LLVMIsAInsertElementInst(instruction) && !LLVMIsAExtractElementInst(instruction))
        return false;
    LLVMValueRef index = LLVMGetOperand(instruction, (unsigned)LLVMGetNumOperands(instruction) - 1);
    Type type;
    if (!type_from_llvm(LLVMTypeOf(LLVMGetOperand(instruction, 0)), &type) ||
        !LLVMIsAConstantInt(index) || LLVMGetIntTypeWidth(LLVMTypeOf(index)) > 64 ||
        LLVMConstIntGetZExtValue(index) >= type.lanes)
        return false;
    *lane = (uint32_t)LLVMConstIntGetZExtValue(index);
    return true;
}

// Whether only the next insertion of a chain sees it. So each belongs to one chain.
static bool is_within_chain(LLVMValueRef insertion) {
    LLVMUseRef use = LLVMGetFirstUse(insertion);
    uint32_t lane = 0;
    return use && !LLVMGetNextUse(use) && LLVMIsAInsertElementInst(LLVMGetUser(use)) &&
           lane_named(LLVMGetUser(use), &lane) &&
           LLVMGetInstructionParent(LLVMGetUser(use)) == LLVMGetInstructionParent(insertion);
}

LLVMValueRef inserted_lanes(LLVMValueRef last, LLVMValueRef lanes[MAX_LANES]) {
    uint32_t lane = 0;
    if (!LLVMIsAInsertElementInst(last) || !LLVMGetFirstUse(last) || is_within_chain(last) ||
        !lane_named(last, &lane))
        return NULL;
    for (uint32_t i = 0; i < LLVMGetVectorSize(LLVMTypeOf(last)); i++)
        lanes[i] = NULL;
    for (LLVMValueRef at = last;; at = LLVMGetOperand(at, 0)) {
        if (!lanes[lane])
            lanes[lane] = LLVMGetOperand(at, 1);
        LLVMValueRef before = LLVMIsAInsertElementInst(LLVMGetOperand(at, 0));
        if (!before || !is_within_chain(before) || !lane_named(before, &lane))
            return at;
    }
}

static bool has_period(const int32_t *places, uint32_t count, Stride *stride) {
    uint32_t seen = 0;
    for (uint32_t i = stride->period; i < count; i++) {
        if (places[i] == NO_LANE || places[i - stride->period] == NO_LANE)
            continue;
        const int32_t step = places[i] - places[i - stride->period];
        if (seen++ > 0 && step != stride->step)
            return false;
        stride->step = step;
    }
    return seen > stride->period && stride->step != 0;
}

bool stride_of(const int32_t *places, uint32_t count, Stride *stride) {
    for (stride->period = 1; stride->period <= MAX_PERIOD; stride->period++)
        if (has_period(places, count, stride))
            return true;
    return false;
}

LLVMValueRef build_picked(LLVMBuilderRef builder, LLVMValueRef first, LLVMValueRef second,
                          const int32_t *lanes, uint32_t count) {
    LLVMTypeRef index = LLVMInt32TypeInContext(LLVMGetTypeContext(LLVMTypeOf(first)));
    LLVMValueRef mask[MAX_LANES];
    bool is_first = count == LLVMGetVectorSize(LLVMTypeOf(first));
    for (uint32_t i = 0; i < count; i++) {
        is_first &= lanes[i] == (int32_t)i;
        mask[i] = lanes[i] == NO_LANE ? LLVMGetPoison(index)
                                      : LLVMConstInt(index, (uint32_t)lanes[i], false);
    }
    return is_first ? first
                    : LLVMBuildShuffleVector(builder, first,
                                             second ? second : LLVMGetPoison(LLVMTypeOf(first)),
                                             LLVMConstVector(mask, count), "");
}

// ---- Accesses

bool have_same_metadata(LLVMValueRef a, LLVMValueRef b) {
    for (size_t i = 0; i < G_N_ELEMENTS(ALIAS_KINDS); i++) {
        const unsigned kind = metadata_kind(a, ALIAS_KINDS[i]);
        if (LLVMGetMetadata(a, kind) != LLVMGetMetadata(b, kind))
            return false;
    }
    return true;
}

LLVMValueRef build_address(LLVMBuilderRef builder, Link from, int64_t offset) {
    Access access = {0};
    access_decode(from.instruction, &access);
    LLVMContextRef context = LLVMGetTypeContext(access.type);
    LLVMValueRef distance =
        LLVMConstInt(LLVMIntPtrTypeInContext(context, layout_around(from.instruction)),
                     (uint64_t)(offset - from.start), true);
    return offset == from.start ? access.pointer
                                : LLVMBuildGEP2(builder, LLVMInt8TypeInContext(context),
                                                access.pointer, &distance, 1, "");
}

uint32_t alignment_at(const GArray *links, int64_t offset) {
    uint32_t best = 1;
    for (guint i = 0; i < links->len; i++) {
        const Link *link = &g_array_index(links, Link, i);
        const uint32_t bits =
            MAX(LLVMGetAlignment(link->instruction), 1) | (uint32_t)(link->start - offset);
        best = MAX(best, bits & -bits);
    }
    return best;
}

void copy_shared_metadata(const GArray *links, LLVMValueRef access) {
    LLVMValueRef first = g_array_index(links, Link, 0).instruction;
    for (guint i = 1; i < links->len; i++)
        if (!have_same_metadata(first, g_array_index(links, Link, i).instruction))
            return;
    for (size_t i = 0; i < G_N_ELEMENTS(ALIAS_KINDS); i++) {
        const unsigned kind = metadata_kind(first, ALIAS_KINDS[i]);
        LLVMSetMetadata(access, kind, LLVMGetMetadata(first, kind));
    }
    if (tag_of(access) && !tag_is_scalar(tag_of(access)))
        tag_set(access, NULL); // It names one field.
}
