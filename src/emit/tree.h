// The decision tree: grown one path at a time, and written with its equal subtrees shared.
#pragma once

#include "emit/columns.h"

// What a path asks of one place.
typedef struct {
    uint32_t opcode; // FOLDRY_OP_OPAQUE for any value
    uint32_t arity;
} PlaceTest;

typedef struct Tree Tree;

Tree *tree_new(void);
void tree_free(Tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tree, tree_free)

// Entries have to come in order of priority.
void tree_add(Tree *tree, const PlaceTest *tests, uint32_t count, uint32_t rule, uint32_t source);
// Writes the edges, the paths and their entries, and gives the first branch.
uint32_t tree_write(const Tree *tree, Columns *columns);
