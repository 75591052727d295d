/* Allow-lists: which errors are expected, and when. docs/allow-lists.md has the format. */
#pragma once

#include "analyzer/input/regex.h"
#include "common/records/vocabulary.h"

#define ROLE_ANY ROLE_UNKNOWN

enum allow_when {
    WHEN_ALWAYS,
    WHEN_FAULT,
    WHEN_STARTUP,
    WHEN_SHUTDOWN,
    WHEN_CHURN,
};

extern const char *const when_names[];

#define WHEN_BIT(when) (1u << (when))

/* Patterns see no more of a line than this. */
#define ALLOW_SUBJECT_MAX 4096

struct allow_entry {
    char *id, *file, *pattern, *reason, *example;
    char *issue, *expires; /* or NULL */
    pcre2_code *code;
    enum role role;
    unsigned when;                     /* WHEN_BITs */
    double grace;                      /* or NAN for the run's */
    uint64_t min_version, max_version; /* of UCX, inclusive; 0 and UINT64_MAX if there is none */
    uint64_t max_count;
    bool expired;
};

/* A zeroed list excuses nothing. A list's own entries come before those that it inherits. */
struct allow_list {
    struct allow_entry *entries;
    size_t count;
    struct strlist files;
};

/*
 * Loads the lists of some branches, with commas between them. `today` is YYYY-MM-DD. What the user
 * should know goes to `notes`. The list must be freed after a failure too.
 */
bool allow_load(struct allow_list *list, const char *folder, const char *branches,
                const char *today, struct strlist *notes, struct error *error);

void allow_free(struct allow_list *list);

/* "1.18.1" as a number that compares. Parts that are absent count as `fill`. 0 if malformed. */
uint64_t version_parse(struct text text, unsigned fill);

/* Why an entry does not hold for such a process, or NULL. A version of 0 is unknown. */
const char *allow_rules_out(const struct allow_entry *entry, enum role role, uint64_t version);
