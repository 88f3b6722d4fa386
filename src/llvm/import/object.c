// The objects that pointers point into. Each provenance that is asked about gets inputs for its
// bounds and its state, which hold unless an earlier one turns out to be the same.
#include "llvm/import/object.h"

#include "llvm/import/basis.h"

enum { MAX_OBJECTS = 256 };

void assume(Importer *importer, Value condition) {
    g_array_append_val(importer->interface->assumed, condition.id);
}

void suppose_throughout(Importer *importer, TermId condition, const char *reason) {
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

// Null then has an object like any other pointer's, and an object may start there.
static bool null_is_valid(const Importer *importer) {
    return attribute_at(importer->function, FUNCTION_INDEX, "null_pointer_is_valid") != NULL;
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

Value provenance_at(const Importer *importer, guint index) {
    return (Value){importer->graph,
                   g_array_index(importer->interface->objects, NamedValue, index).value};
}

TermId field_of(Importer *importer, guint index, Field field, uint32_t number) {
    gpointer key = GSIZE_TO_POINTER(((size_t)number * MAX_OBJECTS * 2 + index) * 4 + field);
    const TermId known = GPOINTER_TO_UINT(g_hash_table_lookup(importer->interface->fields, key));
    if (known)
        return known;
    const Value provenance = provenance_at(importer, index);
    Value value = own_field(importer, index, field, number);
    for (guint i = index; i-- > 0;)
        value = pick(equal(provenance_at(importer, i), provenance),
                     own_field(importer, i, field, number), value);
    if (!null_is_valid(importer))
        value = pick(is_zero(provenance), like(value, 0), value);
    g_hash_table_insert(importer->interface->fields, key, GUINT_TO_POINTER(value.id));
    return value.id;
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
    assume(importer, bit_not(bit_or(is_negative(size), below(plus(start, size), start))));
    if (null_is_valid(importer))
        suppose_throughout(
            importer, equal(is_zero(start), is_zero(provenance_at(importer, index))).id,
            "the two differ only if null is of another object than the one at its address");
    else
        assume(importer, bit_not(is_zero(start)));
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

guint object_index(Importer *importer, TermId root, const char *name, bool may_be_new) {
    GArray *objects = importer->interface->objects;
    const TermId anchor = anchored(importer, provenance_of(importer, root));
    const TermId provenance = anchor == NO_TERM
                                  ? graph_const(importer->graph, address_type(importer), 0)
                                  : without_tags(importer, or_zero(importer, anchor));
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

bool is_global(const Importer *importer, TermId root) {
    return g_hash_table_contains(importer->interface->globals, GUINT_TO_POINTER(root));
}

bool is_given(const Importer *importer, TermId root) {
    const GArray *foreign = importer->interface->foreign;
    for (guint i = 0; i < foreign->len; i++)
        if (g_array_index(foreign, Foreign, i).value == root &&
            g_array_index(foreign, Foreign, i).is_older)
            return true;
    return is_global(importer, root);
}

static TermId is_freed_by(Importer *importer, guint index, const Entry *call) {
    const Freeing *freeing = call->freeing;
    const Value own = provenance_at(importer, index);
    TermId is_listed = truth(importer, false);
    for (guint i = 0; freeing && i < freeing->provenances->len; i++)
        is_listed = either_of(importer, is_listed,
                              equal(own, (Value){own.graph, id_at(freeing->provenances, i)}).id);
    if (freeing && freeing->rule == FREES_THEM)
        return is_listed;
    const TermId is_freed = field_of(importer, index, FIELD_DEAD, call->number);
    if (freeing && freeing->rule == FREES_ONLY_THEM)
        return when(importer, is_listed, is_freed, truth(importer, false));
    if (freeing)
        suppose(importer, either_of(importer, is_listed, negation(importer, is_freed)),
                "the two differ only if a call frees what it may not write");
    return is_freed;
}

Object object_at(Importer *importer, Location at, const char *name) {
    const Local *local = local_at(importer, at.root);
    if (local)
        return (Object){locate(importer, at.root).base,
                        graph_const(importer->graph, address_type(importer), local->size),
                        truth(importer, false), truth(importer, false)};
    const guint index = object_index(importer, at.root, name, importer->place.most_calls > 0);
    Object object = {
        field_of(importer, index, FIELD_START, 0), field_of(importer, index, FIELD_SIZE, 0),
        field_of(importer, index, FIELD_DEAD, 0), field_of(importer, index, FIELD_CONSTANT, 0)};
    for (guint i = 0; i < importer->log->len && !is_global(importer, at.root); i++) {
        const Entry call = g_array_index(importer->log, Entry, i);
        const Path is_made =
            call.may_free ? given_here(importer, call.path) : truth(importer, false);
        if (is_made != truth(importer, false))
            object.is_dead = either_of(importer, object.is_dead,
                                       when(importer, is_made, is_freed_by(importer, index, &call),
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

TermId has_room(const Importer *importer, Object object, Location at, TermId length) {
    Graph *graph = importer->graph;
    const Value base = {graph, at.base};
    const Value depth = minus(plus(base, like(base, at.offset)), (Value){graph, object.start});
    return bit_not(below(minus((Value){graph, object.size}, depth), (Value){graph, length})).id;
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
        importer->place.is_reached = when(
            importer, or_zero(importer, is_zero((Value){graph, address_of(importer, pointer)}).id),
            truth(importer, false), was_reached);
    require(importer, negation(importer, object.is_dead));
    require(importer, negation(importer, is_in_local(importer, at, true)));
    require(importer, bytes_inside(importer, object, at, size > MAX_LANES ? 1 : (uint32_t)size));
    if (size > MAX_LANES)
        require(importer, has_room(importer, object, at,
                                   graph_const(graph, address_type(importer),
                                               MIN(size, bits_mask(address_type(importer).bits)))));
    importer->place.is_reached = was_reached;
}

void add_region(Importer *importer, TermId root, Region region) {
    g_hash_table_insert(importer->regions, GUINT_TO_POINTER(root),
                        g_memdup2(&region, sizeof region));
}
