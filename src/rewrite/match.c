/* The matcher. The decision tree narrows the forms down by opcode alone; each form at a leaf is
 * then checked in full. Only when the best of them is known is anything built.
 *
 * Every walk ends, as each level of the tree reads one more value and there are at most
 * MAX_PLACES.
 *
 * The memory operand of an access is the access before it to the same address, provided that all
 * between them is known to write elsewhere. Otherwise it is a value that nothing else equals. */
#include "foldry/foldry.h"

#include "layout.h"

enum { MAX_ACCESSES_PASSED = 32 };

typedef struct {
    uint32_t opcode;
    NodeRole role;
    uint32_t bits;
    uint32_t flags;
    uint32_t weight;
    uint32_t operands;
} Node;

/* A value under the root. */
typedef struct {
    FoldryValue value;
    FoldryView view;
    uint32_t parent;
} Place;

/* A form, bound to the code that it matched. */
typedef struct {
    const uint32_t *form;
    const uint32_t *place_nodes;
    uint32_t place_count;
    FoldryType t;
    FoldryValue accesses[2];
    FoldryValue dead_store;
    FoldryValue place_values[MAX_PLACES];
    FoldryValue values[MAX_NODES];
    uint64_t constants[MAX_NODES];
} Binding;

typedef struct {
    const uint32_t *tables;
    const FoldryHost *host;
    Place places[MAX_PLACES];
    Binding bindings[2];
    Binding *best; /* one of `bindings`, or null; the other is scratch */
} Matcher;

static uint32_t byte_at(const uint32_t *words, size_t index) {
    return words[index / 4] >> index % 4 * 8 & 0xFF;
}

static Node node_at(const uint32_t *form, uint32_t index) {
    const uint32_t *words = form + FORM_WORDS + 2 * (size_t)index;
    Node node;
    node.opcode = words[0] >> NODE_OPCODE_SHIFT & 0x7FF;
    node.role = (NodeRole)(words[0] >> NODE_ROLE_SHIFT & 0x7);
    node.bits = words[0] >> NODE_BITS_SHIFT & 0x7F;
    node.flags = words[0] >> NODE_FLAGS_SHIFT & 0x1FF;
    node.weight = words[0] >> NODE_WEIGHT_SHIFT;
    node.operands = words[1];
    return node;
}

static uint32_t node_count(const Binding *binding) {
    return byte_at(binding->form + FORM_COUNTS, COUNT_NODES);
}

static uint32_t landmark(const Binding *binding, uint32_t which) {
    return byte_at(binding->form + FORM_LANDMARKS, which);
}

static FoldryType type_of(const Binding *binding, Node node) {
    FoldryType type = binding->t;
    if (node.bits != NODE_BITS_OF_T)
        type.bits = (uint16_t)(node.bits == NODE_BITS_OF_W   ? type.bits * 2U
                               : node.bits == NODE_BITS_OF_H ? type.bits / 2U
                                                             : node.bits);
    return type;
}

/* ---- Constants */

static uint64_t count_ones(uint64_t value) {
    uint64_t count = 0;
    for (; value; value &= value - 1)
        count++;
    return count;
}

/* Spelled in halves, so that a 32-bit host needs no run-time library. */
static uint64_t sign_bit(uint32_t bits) {
    return bits > 32 ? (uint64_t)(UINT32_C(1) << (bits - 33)) << 32 : UINT32_C(1) << (bits - 1);
}

static uint64_t fold(uint32_t opcode, uint64_t a, uint64_t b, uint64_t sign) {
    /* clang-format off */
    switch (opcode) {
    case FOLDRY_OP_ADD: return a + b;
    case FOLDRY_OP_SUB: return a - b;
    case FOLDRY_OP_AND: return a & b;
    case FOLDRY_OP_OR:  return a | b;
    case FOLDRY_OP_XOR: return a ^ b;
    case FOLDRY_OP_EQ:  return a == b;
    case FOLDRY_OP_NE:  return a != b;
    case FOLDRY_OP_UGT: return a > b;
    case FOLDRY_OP_UGE: return a >= b;
    case FOLDRY_OP_ULT: return a < b;
    case FOLDRY_OP_ULE: return a <= b;
    case FOLDRY_OP_SGT: return (a ^ sign) > (b ^ sign);
    case FOLDRY_OP_SGE: return (a ^ sign) >= (b ^ sign);
    case FOLDRY_OP_SLT: return (a ^ sign) < (b ^ sign);
    case FOLDRY_OP_SLE: return (a ^ sign) <= (b ^ sign);
    default:            return count_ones(a);
    }
    /* clang-format on */
}

static uint64_t compute(const uint32_t *tables, const Binding *binding, Node node) {
    const uint32_t bits = type_of(binding, node).bits;
    const uint64_t sign = sign_bit(bits);
    uint64_t value = sign;
    if (node.opcode == FOLDRY_OP_CONSTANT) {
        value = tables[node.operands] | (uint64_t)tables[node.operands + 1] << 32;
    } else if (node.opcode == NODE_OP_WIDTH) {
        value = bits;
    } else if (node.opcode != NODE_OP_SIGNBIT) {
        const uint32_t first = byte_at(&node.operands, 0);
        const uint32_t second = byte_at(&node.operands, 1);
        value = fold(node.opcode, binding->constants[first],
                     second == NO_NODE ? 0 : binding->constants[second],
                     sign_bit(type_of(binding, node_at(binding->form, first)).bits));
    }
    return value & (sign | (sign - 1));
}

/* ---- Checking one form */

static int bind_type(const Matcher *matcher, Binding *binding) {
    const uint32_t *types = matcher->tables + binding->form[FORM_TYPES];
    uint32_t place = 0;
    while (byte_at(binding->place_nodes, place) != landmark(binding, LANDMARK_T))
        place++;
    binding->t = matcher->places[place].view.type;
    for (uint32_t i = 1; i <= types[0]; i++) {
        const uint32_t lanes = types[i] >> 16;
        if ((types[i] & 0xFFFF) == binding->t.bits &&
            (lanes == TYPE_ANY_LANES ? binding->t.lanes != 0 : lanes == binding->t.lanes))
            return 1;
    }
    return 0;
}

/* A variable or symbol is the same wherever it stands. An instruction that stands in two places
 * may be two equal instructions. */
static int bind_places(const Matcher *matcher, Binding *binding) {
    uint32_t bound = 0;
    for (uint32_t i = 0; i < binding->place_count; i++) {
        const Place *place = &matcher->places[i];
        const uint32_t index = byte_at(binding->place_nodes, i);
        const Node node = node_at(binding->form, index);
        const FoldryType type = type_of(binding, node);
        if (type.bits != place->view.type.bits || type.lanes != place->view.type.lanes ||
            (node.flags & ~place->view.flags) ||
            (node.role == ROLE_NONCONSTANT && place->view.opcode == FOLDRY_OP_CONSTANT))
            return 0;
        if (bound >> index & 1) {
            if (node.role <= ROLE_NONCONSTANT && binding->values[index] != place->value)
                return 0;
        } else {
            binding->values[index] = place->value;
            binding->constants[index] = place->view.constant;
        }
        bound |= UINT32_C(1) << index;
        binding->place_values[i] = place->value;
    }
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

static int constants_agree(const Matcher *matcher, Binding *binding) {
    for (uint32_t i = 0; i < node_count(binding); i++)
        if (node_at(binding->form, i).role == ROLE_COMPUTED)
            binding->constants[i] = compute(matcher->tables, binding, node_at(binding->form, i));
    for (uint32_t i = 0; i < binding->place_count; i++) {
        const uint32_t index = byte_at(binding->place_nodes, i);
        const NodeRole role = node_at(binding->form, index).role;
        if ((role == ROLE_SYMBOL || role == ROLE_COMPUTED) &&
            binding->constants[index] != matcher->places[i].view.constant)
            return 0;
    }
    const uint32_t precondition = landmark(binding, LANDMARK_PRECONDITION);
    return precondition == NO_NODE || binding->constants[precondition];
}

/* Signed numbers are compared with their sign bits turned over. */
static int fact_holds(const FoldryHost *host, const Binding *binding, const uint32_t *fact) {
    const uint32_t value = byte_at(fact, FACT_VALUE);
    const uint64_t sign = sign_bit(type_of(binding, node_at(binding->form, value)).bits);
    FoldryKnown known;
    known.zeros = 0;
    known.most = (int64_t)(sign - 1);
    known.least = -known.most - 1;
    if (host->know)
        host->know(host->context, binding->values[value], &known);
    if (byte_at(fact, FACT_CLEAR) != NO_NODE)
        return !(binding->constants[byte_at(fact, FACT_CLEAR)] & ~known.zeros);
    return (uint64_t)known.least + sign >= (binding->constants[byte_at(fact, FACT_LEAST)] ^ sign) &&
           (uint64_t)known.most + sign <= (binding->constants[byte_at(fact, FACT_MOST)] ^ sign);
}

static int facts_hold(const Matcher *matcher, const Binding *binding) {
    const uint32_t *facts = matcher->tables + binding->form[FORM_FACTS];
    for (uint32_t i = 1; i <= facts[0]; i++)
        if (!fact_holds(matcher->host, binding, facts + i))
            return 0;
    return 1;
}

static int is_access(uint32_t opcode) {
    return opcode == FOLDRY_OP_LOAD || opcode == FOLDRY_OP_STORE;
}

/* A store can go only if nothing else may have read it. */
static int bind_accesses(const Matcher *matcher, Binding *binding) {
    binding->accesses[0] = binding->accesses[1] = binding->dead_store = 0;
    for (uint32_t i = 0; i < binding->place_count; i++) {
        const Place *place = &matcher->places[i];
        const Node node = node_at(binding->form, byte_at(binding->place_nodes, i));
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

/* Only the instructions that really die count as saved. */
static int pays(const Matcher *matcher, const Binding *binding) {
    uint8_t dies[MAX_PLACES];
    uint32_t surviving = 0;
    dies[0] = 1;
    for (uint32_t i = 1; i < binding->place_count; i++) {
        const Place *place = &matcher->places[i];
        const Node node = node_at(binding->form, byte_at(binding->place_nodes, i));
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

static void describe(const Binding *binding, Node node, FoldryInstruction *instruction) {
    instruction->opcode = node.opcode;
    instruction->flags = node.flags;
    instruction->type = type_of(binding, node);
    instruction->rule_type = binding->t;
    instruction->operand_count = 0;
    for (uint32_t k = 0; k < FOLDRY_MAX_OPERANDS && byte_at(&node.operands, k) != NO_NODE; k++) {
        const uint32_t operand = byte_at(&node.operands, k);
        instruction->operands[instruction->operand_count++] =
            node_at(binding->form, operand).role <= ROLE_NONCONSTANT ? binding->values[operand] : 0;
    }
    instruction->accesses[0] = binding->accesses[0];
    instruction->accesses[1] = binding->accesses[1];
}

static int can_build(const Matcher *matcher, const Binding *binding) {
    for (uint32_t i = 0; i < node_count(binding); i++) {
        const Node node = node_at(binding->form, i);
        if (node.role != ROLE_BUILT)
            continue;
        FoldryInstruction instruction;
        describe(binding, node, &instruction);
        if (!matcher->host->can_build(matcher->host->context, &instruction))
            return 0;
    }
    return !matcher->host->allows ||
           matcher->host->allows(matcher->host->context, binding->form[FORM_RULE]);
}

/* ---- The tree */

static void try_leaf(Matcher *matcher, const uint32_t *leaf, uint32_t place_count) {
    Binding *binding = &matcher->bindings[matcher->best == matcher->bindings];
    for (const uint32_t *entry = leaf + 1; entry < leaf + 1 + 2 * (size_t)leaf[0]; entry += 2) {
        binding->form = matcher->tables + entry[0];
        binding->place_nodes = matcher->tables + entry[1];
        binding->place_count = place_count;
        if (matcher->best && matcher->best->form <= binding->form)
            return;
        if (bind_type(matcher, binding) && bind_places(matcher, binding) && are_distinct(binding) &&
            constants_agree(matcher, binding) && bind_accesses(matcher, binding) &&
            pays(matcher, binding) && facts_hold(matcher, binding) && can_build(matcher, binding)) {
            matcher->best = binding;
            return;
        }
    }
}

static void clear(FoldryView *view) {
    view->opcode = FOLDRY_OP_OPAQUE;
    view->flags = view->use_count = 0;
    view->type.bits = view->type.lanes = 0;
    view->constant = 0;
}

static uint32_t opcode_of(const FoldryHost *host, FoldryValue value) {
    FoldryView view;
    clear(&view);
    host->inspect(host->context, value, &view);
    return view.opcode;
}

static FoldryValue earlier(const FoldryHost *host, FoldryValue value) {
    return host->earlier ? host->earlier(host->context, value) : 0;
}

static FoldryAlias alias(const FoldryHost *host, FoldryValue a, FoldryValue b) {
    return host->alias ? host->alias(host->context, a, b) : FOLDRY_ALIAS_UNKNOWN;
}

typedef enum { PASSAGE_CLEAR, PASSAGE_READ, PASSAGE_BLOCKED } Passage;

/* What may happen to the bytes of `access` between two instructions. */
static Passage passage(const FoldryHost *host, FoldryValue access, FoldryValue from,
                       FoldryValue to) {
    Passage worst = PASSAGE_CLEAR;
    uint32_t passed = 0;
    for (FoldryValue at = earlier(host, to); at != from; at = earlier(host, at)) {
        const uint32_t opcode =
            at && passed++ < MAX_ACCESSES_PASSED ? opcode_of(host, at) : (uint32_t)FOLDRY_OP_OPAQUE;
        if (!is_access(opcode))
            return PASSAGE_BLOCKED;
        if (alias(host, access, at) == FOLDRY_ALIAS_APART)
            continue;
        if (opcode == FOLDRY_OP_STORE)
            return PASSAGE_BLOCKED;
        worst = PASSAGE_READ;
    }
    return worst;
}

/* A load that might give something else by the time of the root is left alone. */
static void visit(Matcher *matcher, uint32_t index, FoldryValue value, uint32_t parent) {
    Place *place = &matcher->places[index];
    place->value = value;
    place->parent = parent;
    clear(&place->view);
    matcher->host->inspect(matcher->host->context, value, &place->view);
    if (index > 0 && place->view.opcode == FOLDRY_OP_LOAD &&
        passage(matcher->host, value, value, matcher->places[0].value) == PASSAGE_BLOCKED)
        place->view.opcode = FOLDRY_OP_OPAQUE;
}

static FoldryValue same_before(const FoldryHost *host, FoldryValue access) {
    FoldryValue at = earlier(host, access);
    for (uint32_t passed = 0; at && passed < MAX_ACCESSES_PASSED && is_access(opcode_of(host, at));
         passed++) {
        if (alias(host, access, at) == FOLDRY_ALIAS_SAME)
            return at;
        at = earlier(host, at);
    }
    return 0;
}

/* Two accesses to one address may differ in their lanes and their tags, so each is asked. */
static void visit_memory(Matcher *matcher, uint32_t index, uint32_t parent) {
    const FoldryHost *host = matcher->host;
    Place *place = &matcher->places[index];
    const FoldryValue access = matcher->places[parent].value;
    const FoldryValue before = same_before(host, access);
    const Passage ours = before ? passage(host, access, before, access) : PASSAGE_BLOCKED;
    const Passage theirs = before ? passage(host, before, before, access) : PASSAGE_BLOCKED;
    place->value = access;
    place->parent = parent;
    clear(&place->view);
    place->view.type = matcher->places[parent].view.type;
    if (ours == PASSAGE_BLOCKED || theirs == PASSAGE_BLOCKED)
        return;
    place->value = before;
    host->inspect(host->context, before, &place->view);
    place->view.use_count = theirs == PASSAGE_READ ? 2 : 1;
    if (place->view.opcode == FOLDRY_OP_LOAD) {
        place->view.opcode = FOLDRY_OP_AFTER;
        place->view.operands[0] = before;
    }
}

static void walk(Matcher *matcher, const uint32_t *branch, uint32_t level, uint32_t place_count) {
    if (level == place_count) {
        try_leaf(matcher, branch, place_count);
        return;
    }
    const FoldryView *view = &matcher->places[level].view;
    for (const uint32_t *edge = branch + 2; edge < branch + 2 + 2 * (size_t)branch[0]; edge += 2) {
        if ((edge[0] & 0xFFFF) != view->opcode)
            continue;
        const uint32_t arity = edge[0] >> 16;
        if (is_access(view->opcode))
            visit_memory(matcher, place_count, level);
        for (uint32_t i = is_access(view->opcode) ? 1 : 0; i < arity; i++)
            visit(matcher, place_count + i, view->operands[i], level);
        walk(matcher, matcher->tables + edge[1], level + 1, place_count + arity);
        break;
    }
    if (branch[1])
        walk(matcher, matcher->tables + branch[1], level + 1, place_count);
}

/* ---- Building */

/* Constants are made anew, so that they hold just what the rule proved. */
static FoldryValue value_of(const FoldryHost *host, const Binding *binding, uint32_t index) {
    const Node node = node_at(binding->form, index);
    return node.role == ROLE_SYMBOL || node.role == ROLE_COMPUTED
               ? host->constant(host->context, type_of(binding, node), binding->constants[index])
               : binding->values[index];
}

static FoldryValue build(const FoldryHost *host, Binding *binding) {
    for (uint32_t i = 0; i < binding->place_count; i++) {
        const Node node = node_at(binding->form, byte_at(binding->place_nodes, i));
        if (node.role == ROLE_REUSED)
            host->keep_flags(host->context, binding->place_values[i], node.flags);
    }
    for (uint32_t i = 0; i < node_count(binding); i++) {
        const Node node = node_at(binding->form, i);
        if (node.role != ROLE_BUILT)
            continue;
        FoldryInstruction instruction;
        describe(binding, node, &instruction);
        for (uint32_t k = 0; k < instruction.operand_count; k++)
            instruction.operands[k] = value_of(host, binding, byte_at(&node.operands, k));
        binding->values[i] = host->build(host->context, &instruction);
    }
    return value_of(host, binding, landmark(binding, LANDMARK_REPLACEMENT));
}

int foldry_tables_are_readable(const uint32_t *tables) {
    return tables[HEADER_MAGIC] == TABLES_MAGIC && tables[HEADER_VERSION] == TABLES_VERSION;
}

static int apply_tree(const uint32_t *tables, uint32_t tree, const FoldryHost *host,
                      FoldryValue root, FoldryRewrite *rewrite) {
    if (!foldry_tables_are_readable(tables))
        return 0;
    Matcher matcher;
    matcher.tables = tables;
    matcher.host = host;
    matcher.best = NULL;
    visit(&matcher, 0, root, 0);
    walk(&matcher, tables + tables[tree], 0, 1);
    if (!matcher.best)
        return 0;
    rewrite->rule = matcher.best->form[FORM_RULE];
    rewrite->dead_store = matcher.best->dead_store;
    rewrite->value = build(host, matcher.best);
    return 1;
}

int foldry_rewrite(const uint32_t *tables, const FoldryHost *host, FoldryValue root,
                   FoldryRewrite *rewrite) {
    return apply_tree(tables, HEADER_TREE, host, root, rewrite);
}

int foldry_narrow(const uint32_t *tables, const FoldryHost *host, FoldryValue root,
                  FoldryRewrite *rewrite) {
    return apply_tree(tables, HEADER_NARROWING_TREE, host, root, rewrite);
}

uint32_t foldry_name_count(const uint32_t *tables, FoldryNames names) {
    return tables[tables[HEADER_NAMES + names]];
}

size_t foldry_name(const uint32_t *tables, FoldryNames names, uint32_t index, char *buffer,
                   size_t size) {
    const uint32_t *name = tables + tables[tables[HEADER_NAMES + names] + 1 + index];
    size_t copied = 0;
    for (; copied < name[0] && copied + 1 < size; copied++)
        buffer[copied] = (char)byte_at(name + 1, copied);
    if (size > 0)
        buffer[copied] = '\0';
    return name[0];
}
