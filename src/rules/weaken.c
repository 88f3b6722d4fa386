// Each step weakens the source in one way, and is kept if the rule is still proved: a fact goes or
// loses bits, or a flag goes.
#include "rules/weaken.h"

#include <string.h>

// Takes `weaker`, and puts it in place of `*rule` if it holds. Where one proof has timed out, so
// would those of the next attempts.
static bool adopt(Prover *prover, Rule **rule, Rule *weaker) {
    const bool is_proved = prover->timeout_count == 0 && prover_proves_all(prover, weaker);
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

Rule *rule_weaken(const Rule *rule, Prover *prover) {
    Rule *weakest = rule_copy(rule, NULL, NULL);
    weaken_facts(prover, &weakest);
    drop_flags(prover, &weakest);
    return weakest;
}
