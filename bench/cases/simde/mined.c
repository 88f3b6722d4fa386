// The operations of SIMDe that rules are mined from.
#define OPERATIONS                                                                                 \
    BOTH(add_epi8, a, b)                                                                           \
    BOTH(add_epi16, a, b)                                                                          \
    BOTH(add_epi32, a, b)                                                                          \
    BOTH(add_epi64, a, b)                                                                          \
    BOTH(adds_epi8, a, b)                                                                          \
    BOTH(adds_epi16, a, b)                                                                         \
    BOTH(adds_epu8, a, b)                                                                          \
    BOTH(adds_epu16, a, b)                                                                         \
    BOTH(avg_epu8, a, b)                                                                           \
    BOTH(avg_epu16, a, b)                                                                          \
    BOTH(abs_epi8, a)                                                                              \
    BOTH(abs_epi16, a)                                                                             \
    BOTH(abs_epi32, a)                                                                             \
    BOTH(min_epi8, a, b)                                                                           \
    BOTH(min_epi16, a, b)                                                                          \
    BOTH(min_epi32, a, b)                                                                          \
    BOTH(min_epu8, a, b)                                                                           \
    BOTH(min_epu16, a, b)                                                                          \
    BOTH(min_epu32, a, b)                                                                          \
    BOTH(cmpeq_epi8, a, b)                                                                         \
    BOTH(cmpeq_epi16, a, b)                                                                        \
    BOTH(cmpeq_epi32, a, b)                                                                        \
    BOTH(cmpeq_epi64, a, b)                                                                        \
    SSE(cmplt_epi8, a, b)                                                                          \
    SSE(cmplt_epi16, a, b)                                                                         \
    SSE(cmplt_epi32, a, b)                                                                         \
    BOTH(hadd_epi16, a, b)                                                                         \
    BOTH(hadd_epi32, a, b)                                                                         \
    BOTH(hadds_epi16, a, b)                                                                        \
    BOTH(mullo_epi16, a, b)                                                                        \
    BOTH(mullo_epi32, a, b)                                                                        \
    BOTH(mulhi_epi16, a, b)                                                                        \
    BOTH(mulhi_epu16, a, b)                                                                        \
    BOTH(madd_epi16, a, b)                                                                         \
    BOTH(packs_epi16, a, b)                                                                        \
    BOTH(packs_epi32, a, b)                                                                        \
    BOTH(unpacklo_epi8, a, b)                                                                      \
    BOTH(unpacklo_epi16, a, b)                                                                     \
    BOTH(unpacklo_epi32, a, b)                                                                     \
    BOTH(unpacklo_epi64, a, b)                                                                     \
    BOTH(cvtepi8_epi16, half)                                                                      \
    BOTH(cvtepi8_epi32, half)                                                                      \
    BOTH(cvtepi8_epi64, half)                                                                      \
    BOTH(cvtepi16_epi32, half)                                                                     \
    BOTH(cvtepi16_epi64, half)                                                                     \
    BOTH(cvtepi32_epi64, half)                                                                     \
    BOTH(sll_epi16, a, half)                                                                       \
    BOTH(sll_epi32, a, half)                                                                       \
    BOTH(sll_epi64, a, half)                                                                       \
    BOTH(slli_epi16, a, 3)                                                                         \
    BOTH(slli_epi32, a, 3)                                                                         \
    BOTH(slli_epi64, a, 3)                                                                         \
    BOTH(sllv_epi32, a, b)                                                                         \
    BOTH(sllv_epi64, a, b)                                                                         \
    BOTH(sra_epi16, a, half)                                                                       \
    BOTH(sra_epi32, a, half)                                                                       \
    BOTH(srai_epi16, a, 5)                                                                         \
    BOTH(srai_epi32, a, 5)                                                                         \
    BOTH(srav_epi32, a, b)                                                                         \
    BOTH(blendv_epi8, a, b, c)                                                                     \
    BOTH(movemask_epi8, a)                                                                         \
    BOTH(shuffle_epi32, a, 0x1b)                                                                   \
    BOTH(shufflelo_epi16, a, 0x72)                                                                 \
    SSE(and_si128, a, b)                                                                           \
    SSE(or_si128, a, b)                                                                            \
    AVX(and_si256, a, b)                                                                           \
    AVX(or_si256, a, b)                                                                            \
    SSE(testz_si128, a, b)

#include "export.h"
