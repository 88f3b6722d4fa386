/* Mixes two rows of bytes by a weight. */
#include "kernel.h"

KERNEL(u8, u8, u8) {
    u8 wa = k, wb = 255 - wa;
#if defined NEON
    EACH (16) {
        uint8x16_t x = vld1q_u8(a + i), y = vld1q_u8(b + i), p = vdupq_n_u8(wa), q = vdupq_n_u8(wb);
        uint16x8_t lo =
            vmlal_u8(vmull_u8(vget_low_u8(x), vget_low_u8(p)), vget_low_u8(y), vget_low_u8(q));
        vst1q_u8(d + i, vrshrn_high_n_u16(vrshrn_n_u16(lo, 8),
                                          vmlal_high_u8(vmull_high_u8(x, p), y, q), 8));
    }
#elif defined HVX
    EACH (128) {
        W sum = Q6_Wuh_vmpyacc_WuhVubRub(Q6_Wuh_vmpy_VubRub(AT(a + i), wa * 0x01010101u), AT(b + i),
                                         wb * 0x01010101u);
        AT(d + i) = Q6_Vub_vround_VuhVuh_sat(HI(sum), LO(sum));
    }
#else
    EACH (1)
        d[i] = (a[i] * wa + b[i] * wb + 128) >> 8;
#endif
}
