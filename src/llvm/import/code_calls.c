// The calls of machine code. Each is the source's call imported once more, with the code's
// arguments.
#include "llvm/import/code.h"

#include "llvm/import/prototype.h"

static void made_call_clear(gpointer call) {
    g_array_unref(((MadeCall *)call)->arguments);
}

GArray *made_calls_new(void) {
    GArray *calls = g_array_new(FALSE, FALSE, sizeof(MadeCall));
    g_array_set_clear_func(calls, made_call_clear);
    return calls;
}

static void source_call_clear(gpointer data) {
    SourceCall *call = data;
    g_free(call->symbol);
    prototype_clear(&call->prototype);
}

static char *symbol_of(LLVMValueRef callee) {
    const char *name = function_name(callee);
    if (*name == '\1')
        return g_strdup(name + 1);
    return g_strconcat(LLVMGetLinkage(callee) == LLVMPrivateLinkage ? ".L" : "", name, NULL);
}

static bool is_volatile(LLVMValueRef instruction) {
    return (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction)) &&
           LLVMGetVolatile(instruction);
}

void check_events(Importer *source) {
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(source->function); block;
         block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
            if (is_volatile(at))
                refuse(source, "a volatile access");
            else if (LLVMIsACallInst(at) && LLVMIsAInlineAsm(LLVMGetCalledValue(at)) &&
                     LLVMGetInlineAsmHasSideEffects(LLVMGetCalledValue(at)))
                refuse(source, "assembly with side effects");
}

GArray *list_source_calls(Importer *source) {
    GArray *calls = g_array_new(FALSE, FALSE, sizeof(SourceCall));
    g_array_set_clear_func(calls, source_call_clear);
    for (guint i = 0; i < source->made_calls->len && !is_refused(source); i++) {
        const MadeCall *made = &g_array_index(source->made_calls, MadeCall, i);
        LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(made->instruction));
        if (callee && LLVMGetIntrinsicID(callee))
            refuse(source, "what the back end makes of @%s", function_name(callee));
        const Fields result = fields_filled(source, LLVMTypeOf(made->instruction), OP_POISON);
        const SourceCall call = {
            callee ? symbol_of(callee) : NULL,
            import_prototype(source, made->instruction,
                             (const Fields *)(void *)made->arguments->data, &result),
            made->place.is_reached,
            {made->place.call_count, made->place.fewest_calls, made->place.most_calls},
            LLVMIsTailCall(made->instruction)};
        g_array_append_val(calls, call);
    }
    return calls;
}

// That of the bytes of a copy, which is an argument's last field.
static bool is_provenance(const Importer *importer, TermId field) {
    const Type type = graph_type(importer->graph, field);
    return type.kind == TYPE_POINTER && type.bits == address_type(importer).bits;
}

// A pointer takes the provenance that the source's has, as the callee sees only its address.
static Fields *arguments_as_passed(Importer *code, const MadeCall *made, const TermId *found) {
    Fields *arguments = g_new0(Fields, made->arguments->len + 1);
    for (guint i = 0; i < made->arguments->len; i++) {
        arguments[i] = g_array_index(made->arguments, Fields, i);
        for (TermId *field = arguments[i].at;
             field < arguments[i].at + arguments[i].count && !is_provenance(code, *field); field++)
            *field = is_pointer(code, *field)
                         ? pointer_from(code, *found++, or_zero(code, provenance_of(code, *field)))
                         : graph_cast(code->graph, OP_BITCAST, graph_type(code->graph, *field),
                                      *found++);
    }
    return arguments;
}

// In lockstep the code has to make just that call, and is then taken to make it as the source does.
static void hold_to_call(CodeImport *import, guint index, const MachineCall *call) {
    const Paths *paths = &import->interface.paths;
    const MadeCall *made = &g_array_index(import->source.made_calls, MadeCall, index);
    const GArray *passed = call->meant->prototype.arguments;
    bool is_same = is_infeasible(
        import->matcher, path_and(paths, call->is_reached, path_not(paths, call->is_meant)));
    for (guint i = 0; i < passed->len && is_same; i++)
        is_same = code_refines(import->matcher, call->is_reached,
                               g_array_index(passed, Passed, i).value, call->arguments[i]);
    if (!is_same || (!call->meant->symbol &&
                     !code_refines(import->matcher, call->is_reached, made->callee, call->callee)))
        refuse(&import->code, "a call is not shown to be as in the source");
    schedule_call(import->schedule, index, call->is_reached);
}

static Place place_of(const MachineCall *call) {
    return (Place){.is_reached = call->is_reached,
                   .call_count = call->count.made,
                   .fewest_calls = call->count.fewest,
                   .most_calls = call->count.most};
}

void code_call(void *import, MachineCall *call) {
    CodeImport *self = import;
    Importer *code = &self->code;
    const guint index = (guint)(call->meant - &g_array_index(self->calls, SourceCall, 0));
    const MadeCall *made = &g_array_index(self->source.made_calls, MadeCall, index);
    g_autofree Fields *arguments = arguments_as_passed(code, made, call->arguments);
    arguments[made->arguments->len] = one_field(call->callee);
    if (self->schedule)
        hold_to_call(self, index, call);
    const guint condition_count = code->conditions->len;
    code->place = self->schedule ? made->place : place_of(call);
    code->machine_arguments = arguments;
    const Fields result = import_call(code, made->instruction);
    code->machine_arguments = NULL;
    if (self->schedule)
        g_array_set_size(code->conditions, condition_count);
    for (uint32_t i = 0; i < result.count && !is_refused(code); i++)
        call->results[i] =
            is_pointer(code, result.at[i]) ? offer_pointer(self, result.at[i]) : result.at[i];
    call->count =
        (CallCount){code->place.call_count, code->place.fewest_calls, code->place.most_calls};
    call->returns = is_refused(code) ? truth(code, false) : here(code);
    // What follows is seldom the rest of the function, or anything that makes sense.
    if (LLVMIsAUnreachableInst(LLVMGetNextInstruction(made->instruction))) {
        require(code, truth(code, false));
        call->returns = truth(code, false);
    }
}
