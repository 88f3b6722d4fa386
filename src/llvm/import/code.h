// What the parts of a pair with machine code share. See llvm/import_code.h.
#pragma once

#include "llvm/import/memory.h"
#include "llvm/import/schedule.h"

struct CodeImport {
    Interface interface;
    Importer source;
    Importer code;
    CodeCase chosen;
    GArray *calls;      // of SourceCall, one for each MadeCall
    GArray *locals;     // of SourceLocal
    GArray *local_uses; // of LocalUse
    GArray *pointers;   // those from which an address may be computed
    TermId rounded;     // the last of those whose address is rounded at run time, or NO_TERM
    guint object_count; // of the source
    uint32_t read_count;
    Program permitted; // its predicated stores
    // In lockstep, and else NULL:
    CodeMatcher *matcher;
    Schedule *schedule;
};

static inline bool is_pointer(const Importer *importer, TermId value) {
    const Type type = graph_type(importer->graph, value);
    return type.kind == TYPE_POINTER && type.lanes == 0;
}

// The functions that take a `void *` are those of a World.

// ---- code_memory.c

// The address of a pointer that the code is given, in the form in which it is recognized again.
TermId offer_pointer(CodeImport *import, TermId pointer);
// Once the source is in: lists its locals, and the pointers that it loads.
void survey_memory(CodeImport *import);
TermId code_address_of(void *import, const char *symbol);
TermId code_access(void *import, const MachineAccess *access, TermId stored);
void code_move(void *import, const MachineMove *move);
void code_place(void *import, uint32_t index, TermId address);

// ---- code_calls.c

GArray *made_calls_new(void);
// Refuses the events that are no calls, which machine code does not mark.
void check_events(Importer *source);
// Once the source is in: an array of SourceCall.
GArray *list_source_calls(Importer *source);
void code_call(void *import, MachineCall *call);
