// Calls of unknown functions, and volatile accesses. Each is an event.
#include "llvm/import/event.h"

#include "ir/value.h"
#include "llvm/access.h"
#include "llvm/passes.h"

typedef struct {
    Importer *importer;
    LLVMValueRef instruction; // NULL for a volatile access
    LLVMValueRef callee;      // NULL for assembly too, and for a call through a pointer
    Event event;
} CallSite;

// ---- Promises

// With no call, the promise is about a parameter or the result of the function.
static void require_kept(Importer *importer, const CallSite *call, const Promise *promise) {
    const guint known = g_hash_table_size(importer->interface->inputs);
    g_autofree char *key =
        g_strdup_printf("breaks %s(%" G_GUINT64_FORMAT ") %d %d", promise->name, promise->value,
                        (int)promise->index, promise->is_callers);
    require(importer, negation(importer, call ? event_happens(&call->event, key)
                                              : shared_input(importer, key, key, TYPE_BOOL,
                                                             FLAG_NOUNDEF | FLAG_EVENT)));
    const bool is_new =
        importer->side == SIDE_TARGET && g_hash_table_size(importer->interface->inputs) > known;
    if (is_new || promise->licenses)
        doubt(importer,
              "the two differ unless the attribute %s allows it, and that is not modelled",
              promise->name);
}

void require_promise(Importer *importer, const Promise *promise) {
    require_kept(importer, NULL, promise);
}

static void require_promises(const CallSite *call) {
    Importer *importer = call->importer;
    g_autoptr(GArray) promises = g_array_new(FALSE, FALSE, sizeof(Promise));
    list_promises(importer->function, FUNCTION_INDEX, promises);
    // Only these two say the same of a function as of the calls that it makes.
    for (guint i = 0; i < promises->len; i++) {
        Promise *own = &g_array_index(promises, Promise, i);
        own->is_callers = !g_str_equal(own->name, "nofree") && !g_str_equal(own->name, "nosync");
    }
    for (LLVMAttributeIndex index = FUNCTION_INDEX;
         call->instruction && index != LLVMGetNumArgOperands(call->instruction) + 1; index++) {
        list_promises(call->instruction, index, promises);
        if (call->callee)
            list_promises(call->callee, index, promises);
    }
    for (uint32_t flag = 1; call->instruction && flag <= LLVMFastMathAll; flag <<= 1)
        if (fast_math_of(call->instruction) & flag)
            g_array_append_vals(promises,
                                &(Promise){"fast-math", flag, FUNCTION_INDEX, true, false}, 1);
    for (guint i = 0; i < promises->len; i++)
        require_kept(importer, call, &g_array_index(promises, Promise, i));
}

static bool is_marked(const CallSite *call, const char *attribute) {
    return attribute_at(call->instruction, FUNCTION_INDEX, attribute) ||
           (call->callee && attribute_at(call->callee, FUNCTION_INDEX, attribute));
}

static void leave_call(const CallSite *call) {
    Importer *importer = call->importer;
    const TermId hangs = event_happens(&call->event, "never returns");
    const TermId unwinds = event_happens(&call->event, "unwinds");
    if (is_marked(call, "willreturn") ||
        attribute_at(importer->function, FUNCTION_INDEX, "willreturn"))
        require(importer, negation(importer, hangs));
    if (is_marked(call, "nounwind") ||
        attribute_at(importer->function, FUNCTION_INDEX, "nounwind") ||
        (LLVMIsAInlineAsm(LLVMGetCalledValue(call->instruction)) &&
         !LLVMGetInlineAsmCanUnwind(LLVMGetCalledValue(call->instruction))))
        require(importer, negation(importer, unwinds));
    const TermId stops = either_of(importer, hangs, unwinds);
    if (is_marked(call, "noreturn"))
        require(importer, stops);
    stop_if(importer, stops);
}

// ---- The call

static char *key_of(LLVMValueRef instruction, const char *abi, const char *conventions) {
    GString *key = g_string_new(abi);
    g_string_append_printf(key, "; %s; %u", conventions, LLVMGetInstructionCallConv(instruction));
    for (unsigned i = 0; i <= LLVMGetNumArgOperands(instruction); i++) {
        g_autofree char *type =
            take_message(LLVMPrintTypeToString(i ? LLVMTypeOf(LLVMGetOperand(instruction, i - 1))
                                                 : LLVMGetCalledFunctionType(instruction)));
        g_string_append_printf(key, " %s", type);
    }
    return g_string_free(key, FALSE);
}

// As the callee sees it. `index` counts from 1.
static Fields argument_of(const CallSite *call, unsigned index) {
    Importer *importer = call->importer;
    if (importer->machine_arguments)
        return importer->machine_arguments[index - 1];
    const Fields value = import_fields(importer, LLVMGetOperand(call->instruction, index - 1));
    const Fields seen = use_whole(
        importer, apply_attributes(importer, call->instruction, call->callee, index, value), true);
    if (importer->made_calls)
        g_array_append_val(
            g_array_index(importer->made_calls, MadeCall, importer->made_calls->len - 1).arguments,
            seen);
    return seen;
}

static Fields import_unknown(const CallSite *call) {
    Importer *importer = call->importer;
    LLVMValueRef instruction = call->instruction;
    Fields result = fields_filled(importer, LLVMTypeOf(instruction), OP_POISON);
    if ((is_marked(call, "convergent") || is_marked(call, "noduplicate")) &&
        LLVMCountBasicBlocks(importer->function) > 1)
        refuse(importer, "a convergent or noduplicate call among branches");
    if (is_marked(call, "speculatable"))
        doubt(
            importer,
            "the two differ unless the attribute speculatable allows it, and that is not modelled");
    // The target's call has the attribute too, and arguments that refine these.
    bool gives_settled = importer->side == SIDE_SOURCE && is_marked(call, "nocreateundeforpoison");
    for (unsigned i = 1; i <= LLVMGetNumArgOperands(instruction); i++) {
        const Fields argument = argument_of(call, i);
        g_autofree char *name = g_strdup_printf("argument %u", i);
        for (uint32_t field = 0; field < argument.count; field++) {
            g_autofree char *what = field_name(name, field, argument.count);
            event_shows(&call->event, what, argument.at[field]);
            gives_settled &= is_settled(importer, argument.at[field]) ||
                             is_noundef_at(instruction, i) ||
                             (call->callee && is_noundef_at(call->callee, i));
        }
    }
    require_promises(call);
    for (uint32_t field = 0; field < result.count; field++) {
        g_autofree char *what = field_name("gives", field, result.count);
        result.at[field] =
            event_outcome(&call->event, what, graph_type(importer->graph, result.at[field]), 0);
    }
    // It may change any memory, whatever its attributes say. They are promises.
    event_exposes_memory(&call->event, !is_marked(call, "nofree") || !is_marked(call, "nosync"));
    leave_call(call);
    event_end(&call->event);
    if (importer->machine_arguments)
        return result;
    for (uint32_t field = 0; gives_settled && field < result.count; field++)
        require_settled(importer, result.at[field]);
    return apply_attributes(importer, instruction, call->callee, LLVMAttributeReturnIndex,
                            apply_fast_math(importer, instruction, result));
}

TermId import_volatile(Importer *importer, TermId pointer, TermId shown, const Type *type) {
    g_autoptr(GString) name = g_string_new(type ? "a volatile load of " : "a volatile store of ");
    type_print(name, type ? *type : graph_type(importer->graph, shown));
    const Event event = event_begin(importer, name->str, "", "");
    event_shows(&event, "the address", pointer);
    event_shows(&event, type ? "the memory" : "the value", shown);
    const TermId result = type ? event_outcome(&event, "gives", *type, 0) : NO_TERM;
    require_promises(&(CallSite){.importer = importer, .event = event});
    if (!type && attribute_at(importer->function, FUNCTION_INDEX, "willreturn"))
        require(importer, negation(importer, event_happens(&event, "never returns")));
    if (!type)
        stop_if(importer, event_happens(&event, "never returns"));
    event_end(&event);
    return result;
}

// LLVM drops some conventions that it finds to be needless, so a change is no sure fault.
static void doubt_changed_conventions(Importer *importer, const char *callee,
                                      const char *conventions) {
    const char *first = g_hash_table_lookup(importer->interface->conventions, callee);
    if (!first)
        g_hash_table_insert(importer->interface->conventions, g_strdup(callee),
                            g_strdup(conventions));
    else if (!g_str_equal(first, conventions))
        doubt(importer,
              "the two differ unless a call of %s with %s may stand for one with %s, and that is "
              "not modelled",
              callee, *conventions ? conventions : "no marks", *first ? first : "none");
}

// NULL for assembly, and for a call through a pointer.
static LLVMValueRef callee_of(LLVMValueRef call) {
    LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(call));
    return callee && LLVMGetCalledFunctionType(call) == LLVMGlobalGetValueType(callee) ? callee
                                                                                       : NULL;
}

static bool is_indirect(LLVMValueRef instruction) {
    return LLVMIsACallInst(instruction) && !callee_of(instruction) &&
           !LLVMIsAInlineAsm(LLVMGetCalledValue(instruction));
}

static char *type_called(LLVMValueRef call) {
    return take_message(LLVMPrintTypeToString(LLVMGetCalledFunctionType(call)));
}

// The types of the calls that either side makes through a pointer.
static GHashTable *indirect_types(Interface *interface) {
    if (interface->indirect_types)
        return interface->indirect_types;
    interface->indirect_types = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (Side side = 0; side < SIDE_COUNT && interface->functions[side]; side++)
        for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(interface->functions[side]); block;
             block = LLVMGetNextBasicBlock(block))
            for (LLVMValueRef at = LLVMGetFirstInstruction(block); at;
                 at = LLVMGetNextInstruction(at))
                if (is_indirect(at))
                    g_hash_table_add(interface->indirect_types, type_called(at));
    return interface->indirect_types;
}

// A direct call that may stand for one through a pointer is known by its callee's address, as that
// one is. NO_TERM for one that is known by its name.
static TermId address_called(Importer *importer, LLVMValueRef instruction) {
    LLVMValueRef called = LLVMGetCalledValue(instruction);
    g_autofree char *type = type_called(instruction);
    if (LLVMIsAInlineAsm(called) || *intrinsic_called(instruction) ||
        !g_hash_table_contains(indirect_types(importer->interface), type))
        return NO_TERM;
    if (callee_of(instruction))
        return function_address(importer, called);
    if (importer->machine_arguments && !LLVMIsAFunction(called))
        return importer->machine_arguments[LLVMGetNumArgOperands(instruction)].at[0];
    doubt(importer, "the two differ unless what is known of a function that is called through a "
                    "pointer allows it, and that is not modelled");
    const TermId pointer = import_fields(importer, called).at[0];
    if (is_refused(importer))
        return NO_TERM;
    const Value address = {importer->graph,
                           require_settled(importer, address_of(importer, pointer))};
    if (!attribute_at(importer->function, FUNCTION_INDEX, "null_pointer_is_valid"))
        require(importer, bit_not(is_zero(address)).id);
    return address.id;
}

static Fields import_opaque(Importer *importer, LLVMValueRef instruction) {
    const TermId address = address_called(importer, instruction);
    const char *name = address == NO_TERM ? name_of(importer, LLVMGetCalledValue(instruction))
                                          : "a function by its address";
    g_autoptr(GString) abi = g_string_new(NULL);
    g_autoptr(GString) others = g_string_new(NULL);
    print_call_conventions(importer, instruction, abi, others);
    doubt_changed_conventions(importer, name, others->str);
    g_autofree char *key = key_of(instruction, abi->str, others->str);
    if (importer->made_calls) {
        const MadeCall made = {instruction, importer->place,
                               g_array_new(FALSE, FALSE, sizeof(Fields)), address,
                               importer->log->len};
        g_array_append_val(importer->made_calls, made);
    }
    const CallSite call = {importer, instruction, callee_of(instruction),
                           event_begin(importer, name, abi->str, key)};
    if (address != NO_TERM)
        event_shows(&call.event, "the callee", address);
    return is_refused(importer) ? (Fields){0} : import_unknown(&call);
}

Fields import_call(Importer *importer, LLVMValueRef instruction) {
    LLVMValueRef called = LLVMGetCalledValue(instruction);
    LLVMValueRef callee = callee_of(instruction);
    Fields result = {0};
    if ((LLVMGetNumOperandBundles(instruction) > 0 &&
         !g_str_equal(function_name(called), "llvm.assume")) ||
        (LLVMIsAInlineAsm(called) && !LLVMGetInlineAsmHasSideEffects(called)) ||
        (callee && (LLVMGetInstructionCallConv(instruction) != LLVMGetFunctionCallConv(callee) ||
                    !*function_name(callee))))
        return one_field(refuse_instruction(importer, instruction));
    if (callee && import_intrinsic(importer, instruction, &result))
        return result;
    if (callee && (!LLVMIsDeclaration(callee) || function_is_in_library(callee)))
        doubt(importer, "the two differ unless what @%s does allows it, and that is not modelled",
              function_name(callee));
    return import_opaque(importer, instruction);
}
