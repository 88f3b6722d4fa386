// Control flow. Blocks are taken after all that lead to them, each under the condition of being
// reached, and a phi is a select on the conditions of its edges.
#include "llvm/import/importer.h"

// No time limit runs yet, and each access is compared with those before it.
enum { MAX_INSTRUCTIONS = 20000, MAX_LOG_ENTRIES = 4096, MAX_TERMS = 1 << 21 };

typedef struct {
    uint32_t edges_left;
    Place entry;
    GHashTable *edges; // the blocks that lead here, to the condition of coming from each
} Block;

typedef struct {
    Importer *importer;
    GHashTable *blocks; // those that some path leads to
    GQueue ready;
    TermId returned;
    Fields result;
    bool has_returned;
} Flow;

static void block_free(gpointer block) {
    g_hash_table_unref(((Block *)block)->edges);
    g_free(block);
}

static void name_value(GHashTable *names, LLVMValueRef value, uint32_t *unnamed) {
    const char *name = function_name(value);
    g_hash_table_insert(
        names, value, *name ? g_strconcat("%", name, NULL) : g_strdup_printf("%%%u", (*unnamed)++));
}

GHashTable *value_names(LLVMValueRef function) {
    GHashTable *names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    uint32_t unnamed = 0;
    for (LLVMValueRef at = LLVMGetFirstParam(function); at; at = LLVMGetNextParam(at))
        name_value(names, at, &unnamed);
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block)) {
        name_value(names, LLVMBasicBlockAsValue(block), &unnamed);
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
            if (LLVMGetTypeKind(LLVMTypeOf(at)) != LLVMVoidTypeKind)
                name_value(names, at, &unnamed);
    }
    return names;
}

const char *name_of(const Importer *importer, LLVMValueRef value) {
    if (!g_hash_table_contains(importer->names, value))
        g_hash_table_insert(importer->names, value,
                            LLVMIsAGlobalValue(value)
                                ? g_strconcat("@", function_name(value), NULL)
                                : take_message(LLVMPrintValueToString(value)));
    return g_hash_table_lookup(importer->names, value);
}

char *field_name(const char *name, uint32_t field, uint32_t count) {
    return count == 1 ? g_strdup(name) : g_strdup_printf("%s, field %u", name, field);
}

static Block *find_block(Flow *flow, LLVMBasicBlockRef llvm, GQueue *unseen) {
    Block *block = g_hash_table_lookup(flow->blocks, llvm);
    if (!block) {
        block = g_new0(Block, 1);
        block->edges = g_hash_table_new(NULL, NULL);
        g_hash_table_insert(flow->blocks, llvm, block);
        g_queue_push_tail(unseen, llvm);
    }
    return block;
}

static void count_edges(Flow *flow, LLVMBasicBlockRef entry) {
    GQueue unseen = G_QUEUE_INIT;
    find_block(flow, entry, &unseen)->entry = flow->importer->place;
    while (unseen.length > 0) {
        LLVMValueRef last = LLVMGetBasicBlockTerminator(g_queue_pop_head(&unseen));
        for (unsigned i = 0; i < LLVMGetNumSuccessors(last); i++)
            find_block(flow, LLVMGetSuccessor(last, i), &unseen)->edges_left++;
    }
}

static void take_edge(Flow *flow, LLVMValueRef terminator, unsigned successor, TermId condition) {
    const Importer *importer = flow->importer;
    Block *to = g_hash_table_lookup(flow->blocks, LLVMGetSuccessor(terminator, successor));
    Place place = importer->place;
    const TermId is_taken = place.is_reached =
        when(importer, place.is_reached, condition, truth(importer, false));
    if (g_hash_table_size(to->edges) > 0)
        place = (Place){either_of(importer, to->entry.is_reached, is_taken),
                        when(importer, is_taken, place.call_count, to->entry.call_count),
                        MIN(place.fewest_calls, to->entry.fewest_calls),
                        MAX(place.most_calls, to->entry.most_calls)};
    to->entry = place;
    gpointer from = LLVMGetInstructionParent(terminator);
    gpointer other = NULL;
    const bool has_other = g_hash_table_lookup_extended(to->edges, from, NULL, &other);
    g_hash_table_insert(
        to->edges, from,
        GUINT_TO_POINTER(has_other ? either_of(importer, GPOINTER_TO_UINT(other), is_taken)
                                   : is_taken));
    if (--to->edges_left == 0)
        g_queue_push_tail(&flow->ready, LLVMGetSuccessor(terminator, successor));
}

static void import_branch(Flow *flow, LLVMValueRef branch) {
    Importer *importer = flow->importer;
    const TermId condition =
        LLVMIsConditional(branch)
            ? require_settled(importer, import_fields(importer, LLVMGetCondition(branch)).at[0])
            : truth(importer, true);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++)
        take_edge(flow, branch, i, i == 0 ? condition : negation(importer, condition));
}

static void import_switch(Flow *flow, LLVMValueRef instruction) {
    Importer *importer = flow->importer;
    const TermId value = require_settled(importer, import_operand(importer, instruction, 0));
    TermId has_case = truth(importer, false);
    for (unsigned i = 1; i < LLVMGetNumSuccessors(instruction); i++) {
        const TermId is_case =
            graph_binary(importer->graph, OP_EQ, value,
                         import_fields(importer, LLVMGetSwitchCaseValue(instruction, i)).at[0]);
        take_edge(flow, instruction, i, is_case);
        has_case = either_of(importer, has_case, is_case);
    }
    take_edge(flow, instruction, 0, negation(importer, has_case));
}

static void import_return(Flow *flow, LLVMValueRef instruction) {
    Importer *importer = flow->importer;
    const Fields value = LLVMGetNumOperands(instruction)
                             ? import_fields(importer, LLVMGetOperand(instruction, 0))
                             : (Fields){0};
    if (flow->returned != NO_TERM && value.at[0] != flow->returned)
        refuse(importer, "the attribute returned");
    if (attribute_at(importer->function, FUNCTION_INDEX, "noreturn"))
        require(importer, truth(importer, false));
    flow->result = flow->has_returned
                       ? fields_when(importer, importer->place.is_reached, value, flow->result)
                       : value;
    flow->has_returned = true;
}

static void import_terminator(Flow *flow, LLVMValueRef terminator) {
    switch (LLVMGetInstructionOpcode(terminator)) {
    case LLVMRet:
        import_return(flow, terminator);
        break;
    case LLVMBr:
        import_branch(flow, terminator);
        break;
    case LLVMSwitch:
        import_switch(flow, terminator);
        break;
    case LLVMUnreachable:
        require(flow->importer, truth(flow->importer, false));
        break;
    default:
        refuse_instruction(flow->importer, terminator);
    }
}

static Fields import_phi(Importer *importer, const Block *block, LLVMValueRef phi) {
    Fields result = {0};
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        gpointer is_taken = NULL;
        if (!g_hash_table_lookup_extended(block->edges, LLVMGetIncomingBlock(phi, i), NULL,
                                          &is_taken))
            continue;
        const Fields value = import_fields(importer, LLVMGetIncomingValue(phi, i));
        result =
            result.count ? fields_when(importer, GPOINTER_TO_UINT(is_taken), value, result) : value;
    }
    return apply_fast_math(importer, phi, result);
}

static void define_value(Flow *flow, LLVMValueRef instruction, Fields value) {
    Importer *importer = flow->importer;
    g_hash_table_insert(importer->values, instruction, g_memdup2(&value, sizeof value));
    for (uint32_t i = 0; i < value.count && !is_refused(importer); i++) {
        const NamedValue named = {field_name(name_of(importer, instruction), i, value.count),
                                  value.at[i], importer->place.is_reached};
        g_array_append_val(importer->interface->pair->named[importer->side], named);
    }
}

static void import_block(Flow *flow, LLVMBasicBlockRef llvm) {
    Importer *importer = flow->importer;
    const Block *block = g_hash_table_lookup(flow->blocks, llvm);
    importer->place = block->entry;
    for (LLVMValueRef at = LLVMGetFirstInstruction(llvm); at && !is_refused(importer);
         at = LLVMGetNextInstruction(at)) {
        check_properties(importer, at);
        if (is_refused(importer))
            return;
        if (LLVMIsATerminatorInst(at))
            import_terminator(flow, at);
        else
            define_value(flow, at,
                         LLVMIsAPHINode(at) ? import_phi(importer, block, at)
                                            : import_instruction(importer, at));
        if (importer->log->len > MAX_LOG_ENTRIES)
            refuse(importer, "more than %d accesses and calls", MAX_LOG_ENTRIES);
        if (importer->graph->count > MAX_TERMS)
            refuse(importer, "more than %d terms", MAX_TERMS);
    }
}

Fields import_body(Importer *importer, TermId returned) {
    g_autoptr(GHashTable) blocks = g_hash_table_new_full(NULL, NULL, NULL, block_free);
    Flow flow = {.importer = importer, .blocks = blocks, .returned = returned};
    flow.result = fields_filled(
        importer, LLVMGetReturnType(LLVMGlobalGetValueType(importer->function)), OP_POISON);
    if (function_instruction_count(importer->function) > MAX_INSTRUCTIONS)
        refuse(importer, "a function of more than %d instructions", MAX_INSTRUCTIONS);
    count_edges(&flow, LLVMGetEntryBasicBlock(importer->function));
    g_queue_push_tail(&flow.ready, LLVMGetEntryBasicBlock(importer->function));
    guint done = 0;
    for (; flow.ready.length > 0; done++)
        import_block(&flow, g_queue_pop_head(&flow.ready));
    if (done < g_hash_table_size(blocks))
        refuse(importer, "a loop");
    importer->place.is_reached = negation(importer, importer->has_stopped);
    return flow.result;
}
