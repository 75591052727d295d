#include "runner/plan/command.h"

#include <inttypes.h>

#include "runner/plan/demo_flags.h"

static void add_pair(struct strlist *argv, const char *flag, const char *value)
{
    strlist_add(argv, flag);
    strlist_add(argv, value);
}

static void add_program(struct strlist *argv, const struct scenario_role *role,
                        const struct plan_host *host)
{
    strlist_extend(argv, &role->wrapper);
    if (role->program)
        strlist_add(argv, role->program);
    else
        strlist_addf(argv, "%s/bin/io_demo", host->spec->prefix);
}

static bool is_ipv6(const struct plan_interface *interface)
{
    return *interface->address != '<' && strchr(interface->address, ':');
}

/* io_demo deals the -I addresses over its connections, so a server's interfaces come in a row. */
static void add_targets(struct strlist *argv, const struct plan *plan, const struct plan_host *own)
{
    const struct scenario *scenario = plan->scenario;
    size_t repeats = own->interface_count > 1 ? scenario->connections : 1;

    for (size_t i = 0; scenario->bind && i < own->interface_count * repeats; i++)
        add_pair(argv, "-I", own->interfaces[i / repeats].address);
    for (size_t i = 0; i < scenario->roles[ROLE_SERVER].count; i++) {
        const struct plan_process *server = &plan->processes[i];

        for (size_t j = 0; j < server->host->interface_count; j++) {
            const struct plan_interface *to = &server->host->interfaces[j];
            AUTO_FREE char *target =
                xasprintf(is_ipv6(to) ? "[%s]:%d" : "%s:%d", to->address, server->port);

            if (scenario->connections > 1)
                strlist_addf(argv, "%s:%" PRIu64, target, scenario->connections);
            else
                strlist_add(argv, target);
        }
    }
}

/* Whether UCX_TLS leaves any transport that runs on an RDMA port. */
static bool allows_rdma(const char *transports)
{
    static const char *const stems[] = {"all", "ib", "rc", "dc", "ud", "srd"};
    AUTO_STRLIST names = {0};

    strlist_split(&names, transports, "^, \\");
    if (*transports == '^')
        return !strlist_contains(&names, "ib");
    for (size_t i = 0; i < names.count; i++) {
        for (size_t j = 0; j < ARRAY_SIZE(stems); j++) {
            if (!strncasecmp(names.items[i], stems[j], strlen(stems[j])))
                return true;
        }
    }
    return !*transports;
}

bool command_may_use_rdma(const struct plan *plan, const struct plan_host *host)
{
    for (int role = 0; role < TRAFFIC_ROLES; role++) {
        const json_t *env = json_object_get(host->spec->env, "UCX_TLS")
                                ? host->spec->env
                                : plan->scenario->roles[role].env;

        if (host->processes[role] && allows_rdma(field_text(env, "UCX_TLS")))
            return true;
    }
    return false;
}

static json_t *net_devices(const struct plan_host *host, const json_t *env)
{
    bool rdma = allows_rdma(field_text(env, "UCX_TLS"));
    AUTO_STRLIST devices = {0};

    for (size_t i = 0; i < host->interface_count; i++) {
        const struct plan_interface *interface = &host->interfaces[i];
        const char *device = rdma && interface->rdma_port ? interface->rdma_port : interface->name;

        if (!strlist_contains(&devices, device))
            strlist_add(&devices, device);
    }

    AUTO_FREE char *text = strlist_join(&devices, ",");

    return json_string(text);
}

static json_t *defaults_for(const struct scenario *scenario, const struct plan_host *host,
                            json_t *env)
{
    json_t *defaults =
        json_pack("{ss ss ss so}", "UCX_HANDLE_ERRORS", "bt", "UCX_LOG_LEVEL", "info",
                  "UCX_CM_REUSEADDR", "y", "UCX_NET_DEVICES", net_devices(host, env));
    const char *name;
    json_t *value;

    if (scenario->lab) {
        field_set_text(defaults, "UCX_SOCKADDR_TLS_PRIORITY", "tcp");
        field_set_text(defaults, "UCX_TLS", scenario->hosts.shared_memory ? "tcp,sm" : "^sm");
        if (scenario->hosts.shared_memory)
            field_set_text(defaults, "UCX_MM_ERROR_HANDLING", "y");
        /* UCX 1.13 never connects over TCP if it may choose among several subnets. */
        if (host->interface_count > 1)
            field_set_text(defaults, "UCX_CM_USE_ALL_DEVICES", "n");
    }
    json_object_foreach(env, name, value)
        json_object_del(defaults, name);
    return defaults;
}

static json_t *pack(const struct plan *plan, const struct plan_host *host, enum role which,
                    const struct strlist *argv)
{
    const struct scenario_role *role = &plan->scenario->roles[which];
    const char *ucx = role->ucx_prefix;
    json_t *env = json_copy(role->env);

    json_object_update(env, host->spec->env);
    /* The Makefile exports it, and UCX warns of any UCX_ variable that it does not know. */
    json_object_set_new(env, "UCX_PREFIX", json_null());
    return json_pack("{so so so so*}", "argv", texts_to_json(argv->items), "defaults",
                     defaults_for(plan->scenario, host, env), "env", env, "library_path",
                     ucx ? json_sprintf("%s/lib:%s/lib64", ucx, ucx) : NULL);
}

/* The processes of a host take its cores in turn. */
int command_cpu(const struct plan *plan, const struct plan_process *process)
{
    const struct scenario_role *roles = plan->scenario->roles, *role = &roles[process->role];
    const struct strlist *cpus =
        strlist_contains(&role->cpus, "auto") ? &process->host->cpus : &role->cpus;
    size_t turn = 0;

    for (const struct plan_process *other = plan->processes; other < process; other++) {
        bool same_list =
            other->role == process->role || (role->shares_cpus && roles[other->role].shares_cpus);

        /* The lab's hosts all have this machine's cores. */
        if (same_list && (plan->scenario->lab || other->host == process->host))
            turn++;
    }
    return cpus->count ? (int)strtol(cpus->items[turn % cpus->count], NULL, 10) : -1;
}

/* All that follows the program, but for a client's addresses and where the output goes. */
static void add_arguments(struct strlist *argv, const struct plan *plan,
                          const struct plan_process *process)
{
    const struct scenario *scenario = plan->scenario;
    const struct scenario_role *role = &scenario->roles[process->role];
    bool stock = process->host->stock[process->role];

    if (process->role == ROLE_SERVER) {
        if (!stock && is_ipv6(&process->host->interfaces[0]))
            add_pair(argv, "--listen", "::");
        demo_flags_for_server(argv, &scenario->args, stock);
    } else {
        add_pair(argv, "-i", "0");
        strlist_add(argv, "-s");
        strlist_addf(argv, "%" PRIu64, (scenario->seed + process->index) % INT32_MAX);
        strlist_extend(argv, &scenario->args);
    }
    if (role->memory)
        add_pair(argv, "-m", role->memory);
    strlist_extend(argv, &role->args);
    if (process->role == ROLE_SERVER) {
        strlist_add(argv, "-p");
        strlist_addf(argv, "%d", process->port);
    }
}

json_t *command_traffic(const struct plan *plan, const struct plan_process *process,
                        const char *directory)
{
    const struct scenario *scenario = plan->scenario;
    const struct plan_host *host = process->host;
    int cpu = command_cpu(plan, process);
    AUTO_STRLIST argv = {0};

    add_program(&argv, &scenario->roles[process->role], host);
    if (!host->stock[process->role] && directory) {
        add_pair(&argv, "--events", "/dev/fd/3");
        add_pair(&argv, "--dump-dir", scenario->lab ? directory : host->scratch);
    }
    add_arguments(&argv, plan, process);
    if (process->role == ROLE_CLIENT)
        add_targets(&argv, plan, host);

    json_t *command = pack(plan, host, process->role, &argv);

    if (cpu >= 0)
        json_object_set_new(command, "cpu", json_integer(cpu));
    if (scenario->core_limit)
        json_object_update_new(command, json_pack("{sI ss}", "core_limit",
                                                  (json_int_t)(scenario->core_limit & INT64_MAX),
                                                  "name", process->name));
    return command;
}

static bool has_every_address(const struct plan *plan)
{
    for (size_t i = 0; i < plan->process_count; i++) {
        const struct plan_host *host = plan->processes[i].host;

        for (size_t j = 0; j < host->interface_count; j++) {
            if (*host->interfaces[j].address == '<')
                return false;
        }
    }
    return true;
}

json_t *command_info(const struct plan *plan, const struct plan_host *host, enum role role)
{
    const struct plan_process *process = plan->processes;
    AUTO_STRLIST argv = {0};

    while (process->host != host || process->role != role)
        process++;
    add_program(&argv, &plan->scenario->roles[role], host);
    add_arguments(&argv, plan, process);
    if (role == ROLE_CLIENT && has_every_address(plan))
        add_targets(&argv, plan, host);
    else if (role == ROLE_CLIENT)
        add_pair(&argv, "-i", "0"); /* so that a flag that lacks its value does not take the last */
    strlist_add(&argv, "--info-json");
    return pack(plan, host, role, &argv);
}

static json_t *pack_injector(const struct strlist *argv)
{
    return json_pack("{so sb}", "argv", texts_to_json(argv->items), "injector", true);
}

json_t *command_injector(const struct plan *plan, const struct plan_host *host,
                         enum injector_use use)
{
    json_auto_t *schedule = json_pack("{sO}", "faults", host->faults);
    AUTO_FREE char *text = json_dumps(schedule, JSON_COMPACT | JSON_REAL_PRECISION(15));
    AUTO_STRLIST argv = {0};

    strlist_extend(&argv, &plan->scenario->injector_wrapper);
    strlist_addf(&argv, "%s/bin/io_injector", host->spec->prefix);
    /* The lab's links end with the run, and its user may have no right to the usual folder. */
    if (plan->scenario->lab) {
        strlist_add(&argv, "--journal-dir");
        strlist_addf(&argv, "%s/journal", host->scratch);
    }
    strlist_extend(&argv, &plan->scenario->injector_args);
    strlist_add(&argv, use == INJECTOR_RUN || use == INJECTOR_CHECK ? "--driven" : "--reset");
    if (use != INJECTOR_REPLAY)
        add_pair(&argv, "--schedule", text);
    /* With the records on stdout, why a port stayed down is on stderr. */
    if (use == INJECTOR_CHECK)
        strlist_add(&argv, "--check");
    else
        add_pair(&argv, "--events", "/dev/stdout");
    return pack_injector(&argv);
}

json_t *command_list_interfaces(const struct plan_host *host)
{
    AUTO_STRLIST argv = {0};

    strlist_addf(&argv, "%s/bin/io_injector", host->spec->prefix);
    add_pair(&argv, "--list", "--json");
    return pack_injector(&argv);
}

static void add_examiner(struct strlist *argv, const struct plan_host *host, const char *what)
{
    strlist_addf(argv, "%s/bin/io_run", host->spec->prefix);
    add_pair(argv, "--examine", what);
    strlist_add(argv, "--");
}

json_t *command_examine(const struct plan_host *host, const char *what, const struct strlist *words)
{
    AUTO_STRLIST argv = {0};

    add_examiner(&argv, host, what);
    strlist_extend(&argv, words);
    return json_pack("{so}", "argv", texts_to_json(argv.items));
}

json_t *command_examine_host(const struct plan *plan, const struct plan_host *host, enum role role)
{
    const char *ucx = plan->scenario->roles[role].ucx_prefix;
    AUTO_STRLIST argv = {0};

    add_examiner(&argv, host, "host");
    if (ucx)
        strlist_add(&argv, ucx);

    json_t *command = pack(plan, host, role, &argv);

    json_object_set_new(json_object_get(command, "env"), "LD_PRELOAD", json_null());
    return command;
}

void command_agent(const struct plan *plan, const struct plan_host *host, const char *orders,
                   struct strlist *argv)
{
    AUTO_STRLIST agent = {0};

    strlist_addf(&agent, "%s/bin/io_run", host->spec->prefix);
    strlist_addf(&agent, "--agent=%g", plan->scenario->silence);
    if (!host->spec->launcher.passes_stdin)
        strlist_addf(&agent, "--agent-orders=%s", orders);
    launcher_expand(&host->spec->launcher, host->spec->name, &agent, argv);
}
