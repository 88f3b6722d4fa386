/* Rounds 16-bit sums to bytes. */
#include "kernel.h"

KERNEL(u8, i16, i16) {
#if defined NEON
    EACH (16)
        vst1q_u8(d + i,
                 vqrshrun_high_n_s16(vqrshrun_n_s16(vld1q_s16(a + i), 5), vld1q_s16(a + i + 8), 5));
#elif defined HVX
    EACH (128)
        AT(d + i) = Q6_Vb_vdeal_Vb(Q6_Vub_vasr_VhVhR_rnd_sat(AT(a + i + 64), AT(a + i), 5));
#else
    EACH (1)
        d[i] = clamp((a[i] + 16) >> 5, 0, 255);
#endif
}
