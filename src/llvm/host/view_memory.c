// Accesses and their masks, as the matcher sees them.
#include "llvm/host/view.h"

#include "ir/bytes.h"

static bool decode_vector_access(const Viewer *viewer, LLVMValueRef value, Access *access,
                                 Type *type) {
    return viewer_reaches_in_block(viewer, value) && access_decode(value, access) &&
           access_is_ordinary(access) && type_from_llvm(access->type, type) &&
           type->bits % CHAR_BIT == 0 && type->bits <= 64;
}

static bool is_on(LLVMValueRef mask, uint32_t lane) {
    return !LLVMIsNull(LLVMGetAggregateElement(mask, lane));
}

static bool is_mixed_mask(LLVMValueRef value) {
    Type type;
    uint64_t splat = 0;
    return LLVMIsConstant(value) && type_from_llvm(LLVMTypeOf(value), &type) && type.bits == 1 &&
           type.lanes && mask_is_defined(value) && !constant_splat(value, &splat);
}

bool has_byte_sight(const Viewer *viewer) {
    Access access;
    Type type;
    return decode_vector_access(viewer, viewer->root, &access, &type) && access.mask &&
           is_mixed_mask(access.mask) && type.bits > CHAR_BIT && type_byte_count(type) <= MAX_LANES;
}

static LLVMValueRef mask_of_bytes(LLVMValueRef mask, Type type) {
    LLVMValueRef bits[MAX_LANES];
    for (uint32_t i = 0; i < type_byte_count(type); i++)
        bits[i] = LLVMGetAggregateElement(mask, i * CHAR_BIT / type.bits);
    return LLVMConstVector(bits, type_byte_count(type));
}

// The optimizer makes poison of what a load passes through in lanes that are on. The root does not
// outlive the rewrite, so those may be filled in.
static LLVMValueRef without_poison(LLVMValueRef constant, Type type) {
    LLVMValueRef lanes[MAX_LANES];
    LLVMValueRef fill = NULL;
    for (uint32_t i = 0; i < type.lanes; i++) {
        lanes[i] = LLVMIsConstant(constant) ? LLVMGetAggregateElement(constant, i) : NULL;
        if (!lanes[i])
            return constant;
        fill = LLVMIsUndef(lanes[i]) ? fill : lanes[i];
    }
    for (uint32_t i = 0; i < type.lanes && fill; i++)
        lanes[i] = LLVMIsPoison(lanes[i]) ? fill : lanes[i];
    return LLVMConstVector(lanes, type.lanes);
}

static bool view_access(const Viewer *viewer, LLVMValueRef value, FoldryView *view) {
    Access access;
    Type type;
    if (!decode_vector_access(viewer, value, &access, &type))
        return false;
    LLVMContextRef context = LLVMGetTypeContext(access.type);
    LLVMValueRef mask =
        access.mask ? access.mask : build_constant(context, type_with_bits(type, 1), 1);
    LLVMValueRef other = access.value ? access.value : LLVMGetPoison(access.type);
    if (value == viewer->root && !access.writes && type.lanes)
        other = without_poison(other, type);
    if (value == viewer->root && viewer->sight == SIGHT_BYTES) {
        mask = mask_of_bytes(mask, type);
        type = type_vector(type_byte_count(type), CHAR_BIT);
    }
    *view = (FoldryView){.opcode = access.writes ? FOLDRY_OP_STORE : FOLDRY_OP_LOAD,
                         .flags = (access.mask ? FLAG_MASKED : 0U) |
                                  (access.alignment % type_byte_count(type) ? 0U : FLAG_ALIGNED) |
                                  (!access.writes && is_readable(&access) ? FLAG_READABLE : 0U),
                         .type = to_foldry_type(type),
                         .use_count = count_direct_uses(value),
                         .operands = {0, (FoldryValue)(access.writes ? other : mask),
                                      (FoldryValue)(access.writes ? mask : other)}};
    return true;
}

// ---- Masks

static bool is_within(LLVMValueRef inner, LLVMValueRef outer) {
    for (uint32_t lane = 0; lane < LLVMGetVectorSize(LLVMTypeOf(inner)); lane++)
        if (is_on(inner, lane) && !is_on(outer, lane))
            return false;
    return true;
}

static bool are_opposite_compares(const Viewer *viewer, LLVMValueRef a, LLVMValueRef b) {
    Decoded first;
    Decoded second;
    if (!viewer_reaches(viewer, a) || !LLVMIsACmpInst(a) || !LLVMIsACmpInst(b) ||
        !decode_instruction(a, &first) || !decode_instruction(b, &second) || first.flags ||
        second.flags)
        return false;
    const bool is_swapped = first.operands[0] != second.operands[0];
    return first.operands[0] == second.operands[is_swapped] &&
           first.operands[1] == second.operands[!is_swapped] &&
           op_negated(first.op) == (is_swapped ? OPS[second.op].swapped : second.op);
}

// A mask may be shown in any form that is equal to it. Shown by way of the root's, it lets one rule
// serve for constants and for compares too.
static bool view_by_root(const Viewer *viewer, LLVMValueRef value, LLVMValueRef own,
                         FoldryView *view) {
    if (value == own || LLVMTypeOf(value) != LLVMTypeOf(own))
        return false;
    const bool are_constants = is_mixed_mask(value) && is_mixed_mask(own);
    const bool are_opposite =
        are_constants ? LLVMConstNot(own) == value : are_opposite_compares(viewer, value, own);
    if (!are_opposite && !(are_constants && (is_within(value, own) || is_within(own, value))))
        return false;
    view_core(viewer, value, view);
    view->opcode = are_opposite            ? FOLDRY_OP_XOR
                   : is_within(value, own) ? FOLDRY_OP_AND
                                           : FOLDRY_OP_OR;
    view->operands[0] = (FoldryValue)own;
    view->operands[1] = (FoldryValue)(are_opposite ? LLVMConstAllOnes(LLVMTypeOf(own)) : value);
    return true;
}

static bool view_span(LLVMValueRef mask, Type accessed, FoldryView *view) {
    uint32_t first = 0;
    uint32_t count = 0;
    if (!is_mixed_mask(mask) || LLVMGetVectorSize(LLVMTypeOf(mask)) != accessed.lanes ||
        accessed.lanes - 1U > bits_mask(accessed.bits))
        return false;
    while (!is_on(mask, first))
        first++;
    while (first + count < accessed.lanes && is_on(mask, first + count))
        count++;
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(mask));
    if (mask != build_span(context, accessed.lanes, first, count))
        return false;
    *view = (FoldryView){.opcode = FOLDRY_OP_SPAN,
                         .type = {1, accessed.lanes},
                         .operands = {(FoldryValue)build_constant(context, accessed, first),
                                      (FoldryValue)build_constant(context, accessed, count)}};
    return true;
}

// What is stored or passed through, as bytes.
static bool view_as_bytes(LLVMValueRef value, const Access *root, Type bytes, FoldryView *view) {
    if (LLVMTypeOf(value) != root->type)
        return false;
    view->type = to_foldry_type(bytes);
    view->opcode = LLVMIsNull(value) ? FOLDRY_OP_CONSTANT : FOLDRY_OP_OPAQUE;
    return true;
}

bool view_memory(const Viewer *viewer, LLVMValueRef value, FoldryView *view) {
    Access root;
    Type type;
    if (!LLVMIsACallInst(viewer->root) ||
        !decode_vector_access(viewer, viewer->root, &root, &type) || !root.mask)
        return view_access(viewer, value, view);
    if (viewer->sight != SIGHT_BYTES)
        return view_access(viewer, value, view) || view_by_root(viewer, value, root.mask, view) ||
               view_span(value, type, view);
    type = type_vector(type_byte_count(type), CHAR_BIT);
    if (value == viewer->root)
        return view_access(viewer, value, view);
    return view_as_bytes(value, &root, type, view) || view_span(value, type, view);
}
