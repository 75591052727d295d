/* That no life of a process kept gaining memory or descriptors. */
#include "analyzer/checks/checks.h"
#include "analyzer/checks/figures.h"

/* A server holds a lost connection until it learns of the loss, beside the one that replaced it. */
static double most_connections(const struct run *run)
{
    double sum = 0;

    for (size_t i = 0; i < run->count; i++) {
        if (run->processes[i].role == ROLE_CLIENT)
            sum += run->processes[i].resources.most_connections;
    }
    return sum ? 2 * sum : INFINITY;
}

/* Such as "12.0 s, 4,800 operations, 16 reconnects". */
static struct error extent(const struct rise *leak)
{
    static const char *const names[AXES] = {[AXIS_OPERATIONS] = "operations",
                                            [AXIS_RECONNECTS] = "reconnects",
                                            [AXIS_FAULTS] = "fault cycles"};
    struct error text;

    error_format(&text, "%s", figure_seconds(leak->over[AXIS_SECONDS]).text);
    for (int axis = AXIS_OPERATIONS; axis < AXES; axis++) {
        if (leak->over[axis] > 1)
            error_format(&text, "%s, %s %s", text.text, figure_count(leak->over[axis]).text,
                         names[axis]);
    }
    return text;
}

static void check_life(const struct run *run, const struct resources *resources, double connections,
                       bool may_level_off, struct findings *out)
{
    struct tolerance memory = resources_tolerance(resources, RESOURCE_MEMORY);
    struct tolerance descriptors = resources_tolerance(resources, RESOURCE_DESCRIPTORS);
    struct rise leak;

    memory.total = (double)run->settings->max_growth;
    if (resources->with_buffers)
        memory.total = fmax(memory.total, resources->rss_fall);
    descriptors.total = TOLERATED_FDS;
    if (may_level_off) {
        memory.total *= CACHE_FACTOR;
        descriptors.total *= CACHE_FACTOR;
    }
    memory.most_connections = descriptors.most_connections = connections;

    if (growth_find_leak(&resources->growths[RESOURCE_MEMORY], &memory, &leak))
        findings_add(out, CHECK_GROWTH, resources->last_reading,
                     "memory leak: resident memory%s grew from %.1f to %.1f MiB over %s",
                     resources->with_buffers ? "" : ", less io_demo's buffers,",
                     leak.from / MEBIBYTE, leak.to / MEBIBYTE, extent(&leak).text);
    if (growth_find_leak(&resources->growths[RESOURCE_DESCRIPTORS], &descriptors, &leak))
        findings_add(out, CHECK_GROWTH, resources->last_reading,
                     "descriptor leak: open descriptors grew by %.0f over %s", leak.to - leak.from,
                     extent(&leak).text);
}

void check_growth(const struct run *run, const struct process *process, struct findings *out)
{
    check_life(run, &process->resources, most_connections(run), run->manifest->provisional, out);
}

/* The other processes are still being read, so their connections are not known. */
void check_growth_at_restart(const struct run *run, const struct process *process,
                             const struct event *event, struct findings *out)
{
    if (event->type == EVENT_START && event->witness == WITNESS_RECORDS)
        check_life(run, &process->resources, INFINITY, false, out);
}
