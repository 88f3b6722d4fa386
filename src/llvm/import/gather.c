// The masked accesses whose lanes are not at their own places: gathers and scatters, which are an
// access for each lane, and expanding loads and compressing stores, which are one of the first few.
#include "llvm/import/layout.h"

#include "ir/value.h"

enum { MAX_SPARSE_LANES = 64 };

// The operands are those of a masked load or store.
typedef struct {
    Request request;
    Type type;
    TermId value; // that is stored, or passed through
    bool writes;
} Sparse;

// Lanes that overlap are written from the lowest up.
static TermId access_each_lane(Importer *importer, const Sparse *sparse) {
    Graph *graph = importer->graph;
    LLVMAttributeRef stated =
        attribute_at(sparse->request.instruction, 1U + sparse->writes, "align");
    const TermId pointers = import_fields(importer, sparse->request.pointer).at[0];
    Request request = sparse->request;
    request.size = stored_size(type_lane(sparse->type));
    request.alignment = stated ? LLVMGetEnumAttributeValue(stated) : 1;
    TermId loaded = graph_leaf(graph, OP_POISON, sparse->type, 0);
    for (uint32_t lane = 0; lane < sparse->type.lanes && !is_refused(importer); lane++) {
        request.address = graph_extract(graph, pointers, lane);
        request.mask = graph_is_const(graph, sparse->request.mask, 1)
                           ? NO_TERM
                           : lanes_from(graph, sparse->request.mask, lane, 1);
        if (sparse->writes)
            store_value(importer, &request, graph_extract(graph, sparse->value, lane));
        else
            loaded = graph_insert(graph, loaded,
                                  load_value(importer, &request, type_lane(sparse->type)), lane);
    }
    return loaded;
}

static TermId access_first_lanes(Importer *importer, const Sparse *sparse) {
    Graph *graph = importer->graph;
    const Type counts = type_with_bits(sparse->type, CHAR_BIT);
    const TermId mask = require_settled(importer, sparse->request.mask);
    TermId places = graph_const(graph, counts, 0); // how many lanes are on before each
    TermId packed = graph_leaf(graph, OP_POISON, sparse->type, 0);
    Value count = {graph, graph_const(graph, type_int(CHAR_BIT), 0)};
    for (uint32_t lane = 0; lane < sparse->type.lanes; lane++) {
        // A lane that is off is overwritten by the next that is on, or else is not stored.
        packed = graph_add(
            graph,
            (Term){.op = OP_INSERT_AT,
                   .type = sparse->type,
                   .arity = 3,
                   .operands = {packed, graph_extract(graph, sparse->value, lane), count.id}});
        places = graph_insert(graph, places, count.id, lane);
        count = plus(count, resize((Value){graph, graph_extract(graph, mask, lane)}, CHAR_BIT));
    }
    Request request = sparse->request;
    request.mask = graph_binary(graph, OP_ULT, graph_leaf(graph, OP_LANE, counts, 0),
                                graph_unary(graph, OP_SPREAD, counts, count.id));
    if (!sparse->writes)
        return graph_lookup(graph, load_value(importer, &request, sparse->type), places);
    store_value(importer, &request, packed);
    return NO_TERM;
}

bool import_sparse_access(Importer *importer, LLVMValueRef call, Fields *result) {
    const char *name = intrinsic_called(call);
    const bool has_pointers =
        g_str_equal(name, "masked.gather") || g_str_equal(name, "masked.scatter");
    if (!has_pointers && !g_str_equal(name, "masked.expandload") &&
        !g_str_equal(name, "masked.compressstore"))
        return false;
    Sparse sparse = {.writes = LLVMGetTypeKind(LLVMTypeOf(call)) == LLVMVoidTypeKind};
    sparse.value = import_argument(importer, call, sparse.writes ? 0 : 2);
    sparse.type = graph_type(importer->graph, sparse.value);
    if (is_refused(importer))
        return true;
    sparse.request = request_for(importer, call, sparse.writes, sparse.type);
    sparse.request.mask = import_mask(importer, call, 1U + sparse.writes);
    // Of other lanes, LangRef does not say how far apart they lie.
    if (sparse.type.lanes > MAX_SPARSE_LANES || sparse.type.bits < CHAR_BIT ||
        !bits_is_power(sparse.type.bits))
        refuse_instruction(importer, call);
    if (is_refused(importer))
        return true;
    const TermId loaded = (has_pointers ? access_each_lane : access_first_lanes)(importer, &sparse);
    if (!sparse.writes)
        *result =
            one_field(graph_select(importer->graph, sparse.request.mask, loaded, sparse.value));
    return true;
}
