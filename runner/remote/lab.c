#include "runner/remote/lab.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/wait.h>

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

/* Moves into a new namespace, and returns -1 or its descriptor, which `ip` inherits. */
static int new_network(void)
{
    return unshare(CLONE_NEWNET) ? -1 : open("/proc/self/ns/net", O_RDONLY);
}

/* A script for run_ip. */
static int new_script(void)
{
    int script = memfd_create("script", MFD_CLOEXEC);

    dprintf(script, "link set lo up\n");
    return script;
}

/* Runs the script in the current namespace, and closes it. */
static bool run_ip(int script, struct error *error)
{
    const char *path = getenv("PATH");
    AUTO_FREE char *search = xasprintf("PATH=%s:/usr/sbin:/sbin", path ? path : "/usr/bin:/bin");
    int output = memfd_create("output", MFD_CLOEXEC), status = -1;
    char text[256] = "";
    struct child_spec spec = {
        .argv = (char *[]){"ip", "-batch", "-", NULL},
        .env = (char *[]){search, NULL},
        .in = script,
        .out = output,
        .err = output,
        .new_session = true,
    };

    lseek(script, 0, SEEK_SET);

    pid_t pid = child_start(&spec, error);

    if (pid < 0)
        error_format(error, "%s; install iproute2", error->text);
    else if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0 || status)
        error_format(error, "ip failed to make its veth and bridge devices: %.*s. " NEEDS,
                     pread(output, text, sizeof(text) - 1, 0) > 0 ? (int)strcspn(text, "\n") : 0,
                     text);
    close(script);
    close(output);
    return !status;
}

static bool wire_switch(struct plan *plan, struct error *error)
{
    int script = new_script();

    for (size_t i = 0; i < plan->hosts[0].interface_count; i++)
        dprintf(script, "link add bridge%zu up type bridge\n", i);
    for (struct plan_host *host = plan->hosts; host < plan->hosts + plan->host_count; host++) {
        for (size_t i = 0; i < host->interface_count; i++)
            dprintf(
                script,
                "link add %s master bridge%zu up type veth peer name %s netns /proc/self/fd/%d\n",
                host->interfaces[i].switch_port, i, host->interfaces[i].name, host->lab_network);
    }
    return run_ip(script, error);
}

static bool configure_host(const struct plan_host *host, struct error *error)
{
    int script = new_script();

    for (size_t i = 0; i < host->interface_count; i++)
        dprintf(script, "address add %s/24 dev %s\nlink set dev %s up\n",
                host->interfaces[i].address, host->interfaces[i].name, host->interfaces[i].name);
    return run_ip(script, error);
}

static bool join(const struct plan_host *host, struct error *error)
{
    return !setns(host->lab_network, CLONE_NEWNET) ||
           error_set(error, "cannot enter the namespace of %s: %s", host->spec->name,
                     strerror(errno));
}

bool lab_create(struct plan *plan, struct error *error)
{
    for (size_t i = 0; i < plan->host_count; i++) {
        int network = new_network();

        if (i == 0 && network < 0 && errno == EPERM && gain_rights())
            network = new_network();
        if (network < 0)
            return error_set(error, "cannot create a network namespace: %s. " NEEDS,
                             strerror(errno));
        plan->hosts[i].lab_network = network;
    }

    /* The switch is the last host, so this process is in it now, and ends in it. */
    bool ok = wire_switch(plan, error);

    for (size_t i = 0; ok && i < plan->host_count; i++) {
        ok = join(&plan->hosts[i], error) && configure_host(&plan->hosts[i], error);
        fcntl(plan->hosts[i].lab_network, F_SETFD, FD_CLOEXEC);
    }
    return ok;
}

bool lab_enter(void *argument, struct error *error)
{
    const struct plan_host *host = argument;

    if (!join(host, error))
        return false;
    /* It names this machine's devices, and RDMA ports are visible in every namespace. */
    unsetenv("UCX_NET_DEVICES");
    /* UCX finds interfaces in sysfs, which shows those of the namespace that mounted it. */
    if (unshare(CLONE_NEWNS | CLONE_NEWUTS) || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) ||
        mount("sysfs", "/sys", "sysfs", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) ||
        sethostname(host->spec->name, strlen(host->spec->name)))
        return error_set(error, "cannot give the host a /sys of its own: %s. " NEEDS,
                         strerror(errno));
    return true;
}
