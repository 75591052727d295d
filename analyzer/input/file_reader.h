/*
 * Reads a plain or gzipped file line by line, in bounded memory. Lines come without NUL bytes, a
 * BOM, or blanks and CR at their end, and are valid until the next call.
 */
#pragma once

#include <zlib.h>

#include "analyzer/input/text_scan.h"

#define READER_LINE_MAX (1 << 20)

struct file_reader {
    uint64_t number; /* of the line last returned, from 1 */
    bool torn;       /* that line is the last, and has no newline */

    /* The first thing that kept a part of the file from being read, and its line. */
    bool damaged;
    struct error damage;
    uint64_t damaged_line;

    gzFile file;
    char *buffer, *next, *end;
    bool exhausted;
};

bool file_reader_open(struct file_reader *reader, const char *path, struct error *error);

/* False at the end. A line longer than READER_LINE_MAX is skipped, and counts as damage. */
bool file_reader_next(struct file_reader *reader, struct text *line);

/* The fields that tell of damage stay valid. */
void file_reader_close(struct file_reader *reader);
