// The two halves of `audit`: of LLVM's passes, and of its back ends.
#pragma once

#include "cli/verdict.h"
#include "synth/synth.h"

typedef struct {
    char *passes;
    char *opt;
    char *after;
    gboolean codegen;
    char *llc;
    char *assembly;
    char *family;
    char *types;
} AuditRequest;

// The family of a request, and the rules against which a compiler's folds are counted as missed.
typedef struct {
    Family *family;
    TypeList types;
    ChosenTables tables;
} AuditedFamily;

// The machine gets the features that the types imply.
bool audited_family_open(AuditedFamily *audited, const AuditRequest *request,
                         const Options *options, Machine *machine, GError **error);
void audited_family_clear(AuditedFamily *audited);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(AuditedFamily, audited_family_clear)

ExitStatus audit_passes(const Options *options, const AuditRequest *request, GError **error);
ExitStatus audit_codegen(const Options *options, const AuditRequest *request, GError **error);
