#include "runner/agent/facts.h"

#include <ifaddrs.h>
#include <netdb.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/un.h>

#include "common/base/link_state.h"
#include "common/records/fields.h"

#define POLL_SECONDS 0.01

/* NULL if it has none of that family, or only a link-local one. */
static json_t *first_address(const struct ifaddrs *entry, const char *name, int family)
{
    char text[NI_MAXHOST];

    for (; entry; entry = entry->ifa_next) {
        const struct sockaddr_in6 *six = (const void *)entry->ifa_addr;

        if (strcmp(entry->ifa_name, name) != 0 || !entry->ifa_addr ||
            entry->ifa_addr->sa_family != family ||
            (family == AF_INET6 && IN6_IS_ADDR_LINKLOCAL(&six->sin6_addr)))
            continue;
        if (!getnameinfo(entry->ifa_addr,
                         family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(*six), text,
                         sizeof(text), NULL, 0, NI_NUMERICHOST))
            return json_string(text);
    }
    return NULL;
}

static const struct ifaddrs *find(const struct ifaddrs *entry, const char *name)
{
    while (entry && strcmp(entry->ifa_name, name) != 0)
        entry = entry->ifa_next;
    return entry;
}

static bool any_starting(const struct ifaddrs *all, const struct strlist *names)
{
    for (size_t i = 0; i < names->count; i++) {
        const struct ifaddrs *entry = find(all, names->items[i]);

        if (entry && link_state_of(entry->ifa_flags) == LINK_STARTING)
            return true;
    }
    return false;
}

static json_t *allowed_cpus(void)
{
    json_t *cpus = json_array();
    cpu_set_t set = {0};

    sched_getaffinity(0, sizeof(set), &set);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, &set))
            json_array_append_new(cpus, json_sprintf("%d", cpu));
    }
    return cpus;
}

json_t *facts_gather(const json_t *order)
{
    json_t *interfaces = json_array(), *known = json_array();
    struct ifaddrs *all = NULL;
    AUTO_STRLIST names = {0};
    struct rlimit memlock;

    field_texts(order, "interfaces", &names);
    for (int i = 0;
         !getifaddrs(&all) && i * POLL_SECONDS < LINK_STARTING_SECONDS && any_starting(all, &names);
         i++) {
        freeifaddrs(all);
        all = NULL;
        usleep(POLL_SECONDS * 1e6);
    }
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        const struct ifaddrs *entry = find(all, name);
        bool up = entry && link_state_of(entry->ifa_flags) == LINK_READY;
        json_t *address = first_address(all, name, AF_INET);

        json_array_append_new(interfaces,
                              json_pack("{ss sb sb so*}", "name", name, "exists", entry != NULL,
                                        "up", up, "address",
                                        address ? address : first_address(all, name, AF_INET6)));
    }
    for (const struct ifaddrs *entry = all; entry; entry = entry->ifa_next) {
        if (find(all, entry->ifa_name) == entry)
            json_array_append_new(known, text_to_json(entry->ifa_name));
    }
    freeifaddrs(all);

    /* Root locks memory whatever the limit says. */
    bool limited =
        geteuid() && !getrlimit(RLIMIT_MEMLOCK, &memlock) && memlock.rlim_max != RLIM_INFINITY;

    return json_pack("{so so so so*}", "interfaces", interfaces, "known", known, "cpus",
                     allowed_cpus(), "memlock",
                     limited ? json_integer((json_int_t)memlock.rlim_max) : NULL);
}

static bool port_is_free(int port)
{
    struct sockaddr_in any = {.sin_family = AF_INET, .sin_port = htons(port)};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool ok = !setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) &&
              !bind(fd, (struct sockaddr *)&any, sizeof(any));

    close(fd);
    return ok;
}

/* An abstract socket belongs to the network namespace, as the port does, and needs no cleaning. */
static bool reserve(int port)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

    snprintf(name.sun_path + 1, sizeof(name.sun_path) - 1, "io_run/port/%d", port);
    if (!bind(fd, (struct sockaddr *)&name, sizeof(name)))
        return true;
    close(fd);
    return false;
}

json_t *facts_reserve_ports(int first, size_t count)
{
    json_t *ports = json_array();

    for (int port = first; port <= UINT16_MAX && json_array_size(ports) < count; port++) {
        if (port_is_free(port) && reserve(port))
            json_array_append_new(ports, json_integer(port));
    }
    return ports;
}
