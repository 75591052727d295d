/*
 * The process's two outputs: log lines in stock's format on stdout, and records. Each line is one
 * write. Output that cannot be written does not stop the run: it is dropped, and the loss is told
 * on the outputs that still work.
 */
#pragma once

#include "common/records/vocabulary.h"

#define LOG_SOURCE_SIZE 144 /* of the longest, which is a connection's name */

/* Exits if the events file, which may be NULL, cannot be opened. */
void log_open(bool human_time, const char *events_path);

/* "[stamp] source text", as plain text (escape.h). */
PRINTF(2) void log_line(const char *source, const char *format, ...);

#define log_demo(...) log_line("[DEMO]", __VA_ARGS__)
#define log_ucx(...) log_line("[UCX]", __VA_ARGS__)
#define log_warn(...) log_line("[DEMO] WARN:", __VA_ARGS__)
#define log_error(...) log_line("[DEMO] ERROR:", __VA_ARGS__)

/* Consumes the fields. */
void log_record(enum record_type type, json_t *fields);

/* Whether a line or a record has been dropped. */
bool log_is_incomplete(void);

/* Whether a write to stdout would have to wait. Any thread may call this and the next. */
bool log_is_blocked(void);

/* Says that output is being lost, on stderr and in the records, as far as they take it at once. */
void log_tell_loss(const char *what);
