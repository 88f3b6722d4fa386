// Each step weakens the rule in one way, and is kept if the rule is still proved: a fact goes or
// loses bits, a flag goes, a type is added, a literal becomes a symbol.
#include "mine/widen.h"

#include <string.h>

enum { MAX_SYMBOLS = 3 };

// Where one proof has timed out, so would those of the next attempts.
static bool holds(Prover *prover, const Rule *rule) {
    bool is_proved = prover->timeout_count == 0;
    for (uint32_t i = 0; is_proved && i < rule->types.count; i++)
        is_proved = prover_proves(prover, rule, rule->types.types[i]);
    return is_proved;
}

// Takes `weaker`, and puts it in place of `*rule` if it holds.
static bool adopt(Prover *prover, Rule **rule, Rule *weaker) {
    const bool is_proved = holds(prover, weaker);
    rule_free(is_proved ? *rule : weaker);
    *rule = is_proved ? weaker : *rule;
    return is_proved;
}

static uint32_t bits_at_first_type(const Rule *rule, TermId id) {
    return type_instantiate(graph_type(rule->graph, id), rule->types.types[0]).bits;
}

// A copy leaves out the terms that are no longer used.
static Rule *with_facts(const Rule *rule, const Facts *facts) {
    Rule changed = *rule;
    changed.facts = *facts;
    return rule_copy(&changed, NULL, NULL);
}

static void drop_facts(Prover *prover, Rule **rule) {
    for (uint32_t i = (*rule)->facts.count; i-- > 0;) {
        Facts fewer = (*rule)->facts;
        memmove(&fewer.facts[i], &fewer.facts[i + 1], (--fewer.count - i) * sizeof(Fact));
        adopt(prover, rule, with_facts(*rule, &fewer));
    }
}

// Tries to do without all of `run`, and else without each half of it.
static void free_bits(Prover *prover, Rule **rule, uint32_t index, uint32_t low, uint32_t count) {
    Facts weaker = (*rule)->facts;
    Fact *fact = &weaker.facts[index];
    const uint32_t bits = bits_at_first_type(*rule, fact->value);
    const Bits zeros = (*rule)->graph->terms[fact->clear].imm & bits_mask(bits);
    const Bits run = bits_mask(count) << low;
    if (!(zeros & run))
        return;
    *fact = fact_clear((*rule)->graph, fact->value, bits_signed(zeros & ~run, bits));
    if ((zeros & ~run && adopt(prover, rule, with_facts(*rule, &weaker))) || count == 1)
        return;
    free_bits(prover, rule, index, low, count / 2);
    free_bits(prover, rule, index, low + count / 2, count - count / 2);
}

static void widen_range(Prover *prover, Rule **rule, uint32_t index) {
    for (;;) {
        Facts weaker = (*rule)->facts;
        Fact *fact = &weaker.facts[index];
        const Bits most = (*rule)->graph->terms[fact->most].imm * 2 + 1;
        *fact = fact_in_range((*rule)->graph, fact->value, ~(int64_t)most, (int64_t)most);
        if (most >= bits_mask(bits_at_first_type(*rule, fact->value) - 1) ||
            !adopt(prover, rule, with_facts(*rule, &weaker)))
            return;
    }
}

static void weaken_facts(Prover *prover, Rule **rule) {
    drop_facts(prover, rule);
    for (uint32_t i = 0; i < (*rule)->facts.count; i++) {
        const Fact fact = (*rule)->facts.facts[i];
        if (fact.clear == NO_TERM)
            widen_range(prover, rule, i);
        else
            free_bits(prover, rule, i, 0, bits_at_first_type(*rule, fact.value));
    }
}

// ---- Flags

typedef struct {
    TermId term;
    uint16_t flag;
} FlagAt;

static TermId drop_flag(Copier *copier, TermId original, Term term) {
    const FlagAt *dropped = copier->context;
    term.flags &= (uint16_t)~dropped->flag;
    return original == dropped->term ? graph_add(copier->to, term) : NO_TERM;
}

// A copy has its terms in the same order.
static void drop_flags(Prover *prover, Rule **rule) {
    for (TermId id = 0; id <= (*rule)->source; id++)
        for (uint32_t i = 0; i < POISON_FLAG_COUNT && id <= (*rule)->source; i++)
            if ((*rule)->graph->terms[id].flags >> i & 1)
                adopt(prover, rule,
                      rule_copy(*rule, drop_flag, &(FlagAt){id, (uint16_t)(1U << i)}));
}

// ---- Types

static TypeList list_siblings(const Rule *rule, const char *features) {
    const Type t = rule->types.types[0];
    const RegisterClass *registers = target_class_of(rule->target, t);
    if (!target_is_generic(rule->target))
        return registers && class_is_enabled(registers, features) ? registers->types
                                                                  : (TypeList){0};
    TypeList all = {0};
    for (uint32_t bits = 8; bits <= 64; bits *= 2) {
        type_list_add(&all, type_int(bits));
        type_list_add(&all, type_vector(ANY_LANES, bits));
    }
    return all;
}

static bool is_enabled_at(const Rule *rule, Type t, const char *features) {
    const Graph *graph = rule->graph;
    for (const Term *term = graph->terms; term < graph->terms + graph->count; term++)
        if (term->op == OP_CALL &&
            !record_is_enabled(rule->target, target_callee(rule->target, term), t, features))
            return false;
    return true;
}

// Other types of the same registers, where the rule is proved and pays too.
static void add_types(Prover *prover, Rule *rule, Meter *meter, const char *features) {
    const TypeList own = rule->types;
    const TypeList siblings = list_siblings(rule, features);
    Price prices[MAX_LISTED_TYPES][2] = {0};
    for (uint32_t i = 0; i < siblings.count; i++) {
        const Type t = siblings.types[i];
        rule->types = (TypeList){{t}, 1};
        if (type_equal(t, own.types[0]) || !is_enabled_at(rule, t, features) ||
            !holds(prover, rule))
            continue;
        prices[i][0] = meter_request_rule(meter, rule, rule->source, t);
        prices[i][1] = meter_request_rule(meter, rule, rule->replacement, t);
    }
    meter_settle(meter, NULL);
    rule->types.count = 0;
    for (uint32_t i = 0; i < siblings.count; i++)
        if (type_equal(siblings.types[i], own.types[0]) ||
            (prices[i][0].count > 0 && price_is_known(prices[i][0]) &&
             price_beats(prices[i][1], prices[i][0])))
            type_list_add(&rule->types, siblings.types[i]);
    type_list_add(&rule->types, own.types[0]);
}

// ---- Symbols

typedef struct {
    const Rule *rule;
    Term literal;
    uint32_t position;
    const char *name;
} Abstraction;

// The literal itself, and outside the source also its neighbours and opposites.
static TermId read_as_symbol(Copier *copier, TermId original, Term term) {
    const Abstraction *abstraction = copier->context;
    Graph *graph = copier->to;
    const Bits value = abstraction->literal.imm;
    const Bits related[] = {value, ~value, -value, value + 1, value - 1};
    const size_t count = original <= abstraction->rule->source ? 1 : G_N_ELEMENTS(related);
    if (term.op != OP_CONST || !type_equal(term.type, abstraction->literal.type))
        return NO_TERM;
    size_t kind = 0;
    while (kind < count && (term.imm ^ related[kind]) & bits_mask(term.type.bits))
        kind++;
    if (kind == count)
        return NO_TERM;
    const TermId symbol = graph_input(graph, term.type, abstraction->position, FLAG_SYMBOL);
    graph_set_name(graph, symbol, abstraction->name);
    if (kind == 0)
        return symbol;
    const TermId other = graph_const(graph, term.type, kind == 1 ? ~(Bits)0 : kind > 2);
    return kind == 2 ? graph_binary(graph, OP_SUB, other, symbol)
                     : graph_binary(graph,
                                    kind == 1   ? OP_XOR
                                    : kind == 3 ? OP_ADD
                                                : OP_SUB,
                                    symbol, other);
}

// Each amount of a shift is an instruction of its own, and not all exist.
static bool is_shift_amount(const Rule *rule, TermId id) {
    const Graph *graph = rule->graph;
    for (const Term *term = graph->terms; term < graph->terms + graph->count; term++) {
        const Record *record = term->op == OP_CALL ? target_callee(rule->target, term) : NULL;
        if ((record ? graph_has_trait(record->graph, record->meaning, TRAIT_SHIFTS)
                    : op_has(term->op, TRAIT_SHIFTS)) &&
            term->operands[term->arity - 1] == id)
            return true;
    }
    return false;
}

static uint32_t count_inputs(const Graph *graph) {
    uint32_t count = 0;
    for (TermId id = 0; id < graph->count; id++)
        count += graph->terms[id].op == OP_INPUT;
    return count;
}

// Returns whether it made any. A symbol takes the place of its literal, so the ids stay.
static bool make_symbols(Prover *prover, Rule **rule) {
    static const char *const NAMES[MAX_SYMBOLS] = {"C1", "C2", "C3"};
    uint32_t count = 0;
    for (TermId id = 0; id < (*rule)->source && count < MAX_SYMBOLS; id++) {
        Abstraction abstraction = {*rule, graph_term((*rule)->graph, id),
                                   count_inputs((*rule)->graph), NAMES[count]};
        if (abstraction.literal.op == OP_CONST && abstraction.literal.type.bits > 1 &&
            !is_shift_amount(*rule, id))
            count += adopt(prover, rule, rule_copy(*rule, read_as_symbol, &abstraction));
    }
    return count > 0;
}

GPtrArray *rule_widen(const Rule *rule, Prover *prover, Meter *meter, const char *features) {
    Rule *literal = rule_copy(rule, NULL, NULL);
    // The back end has tricks with constants that the rule was not measured against.
    if (!target_is_generic(rule->target))
        literal->nonconstant = (1U << count_inputs(literal->graph)) - 1;
    weaken_facts(prover, &literal);
    drop_flags(prover, &literal);
    add_types(prover, literal, meter, features);
    g_autoptr(Rule) symbolic = rule_copy(literal, NULL, NULL);
    GPtrArray *rules = rule_list_new();
    if (make_symbols(prover, &symbolic))
        g_ptr_array_add(rules, g_steal_pointer(&symbolic));
    g_ptr_array_add(rules, literal);
    return rules;
}
