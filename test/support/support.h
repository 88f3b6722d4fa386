// What the tests share.
#pragma once

#include "rules/rule.h"
#include "smt/refine.h"
#include "llvm/compile.h"

#include <criterion/criterion.h>
#include <jansson.h>
#include <string.h>

#define ARGS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define FOLDRY(...) run_program(ARGS(FOLDRY_PROGRAM, __VA_ARGS__))
#define RULES_HEADER(target) "Format: foldry-rules 1\nTarget: " target "\n"

#define assert_contains(text, part) cr_assert(strstr(text, part), "no '%s' in:\n%s", part, text)
#define assert_lacks(text, part) cr_assert_not(strstr(text, part), "'%s' in:\n%s", part, text)
#define assert_no_error(error) cr_assert_null(error, "%s", (error) ? (error)->message : "")

typedef struct {
    int status; // -1 if a signal ended it
    char *out;  // null-terminated, but may hold nulls
    size_t out_size;
    char *err;
} Output;

void output_clear(Output *output);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Output, output_clear)

Output run_program(const char *const *arguments);
Output run_with_input(const char *const *arguments, const char *input);
void run_successfully(const char *const *arguments);

// A suite that writes files runs each test in a new folder, with these as `init` and `fini`.
void enter_scratch(void);
void leave_scratch(void);
void put_file(const char *path, const char *text);
char *get_file(const char *path);

guint count_of(const char *text, const char *part);
// For a test on one in `usual` of the shipped rules: 1 if FOLDRY_ALL_QUERIES is set.
guint shipped_stride(guint usual);

// The objects that `--json` printed, as an array.
json_t *json_lines(const char *text);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)
const char *json_field(const json_t *lines, size_t line, const char *key);

GPtrArray *parse_rules(const char *text);
Module *parse_module(const char *text, const Target *target);
Verdict verdict_of_pair(const char *text, UndefInputs undef);

// Two bodies for one signature. The last line of each defines `%r`, unless the result is void.
typedef struct {
    Verdict verdict;
    const char *signature;
    const char *source;
    const char *target;
} Fold;

// IR from shorthand, in which `;` ends a line. V is an HVX vector, Q a predicate and P a pair; N
// and W are NEON vectors of bytes and words, and M is a mask for W. Z is a scalable vector of
// words, and G a mask for that.
GString *spelled_out(const char *shorthand);
// All in shorthand.
void check_folds(const char *prelude, const Fold *folds, size_t count);

// The widths at which operations are checked, ending with 0.
extern const uint32_t TEST_WIDTHS[];
// A random application of `op` to inputs 0, 1 and 2, with random flags.
TermId random_operation(Random *random, Graph *graph, Op op, uint32_t width, bool with_flags);
// Random values for its operands, often equal or small, and the result.
Lane random_evaluation(Random *random, const Graph *graph, TermId id, Lane *operands);
