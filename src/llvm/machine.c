#include "llvm/machine.h"

#include "llvm/buildable.h"

#include <llvm-c/Analysis.h>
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

// The types of the result and then of the arguments, and of those the ones that its name gives.
typedef struct {
    Type types[1 + MAX_INTRINSIC_ARGUMENTS];
    Type overloaded[1 + MAX_INTRINSIC_ARGUMENTS];
    uint32_t arity;
    uint32_t immediates; // a bit for each argument that is a constant
} Prototype;

static uint32_t part_count(Performer performer, uint32_t position) {
    return intrinsic_part_count(performer.target, performer.record, performer.t, position);
}

static Type type_at(Performer performer, uint32_t position) {
    return type_scaled_like(intrinsic_type(performer.record, performer.t, position), performer.t);
}

static Prototype prototype_of(Performer performer) {
    const Record *record = performer.record;
    const bool reads_floats = graph_has_trait(record->graph, record->meaning, TRAIT_READS_FLOATS);
    Prototype prototype = {.types = {type_at(performer, record->signature.arity)}};
    for (uint8_t i = 0; i < record->signature.arity; i++) {
        Type type = type_at(performer, i);
        const uint32_t parts = part_count(performer, i);
        type.lanes = (uint16_t)(type.lanes / parts);
        if (reads_floats && (type.bits == 16 || type.bits == 32 || type.bits == 64))
            type = type_as_float(type);
        prototype.immediates |= (uint32_t)record_takes_scalar(record, i) << prototype.arity;
        for (uint32_t k = 0; k < parts; k++)
            prototype.types[++prototype.arity] = type;
    }
    memcpy(prototype.overloaded, prototype.types, sizeof prototype.overloaded);
    // An accumulator has the result's type, which the name gives only once.
    if (prototype.arity > 2 && type_equal(prototype.types[1], prototype.types[0]))
        prototype.overloaded[1] = prototype.types[2];
    prototype.overloaded[0] = prototype.types[record->first_overload];
    return prototype;
}

static bool holds(LLVMValueRef value, uint32_t parts, Type whole) {
    Type type;
    return type_or_scalable_from_llvm(LLVMTypeOf(value), &type) &&
           type_equal(type_scaled_like(type_vector(type.lanes * parts, type.bits), type), whole);
}

static bool has_signature(LLVMValueRef call, Performer performer) {
    const uint8_t arity = performer.record->signature.arity;
    unsigned argument = 0;
    bool has = holds(call, 1, type_at(performer, arity));
    for (uint8_t i = 0; has && i < arity; i++) {
        const uint32_t parts = part_count(performer, i);
        for (uint32_t k = 0; has && k < parts; k++, argument++)
            has = argument < LLVMGetNumArgOperands(call) &&
                  holds(LLVMGetOperand(call, argument), parts, type_at(performer, i));
    }
    return has && argument == LLVMGetNumArgOperands(call);
}

static const Performer *find_performer(LLVMValueRef call, uint32_t bits) {
    const GArray *performers = performers_of(call);
    for (guint i = 0; performers && i < performers->len; i++) {
        const Performer *performer = &g_array_index(performers, Performer, i);
        if ((bits == 0 || performer->t.bits == bits) && has_signature(call, *performer))
            return performer;
    }
    return NULL;
}

const Performer *performer_of(LLVMValueRef call, uint32_t bits) {
    const Performer *performer = find_performer(call, bits);
    return performer && LLVMGetNumArgOperands(call) == performer->record->signature.arity
               ? performer
               : NULL;
}

const Performer *performer_in_parts(LLVMValueRef call, uint32_t bits) {
    return find_performer(call, bits);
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

static LLVMValueRef build_part(LLVMBuilderRef builder, LLVMValueRef whole, uint32_t index,
                               uint32_t lanes) {
    LLVMTypeRef type = LLVMTypeOf(whole);
    LLVMValueRef mask[MAX_LANES];
    for (uint32_t lane = 0; lane < lanes; lane++)
        mask[lane] = build_constant(LLVMGetTypeContext(type), type_int(WORD_BITS),
                                    (Bits)index * lanes + lane);
    return LLVMBuildShuffleVector(builder, whole, LLVMGetPoison(type), LLVMConstVector(mask, lanes),
                                  "");
}

LLVMValueRef build_performer(LLVMBuilderRef builder, LLVMModuleRef module, Performer performer,
                             const LLVMValueRef *operands) {
    LLVMContextRef context = LLVMGetModuleContext(module);
    const Prototype prototype = prototype_of(performer);
    LLVMTypeRef overloaded[1 + MAX_INTRINSIC_ARGUMENTS];
    for (uint32_t i = 0; i < performer.record->overloads; i++)
        overloaded[i] = type_to_llvm(context, prototype.overloaded[i]);
    LLVMValueRef arguments[MAX_INTRINSIC_ARGUMENTS];
    for (uint32_t i = 0, at = 0; i < performer.record->signature.arity; i++) {
        const uint32_t parts = part_count(performer, i);
        for (uint32_t k = 0; k < parts; k++, at++) {
            const Type type = prototype.types[1 + at];
            const uint32_t place = intrinsic_part_place(performer.record, i, k);
            arguments[at] = build_recast(
                builder, module, performer.target,
                parts > 1 ? build_part(builder, operands[i], place, type.lanes) : operands[i],
                type_to_llvm(context, type));
        }
    }
    LLVMValueRef callee = LLVMGetIntrinsicDeclaration(module, intrinsic_of(performer), overloaded,
                                                      performer.record->overloads);
    return LLVMBuildCall2(builder, LLVMGlobalGetValueType(callee), callee, arguments,
                          prototype.arity, "");
}

// ---- Records that are not our own

static char *mangled_name(const char *stem, const Type *types, uint32_t count) {
    GString *name = g_string_new(stem);
    for (const Type *type = types; type < types + count; type++) {
        g_string_append(name, type_is_scalable(*type) ? ".nx" : ".");
        if (type->lanes)
            g_string_append_printf(name, "v%u", type->lanes);
        g_string_append_printf(name, "%c%u", type->kind == TYPE_FLOAT ? 'f' : 'i', type->bits);
    }
    return g_string_free(name, FALSE);
}

// LLVM checks a declaration only where it is called, and builds a wrong one without a word.
static char *verify_call(const char *name, const Prototype *prototype) {
    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef module = LLVMModuleCreateWithNameInContext("", context);
    LLVMTypeRef types[1 + MAX_INTRINSIC_ARGUMENTS];
    for (uint32_t i = 0; i <= prototype->arity; i++)
        types[i] = type_to_llvm(context, prototype->types[i]);
    LLVMTypeRef type = LLVMFunctionType(types[0], types + 1, prototype->arity, false);
    LLVMValueRef caller = LLVMAddFunction(module, "caller", type);
    LLVMValueRef arguments[MAX_INTRINSIC_ARGUMENTS];
    for (uint32_t i = 0; i < prototype->arity; i++)
        arguments[i] =
            prototype->immediates >> i & 1 ? LLVMConstNull(types[1 + i]) : LLVMGetParam(caller, i);
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, caller, ""));
    LLVMBuildRet(builder, LLVMBuildCall2(builder, type, LLVMAddFunction(module, name, type),
                                         arguments, prototype->arity, ""));
    char *message = NULL;
    LLVMVerifyModule(module, LLVMReturnStatusAction, &message);
    g_autofree char *complaint = take_message(message);
    g_autofree char *written = take_message(LLVMPrintTypeToString(type));
    LLVMDisposeBuilder(builder);
    LLVMContextDispose(context);
    return *complaint ? g_strdup_printf("@%s is no function of type %s: %.*s", name, written,
                                        (int)strcspn(complaint, "\n"), complaint)
                      : NULL;
}

char *intrinsic_mismatch(const Target *target, const Record *record, Type t) {
    g_autofree char *stem = intrinsic_name(target, record, t);
    if (!stem)
        return NULL;
    const unsigned id = LLVMLookupIntrinsicID(stem, strlen(stem));
    if (!id || !g_str_equal(LLVMIntrinsicGetName(id, &(size_t){0}), stem))
        return g_strdup_printf("LLVM has no intrinsic @%s%s", stem,
                               id ? "; write '.*' for each overloaded type" : "");
    const Prototype prototype = prototype_of((Performer){target, record, t});
    if (record->overloads > prototype.arity + 1)
        return g_strdup_printf("@%s cannot have so many overloaded types", stem);
    g_autofree char *name = mangled_name(stem, prototype.overloaded, record->overloads);
    return verify_call(name, &prototype);
}
