#include "llvm/machine.h"

#include <string.h>

static unsigned intrinsic_named(const char *name) {
    const unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    g_assert(id != 0);
    return id;
}

static unsigned intrinsic_of(Performer performer) {
    g_autofree char *name = intrinsic_name(performer.target, performer.record, performer.t);
    return name ? intrinsic_named(name) : 0;
}

static unsigned typecast_of(const RegisterClass *registers) {
    g_autofree char *name = g_strconcat("llvm.", registers->typecast, registers->suffix, NULL);
    return intrinsic_named(name);
}

static GArray *entry_for(GHashTable *index, unsigned id) {
    if (!g_hash_table_contains(index, GUINT_TO_POINTER(id)))
        g_hash_table_insert(index, GUINT_TO_POINTER(id),
                            g_array_new(FALSE, FALSE, sizeof(Performer)));
    return g_hash_table_lookup(index, GUINT_TO_POINTER(id));
}

static gpointer make_index(gpointer data) {
    const Target *target = data;
    GHashTable *index = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < target->class_count; i++)
        if (target->classes[i].typecast)
            entry_for(index, typecast_of(&target->classes[i]));
    for (const Record *record = target->records; record < target->records + target->callees.count;
         record++) {
        for (uint32_t i = 0; i < record->types.count; i++) {
            const Performer performer = {target, record, record->types.types[i]};
            const unsigned id = intrinsic_of(performer);
            if (id)
                g_array_append_vals(entry_for(index, id), &performer, 1);
        }
    }
    return index;
}

// The list is empty for a cast of a predicate. Only the target that the intrinsic names is indexed.
static const GArray *performers_of(LLVMValueRef value) {
    static GOnce indices[MAX_TARGETS];
    LLVMValueRef callee =
        LLVMIsACallInst(value) ? LLVMIsAFunction(LLVMGetCalledValue(value)) : NULL;
    if (!callee || !LLVMGetIntrinsicID(callee) || LLVMGetNumOperandBundles(value) > 0)
        return NULL;
    const char *name = LLVMGetValueName2(callee, &(size_t){0}) + strlen("llvm.");
    for (size_t i = 0; TARGETS[i]; i++)
        if (g_str_has_prefix(name, TARGETS[i]->name))
            return g_hash_table_lookup(g_once(&indices[i], make_index, (gpointer)TARGETS[i]),
                                       GUINT_TO_POINTER(LLVMGetIntrinsicID(callee)));
    return NULL;
}

static bool has_signature(LLVMValueRef call, const Performer *performer) {
    const uint8_t arity = performer->record->signature.arity;
    bool has = LLVMGetNumArgOperands(call) == arity;
    for (uint8_t i = 0; has && i <= arity; i++) {
        Type type;
        has = type_from_llvm(LLVMTypeOf(i < arity ? LLVMGetOperand(call, i) : call), &type) &&
              type_equal(type, intrinsic_type(performer->record, performer->t, i));
    }
    return has;
}

const Performer *performer_of(LLVMValueRef call, uint32_t bits) {
    const GArray *performers = performers_of(call);
    for (guint i = 0; performers && i < performers->len; i++) {
        const Performer *performer = &g_array_index(performers, Performer, i);
        if ((bits == 0 || performer->t.bits == bits) && has_signature(call, performer))
            return performer;
    }
    return NULL;
}

bool is_predicate_cast(LLVMValueRef value) {
    const GArray *performers = performers_of(value);
    return performers && performers->len == 0;
}

LLVMValueRef build_recast(LLVMBuilderRef builder, LLVMModuleRef module, const Target *target,
                          LLVMValueRef value, LLVMTypeRef type) {
    Type wanted;
    if (LLVMTypeOf(value) == type || !type_from_llvm(type, &wanted) || wanted.bits != 1)
        return LLVMBuildBitCast(builder, value, type, "");
    const RegisterClass *registers = target_class_of(target, type_with_bits(wanted, 8));
    LLVMValueRef callee = LLVMGetIntrinsicDeclaration(module, typecast_of(registers),
                                                      (LLVMTypeRef[]){type, LLVMTypeOf(value)}, 2);
    return LLVMBuildCall2(builder, LLVMGlobalGetValueType(callee), callee, &value, 1, "");
}

LLVMValueRef build_performer(LLVMBuilderRef builder, LLVMModuleRef module, Performer performer,
                             const LLVMValueRef *operands) {
    const Record *record = performer.record;
    const uint8_t arity = record->signature.arity;
    const bool reads_floats = graph_has_trait(record->graph, record->meaning, TRAIT_READS_FLOATS);
    LLVMContextRef context = LLVMGetModuleContext(module);
    LLVMTypeRef types[1 + MAX_OPERANDS] = {
        type_to_llvm(context, intrinsic_type(record, performer.t, arity))};
    LLVMValueRef arguments[MAX_OPERANDS];
    for (uint8_t i = 0; i < arity; i++) {
        const Type type = intrinsic_type(record, performer.t, i);
        types[1 + i] = type_to_llvm(context, reads_floats ? type_as_float(type) : type);
        arguments[i] = build_recast(builder, module, performer.target, operands[i], types[1 + i]);
    }
    // An accumulator has the result's type, which the name gives only once.
    if (arity > 2 && types[1] == types[0])
        types[1] = types[2];
    LLVMValueRef callee =
        LLVMGetIntrinsicDeclaration(module, intrinsic_of(performer), types, record->overloads);
    return LLVMBuildCall2(builder, LLVMGlobalGetValueType(callee), callee, arguments, arity, "");
}
