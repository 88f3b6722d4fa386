/* Multiplies fixed-point samples, with rounding and saturation. */
#include "kernel.h"

KERNEL(i16, i16, i16) {
#if defined NEON
    EACH (8)
        vst1q_s16(d + i, vqrdmulhq_s16(vld1q_s16(a + i), vld1q_s16(b + i)));
#elif defined HVX
    EACH (64)
        AT(d + i) = Q6_Vh_vmpy_VhVh_s1_rnd_sat(AT(a + i), AT(b + i));
#else
    EACH (1)
        d[i] = clamp((a[i] * b[i] + 0x4000) >> 15, -32768, 32767);
#endif
}
