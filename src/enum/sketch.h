// The terms that are one instruction away from an overlay's shared value, on the first chunk only.
//
// Most of an exhaustive search is spent on such terms, each of which is scanned a few times and
// thrown away. That does not pay for whole rows, nor for the hashing that removes equal ones.
#pragma once

#include "enum/bank.h"

// An instruction that runs along one shelf while its other operands stay fixed.
typedef struct {
    Entry recipe;
    const Shelf *shelf;
    uint8_t position;
    size_t first_head;
} Stroke;

typedef struct {
    const Bank *overlay; // NULL until it is drawn
    Chunk *heads;
    size_t head_count;
    size_t head_capacity;
    Stroke *strokes;
    size_t stroke_count;
} Sketch;

void sketch_draw(Sketch *sketch, const Bank *overlay, ClassId class);
void sketch_clear(Sketch *sketch);

// Computes the whole term behind a head. False if it is poison on some test.
bool sketch_complete(const Sketch *sketch, size_t head, LooseEntry *term);
