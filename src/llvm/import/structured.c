// The machines' own loads and stores.
#include "llvm/import/memory.h"

#include <string.h>

// The registers' lanes that are in memory, as one vector.
typedef struct {
    Structured form;
    Type registers;
    Type whole;
    uint32_t first; // lane of each register
    uint32_t lanes;
} Arrangement;

static uint16_t place_of(const Arrangement *shape, uint32_t index, uint32_t lane) {
    return (uint16_t)(shape->form.layout == LAYOUT_CONSECUTIVE ? index * shape->lanes + lane
                                                               : lane * shape->form.count + index);
}

static void store_registers(Importer *importer, const Request *request, const Arrangement *shape,
                            const TermId *registers) {
    TermId whole = graph_leaf(importer->graph, OP_POISON, shape->whole, 0);
    for (uint32_t i = 0; i < shape->form.count; i++)
        for (uint32_t lane = 0; lane < shape->lanes; lane++)
            whole =
                graph_pick(importer->graph, whole, registers[i],
                           (Pick){place_of(shape, i, lane), (uint16_t)(shape->first + lane), i});
    store_value(importer, request, whole);
}

static Fields load_registers(Importer *importer, const Request *request, const Arrangement *shape,
                             const TermId *registers) {
    Graph *graph = importer->graph;
    const TermId whole = load_value(importer, request, shape->whole);
    Fields result = {.count = shape->form.count};
    for (uint32_t i = 0; i < result.count; i++) {
        if (shape->form.layout == LAYOUT_LANE) {
            result.at[i] =
                graph_insert(graph, registers[i], graph_extract(graph, whole, i), shape->first);
        } else if (shape->form.layout == LAYOUT_REPEATED) {
            result.at[i] =
                graph_unary(graph, OP_SPREAD, shape->registers, graph_extract(graph, whole, i));
        } else {
            result.at[i] = graph_leaf(graph, OP_POISON, shape->registers, 0);
            for (uint32_t lane = 0; lane < shape->lanes; lane++)
                result.at[i] = graph_pick(graph, result.at[i], whole,
                                          (Pick){(uint16_t)lane, place_of(shape, i, lane), 0});
        }
    }
    return result;
}

static Fields import_neon(Importer *importer, LLVMValueRef call, Structured form) {
    const bool takes_registers = form.writes || form.layout == LAYOUT_LANE;
    Arrangement shape = {
        .form = form,
        .registers =
            import_type(importer, takes_registers ? LLVMTypeOf(LLVMGetOperand(call, 0))
                                                  : LLVMStructGetTypeAtIndex(LLVMTypeOf(call), 0))};
    uint64_t first = 0;
    if (shape.registers.kind == TYPE_POINTER || shape.registers.lanes == 0 ||
        (form.layout == LAYOUT_LANE && (!constant_splat(LLVMGetOperand(call, form.count), &first) ||
                                        first >= shape.registers.lanes)))
        return one_field(refuse_instruction(importer, call));
    shape.first = (uint32_t)first;
    shape.lanes = form.layout >= LAYOUT_LANE ? 1 : shape.registers.lanes;
    shape.whole =
        (Type){shape.registers.kind, shape.registers.bits, (uint16_t)(shape.lanes * form.count)};
    TermId registers[MAX_OPERANDS] = {0};
    for (uint32_t i = 0; takes_registers && i < form.count; i++)
        registers[i] = import_argument(importer, call, i);
    const Request request =
        request_for(importer, call, LLVMGetNumArgOperands(call) - 1, shape.whole);
    if (is_refused(importer))
        return (Fields){0};
    if (!form.writes)
        return load_registers(importer, &request, &shape, registers);
    store_registers(importer, &request, &shape, registers);
    return (Fields){0};
}

// The store needs its page even with no lane on. So does llc's code for a masked store, which
// therefore excuses one in the same vector.
static void require_page(Importer *importer, const Entry *store) {
    const GArray *log = importer->interface->source_log;
    Pair *pair = importer->interface->pair;
    const TermId is_writable = page_is_writable(importer, store, STRAY_BESIDE_ANY);
    require(importer, is_writable);
    for (guint i = 0; i < log->len; i++) {
        const Entry *own = &g_array_index(log, Entry, i);
        if (own->is_masked && own->writes && !own->is_predicated)
            pair->caveat = "an HVX predicated store needs its page even when no lane is on, as "
                           "llc's code for the source's masked store does";
    }
    if (importer->place.most_calls > 0)
        suppose(importer, is_writable,
                "the two differ only if a page is not mapped at a predicated store, and what a "
                "call maps is not modelled");
}

// The low bits of the address are ignored.
static void import_hvx(Importer *importer, LLVMValueRef call, bool is_negated) {
    Graph *graph = importer->graph;
    const TermId predicate = import_argument(importer, call, 0);
    const TermId value = import_argument(importer, call, 2);
    Request request = request_for(importer, call, 1, graph_type(graph, value));
    if (is_refused(importer))
        return;
    request.mask = is_negated ? graph_binary(graph, OP_XOR, predicate,
                                             graph_const(graph, graph_type(graph, predicate), 1))
                              : predicate;
    request.rounds_down = true;
    request.alignment = request.size;
    if (LLVMIsConstant(LLVMGetOperand(call, 0)) && !mask_is_defined(LLVMGetOperand(call, 0)))
        refuse(importer, "a mask with an undef or poison lane");
    store_value(importer, &request, value);
    Entry *store = &g_array_index(importer->log, Entry, importer->log->len - 1);
    store->is_predicated = true;
    if (importer->side == SIDE_TARGET && !is_refused(importer))
        require_page(importer, store);
}

bool import_machine_access(Importer *importer, LLVMValueRef call, Fields *result) {
    const char *name = intrinsic_called(call);
    Structured form;
    if (structured_decode(call, &form))
        *result = import_neon(importer, call, form);
    else if (g_str_has_prefix(name, "hexagon.V6.vmaskedstore") ||
             (g_str_has_prefix(name, "hexagon.V6.vS32b.") && strstr(name, "qpred.ai")))
        import_hvx(importer, call, strstr(name, "nq") != NULL);
    else
        return false;
    return true;
}
