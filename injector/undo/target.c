#include "injector/undo/target.h"

#include <sys/un.h>

#include "common/base/clock.h"
#include "injector/base/loop.h"

#define GUARDIAN_WAIT 10 /* seconds for a dead injector's guardian to finish */
#define ENTRY_WAIT 1     /* and for another injector's look through the journal */

/* An injector that has just taken a name takes a moment to answer on it. */
#define CLAIM_TRIES 50
#define CLAIM_PAUSE_US 10000

struct target *target_for_interface(const struct host *host, const struct link *link)
{
    struct target *target = xcalloc(1, sizeof(*target));
    AUTO_FREE const struct link **members = links_members(&host->links, link);

    snprintf(target->name, sizeof(target->name), "%s", link->name);
    target->entry_name = journal_interface_name(link->index);
    target->host = host;
    target->link = *link;
    target->members = xcalloc(host->links.count, sizeof(void *));
    for (size_t i = 0; members[i]; i++)
        target->members[i] = target_for_interface(host, members[i]);
    for (size_t i = 0; i < host->links.count; i++) {
        const struct link *other = &host->links.items[i];

        if (other->index != link->index && links_depends_on(&host->links, other, link))
            strlist_add(&target->carries, other->name);
    }
    target->ports = rdma_behind(&host->ports, &host->links, link);
    target->watches = xcalloc(host->ports.count, sizeof(*target->watches));
    target->port_events = json_array();
    target->claim = -1;
    return target;
}

struct target *target_for_process(pid_t pid, struct error *error)
{
    struct proc_stat process;

    if (!process_table_is_ours()) {
        error_format(error, "cannot pause pid %d: /proc belongs to another PID namespace", pid);
        return NULL;
    }
    if (!process_read(pid, &process)) {
        error_format(error, "there is no process with pid %d", pid);
        return NULL;
    }

    struct target *target = xcalloc(1, sizeof(*target));

    snprintf(target->name, sizeof(target->name), "pid %d", pid);
    target->entry_name = journal_process_name(pid);
    target->process = process;
    target->members = xcalloc(1, sizeof(void *));
    target->ports = xcalloc(1, sizeof(void *));
    target->claim = -1;
    return target;
}

/*
 * The pid that made the claim, 0 if that cannot be told, or -1 if there is no claim. Anybody can
 * take its name, so only one of root or of our own user counts.
 */
static pid_t find_claimant(const struct sockaddr_un *address)
{
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    struct ucred peer;
    bool counts = !connect(fd, address, sizeof(*address)) &&
                  !getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)}) &&
                  (peer.uid == 0 || peer.uid == geteuid());

    close(fd);
    return counts ? peer.pid : -1;
}

static bool is_alive(pid_t pid)
{
    struct proc_stat process;

    return process_read(pid, &process) && process_state(&process) != PROCESS_GONE;
}

static bool is_unclaimed(const struct target *target, const struct sockaddr_un *address,
                         struct error *error)
{
    double deadline = clock_mono() + GUARDIAN_WAIT;
    pid_t claimant;

    while ((claimant = find_claimant(address)) > 0 && !is_alive(claimant) &&
           clock_mono() < deadline && !loop_stopping())
        loop_run_once(clock_mono() + 0.01);
    if (claimant > 0)
        return error_set(error, "%s is held by another io_injector (pid %d%s)", target->name,
                         claimant, is_alive(claimant) ? "" : ", whose guardian is still undoing");
    return claimant < 0 || error_set(error, "%s is held by another io_injector", target->name);
}

/* A claim is an abstract socket: it belongs to the network namespace, and dies with its holders. */
bool target_claim(struct target *target, bool keep, struct error *error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    sprintf(address.sun_path + 1, "io_injector/%d", target->link.index);
    if (!keep)
        return is_unclaimed(target, &address, error);
    target->claim = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    for (int i = 0; i < CLAIM_TRIES; i++) {
        if (!is_unclaimed(target, &address, error))
            return false;
        if (!bind(target->claim, &address, sizeof(address)) && !listen(target->claim, SOMAXCONN))
            return true;
        if (errno != EADDRINUSE)
            return error_set(error, "cannot claim %s: %s", target->name, strerror(errno));
        usleep(CLAIM_PAUSE_US);
    }
    complain("warning: another user has the socket @%s, so only the journal keeps other injectors "
             "off %s",
             address.sun_path + 1, target->name);
    return true;
}

bool target_hold(struct target *target, struct error *error)
{
    double deadline = clock_mono() + ENTRY_WAIT;

    while (!(target->entry = journal_hold(target->entry_name, error))) {
        if (errno != EWOULDBLOCK || clock_mono() > deadline)
            return error_set(error, "%s: %s", target->name, error->text);
        loop_run_once(clock_mono() + 0.01);
    }
    if (journal_has_undo(target->entry_name))
        return error_set(error, "%s has an earlier fault that is not undone; try --reset",
                         target->name);
    journal_clear(target->entry);
    return true;
}

bool target_check_name(const struct target *target, struct error *error)
{
    struct link link;

    return link_read(target->link.index, &link) || !strcmp(link.name, target->name) ||
           error_set(error, "%s has been renamed to %s", target->name, link.name);
}

bool target_check_up(const struct target *target, struct error *error)
{
    if (target->process.pid)
        return true;

    struct link link;
    int why = link_read(target->link.index, &link);

    if (why)
        return error_set(error, "%s: %s", target->name, strerror(why));
    if (!target_check_name(target, error))
        return false;
    if (link.state == LINK_DOWN)
        return error_set(error, "%s is already down; --reset raises it", target->name);
    if (link.state != LINK_READY)
        return error_set(error, "%s is already down: it has no carrier", target->name);
    for (size_t i = 0; target->ports[i]; i++) {
        if (rdma_is_active(target->ports[i]->path))
            return true;
    }
    return !target->ports[0] ||
           error_set(error, "%s is already down: its RDMA port %s is not active", target->name,
                     target->ports[0]->name);
}

bool target_check_members(const struct target *target, struct error *error)
{
    struct links links;

    if (!target->members[0])
        return true;
    if (!links_load(&links, error))
        return false;

    AUTO_FREE const struct link **now = links_members(&links, &target->link);
    size_t same = 0;

    while (now[same] && target->members[same] &&
           !strcmp(now[same]->name, target->members[same]->name) &&
           now[same]->index == target->members[same]->link.index)
        same++;

    bool changed = now[same] || target->members[same];

    links_free(&links);
    return !changed ||
           error_set(error, "the members of %s have changed since the start", target->name);
}

void target_free(struct target *target)
{
    if (!target)
        return;
    for (size_t i = 0; target->ports[i]; i++)
        verbs_close(&target->watches[i]);
    for (size_t i = 0; target->members[i]; i++)
        target_free(target->members[i]);
    free(target->members);
    journal_release(target->entry);
    if (target->claim >= 0)
        close(target->claim);
    json_decref(target->port_events);
    strlist_free(&target->carries);
    free(target->watches);
    free(target->ports);
    free(target->entry_name);
    free(target);
}
