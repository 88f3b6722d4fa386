#include "rules/proved.h"

#include "rules/digest.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { DIGEST_LENGTH = 64, PRIVATE_FOLDER = 0700, PRIVATE_FILE = 0600 };

struct ProvedRules {
    char *path;
    bool has_read_file; // which the built-in digests may make needless
    GHashTable *digests;
    GHashTable *target_digests;
    GMutex lock;
};

// From the end of each line, which may follow one that a full disk cut short.
static void add_lines(ProvedRules *proved, const char *text, size_t size) {
    const char *line = text;
    for (const char *end = NULL; (end = memchr(line, '\n', size - (size_t)(line - text)));
         line = end + 1)
        if (end - line >= DIGEST_LENGTH)
            g_hash_table_add(proved->digests, g_strndup(end - DIGEST_LENGTH, DIGEST_LENGTH));
}

ProvedRules *proved_rules_open(const char *built_in, const char *path) {
    ProvedRules *proved = g_new0(ProvedRules, 1);
    proved->path = g_strdup(path);
    proved->digests = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    proved->target_digests = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_mutex_init(&proved->lock);
    add_lines(proved, built_in, strlen(built_in));
    return proved;
}

void proved_rules_close(ProvedRules *proved) {
    g_mutex_clear(&proved->lock);
    g_hash_table_unref(proved->target_digests);
    g_hash_table_unref(proved->digests);
    g_free(proved->path);
    g_free(proved);
}

// A record calls only earlier ones, so a user's file has no part in a rule that calls none of its.
static const Target *target_under(const Rule *rule) {
    uint32_t last = 0;
    for (TermId id = 0; id < rule->graph->count; id++)
        if (rule->graph->terms[id].op == OP_CALL)
            last = MAX(last, term_call(&rule->graph->terms[id]).record);
    const Target *target = rule->target;
    while (last < target_inherited_count(target))
        target = target->base;
    return target;
}

static char *digest_for(ProvedRules *proved, const Rule *rule) {
    const Target *target = target_under(rule);
    if (!g_hash_table_contains(proved->target_digests, target))
        g_hash_table_insert(proved->target_digests, (gpointer)target, target_digest(target));
    return rule_digest(rule, g_hash_table_lookup(proved->target_digests, target));
}

static bool knows(ProvedRules *proved, const char *digest) {
    if (proved->path && !proved->has_read_file && !g_hash_table_contains(proved->digests, digest)) {
        g_autoptr(GString) text = file_read(proved->path, NULL);
        if (text)
            add_lines(proved, text->str, text->len);
        proved->has_read_file = true;
    }
    return g_hash_table_contains(proved->digests, digest);
}

bool proved_rules_have(ProvedRules *proved, const Rule *rule) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&proved->lock);
    g_autofree char *digest = digest_for(proved, rule);
    return knows(proved, digest);
}

// In one write, so that the lines of two runs do not mix.
static void append_line(const char *path, const char *digest) {
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, PRIVATE_FOLDER);
    const int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, PRIVATE_FILE);
    if (file < 0)
        return;
    g_autofree char *line = g_strconcat(digest, "\n", NULL);
    (void)!write(file, line, DIGEST_LENGTH + 1);
    close(file);
}

void proved_rules_add(ProvedRules *proved, const Rule *rule) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&proved->lock);
    g_autofree char *digest = digest_for(proved, rule);
    if (proved->path && !knows(proved, digest))
        append_line(proved->path, digest);
    g_hash_table_add(proved->digests, g_steal_pointer(&digest));
}
