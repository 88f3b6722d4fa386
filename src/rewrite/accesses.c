/* The memory operand of an access is the access before it to the same address, provided that all
 * between them is known to write elsewhere. Otherwise it is a value that nothing else equals. */
#include "accesses.h"

enum { MAX_ACCESSES_PASSED = 32 };

static uint32_t opcode_of(const FoldryHost *host, FoldryValue value) {
    FoldryView view;
    view_inspect(host, value, &view);
    return view.opcode;
}

static FoldryValue earlier(const FoldryHost *host, FoldryValue value) {
    return host->earlier ? host->earlier(host->context, value) : 0;
}

static FoldryAlias alias(const FoldryHost *host, FoldryValue a, FoldryValue b) {
    return host->alias ? host->alias(host->context, a, b) : FOLDRY_ALIAS_UNKNOWN;
}

typedef enum { PASSAGE_CLEAR, PASSAGE_READ, PASSAGE_BLOCKED } Passage;

/* What may happen to the bytes of `access` between two instructions. */
static Passage passage(const FoldryHost *host, FoldryValue access, FoldryValue from,
                       FoldryValue to) {
    Passage worst = PASSAGE_CLEAR;
    uint32_t passed = 0;
    for (FoldryValue at = earlier(host, to); at != from; at = earlier(host, at)) {
        const uint32_t opcode =
            at && passed++ < MAX_ACCESSES_PASSED ? opcode_of(host, at) : (uint32_t)FOLDRY_OP_OPAQUE;
        if (!is_access(opcode))
            return PASSAGE_BLOCKED;
        if (alias(host, access, at) == FOLDRY_ALIAS_APART)
            continue;
        if (opcode == FOLDRY_OP_STORE)
            return PASSAGE_BLOCKED;
        worst = PASSAGE_READ;
    }
    return worst;
}

int load_is_fresh(const FoldryHost *host, FoldryValue load, FoldryValue root) {
    return passage(host, load, load, root) != PASSAGE_BLOCKED;
}

static FoldryValue same_before(const FoldryHost *host, FoldryValue access) {
    FoldryValue at = earlier(host, access);
    for (uint32_t passed = 0; at && passed < MAX_ACCESSES_PASSED && is_access(opcode_of(host, at));
         passed++) {
        if (alias(host, access, at) == FOLDRY_ALIAS_SAME)
            return at;
        at = earlier(host, at);
    }
    return 0;
}

/* Two accesses to one address may differ in their lanes and their tags, so each is asked. */
FoldryValue show_memory(const FoldryHost *host, FoldryValue access, FoldryType type,
                        FoldryView *view) {
    const FoldryValue before = same_before(host, access);
    const Passage ours = before ? passage(host, access, before, access) : PASSAGE_BLOCKED;
    const Passage theirs = before ? passage(host, before, before, access) : PASSAGE_BLOCKED;
    view_clear(view);
    view->type = type;
    if (ours == PASSAGE_BLOCKED || theirs == PASSAGE_BLOCKED)
        return access;
    host->inspect(host->context, before, view);
    view->use_count = theirs == PASSAGE_READ ? 2 : 1;
    if (view->opcode == FOLDRY_OP_LOAD) {
        view->opcode = FOLDRY_OP_AFTER;
        view->operands[0] = before;
    }
    return before;
}
