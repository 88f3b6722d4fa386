/* A filter of four signed taps, rounded and clamped. */
#include "kernel.h"

KERNEL(u8, u8, u8) {
#if defined NEON
    EACH (16) {
        uint8x16_t p = vld1q_u8(a + i), q = vld1q_u8(a + i + 1), r = vld1q_u8(a + i + 2),
                   s = vld1q_u8(a + i + 3), nine = vdupq_n_u8(9);
        uint16x8_t lo = vmlal_u8(vmull_u8(vget_low_u8(q), vget_low_u8(nine)), vget_low_u8(r),
                                 vget_low_u8(nine));
        uint16x8_t hi = vmlal_high_u8(vmull_high_u8(q, nine), r, nine);
        lo = vsubq_u16(lo, vaddl_u8(vget_low_u8(p), vget_low_u8(s)));
        hi = vsubq_u16(hi, vaddl_high_u8(p, s));
        vst1q_u8(d + i, vqrshrun_high_n_s16(vqrshrun_n_s16(vreinterpretq_s16_u16(lo), 4),
                                            vreinterpretq_s16_u16(hi), 4));
    }
#elif defined HVX
    EACH (128) {
        W sum = Q6_Wh_vmpa_WubRb(Q6_W_vcombine_VV(AT(a + i + 1), AT(a + i)), 0x09ff09ff);
        sum =
            Q6_Wh_vmpaacc_WhWubRb(sum, Q6_W_vcombine_VV(AT(a + i + 2), AT(a + i + 3)), 0x09ff09ff);
        AT(d + i) = Q6_Vub_vasr_VhVhR_rnd_sat(HI(sum), LO(sum), 4);
    }
#else
    EACH (1)
        d[i] = clamp((9 * (a[i + 1] + a[i + 2]) - a[i] - a[i + 3] + 8) >> 4, 0, 255);
#endif
}
