#include "llvm/host/registers.h"

#include "llvm/host/build.h"
#include "llvm/shuffle.h"

Type value_type(LLVMValueRef value) {
    Type type = {0};
    type_from_llvm(LLVMTypeOf(value), &type);
    return type;
}

Type register_type(const Rewriter *rewriter, uint32_t bits) {
    return type_vector(rewriter->register_bits / bits, bits);
}

LLVMTypeRef type_in_module(const Rewriter *rewriter, Type type) {
    return type_to_llvm(LLVMGetModuleContext(rewriter->module), type);
}

uint32_t registers_needed(uint32_t lanes, Type t) {
    return (lanes + t.lanes - 1) / t.lanes;
}

uint32_t registers_width(const Rewriter *rewriter, const GPtrArray *registers) {
    return rewriter->register_bits / value_type(registers->pdata[0]).lanes;
}

GPtrArray *registers_cast(const Rewriter *rewriter, const GPtrArray *registers, Op op,
                          LLVMTypeRef type) {
    GPtrArray *result = g_ptr_array_new();
    for (guint i = 0; i < registers->len; i++)
        g_ptr_array_add(result, build_operation(rewriter->builder, rewriter->module, op, 0, type,
                                                (LLVMValueRef[MAX_OPERANDS]){registers->pdata[i]}));
    return result;
}

GPtrArray *registers_resized(const Rewriter *rewriter, GPtrArray *registers, uint32_t lanes,
                             Op extension, uint32_t bits) {
    const uint32_t from = registers_width(rewriter, registers);
    if (from == bits)
        return g_ptr_array_ref(registers);
    LLVMBuilderRef builder = rewriter->builder;
    const bool widens = bits > from;
    const Type t = register_type(rewriter, widens ? 2 * from : from / 2);
    const Type narrow = widens ? register_type(rewriter, from) : t;
    const Record *record = record_meaning(rewriter, widens ? extension : OP_TRUNC, narrow, false);
    g_autoptr(GPtrArray) next = g_ptr_array_new();
    LLVMValueRef cast = NULL;
    for (uint32_t i = 0; i < registers_needed(lanes, t); i++) {
        LLVMValueRef operands[MAX_OPERANDS] = {
            registers->pdata[widens ? i / 2 : 2 * i],
            registers->pdata[MIN(2 * i + 1, registers->len - 1)]};
        if (!widens)
            operands[0] = build_concat(builder, operands, 2);
        if (!widens || i % 2 == 0)
            cast = build_record(rewriter, record, narrow, EXPAND_SPELLING, operands);
        g_ptr_array_add(next,
                        widens ? build_slice(builder, cast, i % 2 * t.lanes, 1, t.lanes) : cast);
    }
    return registers_resized(rewriter, next, lanes, extension, bits);
}

GPtrArray *mask_as_lanes(const Rewriter *rewriter, const GPtrArray *mask, Op extension) {
    return registers_cast(
        rewriter, mask, extension,
        type_in_module(rewriter, register_type(rewriter, registers_width(rewriter, mask))));
}

// The back end would make a shift of a test of the sign, and has none for bytes.
GPtrArray *lanes_as_mask(const Rewriter *rewriter, GPtrArray *registers) {
    for (guint i = 0; i < registers->len; i++) {
        LLVMValueRef lanes = registers->pdata[i];
        registers->pdata[i] =
            LLVMIsASExtInst(lanes) && value_type(LLVMGetOperand(lanes, 0)).bits == 1
                ? LLVMGetOperand(lanes, 0)
                : LLVMBuildICmp(rewriter->builder, LLVMIntEQ, lanes,
                                LLVMConstAllOnes(LLVMTypeOf(lanes)), "");
    }
    return registers;
}

GPtrArray *lowest_bits(const Rewriter *rewriter, const GPtrArray *registers) {
    LLVMValueRef ones =
        build_constant(LLVMGetModuleContext(rewriter->module), value_type(registers->pdata[0]), 1);
    GPtrArray *mask = g_ptr_array_new();
    for (guint i = 0; i < registers->len; i++)
        g_ptr_array_add(
            mask, LLVMBuildICmp(rewriter->builder, LLVMIntEQ,
                                LLVMBuildAnd(rewriter->builder, registers->pdata[i], ones, ""),
                                ones, ""));
    return mask;
}
