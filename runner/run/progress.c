#include "runner/run/progress.h"

#include <math.h>
#include <stdlib.h>

#include "runner/run/console.h"

#define MOST_HOSTS_SHOWN 8
#define PLAIN_LINES 20 /* in a run, within the two limits below */
#define SHORTEST_PERIOD 5.0
#define LONGEST_PERIOD 60.0

static void show_host(const struct plan_host *host, const struct remote *remote)
{
    struct strlist parts = {0};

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
    if (fabs(remote->clock_offset) >= 0.001)
        strlist_addf(&parts, "clock %+.3f s", remote->clock_offset);

    char *text = strlist_join(&parts, ", ");

    console_line("  %s: %s", host->spec->name, text);
    free(text);
    strlist_free(&parts);
}

void progress_show_hosts(const struct run *run)
{
    size_t count = 0;

    for (size_t i = 0; i < run->plan->host_count; i++) {
        if (plan_uses(&run->plan->hosts[i]) && ++count <= MOST_HOSTS_SHOWN)
            show_host(&run->plan->hosts[i], &run->remotes[i]);
    }
    if (count > MOST_HOSTS_SHOWN)
        console_line("  and %zu more", count - MOST_HOSTS_SHOWN);
}

void progress_update(const struct run *run)
{
    static double last_line;
    double elapsed = run_elapsed(run), duration = run->scenario->duration, speed = 0;
    char text[128];

    if (elapsed < 0 || run->stopping)
        return;
    for (size_t i = 0; i < run->plan->process_count; i++) {
        if (run->processes[i].task.running)
            speed += run->processes[i].traffic.bytes_per_second;
    }
    snprintf(text, sizeof(text), "%7.1f s  %.0f%% done, %.1f MiB/s%s", elapsed,
             fmin(100 * elapsed / duration, 100), speed / (1 << 20),
             run->under_fault ? ", under a fault" : "");
    if (console_is_terminal()) {
        console_status(text);
    } else if (elapsed - last_line >=
               fmin(fmax(duration / PLAIN_LINES, SHORTEST_PERIOD), LONGEST_PERIOD)) {
        console_event(-1, "%s", text);
        last_line = elapsed;
    }
}
