// The language: C's `?:`, `|`, `^`, `&`, compares, `+` and `-` on the variables a, b and c and on
// numbers. `mask(p)` is -1 where p holds, and `flag(p)` is 1. There are also `min(x, y)` and
// `max(x, y)`.
#include "bytec.h"

#include <stdlib.h>
#include <string.h>

enum { COMPARE_LEVEL = 4, TIGHTEST_LEVEL = 6, MAX_LENGTH = 1000 };

// A longer text stands before any that it begins with.
static const struct {
    const char *text;
    uint32_t opcode;
    int level;
} OPERATORS[] = {{"|", FOLDRY_OP_OR, 1},   {"^", FOLDRY_OP_XOR, 2}, {"&", FOLDRY_OP_AND, 3},
                 {"==", FOLDRY_OP_EQ, 4},  {"!=", FOLDRY_OP_NE, 4}, {"<=", FOLDRY_OP_SLE, 4},
                 {">=", FOLDRY_OP_SGE, 4}, {"<", FOLDRY_OP_SLT, 4}, {">", FOLDRY_OP_SGT, 4},
                 {"+", FOLDRY_OP_ADD, 5},  {"-", FOLDRY_OP_SUB, 5}};

static Node *parse_choice(const char **at);

static bool accept(const char **at, const char *text) {
    *at += strspn(*at, " ");
    const bool is_there = strncmp(*at, text, strlen(text)) == 0;
    *at += is_there ? strlen(text) : 0;
    return is_there;
}

static Node *of_kind(Node *node, bool is_condition) {
    if (node->is_condition != is_condition)
        give_up(is_condition ? "expected a condition" : "expected a number, not a condition");
    return node;
}

static Node *parse_until(const char **at, const char *end) {
    Node *node = parse_choice(at);
    if (!accept(at, end))
        give_up("a ')', a ',' or a ':' is missing");
    return node;
}

static Node *parse_atom(const char **at) {
    if (accept(at, "("))
        return parse_until(at, ")");
    const bool is_mask = accept(at, "mask(");
    if (is_mask || accept(at, "flag("))
        return node_for((Node){.opcode = is_mask ? FOLDRY_OP_SEXT : FOLDRY_OP_ZEXT,
                               .arity = 1,
                               .operands = {of_kind(parse_until(at, ")"), true)}});
    const bool is_min = accept(at, "min(");
    if (is_min || accept(at, "max(")) {
        Node *first = of_kind(parse_until(at, ","), false);
        return node_for((Node){.opcode = is_min ? FOLDRY_OP_SMIN : FOLDRY_OP_SMAX,
                               .arity = 2,
                               .operands = {first, of_kind(parse_until(at, ")"), false)}});
    }
    if (**at >= 'a' && **at < 'a' + VARIABLE_COUNT)
        return node_for((Node){.number = (uint8_t)(*(*at)++ - 'a')});
    char *end = NULL;
    const long number = strtol(*at, &end, 10);
    if (end == *at || number < INT8_MIN || number > INT8_MAX)
        give_up("expected a, b, c or a number from -128 to 127");
    *at = end;
    return node_for((Node){.opcode = FOLDRY_OP_CONSTANT, .number = (uint8_t)number});
}

static Node *parse_level(const char **at, int level) {
    if (level == TIGHTEST_LEVEL)
        return parse_atom(at);
    Node *left = parse_level(at, level + 1);
    for (size_t i = 0; i < sizeof OPERATORS / sizeof *OPERATORS;) {
        if (OPERATORS[i].level != level || !accept(at, OPERATORS[i].text)) {
            i++;
            continue;
        }
        const bool on_conditions = level < COMPARE_LEVEL && left->is_condition;
        Node *right = of_kind(parse_level(at, level + 1), on_conditions);
        left = node_for((Node){.opcode = OPERATORS[i].opcode,
                               .is_condition = on_conditions || level == COMPARE_LEVEL,
                               .arity = 2,
                               .operands = {of_kind(left, on_conditions), right}});
        i = 0;
    }
    return left;
}

static Node *parse_choice(const char **at) {
    Node *condition = parse_level(at, 1);
    if (!accept(at, "?"))
        return condition;
    Node *if_true = of_kind(parse_until(at, ":"), false);
    Node *if_false = of_kind(parse_choice(at), false);
    return node_for((Node){.opcode = FOLDRY_OP_SELECT,
                           .arity = 3,
                           .operands = {of_kind(condition, true), if_true, if_false}});
}

Node *parse(const char *text) {
    if (strlen(text) > MAX_LENGTH)
        give_up("the expression is too large");
    Node *root = parse_choice(&text);
    if (text[strspn(text, " ")])
        give_up("expected an operator");
    return of_kind(root, false);
}
