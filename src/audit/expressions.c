#include "audit/expressions.h"

#include "llvm/cone.h"
#include "llvm/reduce.h"

// One instruction is seldom two for a machine, unless it has types that the machine lacks.
enum { LEAST_INSTRUCTIONS = 2 };

// An expression is a value with all that serves only it. Those within another are left out.
void expressions_add_to_sweep(Function *function, uint32_t number, GHashTable *seen, Sweep *sweep) {
    const uint32_t count = function_value_count(function);
    g_autofree bool *is_taken = g_new0(bool, count);
    for (uint32_t value = count; value-- > 0;) {
        g_auto(Cone) cone = {0};
        if (is_taken[value] || !cone_open(&cone, function, value, false) ||
            cone.contents != NO_VALUE || cone.own_count < LEAST_INSTRUCTIONS)
            continue;
        for (uint32_t i = cone.root + 1 - cone.own_count; i <= cone.root; i++)
            is_taken[g_array_index(cone.origins, uint32_t, i)] = true;
        char *key = function_standalone_text(cone.function, "f", &sweep->machine, false);
        const guint place = GPOINTER_TO_UINT(g_hash_table_lookup(seen, key));
        g_hash_table_insert(seen, key, GUINT_TO_POINTER(place ? place : sweep->probes->len + 1));
        if (place) {
            sweep_probe(sweep, place - 1)->occurrences++;
            continue;
        }
        char *name = g_strdup_printf("e%u", sweep->probes->len);
        const Probe probe = {
            .name = name,
            .number = number,
            .source = function_standalone_text(cone.function, name, &sweep->machine, false),
            .occurrences = 1};
        g_array_append_val(sweep->probes, probe);
    }
}
