/*
 * What each byte of a payload holds. This header is the definition: the vector code is tested
 * against it, and device kernels compile it too, so it is both C and CUDA C++.
 */
#pragma once

#include <stdint.h>

#ifdef __CUDACC__
#define PATTERN_INLINE static inline __host__ __device__
#else
#define PATTERN_INLINE static inline
#endif

#define PATTERN_POISON_BYTE 0xde /* even, whereas a unique pattern's first byte is odd */
#define PATTERN_POISON_WORD (UINT64_C(0x0101010101010101) * PATTERN_POISON_BYTE)
#define PATTERN_STOCK_WORDS 65536
#define PATTERN_UNIQUE_STEP UINT64_C(0xd1342543de82ef95)

enum pattern_kind {
    PATTERN_POISON,
    PATTERN_STOCK,  /* restarts in each chunk, and repeats every 512 KiB */
    PATTERN_UNIQUE, /* depends on connection, operation and offset */
};

/* Little-endian words, in pairs: word 2k is even + k * step, and word 2k + 1 is odd + k * step. */
struct pattern {
    enum pattern_kind kind;
    uint64_t even, odd, step;
    uint64_t chunk; /* stock only; never 0 */
};

/* The index counts from the start of the payload, or for stock from the start of the chunk. */
PATTERN_INLINE uint64_t pattern_word(const struct pattern *pattern, uint64_t index)
{
    if (pattern->kind == PATTERN_STOCK)
        index %= PATTERN_STOCK_WORDS;
    return (index & 1 ? pattern->odd : pattern->even) + (index >> 1) * pattern->step;
}

/* The byte at an offset in a payload of the given size. */
PATTERN_INLINE uint8_t pattern_byte(const struct pattern *pattern, uint64_t size, uint64_t offset)
{
    if (pattern->kind == PATTERN_STOCK) {
        uint64_t left = size - (offset - offset % pattern->chunk);
        uint64_t length = left < pattern->chunk ? left : pattern->chunk;

        offset %= pattern->chunk;
        if (offset >= length - length % 8)
            return (uint8_t)(offset % 8);
    }
    return (uint8_t)(pattern_word(pattern, offset / 8) >> (8 * (offset % 8)));
}
