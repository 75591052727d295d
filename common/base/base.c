#include "common/base/base.h"

#include "common/base/escape.h"

void error_format(struct error *error, const char *format, ...)
{
    struct error next;

    FORMAT_INTO(next.text, format);
    *error = next;
}

void complain(const char *format, ...)
{
    char text[4096], line[sizeof(text)];

    FORMAT_INTO(text, format);
    escape_line(line, sizeof(line), text);
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, line);
}

void die(enum exit_code code, const char *format, ...)
{
    char text[4096];

    FORMAT_INTO(text, format);
    complain("%s", text);
    exit(code);
}

static void *allocated(void *memory)
{
    if (!memory)
        die(EXIT_USAGE, "out of memory");
    return memory;
}

void *xcalloc(size_t count, size_t size)
{
    return allocated(calloc(count ? count : 1, size));
}

void *xreallocarray(void *old, size_t count, size_t size)
{
    return allocated(reallocarray(old, count ? count : 1, size));
}

char *xstrdup(const char *text)
{
    return allocated(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
    return allocated(strndup(text, length));
}

char *xvasprintf(const char *format, va_list args)
{
    char *text;

    return allocated(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *text = xvasprintf(format, args);
    va_end(args);
    return text;
}
