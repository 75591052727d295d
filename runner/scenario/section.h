/*
 * One object of a scenario, and getters for its keys. They follow the rules of
 * common/options/config.h, and write the section's error when they fail.
 */
#pragma once

#include "common/base/strlist.h"
#include "common/options/config.h"

/* What a scenario takes from outside its file. */
struct surroundings {
    const char *name;      /* for a scenario that has none */
    const char *directory; /* relative paths start here */
    const char *prefix;    /* of this program */
    char *const *environment;
    uint64_t seed; /* for a scenario that has none */
};

struct section {
    json_t *json;       /* NULL has no keys */
    struct error where; /* names it in errors */
    const struct surroundings *surroundings;
    struct error *error;
};

/* The object under a key, which is added if absent, and may have only the given keys. */
bool section_open(const struct section *outer, const char *key, const char *const keys[],
                  struct section *inner);

/* As config_refuse. The second keeps the error that the section has, as the reason. */
#define section_refuse(section, ...)                                                               \
    config_refuse((section)->error, (section)->where.text, __VA_ARGS__)
#define section_blame(section, key) section_refuse(section, key, "%s", (section)->error->text)

/* A finite time. */
bool section_time(const struct section *section, const char *key, double least, double *seconds);
bool section_count(const struct section *section, const char *key, uint64_t least, uint64_t most,
                   uint64_t *count);
/* Bytes, or a string such as "2G". */
bool section_size(const struct section *section, const char *key, uint64_t *bytes);
bool section_flag(const struct section *section, const char *key, bool *flag);
bool section_string(const struct section *section, const char *key, const char **text);

/* An array of words, or one string that is split as a shell would. Adds to the list. */
bool section_words(const struct section *section, const char *key, struct strlist *words);

/* An array of strings, or one. Adds each to the list, through a function of ranges.h if given. */
bool section_ranges(const struct section *section, const char *key,
                    bool (*expand)(struct strlist *, const char *, struct error *),
                    struct strlist *list);

/* Makes the path absolute, in the JSON too. "program" may be a bare name. */
bool section_path(const struct section *section, const char *key, const char **path);

/* Merges "env" into *env, which it creates if need be. */
bool section_env(const struct section *section, json_t **env);

/* A variable of the surroundings; NULL if it is unset or empty. */
const char *section_getenv(const struct section *section, const char *name);
