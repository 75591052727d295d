/* The hosts of a scenario: named ones, a Slurm allocation's, or those of the local lab. */
#include <net/if.h>
#include <stdlib.h>
#include <string.h>

#include "runner/scenario/ranges.h"
#include "runner/scenario/section.h"
#include "runner/scenario/shell.h"

#define ALPHANUMERIC "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

static bool is_given(json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);

    return value && !json_is_null(value);
}

static bool read_launcher(json_t *object, const char *where, struct launcher *launcher,
                          struct error *error)
{
    static const char *const keys[] = {"command", "stdin", NULL};
    bool long_form = json_is_object(json_object_get(object, "launcher"));
    struct strlist words = {0};
    struct error inner;
    bool ok;

    if (long_form) {
        ok = keys_get_section(object, where, "launcher", keys, &object, &inner, error) &&
             config_require(object, inner.text, "command", error) &&
             keys_get_words(object, inner.text, "command", &words, error);
    } else {
        ok = keys_get_words(object, where, "launcher", &words, error);
        if (!is_given(object, "launcher"))
            strlist_add(&words, "ssh");
    }
    if (ok && !launcher_parse(launcher, &words, error))
        ok = error_set(error, "%s: \"launcher\": %s", where, error->text);
    strlist_free(&words);
    return ok && (!long_form ||
                  config_get_bool(object, inner.text, "stdin", &launcher->passes_stdin, error));
}

static bool read_interfaces(json_t *object, const char *where, struct strlist *names,
                            struct error *error)
{
    if (!keys_get_ranges(object, where, "interfaces", ranges_names, names, error))
        return false;
    if (names->count > SCENARIO_MAX_INTERFACES)
        return error_set(error, "%s: \"interfaces\": more than the limit of %d", where,
                         SCENARIO_MAX_INTERFACES);
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i];

        if (strlen(name) >= IFNAMSIZ || name[strspn(name, ALPHANUMERIC "._-")])
            return error_set(error, "%s: \"interfaces\": \"%s\" is not a name such as eth0", where,
                             name);
        if (strlist_contains(&(struct strlist){names->items, i}, name))
            return error_set(error, "%s: \"interfaces\": %s is listed twice", where, name);
    }
    return true;
}

/* `own` is the host's object, or NULL. What it leaves out comes from the scenario. */
static bool add_host(struct scenario *scenario, const char *name, json_t *own, const char *where,
                     const struct surroundings *surroundings, struct error *error)
{
    /* A name becomes part of file names, and an argument that must not look like a flag. */
    if (*name == '-' || name[strspn(name, ALPHANUMERIC "._-@:")])
        return error_set(error, "%s: \"%s\" is not a host's name", where, name);
    for (size_t i = 0; i < scenario->host_count; i++) {
        if (!strcmp(scenario->hosts[i].name, name))
            return error_set(error, "%s: the host %s is listed twice", where, name);
    }
    if (scenario->host_count == RANGES_MAX_ITEMS)
        return error_set(error, "%s: more than the limit of %d hosts", where, RANGES_MAX_ITEMS);
    scenario->hosts =
        xreallocarray(scenario->hosts, scenario->host_count + 1, sizeof(*scenario->hosts));

    struct scenario_host *host = &scenario->hosts[scenario->host_count++];
    json_t *all = scenario->json;
    const char *top = scenario->where;

    *host = (struct scenario_host){xstrdup(name), xstrdup(surroundings->prefix)};
    if (!is_given(own, "interfaces") && !is_given(all, "interfaces"))
        return error_set(error, "%s: \"interfaces\" is missing: name those that carry the traffic",
                         top);
    return keys_get_path(all, top, "prefix", surroundings->directory, &host->prefix, error) &&
           keys_get_path(own, where, "prefix", surroundings->directory, &host->prefix, error) &&
           keys_get_env(own, where, &host->env, error) &&
           (is_given(own, "interfaces") ? read_interfaces(own, where, &host->interfaces, error)
                                        : read_interfaces(all, top, &host->interfaces, error)) &&
           (is_given(own, "launcher") ? read_launcher(own, where, &host->launcher, error)
                                      : read_launcher(all, top, &host->launcher, error));
}

static bool read_item(struct scenario *scenario, json_t *item, const char *where,
                      const struct surroundings *surroundings, struct error *error)
{
    static const char *const keys[] = {"name", "interfaces", "launcher", "prefix", "env", NULL};
    json_t *own = json_is_object(item) ? item : NULL;
    const char *text = json_string_value(item);
    struct strlist names = {0};

    if (own &&
        !(config_check_keys(own, where, keys, error) && config_require(own, where, "name", error) &&
          config_get_string(own, where, "name", &text, error)))
        return false;
    if (!text)
        return error_set(error, "%s: must be a name in quotes, or an object with a \"name\"",
                         where);

    bool ok = ranges_names(&names, text, error) || error_set(error, "%s: %s", where, error->text);

    for (size_t i = 0; ok && i < names.count; i++)
        ok = add_host(scenario, names.items[i], own, where, surroundings, error);
    strlist_free(&names);
    return ok;
}

static bool read_lab(struct scenario *scenario, const struct surroundings *surroundings,
                     struct error *error)
{
    static const char *const keys[] = {"hosts", "shared_memory", "env", NULL};
    uint64_t count = 2;
    struct error where;
    json_t *lab;

    scenario->lab = true;
    if (!is_given(scenario->json, "interfaces"))
        json_object_set_new(scenario->json, "interfaces", json_pack("[s]", "eth0"));
    if (!keys_get_section(scenario->json, scenario->where, "lab", keys, &lab, &where, error) ||
        !keys_get_count(lab, where.text, "hosts", 1, SCENARIO_MAX_LAB_HOSTS, &count, error) ||
        !config_get_bool(lab, where.text, "shared_memory", &scenario->shared_memory, error))
        return false;

    json_t *own = json_pack("{ss sO*}", "launcher", "local", "env", json_object_get(lab, "env"));
    bool ok = true;

    for (size_t i = 0; ok && i < count; i++) {
        char *name = xasprintf("node%zu", i + 1);

        ok = add_host(scenario, name, own, where.text, surroundings, error);
        free(name);
    }
    json_object_set_new(own, "interfaces", json_array());
    ok = ok && add_host(scenario, SCENARIO_SWITCH, own, where.text, surroundings, error);
    json_decref(own);
    return ok;
}

bool scenario_wants_lab(json_t *json)
{
    return !is_given(json, "hosts") && !is_given(json, "launcher");
}

bool scenario_read_hosts(struct scenario *scenario, const struct surroundings *surroundings,
                         struct error *error)
{
    json_t *json = scenario->json;

    if (scenario_wants_lab(json))
        return read_lab(scenario, surroundings, error);
    if (!is_given(json, "hosts")) {
        const char *allocation = keys_getenv(surroundings, "SLURM_JOB_NODELIST");

        if (!allocation)
            return error_set(error,
                             "%s: has a \"launcher\" but no \"hosts\"; name them, or run inside a "
                             "Slurm allocation",
                             scenario->where);
        json_object_set_new(json, "hosts", json_string(allocation));
    }

    json_t *hosts = json_object_get(json, "hosts");
    bool is_list = json_is_array(hosts), ok = true;
    struct error where;

    for (size_t i = 0; ok && i < (is_list ? json_array_size(hosts) : 1); i++) {
        if (is_list)
            error_format(&where, "%s: hosts[%zu]", scenario->where, i);
        else
            error_format(&where, "%s: \"hosts\"", scenario->where);
        ok = read_item(scenario, is_list ? json_array_get(hosts, i) : hosts, where.text,
                       surroundings, error);
    }
    /* An empty list is more likely an unset variable than a wish for the local lab. */
    return ok && (scenario->host_count ||
                  error_set(error, "%s: \"hosts\" is empty; leave it out to use the local lab",
                            scenario->where));
}
