// A pair of functions, written as one in which `[[a|b]]` is `a` in the source and `b` in the
// target.
#pragma once

#include "support/support.h"

// All in the shorthand of spelled_out.
typedef struct {
    Verdict verdict;
    const char *signature;
    const char *body;
} Edit;

GString *edit_text(const char *prelude, const Edit *edit);
void check_edits(const char *prelude, const Edit *edits, size_t count);

#define CHECK(prelude, ...)                                                                        \
    check_edits(prelude, (const Edit[]){__VA_ARGS__},                                              \
                sizeof((const Edit[]){__VA_ARGS__}) / sizeof(Edit))

// Loops that follow the block %e, and whose one block is %l. The body comes first, so it may have
// phis. One goes round as long as @more says, and the other counts %i from 0 up to %n.
#define REPEATED(body)                                                                             \
    "br label %l;l:;" body ";%c = call i1 @more();br i1 %c, label %l, label %o;o:;"
#define COUNTED(body)                                                                              \
    "br label %l;l:;%i = phi i8 [0, %e], [%j, %l];" body ";%j = add nsw i8 %i, 1;"                 \
    "%c = icmp slt i8 %j, %n;br i1 %c, label %l, label %o;o:;"
