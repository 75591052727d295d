/*
 * Records and progress lines. Neither ever blocks, since a reader that has stalled must not delay
 * an undo: what cannot be written yet is kept. An output that closes or fails stops the loop.
 */
#pragma once

#include "common/records/vocabulary.h"

/* Lines go to stdout, unless the records will. The path may be NULL. */
void report_open_lines(const char *events_path);

/* Until this is called, records are dropped. */
bool report_open_records(const char *path, struct error *error);

/* In a forked child: drops the parent's unwritten output, and watches the outputs again. */
void report_inherit(void);

/* Consumes the fields. */
void report_record(enum record_type type, json_t *fields);

/* A stamped line for people. */
PRINTF(1) void report_line(const char *format, ...);

/* A failure of the injector itself: an `error` record, and a message on stderr. */
void report_error(const char *message);

/* Gives slow readers a few seconds. Returns false if records were lost. */
bool report_flush(void);
