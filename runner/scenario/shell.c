#include "runner/scenario/shell.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

bool shell_split(struct strlist *words, const char *text, struct error *error)
{
    char *word = xcalloc(strlen(text) + 1, 1), quote = 0;
    const char *c = text;

    while (*c) {
        char *end = word;

        if (isspace((unsigned char)*c)) {
            c++;
            continue;
        }
        for (; *c && (quote || !isspace((unsigned char)*c)); c++) {
            if (*c == quote)
                quote = 0;
            else if (!quote && (*c == '\'' || *c == '"'))
                quote = *c;
            else if (*c == '\\' && c[1] && (!quote || (quote == '"' && strchr("\"\\$`", c[1]))))
                *end++ = *++c;
            else
                *end++ = *c;
        }
        *end = 0;
        strlist_add(words, word);
    }
    free(word);
    return !quote || error_set(error, "the quote %c is not closed in: %s", quote, text);
}

char *shell_quote(const char *word)
{
    if (*word && !word[strspn(word, SHELL_ALPHANUMERIC "_@%+=:,./-")])
        return xstrdup(word);

    char *text = xcalloc(4 * strlen(word) + 3, 1), *end = text;

    *end++ = '\'';
    for (; *word; word++) {
        if (*word == '\'')
            end = stpcpy(end, "'\\''");
        else
            *end++ = *word;
    }
    *end = '\'';
    return text;
}

char *shell_join(const struct strlist *words)
{
    struct strlist quoted = {0};

    for (size_t i = 0; i < words->count; i++) {
        char *word = shell_quote(words->items[i]);

        strlist_add(&quoted, word);
        free(word);
    }

    char *text = strlist_join(&quoted, " ");

    strlist_free(&quoted);
    return text;
}

void shell_append(struct strlist *words, const struct strlist *from)
{
    for (size_t i = 0; i < from->count; i++)
        strlist_add(words, from->items[i]);
}
