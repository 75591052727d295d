#include "runner/scenario/scenario.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/options/units.h"
#include "common/options/words.h"
#include "common/records/records.h"
#include "runner/scenario/ranges.h"
#include "runner/scenario/section.h"

#define MAX_CONNECTIONS 64512

/* Keys that a scenario sets for both roles, and a role for itself. */
#define SHARED_KEYS "env", "program", "ucx_prefix", "memory", "wrapper", "cpus"

static bool expand_cpus(struct strlist *cpus, const char *text, struct error *error)
{
    if (strlist_contains(cpus, "auto"))
        return error_set(error, "\"auto\" must stand alone");
    if (cpus->count || words_find((const char *const[]){"auto", NULL}, text) < 0)
        return ranges_numbers(cpus, text, error);
    strlist_add(cpus, "auto");
    return true;
}

static bool read_shared(struct scenario_role *role, json_t *object, const char *where,
                        const char *directory, struct error *error)
{
    if (json_object_get(object, "wrapper"))
        strlist_free(&role->wrapper);
    if (json_object_get(object, "cpus"))
        strlist_free(&role->cpus);
    return keys_get_env(object, where, &role->env, error) &&
           keys_get_path(object, where, "program", directory, &role->program, error) &&
           keys_get_path(object, where, "ucx_prefix", directory, &role->ucx_prefix, error) &&
           config_get_string(object, where, "memory", &role->memory, error) &&
           keys_get_words(object, where, "wrapper", &role->wrapper, error) &&
           keys_get_ranges(object, where, "cpus", expand_cpus, &role->cpus, error);
}

static bool read_role(struct scenario *scenario, enum role which, const char *directory,
                      struct error *error)
{
    static const char *const keys[] = {"count", "hosts", "args", SHARED_KEYS, NULL};
    struct scenario_role *role = &scenario->roles[which];
    struct error where;
    json_t *own;

    role->count = 1;
    if (!keys_get_section(scenario->json, scenario->where, role_names[which], keys, &own, &where,
                          error))
        return false;
    role->shares_cpus = !json_object_get(own, "cpus");
    return read_shared(role, scenario->json, scenario->where, directory, error) &&
           read_shared(role, own, where.text, directory, error) &&
           keys_get_count(own, where.text, "count", 1, SCENARIO_MAX_PROCESSES, &role->count,
                          error) &&
           keys_get_ranges(own, where.text, "hosts", ranges_names, &role->hosts, error) &&
           keys_get_words(own, where.text, "args", &role->args, error);
}

/*
 * UCX_* variables reach every host, as they reach the local lab. UCX_PREFIX is the Makefile's, and
 * this machine's UCX_NET_DEVICES would lead the lab's traffic to its real ports.
 */
static bool adopt_environment(struct scenario *scenario, const struct surroundings *surroundings,
                              struct error *error)
{
    const char *prefix = keys_getenv(surroundings, "UCX_PREFIX");
    bool lab = scenario_wants_lab(scenario->json);
    json_t *env = NULL;

    if (prefix && !json_object_get(scenario->json, "ucx_prefix"))
        json_object_set_new(scenario->json, "ucx_prefix", json_string(prefix));
    if (!config_get(scenario->json, scenario->where, "env", JSON_OBJECT, &env, error))
        return false;
    if (!env)
        json_object_set_new(scenario->json, "env", env = json_object());
    for (char *const *entry = surroundings->environment; entry && *entry; entry++) {
        size_t length = strcspn(*entry, "=");
        char *name = xstrndup(*entry, length);

        if (!strncmp(name, "UCX_", 4) && strcmp(name, "UCX_PREFIX") != 0 && (*entry)[length] &&
            !(lab && !strcmp(name, "UCX_NET_DEVICES")) && !json_object_get(env, name))
            json_object_set_new(env, name, text_to_json(*entry + length + 1));
        free(name);
    }
    return true;
}

static bool read_limit(struct scenario *scenario, json_t *analyzer, const char *where,
                       const char *key, const char *flag, bool is_time, struct error *error)
{
    double value = NAN;

    if (!(is_time ? config_get_time : config_get_number)(analyzer, where, key, &value, error))
        return false;
    if (isfinite(value))
        strlist_addf(&scenario->analyzer_args, "%s=%.15g%s", flag, value, is_time ? "s" : "");
    return true;
}

static bool read_analyzer_path(struct scenario *scenario, json_t *analyzer, const char *where,
                               const char *key, const char *flag, const char *directory,
                               struct error *error)
{
    char *path = NULL;
    bool ok = keys_get_path(analyzer, where, key, directory, &path, error);

    if (path)
        strlist_addf(&scenario->analyzer_args, "%s=%s", flag, path);
    free(path);
    return ok;
}

static bool read_analyzer(struct scenario *scenario, const char *directory, struct error *error)
{
    static const char *const keys[] = {
        "no_traffic", "grace",          "max_detect", "max_recovery",   "min_throughput",
        "max_growth", "max_regression", "allow_list", "allow_list_dir", "baseline",
        NULL};
    struct strlist *args = &scenario->analyzer_args;
    const char *allow_list = NULL, *growth = NULL;
    struct error inner;
    const char *where = inner.text;
    json_t *own;

    scenario->no_traffic = fmin(fmax(scenario->duration / 3, 10), 180);
    if (!keys_get_section(scenario->json, scenario->where, "analyzer", keys, &own, &inner, error) ||
        !keys_get_time(own, where, "no_traffic", 0.1, &scenario->no_traffic, error))
        return false;
    strlist_addf(args, "--no-traffic=%.6gs", scenario->no_traffic);
    if (json_is_false(json_object_get(own, "allow_list")))
        strlist_add(args, "--no-allow-list");
    else if (!config_get_string(own, where, "allow_list", &allow_list, error))
        return error_set(error, "%s, or false", error->text);
    if (allow_list)
        strlist_addf(args, "--allow_list=%s", allow_list);
    if (json_is_integer(json_object_get(own, "max_growth")))
        strlist_addf(args, "--max-growth=%lld",
                     json_integer_value(json_object_get(own, "max_growth")));
    else if (!config_get_string(own, where, "max_growth", &growth, error))
        return false;
    if (growth && !units_parse_size(growth, &(uint64_t){0}, error))
        return error_set(error, "%s: \"max_growth\": %s", where, error->text);
    if (growth)
        strlist_addf(args, "--max-growth=%s", growth);
    return read_limit(scenario, own, where, "grace", "--grace", true, error) &&
           read_limit(scenario, own, where, "max_detect", "--max-detect", true, error) &&
           read_limit(scenario, own, where, "max_recovery", "--max-recovery", true, error) &&
           read_limit(scenario, own, where, "min_throughput", "--min-throughput", false, error) &&
           read_limit(scenario, own, where, "max_regression", "--max-regression", false, error) &&
           read_analyzer_path(scenario, own, where, "allow_list_dir", "--allow-list-dir", directory,
                              error) &&
           read_analyzer_path(scenario, own, where, "baseline", "--baseline", directory, error);
}

static bool read_faults(struct scenario *scenario, struct error *error)
{
    static const char *const keys[] = {"args", "wrapper", NULL};
    json_t *schedule = NULL, *injector;
    struct error where;

    scenario->settle = fmin(scenario->no_traffic, scenario->duration / 3);
    if (!keys_get_time(scenario->json, scenario->where, "settle", 0, &scenario->settle, error) ||
        !keys_get_section(scenario->json, scenario->where, "injector", keys, &injector, &where,
                          error) ||
        !keys_get_words(injector, where.text, "args", &scenario->injector_args, error) ||
        !keys_get_words(injector, where.text, "wrapper", &scenario->injector_wrapper, error) ||
        !config_get(scenario->json, scenario->where, "schedule", JSON_OBJECT, &schedule, error))
        return false;
    error_format(&where, "%s: schedule", scenario->where);
    /* Otherwise a run that was meant to have faults would pass without any. */
    return !schedule ||
           (schedule_parse(schedule, where.text, SCHEDULE_SCENARIO, &scenario->schedule, error) &&
            config_require(schedule, where.text, "faults", error));
}

static bool read_times(struct scenario *scenario, struct error *error)
{
    static const char *const keys[] = {"start", "stop", "silence", NULL};
    struct error where;
    json_t *own;

    return keys_get_time(scenario->json, scenario->where, "duration", 0.1, &scenario->duration,
                         error) &&
           keys_get_time(scenario->json, scenario->where, "client_wait", 0, &scenario->client_wait,
                         error) &&
           keys_get_section(scenario->json, scenario->where, "timeouts", keys, &own, &where,
                            error) &&
           keys_get_time(own, where.text, "start", 1, &scenario->start_timeout, error) &&
           keys_get_time(own, where.text, "stop", 0.1, &scenario->stop_timeout, error) &&
           keys_get_time(own, where.text, "silence", 2, &scenario->silence, error);
}

static bool read_traffic(struct scenario *scenario, struct error *error)
{
    static const char *const placements[] = {"split", "node", "slot", NULL};
    const char *where = scenario->where;
    json_t *json = scenario->json;

    if (!keys_get_count(json, where, "port", 1, UINT16_MAX, &scenario->port, error))
        return false;
    scenario->port_is_fixed = scenario->port != 0;
    if (!scenario->port)
        scenario->port = 20000;
    return keys_get_words(json, where, "args", &scenario->args, error) &&
           keys_get_words(json, where, "extra_args", &scenario->args, error) &&
           keys_get_count(json, where, "connections", 1, MAX_CONNECTIONS, &scenario->connections,
                          error) &&
           keys_get_count(json, where, "tasks_per_node", 1, UINT16_MAX, &scenario->tasks_per_node,
                          error) &&
           config_get_choice(json, where, "map_by", placements, &scenario->placement, error) &&
           config_get_bool(json, where, "bind", &scenario->bind, error) &&
           config_get_bool(json, where, "keep_going", &scenario->keep_going, error);
}

static bool read_identity(struct scenario *scenario, const struct surroundings *surroundings,
                          struct error *error)
{
    json_t *json = scenario->json;
    const char *description;

    scenario->seed = scenario->schedule.has_seed ? scenario->schedule.seed : surroundings->seed;
    if (!keys_get_count(json, scenario->where, "seed", 0, INT64_MAX, &scenario->seed, error) ||
        !config_get_string(json, scenario->where, "description", &description, error) ||
        !config_get_string(json, scenario->where, "name", &scenario->name, error))
        return false;
    if (!scenario->name)
        json_object_set_new(json, "name", text_to_json(surroundings->name));
    scenario->name = json_string_value(json_object_get(json, "name"));
    json_object_update_new(json, json_pack("{si sI sf sf}", "version", SCENARIO_VERSION, "seed",
                                           (json_int_t)scenario->seed, "duration",
                                           scenario->duration, "settle", scenario->settle));
    return true;
}

bool scenario_parse(struct scenario *scenario, json_t *json, const char *where,
                    const struct surroundings *surroundings, struct error *error)
{
    static const char *const keys[] = {
        "version",  "name",      "description", "seed",        "duration",   "settle",
        "hosts",    "launcher",  "interfaces",  "prefix",      "lab",        "server",
        "client",   "map_by",    "port",        "bind",        "args",       "extra_args",
        "schedule", "injector",  "analyzer",    "timeouts",    "keep_going", "tasks_per_node",
        "matrix",   SHARED_KEYS, "connections", "client_wait", NULL};

    *scenario = (struct scenario){
        .json = json_incref(json),
        .where = xstrdup(where),
        .duration = 30,
        .start_timeout = 60,
        .stop_timeout = 5,
        .silence = 5,
        .connections = 1,
    };
    if (json_object_get(json, "faults"))
        return error_set(error, "%s: unknown key \"faults\"; it belongs inside \"schedule\"",
                         where);
    return config_check_keys(json, where, keys, error) &&
           config_check_version(json, where, SCENARIO_VERSION, error) &&
           adopt_environment(scenario, surroundings, error) && read_times(scenario, error) &&
           read_traffic(scenario, error) &&
           read_role(scenario, ROLE_SERVER, surroundings->directory, error) &&
           read_role(scenario, ROLE_CLIENT, surroundings->directory, error) &&
           read_analyzer(scenario, surroundings->directory, error) &&
           read_faults(scenario, error) && scenario_read_hosts(scenario, surroundings, error) &&
           read_identity(scenario, surroundings, error);
}

void scenario_free(struct scenario *scenario)
{
    for (size_t i = 0; i < scenario->host_count; i++) {
        struct scenario_host *host = &scenario->hosts[i];

        free(host->name);
        free(host->prefix);
        strlist_free(&host->interfaces);
        strlist_free(&host->launcher.words);
        json_decref(host->env);
    }
    for (int i = 0; i < TRAFFIC_ROLES; i++) {
        struct scenario_role *role = &scenario->roles[i];

        strlist_free(&role->hosts);
        strlist_free(&role->args);
        strlist_free(&role->wrapper);
        strlist_free(&role->cpus);
        json_decref(role->env);
        free(role->program);
        free(role->ucx_prefix);
    }
    strlist_free(&scenario->args);
    strlist_free(&scenario->injector_args);
    strlist_free(&scenario->injector_wrapper);
    strlist_free(&scenario->analyzer_args);
    schedule_free(&scenario->schedule);
    free(scenario->hosts);
    free(scenario->where);
    json_decref(scenario->json);
}
