#include "audit/code.h"

#include "llvm/reduce.h"

Code *code_new(const Machine *machine, const char *assembly) {
    Listing *listing = listing_parse(machine->target, assembly);
    const Code code = {*machine, listing, subtargets_new(listing)};
    return g_memdup2(&code, sizeof code);
}

void code_free(Code *code) {
    subtargets_free(code->subtargets);
    listing_free(code->listing);
    g_free(code);
}

char *code_excerpt(const Code *code, const char *function) {
    uint32_t start = 0;
    return listing_find_function(code->listing, function, &start)
               ? listing_excerpt(code->listing, start)
               : NULL;
}

void code_verdict_clear(CodeVerdict *verdict) {
    proof_clear(&verdict->proof);
    g_clear_pointer(&verdict->replay_note, g_free);
}

GMutexLocker *code_lock_modules(void) {
    static GMutex mutex;
    return g_mutex_locker_new(&mutex);
}

char *code_source_text(Function *function) {
    g_autoptr(GMutexLocker) locker = code_lock_modules();
    return g_string_free(function_plain_module(function), FALSE);
}
