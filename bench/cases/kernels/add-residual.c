/* Adds signed 16-bit residuals to a row of bytes. */
#include "kernel.h"

KERNEL(u8, u8, i16) {
#if defined NEON
    EACH (16) {
        uint8x16_t x = vld1q_u8(a + i);
        int16x8_t lo = vuqaddq_s16(vld1q_s16(b + i), vmovl_u8(vget_low_u8(x)));
        vst1q_u8(d + i, vqmovun_high_s16(vqmovun_s16(lo),
                                         vuqaddq_s16(vld1q_s16(b + i + 8), vmovl_high_u8(x))));
    }
#elif defined HVX
    EACH (128) {
        W x = Q6_Wuh_vunpack_Vub(AT(a + i));
        AT(d + i) = Q6_Vub_vpack_VhVh_sat(Q6_Vh_vadd_VhVh_sat(HI(x), AT(b + i + 64)),
                                          Q6_Vh_vadd_VhVh_sat(LO(x), AT(b + i)));
    }
#else
    EACH (1)
        d[i] = clamp(a[i] + b[i], 0, 255);
#endif
}
