// A DAG of typed terms. Equal terms are stored once, and a term's operands have lower ids.
//
// Every operation is total: where LLVM has undefined behaviour, the term is poison and the
// program's `defined` condition is false.
#pragma once

#include "ir/op.h"
#include "ir/type.h"

typedef uint32_t TermId;
#define NO_TERM UINT32_MAX

enum { MAX_OPERANDS = 4 };

typedef struct {
    Bits imm; // a constant's value in every lane, an input's position, or as ops.def says
    Type type;
    Op op;
    uint16_t flags;
    uint8_t arity;
    bool is_compile_time; // set by graph_add
    TermId operands[MAX_OPERANDS];
} Term;

typedef struct TermSlot TermSlot;

typedef struct {
    Term *terms;
    uint32_t count;
    uint32_t capacity;
    TermSlot *slots; // the interning table, twice `capacity` long
    GHashTable *names;
} Graph;

// Behaviour is undefined unless `defined`, a scalar i1, is true and not poison.
typedef struct {
    TermId result;
    TermId defined;
} Program;

Graph *graph_new(void);
void graph_free(Graph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Graph, graph_free)

// By value, because adding a term may move the others.
static inline Term graph_term(const Graph *graph, TermId id) {
    return graph->terms[id];
}

static inline Type graph_type(const Graph *graph, TermId id) {
    return graph->terms[id].type;
}

// Whether the matcher can compute `id` from literals and symbolic constants.
static inline bool graph_is_compile_time(const Graph *graph, TermId id) {
    return graph->terms[id].is_compile_time;
}

TermId graph_add(Graph *graph, Term term);
TermId graph_leaf(Graph *graph, Op op, Type type, Bits imm);
TermId graph_input(Graph *graph, Type type, uint32_t position, uint16_t flags);
TermId graph_const(Graph *graph, Type type, Bits value);
TermId graph_sign_bit(Graph *graph, Type type);
TermId graph_unary(Graph *graph, Op op, Type type, TermId operand);
TermId graph_binary(Graph *graph, Op op, TermId left, TermId right);
// A cast that is part of a constant expression, and no instruction.
TermId graph_constant_cast(Graph *graph, Op op, Type type, TermId constant);
// The number of the highest bit that is set, or -1.
TermId graph_log2(Graph *graph, TermId operand);
TermId graph_select(Graph *graph, TermId condition, TermId if_true, TermId if_false);

// Whether the term picks one of several results. Two such terms that pick on their own differ in
// the instance that their `imm` holds.
static inline bool term_chooses(const Term *term) {
    const Op op = term->op == OP_REDUCE ? (Op)(uint32_t)term->imm : term->op;
    return op == OP_FREEZE || (op_has(op, TRAIT_MAKES_NAN) && !(term->flags & FLAG_FIXED_NAN)) ||
           (op_is_defined(op) && term->flags & FLAG_NSZ);
}

static inline Bits imm_with_instance(Bits imm, uint32_t instance) {
    return imm | (Bits)instance << 64;
}

// A freeze of its own, which may pick another value than any other freeze of `operand`.
TermId graph_freeze(Graph *graph, TermId operand);
// The lanes of `table` that `indices` name; poison for an index past its end.
TermId graph_lookup(Graph *graph, TermId table, TermId indices);
// Takes the lanes of a matrix with so many rows by columns.
TermId graph_transpose(Graph *graph, TermId vector, uint32_t rows);
// `operand` itself if it has that type already.
TermId graph_cast(Graph *graph, Op op, Type type, TermId operand);
// Truncates each lane, or extends it with `extension`.
TermId graph_resize(Graph *graph, Op extension, TermId value, uint32_t bits);
TermId graph_extract(Graph *graph, TermId vector, uint32_t lane);
TermId graph_insert(Graph *graph, TermId vector, TermId element, uint32_t lane);

// One lane of a shuffle, which is a chain of these on a poison vector.
typedef struct {
    uint16_t to;
    uint16_t from;
    uint32_t use; // the picks of a shuffle that have the same number share one use of their source
} Pick;

TermId graph_pick(Graph *graph, TermId chain, TermId source, Pick pick);

static inline Pick term_pick(const Term *term) {
    return (Pick){(uint16_t)term->imm, (uint16_t)(term->imm >> 16), (uint32_t)(term->imm >> 32)};
}

// What an OP_CALL calls: one of a target's records or, at a type, the intrinsic that performs it.
typedef struct {
    uint32_t record;
    uint8_t commutes_at; // if not 0, this operand and the one before it may be swapped
    Type intrinsic_at;   // of no bits for the record itself
} Call;

static inline Bits call_imm(Call call) {
    return call.record | (Bits)call.commutes_at << 32 | (Bits)call.intrinsic_at.bits << 40 |
           (Bits)call.intrinsic_at.lanes << 56 | (Bits)call.intrinsic_at.kind << 72;
}

static inline Call term_call(const Term *term) {
    return (Call){
        (uint32_t)term->imm,
        (uint8_t)(term->imm >> 32),
        {(TypeKind)(term->imm >> 72), (uint16_t)(term->imm >> 40), (uint16_t)(term->imm >> 56)}};
}

// Whether `id` is the constant `value`, cut to its width.
bool graph_is_const(const Graph *graph, TermId id, Bits value);
// Whether `id` is `ancestor` or among the terms it is made of.
bool graph_reaches(const Graph *graph, TermId ancestor, TermId id);
bool graph_has_op(const Graph *graph, TermId root, Op op);
bool graph_has_trait(const Graph *graph, TermId root, Trait trait);
uint32_t graph_count_uses(const Graph *graph, const GArray *users, TermId id);

// The first name given to a term stays. An unnamed term's name is NULL.
void graph_set_name(Graph *graph, TermId id, const char *name);
const char *graph_name(const Graph *graph, TermId id);

// The ids of the terms that `roots` are made of, each once, operands first and left to right.
GArray *graph_order(const Graph *graph, const TermId *roots, size_t count);
// The operations under `root` that are computed at run time.
uint32_t graph_instruction_count(const Graph *graph, TermId root);

static inline TermId id_at(const GArray *ids, size_t index) {
    return ((const TermId *)(const void *)ids->data)[index];
}

// A program that is always defined.
Program program_total(Graph *graph, TermId result);
// A program that runs every term under `result`, so that a bad division is undefined.
Program program_of(Graph *graph, TermId result);
// Makes `program` undefined unless every lane of `condition` is true.
void program_require(Graph *graph, Program *program, TermId condition);
// The i1 lanes that tell where `division` is defined.
TermId graph_division_is_defined(Graph *graph, TermId division);
