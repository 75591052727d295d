/* Exit codes, errors, and allocation that cannot fail. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum exit_code {
    EXIT_PASS = 0,
    EXIT_FAIL = 1,
    EXIT_USAGE = 2,        /* bad usage, configuration or set-up */
    EXIT_INCONCLUSIVE = 3, /* the rig failed, so the run proves nothing */
    EXIT_CORRUPTION = 4,
};

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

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
