#include "runner/plan/plan.h"

#include <sys/param.h>

#include "common/options/words.h"

static void add_host(struct plan *plan, const struct scenario_host *spec)
{
    struct plan_host *host = &plan->hosts[plan->host_count++];
    size_t number = plan->host_count;

    host->spec = spec;
    host->faults = json_array();
    host->scratch = xstrdup("<scratch>");
    host->interface_count = spec->interfaces.count;
    for (size_t i = 0; i < host->interface_count; i++) {
        struct plan_interface *interface = &host->interfaces[i];

        interface->name = spec->interfaces.items[i];
        if (plan->scenario->lab) {
            interface->address = xasprintf("198.18.%zu.%zu", i, number);
            snprintf(interface->switch_port, sizeof(interface->switch_port), "%s-p%zu", spec->name,
                     i);
        } else {
            interface->address = xasprintf("<%s/%s>", spec->name, interface->name);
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
    int index = find_name(&plan->scenario->hosts.names, "host", name, error);

    return index < 0 ? NULL : &plan->hosts[index];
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
    const struct strlist *named = &plan->scenario->roles[role].hosts;
    struct plan_host *usable[plan->host_count];
    size_t count = 0;

    if (named->count) {
        struct plan_host *host = find_host(plan, named->items[index % named->count], error);

        if (host && host->interface_count)
            return host;
        if (host)
            error_format(error, "%s has no interfaces", host->spec->name);
        error_format(error, "%s: \"hosts\": %s", role_names[role], error->text);
        return NULL;
    }
    for (size_t i = 0; i < plan->host_count; i++) {
        if (plan->hosts[i].interface_count)
            usable[count++] = &plan->hosts[i];
    }
    if (count)
        return usable[map_rank(plan->scenario, plan->process_count, count)];
    error_format(error, "no host has \"interfaces\"");
    return NULL;
}

static bool add_process(struct plan *plan, enum role role, size_t index, struct error *error)
{
    const struct scenario *scenario = plan->scenario;
    struct plan_host *host = choose_host(plan, role, index, error);

    if (!host)
        return false;

    struct plan_process *process = &plan->processes[plan->process_count++];

    strlist_addf(&plan->tags, "%s_%zu", role_names[role], index);
    *process = (struct plan_process){
        .role = role,
        .index = index,
        .host = host,
        .tag = plan->tags.items[plan->tags.count - 1],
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

    if (!plan->scenario->lab || host->interface_count) {
        strlist_extend(interfaces, &host->spec->interfaces);
        return;
    }
    for (size_t i = 0; i < first->interface_count; i++)
        strlist_add(interfaces, first->interfaces[i].switch_port);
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
    const struct fault_traits *kind = &fault_kinds[step->kind];

    bound->host = plan->processes[0].host;
    if (step->process) {
        int index = find_name(&plan->tags, "process", step->process, error);

        if (index < 0)
            return error_set(error, "\"process\": %s", error->text);
        bound->process = &plan->processes[index];
        bound->host = bound->process->host;
    }
    if (step->host && !(bound->host = find_host(plan, step->host, error)))
        return error_set(error, "\"host\": %s", error->text);
    if (kind->by_runner && !bound->process)
        return error_set(error, "\"process\" is missing");
    if (bound->process && bound->process->host != bound->host)
        return error_set(error, "\"host\": %s runs on %s", bound->process->tag,
                         bound->process->host->spec->name);
    if (kind->reach == REACH_INTERFACE && !step->interfaces.count) {
        default_interfaces(plan, bound->host, &step->interfaces);
        if (!step->interfaces.count)
            return error_set(error, "\"interfaces\" is missing");
    }
    bound->injector_step = json_array_size(bound->host->faults);
    if (!kind->by_runner)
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

bool plan_next_fault(const struct plan *plan, struct timeline *timeline,
                     struct timeline_fault *fault)
{
    return timeline_next(timeline, fault) && plan_fit_fault(plan, fault);
}

size_t plan_count_targets(const struct timeline_fault *fault)
{
    return fault->interface_count ? fault->interface_count : 1;
}

json_int_t plan_count_faults(const struct plan *plan)
{
    struct timeline timeline;
    struct timeline_fault fault;
    size_t count = 0;

    plan_start_timeline(plan, &timeline);
    while (count < PLAN_MOST_FAULTS && plan_next_fault(plan, &timeline, &fault))
        count += plan_count_targets(&fault);
    return (json_int_t)count;
}

char *plan_describe_fault(const struct plan *plan, const struct timeline_fault *fault)
{
    const struct schedule_step *step = &plan->scenario->schedule.steps[fault->step];
    const struct plan_step *bound = &plan->steps[fault->step];
    AUTO_STRLIST targets = {0};

    for (size_t i = 0; i < fault->interface_count; i++)
        strlist_add(&targets, fault->interfaces[i]);
    if (bound->process)
        strlist_add(&targets, bound->process->tag);
    else if (step->pid)
        strlist_addf(&targets, "pid %d", step->pid);

    AUTO_FREE char *names = strlist_join(&targets, ", ");

    return xasprintf("%s %s on %s for %.*g s", fault_kinds[step->kind].name, names,
                     bound->host->spec->name, fault->downtime < 9999 ? 4 : 9, fault->downtime);
}

static void find_first_turns(struct plan *plan)
{
    const struct schedule *schedule = &plan->scenario->schedule;
    size_t unseen = 0;
    struct timeline timeline;
    struct timeline_fault fault;

    for (size_t i = 0; i < schedule->count; i++) {
        if (schedule->cycles && schedule->steps[i].cycles) {
            plan->steps[i].left_out = true;
            unseen++;
        }
    }
    plan_start_timeline(plan, &timeline);
    for (size_t count = 1;
         unseen && count < PLAN_MOST_FAULTS && plan_next_fault(plan, &timeline, &fault); count++) {
        if (!plan->steps[fault.step].left_out)
            continue;
        plan->steps[fault.step].left_out = false;
        plan->first_turns = count;
        unseen--;
    }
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
    plan_start_timeline(plan, &timeline);
    if (timeline_next(&timeline, &first) && !plan_fit_fault(plan, &first))
        return error_set(
            error,
            "no fault fits: the first starts at %g s and lasts %g s, and must end %g s "
            "(\"settle\") before the \"duration\" of %g s is over",
            first.start, first.downtime, plan->scenario->settle, plan->scenario->duration);
    find_first_turns(plan);
    return true;
}

bool plan_make(struct plan *plan, struct scenario *scenario, struct error *error)
{
    const struct scenario_role *roles = scenario->roles;
    bool ok = true;

    *plan = (struct plan){.scenario = scenario};
    plan->hosts = xcalloc(scenario->hosts.count, sizeof(*plan->hosts));
    for (size_t i = 0; i < scenario->hosts.count; i++)
        add_host(plan, &scenario->hosts.items[i]);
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
    for (size_t i = 0; i < plan->host_count; i++) {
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
    for (size_t i = 0; i < plan->process_count; i++)
        free(plan->processes[i].name);
    strlist_free(&plan->tags);
    free(plan->hosts);
    free(plan->processes);
    free(plan->steps);
}
