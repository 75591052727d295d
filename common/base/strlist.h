/* A growing list of strings. A zeroed list is empty; once it has items, a NULL follows them. */
#pragma once

#include "common/base/base.h"

struct strlist {
    char **items; /* owned */
    size_t count;
};

void strlist_add(struct strlist *list, const char *text);
PRINTF(2) void strlist_addf(struct strlist *list, const char *format, ...);
void strlist_extend(struct strlist *list, const struct strlist *from);
void strlist_remove(struct strlist *list, size_t index);

/* Adds the non-empty pieces of the text between any of the separator characters. */
void strlist_split(struct strlist *list, const char *text, const char *separators);

bool strlist_contains(const struct strlist *list, const char *text);

/* The caller frees the result. */
char *strlist_join(const struct strlist *list, const char *separator);

/* Leaves the list empty. */
void strlist_free(struct strlist *list);

/* The type of a list that is freed when it goes out of scope. */
#define AUTO_STRLIST __attribute__((cleanup(strlist_free))) struct strlist
