/* Splits a stream into lines as it arrives, in bounded memory. */
#pragma once

#include "common/base/bytes.h"
#include "common/base/text.h"

#define LINES_DEFAULT_LIMIT (16 << 20)

/* A zeroed one is ready. */
struct lines {
    size_t limit;  /* a longer line comes out empty; 0 is the default */
    bool too_long; /* the line last returned was such a one */

    struct bytes queue; /* once lines_next has returned false, only the unfinished line */
    size_t taken, searched;
    bool skipping;
};

/*
 * Afterwards `queue` holds only what has not been returned yet. A NUL in the data becomes a blank.
 * Data without any may also be added to `queue` directly.
 */
void lines_add(struct lines *lines, const void *data, size_t length);

/*
 * The next whole line, without a BOM or its LF or CRLF, or false if there is none yet. A NUL
 * follows it, and it is valid until the next call.
 */
bool lines_next(struct lines *lines, struct text *line);

/* Adds the data, and passes on each line that is then whole. */
void lines_feed(struct lines *lines, const void *data, size_t length,
                void (*on_line)(void *context, const char *line), void *context);

/* Whether the stream, after lines_next has returned false, stands in the middle of a line. */
static inline bool lines_unfinished(const struct lines *lines)
{
    return lines->queue.length || lines->skipping;
}

void lines_free(struct lines *lines);
