#include "enum/operator.h"

#include <string.h>

enum {
    FIRST_LITERAL = MAX_ARITY,
    FIRST_STEP = FIRST_LITERAL + MAX_LITERALS,
    REGISTER_COUNT = FIRST_STEP + MAX_STEPS,
};

static bool add_step(Operator *op, const Graph *graph, const Term *term, const uint8_t *registers) {
    const Kernels *kernels = op->kernels;
    // A scalar is in every slot already.
    const bool splats = term->op == OP_SPREAD && graph_type(graph, term->operands[0]).lanes == 0;
    const Op kernel = splats ? OP_ZEXT : term->op;
    if (op->step_count == MAX_STEPS || !kernels->forward[kernel] || term->flags ||
        term->type.bits > kernels->lane_bits)
        return false;
    const uint16_t operand_bits = graph_type(graph, term->operands[term->arity - 1]).bits;
    Step step = {.op = kernel,
                 .widths = {(uint8_t)operand_bits, (uint8_t)term->type.bits},
                 .arity = term->arity,
                 .forward = kernels->forward[kernel],
                 .backward = op->is_thorough && kernels->closer[kernel]
                                 ? kernels->closer[kernel]
                                 : kernels->backward[kernel]};
    for (uint8_t i = 0; i < MAX_ARITY; i++) {
        step.registers[i] = registers[term->operands[i < term->arity ? i : 0]];
        op->operands_under[FIRST_STEP + op->step_count] |= op->operands_under[step.registers[i]];
    }
    op->steps[op->step_count++] = step;
    op->is_partial |= op_has(term->op, TRAIT_SHIFTS | TRAIT_DIVIDES);
    op->hides_poison |= op_has(term->op, TRAIT_SHIFTS | TRAIT_DIVIDES) &&
                        graph->terms[term->operands[1]].op != OP_CONST;
    return true;
}

static uint32_t use_count(const Operator *op, uint8_t place) {
    uint32_t uses = 0;
    for (const Step *step = op->steps; step < op->steps + op->step_count; step++)
        for (uint8_t i = 0; i < step->arity; i++)
            uses += step->registers[i] == place;
    return uses;
}

static uint8_t find_commuting(const Operator *op) {
    for (const Step *step = op->steps; step < op->steps + op->step_count; step++) {
        const uint8_t first = step->registers[0];
        if (OPS[step->op].swapped == step->op && step->registers[1] == first + 1 &&
            first + 1 < op->arity && use_count(op, first) == 1 &&
            use_count(op, step->registers[1]) == 1)
            return first;
    }
    return op->arity;
}

bool operator_compile(Operator *op, const Graph *graph, TermId meaning) {
    g_autoptr(GArray) order = graph_order(graph, &meaning, 1);
    g_autofree uint8_t *registers = g_new0(uint8_t, graph->count);
    for (guint i = 0; i < order->len; i++) {
        const TermId id = id_at(order, i);
        const Term *term = &graph->terms[id];
        if (term->op == OP_INPUT && term->imm < MAX_ARITY) {
            registers[id] = (uint8_t)term->imm;
            op->operands_under[registers[id]] = (uint8_t)(1U << registers[id]);
            op->arity = MAX(op->arity, (uint8_t)(registers[id] + 1));
        } else if (term->op == OP_CONST && op->literal_count < MAX_LITERALS) {
            row_fill(op->kernels, &op->literals[op->literal_count], 1, (uint64_t)term->imm);
            registers[id] = FIRST_LITERAL + op->literal_count++;
        } else if (add_step(op, graph, term, registers)) {
            registers[id] = (uint8_t)(FIRST_STEP + op->step_count - 1);
        } else {
            return false;
        }
    }
    op->commutes_from = find_commuting(op);
    op->is_plain = op->step_count == 1 && op->steps[0].arity == op->arity;
    for (uint8_t i = 0; i < op->arity; i++)
        op->is_plain &= op->steps[0].registers[i] == i;
    op->needs_sibling = op->is_plain && op->arity == 2 && !op->is_partial &&
                        op->steps[0].op != OP_AND && op->steps[0].op != OP_OR;
    op->hides_poison &= graph_has_op(graph, meaning, OP_SELECT);
    return op->step_count > 0;
}

static void load_registers(const Operator *op, const Stream *operands,
                           Stream registers[REGISTER_COUNT]) {
    memcpy(registers, operands, MAX_ARITY * sizeof(Stream));
    for (size_t i = 0; i < op->literal_count; i++)
        registers[FIRST_LITERAL + i] = (Stream){&op->literals[i], 0};
}

// A step on repeated chunks alone is itself a repeated chunk.
static bool run_step(const Step *step, Stream *registers, size_t place, Chunk *out, size_t count) {
    const Stream in[MAX_ARITY] = {registers[step->registers[0]], registers[step->registers[1]],
                                  registers[step->registers[2]]};
    const size_t stride = in[0].step | in[1].step | in[2].step;
    registers[place] = (Stream){out, stride};
    return step->forward(out, in, stride ? count : 1, step->widths);
}

bool operator_run_steps(const Operator *op, Chunk *out, const Stream *operands, size_t count) {
    if (op->wiring) {
        wiring_run(op->wiring, out, operands, count);
        return true;
    }
    Chunk scratch[MAX_STEPS - 1][MAX_RUN_CHUNKS];
    Stream registers[REGISTER_COUNT];
    load_registers(op, operands, registers);
    bool defined = true;
    const size_t last = op->step_count - 1U;
    for (size_t i = 0; i < last; i++)
        defined &= run_step(&op->steps[i], registers, FIRST_STEP + i, scratch[i], count);
    defined &= run_step(&op->steps[last], registers, FIRST_STEP + last, out, count);
    return defined || op->hides_poison;
}

static Fit know_nothing(Cube *out, size_t count) {
    memset(out, 0, count * sizeof(Cube));
    return FIT_NECESSARY;
}

// The one operand of `step` under which `operand` lies, or the step's arity.
static uint8_t way_down(const Operator *op, const Step *step, uint32_t operand) {
    uint8_t way = step->arity;
    for (uint8_t i = 0; i < step->arity; i++) {
        if (!(op->operands_under[step->registers[i]] >> operand & 1))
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
    Stream registers[REGISTER_COUNT] = {0};
    load_registers(op, operands, registers);
    uint32_t unknown = 1U << position;
    for (uint32_t i = 0; i < op->arity; i++)
        unknown |= operands[i].at ? 0 : 1U << i;
    for (size_t i = 0; i + 1 < op->step_count; i++)
        if (!(op->operands_under[FIRST_STEP + i] & unknown) &&
            !run_step(&op->steps[i], registers, FIRST_STEP + i, scratch[i], count))
            return FIT_NEVER;

    Fit fit = FIT_EXACT;
    for (uint32_t place = FIRST_STEP + op->step_count - 1U;
         place != position && fit != FIT_NEVER;) {
        const Step *step = &op->steps[place - FIRST_STEP];
        const uint8_t way = way_down(op, step, position);
        if (way == step->arity || !step->backward)
            return know_nothing(out, count);
        const Stream in[MAX_ARITY] = {registers[step->registers[0]], registers[step->registers[1]],
                                      registers[step->registers[2]]};
        const Fit step_fit = step->backward(out, goal, in, way, count, step->widths);
        fit = MIN(fit, step_fit);
        goal = out;
        place = step->registers[way];
    }
    return fit;
}

Fit operator_invert(const Operator *op, Cube *out, const Cube *goal, const Stream *operands,
                    uint32_t position, size_t count) {
    if (op->wiring)
        return wiring_invert(op->wiring, out, goal, operands, position, count);
    if (op->hides_poison)
        return know_nothing(out, count);
    if (!op->is_plain)
        return invert_steps(op, out, goal, operands, position, count);
    const Step *step = &op->steps[0];
    return step->backward ? step->backward(out, goal, operands, position, count, step->widths)
                          : know_nothing(out, count);
}
