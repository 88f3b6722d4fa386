// Two of one form at one address agree on where each lane is. So a rule that is proved for a lane,
// and builds nothing but such an access, holds for them. The registers of a store are known by the
// aggregate that they came from or, failing that, by the store itself.
#include "llvm/host/groups.h"

#include "llvm/host/accesses.h"
#include "llvm/host/alias.h"
#include "llvm/host/build.h"

#include <string.h>

static LLVMValueRef registers_stored(LLVMValueRef store, uint32_t count) {
    LLVMValueRef whole = NULL;
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef field = LLVMIsAExtractValueInst(LLVMGetOperand(store, i));
        Structured form;
        if (!field || *LLVMGetIndices(field) != i || (whole && whole != LLVMGetOperand(field, 0)) ||
            !structured_decode(LLVMGetOperand(field, 0), &form) || form.count != count)
            return store;
        whole = LLVMGetOperand(field, 0);
    }
    return whole;
}

static bool view_type(LLVMValueRef call, Structured form, FoldryView *view) {
    Type type;
    if (!type_from_llvm(group_register_type(call, form), &type))
        return false;
    view->type = to_foldry_type(type);
    return true;
}

// As a plain access of one register that stands for all.
static bool view_group(const Viewer *viewer, LLVMValueRef value, FoldryView *view) {
    Access access;
    Structured form;
    if (!structured_decode(value, &form) || !view_type(value, form, view))
        return false;
    if (!viewer_reaches_in_block(viewer, value) || !group_decode(value, &access, &form))
        return true;
    LLVMValueRef all =
        build_constant(LLVMGetTypeContext(access.type), type_vector(view->type.lanes, 1), 1);
    view->opcode = form.writes ? FOLDRY_OP_STORE : FOLDRY_OP_LOAD;
    view->use_count = 1;
    view->operands[1] = (FoldryValue)(form.writes ? registers_stored(value, form.count) : all);
    view->operands[2] =
        (FoldryValue)(form.writes ? all : LLVMGetPoison(group_register_type(value, form)));
    return true;
}

static uint32_t count_field_uses(LLVMValueRef load) {
    uint32_t count = 0;
    for (LLVMUseRef use = LLVMGetFirstUse(load); use; use = LLVMGetNextUse(use))
        count += MAX(count_direct_uses(LLVMGetUser(use)), 1);
    return count;
}

static void inspect_group(void *context, FoldryValue handle, FoldryView *view) {
    if (!view_group(&((const Rewriter *)context)->viewer, from_handle(handle), view))
        inspect_memory(context, handle, view);
}

// An stN is the zip that it stores. What an ldN unzips is known by its pointer.
static void inspect_zip(void *context, FoldryValue handle, FoldryView *view) {
    const Viewer *viewer = &((const Rewriter *)context)->viewer;
    LLVMValueRef value = from_handle(handle);
    Access access;
    Structured form;
    if (LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind &&
        structured_decode(viewer->root, &form)) {
        view_type(viewer->root, form, view);
    } else if (!group_decode(value, &access, &form)) {
        view_core(viewer, value, view);
    } else if (form.layout == LAYOUT_INTERLEAVED && view_type(value, form, view)) {
        LLVMValueRef operand = form.writes ? registers_stored(value, form.count) : access.pointer;
        if (operand == value || (!form.writes && count_field_uses(value) > form.count))
            return;
        view->opcode = form.writes ? FOLDRY_OP_ZIP : FOLDRY_OP_UNZIP;
        view->use_count = 1;
        view->operands[0] = (FoldryValue)operand;
        view->operands[1] =
            (FoldryValue)build_constant(LLVMGetTypeContext(access.type),
                                        type_vector(view->type.lanes, view->type.bits), form.count);
    }
}

// ---- Building

static LLVMValueRef register_of(LLVMBuilderRef builder, LLVMValueRef value, unsigned index,
                                LLVMTypeRef type) {
    const LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(value));
    return kind == LLVMVoidTypeKind     ? LLVMGetOperand(value, index)
           : kind == LLVMStructTypeKind ? LLVMBuildExtractValue(builder, value, index, "")
                                        : LLVMBuildBitCast(builder, value, type, "");
}

static LLVMValueRef build_named(LLVMBuilderRef builder, LLVMValueRef like, const char *name,
                                LLVMValueRef value) {
    Access access = {0};
    Structured form = {0};
    group_decode(like, &access, &form);
    LLVMTypeRef type = group_register_type(like, form);
    LLVMValueRef arguments[MAX_OPERANDS + 1];
    const unsigned count = form.writes ? form.count : 0;
    for (unsigned i = 0; i < count; i++)
        arguments[i] = register_of(builder, value, i, type);
    arguments[count] = access.pointer;
    return build_intrinsic_call(builder, name,
                                (LLVMTypeRef[]){type, LLVMTypeOf(access.pointer), NULL}, arguments);
}

static int can_build_group(void *context, const FoldryInstruction *instruction) {
    return instruction->flags == 0 &&
           instruction->opcode == (is_store(((const Rewriter *)context)->viewer.root)
                                       ? FOLDRY_OP_STORE
                                       : FOLDRY_OP_LOAD);
}

// Another access like the root.
static FoldryValue build_group(void *context, const FoldryInstruction *instruction) {
    Rewriter *rewriter = context;
    LLVMValueRef root = rewriter->viewer.root;
    LLVMValueRef group = build_named(rewriter->builder, root, intrinsic_called(root),
                                     current_value(rewriter, instruction->operands[1]));
    push(rewriter, group);
    return (FoldryValue)group;
}

// The registers of `value`, as the root, a load, gives them.
static LLVMValueRef build_group_result(LLVMBuilderRef builder, LLVMValueRef root,
                                       LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(root);
    if (LLVMTypeOf(value) == type)
        return value;
    LLVMValueRef whole = LLVMGetPoison(type);
    for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
        whole = LLVMBuildInsertValue(
            builder, whole, register_of(builder, value, i, LLVMStructGetTypeAtIndex(type, i)), i,
            "");
    return whole;
}

// For an stN of the registers of an ldN: the same two accesses without the interleaving. The new
// load stands where the old one does, so nothing between the two accesses matters.
static void build_group_copy(LLVMBuilderRef builder, LLVMValueRef root) {
    const uint32_t count = LLVMGetNumArgOperands(root) - 1;
    LLVMValueRef load = registers_stored(root, count);
    g_autofree char *load_name = g_strdup_printf("aarch64.neon.ld1x%u", count);
    g_autofree char *store_name = g_strdup_printf("aarch64.neon.st1x%u", count);
    LLVMPositionBuilderBefore(builder, load);
    LLVMValueRef whole = build_named(builder, load, load_name, NULL);
    LLVMPositionBuilderBefore(builder, root);
    build_named(builder, root, store_name, whole);
}

bool fold_group(Rewriter *rewriter) {
    LLVMValueRef root = rewriter->viewer.root;
    Structured form;
    if (!structured_decode(root, &form))
        return false;
    FoldryHost groups = host_of_values(rewriter);
    FoldryHost zips = groups;
    groups.inspect = inspect_group;
    groups.can_build = can_build_group;
    groups.build = build_group;
    zips.inspect = inspect_zip;
    FoldryRewrite rewrite;
    LLVMValueRef value = NULL;
    if (foldry_rewrite_memory(rewriter->tables, &groups, (FoldryValue)root, &rewrite)) {
        if (LLVMGetFirstUse(root))
            value =
                build_group_result(rewriter->builder, root, current_value(rewriter, rewrite.value));
    } else if (form.writes &&
               foldry_rewrite_memory(rewriter->tables, &zips, (FoldryValue)root, &rewrite)) {
        build_group_copy(rewriter->builder, root);
    } else {
        return false;
    }
    rewriter_commit(rewriter, &rewrite, value);
    return true;
}
