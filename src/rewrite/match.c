/* The decision tree narrows the forms down by opcode alone; each form at a leaf is then checked in
 * full. Every walk ends, as each level of the tree reads one more value and there are at most
 * MAX_PLACES. */
#include "match.h"

#include "accesses.h"
#include "values.h"

static uint32_t lane_doublings(const uint32_t *tables, const uint32_t *form, uint32_t index) {
    return form[FORM_LANES] ? byte_at(tables + form[FORM_LANES], index) : 0;
}

FoldryType binding_type_of(const Binding *binding, uint32_t index) {
    const uint32_t bits = form_node(binding->form, index).bits;
    return make_type(bits == NODE_BITS_OF_T   ? binding->t.bits
                     : bits == NODE_BITS_OF_W ? binding->t.bits * 2U
                     : bits == NODE_BITS_OF_H ? binding->t.bits / 2U
                                              : bits,
                     (uint32_t)binding->t.lanes
                         << lane_doublings(binding->tables, binding->form, index));
}

/* ---- Checking one form */

static uint32_t listed_lanes(uint32_t listed, FoldryType t) {
    return listed >> 16 == TYPE_ANY_LANES ? t.lanes : listed >> 16 & ~(uint32_t)TYPE_SCALED;
}

static int type_fits(const Matcher *matcher, uint32_t listed, FoldryType t) {
    const uint32_t lanes = listed_lanes(listed, t);
    if ((listed & 0xFFFF) != t.bits || (listed >> 16 == 0) != (t.lanes == 0))
        return 0;
    return listed >> 16 == TYPE_ANY_LANES ||
           ((listed >> 16 != lanes) == matcher->is_scalable &&
            (lanes == t.lanes ||
             (matcher->alternative && lanes > 1 && (matcher->pads || divides(lanes, t.lanes)))));
}

static int bind_type(const Matcher *matcher, Binding *binding, FoldryType own) {
    const uint32_t *types = matcher->tables + binding->form[FORM_TYPES];
    const uint32_t index = form_landmark(binding->form, LANDMARK_T);
    const uint32_t bits = form_node(binding->form, index).bits;
    binding->t =
        make_type(bits == NODE_BITS_OF_W   ? own.bits / 2U
                  : bits == NODE_BITS_OF_H ? own.bits * 2U
                                           : own.bits,
                  (uint32_t)own.lanes >> lane_doublings(matcher->tables, binding->form, index));
    for (uint32_t i = 1; i <= types[0]; i++)
        if (type_fits(matcher, types[i], binding->t))
            return 1;
    return 0;
}

static int role_fits(NodeRole role, const FoldryView *view) {
    if (role == ROLE_SPLAT)
        return view->opcode == FOLDRY_OP_CONSTANT || view->traits & FOLDRY_TRAIT_SPLAT;
    return role != ROLE_NONCONSTANT || view->opcode != FOLDRY_OP_CONSTANT;
}

/* A variable or symbol is the same wherever it stands. An instruction that stands in two places
 * may be two equal instructions. */
static int bind_places(const Matcher *matcher, Binding *binding) {
    uint32_t bound = 0;
    for (uint32_t i = 0; i < binding->place_count; i++) {
        const Place *place = &matcher->places[i];
        const uint32_t index = byte_at(binding->place_nodes, i);
        const FormNode node = form_node(binding->form, index);
        const FoldryType type = binding_type_of(binding, index);
        if (type.bits != place->view.type.bits || type.lanes != place->view.type.lanes ||
            (node.flags & ~place->view.flags) || !role_fits(node.role, &place->view))
            return 0;
        if (bound >> index & 1) {
            if (is_variable(node.role) && binding->values[index] != place->shown)
                return 0;
        } else {
            binding->values[index] = place->shown;
            binding->constants[index] = place->view.constant;
        }
        bound |= UINT32_C(1) << index;
        binding->place_values[i] = place->shown;
    }
    binding->bound = bound;
    return 1;
}

static int are_distinct(const Binding *binding) {
    const uint32_t nodes = binding->form[FORM_DISTINCT];
    for (uint32_t i = 0; i < MAX_NODES && nodes >> i; i++)
        for (uint32_t k = 0; k < i; k++)
            if (nodes >> i & nodes >> k & 1 && binding->values[i] == binding->values[k])
                return 0;
    return 1;
}

/* Returns 0 for poison, of which the rule's proof says nothing. */
static int compute(Binding *binding, uint32_t index) {
    const FormNode node = form_node(binding->form, index);
    const uint32_t bits = binding_type_of(binding, index).bits;
    uint64_t value = sign_bit(bits);
    if (node.opcode == FOLDRY_OP_CONSTANT) {
        value = binding->tables[node.operands] | (uint64_t)binding->tables[node.operands + 1] << 32;
    } else if (node.opcode == NODE_OP_WIDTH) {
        value = bits;
    } else if (node.opcode != NODE_OP_SIGNBIT) {
        const uint32_t first = byte_at(&node.operands, 0);
        const uint32_t second = byte_at(&node.operands, 1);
        if (!constant_fold(node.opcode, binding_type_of(binding, first).bits,
                           binding->constants[first],
                           second == NO_NODE ? 0 : binding->constants[second], &value))
            return 0;
    }
    binding->constants[index] = value & low_ones(bits);
    return 1;
}

static int constants_agree(const Matcher *matcher, Binding *binding) {
    for (uint32_t i = 0; i < form_node_count(binding->form); i++) {
        const uint64_t matched = binding->constants[i];
        if (form_node(binding->form, i).role == ROLE_COMPUTED &&
            (!compute(binding, i) || (binding->bound >> i & 1 && binding->constants[i] != matched)))
            return 0;
    }
    for (uint32_t i = 0; i < binding->place_count; i++) {
        const uint32_t index = byte_at(binding->place_nodes, i);
        if (is_constant(form_node(binding->form, index).role) &&
            binding->constants[index] != matcher->places[i].view.constant)
            return 0;
    }
    const uint32_t precondition = form_landmark(binding->form, LANDMARK_PRECONDITION);
    return precondition == NO_NODE || binding->constants[precondition];
}

static int fact_holds(const FoldryHost *host, const Binding *binding, const uint32_t *fact) {
    const uint32_t value = byte_at(fact, FACT_VALUE);
    const uint32_t bits = binding_type_of(binding, value).bits;
    FoldryKnown known;
    range_of_type(&known, bits);
    if (host->know)
        host->know(host->context, binding->values[value], &known);
    if (byte_at(fact, FACT_CLEAR) != NO_NODE)
        return !(binding->constants[byte_at(fact, FACT_CLEAR)] & ~known.zeros);
    return known.least >= as_signed(binding->constants[byte_at(fact, FACT_LEAST)], bits) &&
           known.most <= as_signed(binding->constants[byte_at(fact, FACT_MOST)], bits);
}

static int facts_hold(const Matcher *matcher, const Binding *binding) {
    const uint32_t *facts = matcher->tables + binding->form[FORM_FACTS];
    for (uint32_t i = 1; i <= facts[0]; i++)
        if (!fact_holds(matcher->host, binding, facts + i))
            return 0;
    return 1;
}

/* A store can go only if nothing else may have read it. */
static int bind_accesses(const Matcher *matcher, Binding *binding) {
    binding->accesses[0] = binding->accesses[1] = binding->dead_store = 0;
    for (uint32_t i = 0; i < binding->place_count && form_kind(binding->form) == KIND_ON_MEMORY;
         i++) {
        const Place *place = &matcher->places[i];
        const FormNode node = form_node(binding->form, byte_at(binding->place_nodes, i));
        if (!is_access(node.opcode))
            continue;
        if (!binding->accesses[0])
            binding->accesses[0] = binding->accesses[1] = place->value;
        if (place->value != binding->accesses[0])
            binding->accesses[1] = place->value;
        if (i > 0 && node.opcode == FOLDRY_OP_STORE && node.role == ROLE_CONSUMED) {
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
        const FormNode node = form_node(binding->form, byte_at(binding->place_nodes, i));
        uint32_t matched_uses = 0;
        for (uint32_t k = 1; k < binding->place_count; k++)
            matched_uses += matcher->places[k].value == place->value;
        dies[i] = node.role == ROLE_CONSUMED && dies[place->parent] &&
                  place->view.use_count <= matched_uses;
        if (node.role == ROLE_CONSUMED && !dies[i])
            surviving += node.weight;
    }
    return surviving <= byte_at(binding->form + FORM_COUNTS, COUNT_SLACK);
}

void binding_describe(const Binding *binding, uint32_t index, FoldryInstruction *instruction) {
    const FormNode node = form_node(binding->form, index);
    instruction_start(instruction, node.opcode, binding_type_of(binding, index));
    instruction->flags = node.flags;
    instruction->rule_type = binding->rule_type;
    for (uint32_t k = 0; k < FOLDRY_MAX_OPERANDS && byte_at(&node.operands, k) != NO_NODE; k++) {
        const uint32_t operand = byte_at(&node.operands, k);
        instruction->operands[instruction->operand_count++] =
            is_variable(form_node(binding->form, operand).role) ? binding->values[operand] : 0;
    }
    instruction->accesses[0] = binding->accesses[0];
    instruction->accesses[1] = binding->accesses[1];
}

static int can_build(const FoldryHost *host, const Binding *binding) {
    for (uint32_t i = 0; i < form_node_count(binding->form); i++) {
        if (form_node(binding->form, i).role != ROLE_BUILT)
            continue;
        FoldryInstruction instruction;
        binding_describe(binding, i, &instruction);
        if (!host->can_build(host->context, &instruction))
            return 0;
    }
    return 1;
}

/* The longest of the listed types that the host can build. */
static int bind_rule_type(const Matcher *matcher, Binding *binding) {
    const uint32_t *types = matcher->tables + binding->form[FORM_TYPES];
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

/* ---- The tree */

static void try_leaf(Matcher *matcher, const uint32_t *leaf, uint32_t place_count) {
    const FoldryHost *host = matcher->host;
    const uint32_t *end = leaf + 1 + ENTRY_WORDS * (size_t)leaf[0];
    for (const uint32_t *entry = leaf + 1; entry < end; entry += ENTRY_WORDS) {
        const uint32_t *sieve = entry + ENTRY_SIEVE;
        const FoldryType own = matcher->places[byte_at(sieve, SIEVE_PLACE)].view.type;
        if (!(byte_at(sieve, SIEVE_KIND) & matcher->kinds) ||
            !(byte_at(sieve, matcher->is_scalable ? SIEVE_SCALABLE_CLASSES : SIEVE_CLASSES) &
              type_class_bit(own.bits, own.lanes)))
            continue;
        Binding *binding = matcher->binding;
        binding->tables = matcher->tables;
        binding->form = matcher->tables + entry[ENTRY_FORM];
        binding->place_nodes = matcher->tables + entry[ENTRY_PLACES];
        binding->place_count = place_count;
        if (matcher->form_limit && matcher->form_limit <= binding->form)
            return;
        if (bind_type(matcher, binding, own) && bind_places(matcher, binding) &&
            are_distinct(binding) && constants_agree(matcher, binding) &&
            bind_accesses(matcher, binding) && (matcher->alternative || matcher_pays(matcher)) &&
            facts_hold(matcher, binding) && bind_rule_type(matcher, binding) &&
            (!host->allows || host->allows(host->context, binding->form[FORM_RULE])))
            matcher->found(matcher, matcher->context);
    }
}

/* A load that might give something else by the time of the root is left alone. */
static void show(const Matcher *matcher, Place *place, FoldryValue shown) {
    place->shown = shown;
    view_inspect(matcher->host, shown, &place->view);
    if (place > matcher->places && place->view.opcode == FOLDRY_OP_LOAD &&
        !load_is_fresh(matcher->host, shown, matcher->places[0].value))
        place->view.opcode = FOLDRY_OP_OPAQUE;
}

static void show_operands(Matcher *matcher, uint32_t level, uint32_t arity, uint32_t place_count) {
    Place *user = &matcher->places[level];
    user->first_operand = place_count;
    for (uint32_t i = 0; i < arity; i++) {
        Place *place = &matcher->places[place_count + i];
        place->parent = level;
        if (i == 0 && is_access(user->view.opcode)) {
            place->value = place->shown =
                show_memory(matcher->host, user->value, user->view.type, &place->view);
        } else {
            place->value = user->view.operands[i];
            show(matcher, place, place->value);
        }
    }
}

static void walk(Matcher *matcher, const uint32_t *branch, uint32_t level, uint32_t place_count);

static void follow_edge(Matcher *matcher, const uint32_t *branch, uint32_t level,
                        uint32_t place_count) {
    const uint32_t opcode = matcher->places[level].view.opcode;
    const uint32_t *edge = branch + 2;
    for (uint32_t count = branch[0]; count > 1; count -= count / 2)
        edge += (edge[count & ~1U] & 0xFFFF) <= opcode ? count & ~1U : 0;
    if (branch[0] == 0 || (edge[0] & 0xFFFF) != opcode)
        return;
    show_operands(matcher, level, edge[0] >> 16, place_count);
    walk(matcher, matcher->tables + edge[1], level + 1, place_count + (edge[0] >> 16));
}

static void follow_alternatives(Matcher *matcher, const uint32_t *branch, uint32_t level,
                                uint32_t place_count) {
    Place *place = &matcher->places[level];
    FoldryValue other = 0;
    for (uint32_t i = 1; (other = matcher->alternative(matcher->context, place->value, i)); i++) {
        show(matcher, place, other);
        follow_edge(matcher, branch, level, place_count);
    }
    if (place->shown != place->value)
        show(matcher, place, place->value);
}

static void walk(Matcher *matcher, const uint32_t *branch, uint32_t level, uint32_t place_count) {
    if (level == place_count) {
        try_leaf(matcher, branch, place_count);
        return;
    }
    follow_edge(matcher, branch, level, place_count);
    if (matcher->alternative && level > 0 && branch[0] > 0)
        follow_alternatives(matcher, branch, level, place_count);
    if (branch[1])
        walk(matcher, matcher->tables + branch[1], level + 1, place_count);
}

void matcher_run(Matcher *matcher, FoldryValue root) {
    matcher->places[0].value = root;
    matcher->places[0].parent = 0;
    show(matcher, matcher->places, root);
    matcher->is_scalable = (matcher->places[0].view.traits & FOLDRY_TRAIT_SCALABLE) != 0;
    walk(matcher, matcher->tables + matcher->tables[HEADER_TREE], 0, 1);
}
