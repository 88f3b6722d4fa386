#include "llvm/guard.h"

#include "llvm/host/loops.h"
#include "llvm/throughput.h"

#include <string.h>

static LoopCost *loop_at(const FunctionCost *cost, guint index) {
    return &g_array_index(cost->loops, LoopCost, index);
}

// One run of llvm-mca for each CPU.
bool guard_time_loops(const GArray *timings, const Machine *machine, GError **error) {
    g_autoptr(GHashTable) by_model =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < timings->len; i++) {
        const Timing *timing = &g_array_index(timings, Timing, i);
        const Machine own = function_machine(timing->function, machine);
        const char *model = timing->cost->loops->len > 0 ? throughput_model(&own) : NULL;
        for (guint k = 0; model && k < timing->cost->loops->len; k++) {
            LoopCost *loop = loop_at(timing->cost, k);
            if (!loop->code || loop->cycles > 0)
                continue;
            if (!g_hash_table_contains(by_model, model))
                g_hash_table_insert(by_model, (gpointer)model, g_ptr_array_new());
            g_ptr_array_add(g_hash_table_lookup(by_model, model), loop);
        }
    }
    g_autoptr(GList) models = g_hash_table_get_keys(by_model);
    for (const GList *model = models; model; model = model->next)
        if (!throughput_measure(machine->target, model->data,
                                g_hash_table_lookup(by_model, model->data), error))
            return false;
    return true;
}

// ---- Judging

typedef enum { SCOPE_FUNCTION, SCOPE_NEST, SCOPE_LOOP } Scope;

// The costs that lie in the function, or in the nest or the loop of this name. A packet takes as
// long with four instructions as with one.
static FunctionCost costs_within(const FunctionCost *cost, Scope scope, uint32_t name) {
    const FunctionCost part = {scope == SCOPE_FUNCTION ? cost->whole : (Cost){0},
                               g_array_new(FALSE, FALSE, sizeof(LoopCost)), 0};
    for (guint i = 0; i < cost->loops->len; i++) {
        LoopCost loop = *loop_at(cost, i);
        if (loop.code && loop.cost.packets > 0)
            loop.cost.instructions = 0;
        if (scope == SCOPE_FUNCTION || (scope == SCOPE_NEST ? loop.nest : loop.name) == name)
            g_array_append_val(part.loops, loop);
    }
    return part;
}

static bool is_worse_within(const FunctionCost *from, const FunctionCost *to, Scope scope,
                            uint32_t name) {
    FunctionCost old = costs_within(from, scope, name);
    FunctionCost new = costs_within(to, scope, name);
    const bool is_worse = function_got_worse(&old, &new);
    function_cost_clear(&old);
    function_cost_clear(&new);
    return is_worse;
}

bool guard_rejects(const FunctionCost *before, const FunctionCost *after) {
    return is_worse_within(before, after, SCOPE_FUNCTION, 0);
}

// ---- Sparing

enum { IN_FASTER_LOOP = 1, IN_WORSE_LOOP = 2, IN_WORSE_NEST = 4 };

// A loop that llc has made itself has no blocks here.
static void mark_loop(Function *function, Loops *loops, uint32_t name, uint8_t mark,
                      uint8_t *marks) {
    LLVMBasicBlockRef header = LLVMGetFirstBasicBlock(function);
    for (; header; header = LLVMGetNextBasicBlock(header)) {
        g_autofree char *quoted = g_strconcat("%", LLVMGetBasicBlockName(header), NULL);
        if (g_str_hash(quoted) == name)
            break;
    }
    if (!header || loops_depth(loops, header) == 0)
        return;
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block), marks++)
        if (loops_contain(loops, header, block))
            *marks |= mark;
}

// Those blocks in state `from` whose marks under `mask` are `wanted`. Returns whether there are
// any.
static bool restate(GByteArray *states, BlockState from, BlockState to, const uint8_t *marks,
                    uint8_t mask, uint8_t wanted) {
    bool any = false;
    for (guint i = 0; i < states->len; i++) {
        if (states->data[i] == from && (marks[i] & mask) == wanted) {
            states->data[i] = (uint8_t)to;
            any = true;
        }
    }
    return any;
}

static bool spare(GByteArray *states, const uint8_t *marks, uint8_t mask, uint8_t wanted) {
    return restate(states, BLOCK_REWRITTEN, BLOCK_SPARED, marks, mask, wanted);
}

bool guard_spare_blocks(Function *function, const FunctionCost *before, const FunctionCost *after,
                        GByteArray *states) {
    g_autoptr(Loops) loops = loops_new(function);
    g_autofree uint8_t *marks = g_new0(uint8_t, states->len);
    for (guint i = 0; i < before->loops->len; i++) {
        const LoopCost *loop = loop_at(before, i);
        if (loop->code && is_worse_within(before, after, SCOPE_LOOP, loop->name))
            mark_loop(function, loops, loop->name, IN_WORSE_LOOP, marks);
        else if (loop->code && is_worse_within(after, before, SCOPE_LOOP, loop->name))
            mark_loop(function, loops, loop->name, IN_FASTER_LOOP, marks);
        if (loop->name == loop->nest && is_worse_within(before, after, SCOPE_NEST, loop->name))
            mark_loop(function, loops, loop->name, IN_WORSE_NEST, marks);
    }
    bool has_gain = false;
    for (guint i = 0; i < states->len; i++)
        has_gain |= states->data[i] == BLOCK_REWRITTEN && marks[i] & IN_FASTER_LOOP;
    const bool moves_exits =
        before->whole.packets > 0 &&
        restate(states, BLOCK_UNCHANGED, BLOCK_BEFORE_EXIT, marks, IN_WORSE_LOOP, IN_WORSE_LOOP);
    return has_gain && (spare(states, marks, IN_WORSE_LOOP, IN_WORSE_LOOP) || moves_exits ||
                        spare(states, marks, IN_WORSE_NEST | IN_FASTER_LOOP, IN_WORSE_NEST) ||
                        spare(states, marks, IN_FASTER_LOOP, 0));
}

// ---- Layout

enum { LIKELY = 7 };

static void mark_unlikely(LLVMValueRef branch, LLVMBasicBlockRef successor) {
    static const char KIND[] = "branch_weights";
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(branch));
    LLVMMetadataRef fields[3] = {LLVMMDStringInContext2(context, KIND, strlen(KIND))};
    for (unsigned i = 0; i < 2; i++)
        fields[1 + i] = LLVMValueAsMetadata(
            LLVMConstInt(LLVMInt32TypeInContext(context),
                         LLVMGetSuccessor(branch, i) == successor ? 1 : LIKELY, false));
    LLVMSetMetadata(branch, metadata_kind(branch, "prof"),
                    LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, fields, 3)));
}

static bool is_choice(LLVMValueRef instruction) {
    return LLVMIsABranchInst(instruction) && LLVMIsConditional(instruction);
}

static void keep_exit(Loops *loops, LLVMBasicBlockRef exit) {
    for (LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(exit)); use;
         use = LLVMGetNextUse(use)) {
        LLVMValueRef branch = LLVMGetUser(use);
        if (is_choice(branch) && loops_are_level(loops, LLVMGetInstructionParent(branch), exit) &&
            !LLVMGetMetadata(branch, metadata_kind(branch, "prof")))
            mark_unlikely(branch, exit);
    }
}

void guard_lay_out(Function *function, const GByteArray *states) {
    g_autoptr(Loops) loops = loops_new(function);
    const uint8_t *state = states->data;
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block), state++) {
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
        for (unsigned i = 0; i < 2 && *state == BLOCK_BEFORE_EXIT && is_choice(branch); i++)
            if (!loops_contain(loops, block, LLVMGetSuccessor(branch, i)))
                keep_exit(loops, LLVMGetSuccessor(branch, i));
    }
}
