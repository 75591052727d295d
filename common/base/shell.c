#include "common/base/shell.h"

#include "common/base/files.h"

bool shell_split(struct strlist *words, const char *text, struct error *error)
{
    AUTO_FREE char *word = xcalloc(strlen(text) + 1, 1);
    char quote = 0;

    for (const char *c = text; *(c += strspn(c, BLANKS));) {
        char *end = word;

        for (; *c && (quote || !strchr(BLANKS, *c)); c++) {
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
    return !quote || error_set(error, "the quote %c is not closed in: %s", quote, text);
}

void shell_put(FILE *out, const char *before, const char *word, const char *after)
{
    const char *quote = *word && !word[strspn(word, SHELL_ALPHANUMERIC "_@%+=:,./-")] ? "" : "'";

    fprintf(out, "%s%s", before, quote);
    for (; *word; word++) {
        if (*word == '\'')
            fputs("'\\''", out);
        else
            putc(*word, out);
    }
    fprintf(out, "%s%s", quote, after);
}

char *shell_join(const struct strlist *words)
{
    struct memory_file line;

    memory_file_open(&line);
    for (size_t i = 0; i < words->count; i++)
        shell_put(line.stream, i ? " " : "", words->items[i], "");
    return memory_file_close(&line);
}
