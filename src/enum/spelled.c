#include "enum/spelled.h"

#include "ir/copy.h"

enum { MOST_PLACES = 128 };

typedef struct {
    const SpaceSpec *spec;
    Graph *forms;
    GArray *list;
    GHashTable *moves; // the keys of the circuits that only move lanes
} Listing;

// A record, and how it is fitted to the classes.
typedef struct {
    const Record *record;
    Type t;
    uint32_t registers;    // that it is done for, one after the other
    Type seen_as;          // if it has bits: each vector is bitcast from and to this
    Type scalar;           // if it has bits: the scalar operand is extended or truncated from this
    const Bits *immediate; // or NULL
} Fitting;

static uint32_t size_of(Type type) {
    return type_lane_count(type) * type.bits;
}

static bool is_class(const Listing *listing, Type type) {
    return spec_class_of(listing->spec, type_at_vscale(type, 1)) != MAX_CLASSES;
}

// NO_TERM if it has no class.
static TermId operand_for(const Listing *listing, const Fitting *fitting, uint8_t position,
                          uint32_t *input_count, Graph *graph) {
    const Type type = type_instantiate(fitting->record->signature.operands[position], fitting->t);
    const bool is_scalar = record_takes_scalar(fitting->record, position);
    if (is_scalar && fitting->immediate)
        return graph_const(graph, type, *fitting->immediate);
    const bool is_resized = fitting->scalar.bits && (is_scalar || type.lanes == 0);
    const Type given = is_resized              ? fitting->scalar
                       : fitting->seen_as.bits ? fitting->seen_as
                                               : type;
    if (!is_class(listing, given) || (is_scalar && !is_resized) ||
        (!is_resized && size_of(given) != size_of(type)))
        return NO_TERM;
    const TermId input = graph_input(graph, given, (*input_count)++, FLAG_NOUNDEF);
    return is_resized
               ? graph_cast(graph, OP_SPREAD, type, graph_resize(graph, OP_ZEXT, input, type.bits))
               : graph_cast(graph, OP_BITCAST, type, input);
}

// NO_TERM if it does not fit.
static TermId call_for(const Listing *listing, const Fitting *fitting, Graph *graph) {
    const Target *target = listing->spec->target;
    Term call =
        callees_call(target->callees, (uint32_t)(fitting->record - target->records), fitting->t);
    const Type result = fitting->seen_as.bits ? fitting->seen_as : call.type;
    if (!is_class(listing, result) || size_of(result) != size_of(call.type))
        return NO_TERM;
    uint32_t input_count = 0;
    for (uint8_t i = 0; i < call.arity; i++) {
        call.operands[i] = operand_for(listing, fitting, i, &input_count, graph);
        if (call.operands[i] == NO_TERM)
            return NO_TERM;
    }
    return input_count == 0 || input_count > MAX_ARITY
               ? NO_TERM
               : graph_cast(graph, OP_BITCAST, result, graph_add(graph, call));
}

static bool is_splat(const Record *record) {
    const Term *meaning = &record->graph->terms[record->meaning];
    return meaning->op == OP_SPREAD && graph_type(record->graph, meaning->operands[0]).lanes == 0;
}

static bool moves_lanes(const Record *record) {
    return !record->is_lanewise && !is_splat(record);
}

// One that takes an immediate or a bitcast to move lanes is worth having only if that is all it
// does.
static Circuit *circuit_for(const Listing *listing, const Fitting *fitting, Graph *graph,
                            TermId meaning) {
    g_autoptr(Circuit) circuit =
        circuit_new(graph, program_total(graph, meaning), listing->spec->slots);
    const Record *record = fitting->record;
    if (!circuit_only_moves(circuit))
        return fitting->seen_as.bits || (fitting->immediate &&
                                         graph_has_op(record->graph, record->meaning, OP_LOOKUP))
                   ? NULL
                   : g_steal_pointer(&circuit);
    GByteArray *key = g_byte_array_new();
    for (guint slot = 0; slot < circuit->outputs->len; slot++) {
        const Term *output = &circuit->graph->terms[id_at(circuit->outputs, slot)];
        const Type type = graph_type(graph, meaning);
        const uint32_t words[] = {output->op, (uint32_t)output->imm, type.bits, type.lanes};
        g_byte_array_append(key, (const guint8 *)words, sizeof words);
    }
    return g_hash_table_add(listing->moves, g_byte_array_free_to_bytes(key))
               ? g_steal_pointer(&circuit)
               : NULL;
}

static void add_fitted(Listing *listing, const Fitting *fitting) {
    const Target *target = listing->spec->target;
    const Record *record = fitting->record;
    g_autoptr(Graph) graph = graph_new();
    const TermId call = call_for(listing, fitting, graph);
    const Bits value = fitting->immediate ? *fitting->immediate : 0;
    if (call == NO_TERM ||
        (fitting->immediate &&
         !record_accepts(record, fitting->t, (const Bits[]){value, value, value, value})))
        return;
    TermId form = call;
    TermId meaning = call;
    target_expand(target, EXPAND_SPELLING, graph, graph, fitting->t, &form, 1);
    // An intrinsic is for one register only.
    if (fitting->registers > 1 && graph_has_op(graph, form, OP_CALL))
        return;
    target_expand(target, EXPAND_MEANING, graph, graph, fitting->t, &meaning, 1);
    // A record's cost may include setting its scalar operand.
    const bool has_scalar_at_hand = fitting->scalar.bits && record->cost > 1;
    Instruction instruction = {
        .meaning = NO_TERM,
        .circuit = moves_lanes(record) ? circuit_for(listing, fitting, graph, meaning) : NULL,
        .cost = (record->cost - has_scalar_at_hand) * fitting->registers,
        .name = record->signature.name,
        .immediate =
            fitting->immediate ? graph_const(listing->forms, type_int(64), value) : NO_TERM};
    if (moves_lanes(record) && !instruction.circuit)
        return;
    if (!instruction.circuit)
        instruction.meaning = instruction_folded(listing->forms, graph, meaning, TYPE_T, NULL, 0);
    instruction.form = graph_inline(listing->forms, graph, form, TYPE_T, NULL, 0);
    g_array_append_val(listing->list, instruction);
}

// ---- Immediates

static bool is_likely_amount(const SpaceSpec *spec, uint64_t amount, uint32_t bits) {
    bool is_likely = amount == 1 || amount == bits / 2 || amount == bits - 1;
    // A rotation shifts by the rest too, and NEON shifts right by a negative amount. A factor or a
    // mask may be a power of two, or next to one.
    for (uint32_t i = 0; i < spec->underived_count; i++) {
        const uint64_t constant = spec->constants[i];
        is_likely |= constant == amount || constant == bits - amount ||
                     constant == (-(Bits)amount & bits_mask(bits)) ||
                     (amount > 1 && amount < 64 && constant + 1 - ((uint64_t)1 << amount) <= 2);
    }
    return is_likely;
}

static void add_with_immediates(Listing *listing, Fitting fitting) {
    const SpaceSpec *spec = listing->spec;
    const Record *record = fitting.record;
    const bool shifts = graph_has_trait(record->graph, record->meaning, TRAIT_SHIFTS);
    Bits value = 0;
    fitting.immediate = &value;
    if (graph_has_op(record->graph, record->meaning, OP_LOOKUP)) {
        // In a network of permutes each bit is a stage, and they are mostly on from one of them up.
        const uint32_t places = MIN(size_of(fitting.t) / CHAR_BIT, MOST_PLACES);
        for (value = 0; value < places; value++)
            if (!shifts || bits_is_power(value) || bits_is_power(places - value))
                add_fitted(listing, &fitting);
    } else if (shifts) {
        for (value = 1; value <= fitting.t.bits; value++)
            if (is_likely_amount(spec, (uint64_t)value, fitting.t.bits))
                add_fitted(listing, &fitting);
    } else {
        for (uint32_t i = 0; i < spec->underived_count; i++) {
            const Type type = spec->classes[spec->constant_classes[i]];
            value = spec->constants[i];
            if (value != 0 && type.bits == fitting.t.bits && type.lanes == fitting.t.lanes)
                add_fitted(listing, &fitting);
        }
    }
}

// ---- Types

static void add_at_type(Listing *listing, Fitting fitting) {
    const SpaceSpec *spec = listing->spec;
    const Record *record = fitting.record;
    if (record->signature.immediates)
        add_with_immediates(listing, fitting);
    else if (!is_splat(record))
        add_fitted(listing, &fitting);
    const bool takes_any_scalar =
        is_splat(record) || (record->signature.immediates && record->is_lanewise &&
                             fitting.t.lanes > 0 && record_takes_splat(record));
    for (ClassId class = 0; class < spec->class_count && takes_any_scalar; class++) {
        fitting.scalar = spec->classes[class];
        if (fitting.scalar.lanes == 0 && fitting.scalar.bits > 1)
            add_fitted(listing, &fitting);
    }
}

static bool is_at_hand(const SpaceSpec *spec, const Record *record, Type t) {
    return (t.lanes == 0 || type_is_scalable(t) == spec->is_scalable) &&
           record_is_enabled(spec->target, record, t, spec->features);
}

// How many registers it takes to do the record at that type; 0 if none do.
static uint32_t registers_at(const SpaceSpec *spec, const Record *record, Type t) {
    if (is_at_hand(spec, record, t))
        return 1;
    uint32_t most = 0;
    for (const Type *own = record->types.types; own < record->types.types + record->types.count;
         own++)
        if (own->bits == t.bits && t.lanes > 0 && record->is_lanewise &&
            is_at_hand(spec, record, *own))
            most = MAX(most, own->lanes);
    return most > 0 && t.lanes > most ? (t.lanes + most - 1) / most : 0;
}

static void add_record(Listing *listing, const Record *record) {
    const SpaceSpec *spec = listing->spec;
    for (const Type *t = record->types.types; t < record->types.types + record->types.count; t++) {
        if (!is_at_hand(spec, record, *t))
            continue;
        add_at_type(listing, (Fitting){record, *t, .registers = 1});
        for (ClassId class = 0; class < spec->class_count && moves_lanes(record); class++)
            if (spec->classes[class].bits > t->bits && spec->classes[class].lanes > 0)
                add_at_type(listing, (Fitting){record, *t, 1, .seen_as = spec->classes[class]});
    }
    for (ClassId class = 0; class < spec->class_count; class++) {
        const uint32_t registers =
            spec->classes[class].bits >= CHAR_BIT && bits_is_power(spec->classes[class].bits)
                ? registers_at(spec, record, spec->classes[class])
                : 0;
        if (registers > 1)
            add_at_type(listing, (Fitting){record, spec->classes[class], .registers = registers});
    }
}

static bool is_searched(const SpaceSpec *spec, const Record *record) {
    return !record->access && __builtin_popcount(record->signature.immediates) < 2 &&
           (spec->slots > 1 || !moves_lanes(record)) &&
           (spec->reach & REACH_FLOATS ||
            !graph_has_trait(record->graph, record->meaning, TRAIT_READS_FLOATS));
}

GArray *instructions_spelled(const SpaceSpec *spec, Graph *forms) {
    const Target *target = spec->target;
    g_autoptr(GHashTable) moves = key_table_new(NULL);
    Listing listing = {spec, forms, g_array_new(FALSE, FALSE, sizeof(Instruction)), moves};
    for (uint32_t rank = 0; rank < RANK_COUNT; rank++)
        for (const Record *record = target->records;
             record < target->records + target->callees.count; record++)
            if (is_searched(spec, record) && instruction_rank(record) == rank)
                add_record(&listing, record);
    return listing.list;
}
