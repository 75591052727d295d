#include "iodemo/process/log.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <time.h>

#include "common/base/escape.h"
#include "common/base/reserve.h"
#include "common/records/records.h"

#define PATIENCE_MS 1000 /* with a slow reader, before lines are dropped */
#define NOTICE_ROOM (64 << 10)

static struct {
    bool human_time;
    int events;
    atomic_ulong dropped_lines; /* since the last line that was written */
    atomic_bool lines_lost, records_lost;
    int reserves[2]; /* room beside each output, to tell that its disk is full */
} output = {.events = -1, .reserves = {-1, -1}};

static int reserve_beside(int fd)
{
    AUTO_FREE char *link = xasprintf("/proc/self/fd/%d", fd), *path = realpath(link, NULL);
    struct stat status;

    if (!path || fstat(fd, &status) || !S_ISREG(status.st_mode))
        return -1;
    return reserve_take(dirname(path), NOTICE_ROOM);
}

/* Makes room for a notice, and ends the line that a full disk has torn. */
static void make_room(int fd, int reserve)
{
    int why = errno;

    if (reserve >= 0 && (why == ENOSPC || why == EDQUOT)) {
        reserve_give(reserve, NOTICE_ROOM);
        dprintf(fd, "\n");
    }
    errno = why;
}

void log_open(bool human_time, const char *events_path)
{
    struct error error;

    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    output.human_time = human_time;
    if (events_path && (output.events = records_open(events_path, &error)) < 0)
        die(EXIT_USAGE, "--events: %s", error.text);
    /* A closed stdout must stay closed, or the log would go into a reserve. */
    if (fcntl(STDOUT_FILENO, F_GETFD) < 0)
        return;
    output.reserves[0] = reserve_beside(STDOUT_FILENO);
    output.reserves[1] = reserve_beside(output.events);
}

static bool is_writable(int fd, int wait_ms)
{
    struct pollfd request = {.fd = fd, .events = POLLOUT};

    return TEMP_FAILURE_RETRY(poll(&request, 1, wait_ms)) > 0;
}

bool log_is_blocked(void)
{
    return !is_writable(STDOUT_FILENO, 0);
}

void log_tell_loss(const char *what)
{
    if (is_writable(STDERR_FILENO, 0))
        complain("%s", what);
    if (output.events >= 0 && is_writable(output.events, 0))
        records_write(output.events, RECORD_ERROR, json_pack("{ss}", "message", what));
}

static int stamp(char *text, size_t size)
{
    struct timespec now;
    struct tm local;

    clock_gettime(CLOCK_REALTIME, &now);
    if (output.human_time)
        return (int)strftime(text, size, "[%a %b %d %T] ", localtime_r(&now.tv_sec, &local));
    return snprintf(text, size, "[%ld.%06ld] ", (long)now.tv_sec, now.tv_nsec / 1000);
}

/* A pipe that is writable takes PIPE_BUF bytes without waiting. */
static bool put(const char *line, size_t length)
{
    errno = EAGAIN;
    if (!is_writable(STDOUT_FILENO, output.dropped_lines ? 0 : PATIENCE_MS))
        return false;
    errno = ENOSPC; /* for a short write */
    return TEMP_FAILURE_RETRY(write(STDOUT_FILENO, line, length)) == (ssize_t)length;
}

static bool put_loss_notice(void)
{
    char line[128];
    int length = stamp(line, sizeof(line));

    length +=
        snprintf(line + length, sizeof(line) - length, "[DEMO] ERROR: %lu log lines were lost\n",
                 atomic_load(&output.dropped_lines));
    if (!put(line, length))
        return false;
    output.dropped_lines = 0;
    return true;
}

void log_line(const char *source, const char *format, ...)
{
    char text[PIPE_BUF], line[PIPE_BUF];
    va_list args;
    size_t length = stamp(text, sizeof(text));

    length += snprintf(text + length, sizeof(text) - length, "%s ", source);
    va_start(args, format);
    vsnprintf(text + length, sizeof(text) - length, format, args);
    va_end(args);
    length = escape_line(line, sizeof(line), text);
    line[length++] = '\n';
    if ((!output.dropped_lines || put_loss_notice()) && put(line, length))
        return;
    output.dropped_lines++;
    if (!atomic_exchange(&output.lines_lost, true)) {
        snprintf(line, sizeof(line), "cannot write the log (%s); the run goes on without it",
                 errno == EAGAIN ? "it is full" : strerror(errno));
        make_room(STDOUT_FILENO, output.reserves[0]);
        log_tell_loss(line);
        if (output.reserves[0] >= 0)
            put_loss_notice();
    }
}

void log_record(enum record_type type, json_t *fields)
{
    errno = EAGAIN;
    if (output.events >= 0 && !is_writable(output.events, output.records_lost ? 0 : PATIENCE_MS))
        json_decref(fields);
    else if (records_write(output.events, type, fields))
        return;
    if (atomic_exchange(&output.records_lost, true))
        return;

    struct error loss;

    error_format(&loss, "cannot write to the --events file (%s); records are being lost",
                 errno == EAGAIN ? "it is full" : strerror(errno));
    make_room(output.events, output.reserves[1]);
    if (output.reserves[1] >= 0)
        records_write(output.events, RECORD_ERROR, json_pack("{ss}", "message", loss.text));
    log_error("%s", loss.text);
}

bool log_is_incomplete(void)
{
    return output.lines_lost || output.records_lost;
}
