/* What a log line is about. A rule (rules.h) says so, or else its level, or else its words. */
#pragma once

#include "analyzer/input/line.h"

enum topic {
    TOPIC_NONE,
    TOPIC_CORRUPTION,
    TOPIC_CRASH,
    TOPIC_LOST,
    TOPIC_DEAD_DEVICE,
    TOPIC_STUCK_CLOSE,
    TOPIC_BAD_END,
    TOPIC_LEAK,
    TOPIC_TIMEOUT,
    TOPIC_CONNECTION,
    TOPIC_WARNING,
    TOPIC_ERROR,
    TOPIC_RIG,
    TOPICS,
};

/* No rule tells one number from another, so the answer holds for all lines with the same shape. */
enum topic topic_of(const struct log_line *line);

/* Whether a message of UCX says by itself that something went wrong, whatever its level. */
bool topic_complains(struct text message);

/* The process dies of it. */
static inline bool topic_is_fatal(enum topic topic)
{
    return topic == TOPIC_CORRUPTION || topic == TOPIC_CRASH;
}
