/* The two ends of a byte stream on the default event loop. Each owns its descriptor. */
#pragma once

#include <ev.h>

#include "common/base/bytes.h"

/* A zeroed reader or writer is closed. */
struct reader {
    ev_io watcher;
    bool open;
    /* A length of 0 is the end, and the reader is closed by then. */
    void (*on_data)(struct reader *reader, const char *data, size_t length);
};

void reader_open(struct reader *reader, int fd,
                 void (*on_data)(struct reader *reader, const char *data, size_t length));
void reader_pause(struct reader *reader, bool paused);

/* Passes on what can be read now, paused or not, and closes the reader. */
void reader_finish(struct reader *reader);
void reader_close(struct reader *reader);

/* Never blocks: it queues what the descriptor does not take, and closes itself on an error. */
struct writer {
    ev_io watcher;
    bool open;
    struct bytes queue;
};

void writer_open(struct writer *writer, int fd);
void writer_add(struct writer *writer, const void *data, size_t length);

/* Drops what is still queued. */
void writer_close(struct writer *writer);

/* A close-on-exec pipe. Exits if descriptors have run out. */
void pipe_make(int fds[2]);
