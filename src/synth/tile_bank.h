// The terms that a search for tiles has built, with their values on its tests.
#pragma once

#include "rules/rule.h"
#include "synth/formula.h"

enum { TILE_TESTS = 96 };

// What keeps a tile from being used everywhere.
typedef enum { NEEDS_FEATURE = 1, NEEDS_SPLAT = 2 } TileNeed;

typedef struct {
    TermId term;
    Type type;
    uint32_t variables; // a bit for the position of each. None is read twice
    uint32_t cost;      // turns, times the bits that are worked on for a lane of T
    uint32_t size;      // in instructions
    uint32_t needs;
    uint32_t types; // a bit for each of the rule's at which its instructions exist
} Tile;

typedef struct {
    Tile tile;
    Group values[TILE_TESTS];
} BankedTile;

typedef struct {
    Rule *rule; // the pattern. Its graph takes the tiles' terms
    uint32_t bits;
    uint32_t variables;
    Group inputs[TILE_TESTS][MAX_FORMULA_INPUTS]; // which meet its precondition and facts
    Group goal[TILE_TESTS];
    GPtrArray *tiles;
    GHashTable *by_values;
} TileBank;

// With the pattern's variables and constants, and their casts. NULL if no tests are found.
TileBank *tile_bank_new(const Rule *pattern);
void tile_bank_free(TileBank *bank);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TileBank, tile_bank_free)

// Unless one that is as cheap has its values already.
void tile_bank_add(TileBank *bank, const BankedTile *banked);
// Of the instruction alone, whose last operand has type `operand`.
uint32_t tile_cost(const TileBank *bank, const Term *term, Type operand);
// H, T or W by `index`, with so many lanes. False if the machine has no such lanes.
bool tile_type(const TileBank *bank, uint32_t index, uint32_t lanes, Type *type);

enum { RELATIVE_WIDTHS = 3 };

static inline uint32_t bits_at(const TileBank *bank, Type type) {
    return type_instantiate(type, type_int(bank->bits)).bits;
}
