#include "enum/goal.h"

enum { CHECK_PERIOD = 1 << 18 };

void finder_check_limits(Finder *finder) {
    finder->next_check = MIN(finder->report.effort + CHECK_PERIOD, finder->effort_limit);
    finder->stopped |= finder->report.effort > finder->effort_limit ||
                       finder->ticket > finder->race->winning_ticket ||
                       deadline_passed(finder->query->deadline);
}

bool finder_claim(Finder *finder) {
    const uint64_t item = ++finder->items_seen;
    if (finder->ticket < item)
        finder->ticket = finder->race->next_ticket++;
    finder->stopped |= finder->ticket > finder->race->winning_ticket;
    return finder->ticket == item && !finder->stopped;
}

static TermId build_program(Finder *finder, const Goal *goal, const Entry *entry) {
    const Space *space = finder->bank->space;
    const TermId lowest = entry_build(finder->bank, entry, goal->class, finder->graph);
    TermId term = lowest;
    for (; goal->parent; goal = goal->parent) {
        TermId operands[MAX_ARITY] = {0};
        for (uint8_t i = 0; i < goal->op->arity; i++)
            if (goal->operands[i])
                operands[i] = entry_build(finder->bank, goal->operands[i], goal->op->operands[i],
                                          finder->graph);
        operands[goal->hole] = term;
        if (goal->reuse != NO_OPERAND)
            operands[goal->reuse] =
                goal->via ? operator_build(space, goal->via, &lowest, finder->graph) : lowest;
        term = operator_build(space, goal->op, operands, finder->graph);
    }
    return term;
}

static void keep(Finder *finder, TermId program) {
    for (guint i = 0; i < finder->found->len; i++)
        if (id_at(finder->found, i) == program)
            return;
    g_array_append_val(finder->found, program);
    finder->stopped |= finder->found->len >= finder->query->wanted;
}

static uint32_t kept_by(const Space *space, const Entry *entry) {
    if (!entry)
        return 0;
    if (entry->op && entry->op->arity == 0)
        return space->spec.leaf_keeps[entry->op - space->operators];
    return kept_by(space, entry->operands[0]) | kept_by(space, entry->operands[1]) |
           kept_by(space, entry->operands[2]);
}

static bool keeps_too_much(const Finder *finder, const Goal *goal, const Entry *entry) {
    const Space *space = finder->bank->space;
    uint32_t kept = kept_by(space, entry);
    for (; goal->parent; goal = goal->parent)
        for (uint8_t i = 0; i < MAX_ARITY; i++)
            kept |= kept_by(space, goal->operands[i]);
    return (uint32_t)__builtin_popcount(kept) > finder->query->most_kept;
}

static const Goal *top_of(const Goal *goal) {
    return goal->parent ? top_of(goal->parent) : goal;
}

static bool meets_top(const Finder *finder, const Goal *top, ClassId class, const Chunk *row) {
    return class == top->class && finder->kernels->fits(row, top->cube, finder->chunks);
}

static bool holds_answer(const Finder *finder, const Goal *top, ClassId class, const Entry *entry) {
    bool holds = entry && meets_top(finder, top, class, entry_row(entry));
    for (uint8_t i = 0; entry && entry->op && i < entry->op->arity && !holds; i++)
        holds = holds_answer(finder, top, entry->op->operands[i], entry->operands[i]);
    return holds;
}

// Whether a part of the program would do alone. Such programs are many, once there is one.
static bool is_padded(const Finder *finder, const Goal *goal, const Entry *entry) {
    const Goal *top = top_of(goal);
    bool has_part = goal != top && holds_answer(finder, top, goal->class, entry);
    for (; goal->parent; goal = goal->parent)
        for (uint8_t i = 0; i < goal->op->arity; i++)
            has_part |= holds_answer(finder, top, goal->op->operands[i], goal->operands[i]);
    return has_part;
}

void goal_try(Finder *finder, const Goal *goal, const Entry *entry) {
    Chunk scratch[MAX_ROW_CHUNKS];
    Chunk reused[MAX_ROW_CHUNKS];
    const Chunk *row = entry_row(entry);
    const bool is_for_code = spec_is_for_code(&finder->bank->space->spec);
    spend(finder, 0, INVERSION_EFFORT);
    for (const Goal *at = goal;; at = at->parent) {
        if (!finder->kernels->fits(row, at->cube, finder->chunks))
            return;
        if (!at->parent)
            break;
        if (is_for_code && meets_top(finder, top_of(at), at->class, row))
            return;
        Stream streams[MAX_ARITY];
        fill_hole(at, (Stream){row, 1}, 1, streams);
        fill_reuse(at, (Stream){entry_row(entry), 1}, reused, finder->chunks, streams);
        if (at->op->wiring)
            spend(finder, 0, WIRING_EFFORT * finder->chunks);
        if ((finder->bank->space->spec.is_quick && operator_is_degenerate(at->op, streams)) ||
            !operator_run(at->op, scratch, streams, finder->chunks))
            return;
        row = scratch;
    }
    if (!keeps_too_much(finder, goal, entry) && !(is_for_code && is_padded(finder, goal, entry)))
        keep(finder, build_program(finder, goal, entry));
}
