#include "llvm/import/captures.h"

#include "llvm/access.h"
#include "llvm/import/callees.h"

typedef struct {
    unsigned components; // that this use itself gives away, other than by the result
    bool passes_on;      // whether the user may be based on the pointer
} Effect;

static Effect effect_of_call(Importer *importer, LLVMUseRef use) {
    LLVMValueRef call = LLVMGetUser(use);
    const unsigned count = LLVMGetNumArgOperands(call);
    unsigned position = 0;
    while (use != LLVMGetOperandUse(call, position))
        position++;
    if (position + 1 == (unsigned)LLVMGetNumOperands(call))
        return (Effect){0};
    if (position >= count)
        return (Effect){
            g_str_equal(function_name(LLVMGetCalledValue(call)), "llvm.assume") ? 0 : CAPTURE_ALL,
            false};
    const Uses uses =
        position < MAX_ARGUMENTS ? callee_for(importer, call)->conduct.uses[position] : ALL_USES;
    // What a callee gives back may be a copy that nothing here can follow.
    return (Effect){(uses | uses >> CAPTURE_ELSEWHERE) & CAPTURE_ALL, false};
}

static Effect effect_of(Importer *importer, LLVMValueRef pointer, LLVMUseRef use) {
    LLVMValueRef user = LLVMGetUser(use);
    LLVMValueRef used = LLVMGetUsedValue(use);
    Access access;
    if (passes_pointer_on(user) || LLVMIsAPHINode(user) || LLVMIsASelectInst(user) ||
        LLVMIsAFreezeInst(user))
        return (Effect){0, true};
    if (LLVMIsACallInst(user))
        return effect_of_call(importer, use);
    if (access_decode(user, &access) && access.value != used)
        return (Effect){access_is_simple(&access) ? 0 : CAPTURE_ADDRESS, false};
    if (!LLVMIsAICmpInst(user))
        return (Effect){CAPTURE_ALL, false};
    const LLVMIntPredicate predicate = LLVMGetICmpPredicate(user);
    LLVMValueRef other = LLVMGetOperand(user, LLVMGetOperand(user, 0) == used);
    const bool tests_null = used == pointer && LLVMIsAConstantPointerNull(other) &&
                            (predicate == LLVMIntEQ || predicate == LLVMIntNE);
    return (Effect){tests_null ? CAPTURE_NULLNESS : CAPTURE_ADDRESS, false};
}

static Uses find_captures(Importer *importer, LLVMValueRef pointer) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) based = g_ptr_array_new();
    g_ptr_array_add(based, pointer);
    unsigned captures = 0;
    for (guint i = 0; i < based->len; i++) {
        for (LLVMUseRef use = LLVMGetFirstUse(based->pdata[i]); use; use = LLVMGetNextUse(use)) {
            LLVMValueRef user = LLVMGetUser(use);
            const Effect effect =
                LLVMIsAReturnInst(user) ? (Effect){0} : effect_of(importer, pointer, use);
            captures |= LLVMIsAReturnInst(user)
                            ? CAPTURE_ALL
                            : effect.components | effect.components << CAPTURE_ELSEWHERE;
            if (effect.passes_on && g_hash_table_add(seen, user))
                g_ptr_array_add(based, user);
        }
    }
    return (Uses)captures;
}

Uses captures_of(Importer *importer, LLVMValueRef pointer) {
    GHashTable **known = &importer->interface->calls.captures;
    if (!*known)
        *known = g_hash_table_new(NULL, NULL);
    if (!g_hash_table_contains(*known, pointer))
        g_hash_table_insert(*known, pointer, GUINT_TO_POINTER(find_captures(importer, pointer)));
    return (Uses)GPOINTER_TO_UINT(g_hash_table_lookup(*known, pointer));
}
