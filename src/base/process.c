#include "base/process.h"

#include "base/interrupt.h"

#include <errno.h>
#include <gio/gio.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static gboolean ring_alarm(gpointer child) {
    g_subprocess_send_signal(child, SIGALRM);
    return G_SOURCE_REMOVE;
}

static void keep_result(GObject *child, GAsyncResult *result, gpointer kept) {
    (void)child;
    *(GAsyncResult **)kept = g_object_ref(result);
}

static bool communicate(GSubprocess *child, uint32_t seconds, GBytes **output, GBytes **messages,
                        GError **error) {
    g_autoptr(GMainContext) context = g_main_context_new();
    g_autoptr(GMainContextPusher) pusher = g_main_context_pusher_new(context);
    g_autoptr(GSource) alarm = g_timeout_source_new_seconds(seconds);
    g_source_set_callback(alarm, ring_alarm, child, NULL);
    if (seconds > 0)
        g_source_attach(alarm, context);
    g_autoptr(GAsyncResult) result = NULL;
    g_subprocess_communicate_async(child, NULL, NULL, keep_result, (gpointer)&result);
    while (!result)
        g_main_context_iteration(context, TRUE);
    return g_subprocess_communicate_finish(child, result, output, messages, error);
}

static GString *string_of(GBytes *bytes) {
    return g_string_new_len(g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes));
}

// A pipe would break, and hide the program's own message, if it ended before reading everything.
static bool give_input(GSubprocessLauncher *launcher, const void *input, size_t size,
                       GError **error) {
    FILE *file = tmpfile();
    const bool is_written =
        file && fwrite(input, 1, size, file) == size && fseek(file, 0, SEEK_SET) == 0;
    if (is_written)
        g_subprocess_launcher_take_stdin_fd(launcher, dup(fileno(file)));
    else
        fail(error, "cannot write a temporary file: %s", g_strerror(errno));
    if (file)
        fclose(file);
    return is_written;
}

static void end_child(gpointer child) {
    g_subprocess_force_exit(child);
    g_subprocess_wait(child, NULL, NULL);
}

static GSubprocess *spawn(GSubprocessLauncher *launcher, const char *const *arguments,
                          GError **error) {
    g_auto(InterruptHold) hold = interrupt_hold();
    GSubprocess *child = g_subprocess_launcher_spawnv(launcher, arguments, error);
    if (child)
        interrupt_add_cleanup(end_child, child);
    return child;
}

bool process_run(Process *process, const char *const *arguments, const void *input, size_t size,
                 uint32_t seconds, GError **error) {
    // With no descriptors to close and no setup, GLib uses posix_spawn. A fork would run Z3's
    // handler for it, which may never return while another thread is solving.
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_PIPE |
                                  G_SUBPROCESS_FLAGS_INHERIT_FDS);
    // An LLVM tool that crashes would first spend a second on its stack trace.
    g_subprocess_launcher_setenv(launcher, "LLVM_DISABLE_SYMBOLIZATION", "1", true);
    g_autoptr(GSubprocess) child =
        give_input(launcher, input, size, error) ? spawn(launcher, arguments, error) : NULL;
    if (!child)
        return false;
    g_autoptr(GBytes) output = NULL;
    g_autoptr(GBytes) messages = NULL;
    const bool has_ended = communicate(child, seconds, &output, &messages, error);
    interrupt_remove_cleanup(child);
    // Ctrl-C ends the program too, and that is no failure of its own.
    interrupt_checkpoint();
    if (!has_ended)
        return false;
    g_autoptr(GString) text = string_of(messages);
    const int ending = g_subprocess_get_if_signaled(child) ? g_subprocess_get_term_sig(child) : 0;
    *process = (Process){g_subprocess_get_successful(child), ending == SIGALRM, ending,
                         string_of(output), g_utf8_make_valid(text->str, (gssize)text->len)};
    return true;
}

char *process_complaint(const Process *process) {
    if (process->timed_out)
        return g_strdup("it ran out of time");
    // Warnings may come first, and a crash begins with a request to report it.
    g_auto(GStrv) lines = g_strsplit(process->messages, "\n", -1);
    for (GStrv line = lines; *line; line++)
        if (strstr(*line, "error: ") || strstr(*line, "ERROR: ") || strstr(*line, "Assertion "))
            return g_strdup(*line);
    if (process->ending_signal)
        return g_strdup_printf("it crashed (%s)", g_strsignal(process->ending_signal));
    const char *text = process->messages + strspn(process->messages, " \n");
    return *text ? g_strndup(text, strcspn(text, "\n")) : g_strdup("it ended without a message");
}

void process_clear(Process *process) {
    if (process->output)
        g_string_free(process->output, TRUE);
    g_free(process->messages);
    *process = (Process){0};
}

bool process_check(const Process *process, GError **error) {
    g_autofree char *cause = process_complaint(process);
    return process->succeeded || fail(error, "%s", cause);
}
