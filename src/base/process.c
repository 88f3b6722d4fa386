#include "base/process.h"

#include <gio/gio.h>
#include <string.h>
#include <unistd.h>

static void set_alarm(gpointer seconds) {
    alarm(GPOINTER_TO_UINT(seconds));
}

static GString *string_of(GBytes *bytes) {
    return g_string_new_len(g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes));
}

bool process_run(Process *process, const char *const *arguments, const void *input, size_t size,
                 uint32_t seconds, GError **error) {
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE |
                                  G_SUBPROCESS_FLAGS_STDERR_PIPE);
    // An LLVM tool that crashes would first spend a second on its stack trace.
    g_subprocess_launcher_setenv(launcher, "LLVM_DISABLE_SYMBOLIZATION", "1", true);
    if (seconds > 0)
        g_subprocess_launcher_set_child_setup(launcher, set_alarm, GUINT_TO_POINTER(seconds), NULL);
    g_autoptr(GSubprocess) child = g_subprocess_launcher_spawnv(launcher, arguments, error);
    g_autoptr(GBytes) given = g_bytes_new_static(input, size);
    g_autoptr(GBytes) output = NULL;
    g_autoptr(GBytes) messages = NULL;
    if (!child || !g_subprocess_communicate(child, given, NULL, &output, &messages, error))
        return false;
    g_autoptr(GString) text = string_of(messages);
    *process = (Process){g_subprocess_get_successful(child), string_of(output),
                         g_utf8_make_valid(text->str, (gssize)text->len)};
    return true;
}

char *process_complaint(const Process *process) {
    const char *text = process->messages + strspn(process->messages, " \n");
    return *text ? g_strndup(text, strcspn(text, "\n")) : g_strdup("it ended without a message");
}

void process_clear(Process *process) {
    if (process->output)
        g_string_free(process->output, TRUE);
    g_free(process->messages);
    *process = (Process){0};
}
