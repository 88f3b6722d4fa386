#include "llvm/host/accesses.h"

#include "ir/bytes.h"
#include "ir/cell.h"
#include "llvm/host/alias.h"
#include "llvm/host/build.h"
#include "llvm/host/predicates.h"

static bool decode_vector_access(const Viewer *viewer, LLVMValueRef value, Access *access,
                                 Type *type) {
    return viewer_reaches_in_block(viewer, value) && access_decode(value, access) &&
           access_is_ordinary(access) && viewer_sees(viewer, access->type, type) &&
           type->bits % CHAR_BIT == 0;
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
        access.mask ? access.mask
                    : build_constant(context, type_scaled_like(type_with_bits(type, 1), type), 1);
    LLVMValueRef other = access.value ? access.value : LLVMGetPoison(access.type);
    if (value == viewer->root && !access.writes && type.lanes && !viewer->is_scalable)
        other = without_poison(other, type);
    *view = (FoldryView){
        .opcode = access.writes ? FOLDRY_OP_STORE : FOLDRY_OP_LOAD,
        .flags =
            (access.mask ? FLAG_MASKED : 0U) |
            (viewer->is_scalable || access.alignment % type_byte_count(type) ? 0U : FLAG_ALIGNED) |
            (!access.writes && is_readable(&access) ? FLAG_READABLE : 0U),
        .type = to_foldry_type(type),
        .use_count = count_direct_uses(value),
        .operands = {0, (FoldryValue)(access.writes ? other : mask),
                     (FoldryValue)(access.writes ? mask : other)},
        .traits = viewer->is_scalable ? FOLDRY_TRAIT_SCALABLE : 0};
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

static bool view_span(const Rewriter *rewriter, const Access *root, LLVMValueRef mask,
                      Type accessed, FoldryView *view) {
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
    if (mask != build_span(context, accessed.lanes, first, count) ||
        (rewriter->predicates_fixed && run_is_better_predicated(root, first, count)))
        return false;
    *view = (FoldryView){.opcode = FOLDRY_OP_SPAN,
                         .type = {1, accessed.lanes},
                         .operands = {(FoldryValue)build_constant(context, accessed, first),
                                      (FoldryValue)build_constant(context, accessed, count)}};
    return true;
}

void inspect_memory(void *context, FoldryValue handle, FoldryView *view) {
    const Viewer *viewer = &((const Rewriter *)context)->viewer;
    LLVMValueRef value = from_handle(handle);
    Access root;
    Type type;
    const bool is_under_mask = LLVMIsACallInst(viewer->root) &&
                               decode_vector_access(viewer, viewer->root, &root, &type) &&
                               root.mask;
    if (!view_access(viewer, value, view) &&
        !(is_under_mask && (view_by_root(viewer, value, root.mask, view) ||
                            view_span(context, &root, value, type, view))))
        view_core(viewer, value, view);
}

// ---- Building

// To join the masks of two accesses costs as much as a predicated access does.
static int can_build_access(void *context, const FoldryInstruction *instruction) {
    Rewriter *rewriter = context;
    const bool joins_masks =
        instruction->opcode == FOLDRY_OP_OR && instruction->type.bits == 1 &&
        !(instruction->operands[0] && LLVMIsConstant(from_handle(instruction->operands[0])));
    return !(joins_masks && !rewriter->viewer.is_scalable && rewriter->predicates_fixed) &&
           host_of_values(rewriter).can_build(context, instruction);
}

// With `type`, the access is made as that and not as the one that it replaces.
static FoldryValue build_as(Rewriter *rewriter, const FoldryInstruction *instruction,
                            LLVMTypeRef type) {
    const Record *record = instruction_record(rewriter, instruction);
    const Op op = (Op)instruction->opcode;
    if (record ? !record->access : !op_has(op, TRAIT_ON_MEMORY))
        return host_build(rewriter, instruction);
    LLVMValueRef operands[MAX_OPERANDS];
    instruction_operands(rewriter, instruction, operands);
    if (op == OP_SPAN)
        return (FoldryValue)build_access(
            &(Site){.type = type_to_llvm(LLVMGetModuleContext(rewriter->module),
                                         from_foldry_type(instruction->rule_type))},
            op, 0, operands);
    Site site = site_replacing(rewriter->builder, from_handle(instruction->accesses[0]),
                               from_handle(instruction->accesses[1]), op_loads(op));
    site.type = type ? type : site.type;
    LLVMValueRef value =
        record ? build_machine_store(&site, rewriter->machine.target, record, operands)
               : build_access(&site, op, (uint16_t)instruction->flags, operands);
    if (op == OP_LOAD || op == OP_STORE)
        push(rewriter, value);
    return (FoldryValue)value;
}

static FoldryValue build_in_lanes(void *context, const FoldryInstruction *instruction) {
    return build_as(context, instruction, NULL);
}

// ---- An access with a constant mask, as if its lanes were bytes

static bool has_wide_constant_mask(const Viewer *viewer) {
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

static void inspect_bytes(void *context, FoldryValue handle, FoldryView *view) {
    const Viewer *viewer = &((const Rewriter *)context)->viewer;
    LLVMValueRef value = from_handle(handle);
    Access root = {0};
    Type type = {0};
    decode_vector_access(viewer, viewer->root, &root, &type);
    const Type bytes = type_vector(type_byte_count(type), CHAR_BIT);
    if (value == viewer->root) {
        view_access(viewer, value, view);
        view->type = to_foldry_type(bytes);
        view->operands[root.writes ? 2 : 1] = (FoldryValue)mask_of_bytes(root.mask, type);
    } else if (LLVMTypeOf(value) == root.type) {
        view->type = to_foldry_type(bytes);
        view->opcode = LLVMIsNull(value) ? FOLDRY_OP_CONSTANT : FOLDRY_OP_OPAQUE;
    } else if (!view_span(context, &root, value, bytes, view)) {
        view_core(viewer, value, view);
    }
}

static FoldryValue build_in_bytes(void *context, const FoldryInstruction *instruction) {
    Rewriter *rewriter = context;
    return build_as(rewriter, instruction,
                    type_to_llvm(LLVMGetModuleContext(rewriter->module),
                                 from_foldry_type(instruction->rule_type)));
}

bool fold_access(Rewriter *rewriter) {
    LLVMValueRef value = rewriter->viewer.root;
    const FoldryValue root = (FoldryValue)value;
    Access access;
    rewriter->viewer.is_scalable =
        value_is_scalable(access_decode(value, &access) && access.writes ? access.value : value);
    FoldryHost lanes = host_of_values(rewriter);
    lanes.can_build = can_build_access;
    FoldryHost bytes = lanes;
    lanes.inspect = inspect_memory;
    lanes.build = build_in_lanes;
    bytes.inspect = inspect_bytes;
    bytes.build = build_in_bytes;
    FoldryRewrite rewrite;
    const bool folds = foldry_rewrite_memory(rewriter->tables, &lanes, root, &rewrite) ||
                       (has_wide_constant_mask(&rewriter->viewer) &&
                        foldry_rewrite_memory(rewriter->tables, &bytes, root, &rewrite));
    rewriter->viewer.is_scalable = false;
    if (folds)
        rewriter_commit(rewriter, &rewrite, current_value(rewriter, rewrite.value));
    return folds;
}
