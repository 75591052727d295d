#include "runner/scenario/matrix.h"

#include "common/options/config.h"
#include "common/options/units.h"
#include "common/options/words.h"
#include "common/records/fields.h"

#define MAX_TESTS 1000

/* The key as the object spells it. Only the names in an "env" keep their case. */
static const char *spelling(json_t *object, const char *parent, const char *key)
{
    const char *present;
    json_t *value;

    json_object_foreach(object, present, value) {
        if (!words_equal(parent, "env") && words_equal(present, key))
            return present;
    }
    return key;
}

static void merge(json_t *into, const char *parent, json_t *from)
{
    const char *key;
    json_t *value;

    json_object_foreach(from, key, value) {
        const char *name = spelling(into, parent, key);
        json_t *old = json_object_get(into, name);

        if (json_is_object(old) && json_is_object(value))
            merge(old, name, value);
        else
            json_object_set_new(into, name, json_deep_copy(value));
    }
}

json_t *matrix_parse_override(const char *text, bool as_text, struct error *error)
{
    const char *equals = strchr(text, '=');
    AUTO_FREE char *path = xstrndup(text, equals ? equals - text : 0);
    AUTO_STRLIST keys = {0};
    json_t *override = NULL;

    strlist_split(&keys, path, ".[] ");
    if (keys.count) {
        if (words_equal(keys.items[keys.count - 1], "name") ||
            (keys.count > 1 && words_equal(keys.items[keys.count - 2], "env")))
            as_text = true;

        json_t *value = as_text ? NULL : json_loads(equals + 1, JSON_DECODE_ANY, NULL);

        override =
            json_pack("{so so so}", "path", json_string(path), "keys", texts_to_json(keys.items),
                      "value", value ? value : json_string(equals + 1));
    }
    if (!override)
        error_format(error, "'%s' is not KEY=VALUE in UTF-8, as in duration=60", text);
    return override;
}

static const char *key_at(const json_t *override, size_t depth)
{
    return json_string_value(json_array_get(json_object_get(override, "keys"), depth));
}

static bool set_at(json_t *node, const json_t *override, size_t depth, struct error *error)
{
    const char *parent = depth ? key_at(override, depth - 1) : "", *key = key_at(override, depth);
    json_t *value = json_object_get(override, "value"), *child;
    bool last = !key_at(override, depth + 1);
    uint64_t index;

    if (json_is_array(node)) {
        if (!units_parse_count(key, &index, error) || index >= json_array_size(node))
            return error_set(error, "\"%s\" is a list of %zu, and has no item %s; the first is 0",
                             parent, json_array_size(node), key);
        if (last)
            return !json_array_set_new(node, index, json_deep_copy(value));
        return set_at(json_array_get(node, index), override, depth + 1, error);
    }
    if (!json_is_object(node))
        return error_set(error, "\"%s\" has no keys; set it as a whole", parent);
    key = spelling(node, parent, key);
    if (last)
        return !json_object_set_new(node, key, json_deep_copy(value));
    child = json_object_get(node, key);
    if (!child || json_is_null(child))
        json_object_set_new(node, key, child = json_object());
    return set_at(child, override, depth + 1, error);
}

/* Applies either the overrides of the matrix itself, or all the others. */
static bool apply(json_t *scenario, const json_t *overrides, bool of_matrix, struct error *error)
{
    FOR_EACH_ITEM(override, overrides) {
        if (words_equal(key_at(override, 0), "matrix") == of_matrix &&
            !set_at(scenario, override, 0, error))
            return error_set(error, "--set %s: %s", field_text(override, "path"), error->text);
    }
    return true;
}

static bool check_items(json_t *matrix, const char *path, struct error *error)
{
    AUTO_STRLIST names = {0};

    if (json_array_size(matrix) < 1 || json_array_size(matrix) > MAX_TESTS)
        return error_set(error, "%s: \"matrix\": must have from 1 to %d tests", path, MAX_TESTS);
    for (size_t i = 0; i < json_array_size(matrix); i++) {
        json_t *item = json_array_get(matrix, i);
        const char *key = spelling(item, "", "name"), *name = field_text(item, key);

        if (!json_is_string(json_object_get(item, key)))
            return error_set(error, "%s: matrix[%zu]: must be an object with a \"name\" in quotes",
                             path, i);
        if (strlist_contains(&names, name))
            return error_set(error, "%s: matrix[%zu]: another test is named \"%s\"", path, i, name);
        if (json_object_get(item, spelling(item, "", "matrix")))
            return error_set(error, "%s: matrix[%zu]: a test cannot have a \"matrix\"", path, i);
        strlist_add(&names, name);
    }
    return true;
}

json_t *matrix_expand(json_t *file, const char *path, const json_t *overrides, bool *is_matrix,
                      struct error *error)
{
    json_t *matrix = NULL;

    if (!apply(file, overrides, true, error) ||
        !config_get(file, path, spelling(file, "", "matrix"), JSON_ARRAY, &matrix, error) ||
        (matrix && !check_items(matrix, path, error)))
        return NULL;

    json_auto_t *tests = json_array(), *base = json_copy(file);

    json_object_del(base, spelling(file, "", "matrix"));
    for (size_t i = 0; i < (matrix ? json_array_size(matrix) : 1); i++) {
        json_t *test = json_deep_copy(base);

        json_array_append_new(tests, test);
        merge(test, "", json_array_get(matrix, i));
        if (!apply(test, overrides, false, error))
            return NULL;
    }
    *is_matrix = matrix != NULL;
    return json_incref(tests);
}
