#include "llvm/import/conduct.h"

#include "llvm/import.h"
#include "llvm/import/linkage.h"

LLVMValueRef callee_of(LLVMValueRef call) {
    LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(call));
    return callee && LLVMGetCalledFunctionType(call) == LLVMGlobalGetValueType(callee) ? callee
                                                                                       : NULL;
}

static void declaration_free(gpointer declaration) {
    if (declaration)
        LLVMDisposeModule(LLVMGetGlobalParent(declaration));
}

static LLVMValueRef library_of(Interface *interface, LLVMValueRef callee) {
    GHashTable **known = &interface->calls.library;
    if (!*known)
        *known = g_hash_table_new_full(NULL, NULL, NULL, declaration_free);
    if (!g_hash_table_contains(*known, callee))
        g_hash_table_insert(*known, callee, library_declaration(callee));
    return g_hash_table_lookup(*known, callee);
}

// The function that the source calls is taken to be refined by its new body, which is a pair of its
// own. So what the attributes of that body promise holds of the old one too.
static LLVMValueRef new_definition(const Interface *interface, LLVMValueRef callee) {
    Function *target = interface->functions[SIDE_TARGET];
    LLVMValueRef definition =
        target ? LLVMGetNamedFunction(LLVMGetGlobalParent(target), function_name(callee)) : NULL;
    return definition && definition != callee && function_is_exact(callee) &&
                   function_is_exact(definition) && functions_have_same_type(callee, definition)
               ? definition
               : NULL;
}

bool opts_out_of(Function *function, Function *builtin) {
    g_autofree char *by_name = g_strconcat("no-builtin-", function_name(builtin), NULL);
    return attribute_at(function, FUNCTION_INDEX, "no-builtins") ||
           attribute_at(function, FUNCTION_INDEX, by_name);
}

Holders holders_of(Importer *importer, Side side, LLVMValueRef call, LLVMValueRef callee) {
    Holders holders = {call, callee, NULL, NULL};
    if (!callee)
        return holders;
    if (LLVMIsDeclaration(callee) && !LLVMGetIntrinsicID(callee) &&
        !attribute_at(callee, FUNCTION_INDEX, "nobuiltin") && !opts_out_of(callee, callee))
        holders.library = library_of(importer->interface, callee);
    if (side == SIDE_SOURCE)
        holders.definition = new_definition(importer->interface, callee);
    return holders;
}

LLVMAttributeRef held_attribute(const Holders *holders, LLVMAttributeIndex index,
                                const char *name) {
    const LLVMValueRef each[] = {holders->call, holders->callee, holders->library,
                                 holders->definition};
    LLVMAttributeRef found = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(each) && !found; i++)
        found = each[i] ? attribute_at(each[i], index, name) : NULL;
    return found;
}

Deeds deeds_stated(LLVMValueRef holder) {
    static const struct {
        const char *attribute;
        Deeds forbidden;
    } LIMITS[] = {{"nofree", DEED_FREES},
                  {"nosync", DEED_SYNCHRONIZES},
                  {"norecurse", DEED_RECURSES},
                  {"nocallback", DEED_CALLS_BACK},
                  {"nodivergencesource", DEED_DIVERGES},
                  {"mustprogress", DEED_STALLS},
                  {"nounwind", DEED_UNWINDS},
                  {"willreturn", DEED_HANGS},
                  {"noreturn", DEED_RETURNS}};
    LLVMAttributeRef memory = holder ? attribute_at(holder, FUNCTION_INDEX, "memory") : NULL;
    Deeds deeds = ALL_DEEDS;
    if (memory)
        deeds &= ~(Deeds)DEED_ACCESSES | (Deeds)LLVMGetEnumAttributeValue(memory);
    for (size_t i = 0; holder && i < G_N_ELEMENTS(LIMITS); i++)
        if (attribute_at(holder, FUNCTION_INDEX, LIMITS[i].attribute))
            deeds &= ~LIMITS[i].forbidden;
    return deeds;
}

Uses uses_stated(LLVMValueRef holder, LLVMAttributeIndex index) {
    static const struct {
        const char *attribute;
        unsigned forbidden;
    } LIMITS[] = {{"readnone", USE_READS | USE_WRITES},
                  {"readonly", USE_WRITES},
                  {"writeonly", USE_READS},
                  {"nofree", USE_FREES}};
    LLVMAttributeRef captures = holder ? attribute_at(holder, index, "captures") : NULL;
    unsigned uses = ALL_USES;
    if (captures)
        uses &= ~(unsigned)USE_CAPTURES | (unsigned)LLVMGetEnumAttributeValue(captures);
    for (size_t i = 0; holder && i < G_N_ELEMENTS(LIMITS); i++)
        if (attribute_at(holder, index, LIMITS[i].attribute))
            uses &= ~LIMITS[i].forbidden;
    return (Uses)uses;
}

Deeds deeds_implied(Deeds deeds, bool is_convergent) {
    if (!(deeds & DEED_WRITES))
        deeds &= ~(Deeds)DEED_FREES;
    if (!(deeds & DEED_ACCESSES) && !is_convergent)
        deeds &= ~(Deeds)DEED_SYNCHRONIZES;
    return deeds & DEED_HANGS ? deeds : deeds & ~(Deeds)DEED_STALLS;
}

static bool may_call(Function *caller, const char *name, GHashTable *seen) {
    if (g_str_equal(function_name(caller), name))
        return true;
    if (!g_hash_table_add(seen, caller))
        return false;
    for (LLVMValueRef at = function_next_instruction(caller, NULL); at;
         at = function_next_instruction(caller, at))
        if (LLVMIsACallInst(at) || LLVMIsAInvokeInst(at))
            if (callee_of(at) && may_call(callee_of(at), name, seen))
                return true;
    return false;
}

// That a recursion ends, or that there is none, may not rest on itself.
static Deeds deeds_of_definition(const Importer *importer, LLVMValueRef definition) {
    const Deeds circular = DEED_HANGS | DEED_STALLS | DEED_RECURSES;
    const Deeds deeds = deeds_stated(definition);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    return ~deeds & circular && may_call(definition, function_name(importer->function), seen)
               ? deeds | circular
               : deeds;
}

static Deeds deeds_of(const Importer *importer, const Holders *holders, LLVMValueRef call) {
    LLVMValueRef assembly = LLVMIsAInlineAsm(LLVMGetCalledValue(call));
    Deeds deeds = deeds_stated(holders->call) & deeds_stated(holders->callee) &
                  deeds_stated(holders->library) &
                  deeds_of_definition(importer, holders->definition);
    if (assembly && !LLVMGetInlineAsmCanUnwind(assembly))
        deeds &= ~(Deeds)DEED_UNWINDS;
    if (assembly && LLVMGetInlineAsmHasSideEffects(assembly))
        deeds |= deeds_in(MEMORY_INACCESSIBLE, MAY_ACCESS);
    if (!(deeds & DEED_CALLS_BACK) && holders->callee && LLVMIsDeclaration(holders->callee))
        deeds &= ~(Deeds)DEED_RECURSES;
    if (held_attribute(holders, FUNCTION_INDEX, "speculatable"))
        deeds &= ~(Deeds)(DEED_WRITES | DEED_HANGS | DEED_UNWINDS);
    return deeds_implied(deeds, held_attribute(holders, FUNCTION_INDEX, "convergent"));
}

static bool is_pointer_type(LLVMTypeRef type) {
    return LLVMGetTypeKind(type_of_lane(type)) == LLVMPointerTypeKind;
}

static Uses uses_of(const Holders *holders, LLVMValueRef call, Deeds deeds, unsigned index) {
    if (!is_pointer_type(LLVMTypeOf(LLVMGetOperand(call, index - 1))) ||
        held_attribute(holders, index, "byval"))
        return 0;
    unsigned possible = USE_CAPTURES | uses_for(deeds & deeds_in(MEMORY_ARGUMENT, MAY_ACCESS)) |
                        (deeds & DEED_FREES ? USE_FREES : 0);
    // A pointer gets out by a result, a write, an exception or by not returning.
    if (LLVMGetTypeKind(LLVMTypeOf(call)) == LLVMVoidTypeKind)
        possible &= deeds & (DEED_WRITES | DEED_UNWINDS | DEED_HANGS) ? ~(unsigned)CAPTURE_ALL
                                                                      : ~(unsigned)USE_CAPTURES;
    return (Uses)(possible & uses_stated(holders->call, index) &
                  uses_stated(holders->callee, index) & uses_stated(holders->library, index) &
                  uses_stated(holders->definition, index));
}

Conduct conduct_of(Importer *importer, const Holders *holders, LLVMValueRef call) {
    Conduct conduct = {.deeds = deeds_of(importer, holders, call)};
    const unsigned count = LLVMGetNumArgOperands(call);
    if (count > MAX_ARGUMENTS)
        refuse(importer, "a call with more than %d arguments", MAX_ARGUMENTS);
    Uses all = 0;
    for (unsigned i = 0; i < MIN(count, MAX_ARGUMENTS); i++) {
        all |= conduct.uses[i] = uses_of(holders, call, conduct.deeds, i + 1);
        if (held_attribute(holders, i + 1, "returned"))
            conduct.returned = i + 1;
    }
    conduct.deeds &= ~deeds_in(MEMORY_ARGUMENT, MAY_ACCESS & ~(unsigned)(all / USE_READS));
    return conduct;
}
