/* What a log line means. The rules follow the shapes that UCX, libc and both io_demos print. */
#pragma once

#include "analyzer/checks/findings.h"
#include "analyzer/input/line.h"

enum line_kind {
    LINE_ROUTINE, /* known to say nothing that matters */
    LINE_START,
    LINE_COMMAND,
    LINE_VERSION,
    LINE_ADDRESSES, /* both ends of a new connection */
    LINE_REPORT,
    LINE_CHURN, /* a connection is closed on purpose, in mid-run */
    LINE_EXIT,
    LINE_OTHER, /* for classify_trouble */
};

/* The first pass: it looks only at how the message starts, and settles most lines. */
enum line_kind classify_line(const struct log_line *line);

/*
 * The check that a LINE_OTHER fails unless it is excused, or CHECK_NONE. No rule tells one number
 * from another, so the answer holds for all lines with the same shape.
 */
enum check classify_trouble(const struct log_line *line);

/* Whether the message itself says that something went wrong, whatever its level. */
bool classify_complains(struct text message);

static inline bool check_is_excusable(enum check check)
{
    return check != CHECK_CORRUPTION && check != CHECK_CRASH;
}
