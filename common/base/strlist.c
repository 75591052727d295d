#include "common/base/strlist.h"

static void adopt(struct strlist *list, char *text)
{
    list->items = xreallocarray(list->items, list->count + 2, sizeof(*list->items));
    list->items[list->count++] = text;
    list->items[list->count] = NULL;
}

void strlist_add(struct strlist *list, const char *text)
{
    adopt(list, xstrdup(text));
}

void strlist_addf(struct strlist *list, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    adopt(list, xvasprintf(format, args));
    va_end(args);
}

void strlist_extend(struct strlist *list, const struct strlist *from)
{
    for (size_t i = 0; i < from->count; i++)
        strlist_add(list, from->items[i]);
}

void strlist_remove(struct strlist *list, size_t index)
{
    free(list->items[index]);
    memmove(list->items + index, list->items + index + 1, (list->count-- - index) * sizeof(char *));
}

void strlist_split(struct strlist *list, const char *text, const char *separators)
{
    while (*(text += strspn(text, separators))) {
        size_t length = strcspn(text, separators);

        adopt(list, xstrndup(text, length));
        text += length;
    }
}

bool strlist_contains(const struct strlist *list, const char *text)
{
    for (size_t i = 0; i < list->count; i++) {
        if (!strcmp(list->items[i], text))
            return true;
    }
    return false;
}

char *strlist_join(const struct strlist *list, const char *separator)
{
    size_t size = 1;

    for (size_t i = 0; i < list->count; i++)
        size += strlen(list->items[i]) + strlen(separator);

    char *text = xcalloc(size, 1), *end = text;

    for (size_t i = 0; i < list->count; i++)
        end = stpcpy(stpcpy(end, i ? separator : ""), list->items[i]);
    return text;
}

void strlist_free(struct strlist *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (struct strlist){0};
}
