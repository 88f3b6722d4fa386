// Calls of unknown functions, and volatile accesses. Each is an event, unless it writes nothing.
#include "llvm/import/heap.h"

#include "ir/value.h"
#include "llvm/import/exposure.h"
#include "llvm/import/lanes.h"
#include "llvm/import/library.h"
#include "llvm/import/linkage.h"
#include "llvm/import/promises.h"

void call_tables_clear(CallTables *tables) {
    GHashTable **const hashed[] = {&tables->callees, &tables->callee_of_call, &tables->library,
                                   &tables->captures, &tables->facts};
    for (size_t i = 0; i < G_N_ELEMENTS(hashed); i++)
        g_clear_pointer(hashed[i], g_hash_table_unref);
    g_clear_pointer(&tables->evaluations, g_ptr_array_unref);
    g_clear_pointer(&tables->reaches, g_ptr_array_unref);
    g_clear_pointer(&tables->blocks, g_array_unref);
}

// ---- Arguments

// The callee gets a copy of the bytes, and nothing of the pointer.
static Fields copied_argument(const CallSite *call, unsigned position, TermId pointer) {
    Importer *importer = call->importer;
    uint64_t size = 0;
    if (!pointee_size(call->holders.call, held_attribute(&call->holders, position + 1, "byval"),
                      &size) ||
        size > MAX_LANES)
        refuse(importer, "an argument of more than %d bytes that is passed by value", MAX_LANES);
    if (size == 0 || is_refused(importer))
        return (Fields){0};
    Request request = request_at(importer, call->holders.call, position, (uint32_t)size);
    request.address = pointer;
    request.is_callers = true;
    const Entry read = access_begin(importer, &request, false);
    const TermId provenance = access_read(importer, &read, PLANE_PROVENANCE);
    const Type pointers = {TYPE_POINTER, address_type(importer).bits, (uint16_t)size};
    return (Fields){.count = 2,
                    .at = {access_read(importer, &read, PLANE_DATA),
                           graph_unary(importer->graph, OP_BITCAST, pointers, provenance)}};
}

static Fields argument_at(const CallSite *call, unsigned position) {
    Importer *importer = call->importer;
    const Holders *holders = &call->holders;
    if (importer->machine_arguments)
        return importer->machine_arguments[position];
    Fields value = import_fields(importer, LLVMGetOperand(holders->call, position));
    value = apply_attributes(importer, holders->call, holders->callee, position + 1, value);
    if (holders->library)
        value = apply_attributes(importer, holders->library, NULL, position + 1, value);
    return held_attribute(holders, position + 1, "byval") && !is_refused(importer)
               ? copied_argument(call, position, value.at[0])
               : use_whole(importer, value, true);
}

static void show_arguments(const CallSite *call, const Event *event) {
    if (call->address != NO_TERM)
        event_shows(event, "the callee", call->address);
    for (unsigned i = 0; i < argument_count(call); i++) {
        g_autofree char *name = g_strdup_printf("argument %u", i + 1);
        for (uint32_t field = 0; field < call->arguments[i].count; field++) {
            g_autofree char *what = field_name(name, field, call->arguments[i].count);
            event_shows(event, what, call->arguments[i].at[field]);
        }
    }
}

// ---- The callee

static bool is_known(Importer *importer, LLVMValueRef function) {
    bool has_attributes = false;
    for (LLVMAttributeIndex index = FUNCTION_INDEX; index != LLVMCountParams(function) + 1; index++)
        has_attributes |= LLVMGetAttributeCountAtIndex(function, index) > 0;
    return has_attributes || !LLVMIsDeclaration(function) ||
           holders_of(importer, SIDE_TARGET, NULL, function).library;
}

// A compiler that finds out which function it is may use all that it knows of that.
static void doubt_known_callees(const CallSite *call) {
    Importer *importer = call->importer;
    bool may_know = LLVMIsAFunction(LLVMGetCalledValue(call->holders.call));
    for (Function *each = LLVMGetFirstFunction(LLVMGetGlobalParent(importer->function));
         each && !may_know; each = LLVMGetNextFunction(each))
        may_know = function_has_address_taken(each) &&
                   (LLVMGlobalGetValueType(each) != LLVMGetCalledFunctionType(call->holders.call) ||
                    is_known(importer, each));
    for (guint i = 0; i < call->callee->named->len; i++)
        may_know |= is_known(importer, call->callee->named->pdata[i]);
    if (may_know)
        doubt(importer, "the two differ unless what is known of a function that is called through "
                        "a pointer allows it, and that is not modelled");
}

static void require_listed_callee(const CallSite *call, Value address) {
    Importer *importer = call->importer;
    LLVMValueRef list =
        LLVMGetMetadata(call->holders.call, metadata_kind(call->holders.call, "callees"));
    TermId is_listed = truth(importer, !list);
    for (unsigned i = 0; list && i < LLVMGetMDNodeNumOperands(list); i++) {
        LLVMValueRef listed = metadata_operand(list, i);
        if (!listed || !LLVMIsAFunction(listed))
            refuse_instruction(importer, call->holders.call);
        else
            is_listed = either_of(
                importer, is_listed,
                equal(address, (Value){address.graph, function_address(importer, listed)}).id);
    }
    require(importer, is_listed);
}

static TermId address_called(const CallSite *call) {
    Importer *importer = call->importer;
    LLVMValueRef called = LLVMGetCalledValue(call->holders.call);
    if (!call->callee->is_by_address)
        return NO_TERM;
    if (call->holders.callee)
        return function_address(importer, called);
    if (importer->machine_arguments && !LLVMIsAFunction(called))
        return importer->machine_arguments[argument_count(call)].at[0];
    doubt_known_callees(call);
    const TermId pointer = import_fields(importer, called).at[0];
    if (is_refused(importer))
        return NO_TERM;
    const Value address = {importer->graph,
                           require_settled(importer, address_of(importer, pointer))};
    if (!attribute_at(importer->function, FUNCTION_INDEX, "null_pointer_is_valid"))
        require(importer, bit_not(is_zero(address)).id);
    require_listed_callee(call, address);
    return address.id;
}

// A compiler may know more of a callee than its attributes say.
static bool may_be_known(const CallSite *call) {
    LLVMValueRef callee = call->holders.callee;
    if (callee && LLVMGetIntrinsicID(callee))
        return call->possible->deeds & DEED_RETURNS;
    return (callee && !LLVMIsDeclaration(callee)) || call->holders.library ||
           call_is_marked(call, "allockind") || is_fresh_result(call->importer, call->holders.call);
}

// Whether its limits on memory allow more than an event does, which stays where it is.
static bool may_be_less_than_event(const CallSite *call) {
    const Deeds deeds = call->possible->deeds;
    const unsigned to_errno = deeds >> 2 * MEMORY_ERRNO & MAY_ACCESS;
    const unsigned to_other = deeds >> 2 * MEMORY_OTHER & MAY_ACCESS;
    const bool reads_own_writes = deeds & (deeds & DEED_WRITES) >> 1;
    const bool may_be_idle = deeds & DEED_RETURNS && (!(deeds & DEED_HANGS) || !reads_own_writes);
    return to_other != MAY_ACCESS && (!(deeds & DEED_WRITES) || to_errno & ~to_other ||
                                      call->importer->interface->is_concrete ||
                                      (may_be_idle && callee_has_moved(call->callee)));
}

static void doubt_callee(const CallSite *call) {
    Importer *importer = call->importer;
    if (allocator_is_modelled(importer, call->callee))
        return;
    if (may_be_known(call))
        doubt(importer, "the two differ unless what %s does allows it, and that is not modelled",
              name_of(importer, LLVMGetCalledValue(call->holders.call)));
    if (!call->evaluation && may_be_less_than_event(call))
        doubt_attribute(importer, "memory");
}

// ---- The call

static Fields result_of(const CallSite *call) {
    Importer *importer = call->importer;
    Graph *graph = importer->graph;
    Fields result = fields_filled(importer, LLVMTypeOf(call->holders.call), OP_POISON);
    for (uint32_t field = 0; field < result.count; field++) {
        g_autofree char *what = field_name("gives", field, result.count);
        result.at[field] = call_outcome(call, what, graph_type(graph, result.at[field]), 0);
    }
    const unsigned index = call->callee->may_return;
    if (!index)
        return result;
    const Fields *given = &call->arguments[index - 1];
    if (given->count != result.count || held_attribute(&call->holders, index, "byval"))
        refuse(importer, "the attribute returned");
    for (uint32_t field = 0; field < result.count && !is_refused(importer); field++)
        result.at[field] = when(
            importer, call_returns_argument(call),
            graph_cast(graph, OP_BITCAST, graph_type(graph, result.at[field]), given->at[field]),
            result.at[field]);
    return result;
}

static Fields import_event(CallSite *call, const char *abi, const char *key) {
    Importer *importer = call->importer;
    call->event = event_begin(importer, call->callee->name, abi, key);
    if (is_refused(importer))
        return (Fields){0};
    show_arguments(call, &call->event);
    require_promises(call);
    const Fields result = result_of(call);
    if (is_refused(importer))
        return result;
    expose_memory(call, &result);
    stop_if(importer,
            either_of(importer, call_does(call, DEED_HANGS), call_does(call, DEED_UNWINDS)));
    event_end(&call->event);
    if (!importer->interface->is_concrete && result.count == 1)
        end_allocating(call, result.at[0]);
    return result;
}

// Only if it unwinds is it an event: the caller then sees the exception, and memory.
static void leave_evaluation(const CallSite *call, const char *key) {
    Importer *importer = call->importer;
    const Paths *paths = &importer->interface->paths;
    const Deeds allowed = deeds_stated(importer->interface->functions[SIDE_SOURCE]);
    const TermId hangs = call_does(call, DEED_HANGS);
    const TermId unwinds = call_does(call, DEED_UNWINDS);
    const Place before = importer->place;
    importer->place.is_reached = path_and(paths, here(importer), path_where(paths, unwinds));
    if (allowed & DEED_UNWINDS && importer->place.is_reached != paths->never) {
        const Event event = event_begin(importer, call->callee->name, "an exception", key);
        show_arguments(call, &event);
        event_exposes_memory(&event, false);
    }
    importer->place = before;
    const char *label = "whether a call without effects never returns";
    if (hangs != truth(importer, false))
        observe(importer, label, label, path_and(paths, here(importer), path_where(paths, hangs)),
                truth(importer, true));
    stop_if(importer, unwinds);
    stop_if(importer, hangs);
}

static Fields import_evaluation(CallSite *call, const char *key) {
    Importer *importer = call->importer;
    g_autoptr(GArray) arguments = g_array_new(FALSE, FALSE, sizeof(TermId));
    for (unsigned i = 0; i < argument_count(call); i++)
        g_array_append_vals(arguments, call->arguments[i].at, call->arguments[i].count);
    g_autofree char *whole_key = g_strconcat(call->callee->name, key, NULL);
    call->evaluation = evaluate(importer, call->holders.call, call->possible, whole_key, arguments);
    if (!held_attribute(&call->callee->declared, FUNCTION_INDEX, "speculatable"))
        require(importer, negation(importer, call_happens(call, "is undefined")));
    require_promises(call);
    leave_evaluation(call, key);
    return result_of(call);
}

// An event is held to the source's by a proof, and an evaluation mostly by being the same terms. So
// one that reads memory or floats stays an event unless it has moved.
static bool is_evaluation(const CallSite *call) {
    const Callee *callee = call->callee;
    const Deeds deeds = callee->conduct.deeds;
    return !(deeds & DEED_WRITES) && !callee->is_by_address && is_pair_of_ir(call->importer) &&
           !held_attribute(&callee->declared, FUNCTION_INDEX, "convergent") &&
           !call_is_marked(call, "convergent") &&
           !is_fresh_result(call->importer, call->holders.call) &&
           (callee_has_moved(callee) || !(deeds & DEED_READS || callee->has_floats));
}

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

// LLVM drops some conventions that it finds to be needless, so a change is no sure fault.
static void doubt_changed_conventions(Importer *importer, Callee *callee, const char *conventions) {
    if (!callee->conventions)
        callee->conventions = g_strdup(conventions);
    if (!g_str_equal(callee->conventions, conventions))
        doubt(importer,
              "the two differ unless a call of %s with %s may stand for one with %s, and that is "
              "not modelled",
              callee->name, *conventions ? conventions : "no marks",
              *callee->conventions ? callee->conventions : "none");
}

// The target's call has the attribute too, and arguments that refine these.
static bool gives_settled(const CallSite *call) {
    bool gives =
        call->importer->side == SIDE_SOURCE && call_is_marked(call, "nocreateundeforpoison");
    for (unsigned i = 0; i < argument_count(call); i++)
        for (uint32_t field = 0; field < call->arguments[i].count; field++)
            gives &= is_settled(call->importer, call->arguments[i].at[field]) ||
                     held_attribute(&call->holders, i + 1, "noundef");
    return gives;
}

static Fields import_unknown(CallSite *call) {
    Importer *importer = call->importer;
    LLVMValueRef instruction = call->holders.call;
    g_autoptr(GString) abi = g_string_new(NULL);
    g_autoptr(GString) others = g_string_new(NULL);
    print_call_conventions(importer, instruction, abi, others);
    doubt_changed_conventions(importer, callee_for(importer, instruction), others->str);
    if ((call_is_marked(call, "convergent") || call_is_marked(call, "noduplicate")) &&
        LLVMCountBasicBlocks(importer->function) > 1)
        refuse(importer, "a convergent or noduplicate call among branches");
    call->address = address_called(call);
    require_library_accesses(call);
    if (is_refused(importer))
        return (Fields){0};
    if (importer->made_calls) {
        GArray *arguments = g_array_new(FALSE, FALSE, sizeof(Fields));
        const MadeCall made = {
            instruction, importer->place,
            g_array_append_vals(arguments, call->arguments, argument_count(call)), call->address,
            importer->log->len};
        g_array_append_val(importer->made_calls, made);
    }
    g_autofree char *key = key_of(instruction, abi->str, others->str);
    const Fields result =
        is_evaluation(call) ? import_evaluation(call, key) : import_event(call, abi->str, key);
    doubt_callee(call);
    if (is_fresh_result(importer, instruction) &&
        !g_ptr_array_find(importer->blocks, instruction, NULL))
        g_ptr_array_add(importer->blocks, instruction);
    if (importer->machine_arguments || is_refused(importer))
        return result;
    for (uint32_t field = 0; gives_settled(call) && field < result.count; field++)
        require_settled(importer, result.at[field]);
    return apply_fast_math(importer, instruction, refine_library_result(call, result));
}

static Fields with_attributes(const CallSite *call, Fields result) {
    Importer *importer = call->importer;
    const Holders *holders = &call->holders;
    result = apply_attributes(importer, holders->call, holders->callee, LLVMAttributeReturnIndex,
                              result);
    LLVMValueRef known = holders->library ? holders->library : holders->definition;
    return known ? apply_attributes(importer, known, NULL, LLVMAttributeReturnIndex, result)
                 : result;
}

Fields import_call(Importer *importer, LLVMValueRef instruction) {
    LLVMValueRef callee = callee_of(instruction);
    Fields result = {0};
    if ((LLVMGetNumOperandBundles(instruction) > 0 &&
         !(callee && g_str_equal(function_name(callee), "llvm.assume"))) ||
        (callee && !*function_name(callee)))
        return one_field(refuse_instruction(importer, instruction));
    if (callee && LLVMGetInstructionCallConv(instruction) != LLVMGetFunctionCallConv(callee))
        require(importer, truth(importer, false));
    if (callee && import_intrinsic(importer, instruction, &result))
        return result;
    g_autofree Fields *arguments = g_new0(Fields, LLVMGetNumArgOperands(instruction) + 1);
    CallSite call = {.importer = importer,
                     .holders = holders_of(importer, importer->side, instruction, callee),
                     .callee = callee_for(importer, instruction),
                     .arguments = arguments,
                     .address = NO_TERM};
    call.possible = &call.callee->conduct;
    fields_filled(importer, LLVMTypeOf(instruction), OP_POISON);
    for (unsigned i = 0; i < argument_count(&call) && !is_refused(importer); i++)
        arguments[i] = argument_at(&call, i);
    if (is_refused(importer))
        return result;
    const bool is_partial_sum =
        g_str_equal(intrinsic_called(instruction), "vector.partial.reduce.add");
    for (unsigned i = 0; is_partial_sum && i < argument_count(&call); i++)
        arguments[i] = one_field(used_once(importer, arguments[i].at[0]));
    if (!import_library_call(&call, &result) &&
        (!is_pair_of_ir(importer) || !import_elided(importer, &call, &result)))
        result = import_unknown(&call);
    if (is_partial_sum && !is_refused(importer))
        result = one_field(
            keeping_total(importer, result.at[0], arguments[0].at[0], arguments[1].at[0]));
    return importer->machine_arguments || is_refused(importer) ? result
                                                               : with_attributes(&call, result);
}

TermId import_volatile(Importer *importer, TermId pointer, TermId shown, const Type *type) {
    g_autoptr(GString) name = g_string_new(type ? "a volatile load of " : "a volatile store of ");
    type_print(name, type ? *type : graph_type(importer->graph, shown));
    const Conduct conduct = {.deeds = deeds_in(MEMORY_INACCESSIBLE, MAY_ACCESS) |
                                      DEED_SYNCHRONIZES | DEED_RETURNS | (type ? 0 : DEED_HANGS)};
    const CallSite call = {.importer = importer,
                           .possible = &conduct,
                           .event = event_begin(importer, name->str, "", "")};
    event_shows(&call.event, "the address", pointer);
    event_shows(&call.event, type ? "the memory" : "the value", shown);
    const TermId result = type ? event_outcome(&call.event, "gives", *type, 0) : NO_TERM;
    require_promises(&call);
    stop_if(importer, call_does(&call, DEED_HANGS));
    event_end(&call.event);
    return result;
}
