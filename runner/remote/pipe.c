#include "runner/remote/pipe.h"

#include <fcntl.h>

#define READ_SIZE 16384
#define FINISH_READS 128 /* more than a pipe holds, and an end to a writer that goes on */

static void set_nonblocking(int fd)
{
    fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
}

/* Returns whether there may be more. */
static bool read_once(struct pipe_reader *reader)
{
    char data[READ_SIZE];
    ssize_t length = TEMP_FAILURE_RETRY(read(reader->watcher.fd, data, sizeof(data)));

    if (length < 0 && errno == EAGAIN)
        return false;
    if (length <= 0)
        pipe_reader_close(reader);
    reader->on_data(reader, data, length < 0 ? 0 : length);
    return length > 0;
}

static void on_readable(struct ev_loop *loop, ev_io *watcher, int events)
{
    read_once(container_of(watcher, struct pipe_reader, watcher));
}

void pipe_reader_open(struct pipe_reader *reader, int fd, void *owner,
                      void (*on_data)(struct pipe_reader *reader, const char *data, size_t length))
{
    set_nonblocking(fd);
    *reader = (struct pipe_reader){.open = true, .owner = owner, .on_data = on_data};
    ev_io_init(&reader->watcher, on_readable, fd, EV_READ);
    ev_io_start(EV_DEFAULT, &reader->watcher);
}

void pipe_reader_pause(struct pipe_reader *reader, bool paused)
{
    if (paused)
        ev_io_stop(EV_DEFAULT, &reader->watcher);
    else if (reader->open)
        ev_io_start(EV_DEFAULT, &reader->watcher);
}

void pipe_reader_finish(struct pipe_reader *reader)
{
    for (int i = 0; i < FINISH_READS && reader->open && read_once(reader); i++)
        continue;
    pipe_reader_close(reader);
}

void pipe_reader_close(struct pipe_reader *reader)
{
    if (!reader->open)
        return;
    ev_io_stop(EV_DEFAULT, &reader->watcher);
    close(reader->watcher.fd);
    reader->open = false;
}

static void on_writable(struct ev_loop *loop, ev_io *watcher, int events)
{
    struct pipe_writer *writer = container_of(watcher, struct pipe_writer, watcher);
    ssize_t length = write(watcher->fd, writer->queue.data, writer->queue.length);

    if (length < 0 && errno != EAGAIN && errno != EINTR) {
        pipe_writer_close(writer);
        return;
    }
    bytes_drop(&writer->queue, length < 0 ? 0 : length);
    if (writer->queue.length)
        ev_io_start(loop, watcher);
    else
        ev_io_stop(loop, watcher);
}

void pipe_writer_open(struct pipe_writer *writer, int fd)
{
    set_nonblocking(fd);
    writer->open = true;
    ev_io_init(&writer->watcher, on_writable, fd, EV_WRITE);
}

void pipe_writer_add(struct pipe_writer *writer, const void *data, size_t length)
{
    if (!writer->open)
        return;
    bytes_add(&writer->queue, data, length);
    if (!ev_is_active(&writer->watcher))
        on_writable(EV_DEFAULT, &writer->watcher, EV_WRITE);
}

void pipe_writer_close(struct pipe_writer *writer)
{
    if (!writer->open)
        return;
    ev_io_stop(EV_DEFAULT, &writer->watcher);
    close(writer->watcher.fd);
    bytes_free(&writer->queue);
    writer->open = false;
}

void pipe_make(int fds[2])
{
    if (pipe2(fds, O_CLOEXEC))
        die(EXIT_USAGE, "cannot make a pipe: %s", strerror(errno));
}
