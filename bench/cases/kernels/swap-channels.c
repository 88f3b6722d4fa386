/* Swaps the first and third channel of four-byte pixels. */
#include "kernel.h"

KERNEL(u8, u8, u8) {
#if defined NEON
    uint8x16_t order = {2, 1, 0, 3, 6, 5, 4, 7, 10, 9, 8, 11, 14, 13, 12, 15};
    EACH (16)
        for (int j = 0; j < 64; j += 16)
            vst1q_u8(d + 4 * i + j, vqtbl1q_u8(vld1q_u8(a + 4 * i + j), order));
#elif defined HVX
    EACH (32)
        AT(d + 4 * i) = Q6_V_vdelta_VV(AT(a + 4 * i), Q6_V_vsplat_R(0x00020002));
#else
    EACH (1) {
        d[4 * i] = a[4 * i + 2];
        d[4 * i + 1] = a[4 * i + 1];
        d[4 * i + 2] = a[4 * i];
        d[4 * i + 3] = a[4 * i + 3];
    }
#endif
}
