#include "common/records/records.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "common/base/clock.h"

char *records_format(enum record_type type, double wall_time, json_t *fields)
{
    static atomic_ulong count;
    struct clock_reading now = clock_read();

    if (type == RECORD_START) {
        count = 0;
        field_set_text(fields, "boot", clock_mono_id().text);
    }

    /* 15 digits keep 10 microseconds of an epoch time, and print 0.1 as 0.1. */
    AUTO_FREE char *body = json_dumps(fields, JSON_COMPACT | JSON_EMBED | JSON_REAL_PRECISION(15));
    char *line = xasprintf("{\"v\":%d,\"type\":\"%s\",\"t\":%.6f,\"mono\":%.6f,\"seq\":%lu%s%s}\n",
                           RECORDS_VERSION, record_type_names[type], wall_time,
                           now.mono - (now.wall - wall_time), count++, body && *body ? "," : "",
                           body ? body : "");

    json_decref(fields);
    return line;
}

static bool ends_in_torn_line(const char *path, off_t size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    char last;

    if (fd < 0)
        return false;

    bool torn = pread(fd, &last, 1, size - 1) == 1 && last != '\n';

    close(fd);
    return torn;
}

int records_open(const char *path, struct error *error)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, 0644);
    struct stat status;

    if (fd >= 0 && !fstat(fd, &status) &&
        (!status.st_size || !ends_in_torn_line(path, status.st_size) || write(fd, "\n", 1) == 1))
        return fd;
    error_format(error, "cannot write %s: %s", path, strerror(errno));
    if (fd >= 0)
        close(fd);
    return -1;
}

bool records_write(int fd, enum record_type type, json_t *fields)
{
    AUTO_FREE char *line = records_format(type, clock_wall(), fields);
    ssize_t length = (ssize_t)strlen(line);
    ssize_t written = fd < 0 ? length : TEMP_FAILURE_RETRY(write(fd, line, length));

    if (written >= 0 && written < length)
        errno = ENOSPC;
    return written == length;
}
