// What the commands share: options, exit statuses and ways of printing.
#pragma once

#include "emit/tables.h"
#include "enum/kernels.h"
#include "report/page.h"
#include "synth/vet.h"
#include "llvm/compile.h"

#include <jansson.h>

typedef enum { EXIT_OK, EXIT_REFUTED, EXIT_BAD_INPUT, EXIT_UNDECIDED } ExitStatus;

// An error of this domain has an ExitStatus for its code. Any other is bad input.
#define EXIT_STATUS_ERROR g_quark_from_static_string("foldry-exit-status")

// The options that a command takes, besides its own, `--json` and the limits.
typedef enum {
    TAKES_OUTPUT = 1 << 0,
    TAKES_TARGET = 1 << 1,
    TAKES_MACHINE = 1 << 2, // --cpu, --features
    TAKES_SIMD = 1 << 3,
    TAKES_NO_VERIFY = 1 << 4,
    TAKES_RULES = 1 << 5,
    TAKES_UNDEF = 1 << 6,
    TAKES_REPORT = 1 << 7,
    TAKES_CACHE = 1 << 8, // --cache, --no-cache
    TAKES_FUNCTION = 1 << 9,
    TAKES_UNROLL = 1 << 10,
} Takes;

typedef struct {
    GStrv inputs;
    char *output;
    char *report;         // NULL unless given; known to be writable
    const Target *target; // NULL unless given
    char *cache;
    char *cpu;
    char *features;
    char *function;
    GStrv rules;
    GStrv instructions;
    uint32_t threads;
    uint32_t unroll;
    double seconds;
    bool has_timeout; // whether that was given
    size_t memory;
    SimdLevel simd;
    gboolean json;
    gboolean no_cache;
    gboolean no_verify;
    gboolean no_undef_input;
} Options;

typedef struct {
    const char *name;
    const char *arguments;
    const char *summary;
    uint32_t takes;
    bool edits_input; // whether -o may name the input, as it is of the same kind
    double default_seconds;
    const GOptionEntry *own_options;
    // With `error` set, the status is that of the error.
    ExitStatus (*run)(const Options *options, GError **error);
} Command;

extern const Command SYNTH_COMMAND, SUPEROPT_COMMAND, VERIFY_COMMAND, AUDIT_COMMAND, EMIT_COMMAND,
    REWRITE_COMMAND, COMPILE_COMMAND, INSTRUCTIONS_COMMAND;

bool options_parse(const Command *command, char **arguments, Options *options, GError **error);
void options_clear(Options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

// ---- Paths

// Fails if -o, --report or --cache names an input, or another of the three.
bool options_check_paths(const Command *command, const Options *options, GError **error);
// Fails if `writer`, an option or a further output, would replace an input by writing `path`.
bool options_check_unread(const Command *command, const Options *options, const char *writer,
                          const char *path, GError **error);
// Fails early, before any long work, on an output that is missing or cannot be written.
bool options_check_output(const Options *options, GError **error);
// Of a file in Foldry's part of the user's cache folder.
char *user_cache_path(const char *name);
// Of the cache of searches; NULL under --no-cache.
char *options_cache_path(const Options *options);

// ---- Input

// The one IR file of a command, and the machine that it is for.
typedef struct {
    GString *bytes;
    Module *module;
    Machine machine;
} Source;

bool source_open(Source *source, const Options *options, GError **error);
// Fails on the generic target. With --target, that machine's triple replaces the module's.
bool source_require_machine(Source *source, const Options *options, GError **error);
// As bitcode if the output's name ends in `.bc`.
bool source_write(const Source *source, const Options *options, GError **error);
void source_clear(Source *source);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Source, source_clear)

// The tables of `--rules`, once those are proved, or else the built-in ones.
typedef struct {
    GPtrArray *rules;
    Tables *built;
    const uint32_t *words;
} ChosenTables;

bool tables_choose(ChosenTables *tables, const Options *options, const Target *target,
                   GError **error);
void chosen_tables_clear(ChosenTables *tables);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ChosenTables, chosen_tables_clear)

// ---- Output

// Results go to standard output, unless the output file does.
FILE *result_stream(const Options *options);
// Any bytes, as a JSON string.
json_t *json_text(const char *text);
// Takes `object`, and prints it on one line.
void print_json(const Options *options, json_t *object);
// Prints what fired, as JSON for each changed function or else as one line on standard error.
// `more`, unless it is NULL, is an array with further fields for each.
void print_changes(const Options *options, const GArray *changes, const uint32_t *tables,
                   const json_t *more);
// Adds it to `summary` or, if that is NULL, says on standard error what is worth a word.
void print_vetting(Vetting vetting, json_t *summary);
bool write_bytes(const char *path, GBytes *bytes, GError **error);
char *tables_rule_name(const uint32_t *tables, uint32_t rule);
void report_add_machine(Report *report, const Machine *machine);

// A progress bar, when standard error is a terminal. Clear it before printing anything.
void progress_show(const char *stage, size_t done, size_t total);
void progress_clear(void);
