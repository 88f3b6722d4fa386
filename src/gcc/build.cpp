// Builds operations as GIMPLE, on unsigned lanes wherever they could overflow, and machine
// instructions as `asm` statements without side effects. GCC's later passes tidy up.
#include "host.h"

#include "gimple-fold.h"

namespace {

struct Operation {
    tree_code code;
    signop sign; // of its operands
};

Operation operation_for(uint32_t opcode) {
    switch (opcode) {
    case FOLDRY_OP_ADD:
        return {PLUS_EXPR, UNSIGNED};
    case FOLDRY_OP_SUB:
        return {MINUS_EXPR, UNSIGNED};
    case FOLDRY_OP_MUL:
        return {MULT_EXPR, UNSIGNED};
    case FOLDRY_OP_SHL:
        return {LSHIFT_EXPR, UNSIGNED};
    case FOLDRY_OP_LSHR:
    case FOLDRY_OP_ASHR:
        return {RSHIFT_EXPR, opcode == FOLDRY_OP_ASHR ? SIGNED : UNSIGNED};
    case FOLDRY_OP_AND:
        return {BIT_AND_EXPR, UNSIGNED};
    case FOLDRY_OP_OR:
        return {BIT_IOR_EXPR, UNSIGNED};
    case FOLDRY_OP_XOR:
        return {BIT_XOR_EXPR, UNSIGNED};
    case FOLDRY_OP_EQ:
        return {EQ_EXPR, UNSIGNED};
    case FOLDRY_OP_NE:
        return {NE_EXPR, UNSIGNED};
    case FOLDRY_OP_UGT:
    case FOLDRY_OP_SGT:
        return {GT_EXPR, opcode == FOLDRY_OP_SGT ? SIGNED : UNSIGNED};
    case FOLDRY_OP_UGE:
    case FOLDRY_OP_SGE:
        return {GE_EXPR, opcode == FOLDRY_OP_SGE ? SIGNED : UNSIGNED};
    case FOLDRY_OP_ULT:
    case FOLDRY_OP_SLT:
        return {LT_EXPR, opcode == FOLDRY_OP_SLT ? SIGNED : UNSIGNED};
    case FOLDRY_OP_ULE:
    case FOLDRY_OP_SLE:
        return {LE_EXPR, opcode == FOLDRY_OP_SLE ? SIGNED : UNSIGNED};
    case FOLDRY_OP_SMIN:
    case FOLDRY_OP_UMIN:
        return {MIN_EXPR, opcode == FOLDRY_OP_SMIN ? SIGNED : UNSIGNED};
    case FOLDRY_OP_SMAX:
    case FOLDRY_OP_UMAX:
        return {MAX_EXPR, opcode == FOLDRY_OP_SMAX ? SIGNED : UNSIGNED};
    case FOLDRY_OP_ABS:
        return {ABSU_EXPR, SIGNED};
    case FOLDRY_OP_SEXT:
        return {NOP_EXPR, SIGNED};
    case FOLDRY_OP_ZEXT:
    case FOLDRY_OP_TRUNC:
        return {NOP_EXPR, UNSIGNED};
    case FOLDRY_OP_SELECT:
        return {VEC_COND_EXPR, UNSIGNED};
    case FOLDRY_OP_FREEZE: // GIMPLE has no poison
        return {SSA_NAME, UNSIGNED};
    case FOLDRY_OP_SLICE:
        return {BIT_FIELD_REF, UNSIGNED};
    case FOLDRY_OP_CONCAT:
        return {CONSTRUCTOR, UNSIGNED};
    default:
        return {ERROR_MARK, UNSIGNED};
    }
}

// GCC has no code if the instruction has to be written as assembly. It sees more of an operation.
Operation operation_for(const FoldryInstruction *instruction, const FoldryAssembly *assembly) {
    const bool is_plain = assembly && assembly->plain_opcode &&
                          !(instruction->traits & (FOLDRY_TRAIT_LOWER | FOLDRY_TRAIT_UPPER));
    return operation_for(!is_plain         ? instruction->opcode
                         : *assembly->text ? assembly->plain_opcode
                                           : uint32_t{FOLDRY_OP_FREEZE});
}

tree seen_as(gimple_seq *code, tree type, tree value) {
    return gimple_build(code, VIEW_CONVERT_EXPR, type, value);
}

tree with_sign(gimple_seq *code, signop sign, tree value) {
    tree type = TREE_TYPE(value);
    return seen_as(
        code,
        vector_of({static_cast<uint16_t>(TYPE_PRECISION(TREE_TYPE(type))), shown_type(type).lanes},
                  sign),
        value);
}

tree build_cast(gimple_seq *code, const FoldryInstruction *cast, tree type, const tree *operands) {
    if (cast->operand_count == 2)
        return gimple_build(code, VEC_PACK_TRUNC_EXPR, type, operands[0], operands[1]);
    return gimple_build(code,
                        cast->traits & FOLDRY_TRAIT_UPPER   ? VEC_UNPACK_HI_EXPR
                        : cast->traits & FOLDRY_TRAIT_LOWER ? VEC_UNPACK_LO_EXPR
                                                            : NOP_EXPR,
                        type, operands[0]);
}

tree assigned(gimple_seq *code, tree expression) {
    tree result = make_ssa_name(TREE_TYPE(expression));
    gimple_seq_add_stmt(code, gimple_build_assign(result, expression));
    return result;
}

tree build_operation(gimple_seq *code, const FoldryInstruction *instruction, Operation operation) {
    tree type = vector_of(instruction->type, operation.sign);
    // NOLINTNEXTLINE(misc-const-correctness): GCC builds nothing from constant trees.
    tree operands[FOLDRY_MAX_OPERANDS] = {};
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        operands[i] = with_sign(code, operation.sign, tree_of(instruction->operands[i]));
    switch (operation.code) {
    case SSA_NAME:
        return operands[0];
    case NOP_EXPR:
        return build_cast(code, instruction, type, operands);
    case ABSU_EXPR:
        return gimple_build(code, ABSU_EXPR, vector_of(instruction->type, UNSIGNED), operands[0]);
    case VEC_COND_EXPR:
        return gimple_build(code, VEC_COND_EXPR, type,
                            seen_as(code, truth_type_for(type), operands[0]), operands[1],
                            operands[2]);
    case BIT_FIELD_REF:
        return gimple_build(code, BIT_FIELD_REF, type, operands[0], TYPE_SIZE(type),
                            bitsize_int(instruction->first_lane * instruction->type.bits));
    case CONSTRUCTOR:
        return assigned(
            code, build_constructor_va(type, 2, NULL_TREE, operands[0], NULL_TREE, operands[1]));
    default:
        const bool compares = TREE_CODE_CLASS(operation.code) == tcc_comparison;
        return seen_as(code, type,
                       gimple_build(code, operation.code, compares ? truth_type_for(type) : type,
                                    operands[0], operands[1]));
    }
}

void add_operand(vec<tree, va_gc> *&list, const char *constraint, tree value) {
    tree text = build_string(static_cast<unsigned>(strlen(constraint) + 1), constraint);
    vec_safe_push(list, build_tree_list(build_tree_list(NULL_TREE, text), value));
}

tree build_assembly(gimple_seq *code, const FoldryInstruction *instruction,
                    const FoldryAssembly *assembly) {
    tree result = make_ssa_name(vector_of(instruction->type, UNSIGNED));
    vec<tree, va_gc> *outputs = nullptr;
    vec<tree, va_gc> *inputs = nullptr;
    add_operand(outputs, "=w", result);
    for (int i = 0; i < static_cast<int>(instruction->operand_count); i++) {
        tree operand = tree_of(instruction->operands[i]);
        if (assembly->immediates >> i & 1)
            add_operand(inputs, "n", uniform_vector_p(operand));
        else
            add_operand(inputs, i == assembly->tied ? "0" : "w",
                        with_sign(code, UNSIGNED, operand));
    }
    char *text = machine_template(assembly);
    gasm *statement = gimple_build_asm_vec(text, inputs, outputs, nullptr, nullptr);
    free(text);
    SSA_NAME_DEF_STMT(result) = statement;
    gimple_seq_add_stmt(code, statement);
    return result;
}

void insert_before(gimple *root, gimple_seq code) {
    gimple_stmt_iterator at = gsi_for_stmt(root);
    gimple_seq_set_location(code, gimple_location(root));
    gsi_insert_seq_before(&at, code, GSI_SAME_STMT);
}

} // namespace

int host_can_build(void *context, const FoldryInstruction *instruction) {
    const FoldryAssembly *assembly =
        machine_assembly(instruction, static_cast<const Host *>(context)->features);
    const tree_code code = operation_for(instruction, assembly).code;
    // NEON has these only for narrower lanes.
    if (instruction->type.bits == 64 && (code == MULT_EXPR || code == MIN_EXPR || code == MAX_EXPR))
        return false;
    return assembly || code != ERROR_MARK;
}

FoldryValue host_build(void *context, const FoldryInstruction *instruction) {
    const Host *host = static_cast<const Host *>(context);
    const FoldryAssembly *assembly = machine_assembly(instruction, host->features);
    const Operation operation = operation_for(instruction, assembly);
    gimple_seq code = nullptr;
    tree value = operation.code == ERROR_MARK ? build_assembly(&code, instruction, assembly)
                                              : build_operation(&code, instruction, operation);
    if (instruction->traits & FOLDRY_TRAIT_INVARIANT)
        gsi_insert_seq_on_edge(host->entry, code);
    else
        insert_before(host->root, code);
    return handle_of(value);
}

// A condition is built as a register of all zeros or all ones.
FoldryValue host_constant(void * /*context*/, FoldryType type, uint64_t value) {
    const bool is_mask = type.bits == 1;
    type.bits = static_cast<uint16_t>(is_mask ? REGISTER_BITS / type.lanes : type.bits);
    tree vector = is_mask ? truth_type_for(vector_of(type, UNSIGNED)) : vector_of(type, UNSIGNED);
    return handle_of(build_vector_from_val(vector, build_int_cstu(TREE_TYPE(vector), value)));
}

void host_replace(void *context, FoldryValue old, FoldryValue value) {
    gimple *root = static_cast<const Host *>(context)->root;
    gimple_seq code = nullptr;
    tree same = seen_as(&code, TREE_TYPE(tree_of(old)), tree_of(value));
    insert_before(root, code);
    gimple_stmt_iterator at = gsi_for_stmt(root);
    gimple_assign_set_rhs_from_tree(&at, same);
    update_stmt(gsi_stmt(at));
}
