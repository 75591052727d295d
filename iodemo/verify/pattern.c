#include "iodemo/verify/pattern.h"

#include <sys/param.h>

#include "common/base/random.h"
#include "iodemo/verify/vector.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "words are stored as they are");

#define OWNER_FACTOR UINT64_C(0xaf251af3b0f025b5)
#define MOST_PAIRS (UINT64_C(1) << 36) /* 1 TiB: random bytes pass for a pattern once in 2^28 */

struct pattern pattern_poison(void)
{
    return (struct pattern){
        .kind = PATTERN_POISON, .even = PATTERN_POISON_WORD, .odd = PATTERN_POISON_WORD};
}

/* Each word is a hash of the owner, and the difference within a pair gives the owner back. */
struct pattern pattern_unique(struct pattern_owner owner)
{
    uint64_t key = (uint64_t)owner.from_server << 63 | (uint64_t)owner.conn_id << 32 | owner.sn;
    uint64_t even = random_mix(key) | 1, odd = even + key * OWNER_FACTOR;

    return (struct pattern){
        .kind = PATTERN_UNIQUE, .even = even, .odd = odd, .step = PATTERN_UNIQUE_STEP};
}

/* A run is a stretch of whole words that starts at word 0, and a tail of under 8 bytes. */
static size_t run_length(const struct pattern *pattern, size_t size, size_t offset)
{
    if (pattern->kind != PATTERN_STOCK)
        return size - offset;

    size_t left_in_chunk = offset ? pattern->chunk - offset % pattern->chunk : pattern->chunk;

    return MIN(MIN(size - offset, left_in_chunk), PATTERN_STOCK_WORDS * 8);
}

static uint64_t tail_word(const struct pattern *pattern, size_t words)
{
    return pattern->kind == PATTERN_STOCK ? 0x0706050403020100 : pattern_word(pattern, words);
}

void pattern_fill(const struct pattern *pattern, void *data, size_t size)
{
    for (size_t offset = 0, length; offset < size; offset += length) {
        uint8_t *run = (uint8_t *)data + offset;

        length = run_length(pattern, size, offset);
        vector_best->fill(pattern, run, length / 8);

        uint64_t tail = tail_word(pattern, length / 8);

        for (size_t i = length & ~7UL; i < length; i++, tail >>= 8)
            run[i] = (uint8_t)tail;
    }
}

size_t pattern_check(const struct pattern *pattern, const void *data, size_t size)
{
    const uint8_t *bytes = data;

    for (size_t offset = 0, length; offset < size; offset += length) {
        length = run_length(pattern, size, offset);

        bool good = vector_best->matches(pattern, bytes + offset, length / 8);
        uint64_t tail = tail_word(pattern, length / 8);

        for (size_t i = length & ~7UL; good && i < length; i++, tail >>= 8)
            good = bytes[offset + i] == (uint8_t)tail;
        if (good)
            continue;
        for (size_t i = offset; i < offset + length; i++) {
            if (bytes[i] != pattern_byte(pattern, size, i))
                return i;
        }
        /* Wrong a moment ago and right now: the data was still arriving after its completion. */
        return offset;
    }
    return size;
}

void pattern_spoil(void *data, size_t size, size_t stride)
{
    if (!stride || size < 8) {
        memset(data, PATTERN_POISON_BYTE, size);
        return;
    }
    for (size_t offset = 0; offset < size - 8; offset += stride)
        memset((char *)data + offset, PATTERN_POISON_BYTE, 8);
    memset((char *)data + size - 8, PATTERN_POISON_BYTE, 8);
}

/* Of an odd number, modulo 2^64. Each of Newton's steps doubles the correct bits. */
static uint64_t inverse(uint64_t odd)
{
    uint64_t result = odd;

    for (int i = 0; i < 5; i++)
        result *= 2 - odd * result;
    return result;
}

bool pattern_identify(enum pattern_kind kind, const void *data, struct pattern_owner *owner,
                      uint64_t *offset)
{
    uint64_t words[2];

    memcpy(words, data, sizeof(words));
    if (kind == PATTERN_STOCK) {
        *owner = (struct pattern_owner){.conn_id = (words[0] >> 16) & 0xffff, .sn = words[0] >> 32};
        *offset = (words[0] & 0xffff) * 8;
        return words[1] == words[0] + 1;
    }

    uint64_t key = (words[1] - words[0]) * inverse(OWNER_FACTOR);

    *owner = (struct pattern_owner){
        .conn_id = (key >> 32) & INT32_MAX, .sn = (uint32_t)key, .from_server = key >> 63};

    uint64_t pair = (words[0] - pattern_unique(*owner).even) * inverse(PATTERN_UNIQUE_STEP);

    *offset = pair * 16;
    return pair < MOST_PAIRS;
}
