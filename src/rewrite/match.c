/* The decision tree narrows the forms down by opcode alone; each form of a path is then checked in
 * full. Every walk ends, as each edge of the tree reads at least one more value and there are at
 * most MAX_PLACES. */
#include "match.h"

#include "accesses.h"
#include "values.h"

/* ---- Types */

static uint32_t node_bits(uint32_t word) {
    return word >> NODE_BITS_SHIFT & 0x7F;
}

static uint32_t lane_doublings(uint32_t word) {
    return has_feature(FEATURE_VECTORS) ? word >> NODE_DOUBLINGS_SHIFT & 0x3 : 0;
}

static inline FoldryType type_at(FoldryType t, uint32_t word) {
    const uint32_t bits = node_bits(word);
    return make_type(bits == NODE_BITS_OF_T   ? t.bits
                     : bits == NODE_BITS_OF_W ? t.bits * 2U
                     : bits == NODE_BITS_OF_H ? t.bits / 2U
                                              : bits,
                     (uint32_t)t.lanes << lane_doublings(word));
}

static FoldryType t_told_by(FoldryType own, uint32_t word) {
    const uint32_t bits = node_bits(word);
    return make_type(bits == NODE_BITS_OF_W   ? own.bits / 2U
                     : bits == NODE_BITS_OF_H ? own.bits * 2U
                                              : own.bits,
                     (uint32_t)own.lanes >> lane_doublings(word));
}

static uint32_t listed_lanes(uint32_t listed, FoldryType t) {
    return listed >> TYPE_LANES_SHIFT == TYPE_ANY_LANES
               ? t.lanes
               : listed >> TYPE_LANES_SHIFT & ~(uint32_t)TYPE_SCALED;
}

static inline int type_fits(const Matcher *matcher, uint32_t listed, FoldryType t) {
    if ((listed & TYPE_BITS_MASK) != t.bits || (listed >> TYPE_LANES_SHIFT == 0) != (t.lanes == 0))
        return 0;
    const uint32_t lanes = listed_lanes(listed, t);
    return listed >> TYPE_LANES_SHIFT == TYPE_ANY_LANES ||
           ((listed >> TYPE_LANES_SHIFT != lanes) == matcher->is_scalable &&
            (lanes == t.lanes || (has_feature(FEATURE_VECTORS) && matcher->alternative &&
                                  lanes > 1 && (matcher->pads || divides(lanes, t.lanes)))));
}

static uint32_t condition(const Binding *binding, Column column) {
    return cell_at(binding->tables, column, binding->conditions);
}

static int bind_width(const Matcher *matcher, Binding *binding, const uint32_t *types) {
    for (uint32_t i = 1; i <= types[0]; i++) {
        if (type_fits(matcher, types[i], binding->t)) {
            binding->width = types[i] >> TYPE_WIDTH_SHIFT & 0xFF;
            return 1;
        }
    }
    return 0;
}

/* ---- Terms */

static int is_literal(uint32_t word) {
    return node_opcode(word) == FOLDRY_OP_CONSTANT || node_opcode(word) == NODE_OP_PER_WIDTH;
}

static int compute(const Binding *binding, BoundNode *node, uint32_t literal) {
    const uint32_t opcode = node_opcode(node->word);
    const BoundNode *first = &binding->nodes[node_operand(node, 0)];
    if (is_literal(node->word)) {
        const uint32_t *words =
            words_at(binding->tables, LITERALS,
                     literal + (opcode == NODE_OP_PER_WIDTH ? 2 * binding->width : 0));
        node->constant = words[0] | (uint64_t)words[1] << 32;
    } else if (!constant_fold(opcode, first->type.bits, first->constant,
                              binding->nodes[node_operand(node, 1)].constant, &node->constant)) {
        return 0;
    }
    node->constant &= low_ones(node->type.bits);
    return 1;
}

static uint32_t add_term(Binding *binding, uint32_t term);

/* Gives the term's node, or NO_NODE if a constant in it is poison, of which the rule's proof says
 * nothing. */
static inline uint32_t bind_term(Binding *binding, uint32_t term) {
    if (term < FIRST_TERM)
        return term;
    if (binding->terms >> term % 64 & 1)
        for (uint32_t i = 1; i < binding->node_count; i++)
            if (binding->nodes[i].term == term)
                return i;
    return add_term(binding, term);
}

static uint32_t add_term(Binding *binding, uint32_t term) {
    const uint32_t *tables = binding->tables;
    const uint32_t word = *words_at(tables, NODES, cell_at(tables, TERM_NODE, term - FIRST_TERM));
    const uint32_t run = cell_at(tables, TERM_OPERANDS, term - FIRST_TERM);
    uint32_t operands = 0;
    uint32_t arity = 0;
    for (int has_more = run > 0 && !is_literal(word); has_more; arity++) {
        const uint32_t cell = cell_at(tables, OPERANDS, run + arity);
        const uint32_t operand = bind_term(binding, cell >> OPERAND_TERM_SHIFT);
        if (operand == NO_NODE)
            return NO_NODE;
        operands |= operand << 8 * arity;
        has_more = !(cell & OPERAND_IS_LAST);
    }
    BoundNode *node = &binding->nodes[binding->node_count];
    node->word = word;
    node->term = term;
    node->type = type_at(binding->t, word);
    node->arity = arity;
    node->operands = operands;
    binding->terms |= UINT64_C(1) << term % 64;
    return node_role(word) == ROLE_BUILT || compute(binding, node, run) ? binding->node_count++
                                                                        : (uint32_t)NO_NODE;
}

/* Null for poison, and for NO_NODE. */
static const BoundNode *constant_of(Binding *binding, uint32_t term) {
    const uint32_t index = bind_term(binding, term);
    return index == NO_NODE ? NULL : &binding->nodes[index];
}

static int term_equals(Binding *binding, uint32_t term, uint64_t value) {
    const BoundNode *node = constant_of(binding, term);
    return node && node->constant == value;
}

/* ---- Checking one form */

static int role_fits(NodeRole role, const FoldryView *view) {
    if (role == ROLE_SPLAT)
        return view->opcode == FOLDRY_OP_CONSTANT || view->traits & FOLDRY_TRAIT_SPLAT;
    return role != ROLE_NONCONSTANT || view->opcode != FOLDRY_OP_CONSTANT;
}

/* A variable or symbol is the same wherever it stands. An instruction that stands in two places
 * may be two equal instructions. */
static int agrees(const BoundNode *node, const Place *place) {
    const NodeRole role = node_role(node->word);
    return role == ROLE_SYMBOL ? node->constant == place->view.constant
                               : !is_variable(role) || node->value == place->shown;
}

static int bind_places(const Matcher *matcher, Binding *binding, uint32_t places) {
    const uint32_t *patterns = words_at(matcher->tables, PATTERN_NODE, 0);
    uint64_t bound = 0;
    binding->nodes[NO_NODE].constant = binding->terms = 0;
    binding->node_count = 1;
    for (uint32_t i = 0; i < binding->place_count; i++) {
        const Place *place = &matcher->places[i];
        const uint32_t word = patterns[cell_at(matcher->tables, PLACES, places + i)];
        const uint32_t slot = word >> NODE_SLOT_SHIFT;
        const FoldryType type = type_at(binding->t, word);
        BoundNode *node = &binding->nodes[slot];
        if (type.bits != place->view.type.bits || type.lanes != place->view.type.lanes ||
            (node_flags(word) & ~place->view.flags) || !role_fits(node_role(word), &place->view) ||
            (bound >> slot & 1 && !agrees(node, place)))
            return 0;
        binding->patterns[i] = word;
        binding->place_values[i] = place->shown;
        if (slot == NO_NODE || bound >> slot & 1)
            continue;
        bound |= UINT64_C(1) << slot;
        binding->node_count++;
        node->word = word;
        node->term = slot;
        node->type = type;
        node->place = i;
        node->value = place->shown;
        node->constant = place->view.constant;
    }
    return 1;
}

static int are_distinct(const Binding *binding) {
    const BoundNode *nodes = binding->nodes;
    for (uint32_t i = 2; i < binding->node_count; i++)
        for (uint32_t k = 1; nodes[i].word >> NODE_DISTINCT_SHIFT & 1 && k < i; k++)
            if (nodes[k].word >> NODE_DISTINCT_SHIFT & 1 && nodes[i].value == nodes[k].value)
                return 0;
    return 1;
}

static int constants_agree(const Matcher *matcher, Binding *binding, uint32_t places) {
    const uint32_t *tables = matcher->tables;
    for (uint32_t i = 0; i < binding->place_count; i++)
        if (node_role(binding->patterns[i]) == ROLE_COMPUTED &&
            !term_equals(binding,
                         cell_at(tables, PATTERN_CONSTANT, cell_at(tables, PLACES, places + i)),
                         matcher->places[i].view.constant))
            return 0;
    const uint32_t precondition = condition(binding, CONDITIONS_PRECONDITION);
    return precondition == NO_NODE || term_equals(binding, precondition, 1);
}

static int fact_holds(const FoldryHost *host, Binding *binding, uint32_t row) {
    const uint32_t *tables = binding->tables;
    const BoundNode *value = &binding->nodes[cell_at(tables, FACTS, row + FACT_VALUE)];
    const uint32_t bits = value->type.bits;
    FoldryKnown known;
    range_of_type(&known, bits);
    if (host->know)
        host->know(host->context, value->value, &known);
    const BoundNode *most = constant_of(binding, cell_at(tables, FACTS, row + FACT_MOST));
    if (!most) {
        const BoundNode *clear = constant_of(binding, cell_at(tables, FACTS, row + FACT_CLEAR));
        return clear && !(clear->constant & ~known.zeros);
    }
    if (known.most > as_signed(most->constant, bits))
        return 0;
    const BoundNode *least = constant_of(binding, cell_at(tables, FACTS, row + FACT_LEAST));
    return least && known.least >= as_signed(least->constant, bits);
}

static int facts_hold(const FoldryHost *host, Binding *binding) {
    for (uint32_t row = condition(binding, CONDITIONS_FACTS);
         has_feature(FEATURE_FACTS) && cell_at(binding->tables, FACTS, row) != NO_NODE;
         row += FACT_CELLS)
        if (!fact_holds(host, binding, row))
            return 0;
    return 1;
}

/* A store can go only if nothing else may have read it. */
static int bind_accesses(const Matcher *matcher, Binding *binding) {
    binding->accesses[0] = binding->accesses[1] = binding->dead_store = 0;
    if (!has_feature(FEATURE_MEMORY) || !(binding->sieve & KIND_ON_MEMORY))
        return 1;
    for (uint32_t i = 0; i < binding->place_count; i++) {
        const Place *place = &matcher->places[i];
        const NodeRole role = node_role(binding->patterns[i]);
        if (is_variable(role) || !is_access(place->view.opcode))
            continue;
        if (!binding->accesses[0])
            binding->accesses[0] = binding->accesses[1] = place->value;
        if (place->value != binding->accesses[0])
            binding->accesses[1] = place->value;
        if (i > 0 && place->view.opcode == FOLDRY_OP_STORE && role == ROLE_CONSUMED) {
            binding->dead_store = place->value;
            if (place->view.use_count > 1)
                return 0;
        }
    }
    return 1;
}

int matcher_pays(const Matcher *matcher) {
    const Binding *binding = matcher->binding;
    uint8_t dies[MAX_PLACES];
    uint32_t surviving = 0;
    dies[0] = 1;
    for (uint32_t i = 1; i < binding->place_count; i++) {
        const Place *place = &matcher->places[i];
        dies[i] = 0;
        if (node_role(binding->patterns[i]) != ROLE_CONSUMED)
            continue;
        uint32_t matched_uses = 0;
        for (uint32_t k = 1; k < binding->place_count; k++)
            matched_uses += matcher->places[k].value == place->value;
        dies[i] = dies[place->parent] && place->view.use_count <= matched_uses;
        if (!dies[i])
            surviving += binding->patterns[i] >> NODE_WEIGHT_SHIFT & 0x3;
    }
    return surviving <= condition(binding, CONDITIONS_SLACK);
}

void binding_describe(const Binding *binding, const BoundNode *node,
                      FoldryInstruction *instruction) {
    instruction_start(instruction, node_opcode(node->word), node->type);
    instruction->flags = node_flags(node->word);
    instruction->rule_type = binding->rule_type;
    instruction->operand_count = node->arity;
    for (uint32_t k = 0; k < node->arity; k++) {
        const BoundNode *operand = &binding->nodes[node_operand(node, k)];
        instruction->operands[k] = is_variable(node_role(operand->word)) ? operand->value : 0;
    }
    instruction->accesses[0] = binding->accesses[0];
    instruction->accesses[1] = binding->accesses[1];
}

static int can_build(const FoldryHost *host, const Binding *binding) {
    for (uint32_t i = 1; i < binding->node_count; i++) {
        if (node_role(binding->nodes[i].word) != ROLE_BUILT)
            continue;
        FoldryInstruction instruction;
        binding_describe(binding, &binding->nodes[i], &instruction);
        if (!host->can_build(host->context, &instruction))
            return 0;
    }
    return 1;
}

/* The longest of the listed types that the host can build. */
static int bind_rule_type(const Matcher *matcher, Binding *binding, const uint32_t *types) {
    for (uint32_t limit = TYPE_ANY_LANES;; limit = binding->rule_type.lanes) {
        uint32_t longest = limit;
        for (uint32_t i = 1; i <= types[0]; i++) {
            const uint32_t lanes = listed_lanes(types[i], binding->t);
            if (lanes < limit && (longest == limit || lanes > longest) &&
                type_fits(matcher, types[i], binding->t))
                longest = lanes;
        }
        binding->rule_type = make_type(binding->t.bits, longest);
        if (longest == limit || can_build(matcher->host, binding))
            return longest != limit;
    }
}

static int bind_form(const Matcher *matcher, Binding *binding, uint32_t source, uint32_t teller) {
    const uint32_t *tables = matcher->tables;
    const uint32_t form = cell_at(tables, RULE_FORMS, binding->rule) + binding->rank % MAX_FORMS;
    const uint32_t places = cell_at(tables, SOURCE_PLACES, source);
    binding->tables = tables;
    binding->conditions = cell_at(tables, FORM_CONDITIONS, form);
    binding->t =
        t_told_by(matcher->places[teller].view.type,
                  *words_at(tables, PATTERN_NODE, cell_at(tables, PLACES, places + teller)));
    const uint32_t *types = words_at(tables, TYPES, condition(binding, CONDITIONS_TYPES));
    if (!bind_width(matcher, binding, types) || !bind_places(matcher, binding, places) ||
        !are_distinct(binding) || !constants_agree(matcher, binding, places) ||
        !bind_accesses(matcher, binding) || !(matcher->alternative || matcher_pays(matcher)) ||
        !facts_hold(matcher->host, binding))
        return 0;
    binding->replacement = bind_term(binding, cell_at(tables, FORM_REPLACEMENT, form));
    return binding->replacement != NO_NODE && bind_rule_type(matcher, binding, types);
}

/* ---- The tree */

static uint32_t teller_of(uint32_t sieve) {
    return sieve >> SIEVE_TELLER_SHIFT & SIEVE_PLACE_MASK;
}

static int passes(const Matcher *matcher, uint32_t sieve) {
    const Place *teller = &matcher->places[teller_of(sieve)];
    return sieve & matcher->kinds &&
           sieve >> SIEVE_CLASSES_SHIFT & type_classes(teller->view.type.bits,
                                                       teller->view.type.lanes,
                                                       matcher->is_scalable) &&
           teller->shown == matcher->places[sieve >> SIEVE_TWIN_SHIFT & SIEVE_PLACE_MASK].shown;
}

static void try_path(Matcher *matcher, uint32_t path, uint32_t place_count) {
    const uint32_t *tables = matcher->tables;
    const FoldryHost *host = matcher->host;
    uint32_t listed = cell_at(tables, PATH_RULES, path);
    for (uint32_t row = cell_at(tables, PATH_ENTRIES, path), entry = 0; !(entry & ENTRY_IS_LAST);
         row++) {
        listed += (entry & ENTRY_ENDS_RULE) != 0;
        entry = cell_at(tables, ENTRIES, row);
        const uint32_t source = entry >> ENTRY_SOURCE_SHIFT;
        const uint32_t sieve = *words_at(tables, SIEVES, cell_at(tables, SOURCE_SIEVE, source));
        if (!passes(matcher, sieve))
            continue;
        Binding *binding = matcher->binding;
        binding->rule = cell_at(tables, RULES, listed);
        binding->rank = binding->rule * MAX_FORMS + cell_at(tables, SOURCE_FORM, source);
        binding->sieve = sieve;
        binding->place_count = place_count;
        if (binding->rank >= matcher->rank_limit)
            return;
        if (bind_form(matcher, binding, source, teller_of(sieve)) &&
            (!host->allows || host->allows(host->context, binding->rule)))
            matcher->found(matcher, matcher->context);
    }
}

/* A load that might give something else by the time of the root is left alone. */
static void show(const Matcher *matcher, Place *place, FoldryValue shown) {
    place->shown = shown;
    view_inspect(matcher->host, shown, &place->view);
    if (has_feature(FEATURE_MEMORY) && place > matcher->places &&
        place->view.opcode == FOLDRY_OP_LOAD &&
        !load_is_fresh(matcher->host, shown, matcher->places[0].value))
        place->view.opcode = FOLDRY_OP_OPAQUE;
}

static void show_operands(Matcher *matcher, uint32_t level, uint32_t arity, uint32_t place_count) {
    Place *user = &matcher->places[level];
    user->first_operand = place_count;
    for (uint32_t i = 0; i < arity; i++) {
        Place *place = &matcher->places[place_count + i];
        place->parent = level;
        if (has_feature(FEATURE_MEMORY) && i == 0 && is_access(user->view.opcode)) {
            place->value = place->shown =
                show_memory(matcher->host, user->value, user->view.type, &place->view);
        } else {
            place->value = user->view.operands[i];
            show(matcher, place, place->value);
        }
    }
}

static void walk(Matcher *matcher, uint32_t branch, uint32_t path, uint32_t level,
                 uint32_t place_count);

static int has_edge(const uint32_t *tables, uint32_t branch, uint32_t opcode) {
    return opcode < tables[HEADER_EDGE_COUNT] - branch &&
           cell_at(tables, EDGE_OPCODE, branch + opcode) == opcode + 1;
}

static void follow(Matcher *matcher, uint32_t edge, uint32_t path, uint32_t level,
                   uint32_t place_count) {
    const uint32_t stride = cell_at(matcher->tables, EDGE_STRIDE, edge);
    show_operands(matcher, level, stride & STRIDE_ARITY_MASK, place_count);
    path += cell_at(matcher->tables, EDGE_PATHS, edge);
    level += stride >> STRIDE_LEVELS_SHIFT;
    place_count += stride & STRIDE_ARITY_MASK;
    if (level == place_count)
        try_path(matcher, path, place_count);
    else
        walk(matcher, cell_at(matcher->tables, EDGE_BRANCH, edge), path, level, place_count);
}

/* The value as it is, then each alternative to it, and then as any value. */
static void walk(Matcher *matcher, uint32_t branch, uint32_t path, uint32_t level,
                 uint32_t place_count) {
    Place *place = &matcher->places[level];
    for (uint32_t i = 1;; i++) {
        const uint32_t opcode = place->view.opcode;
        if (opcode != FOLDRY_OP_OPAQUE && has_edge(matcher->tables, branch, opcode))
            follow(matcher, branch + opcode, path, level, place_count);
        const FoldryValue other = matcher->alternative && level > 0
                                      ? matcher->alternative(matcher->context, place->value, i)
                                      : 0;
        if (!other)
            break;
        show(matcher, place, other);
    }
    if (place->shown != place->value)
        show(matcher, place, place->value);
    if (has_edge(matcher->tables, branch, FOLDRY_OP_OPAQUE))
        follow(matcher, branch, path, level, place_count);
}

void matcher_run(Matcher *matcher, FoldryValue root) {
    matcher->places[0].value = root;
    matcher->places[0].parent = 0;
    show(matcher, matcher->places, root);
    matcher->is_scalable = (matcher->places[0].view.traits & FOLDRY_TRAIT_SCALABLE) != 0;
    walk(matcher, matcher->tables[HEADER_TREE], 0, 0, 1);
}
