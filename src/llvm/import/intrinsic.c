// The intrinsics that have a meaning in terms.
#include "llvm/import/importer.h"

#include "target/intrinsic.h"
#include "llvm/import/aligned.h"
#include "llvm/import/assume.h"
#include "llvm/import/lanes.h"
#include "llvm/import/x86.h"

#include <string.h>

typedef enum {
    FORM_PLAIN,
    FORM_OVERFLOW,
    FORM_REDUCTION,
    FORM_ASSUME,
    FORM_FIRST,
    FORM_NOTHING,
    FORM_OPAQUE,
    FORM_LANES,
    FORM_MACHINE,
    FORM_X86
} Form;

typedef struct {
    const char *name;
    Form form;
    Op op;
    uint16_t flags;
} Intrinsic;

// Besides those that ops.def marks.
static const Intrinsic INTRINSICS[] = {
    {"uadd.with.overflow", FORM_OVERFLOW, OP_ADD, FLAG_NUW},
    {"sadd.with.overflow", FORM_OVERFLOW, OP_ADD, FLAG_NSW},
    {"usub.with.overflow", FORM_OVERFLOW, OP_SUB, FLAG_NUW},
    {"ssub.with.overflow", FORM_OVERFLOW, OP_SUB, FLAG_NSW},
    {"umul.with.overflow", FORM_OVERFLOW, OP_MUL, FLAG_NUW},
    {"smul.with.overflow", FORM_OVERFLOW, OP_MUL, FLAG_NSW},
    {"vector.reduce.add", FORM_REDUCTION, OP_ADD, 0},
    {"vector.reduce.mul", FORM_REDUCTION, OP_MUL, 0},
    {"vector.reduce.and", FORM_REDUCTION, OP_AND, 0},
    {"vector.reduce.or", FORM_REDUCTION, OP_OR, 0},
    {"vector.reduce.xor", FORM_REDUCTION, OP_XOR, 0},
    {"vector.reduce.smin", FORM_REDUCTION, OP_SMIN, 0},
    {"vector.reduce.smax", FORM_REDUCTION, OP_SMAX, 0},
    {"vector.reduce.umin", FORM_REDUCTION, OP_UMIN, 0},
    {"vector.reduce.umax", FORM_REDUCTION, OP_UMAX, 0},
    {"vector.reduce.fadd", FORM_REDUCTION, OP_FADD, 0},
    {"vector.reduce.fmul", FORM_REDUCTION, OP_FMUL, 0},
    {"vector.reduce.fmin", FORM_REDUCTION, OP_MINNUM, 0},
    {"vector.reduce.fmax", FORM_REDUCTION, OP_MAXNUM, 0},
    {"vector.reduce.fminimum", FORM_REDUCTION, OP_MINIMUM, 0},
    {"vector.reduce.fmaximum", FORM_REDUCTION, OP_MAXIMUM, 0},
    {"is.fpclass", FORM_PLAIN, OP_IS_FPCLASS, 0},
    {"assume", FORM_ASSUME, OP_NONE, 0},
    {"expect", FORM_FIRST, OP_NONE, 0},
    {"expect.with.probability", FORM_FIRST, OP_NONE, 0},
    {"launder.invariant.group", FORM_FIRST, OP_NONE, 0},
    {"threadlocal.address", FORM_FIRST, OP_NONE, 0},
    {"donothing", FORM_NOTHING, OP_NONE, 0},
    {"trap", FORM_OPAQUE, OP_NONE, 0},
    {"ubsantrap", FORM_OPAQUE, OP_NONE, 0},
    {"debugtrap", FORM_OPAQUE, OP_NONE, 0},
    {"fake.use", FORM_OPAQUE, OP_NONE, 0},
    {"sideeffect", FORM_OPAQUE, OP_NONE, 0},
    {"prefetch", FORM_OPAQUE, OP_NONE, 0},
    {"va_start", FORM_OPAQUE, OP_NONE, 0},
    {"va_copy", FORM_OPAQUE, OP_NONE, 0},
    {"va_end", FORM_OPAQUE, OP_NONE, 0},
};

static bool find_intrinsic(LLVMValueRef call, unsigned id, Intrinsic *found) {
    size_t length = 0;
    const char *name = LLVMIntrinsicGetName(id, &length) + strlen("llvm.");
    for (size_t i = 0; i < G_N_ELEMENTS(INTRINSICS); i++) {
        *found = INTRINSICS[i];
        if (g_str_equal(name, found->name))
            return true;
    }
    for (*found = (Intrinsic){.form = FORM_PLAIN}; found->op < OP_COUNT; found->op++)
        if (op_has(found->op, TRAIT_INTRINSIC) && g_str_equal(name, OPS[found->op].text))
            return true;
    *found = (Intrinsic){name,
                         is_lane_intrinsic(name) ? FORM_LANES
                         : is_x86_call(call)     ? FORM_X86
                                                 : FORM_MACHINE,
                         OP_NONE, 0};
    return found->form != FORM_MACHINE || is_machine_call(call);
}

static Fields compute(Importer *importer, LLVMValueRef call, const Intrinsic *intrinsic,
                      const TermId *arguments) {
    Term term = {.op = intrinsic->op,
                 .arity = (uint8_t)MIN(LLVMGetNumArgOperands(call), MAX_OPERANDS)};
    memcpy(term.operands, arguments, sizeof term.operands);
    term.type =
        graph_type(importer->graph, fields_filled(importer, LLVMTypeOf(call), OP_POISON).at[0]);
    switch (intrinsic->form) {
    case FORM_PLAIN:
        // A further argument is a constant: a mask of classes, or whether the one flag is set.
        if (term.arity > OPS[term.op].arity) {
            const uint64_t setting = LLVMConstIntGetZExtValue(LLVMGetOperand(call, --term.arity));
            term.flags = setting ? OPS[term.op].flags : 0;
            term.imm = term.op == OP_IS_FPCLASS ? setting : 0;
        }
        return one_field(add_operation(importer, call, term));
    case FORM_OVERFLOW: {
        Term overflows = {.op = OP_OVERFLOWS,
                          .imm = term.op,
                          .type = type_with_bits(term.type, 1),
                          .flags = intrinsic->flags,
                          .arity = 2,
                          .operands = {term.operands[0], term.operands[1]}};
        Fields pair = {
            .count = 2,
            .at = {graph_add(importer->graph, term), graph_add(importer->graph, overflows)}};
        for (uint8_t i = 0; i < term.arity; i++)
            term.operands[i] = overflows.operands[i] =
                tie_operand(importer, &pair, term.operands[i]);
        pair.tied[0] = graph_add(importer->graph, term);
        pair.tied[1] = graph_add(importer->graph, overflows);
        return pair;
    }
    case FORM_REDUCTION:
        term.imm = term.op;
        term.op = OP_REDUCE;
        // A lone lane goes through no step that would apply the flags.
        return graph_type(importer->graph, term.operands[0]).lanes == 1
                   ? apply_fast_math(importer, call,
                                     one_field(graph_extract(importer->graph, term.operands[0], 0)))
                   : one_field(add_operation(importer, call, term));
    case FORM_LANES:
        return apply_fast_math(importer, call,
                               import_lane_intrinsic(importer, call, intrinsic->name, arguments));
    case FORM_MACHINE:
        return one_field(
            without_rotation(importer, import_machine_call(importer, call, arguments)));
    case FORM_X86:
        return one_field(import_x86_call(importer->graph, call, term.type, arguments));
    case FORM_ASSUME:
        require_bundles(importer, call);
        require(importer, term.operands[0]);
        return (Fields){0};
    default:
        return intrinsic->form == FORM_FIRST ? one_field(term.operands[0]) : (Fields){0};
    }
}

bool intrinsic_is_modelled(LLVMValueRef call) {
    LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(call));
    Intrinsic intrinsic = {0};
    return callee && LLVMGetIntrinsicID(callee) &&
           !(find_intrinsic(call, LLVMGetIntrinsicID(callee), &intrinsic) &&
             intrinsic.form == FORM_OPAQUE);
}

// One such as llvm.sin, whose meaning is not modelled, is still some function of its arguments.
static bool is_function_of_arguments(LLVMValueRef intrinsic) {
    LLVMAttributeRef memory = attribute_at(intrinsic, FUNCTION_INDEX, "memory");
    return memory && LLVMGetEnumAttributeValue(memory) == 0 &&
           attribute_at(intrinsic, FUNCTION_INDEX, "speculatable");
}

bool import_intrinsic(Importer *importer, LLVMValueRef call, Fields *result) {
    LLVMValueRef callee = LLVMGetCalledValue(call);
    Intrinsic intrinsic = {0};
    if (!g_str_has_prefix(function_name(callee), "llvm."))
        return false;
    const bool is_found =
        LLVMGetIntrinsicID(callee) && find_intrinsic(call, LLVMGetIntrinsicID(callee), &intrinsic);
    if (!is_found && LLVMGetIntrinsicID(callee) && is_pair_of_ir(importer) &&
        is_function_of_arguments(callee))
        return false;
    if (!is_found ||
        (importer->interface->is_concrete && g_str_has_prefix(function_name(callee), "llvm.va_")))
        refuse(importer, "a call of @%s", function_name(callee));
    if (is_refused(importer) || intrinsic.form == FORM_OPAQUE)
        return is_refused(importer);
    TermId arguments[MAX_INTRINSIC_ARGUMENTS] = {0};
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        arguments[i] = apply_attributes(importer, call, NULL, i + 1U,
                                        import_fields(importer, LLVMGetOperand(call, i)))
                           .at[0];
        if (attribute_at(call, i + 1U, "returned"))
            refuse_instruction(importer, call);
    }
    if (attribute_at(call, FUNCTION_INDEX, "nocreateundeforpoison") &&
        !attribute_at(callee, FUNCTION_INDEX, "nocreateundeforpoison"))
        refuse(importer, "the attribute nocreateundeforpoison on a call of @%s",
               function_name(callee));
    if (attribute_at(call, FUNCTION_INDEX, "noreturn"))
        require(importer, truth(importer, false));
    if (!is_refused(importer))
        *result = apply_attributes(importer, call, NULL, LLVMAttributeReturnIndex,
                                   compute(importer, call, &intrinsic, arguments));
    return true;
}
