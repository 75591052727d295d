/* One entry of an allow-list file. */
#pragma once

#include "analyzer/input/regex.h"
#include "common/records/vocabulary.h"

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
    char *file;
    struct strlist examples;
    struct strlist after; /* the ids of entries, one of which must have matched just before */
    json_t *json;         /* it owns the other strings */
    const char *id, *pattern, *reason;
    const char *issue, *expires; /* or NULL */
    pcre2_code *code;
    enum role role;                    /* ROLE_UNKNOWN for any */
    unsigned when;                     /* WHEN_BITs */
    double grace;                      /* or NAN for the run's */
    uint64_t min_version, max_version; /* of UCX, inclusive; 0 and UINT64_MAX if there is none */
    uint64_t max_count;
    bool expired;
};

/* Checks and compiles it. The entry must be freed after a failure too. */
bool allow_entry_parse(json_t *object, const char *file, size_t index, const char *today,
                       struct allow_entry *entry, struct error *error);

void allow_entry_free(struct allow_entry *entry);

/* Adds the value of a key that takes a string or an array of them. */
bool allow_get_names(json_t *object, const char *where, const char *key, struct strlist *names,
                     struct error *error);

/* "1.18.1" as a number that compares. Parts that are absent count as `fill`. 0 if malformed. */
uint64_t version_parse(struct text text, unsigned fill);
