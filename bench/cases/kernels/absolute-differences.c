/* Sums the absolute differences of two rows. */
#include "kernel.h"

KERNEL(u32, u8, u8) {
#if defined NEON
    uint32x4_t s = {0}, t = {0};
    EACH (32) {
        s = vpadalq_u16(s, vpaddlq_u8(vabdq_u8(vld1q_u8(a + i), vld1q_u8(b + i))));
        t = vpadalq_u16(t, vpaddlq_u8(vabdq_u8(vld1q_u8(a + i + 16), vld1q_u8(b + i + 16))));
    }
    *d = vaddvq_u32(vaddq_u32(s, t));
#elif defined HVX
    V sum = Q6_V_vzero();
    EACH (128)
        sum = Q6_Vuw_vrmpyacc_VuwVubRub(sum, Q6_Vub_vabsdiff_VubVub(AT(a + i), AT(b + i)),
                                        0x01010101);
    *d = sum_words(sum);
#else
    u32 sum = 0;
    EACH (1)
        sum += __builtin_abs(a[i] - b[i]);
    *d = sum;
#endif
}
