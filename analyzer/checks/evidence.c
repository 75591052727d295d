/* That each file which the run should have left is there, and can be read. */
#include "analyzer/checks/checks.h"

void check_file_event(const struct run *run, const struct process *process,
                      const struct event *event, struct findings *out)
{
    /* In a run that was cut short, a process may not have got as far as its first line. */
    bool too_early = event->type == EVENT_NO_LOG && manifest_cut_short(run->manifest);

    if (event->type == EVENT_NO_LOG || event->type == EVENT_DAMAGE)
        findings_add_shaped(out, too_early ? CHECK_CUT_SHORT : CHECK_LOG, event->place, "%s",
                            event->text.at);
}

static bool some_server_has(const struct run *run, const char *address)
{
    for (size_t i = 0; i < run->count; i++) {
        const struct process *server = &run->processes[i];

        /* With active messages a log does not name its addresses. */
        if (server->role == ROLE_SERVER &&
            (!server->servers.count || strlist_contains(&server->servers, address)))
            return true;
    }
    return false;
}

/* With no run.json to list the processes, the logs that are there must account for each other. */
static void check_all_present(const struct run *run, struct findings *out)
{
    size_t servers = run->count - run->clients;

    if (!run->clients)
        findings_add(out, CHECK_LOG, NOWHERE,
                     "a log is missing: there is no client's, and only a client proves traffic");
    else if (!servers && !run->manifest->json)
        findings_add(out, CHECK_LOG, NOWHERE,
                     "a log is missing: there is no server's (to judge clients alone, use -f)");
    for (size_t i = 0; i < run->count && servers && !run->manifest->json; i++) {
        const struct process *client = &run->processes[i];

        for (size_t k = 0; client->role == ROLE_CLIENT && k < client->servers.count; k++) {
            if (client->servers.count > servers && !some_server_has(run, client->servers.items[k]))
                findings_add(out, CHECK_LOG, client->first,
                             "a log is missing: there is none of the server at %s",
                             client->servers.items[k]);
        }
    }
}

void check_logs_present(const struct run *run, struct findings *out)
{
    /* If io_run gave up before the clients ran, the rig's own finding says why. */
    if (!run->clients && manifest_cut_short(run->manifest))
        return;
    if (!run->count)
        findings_add(out, CHECK_LOG, NOWHERE,
                     "no logs at all: no file has _client_ or _server_ in its name");
    else if (run->settings->dir)
        check_all_present(run, out);
    else if (!run->clients)
        strlist_add(&out->notes,
                    "Only errors were checked: it takes a client's log to prove traffic.");
}
