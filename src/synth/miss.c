#include "synth/miss.h"

static const struct {
    const char *name;
    const char *text;
} CAUSES[CAUSE_COUNT] = {
    [CAUSE_NO_TYPE] = {"no-type", "it exists at none of the types"},
    [CAUSE_BACK_END_FAILS] = {"back-end-fails", "the back end fails on it"},
    [CAUSE_FREE] = {"free", "it costs nothing as it is"},
    [CAUSE_NOT_FOUND] = {"not-found", "the search found no cheaper program"},
    [CAUSE_NO_GAIN] = {"no-gain", "the back end makes no cheaper code of the programs found"},
    [CAUSE_LIMIT] = {"limit", "a search or proof ran out of time or memory"},
    [CAUSE_UNPROVED] = {"unproved", "no rule for the cheaper program could be proved"},
    [CAUSE_HARMS] = {"harms", "its rule made other patterns dearer"},
    [CAUSE_MISCOMPILED] = {"miscompiled", "the back end's code for its rule is wrong"}};

const char *cause_name(Cause cause) {
    return CAUSES[cause].name;
}

const char *cause_text(Cause cause) {
    return CAUSES[cause].text;
}
