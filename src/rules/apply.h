// Applies rules to terms by trying each in turn. It decides as the table-driven matcher does, and
// tells which rules others already cover. It knows no facts, so a rule that needs any never fires.
#pragma once

#include "rules/rule.h"

enum { MAX_FIRINGS = 6 };

// Rules ready to be matched. Their types and where they pay may change afterwards.
typedef struct RuleBook RuleBook;

RuleBook *rule_book_new(void);
void rule_book_free(RuleBook *book);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RuleBook, rule_book_free)

// The rule takes priority over those as specific that were added before it. Adding it again moves
// it.
void rule_book_add(RuleBook *book, Rule *rule);

typedef struct {
    Rule *rule;
    uint32_t constants; // the rule's variables, by position, that matched constants
    uint32_t aliases;   // those that matched the same term as another
} Firing;

typedef struct {
    TermId root;
    Firing firings[MAX_FIRINGS]; // the first ones
    uint32_t count;
} Rewritten;

// Rewrites until no rule fires, users before their operands, leaving out `without`. The graph's
// vectors stand for scalable ones if `t` is that.
Rewritten rule_book_apply(const RuleBook *book, const Rule *without, Graph *graph, TermId root,
                          Type t);
