#include "runner/scenario/section.h"

#include "common/options/units.h"
#include <inttypes.h>

#include "common/base/shell.h"
#include "common/base/text.h"
#include "common/records/fields.h"
#include "common/schedule/schedule.h"

bool section_open(const struct section *outer, const char *key, const char *const keys[],
                  struct section *inner)
{
    if (!config_given(outer->json, key))
        json_object_set_new(outer->json, key, json_object());
    *inner = *outer;
    inner->json = json_object_get(outer->json, key);
    error_format(&inner->where, "%s: %s", outer->where.text, key);
    return config_check_keys(inner->json, inner->where.text, keys, inner->error);
}

bool section_time(const struct section *section, const char *key, double least, double *seconds)
{
    if (!config_get_time(section->json, section->where.text, key, seconds, section->error))
        return false;
    if (*seconds >= least && *seconds <= SCHEDULE_MAX_SECONDS)
        return true;
    return section_refuse(section, key, "must be from %g s to %.0f s", least, SCHEDULE_MAX_SECONDS);
}

bool section_count(const struct section *section, const char *key, uint64_t least, uint64_t most,
                   uint64_t *count)
{
    if (!config_get_count(section->json, section->where.text, key, count, section->error))
        return false;
    if (!config_given(section->json, key) || (*count >= least && *count <= most))
        return true;
    return section_refuse(section, key, "must be from %" PRIu64 " to %" PRIu64, least, most);
}

bool section_size(const struct section *section, const char *key, uint64_t *bytes)
{
    const char *text = json_string_value(json_object_get(section->json, key));

    if (!text)
        return section_count(section, key, 0, INT64_MAX, bytes);
    return units_parse_size(text, bytes, section->error) || section_blame(section, key);
}

bool section_flag(const struct section *section, const char *key, bool *flag)
{
    return config_get_bool(section->json, section->where.text, key, flag, section->error);
}

bool section_string(const struct section *section, const char *key, const char **text)
{
    return config_get_string(section->json, section->where.text, key, text, section->error);
}

/* A string, or a number as it would be typed. NULL for anything else. The caller frees it. */
static char *word_of(const json_t *value)
{
    if (json_is_number(value))
        return json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    return json_is_string(value) ? xstrdup(json_string_value(value)) : NULL;
}

bool section_ranges(const struct section *section, const char *key,
                    bool (*expand)(struct strlist *, const char *, struct error *),
                    struct strlist *list)
{
    json_auto_t *items = config_items(section->json, key);

    FOR_EACH_ITEM(item, items) {
        AUTO_FREE char *word = word_of(item);

        if (!word)
            return section_refuse(section, key, "must be a string, or an array of strings");
        if (!expand)
            strlist_add(list, word);
        else if (!expand(list, word, section->error))
            return section_blame(section, key);
    }
    return true;
}

bool section_words(const struct section *section, const char *key, struct strlist *words)
{
    bool is_split = json_is_array(json_object_get(section->json, key));

    return section_ranges(section, key, is_split ? NULL : shell_split, words);
}

bool section_path(const struct section *section, const char *key, const char **path)
{
    const char *text = NULL, *directory = section->surroundings->directory;

    if (!section_string(section, key, &text))
        return false;
    if (!text)
        return true;
    if (!*text)
        return section_refuse(section, key, "is empty");
    if (*text != '/' && (strcmp(key, "program") != 0 || strchr(text, '/')) &&
        json_object_set_new(section->json, key, json_sprintf("%s/%s", directory, text)))
        return section_refuse(section, key, "the path %s/%s is not UTF-8", directory, text);
    return section_string(section, key, path);
}

bool section_env(const struct section *section, json_t **env)
{
    const char *where = section->where.text, *name;
    json_t *given = NULL, *value;

    if (!config_get(section->json, where, "env", JSON_OBJECT, &given, section->error))
        return false;
    if (!*env)
        *env = json_object();
    json_object_foreach(given, name, value) {
        if (!*name || name[strspn(name, SHELL_ALPHANUMERIC "_")] || is_digit(*name))
            return section_refuse(section, "env", "\"%s\" is not a variable's name", name);

        AUTO_FREE char *word = word_of(value);

        if (!word && !json_is_null(value))
            return section_refuse(section, "env", "\"%s\": must be a string, or null to unset it",
                                  name);
        json_object_set_new(*env, name, word ? json_string(word) : json_null());
    }
    return true;
}

const char *section_getenv(const struct section *section, const char *name)
{
    for (char *const *entry = section->surroundings->environment; entry && *entry; entry++) {
        struct text rest = text_of(*entry);

        if (text_skip(&rest, name) && text_skip(&rest, "=") && text_length(rest))
            return rest.at;
    }
    return NULL;
}
