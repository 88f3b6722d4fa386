#include "target/assembly.h"

#include <stdlib.h>
#include <string.h>

// llc's comments name a loop by its header, as in `BB0_3`.
typedef struct Loop {
    Cost own;
    LoopCost with_inner;
    GString *code; // its own
    bool has_inner;
    struct Loop *parent;
} Loop;

// A loop's cycles have to differ by more than one part in so many.
enum { TOLERANCE = 64 };
enum { INSTRUCTION_BYTES = 4 };

typedef struct {
    bool has_packets;
    bool in_function;
    bool in_packet;
    bool in_code; // which follows the function's constants
    Cost cost;
    uint32_t constant_bytes;
    GHashTable *loops;  // by name
    GPtrArray *headers; // the same, in the order of the code
    const char *label;  // of the block
    uint32_t name;      // its hash
    Loop *loop;         // the innermost around the block, or NULL
} Counter;

static bool is_work(const char *instruction) {
    static const char *const IDLE[] = {"", "ret", "nop", "jumpr r31", NULL};
    return !g_strv_contains(IDLE, instruction);
}

static void count_statement(Counter *counter, char *statement) {
    Cost cost = {0};
    if (counter->loop)
        g_string_append_printf(counter->loop->code, "%s\n", statement);
    if (counter->has_packets) {
        const bool opens = *statement == '{';
        char *close = strchr(statement, '}');
        cost.packets = opens || !counter->in_packet;
        counter->constant_bytes += strstr(statement, "##") ? INSTRUCTION_BYTES : 0;
        counter->in_packet = (counter->in_packet || opens) && !close;
        statement += opens;
        if (close)
            *close = '\0';
    }
    for (char *part = strsep(&statement, ";"); part; part = strsep(&statement, ";"))
        cost.instructions += is_work(g_strstrip(part));
    counter->cost = cost_add(counter->cost, cost);
    if (counter->loop)
        counter->loop->own = cost_add(counter->loop->own, cost);
}

static bool is_statement(const char *line) {
    if (*line == '.')
        return g_str_has_prefix(line, ".inst") || g_str_has_prefix(line, ".word");
    return *line && *line != ';' && !g_str_has_suffix(line, ":");
}

static uint32_t bytes_defined_by(const char *line) {
    static const struct {
        const char *directive;
        uint32_t bytes;
    } DATA[] = {{".byte", 1}, {".hword", 2}, {".half", 2},  {".short", 2},
                {".word", 4}, {".long", 4},  {".xword", 8}, {".quad", 8}};
    line += strspn(line, " \t");
    for (size_t i = 0; i < G_N_ELEMENTS(DATA); i++)
        if (g_str_has_prefix(line, DATA[i].directive))
            return DATA[i].bytes;
    return g_str_has_prefix(line, ".zero") || g_str_has_prefix(line, ".space")
               ? (uint32_t)strtoul(line + strcspn(line, " \t"), NULL, 0)
               : 0;
}

static void loop_free(gpointer loop) {
    g_string_free(((Loop *)loop)->code, TRUE);
    g_free(loop);
}

static Loop *loop_named_in(const Counter *counter, const char *text) {
    const char *start = strstr(text, "BB");
    char *name = start ? g_strndup(start, strspn(start, "B_" G_CSET_DIGITS)) : g_strdup("");
    Loop *loop = g_hash_table_lookup(counter->loops, name);
    if (loop) {
        g_free(name);
        return loop;
    }
    loop = g_new0(Loop, 1);
    loop->code = g_string_new(NULL);
    g_hash_table_insert(counter->loops, name, loop);
    return loop;
}

// A header's comment lists the loops around it, the innermost last.
static void read_comment(Counter *counter, const char *comment) {
    comment += strspn(comment, "/; =>");
    if (*comment == '%') {
        counter->name = g_str_hash(comment);
    } else if (g_str_has_prefix(comment, "in Loop: Header=") ||
               g_str_has_prefix(comment, "Parent Loop ")) {
        counter->loop = loop_named_in(counter, comment);
    } else if (g_str_has_prefix(comment, "This Loop Header") ||
               g_str_has_prefix(comment, "This Inner Loop Header")) {
        Loop *loop = loop_named_in(counter, counter->label);
        loop->with_inner.name = counter->name;
        loop->parent = counter->loop == loop ? NULL : counter->loop;
        g_ptr_array_add(counter->headers, counter->loop = loop);
    }
}

// Comments begin with `//`, or for Apple's assembler with `;`.
static void read_line(Counter *counter, char *line) {
    const bool is_label = g_str_has_prefix(line + (*line == '.'), "LBB");
    const bool is_unlabelled_block =
        g_str_has_prefix(line, "// %bb.") || g_str_has_prefix(line, "; %bb.");
    if (is_label || is_unlabelled_block) {
        counter->label = line;
        counter->name = 0;
        counter->loop = NULL;
    }
    char *rest = is_unlabelled_block ? line + 2 : line;
    char *comment = strstr(rest, "//");
    comment = comment || counter->has_packets ? comment : strchr(rest, ';');
    if (comment) {
        read_comment(counter, comment);
        *comment = '\0';
    }
    if (!is_unlabelled_block && is_statement(g_strstrip(line)))
        count_statement(counter, line);
}

static void loop_cost_clear(gpointer cost) {
    g_free(((LoopCost *)cost)->code);
}

static FunctionCost sum_up(const Counter *counter) {
    const FunctionCost cost = {counter->cost, g_array_new(FALSE, FALSE, sizeof(LoopCost)),
                               counter->constant_bytes};
    g_array_set_clear_func(cost.loops, loop_cost_clear);
    Loop *const *loops = (Loop *const *)counter->headers->pdata;
    for (guint i = 0; i < counter->headers->len; i++) {
        Loop *around = loops[i];
        do {
            around->with_inner.cost = cost_add(around->with_inner.cost, loops[i]->own);
            around->has_inner |= around != loops[i];
            loops[i]->with_inner.nest = around->with_inner.name;
            around = around->parent;
        } while (around);
    }
    for (guint i = 0; i < counter->headers->len; i++) {
        loops[i]->with_inner.code = loops[i]->has_inner ? NULL : g_strdup(loops[i]->code->str);
        g_array_append_val(cost.loops, loops[i]->with_inner);
    }
    return cost;
}

void function_cost_clear(FunctionCost *cost) {
    g_clear_pointer(&cost->loops, g_array_unref);
}

GArray *assembly_costs(const Target *target, const char *assembly) {
    GArray *costs = g_array_new(FALSE, FALSE, sizeof(FunctionCost));
    g_array_set_clear_func(costs, (GDestroyNotify)function_cost_clear);
    g_autoptr(GHashTable) loops = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, loop_free);
    g_autoptr(GPtrArray) headers = g_ptr_array_new();
    const Counter fresh = {target->has_packets, .loops = loops, .headers = headers, .label = ""};
    Counter counter = fresh;
    g_autofree char *copy = g_strdup(assembly);
    char *rest = copy;
    for (char *line = strsep(&rest, "\n"); line; line = strsep(&rest, "\n")) {
        // llc marks functions the same way in every object format. Their constants come first.
        if (strstr(line, "-- Begin function ") ||
            (counter.in_function && strstr(line, " %bb.0:"))) {
            const bool begins = strstr(line, "-- Begin function ");
            const uint32_t constant_bytes = begins ? 0 : counter.constant_bytes;
            counter = fresh;
            counter.in_function = true;
            counter.in_code = !begins;
            counter.constant_bytes = constant_bytes;
        } else if (counter.in_function && strstr(line, "-- End function")) {
            const FunctionCost cost = sum_up(&counter);
            g_array_append_val(costs, cost);
            g_ptr_array_set_size(headers, 0);
            g_hash_table_remove_all(loops);
            counter = fresh;
        } else if (counter.in_function) {
            counter.constant_bytes += counter.in_code ? 0 : bytes_defined_by(line);
            read_line(&counter, line);
        }
    }
    return costs;
}

static bool is_faster(const LoopCost *a, const LoopCost *b) {
    return a->cycles > 0 && b->cycles > 0 ? a->cycles + a->cycles / TOLERANCE < b->cycles
                                          : cost_less(a->cost, b->cost);
}

bool function_got_worse(const FunctionCost *before, const FunctionCost *after) {
    g_autoptr(GPtrArray) unpaired = g_ptr_array_new();
    for (guint k = 0; k < after->loops->len; k++)
        g_ptr_array_add(unpaired, &g_array_index(after->loops, LoopCost, k));
    g_autoptr(GHashTable) faster_nests = g_hash_table_new(g_int_hash, g_int_equal);
    g_autoptr(GHashTable) grown_nests = g_hash_table_new(g_int_hash, g_int_equal);
    Cost gone = {0};
    for (guint i = 0; i < before->loops->len; i++) {
        LoopCost *old = &g_array_index(before->loops, LoopCost, i);
        guint k = 0;
        while (k < unpaired->len && ((const LoopCost *)unpaired->pdata[k])->name != old->name)
            k++;
        const LoopCost *new = k < unpaired->len ? g_ptr_array_steal_index(unpaired, k) : NULL;
        if (!new)
            gone = cost_add(gone, old->cost);
        else if (old->code && is_faster(old, new))
            return true;
        else if (old->code ? is_faster(new, old) : is_faster(old, new))
            g_hash_table_add(old->code ? faster_nests : grown_nests, &old->nest);
    }
    Cost new = {0};
    for (guint k = 0; k < unpaired->len; k++)
        new = cost_add(new, ((const LoopCost *)unpaired->pdata[k])->cost);
    g_autoptr(GList) faster = g_hash_table_get_keys(faster_nests);
    for (const GList *nest = faster; nest; nest = nest->next)
        g_hash_table_remove(grown_nests, nest->data);
    return cost_less(gone, new) || g_hash_table_size(grown_nests) > 0 ||
           (!faster && cost_less(before->whole, after->whole));
}

bool function_got_larger(const FunctionCost *before, const FunctionCost *after) {
    return INSTRUCTION_BYTES * after->whole.instructions + after->constant_bytes >
           INSTRUCTION_BYTES * before->whole.instructions + before->constant_bytes;
}
