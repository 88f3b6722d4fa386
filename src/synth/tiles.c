#include "synth/tiles.h"

#include "synth/tile_bank.h"

#include <string.h>

enum { MAX_TILE_SIZE = 2, MAX_FAILED_PROOFS = 12 };

// An instruction at some types.
typedef struct {
    Term term;
    Type operands[MAX_OPERANDS];
    const Record *record; // or NULL
    Tile alone;           // what it adds to a tile
    Formula *formula;
} TileStep;

typedef struct {
    TileSearch *search;
    TileBank *bank;
    GArray *steps;
    uint32_t size; // of the tiles that are being built
    uint32_t pattern_cost;
    uint32_t bound;        // which they must cost less than
    uint32_t usable_count; // of the bank's tiles
    GArray *passed;        // the tests
    GPtrArray *rules;
    GArray *accepted;
} Work;

// ---- Steps

static void add_step(const Work *work, Term term, const Type *operands) {
    const Rule *rule = work->bank->rule;
    TileStep step = {.term = term, .alone = {.type = term.type, .size = 1, .types = UINT32_MAX}};
    g_autoptr(Graph) graph = graph_new();
    for (uint8_t i = 0; i < term.arity; i++)
        term.operands[i] = graph_input(graph, step.operands[i] = operands[i], i, 0);
    TermId condition = NO_TERM;
    if (term.op == OP_CALL) {
        const Record *record = step.record = target_callee(rule->target, &term);
        step.alone.types = 0;
        for (uint32_t i = 0; i < rule->types.count; i++)
            step.alone.types |= (uint32_t)record_exists_at(record, rule->types.types[i]) << i;
        if (step.alone.types == 0)
            return;
        const char *needed = record->features[width_index(rule->types.types[0])];
        const char *features = work->search->features;
        step.alone.needs =
            *needed && !(features && features_have(features, needed)) ? NEEDS_FEATURE : 0;
        if (record->precondition != NO_TERM)
            condition = graph_inline(graph, record->graph, record->precondition, TYPE_T,
                                     term.operands, term.arity);
    }
    step.alone.cost = tile_cost(work->bank, &term, operands[term.arity - 1]);
    step.formula =
        formula_new(rule->target, graph, graph_add(graph, term), condition, work->bank->bits);
    g_array_append_val(work->steps, step);
}

static void add_core_step(const Work *work, Op op, Type type) {
    const Shape shape = OPS[op].shape;
    const Type flag = type_with_bits(type, 1);
    Term term = {.op = op, .arity = OPS[op].arity, .type = shape == SHAPE_COMPARE ? flag : type};
    if (shape == SHAPE_HALVING && !type_halve_lanes(&term.type))
        return;
    for (uint32_t i = 0; i < RELATIVE_WIDTHS && shape == SHAPE_CAST; i++) {
        if (tile_type(work->bank, i, type.lanes, &term.type) &&
            (op == OP_TRUNC ? 2 * bits_at(work->bank, term.type) == bits_at(work->bank, type)
                            : bits_at(work->bank, term.type) == 2 * bits_at(work->bank, type)))
            add_step(work, term, &type);
    }
    if (shape != SHAPE_CAST)
        add_step(work, term, (Type[]){op == OP_SELECT ? flag : type, type, type});
}

static void add_core_steps(const Work *work, Op op) {
    static const uint16_t LANES[] = {LANES_OF_T, LANES_OF_2T, LANES_OF_4T};
    for (uint32_t k = 0; k < G_N_ELEMENTS(LANES); k++) {
        bool is_used = k == 0;
        for (guint i = 0; i < work->bank->tiles->len; i++)
            is_used |= type_lanes_per_t(((const Tile *)work->bank->tiles->pdata[i])->type) >> k > 0;
        Type type;
        for (uint32_t i = 0; i < RELATIVE_WIDTHS && is_used; i++)
            if (tile_type(work->bank, i, LANES[k], &type))
                add_core_step(work, op, type);
    }
}

static bool is_searched(Op op) {
    return (op >= OP_ADD && op <= OP_CTLZ && !op_has(op, TRAIT_DIVIDES)) || op == OP_PAIRSUM;
}

// A core operation is selected anyway, but for one whose intrinsic takes words. Of two instructions
// that change width alike, the one that deals can be used in any order.
static bool is_step(const Rule *rule, const Record *record) {
    const Op op = record_plain_op(record);
    const bool is_selected = op != OP_NONE && (record->spelling == record->meaning ||
                                               !record->has_words || OPS[op].shape == SHAPE_CAST);
    bool is_wide = record->signature.result.bits == BITS_OF_W;
    for (uint8_t i = 0; i < record->signature.arity; i++)
        is_wide |= record->signature.operands[i].bits == BITS_OF_W;
    return record_fits_any_length(record) && !is_selected && !record->access &&
           record->signature.arity > 0 &&
           !graph_has_op(record->graph, record->meaning, OP_MEMBER) &&
           (record->deals || !is_wide || !target_deals(rule->target, rule->types.types[0]));
}

// Of equally cheap tiles the first is taken, so the pattern's own operations come first. The
// machine's come last, since other rules cannot see into them.
static void list_steps(const Work *work) {
    const Rule *rule = work->bank->rule;
    for (uint32_t pass = 0; pass < 2; pass++)
        for (Op op = OP_ADD; op <= OP_PAIRSUM; op++)
            if (is_searched(op) && graph_has_op(rule->graph, rule->source, op) == (pass == 0))
                add_core_steps(work, op);
    for (uint32_t i = 0; i < rule->target->callees.count; i++) {
        const Record *record = &rule->target->records[i];
        if (is_step(rule, record))
            add_step(work, callees_call(rule->target->callees, i, TYPE_T),
                     record->signature.operands);
    }
}

static void step_clear(gpointer step) {
    formula_free(((TileStep *)step)->formula);
}

// ---- Building

typedef struct {
    const TileStep *step;
    const BankedTile *operands[MAX_OPERANDS];
    GPtrArray *usable[MAX_OPERANDS];          // the tiles of each operand's type, smallest first
    GPtrArray *last[1 << MAX_FORMULA_INPUTS]; // those of the last operand, by their variables
} Assembly;

static bool evaluate(const Assembly *assembly, uint32_t test, Group *value) {
    const Group *operands[MAX_OPERANDS];
    for (uint8_t i = 0; i < assembly->step->term.arity; i++)
        operands[i] = &assembly->operands[i]->values[test];
    return formula_evaluate(assembly->step->formula, operands, value);
}

static TermId term_of(const Work *work, const Assembly *assembly) {
    Term term = assembly->step->term;
    for (uint8_t i = 0; i < term.arity && assembly->operands[i]; i++)
        term.operands[i] = assembly->operands[i]->tile.term;
    return graph_add(work->bank->rule->graph, term);
}

// Whether the tile, cast so, is the goal on every test.
static bool passes(const Work *work, const Assembly *assembly, Op cast) {
    const TileBank *bank = work->bank;
    const Bits mask = bits_mask(bits_at(bank, graph_type(bank->rule->graph, bank->rule->source)));
    const uint32_t bits = bits_at(bank, assembly->step->term.type);
    for (uint32_t test = 0; test < TILE_TESTS; test++) {
        Group value;
        if (!evaluate(assembly, test, &value))
            return false;
        for (uint32_t lane = 0; lane < MAX_GROUP; lane++)
            value.lanes[lane] =
                (uint64_t)((cast == OP_SEXT ? (Bits)bits_signed(value.lanes[lane], bits)
                                            : value.lanes[lane]) &
                           mask);
        if (memcmp(&value, &bank->goal[test], sizeof value) != 0)
            return false;
    }
    return true;
}

// A tile may take the place of what the pattern truncates, though it differs in the high bits.
static void test_under_truncations(Work *work, const Assembly *assembly, Tile tile) {
    Graph *graph = work->bank->rule->graph;
    Term truncations[RELATIVE_WIDTHS];
    uint32_t count = 0;
    TermId inner = work->bank->rule->source;
    for (; graph->terms[inner].op == OP_TRUNC && count < RELATIVE_WIDTHS; count++) {
        truncations[count] = graph_term(graph, inner);
        inner = truncations[count].operands[0];
        tile.cost += tile_cost(work->bank, &truncations[count], graph_type(graph, inner));
    }
    if (!type_equal(graph_type(graph, inner), tile.type) ||
        tile.cost >= MIN(work->bound, work->pattern_cost) || !passes(work, assembly, OP_TRUNC))
        return;
    for (tile.term = term_of(work, assembly); count > 0;)
        tile.term = graph_cast(graph, OP_TRUNC, truncations[--count].type, tile.term);
    g_array_append_val(work->passed, tile);
}

// Whether it only spells the pattern's last step another way.
static bool repeats_operand(const Graph *graph, TermId tile, const Term *goal) {
    return graph->terms[goal->operands[0]].op != OP_INPUT &&
           graph_reaches(graph, tile, goal->operands[0]);
}

static void test_tile(Work *work, const Assembly *assembly, Tile tile) {
    const TileBank *bank = work->bank;
    Graph *graph = bank->rule->graph;
    const Term goal = graph_term(graph, bank->rule->source);
    const bool is_narrower = bits_at(bank, tile.type) < bits_at(bank, goal.type);
    if (tile.type.lanes != goal.type.lanes || (is_narrower && tile.type.bits == 1))
        return;
    work->search->candidate_count++;
    if (bits_at(bank, tile.type) > bits_at(bank, goal.type)) {
        test_under_truncations(work, assembly, tile);
        return;
    }
    if (is_narrower && (goal.op == OP_ZEXT || goal.op == OP_SEXT))
        tile.cost += tile_cost(bank, &goal, graph_type(graph, goal.operands[0]));
    for (Op extension = OP_ZEXT; extension <= (is_narrower ? OP_SEXT : OP_ZEXT); extension++) {
        if (tile.cost >= work->bound || !passes(work, assembly, extension))
            continue;
        tile.term = graph_cast(graph, extension, goal.type, term_of(work, assembly));
        if (tile.cost < work->pattern_cost ||
            (graph_has_op(graph, tile.term, OP_CALL) && !repeats_operand(graph, tile.term, &goal)))
            g_array_append_val(work->passed, tile);
    }
}

static void bank_tile(const Work *work, const Assembly *assembly, Tile tile) {
    BankedTile banked = {.tile = tile};
    for (uint32_t test = 0; test < TILE_TESTS; test++)
        if (!evaluate(assembly, test, &banked.values[test]))
            return;
    banked.tile.term = term_of(work, assembly);
    tile_bank_add(work->bank, &banked);
}

// Adds `operand` to `tile`, if it may stand there. One that is there already comes for nothing.
static bool take_operand(const Assembly *assembly, uint8_t index, const Tile *operand, Tile *tile) {
    const TileStep *step = assembly->step;
    if (step->record && record_takes_scalar(step->record, index) && operand->variables) {
        if (operand->size > 0 || !record_takes_splat(step->record))
            return false;
        tile->needs |= NEEDS_SPLAT;
    }
    for (uint8_t i = 0; i < index && !operand->variables && step->record; i++)
        if (!assembly->operands[i]->tile.variables)
            return false; // Two constants multiply the work, and no pattern has needed them.
    if (index > 0 && operand == &assembly->operands[index - 1]->tile)
        return true;
    const bool is_fresh = !(tile->variables & operand->variables);
    tile->variables |= operand->variables;
    tile->cost += operand->cost;
    tile->size += operand->size;
    tile->needs |= operand->needs;
    tile->types &= operand->types;
    return is_fresh;
}

static void assemble(Work *work, Assembly *assembly, uint8_t index, Tile tile);

static void assemble_with(Work *work, Assembly *assembly, uint8_t index, Tile tile,
                          const BankedTile *operand) {
    assembly->operands[index] = operand;
    if (take_operand(assembly, index, &operand->tile, &tile) && tile.cost < work->bound &&
        tile.types)
        assemble(work, assembly, index + 1, tile);
}

static void assemble(Work *work, Assembly *assembly, uint8_t index, Tile tile) {
    const uint32_t unread = work->bank->variables & ~tile.variables;
    const TileStep *step = assembly->step;
    if (index == step->term.arity) {
        if (tile.size == work->size && unread == 0)
            test_tile(work, assembly, tile);
        if (tile.size == work->size && tile.variables && tile.size < MAX_TILE_SIZE)
            bank_tile(work, assembly, tile);
        return;
    }
    const bool ends = index + 1 == step->term.arity && work->size == MAX_TILE_SIZE;
    const GPtrArray *usable = ends ? assembly->last[unread] : assembly->usable[index];
    const BankedTile *before = index > 0 ? assembly->operands[index - 1] : NULL;
    for (guint i = 0; usable && i < usable->len; i++) {
        const BankedTile *operand = usable->pdata[i];
        if (tile.size + operand->tile.size > work->size)
            break;
        if (operand != before)
            assemble_with(work, assembly, index, tile, operand);
    }
    // One that takes a pair of registers would need a copy.
    if (before && !(step->record && step->record->deals) &&
        type_equal(before->tile.type, step->operands[index]))
        assemble_with(work, assembly, index, tile, before);
}

static void add_usable(GPtrArray **list, BankedTile *banked) {
    *list = *list ? *list : g_ptr_array_new();
    g_ptr_array_add(*list, banked);
}

static void try_step(Work *work, const TileStep *step) {
    Assembly assembly = {.step = step};
    for (uint8_t k = 0; k < step->term.arity; k++) {
        for (uint32_t i = 0; i < work->usable_count; i++) {
            BankedTile *banked = work->bank->tiles->pdata[i];
            if (!type_equal(banked->tile.type, step->operands[k]) ||
                banked->tile.cost + step->alone.cost >= work->bound)
                continue;
            add_usable(&assembly.usable[k], banked);
            if (k + 1 == step->term.arity)
                add_usable(&assembly.last[banked->tile.variables], banked);
        }
    }
    assemble(work, &assembly, 0, step->alone);
    for (size_t i = 0; i < G_N_ELEMENTS(assembly.usable); i++)
        g_clear_pointer(&assembly.usable[i], g_ptr_array_unref);
    for (size_t i = 0; i < G_N_ELEMENTS(assembly.last); i++)
        g_clear_pointer(&assembly.last[i], g_ptr_array_unref);
}

// ---- Proving

// Selection takes a rule at any multiple of a type. Only an instruction gains by a longer one.
static Rule *rule_of(const Work *work, const Tile *tile) {
    Rule whole = *work->bank->rule;
    const TypeList types = whole.types;
    const bool has_calls = graph_has_op(whole.graph, tile->term, OP_CALL);
    whole.replacement = tile->term;
    whole.is_by_cost = true;
    whole.types.count = 0;
    for (uint32_t i = 0; i < types.count; i++) {
        bool is_multiple = false;
        for (const Type *part = types.types; part < types.types + types.count && !has_calls; part++)
            is_multiple |= part->kind == types.types[i].kind && part->lanes > 1 &&
                           part->lanes < types.types[i].lanes &&
                           types.types[i].lanes % part->lanes == 0;
        if (tile->types >> i & 1 && !is_multiple)
            type_list_add(&whole.types, types.types[i]);
    }
    return rule_copy(&whole, NULL, NULL);
}

static bool is_beaten(const Work *work, const Tile *tile) {
    for (guint i = 0; i < work->accepted->len; i++) {
        const Tile *other = &g_array_index(work->accepted, Tile, i);
        if (other->cost <= tile->cost && !(other->needs & ~tile->needs))
            return true;
    }
    return false;
}

static guint term_count(const Graph *graph, const Tile *tile) {
    g_autoptr(GArray) order = graph_order(graph, &tile->term, 1);
    return order->len;
}

// Of equals, the one with the plainest constants: `urshr %a, C1` before `urshl %a, -C1`.
static int by_cost(gconstpointer first, gconstpointer second, gpointer graph) {
    const Tile *a = first;
    const Tile *b = second;
    return a->cost != b->cost ? (int)a->cost - (int)b->cost
                              : (int)term_count(graph, a) - (int)term_count(graph, b);
}

static void prove_passed(Work *work) {
    g_array_sort_with_data(work->passed, by_cost, work->bank->rule->graph);
    for (guint i = 0, failures = 0; i < work->passed->len && failures < MAX_FAILED_PROOFS; i++) {
        const Tile *tile = &g_array_index(work->passed, Tile, i);
        if (is_beaten(work, tile))
            continue;
        g_autoptr(Rule) rule = rule_of(work, tile);
        const size_t timeouts = work->search->prover->timeout_count;
        if (!prover_proves_all(work->search->prover, rule)) {
            // The next is likely to be the same with its operands swapped.
            failures += work->search->prover->timeout_count > timeouts ? MAX_FAILED_PROOFS : 1;
            continue;
        }
        g_ptr_array_add(work->rules, g_steal_pointer(&rule));
        g_array_append_vals(work->accepted, tile, 1);
        work->bound = tile->needs ? work->bound : MIN(work->bound, tile->cost);
    }
    g_array_set_size(work->passed, 0);
}

static uint32_t pattern_cost(const TileBank *bank) {
    const Graph *graph = bank->rule->graph;
    g_autoptr(GArray) order = graph_order(graph, &bank->rule->source, 1);
    uint32_t cost = 0;
    for (guint i = 0; i < order->len; i++) {
        const Term *term = &graph->terms[id_at(order, i)];
        if (term->arity > 0 && !term->is_compile_time)
            cost += tile_cost(bank, term, graph_type(graph, term->operands[term->arity - 1]));
    }
    return cost;
}

GPtrArray *tiles_find(TileSearch *search) {
    g_autoptr(TileBank) bank = tile_bank_new(search->pattern);
    if (!bank)
        return rule_list_new();
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(TileStep));
    g_autoptr(GArray) passed = g_array_new(FALSE, FALSE, sizeof(Tile));
    g_autoptr(GArray) accepted = g_array_new(FALSE, FALSE, sizeof(Tile));
    g_array_set_clear_func(steps, step_clear);
    // To narrow earlier at the same cost gains by what comes before or after. So does to widen
    // later, where wide lanes cost no more.
    const Term *goal = &bank->rule->graph->terms[bank->rule->source];
    const bool may_tie =
        goal->op == OP_TRUNC || (type_is_scalable(bank->rule->types.types[0]) &&
                                 goal->type.bits == BITS_OF_W && bank->rule->facts.count > 0);
    Work work = {search,
                 bank,
                 steps,
                 .pattern_cost = pattern_cost(bank),
                 .bound = pattern_cost(bank) + may_tie,
                 .passed = passed,
                 .rules = rule_list_new(),
                 .accepted = accepted};
    list_steps(&work);
    for (work.size = 1; work.size <= MAX_TILE_SIZE; work.size++) {
        work.usable_count = bank->tiles->len;
        for (guint i = 0; i < steps->len; i++)
            try_step(&work, &g_array_index(steps, TileStep, i));
        prove_passed(&work);
    }
    // A tile of two instructions may beat one of one.
    for (guint i = accepted->len; i-- > 0;) {
        Tile tile = g_array_index(accepted, Tile, i);
        tile.cost--;
        if (is_beaten(&work, &tile))
            g_ptr_array_remove_index(work.rules, i);
    }
    return work.rules;
}
