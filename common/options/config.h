/*
 * JSON files that people write: scenarios, schedules and allow-lists.
 *
 * `where` names the object in errors, as in "demo.json: faults[2]". A getter leaves its output
 * alone when the key is absent or null, so set the default first. Strings and values belong to the
 * object.
 */
#pragma once

#include <jansson.h>

#include "common/base/base.h"

#define CONFIG_MAX_BYTES (4 << 20)

/* The `where` of an object that a program has made from its flags, one key for each. */
#define CONFIG_FLAGS ""

struct config_label {
    char text[1024];
};

/* What an error calls a key: `where: "some_key"`, or for CONFIG_FLAGS `--some-key`. */
struct config_label config_label(const char *where, const char *key);

/* Sets an error about a key's value, after its label, and is false. Arguments as for error_set. */
#define config_refuse(error, where, key, ...)                                                      \
    (error_format(error, __VA_ARGS__),                                                             \
     error_set(error, "%s: %s", config_label(where, key).text, (error)->text))

/* Reads a file that holds one object. Skips a BOM; a repeated key is an error. NULL on failure. */
json_t *config_load(const char *path, struct error *error);

/*
 * Call this first on each object. It checks that the value is an object with only the given keys
 * (NULL-terminated), and respells those that differ only in case or in blanks around them.
 */
bool config_check_keys(json_t *object, const char *where, const char *const keys[],
                       struct error *error);

/* An absent "version" means 1. A version above `newest` is an error. */
bool config_check_version(json_t *object, const char *where, int newest, struct error *error);

/* The value, or NULL if the key is absent or null. */
json_t *config_given(json_t *object, const char *key);

/* A new reference to an array: the value if it is one, or else an array of the value, if given. */
json_t *config_items(json_t *object, const char *key);

bool config_require(json_t *object, const char *where, const char *key, struct error *error);

/* Any value of one type: JSON_ARRAY, JSON_OBJECT or JSON_STRING. */
bool config_get(json_t *object, const char *where, const char *key, json_type type, json_t **value,
                struct error *error);
bool config_get_string(json_t *object, const char *where, const char *key, const char **text,
                       struct error *error);
bool config_get_bool(json_t *object, const char *where, const char *key, bool *flag,
                     struct error *error);
bool config_get_choice(json_t *object, const char *where, const char *key,
                       const char *const choices[], int *index, struct error *error);

/* These take a number, or a string as common/options/units.h describes it. None is negative. */
bool config_get_count(json_t *object, const char *where, const char *key, uint64_t *count,
                      struct error *error);
bool config_get_number(json_t *object, const char *where, const char *key, double *number,
                       struct error *error);
bool config_get_time(json_t *object, const char *where, const char *key, double *seconds,
                     struct error *error);

/* A time that is not under a key, such as an array's item. The error says nothing of where. */
bool config_time(json_t *value, double *seconds, struct error *error);
