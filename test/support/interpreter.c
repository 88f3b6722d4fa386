// Values and control flow.
#include "support/interpreter.h"

enum { MAX_STEPS = 3000 };

Run *run_new(LLVMValueRef function, bool is_source, uint64_t seed) {
    Run *run = g_new0(Run, 1);
    run->is_source = is_source;
    run->at = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function));
    run->values = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    run->choices = (Random){seed};
    run->object_count = 1;
    return run;
}

void run_free(Run *run) {
    g_hash_table_unref(run->values);
    g_free(run);
}

Datum run_stop(Run *run, RunState state) {
    if (run->state == RUN_GOES_ON)
        run->state = state;
    return POISON;
}

Datum run_choose(Run *run, uint32_t bits) {
    const uint64_t choice = random_next(&run->choices);
    return run->is_source ? POISON : (Datum){.bits = low_bits(choice >> (choice & 63), bits)};
}

void run_define(Run *run, LLVMValueRef value, Datum datum) {
    g_hash_table_insert(run->values, value, g_memdup2(&datum, sizeof datum));
}

static Datum value_of(Run *run, LLVMValueRef value) {
    const Datum *known = g_hash_table_lookup(run->values, value);
    if (known)
        return *known;
    if (LLVMIsPoison(value))
        return POISON;
    if (LLVMIsUndef(value))
        return run_choose(run, width_of(value));
    if (LLVMIsAConstantInt(value) && width_of(value))
        return (Datum){.bits = LLVMConstIntGetZExtValue(value)};
    return LLVMIsAConstantPointerNull(value) ? (Datum){0} : run_stop(run, RUN_IS_UNCLEAR);
}

Datum run_operand(Run *run, unsigned position) {
    return value_of(run, LLVMGetOperand(run->at, position));
}

// All phis read their values before any changes.
static void go_to(Run *run, LLVMBasicBlockRef block) {
    LLVMBasicBlockRef from = LLVMGetInstructionParent(run->at);
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(Datum));
    for (LLVMValueRef phi = LLVMGetFirstInstruction(block); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi)) {
        unsigned edge = 0;
        while (LLVMGetIncomingBlock(phi, edge) != from)
            edge++;
        const Datum value = value_of(run, LLVMGetIncomingValue(phi, edge));
        g_array_append_val(values, value);
    }
    run->at = LLVMGetFirstInstruction(block);
    for (guint i = 0; i < values->len; i++, run->at = LLVMGetNextInstruction(run->at))
        run_define(run, run->at, g_array_index(values, Datum, i));
}

static void branch(Run *run) {
    const bool is_switch = LLVMIsASwitchInst(run->at);
    const Datum value =
        is_switch || LLVMIsConditional(run->at) ? run_operand(run, 0) : (Datum){.bits = 1};
    unsigned taken = !is_switch && !value.bits;
    for (unsigned i = 1; is_switch && i < LLVMGetNumSuccessors(run->at); i++)
        if (value_of(run, LLVMGetSwitchCaseValue(run->at, i)).bits == value.bits)
            taken = i;
    if (value.is_poison)
        run_stop(run, RUN_IS_UNDEFINED);
    else
        go_to(run, LLVMGetSuccessor(run->at, taken));
}

static Datum call(Run *run) {
    size_t length = 0;
    const char *name = LLVMGetValueName2(LLVMGetCalledValue(run->at), &length);
    if (g_str_equal(name, "peek") || g_str_equal(name, "bump"))
        return run_peek(run, g_str_equal(name, "bump"));
    if (!g_str_has_prefix(name, "llvm."))
        return run_stop(run, RUN_CALLS);
    name += strlen("llvm.");
    if (length > strlen("llvm.smin") &&
        (g_str_has_prefix(name + 1, "min.") || g_str_has_prefix(name + 1, "max.")))
        return run_min_or_max(run, name[0] == 's', name[2] == 'a');
    if (g_str_has_prefix(name, "lifetime."))
        run_lifetime(run, g_str_has_prefix(name, "lifetime.end"));
    else if (g_str_has_prefix(name, "memset."))
        run_memset(run);
    else if (g_str_has_prefix(name, "memcpy.") || g_str_has_prefix(name, "memmove."))
        run_memmove(run, g_str_has_prefix(name, "memmove."));
    else if (!g_str_equal(name, "assume"))
        run_stop(run, RUN_IS_UNCLEAR);
    else if (run_operand(run, 0).is_poison || !run_operand(run, 0).bits)
        run_stop(run, RUN_IS_UNDEFINED);
    return POISON;
}

static Datum execute(Run *run) {
    switch (LLVMGetInstructionOpcode(run->at)) {
    case LLVMRet:
        return run_stop(run, RUN_RETURNS);
    case LLVMUnreachable:
        return run_stop(run, RUN_IS_UNDEFINED);
    case LLVMCall:
        return call(run);
    case LLVMAlloca:
        return run_alloca(run);
    case LLVMGetElementPtr:
        return run_gep(run);
    case LLVMLoad:
        return run_load(run);
    case LLVMStore:
        run_store(run);
        return POISON;
    case LLVMICmp:
        return run_compare(run);
    case LLVMTrunc:
    case LLVMZExt:
    case LLVMSExt:
        return run_cast(run);
    case LLVMSelect: {
        const Datum choice = run_operand(run, 0);
        return choice.is_poison ? POISON : run_operand(run, choice.bits ? 1 : 2);
    }
    case LLVMFreeze: {
        const Datum value = run_operand(run, 0);
        return value.is_poison ? run_choose(run, width_of(run->at)) : value;
    }
    default:
        return LLVMIsABinaryOperator(run->at) ? run_binary(run) : run_stop(run, RUN_IS_UNCLEAR);
    }
}

void run_return_from_call(Run *run, Datum result) {
    run_define(run, run->at, result);
    run->at = LLVMGetNextInstruction(run->at);
    run->state = RUN_GOES_ON;
}

void run_on(Run *run) {
    while (run->state == RUN_GOES_ON) {
        if (++run->step_count > MAX_STEPS) {
            run_stop(run, RUN_IS_UNCLEAR);
        } else if (LLVMIsABranchInst(run->at) || LLVMIsASwitchInst(run->at)) {
            branch(run);
        } else {
            run_define(run, run->at, execute(run));
            if (run->state == RUN_GOES_ON)
                run->at = LLVMGetNextInstruction(run->at);
        }
    }
}
