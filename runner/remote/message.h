/*
 * What io_run and its agent on a host say to each other: JSON objects with an "op", in ASCII, one
 * to a line, after a mark. A launcher may put text before the mark and lines of its own between.
 *
 *   Orders, to the agent                          Reports, from it
 *                                                 hello   protocol
 *   ping    sent                                  pong    sent, now
 *   probe   interfaces, port, ports               facts   (see facts.h)
 *   start   id, argv, env, defaults,              started id, pid
 *           library_path, cpu, injector           output  id, stream, data
 *   input   id, text (none closes it)             ended   id, and exit, signal or error
 *   signal  id, signal
 *   quit                                          file    name, data; from the scratch folder
 *                                                 bye
 *                                                 abandon why; it is ending everything unasked
 *
 * A process has three streams: its stdout, its stderr if it is the injector (otherwise that goes
 * with stdout), and descriptor 3. All its output comes before its "ended".
 */
#pragma once

#include "common/base/lines.h"
#include "common/records/fields.h"
#include "runner/remote/pipe.h"

#define MESSAGE_PROTOCOL 1

/* The marks differ so that a terminal's echo is not taken for an answer. */
#define MESSAGE_ORDER "@io_run>"
#define MESSAGE_REPORT "@io_run<"

enum stream {
    STREAM_LOG,
    STREAM_RECORDS,
    STREAM_COUNT
};

/* Consumes the message. */
void message_send(struct writer *writer, const char *mark, json_t *message);

/* The message in a line, or NULL. */
json_t *message_parse(const char *mark, const char *line);

/* Any bytes as a JSON string, and back. */
json_t *message_pack_bytes(const char *data, size_t length);
void message_unpack_bytes(const char *text, struct bytes *bytes);
