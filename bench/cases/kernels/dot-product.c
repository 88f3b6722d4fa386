/* The dot product of signed bytes. */
#include "kernel.h"

KERNEL(i32, i8, i8) {
#if defined NEON
    int32x4_t s = {0}, t = {0};
    EACH (16) {
        int8x16_t x = vld1q_s8(a + i), y = vld1q_s8(b + i);
        s = vpadalq_s16(s, vmull_s8(vget_low_s8(x), vget_low_s8(y)));
        t = vpadalq_s16(t, vmull_high_s8(x, y));
    }
    *d = vaddvq_s32(vaddq_s32(s, t));
#elif defined HVX
    V sum = Q6_V_vzero();
    EACH (128)
        sum = Q6_Vw_vrmpyacc_VwVbVb(sum, AT(a + i), AT(b + i));
    *d = sum_words(sum);
#else
    i32 sum = 0;
    EACH (1)
        sum += a[i] * b[i];
    *d = sum;
#endif
}
