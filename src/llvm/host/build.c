#include "llvm/host/build.h"

#include "llvm/host/alias.h"
#include "llvm/host/known.h"
#include "llvm/host/splats.h"
#include "llvm/shuffle.h"

enum { LOOK_BACK = 4 };

static void inspect(void *context, FoldryValue handle, FoldryView *view) {
    view_core(&((const Rewriter *)context)->viewer, from_handle(handle), view);
}

const Record *instruction_record(const Rewriter *rewriter, const FoldryInstruction *instruction) {
    return instruction->opcode >= FOLDRY_OP_MACHINE
               ? rewriter->records->pdata[instruction->opcode - FOLDRY_OP_MACHINE]
               : NULL;
}

void instruction_operands(const Rewriter *rewriter, const FoldryInstruction *instruction,
                          LLVMValueRef operands[MAX_OPERANDS]) {
    for (uint32_t i = 0; i < MAX_OPERANDS; i++)
        operands[i] = i < instruction->operand_count
                          ? current_value(rewriter, instruction->operands[i])
                          : NULL;
}

// LLVM selects a narrow clamp as an instruction that saturates. For an old HVX it selects some on
// narrow lanes that the CPU lacks. So there nothing is made narrower.
static bool may_lead_astray(Rewriter *rewriter, const FoldryInstruction *instruction) {
    const uint32_t opcode = instruction->opcode;
    const bool narrows_or_saturates =
        opcode == FOLDRY_OP_TRUNC || (opcode >= FOLDRY_OP_UADD_SAT && opcode <= FOLDRY_OP_SSUB_SAT);
    return instruction->type.lanes && narrows_or_saturates &&
           (rewriter->may_exceed || !rewriter_may_saturate(rewriter));
}

// The narrow type of a cast that deals.
static Type dealt_type(const Rewriter *rewriter, const FoldryInstruction *cast) {
    const uint32_t bits = cast->opcode == FOLDRY_OP_TRUNC ? cast->type.bits : cast->type.bits / 2U;
    return viewer_type(&rewriter->viewer,
                       to_foldry_type(type_vector(rewriter_register_bits(rewriter) / bits, bits)));
}

static int can_build(void *context, const FoldryInstruction *instruction) {
    Rewriter *rewriter = context;
    if (instruction->traits & FOLDRY_TRAIT_DEALT)
        return record_meaning(rewriter, (Op)instruction->opcode, dealt_type(rewriter, instruction),
                              true) != NULL;
    if (instruction->opcode < FOLDRY_OP_MACHINE)
        return !may_lead_astray(rewriter, instruction);
    const Record *record = instruction_record(rewriter, instruction);
    const Type t = viewer_type(&rewriter->viewer, instruction->rule_type);
    const uint64_t question = (uint64_t)t.kind << 56 | (uint64_t)instruction->opcode << 33 |
                              (uint64_t)t.lanes << 17 | (uint64_t)t.bits << 1;
    uint64_t *answer = &rewriter->buildable[(instruction->opcode * 4 + t.lanes % 7U) %
                                            G_N_ELEMENTS(rewriter->buildable)];
    if ((*answer | 1) != (question | 1))
        *answer =
            question |
            (record && record_is_enabled(rewriter->machine.target, record, t, rewriter->features) &&
             (!record->sticky_flag || rewriter_may_saturate(rewriter)));
    return (int)(*answer & 1);
}

static bool needs_no_freeze(LLVMValueRef value) {
    uint64_t bits = 0;
    if (!LLVMIsAArgument(value))
        return constant_splat(value, &bits) || LLVMIsAFreezeInst(value);
    LLVMValueRef function = LLVMGetParamParent(value);
    unsigned index = 0;
    while (LLVMGetParam(function, index) != value)
        index++;
    return function_attribute(function, index + 1, "noundef");
}

TermId call_with_constants(const Target *target, const Record *record, Type t,
                           const LLVMValueRef *operands, ConstantReader read, Graph *graph) {
    Term call = callees_call(target->callees, (uint32_t)(record - target->records), TYPE_T);
    for (uint8_t i = 0; i < call.arity; i++) {
        const Type type = record->signature.operands[i];
        uint64_t bits = 0;
        call.operands[i] = read(operands[i], type_instantiate(type, t).bits, &bits)
                               ? graph_const(graph, type, bits)
                               : graph_input(graph, type, i, 0);
    }
    return graph_add(graph, call);
}

static bool read_splat(LLVMValueRef value, uint32_t bits, uint64_t *lane) {
    (void)bits;
    return constant_splat(value, lane);
}

const Record *record_meaning(const Rewriter *rewriter, Op op, Type t, bool deals) {
    const Target *target = rewriter->machine.target;
    for (const Record *record = target->records; record < target->records + target->callees.count;
         record++)
        if (record_is_just(record, op) && record->deals == deals && !record->signature.immediates &&
            record_is_enabled(target, record, t, rewriter->features))
            return record;
    return NULL;
}

static TermId spell(const Rewriter *rewriter, const Record *record, Type t, Expansion expansion,
                    const LLVMValueRef *operands, Graph *graph) {
    const Target *target = rewriter->machine.target;
    g_autoptr(Graph) over_t = graph_new();
    TermId call = call_with_constants(target, record, t, operands, read_splat, over_t);
    target_expand(target, expansion, over_t, graph, t, &call, 1);
    return call;
}

LLVMValueRef build_record(const Rewriter *rewriter, const Record *record, Type t,
                          Expansion expansion, const LLVMValueRef *operands) {
    g_autoptr(Graph) graph = graph_new();
    const TermId call = spell(rewriter, record, t, expansion, operands, graph);
    return build_term(rewriter->builder, rewriter->module, rewriter->machine.target, graph, call, t,
                      operands);
}

// A scalar is frozen, as it must not spoil lanes that the meaning would take from elsewhere.
static LLVMValueRef build_scalar(const Rewriter *rewriter, LLVMValueRef operand, uint32_t lanes) {
    LLVMValueRef scalar = lanes > 0 ? build_splat_lane(rewriter, operand) : operand;
    if (!LLVMIsAConstantInt(scalar))
        scalar = LLVMBuildFreeze(rewriter->builder, scalar, "");
    LLVMTypeRef shape =
        type_to_llvm(LLVMGetModuleContext(rewriter->module),
                     viewer_type(&rewriter->viewer, (FoldryType){1, (uint16_t)lanes}));
    return lanes > 0 ? build_splat_like(rewriter->builder, scalar, shape) : scalar;
}

// Once for each register's worth of lanes.
static LLVMValueRef build_machine(Rewriter *rewriter, const Record *record,
                                  const FoldryInstruction *instruction, LLVMValueRef *operands) {
    LLVMBuilderRef builder = rewriter->builder;
    const Type t = viewer_type(&rewriter->viewer, instruction->rule_type);
    const Expansion expansion =
        instruction->traits & FOLDRY_TRAIT_DEALT ? EXPAND_DEALT_SPELLING : EXPAND_SPELLING;
    const uint32_t each = type_instantiate(record->signature.result, t).lanes;
    for (uint8_t i = 0; i < record->signature.arity; i++)
        if (record_takes_scalar(record, i))
            operands[i] = build_scalar(rewriter, operands[i],
                                       type_instantiate(record->signature.operands[i], t).lanes);
    if (each == 0)
        return build_record(rewriter, record, t, expansion, operands);
    g_autoptr(Graph) graph = graph_new();
    const TermId call = spell(rewriter, record, t, expansion, operands, graph);
    LLVMValueRef parts[MAX_LANES];
    uint32_t count = 0;
    for (; count * each < instruction->type.lanes; count++) {
        LLVMValueRef own[MAX_OPERANDS] = {0};
        for (uint8_t i = 0; i < record->signature.arity; i++) {
            const uint32_t lanes = type_instantiate(record->signature.operands[i], t).lanes;
            own[i] = record_takes_scalar(record, i)
                         ? operands[i]
                         : build_slice(builder, operands[i], count * lanes, 1, lanes);
        }
        parts[count] =
            build_term(builder, rewriter->module, rewriter->machine.target, graph, call, t, own);
    }
    return build_slice(builder, build_concat(builder, parts, count), 0, 1, instruction->type.lanes);
}

// A cast, by the instruction that deals.
static LLVMValueRef build_dealt(Rewriter *rewriter, const FoldryInstruction *cast,
                                LLVMValueRef *operands) {
    const Type t = dealt_type(rewriter, cast);
    FoldryInstruction instruction = *cast;
    instruction.rule_type = to_foldry_type(t);
    return build_machine(rewriter, record_meaning(rewriter, (Op)cast->opcode, t, true),
                         &instruction, operands);
}

// A compare that is there already keeps its place in the order, and so its registers.
static LLVMValueRef find_compare(LLVMValueRef at, const Record *record,
                                 const LLVMValueRef *operands) {
    const Op op = record_plain_op(record);
    for (uint32_t i = 0;
         i < LOOK_BACK && at && op >= OP_EQ && op <= OP_SLE && record->spelling == record->meaning;
         i++, at = LLVMGetPreviousInstruction(at)) {
        Decoded other;
        if (!decode_instruction(at, &other) || other.flags)
            continue;
        const bool is_turned = other.operands[0] != operands[0];
        if (other.op == (is_turned ? OPS[op].swapped : op) &&
            other.operands[is_turned] == operands[0] && other.operands[!is_turned] == operands[1])
            return at;
    }
    return NULL;
}

static LLVMValueRef build_spelled(Rewriter *rewriter, const Record *record,
                                  const FoldryInstruction *instruction, LLVMValueRef *operands) {
    LLVMValueRef root = rewriter->viewer.root;
    LLVMValueRef before = LLVMGetPreviousInstruction(root);
    LLVMValueRef value = find_compare(before, record, operands);
    value = value ? value : build_machine(rewriter, record, instruction, operands);
    for (LLVMValueRef made = LLVMGetPreviousInstruction(root); made != before;
         made = LLVMGetPreviousInstruction(made))
        g_hash_table_add(rewriter->viewer.spelled, made);
    return value;
}

FoldryValue host_build(void *context, const FoldryInstruction *instruction) {
    Rewriter *rewriter = context;
    LLVMValueRef operands[MAX_OPERANDS];
    instruction_operands(rewriter, instruction, operands);
    const Record *record = instruction_record(rewriter, instruction);
    if (record)
        return (FoldryValue)build_spelled(rewriter, record, instruction, operands);
    if (instruction->traits & FOLDRY_TRAIT_DEALT)
        return (FoldryValue)build_dealt(rewriter, instruction, operands);
    if (instruction->opcode == FOLDRY_OP_FREEZE && needs_no_freeze(operands[0]))
        return (FoldryValue)operands[0];
    LLVMTypeRef type = type_to_llvm(LLVMGetModuleContext(rewriter->module),
                                    viewer_type(&rewriter->viewer, instruction->type));
    if (instruction->opcode == FOLDRY_OP_UNDEF)
        return (FoldryValue)LLVMGetUndef(type);
    LLVMValueRef value =
        build_operation(rewriter->builder, rewriter->module, (Op)instruction->opcode,
                        (uint16_t)instruction->flags, type, operands);
    push(rewriter, value);
    return (FoldryValue)value;
}

static FoldryValue constant(void *context, FoldryType type, uint64_t value) {
    const Rewriter *rewriter = context;
    return (FoldryValue)build_constant(LLVMGetModuleContext(rewriter->module),
                                       viewer_type(&rewriter->viewer, type), value);
}

// The C API can add fast-math flags but not clear them.
static void replace_with_copy(Rewriter *rewriter, LLVMValueRef value, Decoded decoded) {
    LLVMPositionBuilderBefore(rewriter->builder, value);
    LLVMValueRef copy = build_operation(rewriter->builder, rewriter->module, decoded.op,
                                        decoded.flags, LLVMTypeOf(value), decoded.operands);
    LLVMPositionBuilderBefore(rewriter->builder, rewriter->viewer.root);
    LLVMReplaceAllUsesWith(value, copy);
    g_hash_table_insert(rewriter->copies, value, copy);
    push(rewriter, copy);
}

void drop_promises(LLVMValueRef value) {
    static const char *const PROMISES[] = {"range", "noundef", "nofpclass"};
    for (size_t i = 0;
         i < G_N_ELEMENTS(PROMISES) && (LLVMIsACallInst(value) || LLVMIsALoadInst(value)); i++) {
        for (unsigned index = 0; LLVMIsACallInst(value) && index <= LLVMGetNumArgOperands(value);
             index++)
            LLVMRemoveCallSiteEnumAttribute(value, index, attribute_kind(PROMISES[i]));
        LLVMSetMetadata(value, metadata_kind(value, PROMISES[i]), NULL);
    }
}

static void keep_flags(void *context, FoldryValue handle, uint32_t flags) {
    Rewriter *rewriter = context;
    LLVMValueRef value = from_handle(handle);
    Decoded decoded;
    if (!LLVMIsAInstruction(value) || g_hash_table_contains(rewriter->copies, value))
        return;
    if (decode_instruction(value, &decoded)) {
        decoded.flags &= (uint16_t)flags;
        if (op_has(decoded.op, TRAIT_READS_FLOATS))
            replace_with_copy(rewriter, value, decoded);
        else
            set_flags(value, decoded.op, decoded.flags);
    }
    drop_promises(value);
}

static FoldryValue earlier(void *context, FoldryValue instruction) {
    (void)context;
    return (FoldryValue)effect_before(from_handle(instruction));
}

static FoldryAlias alias(void *context, FoldryValue a, FoldryValue b) {
    (void)context;
    return accesses_alias(from_handle(a), from_handle(b));
}

static int allows(void *context, uint32_t rule) {
    const Observer *observer = &((const Rewriter *)context)->observer;
    return !observer->allows || observer->allows(observer->context, rule);
}

static void know(void *context, FoldryValue handle, FoldryKnown *known) {
    (void)context;
    value_range(from_handle(handle), known);
}

FoldryHost host_of_values(Rewriter *rewriter) {
    return (FoldryHost){rewriter,   inspect, can_build, host_build, constant,
                        keep_flags, earlier, alias,     allows,     know};
}
