#include "enum/operator.h"

#include <string.h>

enum {
    FIRST_LITERAL = MAX_ARITY,
    FIRST_STEP = FIRST_LITERAL + MAX_LITERALS,
    SLOT_COUNT = FIRST_STEP + MAX_STEPS,
};

static bool add_step(Operator *op, const Kernels *kernels, const Graph *graph, const Term *term,
                     const uint8_t *slots) {
    if (op->step_count == MAX_STEPS || !kernels->forward[term->op] || term->flags)
        return false;
    const uint16_t operand_bits = graph_type(graph, term->operands[term->arity - 1]).bits;
    Step step = {.op = term->op,
                 .widths = {(uint8_t)operand_bits, (uint8_t)term->type.bits},
                 .arity = term->arity,
                 .forward = kernels->forward[term->op],
                 .backward = kernels->backward[term->op]};
    for (uint8_t i = 0; i < MAX_ARITY; i++) {
        step.slots[i] = slots[term->operands[i < term->arity ? i : 0]];
        op->operands_under[FIRST_STEP + op->step_count] |= op->operands_under[step.slots[i]];
    }
    op->steps[op->step_count++] = step;
    return true;
}

static uint32_t use_count(const Operator *op, uint8_t slot) {
    uint32_t uses = 0;
    for (const Step *step = op->steps; step < op->steps + op->step_count; step++)
        for (uint8_t i = 0; i < step->arity; i++)
            uses += step->slots[i] == slot;
    return uses;
}

static uint8_t find_commuting(const Operator *op) {
    for (const Step *step = op->steps; step < op->steps + op->step_count; step++) {
        const uint8_t first = step->slots[0];
        if (OPS[step->op].swapped == step->op && step->slots[1] == first + 1 &&
            first + 1 < op->arity && use_count(op, first) == 1 &&
            use_count(op, step->slots[1]) == 1)
            return first;
    }
    return op->arity;
}

bool operator_compile(Operator *op, const Kernels *kernels, const Graph *graph, TermId meaning) {
    g_autoptr(GArray) order = graph_order(graph, &meaning, 1);
    g_autofree uint8_t *slots = g_new0(uint8_t, graph->count);
    uint8_t literal_count = 0;
    for (guint i = 0; i < order->len; i++) {
        const TermId id = id_at(order, i);
        const Term *term = &graph->terms[id];
        if (term->op == OP_INPUT && term->imm < MAX_ARITY) {
            slots[id] = (uint8_t)term->imm;
            op->operands_under[slots[id]] = (uint8_t)(1U << slots[id]);
            op->arity = MAX(op->arity, (uint8_t)(slots[id] + 1));
        } else if (term->op == OP_CONST && literal_count < MAX_LITERALS) {
            row_fill(kernels, &op->literals[literal_count], 1, (uint64_t)term->imm);
            slots[id] = FIRST_LITERAL + literal_count++;
        } else if (add_step(op, kernels, graph, term, slots)) {
            slots[id] = (uint8_t)(FIRST_STEP + op->step_count - 1);
        } else {
            return false;
        }
    }
    op->commutes_from = find_commuting(op);
    op->is_plain = op->step_count == 1 && op->steps[0].arity == op->arity;
    for (uint8_t i = 0; i < op->arity; i++)
        op->is_plain &= op->steps[0].slots[i] == i;
    return op->step_count > 0;
}

static void load_slots(const Operator *op, const Stream *operands, Stream slots[SLOT_COUNT]) {
    memcpy(slots, operands, MAX_ARITY * sizeof(Stream));
    for (size_t i = 0; i < MAX_LITERALS; i++)
        slots[FIRST_LITERAL + i] = (Stream){&op->literals[i], 0};
}

// A step on repeated chunks alone is itself a repeated chunk.
static bool run_step(const Step *step, Stream *slots, size_t slot, Chunk *out, size_t count) {
    const Stream in[MAX_ARITY] = {slots[step->slots[0]], slots[step->slots[1]],
                                  slots[step->slots[2]]};
    const size_t stride = in[0].step | in[1].step | in[2].step;
    slots[slot] = (Stream){out, stride};
    return step->forward(out, in, stride ? count : 1, step->widths);
}

bool operator_run_steps(const Operator *op, Chunk *out, const Stream *operands, size_t count) {
    Chunk scratch[MAX_STEPS - 1][MAX_RUN_CHUNKS];
    Stream slots[SLOT_COUNT];
    load_slots(op, operands, slots);
    bool defined = true;
    const size_t last = op->step_count - 1U;
    for (size_t i = 0; i < last; i++)
        defined &= run_step(&op->steps[i], slots, FIRST_STEP + i, scratch[i], count);
    return run_step(&op->steps[last], slots, FIRST_STEP + last, out, count) && defined;
}

static Fit know_nothing(Cube *out, size_t count) {
    memset(out, 0, count * sizeof(Cube));
    return FIT_NECESSARY;
}

// The one operand of `step` under which `operand` lies, or the step's arity.
static uint8_t way_down(const Operator *op, const Step *step, uint32_t operand) {
    uint8_t way = step->arity;
    for (uint8_t i = 0; i < step->arity; i++) {
        if (!(op->operands_under[step->slots[i]] >> operand & 1))
            continue;
        if (way != step->arity)
            return step->arity;
        way = i;
    }
    return way;
}

static Fit invert_steps(const Operator *op, Cube *out, const Cube *goal, const Stream *operands,
                        uint32_t position, size_t count) {
    Chunk scratch[MAX_STEPS][MAX_ROW_CHUNKS];
    Stream slots[SLOT_COUNT] = {0};
    load_slots(op, operands, slots);
    uint32_t unknown = 1U << position;
    for (uint32_t i = 0; i < op->arity; i++)
        unknown |= operands[i].at ? 0 : 1U << i;
    for (size_t i = 0; i + 1 < op->step_count; i++)
        if (!(op->operands_under[FIRST_STEP + i] & unknown) &&
            !run_step(&op->steps[i], slots, FIRST_STEP + i, scratch[i], count))
            return FIT_NEVER;

    Fit fit = FIT_EXACT;
    for (uint32_t slot = FIRST_STEP + op->step_count - 1U; slot != position && fit != FIT_NEVER;) {
        const Step *step = &op->steps[slot - FIRST_STEP];
        const uint8_t way = way_down(op, step, position);
        if (way == step->arity || !step->backward)
            return know_nothing(out, count);
        const Stream in[MAX_ARITY] = {slots[step->slots[0]], slots[step->slots[1]],
                                      slots[step->slots[2]]};
        const Fit step_fit = step->backward(out, goal, in, way, count, step->widths);
        fit = MIN(fit, step_fit);
        goal = out;
        slot = step->slots[way];
    }
    return fit;
}

Fit operator_invert(const Operator *op, Cube *out, const Cube *goal, const Stream *operands,
                    uint32_t position, size_t count) {
    if (!op->is_plain)
        return invert_steps(op, out, goal, operands, position, count);
    const Step *step = &op->steps[0];
    return step->backward ? step->backward(out, goal, operands, position, count, step->widths)
                          : know_nothing(out, count);
}
