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
