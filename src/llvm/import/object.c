// The objects that pointers point into. Each provenance that is asked about gets inputs for its
// bounds and its state, which hold unless an earlier one turns out to be the same.
#include "llvm/import/memory.h"

#include "ir/value.h"
#include "llvm/import/linkage.h"

enum { MAX_OBJECTS = 256 };

typedef enum { FIELD_START, FIELD_SIZE, FIELD_DEAD, FIELD_CONSTANT } Field;

static void assume(Importer *importer, Value condition) {
    g_array_append_val(importer->interface->assumed, condition.id);
}

static void suppose_throughout(Importer *importer, TermId condition, const char *reason) {
    Pair *pair = importer->interface->pair;
    Program usual = {NO_TERM, pair->usual};
    program_require(importer->graph, &usual, condition);
    pair->usual = usual.defined;
    pair->unusual = pair->unusual ? pair->unusual : reason;
}

void suppose(Importer *importer, TermId condition, const char *reason) {
    suppose_throughout(importer,
                       when(importer, importer->place.is_reached, condition, truth(importer, true)),
                       reason);
}

// With a number, whether that call frees it.
static Value own_field(Importer *importer, guint index, Field field, uint32_t number) {
    static const char *const PHRASES[] = {"starts at", "has the size", "is dead", "is constant"};
    const char *pointer = g_array_index(importer->interface->objects, NamedValue, index).name;
    g_autofree char *key = g_strdup_printf("object %u %u %u", index, field, number);
    g_autofree char *name = number
                                ? g_strdup_printf("call %u frees the object of %s", number, pointer)
                                : g_strdup_printf("the object of %s %s", pointer, PHRASES[field]);
    return (Value){importer->graph,
                   shared_input(importer, key, name,
                                field <= FIELD_SIZE ? address_type(importer) : TYPE_BOOL,
                                FLAG_NOUNDEF | FLAG_EVENT)};
}

static Value provenance_at(const Importer *importer, guint index) {
    return (Value){importer->graph,
                   g_array_index(importer->interface->objects, NamedValue, index).value};
}

// The object of null is empty.
static TermId field_of(Importer *importer, guint index, Field field, uint32_t number) {
    const Value provenance = provenance_at(importer, index);
    Value value = own_field(importer, index, field, number);
    for (guint i = index; i-- > 0;)
        value = pick(equal(provenance_at(importer, i), provenance),
                     own_field(importer, i, field, number), value);
    return pick(is_zero(provenance), like(value, 0), value).id;
}

static Value is_before(Importer *importer, guint a, guint b) {
    const Value end =
        plus(own_field(importer, a, FIELD_START, 0), own_field(importer, a, FIELD_SIZE, 0));
    return bit_or(own_field(importer, a, FIELD_DEAD, 0),
                  bit_not(below(own_field(importer, b, FIELD_START, 0), end)));
}

static void assume_well_formed(Importer *importer, guint index, bool may_be_new) {
    const Value start = own_field(importer, index, FIELD_START, 0);
    const Value size = own_field(importer, index, FIELD_SIZE, 0);
    assume(importer, bit_not(bit_or(bit_or(is_zero(start), is_negative(size)),
                                    below(plus(start, size), start))));
    for (guint i = 0; i < index; i++) {
        const Value is_apart =
            bit_or(equal(provenance_at(importer, i), provenance_at(importer, index)),
                   bit_or(is_before(importer, i, index), is_before(importer, index, i)));
        if (may_be_new)
            suppose(importer, is_apart.id,
                    "the two differ only if an object takes the place of one that a call frees");
        else
            assume(importer, is_apart);
    }
}

static guint object_index(Importer *importer, TermId root, const char *name, bool may_be_new) {
    GArray *objects = importer->interface->objects;
    const TermId anchor = anchored(importer, provenance_of(importer, root));
    const TermId provenance = anchor == NO_TERM
                                  ? graph_const(importer->graph, address_type(importer), 0)
                                  : or_zero(importer, anchor);
    if (anchor == NO_TERM)
        refuse(importer, "an address that depends on a freeze or a NaN");
    for (guint i = 0; i < objects->len; i++)
        if (provenance_at(importer, i).id == provenance)
            return i;
    // Each is held against all before it.
    if (objects->len == MAX_OBJECTS)
        refuse(importer, "pointers into more than %d objects", MAX_OBJECTS);
    g_array_append_vals(objects, &(NamedValue){g_strdup(name), provenance, NO_TERM}, 1);
    assume_well_formed(importer, objects->len - 1, may_be_new);
    return objects->len - 1;
}

TermId objects_are_at(Importer *importer, uint64_t start, uint64_t size) {
    Value all = {importer->graph, truth(importer, true)};
    for (guint i = 0; i < importer->interface->objects->len; i++) {
        all = bit_and(all, bit_not(is_zero(provenance_at(importer, i))));
        for (Field field = FIELD_START; field <= FIELD_CONSTANT; field++) {
            const Value own = own_field(importer, i, field, 0);
            all = bit_and(all, equal(own, like(own, field == FIELD_START  ? start
                                                    : field == FIELD_SIZE ? size
                                                                          : 0)));
        }
    }
    return all.id;
}

Region *region_at(const Importer *importer, Location at) {
    return g_hash_table_lookup(importer->regions, GUINT_TO_POINTER(at.root));
}

static bool is_global(const Importer *importer, TermId root) {
    return g_hash_table_contains(importer->interface->globals, GUINT_TO_POINTER(root));
}

Object object_at(Importer *importer, Location at, const char *name) {
    const Region *region = region_at(importer, at);
    if (region && region->contents == NO_TERM)
        return (Object){locate(importer, at.root).base,
                        graph_const(importer->graph, address_type(importer), region->size),
                        region->is_dead, truth(importer, false)};
    if (function_attribute(importer->function, FUNCTION_INDEX, "null_pointer_is_valid"))
        refuse(importer, "memory under the attribute null_pointer_is_valid");
    const guint index = object_index(importer, at.root, name, importer->place.most_calls > 0);
    Object object = {
        field_of(importer, index, FIELD_START, 0), field_of(importer, index, FIELD_SIZE, 0),
        field_of(importer, index, FIELD_DEAD, 0), field_of(importer, index, FIELD_CONSTANT, 0)};
    for (guint i = 0; i < importer->log->len && !is_global(importer, at.root); i++) {
        const Entry call = g_array_index(importer->log, Entry, i);
        if (call.may_free)
            object.is_dead = either_of(importer, object.is_dead,
                                       when(importer, call.enabled,
                                            field_of(importer, index, FIELD_DEAD, call.number),
                                            truth(importer, false)));
    }
    return object;
}

TermId bytes_inside(Importer *importer, Object object, Location at, uint32_t size) {
    Graph *graph = importer->graph;
    const Type type = type_vector(size, address_type(importer).bits);
    const TermId offsets = graph_binary(graph, OP_ADD, graph_leaf(graph, OP_LANE, type, 0),
                                        graph_const(graph, type, at.offset));
    const TermId depth =
        graph_unary(graph, OP_SPREAD, type, graph_binary(graph, OP_SUB, at.base, object.start));
    return graph_unary(graph, OP_FACT, type_vector(size, 1),
                       graph_binary(graph, OP_ULT, graph_binary(graph, OP_ADD, depth, offsets),
                                    graph_unary(graph, OP_SPREAD, type, object.size)));
}

void require_readable(Importer *importer, TermId pointer, uint64_t size, bool may_be_null) {
    Graph *graph = importer->graph;
    const Location at = locate(importer, pointer);
    if (at.base == NO_TERM) {
        refuse(importer, "an address that depends on a freeze or a NaN");
        return;
    }
    const Object object = object_at(importer, at,
                                    graph_name(graph, at.root) ? graph_name(graph, at.root)
                                                               : "a dereferenceable pointer");
    const TermId was_reached = importer->place.is_reached;
    if (may_be_null)
        importer->place.is_reached =
            when(importer, is_zero((Value){graph, address_of(importer, pointer)}).id,
                 truth(importer, false), was_reached);
    require(importer, negation(importer, object.is_dead));
    require(importer, bytes_inside(importer, object, at, (uint32_t)MIN(size, MAX_LANES)));
    // An object is all of a piece, so its last byte speaks for the rest.
    if (size > MAX_LANES) {
        require(importer, bytes_inside(importer, object,
                                       (Location){at.root, at.base, at.offset + size - 1, 0}, 1));
        require(importer, truth(importer, size < bits_sign(address_type(importer).bits)));
    }
    importer->place.is_reached = was_reached;
}

// ---- Allocas

static void add_region(Importer *importer, TermId root, Region region) {
    g_hash_table_insert(importer->regions, GUINT_TO_POINTER(root),
                        g_memdup2(&region, sizeof region));
}

// Nothing can tell where it is but by the low bits, so it is put well away from both ends.
TermId import_alloca(Importer *importer, LLVMValueRef alloca) {
    const Type address = address_type(importer);
    import_type(importer, LLVMTypeOf(alloca));
    uint64_t size = 0;
    uint64_t count = 0;
    if (!type_size_in(layout_around(alloca), LLVMGetAllocatedType(alloca), &size) ||
        !constant_splat(LLVMGetOperand(alloca, 0), &count) ||
        (Bits)size * count + LLVMGetAlignment(alloca) > bits_sign(address.bits - 2U))
        return refuse(importer, "an alloca of unknown or huge size");
    if (pointer_escapes(alloca, false))
        return refuse(importer, "an alloca whose address is used for more than loads and stores");
    bool has_lifetime = false;
    for (LLVMUseRef use = LLVMGetFirstUse(alloca); use; use = LLVMGetNextUse(use))
        has_lifetime |= g_str_equal(intrinsic_called(LLVMGetUser(use)), "lifetime.start");
    const guint number = g_hash_table_size(importer->regions) + 1;
    g_autofree char *key = g_strdup_printf("alloca %u", number);
    const Value any = {importer->graph, shared_input(importer, key, NULL, address, FLAG_NOUNDEF)};
    const Value start = bit_or(bit_and(any, like(any, (SignedBits)(bits_sign(address.bits - 2U) -
                                                                   LLVMGetAlignment(alloca)))),
                               like(any, (SignedBits)bits_sign(address.bits - 1U)));
    const TermId root = pointer_from(importer, start.id, like(any, number).id);
    add_region(importer, root, (Region){NO_TERM, size * count, truth(importer, has_lifetime)});
    return root;
}

// ---- Globals

// False if it holds an address, or something else that has no bytes here.
static bool lay_out(Importer *importer, LLVMValueRef constant, uint64_t offset, TermId *contents) {
    Graph *graph = importer->graph;
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(importer->function));
    LLVMTypeRef llvm = LLVMTypeOf(constant);
    const bool is_struct = LLVMGetTypeKind(llvm) == LLVMStructTypeKind;
    Type type;
    if (is_struct || LLVMGetTypeKind(llvm) == LLVMArrayTypeKind) {
        bool is_known = !LLVMIsAConstantExpr(constant);
        for (unsigned i = 0;
             is_known && i < (is_struct ? LLVMCountStructElementTypes(llvm)
                                        : MIN(LLVMGetArrayLength2(llvm), MAX_LANES));
             i++)
            is_known = lay_out(
                importer, LLVMGetAggregateElement(constant, i),
                offset + (is_struct ? LLVMOffsetOfElement(layout, llvm, i)
                                    : i * LLVMABISizeOfType(layout, LLVMGetElementType(llvm))),
                contents);
        return is_known;
    }
    if (!type_from_llvm(llvm, &type) || type.bits % CHAR_BIT || LLVMIsAConstantExpr(constant))
        return false;
    const TermId bytes = bytes_of(graph, import_fields(importer, constant).at[0]);
    for (uint32_t i = 0; i < type_byte_count(type) && !is_refused(importer); i++)
        *contents =
            graph_insert(graph, *contents, graph_extract(graph, bytes, i), (uint32_t)offset + i);
    return true;
}

static void import_contents(Importer *importer, LLVMValueRef global, TermId root, uint64_t size) {
    const bool is_small = variable_is_final(global) && size > 0 && size <= MAX_LANES;
    TermId contents = is_small
                          ? graph_leaf(importer->graph, OP_UNDEF, type_vector((uint32_t)size, 8), 0)
                          : NO_TERM;
    const bool is_known = is_small && lay_out(importer, LLVMGetInitializer(global), 0, &contents);
    if (is_known)
        add_region(importer, root, (Region){.contents = contents});
    // Only a load that names the constant itself finds them.
    if (!is_known || pointer_escapes(global, false))
        doubt(importer,
              "the two differ unless the contents of @%s allow it, and those are not modelled",
              function_name(global));
}

// All that the model takes from it but its alignment.
static char *description_of(Importer *importer, LLVMValueRef global) {
    uint64_t size = 0;
    type_size_in(LLVMGetModuleDataLayout(LLVMGetGlobalParent(global)),
                 LLVMGlobalGetValueType(global), &size);
    g_autofree char *settings = settings_of(importer, global);
    // A definition that may be replaced may also be the one that is kept.
    g_autofree char *contents =
        LLVMIsDeclaration(global)
            ? g_strdup("")
            : take_message(LLVMPrintValueToString(LLVMGetInitializer(global)));
    return g_strdup_printf("%d %d %" G_GUINT64_FORMAT " %s %s", LLVMIsGlobalConstant(global),
                           variable_is_final(global), size, settings, contents);
}

// The sides share the variable, so what is assumed of the target's has to hold of the source's.
static void check_unchanged(Importer *importer, LLVMValueRef before, LLVMValueRef after) {
    check_properties(importer, before);
    g_autofree char *expected = description_of(importer, before);
    g_autofree char *description = description_of(importer, after);
    const bool may_newly_merge =
        LLVMIsGlobalConstant(after) && LLVMGetUnnamedAddress(before) != LLVMGlobalUnnamedAddr &&
        LLVMGetUnnamedAddress(after) == LLVMGlobalUnnamedAddr && pointer_escapes(after, true);
    if (!g_str_equal(expected, description) || may_newly_merge ||
        !LLVMTypeIsSized(LLVMGlobalGetValueType(before)))
        refuse(importer, "a change of @%s", function_name(after));
    else if (variable_alignment(after) > variable_alignment(before)
                 ? !variable_can_be_realigned(before) || !variable_can_be_realigned(after)
                 : variable_alignment(after) < variable_alignment(before) &&
                       !LLVMIsDeclaration(after))
        refuse(importer, "a change of the alignment of @%s", function_name(after));
}

static Value is_at_start(Importer *importer, TermId root) {
    const guint index = object_index(importer, root, NULL, false);
    return equal((Value){importer->graph, field_of(importer, index, FIELD_START, 0)},
                 (Value){importer->graph, address_of(importer, root)});
}

// One that another module defines may be a part of a greater object.
static void assume_placed(Importer *importer, LLVMValueRef global, TermId root, uint64_t size) {
    Graph *graph = importer->graph;
    const guint index = object_index(importer, root, graph_name(graph, root), false);
    const Value own_size = {graph, field_of(importer, index, FIELD_SIZE, 0)};
    assume(importer, bit_not(is_zero(provenance_at(importer, index))));
    assume(importer, variable_is_final(global) ? equal(own_size, like(own_size, size))
                                               : bit_not(below(own_size, like(own_size, size))));
    assume(importer, bit_not((Value){graph, field_of(importer, index, FIELD_DEAD, 0)}));
    if (LLVMIsGlobalConstant(global))
        assume(importer, (Value){graph, field_of(importer, index, FIELD_CONSTANT, 0)});
}

static Value is_inside(Importer *importer, LLVMValueRef global, TermId root) {
    Graph *graph = importer->graph;
    const guint index = object_index(importer, root, NULL, false);
    const Value whole = {graph, field_of(importer, index, FIELD_SIZE, 0)};
    const Value depth = minus((Value){graph, address_of(importer, root)},
                              (Value){graph, field_of(importer, index, FIELD_START, 0)});
    const uint64_t size = LLVMABISizeOfType(LLVMGetModuleDataLayout(LLVMGetGlobalParent(global)),
                                            LLVMGlobalGetValueType(global));
    return bit_not(below(minus(whole, like(whole, size)), depth));
}

// LLVM often takes two names for two objects where the linker need not, so that refutes nothing.
static void assume_apart(Importer *importer, LLVMValueRef global, TermId root) {
    const Value own = provenance_at(importer, object_index(importer, root, NULL, false));
    TermId is_shared = truth(importer, false);
    GHashTableIter each;
    g_hash_table_iter_init(&each, importer->interface->globals);
    for (gpointer key = NULL, other = NULL; g_hash_table_iter_next(&each, &key, &other);) {
        const TermId other_root = GPOINTER_TO_UINT(key);
        if (other_root == root)
            continue;
        const Value is_same =
            equal(provenance_at(importer, object_index(importer, other_root, NULL, false)), own);
        if (variables_may_be_one(global, other))
            is_shared = either_of(importer, is_shared, is_same.id);
        else if (other_root < root)
            assume(importer, bit_not(is_same));
    }
    const bool may_share = is_shared != truth(importer, false);
    if (may_share)
        suppose_throughout(
            importer, negation(importer, is_shared),
            "the two differ only if two globals are one object, as the linker may make them");
    assume(importer, may_share && !variable_is_final(global)
                         ? pick((Value){importer->graph, is_shared},
                                is_inside(importer, global, root), is_at_start(importer, root))
                         : is_at_start(importer, root));
}

void assume_globals_apart(Importer *importer) {
    GHashTableIter each;
    g_hash_table_iter_init(&each, importer->interface->globals);
    for (gpointer root = NULL, global = NULL; g_hash_table_iter_next(&each, &root, &global);)
        assume_apart(importer, global, GPOINTER_TO_UINT(root));
}

TermId import_global(Importer *importer, LLVMValueRef global) {
    Interface *interface = importer->interface;
    uint64_t size = 0;
    const Type type = import_type(importer, LLVMTypeOf(global));
    check_properties(importer, global);
    if (is_refused(importer) || !*function_name(global) ||
        !type_size_in(LLVMGetModuleDataLayout(LLVMGetGlobalParent(global)),
                      LLVMGlobalGetValueType(global), &size))
        return refuse(importer, "the address of @%s", function_name(global));
    LLVMValueRef original = LLVMGetNamedGlobal(interface->source_module, function_name(global));
    if (original && original != global)
        check_unchanged(importer, original, global);
    else if (!original && !global_is_local(global))
        refuse(importer, "the variable @%s, which the source lacks", function_name(global));
    if (is_refused(importer))
        return truth(importer, false);
    g_autofree char *name = g_strconcat("@", function_name(global), NULL);
    const TermId root = shared_input(importer, name, name, type, FLAG_NOUNDEF);
    if (!is_global(importer, root))
        assume_placed(importer, global, root, size);
    // The source's linkage says what the two may take for granted.
    g_hash_table_insert(interface->globals, GUINT_TO_POINTER(root), original ? original : global);
    const Value address = {importer->graph, address_of(importer, root)};
    assume(importer, is_zero(bit_and(address, like(address, variable_alignment(global) - 1))));
    if (LLVMIsGlobalConstant(global))
        import_contents(importer, global, root, size);
    // A pass sees each use of it, and a back end only one function's.
    else if (global_is_local(global) && !interface->is_concrete)
        doubt(importer,
              "the two differ unless the module's other uses of %s allow it, and those are not "
              "modelled",
              name);
    g_hash_table_insert(importer->values, global,
                        g_memdup2((Fields[]){one_field(root)}, sizeof(Fields)));
    return root;
}
