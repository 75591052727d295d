#include "runner/run/console.h"

#include <ctype.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static bool status_shown;

static bool has_room(void)
{
    return poll(&(struct pollfd){STDOUT_FILENO, POLLOUT}, 1, 0) > 0;
}

bool console_is_terminal(void)
{
    const char *term = getenv("TERM");

    return isatty(STDOUT_FILENO) && !(term && !strcmp(term, "dumb"));
}

void console_status(const char *text)
{
    struct winsize size = {0};

    if ((!*text && !status_shown) || !console_is_terminal() || !has_room())
        return;
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    printf("\r\033[K%.*s", size.ws_col ? size.ws_col - 1 : 79, text);
    fflush(stdout);
    status_shown = *text;
}

__attribute__((format(printf, 3, 0))) static void print(FILE *file, const char *prefix,
                                                        const char *format, va_list args)
{
    char *text;

    if (vasprintf(&text, format, args) < 0)
        return;
    console_status("");
    for (char *c = text; *c; c++) {
        if (iscntrl((unsigned char)*c) || !strncasecmp(c, "##vso[", 6) || !strncmp(c, "##[", 3))
            *c = '?';
    }
    fprintf(file, "%s%s\n", prefix, text);
    fflush(file);
    free(text);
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

void console_event(double elapsed, const char *format, ...)
{
    char prefix[32] = "";
    va_list args;

    if (!has_room())
        return;
    if (elapsed >= 0)
        snprintf(prefix, sizeof(prefix), "%7.1f s  ", elapsed);
    va_start(args, format);
    print(stdout, prefix, format, args);
    va_end(args);
}
