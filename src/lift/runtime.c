#include "lift/runtime.h"

#include "ir/value.h"
#include "lift/crossing.h"

#include <string.h>

// Its operands and its result have one type.
typedef struct {
    const char *name;
    Op op;
    Type type;
} Arithmetic;

#define INT(bits) {TYPE_INT, bits, 0}
#define FLOAT(bits) {TYPE_FLOAT, bits, 0}
#define DIVISIONS(prefix, suffix, bits)                                                            \
    {prefix "div" suffix, OP_SDIV, INT(bits)}, {prefix "udiv" suffix, OP_UDIV, INT(bits)},         \
        {prefix "mod" suffix, OP_SREM, INT(bits)}, {                                               \
        prefix "umod" suffix, OP_UREM, INT(bits)                                                   \
    }
#define LIBM(name, op)                                                                             \
    {name "f", op, FLOAT(32)}, {                                                                   \
        name, op, FLOAT(64)                                                                        \
    }

static const Arithmetic ARITHMETIC[] = {
    DIVISIONS("__hexagon_", "si3", 32),
    DIVISIONS("__hexagon_", "di3", 64),
    DIVISIONS("__", "ti3", 128),
    {"__hexagon_adddf3", OP_FADD, FLOAT(64)},
    {"__hexagon_subdf3", OP_FSUB, FLOAT(64)},
    {"__hexagon_muldf3", OP_FMUL, FLOAT(64)},
    {"__hexagon_divdf3", OP_FDIV, FLOAT(64)},
    {"__hexagon_divsf3", OP_FDIV, FLOAT(32)},
    LIBM("fmod", OP_FREM),
    LIBM("fma", OP_FMA),
    LIBM("sqrt", OP_SQRT),
    LIBM("floor", OP_FLOOR),
    LIBM("ceil", OP_CEIL),
    LIBM("trunc", OP_FTRUNC),
    LIBM("round", OP_ROUND),
    LIBM("roundeven", OP_ROUNDEVEN),
    LIBM("rint", OP_RINT),
    LIBM("nearbyint", OP_NEARBYINT),
};

typedef enum { MOVE_FILLS, MOVE_APART, MOVE_OVERLAPPING } MoveKind;

typedef struct {
    const char *name;
    MoveKind kind;
    uint32_t least; // of its sizes
    uint32_t step;
} Move;

static const Move MOVES[] = {
    {"memset", MOVE_FILLS, 0, 1},
    {"memcpy", MOVE_APART, 0, 1},
    {"memmove", MOVE_OVERLAPPING, 0, 1},
    {"__hexagon_memcpy_likely_aligned_min32bytes_mult8bytes", MOVE_APART, 32, 8},
};

static const Arithmetic *arithmetic_named(const char *symbol) {
    for (size_t i = 0; i < G_N_ELEMENTS(ARITHMETIC); i++)
        if (g_str_equal(ARITHMETIC[i].name, symbol))
            return &ARITHMETIC[i];
    return NULL;
}

static const Move *move_named(const char *symbol) {
    for (size_t i = 0; i < G_N_ELEMENTS(MOVES); i++)
        if (g_str_equal(MOVES[i].name, symbol))
            return &MOVES[i];
    return NULL;
}

bool is_runtime_routine(const char *symbol) {
    return arithmetic_named(symbol) || move_named(symbol);
}

static Prototype prototype_of_type(Graph *graph, Type type, uint32_t arity) {
    const Prototype prototype = prototype_new();
    const Passed passed = {.value = graph_const(graph, type, 0), .extension = OP_NONE};
    for (uint32_t i = 0; i < arity; i++)
        g_array_append_val(prototype.arguments, passed);
    g_array_append_val(prototype.results, passed);
    return prototype;
}

static void require(Lifter *lifter, const State *state, TermId condition) {
    const Paths *paths = &lifter->paths;
    forbid(lifter, path_and(paths, state->path, path_not(paths, path_where(paths, condition))));
}

// A routine may give any NaN that the operation may.
static void run_arithmetic(Lifter *lifter, const Arithmetic *routine, State *state) {
    Term term = {.op = routine->op,
                 .type = routine->type,
                 .flags = routine->type.kind == TYPE_FLOAT ? lifter->lifted->isa->nans : 0,
                 .arity = OPS[routine->op].arity};
    g_auto(Prototype) prototype = prototype_of_type(lifter->graph, term.type, term.arity);
    g_auto(Crossing) crossing = crossing_enter(lifter, state, routine->name, &prototype);
    if (lifter->lifted->unsupported)
        return;
    memcpy(term.operands, crossing.arguments, term.arity * sizeof(TermId));
    *crossing.results = graph_add(lifter->graph, term);
    if (op_has(term.op, TRAIT_DIVIDES))
        require(lifter, state, graph_division_is_defined(lifter->graph, *crossing.results));
    crossing_return(&crossing);
}

// LLVM takes a memcpy onto itself to be harmless.
static TermId are_apart_or_same(Value to, Value from, Value size) {
    return bit_or(equal(to, from),
                  bit_not(bit_or(below(minus(to, from), size), below(minus(from, to), size))))
        .id;
}

static void move_bytes(Lifter *lifter, const Move *routine, const State *state,
                       const TermId *arguments) {
    Graph *graph = lifter->graph;
    const Term size = graph_term(graph, arguments[2]);
    if (size.op != OP_CONST || size.imm > MAX_LANES) {
        lifted_refuse(lifter->lifted, "a call of %s for a variable size, or more than %d bytes",
                      routine->name, MAX_LANES);
        return;
    }
    if (size.imm < routine->least || size.imm % routine->step != 0)
        forbid(lifter, state->path);
    if (size.imm == 0)
        return;
    const Extent to = {arguments[0], (uint32_t)size.imm, 1};
    const TermId bytes =
        routine->kind == MOVE_FILLS
            ? graph_unary(graph, OP_SPREAD, type_vector(to.size, CHAR_BIT),
                          piece_of(graph, arguments[1], 0, type_int(CHAR_BIT)))
            : access_in_call(lifter, state, (Extent){arguments[1], to.size, 1}, NO_TERM);
    if (routine->kind == MOVE_APART &&
        !are_apart(lifter, &(MachineAccess){.address = arguments[0], .size = to.size},
                   &(MachineAccess){.address = arguments[1], .size = to.size}))
        require(lifter, state,
                are_apart_or_same((Value){graph, arguments[0]}, (Value){graph, arguments[1]},
                                  (Value){graph, arguments[2]}));
    access_in_call(lifter, state, to, bytes);
}

static void run_move(Lifter *lifter, const Move *routine, State *state) {
    g_auto(Prototype) prototype =
        prototype_of_type(lifter->graph, isa_word(lifter->lifted->isa), 3);
    g_auto(Crossing) crossing = crossing_enter(lifter, state, routine->name, &prototype);
    move_bytes(lifter, routine, state, crossing.arguments);
    *crossing.results = *crossing.arguments;
    crossing_return(&crossing);
}

void run_runtime_routine(Lifter *lifter, const char *symbol, State *state) {
    if (move_named(symbol))
        run_move(lifter, move_named(symbol), state);
    else
        run_arithmetic(lifter, arithmetic_named(symbol), state);
}
