/* A filter of three taps. */
#include "kernel.h"

KERNEL(u8, u8, u8) {
#if defined NEON
    EACH (16)
        vst1q_u8(d + i,
                 vrhaddq_u8(vhaddq_u8(vld1q_u8(a + i), vld1q_u8(a + i + 2)), vld1q_u8(a + i + 1)));
#elif defined HVX
    EACH (128)
        AT(d + i) =
            Q6_Vub_vavg_VubVub_rnd(Q6_Vub_vavg_VubVub(AT(a + i), AT(a + i + 2)), AT(a + i + 1));
#else
    EACH (1)
        d[i] = (a[i] + 2 * a[i + 1] + a[i + 2] + 2) >> 2;
#endif
}
