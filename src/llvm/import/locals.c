#include "llvm/import/locals.h"

#include "llvm/import/basis.h"
#include "llvm/import/callees.h"
#include "llvm/import/object.h"

void local_free(Local *local) {
    g_hash_table_unref(local->hidden);
    for (Side side = 0; side < SIDE_COUNT; side++)
        g_hash_table_unref(local->alive_with[side]);
    g_free(local);
}

// ---- Pairing

static bool has_markers(LLVMValueRef alloca) {
    for (LLVMUseRef use = LLVMGetFirstUse(alloca); use; use = LLVMGetNextUse(use))
        if (g_str_equal(intrinsic_called(LLVMGetUser(use)), "lifetime.start"))
            return true;
    return false;
}

static LLVMAttributeRef parameter_attribute(LLVMValueRef parameter, const char *name) {
    return attribute_at(LLVMGetParamParent(parameter), parameter_position(parameter) + 1, name);
}

static uint64_t alignment_of(LLVMValueRef alloca) {
    if (!LLVMIsAArgument(alloca))
        return LLVMGetAlignment(alloca);
    LLVMAttributeRef stated = parameter_attribute(alloca, "align");
    return stated ? LLVMGetEnumAttributeValue(stated) : 1;
}

static bool size_of(LLVMValueRef alloca, uint64_t *size) {
    if (LLVMIsAArgument(alloca))
        return pointee_size(LLVMGetParamParent(alloca), parameter_attribute(alloca, "byval"),
                            size) &&
               *size <= UINT32_MAX / 8;
    LLVMTargetDataRef layout = layout_around(alloca);
    uint64_t count = 0;
    const bool is_fixed = type_size_in(layout, LLVMGetAllocatedType(alloca), size) &&
                          constant_splat(LLVMGetOperand(alloca, 0), &count) &&
                          (Bits)*size * count + LLVMGetAlignment(alloca) <=
                              bits_sign(CHAR_BIT * LLVMPointerSize(layout) - 2U);
    *size *= count;
    return is_fixed;
}

// Those that are one object until the function returns. A region may be made anew in each trip, as
// no pointer to the last is left.
static GPtrArray *static_allocas(Interface *interface, Side side) {
    Function *function = interface->functions[side];
    guint count = 0;
    g_auto(Outline) outline = outline_of(function);
    g_autoptr(GPtrArray) later = g_ptr_array_new();
    GPtrArray *allocas = g_ptr_array_new();
    bool saves_stack = false;
    uint64_t size = 0;
    for (FlowNode node = 0; node < outline.blocks->len; node++) {
        for (LLVMValueRef at = LLVMGetFirstInstruction(outline.blocks->pdata[node]); at;
             at = LLVMGetNextInstruction(at)) {
            count += LLVMIsAAllocaInst(at) != NULL;
            saves_stack |= g_str_has_prefix(intrinsic_called(at), "stack");
            if (LLVMIsAAllocaInst(at) && size_of(at, &size) &&
                (flow_loop_of(outline.flow, node) == NO_NODE || !pointer_escapes(at, false)))
                g_ptr_array_add(node == 0 && !saves_stack ? allocas : later, at);
        }
    }
    if (!saves_stack)
        g_ptr_array_extend(allocas, later, NULL, NULL);
    interface->has_dynamic_allocas |= count > allocas->len;
    return allocas;
}

static Local *local_new(Interface *interface) {
    Local *local = g_new(Local, 1);
    *local = (Local){.is_region = true, .root = NO_TERM, .hidden = g_hash_table_new(NULL, NULL)};
    for (Side each = 0; each < SIDE_COUNT; each++) {
        local->alive_with[each] = g_hash_table_new(NULL, NULL);
        local->is_dead[each] = interface->paths.always;
        local->has_escaped[each] = interface->paths.never;
    }
    g_ptr_array_add(interface->locals, local);
    return local;
}

static void add_to_local(Interface *interface, Local *local, Side side, LLVMValueRef alloca) {
    local = local ? local : local_new(interface);
    local->allocas[side] = alloca;
    size_of(alloca, &local->size);
    local->alignment = MAX(local->alignment, alignment_of(alloca));
    local->is_region &= !pointer_escapes(alloca, false);
}

// A parameter that is passed by value is a local too.
static void pair_parameters(Interface *interface) {
    Function *const *functions = interface->functions;
    uint64_t size = 0;
    for (unsigned i = 0; i < LLVMCountParams(functions[SIDE_SOURCE]); i++) {
        Local *local = NULL;
        for (Side side = 0;
             side < (interface->is_concrete ? SIDE_TARGET : SIDE_COUNT) && functions[side]; side++)
            if (i < LLVMCountParams(functions[side]) &&
                size_of(LLVMGetParam(functions[side], i), &size))
                add_to_local(interface, local = local ? local : local_new(interface), side,
                             LLVMGetParam(functions[side], i));
    }
}

// The rounds ask for the same name, for an address that is used alike, and for just the size.
static Local *partner_of(const Interface *interface, LLVMValueRef alloca, uint32_t round) {
    uint64_t size = 0;
    size_of(alloca, &size);
    for (guint i = 0; i < interface->locals->len; i++) {
        Local *local = interface->locals->pdata[i];
        const char *name =
            local->allocas[SIDE_TARGET] ? NULL : function_name(local->allocas[SIDE_SOURCE]);
        // The source has to be able to put its own wherever the target may.
        if (name && local->size == size && local->alignment <= LLVMGetAlignment(alloca) &&
            (round == 0   ? *name && g_str_equal(name, function_name(alloca))
             : round == 1 ? local->is_region != pointer_escapes(alloca, false)
                          : true))
            return local;
    }
    return NULL;
}

void pair_locals(Interface *interface) {
    enum { ROUNDS = 3 };
    pair_parameters(interface);
    g_autoptr(GPtrArray) sources = static_allocas(interface, SIDE_SOURCE);
    for (guint i = 0; i < sources->len; i++)
        add_to_local(interface, NULL, SIDE_SOURCE, sources->pdata[i]);
    if (!interface->functions[SIDE_TARGET] || interface->is_concrete)
        return;
    g_autoptr(GPtrArray) targets = static_allocas(interface, SIDE_TARGET);
    for (uint32_t round = 0; round <= ROUNDS; round++) {
        for (guint i = 0; i < targets->len; i++) {
            Local *local =
                targets->pdata[i] ? partner_of(interface, targets->pdata[i], round) : NULL;
            if (local || (targets->pdata[i] && round == ROUNDS))
                add_to_local(interface, local, SIDE_TARGET, g_steal_pointer(&targets->pdata[i]));
        }
    }
}

Local *local_of(const Importer *importer, LLVMValueRef alloca) {
    const GPtrArray *locals = importer->interface->locals;
    for (guint i = 0; alloca && i < locals->len; i++)
        if (((Local *)locals->pdata[i])->allocas[importer->side] == alloca)
            return locals->pdata[i];
    return NULL;
}

Local *local_at(const Importer *importer, TermId root) {
    const GPtrArray *locals = importer->interface->locals;
    for (guint i = 0; root != NO_TERM && i < locals->len; i++)
        if (((Local *)locals->pdata[i])->root == root)
            return locals->pdata[i];
    return NULL;
}

// ---- Lifetimes

TermId is_in_local(Importer *importer, Location at, bool is_dead) {
    const Interface *interface = importer->interface;
    const Local *own = local_at(importer, at.root);
    TermId is_in = truth(importer, false);
    for (guint i = 0; i < interface->locals->len; i++) {
        const Local *local = interface->locals->pdata[i];
        const Path when_so = is_dead ? given_here(importer, local->is_dead[importer->side])
                                     : interface->paths.always;
        if (local == own)
            return when_so;
        if (own || local->is_region || local->root == NO_TERM || !local->allocas[importer->side] ||
            when_so == interface->paths.never || is_given(importer, at.root))
            continue;
        const Value is_same =
            equal(provenance_at(importer, object_index(importer, at.root, "", true)),
                  provenance_at(importer, object_index(importer, local->root, NULL, true)));
        is_in =
            either_of(importer, is_in, when(importer, when_so, is_same.id, truth(importer, false)));
    }
    return is_in;
}

// Its contents are undef from here on.
static void begin_life(Importer *importer, Local *local) {
    const Paths *paths = &importer->interface->paths;
    const Side side = importer->side;
    local->is_dead[side] = path_and(paths, local->is_dead[side], path_not(paths, here(importer)));
    log_reset(importer, locate(importer, local->root), local->size, local->allocas[side]);
    for (guint i = 0; i < importer->interface->locals->len; i++) {
        Local *other = importer->interface->locals->pdata[i];
        if (given_here(importer, other->is_dead[side]) == paths->always)
            continue;
        g_hash_table_add(local->alive_with[side], other);
        g_hash_table_add(other->alive_with[side], local);
    }
}

static void end_life(Importer *importer, Local *local) {
    local->is_dead[importer->side] =
        path_or(&importer->interface->paths, local->is_dead[importer->side], here(importer));
}

void import_lifetime(Importer *importer, LLVMValueRef call, bool ends) {
    Local *local = local_of(importer, LLVMGetOperand(call, 0));
    // LangRef does not say whether a marker accesses its alloca, as a tail call may not.
    if (LLVMIsPoison(LLVMGetOperand(call, 0)))
        return;
    if (!local || LLVMIsTailCall(call))
        refuse_instruction(importer, call);
    else
        (ends ? end_life : begin_life)(importer, local);
}

GArray *locals_dead(const Importer *importer, const Outline *outline, FlowNode header) {
    const GPtrArray *locals = importer->interface->locals;
    GArray *dead = g_array_new(FALSE, FALSE, sizeof(Path));
    for (guint i = 0; i < locals->len; i++) {
        const Local *local = locals->pdata[i];
        LLVMValueRef alloca = local->allocas[importer->side];
        if (LLVMIsAInstruction(alloca) &&
            !flow_is_inside(outline->flow, outline_node(outline, LLVMGetInstructionParent(alloca)),
                            header))
            g_array_append_val(dead, local->is_dead[importer->side]);
    }
    return dead;
}

bool locals_are_as_before(const Importer *importer, const Outline *outline, FlowNode header,
                          const GArray *dead) {
    const Paths *paths = &importer->interface->paths;
    g_autoptr(GArray) now = locals_dead(importer, outline, header);
    for (guint i = 0; i < dead->len; i++)
        if (path_and(paths, here(importer), id_at(now, i)) !=
            path_and(paths, here(importer), id_at(dead, i)))
            return false;
    return true;
}

// ---- Addresses

// Nothing can tell where it is but by the low bits, so it is put well away from both ends.
static TermId place_region(Importer *importer, const Local *local, guint number) {
    const Type address = address_type(importer);
    g_autofree char *key = g_strdup_printf("alloca %u", number);
    const Value any = {importer->graph, shared_input(importer, key, NULL, address, FLAG_NOUNDEF)};
    const Value start = bit_or(
        bit_and(any, like(any, (SignedBits)(bits_sign(address.bits - 2U) - local->alignment))),
        like(any, (SignedBits)bits_sign(address.bits - 1U)));
    return pointer_from(importer, start.id, like(any, number).id);
}

static TermId place_object(Importer *importer, const Local *local, guint number,
                           LLVMValueRef alloca) {
    Graph *graph = importer->graph;
    g_autofree char *key = g_strdup_printf("alloca %u", number);
    const char *name = name_of(importer, alloca);
    const TermId root =
        shared_input(importer, key, name, import_type(importer, LLVMTypeOf(alloca)), FLAG_NOUNDEF);
    const guint index = object_index(importer, root, name, true);
    const Value address = {graph, address_of(importer, root)};
    assume_tags(importer, root,
                LLVMIsAArgument(alloca) ? parameter_tag(importer, parameter_position(alloca)) : 0);
    assume(importer, equal(address, (Value){graph, field_of(importer, index, FIELD_START, 0)}));
    assume(importer, equal(like(address, local->size),
                           (Value){graph, field_of(importer, index, FIELD_SIZE, 0)}));
    assume(importer, is_zero(bit_and(address, like(address, local->alignment - 1))));
    assume(importer, bit_not(is_zero(address)));
    assume(importer, bit_not((Value){graph, field_of(importer, index, FIELD_DEAD, 0)}));
    assume(importer, bit_not((Value){graph, field_of(importer, index, FIELD_CONSTANT, 0)}));
    if (!local->allocas[SIDE_SOURCE])
        doubt(importer,
              "the two differ unless %s may stand for an alloca of the source, and that is not "
              "modelled",
              name);
    return root;
}

TermId import_alloca(Importer *importer, LLVMValueRef alloca) {
    Local *local = local_of(importer, alloca);
    guint index = 0;
    import_type(importer, LLVMTypeOf(alloca));
    if (is_refused(importer))
        return truth(importer, false);
    if (!local)
        return LLVMIsAArgument(alloca) ? refuse(importer, "the attribute byval")
                                       : import_stack_event(importer, alloca).at[0];
    g_ptr_array_find(importer->interface->locals, local, &index);
    if (local->root == NO_TERM)
        local->root = local->is_region ? place_region(importer, local, index + 1)
                                       : place_object(importer, local, index + 1, alloca);
    if (local->is_region)
        add_region(importer, local->root, (Region){NULL, local->size});
    if (has_markers(alloca))
        end_life(importer, local);
    else
        begin_life(importer, local);
    return local->root;
}

TermId import_region(Importer *importer, LLVMValueRef call, uint64_t size, uint64_t alignment) {
    if (!local_of(importer, call)) {
        Local *local = local_new(importer->interface);
        local->allocas[importer->side] = call;
        local->size = size;
        local->alignment = alignment;
    }
    return import_alloca(importer, call);
}

static Value ends_before(Importer *importer, guint a, guint b) {
    Graph *graph = importer->graph;
    const Value end = plus((Value){graph, field_of(importer, a, FIELD_START, 0)},
                           (Value){graph, field_of(importer, a, FIELD_SIZE, 0)});
    return bit_not(below((Value){graph, field_of(importer, b, FIELD_START, 0)}, end));
}

// The source could not follow a target that gives those two one place.
static void check_lifetimes_meet(Importer *importer, const Local *local) {
    GHashTableIter each;
    g_hash_table_iter_init(&each, local->alive_with[SIDE_SOURCE]);
    for (gpointer key = NULL;
         local->allocas[SIDE_TARGET] && g_hash_table_iter_next(&each, &key, NULL);) {
        const Local *other = key;
        if (other != local && !other->is_region && other->allocas[SIDE_TARGET] &&
            !g_hash_table_contains(local->alive_with[SIDE_TARGET], other))
            refuse(importer, "two allocas that only the source has alive together");
    }
}

// Two locals that are never alive together may be given one place.
static void assume_own_place(Importer *importer, const Local *local, guint own) {
    const Interface *interface = importer->interface;
    for (guint i = 0; i < interface->objects->len; i++) {
        Value is_apart =
            bit_or(equal(provenance_at(importer, i), provenance_at(importer, own)),
                   bit_or(ends_before(importer, i, own), ends_before(importer, own, i)));
        suppose_throughout(importer, is_apart.id,
                           "the two differ only if two allocas share their place");
        for (guint k = 0; local->allocas[SIDE_TARGET] && k < interface->locals->len; k++) {
            Local *other = interface->locals->pdata[k];
            if (!other->is_region && other->root != NO_TERM && other->allocas[SIDE_TARGET] &&
                !g_hash_table_contains(local->alive_with[SIDE_TARGET], other))
                is_apart = bit_or(is_apart,
                                  equal(provenance_at(importer, i),
                                        provenance_at(importer, object_index(importer, other->root,
                                                                             NULL, true))));
        }
        assume(importer, is_apart);
    }
}

// No pointer that is older than it points to it. One that a callee gives may, if it has escaped,
// but no counterexample is to rest on that.
static void assume_fresh(Importer *importer, const Local *local, guint own) {
    Graph *graph = importer->graph;
    const GArray *foreign = importer->interface->foreign;
    for (guint i = 0; i < foreign->len; i++) {
        const Foreign each = g_array_index(foreign, Foreign, i);
        const Type type = graph_type(graph, each.value);
        if (each.value == local->root)
            continue;
        for (uint32_t lane = 0; lane < type_lane_count(type); lane++) {
            TermId value = type.lanes ? graph_extract(graph, each.value, lane) : each.value;
            value = type.kind == TYPE_POINTER ? provenance_of(importer, value) : value;
            const Value is_other =
                unequal((Value){graph, without_tags(importer,
                                                    or_zero(importer, anchored(importer, value)))},
                        provenance_at(importer, own));
            if (each.is_older || local_at(importer, each.value) || is_global(importer, each.value))
                assume(importer, is_other);
            else
                suppose_throughout(
                    importer, is_other.id,
                    "the two differ only if a callee gives out the address of an alloca");
        }
    }
}

void assume_locals_apart(Importer *importer) {
    const GPtrArray *locals = importer->interface->locals;
    guint twins = 0;
    for (guint i = 0; i < locals->len; i++) {
        const Local *local = locals->pdata[i];
        if (local->is_region || local->root == NO_TERM)
            continue;
        const guint own = object_index(importer, local->root, NULL, true);
        check_lifetimes_meet(importer, local);
        assume_own_place(importer, local, own);
        assume_fresh(importer, local, own);
        for (guint k = 0; k < importer->log->len; k++)
            if (g_array_index(importer->log, Entry, k).may_free)
                assume(importer,
                       bit_not((Value){importer->graph,
                                       field_of(importer, own, FIELD_DEAD,
                                                g_array_index(importer->log, Entry, k).number)}));
        const bool is_shown = importer->event_count > 0 ||
                              local->has_escaped[SIDE_SOURCE] != importer->interface->paths.never;
        for (guint k = 0; k < i && is_shown; k++)
            twins += !((const Local *)locals->pdata[k])->is_region &&
                     ((const Local *)locals->pdata[k])->size == local->size;
    }
    if (twins > 0)
        doubt(importer,
              "the two differ unless one alloca may stand for another, and that is not modelled");
}

// ---- Escapes

static bool is_borrowed(Importer *importer, LLVMValueRef call, unsigned position) {
    return position < MIN(LLVMGetNumArgOperands(call), MAX_ARGUMENTS) &&
           !(callee_for(importer, call)->conduct.uses[position] & USE_CAPTURES);
}

static bool is_copied(LLVMValueRef call, unsigned position) {
    return LLVMIsACallInst(call) && position < LLVMGetNumArgOperands(call) &&
           held_attribute(&(Holders){.call = call, .callee = callee_of(call)}, position + 1,
                          "byval");
}

// The source may put a local anywhere, and here has to put it where the target does.
static void note_use(Importer *importer, Local *local, LLVMValueRef user, unsigned position) {
    Access access;
    const bool is_access = access_decode(user, &access) && access_is_simple(&access);
    const char *intrinsic = intrinsic_called(user);
    if ((is_access && (!access.writes || position != 0)) || g_str_has_prefix(intrinsic, "mem") ||
        g_str_has_prefix(intrinsic, "lifetime.") || is_copied(user, position))
        return;
    const bool is_call = LLVMIsACallInst(user) && !*intrinsic;
    g_autoptr(GPtrArray) homes = is_access ? pointer_origins(access.pointer) : NULL;
    if (!is_call && !LLVMIsAReturnInst(user) &&
        !(homes && homes->len == 1 && !LLVMIsAInstruction(homes->pdata[0])))
        doubt(importer, "the two differ unless the place of %s allows it, and that is not modelled",
              name_of(importer, local->allocas[importer->side]));
    if (LLVMIsAICmpInst(user))
        return;
    g_hash_table_add(importer->passed_on, local->allocas[importer->side]);
    if (is_call && is_borrowed(importer, user, position))
        g_ptr_array_add(importer->borrowed, local);
    else
        local->has_escaped[importer->side] = path_or(
            &importer->interface->paths, local->has_escaped[importer->side], here(importer));
}

void note_escapes(Importer *importer, LLVMValueRef instruction) {
    g_ptr_array_set_size(importer->borrowed, 0);
    if (importer->interface->locals->len == 0 || is_gep(instruction) ||
        LLVMIsAPHINode(instruction) || LLVMIsASelectInst(instruction) ||
        LLVMIsAFreezeInst(instruction))
        return;
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(instruction); i++) {
        g_autoptr(GPtrArray) origins = pointer_origins(LLVMGetOperand(instruction, i));
        for (guint k = 0; k < origins->len; k++) {
            Local *local = local_of(importer, origins->pdata[k]);
            if (local && !local->is_region)
                note_use(importer, local, instruction, i);
        }
    }
}

GHashTable *locals_escaped(const Importer *importer) {
    GHashTable *allocas = g_hash_table_new(NULL, NULL);
    GHashTableIter each;
    g_hash_table_iter_init(&each, importer->passed_on);
    for (gpointer alloca = NULL; g_hash_table_iter_next(&each, &alloca, NULL);)
        g_hash_table_add(allocas, alloca);
    return allocas;
}

void locals_escape(Importer *importer, GHashTable *allocas) {
    for (guint i = 0; i < importer->interface->locals->len; i++) {
        Local *local = importer->interface->locals->pdata[i];
        Path *has_escaped = &local->has_escaped[importer->side];
        if (!allocas || g_hash_table_contains(allocas, local->allocas[importer->side]))
            *has_escaped = path_or(&importer->interface->paths, *has_escaped, here(importer));
    }
}

Path local_is_hidden(const Importer *importer, const Local *local, uint32_t number) {
    gpointer hidden = NULL;
    if (number == 0)
        return importer->interface->paths.always;
    return g_hash_table_lookup_extended(local->hidden, GUINT_TO_POINTER(number), NULL, &hidden)
               ? GPOINTER_TO_UINT(hidden)
               : importer->interface->paths.never;
}

// What the source hides is hidden on both sides. A tail call may reach no local.
void locals_meet_event(Importer *importer, uint32_t number, Path is_made, bool is_loop) {
    const Paths *paths = &importer->interface->paths;
    const Side side = importer->side;
    const bool is_tail = !is_loop && importer->instruction &&
                         LLVMIsACallInst(importer->instruction) &&
                         LLVMIsTailCall(importer->instruction);
    if (is_tail && importer->interface->has_dynamic_allocas) {
        g_autofree char *label = g_strdup_printf("whether call %u is a tail call", number);
        observe(importer, label, label, is_made,
                side == SIDE_SOURCE ? graph_leaf(importer->graph, OP_POISON, TYPE_BOOL, 0)
                                    : paths->always);
    }
    for (guint i = 0; i < importer->interface->locals->len; i++) {
        Local *local = importer->interface->locals->pdata[i];
        if (!local->allocas[side] || (local->is_region && !is_loop))
            continue;
        const Path is_gone = is_tail ? paths->always : local->is_dead[side];
        const Path is_known = is_loop || g_ptr_array_find(importer->borrowed, local, NULL)
                                  ? paths->always
                                  : local->has_escaped[side];
        if (side == SIDE_SOURCE || !local->allocas[SIDE_SOURCE]) {
            const Path hidden =
                path_select(paths, is_made, path_or(paths, is_gone, path_not(paths, is_known)),
                            local_is_hidden(importer, local, number));
            g_hash_table_insert(local->hidden, GUINT_TO_POINTER(number), GUINT_TO_POINTER(hidden));
        } else if (!is_loop) {
            g_autofree char *label =
                g_strdup_printf("whether %s is out of the reach of call %u",
                                name_of(importer, local->allocas[side]), number);
            observe(importer, label, label,
                    path_and(paths, is_gone,
                             path_and(paths, is_made,
                                      path_not(paths, local_is_hidden(importer, local, number)))),
                    truth(importer, true));
        }
    }
}
