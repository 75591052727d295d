/* What is wrong with a run, grouped so that a million like lines make one finding. */
#pragma once

#include "common/base/strlist.h"

/* In the order of the report: causes come before what follows from them. */
enum check {
    CHECK_CORRUPTION,
    CHECK_CRASH,
    CHECK_LOG,
    CHECK_NO_TRAFFIC,
    CHECK_DEVICE,
    CHECK_STUCK_CLOSE,
    CHECK_EARLY_END,
    CHECK_STALL,
    CHECK_LOG_STOPS,
    CHECK_RECOVERY,
    CHECK_ERROR,
    CHECK_GROWTH,
    CHECK_THROUGHPUT,
    CHECK_DETECTION,
    CHECK_TIMEOUT,
    CHECK_LEAK,
    CHECK_WARNING,
    CHECK_CONNECTION,
    CHECK_MAX_COUNT,
    CHECK_EXIT,
    CHECK_BASELINE,
    /* These make a run inconclusive. */
    CHECK_RIG,
    CHECK_INJECTOR,
    CHECK_CUT_SHORT,
    CHECK_MISSED,
    CHECK_UNMEASURED,
    CHECK_NONE,
};

const char *check_name(enum check check);

static inline bool check_fails(enum check check)
{
    return check < CHECK_RIG;
}

struct place {
    const char *file; /* NULL for the run as a whole; it must outlive the finding */
    uint64_t line;    /* or 0 */
    double time;      /* or NAN */
};

#define NOWHERE ((struct place){NULL, 0, NAN})

struct finding {
    enum check check;
    uint64_t shape; /* findings with the same check and shape are one group */
    uint64_t count, files;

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
};

/* Past this many groups, further shapes share one group for each check. */
#define FINDINGS_MAX 200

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

/* Counts a sentence from elsewhere, in the group of those with its shape. */
void findings_add_text(struct findings *list, enum check check, struct place place,
                       const char *prefix, const char *text);

bool findings_have(const struct findings *list, enum check check);

/* Leaves `from` empty. */
void findings_merge(struct findings *into, struct findings *from);

/* By check, then by time. */
void findings_sort(struct findings *list);

void findings_free(struct findings *list);
