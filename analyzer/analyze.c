#include "analyzer/analyze.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "analyzer/checks/checks.h"
#include "analyzer/checks/excuses.h"
#include "analyzer/input/discover.h"
#include "analyzer/input/fault_source.h"
#include "analyzer/model/phases.h"
#include "analyzer/model/traffic.h"
#include "analyzer/scan.h"
#include "analyzer/state.h"
#include "common/base/clock.h"
#include "common/records/fields.h"

#define DEFAULT_JOBS_MAX 8

struct pool {
    struct run *run;
    void (*job)(struct run *run, struct process *process);
    atomic_size_t next;
};

static void *work(void *argument)
{
    struct pool *pool = argument;

    for (size_t i; (i = atomic_fetch_add(&pool->next, 1)) < pool->run->count;)
        pool->job(pool->run, &pool->run->processes[i]);
    return NULL;
}

static size_t default_jobs(void)
{
    cpu_set_t cores;
    size_t count =
        sched_getaffinity(0, sizeof(cores), &cores) ? SIZE_MAX : (size_t)CPU_COUNT(&cores);

    return count < DEFAULT_JOBS_MAX ? count : DEFAULT_JOBS_MAX;
}

static void for_each_process(struct run *run, void (*job)(struct run *, struct process *))
{
    size_t jobs = run->settings->jobs ? run->settings->jobs : default_jobs(), started = 0;
    struct pool pool = {run, job};
    pthread_t *threads = xcalloc(jobs, sizeof(*threads));

    while (started + 1 < jobs && started + 1 < run->count &&
           !pthread_create(&threads[started], NULL, work, &pool))
        started++;
    work(&pool);
    while (started)
        pthread_join(threads[--started], NULL);
    free(threads);
}

static void read_process(struct run *run, struct process *process)
{
    if (process->role == ROLE_CLIENT)
        process->traffic = traffic_new(run, process);
    scan_records(run, process);
    scan_log(run, process);
}

static void finish_process(struct run *run, struct process *process)
{
    if (process->traffic)
        traffic_finish(process->traffic);
    if (!process->refusal && trouble_needs_second_reading(process->trouble))
        scan_log_again(run, process);
}

static void read_faults(struct run *run)
{
    run->history.grace = run->settings->grace;
    run->history.recorded = !isnan(field_number(run->manifest, "faults_planned"));
    for (size_t i = 0; i < run->fault_files.count; i++) {
        const char *path = run->fault_files.items[i];

        fault_log_read(path, basename(path), run->manifest, &run->history, &run->findings);
    }
    history_settle(&run->history);
}

static void gather_findings(struct run *run)
{
    run->hits = xcalloc(run->allow->count, sizeof(*run->hits));
    for (size_t i = 0; i < run->count; i++) {
        struct process *process = &run->processes[i];

        trouble_finish(process->trouble, run);
        findings_merge(&run->findings, &process->findings);
        if (!process->crash_logged)
            findings_merge(&run->findings, &process->corruption);
    }
    for (size_t i = 0; i < run->allow->count; i++) {
        const struct allow_entry *entry = &run->allow->entries[i];

        if (run->hits[i] <= entry->max_count)
            continue;

        struct finding *finding = findings_count(&run->findings, CHECK_MAX_COUNT, i + 1, NOWHERE);

        if (finding)
            finding->message = xasprintf(
                "allow-list entry \"%s\" matched %llu lines, and allows at most %llu", entry->id,
                (unsigned long long)run->hits[i], (unsigned long long)entry->max_count);
    }
}

static void note_thin_evidence(struct run *run)
{
    bool text_only = false;

    for (size_t i = 0; i < run->count; i++) {
        const struct process *process = &run->processes[i];

        text_only |= process->role == ROLE_CLIENT && !process->has_records;
        if (process->zone_unknown)
            strlist_addf(&run->notes, "%s has only -H stamps; they were taken as UTC.",
                         process->name);
    }
    if (run->count && !run->history.recorded && run->allow->count)
        strlist_add(&run->notes,
                    "There is no fault record, so \"under a fault\" covers the whole run.");
    if (run->count && isnan(run->duration) && !run->settings->state)
        strlist_add(&run->notes, "Without --duration, an early end may go unnoticed.");
    if (text_only && run->history.count)
        strlist_add(&run->notes, "Times come from report lines, and can be one interval too long.");
}

bool analyze(struct run *run, struct error *error)
{
    const struct settings *settings = run->settings;

    if (!discover_run(run, error))
        return false;
    run->duration =
        settings->duration > 0 ? settings->duration : field_time(run->manifest, "duration", 0);
    if (settings->state)
        run->duration = NAN;
    read_faults(run);
    json_object_seed(0);
    for_each_process(run, read_process);
    phases_resolve(run);
    for_each_process(run, finish_process);
    for (size_t i = 0; i < run->count; i++) {
        if (run->processes[i].refusal) {
            *error = *run->processes[i].refusal;
            return false;
        }
    }
    gather_findings(run);
    check_processes(run);
    if (settings->state && !state_check(run, settings->state, clock_wall(), error))
        return false;
    check_rig(run);
    check_limits(run);
    note_thin_evidence(run);
    return true;
}
