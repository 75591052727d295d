#include "runner/scenario/section.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "runner/scenario/shell.h"

static bool locate(const char *where, const char *key, struct error *error)
{
    return error_set(error, "%s: \"%s\": %s", where, key, error->text);
}

static bool is_absent(const json_t *value)
{
    return !value || json_is_null(value);
}

/* A string, or a number as it would be typed. NULL for anything else. The caller frees it. */
static char *word_of(const json_t *value)
{
    if (json_is_number(value))
        return json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    return json_is_string(value) ? xstrdup(json_string_value(value)) : NULL;
}

static bool add_whole(struct strlist *list, const char *word, struct error *error)
{
    strlist_add(list, word);
    return true;
}

bool keys_get_ranges(json_t *object, const char *where, const char *key,
                     bool (*expand)(struct strlist *, const char *, struct error *),
                     struct strlist *list, struct error *error)
{
    json_t *value = json_object_get(object, key);
    size_t count = json_is_array(value) ? json_array_size(value) : !is_absent(value);
    bool ok = true;

    for (size_t i = 0; ok && i < count; i++) {
        char *word = word_of(json_is_array(value) ? json_array_get(value, i) : value);

        ok = word ? expand(list, word, error)
                  : error_set(error, "must be a string, or an array of strings");
        free(word);
    }
    return ok || locate(where, key, error);
}

bool keys_get_words(json_t *object, const char *where, const char *key, struct strlist *words,
                    struct error *error)
{
    return keys_get_ranges(object, where, key,
                           json_is_array(json_object_get(object, key)) ? add_whole : shell_split,
                           words, error);
}

bool keys_get_count(json_t *object, const char *where, const char *key, uint64_t least,
                    uint64_t most, uint64_t *count, struct error *error)
{
    if (is_absent(json_object_get(object, key)))
        return true;
    return config_get_count(object, where, key, count, error) &&
           ((*count >= least && *count <= most) ||
            error_set(error, "%s: \"%s\": must be from %" PRIu64 " to %" PRIu64, where, key, least,
                      most));
}

bool keys_get_time(json_t *object, const char *where, const char *key, double least,
                   double *seconds, struct error *error)
{
    return config_get_time(object, where, key, seconds, error) &&
           ((*seconds >= least && *seconds <= SCHEDULE_MAX_SECONDS) ||
            error_set(error, "%s: \"%s\": must be from %g s to %.0f s", where, key, least,
                      SCHEDULE_MAX_SECONDS));
}

bool keys_get_path(json_t *object, const char *where, const char *key, const char *directory,
                   char **path, struct error *error)
{
    const char *text = NULL;

    if (!config_get_string(object, where, key, &text, error))
        return false;
    if (!text)
        return true;
    if (!*text)
        return error_set(error, "%s: \"%s\": is empty", where, key);
    free(*path);
    if (*text == '/' || (!strcmp(key, "program") && !strchr(text, '/')))
        *path = xstrdup(text);
    else
        *path = xasprintf("%s/%s", directory, text);
    return !json_object_set_new(object, key, json_string(*path)) ||
           error_set(error, "%s: \"%s\": the path %s is not UTF-8", where, key, *path);
}

bool keys_get_env(json_t *object, const char *where, json_t **env, struct error *error)
{
    static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789";
    json_t *given = NULL, *value;
    const char *name;

    if (!config_get(object, where, "env", JSON_OBJECT, &given, error))
        return false;
    if (!*env)
        *env = json_object();
    json_object_foreach(given, name, value) {
        if (!*name || name[strspn(name, letters)] || (*name >= '0' && *name <= '9'))
            return error_set(error, "%s: \"env\": \"%s\" is not a variable's name", where, name);

        char *word = word_of(value);

        if (!word && !json_is_null(value))
            return error_set(error, "%s: \"env\": \"%s\": must be a string, or null to unset it",
                             where, name);
        json_object_set_new(*env, name, word ? json_string(word) : json_null());
        free(word);
    }
    return true;
}

bool keys_get_section(json_t *object, const char *where, const char *key, const char *const keys[],
                      json_t **section, struct error *inner, struct error *error)
{
    if (is_absent(json_object_get(object, key)))
        json_object_set_new(object, key, json_object());
    *section = json_object_get(object, key);
    error_format(inner, "%s: %s", where, key);
    return config_check_keys(*section, inner->text, keys, error);
}

const char *keys_getenv(const struct surroundings *surroundings, const char *name)
{
    size_t length = strlen(name);

    for (char *const *entry = surroundings->environment; entry && *entry; entry++) {
        if (!strncmp(*entry, name, length) && (*entry)[length] == '=' && (*entry)[length + 1])
            return *entry + length + 1;
    }
    return NULL;
}
