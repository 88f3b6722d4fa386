#include "ir/scalarize.h"

#include "ir/define.h"
#include "ir/mirror.h"
#include "ir/slices.h"

#include <string.h>

enum { MAX_READS = 1 << 21, MAX_TERMS = 1 << 21, MAX_DEPTH = 4096 };
enum { READS_PER_LOOK = 1 << 14 }; // at the clock

struct Scalarizer {
    const Graph *from;
    Graph *to;
    ScalarizeOptions options;
    bool *may_vary;
    bool *ties_lanes; // whether what one lane is read as may bear on another
    Mirror *mirror;
    Joins joins;

    uint32_t occasion;
    GHashTable *reads;     // (path, term, lane) to the scalar term
    GHashTable *paths;     // (path, user, operand position) to the longer path
    GHashTable *shifts;    // the stages of each overlay's shifter
    GHashTable *stand_ins; // (path, term, lane) to the path by which it is really read

    GHashTable *target_steps;  // each (term, lane) that was read for the target
    GHashTable *first_choices; // (count, term, lane) to a FirstChoice
    uint32_t depth;
    bool has_fptrunc;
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

static TermId term_of_key(gconstpointer key) {
    return (TermId)(GPOINTER_TO_SIZE(key) % ((size_t)1 << 38) >> 11);
}

Scalarizer *scalarizer_new(const Graph *from, Graph *to, ScalarizeOptions options) {
    Scalarizer *scalarizer = g_new(Scalarizer, 1);
    *scalarizer = (Scalarizer){.from = from,
                               .to = to,
                               .options = options,
                               .may_vary = g_new0(bool, from->count),
                               .ties_lanes = g_new0(bool, from->count),
                               .mirror = mirror_new(),
                               .first_choices = g_hash_table_new_full(hash_key, NULL, NULL, g_free),
                               .target_steps = g_hash_table_new(hash_key, NULL),
                               .stand_ins = g_hash_table_new(hash_key, NULL),
                               .joins = joins_new(),
                               .shifts = g_hash_table_new(hash_key, NULL),
                               .reads = g_hash_table_new(hash_key, NULL),
                               .paths = g_hash_table_new(hash_key, NULL)};
    for (TermId id = 0; id < from->count; id++) {
        const Term *term = &from->terms[id];
        bool varies =
            term->op == OP_UNDEF || (term->op == OP_INPUT && options.inputs_may_be_undef &&
                                     !(term->flags & (FLAG_NOUNDEF | FLAG_SYMBOL)));
        const bool reads_once =
            term->op == OP_FREEZE || term->op == OP_SETTLE || term->op == OP_ANCHOR;
        for (uint8_t i = 0; i < term->arity && !reads_once; i++) {
            const TermId operand = term->operands[i];
            varies |= scalarizer->may_vary[operand];
            scalarizer->ties_lanes[id] |=
                scalarizer->may_vary[operand] && term->type.lanes > 0 &&
                (scalarizer->ties_lanes[operand] ||
                 graph_type(from, operand).lanes != term->type.lanes ||
                 (op_has(term->op, TRAIT_CROSSES_LANES) && term->op != OP_BITCAST));
        }
        scalarizer->may_vary[id] = varies && !options.is_anchor;
        scalarizer->has_fptrunc |= term->op == OP_FPTRUNC;
    }

    return scalarizer;
}

void scalarizer_free(Scalarizer *scalarizer) {
    mirror_free(scalarizer->mirror);
    g_hash_table_unref(scalarizer->first_choices);
    g_hash_table_unref(scalarizer->target_steps);
    g_free(scalarizer->ties_lanes);
    g_hash_table_unref(scalarizer->stand_ins);
    g_free(scalarizer->may_vary);
    g_hash_table_unref(scalarizer->shifts);
    joins_clear(&scalarizer->joins);
    g_hash_table_unref(scalarizer->reads);
    g_hash_table_unref(scalarizer->paths);
    g_free(scalarizer);
}

void scalarizer_mark_terms(const Scalarizer *scalarizer, const bool *scalars, bool *terms) {
    GHashTableIter each;
    gpointer key = NULL;
    gpointer scalar = NULL;
    for (g_hash_table_iter_init(&each, scalarizer->reads);
         g_hash_table_iter_next(&each, &key, &scalar);)
        terms[term_of_key(key)] |= scalars[GPOINTER_TO_UINT(scalar)];
}

bool scalarizer_may_vary(const Scalarizer *scalarizer, TermId id) {
    return scalarizer->may_vary[id];
}

bool scalarizer_overflowed(const Scalarizer *scalarizer) {
    return scalarizer->overflowed ||
           (scalarizer->options.anchors && scalarizer->options.anchors->overflowed);
}

void scalarizer_mirror(Scalarizer *scalarizer, const GArray *source) {
    scalarizer->options.is_source = true;
    mirror_turn(scalarizer->mirror, scalarizer->from, source);
}

TermId graph_variable(Graph *graph, Op op, uint32_t bits, uint16_t flags) {
    const Value low = {graph, graph_add(graph, (Term){.op = op,
                                                      .type = type_int(MIN(bits, MAX_BITS)),
                                                      .imm = graph->count,
                                                      .flags = flags})};
    return bits <= MAX_BITS
               ? low.id
               : join((Value){graph, graph_variable(graph, op, bits - MAX_BITS, flags)}, low).id;
}

static TermId new_choice(const Scalarizer *scalarizer, uint32_t bits) {
    return graph_variable(scalarizer->to, OP_CHOICE, bits,
                          scalarizer->options.is_source ? CHOICE_OURS : 0);
}

static Path extend_path(Scalarizer *scalarizer, Path path, TermId user, uint32_t position) {
    gpointer key = make_key(path, user, position);
    Path longer = GPOINTER_TO_UINT(g_hash_table_lookup(scalarizer->paths, key));
    if (!longer) {
        longer = mirror_new_path(scalarizer->mirror, path, user);
        g_hash_table_insert(scalarizer->paths, key, GUINT_TO_POINTER(longer));
    }
    return longer;
}

static Path stand_in(Scalarizer *scalarizer, TermId id, uint32_t lane, Path path) {
    lane = scalarizer->ties_lanes[id] ? 0 : lane;
    gpointer key = make_key(path, id, lane);
    Path chosen = GPOINTER_TO_UINT(g_hash_table_lookup(scalarizer->stand_ins, key));
    if (!chosen) {
        chosen = mirror_use(scalarizer->mirror, (Use){id, lane, path, scalarizer->occasion,
                                                      scalarizer->from->terms[id].arity == 0});
        g_hash_table_insert(scalarizer->stand_ins, key, GUINT_TO_POINTER(chosen));
    }
    return chosen;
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

static Value read_value(Scalarizer *scalarizer, TermId user, uint32_t position, uint32_t lane,
                        Path path) {
    return (Value){scalarizer->to, read_operand(scalarizer, user, position, lane, path)};
}

static uint32_t operand_lanes(const Scalarizer *scalarizer, TermId user, uint32_t position) {
    return type_lane_count(
        graph_type(scalarizer->from, scalarizer->from->terms[user].operands[position]));
}

// Lane 0 holds the lowest bits. A lane is poison if any lane that it draws on is.
static TermId read_bitcast(Scalarizer *scalarizer, TermId id, uint32_t lane, Path path) {
    const Term *term = &scalarizer->from->terms[id];
    const uint32_t bits = term->type.bits;
    const uint32_t old_bits = graph_type(scalarizer->from, term->operands[0]).bits;
    const uint32_t start = lane * bits;
    g_autoptr(GArray) slices = g_array_new(FALSE, FALSE, sizeof(Slice));
    for (uint32_t at = start; at < start + bits; at = (at / old_bits + 1) * old_bits) {
        const Slice slice = {read_operand(scalarizer, id, 0, at / old_bits, path), at % old_bits,
                             MIN(old_bits - at % old_bits, start + bits - at)};
        g_array_append_val(slices, slice);
    }
    return slices_join(&scalarizer->joins, scalarizer->to, slices);
}

// One lane of one operation, and how many choices it has made.
typedef struct {
    Scalarizer *scalarizer;
    TermId id;
    uint32_t lane;
    uint32_t choice_count;
    const Term *step; // with its scalar operands
    bool is_ours;
} Site;

// A choice of the source at the first use of its operation.
typedef struct {
    TermId choice;
    TermId operands[MAX_OPERANDS];
} FirstChoice;

// The source may choose anew for another use only where that sees other operands.
static Value choose_again(const Site *site, Value fresh) {
    GHashTable *first_choices = site->scalarizer->first_choices;
    gpointer key = make_key(site->choice_count, site->id, site->lane);
    FirstChoice *first = g_hash_table_lookup(first_choices, key);
    if (!first) {
        first = g_new(FirstChoice, 1);
        first->choice = fresh.id;
        memcpy(first->operands, site->step->operands, sizeof first->operands);
        g_hash_table_insert(first_choices, key, first);
    }
    Value choice = {fresh.graph, first->choice};
    for (uint8_t i = 0; i < site->step->arity; i++) {
        const Value now = {fresh.graph, site->step->operands[i]};
        if (now.id != first->operands[i])
            choice = pick(
                or_if_poison(equal(now, (Value){now.graph, first->operands[i]}), sized(now, 1, 0)),
                choice, fresh);
    }
    return choice;
}

// An operation of the target chooses once, whatever its undef operands are read as.
static Value choose_at(void *context, uint32_t bits) {
    Site *site = context;
    Graph *graph = site->scalarizer->to;
    Term choice = {.op = OP_CHOICE,
                   .type = type_int(bits),
                   .imm = graph->count,
                   .flags = bits == NAN_CHOICE_BITS ? CHOICE_NAN : 0};
    site->choice_count++;
    if (site->is_ours)
        choice.flags |= CHOICE_OURS;
    else
        choice.imm = imm_with_instance((Bits)site->lane << 32 | site->choice_count, site->id + 1);
    const Value value = {graph, graph_add(graph, choice)};
    return site->is_ours ? choose_again(site, value) : value;
}

static Value machine_payload(void *context) {
    Graph *graph = ((Site *)context)->scalarizer->to;
    return (Value){graph, graph_leaf(graph, OP_CHOICE, type_int(MACHINE_PAYLOAD_BITS), ~(Bits)0)};
}

static TermId apply(Site *site, Term term) {
    Scalarizer *scalarizer = site->scalarizer;
    if (!op_is_defined(term.op))
        return graph_add_folded(scalarizer->to, term);
    // A mirrored source keeps to the target's choice at every use of an operation that they share.
    gpointer key = make_key(0, site->id, site->lane);
    if (!scalarizer->options.is_source)
        g_hash_table_add(scalarizer->target_steps, key);
    site->is_ours = !g_hash_table_contains(scalarizer->target_steps, key);
    site->step = &term;
    const TermId result = define_term(
        scalarizer->to, &term,
        &(Chooser){choose_at, machine_payload, site, site->is_ours, scalarizer->has_fptrunc});
    site->step = NULL;
    return result;
}

// The vector is the last operand. A first one is the value to start from.
static TermId read_reduction(Site *site, Op op, Path path) {
    const Term *term = &site->scalarizer->from->terms[site->id];
    const uint32_t vector = term->arity - 1U;
    Term step = {.op = op, .type = type_int(term->type.bits), .flags = term->flags, .arity = 2};
    step.operands[0] = read_operand(site->scalarizer, site->id, 0, 0, path);
    for (uint32_t lane = vector == 0; lane < operand_lanes(site->scalarizer, site->id, vector);
         lane++) {
        step.operands[1] = read_operand(site->scalarizer, site->id, vector, lane, path);
        step.operands[0] = apply(site, step);
    }
    return step.operands[0];
}

static Value is_lane(Value index, uint32_t lane) {
    return lane > bits_mask(width_of(index)) ? sized(index, 1, 0) : equal(index, like(index, lane));
}

// Each lane of a look-up is a read of its own, unless it is a permutation.
static TermId read_lookup(Scalarizer *scalarizer, TermId id, uint32_t lane, Path path) {
    const Value index = read_value(scalarizer, id, 1, lane, path);
    const Term known = graph_term(index.graph, index.id);
    const uint32_t count = operand_lanes(scalarizer, id, 0);
    if (graph_type(scalarizer->from, id).lanes && !scalarizer->from->terms[id].flags)
        path = extend_path(scalarizer, path, id, 2 + lane);
    if (known.op == OP_CONST && known.imm < count)
        return read_operand(scalarizer, id, 0, (uint32_t)known.imm, path);
    Value result = poison_if(sized(index, 1, 1), read_value(scalarizer, id, 0, 0, path));
    for (uint32_t entry = 0; entry < count; entry++)
        result = pick(is_lane(index, entry), read_value(scalarizer, id, 0, entry, path), result);
    return result.id;
}

static TermId read_insert_at(Scalarizer *scalarizer, TermId id, uint32_t lane, Path path) {
    const Value index = read_value(scalarizer, id, 2, 0, path);
    const Value whole_index = resize(index, MAX(width_of(index), 32));
    const Value result = pick(is_lane(index, lane), read_value(scalarizer, id, 1, 0, path),
                              read_value(scalarizer, id, 0, lane, path));
    return poison_if(
               bit_not(below(whole_index, like(whole_index, operand_lanes(scalarizer, id, 0)))),
               result)
        .id;
}

// Unlike those of a shuffle, the copies of a lane come from one read.
static TermId read_spread(Scalarizer *scalarizer, TermId id, uint32_t lane, Path path) {
    const Term *term = &scalarizer->from->terms[id];
    const uint32_t old_lanes = type_lane_count(graph_type(scalarizer->from, term->operands[0]));
    const uint32_t copies = type_lane_count(term->type) / old_lanes;
    return read_operand(scalarizer, id, 0, lane / copies, path);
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

// ---- Overlays. One at an unknown distance is a barrel shifter, whose stages all lanes share.

enum { OVERLAY_BELOW, OVERLAY_ABOVE, OVERLAY_ENABLED, OVERLAY_DISTANCE };

typedef struct {
    Scalarizer *scalarizer;
    TermId id;
    uint32_t operand;
    Path path;
    Value amount;
} Shifter;

// The operand's lane at `first` plus the low `stages` bits of the amount. Beyond its ends it is
// not enabled, and has no value: NO_TERM.
static TermId read_shifted(const Shifter *shifter, int32_t first, uint32_t stages) {
    Scalarizer *scalarizer = shifter->scalarizer;
    const int32_t count = (int32_t)operand_lanes(scalarizer, shifter->id, shifter->operand);
    if (first >= count || first + (1 << stages) <= 0)
        return shifter->operand == OVERLAY_ENABLED ? sized(shifter->amount, 1, 0).id : NO_TERM;
    if (stages == 0)
        return read_operand(scalarizer, shifter->id, shifter->operand, (uint32_t)first,
                            shifter->path);
    gpointer key =
        GSIZE_TO_POINTER((size_t)shifter->path << 40 | (size_t)shifter->id << 17 |
                         (size_t)(first + MAX_LANES) << 5 | stages << 1 | (shifter->operand & 1));
    gpointer known = NULL;
    if (g_hash_table_lookup_extended(scalarizer->shifts, key, NULL, &known))
        return GPOINTER_TO_UINT(known);
    const Value low = {scalarizer->to, read_shifted(shifter, first, stages - 1)};
    const Value high = {scalarizer->to,
                        read_shifted(shifter, first + (1 << (stages - 1)), stages - 1)};
    const TermId either = low.id == NO_TERM || low.id == high.id ? high.id
                          : high.id == NO_TERM
                              ? low.id
                              : pick(field(shifter->amount, stages - 1, 1), high, low).id;
    g_hash_table_insert(scalarizer->shifts, key, GUINT_TO_POINTER(either));
    return either;
}

static TermId read_overlay(Scalarizer *scalarizer, TermId id, uint32_t lane, Path path) {
    const Value distance = read_value(scalarizer, id, OVERLAY_DISTANCE, 0, path);
    const Value below_it = read_value(scalarizer, id, OVERLAY_BELOW, lane, path);
    const uint32_t last = operand_lanes(scalarizer, id, OVERLAY_BELOW) - 1;
    const uint32_t reach = last + operand_lanes(scalarizer, id, OVERLAY_ABOVE);
    Shifter shifter = {scalarizer, id, OVERLAY_ENABLED, path, plus(distance, like(distance, last))};
    const Term amount = graph_term(distance.graph, shifter.amount.id);
    const bool is_known = amount.op == OP_CONST;
    const int32_t first =
        (int32_t)lane - (int32_t)last + (is_known ? (int32_t)MIN(amount.imm, reach) : 0);
    const uint32_t stages = is_known ? 0 : g_bit_storage(reach - 1);
    const Value is_hit =
        pick(below(shifter.amount, like(distance, reach)),
             (Value){distance.graph, read_shifted(&shifter, first, stages)}, sized(distance, 1, 0));
    if (graph_is_const(is_hit.graph, is_hit.id, 0))
        return below_it.id;
    shifter.operand = OVERLAY_ABOVE;
    return pick(is_hit, (Value){distance.graph, read_shifted(&shifter, first, stages)}, below_it)
        .id;
}

// ---- Any term

static TermId read_fact(Scalarizer *scalarizer, TermId id, uint32_t lane, Path path) {
    const TermId fact = read_operand(scalarizer, id, 0, lane, path);
    if (scalarizer->options.facts && scalarizer->to->terms[fact].arity > 0)
        g_hash_table_add(scalarizer->options.facts, GUINT_TO_POINTER(fact));
    return fact;
}

static TermId expand(Scalarizer *scalarizer, TermId id, uint32_t lane, Path path) {
    Term term = graph_term(scalarizer->from, id);
    term.type = type_int(term.type.bits);
    Site site = {.scalarizer = scalarizer, .id = id, .lane = lane};
    switch (term.op) {
    case OP_INPUT:
        return scalarizer->options.read_input(scalarizer->options.context, id, lane);
    case OP_UNDEF:
        return scalarizer->options.is_anchor ? graph_const(scalarizer->to, term.type, 0)
                                             : new_choice(scalarizer, term.type.bits);
    case OP_FREEZE: {
        const Value value = read_value(scalarizer, id, 0, lane, 0);
        return or_if_poison(value, (Value){value.graph, new_choice(scalarizer, term.type.bits)}).id;
    }
    case OP_SETTLE:
        return read_operand(scalarizer, id, 0, lane, 0);
    case OP_ANCHOR:
        return read_operand(scalarizer->options.anchors ? scalarizer->options.anchors : scalarizer,
                            id, 0, lane, 0);
    case OP_FACT:
        return read_fact(scalarizer, id, lane, path);
    case OP_OVERLAY:
        return read_overlay(scalarizer, id, lane, path);
    case OP_BITCAST:
        return read_bitcast(scalarizer, id, lane, path);
    case OP_SPREAD:
        return read_spread(scalarizer, id, lane, path);
    case OP_EXTRACT:
        return read_operand(scalarizer, id, 0, (uint32_t)term.imm, path);
    case OP_INSERT:
        return read_insert(scalarizer, id, lane, path);
    case OP_LANE:
        return graph_const(scalarizer->to, term.type, lane);
    case OP_LOOKUP:
        return read_lookup(scalarizer, id, lane, path);
    case OP_INSERT_AT:
        return read_insert_at(scalarizer, id, lane, path);
    case OP_PICK:
        return read_pick(scalarizer, id, lane, path);
    case OP_EVEN:
    case OP_ODD:
        return read_operand(scalarizer, id, 0, 2 * lane + (term.op == OP_ODD), path);
    case OP_PAIRSUM:
        return plus(read_value(scalarizer, id, 0, 2 * lane, path),
                    read_value(scalarizer, id, 0, 2 * lane + 1, path))
            .id;
    case OP_INTERLEAVE:
        return read_operand(scalarizer, id, lane % 2, lane / 2, path);
    case OP_CONCAT:
        return read_operand(scalarizer, id, lane / operand_lanes(scalarizer, id, 0),
                            lane % operand_lanes(scalarizer, id, 0), path);
    case OP_LOW:
        return read_operand(scalarizer, id, 0, lane, path);
    case OP_HIGH:
        return read_operand(scalarizer, id, 0, operand_lanes(scalarizer, id, 0) / 2 + lane, path);
    case OP_ALL:
    case OP_REDUCE:
        return read_reduction(&site, term.op == OP_ALL ? OP_AND : (Op)(uint32_t)term.imm, path);
    default:
        g_assert(term.op != OP_CALL);
        for (uint8_t i = 0; i < term.arity; i++)
            term.operands[i] = read_operand(scalarizer, id, i, lane, path);
        return apply(&site, term);
    }
}

static TermId read_lane(Scalarizer *scalarizer, TermId id, uint32_t lane, Path path) {
    path = scalarizer->may_vary[id] ? stand_in(scalarizer, id, lane, path) : 0;
    gpointer key = make_key(path, id, lane);
    gpointer known = NULL;
    if (g_hash_table_lookup_extended(scalarizer->reads, key, NULL, &known))
        return GPOINTER_TO_UINT(known);
    scalarizer->overflowed |= scalarizer->depth > MAX_DEPTH || scalarizer->to->count > MAX_TERMS ||
                              g_hash_table_size(scalarizer->reads) > MAX_READS;
    const Deadline *deadline = scalarizer->options.deadline;
    if (deadline && g_hash_table_size(scalarizer->reads) % READS_PER_LOOK == READS_PER_LOOK - 1)
        scalarizer->overflowed |= deadline_passed(*deadline);
    if (scalarizer->overflowed)
        return graph_leaf(scalarizer->to, OP_POISON,
                          type_int(graph_type(scalarizer->from, id).bits), 0);
    scalarizer->depth++;
    const TermId scalar = expand(scalarizer, id, lane, path);
    scalarizer->depth--;
    g_hash_table_insert(scalarizer->reads, key, GUINT_TO_POINTER(scalar));
    return scalar;
}

TermId scalarize_first_use(Scalarizer *scalarizer, TermId id, uint32_t lane) {
    const Path first =
        mirror_first_path(scalarizer->mirror, id, scalarizer->ties_lanes[id] ? 0 : lane);
    return read_lane(scalarizer, id, lane,
                     first ? first : mirror_new_path(scalarizer->mirror, 0, NO_TERM));
}

static void use_lanes(Scalarizer *scalarizer, TermId id, bool is_condition, GArray *lanes) {
    const Path path = mirror_new_path(scalarizer->mirror, 0, NO_TERM);
    for (uint32_t lane = 0; lane < type_lane_count(graph_type(scalarizer->from, id)); lane++) {
        scalarizer->occasion = is_condition ? UINT32_MAX : lanes->len;
        const TermId scalar = read_lane(scalarizer, id, lane, path);
        g_array_append_val(lanes, scalar);
    }
}

void scalarize_use(Scalarizer *scalarizer, TermId id, GArray *lanes) {
    use_lanes(scalarizer, id, false, lanes);
}

void scalarize_conditions(Scalarizer *scalarizer, TermId defined, GArray *conditions) {
    const Graph *from = scalarizer->from;
    // program_require chains conditions to the left.
    while (!graph_is_const(from, defined, 1)) {
        const Term *chain = &from->terms[defined];
        const bool is_last = chain->op != OP_AND;
        const TermId next = is_last ? defined : chain->operands[1];
        const bool has_lanes = from->terms[next].op == OP_ALL;
        use_lanes(scalarizer, has_lanes ? from->terms[next].operands[0] : next, true, conditions);
        if (is_last)
            break;
        defined = chain->operands[0];
    }
}

typedef struct {
    const Graph *from;
    Graph *to;
    InputLookup look_up;
    void *context;
} KnownInputs;

static TermId read_known(void *context, TermId input, uint32_t lane) {
    const KnownInputs *known = context;
    return graph_const(known->to, type_int(graph_type(known->from, input).bits),
                       known->look_up ? known->look_up(known->context, input, lane) : 0);
}

GArray *scalarize_under(const Graph *graph, TermId id, InputLookup look_up, void *context) {
    g_autoptr(Graph) scalars = graph_new();
    KnownInputs known = {graph, scalars, look_up, context};
    g_autoptr(Scalarizer) scalarizer = scalarizer_new(
        graph, scalars, (ScalarizeOptions){.read_input = read_known, .context = &known});
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(TermId));
    scalarize_use(scalarizer, id, ids);
    g_autoptr(GArray) order = graph_order(scalars, (const TermId *)(void *)ids->data, ids->len);
    g_autofree Lane *values = g_new0(Lane, scalars->count);
    eval_terms(scalars, order, values);
    GArray *lanes = g_array_sized_new(FALSE, FALSE, sizeof(Lane), ids->len);
    for (guint i = 0; i < ids->len; i++)
        g_array_append_val(lanes, values[id_at(ids, i)]);
    return lanes;
}

GArray *scalarize_constant(const Graph *graph, TermId id) {
    return scalarize_under(graph, id, NULL, NULL);
}
