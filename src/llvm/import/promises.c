#include "llvm/import/promises.h"

#include "llvm/import.h"
#include "llvm/import/basis.h"
#include "llvm/import/captures.h"
#include "llvm/import/limits.h"
#include "llvm/import/memory.h"

// ---- Deeds

static char *deed_phrase(Deeds deed) {
    static const char *const KINDS[] = {"through arguments", "inaccessible memory", "errno",
                                        "other memory",      "target_mem0",         "target_mem1"};
    static const char *const PHRASES[] = {"frees memory", "synchronizes", "recurses",
                                          "calls back",   "diverges",     "makes no progress",
                                          "unwinds",      "never returns"};
    const int bit = __builtin_ctz(deed);
    return deed & DEED_ACCESSES
               ? g_strdup_printf("%s %s", deed & DEED_READS ? "reads" : "writes", KINDS[bit / 2])
               : g_strdup(PHRASES[bit - __builtin_ctz(DEED_FREES)]);
}

TermId call_does(const CallSite *call, Deeds deed) {
    g_autofree char *phrase = deed_phrase(deed);
    return call->possible->deeds & deed ? call_happens(call, phrase) : truth(call->importer, false);
}

TermId call_returns_argument(const CallSite *call) {
    return call->possible->returned ? truth(call->importer, true)
                                    : call_happens(call, "returns its argument");
}

static void forbid(const CallSite *call, TermId happens, TermId where) {
    Importer *importer = call->importer;
    require(importer, negation(importer, when(importer, where, happens, truth(importer, false))));
}

// What is done through the arguments is told by their uses.
static void forbid_deeds(const CallSite *call, Deeds deeds, TermId where) {
    deeds &= call->possible->deeds & ~(DEED_RETURNS | deeds_in(MEMORY_ARGUMENT, MAY_ACCESS));
    for (; deeds; deeds &= deeds - 1)
        forbid(call, call_does(call, deeds & -deeds), where);
}

// The caller's own attributes forbid these only where the callee's act is of the caller's concern.
static void forbid_deeds_if(const CallSite *call, Deeds deeds, const char *circumstance) {
    if (deeds & call->possible->deeds)
        forbid_deeds(call, deeds, call_happens(call, circumstance));
}

static void forbid_uses(const CallSite *call, unsigned position, unsigned uses, TermId where) {
    static const char *const PHRASES[] = {"returns the nullness of",
                                          "returns the address of",
                                          "returns the right to read",
                                          "returns the right to write",
                                          "captures the nullness of",
                                          "captures the address of",
                                          "captures the right to read",
                                          "captures the right to write",
                                          "reads through",
                                          "writes through",
                                          "frees"};
    for (uses &= call->possible->uses[position]; uses; uses &= uses - 1) {
        g_autofree char *phrase =
            g_strdup_printf("%s argument %u", PHRASES[__builtin_ctz(uses)], position + 1);
        forbid(call, call_happens(call, phrase), where);
    }
}

static void require_conduct(const CallSite *call, const Conduct *conduct, TermId where) {
    Importer *importer = call->importer;
    forbid_deeds(call, ~conduct->deeds, where);
    for (unsigned i = 0; i < argument_count(call); i++)
        forbid_uses(call, i, ~(unsigned)conduct->uses[i], where);
    if (!(conduct->deeds & DEED_RETURNS))
        forbid(call,
               negation(importer, either_of(importer, call_does(call, DEED_HANGS),
                                            call_does(call, DEED_UNWINDS))),
               where);
    if (conduct->returned && conduct->returned != call->callee->may_return)
        refuse(importer, "calls of %s that return different arguments", call->callee->name);
    else if (conduct->returned)
        forbid(call, negation(importer, call_returns_argument(call)), where);
}

// Memory is modelled by what all calls of the callee have in common.
static void doubt_stricter(const CallSite *call, const Conduct *own) {
    bool is_stricter =
        call->possible->deeds & ~own->deeds & (DEED_ACCESSES | DEED_FREES | DEED_SYNCHRONIZES);
    for (unsigned i = 0; i < argument_count(call); i++)
        is_stricter |= (call->possible->uses[i] & ~own->uses[i]) != 0;
    if (is_stricter)
        doubt(call->importer,
              "the two differ unless attributes that only some calls of %s have allow it, and "
              "that is not modelled",
              call->callee->name);
}

// A call through a pointer keeps the promises of the function that it reaches.
static void require_conduct_by_address(const CallSite *call) {
    Importer *importer = call->importer;
    for (guint i = 0; i < call->callee->named->len; i++) {
        LLVMValueRef named = call->callee->named->pdata[i];
        LLVMValueRef known =
            LLVMGetNamedFunction(importer->interface->source_module, function_name(named));
        if (!known || !functions_have_same_type(known, named))
            continue;
        const Holders holders = holders_of(importer, SIDE_SOURCE, NULL, known);
        const Conduct conduct = conduct_of(importer, &holders, call->holders.call);
        require_conduct(
            call, &conduct,
            graph_binary(importer->graph, OP_EQ, call->address, function_address(importer, known)));
    }
}

// ---- The caller's promises

static void require_memory_of_arguments(const CallSite *call, Deeds allowed, unsigned access) {
    Importer *importer = call->importer;
    for (unsigned i = 0; i < argument_count(call); i++) {
        if (!(call->possible->uses[i] & uses_for(access)))
            continue;
        const Permission permission =
            permission_at(importer, LLVMGetOperand(call->holders.call, i), access);
        if (permission == PERMISSION_GRANTED)
            continue;
        // A constant may always be read.
        g_autofree char *circumstance = g_strdup_printf(
            "gets as argument %u what the caller may not touch%s", i + 1,
            permission == PERMISSION_DENIED               ? ""
            : allowed & deeds_in(MEMORY_ARGUMENT, access) ? " unless it is an argument"
            : allowed & deeds_in(MEMORY_OTHER, access)    ? " unless it is other memory"
                                                          : " unless it is local");
        forbid_uses(call, i, uses_for(access),
                    permission == PERMISSION_DENIED && access == MAY_WRITE
                        ? truth(importer, true)
                        : call_happens(call, circumstance));
        if (importer->side == SIDE_SOURCE || permission == PERMISSION_UNSURE)
            doubt_attribute(importer, "memory");
    }
}

static void require_callers_conduct(const CallSite *call) {
    Importer *importer = call->importer;
    const Deeds stated = deeds_stated(importer->function);
    const Deeds allowed =
        importer->side == SIDE_SOURCE
            ? deeds_implied(stated, attribute_at(importer->function, FUNCTION_INDEX, "convergent"))
            : stated;
    const Deeds other = deeds_in(MEMORY_OTHER, MAY_ACCESS);
    // A callee that makes no progress does not count against its caller.
    forbid_deeds(call, ~(allowed | other | DEED_FREES | DEED_STALLS), truth(importer, true));
    forbid_deeds_if(call, ~allowed & (other | DEED_FREES), "reaches memory older than its caller");
    forbid_deeds_if(call, deeds_in(MEMORY_OTHER, ~allowed & deeds_in(MEMORY_ARGUMENT, MAY_ACCESS)),
                    "has kept an argument of its caller");
    require_memory_of_arguments(call, allowed, MAY_READ);
    require_memory_of_arguments(call, allowed, MAY_WRITE);
    if (importer->side == SIDE_TARGET)
        return;
    if (call->possible->deeds & ~allowed & (other | deeds_in(MEMORY_ERRNO, MAY_ACCESS)))
        doubt_attribute(importer, "memory");
    if (call->possible->deeds & ~stated & DEED_FREES)
        doubt_attribute(importer, "nofree");
    Function *target = importer->interface->functions[SIDE_TARGET];
    // LLVM takes a function that has to make progress, and writes nothing, to return.
    if (target && !(stated & DEED_STALLS) && !(deeds_stated(target) & DEED_WRITES) &&
        call->possible->deeds & stated & ~deeds_stated(target) & DEED_HANGS)
        doubt_attribute(importer, "mustprogress");
}

static void require_uses_of_parameter(const CallSite *call, unsigned position) {
    Importer *importer = call->importer;
    const unsigned forbidden =
        ~(unsigned)uses_stated(importer->function, position + 1) & (USE_READS | USE_WRITES);
    for (unsigned i = 0; forbidden && i < argument_count(call); i++) {
        if (!(call->possible->uses[i] & forbidden))
            continue;
        g_autoptr(GPtrArray) origins = pointer_origins(LLVMGetOperand(call->holders.call, i));
        forbid_uses(call, i, forbidden,
                    is_based_on(importer, call->arguments[i].at[0], origins, position));
    }
    if (!forbidden || !provenance_is_captured(importer, LLVMGetParam(importer->function, position)))
        return;
    g_autofree char *circumstance = g_strdup_printf("has kept parameter %u", position + 1);
    const Deeds deeds = deeds_in(MEMORY_OTHER, forbidden / USE_READS) & call->possible->deeds;
    forbid_deeds_if(call, deeds, circumstance);
    if (deeds && importer->side == SIDE_TARGET)
        suppose(importer, negation(importer, call_happens(call, circumstance)),
                "the two differ only if a callee has kept a parameter");
}

// ---- Promises that have no meaning here

// With no call, the promise is about the function itself, a parameter or the result.
static void require_kept(Importer *importer, const CallSite *call, const Promise *promise) {
    const guint known = g_hash_table_size(importer->interface->inputs);
    g_autofree char *key = g_strdup_printf("breaks %s(%" G_GUINT64_FORMAT ") %d", promise->name,
                                           promise->value, (int)promise->index);
    const TermId is_kept = negation(
        importer, call ? call_happens(call, key)
                       : shared_input(importer, key, key, TYPE_BOOL, FLAG_NOUNDEF | FLAG_EVENT));
    require(importer, is_kept);
    if (importer->side == SIDE_SOURCE && promise->licenses)
        doubt_attribute(importer, promise->name);
    if (importer->side == SIDE_TARGET && g_hash_table_size(importer->interface->inputs) > known)
        suppose(importer, is_kept,
                "the two differ only if an attribute that the target adds is false, and that is "
                "not modelled");
}

void require_promise(Importer *importer, const Promise *promise) {
    require_kept(importer, NULL, promise);
}

static void require_other_promises(const CallSite *call) {
    const Holders *holders = &call->holders;
    const LLVMValueRef each[] = {holders->call, holders->callee, holders->library,
                                 holders->definition};
    g_autoptr(GArray) promises = g_array_new(FALSE, FALSE, sizeof(Promise));
    for (LLVMAttributeIndex index = FUNCTION_INDEX; index != argument_count(call) + 1; index++)
        for (size_t i = 0; i < G_N_ELEMENTS(each); i++)
            if (each[i])
                list_promises(each[i], index, promises);
    for (uint32_t flag = 1; flag <= LLVMFastMathAll; flag <<= 1)
        if (fast_math_of(holders->call) & flag)
            g_array_append_vals(promises, &(Promise){"fast-math", flag, FUNCTION_INDEX, true}, 1);
    g_autofree char *tag = tag_key(tag_of(holders->call));
    if (*tag)
        g_array_append_vals(promises,
                            &(Promise){"!tbaa", g_quark_from_string(tag), FUNCTION_INDEX, true}, 1);
    for (guint i = 0; i < promises->len; i++) {
        Promise promise = g_array_index(promises, Promise, i);
        // heap.c knows what else a fresh result allows.
        promise.licenses &= promise.index != LLVMAttributeReturnIndex;
        require_kept(call->importer, call, &promise);
    }
}

void require_promises(const CallSite *call) {
    Importer *importer = call->importer;
    require_callers_conduct(call);
    if (!call->holders.call)
        return;
    const Conduct own = conduct_of(importer, &call->holders, call->holders.call);
    require_conduct(call, &own, truth(importer, true));
    if (importer->side == SIDE_SOURCE)
        doubt_stricter(call, &own);
    if (importer->side == SIDE_SOURCE && !call->holders.callee && call->address != NO_TERM)
        require_conduct_by_address(call);
    for (unsigned i = 0; i < LLVMCountParams(importer->function); i++)
        require_uses_of_parameter(call, i);
    require_other_promises(call);
}
