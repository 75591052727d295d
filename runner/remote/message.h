/*
 * What io_run and its agent on a host say to each other: JSON objects with an "op", in ASCII, one
 * to a line, after a mark. A launcher may put text before the mark and lines of its own between.
 *
 * A process has two streams. Its log is its stdout and stderr, and its records are descriptor 3,
 * but an injector's records are its stdout. All its output comes before its "ended".
 */
#pragma once

#include "common/base/lines.h"
#include "common/records/vocabulary.h"
#include "runner/remote/pipe.h"

#define MESSAGE_PROTOCOL 1

/* An end that was stopped wakes this many seconds after the other has given it up, and cleans up.
 */
#define MESSAGE_WAKE_MARGIN 2

/* The marks differ so that a terminal's echo is not taken for an answer. */
#define MESSAGE_ORDER "@io_run>"
#define MESSAGE_REPORT "@io_run<"

/* Orders go to the agent, and reports come from it. Each has the fields named beside it. */
enum message_op {
    ORDER_PING,   /* sent */
    ORDER_PROBE,  /* interfaces, port, ports */
    ORDER_START,  /* id, argv, env, defaults, library_path, cpu, injector, core_limit, name */
    ORDER_INPUT,  /* id, text (none closes it) */
    ORDER_SIGNAL, /* id, signal */
    ORDER_QUIT,
    REPORT_HELLO,   /* protocol */
    REPORT_PONG,    /* sent, now, mono */
    REPORT_FACTS,   /* those of runner/agent/facts.h, scratch, core_pattern, ports */
    REPORT_STARTED, /* id, pid */
    REPORT_OUTPUT,  /* id, stream, data */
    REPORT_ENDED,   /* id, and exit, signal or error */
    REPORT_FILE,    /* name, data; from the scratch folder */
    REPORT_BYE,
    REPORT_ABANDON, /* why; the agent is ending everything unasked */
    MESSAGE_UNKNOWN,
};

enum task_stream {
    STREAM_LOG,
    STREAM_RECORDS,
    STREAM_COUNT
};

/* Consumes the fields, which may be NULL. */
void message_send(struct pipe_writer *writer, enum message_op op, json_t *fields);

/* The message in a line, or NULL. */
json_t *message_parse(const char *mark, const char *line);

enum message_op message_op_of(const json_t *message);

/* Any bytes as a JSON string, and back. */
json_t *message_pack_bytes(const char *data, size_t length);
void message_unpack_bytes(const char *text, struct bytes *bytes);
