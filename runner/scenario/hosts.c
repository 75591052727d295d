#include "runner/scenario/hosts.h"

#include <net/if.h>

#include "common/base/shell.h"
#include "runner/scenario/ranges.h"

static bool read_launcher(const struct section *section, struct launcher *launcher)
{
    static const char *const keys[] = {"command", "stdin", NULL};
    json_t *given = config_given(section->json, "launcher");
    struct section long_form = {0};
    AUTO_STRLIST words = {0};
    bool ok = true;

    if (!given)
        strlist_add(&words, "ssh");
    else if (!json_is_object(given))
        ok = section_words(section, "launcher", &words);
    else
        ok = section_open(section, "launcher", keys, &long_form) &&
             config_require(given, long_form.where.text, "command", section->error) &&
             section_words(&long_form, "command", &words);
    if (ok && !launcher_parse(launcher, &words, section->error))
        ok = section_blame(section, "launcher");
    return ok && section_flag(&long_form, "stdin", &launcher->passes_stdin);
}

static bool check_interfaces(const struct strlist *names, struct error *error)
{
    if (names->count > HOSTS_MAX_INTERFACES)
        return error_set(error, "more than the limit of %d", HOSTS_MAX_INTERFACES);
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i];

        if (strlen(name) >= IFNAMSIZ || name[strspn(name, SHELL_ALPHANUMERIC "._-")])
            return error_set(error, "\"%s\" is not a name such as eth0", name);
        if (strlist_contains(&(struct strlist){.items = names->items, .count = i}, name))
            return error_set(error, "%s is listed twice", name);
    }
    return true;
}

/* What the host's own section leaves out comes from the top one. */
static bool add_host(struct host_list *hosts, const char *name, const struct section *own,
                     const struct section *top)
{
    const struct section *wiring = config_given(own->json, "interfaces") ? own : top;
    const char *where = own->where.text;
    struct error *error = own->error;

    /* A name becomes part of file names, and an argument that must not look like a flag. */
    if (*name == '-' || name[strspn(name, SHELL_ALPHANUMERIC "._-@:")])
        return error_set(error, "%s: \"%s\" is not a host's name", where, name);
    if (strlist_contains(&hosts->names, name))
        return error_set(error, "%s: the host %s is listed twice", where, name);
    if (hosts->count == RANGES_MAX_ITEMS)
        return error_set(error, "%s: more than the limit of %d hosts", where, RANGES_MAX_ITEMS);
    if (!config_given(wiring->json, "interfaces"))
        return error_set(error, "%s: \"interfaces\" is missing: name those that carry the traffic",
                         top->where.text);
    strlist_add(&hosts->names, name);
    hosts->items = xreallocarray(hosts->items, hosts->count + 1, sizeof(*hosts->items));

    struct scenario_host *host = &hosts->items[hosts->count];

    *host = (struct scenario_host){.name = hosts->names.items[hosts->count++],
                                   .prefix = top->surroundings->prefix};
    return section_path(top, "prefix", &host->prefix) &&
           section_path(own, "prefix", &host->prefix) && section_env(own, &host->env) &&
           section_ranges(wiring, "interfaces", ranges_names, &host->interfaces) &&
           (check_interfaces(&host->interfaces, error) || section_blame(wiring, "interfaces")) &&
           read_launcher(config_given(own->json, "launcher") ? own : top, &host->launcher);
}

/* The item is a string of names, or an object. */
static bool read_item(struct host_list *hosts, const struct section *item,
                      const struct section *top)
{
    static const char *const keys[] = {"name", "interfaces", "launcher", "prefix", "env", NULL};
    const char *text = json_string_value(item->json), *where = item->where.text;
    struct error *error = item->error;
    AUTO_STRLIST names = {0};

    if (json_is_object(item->json) &&
        !(config_check_keys(item->json, where, keys, error) &&
          config_require(item->json, where, "name", error) && section_string(item, "name", &text)))
        return false;
    if (!text)
        return error_set(error, "%s: must be a name in quotes, or an object with a \"name\"",
                         where);

    bool ok = ranges_names(&names, text, error) || error_set(error, "%s: %s", where, error->text);

    for (size_t i = 0; ok && i < names.count; i++)
        ok = add_host(hosts, names.items[i], item, top);
    return ok;
}

bool hosts_read_named(struct host_list *hosts, const struct section *top)
{
    const char *allocation = section_getenv(top, "SLURM_JOB_NODELIST"), *where = top->where.text;
    struct section item = *top;
    size_t i;

    if (!config_given(top->json, "hosts")) {
        if (!allocation)
            return error_set(top->error,
                             "%s: has a \"launcher\" but no \"hosts\"; name them, or run inside a "
                             "Slurm allocation",
                             where);
        json_object_set_new(top->json, "hosts", json_string(allocation));
    }

    json_t *given = json_object_get(top->json, "hosts");

    item.json = given;
    error_format(&item.where, "%s: \"hosts\"", where);
    if (!json_is_array(given) && !read_item(hosts, &item, top))
        return false;
    json_array_foreach(given, i, item.json) {
        error_format(&item.where, "%s: hosts[%zu]", where, i);
        if (!read_item(hosts, &item, top))
            return false;
    }
    /* An empty list is more likely an unset variable than a wish for the local lab. */
    return hosts->count ||
           error_set(top->error, "%s: \"hosts\" is empty; leave it out to use the local lab",
                     where);
}

bool hosts_read_lab(struct host_list *hosts, const struct section *top)
{
    static const char *const keys[] = {"hosts", "shared_memory", "env", NULL};
    uint64_t count = 2;
    struct section lab;
    char name[32];

    if (!config_given(top->json, "interfaces"))
        json_object_set_new(top->json, "interfaces", json_pack("[s]", "eth0"));
    if (!section_open(top, "lab", keys, &lab) ||
        !section_count(&lab, "hosts", 1, HOSTS_MAX_IN_LAB, &count) ||
        !section_flag(&lab, "shared_memory", &hosts->shared_memory))
        return false;

    json_auto_t *own =
        json_pack("{ss sO*}", "launcher", "local", "env", json_object_get(lab.json, "env"));

    lab.json = own;
    for (size_t i = 0; i < count; i++) {
        snprintf(name, sizeof(name), "node%zu", i + 1);
        if (!add_host(hosts, name, &lab, top))
            return false;
    }
    json_object_set_new(own, "interfaces", json_array());
    return add_host(hosts, "switch", &lab, top);
}

void hosts_free(struct host_list *hosts)
{
    for (size_t i = 0; i < hosts->count; i++) {
        strlist_free(&hosts->items[i].interfaces);
        strlist_free(&hosts->items[i].launcher.words);
        json_decref(hosts->items[i].env);
    }
    strlist_free(&hosts->names);
    free(hosts->items);
}
