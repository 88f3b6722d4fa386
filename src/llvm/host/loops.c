// A depth-first walk numbers the blocks. A header is a block that one of its descendants branches
// to, and its loop is the descendants from which that branch is reached. Inner loops come first.
#include "llvm/host/loops.h"

typedef struct Block {
    LLVMBasicBlockRef llvm;
    uint32_t last_descendant;
    uint32_t successors_seen;
    uint32_t depth;
    bool is_header;
    struct Block *header; // of the innermost loop around it, other than its own
} Block;

struct Loops {
    Function *function;
    Block *blocks; // in the order of the walk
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

static void push_predecessors(const Loops *loops, const Block *block, const Block *header,
                              GPtrArray *stack) {
    for (LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(block->llvm)); use;
         use = LLVMGetNextUse(use)) {
        LLVMValueRef branch = LLVMIsAInstruction(LLVMGetUser(use));
        Block *from =
            branch ? g_hash_table_lookup(loops->by_llvm, LLVMGetInstructionParent(branch)) : NULL;
        if (from && from >= header && from <= loops->blocks + header->last_descendant)
            g_ptr_array_add(stack, from);
    }
}

static void find_loops(Loops *loops) {
    loops->blocks = g_new0(Block, LLVMCountBasicBlocks(loops->function));
    loops->by_llvm = g_hash_table_new(NULL, NULL);
    const uint32_t count = number_blocks(loops);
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
