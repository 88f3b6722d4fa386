// Generates the rules for a family on a machine. The same input gives the same rules with any
// number of threads.
#pragma once

#include "synth/options.h"

SynthResult synth_run(const SynthOptions *options);
void synth_result_clear(SynthResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SynthResult, synth_result_clear)
