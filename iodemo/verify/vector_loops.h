/*
 * The body of one vector path, included once for each. The includer defines VECTOR(name), which
 * makes names unique, VECTOR_WORDS, the words in a register, and VECTOR_TARGET, an attribute.
 */
#include <stdbool.h>
#include <string.h>

#include "iodemo/verify/pattern_word.h"

typedef uint64_t VECTOR(lanes) __attribute__((vector_size(8 * VECTOR_WORDS)));
typedef VECTOR(lanes) VECTOR(memory) __attribute__((aligned(1), may_alias));

#if VECTOR_WORDS == 2
#define VECTOR_PAIRS(pair) pair(0)
#elif VECTOR_WORDS == 4
#define VECTOR_PAIRS(pair) pair(0), pair(1)
#else
#define VECTOR_PAIRS(pair) pair(0), pair(1), pair(2), pair(3)
#endif
#define VECTOR_PAIR(k) pattern->even + (k)*pattern->step, pattern->odd + (k)*pattern->step

VECTOR_TARGET static void VECTOR(fill)(const struct pattern *pattern, void *data, size_t words)
{
    const uint64_t step = pattern->step * (VECTOR_WORDS / 2);
    VECTOR(lanes) next = {VECTOR_PAIRS(VECTOR_PAIR)};
    VECTOR(memory) *to = data;
    size_t left = words;

    for (; left >= 4 * VECTOR_WORDS; left -= 4 * VECTOR_WORDS, to += 4, next += 4 * step) {
        to[0] = next;
        to[1] = next + step;
        to[2] = next + 2 * step;
        to[3] = next + 3 * step;
    }
    for (; left >= VECTOR_WORDS; left -= VECTOR_WORDS, next += step)
        *to++ = next;
    for (size_t i = words - left; i < words; i++) {
        uint64_t word = pattern_word(pattern, i);

        memcpy((char *)data + 8 * i, &word, 8);
    }
}

VECTOR_TARGET static bool VECTOR(matches)(const struct pattern *pattern, const void *data,
                                          size_t words)
{
    const uint64_t step = pattern->step * (VECTOR_WORDS / 2);
    VECTOR(lanes) next = {VECTOR_PAIRS(VECTOR_PAIR)}, wrong = {0};
    const VECTOR(memory) *from = data;
    size_t left = words;
    uint64_t any = 0;

    for (; left >= 4 * VECTOR_WORDS; left -= 4 * VECTOR_WORDS, from += 4, next += 4 * step)
        wrong |= ((from[0] ^ next) | (from[1] ^ (next + step))) |
                 ((from[2] ^ (next + 2 * step)) | (from[3] ^ (next + 3 * step)));
    for (; left >= VECTOR_WORDS; left -= VECTOR_WORDS, next += step)
        wrong |= *from++ ^ next;
    for (size_t i = words - left; i < words; i++) {
        uint64_t word;

        memcpy(&word, (const char *)data + 8 * i, 8);
        any |= word ^ pattern_word(pattern, i);
    }
    for (int i = 0; i < VECTOR_WORDS; i++)
        any |= wrong[i];
    return !any;
}

#undef VECTOR_PAIR
#undef VECTOR_PAIRS
#undef VECTOR
#undef VECTOR_WORDS
#undef VECTOR_TARGET
