#include "synth/meter.h"

#include "ir/cell.h"
#include "ir/copy.h"
#include "llvm/codegen.h"
#include "llvm/export.h"

enum {
    FAILED_COST = 1 << 20,
    MIN_BATCH = 128, // llc takes as long to start as to compile about this many
    MAX_BATCH = 1024,
    MIN_BATCH_COUNT = 4,
};

typedef struct {
    Cost cost;
    GBytes *key;
    Graph *graph; // until it is compiled
    TermId root;
    Type t;
    bool branches;
} Quote;

struct Meter {
    Machine machine;
    Writing writing;
    uint32_t threads;
    GMutex lock;
    GHashTable *quotes;
    GPtrArray *pending;
    size_t batch_size;
    ProgressReport report;
};

static void quote_free(gpointer data) {
    Quote *quote = data;
    g_bytes_unref(quote->key);
    graph_free(quote->graph);
    g_free(quote);
}

Meter *meter_new(const Machine *machine, Writing writing, uint32_t threads) {
    Meter *meter = g_new0(Meter, 1);
    meter->machine = *machine;
    meter->writing = writing;
    meter->threads = threads;
    g_mutex_init(&meter->lock);
    meter->quotes = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, NULL, quote_free);
    meter->pending = g_ptr_array_new();
    return meter;
}

void meter_free(Meter *meter) {
    g_hash_table_unref(meter->quotes);
    g_ptr_array_unref(meter->pending);
    g_mutex_clear(&meter->lock);
    g_free(meter);
}

// Which register an input arrives in can change the code, so the positions are part of the key.
static GBytes *key_of(const Quote *quote) {
    GByteArray *key = g_bytes_unref_to_array(graph_key(quote->graph, &quote->root, 1));
    const uint16_t context[] = {quote->t.bits, quote->t.lanes, quote->branches,
                                (uint16_t)quote->t.kind};
    g_byte_array_append(key, (const guint8 *)context, sizeof context);
    g_autoptr(GArray) order = graph_order(quote->graph, &quote->root, 1);
    for (guint i = 0; i < order->len; i++) {
        const Term *term = &quote->graph->terms[id_at(order, i)];
        if (term->op == OP_INPUT)
            g_byte_array_append(key, &(guint8){(guint8)term->imm}, 1);
    }
    return g_byte_array_free_to_bytes(key);
}

static const Cost *request_one(Meter *meter, const Graph *graph, TermId root, Type t,
                               bool branches) {
    Quote quote = {.graph = graph_new(), .root = root, .t = t, .branches = branches};
    target_expand(meter->machine.target, EXPAND_SPELLING, graph, quote.graph, t, &quote.root, 1);
    quote.key = key_of(&quote);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&meter->lock);
    Quote *known = g_hash_table_lookup(meter->quotes, quote.key);
    if (known) {
        g_bytes_unref(quote.key);
        graph_free(quote.graph);
        return &known->cost;
    }
    known = g_memdup2(&quote, sizeof quote);
    g_hash_table_insert(meter->quotes, known->key, known);
    g_ptr_array_add(meter->pending, known);
    return &known->cost;
}

static const Cost *cost_of_count(uint32_t count) {
    static const Cost COUNTS[] = {{0, 0},  {0, 1},  {0, 2},  {0, 3}, {0, 4},  {0, 5},
                                  {0, 6},  {0, 7},  {0, 8},  {0, 9}, {0, 10}, {0, 11},
                                  {0, 12}, {0, 13}, {0, 14}, {0, 15}};
    return &COUNTS[MIN(count, G_N_ELEMENTS(COUNTS) - 1)];
}

static uint32_t weight_on_memory(const Graph *graph, TermId root) {
    g_autoptr(GArray) order = graph_order(graph, &root, 1);
    uint32_t weight = 0;
    for (guint i = 0; i < order->len; i++) {
        const Term *term = &graph->terms[id_at(order, i)];
        const bool is_machine_store = term->op == OP_CALL && cell_is_state(graph, id_at(order, i));
        weight += (is_machine_store ? MASKED_WEIGHT : cell_weight(term)) +
                  (op_is_lanewise(term->op) && !term->is_compile_time);
    }
    return weight;
}

Price meter_request(Meter *meter, Graph *graph, TermId root, Type t, uint32_t input_count) {
    const Target *target = meter->machine.target;
    Price price = {0};
    if (!target_is_generic(target)) {
        g_auto(Consumers) consumers =
            consumers_of(target, meter->writing, graph, root, t, input_count);
        for (const Consumed *one = consumers.at; one < consumers.at + consumers.count; one++)
            price.costs[price.count++] =
                request_one(meter, one->graph, one->root, t, one->branches);
    }
    if (cell_memory_of(graph, root) != NO_TERM)
        price.costs[price.count++] = cost_of_count(weight_on_memory(graph, root));
    else if (target_is_generic(target))
        price.costs[price.count++] = cost_of_count(graph_instruction_count(graph, root));
    return price;
}

Price meter_request_rule(Meter *meter, const Rule *rule, TermId root, Type t) {
    g_autoptr(Graph) graph = graph_new();
    return meter_request(meter, graph, graph_inline(graph, rule->graph, root, t, NULL, 0), t,
                         rule_input_count(rule));
}

// A batch on which the back end fails is halved until the functions at fault stand alone.
static void compile_quotes(const Meter *meter, Quote *const *quotes, size_t count) {
    const Target *target = meter->machine.target;
    g_autoptr(Module) module = module_new(target);
    for (size_t i = 0; i < count; i++)
        export_function(module, "f",
                        &(Export){target, quotes[i]->graph, quotes[i]->root, quotes[i]->t},
                        quotes[i]->branches);
    g_autoptr(GBytes) assembly = codegen_run(module, &meter->machine, OUTPUT_ASSEMBLY, NULL);
    g_autoptr(GArray) costs =
        assembly_costs(target, assembly ? g_bytes_get_data(assembly, NULL) : "");
    if (costs->len == count) {
        for (size_t i = 0; i < count; i++)
            quotes[i]->cost = g_array_index(costs, FunctionCost, i).whole;
    } else if (count == 1) {
        quotes[0]->cost = (Cost){FAILED_COST, FAILED_COST};
    } else {
        compile_quotes(meter, quotes, count / 2);
        compile_quotes(meter, quotes + count / 2, count - count / 2);
    }
}

static void compile_batch(void *context, size_t batch, uint32_t worker) {
    (void)worker;
    const Meter *meter = context;
    const size_t first = batch * meter->batch_size;
    const size_t count = MIN(meter->batch_size, meter->pending->len - first);
    Quote *const *quotes = (Quote *const *)meter->pending->pdata + first;
    if (meter->report)
        meter->report("compiling", first, meter->pending->len);
    compile_quotes(meter, quotes, count);
    for (size_t i = 0; i < count; i++)
        g_clear_pointer(&quotes[i]->graph, graph_free);
}

static int by_key(gconstpointer a, gconstpointer b) {
    return g_bytes_compare((*(const Quote *const *)a)->key, (*(const Quote *const *)b)->key);
}

// The batches are the same for any number of threads.
void meter_settle(Meter *meter, ProgressReport report) {
    const size_t count = meter->pending->len;
    const size_t pairs = MAX(MIN_BATCH_COUNT / 2, (count / MAX_BATCH + 2) / 2);
    g_ptr_array_sort(meter->pending, by_key);
    meter->report = report;
    meter->batch_size = MAX(count / (2 * pairs) + 1, MIN_BATCH);
    parallel_for(meter->threads, (count + meter->batch_size - 1) / meter->batch_size, compile_batch,
                 meter);
    g_ptr_array_set_size(meter->pending, 0);
}

static gboolean is_failed(gpointer key, gpointer quote, gpointer unused) {
    (void)key;
    (void)unused;
    return ((const Quote *)quote)->cost.instructions == FAILED_COST;
}

bool meter_has_failed(const Meter *meter) {
    return g_hash_table_find(meter->quotes, is_failed, NULL) != NULL;
}

Cost price_total(Price price) {
    Cost total = {0};
    for (uint32_t i = 0; i < price.count; i++)
        total = cost_add(total, *price.costs[i]);
    return total;
}

bool price_is_known(Price price) {
    return price_total(price).instructions < FAILED_COST;
}

bool price_within(Price a, Price b) {
    for (uint32_t i = 0; i < a.count; i++)
        if (!cost_within(*a.costs[i], *b.costs[i]))
            return false;
    return true;
}

bool price_beats(Price a, Price b) {
    return price_within(a, b) && !price_within(b, a);
}
