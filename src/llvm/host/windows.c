// The code is seen as the matcher will see it, so that a rule for a window fires where that was
// cut.
#include "llvm/windows.h"

#include "ir/syntax.h"
#include "llvm/host/known.h"
#include "llvm/host/phis.h"
#include "llvm/host/view_intrinsic.h"

enum { MAX_VALUES = 1 + WINDOW_SIZE * MAX_OPERANDS, MAX_EDGES_CUT = 8 };

typedef struct {
    LLVMValueRef value;
    FoldryView view;
    bool is_chosen;
    uint32_t uses; // by those chosen
    TermId term;
} Node;

typedef struct {
    Viewer viewer;
    WindowVisitor visit;
    void *context;
    uint32_t loop_depth;
    uint32_t most_chosen;
    LLVMValueRef phi; // if not NULL, is taken for `incoming`
    LLVMValueRef incoming;
    Node nodes[MAX_VALUES]; // the root, and the operands of those chosen
    uint32_t node_count;
} Cutter;

static const Record *record_of(const Cutter *cutter, const FoldryView *view) {
    return view->opcode >= FOLDRY_OP_MACHINE
               ? cutter->viewer.records->pdata[view->opcode - FOLDRY_OP_MACHINE]
               : NULL;
}

// 0 for a value that a window cannot take in.
static uint8_t arity_of(const Cutter *cutter, const FoldryView *view) {
    const Record *record = record_of(cutter, view);
    if (record)
        return record->is_lanewise ? record->signature.arity : 0;
    const Op op = (Op)view->opcode;
    return op_is_lanewise(op) && op != OP_FREEZE && op != OP_FSHL && !op_has(op, TRAIT_DIVIDES)
               ? OPS[op].arity
               : 0;
}

static Node *node_for(Cutter *cutter, FoldryValue handle) {
    LLVMValueRef value = (LLVMValueRef)handle; // NOLINT(performance-no-int-to-ptr): it was one
    value = value == cutter->phi ? cutter->incoming : value;
    for (uint32_t i = 0; i < cutter->node_count; i++)
        if (cutter->nodes[i].value == value)
            return &cutter->nodes[i];
    Node *node = &cutter->nodes[cutter->node_count++];
    *node = (Node){.value = value};
    (cutter->viewer.t.bits ? view_intrinsic : view_core)(&cutter->viewer, value, &node->view);
    return node;
}

static bool can_be_cut(const Cutter *cutter) {
    const FoldryType root_type = cutter->nodes[0].view.type;
    for (uint32_t i = 0; i < cutter->node_count; i++) {
        const Node *node = &cutter->nodes[i];
        if (node->view.type.bits == 0 || node->view.type.lanes != root_type.lanes ||
            (i > 0 && node->is_chosen && node->view.use_count > node->uses))
            return false;
    }
    return true;
}

static Known known_of(const Cutter *cutter, const Node *node) {
    const Known nothing = known_nothing(node->view.type.bits);
    FoldryKnown range = {nothing.zeros, nothing.least, nothing.most};
    if (!cutter->viewer.t.bits)
        value_range(node->value, &range);
    return (Known){range.zeros, range.least, range.most};
}

static TermId term_of(Cutter *cutter, Node *node, Graph *graph, Window *window, uint32_t *inputs) {
    const FoldryView *view = &node->view;
    const Type type = type_vector(view->type.lanes, view->type.bits);
    if (node->term != NO_TERM)
        return node->term;
    if (view->opcode == FOLDRY_OP_CONSTANT)
        return graph_const(graph, type, view->constant);
    if (!node->is_chosen) {
        window->inputs[*inputs] = known_of(cutter, node);
        return node->term = graph_input(graph, type, (*inputs)++, 0);
    }
    Term term = record_of(cutter, view)
                    ? callees_call(cutter->viewer.target->callees, view->opcode - FOLDRY_OP_MACHINE,
                                   cutter->viewer.t)
                    : (Term){.op = (Op)view->opcode,
                             .flags = (uint16_t)view->flags,
                             .arity = arity_of(cutter, view)};
    term.type = type;
    for (uint8_t i = 0; i < term.arity; i++)
        term.operands[i] =
            term_of(cutter, node_for(cutter, view->operands[i]), graph, window, inputs);
    return node->term = graph_add(graph, term);
}

static void hand_over(Cutter *cutter) {
    g_autoptr(Graph) graph = graph_new();
    Window window = {.graph = graph,
                     .intrinsics_at = cutter->viewer.t,
                     .result = known_of(cutter, cutter->nodes),
                     .loop_depth = cutter->loop_depth};
    for (uint32_t i = 0; i < cutter->node_count; i++)
        cutter->nodes[i].term = NO_TERM;
    window.root = term_of(cutter, cutter->nodes, graph, &window, &(uint32_t){0});
    cutter->visit(cutter->context, &window);
}

// Beyond an edge into the phi, it and the root are those of the iteration before.
static bool goes_around(const Cutter *cutter, const Node *node, uint8_t arity) {
    for (uint8_t i = 0; cutter->phi && node != cutter->nodes && i < arity; i++)
        if (node->view.operands[i] == (FoldryValue)cutter->phi ||
            node->view.operands[i] == (FoldryValue)cutter->viewer.root)
            return true;
    return false;
}

// Later choices are of later nodes only, so each set is reached once.
static void choose(Cutter *cutter, uint32_t index, uint32_t chosen_count) {
    Node *node = &cutter->nodes[index];
    const uint8_t arity = arity_of(cutter, &node->view);
    const uint32_t old_count = cutter->node_count;
    if (arity == 0 || (index > 0 && node->view.use_count >= WINDOW_SIZE) ||
        goes_around(cutter, node, arity))
        return;
    node->is_chosen = true;
    for (uint8_t i = 0; i < arity; i++)
        node_for(cutter, node->view.operands[i])->uses++;
    if (can_be_cut(cutter) && (!cutter->phi || index > 0))
        hand_over(cutter);
    for (uint32_t next = index + 1; next < cutter->node_count && chosen_count < cutter->most_chosen;
         next++)
        choose(cutter, next, chosen_count + 1);
    for (uint8_t i = 0; i < arity; i++)
        node_for(cutter, node->view.operands[i])->uses--;
    node->is_chosen = false;
    cutter->node_count = old_count;
}

static void cut_at_root(Cutter *cutter) {
    cutter->node_count = 0;
    node_for(cutter, (FoldryValue)cutter->viewer.root);
    choose(cutter, 0, 1);
}

// The rewriter moves a cast of a phi of vectors to its edges, if it cancels there.
static void cut_across_phi(const Cutter *plain) {
    Cutter cutter = *plain;
    unsigned position = 0;
    if (!casts_phi(cutter.viewer.root, &position))
        return;
    cutter.viewer.loops = NULL;
    cutter.most_chosen = 2;
    cutter.phi = LLVMGetOperand(cutter.viewer.root, position);
    for (unsigned i = 0; i < MIN(LLVMCountIncoming(cutter.phi), MAX_EDGES_CUT); i++) {
        cutter.incoming = LLVMGetIncomingValue(cutter.phi, i);
        if (LLVMIsAInstruction(cutter.incoming) && cutter.incoming != cutter.viewer.root &&
            loops_reach(plain->viewer.loops, LLVMGetIncomingBlock(cutter.phi, i)))
            cut_at_root(&cutter);
    }
}

// As intrinsics on lanes of `t` or, if that has no bits, as core operations.
static void cut_as(Cutter *cutter, Type t) {
    cutter->viewer.t = t;
    cut_at_root(cutter);
    cut_across_phi(cutter);
}

void function_cut_windows(Function *function, const Target *target, WindowVisitor visit,
                          void *context) {
    if (function_attribute(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, "optnone"))
        return;
    g_autoptr(GPtrArray) records = g_ptr_array_new();
    for (uint32_t i = 0; i < target->callees.count; i++)
        g_ptr_array_add(records, &target->records[i]);
    g_autoptr(GHashTable) spelled = g_hash_table_new(NULL, NULL);
    g_autoptr(Loops) loops = loops_new(function);
    g_autofree char *denormal_mode = function_denormal_mode(function);
    Cutter cutter = {.viewer = {.target = target,
                                .records = records,
                                .spelled = spelled,
                                .loops = loops,
                                .flushes_denormals = denormal_mode != NULL},
                     .visit = visit,
                     .context = context,
                     .most_chosen = WINDOW_SIZE};
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block)) {
        cutter.loop_depth = loops_depth(loops, block);
        for (LLVMValueRef root = LLVMGetFirstInstruction(block); root && loops_reach(loops, block);
             root = LLVMGetNextInstruction(root)) {
            cutter.viewer.root = root;
            const RegisterClass *registers = intrinsics_class_at(target, root);
            for (uint32_t i = 0; registers && i < registers->types.count; i++)
                cut_as(&cutter, registers->types.types[i]);
            cut_as(&cutter, (Type){0});
        }
    }
}
