// Moves a cast from behind a web of phis to the edges that enter it, where rules cancel it. So a
// predicate that went through the phis as a vector stays a predicate.
//
// A cast here is any operation that cannot trap, and has no operand but the phi and constants.
// Applied to a phi, it is the phi of its results, whatever it does.
#include "llvm/host/phis.h"

#include "llvm/host/build.h"
#include "llvm/host/intrinsics.h"
#include "llvm/shuffle.h"

enum { MAX_WEB = 64, MAX_CASTS = 256 };

typedef struct {
    LLVMValueRef phi;
    unsigned index;
    LLVMValueRef cast; // of the value that comes in; NULL for a phi of the web
} Edge;

typedef struct {
    Rewriter *rewriter;
    LLVMValueRef root;
    unsigned position; // of the phi among the root's operands
    GPtrArray *phis;
    GPtrArray *casts; // all their users but each other
    GArray *edges;
} Web;

bool casts_phi(LLVMValueRef root, unsigned *position) {
    if (LLVMGetTypeKind(LLVMTypeOf(root)) != LLVMVectorTypeKind)
        return false;
    const unsigned count = (unsigned)LLVMGetNumOperands(root);
    unsigned variables = 0;
    for (unsigned i = 0; i < count && variables < 2; i++) {
        if (!LLVMIsConstant(LLVMGetOperand(root, i))) {
            variables++;
            *position = i;
        }
    }
    Decoded decoded;
    Type type;
    return variables == 1 && LLVMIsAPHINode(LLVMGetOperand(root, *position)) &&
           type_from_llvm(LLVMTypeOf(root), &type) &&
           type_from_llvm(LLVMTypeOf(LLVMGetOperand(root, *position)), &type) &&
           (decode_instruction(root, &decoded)
                ? decoded.op != OP_FREEZE && !op_has(decoded.op, TRAIT_DIVIDES | TRAIT_READS_FLOATS)
                : performer_of(root, 0) != NULL);
}

// Flags and attributes are left behind, so they may differ.
static bool is_like_root(const Web *web, LLVMValueRef user, LLVMValueRef phi) {
    LLVMValueRef root = web->root;
    bool is_like = LLVMGetInstructionOpcode(user) == LLVMGetInstructionOpcode(root) &&
                   LLVMTypeOf(user) == LLVMTypeOf(root) &&
                   LLVMGetNumOperands(user) == LLVMGetNumOperands(root) &&
                   LLVMGetICmpPredicate(user) == LLVMGetICmpPredicate(root);
    for (unsigned i = 0; is_like && i < (unsigned)LLVMGetNumOperands(root); i++)
        is_like = LLVMGetOperand(user, i) == (i == web->position ? phi : LLVMGetOperand(root, i));
    return is_like;
}

static void add_phi(const Web *web, LLVMValueRef phi) {
    if (!g_ptr_array_find(web->phis, phi, NULL))
        g_ptr_array_add(web->phis, phi);
}

static bool gather(const Web *web) {
    for (guint i = 0; i < web->phis->len; i++) {
        LLVMValueRef phi = web->phis->pdata[i];
        for (LLVMUseRef use = LLVMGetFirstUse(phi); use; use = LLVMGetNextUse(use)) {
            LLVMValueRef user = LLVMGetUser(use);
            if (LLVMIsAPHINode(user))
                add_phi(web, user);
            else if (is_like_root(web, user, phi) && web->casts->len < MAX_CASTS)
                g_ptr_array_add(web->casts, user);
            else
                return false;
        }
        for (unsigned k = 0; k < LLVMCountIncoming(phi); k++) {
            if (LLVMIsAPHINode(LLVMGetIncomingValue(phi, k)))
                add_phi(web, LLVMGetIncomingValue(phi, k));
            g_array_append_vals(web->edges, &(Edge){phi, k, NULL}, 1);
        }
        if (web->phis->len > MAX_WEB || web->edges->len > MAX_CASTS)
            return false;
    }
    return true;
}

static LLVMValueRef cast_before(const Web *web, LLVMValueRef value, LLVMValueRef place) {
    Rewriter *rewriter = web->rewriter;
    LLVMValueRef operands[MAX_OPERANDS + 1] = {0};
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(web->root); i++)
        operands[i] = i == web->position ? value : LLVMGetOperand(web->root, i);
    LLVMPositionBuilderBefore(rewriter->builder, place);
    Decoded decoded;
    return decode_instruction(web->root, &decoded)
               ? build_operation(rewriter->builder, rewriter->module, decoded.op, 0,
                                 LLVMTypeOf(web->root), operands)
               : build_performer(rewriter->builder, rewriter->module, *performer_of(web->root, 0),
                                 operands);
}

static bool is_made(const Edge *edge) {
    return edge->cast && LLVMIsAInstruction(edge->cast);
}

// A block that branches to a phi twice has to give it one value.
static bool repeats_block(const Edge *edge) {
    for (unsigned i = 0; i < edge->index; i++)
        if (LLVMGetIncomingBlock(edge->phi, i) == LLVMGetIncomingBlock(edge->phi, edge->index))
            return true;
    return false;
}

static int builds_nothing(void *context, const FoldryInstruction *instruction) {
    (void)context;
    (void)instruction;
    return false;
}

static void keeps_all_flags(void *context, FoldryValue value, uint32_t flags) {
    (void)context;
    (void)value;
    (void)flags;
}

// Whether a fold would leave just a value that is there. The code stays as it is.
static bool would_cancel(Rewriter *rewriter, LLVMValueRef cast) {
    FoldryHost host = host_of_values(rewriter);
    host.can_build = builds_nothing;
    host.keep_flags = keeps_all_flags;
    rewriter->viewer.root = cast;
    FoldryRewrite rewrite;
    return match_intrinsic(rewriter, host, &rewrite) ||
           foldry_rewrite(rewriter->tables, &host, (FoldryValue)cast, &rewrite);
}

// A cast that does not cancel has to run less often than the root does.
static bool cast_on_edge(const Web *web, Edge *edge, uint32_t *cancelled) {
    Rewriter *rewriter = web->rewriter;
    LLVMValueRef value = LLVMGetIncomingValue(edge->phi, edge->index);
    LLVMBasicBlockRef block = LLVMGetIncomingBlock(edge->phi, edge->index);
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
    if (repeats_block(edge) || !loops_reach(rewriter->viewer.loops, block) ||
        LLVMIsATerminatorInst(value) || LLVMIsACatchSwitchInst(branch))
        return false;
    if (LLVMIsAPHINode(value))
        return true;
    // One of the web's own casts is about to become a phi, and then cancels nothing.
    if (LLVMIsAInstruction(value) && !g_ptr_array_find(web->casts, value, NULL)) {
        edge->cast = cast_before(web, value, LLVMGetNextInstruction(value));
        if (would_cancel(rewriter, edge->cast)) {
            ++*cancelled;
            return true;
        }
        LLVMInstructionEraseFromParent(edge->cast);
    }
    edge->cast = cast_before(web, value, branch);
    return LLVMIsConstant(value) ||
           loops_depth(rewriter->viewer.loops, block) <
               loops_depth(rewriter->viewer.loops, LLVMGetInstructionParent(web->root));
}

static LLVMValueRef twin_of(const Web *web, const GPtrArray *twins, LLVMValueRef phi) {
    guint index = 0;
    g_ptr_array_find(web->phis, phi, &index);
    return twins->pdata[index];
}

static void rebuild(const Web *web) {
    Rewriter *rewriter = web->rewriter;
    g_autoptr(GPtrArray) twins = g_ptr_array_new();
    for (guint i = 0; i < web->phis->len; i++) {
        LLVMPositionBuilderBefore(rewriter->builder, web->phis->pdata[i]);
        g_ptr_array_add(twins, LLVMBuildPhi(rewriter->builder, LLVMTypeOf(web->root), ""));
    }
    for (guint i = 0; i < web->edges->len; i++) {
        const Edge *edge = &g_array_index(web->edges, Edge, i);
        LLVMBasicBlockRef block = LLVMGetIncomingBlock(edge->phi, edge->index);
        LLVMValueRef value =
            edge->cast ? edge->cast
                       : twin_of(web, twins, LLVMGetIncomingValue(edge->phi, edge->index));
        LLVMAddIncoming(twin_of(web, twins, edge->phi), &value, &block, 1);
        if (is_made(edge))
            push(rewriter, edge->cast);
    }
    for (guint i = 0; i < web->casts->len; i++) {
        LLVMValueRef cast = web->casts->pdata[i];
        LLVMReplaceAllUsesWith(cast, twin_of(web, twins, LLVMGetOperand(cast, web->position)));
        rewriter_erase(rewriter, cast);
    }
    for (guint i = 0; i < web->phis->len; i++)
        LLVMReplaceAllUsesWith(web->phis->pdata[i], LLVMGetPoison(LLVMTypeOf(web->phis->pdata[i])));
    for (guint i = 0; i < web->phis->len; i++) {
        g_hash_table_remove(rewriter->pending, web->phis->pdata[i]);
        LLVMInstructionEraseFromParent(web->phis->pdata[i]);
    }
}

bool move_across_phis(Rewriter *rewriter, LLVMValueRef root) {
    Web web = {.rewriter = rewriter, .root = root};
    if (!casts_phi(root, &web.position))
        return false;
    g_autoptr(GPtrArray) phis = web.phis = g_ptr_array_new();
    g_autoptr(GPtrArray) casts = web.casts = g_ptr_array_new();
    g_autoptr(GArray) edges = web.edges = g_array_new(FALSE, FALSE, sizeof(Edge));
    add_phi(&web, LLVMGetOperand(root, web.position));
    bool pays = gather(&web);
    uint32_t cancelled = 0;
    for (guint i = 0; pays && i < edges->len; i++)
        pays = cast_on_edge(&web, &g_array_index(edges, Edge, i), &cancelled);
    if (pays && cancelled > 0) {
        rebuild(&web);
        return true;
    }
    for (guint i = 0; i < edges->len; i++)
        if (is_made(&g_array_index(edges, Edge, i)))
            LLVMInstructionEraseFromParent(g_array_index(edges, Edge, i).cast);
    return false;
}

// ---- Permutations

// Fails unless it takes each lane of its first operand once.
static bool invert_permutation(LLVMValueRef shuffle, int32_t *lanes, int32_t *inverse) {
    if (!LLVMIsAShuffleVectorInst(shuffle) ||
        LLVMTypeOf(shuffle) != LLVMTypeOf(LLVMGetOperand(shuffle, 0)))
        return false;
    const uint32_t count = LLVMGetVectorSize(LLVMTypeOf(shuffle));
    for (uint32_t i = 0; i < count; i++)
        inverse[i] = POISON_LANE;
    for (uint32_t i = 0; i < count; i++) {
        lanes[i] = LLVMGetMaskValue(shuffle, i);
        if ((uint32_t)lanes[i] >= count || inverse[lanes[i]] != POISON_LANE)
            return false;
        inverse[lanes[i]] = (int32_t)i;
    }
    return true;
}

void undo_shuffles_around_loop(const Rewriter *rewriter, LLVMBasicBlockRef block) {
    LLVMBuilderRef builder = rewriter->builder;
    LLVMValueRef body = LLVMGetFirstInstruction(block);
    while (LLVMIsAPHINode(body))
        body = LLVMGetNextInstruction(body);
    for (LLVMValueRef phi = LLVMGetFirstInstruction(block); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi)) {
        int32_t lanes[MAX_LANES];
        int32_t inverse[MAX_LANES];
        Type type;
        const unsigned back = LLVMGetIncomingBlock(phi, 0) != block;
        if (LLVMCountIncoming(phi) != 2 || LLVMGetIncomingBlock(phi, back) != block ||
            LLVMGetIncomingBlock(phi, !back) == block || !type_from_llvm(LLVMTypeOf(phi), &type) ||
            !type.lanes || !comes_by_branches(phi) ||
            !invert_permutation(LLVMGetIncomingValue(phi, back), lanes, inverse))
            continue;
        LLVMPositionBuilderBefore(builder,
                                  LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(phi, !back)));
        LLVMValueRef start =
            build_shuffle(builder, LLVMGetIncomingValue(phi, !back), NULL, inverse, type.lanes);
        LLVMSetOperand(phi, !back, start);
        LLVMSetOperand(phi, back, LLVMGetOperand(LLVMGetIncomingValue(phi, back), 0));
        LLVMPositionBuilderBefore(builder, body);
        LLVMValueRef permuted = build_shuffle(builder, phi, NULL, lanes, type.lanes);
        LLVMReplaceAllUsesWith(phi, permuted);
        LLVMSetOperand(permuted, 0, phi);
    }
}
