/* That no life of a process gained memory or descriptors with each fault or reconnect. */
#include "analyzer/checks/checks.h"

/* Slower growth than this, for each cycle, cannot be told from that of a heap's fragments. */
#define LEAST_RSS_STEP 1024
#define LEAST_FDS_STEP 0.1
#define TOLERATED_FDS 2

/* The name of the first kind of cycle with which it grew, or NULL. */
static const char *find_leak(const struct growth growths[CYCLE_KINDS], double tolerated,
                             double least_step, struct leak *leak)
{
    static const char *const names[CYCLE_KINDS] = {
        [CYCLE_FAULT] = "fault cycles", [CYCLE_RECONNECT] = "reconnects"};

    for (int kind = 0; kind < CYCLE_KINDS; kind++) {
        if (growth_find_leak(&growths[kind], tolerated, least_step, leak))
            return names[kind];
    }
    return NULL;
}

void check_growth(const struct run *run, const struct process *process, struct findings *out)
{
    const struct resources *resources = &process->resources;
    double tolerated = fmax((double)run->settings->max_growth, resources->rss_fall);
    struct leak leak;
    const char *cycles = find_leak(resources->rss, tolerated, LEAST_RSS_STEP, &leak);

    if (cycles)
        findings_add(out, CHECK_GROWTH, resources->last_reading,
                     "memory leak: resident memory grew steadily from %.1f to %.1f MiB over %llu "
                     "%s, %.0f KiB with each",
                     leak.from / MEBIBYTE, leak.to / MEBIBYTE, (unsigned long long)leak.cycles,
                     cycles, (leak.to - leak.from) / 1024 / (double)leak.cycles);
    cycles = find_leak(resources->fds, TOLERATED_FDS, LEAST_FDS_STEP, &leak);
    if (cycles)
        findings_add(out, CHECK_GROWTH, resources->last_reading,
                     "descriptor leak: open descriptors grew steadily by %.0f over %llu %s",
                     leak.to - leak.from, (unsigned long long)leak.cycles, cycles);
}

void check_growth_at_restart(const struct run *run, const struct process *process,
                             const struct event *event, struct findings *out)
{
    if (event->type == EVENT_START && event->witness == WITNESS_RECORDS)
        check_growth(run, process, out);
}
