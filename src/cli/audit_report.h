// The page of `audit --report`.
#pragma once

#include "cli/verdict.h"

// `module` is NULL for a family, whose outcomes have their texts.
Report *code_report_new(const Module *module, const GArray *outcomes);
// `outcomes` has one for each function of `before`.
Report *audit_report_new(const Module *before, const Module *after, const GArray *outcomes,
                         bool seeks_missed_folds);
