// A call of a function that has no meaning in terms, as it is being imported.
#pragma once

#include "llvm/import/callees.h"
#include "llvm/import/event.h"
#include "llvm/import/pure.h"

typedef struct {
    Importer *importer;
    Holders holders;         // none for a volatile access
    const Callee *callee;    // NULL for that too
    const Conduct *possible; // as both sides take it
    Fields *arguments;       // as the callee gets them
    TermId address;          // that is called, or NO_TERM
    // It is one or the other:
    Event event;
    const Evaluation *evaluation;
} CallSite;

static inline unsigned argument_count(const CallSite *call) {
    return call->holders.call ? LLVMGetNumArgOperands(call->holders.call) : 0;
}

static inline TermId call_outcome(const CallSite *call, const char *what, Type type,
                                  uint16_t flags) {
    return call->evaluation
               ? evaluation_outcome(call->importer, call->evaluation, what, type, flags)
               : event_outcome(&call->event, what, type, flags);
}

static inline TermId call_happens(const CallSite *call, const char *what) {
    return call_outcome(call, what, TYPE_BOOL, FLAG_NOUNDEF | FLAG_EVENT);
}

static inline bool call_is_marked(const CallSite *call, const char *attribute) {
    return held_attribute(&call->holders, FUNCTION_INDEX, attribute) != NULL;
}
