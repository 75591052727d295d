/*
 * Reads a plain or gzipped file line by line, in bounded memory. Lines come without NUL bytes, a
 * BOM, or blanks and CR at their end, and are valid until the next call.
 */
#pragma once

#include <zlib.h>

#include "common/base/lines.h"

/* A zeroed reader has no lines. */
struct file_reader {
    gzFile file; /* NULL if it could not be opened */
    int fd;
    uint64_t number; /* of the line last returned, from 1 */
    bool torn;       /* that line is the last, and has no newline */

    /* The first thing that kept the file or a part of it from being read, or NULL; and its line. */
    const char *damage;
    uint64_t damaged_line;

    uint64_t limit; /* if not 0, a plain file is taken to end after so many bytes */
    bool growing;   /* the end of its data is not its end, and a later call may find more */

    struct lines lines;
    bool exhausted;
};

void file_reader_open(struct file_reader *reader, const char *path);

/* False at the end. A line longer than 1 MiB comes out empty, and counts as damage. */
bool file_reader_next(struct file_reader *reader, struct text *line);

/* How many of the lines so far have their end. */
static inline uint64_t file_reader_whole_lines(const struct file_reader *reader)
{
    return reader->number - (reader->torn && reader->number);
}

/* For a forked child: gives it a position in the file of its own. */
void file_reader_detach(struct file_reader *reader);

void file_reader_close(struct file_reader *reader);
