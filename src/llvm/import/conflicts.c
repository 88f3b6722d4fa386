#include "llvm/import/conflicts.h"

// The tag of an access of the target, and that of the source's access of the same bytes.
typedef struct {
    LLVMValueRef tags[SIDE_COUNT];
} Cover;

static bool has_those_bytes(const Importer *importer, const Entry *source, const Entry *target) {
    const bool is_plain =
        !source->is_masked && !source->is_range && !target->is_range && !target->struct_tag;
    return entry_holds(importer, source, target) && source->writes >= target->writes &&
           (is_plain || (source->lanes_on == target->lanes_on && source->length == target->length));
}

static bool has_same_fields(const Entry *source, const Entry *target) {
    if (!target->struct_tag)
        return true;
    g_autofree char *own = tag_key(source->struct_tag);
    g_autofree char *key = tag_key(target->struct_tag);
    return g_str_equal(own, key);
}

static void add_cover(GArray *covers, Cover cover) {
    for (guint i = 0; i < covers->len; i++)
        if (g_array_index(covers, Cover, i).tags[SIDE_SOURCE] == cover.tags[SIDE_SOURCE] &&
            g_array_index(covers, Cover, i).tags[SIDE_TARGET] == cover.tags[SIDE_TARGET])
            return;
    g_array_append_val(covers, cover);
}

static bool has_same_tag(const Entry *source, const Entry *target, GHashTable *keys) {
    LLVMValueRef tags[] = {source->tag, target->tag};
    for (Side side = 0; side < SIDE_COUNT; side++)
        if (!g_hash_table_contains(keys, tags[side]))
            g_hash_table_insert(keys, tags[side], tag_key(tags[side]));
    return g_str_equal(g_hash_table_lookup(keys, tags[SIDE_SOURCE]),
                       g_hash_table_lookup(keys, tags[SIDE_TARGET]));
}

// Whether the source accesses those bytes wherever the target does. One with the same tag is best.
static bool is_covered(const Importer *source, const Entry *access, GHashTable *keys,
                       GArray *covers) {
    const Paths *paths = &source->interface->paths;
    Path open = access->path;
    for (uint32_t round = 0; round < 2; round++) {
        for (guint i = 0; i < source->log->len && open != paths->never; i++) {
            const Entry *own = &g_array_index(source->log, Entry, i);
            if (!has_those_bytes(source, own, access) || !has_same_fields(own, access) ||
                path_and(paths, open, own->path) == paths->never ||
                (round == 0 && !has_same_tag(own, access, keys)))
                continue;
            open = path_and(paths, open, path_not(paths, own->path));
            add_cover(covers, (Cover){{own->tag, access->tag}});
        }
    }
    return open == paths->never;
}

// False if the target has a parameter so that the source has not.
static bool find_noalias(const Importer *source, const Importer *target, bool *has_any) {
    for (unsigned i = 1; i <= LLVMCountParams(target->function); i++) {
        *has_any |= attribute_at(target->function, i, "noalias") != NULL;
        if (attribute_at(target->function, i, "noalias") &&
            !attribute_at(source->function, i, "noalias"))
            return false;
    }
    return true;
}

void check_conflicts(const Importer *source, Importer *target) {
    g_autoptr(GHashTable) keys = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GArray) covers = g_array_new(FALSE, FALSE, sizeof(Cover));
    bool has_noalias = false;
    bool is_safe = find_noalias(source, target, &has_noalias);
    bool has_fields = false;
    bool has_other_tags = false;
    for (guint i = 0; i < target->log->len && is_safe; i++) {
        const Entry *access = &g_array_index(target->log, Entry, i);
        const bool is_bound =
            access->tag || access->struct_tag || (has_noalias && !region_at(target, access->at));
        has_fields |= access->struct_tag != NULL;
        if (access->size == 0 || !is_bound || is_covered(source, access, keys, covers))
            continue;
        is_safe = !access->struct_tag && (!has_noalias || region_at(target, access->at));
        add_cover(covers, (Cover){{NULL, access->tag}});
    }
    for (guint i = 0; i < covers->len; i++) {
        LLVMValueRef const *a = g_array_index(covers, Cover, i).tags;
        has_other_tags |= a[SIDE_TARGET] && !has_same_tag(&(Entry){.tag = a[SIDE_SOURCE]},
                                                          &(Entry){.tag = a[SIDE_TARGET]}, keys);
        for (guint k = 0; k < i; k++) {
            LLVMValueRef const *b = g_array_index(covers, Cover, k).tags;
            is_safe &= !tags_are_apart(a[SIDE_TARGET], b[SIDE_TARGET]) ||
                       tags_are_apart(a[SIDE_SOURCE], b[SIDE_SOURCE]);
        }
    }
    if (!is_safe || (has_fields && has_other_tags))
        refuse(target,
               "the target sets accesses apart, by noalias or !tbaa, that the source does not");
}
