/* What a log line is about. rules.h tells it. */
#pragma once

#include <stdbool.h>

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

/* The process dies of it. */
static inline bool topic_is_fatal(enum topic topic)
{
    return topic == TOPIC_CORRUPTION || topic == TOPIC_CRASH;
}
