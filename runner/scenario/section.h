/* Shared by the files that read a scenario. The getters follow the rules of
 * common/options/config.h. */
#pragma once

#include "common/options/config.h"
#include "runner/scenario/scenario.h"

/* An array of words, or one string that is split as a shell would. Adds to the list. */
bool keys_get_words(json_t *object, const char *where, const char *key, struct strlist *words,
                    struct error *error);

/* An array of strings, or one, each expanded by a function of ranges.h. Adds to the list. */
bool keys_get_ranges(json_t *object, const char *where, const char *key,
                     bool (*expand)(struct strlist *, const char *, struct error *),
                     struct strlist *list, struct error *error);

bool keys_get_count(json_t *object, const char *where, const char *key, uint64_t least,
                    uint64_t most, uint64_t *count, struct error *error);

/* A finite time. */
bool keys_get_time(json_t *object, const char *where, const char *key, double least,
                   double *seconds, struct error *error);

/* Replaces *path with an absolute one, and writes that back. "program" may be a bare name. */
bool keys_get_path(json_t *object, const char *where, const char *key, const char *directory,
                   char **path, struct error *error);

/* Merges "env" into *env, which it creates if need be. */
bool keys_get_env(json_t *object, const char *where, json_t **env, struct error *error);

/* A checked object under a key, which is added if absent. `inner` gets its name for errors. */
bool keys_get_section(json_t *object, const char *where, const char *key, const char *const keys[],
                      json_t **section, struct error *inner, struct error *error);

/* A variable of the surroundings; NULL if it is unset or empty. */
const char *keys_getenv(const struct surroundings *surroundings, const char *name);

bool scenario_wants_lab(json_t *json);

/* Reads "hosts", "lab", "launcher", "interfaces" and "prefix". */
bool scenario_read_hosts(struct scenario *scenario, const struct surroundings *surroundings,
                         struct error *error);
