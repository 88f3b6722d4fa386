// Control flow. Blocks are taken after all that lead to them, each under the condition of being
// reached, and a phi is a select on the conditions of its edges. A loop is cut or unrolled.
#include "ir/value.h"
#include "llvm/import/branches.h"
#include "llvm/import/cuts.h"
#include "llvm/import/locals.h"
#include "llvm/import/match.h"
#include "llvm/import/unroll.h"

// Each access is compared with those before it.
enum { MAX_INSTRUCTIONS = 20000, MAX_LOG_ENTRIES = 4096 };

typedef struct {
    GArray *arrivals;
    // Of a header, while its loop is walked:
    Cut *cut;
    Unrolling *unrolling;
} Block;

typedef struct {
    Importer *importer;
    const Outline *outline;
    Block *blocks;
    GArray *returns; // of Arrival
    uint32_t instruction_count;
} Walk;

// The outermost loop that the edge leaves, or NULL.
static const Block *loop_left(const Walk *walk, FlowNode from, FlowNode to) {
    const Flow *flow = walk->outline->flow;
    const Block *left = NULL;
    for (FlowNode loop = flow_loop_of(flow, from);
         loop != NO_NODE && !flow_is_inside(flow, to, loop); loop = flow_loop_around(flow, loop))
        left = &walk->blocks[loop];
    return left;
}

static LLVMValueRef incoming_value(LLVMValueRef phi, LLVMBasicBlockRef from) {
    unsigned index = 0;
    while (LLVMGetIncomingBlock(phi, index) != from)
        index++;
    return LLVMGetIncomingValue(phi, index);
}

static void take_edge(const Walk *walk, LLVMBasicBlockRef from, LLVMBasicBlockRef to, Path path) {
    Importer *importer = walk->importer;
    if (path == importer->interface->paths.never)
        return;
    Arrival arrival = {importer->place, g_array_new(FALSE, FALSE, sizeof(Fields))};
    arrival.place.is_reached = path;
    for (LLVMValueRef phi = LLVMGetFirstInstruction(to); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi))
        g_array_append_vals(arrival.values,
                            (Fields[]){import_fields(importer, incoming_value(phi, from))}, 1);
    const FlowNode node = outline_node(walk->outline, to);
    g_array_append_val(walk->blocks[node].arrivals, arrival);
    const Block *left = loop_left(walk, outline_node(walk->outline, from), node);
    if (left && left->unrolling)
        unrolling_exit(left->unrolling, arrival.place);
}

static void import_return(const Walk *walk, LLVMValueRef instruction) {
    Importer *importer = walk->importer;
    const Fields value = LLVMGetNumOperands(instruction)
                             ? import_fields(importer, LLVMGetOperand(instruction, 0))
                             : (Fields){0};
    if (attribute_at(importer->function, FUNCTION_INDEX, "noreturn"))
        require(importer, truth(importer, false));
    const Arrival arrival = {importer->place, g_array_new(FALSE, FALSE, sizeof(Fields))};
    g_array_append_val(arrival.values, value);
    g_array_append_val(walk->returns, arrival);
}

static void import_terminator(const Walk *walk, LLVMValueRef terminator) {
    Importer *importer = walk->importer;
    const LLVMOpcode opcode = LLVMGetInstructionOpcode(terminator);
    if (opcode == LLVMRet) {
        import_return(walk, terminator);
    } else if (opcode == LLVMUnreachable) {
        require(importer, truth(importer, false));
    } else if (opcode == LLVMBr || opcode == LLVMSwitch) {
        g_autoptr(GArray) edges = import_branch(importer, terminator);
        for (guint i = 0; i < edges->len && !is_refused(importer); i++)
            take_edge(walk, LLVMGetInstructionParent(terminator), LLVMGetSuccessor(terminator, i),
                      id_at(edges, i));
    } else {
        refuse_instruction(importer, terminator);
    }
}

// In an unrolled loop a counter is a constant, and so tells whether there is another trip.
static TermId folded(Graph *graph, TermId value) {
    const Term term = graph_term(graph, value);
    return term.op >= OP_ADD && term.op < OP_FREEZE && term.type.lanes == 0
               ? graph_add_folded(graph, term)
               : value;
}

static void define_value(Importer *importer, LLVMValueRef instruction, Fields value) {
    if (is_refused(importer))
        return;
    if (importer->trips->len > 0 && value.count == 1)
        value.at[0] = folded(importer->graph, value.at[0]);
    if (importer->interface->pairing)
        value = match_value(importer, instruction, value);
    g_hash_table_insert(importer->values, instruction, g_memdup2(&value, sizeof value));
    if (value.count > 0)
        name_by_trip(importer, instruction);
    for (uint32_t i = 0; i < value.count; i++) {
        const NamedValue named = {field_name(name_of(importer, instruction), i, value.count),
                                  value.at[i], importer->place.is_reached};
        g_array_append_val(importer->interface->pair->named[importer->side], named);
    }
}

static void check_size(Walk *walk) {
    Importer *importer = walk->importer;
    if (++walk->instruction_count > MAX_INSTRUCTIONS)
        refuse(importer, "a function of more than %d instructions", MAX_INSTRUCTIONS);
    if (importer->log->len > MAX_LOG_ENTRIES)
        refuse(importer, "more than %d accesses and calls", MAX_LOG_ENTRIES);
    check_effort(importer);
}

static bool import_block(void *context, FlowNode node) {
    Walk *walk = context;
    Importer *importer = walk->importer;
    g_auto(Arrival) arrival = {0};
    if (!arrivals_merge(importer, walk->blocks[node].arrivals, &arrival))
        return true;
    importer->place = arrival.place;
    guint phi_count = 0;
    for (LLVMValueRef at = LLVMGetFirstInstruction(walk->outline->blocks->pdata[node]);
         at && !is_refused(importer); at = LLVMGetNextInstruction(at)) {
        check_properties(importer, at);
        if (is_refused(importer))
            break;
        importer->instruction = at;
        importer->first_new = importer->graph->count;
        note_escapes(importer, at);
        if (LLVMIsATerminatorInst(at))
            import_terminator(walk, at);
        else
            define_value(importer, at,
                         LLVMIsAPHINode(at)
                             ? apply_fast_math(importer, at,
                                               g_array_index(arrival.values, Fields, phi_count++))
                             : import_instruction(importer, at));
        check_size(walk);
    }
    importer->instruction = NULL;
    return !is_refused(importer);
}

// `arrival` is NULL if no path leads to this trip.
static bool cuts_trip(const Walk *walk, FlowNode header, uint32_t trip, Arrival *arrival) {
    Block *block = &walk->blocks[header];
    if (trip == 0 && arrival)
        block->cut = cut_enter(walk->importer, walk->outline, header, arrival);
    else if (trip > 0)
        cut_close(walk->importer, walk->outline, block->cut, arrival);
    return trip == 0 && arrival;
}

static bool unrolls_trip(const Walk *walk, FlowNode header, uint32_t trip, const Arrival *arrival) {
    Block *block = &walk->blocks[header];
    if (trip == 0 && !arrival)
        return false;
    if (trip == 0)
        block->unrolling = unrolling_new(walk->importer, walk->outline, header);
    if (arrival && unrolling_goes_on(block->unrolling, arrival, trip))
        return true;
    unrolling_end(block->unrolling);
    g_clear_pointer(&block->unrolling, unrolling_free);
    return false;
}

static bool makes_trip(void *context, FlowNode header, uint32_t trip) {
    const Walk *walk = context;
    GArray *arrivals = walk->blocks[header].arrivals;
    Arrival merged = {0};
    Arrival *arrival = arrivals_merge(walk->importer, arrivals, &merged) ? &merged : NULL;
    const bool goes_on = walk->importer->interface->pairing
                             ? cuts_trip(walk, header, trip, arrival)
                             : unrolls_trip(walk, header, trip, arrival);
    if (goes_on)
        g_array_append_val(arrivals, merged);
    else
        arrival_clear(&merged);
    return goes_on;
}

// By their paths, so that both sides take the arms of a branch in one order.
static uint32_t rank_of(void *context, FlowNode node) {
    const GArray *arrivals = ((const Walk *)context)->blocks[node].arrivals;
    Path last = 0;
    for (guint i = 0; i < arrivals->len; i++)
        last = MAX(last, g_array_index(arrivals, Arrival, i).place.is_reached);
    return last;
}

Fields import_body(Importer *importer) {
    g_auto(Outline) outline = outline_of(importer->function);
    g_autofree Block *blocks = g_new0(Block, outline.blocks->len);
    g_autoptr(GArray) returns = arrivals_new();
    Walk walk = {importer, &outline, blocks, returns, 0};
    const Fields nothing = fields_filled(
        importer, LLVMGetReturnType(LLVMGlobalGetValueType(importer->function)), OP_POISON);
    for (FlowNode node = 0; node < outline.blocks->len; node++)
        blocks[node].arrivals = arrivals_new();
    g_array_append_vals(blocks[0].arrivals,
                        &(Arrival){importer->place, g_array_new(FALSE, FALSE, sizeof(Fields))}, 1);
    if (!outline.is_reducible)
        refuse(importer, "a loop with more than one way in");
    else if (outline_has_parallel_loop(&outline))
        refuse(importer, "a loop with llvm.loop.parallel_accesses");
    else if (outline.has_loops && !importer->interface->pairing &&
             importer->interface->pair->bound == 0)
        refuse(importer, "a loop");
    else
        flow_walk(outline.flow, &(Walker){&walk, import_block, makes_trip, rank_of});
    for (FlowNode node = 0; node < outline.blocks->len; node++) {
        g_array_unref(blocks[node].arrivals);
        g_clear_pointer(&blocks[node].unrolling, unrolling_free);
    }
    g_auto(Arrival) end = {0};
    const bool returns_at_all = !is_refused(importer) && arrivals_merge(importer, returns, &end);
    if (returns_at_all)
        importer->place = end.place;
    importer->place.is_reached = path_not(&importer->interface->paths, importer->has_stopped);
    return returns_at_all ? g_array_index(end.values, Fields, 0) : nothing;
}
