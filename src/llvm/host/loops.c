// A depth-first walk numbers the blocks. A header is a block that one of its descendants branches
// to, and its loop is the descendants from which that branch is reached. Inner loops come first.
#include "llvm/host/loops.h"

typedef struct Block {
    LLVMBasicBlockRef llvm;
    uint32_t last_descendant;
    uint32_t successors_seen;
    uint32_t depth;
    bool is_header;
    bool has_side_entry;  // a way into its loop that does not lead through it
    struct Block *header; // of the innermost loop around it, other than its own
} Block;

struct Loops {
    Function *function;
    Block *blocks; // in the order of the walk
    uint32_t count;
    GHashTable *by_llvm;
};

Loops *loops_new(Function *function) {
    return g_memdup2(&(Loops){.function = function}, sizeof(Loops));
}

void loops_free(Loops *loops) {
    g_free(loops->blocks);
    g_clear_pointer(&loops->by_llvm, g_hash_table_unref);
    g_free(loops);
}

static uint32_t number_blocks(const Loops *loops) {
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    uint32_t count = 0;
    LLVMBasicBlockRef next = LLVMGetEntryBasicBlock(loops->function);
    do {
        if (next && !g_hash_table_contains(loops->by_llvm, next)) {
            loops->blocks[count].llvm = next;
            g_hash_table_insert(loops->by_llvm, next, &loops->blocks[count]);
            g_ptr_array_add(path, &loops->blocks[count++]);
        }
        Block *top = path->pdata[path->len - 1];
        LLVMValueRef terminator = LLVMGetBasicBlockTerminator(top->llvm);
        top->last_descendant = count - 1;
        next = top->successors_seen < LLVMGetNumSuccessors(terminator)
                   ? LLVMGetSuccessor(terminator, top->successors_seen++)
                   : NULL;
        g_ptr_array_set_size(path, (gint)path->len - !next);
    } while (path->len > 0);
    return count;
}

static Block *predecessor_at(const Loops *loops, LLVMUseRef use) {
    LLVMValueRef branch = LLVMIsAInstruction(LLVMGetUser(use));
    return branch ? g_hash_table_lookup(loops->by_llvm, LLVMGetInstructionParent(branch)) : NULL;
}

static bool descends_from(const Loops *loops, const Block *block, const Block *header) {
    return block >= header && block <= loops->blocks + header->last_descendant;
}

static void push_predecessors(const Loops *loops, const Block *block, Block *header,
                              GPtrArray *stack) {
    for (LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(block->llvm)); use;
         use = LLVMGetNextUse(use)) {
        Block *from = predecessor_at(loops, use);
        if (from && descends_from(loops, from, header))
            g_ptr_array_add(stack, from);
        else if (from && block != header)
            header->has_side_entry = true;
    }
    header->has_side_entry |= block->has_side_entry;
}

static void find_loops(Loops *loops) {
    loops->blocks = g_new0(Block, LLVMCountBasicBlocks(loops->function));
    loops->by_llvm = g_hash_table_new(NULL, NULL);
    const uint32_t count = loops->count = number_blocks(loops);
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    for (uint32_t i = count; i-- > 0;) {
        Block *header = &loops->blocks[i];
        push_predecessors(loops, header, header, stack);
        header->is_header = stack->len > 0;
        while (stack->len > 0) {
            Block *block = g_ptr_array_steal_index(stack, stack->len - 1);
            while (block->header)
                block = block->header;
            if (block == header)
                continue;
            block->header = header;
            push_predecessors(loops, block, header, stack);
        }
    }
    for (Block *block = loops->blocks; block < loops->blocks + count; block++)
        block->depth = (block->header ? block->header->depth : 0) + block->is_header;
}

static const Block *block_of(Loops *loops, LLVMBasicBlockRef block) {
    if (!loops->blocks)
        find_loops(loops);
    return g_hash_table_lookup(loops->by_llvm, block);
}

GPtrArray *loops_blocks(Loops *loops) {
    block_of(loops, NULL);
    GPtrArray *blocks = g_ptr_array_sized_new(loops->count);
    for (uint32_t i = 0; i < loops->count; i++)
        g_ptr_array_add(blocks, loops->blocks[i].llvm);
    return blocks;
}

uint32_t loops_depth(Loops *loops, LLVMBasicBlockRef block) {
    const Block *found = block_of(loops, block);
    return found ? found->depth : 0;
}

bool loops_reach(Loops *loops, LLVMBasicBlockRef block) {
    return block_of(loops, block) != NULL;
}

static const Block *innermost(const Block *block) {
    return block->is_header ? block : block->header;
}

bool loops_are_level(Loops *loops, LLVMBasicBlockRef a, LLVMBasicBlockRef b) {
    const Block *first = block_of(loops, a);
    const Block *second = block_of(loops, b);
    return first && second && innermost(first) == innermost(second);
}

bool loops_contain(Loops *loops, LLVMBasicBlockRef inner, LLVMBasicBlockRef block) {
    const Block *header = innermost(block_of(loops, inner));
    const Block *at = block_of(loops, block);
    while (at && at != header)
        at = at->header;
    return at != NULL;
}

LLVMValueRef loops_entry(Loops *loops, LLVMBasicBlockRef block) {
    const Block *header = innermost(block_of(loops, block));
    LLVMValueRef entry = NULL;
    for (LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(header->llvm)); use;
         use = LLVMGetNextUse(use)) {
        const Block *from = predecessor_at(loops, use);
        if (!from || descends_from(loops, from, header))
            continue;
        if (entry && entry != LLVMGetUser(use))
            return NULL;
        entry = LLVMGetUser(use);
    }
    return entry && !header->has_side_entry ? LLVMIsABranchInst(entry) : NULL;
}

bool comes_by_branches(LLVMValueRef phi) {
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
        if (!LLVMIsABranchInst(LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(phi, i))))
            return false;
    return true;
}
