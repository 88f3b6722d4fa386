#include "audit/subtargets.h"

#include "lift/assembler.h"
#include "lift/isa.h"
#include "llvm/import_code.h"

struct Subtargets {
    const Listing *listing;
    GMutex lock;
    GHashTable *refusals; // by machine
};

Subtargets *subtargets_new(const Listing *listing) {
    Subtargets *subtargets = g_new0(Subtargets, 1);
    subtargets->listing = listing;
    subtargets->refusals =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref);
    g_mutex_init(&subtargets->lock);
    return subtargets;
}

void subtargets_free(Subtargets *subtargets) {
    g_hash_table_unref(subtargets->refusals);
    g_mutex_clear(&subtargets->lock);
    g_free(subtargets);
}

static bool has_attribute(Function *function, const char *name, const char *value) {
    g_autofree char *own = code_attribute(function, name);
    return own && (!value || g_str_equal(own, value));
}

// As the back end reads them. On ELF the linker adds a landing pad where its own jump needs one.
static Protection protection_of(Function *function) {
    const bool follows_abi = has_attribute(function, "ptrauth-returns", NULL);
    return (Protection){
        .needs_landing_pad = has_attribute(function, "branch-target-enforcement", NULL) &&
                             code_may_be_called_indirectly(function),
        .signing = follows_abi || has_attribute(function, "sign-return-address", "non-leaf")
                       ? SIGN_IF_STORED
                   : has_attribute(function, "sign-return-address", "all") ? SIGN_ALWAYS
                                                                           : SIGN_NEVER,
        .uses_b_key = follows_abi || has_attribute(function, "sign-return-address-key", "b_key"),
        .uses_pc = has_attribute(function, "branch-protection-pauth-lr", NULL)};
}

bool subtargets_find(Subtargets *subtargets, Function *function, const Machine *machine,
                     Subtarget *found, GError **error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&subtargets->lock);
    const Target *target = machine->target;
    const Machine own = function_machine(function, machine);
    const char *triple = code_triple(function);
    *found = (Subtarget){.target = target,
                         .triple = machine->overrides_triple || !*triple ? target->triple : triple,
                         .cpu = own.cpu,
                         .features = machine_for(target, own.cpu, own.features).enabled,
                         .protection = isa_of(target)->protects_branches ? protection_of(function)
                                                                         : (Protection){0}};
    found->always_streams = has_attribute(function, "aarch64_pstate_sm_enabled", NULL);
    found->may_stream =
        function_may_stream(function) && !features_have(found->features, "sme-fa64");
    g_autofree char *key = g_strdup_printf("%s %s %d %d", own.cpu, found->features,
                                           found->may_stream, found->always_streams);
    found->refusals = g_hash_table_lookup(subtargets->refusals, key);
    if (found->refusals)
        return true;
    found->refusals = assembler_refusals(found, subtargets->listing, error);
    if (found->refusals)
        g_hash_table_insert(subtargets->refusals, g_steal_pointer(&key), found->refusals);
    return found->refusals;
}
