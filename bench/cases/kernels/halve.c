/* Averages each square of four pixels. */
#include "kernel.h"

KERNEL(u8, u8, u8) {
#if defined NEON
    EACH (16) {
        uint16x8_t lo = vpadalq_u8(vpaddlq_u8(vld1q_u8(a + 2 * i)), vld1q_u8(b + 2 * i));
        uint16x8_t hi = vpadalq_u8(vpaddlq_u8(vld1q_u8(a + 2 * i + 16)), vld1q_u8(b + 2 * i + 16));
        vst1q_u8(d + i, vrshrn_high_n_u16(vrshrn_n_u16(lo, 2), hi, 2));
    }
#elif defined HVX
    EACH (128) {
        V s[2];
        for (int j = 0; j < 2; j++)
            s[j] = Q6_Vh_vdmpyacc_VhVubRb(Q6_Vh_vdmpy_VubRb(AT(a + 2 * i + 128 * j), 0x01010101),
                                          AT(b + 2 * i + 128 * j), 0x01010101);
        AT(d + i) = Q6_Vb_vdeal_Vb(Q6_Vub_vasr_VhVhR_rnd_sat(s[1], s[0], 2));
    }
#else
    EACH (1)
        d[i] = (a[2 * i] + a[2 * i + 1] + b[2 * i] + b[2 * i + 1] + 2) >> 2;
#endif
}
