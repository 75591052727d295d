/* The two ends of a byte stream on the default event loop. Each owns its descriptor. */
#pragma once

#include <ev.h>

#include "common/base/bytes.h"

/* A zeroed reader or writer is closed. */
struct pipe_reader {
    ev_io watcher;
    bool open;
    void *owner;
    /* A length of 0 is the end, and the reader is closed by then. */
    void (*on_data)(struct pipe_reader *reader, const char *data, size_t length);
};

void pipe_reader_open(struct pipe_reader *reader, int fd, void *owner,
                      void (*on_data)(struct pipe_reader *reader, const char *data, size_t length));
void pipe_reader_pause(struct pipe_reader *reader, bool paused);

/* Passes on what can be read now, paused or not, and closes the reader. */
void pipe_reader_finish(struct pipe_reader *reader);
void pipe_reader_close(struct pipe_reader *reader);

/* Never blocks: it queues what the descriptor does not take, and closes itself on an error. */
struct pipe_writer {
    ev_io watcher;
    bool open;
    struct bytes queue;
};

void pipe_writer_open(struct pipe_writer *writer, int fd);
void pipe_writer_add(struct pipe_writer *writer, const void *data, size_t length);

/* Drops what is still queued. */
void pipe_writer_close(struct pipe_writer *writer);

/* A close-on-exec pipe. Exits if descriptors have run out. */
void pipe_make(int fds[2]);
