// Whole files in and out. The path "-" is standard input or output.
#pragma once

#include "base/error.h"

// A file compiled into the program. A list of them ends with a null name.
typedef struct {
    const char *name;
    const char *text;
} EmbeddedFile;

const EmbeddedFile *embedded_find(const EmbeddedFile *files, const char *name);

// The name that messages give to `path`.
const char *file_label(const char *path);

// The contents, less a leading UTF-8 byte-order mark.
GString *file_read(const char *path, GError **error);

// `path` itself or, for a folder, its files that end in `suffix`, in the order of their names.
GPtrArray *files_at(const char *path, const char *suffix, GError **error);

// A regular file is replaced whole or not at all.
bool file_write(const char *path, const char *bytes, size_t size, GError **error);
bool file_check_writable(const char *path, GError **error);
// Whether the two are one regular file, by any links or spellings, or would be once it is written.
// `other` is "-" for whatever standard input comes from.
bool file_would_replace(const char *output, const char *other);

// The path of a new folder. It goes, with the files in it, when that is freed or a signal comes.
char *temporary_folder_new(GError **error);
void temporary_folder_free(char *path);
