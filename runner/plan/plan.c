#include "runner/plan/plan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/options/words.h"
#include "common/records/records.h"
#include "runner/scenario/shell.h"

char *plan_lab_address(size_t host, size_t interface)
{
    return xasprintf("198.18.%zu.%zu", interface, host + 1);
}

char *plan_lab_port(size_t host, size_t interface)
{
    return xasprintf("node%zu-p%zu", host + 1, interface);
}

static void add_hosts(struct plan *plan)
{
    const struct scenario *scenario = plan->scenario;

    plan->hosts = xcalloc(scenario->host_count, sizeof(*plan->hosts));
    for (size_t i = 0; i < scenario->host_count; i++) {
        struct plan_host *host = &plan->hosts[i];

        host->spec = &scenario->hosts[i];
        host->faults = json_array();
        host->scratch = xstrdup("<scratch>");
        host->interface_count = host->spec->interfaces.count;
        for (size_t j = 0; j < host->interface_count; j++) {
            const char *name = host->spec->interfaces.items[j];

            host->interfaces[j].name = name;
            host->interfaces[j].address = scenario->lab
                                              ? plan_lab_address(i, j)
                                              : xasprintf("<%s/%s>", host->spec->name, name);
        }
    }
}

/* The name's index among the names, or -1 and an error with the nearest. */
static int find_name(const struct strlist *names, const char *what, const char *name,
                     struct error *error)
{
    const char *const *words = (const char *const *)names->items;
    int index = words_find(words, name);

    if (index < 0)
        error_format(error, "there is no %s \"%s\"; the nearest is \"%s\"", what, name,
                     words_nearest(words, name));
    return index;
}

static struct plan_host *find_host(const struct plan *plan, const char *name, struct error *error)
{
    struct strlist names = {0};

    for (size_t i = 0; i < plan->scenario->host_count; i++)
        strlist_add(&names, plan->hosts[i].spec->name);

    int index = find_name(&names, "host", name, error);

    strlist_free(&names);
    return index < 0 ? NULL : &plan->hosts[index];
}

static struct plan_process *find_process(const struct plan *plan, const char *tag,
                                         struct error *error)
{
    struct strlist tags = {0};

    for (size_t i = 0; i < plan->process_count; i++)
        strlist_add(&tags, plan->processes[i].tag);

    int index = find_name(&tags, "process", tag, error);

    strlist_free(&tags);
    return index < 0 ? NULL : &plan->processes[index];
}

/* The host, of `hosts`, for the process at `rank` in the order of servers and then clients. */
static size_t map_rank(const struct scenario *scenario, size_t rank, size_t hosts)
{
    size_t servers = scenario->roles[ROLE_SERVER].count;
    size_t total = servers + scenario->roles[ROLE_CLIENT].count;

    if (scenario->placement == PLACE_NODE || hosts == 1)
        return rank % hosts;
    if (scenario->placement == PLACE_SLOT) {
        size_t slots = scenario->tasks_per_node ? scenario->tasks_per_node : howmany(total, hosts);

        return rank / slots % hosts;
    }

    size_t server_hosts =
        MAX(1, MIN(hosts - 1, MIN(servers, (hosts * servers + total / 2) / total)));

    return rank < servers ? rank % server_hosts
                          : server_hosts + (rank - servers) % (hosts - server_hosts);
}

static struct plan_host *choose_host(const struct plan *plan, enum role role, size_t index,
                                     struct error *error)
{
    const struct scenario *scenario = plan->scenario;
    const struct strlist *named = &scenario->roles[role].hosts;
    struct plan_host *usable[scenario->host_count], *host = NULL;
    size_t count = 0;

    for (size_t i = 0; i < scenario->host_count; i++) {
        if (plan->hosts[i].interface_count)
            usable[count++] = &plan->hosts[i];
    }
    if (!named->count && count)
        return usable[map_rank(scenario, plan->process_count, count)];
    if (!named->count)
        error_format(error, "no host has \"interfaces\"");
    else if (!(host = find_host(plan, named->items[index % named->count], error)))
        error_format(error, "%s: \"hosts\": %s", role_names[role], error->text);
    else if (host->interface_count)
        return host;
    else
        error_format(error, "%s: \"hosts\": %s has no interfaces", role_names[role],
                     host->spec->name);
    return NULL;
}

static bool add_process(struct plan *plan, enum role role, size_t index, struct error *error)
{
    const struct scenario *scenario = plan->scenario;
    struct plan_host *host = choose_host(plan, role, index, error);

    if (!host)
        return false;

    struct plan_process *process = &plan->processes[plan->process_count++];

    *process = (struct plan_process){
        .role = role,
        .index = index,
        .host = host,
        .tag = xasprintf("%s_%zu", role_names[role], index),
        .name = xasprintf("iodemo_%s_%s_%02zu", host->spec->name, role_names[role], index),
        .port = role == ROLE_SERVER ? (int)(scenario->port + host->processes[role]) : 0,
    };
    host->processes[role]++;
    if (scenario->tasks_per_node &&
        host->processes[ROLE_SERVER] + host->processes[ROLE_CLIENT] > scenario->tasks_per_node)
        return error_set(error,
                         "\"tasks_per_node\": %s would run more than %d; raise it, or add "
                         "hosts",
                         host->spec->name, (int)scenario->tasks_per_node);
    if (process->port > UINT16_MAX)
        return error_set(error, "\"port\": the servers' ports would pass %d", UINT16_MAX);
    if (scenario->bind && host->interface_count != plan->processes[0].host->interface_count)
        return error_set(error, "\"bind\": needs the same number of interfaces on every host");
    return true;
}

/* The switch's default is the far end of the first server's links. */
static void default_interfaces(const struct plan *plan, const struct plan_host *host,
                               struct strlist *interfaces)
{
    const struct plan_host *first = plan->processes[0].host;

    shell_append(interfaces, &host->spec->interfaces);
    for (size_t i = 0; plan->scenario->lab && !host->interface_count && i < first->interface_count;
         i++) {
        char *port = plan_lab_port(first - plan->hosts, i);

        strlist_add(interfaces, port);
        free(port);
    }
}

/* The step as the injector takes it. Its times come with each order. */
static json_t *injector_step(const struct schedule_step *step)
{
    static const char *const ours[] = {"host",   "process",  "wait_for_recovery",
                                       "cycles", "downtime", "uptime"};
    json_t *json = json_copy(step->json);

    for (size_t i = 0; i < ARRAY_SIZE(ours); i++)
        json_object_del(json, ours[i]);
    if (step->interfaces.count)
        json_object_set_new(json, "interfaces", texts_to_json(step->interfaces.items));
    return json;
}

static bool bind_step(struct plan *plan, struct schedule_step *step, struct plan_step *bound,
                      struct error *error)
{
    if (step->process && !(bound->process = find_process(plan, step->process, error)))
        return error_set(error, "\"process\": %s", error->text);
    if (step->host && !(bound->host = find_host(plan, step->host, error)))
        return error_set(error, "\"host\": %s", error->text);
    if (step->kind == FAULT_KILL && !bound->process)
        return error_set(error, "\"process\" is missing");
    if (!bound->host)
        bound->host = (bound->process ? bound->process : &plan->processes[0])->host;
    if (bound->process && bound->process->host != bound->host)
        return error_set(error, "\"host\": %s runs on %s", bound->process->tag,
                         bound->process->host->spec->name);
    if (fault_kinds[step->kind].reach == REACH_INTERFACE && !step->interfaces.count) {
        default_interfaces(plan, bound->host, &step->interfaces);
        if (!step->interfaces.count)
            return error_set(error, "\"interfaces\" is missing");
    }
    bound->injector_step = json_array_size(bound->host->faults);
    if (step->kind != FAULT_KILL)
        json_array_append_new(bound->host->faults, injector_step(step));
    return true;
}

void plan_start_timeline(const struct plan *plan, struct timeline *timeline)
{
    const struct schedule *schedule = &plan->scenario->schedule;

    timeline_start(timeline, schedule, schedule->has_seed ? schedule->seed : plan->scenario->seed);
}

bool plan_fit_fault(const struct plan *plan, struct timeline_fault *fault)
{
    double room = plan->scenario->duration - plan->scenario->settle - fault->start;

    if (isinf(fault->downtime) && room > 0)
        fault->downtime = room;
    return fault->downtime <= room;
}

static bool add_steps(struct plan *plan, struct schedule *schedule, struct error *error)
{
    struct timeline timeline;
    struct timeline_fault first;

    plan->steps = xcalloc(schedule->count, sizeof(*plan->steps));
    for (size_t i = 0; i < schedule->count; i++) {
        if (!bind_step(plan, &schedule->steps[i], &plan->steps[i], error))
            return error_set(error, "schedule: faults[%zu]: %s", i, error->text);
    }
    if (!schedule->count)
        return true;
    plan_start_timeline(plan, &timeline);
    if (timeline_next(&timeline, &first) && !plan_fit_fault(plan, &first))
        return error_set(
            error,
            "no fault fits: the first starts at %g s and lasts %g s, and must end %g s "
            "(\"settle\") before the \"duration\" of %g s is over",
            first.start, first.downtime, plan->scenario->settle, plan->scenario->duration);
    return true;
}

bool plan_make(struct plan *plan, struct scenario *scenario, struct error *error)
{
    const struct scenario_role *roles = scenario->roles;
    bool ok = true;

    *plan = (struct plan){.scenario = scenario};
    add_hosts(plan);
    plan->processes =
        xcalloc(roles[ROLE_SERVER].count + roles[ROLE_CLIENT].count, sizeof(*plan->processes));
    for (int role = 0; role < TRAFFIC_ROLES; role++) {
        for (size_t i = 0; ok && i < roles[role].count; i++)
            ok = add_process(plan, role, i, error);
    }
    return (ok && add_steps(plan, &scenario->schedule, error)) ||
           error_set(error, "%s: %s", scenario->where, error->text);
}

bool plan_uses(const struct plan_host *host)
{
    return host->processes[ROLE_SERVER] || host->processes[ROLE_CLIENT] ||
           json_array_size(host->faults);
}

void plan_free(struct plan *plan)
{
    for (size_t i = 0; plan->hosts && i < plan->scenario->host_count; i++) {
        struct plan_host *host = &plan->hosts[i];

        for (size_t j = 0; j < host->interface_count; j++) {
            free(host->interfaces[j].address);
            free(host->interfaces[j].rdma_port);
        }
        json_decref(host->faults);
        free(host->scratch);
        free(host->ucx_versions[ROLE_SERVER]);
        free(host->ucx_versions[ROLE_CLIENT]);
        strlist_free(&host->cpus);
    }
    for (size_t i = 0; i < plan->process_count; i++) {
        free(plan->processes[i].tag);
        free(plan->processes[i].name);
    }
    free(plan->hosts);
    free(plan->processes);
    free(plan->steps);
}
