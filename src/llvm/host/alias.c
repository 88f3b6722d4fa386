// What the rewriter can tell of order and addresses. Where it cannot tell, it says so.
#include "llvm/host/alias.h"

#include "llvm/vscale.h"

enum { MAX_INSTRUCTIONS_PASSED = 256, MAX_GEP_DEPTH = 16 };

LLVMTypeRef group_register_type(LLVMValueRef call, Structured form) {
    return form.writes ? LLVMTypeOf(LLVMGetOperand(call, 0))
                       : LLVMStructGetTypeAtIndex(LLVMTypeOf(call), 0);
}

bool group_decode(LLVMValueRef instruction, Access *access, Structured *form) {
    if (!structured_decode(instruction, form) || form->layout > LAYOUT_CONSECUTIVE)
        return false;
    *access =
        (Access){.instruction = instruction,
                 .pointer = LLVMGetOperand(instruction, LLVMGetNumArgOperands(instruction) - 1),
                 .type = LLVMArrayType2(group_register_type(instruction, *form), form->count),
                 .alignment = 1,
                 .writes = form->writes};
    return access_is_ordinary(access);
}

bool is_store(LLVMValueRef instruction) {
    Access access;
    Structured form;
    return (access_decode(instruction, &access) || group_decode(instruction, &access, &form)) &&
           access.writes;
}

static bool is_pure_intrinsic(LLVMValueRef call) {
    LLVMValueRef callee = *intrinsic_called(call) ? LLVMGetCalledValue(call) : NULL;
    LLVMAttributeRef effects =
        callee
            ? function_attribute(callee, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, "memory")
            : NULL;
    return effects && LLVMGetEnumAttributeValue(effects) == 0 &&
           function_attribute(callee, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, "willreturn");
}

bool has_no_effect(LLVMValueRef instruction) {
    return LLVMIsABinaryOperator(instruction) || LLVMIsAUnaryOperator(instruction) ||
           LLVMIsACastInst(instruction) || LLVMIsACmpInst(instruction) ||
           LLVMIsASelectInst(instruction) || LLVMIsAFreezeInst(instruction) ||
           LLVMIsAGetElementPtrInst(instruction) || LLVMIsAShuffleVectorInst(instruction) ||
           LLVMIsAExtractElementInst(instruction) || LLVMIsAInsertElementInst(instruction) ||
           LLVMIsAExtractValueInst(instruction) || LLVMIsAInsertValueInst(instruction) ||
           is_pure_intrinsic(instruction);
}

LLVMValueRef effect_before(LLVMValueRef instruction) {
    LLVMValueRef at = LLVMGetPreviousInstruction(instruction);
    for (uint32_t passed = 0; at && has_no_effect(at); at = LLVMGetPreviousInstruction(at))
        if (++passed == MAX_INSTRUCTIONS_PASSED)
            return NULL;
    return at;
}

// ---- Addresses

typedef struct {
    LLVMValueRef base;
    int64_t offset;
} Address;

// Offsets are kept small, so that no address space wraps them.
static bool constant_offset(LLVMValueRef gep, LLVMTargetDataRef layout, int64_t *offset) {
    g_autoptr(GArray) steps = gep_steps(gep, layout);
    SignedBits total = *offset;
    for (guint i = 0; steps && i < steps->len; i++) {
        const GepStep step = g_array_index(steps, GepStep, i);
        if (step.scale > INT16_MAX ||
            (step.index &&
             (!LLVMIsAConstantInt(step.index) || LLVMGetIntTypeWidth(LLVMTypeOf(step.index)) > 64)))
            return false;
        total += (SignedBits)step.scale * (step.index ? LLVMConstIntGetSExtValue(step.index) : 1);
    }
    if (!steps || total < -(INT32_MAX / 4) || total > INT32_MAX / 4)
        return false;
    *offset = (int64_t)total;
    return true;
}

static Address address_of_access(const Access *access) {
    Address address = {access->pointer, 0};
    for (uint32_t depth = 0;
         depth < MAX_GEP_DEPTH && is_gep(address.base) &&
         constant_offset(address.base, layout_around(access->instruction), &address.offset);
         depth++)
        address.base = LLVMGetOperand(address.base, 0);
    return address;
}

static bool is_scalable(const Access *access) {
    return !type_size_in(layout_around(access->instruction), access->type, &(uint64_t){0});
}

// A scalable one may reach past any offset that is kept.
static int64_t size_of(const Access *access) {
    return is_scalable(access)
               ? INT32_MAX
               : (int64_t)LLVMStoreSizeOfType(layout_around(access->instruction), access->type);
}

// NULL unless it is an argument.
static LLVMAttributeRef parameter_attribute(LLVMValueRef value, const char *name) {
    LLVMValueRef function = LLVMIsAArgument(value) ? LLVMGetParamParent(value) : NULL;
    for (unsigned i = 0; function && i < LLVMCountParams(function); i++)
        if (LLVMGetParam(function, i) == value)
            return function_attribute(function, i + 1, name);
    return NULL;
}

static LLVMValueRef object_of(LLVMValueRef pointer) {
    for (uint32_t depth = 0; depth < MAX_GEP_DEPTH && is_gep(pointer); depth++)
        pointer = LLVMGetOperand(pointer, 0);
    return pointer;
}

// Whether no argument or global but itself reaches it.
static bool is_private(LLVMValueRef object) {
    return LLVMIsAAllocaInst(object) || parameter_attribute(object, "noalias");
}

static bool are_distinct_objects(LLVMValueRef a, LLVMValueRef b) {
    const bool are_known =
        (LLVMIsAArgument(a) || LLVMIsAGlobalVariable(a) || LLVMIsAAllocaInst(a)) &&
        (LLVMIsAArgument(b) || LLVMIsAGlobalVariable(b) || LLVMIsAAllocaInst(b));
    return a != b && are_known &&
           (is_private(a) || is_private(b) ||
            (LLVMIsAGlobalVariable(a) && LLVMIsAGlobalVariable(b)));
}

FoldryAlias accesses_alias(LLVMValueRef a, LLVMValueRef b) {
    Access first;
    Access second;
    Structured forms[2] = {0};
    if ((!access_decode(a, &first) && !group_decode(a, &first, &forms[0])) ||
        (!access_decode(b, &second) && !group_decode(b, &second, &forms[1])))
        return FOLDRY_ALIAS_UNKNOWN;
    const Address one = address_of_access(&first);
    const Address other = address_of_access(&second);
    if (one.base == other.base && one.offset == other.offset && first.type == second.type &&
        forms[0].count == forms[1].count && forms[0].layout == forms[1].layout)
        return FOLDRY_ALIAS_SAME;
    const bool are_apart =
        (one.base == other.base && (one.offset + size_of(&first) <= other.offset ||
                                    other.offset + size_of(&second) <= one.offset)) ||
        tags_are_apart(tag_of(a), tag_of(b)) ||
        are_distinct_objects(object_of(first.pointer), object_of(second.pointer));
    return are_apart ? FOLDRY_ALIAS_APART : FOLDRY_ALIAS_UNKNOWN;
}

// Addresses that differ may share a key, which only makes the set larger.
GHashTable *accesses_meeting_stores(const GPtrArray *accesses) {
    enum { WAS_READ = 1, WAS_WRITTEN = 2 };
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GHashTable *meeting = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < accesses->len; i++) {
        Access access;
        access_decode(accesses->pdata[i], &access);
        const Address address = address_of_access(&access);
        gpointer key =
            GSIZE_TO_POINTER(GPOINTER_TO_SIZE(address.base) + 4099 * (gsize)address.offset);
        const guint before = GPOINTER_TO_UINT(g_hash_table_lookup(seen, key));
        if (access.writes ? before != 0 : before & WAS_WRITTEN)
            g_hash_table_add(meeting, access.instruction);
        g_hash_table_insert(seen, key,
                            GUINT_TO_POINTER(before | (access.writes ? WAS_WRITTEN : WAS_READ)));
    }
    return meeting;
}

// ---- What may be read

static uint64_t readable_size(LLVMValueRef object, LLVMTargetDataRef layout) {
    LLVMAttributeRef stated = parameter_attribute(object, "dereferenceable");
    uint64_t size = stated ? LLVMGetEnumAttributeValue(stated) : 0;
    uint64_t count = 0;
    if (LLVMIsAAllocaInst(object) && constant_splat(LLVMGetOperand(object, 0), &count) && count > 0)
        type_size_in(layout, LLVMGetAllocatedType(object), &size);
    if (LLVMIsAGlobalVariable(object) && LLVMGetLinkage(object) != LLVMExternalWeakLinkage)
        type_size_in(layout, LLVMGlobalGetValueType(object), &size);
    return size;
}

// The attribute speaks of the function's entry, and a call may have freed the bytes since.
static bool may_be_freed(const Access *access, LLVMValueRef object) {
    if (!LLVMIsAArgument(object))
        return false;
    LLVMValueRef function = LLVMGetParamParent(object);
    if (function_attribute(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, "nofree") &&
        function_attribute(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, "nosync"))
        return false;
    Access earlier;
    LLVMValueRef at = access->instruction;
    for (uint32_t passed = 0; at && passed < MAX_INSTRUCTIONS_PASSED;
         passed++, at = LLVMGetPreviousInstruction(at))
        if (!has_no_effect(at) && !LLVMIsAAllocaInst(at) &&
            !(access_decode(at, &earlier) && access_is_simple(&earlier)))
            return true;
    return at || LLVMGetInstructionParent(access->instruction) != LLVMGetEntryBasicBlock(function);
}

// A read of more bytes could meet a write that such a parameter rules out.
static bool may_break_noalias(const Access *access, LLVMValueRef object) {
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInstructionParent(access->instruction));
    for (LLVMValueRef at = LLVMGetFirstParam(function); at; at = LLVMGetNextParam(at))
        if (parameter_attribute(at, "noalias") && !LLVMIsAAllocaInst(object))
            return true;
    return false;
}

static int64_t most_size_of(const Access *access) {
    Type type;
    if (!is_scalable(access))
        return size_of(access);
    const Vscales vscales =
        function_vscales(LLVMGetBasicBlockParent(LLVMGetInstructionParent(access->instruction)));
    return vscales.cover == VSCALES_ALL && type_or_scalable_from_llvm(access->type, &type)
               ? ((int64_t)type.lanes * type.bits + CHAR_BIT - 1) / CHAR_BIT *
                     vscales.values[vscales.count - 1]
               : INT64_MAX / 2;
}

bool is_readable(const Access *access) {
    const Address address = address_of_access(access);
    return access->mask && address.base == object_of(access->pointer) && address.offset >= 0 &&
           (uint64_t)(address.offset + most_size_of(access)) <=
               readable_size(address.base, layout_around(access->instruction)) &&
           !may_be_freed(access, address.base) && !may_break_noalias(access, address.base);
}

static uint64_t known_alignment(const Access *access) {
    const Address address = address_of_access(access);
    LLVMAttributeRef stated = parameter_attribute(address.base, "align");
    const uint64_t own = stated ? LLVMGetEnumAttributeValue(stated)
                         : LLVMIsAAllocaInst(address.base) || LLVMIsAGlobalVariable(address.base)
                             ? LLVMGetAlignment(address.base)
                             : 1;
    const uint64_t bits = MAX(own, 1) | (uint64_t)address.offset;
    return bits & -bits;
}

// Without flags, which could make it poison where only the other access is made.
static LLVMValueRef plain_pointer(LLVMBuilderRef builder, const Access *access) {
    const Address address = address_of_access(access);
    LLVMContextRef context = LLVMGetTypeContext(access->type);
    LLVMValueRef offset =
        LLVMConstInt(LLVMInt64TypeInContext(context), (uint64_t)address.offset, true);
    return address.offset ? LLVMBuildGEP2(builder, LLVMInt8TypeInContext(context), address.base,
                                          &offset, 1, "")
                          : address.base;
}

// A masked access with no lane on says nothing of its address. So a load that rests on the bytes
// being readable takes nothing from it.
Site site_replacing(LLVMBuilderRef builder, LLVMValueRef last, LLVMValueRef first, bool loads) {
    Access later = {0};
    Access earlier = {0};
    access_decode(last, &later);
    access_decode(first, &earlier);
    Site site = {.builder = builder,
                 .pointer = later.pointer == earlier.pointer || !later.mask
                                ? later.pointer
                                : plain_pointer(builder, &later),
                 .type = later.type,
                 .alignment = MIN(later.alignment, earlier.alignment),
                 .tag = tag_of(last) == tag_of(first) ? tag_of(last) : NULL};
    // With less, llc may store to the next HVX vector too, under an empty predicate.
    if (!loads && later.writes && !earlier.writes)
        site.alignment = later.alignment;
    if (loads && later.mask && earlier.mask && (is_readable(&later) || is_readable(&earlier))) {
        site.alignment = MIN(site.alignment, known_alignment(&later));
        site.tag = NULL;
    }
    return site;
}
