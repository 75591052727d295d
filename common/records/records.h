/* Writes records: JSON Lines, one write() each. docs/records.md has the format. */
#pragma once

#include <jansson.h>

#include "common/base/base.h"

#define RECORDS_VERSION 1

/* The line for a record, with "v", "type" and "t" first. Consumes the fields; the caller frees. */
char *records_format(const char *type, double wall_time, json_t *fields);

/* Opens a file for appending, and ends a torn last line that it has. -1 on failure. */
int records_open(const char *path, struct error *error);

/* Stamps and writes a record, and consumes the fields. Does nothing if fd is -1. Sets errno. */
bool records_write(int fd, const char *type, json_t *fields);

/* A JSON string for text from outside, in which bytes that are not UTF-8 become '?'. */
json_t *records_text(const char *text);

/* A JSON array of such strings, from a NULL-terminated list. */
json_t *records_texts(char *const texts[]);
