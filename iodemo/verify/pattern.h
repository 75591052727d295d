/* Fills, checks and poisons host memory of any size and alignment. */
#pragma once

#include "common/base/base.h"
#include "iodemo/verify/pattern_word.h"

#define PATTERN_NO_CHUNKS UINT64_MAX

/* Whose data a pattern is. */
struct pattern_owner {
    uint32_t conn_id; /* the client's; stock's pattern keeps only 16 bits of it */
    uint32_t sn;
    bool from_server; /* unique pattern only */
};

struct pattern pattern_poison(void);
struct pattern pattern_unique(struct pattern_owner owner);

static inline struct pattern pattern_stock(uint64_t conn_id, uint32_t sn, uint64_t chunk)
{
    uint64_t first = (conn_id & 0xffff) << 16 | (uint64_t)sn << 32;

    return (struct pattern){
        .kind = PATTERN_STOCK, .even = first, .odd = first + 1, .step = 2, .chunk = chunk};
}

void pattern_fill(const struct pattern *pattern, void *data, size_t size);

/* The offset of the first wrong byte, or size if there is none. */
size_t pattern_check(const struct pattern *pattern, const void *data, size_t size);

/* Poisons the 8 bytes at each multiple of the stride, and the last 8. A stride of 0 poisons all. */
void pattern_spoil(void *data, size_t size, size_t stride);

/* Tells whose pattern 16 bytes are, and from which offset. False if they are nobody's. */
bool pattern_identify(enum pattern_kind kind, const void *data, struct pattern_owner *owner,
                      uint64_t *offset);
