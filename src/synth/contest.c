#include "synth/contest.h"

#include "target/intrinsic.h"

enum { SHORTLIST = 2 }; // for each type

typedef struct {
    guint number;
    uint32_t types;
    uint32_t probe; // the type that is priced first
    Price *prices;  // for each type; empty where it is out of the running
} Candidate;

struct Contest {
    const Referee *referee;
    const TypeList *types;
    GArray *candidates;
};

static Candidate *candidate_at(const Contest *contest, guint index) {
    return &g_array_index(contest->candidates, Candidate, index);
}

static void candidate_clear(gpointer candidate) {
    g_free(((Candidate *)candidate)->prices);
}

Contest *contest_new(const Referee *referee, const TypeList *types) {
    Contest *contest = g_new(Contest, 1);
    *contest = (Contest){referee, types, g_array_new(FALSE, FALSE, sizeof(Candidate))};
    g_array_set_clear_func(contest->candidates, candidate_clear);
    return contest;
}

void contest_free(Contest *contest) {
    g_array_unref(contest->candidates);
    g_free(contest);
}

// Lanes of a word need no extensions, so they show best what a program costs.
static uint32_t probe_among(const TypeList *all, uint32_t types) {
    for (uint32_t type = 0; type < all->count; type++)
        if (types >> type & 1 && all->types[type].bits == WORD_BITS)
            return type;
    return types ? (uint32_t)g_bit_nth_lsf(types, -1) : 0;
}

void contest_enter(Contest *contest, void *subject, uint32_t types) {
    const Candidate candidate = {contest->candidates->len, types,
                                 probe_among(contest->types, types),
                                 g_new0(Price, contest->types->count)};
    g_array_append_val(contest->candidates, candidate);
    if (types)
        contest->referee->price(subject, candidate.number, 1U << candidate.probe, candidate.prices);
}

static int by_probed_price(gconstpointer a, gconstpointer b) {
    const Candidate *first = a;
    const Candidate *second = b;
    const Cost costs[] = {price_total(first->prices[first->probe]),
                          price_total(second->prices[second->probe])};
    return cost_less(costs[1], costs[0]) - cost_less(costs[0], costs[1]);
}

void contest_shortlist(Contest *contest, void *subject) {
    g_array_sort(contest->candidates, by_probed_price);
    uint32_t counts[MAX_LISTED_TYPES] = {0};
    for (guint i = 0; i < contest->candidates->len; i++) {
        const Candidate *candidate = candidate_at(contest, i);
        uint32_t types = 0;
        for (uint32_t type = 0; type < contest->types->count; type++)
            if (candidate->types >> type & 1 && counts[type]++ < SHORTLIST)
                types |= 1U << type;
        types &= ~(1U << candidate->probe);
        if (types)
            contest->referee->price(subject, candidate->number, types, candidate->prices);
    }
}

static bool clears(Price price, const Bar *bar) {
    return price.count > 0 && price_is_known(bar->most) &&
           (bar->most.count == 0 || price_within(price, bar->most)) &&
           (bar->to_beat.count == 0 || price_beats(price, bar->to_beat));
}

// The first of the cheapest that clear the bar, or NULL.
static const Candidate *leader_at(const Contest *contest, uint32_t type, const Bar *bar) {
    const Candidate *best = NULL;
    for (guint i = 0; i < contest->candidates->len; i++) {
        const Price price = candidate_at(contest, i)->prices[type];
        if (clears(price, bar) &&
            (!best || cost_less(price_total(price), price_total(best->prices[type]))))
            best = candidate_at(contest, i);
    }
    return best;
}

// A candidate is offered all the types at which it leads together, so that they share a rule.
static void offer_leaders(Contest *contest, void *subject, const Bar *bars, Standings *standings) {
    const Candidate *leaders[MAX_LISTED_TYPES] = {0};
    for (uint32_t type = 0; type < contest->types->count; type++)
        if (!(standings->adopted >> type & 1))
            leaders[type] = leader_at(contest, type, &bars[type]);
    for (guint i = 0; i < contest->candidates->len; i++) {
        const Candidate *candidate = candidate_at(contest, i);
        uint32_t led = 0;
        for (uint32_t type = 0; type < contest->types->count; type++) {
            if (leaders[type] != candidate)
                continue;
            led |= 1U << type;
            candidate->prices[type].count = 0;
        }
        standings->paying |= led;
        if (led)
            standings->adopted |= led & ~contest->referee->adopt(subject, candidate->number, led);
    }
}

Standings contest_decide(Contest *contest, void *subject, const Bar *bars) {
    Standings standings = {0};
    for (guint i = 0; i < contest->candidates->len; i++)
        standings.lacking |= ~candidate_at(contest, i)->types;
    for (uint32_t attempt = 0; attempt < contest->referee->attempts; attempt++)
        offer_leaders(contest, subject, bars, &standings);
    return standings;
}
