#include "common/base/escape.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdbool.h>
#include <string.h>

/* What stands for one character of the text. */
struct escaped {
    char text[8];
    size_t consumed;
};

/* The length of a character that terminals act on or XML forbids, or 0. */
static size_t unsafe_length(const unsigned char *at)
{
    if (at[0] < ' ' || at[0] == 0x7f)
        return 1;
    if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0) /* C1 controls */
        return 2;
    if (at[0] == 0xe2 && at[1] == 0x80 && at[2] >= 0xa8 && at[2] <= 0xae) /* breaks, direction */
        return 3;
    return at[0] == 0xef && at[1] == 0xbf && at[2] >= 0xbe ? 3 : 0;
}

static struct escaped escape_next(enum escape form, const char *at)
{
    size_t unsafe = form == AS_URL || form == AS_JSON ? 0 : unsafe_length((const void *)at);
    struct escaped next = {.text = {*at}, .consumed = 1};
    bool command = at[0] == '#' && at[1] == '#';
    unsigned char c = *at;

    if (unsafe)
        next = (struct escaped){.text = "?", .consumed = unsafe};
    else if (command && (form == AS_PLAIN || form == AS_AZURE))
        strcpy(next.text, "# ");
    else if (command && form == AS_JSON)
        strcpy(next.text, "\\u0023");
    else if ((form == AS_XML && strchr("<>&\"'#", c)) ||
             (form == AS_MARKDOWN && strchr("<>&@$", c)))
        sprintf(next.text, "&#%d;", c);
    else if (form == AS_MARKDOWN && strchr("\\`*_[]|#~!", c))
        sprintf(next.text, "\\%c", c);
    else if (form == AS_AZURE && c == '%')
        strcpy(next.text, "%AZP25");
    else if ((form == AS_AZURE && strchr(";]", c)) ||
             (form == AS_URL && !isalnum(c) && !strchr("/._-", c)))
        sprintf(next.text, "%%%02X", c);
    return next;
}

void escape_put(FILE *out, enum escape form, const char *text)
{
    while (*text) {
        struct escaped next = escape_next(form, text);

        fputs(next.text, out);
        text += next.consumed;
    }
}

void escape_printf(FILE *out, enum escape form, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    for (const char *slot; (slot = strstr(format, "%s")); format = slot + strlen("%s")) {
        fwrite(format, 1, slot - format, out);
        escape_put(out, form, va_arg(args, const char *));
    }
    va_end(args);
    fputs(format, out);
}

size_t escape_line(char *line, size_t size, const char *text)
{
    char *end = line;

    *end = '\0';
    while (*text) {
        struct escaped next = escape_next(AS_PLAIN, text);

        if (end + strlen(next.text) >= line + size)
            break;
        end = stpcpy(end, next.text);
        text += next.consumed;
    }
    return end - line;
}
