// Its rules are proved on words, with predicates that are uniform within each lane. So a predicate
// that may not be has no type here. A plain LLVM instruction is shown as the intrinsic that does
// the same where the two give the root the same poison.
#include "llvm/host/view_intrinsic.h"

enum { MAX_PREDICATE_DEPTH = 6 };

static Type type_of(LLVMValueRef value) {
    Type type = {0};
    return type_from_llvm(LLVMTypeOf(value), &type) ? type : (Type){0};
}

static uint32_t size_of(Type type) {
    return (uint32_t)type.lanes * type.bits;
}

const RegisterClass *intrinsics_class_at(const Target *target, LLVMValueRef root) {
    LLVMValueRef call = root;
    if (LLVMIsASelectInst(root) && is_predicate_cast(LLVMGetOperand(root, 0)))
        call = LLVMGetOperand(LLVMGetOperand(root, 0), 0);
    const Performer *performer = performer_of(call, 0);
    return performer && performer->target == target && performer->record->has_words
               ? target_class_of(target, performer->t)
               : NULL;
}

// ---- Constants

static uint64_t repeated(uint64_t value, uint32_t bits) {
    for (; bits < 64; bits *= 2)
        value |= value << bits;
    return value;
}

static bool read_at(uint64_t value, uint32_t old_bits, uint32_t bits, uint64_t *lane) {
    *lane = repeated(value, old_bits) & (uint64_t)bits_mask(bits);
    return repeated(*lane, bits) == repeated(value, old_bits);
}

bool intrinsics_constant_at(LLVMValueRef value, uint32_t bits, uint64_t *lane) {
    const uint32_t old_bits = type_of(value).bits;
    uint64_t constant = 0;
    if (constant_splat(value, &constant))
        return type_of(value).lanes && (old_bits & (old_bits - 1)) == 0 &&
               read_at(constant, old_bits, bits, lane);
    const Performer *splat = performer_of(value, 0);
    const Term *meaning = splat ? &splat->record->graph->terms[splat->record->meaning] : NULL;
    if (meaning && meaning->op == OP_CONST)
        constant = (uint64_t)meaning->imm;
    else if (!meaning || meaning->op != OP_INPUT ||
             !constant_splat(LLVMGetOperand(value, 0), &constant))
        return false;
    return read_at(constant & (uint64_t)bits_mask(splat->t.bits), splat->t.bits, bits, lane);
}

LLVMValueRef intrinsics_constant(const Viewer *viewer, uint32_t bits, uint64_t value) {
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(viewer->root));
    return bits == 1
               ? build_constant(context, type_vector(size_of(viewer->t) / 8, 1), value)
               : build_constant(context, type_vector(viewer->t.lanes * bits / WORD_BITS, WORD_BITS),
                                (uint32_t)repeated(value, bits));
}

// The matcher sees a constant scalar operand as the vector that it stands for.
static LLVMValueRef scalar_as_lanes(const Viewer *viewer, const Record *record,
                                    LLVMValueRef scalar) {
    const uint32_t bits = viewer->t.bits;
    uint64_t constant = 0;
    uint64_t lane = 0;
    if (!constant_splat(scalar, &constant))
        return scalar;
    if (record->repeats_scalar)
        return read_at(constant, WORD_BITS, bits, &lane) ? intrinsics_constant(viewer, bits, lane)
                                                         : scalar;
    return constant <= bits_mask(bits) ? intrinsics_constant(viewer, bits, constant) : scalar;
}

// ---- Casts

// An undef predicate may differ within a lane. The root does not outlive the rewrite, so its own
// can be taken for false.
static LLVMValueRef operand_of(const Viewer *viewer, LLVMValueRef call, unsigned position) {
    LLVMValueRef operand = LLVMGetOperand(call, position);
    return call == viewer->root && viewer->t.bits > 8 && LLVMIsUndef(operand) &&
                   type_of(operand).bits == 1
               ? LLVMConstNull(LLVMTypeOf(operand))
               : operand;
}

// The widest lanes within which the predicate's bits are surely alike; 0 for an ill-formed one.
static uint32_t uniform_bits(const Viewer *viewer, LLVMValueRef predicate, uint32_t depth) {
    const uint32_t own = size_of(viewer->t) / type_lane_count(type_of(predicate));
    uint64_t constant = 0;
    if (constant_splat(predicate, &constant))
        return WORD_BITS;
    if (is_predicate_cast(predicate)) {
        const uint32_t inner =
            depth ? uniform_bits(viewer, LLVMGetOperand(predicate, 0), depth - 1) : 0;
        return inner >= own || own == 8 ? MAX(inner, 8) : 0;
    }
    const Performer *performer = NULL;
    for (uint32_t bits = WORD_BITS; bits > 8 && depth > 0 && !performer; bits /= 2)
        performer = performer_of(predicate, bits);
    if (!performer || !performer->record->is_lanewise)
        return own;
    uint32_t uniform = performer->t.bits;
    for (uint8_t i = 0; i < performer->record->signature.arity; i++)
        if (performer->record->signature.operands[i].bits == 1)
            uniform =
                MIN(uniform, uniform_bits(viewer, operand_of(viewer, predicate, i), depth - 1));
    return uniform;
}

static bool is_transparent(const Viewer *viewer, LLVMValueRef value) {
    if (is_predicate_cast(value))
        return uniform_bits(viewer, value, MAX_PREDICATE_DEPTH) > 0 &&
               uniform_bits(viewer, LLVMGetOperand(value, 0), MAX_PREDICATE_DEPTH) > 0;
    const Type from = LLVMIsABitCastInst(value) ? type_of(LLVMGetOperand(value, 0)) : (Type){0};
    return from.lanes && from.bits >= 8 && type_of(value).bits >= 8 &&
           !type_holds_floats(LLVMTypeOf(LLVMGetOperand(value, 0)));
}

static LLVMValueRef without_casts(const Viewer *viewer, LLVMValueRef value) {
    while (is_transparent(viewer, value))
        value = LLVMGetOperand(value, 0);
    return value;
}

static uint32_t count_uses(const Viewer *viewer, LLVMValueRef value, uint32_t count) {
    for (LLVMUseRef use = LLVMGetFirstUse(value); use && count < MAX_COUNTED_USES;
         use = LLVMGetNextUse(use))
        count = is_transparent(viewer, LLVMGetUser(use))
                    ? count_uses(viewer, LLVMGetUser(use), count)
                    : count + 1;
    return count;
}

// ---- Instructions

static bool find_opcode(const Viewer *viewer, const Record *record, FoldryView *view) {
    guint index = 0;
    if (!g_ptr_array_find((GPtrArray *)viewer->records, record, &index))
        return false;
    view->opcode = FOLDRY_OP_MACHINE + index;
    return true;
}

static void view_call(const Viewer *viewer, LLVMValueRef call, const Record *record,
                      FoldryView *view) {
    if (!find_opcode(viewer, record, view))
        return;
    for (uint8_t i = 0; i < record->signature.arity; i++) {
        LLVMValueRef operand = operand_of(viewer, call, i);
        view->operands[i] =
            (FoldryValue)(record_takes_scalar(record, i) ? scalar_as_lanes(viewer, record, operand)
                                                         : without_casts(viewer, operand));
    }
}

// On narrow lanes LLVM's instruction has less poison than the intrinsic. The difference is gone
// once the value is cast to words, or selects between words; but not if it is itself a select.
static bool may_stand_for_intrinsic(const Viewer *viewer, LLVMValueRef value, Op op) {
    return viewer->t.bits == WORD_BITS ||
           (value != viewer->root && op != OP_SELECT && type_of(viewer->root).bits != 1);
}

static void view_plain(const Viewer *viewer, LLVMValueRef value, FoldryView *view) {
    Decoded decoded;
    if (!decode_instruction(value, &decoded) || type_of(value).lanes != viewer->t.lanes ||
        !may_stand_for_intrinsic(viewer, value, decoded.op))
        return;
    const uint8_t arity = OPS[decoded.op].arity;
    const Type operand = type_of(decoded.operands[arity - 1]);
    for (guint i = 0; i < viewer->records->len; i++) {
        const Record *record = viewer->records->pdata[i];
        const Op op = record ? record_plain_op(record) : OP_NONE;
        if (op == OP_NONE || (op != decoded.op && op != OPS[decoded.op].swapped) ||
            !record->has_words || !record_exists_at(record, viewer->t) ||
            !type_equal(type_instantiate(record->signature.operands[arity - 1], viewer->t),
                        operand))
            continue;
        view->opcode = FOLDRY_OP_MACHINE + i;
        for (uint8_t k = 0; k < arity; k++)
            view->operands[k] =
                (FoldryValue)without_casts(viewer, decoded.operands[op == decoded.op ? k : 1 - k]);
    }
}

static uint32_t lane_bits_of(const Viewer *viewer, LLVMValueRef value) {
    const Type type = type_of(value);
    if (type.lanes == 0)
        return type.bits == WORD_BITS ? viewer->t.bits : 0;
    if (type.bits == 1)
        return uniform_bits(viewer, value, MAX_PREDICATE_DEPTH) >= viewer->t.bits;
    const uint32_t bits = size_of(type) / viewer->t.lanes;
    return bits <= WORD_BITS && !type_holds_floats(LLVMTypeOf(value)) ? bits : 0;
}

void view_intrinsic(const Viewer *viewer, LLVMValueRef value, FoldryView *view) {
    const uint32_t bits = lane_bits_of(viewer, value);
    if (bits == 0)
        return;
    view->type = (FoldryType){(uint16_t)bits, viewer->t.lanes};
    if (LLVMIsUndef(value)) {
        view->opcode = FOLDRY_OP_UNDEF;
    } else if (value != viewer->root && intrinsics_constant_at(value, bits, &view->constant)) {
        view->opcode = FOLDRY_OP_CONSTANT;
    } else if (viewer_reaches(viewer, value)) {
        const Performer *performer = performer_of(value, viewer->t.bits);
        if (performer && type_equal(performer->t, viewer->t))
            view_call(viewer, value, performer->record, view);
        else
            view_plain(viewer, value, view);
        view->use_count = count_uses(viewer, value, 0);
    }
}
