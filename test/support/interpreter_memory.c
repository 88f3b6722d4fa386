// Objects and their bytes. An object is no more aligned than it has to be.
#include "support/interpreter.h"

#include <llvm-c/Target.h>

static uint64_t size_of(const Run *run, LLVMTypeRef type) {
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInstructionParent(run->at));
    return LLVMABISizeOfType(LLVMGetModuleDataLayout(LLVMGetGlobalParent(function)), type);
}

// ---- Locals

static void begin_life(Run *run, Allocation *local) {
    local->is_dead = false;
    for (uint64_t i = 0; i < local->size; i++)
        local->bytes[i] = (Byte){.datum = run_choose(run, CHAR_BIT)};
}

static bool has_lifetime_start(LLVMValueRef alloca) {
    size_t length = 0;
    for (LLVMUseRef use = LLVMGetFirstUse(alloca); use; use = LLVMGetNextUse(use))
        if (LLVMIsACallInst(LLVMGetUser(use)) &&
            g_str_has_prefix(LLVMGetValueName2(LLVMGetCalledValue(LLVMGetUser(use)), &length),
                             "llvm.lifetime.start"))
            return true;
    return false;
}

Datum run_alloca(Run *run) {
    const uint64_t size = size_of(run, LLVMGetAllocatedType(run->at)) * run_operand(run, 0).bits;
    if (run->object_count == MAX_OBJECTS || size > MAX_OBJECT_SIZE)
        return run_stop(run, RUN_IS_UNCLEAR);
    Allocation *local = &run->objects[run->object_count];
    *local = (Allocation){
        .size = size, .alignment = LLVMGetAlignment(run->at), .is_local = true, .is_dead = true};
    if (!has_lifetime_start(run->at))
        begin_life(run, local);
    return (Datum){.object = run->object_count++};
}

void run_lifetime(Run *run, bool ends) {
    const Datum pointer = run_operand(run, 0);
    if (pointer.is_poison)
        return;
    if (LLVMIsTailCall(run->at))
        run_stop(run, RUN_IS_UNCLEAR);
    else if (ends)
        run->objects[pointer.object].is_dead = true;
    else
        begin_life(run, &run->objects[pointer.object]);
}

// ---- Accesses

Datum run_gep(Run *run) {
    if (LLVMGetNumOperands(run->at) != 2)
        return run_stop(run, RUN_IS_UNCLEAR);
    Datum pointer = run_operand(run, 0);
    const Datum index = run_operand(run, 1);
    const uint64_t size = run->objects[pointer.object].size;
    const bool was_inside = pointer.bits <= size;
    int64_t step = 0;
    const bool wraps =
        __builtin_mul_overflow(as_signed(index.bits, width_of(LLVMGetOperand(run->at, 1))),
                               size_of(run, LLVMGetGEPSourceElementType(run->at)), &step);
    pointer.bits += (uint64_t)step;
    const bool strays = index.bits != 0 && (wraps || !was_inside || pointer.bits > size);
    return index.is_poison || (strays && LLVMIsInBounds(run->at)) ? POISON : pointer;
}

// A specimen has two tags, which set their accesses apart.
static uint8_t tag_bit(Run *run) {
    LLVMValueRef tag =
        LLVMGetMetadata(run->at, LLVMGetMDKindIDInContext(LLVMGetValueContext(run->at), "tbaa", 4));
    if (!tag)
        return 0;
    const bool is_second = run->tags[0] && run->tags[0] != tag;
    run->tags[is_second] = tag;
    return is_second ? 2 : 1;
}

// NULL if the access is undefined. A dead local may be read, and gives poison.
static Byte *reach(Run *run, Datum pointer, uint64_t size, bool writes) {
    Allocation *object = &run->objects[pointer.object];
    const bool is_tail = LLVMIsACallInst(run->at) && LLVMIsTailCall(run->at);
    const uint8_t tag = tag_bit(run);
    const uint64_t alignment = LLVMIsACallInst(run->at) ? 1 : LLVMGetAlignment(run->at);
    bool is_valid = !pointer.is_poison && (pointer.bits | object->alignment) % alignment == 0 &&
                    size <= object->size && pointer.bits <= object->size - size &&
                    !(writes && object->is_dead) && !(is_tail && object->is_local);
    for (uint64_t i = pointer.bits; is_valid && i < pointer.bits + size; i++) {
        is_valid = !tag || !((writes ? object->accessed[i] : object->written[i]) & ~tag);
        object->accessed[i] |= tag;
        object->written[i] |= writes ? tag : 0;
        if (object->is_dead)
            object->bytes[i].datum = POISON;
    }
    if (!is_valid)
        run_stop(run, RUN_IS_UNDEFINED);
    return is_valid ? &object->bytes[pointer.bits] : NULL;
}

// 0 unless the value is a pointer, or a number of whole bytes.
static uint64_t byte_count(LLVMValueRef value) {
    if (LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind)
        return POINTER_SIZE;
    return width_of(value) % CHAR_BIT ? 0 : width_of(value) / CHAR_BIT;
}

void bytes_put(Byte *bytes, uint64_t size, Datum datum) {
    for (uint8_t i = 0; i < size; i++)
        bytes[i] = datum.object ? (Byte){datum, i}
                                : (Byte){.datum = {.bits = (uint8_t)(datum.bits >> CHAR_BIT * i),
                                                   .is_poison = datum.is_poison}};
}

// A pointer that is read as a number, or the other way round, is left open.
Datum run_load(Run *run) {
    const uint64_t size = byte_count(run->at);
    if (size == 0)
        return run_stop(run, RUN_IS_UNCLEAR);
    const Byte *bytes = reach(run, run_operand(run, 0), size, false);
    if (!bytes)
        return POISON;
    const bool is_pointer = width_of(run->at) == 0;
    Datum value = is_pointer ? bytes[0].datum : (Datum){0};
    bool is_punned = false;
    for (uint8_t i = 0; i < size; i++) {
        const Datum part = bytes[i].datum;
        if (part.is_poison)
            return POISON;
        is_punned |= is_pointer ? !part.object || part.object != value.object ||
                                      part.bits != value.bits || bytes[i].part != i
                                : part.object != 0;
        value.bits |= is_pointer ? 0 : part.bits << CHAR_BIT * i;
    }
    return !is_punned ? value : run->is_source ? POISON : run_stop(run, RUN_IS_UNCLEAR);
}

void run_store(Run *run) {
    const uint64_t size = byte_count(LLVMGetOperand(run->at, 0));
    if (size == 0)
        run_stop(run, RUN_IS_UNCLEAR);
    Byte *bytes = size ? reach(run, run_operand(run, 1), size, true) : NULL;
    if (bytes)
        bytes_put(bytes, size, run_operand(run, 0));
}

Datum run_peek(Run *run, bool bumps) {
    Byte *byte = reach(run, run_operand(run, 0), 1, bumps);
    if (!byte)
        return POISON;
    if (byte->datum.object)
        return run_stop(run, RUN_IS_UNCLEAR);
    const Datum old = byte->datum;
    byte->datum.bits = (uint8_t)(old.bits + bumps);
    return old;
}

static uint64_t length_of_move(Run *run) {
    const Datum length = run_operand(run, 2);
    if (length.is_poison)
        run_stop(run, RUN_IS_UNDEFINED);
    return length.is_poison ? 0 : length.bits;
}

void run_memset(Run *run) {
    const uint64_t length = length_of_move(run);
    Byte *bytes = length ? reach(run, run_operand(run, 0), length, true) : NULL;
    for (uint64_t i = 0; bytes && i < length; i++)
        bytes[i] = (Byte){.datum = run_operand(run, 1)};
}

void run_memmove(Run *run, bool may_overlap) {
    const uint64_t length = length_of_move(run);
    const Byte *from = length ? reach(run, run_operand(run, 1), length, false) : NULL;
    Byte *to = from ? reach(run, run_operand(run, 0), length, true) : NULL;
    if (!to)
        return;
    if (!may_overlap && from != to && from < to + length && to < from + length)
        run_stop(run, RUN_IS_UNDEFINED);
    memmove(to, from, length * sizeof(Byte));
}
