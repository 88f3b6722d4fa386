#include "target/assembly.h"

#include <string.h>

typedef struct {
    bool has_packets;
    bool in_function;
    bool in_packet;
    Cost cost;
} Counter;

static bool is_work(const char *instruction) {
    static const char *const IDLE[] = {"", "ret", "nop", "jumpr r31", NULL};
    return !g_strv_contains(IDLE, instruction);
}

static void count_statement(Counter *counter, char *statement) {
    if (counter->has_packets) {
        const bool opens = *statement == '{';
        char *close = strchr(statement, '}');
        counter->cost.packets += opens || !counter->in_packet;
        counter->in_packet = (counter->in_packet || opens) && !close;
        statement += opens;
        if (close)
            *close = '\0';
    }
    for (char *part = strsep(&statement, ";"); part; part = strsep(&statement, ";"))
        counter->cost.instructions += is_work(g_strstrip(part));
}

static bool is_statement(const char *line) {
    if (*line == '.')
        return g_str_has_prefix(line, ".inst") || g_str_has_prefix(line, ".word");
    return *line && *line != ';' && !g_str_has_suffix(line, ":");
}

GArray *assembly_costs(const Target *target, const char *assembly) {
    GArray *costs = g_array_new(FALSE, FALSE, sizeof(Cost));
    Counter counter = {.has_packets = target->has_packets};
    g_autofree char *copy = g_strdup(assembly);
    char *rest = copy;
    for (char *line = strsep(&rest, "\n"); line; line = strsep(&rest, "\n")) {
        // llc marks functions the same way in every object format. Their constants come first.
        if (strstr(line, "-- Begin function ") ||
            (counter.in_function && strstr(line, " %bb.0:"))) {
            counter = (Counter){.has_packets = target->has_packets, .in_function = true};
        } else if (counter.in_function && strstr(line, "-- End function")) {
            g_array_append_val(costs, counter.cost);
            counter.in_function = false;
        } else if (counter.in_function) {
            char *comment = strstr(line, "//");
            if (comment)
                *comment = '\0';
            if (is_statement(g_strstrip(line)))
                count_statement(&counter, line);
        }
    }
    return costs;
}
