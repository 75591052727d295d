#include "runner/run/console.h"

#include <poll.h>
#include <sys/ioctl.h>

#include "common/base/clock.h"
#include "common/base/escape.h"

#define STAMP "%7.1f s  "

static double clock_start, last_progress; /* on the monotonic clock; or 0 */
static bool progress_shown;

static bool has_room(void)
{
    return poll(&(struct pollfd){.fd = STDOUT_FILENO, .events = POLLOUT}, 1, 0) > 0;
}

void console_start_clock(void)
{
    clock_start = last_progress = clock_mono();
}

static void replace_progress(const char *line)
{
    struct winsize size = {0};

    if ((!*line && !progress_shown) || !has_room())
        return;
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    printf("\r\033[K%.*s", size.ws_col ? size.ws_col - 1 : 79, line);
    fflush(stdout);
    progress_shown = *line;
}

void console_progress(const char *text, double period)
{
    const char *term = getenv("TERM");
    char line[128];

    if (!*text) {
        replace_progress("");
    } else if (isatty(STDOUT_FILENO) && !(term && !strcmp(term, "dumb"))) {
        snprintf(line, sizeof(line), STAMP "%s", clock_mono() - clock_start, text);
        replace_progress(line);
    } else if (clock_mono() - last_progress >= period) {
        console_event("%s", text);
        last_progress = clock_mono();
    }
}

__attribute__((format(printf, 3, 0))) static void print(FILE *file, const char *prefix,
                                                        const char *format, va_list args)
{
    AUTO_FREE char *text = xvasprintf(format, args);

    replace_progress("");
    escape_printf(file, AS_PLAIN, "%s%s\n", prefix, text);
    fflush(file);
}

void console_line(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    print(stdout, "", format, args);
    va_end(args);
}

void console_error(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    print(stderr, "io_run: ", format, args);
    va_end(args);
}

void console_event(const char *format, ...)
{
    char stamp[32] = "";
    va_list args;

    if (!has_room())
        return;
    if (clock_start != 0)
        snprintf(stamp, sizeof(stamp), STAMP, clock_mono() - clock_start);
    va_start(args, format);
    print(stdout, stamp, format, args);
    va_end(args);
}
