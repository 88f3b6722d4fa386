#include "ir/scalarize.h"

enum { MAX_READS = 1 << 21, MAX_DEPTH = 4096 };

// A path names one chain of uses. Path 0 is shared by all uses of a value that cannot vary.
typedef uint32_t Path;

struct Scalarizer {
    const Graph *from;
    Graph *to;
    ScalarizeOptions options;
    bool *may_vary;
    GHashTable *reads; // (path, term, lane) to the scalar term
    GHashTable *paths; // (path, user, operand position) to the longer path
    Path path_count;
    uint32_t depth;
    bool overflowed;
};

static TermId read_lane(Scalarizer *scalarizer, TermId id, uint32_t lane, Path path);

static guint hash_key(gconstpointer key) {
    return (guint)((uint64_t)GPOINTER_TO_SIZE(key) * 0x9E3779B97F4A7C15U >> 32);
}

static gpointer make_key(Path path, TermId id, uint32_t small) {
    G_STATIC_ASSERT(sizeof(gpointer) == sizeof(uint64_t) && 2 * MAX_LANES <= 1 << 11);
    return GSIZE_TO_POINTER((size_t)path << 38 | (size_t)id << 11 | small);
}

Scalarizer *scalarizer_new(const Graph *from, Graph *to, ScalarizeOptions options) {
    Scalarizer *scalarizer = g_new(Scalarizer, 1);
    *scalarizer = (Scalarizer){.from = from,
                               .to = to,
                               .options = options,
                               .may_vary = g_new0(bool, from->count),
                               .reads = g_hash_table_new(hash_key, NULL),
                               .paths = g_hash_table_new(hash_key, NULL)};
    for (TermId id = 0; id < from->count; id++) {
        const Term *term = &from->terms[id];
        bool varies =
            term->op == OP_UNDEF || (term->op == OP_INPUT && options.inputs_may_be_undef &&
                                     !(term->flags & (FLAG_NOUNDEF | FLAG_SYMBOL)));
        for (uint8_t i = 0; i < term->arity && term->op != OP_FREEZE; i++)
            varies |= scalarizer->may_vary[term->operands[i]];
        scalarizer->may_vary[id] = varies;
    }
    return scalarizer;
}

void scalarizer_free(Scalarizer *scalarizer) {
    g_free(scalarizer->may_vary);
    g_hash_table_unref(scalarizer->reads);
    g_hash_table_unref(scalarizer->paths);
    g_free(scalarizer);
}

bool scalarizer_may_vary(const Scalarizer *scalarizer, TermId id) {
    return scalarizer->may_vary[id];
}

bool scalarizer_overflowed(const Scalarizer *scalarizer) {
    return scalarizer->overflowed;
}

TermId graph_choice(Graph *graph, Type type, uint16_t flags) {
    return graph_add(graph,
                     (Term){.op = OP_CHOICE, .type = type, .imm = graph->count, .flags = flags});
}

static Path extend_path(Scalarizer *scalarizer, Path path, TermId user, uint32_t position) {
    gpointer key = make_key(path, user, position);
    Path longer = GPOINTER_TO_UINT(g_hash_table_lookup(scalarizer->paths, key));
    if (!longer) {
        longer = ++scalarizer->path_count;
        g_hash_table_insert(scalarizer->paths, key, GUINT_TO_POINTER(longer));
    }
    return longer;
}

static TermId read_operand(Scalarizer *scalarizer, TermId user, uint32_t position, uint32_t lane,
                           Path path) {
    const TermId operand = scalarizer->from->terms[user].operands[position];
    if (graph_type(scalarizer->from, operand).lanes == 0)
        lane = 0;
    if (scalarizer->may_vary[operand])
        path = extend_path(scalarizer, path, user, position);
    return read_lane(scalarizer, operand, lane, path);
}

static TermId resize(Graph *graph, TermId id, uint32_t bits) {
    const uint32_t old_bits = graph_type(graph, id).bits;
    return old_bits == bits
               ? id
               : graph_unary(graph, old_bits < bits ? OP_ZEXT : OP_TRUNC, type_int(bits), id);
}

static TermId shift(Graph *graph, Op op, TermId id, uint32_t amount) {
    return amount ? graph_binary(graph, op, id, graph_const(graph, graph_type(graph, id), amount))
                  : id;
}

// Lane 0 holds the lowest bits. A lane is poison if any lane that it draws on is.
static TermId read_bitcast(Scalarizer *scalarizer, TermId id, uint32_t lane, Path path) {
    Graph *to = scalarizer->to;
    const Term *term = &scalarizer->from->terms[id];
    const uint32_t bits = term->type.bits;
    const uint32_t old_bits = graph_type(scalarizer->from, term->operands[0]).bits;
    const uint32_t start = lane * bits;
    TermId result = NO_TERM;
    for (uint32_t at = start; at < start + bits; at = (at / old_bits + 1) * old_bits) {
        TermId piece = read_operand(scalarizer, id, 0, at / old_bits, path);
        piece = resize(to, shift(to, OP_LSHR, piece, at % old_bits), bits);
        piece = shift(to, OP_SHL, piece, at - start);
        result = result == NO_TERM ? piece : graph_binary(to, OP_OR, result, piece);
    }
    return result;
}

static TermId read_all(Scalarizer *scalarizer, TermId id, Path path) {
    const Type type = graph_type(scalarizer->from, scalarizer->from->terms[id].operands[0]);
    TermId result = read_operand(scalarizer, id, 0, 0, path);
    for (uint32_t lane = 1; lane < type.lanes; lane++) {
        const TermId next = read_operand(scalarizer, id, 0, lane, path);
        result = graph_binary(scalarizer->to, OP_AND, result, next);
    }
    return result;
}

// Each copy of a lane is a read of its own, as in a shuffle.
static TermId read_spread(Scalarizer *scalarizer, TermId id, uint32_t lane, Path path) {
    const Term *term = &scalarizer->from->terms[id];
    const uint32_t old_lanes = type_lane_count(graph_type(scalarizer->from, term->operands[0]));
    const uint32_t copies = type_lane_count(term->type) / old_lanes;
    path = extend_path(scalarizer, path, id, lane % copies);
    return read_lane(scalarizer, term->operands[0], lane / copies, path);
}

// A chain of inserts is walked in a loop: it is as long as the vector.
static TermId read_insert(Scalarizer *scalarizer, TermId id, uint32_t lane, Path path) {
    const Term *terms = scalarizer->from->terms;
    while (terms[id].imm != lane && terms[terms[id].operands[0]].op == OP_INSERT)
        id = terms[id].operands[0];
    return read_operand(scalarizer, id, terms[id].imm == lane ? 1 : 0, lane, path);
}

static TermId read_pick(Scalarizer *scalarizer, TermId shuffle, uint32_t lane, Path path) {
    const Term *terms = scalarizer->from->terms;
    TermId id = shuffle;
    while (terms[id].op == OP_PICK && term_pick(&terms[id]).to != lane)
        id = terms[id].operands[0];
    if (terms[id].op != OP_PICK)
        return read_lane(scalarizer, id, lane, path);
    const Pick pick = term_pick(&terms[id]);
    return read_lane(scalarizer, terms[id].operands[1], pick.from,
                     extend_path(scalarizer, path, shuffle, pick.use));
}

static TermId expand(Scalarizer *scalarizer, TermId id, uint32_t lane, Path path) {
    Graph *to = scalarizer->to;
    Term term = graph_term(scalarizer->from, id);
    term.type = type_lane(term.type);
    switch (term.op) {
    case OP_INPUT:
        return scalarizer->options.read_input(scalarizer->options.context, id, lane);
    case OP_UNDEF:
        return graph_choice(to, term.type, scalarizer->options.choice_flags);
    case OP_FREEZE: {
        const TermId value = read_operand(scalarizer, id, 0, lane, 0);
        return graph_binary(to, OP_THAW, value,
                            graph_choice(to, term.type, scalarizer->options.choice_flags));
    }
    case OP_BITCAST:
        return read_bitcast(scalarizer, id, lane, path);
    case OP_SPREAD:
        return read_spread(scalarizer, id, lane, path);
    case OP_EXTRACT:
        return read_operand(scalarizer, id, 0, (uint32_t)term.imm, path);
    case OP_INSERT:
        return read_insert(scalarizer, id, lane, path);
    case OP_PICK:
        return read_pick(scalarizer, id, lane, path);
    case OP_ALL:
        return read_all(scalarizer, id, path);
    default:
        g_assert(term.op != OP_CALL);
        for (uint8_t i = 0; i < term.arity; i++)
            term.operands[i] = read_operand(scalarizer, id, i, lane, path);
        return graph_add(to, term);
    }
}

static TermId read_lane(Scalarizer *scalarizer, TermId id, uint32_t lane, Path path) {
    if (!scalarizer->may_vary[id])
        path = 0;
    gpointer key = make_key(path, id, lane);
    gpointer known = NULL;
    if (g_hash_table_lookup_extended(scalarizer->reads, key, NULL, &known))
        return GPOINTER_TO_UINT(known);
    scalarizer->overflowed |=
        scalarizer->depth > MAX_DEPTH || g_hash_table_size(scalarizer->reads) > MAX_READS;
    if (scalarizer->overflowed)
        return graph_leaf(scalarizer->to, OP_POISON, type_lane(graph_type(scalarizer->from, id)),
                          0);
    scalarizer->depth++;
    const TermId scalar = expand(scalarizer, id, lane, path);
    scalarizer->depth--;
    g_hash_table_insert(scalarizer->reads, key, GUINT_TO_POINTER(scalar));
    return scalar;
}

void scalarize_use(Scalarizer *scalarizer, TermId id, GArray *lanes) {
    const Path path = ++scalarizer->path_count;
    for (uint32_t lane = 0; lane < type_lane_count(graph_type(scalarizer->from, id)); lane++) {
        const TermId scalar = read_lane(scalarizer, id, lane, path);
        g_array_append_val(lanes, scalar);
    }
}

void scalarize_conditions(Scalarizer *scalarizer, TermId defined, GArray *conditions) {
    const Graph *from = scalarizer->from;
    // program_require chains conditions to the left.
    while (!graph_is_const(from, defined, 1)) {
        const Term *chain = &from->terms[defined];
        const bool is_last = chain->op != OP_AND;
        const TermId next = is_last ? defined : chain->operands[1];
        const bool has_lanes = from->terms[next].op == OP_ALL;
        scalarize_use(scalarizer, has_lanes ? from->terms[next].operands[0] : next, conditions);
        if (is_last)
            break;
        defined = chain->operands[0];
    }
}
