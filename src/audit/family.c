#include "audit/family.h"

#include "llvm/export.h"
#include "llvm/reduce.h"

enum { LANES_FOR_ANY = 4 };

static void add_instance(Module *module, const Family *family, guint index, guint sample,
                         Type type) {
    const Pattern *pattern = family->patterns->pdata[index];
    if (!pattern_exists_at(pattern, target_named("generic", NULL), type))
        return;
    type.lanes = type.lanes == ANY_LANES ? LANES_FOR_ANY : type.lanes;
    g_autoptr(Graph) graph = graph_new();
    const TermId root =
        pattern_instantiate(pattern, g_array_index(pattern->samples, Sample, sample), type, graph);
    g_autofree char *name = g_strdup_printf("p%u.s%u.%s%.0ui%u", index, sample,
                                            type.lanes ? "v" : "", type.lanes, type.bits);
    export_function(module, name, &(Export){target_named("generic", NULL), graph, root, type},
                    false);
}

GString *family_as_module(const Family *family, const TypeList *types) {
    g_autoptr(Module) module = module_new(target_named("generic", NULL));
    for (guint i = 0; i < family->patterns->len; i++)
        for (guint sample = 0; sample < ((const Pattern *)family->patterns->pdata[i])->samples->len;
             sample++)
            for (uint32_t type = 0; type < types->count; type++)
                add_instance(module, family, i, sample, types->types[type]);
    return module_take_plain_text(module);
}
