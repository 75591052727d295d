/* What every file needs: the core of the C library, exit codes, errors, and allocation. */
#pragma once

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum exit_code {
    EXIT_PASS = 0,
    EXIT_FAIL = 1,
    EXIT_USAGE = 2,        /* bad usage, configuration or set-up */
    EXIT_INCONCLUSIVE = 3, /* the rig failed, so the run proves nothing */
    EXIT_CORRUPTION = 4,
};

#define BLANKS " \t\n\v\f\r"
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

/* In a PRINTF function: writes its message into an array, as far as that fits. */
#define FORMAT_INTO(array, format)                                                                 \
    do {                                                                                           \
        va_list args;                                                                              \
        va_start(args, format);                                                                    \
        vsnprintf(array, sizeof(array), format, args);                                             \
        va_end(args);                                                                              \
    } while (0)

static inline void free_at(void *variable)
{
    free(*(void **)variable);
}

/* For a pointer that is freed when it goes out of scope, as jansson's json_auto_t is. */
#define AUTO_FREE __attribute__((cleanup(free_at)))

/* Why a call failed, for the caller to show. It is written only on failure. */
struct error {
    char text[1024];
};

/* The arguments may include error->text, to put context before an error. */
PRINTF(2) void error_format(struct error *error, const char *format, ...);

/* As error_format, and false: `return error_set(error, ...);`. */
#define error_set(...) (error_format(__VA_ARGS__), false)

/* Prints "program: message" to stderr, as one line of plain text (escape.h). */
PRINTF(1) void complain(const char *format, ...);

/* Complains, then exits. */
PRINTF(2) _Noreturn void die(enum exit_code code, const char *format, ...);

/* These exit with EXIT_USAGE when memory runs out. */
#define ALLOCATOR __attribute__((returns_nonnull, warn_unused_result))
ALLOCATOR void *xcalloc(size_t count, size_t size);
ALLOCATOR void *xreallocarray(void *old, size_t count, size_t size);
ALLOCATOR char *xstrdup(const char *text);
ALLOCATOR char *xstrndup(const char *text, size_t length);
ALLOCATOR PRINTF(1) char *xasprintf(const char *format, ...);
ALLOCATOR __attribute__((format(printf, 1, 0))) char *xvasprintf(const char *format, va_list args);
