/* What the checks say of a run, grouped so that a million like lines make one finding. */
#pragma once

#include "analyzer/input/event.h"

/* By rank, which is the order of the report: causes come before what follows from them. */
enum check {
    CHECK_CORRUPTION,
    CHECK_CRASH,
    CHECK_LOG,
    CHECK_NO_TRAFFIC,
    CHECK_DEVICE,
    CHECK_STUCK_CLOSE,
    CHECK_LOST,
    CHECK_LEDGER,
    CHECK_EARLY_END,
    CHECK_STALL,
    CHECK_LOG_STOPS,
    CHECK_RECOVERY,
    CHECK_ERROR,
    CHECK_ISOLATION,
    CHECK_EXPECTATION,
    CHECK_RELAPSE,
    CHECK_PAUSE,
    CHECK_GROWTH,
    CHECK_THROUGHPUT,
    CHECK_COLLAPSE,
    CHECK_DETECTION,
    CHECK_TIMEOUT,
    CHECK_LEAK,
    CHECK_WARNING,
    CHECK_CONNECTION,
    CHECK_DROPPED,
    CHECK_MAX_COUNT,
    CHECK_EXIT,
    CHECK_BASELINE,
    /* Those that make a run inconclusive come last, since a failure outranks them. */
    CHECK_RIG,
    CHECK_INJECTOR,
    CHECK_CUT_SHORT,
    CHECK_MISSED,
    CHECK_UNMEASURED,
    CHECK_UNPROVEN,
    CHECK_NONE,
};

struct finding {
    enum check check;
    uint64_t shape; /* findings with the same check and shape are one group */
    uint64_t count, files;
    size_t follows; /* the number, from 1, of the finding that it follows from; or 0 */

    /* The first occurrence. */
    struct place place;
    char *message;
    char *example; /* the log line, if an allow-list entry could excuse it */
    struct strlist detail;
};

/* A zeroed list is empty. */
struct findings {
    struct finding *items;
    size_t count;
    struct strlist notes; /* of the whole run: what the reader should know about the evidence */
    uint64_t *excused;    /* lines, for each allow-list entry; or NULL */
};

/*
 * Counts an occurrence. If it is the earliest of its group, returns the group with no message for
 * the caller to describe, else NULL. The pointer holds until the list changes again.
 */
struct finding *findings_count(struct findings *list, enum check check, uint64_t shape,
                               struct place place);

/* Counts an occurrence in the group of messages with the same format. */
PRINTF(4)
void findings_add(struct findings *list, enum check check, struct place place, const char *format,
                  ...);

/* The same, in the group of those with the same shape, for text that comes from elsewhere. */
PRINTF(4)
void findings_add_shaped(struct findings *list, enum check check, struct place place,
                         const char *format, ...);

/* Adds to the count of a group that is there. */
void findings_count_more(struct findings *list, enum check check, uint64_t shape, uint64_t count);

/* The last takes its place. */
void findings_remove(struct findings *list, size_t index);

bool findings_have(const struct findings *list, enum check check);

/* Leaves `from` empty. */
void findings_merge(struct findings *into, struct findings *from);

/* By check, then by time. */
void findings_sort(struct findings *list);

void findings_free(struct findings *list);
