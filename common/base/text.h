/* A piece of somebody else's buffer, with no NUL at its end, and ways to walk along it. */
#pragma once

#include "common/base/base.h"

struct text {
    const char *at, *end;
};

static inline struct text text_of(const char *string)
{
    return (struct text){string, string + strlen(string)};
}

static inline size_t text_length(struct text text)
{
    return text.end - text.at;
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool text_starts(struct text text, const char *prefix)
{
    size_t length = strlen(prefix);

    return text_length(text) >= length && !memcmp(text.at, prefix, length);
}

static inline bool text_ends(struct text text, const char *suffix)
{
    size_t length = strlen(suffix);

    return text_length(text) >= length && !memcmp(text.end - length, suffix, length);
}

static inline bool text_equal(struct text a, struct text b)
{
    return text_length(a) == text_length(b) && !memcmp(a.at, b.at, text_length(a));
}

/* Those that take a pointer move past what they read, and only if they succeed. */
static inline bool text_skip(struct text *text, const char *prefix)
{
    if (!text_starts(*text, prefix))
        return false;
    text->at += strlen(prefix);
    return true;
}

static inline void text_skip_bom(struct text *text)
{
    text_skip(text, "\xef\xbb\xbf");
}

static inline void text_skip_blanks(struct text *text)
{
    while (text->at < text->end && (*text->at == ' ' || *text->at == '\t'))
        text->at++;
}

/* Blanks, line ends and other control characters. */
static inline void text_trim_end(struct text *text)
{
    while (text->end > text->at && (unsigned char)text->end[-1] <= ' ')
        text->end--;
}

/* Takes what lies before the next `stop`, and moves past that. */
static inline bool text_until(struct text *text, char stop, struct text *piece)
{
    const char *found = memchr(text->at, stop, text_length(*text));

    if (!found)
        return false;
    *piece = (struct text){text->at, found};
    text->at = found + 1;
    return true;
}

/* Not memmem, which spends longer on its table than this does on a whole log line. */
static inline bool text_skip_past(struct text *text, const char *part)
{
    for (struct text rest = *text; (rest.at = memchr(rest.at, *part, text_length(rest)));
         rest.at++) {
        if (text_skip(&rest, part)) {
            *text = rest;
            return true;
        }
    }
    return false;
}

static inline bool text_has(struct text text, const char *part)
{
    return text_skip_past(&text, part);
}

static inline bool text_count(struct text *text, uint64_t *count)
{
    const char *at = text->at;
    uint64_t value = 0;

    for (uint64_t digit; at < text->end && (digit = (unsigned char)*at - (uint64_t)'0') < 10; at++)
        value = value * 10 + digit;
    if (at == text->at || at - text->at > 18)
        return false;
    text->at = at;
    *count = value;
    return true;
}
