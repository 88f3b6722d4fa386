// What LLVM knows of triples and CPUs, and its C API does not tell.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

// Each returns a string for g_free.

// The data layout that LLVM's tools give a module of this triple; empty for an unknown one.
char *triple_layout(const char *triple);
// All that is on for that CPU after `features` and their implications, as "+a,+b". A name that LLVM
// does not know counts for nothing, as in llc. The triple is one of a Target's.
char *subtarget_features(const char *triple, const char *cpu, const char *features);

#ifdef __cplusplus
}
#endif
