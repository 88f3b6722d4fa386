#include "enum/sketch.h"

#include <string.h>

void sketch_clear(Sketch *sketch) {
    g_aligned_free(sketch->heads);
    g_aligned_free(sketch->strokes);
    *sketch = (Sketch){0};
}

// A stroke has at least one head, so both arrays have the same capacity.
static void make_room(Sketch *sketch, size_t more) {
    if (sketch->head_count + more <= sketch->head_capacity)
        return;
    Sketch old = *sketch;
    sketch->head_capacity = 2 * (old.head_count + more);
    sketch->heads = g_aligned_alloc(sketch->head_capacity, sizeof(Chunk), CHUNK_BYTES);
    sketch->strokes = g_aligned_alloc(sketch->head_capacity, sizeof(Stroke), CHUNK_BYTES);
    if (old.head_count > 0) {
        memcpy(sketch->heads, old.heads, old.head_count * sizeof(Chunk));
        memcpy(sketch->strokes, old.strokes, old.stroke_count * sizeof(Stroke));
    }
    sketch_clear(&old);
}

static void draw_stroke(Sketch *sketch, Stroke *stroke) {
    const Shelf *shelf = stroke->shelf;
    Stream streams[MAX_ARITY];
    for (uint8_t i = 0; i < MAX_ARITY; i++)
        streams[i] = stroke->recipe.operands[i] ? (Stream){entry_row(stroke->recipe.operands[i]), 0}
                                                : (Stream){shelf->heads, 1};
    make_room(sketch, shelf->count);
    stroke->first_head = sketch->head_count;
    operator_run(stroke->recipe.op, sketch->heads + sketch->head_count, streams, shelf->count);
    sketch->strokes[sketch->stroke_count++] = *stroke;
    sketch->head_count += shelf->count;
}

static void fix_operands(Sketch *sketch, const Combination *combination, Stroke *stroke,
                         uint8_t position) {
    if (position == stroke->position)
        position++;
    if (position >= combination->op->arity) {
        draw_stroke(sketch, stroke);
        return;
    }
    for (size_t i = 0; i < combination->shelves[position]->count; i++) {
        stroke->recipe.operands[position] =
            shelf_entry(sketch->overlay, combination->shelves[position], i);
        fix_operands(sketch, combination, stroke, (uint8_t)(position + 1));
    }
}

static void draw_combination(void *sketch, const Combination *combination) {
    uint8_t longest = 0;
    for (uint8_t i = 1; i < combination->op->arity; i++)
        if (combination->shelves[i]->count > combination->shelves[longest]->count)
            longest = i;
    Stroke stroke = {
        .recipe.op = combination->op, .shelf = combination->shelves[longest], .position = longest};
    fix_operands(sketch, combination, &stroke, 0);
}

void sketch_draw(Sketch *sketch, const Bank *overlay, ClassId class) {
    G_STATIC_ASSERT(2 * MAX_INPUTS + MAX_CONSTANTS <= (int)MAX_RUN_CHUNKS);
    sketch->overlay = overlay;
    sketch->head_count = sketch->stroke_count = 0;
    bank_each_combination(overlay, class, 1, draw_combination, sketch);
}

bool sketch_complete(const Sketch *sketch, size_t head, LooseEntry *term) {
    const Stroke *stroke = sketch->strokes;
    for (size_t count = sketch->stroke_count; count > 1; count -= count / 2)
        stroke += stroke[count / 2].first_head <= head ? count / 2 : 0;
    term->entry = stroke->recipe;
    Stream rows[MAX_ARITY];
    for (uint8_t i = 0; i < MAX_ARITY; i++) {
        if (!term->entry.operands[i])
            term->entry.operands[i] =
                shelf_entry(sketch->overlay, stroke->shelf, head - stroke->first_head);
        rows[i] = (Stream){entry_row(term->entry.operands[i]), 1};
    }
    return operator_run(term->entry.op, term->row, rows, sketch->overlay->row_chunks);
}
