/* A kernel reads up to 8n bytes of a and of b, and writes up to 8n of d. k lies in [1, 255].
   With BY_HAND it is written in intrinsics instead, for an n that is a multiple of 512. */
#include <stdint.h>
typedef uint8_t u8;
typedef int8_t i8;
typedef uint16_t u16;
typedef int16_t i16;
typedef uint32_t u32;
typedef int32_t i32;

#define KERNEL(D, A, B)                                                                            \
    void kernel(D *restrict d, const A *restrict a, const B *restrict b, int k, int n)
#define EACH(step) for (int i = 0; i < n; i += step)

static inline i32 clamp(i32 x, i32 least, i32 most) {
    return x < least ? least : x > most ? most : x;
}

#if defined BY_HAND && defined __aarch64__
#define NEON
#include <arm_neon.h>
#elif defined BY_HAND
#define HVX
#include <hexagon_types.h>
#include <hvx_hexagon_protos.h>
typedef long Unaligned __attribute__((vector_size(128), aligned(1)));
#define AT(p) (*(Unaligned *)(p))
#define LO Q6_V_lo_W
#define HI Q6_V_hi_W
typedef HVX_Vector V;
typedef HVX_VectorPair W;
static inline i32 sum_words(V v) {
    for (int bytes = 64; bytes >= 4; bytes /= 2)
        v = Q6_Vw_vadd_VwVw(v, Q6_V_vror_VR(v, bytes));
    return Q6_R_vextract_VR(v, 0);
}
#endif
