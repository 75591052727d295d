#include "runner/scenario/scenario.h"

#include "common/options/words.h"
#include "common/records/limits.h"
#include "runner/scenario/ranges.h"

#define SCENARIO_VERSION 1
#define MAX_PROCESSES 1024 /* of each role */
#define MAX_CONNECTIONS 64512
#define LONGEST_PLAIN                                                                              \
    (2 * 3600) /* in that time, a process writes what a compact one does in a day */

/* Keys that a scenario sets for both roles, and a role for itself. */
#define SHARED_KEYS "env", "program", "ucx_prefix", "memory", "wrapper", "cpus"

static bool expand_cpus(struct strlist *cpus, const char *text, struct error *error)
{
    if (strlist_contains(cpus, "auto"))
        return error_set(error, "\"auto\" must stand alone");
    if (cpus->count || !words_equal("auto", text))
        return ranges_numbers(cpus, text, error);
    strlist_add(cpus, "auto");
    return true;
}

static bool read_shared(struct scenario_role *role, const struct section *section)
{
    if (json_object_get(section->json, "wrapper"))
        strlist_free(&role->wrapper);
    if (json_object_get(section->json, "cpus"))
        strlist_free(&role->cpus);
    return section_env(section, &role->env) && section_path(section, "program", &role->program) &&
           section_path(section, "ucx_prefix", &role->ucx_prefix) &&
           section_string(section, "memory", &role->memory) &&
           section_words(section, "wrapper", &role->wrapper) &&
           section_ranges(section, "cpus", expand_cpus, &role->cpus);
}

static bool read_role(struct scenario *scenario, const struct section *top, enum role which)
{
    static const char *const keys[] = {"count", "hosts", "args", SHARED_KEYS, NULL};
    struct scenario_role *role = &scenario->roles[which];
    struct section own;

    if (!section_open(top, role_names[which], keys, &own))
        return false;
    role->count = 1;
    role->shares_cpus = !json_object_get(own.json, "cpus");
    return read_shared(role, top) && read_shared(role, &own) &&
           section_count(&own, "count", 1, MAX_PROCESSES, &role->count) &&
           section_ranges(&own, "hosts", ranges_names, &role->hosts) &&
           section_words(&own, "args", &role->args);
}

/*
 * UCX_* variables reach every host, as they reach the local lab. UCX_PREFIX is the Makefile's, and
 * this machine's UCX_NET_DEVICES would lead the lab's traffic to its real ports.
 */
static bool adopt_environment(const struct section *top, bool lab)
{
    const char *prefix = section_getenv(top, "UCX_PREFIX");
    json_t *env = NULL;

    if (prefix && !json_object_get(top->json, "ucx_prefix"))
        json_object_set_new(top->json, "ucx_prefix", json_string(prefix));
    if (!config_get(top->json, top->where.text, "env", JSON_OBJECT, &env, top->error))
        return false;
    if (!env)
        json_object_set_new(top->json, "env", env = json_object());
    for (char *const *entry = top->surroundings->environment; entry && *entry; entry++) {
        size_t length = strcspn(*entry, "=");
        AUTO_FREE char *name = xstrndup(*entry, length);

        if (!strncmp(name, "UCX_", 4) && strcmp(name, "UCX_PREFIX") != 0 && (*entry)[length] &&
            !(lab && !strcmp(name, "UCX_NET_DEVICES")) && !json_object_get(env, name))
            json_object_set_new(env, name, text_to_json(*entry + length + 1));
    }
    return true;
}

static bool read_analyzer(struct scenario *scenario, const struct section *top)
{
    const char *path = NULL;
    struct section own;

    scenario->no_traffic = limits_default_no_traffic(scenario->duration);
    return section_open(top, "analyzer", limits_keys, &own) &&
           section_time(&own, "no_traffic", 0.1, &scenario->no_traffic) &&
           section_path(&own, "allow_list_dir", &path) && section_path(&own, "baseline", &path) &&
           limits_to_flags(own.json, own.where.text, scenario->duration, &scenario->analyzer_args,
                           own.error);
}

static bool read_faults(struct scenario *scenario, const struct section *top)
{
    static const char *const keys[] = {"args", "wrapper", NULL};
    json_t *schedule = NULL;
    struct section injector;
    struct error where;

    scenario->settle = fmin(scenario->no_traffic, scenario->duration / 3);
    if (!section_time(top, "settle", 0, &scenario->settle) ||
        !section_open(top, "injector", keys, &injector) ||
        !section_words(&injector, "args", &scenario->injector_args) ||
        !section_words(&injector, "wrapper", &scenario->injector_wrapper) ||
        !config_get(top->json, top->where.text, "schedule", JSON_OBJECT, &schedule, top->error))
        return false;
    error_format(&where, "%s: schedule", top->where.text);
    /* Otherwise a run that was meant to have faults would pass without any. */
    return !schedule || (schedule_parse(schedule, where.text, SCHEDULE_SCENARIO,
                                        &scenario->schedule, top->error) &&
                         config_require(schedule, where.text, "faults", top->error));
}

static bool read_times(struct scenario *scenario, const struct section *top)
{
    static const char *const keys[] = {"start", "stop", "silence", NULL};
    struct section timeouts;

    return section_time(top, "duration", 0.1, &scenario->duration) &&
           section_time(top, "client_wait", 0, &scenario->client_wait) &&
           section_open(top, "timeouts", keys, &timeouts) &&
           section_time(&timeouts, "start", 1, &scenario->start_timeout) &&
           section_time(&timeouts, "stop", 0.1, &scenario->stop_timeout) &&
           section_time(&timeouts, "silence", 2, &scenario->silence);
}

static bool read_traffic(struct scenario *scenario, const struct section *top)
{
    static const char *const placements[] = {
        [PLACE_SPLIT] = "split", [PLACE_NODE] = "node", [PLACE_SLOT] = "slot", NULL};

    scenario->port_is_fixed = config_given(top->json, "port");
    return section_count(top, "port", 1, UINT16_MAX, &scenario->port) &&
           section_words(top, "args", &scenario->args) &&
           section_words(top, "extra_args", &scenario->args) &&
           section_count(top, "connections", 1, MAX_CONNECTIONS, &scenario->connections) &&
           section_count(top, "tasks_per_node", 1, UINT16_MAX, &scenario->tasks_per_node) &&
           config_get_choice(top->json, top->where.text, "map_by", placements, &scenario->placement,
                             top->error) &&
           section_flag(top, "bind", &scenario->bind);
}

static bool read_keeping(struct scenario *scenario, const struct section *top)
{
    scenario->compact = scenario->duration > LONGEST_PLAIN;
    return section_flag(top, "keep_going", &scenario->keep_going) &&
           section_flag(top, "compact", &scenario->compact) &&
           section_size(top, "core_limit", &scenario->core_limit);
}

static bool read_identity(struct scenario *scenario, const struct section *top)
{
    const char *description;

    scenario->seed =
        scenario->schedule.has_seed ? scenario->schedule.seed : top->surroundings->seed;
    if (!section_count(top, "seed", 0, INT64_MAX, &scenario->seed) ||
        !section_string(top, "description", &description) ||
        !section_string(top, "name", &scenario->name))
        return false;
    if (!scenario->name)
        json_object_set_new(top->json, "name", text_to_json(top->surroundings->name));
    scenario->name = field_text(top->json, "name");
    json_object_update_new(top->json, json_pack("{si sI sf sf}", "version", SCENARIO_VERSION,
                                                "seed", (json_int_t)scenario->seed, "duration",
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
        "matrix",   SHARED_KEYS, "connections", "client_wait", "compact",    "core_limit",
        NULL};
    struct section top = {.json = json, .surroundings = surroundings, .error = error};

    error_format(&top.where, "%s", where);
    *scenario = (struct scenario){
        .json = json_incref(json),
        .where = xstrdup(where),
        .duration = 30,
        .start_timeout = 60,
        .stop_timeout = 5,
        .silence = 5,
        .port = 20000,
        .connections = 1,
    };
    if (json_object_get(json, "faults"))
        return error_set(error, "%s: unknown key \"faults\"; it belongs inside \"schedule\"",
                         where);
    if (!config_check_keys(json, where, keys, error) ||
        !config_check_version(json, where, SCENARIO_VERSION, error))
        return false;
    scenario->lab = !config_given(json, "hosts") && !config_given(json, "launcher");
    return adopt_environment(&top, scenario->lab) && read_times(scenario, &top) &&
           read_traffic(scenario, &top) && read_keeping(scenario, &top) &&
           read_role(scenario, &top, ROLE_SERVER) && read_role(scenario, &top, ROLE_CLIENT) &&
           read_analyzer(scenario, &top) && read_faults(scenario, &top) &&
           (scenario->lab ? hosts_read_lab(&scenario->hosts, &top)
                          : hosts_read_named(&scenario->hosts, &top)) &&
           read_identity(scenario, &top);
}

void scenario_free(struct scenario *scenario)
{
    for (int i = 0; i < TRAFFIC_ROLES; i++) {
        struct scenario_role *role = &scenario->roles[i];

        strlist_free(&role->hosts);
        strlist_free(&role->args);
        strlist_free(&role->wrapper);
        strlist_free(&role->cpus);
        json_decref(role->env);
    }
    strlist_free(&scenario->args);
    strlist_free(&scenario->injector_args);
    strlist_free(&scenario->injector_wrapper);
    strlist_free(&scenario->analyzer_args);
    schedule_free(&scenario->schedule);
    hosts_free(&scenario->hosts);
    free(scenario->where);
    json_decref(scenario->json);
}
