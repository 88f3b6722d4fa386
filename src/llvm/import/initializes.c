// The ranges are cut into pieces that each access meets wholly or not at all. For each piece, the
// blocks are searched from the entry up to the writes of it.
#include "llvm/import/initializes.h"

#include "llvm/access.h"
#include "llvm/import/importer.h"

// What an instruction does with the bytes at some offsets from the parameter.
typedef struct {
    LLVMValueRef instruction;
    ByteRange range;
    bool initializes; // else it may read them, or let the pointer escape
} Touch;

static const ByteRange EVERYWHERE = {INT64_MIN, INT64_MAX};

typedef struct {
    LLVMValueRef pointer;
    int64_t offset;
    bool is_fixed; // whether the offset is known
} Derived;

static void add_touch(GArray *touches, LLVMValueRef instruction, Derived at, ByteRange range,
                      bool initializes) {
    const bool is_known = at.is_fixed &&
                          !__builtin_add_overflow(range.start, at.offset, &range.start) &&
                          !__builtin_add_overflow(range.end, at.offset, &range.end);
    if (is_known || !initializes)
        g_array_append_vals(touches,
                            &(Touch){instruction, is_known ? range : EVERYWHERE, initializes}, 1);
}

static bool is_use_of(LLVMUseRef use, unsigned operand) {
    return use == LLVMGetOperandUse(LLVMGetUser(use), operand);
}

static void add_call(GArray *touches, LLVMUseRef use, Derived at) {
    LLVMValueRef call = LLVMGetUser(use);
    LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(call));
    uint64_t size = 0;
    if (g_str_has_prefix(intrinsic_called(call), "mem") && LLVMGetNumArgOperands(call) == 4 &&
        LLVMIsNull(LLVMGetOperand(call, 3))) {
        at.is_fixed &= constant_splat(LLVMGetOperand(call, 2), &size) && size <= INT64_MAX;
        add_touch(touches, call, at, (ByteRange){0, (int64_t)size}, is_use_of(use, 0));
        return;
    }
    // The callee may read all but what it initializes.
    ByteRange rest = EVERYWHERE;
    for (unsigned i = 0; callee && at.is_fixed && i < LLVMGetNumArgOperands(call); i++) {
        if (!is_use_of(use, i) || attribute_at(call, i + 1, "byval") ||
            (!is_uncaptured_at(call, i + 1) && !is_uncaptured_at(callee, i + 1)))
            continue;
        g_autoptr(GArray) ranges =
            initialized_ranges(attribute_at(call, i + 1, "initializes") ? call : callee, i + 1);
        for (guint k = 0; k < ranges->len; k++) {
            const ByteRange range = g_array_index(ranges, ByteRange, k);
            add_touch(touches, call, at, range, true);
            add_touch(touches, call, at, (ByteRange){MAX(rest.start, INT64_MIN / 2), range.start},
                      false);
            rest = (ByteRange){range.end, INT64_MAX / 2};
        }
        if (attribute_at(call, i + 1, "writeonly") || attribute_at(callee, i + 1, "writeonly"))
            return;
    }
    add_touch(touches, call, at, rest, false);
}

static Derived moved_by(LLVMValueRef gep, Derived from) {
    g_autoptr(GArray) steps = gep_steps(gep, layout_around(gep));
    Derived to = {gep, from.offset, from.is_fixed && steps};
    for (guint i = 0; to.is_fixed && i < steps->len; i++) {
        const GepStep step = g_array_index(steps, GepStep, i);
        const bool is_constant = step.index && LLVMIsAConstantInt(step.index) &&
                                 LLVMGetIntTypeWidth(LLVMTypeOf(step.index)) <= 64;
        int64_t distance = 0;
        to.is_fixed =
            (!step.index || is_constant) &&
            !__builtin_mul_overflow(is_constant ? LLVMConstIntGetSExtValue(step.index) : 1,
                                    (int64_t)step.scale, &distance) &&
            !__builtin_add_overflow(to.offset, distance, &to.offset) &&
            to.offset == (int32_t)to.offset;
    }
    return to;
}

static GArray *touches_of(LLVMValueRef parameter) {
    GArray *touches = g_array_new(FALSE, FALSE, sizeof(Touch));
    g_autoptr(GArray) pointers = g_array_new(FALSE, FALSE, sizeof(Derived));
    g_array_append_vals(pointers, &(Derived){parameter, 0, true}, 1);
    for (guint i = 0; i < pointers->len; i++) {
        const Derived at = g_array_index(pointers, Derived, i);
        for (LLVMUseRef use = LLVMGetFirstUse(at.pointer); use; use = LLVMGetNextUse(use)) {
            LLVMValueRef user = LLVMGetUser(use);
            Access access;
            uint64_t size = 0;
            if (is_gep(user))
                g_array_append_vals(pointers, (Derived[]){moved_by(user, at)}, 1);
            else if (access_decode(user, &access) && !access.mask && access_is_simple(&access) &&
                     access.value != at.pointer &&
                     type_size_in(layout_around(user), access.type, &size))
                add_touch(
                    touches, user, at,
                    (ByteRange){0, (int64_t)LLVMStoreSizeOfType(layout_around(user), access.type)},
                    access.writes);
            else if (LLVMIsACallInst(user))
                add_call(touches, use, at);
            else if (!LLVMIsAICmpInst(user))
                add_touch(touches, user, at, EVERYWHERE, false);
        }
    }
    return touches;
}

// The instructions that touch the byte at `piece->start`, to whether they only initialize it. The
// piece is cut short where that changes.
static GHashTable *touches_at(const GArray *touches, ByteRange *piece) {
    GHashTable *found = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < touches->len; i++) {
        const Touch *touch = &g_array_index(touches, Touch, i);
        if (touch->range.end <= piece->start)
            continue;
        const bool meets = touch->range.start <= piece->start;
        piece->end = MIN(piece->end, meets ? touch->range.end : touch->range.start);
        if (meets && (!touch->initializes || !g_hash_table_contains(found, touch->instruction)))
            g_hash_table_insert(found, touch->instruction, GINT_TO_POINTER(touch->initializes));
    }
    return found;
}

static bool is_written_first(LLVMValueRef function, GHashTable *touches) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) blocks = g_ptr_array_new();
    g_ptr_array_add(blocks, LLVMGetEntryBasicBlock(function));
    for (guint i = 0; i < blocks->len; i++) {
        LLVMValueRef at = LLVMGetFirstInstruction(blocks->pdata[i]);
        while (!g_hash_table_contains(touches, at) && !LLVMIsATerminatorInst(at))
            at = LLVMGetNextInstruction(at);
        if (g_hash_table_lookup(touches, at))
            continue;
        if (g_hash_table_contains(touches, at) || LLVMIsAReturnInst(at))
            return false;
        for (unsigned k = 0; k < LLVMGetNumSuccessors(at); k++)
            if (g_hash_table_add(seen, LLVMGetSuccessor(at, k)))
                g_ptr_array_add(blocks, LLVMGetSuccessor(at, k));
    }
    return true;
}

bool parameter_is_initialized(LLVMValueRef function, unsigned position) {
    g_autoptr(GArray) ranges = initialized_ranges(function, position + 1);
    g_autoptr(GArray) touches = touches_of(LLVMGetParam(function, position));
    for (guint i = 0; i < ranges->len; i++) {
        const ByteRange range = g_array_index(ranges, ByteRange, i);
        for (ByteRange piece = range; piece.start < range.end;
             piece = (ByteRange){piece.end, range.end}) {
            g_autoptr(GHashTable) found = touches_at(touches, &piece);
            if (!is_written_first(function, found))
                return false;
        }
    }
    return true;
}
