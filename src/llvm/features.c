// Which CPU and features a function is compiled for.
#include "llvm/internal.h"
#include "llvm/subtarget.h"

#include <string.h>

// Functions mostly share a few machines, and LLVM takes long to look one up.
static const char *enabled_by(const Target *target, const char *cpu, const char *features) {
    static GMutex lock;
    static GHashTable *known;
    if (target_is_generic(target))
        return "";
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    known = known ? known : g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *key = g_strjoin("\n", target->name, cpu, features, NULL);
    char *enabled = g_hash_table_lookup(known, key);
    if (!enabled) {
        enabled = subtarget_features(target->triple, cpu, features);
        g_hash_table_insert(known, g_steal_pointer(&key), enabled);
    }
    return enabled;
}

// As llc reads -mattr: in any case, and with `+` understood.
static const char *as_attribute(const char *option) {
    g_autofree char *lower = g_ascii_strdown(option, -1);
    g_auto(GStrv) flags = g_strsplit(lower, ",", -1);
    g_autoptr(GString) text = g_string_new(NULL);
    for (GStrv flag = flags; *flag; flag++)
        if (**flag)
            g_string_append_printf(text, "%s%s%s", text->len ? "," : "",
                                   strchr("+-", **flag) ? "" : "+", *flag);
    return g_intern_string(text->str);
}

// A Hexagon that is older than the default has its own version of HVX, or none.
static const char *default_features(const Target *target, const char *cpu) {
    if (!cpu || !g_str_has_prefix(cpu, "hexagonv") ||
        features_have(enabled_by(target, cpu, ""), target->cpu + strlen("hexagon")))
        return target->features;
    g_autofree char *own = g_strconcat("+hvx", cpu + strlen("hexagon"), NULL);
    g_autofree char *with_length = g_strconcat(own, strchr(target->features, ','), NULL);
    return features_have(enabled_by(target, cpu, own), "hvx") ? g_intern_string(with_length) : "";
}

Machine machine_for(const Target *target, const char *cpu, const char *features) {
    Machine machine = {.target = target,
                       .cpu = cpu ? cpu : target->cpu,
                       .names_cpu = cpu != NULL,
                       .names_features = features != NULL};
    if (!target_is_generic(target))
        machine.features = features ? as_attribute(features) : default_features(target, cpu);
    machine.enabled = enabled_by(target, machine.cpu, machine.features);
    return machine;
}

Machine machine_implied_by(const Machine *machine, Type type) {
    const RegisterClass *registers = target_vector_class(machine->target, type.kind, NULL);
    if (!registers || !*registers->implied || machine->names_features || machine->names_cpu)
        return *machine;
    g_autofree char *features = g_strjoin(",", machine->features, registers->implied, NULL);
    return machine_for(machine->target, NULL, features);
}

static bool has_attribute(Function *function, const char *name) {
    return function_attribute(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, name);
}

static const char *attribute_or(Function *function, const char *name, const char *otherwise) {
    g_autofree char *own = function_text_attribute(function, name);
    return own ? g_intern_string(own) : otherwise;
}

bool function_names_cpu(Function *function) {
    return has_attribute(function, "target-cpu");
}

bool function_takes_features(Function *function, const Machine *machine) {
    return !has_attribute(function, "target-features") &&
           (machine->names_features || !function_names_cpu(function));
}

bool function_saves_size(Function *function) {
    return has_attribute(function, "optsize") || has_attribute(function, "minsize");
}

bool function_may_stream(Function *function) {
    return has_attribute(function, "aarch64_pstate_sm_enabled") ||
           has_attribute(function, "aarch64_pstate_sm_compatible") ||
           has_attribute(function, "aarch64_pstate_sm_body");
}

// In streaming mode SME has SVE2's instructions, whether the CPU has them otherwise or not.
static const char *with_streaming_sve(Function *function, const char *enabled) {
    const bool streams = has_attribute(function, "aarch64_pstate_sm_enabled") ||
                         has_attribute(function, "aarch64_pstate_sm_body");
    if (!streams || !features_have(enabled, "sme") || features_have(enabled, "sve2"))
        return enabled;
    g_autofree char *more = g_strconcat(enabled, ",+sve,+sve2", NULL);
    return g_intern_string(more);
}

Machine function_machine(Function *function, const Machine *machine) {
    Machine own = *machine;
    if (target_is_generic(machine->target))
        return own;
    own.cpu = attribute_or(function, "target-cpu", machine->cpu);
    own.features = function_takes_features(function, machine)
                       ? machine->features
                       : attribute_or(function, "target-features", "");
    own.names_cpu = own.names_features = true;
    own.enabled = with_streaming_sve(function, enabled_by(own.target, own.cpu, own.features));
    // Taking it from the features would take SME, which implies it, away too.
    if (function_may_stream(function) && !features_have(own.enabled, "sme-fa64")) {
        g_autoptr(GString) rest = g_string_new(own.enabled);
        g_string_replace(rest, ",+neon", "", 1);
        own.enabled = g_intern_string(rest->str);
    }
    return own;
}

const char *function_cpu(Function *function, const Machine *machine) {
    return function_machine(function, machine).cpu;
}
