#include "cli/cli.h"

#include "base/interrupt.h"
#include "base/memory.h"
#include "llvm/fatal.h"

#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <unistd.h>

#ifdef __GLIBC__
#include <malloc.h>
#include <sys/mman.h>
#endif

static const Command *const COMMANDS[] = {&SYNTH_COMMAND,   &SUPEROPT_COMMAND,    &VERIFY_COMMAND,
                                          &AUDIT_COMMAND,   &EMIT_COMMAND,        &REWRITE_COMMAND,
                                          &COMPILE_COMMAND, &INSTRUCTIONS_COMMAND};

static void print_usage(FILE *stream) {
    fputs("Foldry finds peephole rules, proves them, and applies them to LLVM IR.\n\n"
          "Usage: foldry COMMAND [OPTION...] [FILE...]\n\n",
          stream);
    for (size_t i = 0; i < G_N_ELEMENTS(COMMANDS); i++)
        fprintf(stream, "  %-14s%s\n", COMMANDS[i]->name, COMMANDS[i]->summary);
    fputs("\n`foldry COMMAND --help` lists a command's options.\n"
          "Exit status: 0 success, 1 something refuted, 2 bad usage or input, 3 something "
          "undecided.\n",
          stream);
}

static void exit_on_fatal_error(const char *label, const char *reason) {
    progress_clear();
    fflush(stdout);
    fprintf(stderr, "%s: %s: LLVM gave up: %s\n", g_get_prgname(), label, reason);
    _Exit(EXIT_BAD_INPUT);
}

static ExitStatus run_command(const Command *command, char **arguments) {
    modules_on_fatal_error(exit_on_fatal_error);
    g_autoptr(GError) error = NULL;
    g_auto(Options) options = {0};
    ExitStatus status = EXIT_BAD_INPUT;
    if (options_parse(command, arguments, &options, &error)) {
        memory_set_limit(options.memory);
        status = command->run(&options, &error);
    }
    progress_clear();
    if (!error && (fflush(stdout) != 0 || ferror(stdout)))
        fail(&error, "cannot write to standard output");
    interrupt_checkpoint();
    if (!error)
        return status;
    fprintf(stderr, "foldry %s: %s\n", command->name, error->message);
    return error->domain == EXIT_STATUS_ERROR ? (ExitStatus)error->code : EXIT_BAD_INPUT;
}

// A context of Z3 touches some 20 MB, and faulting that in page by page is a third of a short run.
static void take_heap_in_huge_pages(void) {
#ifdef __GLIBC__
    enum { FIRST_HEAP = 32 << 20 };
    mallopt(M_MMAP_THRESHOLD, FIRST_HEAP);
    mallopt(M_TOP_PAD, FIRST_HEAP);
    char *start = sbrk(0);
    g_free(g_malloc(FIRST_HEAP / 2));
    madvise(start, (size_t)((char *)sbrk(0) - start), MADV_HUGEPAGE);
#endif
}

// A closed one would be the next file that is opened. Opened the wrong way round, it still fails.
static void occupy_standard_descriptors(void) {
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

int main(int count, char **arguments) {
    take_heap_in_huge_pages();
    occupy_standard_descriptors();
    signal(SIGXFSZ, SIG_IGN); // A write past `ulimit -f` then fails as on a full disk.
    interrupt_install();
    setlocale(LC_CTYPE, "C.UTF-8");

    const char *word = count > 1 ? arguments[1] : "";
    for (size_t i = 0; i < G_N_ELEMENTS(COMMANDS); i++)
        if (g_str_equal(word, COMMANDS[i]->name))
            return (int)run_command(COMMANDS[i], arguments + 1);
    if (g_str_equal(word, "--version")) {
        puts("foldry " FOLDRY_VERSION);
        return EXIT_OK;
    }
    if (g_strv_contains((const char *const[]){"--help", "-h", "help", NULL}, word)) {
        print_usage(stdout);
        return EXIT_OK;
    }
    if (*word)
        fprintf(stderr, "foldry: unknown command '%s'\n\n", word);
    print_usage(stderr);
    return EXIT_BAD_INPUT;
}
