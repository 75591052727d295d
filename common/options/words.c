#include "common/options/words.h"

#include <ctype.h>
#include <sys/param.h>

#define LONGEST_WORD 64

bool words_equal(const char *a, const char *b)
{
    a += strspn(a, BLANKS);
    b += strspn(b, BLANKS);
    for (; *a && tolower((unsigned char)*a) == tolower((unsigned char)*b); a++)
        b++;
    return !a[strspn(a, BLANKS)] && !b[strspn(b, BLANKS)];
}

int words_find(const char *const words[], const char *text)
{
    for (int i = 0; words[i]; i++) {
        if (words_equal(words[i], text))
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
    error_format(error, "'%s' is not one of: ", text);
    for (int i = 0; words[i]; i++)
        error_format(error, "%s%s%s", error->text, i ? ", " : "", words[i]);
    return false;
}
