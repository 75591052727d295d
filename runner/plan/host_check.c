#include "runner/plan/host_check.h"

#include "runner/plan/command.h"
#include "runner/plan/demo_flags.h"

#define LEAST_MEMLOCK (256 << 20)
#define STOCK_LIBRARY "UCX library path: "

static void replace(char **field, const char *text)
{
    free(*field);
    *field = *text ? xstrdup(text) : NULL;
}

static void read_interfaces(struct plan_host *host, const json_t *facts, struct strlist *problems)
{
    AUTO_STRLIST known = {0};

    field_texts(facts, "known", &known);
    for (size_t i = 0; i < host->interface_count; i++) {
        const json_t *found = json_array_get(json_object_get(facts, "interfaces"), i);
        const char *name = host->interfaces[i].name, *address = field_text(found, "address");

        if (!field_flag(found, "exists")) {
            AUTO_FREE char *others = strlist_join(&known, ", ");

            strlist_addf(problems, "has no interface %s, only %s", name, others);
            continue;
        }
        if (!field_flag(found, "up"))
            strlist_addf(problems, "%s is down, or has no carrier", name);
        if (*address)
            replace(&host->interfaces[i].address, address);
        else
            strlist_addf(problems, "%s has no address", name);
    }
}

static void read_ports(struct plan *plan, const struct plan_host *host, const json_t *ports,
                       struct strlist *problems)
{
    size_t taken = 0;

    for (size_t i = 0; i < plan->scenario->roles[ROLE_SERVER].count; i++) {
        struct plan_process *server = &plan->processes[i];

        if (server->host != host)
            continue;

        int port = (int)json_integer_value(json_array_get(ports, taken++));

        if (!port || (plan->scenario->port_is_fixed && port != server->port)) {
            strlist_addf(problems,
                         "port %d is in use, or not allowed; choose another \"port\", or leave it "
                         "out to take free ones",
                         server->port);
            return;
        }
        server->port = port;
    }
}

static void check_cpus(const struct plan *plan, const struct plan_host *host,
                       struct strlist *problems)
{
    for (size_t i = 0; i < plan->process_count; i++) {
        const struct plan_process *process = &plan->processes[i];
        int cpu = process->host == host ? command_cpu(plan, process) : -1;
        AUTO_FREE char *text = xasprintf("%d", cpu);

        if (cpu >= 0 && !strlist_contains(&host->cpus, text))
            strlist_addf(problems, "%s cannot be pinned to core %d, which is absent or not allowed",
                         process->tag, cpu);
    }
}

void host_check_facts(struct plan *plan, struct plan_host *host, const json_t *facts,
                      struct strlist *problems)
{
    if (*field_text(facts, "scratch"))
        replace(&host->scratch, field_text(facts, "scratch"));
    field_texts(facts, "cpus", &host->cpus);
    read_interfaces(host, facts, problems);
    read_ports(plan, host, json_object_get(facts, "ports"), problems);
    check_cpus(plan, host, problems);
}

/* The first line that is a JSON object, or NULL. UCX's own lines may come before it. */
static json_t *find_object(const char *output)
{
    AUTO_STRLIST lines = {0};
    json_t *object = NULL;

    strlist_split(&lines, output, "\n");
    for (size_t i = 0; !object && i < lines.count; i++) {
        if (*lines.items[i] == '{')
            object = json_loads(lines.items[i], JSON_DISABLE_EOF_CHECK, NULL);
    }
    return object;
}

static void read_rdma(struct plan_interface *interface, const json_t *listed, bool needed,
                      struct strlist *problems)
{
    json_t *ports = json_object_get(listed, "rdma_ports");

    if (!json_array_size(ports))
        return;
    replace(&interface->rdma_port, field_text(listed, "ucx_net_devices"));
    FOR_EACH_ITEM(port, ports) {
        if (field_is(port, "state", "active"))
            return;
    }
    if (needed)
        strlist_addf(problems, "the RDMA port %s of %s is not active",
                     field_text(listed, "ucx_net_devices"), interface->name);
}

void host_check_rdma(const struct plan *plan, struct plan_host *host, const char *output,
                     const json_t *facts, struct strlist *problems)
{
    json_auto_t *list = find_object(output);
    bool may_use_rdma = command_may_use_rdma(plan, host), has_rdma = false;

    for (size_t j = 0; j < host->interface_count; j++) {
        FOR_EACH_ITEM(listed, json_object_get(list, "interfaces")) {
            if (field_is(listed, "name", host->interfaces[j].name))
                read_rdma(&host->interfaces[j], listed, may_use_rdma, problems);
        }
        if (host->interfaces[j].rdma_port)
            has_rdma = true;
    }
    if (may_use_rdma && has_rdma && field_number(facts, "memlock") < LEAST_MEMLOCK)
        strlist_addf(
            problems,
            "may lock only %.0f KiB of memory, and RDMA needs at least %d MiB; set memlock "
            "to unlimited in limits.conf, or LimitMEMLOCK=infinity for slurmd",
            field_number(facts, "memlock") / 1024, LEAST_MEMLOCK >> 20);
}

static bool lies_in(const char *path, const char *prefix)
{
    size_t length = strlen(prefix);

    while (length && prefix[length - 1] == '/')
        length--;
    /* The loader knows /usr/lib as /lib. */
    if (length == 4 && !strncmp(prefix, "/usr", 4) && !strncmp(path, "/lib", 4))
        return true;
    return !strncmp(path, prefix, length) && path[length] == '/';
}

/* Stock stops at the first word that it refuses, which at the latest is our --info-json. */
static void check_stock_arguments(const struct scenario *scenario, enum role role,
                                  const char *output, struct strlist *problems)
{
    const char *flag = demo_flags_first_long(&scenario->roles[role].args);
    AUTO_STRLIST lines = {0};

    if (!flag && role == ROLE_CLIENT)
        flag = demo_flags_first_long(&scenario->args);
    if (flag)
        strlist_addf(problems, "the %s is a stock io_demo, which has no %s", role_names[role],
                     flag);
    strlist_split(&lines, output, "\r\n");
    for (size_t i = 0; i < lines.count && strncmp(lines.items[i], "Usage: ", 7) != 0; i++) {
        const char *line = lines.items[i];

        if (*line != '[' && strcasestr(line, "invalid ") && !strstr(line, "option -- '-'"))
            strlist_addf(problems, "the %s's io_demo: %.600s", role_names[role], line);
    }
}

bool host_check_program(const struct plan *plan, struct plan_host *host, enum role role,
                        const char *output, struct strlist *problems)
{
    const char *prefix = plan->scenario->roles[role].ucx_prefix;
    const char *stock = strstr(output, STOCK_LIBRARY), *loader = strstr(output, "ERROR: ld.so: ");
    json_auto_t *info = find_object(output);
    bool ours = *field_text(info, "ucx_version");

    if (ours || stock) {
        const char *rest = ours ? field_text(info, "ucx_path") : stock + strlen(STOCK_LIBRARY);
        AUTO_FREE char *path = xstrndup(rest, strcspn(rest, "\r\n"));

        host->stock[role] = !ours;
        replace(&host->ucx_versions[role], field_text(info, "ucx_version"));
        if (prefix && !lies_in(path, prefix))
            strlist_addf(problems, "the %s loads %s, and not the UCX in its \"ucx_prefix\", %s",
                         role_names[role], path, prefix);
    }
    if (stock && !ours)
        check_stock_arguments(plan->scenario, role, output, problems);
    if (loader)
        strlist_addf(problems, "the %s's LD_PRELOAD: %.*s", role_names[role],
                     (int)strcspn(loader, "\r\n"), loader);
    return ours || stock;
}
