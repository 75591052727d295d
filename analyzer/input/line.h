/* Takes a log line apart: the launcher's prefix, the stamp, the envelope and the message. */
#pragma once

#include "common/base/text_scan.h"

enum line_source {
    SOURCE_BARE,       /* no envelope: a backtrace, libc, a shell or a launcher */
    SOURCE_DEMO,       /* [DEMO] */
    SOURCE_UCX,        /* [UCX], which is also io_demo's */
    SOURCE_CONNECTION, /* [UCX-connection ...] */
    SOURCE_LIBRARY,    /* [host:pid:thread] file:line UCX LEVEL */
    SOURCE_FATAL,      /* [host:pid:thread:tid], with no stamp: the process is dying */
};

enum line_level {
    LEVEL_INFO, /* and below, and lines that have no level */
    LEVEL_DIAG,
    LEVEL_WARN,
    LEVEL_ERROR,
    LEVEL_FATAL,
};

enum line_stamp {
    STAMP_NONE,
    STAMP_EPOCH,
    STAMP_HUMAN,        /* -H: "Fri Dec 25 17:02:56" */
    STAMP_WITHOUT_ZONE, /* for an event: -H, in a log with no epoch stamp to give the zone */
};

struct log_line {
    enum line_source source;
    enum line_level level;
    enum line_stamp stamp;
    double time;       /* STAMP_EPOCH: since the epoch. STAMP_HUMAN: since midnight */
    int month, day;    /* STAMP_HUMAN, from 0 and from 1 */
    struct text label; /* what a launcher put in front, such as "node1: " */
    struct text body;  /* all after the stamp */
    struct text message;
};

/*
 * Parses the start of the text, and leaves in it what belongs to another line that was glued on.
 * It always consumes something of a text that is not empty.
 */
void line_parse(struct text *text, struct log_line *line);

/* The peer's address in "[UCX-connection 0x55c8: #4 198.18.0.2:58816]", anywhere in a text. */
bool line_find_peer(struct text text, struct text *address);

/* Gives -H stamps the year and zone of the epoch stamps around them. A zeroed one knows neither. */
struct calendar {
    bool anchored; /* an epoch time has been seen */
    bool zoned;
    bool fresh; /* the last stamp was an epoch time */
    double last, zone;
    int month, day;
    double midnight; /* of that day, as if in UTC */
};

void calendar_anchor(struct calendar *calendar, double time);

/* The time of a line that has a stamp. For STAMP_HUMAN the calendar must be anchored. */
double calendar_time(struct calendar *calendar, const struct log_line *line);
