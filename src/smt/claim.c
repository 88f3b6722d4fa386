#include "smt/claim.h"

uint32_t claim_observation_count(const Claim *claim) {
    return claim->pair ? claim->pair->observations->len : 1;
}

Observation claim_observation(const Claim *claim, uint32_t index) {
    return claim->pair ? g_array_index(claim->pair->observations, Observation, index)
                       : (Observation){NULL, {claim->source.result, claim->target.result}};
}

void counterexample_clear(Counterexample *found) {
    g_clear_pointer(&found->inputs, g_array_unref);
    g_clear_pointer(&found->label, g_free);
    g_clear_pointer(&found->source, g_free);
    g_clear_pointer(&found->target, g_free);
    g_clear_pointer(&found->shown_inputs, g_array_unref);
    g_clear_pointer(&found->shown[SIDE_SOURCE], g_array_unref);
    g_clear_pointer(&found->shown[SIDE_TARGET], g_array_unref);
}
