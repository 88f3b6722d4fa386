// What a command found, as data for report/page.h. Every string is plain text, of any bytes, and
// the report keeps its own copy.
#pragma once

#include "ir/compares.h"

// In the order in which the page lists them.
typedef enum {
    ITEM_WRONG,
    ITEM_MISSED,
    ITEM_FOLDED,
    ITEM_UNDECIDED,
    ITEM_UNCHANGED,
    ITEM_OUTCOME_COUNT,
} ItemOutcome;

// A value under a heading: a fact about the run, or a listing of code.
typedef struct {
    const char *title;
    const char *text;
} Titled;

// In instructions.
typedef struct {
    bool is_known;
    uint32_t before;
    uint32_t after;
    uint32_t missed; // how many more a form that is known would save
} ItemCost;

// A function, a pattern or a rule.
typedef struct {
    const char *name;
    ItemOutcome outcome;
    ItemCost cost;
    Compares compares;
    const char *note; // or NULL
    GArray *listings; // of Titled
    GPtrArray *fired; // the names of rules, one for each firing
} ReportItem;

typedef struct {
    const char *command;
    const char *item_noun; // in the plural
    // What each outcome means under this command; NULL for one that it cannot have.
    const char *meanings[ITEM_OUTCOME_COUNT];
} ReportKind;

typedef struct {
    const ReportKind *kind;
    const char *subject;
    GArray *facts; // of Titled
    GPtrArray *items;
    GPtrArray *rules;    // items too, but in no count; an item that fires one links to it
    GPtrArray *findings; // items too, in no count and in their order of rank
    GStringChunk *strings;
} Report;

// `kind` has to outlive the report.
Report *report_new(const ReportKind *kind, const char *subject);
void report_free(Report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_free)

// These two leave out what has a NULL text.
void report_add_fact(Report *report, const char *title, const char *text);
void report_add_listing(Report *report, ReportItem *item, const char *title, const char *text);

// The caller fills in the cost and the compares.
ReportItem *report_add_item(Report *report, const char *name, ItemOutcome outcome,
                            const char *note);
ReportItem *report_add_rule(Report *report, const char *name, const char *note);
ReportItem *report_add_finding(Report *report, const char *name, const char *note);
void report_add_firing(Report *report, ReportItem *item, const char *rule_name);
