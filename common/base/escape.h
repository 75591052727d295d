/*
 * Keeps text from users, hosts and logs as text wherever it is written. No form lets a control
 * character through, nor "##", with which Azure's and GitHub's log commands start anywhere in a
 * line.
 */
#pragma once

#include <stdio.h>

enum escape {
    AS_PLAIN, /* '?' for a control character, and "# #" */
    AS_XML,   /* and HTML, in content and in quoted attributes */
    AS_MARKDOWN,
    AS_AZURE, /* a logging command's message or property */
    AS_URL,   /* a path */
    AS_JSON,  /* a whole document in ASCII, whose lines and meaning are kept */
};

void escape_put(FILE *out, enum escape form, const char *text);

/* The format is written as it is, and its only conversion is %s, whose text is escaped. */
__attribute__((format(printf, 3, 4))) void escape_printf(FILE *out, enum escape form,
                                                         const char *format, ...);

/* As much of the AS_PLAIN form as fits, with a NUL. Returns its length, and allocates nothing. */
size_t escape_line(char *line, size_t size, const char *text);
