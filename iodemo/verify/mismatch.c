#include "iodemo/verify/mismatch.h"

#include <inttypes.h>
#include <sys/param.h>

#define SEARCH_BYTES 64    /* how far from the first wrong byte a foreign pattern is looked for */
#define SLACK ((size_t)16) /* so many bytes at an end can be right by chance, or both be poison */

static void hex(char *text, const uint8_t *bytes, size_t count)
{
    for (size_t i = 0; i < MIN(count, 16); i++)
        text += sprintf(text, i ? " %02x" : "%02x", bytes[i]);
}

/* A buffer keeps its last payload, so whose data it is can mislead; where it lies says more. */
static const char *cause_by_place(const struct mismatch *mismatch, size_t size)
{
    if (size < 4 * SLACK || mismatch->offset + mismatch->extent + SLACK <= size)
        return "";
    return mismatch->offset < SLACK ? "probably nothing was written: all of it is "
                                    : "probably a short transfer: its end is ";
}

static bool describe_foreign(const struct pattern *pattern, const uint8_t *expected,
                             const uint8_t *actual, size_t size, struct mismatch *mismatch)
{
    const uint64_t start[] = {pattern->even, pattern->odd};
    size_t end = MIN(size, mismatch->offset + MIN(mismatch->extent + 8, SEARCH_BYTES));
    struct pattern_owner own, owner;
    uint64_t offset;

    if (pattern->kind == PATTERN_POISON || !pattern_identify(pattern->kind, start, &own, &offset))
        own = (struct pattern_owner){0};
    for (size_t at = mismatch->offset & ~7UL; at + 16 <= end; at++) {
        enum pattern_kind kind = pattern->kind == PATTERN_STOCK ? PATTERN_STOCK : PATTERN_UNIQUE;

        if (!memcmp(expected + at, actual + at, 16) ||
            !pattern_identify(kind, actual + at, &owner, &offset))
            continue;

        bool same_conn = owner.conn_id == own.conn_id;
        const char *cause = "", *whose = "another connection";

        if (offset == at && same_conn && (int32_t)(owner.sn - own.sn) > 0)
            cause = "probably a send buffer was read after its completion: ";
        else if (offset == at)
            cause = cause_by_place(mismatch, size);
        if (same_conn)
            whose = owner.sn == own.sn ? "this operation, out of place" : "another operation";
        snprintf(mismatch->origin, sizeof(mismatch->origin),
                 "%sdata of %s (connection id %" PRIu32 ", sn %" PRIu32 "): offset %zu holds its "
                 "offset %" PRIu64,
                 cause, whose, owner.conn_id, owner.sn, at, offset);
        return true;
    }
    return false;
}

void mismatch_explain(const struct pattern *pattern, const uint8_t *expected, const uint8_t *actual,
                      size_t size, size_t first, struct mismatch *mismatch)
{
    size_t poisoned = 0, zeros = 0, bits = 0;

    *mismatch = (struct mismatch){.offset = first};
    for (size_t i = first; i < size; i++) {
        if (actual[i] == expected[i])
            continue;
        mismatch->extent = i - first + 1;
        mismatch->wrong_bytes++;
        if (actual[i] == PATTERN_POISON_BYTE)
            poisoned++;
        else if (!actual[i])
            zeros++;
        bits += __builtin_popcount(actual[i] ^ expected[i]);
    }
    hex(mismatch->expected, expected + first, size - first);
    hex(mismatch->actual, actual + first, size - first);

    const char *origin = "no known pattern";
    const char *cause = pattern->kind == PATTERN_POISON ? "" : cause_by_place(mismatch, size);

    if (!mismatch->wrong_bytes)
        origin = "data that was still changing after its receive had completed";
    else if (bits == 1)
        origin = "one flipped bit";
    else if (poisoned == mismatch->wrong_bytes)
        origin = "poison: a send buffer was read after its completion, or nothing was written";
    else if (zeros == mismatch->wrong_bytes)
        origin = "zeros: nothing was written";
    else if (describe_foreign(pattern, expected, actual, size, mismatch))
        return;
    else if (poisoned > mismatch->wrong_bytes / 2)
        origin = "mostly poison: nothing was written";
    snprintf(mismatch->origin, sizeof(mismatch->origin), "%s%s",
             mismatch->wrong_bytes > mismatch->extent / 2 && mismatch->extent > SLACK ? cause : "",
             origin);
}
