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
    forbid(lifter, path_and(paths, state->path, path_not(paths, restated_path(lifter, condition))));
}

// A routine may give any NaN that the operation may. Its choice is none of the source's.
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
    if (term_chooses(&term))
        term.imm = imm_with_instance(0, UINT32_MAX);
    const TermId result = graph_add(lifter->graph, term);
    if (op_has(term.op, TRAIT_DIVIDES))
        require(lifter, state, graph_division_is_defined(lifter->graph, result));
    *crossing.results = restated(lifter, result);
    crossing_return(&crossing);
}

// LLVM takes a memcpy onto itself to be harmless.
static TermId are_apart_or_same(Value to, Value from, Value size) {
    return bit_or(equal(to, from),
                  bit_not(bit_or(below(minus(to, from), size), below(minus(from, to), size))))
        .id;
}

// For a move that touches the function's own memory.
static void move_bytes(Lifter *lifter, const MachineMove *move, uint32_t size, const State *state) {
    Graph *graph = lifter->graph;
    const TermId bytes =
        move->kind == MOVE_FILLS
            ? graph_unary(graph, OP_SPREAD, type_vector(size, CHAR_BIT), move->from)
            : access_in_call(lifter, state, (Extent){move->from, size, 1}, NO_TERM);
    if (move->kind == MOVE_APART &&
        !are_apart(lifter, &(MachineAccess){.address = move->to, .size = size},
                   &(MachineAccess){.address = move->from, .size = size}))
        require(lifter, state,
                are_apart_or_same((Value){graph, move->to}, (Value){graph, move->from},
                                  (Value){graph, move->length}));
    access_in_call(lifter, state, (Extent){move->to, size, 1}, bytes);
}

// NO_TERM unless all that a move of this length touches from that address on is the world's.
static TermId address_in_world(Lifter *lifter, const State *state, TermId address, Term length) {
    const Place at = locate_place(lifter, address);
    const bool is_short = length.op == OP_CONST && length.imm <= MAX_LANES;
    TermId in_slot = NO_TERM;
    if (!place_is_on_stack(at))
        return at.area || (is_short && may_be_own(lifter, address)) ? NO_TERM : address;
    check_slots_allocated(lifter, state);
    if (!is_short || !at.is_exact)
        return address_in_slot(lifter, address);
    return leading_bytes(lifter, at, (uint32_t)length.imm, &in_slot) == length.imm ? in_slot
                                                                                   : NO_TERM;
}

static void make_move(Lifter *lifter, const Move *routine, const State *state,
                      const TermId *arguments) {
    Graph *graph = lifter->graph;
    const bool fills = routine->kind == MOVE_FILLS;
    const MachineMove move = {routine->kind, arguments[0],
                              fills ? piece_of(graph, arguments[1], 0, type_int(CHAR_BIT))
                                    : arguments[1],
                              arguments[2], state->path};
    const Value size = {graph, move.length};
    const Term length = graph_term(graph, move.length);
    if (routine->least > 0)
        require(lifter, state,
                bit_and(bit_not(below(size, like(size, routine->least))),
                        is_zero(bit_and(size, like(size, routine->step - 1))))
                    .id);
    if (graph_is_const(graph, move.length, 0))
        return;
    MachineMove in_world = move;
    in_world.to = address_in_world(lifter, state, move.to, length);
    in_world.from = fills ? move.from : address_in_world(lifter, state, move.from, length);
    check_slots_kept(lifter, state->path);
    if (lifter->lifted->unsupported)
        return;
    if (in_world.to != NO_TERM && in_world.from != NO_TERM)
        lifter->world.move(lifter->world.context, &in_world);
    else if (length.op == OP_CONST && length.imm <= MAX_LANES)
        move_bytes(lifter, &move, (uint32_t)length.imm, state);
    else
        lifted_refuse(lifter->lifted, "a %s of the stack or a constant pool, of a variable size",
                      routine->name);
}

static void run_move(Lifter *lifter, const Move *routine, State *state) {
    g_auto(Prototype) prototype =
        prototype_of_type(lifter->graph, isa_word(lifter->lifted->isa), 3);
    g_auto(Crossing) crossing = crossing_enter(lifter, state, routine->name, &prototype);
    make_move(lifter, routine, state, crossing.arguments);
    *crossing.results = *crossing.arguments;
    crossing_return(&crossing);
}

void run_runtime_routine(Lifter *lifter, const char *symbol, State *state) {
    if (move_named(symbol))
        run_move(lifter, move_named(symbol), state);
    else
        run_arithmetic(lifter, arithmetic_named(symbol), state);
}
