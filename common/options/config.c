#include "common/options/config.h"

#include "common/base/files.h"
#include "common/base/text.h"
#include "common/options/units.h"
#include "common/options/words.h"

json_t *config_items(json_t *object, const char *key)
{
    json_t *value = config_given(object, key);

    return json_is_array(value) ? json_incref(value) : json_pack("[O*]", value);
}

struct config_label config_label(const char *where, const char *key)
{
    struct config_label label;

    if (*where) {
        snprintf(label.text, sizeof(label.text), "%s: \"%s\"", where, key);
        return label;
    }
    snprintf(label.text, sizeof(label.text), "--%s", key);
    for (char *c = label.text; (c = strchr(c, '_'));)
        *c = '-';
    return label;
}

static bool parse(const char *path, json_t **root, struct error *error)
{
    AUTO_BYTES file = {0};
    json_error_t why;

    if (!files_read(path, CONFIG_MAX_BYTES, &file)) {
        if (errno == EFBIG)
            return error_set(error, "%s: larger than the limit of %d MiB", path,
                             CONFIG_MAX_BYTES >> 20);
        return error_set(error, "%s: %s", path, strerror(errno));
    }

    struct text text = {file.data, file.data + file.length};

    text_skip_bom(&text);
    *root = json_loadb(text.at, text_length(text), JSON_REJECT_DUPLICATES, &why);
    if (!*root)
        return error_set(error, "%s:%d:%d: not valid JSON in UTF-8: %s", path, why.line, why.column,
                         why.text);
    return json_is_object(*root) || error_set(error, "%s: must hold an object, in { }", path);
}

json_t *config_load(const char *path, struct error *error)
{
    json_auto_t *root = NULL;

    return parse(path, &root, error) ? json_incref(root) : NULL;
}

bool config_check_keys(json_t *object, const char *where, const char *const keys[],
                       struct error *error)
{
    const char *key;
    json_t *value;
    void *next;

    if (!json_is_object(object))
        return error_set(error, "%s: must be an object, in { }", where);
    json_object_foreach_safe(object, next, key, value) {
        int index = words_find(keys, key);

        if (index < 0)
            return error_set(error, "%s: unknown key \"%s\"; the nearest valid one is \"%s\"",
                             where, key, words_nearest(keys, key));
        if (!strcmp(key, keys[index]))
            continue;
        if (json_object_get(object, keys[index]))
            return error_set(error, "%s: \"%s\" and \"%s\" are the same key; keep one", where, key,
                             keys[index]);
        json_object_set(object, keys[index], value);
        json_object_del(object, key);
    }
    return true;
}

bool config_check_version(json_t *object, const char *where, int newest, struct error *error)
{
    uint64_t version = 1;

    if (!config_get_count(object, where, "version", &version, error))
        return false;
    if (version < 1 || version > (uint64_t)newest)
        return error_set(error, "%s: \"version\": this release reads format versions 1 to %d",
                         where, newest);
    return true;
}

json_t *config_given(json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);

    return json_is_null(value) ? NULL : value;
}

/* Puts the place before an error that a parser has set. */
static bool locate(const char *where, const char *key, struct error *error)
{
    return config_refuse(error, where, key, "%s", error->text);
}

bool config_require(json_t *object, const char *where, const char *key, struct error *error)
{
    return config_given(object, key) ||
           error_set(error, "%s is missing", config_label(where, key).text);
}

bool config_get(json_t *object, const char *where, const char *key, json_type type, json_t **value,
                struct error *error)
{
    static const char *const forms[] = {[JSON_ARRAY] = "an array, in [ ]",
                                        [JSON_OBJECT] = "an object, in { }",
                                        [JSON_STRING] = "a string, in quotes"};
    json_t *found = config_given(object, key);

    if (!found)
        return true;
    if (json_typeof(found) != type)
        return config_refuse(error, where, key, "must be %s", forms[type]);
    *value = found;
    return true;
}

bool config_get_string(json_t *object, const char *where, const char *key, const char **text,
                       struct error *error)
{
    json_t *value = NULL;

    if (!config_get(object, where, key, JSON_STRING, &value, error))
        return false;
    if (value)
        *text = json_string_value(value);
    return true;
}

bool config_get_bool(json_t *object, const char *where, const char *key, bool *flag,
                     struct error *error)
{
    json_t *value = config_given(object, key);

    if (!value)
        return true;
    if (!json_is_boolean(value))
        return config_refuse(error, where, key, "must be true or false, without quotes");
    *flag = json_is_true(value);
    return true;
}

bool config_get_choice(json_t *object, const char *where, const char *key,
                       const char *const choices[], int *index, struct error *error)
{
    const char *text = NULL;

    return config_get_string(object, where, key, &text, error) &&
           (!text || words_choose(choices, text, index, error) || locate(where, key, error));
}

/* A string's own text, or any other value's JSON, for the parsers of common/options/units.h. */
static char *scalar_text(json_t *value)
{
    if (json_is_string(value))
        return xstrdup(json_string_value(value));
    if (json_is_real(value))
        return xasprintf("%.15g", json_real_value(value));
    return json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT);
}

bool config_get_count(json_t *object, const char *where, const char *key, uint64_t *count,
                      struct error *error)
{
    AUTO_FREE char *text = scalar_text(config_given(object, key));

    return !text || units_parse_count(text, count, error) || locate(where, key, error);
}

bool config_get_number(json_t *object, const char *where, const char *key, double *number,
                       struct error *error)
{
    AUTO_FREE char *text = scalar_text(config_given(object, key));

    return !text || units_parse_number(text, number, error) || locate(where, key, error);
}

bool config_time(json_t *value, double *seconds, struct error *error)
{
    AUTO_FREE char *text = scalar_text(value);

    return units_parse_time(text ? text : "", 1, seconds, error);
}

bool config_get_time(json_t *object, const char *where, const char *key, double *seconds,
                     struct error *error)
{
    json_t *value = config_given(object, key);

    return !value || config_time(value, seconds, error) || locate(where, key, error);
}
