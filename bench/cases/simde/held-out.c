// The operations of SIMDe that no rule is mined from.
#define OPERATIONS                                                                                 \
    BOTH(sub_epi8, a, b)                                                                           \
    BOTH(sub_epi16, a, b)                                                                          \
    BOTH(sub_epi32, a, b)                                                                          \
    BOTH(sub_epi64, a, b)                                                                          \
    BOTH(subs_epi8, a, b)                                                                          \
    BOTH(subs_epi16, a, b)                                                                         \
    BOTH(subs_epu8, a, b)                                                                          \
    BOTH(subs_epu16, a, b)                                                                         \
    BOTH(sign_epi8, a, b)                                                                          \
    BOTH(sign_epi16, a, b)                                                                         \
    BOTH(sign_epi32, a, b)                                                                         \
    BOTH(max_epi8, a, b)                                                                           \
    BOTH(max_epi16, a, b)                                                                          \
    BOTH(max_epi32, a, b)                                                                          \
    BOTH(max_epu8, a, b)                                                                           \
    BOTH(max_epu16, a, b)                                                                          \
    BOTH(max_epu32, a, b)                                                                          \
    BOTH(cmpgt_epi8, a, b)                                                                         \
    BOTH(cmpgt_epi16, a, b)                                                                        \
    BOTH(cmpgt_epi32, a, b)                                                                        \
    BOTH(cmpgt_epi64, a, b)                                                                        \
    BOTH(hsub_epi16, a, b)                                                                         \
    BOTH(hsub_epi32, a, b)                                                                         \
    BOTH(hsubs_epi16, a, b)                                                                        \
    BOTH(mul_epi32, a, b)                                                                          \
    BOTH(mul_epu32, a, b)                                                                          \
    BOTH(mulhrs_epi16, a, b)                                                                       \
    BOTH(maddubs_epi16, a, b)                                                                      \
    BOTH(sad_epu8, a, b)                                                                           \
    BOTH(mpsadbw_epu8, a, b, 5)                                                                    \
    SSE(minpos_epu16, a)                                                                           \
    BOTH(packus_epi16, a, b)                                                                       \
    BOTH(packus_epi32, a, b)                                                                       \
    BOTH(unpackhi_epi8, a, b)                                                                      \
    BOTH(unpackhi_epi16, a, b)                                                                     \
    BOTH(unpackhi_epi32, a, b)                                                                     \
    BOTH(unpackhi_epi64, a, b)                                                                     \
    BOTH(cvtepu8_epi16, half)                                                                      \
    BOTH(cvtepu8_epi32, half)                                                                      \
    BOTH(cvtepu8_epi64, half)                                                                      \
    BOTH(cvtepu16_epi32, half)                                                                     \
    BOTH(cvtepu16_epi64, half)                                                                     \
    BOTH(cvtepu32_epi64, half)                                                                     \
    BOTH(srl_epi16, a, half)                                                                       \
    BOTH(srl_epi32, a, half)                                                                       \
    BOTH(srl_epi64, a, half)                                                                       \
    BOTH(srli_epi16, a, 3)                                                                         \
    BOTH(srli_epi32, a, 3)                                                                         \
    BOTH(srli_epi64, a, 3)                                                                         \
    BOTH(srlv_epi32, a, b)                                                                         \
    BOTH(srlv_epi64, a, b)                                                                         \
    BOTH(blend_epi16, a, b, 9)                                                                     \
    BOTH(blend_epi32, a, b, 9)                                                                     \
    BOTH(alignr_epi8, a, b, 5)                                                                     \
    BOTH(shuffle_epi8, a, b)                                                                       \
    BOTH(shufflehi_epi16, a, 0x72)                                                                 \
    BOTH(broadcastb_epi8, half)                                                                    \
    BOTH(broadcastw_epi16, half)                                                                   \
    BOTH(broadcastd_epi32, half)                                                                   \
    BOTH(broadcastq_epi64, half)                                                                   \
    BOTH(insert_epi8, a, n, 2)                                                                     \
    BOTH(insert_epi16, a, n, 2)                                                                    \
    BOTH(insert_epi32, a, n, 2)                                                                    \
    BOTH(extract_epi8, a, 3)                                                                       \
    BOTH(extract_epi16, a, 3)                                                                      \
    BOTH(extract_epi32, a, 3)                                                                      \
    AVX(permute4x64_epi64, a, 0x72)                                                                \
    AVX(permutevar8x32_epi32, a, b)                                                                \
    SSE(andnot_si128, a, b)                                                                        \
    SSE(xor_si128, a, b)                                                                           \
    AVX(andnot_si256, a, b)                                                                        \
    AVX(xor_si256, a, b)                                                                           \
    SSE(testc_si128, a, b)                                                                         \
    SSE(testnzc_si128, a, b)

#include "export.h"
