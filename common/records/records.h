/* Writes records: JSON Lines, one write() each. docs/records.md has the format. */
#pragma once

#include "common/records/vocabulary.h"

#define RECORDS_VERSION 1

/*
 * The line for a record, with "v", "type", "t", "mono" and "seq" first. A process numbers its
 * records, so it can write only one file of them. Consumes the fields; the caller frees.
 */
char *records_format(enum record_type type, double wall_time, json_t *fields);

/* Opens a file for appending, and ends a torn last line that it has. -1 on failure. */
int records_open(const char *path, struct error *error);

/* Stamps and writes a record, and consumes the fields. Does nothing if fd is -1. Sets errno. */
bool records_write(int fd, enum record_type type, json_t *fields);
