#include "runner/run/preflight.h"

#include "common/base/clock.h"
#include "runner/plan/command.h"
#include "runner/plan/host_check.h"
#include "runner/run/console.h"

#define MOST_HOSTS_SHOWN 8

/* What one host is asked. A task with no id was not run, and its exit is 0. */
struct host_queries {
    struct task programs[TRAFFIC_ROLES], interfaces, injector;
    struct strlist problems;
};

static void ask(struct task *task, struct remote *remote, json_t *command)
{
    task_start(task, NULL, remote, command);
    task_input(task, NULL);
}

static void ask_injector(struct plan *plan, struct remote *remote, struct host_queries *queries)
{
    struct plan_host *host = remote->host;

    host_check_facts(plan, host, remote->facts, &queries->problems);
    /* A veth has no RDMA port. */
    if (host->interface_count && !plan->scenario->lab)
        ask(&queries->interfaces, remote, command_list_interfaces(host));
    if (json_array_size(host->faults))
        ask(&queries->injector, remote, command_injector(plan, host, INJECTOR_CHECK));
}

/* io_demo is asked second, since its UCX_NET_DEVICES comes from the injector's list. */
static void ask_programs(struct plan *plan, struct remote *remote, struct host_queries *queries)
{
    const struct task *list = &queries->interfaces;
    struct plan_host *host = remote->host;

    if (list->id && !list->exit)
        host_check_rdma(plan, host, task_output(list, STREAM_RECORDS), remote->facts,
                        &queries->problems);
    for (int role = 0; role < TRAFFIC_ROLES; role++) {
        if (host->processes[role])
            ask(&queries->programs[role], remote, command_info(plan, host, role));
    }
}

/* One problem for each of the first lines that it printed. */
static void add_failure(struct strlist *problems, const struct task *task, const char *what,
                        size_t most_lines)
{
    AUTO_STRLIST lines = {0};

    strlist_split(&lines, task_output(task, STREAM_LOG), "\r\n");
    for (size_t i = 0; i < lines.count && i < most_lines; i++)
        strlist_addf(problems, "%s: %.600s", what, lines.items[i]);
    if (!lines.count)
        strlist_addf(problems, "%s %s", what, task_describe_end(task).text);
}

static void read_answers(struct plan *plan, struct plan_host *host, struct host_queries *queries)
{
    static const char *const programs[] = {
        [ROLE_SERVER] = "the server's io_demo", [ROLE_CLIENT] = "the client's io_demo"};
    struct strlist *problems = &queries->problems;

    for (int role = 0; role < TRAFFIC_ROLES; role++) {
        const struct task *info = &queries->programs[role];

        if (info->id &&
            !host_check_program(plan, host, role, task_output(info, STREAM_LOG), problems))
            add_failure(problems, info, programs[role], 2);
    }
    if (queries->interfaces.exit)
        add_failure(problems, &queries->interfaces, "io_injector --list", 2);
    if (queries->injector.exit)
        add_failure(problems, &queries->injector, "the injector", SCHEDULE_MAX_INTERFACES);
    host->checked = true;
}

static void conclude(struct supervisor *run, struct remote *remote, struct host_queries *queries)
{
    struct strlist *problems = &queries->problems;

    if (remote->state == REMOTE_LOST)
        strlist_add(problems, remote->why_lost.text);
    for (size_t i = 0; i < problems->count; i++)
        state_problem(&run->state, STOP_NONE, "%s: %s", remote->host->spec->name,
                      problems->items[i]);
    for (int role = 0; role < TRAFFIC_ROLES; role++)
        task_forget(&queries->programs[role]);
    task_forget(&queries->interfaces);
    task_forget(&queries->injector);
    strlist_free(problems);
}

static void show_host(const struct plan_host *host)
{
    AUTO_STRLIST parts = {0};

    for (size_t i = 0; i < host->interface_count; i++) {
        const struct plan_interface *interface = &host->interfaces[i];

        strlist_addf(&parts, "%s %s", interface->name, interface->address);
        if (interface->rdma_port)
            strlist_addf(&parts, "RDMA port %s", interface->rdma_port);
    }
    for (int role = 0; role < TRAFFIC_ROLES; role++) {
        size_t count = host->processes[role];

        if (count && host->stock[role])
            strlist_addf(&parts, "%zu stock %s%s", count, role_names[role], count > 1 ? "s" : "");
        else if (count)
            strlist_addf(&parts, "%zu %s%s on UCX %s", count, role_names[role],
                         count > 1 ? "s" : "", host->ucx_versions[role]);
    }
    if (json_array_size(host->faults))
        strlist_add(&parts, "the injector");
    if (fabs(host->clock_offset) >= 0.001)
        strlist_addf(&parts, "clock %+.3f s", host->clock_offset);

    AUTO_FREE char *text = strlist_join(&parts, ", ");

    console_line("  %s: %s", host->spec->name, text);
}

static void await_hosts(struct supervisor *run, double timeout)
{
    double deadline = clock_mono() + timeout;

    for (size_t i = 0; i < run->state.plan->host_count; i++) {
        while (remote_is_busy(&run->remotes[i]) && supervisor_poll(run, deadline))
            continue;
    }
}

static bool can_go_on(const struct supervisor *run, size_t host)
{
    return run->remotes[host].state == REMOTE_READY && !run->state.stopped_early;
}

bool preflight_run(struct supervisor *run, bool resetting)
{
    struct plan *plan = run->state.plan;
    AUTO_FREE struct host_queries *queries = xcalloc(plan->host_count, sizeof(*queries));
    size_t shown = 0;

    /* Each remote keeps its own deadline. */
    await_hosts(run, INFINITY);
    for (size_t i = 0; i < plan->host_count; i++) {
        if (can_go_on(run, i) && resetting)
            ask(&queries[i].injector, &run->remotes[i],
                command_injector(plan, &plan->hosts[i], INJECTOR_RESET));
        else if (can_go_on(run, i))
            ask_injector(plan, &run->remotes[i], &queries[i]);
    }
    await_hosts(run, run->scenario->start_timeout);
    for (size_t i = 0; i < plan->host_count; i++) {
        if (can_go_on(run, i) && !resetting)
            ask_programs(plan, &run->remotes[i], &queries[i]);
    }
    await_hosts(run, run->scenario->start_timeout);
    for (size_t i = 0; i < plan->host_count; i++) {
        if (can_go_on(run, i))
            read_answers(plan, &plan->hosts[i], &queries[i]);
        if (can_go_on(run, i) && resetting && !queries[i].problems.count)
            console_line("%s: the ports are up", plan->hosts[i].spec->name);
        conclude(run, &run->remotes[i], &queries[i]);
    }
    if (run->state.problems.count || run->state.stopped_early)
        return false;
    for (size_t i = 0; !resetting && i < plan->host_count; i++) {
        if (plan->hosts[i].checked && ++shown <= MOST_HOSTS_SHOWN)
            show_host(&plan->hosts[i]);
    }
    if (shown > MOST_HOSTS_SHOWN)
        console_line("  and %zu more", shown - MOST_HOSTS_SHOWN);
    return true;
}
