/* Copies every fourth byte. */
#include "kernel.h"

KERNEL(u8, u8, u8) {
#if defined NEON
    EACH (16)
        vst1q_u8(d + i, vld4q_u8(a + 4 * i).val[3]);
#elif defined HVX
    EACH (128) {
        const u8 *p = a + 4 * i;
        AT(d + i) = Q6_Vb_vpacko_VhVh(Q6_Vh_vpacko_VwVw(AT(p + 384), AT(p + 256)),
                                      Q6_Vh_vpacko_VwVw(AT(p + 128), AT(p)));
    }
#else
    EACH (1)
        d[i] = a[4 * i + 3];
#endif
}
