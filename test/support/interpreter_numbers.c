// Arithmetic is done exactly, once signed and once unsigned. A flag asks that the result fit.
#include "support/interpreter.h"

__extension__ typedef __int128 Exact;
__extension__ typedef unsigned __int128 Natural;

static Datum number(const Run *run, Natural value, bool is_poison) {
    return is_poison ? POISON : (Datum){.bits = low_bits((uint64_t)value, width_of(run->at))};
}

static Datum wrapped(const Run *run, Natural as_natural, Exact as_integer) {
    const uint32_t bits = width_of(run->at);
    return number(run, as_natural,
                  (LLVMGetNUW(run->at) && as_natural != low_bits((uint64_t)as_natural, bits)) ||
                      (LLVMGetNSW(run->at) && as_integer != as_signed((uint64_t)as_integer, bits)));
}

static Datum divide(Run *run, LLVMOpcode opcode, Datum a, Datum b) {
    const uint32_t bits = width_of(run->at);
    const bool is_signed = opcode == LLVMSDiv || opcode == LLVMSRem;
    const Exact dividend = is_signed ? (Exact)as_signed(a.bits, bits) : (Exact)a.bits;
    const Exact divisor = is_signed ? (Exact)as_signed(b.bits, bits) : (Exact)b.bits;
    if (b.is_poison || divisor == 0 ||
        (divisor == -1 && (a.is_poison || a.bits == UINT64_C(1) << (bits - 1))))
        return run_stop(run, RUN_IS_UNDEFINED);
    return opcode == LLVMURem || opcode == LLVMSRem
               ? number(run, (Natural)(dividend % divisor), a.is_poison)
               : number(run, (Natural)(dividend / divisor),
                        a.is_poison || (LLVMGetExact(run->at) && dividend % divisor));
}

static Datum shift(const Run *run, LLVMOpcode opcode, uint64_t value, uint64_t amount) {
    const int64_t integer = as_signed(value, width_of(run->at));
    if (amount >= width_of(run->at))
        return POISON;
    if (opcode == LLVMShl)
        return wrapped(run, (Natural)value << amount, integer * ((Exact)1 << amount));
    return number(run, opcode == LLVMLShr ? value >> amount : (uint64_t)(integer >> amount),
                  LLVMGetExact(run->at) && low_bits(value, (uint32_t)amount));
}

Datum run_binary(Run *run) {
    const LLVMOpcode opcode = LLVMGetInstructionOpcode(run->at);
    const uint32_t bits = width_of(run->at);
    if (bits == 0)
        return run_stop(run, RUN_IS_UNCLEAR);
    const Datum a = run_operand(run, 0);
    const Datum b = run_operand(run, 1);
    const Exact left = as_signed(a.bits, bits);
    const Exact right = as_signed(b.bits, bits);
    if (opcode >= LLVMUDiv && opcode <= LLVMSRem)
        return divide(run, opcode, a, b);
    if (a.is_poison || b.is_poison)
        return POISON;
    switch (opcode) {
    case LLVMAdd:
        return wrapped(run, (Natural)a.bits + b.bits, left + right);
    case LLVMSub:
        return wrapped(run, (Natural)a.bits - b.bits, left - right);
    case LLVMMul:
        return wrapped(run, (Natural)a.bits * b.bits, left * right);
    case LLVMAnd:
        return number(run, a.bits & b.bits, false);
    case LLVMOr:
        return number(run, a.bits | b.bits, LLVMGetIsDisjoint(run->at) && a.bits & b.bits);
    case LLVMXor:
        return number(run, a.bits ^ b.bits, false);
    default:
        return shift(run, opcode, a.bits, b.bits);
    }
}

Datum run_cast(Run *run) {
    const uint32_t bits = width_of(LLVMGetOperand(run->at, 0));
    if (bits == 0 || width_of(run->at) == 0)
        return run_stop(run, RUN_IS_UNCLEAR);
    const Datum value = run_operand(run, 0);
    const int64_t integer = as_signed(value.bits, bits);
    if (value.is_poison)
        return POISON;
    if (LLVMIsATruncInst(run->at))
        return wrapped(run, value.bits, integer);
    return LLVMIsASExtInst(run->at) ? number(run, (uint64_t)integer, false)
                                    : number(run, value.bits, LLVMGetNNeg(run->at) && integer < 0);
}

static bool is_less(uint64_t a, uint64_t b, uint32_t bits, bool is_signed) {
    return is_signed ? as_signed(a, bits) < as_signed(b, bits) : a < b;
}

Datum run_compare(Run *run) {
    const uint32_t bits = width_of(LLVMGetOperand(run->at, 0));
    if (bits == 0)
        return run_stop(run, RUN_IS_UNCLEAR);
    const Datum a = run_operand(run, 0);
    const Datum b = run_operand(run, 1);
    const LLVMIntPredicate predicate = LLVMGetICmpPredicate(run->at);
    const bool is_below = is_less(a.bits, b.bits, bits, predicate >= LLVMIntSGT);
    const bool is_equal = a.bits == b.bits;
    // As LLVMIntPredicate has them, unsigned and then signed.
    const bool orders[] = {!is_below && !is_equal, !is_below, is_below, is_below || is_equal};
    return number(run,
                  predicate < LLVMIntUGT ? is_equal == (predicate == LLVMIntEQ)
                                         : orders[(predicate - LLVMIntUGT) % 4],
                  a.is_poison || b.is_poison ||
                      (LLVMGetICmpSameSign(run->at) && as_signed(a.bits ^ b.bits, bits) < 0));
}

Datum run_min_or_max(Run *run, bool is_signed, bool is_max) {
    if (width_of(run->at) == 0)
        return run_stop(run, RUN_IS_UNCLEAR);
    const Datum a = run_operand(run, 0);
    const Datum b = run_operand(run, 1);
    return number(run,
                  is_less(a.bits, b.bits, width_of(run->at), is_signed) == is_max ? b.bits : a.bits,
                  a.is_poison || b.is_poison);
}
