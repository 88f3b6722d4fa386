#include "llvm/import/exposure.h"

#include "llvm/import/captures.h"
#include "llvm/import/heap.h"
#include "llvm/import/promises.h"

static bool is_passed_for(const CallSite *call, LLVMValueRef origin, Uses uses) {
    for (unsigned i = 0; i < argument_count(call); i++) {
        g_autoptr(GPtrArray) origins = call->possible->uses[i] & uses
                                           ? pointer_origins(LLVMGetOperand(call->holders.call, i))
                                           : NULL;
        if (origins && g_ptr_array_find(origins, origin, NULL))
            return true;
    }
    return false;
}

typedef enum { FACT_SPARES, FACT_INITIALIZES } Knowledge;

// The target makes use of a fact only if the source does, or the same load would be another term.
static bool source_knows(const CallSite *call, Knowledge fact, TermId pointer) {
    Importer *importer = call->importer;
    GHashTable **facts = &importer->interface->calls.facts;
    if (!*facts)
        *facts = g_hash_table_new(NULL, NULL);
    gpointer key = GSIZE_TO_POINTER(((size_t)call->event.first << 1 | fact) << 32 |
                                    locate(importer, pointer).root);
    if (importer->side == SIDE_SOURCE)
        g_hash_table_add(*facts, key);
    return g_hash_table_contains(*facts, key);
}

static void spare(const CallSite *call, Reach *reach, LLVMValueRef origin) {
    const Fields *value = g_hash_table_lookup(call->importer->values, origin);
    if (value && !is_passed_for(call, origin, USE_WRITES) &&
        source_knows(call, FACT_SPARES, value->at[0]))
        g_ptr_array_add(reach->spared, origin);
}

// Memory that nobody else has a pointer to, or may touch, is reached only through the arguments.
static void spare_private_memory(const CallSite *call, Reach *reach) {
    Importer *importer = call->importer;
    const Interface *interface = importer->interface;
    for (guint i = 0; i < interface->locals->len; i++) {
        const Local *local = interface->locals->pdata[i];
        if (local->has_escaped[importer->side] == interface->paths.never &&
            g_ptr_array_find(importer->borrowed, local, NULL))
            spare(call, reach, local->allocas[importer->side]);
    }
    for (unsigned i = 0; i < LLVMCountParams(importer->function); i++)
        if (attribute_at(importer->function, i + 1, "noalias") &&
            !provenance_is_captured(importer, LLVMGetParam(importer->function, i)))
            spare(call, reach, LLVMGetParam(importer->function, i));
    for (guint i = 0; i < importer->blocks->len; i++)
        if (importer->blocks->pdata[i] != call->holders.call &&
            !provenance_is_captured(importer, importer->blocks->pdata[i]))
            spare(call, reach, importer->blocks->pdata[i]);
}

// A callee is shown what it may only write, and is taken to keep all of a pointer or nothing.
static void doubt_coarse_reach(const CallSite *call) {
    Importer *importer = call->importer;
    const Deeds deeds = call->possible->deeds;
    if ((deeds & deeds_in(MEMORY_OTHER, MAY_ACCESS)) == deeds_in(MEMORY_OTHER, MAY_WRITE))
        doubt_attribute(importer, "memory");
    for (unsigned i = 0; i < argument_count(call); i++) {
        const Uses uses = call->possible->uses[i];
        const unsigned kept = uses >> CAPTURE_ELSEWHERE & CAPTURE_ALL;
        const bool may_be_local = importer->interface->locals->len > 0 && uses != 0;
        if (!(uses & USE_READS) && (uses & USE_WRITES || may_be_local))
            doubt_attribute(importer, uses & USE_WRITES ? "writeonly" : "readnone");
        if (may_be_local && uses & USE_CAPTURES && kept != CAPTURE_ALL)
            doubt_attribute(importer, "captures");
    }
}

static Reach *reach_of(const CallSite *call, const Fields *result) {
    Importer *importer = call->importer;
    const Deeds deeds = call->possible->deeds;
    Reach *reach = reach_new(importer);
    reach->changes_all = deeds & deeds_in(MEMORY_OTHER, MAY_WRITE);
    reach->changes_errno = deeds & deeds_in(MEMORY_ERRNO, MAY_WRITE);
    reach->sees_all =
        deeds & (deeds_in(MEMORY_OTHER, MAY_ACCESS) | deeds_in(MEMORY_ERRNO, MAY_ACCESS));
    reach->unwinds = call_does(call, DEED_UNWINDS);
    if (deeds & deeds_in(MEMORY_INACCESSIBLE, MAY_WRITE))
        reach->freeing.rule = FREES_MOSTLY_THEM;
    bool is_exact = true;
    for (unsigned i = 0; i < argument_count(call) && !reach->changes_all; i++)
        if (call->possible->uses[i] & (reach->sees_all ? USE_WRITES : USE_READS | USE_WRITES))
            is_exact &= reach_add(importer, reach, call->arguments[i].at[0],
                                  LLVMGetOperand(call->holders.call, i), true,
                                  call->possible->uses[i] & USE_WRITES);
    // The callee has filled the object that it hands out.
    if (!reach->changes_all && is_fresh_result(importer, call->holders.call))
        is_exact &= reach_add(importer, reach, result->at[0], call->holders.call, false, true);
    if (!is_exact) {
        reach->sees_all = reach->changes_all = true;
        doubt_attribute(importer, "memory");
    }
    spare_private_memory(call, reach);
    doubt_coarse_reach(call);
    return reach;
}

// Whether neither the callee, by another way, nor a handler can see what the argument points to.
static bool is_seen_only_through(const CallSite *call, unsigned position) {
    const Importer *importer = call->importer;
    LLVMValueRef origin = origin_of(LLVMGetOperand(call->holders.call, position));
    const Local *local = local_of(importer, origin);
    bool is_so =
        (local && local->has_escaped[importer->side] == importer->interface->paths.never) ||
        !(call->possible->deeds &
          (DEED_UNWINDS | deeds_in(MEMORY_OTHER, MAY_READ) | deeds_in(MEMORY_ERRNO, MAY_READ)));
    for (unsigned i = 0; i < argument_count(call); i++)
        is_so &=
            i == position || !(call->possible->uses[i] & USE_READS) ||
            are_other_objects(importer, origin, origin_of(LLVMGetOperand(call->holders.call, i)));
    return is_so && call->possible->uses[position] & USE_WRITES;
}

// What the callee initializes may as well be poison before it.
static void forget_initialized(const CallSite *call, unsigned position) {
    Importer *importer = call->importer;
    const Holders *declared = &call->callee->declared;
    LLVMValueRef holder = declared->definition ? declared->definition : declared->callee;
    const TermId pointer = call->arguments[position].at[0];
    if (!holder || !attribute_at(holder, position + 1, "initializes") ||
        !is_seen_only_through(call, position) || anchored(importer, pointer) == NO_TERM ||
        !source_knows(call, FACT_INITIALIZES, pointer))
        return;
    g_autoptr(GArray) ranges = initialized_ranges(holder, position + 1);
    for (guint i = 0; i < ranges->len; i++) {
        const ByteRange range = g_array_index(ranges, ByteRange, i);
        Location at = locate(importer, pointer);
        at.offset += (uint64_t)range.start;
        log_fill(importer, at, LLVMGetOperand(call->holders.call, position),
                 graph_const(importer->graph, address_type(importer),
                             (uint64_t)range.end - (uint64_t)range.start),
                 graph_leaf(importer->graph, OP_POISON, type_vector(1, CHAR_BIT), 0));
    }
}

void expose_memory(const CallSite *call, const Fields *result) {
    Importer *importer = call->importer;
    const Deeds deeds = call->possible->deeds;
    Reach *reach = importer->interface->is_concrete ? NULL : reach_of(call, result);
    if (reach)
        begin_freeing(call, reach);
    for (unsigned i = 0; reach && i < argument_count(call); i++)
        forget_initialized(call, i);
    const guint first = importer->log->len;
    // Another thread may free what it is told of.
    event_exposes_memory(
        &call->event, deeds & DEED_FREES ||
                          (deeds & DEED_SYNCHRONIZES && deeds & deeds_in(MEMORY_OTHER, MAY_WRITE)));
    for (guint i = first; reach && i < importer->log->len; i++) {
        g_array_index(importer->log, Entry, i).reach = reach;
        g_array_index(importer->log, Entry, i).freeing =
            reach->changes_all ? NULL : &reach->freeing;
    }
}
