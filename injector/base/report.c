#include "injector/base/report.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/stat.h>

#include "common/base/bytes.h"
#include "common/base/clock.h"
#include "common/base/escape.h"
#include "common/records/records.h"
#include "injector/base/loop.h"

#define MOST_BACKLOG (16 << 20)
#define FLUSH_SECONDS 3

struct sink {
    int fd;
    bool is_file;
    int failure; /* an errno; nothing is written after it */
    bool lost;
    struct bytes backlog;
    ev_io writable, hangup;
};

static struct sink records = {.fd = -1}, lines = {.fd = -1};

static void give_up(struct sink *sink, int why)
{
    sink->failure = why;
    if (sink->backlog.length)
        sink->lost = true;
    bytes_free(&sink->backlog);
    ev_io_stop(event_loop, &sink->writable);
    ev_io_stop(event_loop, &sink->hangup);
    loop_stop(sink == &records ? "Cannot write records" : "Output closed");
}

/* A pipe that polls as writable takes PIPE_BUF bytes at once. Whole lines go together. */
static size_t next_piece(const struct sink *sink)
{
    if (sink->is_file || sink->backlog.length <= PIPE_BUF)
        return sink->backlog.length;

    const char *end = memrchr(sink->backlog.data, '\n', PIPE_BUF);

    return end ? (size_t)(end + 1 - sink->backlog.data) : PIPE_BUF;
}

static bool is_writable(int fd)
{
    return poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, 0) > 0;
}

static void drain(struct sink *sink)
{
    while (sink->backlog.length && is_writable(sink->fd)) {
        ssize_t written = write(sink->fd, sink->backlog.data, next_piece(sink));

        if (written >= 0)
            bytes_drop(&sink->backlog, written);
        else if (errno == EAGAIN)
            break;
        else
            give_up(sink, errno);
    }
    if (sink->backlog.length)
        ev_io_start(event_loop, &sink->writable);
    else
        ev_io_stop(event_loop, &sink->writable);
}

static void on_writable(struct ev_loop *loop, ev_io *watcher, int events)
{
    drain(container_of(watcher, struct sink, writable));
}

static void on_hangup(struct ev_loop *loop, ev_io *watcher, int events)
{
    struct epoll_event event;

    if (epoll_wait(watcher->fd, &event, 1, 0) == 1 && event.events & (EPOLLHUP | EPOLLERR))
        give_up(container_of(watcher, struct sink, hangup), EPIPE);
}

/*
 * libev cannot wait for a hang-up alone, and an idle output is always writable. So it watches an
 * epoll set that holds the output. A terminal signals its hang-up as input, hence EPOLLIN; input
 * that nobody reads wakes only once, by EPOLLET. epoll refuses files, which never hang up.
 */
static void watch_hangup(struct sink *sink)
{
    int set = epoll_create1(EPOLL_CLOEXEC);

    ev_io_init(&sink->hangup, on_hangup, set, EV_READ);
    ev_set_priority(&sink->hangup, 1); /* before a write can fail with some other errno */
    if (epoll_ctl(set, EPOLL_CTL_ADD, sink->fd, &(struct epoll_event){.events = EPOLLIN | EPOLLET}))
        close(set);
    else
        ev_io_start(event_loop, &sink->hangup);
}

/* Frees the text. */
static void put(struct sink *sink, char *text)
{
    if (sink->failure) {
        sink->lost = true;
    } else if (sink->backlog.length > MOST_BACKLOG) {
        give_up(sink, ENOBUFS);
    } else if (sink->fd >= 0) {
        bytes_add(&sink->backlog, text, strlen(text));
        drain(sink);
    }
    free(text);
}

/*
 * A terminal that polls as writable may still block half-way through a line. It is opened anew,
 * since O_NONBLOCK on the inherited descriptor would reach the user's shell too.
 */
static void unblock_terminal(int fd)
{
    const char *name = ttyname(fd);
    int own = name ? open(name, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC) : -1;

    if (own < 0)
        return;
    dup3(own, fd, fd > STDERR_FILENO ? O_CLOEXEC : 0);
    close(own);
}

static void attach(struct sink *sink, int fd)
{
    struct stat status;

    if (fd < 0)
        return;
    unblock_terminal(fd);
    sink->fd = fd;
    sink->is_file = !fstat(fd, &status) && S_ISREG(status.st_mode);
    bytes_free(&sink->backlog);
    ev_io_init(&sink->writable, on_writable, fd, EV_WRITE);
    watch_hangup(sink);
}

static bool is_stdout(const char *path)
{
    struct stat named, out;

    return !stat(path, &named) && !fstat(STDOUT_FILENO, &out) && named.st_dev == out.st_dev &&
           named.st_ino == out.st_ino;
}

void report_open_lines(const char *events_path)
{
    attach(&lines, events_path && is_stdout(events_path) ? STDERR_FILENO : STDOUT_FILENO);
}

/* A plain open would wait for the pipe's reader deaf to signals. */
static int open_fifo(const char *path, struct error *error)
{
    int fd;

    while ((fd = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC)) < 0 && errno == ENXIO &&
           !loop_stopping())
        loop_run_once(clock_mono() + 0.02);
    if (fd < 0)
        error_format(error, "cannot write %s: %s", path,
                     errno == ENXIO ? "nothing reads the pipe" : strerror(errno));
    return fd;
}

bool report_open_records(const char *path, struct error *error)
{
    struct stat status;

    /* Opening /dev/stdout anew fails for a socket, and for another user's pipe. */
    if (is_stdout(path))
        attach(&records, STDOUT_FILENO);
    else if (!stat(path, &status) && S_ISFIFO(status.st_mode))
        attach(&records, open_fifo(path, error));
    else
        attach(&records, records_open(path, error));
    return records.fd >= 0;
}

void report_inherit(void)
{
    unblock_terminal(STDERR_FILENO);
    attach(&records, records.fd);
    attach(&lines, lines.fd);
}

void report_record(enum record_type type, json_t *fields)
{
    put(&records, records_format(type, clock_wall(), fields));
}

void report_line(const char *format, ...)
{
    char text[2048], line[2 * sizeof(text)], stamp[32];
    struct timespec now;

    FORMAT_INTO(text, format);
    escape_line(line, sizeof(line), text);
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(stamp, sizeof(stamp), "%FT%T", gmtime(&now.tv_sec));
    put(&lines, xasprintf("%s.%09ldZ %s\n", stamp, now.tv_nsec, line));
}

void report_error(const char *message)
{
    report_record(RECORD_ERROR, json_pack("{s:o}", "message", text_to_json(message)));
    if (is_writable(STDERR_FILENO))
        complain("%s", message);
}

bool report_flush(void)
{
    double deadline = clock_mono() + FLUSH_SECONDS;

    while ((records.backlog.length || lines.backlog.length) && clock_mono() < deadline)
        loop_run_once(deadline);
    if (records.backlog.length)
        give_up(&records, ETIMEDOUT);
    if (!records.lost)
        return true;

    struct error error;

    error_format(&error, "--events: records were lost: %s", strerror(records.failure));
    report_error(error.text);
    return false;
}
