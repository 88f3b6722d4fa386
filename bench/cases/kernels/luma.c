/* Weighs three channels of four-byte pixels. */
#include "kernel.h"

KERNEL(u8, u8, u8) {
#if defined NEON
    EACH (16) {
        uint8x16x4_t p = vld4q_u8(a + 4 * i);
        uint16x8_t lo = vdupq_n_u16(0x1080), hi = lo;
        for (int c = 0; c < 3; c++) {
            uint8x16_t w = vdupq_n_u8((u8[]){25, 129, 66}[c]);
            lo = vmlal_u8(lo, vget_low_u8(p.val[c]), vget_low_u8(w));
            hi = vmlal_high_u8(hi, p.val[c], w);
        }
        vst1q_u8(d + i, vuzp2q_u8(vreinterpretq_u8_u16(lo), vreinterpretq_u8_u16(hi)));
    }
#elif defined HVX
    EACH (128) {
        V y[4];
        for (int j = 0; j < 4; j++)
            y[j] = Q6_Vuw_vrmpyacc_VuwVubRub(Q6_V_vsplat_R(0x1080), AT(a + 4 * i + 128 * j),
                                             0x00428119);
        AT(d + i) = Q6_Vb_vpacko_VhVh(Q6_Vh_vpacke_VwVw(y[3], y[2]), Q6_Vh_vpacke_VwVw(y[1], y[0]));
    }
#else
    EACH (1)
        d[i] = (25 * a[4 * i] + 129 * a[4 * i + 1] + 66 * a[4 * i + 2] + 0x1080) >> 8;
#endif
}
