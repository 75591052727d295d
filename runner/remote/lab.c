#include "runner/remote/lab.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/child.h"

#define NEEDS                                                                                      \
    "The local lab needs root, or user namespaces for ordinary users: sysctl "                     \
    "user.max_user_namespaces above 0, kernel.unprivileged_userns_clone=1 on Debian, "             \
    "kernel.apparmor_restrict_unprivileged_userns=0 on Ubuntu. In a container it needs "           \
    "--privileged"

static bool write_file(const char *path, const char *text)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    bool ok = fd >= 0 && write(fd, text, strlen(text)) >= 0;

    if (fd >= 0)
        close(fd);
    return ok;
}

static bool gain_rights(void)
{
    char uid_map[32], gid_map[32];

    snprintf(uid_map, sizeof(uid_map), "0 %u 1", geteuid());
    snprintf(gid_map, sizeof(gid_map), "0 %u 1", getegid());
    return !unshare(CLONE_NEWUSER) && write_file("/proc/self/setgroups", "deny") &&
           write_file("/proc/self/uid_map", uid_map) && write_file("/proc/self/gid_map", gid_map);
}

/* Moves into a new namespace, and returns its descriptor or -1. */
static int new_network(void)
{
    return unshare(CLONE_NEWNET) ? -1 : open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
}

/* The namespaces stay open in `ip`, which names them by descriptor. */
static bool keep_networks(void *hosts, struct error *error)
{
    for (const struct lab_host *host = hosts; host->name; host++)
        fcntl(host->network, F_SETFD, 0);
    return true;
}

/* Runs the commands in the current namespace, and empties the list. */
static bool run_ip(struct strlist *commands, struct lab_host *hosts, struct error *error)
{
    const char *path = getenv("PATH");
    char *search = xasprintf("PATH=%s:/usr/sbin:/sbin", path ? path : "/usr/bin:/bin");
    int script = memfd_create("script", MFD_CLOEXEC), said = memfd_create("said", MFD_CLOEXEC);
    int status = -1;
    char text[256] = "";

    for (size_t i = 0; i < commands->count; i++)
        dprintf(script, "%s\n", commands->items[i]);
    lseek(script, 0, SEEK_SET);

    pid_t pid = child_start(&(struct child_spec){(char *[]){"ip", "-batch", "-", NULL},
                                                 (char *[]){search, NULL}, script, said, said,
                                                 .new_session = true, .prepare = keep_networks,
                                                 .argument = hosts},
                            error);

    if (pid < 0)
        error_format(error, "%s; install iproute2", error->text);
    else if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0 || status)
        error_format(error, "ip failed to make its veth and bridge devices: %.*s. " NEEDS,
                     pread(said, text, sizeof(text) - 1, 0) > 0 ? (int)strcspn(text, "\n") : 0,
                     text);
    close(script);
    close(said);
    free(search);
    strlist_free(commands);
    return !status;
}

static bool wire_switch(const struct plan *plan, struct lab_host *hosts, struct error *error)
{
    struct strlist commands = {0};

    strlist_add(&commands, "link set lo up");
    for (size_t j = 0; j < plan->hosts[0].interface_count; j++)
        strlist_addf(&commands, "link add bridge%zu up type bridge", j);
    for (size_t i = 0; hosts[i].name; i++) {
        const struct plan_interface *interfaces = plan->hosts[i].interfaces;

        for (size_t j = 0; j < plan->hosts[i].interface_count; j++)
            strlist_addf(&commands,
                         "link add %s master bridge%zu up type veth peer name %s "
                         "netns /proc/self/fd/%d",
                         interfaces[j].switch_port, j, interfaces[j].name, hosts[i].network);
    }
    return run_ip(&commands, hosts, error);
}

static bool configure_host(const struct plan_host *host, struct lab_host *hosts,
                           struct error *error)
{
    struct strlist commands = {0};

    strlist_add(&commands, "link set lo up");
    for (size_t j = 0; j < host->interface_count; j++) {
        const struct plan_interface *interface = &host->interfaces[j];

        strlist_addf(&commands, "address add %s/24 dev %s", interface->address, interface->name);
        strlist_addf(&commands, "link set dev %s up", interface->name);
    }
    return run_ip(&commands, hosts, error);
}

static bool join(const struct lab_host *host, struct error *error)
{
    return !setns(host->network, CLONE_NEWNET) ||
           error_set(error, "cannot enter the namespace of %s: %s", host->name, strerror(errno));
}

bool lab_create(const struct plan *plan, struct lab_host *hosts, struct error *error)
{
    size_t count = plan->host_count;

    for (size_t i = 0; i < count; i++) {
        hosts[i] = (struct lab_host){plan->hosts[i].spec->name, new_network()};
        if (i == 0 && hosts[i].network < 0 && errno == EPERM && gain_rights())
            hosts[i].network = new_network();
        if (hosts[i].network < 0)
            return error_set(error, "cannot create a network namespace: %s. " NEEDS,
                             strerror(errno));
    }

    /* The switch is the last host, so this process is in it now, and ends in it. */
    bool ok = wire_switch(plan, hosts, error);

    for (size_t i = 0; ok && i < count; i++)
        ok = join(&hosts[i], error) && configure_host(&plan->hosts[i], hosts, error);
    return ok;
}

bool lab_enter(void *argument, struct error *error)
{
    const struct lab_host *host = argument;

    if (!join(host, error))
        return false;
    /* It names this machine's devices, and RDMA ports are visible in every namespace. */
    unsetenv("UCX_NET_DEVICES");
    /* UCX finds interfaces in sysfs, which shows those of the namespace that mounted it. */
    if (unshare(CLONE_NEWNS | CLONE_NEWUTS) || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) ||
        mount("sysfs", "/sys", "sysfs", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) ||
        sethostname(host->name, strlen(host->name)))
        return error_set(error, "cannot give the host a /sys of its own: %s. " NEEDS,
                         strerror(errno));
    return true;
}
