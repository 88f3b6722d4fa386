#include "llvm/access.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_TAG_DEPTH = 64 };

const char *intrinsic_called(LLVMValueRef instruction) {
    LLVMValueRef callee =
        LLVMIsACallInst(instruction) ? LLVMIsAFunction(LLVMGetCalledValue(instruction)) : NULL;
    size_t length = 0;
    return callee && LLVMGetIntrinsicID(callee) && LLVMGetNumOperandBundles(instruction) == 0
               ? LLVMIntrinsicGetName(LLVMGetIntrinsicID(callee), &length) + strlen("llvm.")
               : "";
}

LLVMTargetDataRef layout_around(LLVMValueRef instruction) {
    return LLVMGetModuleDataLayout(
        LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction))));
}

bool access_decode(LLVMValueRef instruction, Access *access) {
    const LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    const char *name = opcode == LLVMCall ? intrinsic_called(instruction) : "";
    const bool is_masked =
        *name && (g_str_equal(name, "masked.load") || g_str_equal(name, "masked.store"));
    const bool writes = opcode == LLVMStore || (is_masked && g_str_equal(name, "masked.store"));
    if (!is_masked && !writes && opcode != LLVMLoad)
        return false;
    *access =
        (Access){.instruction = instruction,
                 .pointer = LLVMGetOperand(instruction, writes),
                 .value = writes || is_masked ? LLVMGetOperand(instruction, writes ? 0 : 2) : NULL,
                 .mask = is_masked ? LLVMGetOperand(instruction, 1U + writes) : NULL,
                 .writes = writes};
    access->type = LLVMTypeOf(writes ? access->value : instruction);
    LLVMAttributeRef stated =
        is_masked ? LLVMGetCallSiteEnumAttribute(instruction, 1U + writes, attribute_kind("align"))
                  : NULL;
    access->alignment = !is_masked ? LLVMGetAlignment(instruction)
                        : stated   ? LLVMGetEnumAttributeValue(stated)
                                   : 1;
    return true;
}

bool access_is_simple(const Access *access) {
    return LLVMIsACallInst(access->instruction) ||
           (!LLVMGetVolatile(access->instruction) &&
            LLVMGetOrdering(access->instruction) == LLVMAtomicOrderingNotAtomic);
}

bool access_is_ordinary(const Access *access) {
    return access_is_simple(access) && !fast_math_of(access->instruction) &&
           LLVMGetPointerAddressSpace(LLVMTypeOf(access->pointer)) == 0 &&
           LLVMByteOrder(layout_around(access->instruction)) == LLVMLittleEndian;
}

bool mask_is_defined(LLVMValueRef mask) {
    for (unsigned lane = 0; lane < LLVMGetVectorSize(LLVMTypeOf(mask)); lane++)
        if (!LLVMIsConstant(mask) || !LLVMIsAConstantInt(constant_lane(mask, lane)))
            return false;
    return true;
}

bool structured_decode(LLVMValueRef instruction, Structured *structured) {
    const char *name = intrinsic_called(instruction);
    const bool writes = g_str_has_prefix(name, "aarch64.neon.st");
    if (!writes && !g_str_has_prefix(name, "aarch64.neon.ld"))
        return false;
    name += strlen("aarch64.neon.ld");
    const Layout layout = name[1] == 'x'   ? LAYOUT_CONSECUTIVE
                          : name[1] == 'l' ? LAYOUT_LANE
                          : name[1] == 'r' ? LAYOUT_REPEATED
                                           : LAYOUT_INTERLEAVED;
    *structured = (Structured){
        (uint32_t)g_ascii_digit_value(name[layout == LAYOUT_CONSECUTIVE ? 2 : 0]), layout, writes};
    return structured->count <= MAX_OPERANDS;
}

// ---- !tbaa

LLVMValueRef tag_of(LLVMValueRef instruction) {
    return LLVMGetMetadata(instruction, metadata_kind(instruction, "tbaa"));
}

void tag_set(LLVMValueRef instruction, LLVMValueRef tag) {
    LLVMSetMetadata(instruction, metadata_kind(instruction, "tbaa"), tag);
}

bool tag_is_scalar(LLVMValueRef tag) {
    return LLVMGetMDNodeNumOperands(tag) == 3 &&
           metadata_operand(tag, 0) == metadata_operand(tag, 1);
}

static uint64_t number_at(LLVMValueRef node, unsigned position) {
    LLVMValueRef number = position < LLVMGetMDNodeNumOperands(node)
                              ? LLVMIsAConstantInt(metadata_operand(node, position))
                              : NULL;
    return number ? LLVMConstIntGetZExtValue(number) : 0;
}

// LLVMIsAMDNode also accepts a constant that is wrapped as metadata.
static LLVMValueRef node_at(LLVMValueRef node, unsigned position) {
    LLVMValueRef operand =
        position < LLVMGetMDNodeNumOperands(node) ? metadata_operand(node, position) : NULL;
    return operand && !LLVMIsAValueAsMetadata(operand) ? LLVMIsAMDNode(operand) : NULL;
}

bool tag_is_plain(LLVMValueRef tag) {
    return node_at(tag, 0) && node_at(tag, 1) && !node_at(node_at(tag, 1), 0) &&
           LLVMGetMDNodeNumOperands(tag) <= 4 && number_at(tag, 3) == 0;
}

// A place in the graph of types. A type lists pairs of a member and its offset, and a scalar's one
// member is the type that stands above it.
typedef struct {
    LLVMValueRef type;
    uint64_t offset;
} Member;

static Member member_within(Member outer) {
    unsigned at = 1;
    while (at + 3 < LLVMGetMDNodeNumOperands(outer.type) &&
           number_at(outer.type, at + 3) <= outer.offset)
        at += 2;
    return (Member){node_at(outer.type, at), outer.offset - number_at(outer.type, at + 1)};
}

static Member base_of(LLVMValueRef tag) {
    return (Member){node_at(tag, 0), number_at(tag, 2)};
}

// NULL if the way up is too long to be free of cycles.
static LLVMValueRef root_of(LLVMValueRef type) {
    for (uint32_t depth = 0; depth < MAX_TAG_DEPTH; depth++, type = node_at(type, 1))
        if (!node_at(type, 1))
            return type;
    return NULL;
}

// Whether the way from the base of `outer` to its root passes the place that `inner` names.
static bool may_reach(LLVMValueRef outer, LLVMValueRef inner) {
    const Member wanted = base_of(inner);
    Member at = base_of(outer);
    for (uint32_t depth = 0; at.type && depth < MAX_TAG_DEPTH; depth++, at = member_within(at))
        if (at.type == wanted.type)
            return at.offset == wanted.offset || at.type == node_at(outer, 1) ||
                   at.type == node_at(inner, 1);
    return at.type != NULL;
}

bool tags_are_apart(LLVMValueRef a, LLVMValueRef b) {
    if (!a || !b || a == b || !tag_is_plain(a) || !tag_is_plain(b))
        return false;
    LLVMValueRef root = root_of(node_at(a, 1));
    return root && root == root_of(node_at(b, 1)) && !may_reach(a, b) && !may_reach(b, a);
}

// A node that was seen before is given by its number, which keeps a graph from growing into a tree.
static void print_node(LLVMValueRef node, GPtrArray *seen, GString *key) {
    guint number = 0;
    if (g_ptr_array_find(seen, node, &number)) {
        g_string_append_printf(key, "#%u ", number);
        return;
    }
    g_ptr_array_add(seen, node);
    g_string_append_c(key, '{');
    for (unsigned i = 0; i < LLVMGetMDNodeNumOperands(node); i++) {
        LLVMValueRef operand = metadata_operand(node, i);
        unsigned length = 0;
        const char *name = operand ? LLVMGetMDString(operand, &length) : NULL;
        if (node_at(node, i))
            print_node(operand, seen, key);
        else if (name)
            g_string_append_printf(key, "%u:%.*s ", length, (int)length, name);
        else
            g_string_append_printf(key, "%" PRIu64 " ", operand ? number_at(node, i) : 0);
    }
    g_string_append_c(key, '}');
}

char *tag_key(LLVMValueRef tag) {
    g_autoptr(GPtrArray) seen = g_ptr_array_new();
    GString *key = g_string_new(NULL);
    if (tag)
        print_node(tag, seen, key);
    return g_string_free(key, FALSE);
}

LLVMValueRef struct_tag_of(LLVMValueRef instruction) {
    return LLVMGetMetadata(instruction, metadata_kind(instruction, "tbaa.struct"));
}

GArray *tagged_fields(LLVMValueRef struct_tag, uint64_t size) {
    GArray *fields = g_array_new(FALSE, FALSE, sizeof(TaggedField));
    for (unsigned i = 0; struct_tag && i + 2 < LLVMGetMDNodeNumOperands(struct_tag); i += 3) {
        TaggedField field = {number_at(struct_tag, i), number_at(struct_tag, i + 1),
                             node_at(struct_tag, i + 2)};
        if (field.offset >= size || field.size == 0)
            continue;
        field.size = MIN(field.size, size - field.offset);
        g_array_append_val(fields, field);
    }
    return fields;
}

// ---- Pointers

bool is_gep(LLVMValueRef value) {
    return LLVMIsAGetElementPtrInst(value) ||
           (LLVMIsAConstantExpr(value) && LLVMGetConstOpcode(value) == LLVMGetElementPtr);
}

static bool has_fixed_size(LLVMTypeRef type) {
    switch (LLVMGetTypeKind(type)) {
    case LLVMArrayTypeKind:
        return has_fixed_size(LLVMGetElementType(type));
    case LLVMStructTypeKind:
        return LLVMCountStructElementTypes(type) == 0 ||
               has_fixed_size(LLVMStructGetTypeAtIndex(type, 0));
    default:
        return LLVMGetTypeKind(type) != LLVMScalableVectorTypeKind &&
               LLVMGetTypeKind(type) != LLVMTargetExtTypeKind;
    }
}

bool type_size_in(LLVMTargetDataRef layout, LLVMTypeRef type, uint64_t *size) {
    const bool is_fixed = LLVMTypeIsSized(type) && has_fixed_size(type);
    *size = is_fixed ? LLVMABISizeOfType(layout, type) : 0;
    return is_fixed;
}

GArray *gep_lane_steps(LLVMValueRef gep, LLVMTargetDataRef layout, uint32_t vscale) {
    LLVMTypeRef type = LLVMGetGEPSourceElementType(gep);
    const bool is_scaled = vscale > 0 && LLVMGetTypeKind(type) == LLVMScalableVectorTypeKind;
    if (is_scaled)
        type = LLVMVectorType(LLVMGetElementType(type), LLVMGetVectorSize(type));
    uint64_t size = 0;
    if (!type_size_in(layout, type, &size))
        return NULL;
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(GepStep));
    for (unsigned i = 1; i < (unsigned)LLVMGetNumOperands(gep); i++) {
        GepStep step = {LLVMGetOperand(gep, i), 0};
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            LLVMValueRef lane = LLVMIsAConstantInt(step.index)
                                    ? step.index
                                    : LLVMGetAggregateElement(step.index, 0);
            const unsigned field = (unsigned)LLVMConstIntGetZExtValue(lane);
            step = (GepStep){NULL, LLVMOffsetOfElement(layout, type, field)};
            type = LLVMStructGetTypeAtIndex(type, field);
        } else {
            const bool is_lane = i > 1 && LLVMGetTypeKind(type) == LLVMVectorTypeKind;
            type = i > 1 ? LLVMGetElementType(type) : type;
            step.scale = LLVMABISizeOfType(layout, type) * (is_scaled && i == 1 ? vscale : 1);
            if (is_lane && LLVMSizeOfTypeInBits(layout, type) != CHAR_BIT * step.scale)
                return NULL;
        }
        g_array_append_val(steps, step);
    }
    return g_steal_pointer(&steps);
}

GArray *gep_steps(LLVMValueRef gep, LLVMTargetDataRef layout) {
    return LLVMGetTypeKind(LLVMTypeOf(gep)) == LLVMPointerTypeKind ? gep_lane_steps(gep, layout, 0)
                                                                   : NULL;
}

bool passes_pointer_on(LLVMValueRef value) {
    return is_gep(value) || (LLVMIsACallInst(value) &&
                             g_str_equal(intrinsic_called(value), "launder.invariant.group"));
}

static bool chooses(LLVMValueRef value) {
    return LLVMIsASelectInst(value) || LLVMIsAPHINode(value) || LLVMIsAFreezeInst(value);
}

static void add_once(GPtrArray *values, GHashTable *seen, LLVMValueRef value) {
    if (g_hash_table_add(seen, value))
        g_ptr_array_add(values, value);
}

GPtrArray *pointer_origins(LLVMValueRef pointer) {
    GPtrArray *origins = g_ptr_array_new();
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    add_once(values, seen, pointer);
    for (guint i = 0; i < values->len; i++) {
        LLVMValueRef value = values->pdata[i];
        if (passes_pointer_on(value))
            add_once(values, seen, LLVMGetOperand(value, 0));
        else if (!chooses(value))
            g_ptr_array_add(origins, value);
        for (int k = LLVMIsASelectInst(value) != NULL;
             chooses(value) && k < LLVMGetNumOperands(value); k++)
            add_once(values, seen, LLVMGetOperand(value, (unsigned)k));
    }
    return origins;
}

static bool only_accesses(LLVMValueRef user, LLVMValueRef pointer) {
    static const char *const FAMILIES[] = {"mem",
                                           "lifetime.",
                                           "aarch64.neon.ld",
                                           "aarch64.neon.st",
                                           "hexagon.V6.vS32b.",
                                           "hexagon.V6.vmaskedstore"};
    Access access;
    if (access_decode(user, &access))
        return access.value != pointer && access_is_simple(&access);
    for (size_t i = 0; i < G_N_ELEMENTS(FAMILIES); i++)
        if (g_str_has_prefix(intrinsic_called(user), FAMILIES[i]))
            return true;
    return false;
}

bool pointer_escapes(LLVMValueRef pointer, bool may_be_chosen) {
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    add_once(values, seen, pointer);
    for (guint i = 0; i < values->len; i++) {
        for (LLVMUseRef use = LLVMGetFirstUse(values->pdata[i]); use; use = LLVMGetNextUse(use)) {
            LLVMValueRef user = LLVMGetUser(use);
            if (passes_pointer_on(user) || (may_be_chosen && chooses(user)))
                add_once(values, seen, user);
            else if (!only_accesses(user, values->pdata[i]))
                return true;
        }
    }
    return false;
}
