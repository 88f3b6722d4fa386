#include "audit/family.h"

#include "llvm/export.h"
#include "llvm/reduce.h"

enum { LANES_FOR_ANY = 4 };

typedef struct {
    const Family *family;
    const Pattern *pattern;
    const char *name;
    Graph *graph;
    TermId root;
    Type t;
} Member;

typedef void (*MemberVisitor)(void *context, const Member *member);

static void each_member(const Family *family, const TypeList *types, const Target *target,
                        MemberVisitor visit, void *context) {
    for (guint i = 0; i < family->patterns->len; i++) {
        const Pattern *pattern = family->patterns->pdata[i];
        for (guint k = 0; k < pattern->samples->len * types->count; k++) {
            const guint sample = k / types->count;
            Type t = types->types[k % types->count];
            if (!pattern_exists_at(pattern, target, t))
                continue;
            t.lanes = t.lanes == ANY_LANES ? LANES_FOR_ANY : t.lanes;
            g_autoptr(Graph) graph = graph_new();
            const TermId root = pattern_instantiate(
                pattern, g_array_index(pattern->samples, Sample, sample), t, graph);
            g_autofree char *name = g_strdup_printf("p%u.s%u.%s%.0ui%u", i, sample,
                                                    t.lanes ? "v" : "", t.lanes, t.bits);
            visit(context, &(Member){family, pattern, name, graph, root, t});
        }
    }
}

static void export_member(void *module, const Member *member) {
    export_function(
        module, member->name,
        &(Export){target_named("generic", NULL), member->graph, member->root, member->t}, false);
}

GString *family_as_module(const Family *family, const TypeList *types) {
    const Target *generic = target_named("generic", NULL);
    g_autoptr(Module) module = module_new(generic);
    each_member(family, types, generic, export_member, module);
    return module_take_plain_text(module);
}

static void sweep_member(void *context, const Member *member) {
    Sweep *sweep = context;
    g_auto(Consumers) consumers =
        consumers_of(sweep->machine.target,
                     member->family->is_in_intrinsics ? WRITE_INTRINSICS : WRITE_SPELLINGS,
                     member->graph, member->root, member->t, pattern_input_count(member->pattern));
    sweep_add(sweep, member->name, 0, member->t, &consumers);
}

void family_add_to_sweep(const Family *family, const TypeList *types, Sweep *sweep) {
    each_member(family, types, sweep->machine.target, sweep_member, sweep);
}
