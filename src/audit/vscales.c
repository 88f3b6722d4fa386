#include "audit/vscales.h"

static void name_vscale(Proof *proof, uint32_t vscale) {
    if (proof->verdict == VERDICT_REFUTED)
        g_array_prepend_vals(proof->counterexample.shown_inputs,
                             &(ShownValue){g_strdup("vscale"), g_strdup_printf("%u", vscale), NULL},
                             1);
    else if (proof->verdict != VERDICT_PROVED && !proof->holds_within_bound)
        proof_set_reason(proof, g_strdup_printf("%s, with vscale %u", proof->reason, vscale));
}

// A proof is vacuous only if all are.
static uint32_t gravity_of(const Proof *proof) {
    static const uint32_t GRAVITIES[] = {
        [VERDICT_UNKNOWN] = 5, [VERDICT_UNSUPPORTED] = 6, [VERDICT_REFUTED] = 7};
    return proof->holds_within_bound          ? 4
           : proof->verdict != VERDICT_PROVED ? GRAVITIES[proof->verdict]
           : proof->is_vacuous                ? 0
                                              : 1U + (proof->reason != NULL) + proof->has_caveat;
}

static void note_cover(Proof *proof, const Vscales *vscales) {
    if (proof->verdict != VERDICT_PROVED || vscales->cover == VSCALES_ALL)
        return;
    proof_set_reason(proof, g_strdup_printf("%s%s%s for a vscale of up to %u",
                                            proof->reason ? proof->reason : "",
                                            proof->reason ? "; and " : "",
                                            vscales->cover == VSCALES_SOME ? "it holds" : "only",
                                            vscales->values[vscales->count - 1]));
    proof->has_caveat = true;
    if (vscales->cover == VSCALES_SOME)
        proof->verdict = VERDICT_UNKNOWN;
}

Proof prove_at_each_vscale(const Vscales *vscales, Deadline deadline, VscaleProver prover) {
    Proof kept = {.verdict = VERDICT_PROVED};
    for (uint32_t i = 0; i < MAX(vscales->count, 1); i++) {
        Proof proof = prover.prove(prover.context, vscales->values[i]);
        if (vscales->count > 0)
            name_vscale(&proof, vscales->values[i]);
        const bool stands = i == 0 || gravity_of(&proof) > gravity_of(&kept);
        proof_clear(stands ? &kept : &proof);
        kept = stands ? proof : kept;
        if (stands && prover.keep)
            prover.keep(prover.context);
        if (kept.verdict != VERDICT_PROVED && !kept.holds_within_bound &&
            (kept.verdict != VERDICT_UNKNOWN || deadline_passed(deadline)))
            break;
    }
    note_cover(&kept, vscales);
    return kept;
}
