/* A queue of bytes. A zeroed buffer is empty. Once it has held anything, a NUL follows its data. */
#pragma once

#include "common/base/base.h"

struct buffer {
    char *data;
    size_t length, capacity;
};

void buffer_add(struct buffer *buffer, const void *data, size_t length);
void buffer_drop(struct buffer *buffer, size_t length);
void buffer_free(struct buffer *buffer);

/*
 * Adds the data, then takes out each whole line and passes it on without its ending, and with any
 * NUL in it made a blank. A line that grows past BUFFER_LONGEST_LINE loses its start.
 */
#define BUFFER_LONGEST_LINE (16 << 20)
void buffer_lines(struct buffer *buffer, const void *data, size_t length,
                  void (*on_line)(void *context, char *line), void *context);
