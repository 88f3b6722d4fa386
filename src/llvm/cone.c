#include "llvm/cone.h"

#include "target/intrinsic.h"
#include "llvm/access.h"

enum { MAX_CONE = 16, MAX_CONE_INPUTS = 8, MAX_WITH_NEIGHBOURS = 22, LOOK_BACK = 64 };

// ---- Choosing the instructions

typedef struct {
    GPtrArray *members; // the root first
    GPtrArray *inputs;
    // Where the root is an access:
    Access access;
    GPtrArray *reads;      // the masked loads of the same bytes, since they were last written
    LLVMValueRef contents; // a plain such load or, if there is none, the pointer
} Choice;

// The operands that the cone has. An access has the contents in place of its pointer.
static GPtrArray *operands_in(const Choice *choice, LLVMValueRef instruction) {
    GPtrArray *operands = g_ptr_array_new();
    Access access;
    if (!access_decode(instruction, &access)) {
        for (unsigned i = 0; i < instruction_operand_count(instruction); i++)
            g_ptr_array_add(operands, LLVMGetOperand(instruction, i));
        return operands;
    }
    LLVMContextRef context = LLVMGetTypeContext(access.type);
    g_ptr_array_add(operands, access.mask ? access.mask : build_constant(context, TYPE_BOOL, 1));
    g_ptr_array_add(operands, access.writes ? access.value : choice->contents);
    g_ptr_array_add(operands, access.writes ? choice->contents : access.value);
    return operands;
}

static bool has(const GPtrArray *values, LLVMValueRef value) {
    return g_ptr_array_find((GPtrArray *)values, value, NULL);
}

static bool is_new(const Choice *choice, LLVMValueRef operand) {
    return (operand == choice->contents || !LLVMIsConstant(operand)) &&
           !has(choice->members, operand) && !has(choice->inputs, operand);
}

static uint32_t count_new_inputs(const Choice *choice, LLVMValueRef instruction) {
    g_autoptr(GPtrArray) operands = operands_in(choice, instruction);
    uint32_t count = 0;
    for (guint i = 0; i < operands->len; i++)
        count += is_new(choice, operands->pdata[i]);
    return count;
}

static void add_member(Choice *choice, LLVMValueRef instruction) {
    g_autoptr(GPtrArray) operands = operands_in(choice, instruction);
    g_ptr_array_remove(choice->inputs, instruction);
    g_ptr_array_add(choice->members, instruction);
    for (guint i = 0; i < operands->len; i++)
        if (is_new(choice, operands->pdata[i]))
            g_ptr_array_add(choice->inputs, operands->pdata[i]);
}

static bool is_on_numbers(LLVMValueRef instruction, Access *access) {
    Type type;
    return access_decode(instruction, access) && access_is_simple(access) &&
           type_or_scalable_from_llvm(access->type, &type);
}

// False if the root is no access, or one that cannot be made simpler.
static bool find_reads(Choice *choice, LLVMValueRef root) {
    if (!is_on_numbers(root, &choice->access) || (!choice->access.writes && !choice->access.mask))
        return false;
    choice->contents = choice->access.pointer;
    LLVMValueRef at = LLVMGetPreviousInstruction(root);
    for (uint32_t i = 0; at && i < LOOK_BACK && instruction_has_no_effect(at); i++) {
        Access load;
        if (is_on_numbers(at, &load) && load.pointer == choice->access.pointer &&
            load.type == choice->access.type) {
            if (load.mask)
                g_ptr_array_add(choice->reads, at);
            else if (choice->contents == load.pointer)
                choice->contents = at;
        }
        at = LLVMGetPreviousInstruction(at);
    }
    return choice->access.mask || choice->reads->len > 0 ||
           choice->contents != choice->access.pointer;
}

static bool may_be_member(const Choice *choice, LLVMValueRef value) {
    return instruction_is_operation(value) || has(choice->reads, value);
}

static bool is_used_only_by(LLVMValueRef value, const GPtrArray *users) {
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
        if (!has(users, LLVMGetUser(use)))
            return false;
    return true;
}

// The nearest first. Code that cannot be reached may use itself, but that is in no cone.
static void grow(Choice *choice, bool takes_shared) {
    for (guint i = 0; i < choice->inputs->len && choice->members->len < MAX_CONE;) {
        LLVMValueRef next = choice->inputs->pdata[i++];
        if (may_be_member(choice, next) &&
            (takes_shared || is_used_only_by(next, choice->members)) &&
            choice->inputs->len + count_new_inputs(choice, next) <= MAX_CONE_INPUTS + 1) {
            add_member(choice, next);
            i = 0;
        }
    }
}

static void add_neighbours(Choice *choice) {
    LLVMValueRef root = choice->members->pdata[0];
    LLVMValueRef at = root;
    for (uint32_t i = 0; i < LOOK_BACK && LLVMGetPreviousInstruction(at); i++)
        at = LLVMGetPreviousInstruction(at);
    for (; at != root && choice->members->len < MAX_WITH_NEIGHBOURS;
         at = LLVMGetNextInstruction(at))
        if (may_be_member(choice, at) && !has(choice->members, at) && !has(choice->inputs, at) &&
            count_new_inputs(choice, at) == 0)
            add_member(choice, at);
}

// Operands before their users, and the root last. False if there is a cycle.
static bool sort_members(const Choice *choice, GPtrArray *sorted) {
    for (guint before = UINT32_MAX; sorted->len != before;) {
        before = sorted->len;
        for (guint i = choice->members->len; i-- > 0;) {
            LLVMValueRef member = choice->members->pdata[i];
            bool is_ready =
                !has(sorted, member) && (i > 0 || sorted->len + 1 == choice->members->len);
            g_autoptr(GPtrArray) operands = operands_in(choice, member);
            for (guint k = 0; k < operands->len && is_ready; k++)
                is_ready =
                    !has(choice->members, operands->pdata[k]) || has(sorted, operands->pdata[k]);
            if (is_ready)
                g_ptr_array_add(sorted, member);
        }
    }
    return sorted->len == choice->members->len;
}

// ---- Building the function

static void copy_attributes(LLVMValueRef from, LLVMAttributeIndex old, LLVMValueRef to,
                            LLVMAttributeIndex index) {
    const unsigned count = LLVMGetAttributeCountAtIndex(from, old);
    g_autofree LLVMAttributeRef *attributes = g_new(LLVMAttributeRef, count + 1);
    LLVMGetAttributesAtIndex(from, old, attributes);
    for (unsigned i = 0; i < count; i++) {
        const unsigned kind =
            LLVMIsStringAttribute(attributes[i]) ? 0 : LLVMGetEnumAttributeKind(attributes[i]);
        if (index == (LLVMAttributeIndex)LLVMAttributeFunctionIndex
                ? kind == 0 || kind == attribute_kind("nounwind") ||
                      kind == attribute_kind("vscale_range")
                : kind == attribute_kind("noundef") || kind == attribute_kind("range") ||
                      kind == attribute_kind("nofpclass"))
            LLVMAddAttributeAtIndex(to, index, attributes[i]);
    }
}

static LLVMValueRef declare(Function *original, const Choice *choice) {
    LLVMModuleRef module = LLVMGetGlobalParent(original);
    LLVMTypeRef types[MAX_CONE_INPUTS + MAX_INTRINSIC_ARGUMENTS];
    for (guint i = 0; i < choice->inputs->len; i++)
        types[i] = choice->inputs->pdata[i] == choice->contents
                       ? choice->access.type
                       : LLVMTypeOf(choice->inputs->pdata[i]);
    LLVMTypeRef result =
        choice->contents ? choice->access.type : LLVMTypeOf(choice->members->pdata[0]);
    LLVMValueRef function = LLVMAddFunction(
        module, "cone", LLVMFunctionType(result, types, choice->inputs->len, false));
    copy_attributes(original, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, function,
                    (LLVMAttributeIndex)LLVMAttributeFunctionIndex);
    for (unsigned i = 0; i < choice->inputs->len; i++) {
        LLVMValueRef input = choice->inputs->pdata[i];
        for (unsigned k = 0; k < LLVMCountParams(original); k++)
            if (LLVMGetParam(original, k) == input && input != choice->contents)
                copy_attributes(original, k + 1, function, i + 1);
        if (LLVMIsAFreezeInst(input) ||
            (LLVMIsALoadInst(input) && LLVMGetMetadata(input, metadata_kind(input, "noundef"))))
            LLVMAddAttributeAtIndex(function, i + 1,
                                    LLVMCreateEnumAttribute(LLVMGetModuleContext(module),
                                                            attribute_kind("noundef"), 0));
    }
    return function;
}

// A builder would fold a select of constants, and each member needs an instruction.
static LLVMValueRef copy_member(LLVMBuilderRef builder, LLVMValueRef member, LLVMValueRef any,
                                const GPtrArray *operands) {
    Access access;
    LLVMValueRef copy = access_decode(member, &access)
                            ? LLVMBuildSelect(builder, operands->pdata[0], any, any, "")
                            : LLVMInstructionClone(member);
    for (guint i = 0; i < operands->len; i++)
        LLVMSetOperand(copy, i, operands->pdata[i]);
    if (!LLVMGetInstructionParent(copy))
        LLVMInsertIntoBuilder(builder, copy);
    return copy;
}

// `values` are the inputs and then the members.
static void build_body(Cone *cone, const Choice *choice, const GPtrArray *values,
                       const GPtrArray *own) {
    LLVMContextRef context = LLVMGetModuleContext(LLVMGetGlobalParent(cone->function));
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, cone->function, ""));
    g_autoptr(GPtrArray) copies = function_values(cone->function);
    uint32_t *keeps = (uint32_t *)(void *)g_array_set_size(cone->keeps, values->len)->data;
    for (guint i = copies->len, place = 0; i < values->len; i++) {
        g_autoptr(GPtrArray) operands = operands_in(choice, values->pdata[i]);
        if (g_ptr_array_find((GPtrArray *)own, values->pdata[i], &place))
            keeps[i] = 1U << place;
        for (guint k = 0; k < operands->len; k++) {
            if (!g_ptr_array_find((GPtrArray *)values, operands->pdata[k], &place))
                continue;
            operands->pdata[k] = copies->pdata[place];
            keeps[i] |= keeps[place];
        }
        g_ptr_array_add(copies, copy_member(builder, values->pdata[i],
                                            choice->contents ? copies->pdata[cone->contents] : NULL,
                                            operands));
    }
    LLVMBuildRet(builder, copies->pdata[cone->root]);
    LLVMDisposeBuilder(builder);
}

bool cone_open(Cone *cone, Function *function, uint32_t value, bool is_whole) {
    *cone = (Cone){0};
    g_autoptr(GPtrArray) all = function_values(function);
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    g_autoptr(GPtrArray) reads = g_ptr_array_new();
    Choice choice = {members, values, .reads = reads};
    LLVMValueRef root = all->pdata[value];
    if (!LLVMIsAInstruction(root) ||
        (instruction_is_operation(root) ? !LLVMGetFirstUse(root) : !find_reads(&choice, root)))
        return false;
    add_member(&choice, root);
    grow(&choice, false);
    g_autoptr(GPtrArray) own = g_ptr_array_copy(members, NULL, NULL);
    if (is_whole) {
        grow(&choice, true);
        add_neighbours(&choice);
    }
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    if (!sort_members(&choice, sorted))
        return false;
    *cone = (Cone){declare(function, &choice),
                   g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                   g_array_new(FALSE, TRUE, sizeof(uint32_t)),
                   values->len + sorted->len - 1,
                   own->len,
                   NO_VALUE};
    g_ptr_array_find(values, choice.contents, &cone->contents);
    g_ptr_array_extend(values, sorted, NULL, NULL);
    for (guint i = 0; i < values->len; i++) {
        uint32_t origin = NO_VALUE;
        if (values->pdata[i] != choice.access.pointer)
            g_ptr_array_find(all, values->pdata[i], &origin);
        g_array_append_val(cone->origins, origin);
    }
    build_body(cone, &choice, values, own);
    return true;
}

void cone_clear(Cone *cone) {
    g_clear_pointer(&cone->function, function_delete);
    g_clear_pointer(&cone->origins, g_array_unref);
    g_clear_pointer(&cone->keeps, g_array_unref);
}
