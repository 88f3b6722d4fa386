/* What the matcher needs to know of the order of loads and stores. */
#ifndef FOLDRY_ACCESSES_H
#define FOLDRY_ACCESSES_H

#include "basics.h"

/* Whether the load would give the same at `root`. */
FOLDRY_INTERNAL int load_is_fresh(const FoldryHost *host, FoldryValue load, FoldryValue root);
/* The memory operand of an access of this type, and its view. */
FOLDRY_INTERNAL FoldryValue show_memory(const FoldryHost *host, FoldryValue access, FoldryType type,
                                        FoldryView *view);

#endif
