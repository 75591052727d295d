#include "injector/base/report.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/records/records.h"
#include "injector/base/loop.h"

#define MOST_BACKLOG (16 << 20)
#define FLUSH_SECONDS 3

struct outlet {
    int fd;
    bool is_file;
    int failure; /* an errno; nothing is written after it */
    bool lost;
    char *backlog;
    size_t size;
};

static struct outlet records = {-1}, lines = {-1};

static void give_up(struct outlet *outlet, int why)
{
    outlet->failure = why;
    outlet->lost |= outlet->size > 0;
    outlet->size = 0;
    loop_forget(outlet->fd);
    loop_stop(outlet == &records ? "Cannot write records" : "Output closed");
}

/* A pipe that polls as writable takes PIPE_BUF bytes at once. Whole lines go together. */
static size_t next_piece(const struct outlet *outlet)
{
    if (outlet->is_file || outlet->size <= PIPE_BUF)
        return outlet->size;

    const char *end = memrchr(outlet->backlog, '\n', PIPE_BUF);

    return end ? (size_t)(end + 1 - outlet->backlog) : PIPE_BUF;
}

static void drain(void *data, short events)
{
    struct outlet *outlet = data;

    if (events & (POLLHUP | POLLERR | POLLNVAL)) {
        give_up(outlet, EPIPE);
        return;
    }
    while (outlet->size && poll(&(struct pollfd){outlet->fd, POLLOUT}, 1, 0) > 0) {
        ssize_t written = write(outlet->fd, outlet->backlog, next_piece(outlet));

        if (written < 0 && errno == EAGAIN)
            break;
        if (written < 0) {
            give_up(outlet, errno);
            return;
        }
        outlet->size -= written;
        memmove(outlet->backlog, outlet->backlog + written, outlet->size);
    }
    loop_watch(outlet->fd, outlet->size ? POLLOUT : 0, drain, outlet);
}

/* Frees the text. */
static void put(struct outlet *outlet, char *text)
{
    size_t length = strlen(text);

    if (outlet->failure) {
        outlet->lost = true;
    } else if (outlet->size > MOST_BACKLOG) {
        give_up(outlet, ENOBUFS);
    } else if (outlet->fd >= 0) {
        outlet->backlog = xreallocarray(outlet->backlog, outlet->size + length, 1);
        memcpy(outlet->backlog + outlet->size, text, length); // NOLINT: it is not a string
        outlet->size += length;
        drain(outlet, 0);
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

static void attach(struct outlet *outlet, int fd)
{
    struct stat status;

    unblock_terminal(fd);
    outlet->fd = fd;
    outlet->size = 0;
    outlet->is_file = !fstat(fd, &status) && S_ISREG(status.st_mode);
    if (fd >= 0)
        drain(outlet, 0);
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

static int open_records(const char *path, struct error *error)
{
    struct stat status;
    int fd;

    /* Opening /dev/stdout anew fails for a socket, and for another user's pipe. */
    if (is_stdout(path))
        return STDOUT_FILENO;
    if (stat(path, &status) || !S_ISFIFO(status.st_mode))
        return records_open(path, error);
    /* A plain open would wait for the pipe's reader deaf to signals. */
    while ((fd = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC)) < 0 && errno == ENXIO &&
           !loop_stopping())
        loop_wait(clock_mono() + 0.02);
    if (fd < 0)
        error_format(error, "cannot write %s: %s", path,
                     errno == ENXIO ? "nothing reads the pipe" : strerror(errno));
    return fd;
}

bool report_open_records(const char *events_path, struct error *error)
{
    int fd = open_records(events_path, error);

    attach(&records, fd);
    return fd >= 0;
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
    char text[2048], stamp[32];
    struct timespec now;
    va_list args;

    va_start(args, format);
    vsnprintf(text, sizeof(text), format, args);
    va_end(args);
    for (char *c = text; *c; c++) {
        if (iscntrl((unsigned char)*c))
            *c = '?';
    }
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(stamp, sizeof(stamp), "%FT%T", gmtime(&now.tv_sec));
    put(&lines, xasprintf("%s.%09ldZ %s\n", stamp, now.tv_nsec, text));
}

void report_error(const char *message)
{
    report_record(RECORD_ERROR, json_pack("{s:o}", "message", text_to_json(message)));
    if (poll(&(struct pollfd){STDERR_FILENO, POLLOUT}, 1, 0) > 0)
        complain("%s", message);
}

bool report_flush(void)
{
    double deadline = clock_mono() + FLUSH_SECONDS;

    while ((records.size || lines.size) && clock_mono() < deadline)
        loop_wait(deadline);
    if (records.size)
        give_up(&records, ETIMEDOUT);
    if (!records.lost)
        return true;

    struct error error;

    error_format(&error, "--events: records were lost: %s", strerror(records.failure));
    report_error(error.text);
    return false;
}
