#include "enum/wiring.h"

#include <string.h>

enum {
    BATCH_CHUNKS = 8,
    CHUNK_WORDS = CHUNK_BYTES / sizeof(uint64_t),
    BATCH = BATCH_CHUNKS * CHUNK_WORDS
};

// One term of the circuit.
typedef struct {
    Op op;
    Forward forward;
    Widths widths;
    TermId operands[MAX_ARITY];
    Read read;      // of an input
    uint64_t value; // of a constant
} Gate;

struct Wiring {
    const Kernels *rows;
    GArray *gates;
    GArray *outputs;
    bool only_moves;
};

bool circuit_only_moves(const Circuit *circuit) {
    for (guint slot = 0; slot < circuit->outputs->len; slot++) {
        const Op op = circuit->graph->terms[id_at(circuit->outputs, slot)].op;
        if (op != OP_INPUT && op != OP_CONST)
            return false;
    }
    return true;
}

Wiring *wiring_new(const Circuit *circuit, const Kernels *rows, SimdLevel simd) {
    const Kernels *words = kernels_for(simd, 64);
    const Graph *graph = circuit->graph;
    g_autoptr(GArray) gates = g_array_sized_new(FALSE, FALSE, sizeof(Gate), graph->count);
    for (TermId id = 0; id < graph->count; id++) {
        const Term *term = &graph->terms[id];
        // A meaning is poison only in an arm that is not taken, so poison may as well be zero.
        Gate gate = {term->op == OP_POISON ? OP_CONST : term->op, words->forward[term->op],
                     .read = circuit_read(circuit, id), .value = (uint64_t)term->imm};
        if (term->type.bits > 64 || (gate.op != OP_INPUT && gate.op != OP_CONST && !gate.forward))
            return NULL;
        for (uint8_t i = 0; i < MAX_ARITY && term->arity > 0; i++)
            gate.operands[i] = term->operands[MIN(i, term->arity - 1)];
        if (term->arity > 0)
            gate.widths = (Widths){(uint8_t)graph_type(graph, gate.operands[2]).bits,
                                   (uint8_t)term->type.bits};
        g_array_append_val(gates, gate);
    }
    return g_memdup2(&(Wiring){rows, g_steal_pointer(&gates), g_array_ref(circuit->outputs),
                               circuit_only_moves(circuit)},
                     sizeof(Wiring));
}

void wiring_free(Wiring *wiring) {
    g_array_unref(wiring->gates);
    g_array_unref(wiring->outputs);
    g_free(wiring);
}

static const Gate *gate_at(const Wiring *wiring, TermId id) {
    return &g_array_index(wiring->gates, Gate, id);
}

uint32_t wiring_arity(const Wiring *wiring) {
    uint32_t arity = 0;
    for (TermId id = 0; id < wiring->gates->len; id++)
        if (gate_at(wiring, id)->op == OP_INPUT)
            arity = MAX(arity, gate_at(wiring, id)->read.position + 1);
    return arity;
}

static inline uint64_t stream_get(const Kernels *kernels, Stream stream, size_t place) {
    const size_t bit = place * kernels->lane_bits;
    const Chunk *chunk = stream.at + bit / CHAR_BIT / CHUNK_BYTES * stream.step;
    return chunk->words[bit / 64 % CHUNK_WORDS] >> bit % 64 &
           UINT64_MAX >> (64 - kernels->lane_bits);
}

// ---- Forwards

// A gate's value on each test of a batch.
typedef union {
    Chunk chunks[BATCH_CHUNKS];
    uint64_t tests[BATCH];
} Column;

static void run_batch(const Wiring *wiring, Column *columns, const Stream *in, size_t first,
                      size_t count) {
    const size_t slots = wiring->outputs->len;
    const size_t chunks = (count + CHUNK_WORDS - 1) / CHUNK_WORDS;
    for (TermId id = 0; id < wiring->gates->len; id++) {
        const Gate *gate = gate_at(wiring, id);
        if (gate->forward) {
            const Stream operands[MAX_ARITY] = {{columns[gate->operands[0]].chunks, 1},
                                                {columns[gate->operands[1]].chunks, 1},
                                                {columns[gate->operands[2]].chunks, 1}};
            gate->forward(columns[id].chunks, operands, chunks, gate->widths);
        }
        for (size_t test = 0; test < chunks * CHUNK_WORDS && !gate->forward; test++)
            columns[id].tests[test] = gate->op == OP_CONST || test >= count
                                          ? gate->value & -(uint64_t)(gate->op == OP_CONST)
                                          : stream_get(wiring->rows, in[gate->read.position],
                                                       (first + test) * slots + gate->read.slot);
    }
}

void wiring_run(const Wiring *wiring, Chunk *out, const Stream *in, size_t count) {
    const size_t slots = wiring->outputs->len;
    const size_t tests = count * lanes_per_chunk(wiring->rows) / slots;
    Column *columns = g_aligned_alloc(wiring->gates->len, sizeof(Column), CHUNK_BYTES);
    for (size_t first = 0; first < tests; first += BATCH) {
        const size_t batch = MIN(tests - first, BATCH);
        run_batch(wiring, columns, in, first, batch);
        for (size_t slot = 0; slot < slots; slot++)
            for (size_t test = 0; test < batch; test++)
                row_set(wiring->rows, out, (first + test) * slots + slot,
                        columns[id_at(wiring->outputs, slot)].tests[test]);
    }
    g_aligned_free(columns);
}

// ---- Backwards

// One lane of a cube.
typedef struct {
    uint64_t value;
    uint64_t care;
} Wish;

static Wish wish_at(const Kernels *kernels, const Cube *cubes, size_t place) {
    return (Wish){stream_get(kernels, (Stream){&cubes->value, 2}, place),
                  stream_get(kernels, (Stream){&cubes->care, 2}, place)};
}

static Fit invert_test(const Wiring *wiring, const Cube *goal, const Stream *in, uint32_t position,
                       size_t first, Wish *wishes) {
    Fit fit = FIT_EXACT;
    for (uint32_t slot = 0; slot < wiring->outputs->len; slot++) {
        const Wish wish = wish_at(wiring->rows, goal, first + slot);
        const Gate *gate = gate_at(wiring, id_at(wiring->outputs, slot));
        const Read read = gate->read;
        Wish known = {gate->value, UINT64_MAX};
        if (gate->op == OP_INPUT && read.position == position) {
            known = wishes[read.slot];
            wishes[read.slot] = (Wish){known.value | wish.value, known.care | wish.care};
        } else if (gate->op == OP_INPUT && in[read.position].at) {
            known.value = stream_get(wiring->rows, in[read.position], first + read.slot);
        } else if (gate->op == OP_INPUT) {
            known.care = 0;
            fit = FIT_NECESSARY;
        }
        if ((known.value ^ wish.value) & known.care & wish.care)
            return FIT_NEVER;
    }
    return fit;
}

Fit wiring_invert(const Wiring *wiring, Cube *out, const Cube *goal, const Stream *in,
                  uint32_t position, size_t count) {
    const Kernels *rows = wiring->rows;
    const uint32_t slots = wiring->outputs->len;
    const uint32_t lanes = lanes_per_chunk(rows);
    if (!wiring->only_moves || count * lanes < slots) {
        memset(out, 0, count * sizeof(Cube));
        return FIT_NECESSARY;
    }
    Fit fit = FIT_EXACT;
    for (size_t first = 0; first < count * lanes && fit != FIT_NEVER; first += slots) {
        Wish wishes[MAX_SLOTS];
        memset(wishes, 0, slots * sizeof(Wish));
        const Fit own = invert_test(wiring, goal, in, position, first, wishes);
        fit = MIN(fit, own);
        for (size_t place = first; place < first + slots; place++) {
            row_set(rows, &out[place / lanes].value, place % lanes, wishes[place - first].value);
            row_set(rows, &out[place / lanes].care, place % lanes, wishes[place - first].care);
        }
    }
    return fit;
}
