#include "target/target.h"

#include "ir/copy.h"

#include <string.h>

enum { MAX_TARGETS = 8 };

static const Target GENERIC = {.name = "generic"};

static const Target *load_once(const EmbeddedFile *file) {
    static Target *loaded[MAX_TARGETS];
    static GMutex lock;
    g_assert(file - TARGET_FILES < MAX_TARGETS);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    Target **target = &loaded[file - TARGET_FILES];
    g_autoptr(GError) error = NULL;
    if (!*target)
        *target = target_parse(file->name, file->text, &error);
    g_assert_no_error(error);
    return *target;
}

const Target *target_named(const char *name, GError **error) {
    if (g_str_equal(name, GENERIC.name))
        return &GENERIC;
    const EmbeddedFile *file = embedded_find(TARGET_FILES, name);
    if (file)
        return load_once(file);
    g_autoptr(GString) known = g_string_new(GENERIC.name);
    for (file = TARGET_FILES; file->name; file++)
        g_string_append_printf(known, ", %s", file->name);
    fail(error, "unknown target '%s'; the targets are %s", name, known->str);
    return NULL;
}

const Target *target_for_triple(const char *triple) {
    g_autofree char *architecture = g_strndup(triple, strcspn(triple, "-"));
    if (!*architecture)
        return &GENERIC;
    return target_named(g_str_equal(architecture, "arm64") ? "aarch64" : architecture, NULL);
}

const Record *target_record_named(const Target *target, const char *name) {
    for (uint32_t i = 0; i < target->callees.count; i++)
        if (g_str_equal(target->records[i].signature.name, name))
            return &target->records[i];
    return NULL;
}

const RegisterClass *target_class_of(const Target *target, Type type) {
    for (uint32_t i = 0; i < target->class_count; i++)
        if (type_list_has(&target->classes[i].types, type))
            return &target->classes[i];
    return NULL;
}

// Turning a feature off also turns off those that extend its name, as `-hvx` does.
static bool has_feature(GStrv mentions, const char *wanted) {
    bool enabled = false;
    for (; *mentions; mentions++) {
        if (**mentions == '+' && g_str_has_prefix(*mentions + 1, wanted))
            enabled = true;
        if (**mentions == '-' &&
            (g_str_has_prefix(wanted, *mentions + 1) || g_str_has_prefix(*mentions + 1, wanted)))
            enabled = false;
    }
    return enabled;
}

bool class_is_enabled(const RegisterClass *registers, const char *features) {
    g_auto(GStrv) mentions = g_strsplit(features, ",", -1);
    g_auto(GStrv) wanted = g_strsplit(registers->features, " ", -1);
    for (GStrv feature = wanted; *feature; feature++)
        if (!has_feature(mentions, *feature))
            return false;
    return true;
}

typedef struct {
    const Target *target;
    Expansion expansion;
} Expander;

static TermId expand_call(Copier *copier, TermId original, Term call) {
    (void)original;
    const Expander *expander = copier->context;
    if (call.op != OP_CALL)
        return NO_TERM;
    const Record *record = &expander->target->records[(size_t)call.imm];
    if (expander->expansion == EXPAND_SPELLING && !record->registers)
        return NO_TERM;
    const TermId body = expander->expansion == EXPAND_MEANING ? record->meaning : record->spelling;
    g_autoptr(Copier) inner = copier_new(record->graph, copier->to);
    inner->t = copier->t;
    inner->folds = true;
    copier_bind_inputs(inner, call.operands, call.arity);
    return copier_copy(inner, body);
}

void target_expand(const Target *target, Expansion expansion, const Graph *from, Graph *to, Type t,
                   TermId *roots, size_t count) {
    Expander expander = {target, expansion};
    g_autoptr(Copier) copier = copier_new(from, to);
    copier->t = t;
    copier->folds = true;
    copier->keeps_names = true;
    copier->hook = expand_call;
    copier->context = &expander;
    for (size_t i = 0; i < count; i++)
        roots[i] = copier_copy(copier, roots[i]);
}
