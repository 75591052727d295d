#include "common/options/words.h"

#include <ctype.h>
#include <sys/param.h>

#include "common/base/strlist.h"

#define LONGEST_WORD 64

int words_find(const char *const words[], const char *text)
{
    while (isspace((unsigned char)*text))
        text++;

    size_t length = strlen(text);

    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    for (int i = 0; words[i]; i++) {
        if (strlen(words[i]) == length && !strncasecmp(words[i], text, length))
            return i;
    }
    return -1;
}

static size_t edit_distance(const char *a, const char *b)
{
    size_t a_length = strnlen(a, LONGEST_WORD), b_length = strnlen(b, LONGEST_WORD);
    size_t row[LONGEST_WORD + 1];

    for (size_t j = 0; j <= LONGEST_WORD; j++)
        row[j] = j;
    for (size_t i = 0; i < a_length; i++) {
        size_t diagonal = row[0]++;

        for (size_t j = 0; j < b_length; j++) {
            size_t replace = strncasecmp(a + i, b + j, 1) ? diagonal + 1 : diagonal;

            diagonal = row[j + 1];
            row[j + 1] = MIN(replace, MIN(row[j], diagonal) + 1);
        }
    }
    return row[b_length];
}

const char *words_nearest(const char *const words[], const char *text)
{
    const char *best = words[0];

    for (int i = 1; words[i]; i++) {
        if (edit_distance(words[i], text) < edit_distance(best, text))
            best = words[i];
    }
    return best;
}

bool words_choose(const char *const words[], const char *text, int *index, struct error *error)
{
    int found = words_find(words, text);

    if (found >= 0) {
        *index = found;
        return true;
    }

    AUTO_STRLIST list = {0};

    for (int i = 0; words[i]; i++)
        strlist_add(&list, words[i]);

    AUTO_FREE char *choices = strlist_join(&list, ", ");

    error_format(error, "'%s' is not one of: %s", text, choices);
    return false;
}
