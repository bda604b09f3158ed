/* Finds the bytes that matter to CSV, 64 at a time, once for each instruction set. */
#pragma once

#include "scan.h"

/* Bit i stands for byte i. */
typedef struct {
    uint64_t separators, quotes, line_ends;
} Masks;

typedef Masks Classifier(const uint8_t *bytes, Dialect dialect);

static inline size_t count_bits(uint64_t mask) { return (size_t)__builtin_popcountll(mask); }

/* One bit for each of eight bytes that equals `byte`. */
static inline uint64_t match_word(uint64_t word, uint8_t byte) {
    const uint64_t low = EACH_BYTE(0x7f);
    word ^= EACH_BYTE(byte);
    return (~(((word & low) + low) | word | low) >> 7) * 0x0102040810204080 >> 56;
}

ALWAYS_INLINE Masks classify_portable(const uint8_t *bytes, Dialect dialect) {
    Masks masks = {0};
    for (int at = 0; at < 64; at += 8) {
        uint64_t word = get_le64(bytes + at);
        masks.separators |=
            (match_word(word, dialect.separator) | match_word(word, dialect.other_separator)) << at;
        masks.quotes |= match_word(word, dialect.quote) << at;
        masks.line_ends |= match_word(word, dialect.line_end) << at;
    }
    return masks;
}

#if defined(__x86_64__)
#include <immintrin.h>
#define BASE_VECTOR_NAME "sse2"
#define TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))

ALWAYS_INLINE Masks classify_base(const uint8_t *bytes, Dialect dialect) {
    Masks masks = {0};
#pragma GCC unroll 4
    for (int at = 0; at < 64; at += 16) {
        __m128i lane = _mm_loadu_si128((const void *)(bytes + at));
#define MATCH(byte) (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(lane, _mm_set1_epi8((char)(byte))))
        masks.separators |= (MATCH(dialect.separator) | MATCH(dialect.other_separator)) << at;
        masks.quotes |= MATCH(dialect.quote) << at;
        masks.line_ends |= MATCH(dialect.line_end) << at;
#undef MATCH
    }
    return masks;
}

TARGET_AVX2 ALWAYS_INLINE Masks classify_avx2(const uint8_t *bytes, Dialect dialect) {
    Masks masks = {0};
#pragma GCC unroll 4
    for (int at = 0; at < 64; at += 32) {
        __m256i lane = _mm256_loadu_si256((const void *)(bytes + at));
#define MATCH(byte) _mm256_cmpeq_epi8(lane, _mm256_set1_epi8((char)(byte)))
#define BITS(matches) ((uint64_t)(uint32_t)_mm256_movemask_epi8(matches) << at)
        masks.separators |= BITS(MATCH(dialect.separator) | MATCH(dialect.other_separator));
        masks.quotes |= BITS(MATCH(dialect.quote));
        masks.line_ends |= BITS(MATCH(dialect.line_end));
#undef MATCH
#undef BITS
    }
    return masks;
}

#elif defined(__aarch64__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#include <arm_neon.h>
#define BASE_VECTOR_NAME "neon"

/* NEON cannot gather a bit from each lane, so each lane keeps its own bit and they are added. */
ALWAYS_INLINE uint64_t match_lanes(const uint8_t *bytes, uint8_t byte) {
    const uint8x16_t weights = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201));
    uint8x16_t lanes[4];
    for (int i = 0; i < 4; i++)
        lanes[i] = vandq_u8(vceqq_u8(vld1q_u8(bytes + 16 * i), vdupq_n_u8(byte)), weights);
    uint8x16_t sums = vpaddq_u8(vpaddq_u8(lanes[0], lanes[1]), vpaddq_u8(lanes[2], lanes[3]));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
}

ALWAYS_INLINE Masks classify_base(const uint8_t *bytes, Dialect dialect) {
    return (Masks){
        match_lanes(bytes, dialect.separator) | match_lanes(bytes, dialect.other_separator),
        match_lanes(bytes, dialect.quote),
        match_lanes(bytes, dialect.line_end),
    };
}
#endif

/* For rare paths, which are not worth compiling for each instruction set. */
#ifdef BASE_VECTOR_NAME
#define CLASSIFY_ANYWHERE classify_base
#else
#define CLASSIFY_ANYWHERE classify_portable
#endif
