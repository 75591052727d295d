/* Allow-lists: which errors are expected, and when. docs/allow-lists.md has the format. */
#pragma once

#include "analyzer/input/allow_entry.h"

/* A zeroed list excuses nothing. A list's own entries come before those that it inherits. */
struct allow_list {
    struct allow_entry *entries;
    size_t count;
    struct strlist files;
};

/*
 * Loads the lists of some branches, with commas between them, from a folder, or with NULL from the
 * shipped ones. `today` is YYYY-MM-DD. What the user should know goes to `notes`. The list must be
 * freed after a failure too.
 */
bool allow_load(struct allow_list *list, const char *folder, const char *branches,
                const char *today, struct strlist *notes, struct error *error);

void allow_free(struct allow_list *list);
