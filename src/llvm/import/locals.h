// Allocas. One that is only loaded and stored is a region. One whose address is used for more is an
// object like any other, but that nobody else can reach it until its address is passed on.
#pragma once

#include "llvm/import/memory.h"
#include "llvm/import/outline.h"

void local_free(Local *local);
// Before either side is imported.
void pair_locals(Interface *interface);

// A region for this side alone, which is made by that call.
TermId import_region(Importer *importer, LLVMValueRef call, uint64_t size, uint64_t alignment);

// Before an instruction: notes the addresses that it passes on.
void note_escapes(Importer *importer, LLVMValueRef instruction);
// Notes which locals the event can reach, and holds the target to those.
void locals_meet_event(Importer *importer, uint32_t number, Path is_made, bool is_loop);
// Where that event, or with 0 the caller, cannot reach it.
Path local_is_hidden(const Importer *importer, const Local *local, uint32_t number);

// An array of Path: where each that is made outside the loop is dead now.
GArray *locals_dead(const Importer *importer, const Outline *outline, FlowNode header);
// Whether, here, those are dead that were so then.
bool locals_are_as_before(const Importer *importer, const Outline *outline, FlowNode header,
                          const GArray *dead);
// The allocas that have been passed on so far, and making them so here. NULL stands for all.
GHashTable *locals_escaped(const Importer *importer);
void locals_escape(Importer *importer, GHashTable *allocas);
