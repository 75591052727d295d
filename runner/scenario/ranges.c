#include "runner/scenario/ranges.h"

#include <ctype.h>

#define SEPARATORS ", \t\r\n"
#define LONGEST_NAME 255

static bool has_room(const struct strlist *list, struct error *error)
{
    return list->count < RANGES_MAX_ITEMS ||
           error_set(error, "more than the limit of %d items", RANGES_MAX_ITEMS);
}

static bool add_range(struct strlist *numbers, const char *text, struct error *error)
{
    char *end;
    unsigned long first = strtoul(text, &end, 10), last = first;
    int width = *text == '0' ? (int)(end - text) : 0;

    if (*end == '-' && isdigit((unsigned char)end[1]))
        last = strtoul(end + 1, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || last < first || last > INT32_MAX)
        return error_set(error, "'%s' is neither a number nor a range such as 0-3", text);
    for (; first <= last; first++) {
        if (!has_room(numbers, error))
            return false;
        strlist_addf(numbers, "%0*lu", width, first);
    }
    return true;
}

bool ranges_numbers(struct strlist *numbers, const char *text, struct error *error)
{
    AUTO_STRLIST ranges = {0};

    strlist_split(&ranges, text, SEPARATORS);

    bool ok = ranges.count || error_set(error, "the list of numbers is empty");

    for (size_t i = 0; ok && i < ranges.count; i++)
        ok = add_range(numbers, ranges.items[i], error);
    return ok;
}

static bool add_name(struct strlist *names, const char *name, struct error *error)
{
    const char *open = strchr(name, '['), *close = open ? strchr(open, ']') : NULL;

    if (!has_room(names, error))
        return false;
    if (!open) {
        strlist_add(names, name);
        return true;
    }
    if (!close)
        return error_set(error, "the [ is not closed in '%s'", name);

    AUTO_STRLIST numbers = {0};
    AUTO_FREE char *inside = xstrndup(open + 1, close - open - 1);
    bool ok = ranges_numbers(&numbers, inside, error);

    for (size_t i = 0; ok && i < numbers.count; i++) {
        AUTO_FREE char *next =
            xasprintf("%.*s%s%s", (int)(open - name), name, numbers.items[i], close + 1);

        ok = add_name(names, next, error);
    }
    return ok;
}

bool ranges_names(struct strlist *names, const char *text, struct error *error)
{
    bool ok = true;

    while (ok && *(text += strspn(text, SEPARATORS))) {
        size_t length = 0, outside = 0;

        for (bool inside = false; text[length] && (inside || !strchr(SEPARATORS, text[length]));
             length++) {
            if (!inside)
                outside++;
            inside = text[length] == '[' || (inside && text[length] != ']');
        }
        if (outside > LONGEST_NAME)
            return error_set(error, "a name is longer than the limit of %d bytes", LONGEST_NAME);

        AUTO_FREE char *name = xstrndup(text, length);

        ok = add_name(names, name, error);
        text += length;
    }
    return ok;
}
