// !tbaa and !tbaa.struct. The second is a tag for each field, which passes turn into the first.
#include "llvm/import/memory.h"

static void check_tag(Importer *importer, LLVMValueRef tag) {
    if (tag && !tag_is_plain(tag))
        refuse(importer, "a !tbaa tag of constant memory, or in the format with sizes");
}

// The fields of the access, and the whole of it under its own tag.
static GArray *tagged_parts(const Entry *access) {
    GArray *parts = tagged_fields(access->struct_tag, access->size);
    const TaggedField whole = {0, access->size, access->tag};
    return g_array_append_vals(parts, &whole, access->tag != NULL);
}

static Entry part_of(Importer *importer, const Entry *access, const TaggedField *field) {
    Entry part = *access;
    part.at.offset += field->offset;
    part.size = (uint32_t)field->size;
    part.enabled = lay_over(importer, all_of(importer, part.size, false), &part, access,
                            all_of(importer, access->size, true));
    return part;
}

static void require_fields_apart(Importer *importer, const Entry *a, const Entry *b) {
    g_autoptr(GArray) ours = tagged_parts(a);
    g_autoptr(GArray) theirs = tagged_parts(b);
    for (guint i = 0; i < ours->len; i++) {
        for (guint k = 0; k < theirs->len; k++) {
            const TaggedField *our = &g_array_index(ours, TaggedField, i);
            const TaggedField *their = &g_array_index(theirs, TaggedField, k);
            if (!tags_are_apart(our->tag, their->tag))
                continue;
            const Entry parts[] = {part_of(importer, a, our), part_of(importer, b, their)};
            require_apart(importer, &parts[0], &parts[1], truth(importer, false));
        }
    }
}

static bool source_copies_alike(const Importer *importer, const Entry *copy) {
    g_autofree char *key = tag_key(copy->struct_tag);
    const GArray *log = importer->interface->source_log;
    for (guint i = 0; i < log->len; i++) {
        const Entry *own = &g_array_index(log, Entry, i);
        g_autofree char *own_key = own->writes && own->struct_tag ? tag_key(own->struct_tag) : NULL;
        if (own_key && g_str_equal(key, own_key))
            return true;
    }
    return false;
}

// A copy need not keep the bytes between the fields. Both sides are taken to keep them.
static void check_padding(Importer *importer, const Entry *copy, const GArray *fields) {
    uint64_t end = 0;
    for (guint i = 0; i < fields->len && g_array_index(fields, TaggedField, i).offset <= end; i++)
        end = MAX(end, g_array_index(fields, TaggedField, i).offset +
                           g_array_index(fields, TaggedField, i).size);
    if (end == copy->size)
        return;
    if (importer->side == SIDE_SOURCE)
        doubt(importer, "!tbaa.struct lets a copy drop padding, and that is not modelled");
    else if (!source_copies_alike(importer, copy))
        refuse(importer, "a new !tbaa.struct that lets a copy drop padding");
}

void check_tags(Importer *importer, LLVMValueRef instruction, Entry *access) {
    access->tag = tag_of(instruction);
    access->struct_tag = struct_tag_of(instruction);
    g_autoptr(GArray) fields = tagged_fields(access->struct_tag, access->size);
    check_tag(importer, access->tag);
    for (guint i = 0; i < fields->len; i++)
        check_tag(importer, g_array_index(fields, TaggedField, i).tag);
    if (access->struct_tag && access->writes && LLVMIsAMemIntrinsic(instruction))
        check_padding(importer, access, fields);
    if (access->struct_tag && access->is_range)
        refuse(importer, "!tbaa.struct on a copy of more than %d bytes", MAX_LANES);
    for (guint i = 0; i < importer->log->len && !importer->interface->pairing; i++) {
        const Entry *earlier = &g_array_index(importer->log, Entry, i);
        if ((access->struct_tag || earlier->struct_tag) && (access->writes || earlier->writes))
            require_fields_apart(importer, access, earlier);
    }
}
