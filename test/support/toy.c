#include "support/toy.h"

enum { MAX_FREEZES = 2 };

static const char *const TYPES[] = {"i1", "i2", "i4", "<2 x i2>"};
static const char *const NAMES[] = {[TOY_ADD] = "add",
                                    "sub",
                                    "mul",
                                    "shl",
                                    "lshr",
                                    "ashr",
                                    "udiv",
                                    "sdiv",
                                    "urem",
                                    "srem",
                                    "and",
                                    "or",
                                    "xor",
                                    "umin",
                                    "smax",
                                    "uadd.sat",
                                    "ssub.sat",
                                    "eq",
                                    "ult",
                                    "slt",
                                    "select",
                                    "freeze",
                                    "zext",
                                    "sext",
                                    "trunc",
                                    "bitcast",
                                    "shufflevector",
                                    "extractelement",
                                    "insertelement",
                                    "vector.reduce.add",
                                    "assume"};

uint32_t toy_arity(ToyOp op) {
    if (op == TOY_SELECT || op == TOY_INSERT)
        return 3;
    return op <= TOY_CONST                                                            ? 0
           : op <= TOY_SLT || op == TOY_SHUFFLE || op == TOY_EXTRACT || op == TOY_PHI ? 2
                                                                                      : 1;
}

static const char *first_flag(ToyOp op) {
    if ((op >= TOY_ADD && op <= TOY_SHL) || op == TOY_TRUNC)
        return "nuw";
    if (op >= TOY_LSHR && op <= TOY_SDIV)
        return "exact";
    if (op >= TOY_EQ && op <= TOY_SLT)
        return "samesign";
    return op == TOY_OR                        ? "disjoint"
           : op == TOY_ZEXT                    ? "nneg"
           : op == TOY_INPUT || op == TOY_CALL ? "noundef"
                                               : NULL;
}

static bool has_value(ToyOp op) {
    return op < TOY_ASSUME || op == TOY_PHI;
}

static uint32_t find(const Toy *toy, ToyOp op) {
    uint32_t at = 0;
    while (at < TOY_SIZE && toy->steps[at].op != op)
        at++;
    return at;
}

static bool is_guarded(const Toy *toy, uint32_t at) {
    return at > find(toy, TOY_BRANCH) && at < find(toy, TOY_PHI);
}

static bool has_right_types(const ToyStep *step, const ToyType *of) {
    const ToyType type = step->type;
    // clang-format off
    switch (step->op) {
    case TOY_CONST:   return true;
    case TOY_EQ: case TOY_ULT: case TOY_SLT: return type == TOY_I1 && of[0] == of[1] && of[0] != TOY_PAIR;
    case TOY_SELECT:  return of[0] == TOY_I1 && of[1] == type && of[2] == type;
    case TOY_FREEZE:  return of[0] == type;
    case TOY_ZEXT: case TOY_SEXT: return of[0] < type && type != TOY_PAIR;
    case TOY_TRUNC:   return type < of[0] && of[0] != TOY_PAIR;
    case TOY_BITCAST: return type + of[0] == TOY_I4 + TOY_PAIR;
    case TOY_SHUFFLE: return type == TOY_PAIR && of[0] == type && of[1] == type;
    case TOY_EXTRACT: return type == TOY_I2 && of[0] == TOY_PAIR && of[1] != TOY_PAIR;
    case TOY_INSERT:  return type == TOY_PAIR && of[0] == type && of[1] == TOY_I2 && of[2] != TOY_PAIR;
    case TOY_REDUCE:  return type == TOY_I2 && of[0] == TOY_PAIR;
    case TOY_ASSUME: case TOY_BRANCH: return of[0] == TOY_I1;
    case TOY_CALL:    return of[0] == TOY_I2;
    default:          return of[0] == type && of[1] == type;
    }
    // clang-format on
}

static bool is_valid(const Toy *toy, uint32_t at) {
    const ToyStep *step = &toy->steps[at];
    ToyType types[3] = {0};
    for (uint32_t i = 0; i < toy_arity(step->op); i++) {
        const uint32_t from = step->operands[i];
        if (!has_value(toy->steps[from].op) ||
            (is_guarded(toy, from) && !is_guarded(toy, at) && !(step->op == TOY_PHI && i == 0)))
            return false;
        types[i] = toy->steps[from].type;
    }
    uint32_t freezes = 0;
    for (uint32_t i = 0; i < TOY_SIZE; i++)
        freezes += toy->steps[i].op == TOY_FREEZE;
    return has_right_types(step, types) && freezes <= MAX_FREEZES;
}

static uint8_t random_flags(Random *random, ToyOp op) {
    const uint32_t allowed = !first_flag(op)                      ? 0
                             : g_str_equal(first_flag(op), "nuw") ? TOY_NUW | TOY_NSW
                                                                  : TOY_NUW;
    return (uint8_t)(random_below(random, 2) ? 0 : random_next(random) & allowed);
}

static ToyStep random_step(Random *random, uint32_t at, ToyOp op, ToyType type) {
    ToyStep step = {op, type, random_flags(random, op)};
    for (uint32_t i = 0; i < 3; i++)
        step.operands[i] = (uint8_t)(random_below(random, 2) ? at - 1 - random_below(random, 2)
                                                             : random_below(random, at));
    for (uint32_t i = 0; i < 2; i++)
        step.lanes[i] =
            (uint8_t)(op == TOY_SHUFFLE         ? random_below(random, 5)
                      : random_below(random, 5) ? random_below(random, 1U << toy_bits(type))
                                                : TOY_UNDEF - (random_below(random, 4) == 0));
    return step;
}

// Those whose operands seldom fit are drawn more often, and divisions less.
static ToyOp random_op(Random *random) {
    const uint32_t kind = random_below(random, 12);
    if (kind < 2)
        return kind ? TOY_CONST : TOY_FREEZE;
    return kind < 9    ? TOY_EQ + random_below(random, TOY_BRANCH - TOY_EQ)
           : kind < 10 ? TOY_ADD + random_below(random, TOY_AND - TOY_ADD)
                       : TOY_AND + random_below(random, TOY_EQ - TOY_AND);
}

static bool fill(Random *random, Toy *toy) {
    for (uint32_t at = TOY_INPUTS; at < TOY_SIZE; at++) {
        const bool is_flow = toy->steps[at].op >= TOY_BRANCH;
        int tries = 0;
        do {
            const ToyOp op = is_flow ? toy->steps[at].op : random_op(random);
            toy->steps[at] = random_step(random, at, op, random_below(random, TOY_TYPE_COUNT));
        } while (!is_valid(toy, at) && ++tries < 100);
        if (!is_valid(toy, at))
            return false;
    }
    return has_value(toy->steps[TOY_SIZE - 1].op);
}

Toy toy_random(Random *random) {
    for (;;) {
        Toy toy = {0};
        toy.steps[0] = (ToyStep){TOY_INPUT, random_below(random, 2) ? TOY_PAIR : TOY_I2,
                                 random_flags(random, TOY_INPUT)};
        toy.steps[1] = (ToyStep){TOY_INPUT, random_below(random, 2) ? TOY_I1 : TOY_I2,
                                 random_flags(random, TOY_INPUT)};
        if (random_below(random, 3) == 0) {
            const uint32_t branch = TOY_INPUTS + random_below(random, 4);
            toy.steps[branch].op = TOY_BRANCH;
            toy.steps[branch + 2 + random_below(random, 3)].op = TOY_PHI;
        }
        if (fill(random, &toy))
            return toy;
    }
}

static uint32_t live_steps(const Toy *toy) {
    uint32_t live = 1U << (TOY_SIZE - 1);
    for (uint32_t at = TOY_SIZE; at-- > 0;) {
        live |= (uint32_t)!has_value(toy->steps[at].op) << at;
        for (uint32_t i = 0; live >> at & 1 && i < toy_arity(toy->steps[at].op); i++)
            live |= 1U << toy->steps[at].operands[i];
    }
    return live;
}

void toy_mutate(Random *random, Toy *toy) {
    if (random_below(random, 30) == 0) {
        toy->returns_noundef = !toy->returns_noundef;
        return;
    }
    for (const Toy old = *toy;; *toy = old) {
        const uint32_t at = random_below(random, TOY_SIZE);
        ToyStep *step = &toy->steps[at];
        const uint32_t kind = random_below(random, 4);
        const uint32_t place = random_below(random, 3);
        if (!(live_steps(toy) >> at & 1) && random_below(random, 30))
            continue;
        if (at < TOY_INPUTS || kind == 0)
            step->flags = random_flags(random, step->op);
        else if (kind == 1 || step->op >= TOY_BRANCH)
            step->operands[place] = (uint8_t)random_below(random, at);
        else
            *step = random_step(random, at, random_op(random), step->type);
        const ToyStep *was = &old.steps[at];
        const bool differs =
            step->op != was->op || step->flags != was->flags || step->op == TOY_CONST ||
            (place < toy_arity(step->op) && step->operands[place] != was->operands[place]);
        if (differs && has_value(step->op) == has_value(was->op) &&
            (at < TOY_INPUTS || is_valid(toy, at)))
            return;
    }
}

// ---- Text

static void print_lane(GString *out, uint8_t lane) {
    if (lane >= TOY_POISON)
        g_string_append(out, lane == TOY_POISON ? "poison" : "undef");
    else
        g_string_append_printf(out, "%u", lane);
}

static void print_operand(GString *out, const Toy *toy, uint32_t at, bool is_typed) {
    const ToyStep *step = &toy->steps[at];
    if (is_typed)
        g_string_append_printf(out, "%s ", TYPES[step->type]);
    if (step->op != TOY_CONST) {
        g_string_append_printf(out, "%%v%u", at);
    } else if (step->type == TOY_PAIR) {
        print_lane(g_string_append(out, "<i2 "), step->lanes[0]);
        print_lane(g_string_append(out, ", i2 "), step->lanes[1]);
        g_string_append_c(out, '>');
    } else {
        print_lane(out, step->lanes[0]);
    }
}

static void print_operation(GString *out, const Toy *toy, const ToyStep *step) {
    const ToyOp op = step->op;
    const bool is_call =
        (op >= TOY_UMIN && op <= TOY_SSUB_SAT) || op == TOY_REDUCE || op == TOY_ASSUME;
    const bool is_compare = op >= TOY_EQ && op <= TOY_SLT;
    if (is_call)
        g_string_append_printf(out, "call %s @llvm.%s(",
                               op == TOY_ASSUME ? "void" : TYPES[step->type], NAMES[op]);
    else
        g_string_append_printf(out, "%s %s%s %s ", is_compare ? "icmp" : NAMES[op],
                               step->flags & TOY_NUW ? first_flag(op) : "",
                               step->flags & TOY_NSW ? " nsw" : "", is_compare ? NAMES[op] : "");
    for (uint32_t i = 0; i < toy_arity(op); i++)
        print_operand(g_string_append(out, i ? ", " : ""), toy, step->operands[i],
                      i == 0 || is_call || op > TOY_SLT);
    g_string_append(out, is_call ? ")" : "");
    if (op >= TOY_ZEXT && op <= TOY_BITCAST)
        g_string_append_printf(out, " to %s", TYPES[step->type]);
    for (uint32_t i = 0; op == TOY_SHUFFLE && i < 2; i++) {
        print_lane(g_string_append(out, i ? ", i32 " : ", <2 x i32> <i32 "),
                   step->lanes[i] == 4 ? TOY_POISON : step->lanes[i]);
        g_string_append(out, i ? ">" : "");
    }
}

static void print_step(GString *out, const Toy *toy, uint32_t at) {
    const ToyStep *step = &toy->steps[at];
    if (step->op == TOY_BRANCH) {
        print_operand(g_string_append(out, "br "), toy, step->operands[0], true);
        g_string_append(out, ", label %then, label %join\nthen:");
    } else if (step->op == TOY_PHI) {
        g_string_append_printf(out, "br label %%join\njoin:\n%%v%u = phi %s [", at,
                               TYPES[step->type]);
        print_operand(out, toy, step->operands[0], false);
        print_operand(g_string_append(out, ", %then], ["), toy, step->operands[1], false);
        g_string_append(out, ", %entry]");
    } else if (step->op == TOY_CALL) {
        print_operand(
            g_string_append(out, step->flags ? "call void @use(i2 noundef " : "call void @use(i2 "),
            toy, step->operands[0], false);
        g_string_append_c(out, ')');
    } else {
        if (has_value(step->op))
            g_string_append_printf(out, "%%v%u = ", at);
        print_operation(out, toy, step);
    }
    g_string_append_c(out, '\n');
}

void toy_print(const Toy *toy, const char *name, GString *out) {
    g_string_append_printf(out, "define %s%s @%s(", toy->returns_noundef ? "noundef " : "",
                           TYPES[toy->steps[TOY_SIZE - 1].type], name);
    for (uint32_t at = 0; at < TOY_INPUTS; at++)
        g_string_append_printf(out, "%s%s%s %%v%u", at ? ", " : "", TYPES[toy->steps[at].type],
                               toy->steps[at].flags ? " noundef" : "", at);
    g_string_append(out, ") {\nentry:\n");
    for (uint32_t at = TOY_INPUTS; at < TOY_SIZE; at++)
        if (toy->steps[at].op != TOY_CONST)
            print_step(out, toy, at);
    print_operand(g_string_append(out, "ret "), toy, TOY_SIZE - 1, true);
    g_string_append(out, "\n}\n");
}
