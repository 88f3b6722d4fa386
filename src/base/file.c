#include "base/file.h"

#include "base/interrupt.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_FILE_BYTES = 1 << 30, READ_BYTES = 1 << 16 };

const EmbeddedFile *embedded_find(const EmbeddedFile *files, const char *name) {
    for (; files->name; files++)
        if (g_str_equal(files->name, name))
            return files;
    return NULL;
}

static bool is_standard_stream(const char *path) {
    return g_str_equal(path, "-");
}

const char *file_label(const char *path) {
    return is_standard_stream(path) ? "<stdin>" : path;
}

static bool fail_with_errno(GError **error, const char *verb, const char *path) {
    return fail(error, "%s: cannot %s: %s", path, verb, g_strerror(errno));
}

static bool read_stream(FILE *stream, const char *label, GString *contents, GError **error) {
    struct stat status = {0};
    fstat(fileno(stream), &status);
    char block[READ_BYTES];
    while (!feof(stream)) {
        const size_t size = fread(block, 1, sizeof block, stream);
        if (ferror(stream))
            return fail_with_errno(error, "read", label);
        g_string_append_len(contents, block, (gssize)size);
        if (status.st_size > MAX_FILE_BYTES || contents->len > MAX_FILE_BYTES)
            return fail(error, "%s: larger than the limit of 1 GiB", label);
    }
    return true;
}

GString *file_read(const char *path, GError **error) {
    FILE *stream = is_standard_stream(path) ? stdin : fopen(path, "rb");
    if (!stream) {
        fail_with_errno(error, "read", path);
        return NULL;
    }
    g_autoptr(GString) contents = g_string_new(NULL);
    const bool whole = read_stream(stream, file_label(path), contents, error);
    if (!is_standard_stream(path))
        fclose(stream);
    if (!whole)
        return NULL;
    if (g_str_has_prefix(contents->str, "\xEF\xBB\xBF"))
        g_string_erase(contents, 0, 3);
    return g_steal_pointer(&contents);
}

static bool write_stream(FILE *stream, const char *bytes, size_t size) {
    return fwrite(bytes, 1, size, stream) == size && fflush(stream) == 0;
}

// Renaming over a device or a pipe would replace it, so those are written in place.
static bool write_in_place(const char *path, const char *bytes, size_t size, GError **error) {
    FILE *stream = fopen(path, "wb");
    if (!stream)
        return fail_with_errno(error, "write", path);
    const bool written = write_stream(stream, bytes, size) || fail_with_errno(error, "write", path);
    fclose(stream);
    return written;
}

bool file_write(const char *path, const char *bytes, size_t size, GError **error) {
    if (is_standard_stream(path))
        return write_stream(stdout, bytes, size) || fail_with_errno(error, "write", "<stdout>");
    struct stat old = {.st_mode = S_IFREG | 0666};
    if (stat(path, &old) == 0 && !S_ISREG(old.st_mode))
        return write_in_place(path, bytes, size, error);
    g_autofree char *resolved = realpath(path, NULL); // A symbolic link stays one.
    g_auto(InterruptHold) hold = interrupt_hold();
    if (g_file_set_contents_full(resolved ? resolved : path, bytes, (gssize)size,
                                 G_FILE_SET_CONTENTS_CONSISTENT, (int)(old.st_mode & 0777), error))
        return true;
    g_prefix_error(error, "%s: cannot write: ", path);
    return false;
}

// A regular file is replaced by a new one beside it, so making such a one is the test.
bool file_check_writable(const char *path, GError **error) {
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return fail(error, "%s: cannot write: it is a folder", path);
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return access(path, W_OK) == 0 || fail_with_errno(error, "write", path);
    g_autofree char *resolved = realpath(path, NULL);
    g_autofree char *trial = g_strconcat(resolved ? resolved : path, ".XXXXXX", NULL);
    g_auto(InterruptHold) hold = interrupt_hold();
    const int descriptor = g_mkstemp(trial);
    if (descriptor < 0)
        return fail_with_errno(error, "write", path);
    close(descriptor);
    unlink(trial);
    return true;
}

static char *place_of_new_file(const char *path) {
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *resolved = realpath(folder, NULL);
    g_autofree char *name = g_path_get_basename(path);
    return g_build_filename(resolved ? resolved : folder, name, NULL);
}

bool file_would_replace(const char *output, const char *other) {
    struct stat ours;
    struct stat theirs;
    if (is_standard_stream(output))
        return false;
    if (stat(output, &ours) == 0)
        return S_ISREG(ours.st_mode) &&
               (is_standard_stream(other) ? fstat(STDIN_FILENO, &theirs) : stat(other, &theirs)) ==
                   0 &&
               ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
    g_autofree char *our_place = place_of_new_file(output);
    g_autofree char *their_place = place_of_new_file(other);
    return g_str_equal(our_place, their_place);
}

static void remove_folder(gpointer path) {
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name = NULL; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *file = g_build_filename(path, name, NULL);
        unlink(file);
    }
    rmdir(path);
}

char *temporary_folder_new(GError **error) {
    g_auto(InterruptHold) hold = interrupt_hold();
    char *path = g_dir_make_tmp("foldry-XXXXXX", error);
    if (path)
        interrupt_add_cleanup(remove_folder, path);
    return path;
}

void temporary_folder_free(char *path) {
    remove_folder(path);
    interrupt_remove_cleanup(path);
    g_free(path);
}

static int by_name(gconstpointer a, gconstpointer b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

GPtrArray *files_at(const char *path, const char *suffix, GError **error) {
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    if (!g_file_test(path, G_FILE_TEST_IS_DIR)) {
        g_ptr_array_add(files, g_strdup(path));
        return g_steal_pointer(&files);
    }
    g_autoptr(GDir) folder = g_dir_open(path, 0, error);
    if (!folder)
        return NULL;
    for (const char *name = g_dir_read_name(folder); name; name = g_dir_read_name(folder))
        if (g_str_has_suffix(name, suffix) && *name != '.')
            g_ptr_array_add(files, g_build_filename(path, name, NULL));
    g_ptr_array_sort(files, by_name);
    return files->len > 0 || fail(error, "%s: the folder has no %s file", path, suffix)
               ? g_steal_pointer(&files)
               : NULL;
}
