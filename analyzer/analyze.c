#include "analyzer/analyze.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/param.h>

#include "analyzer/input/first_look.h"
#include "analyzer/input/source.h"
#include "analyzer/state.h"

#define DEFAULT_JOBS_MAX 8

struct job_pool {
    struct analysis *analysis;
    void (*job)(struct judge *judge);
    atomic_size_t next;
};

static void *work(void *argument)
{
    struct job_pool *pool = argument;

    for (size_t i; (i = atomic_fetch_add(&pool->next, 1)) < pool->analysis->run.count;)
        pool->job(&pool->analysis->judges[i]);
    return NULL;
}

static size_t default_jobs(void)
{
    cpu_set_t cores;

    if (sched_getaffinity(0, sizeof(cores), &cores))
        return DEFAULT_JOBS_MAX;
    return MIN(CPU_COUNT(&cores), DEFAULT_JOBS_MAX);
}

static void for_each_process(struct analysis *analysis, void (*job)(struct judge *))
{
    const struct run *run = &analysis->run;
    size_t jobs = run->settings->jobs ? run->settings->jobs : default_jobs(), started = 0;
    struct job_pool pool = {.analysis = analysis, .job = job};
    AUTO_FREE pthread_t *threads = xcalloc(jobs, sizeof(*threads));

    while (started + 1 < jobs && started + 1 < run->count &&
           !pthread_create(&threads[started], NULL, work, &pool))
        started++;
    work(&pool);
    while (started)
        pthread_join(threads[--started], NULL);
}

static void read_process(struct judge *judge)
{
    const struct process_files *files = judge->process->files;
    struct source source;
    struct event event;

    if (files->records_path) {
        source_open_records(&source, files);
        source_use_survey(&source, &files->records);
        while (source_next(&source, &event))
            judge_take(judge, &event);
        source_close(&source);
    }
    source_open_log(&source, files, judge->run->inputs->allow);
    source_use_survey(&source, &files->log);
    while (source_next(&source, &event) && judge_take(judge, &event))
        continue;
    source_close(&source);
}

static void finish_process(struct judge *judge)
{
    struct process *process = judge->process;
    struct source source;
    struct event event;

    if (process->role == ROLE_CLIENT)
        traffic_finish(&process->traffic, process->end);
    if (*judge->refusal.text || !excuses_need_second_reading(judge->excuses))
        return;
    excuses_free(judge->excuses);
    judge->excuses = excuses_new(judge->run, process, true);
    source_open_log(&source, process->files, judge->run->inputs->allow);
    source_use_survey(&source, &process->files->log);
    while (source_next(&source, &event)) {
        if (event.type == EVENT_MESSAGE && !excuses_take(judge->excuses, &event, &judge->refusal))
            break;
    }
    source_close(&source);
}

bool analysis_open(struct analysis *analysis, struct error *error)
{
    if (!inputs_discover(&analysis->inputs, error))
        return false;
    first_look(&analysis->inputs);
    json_object_seed(0);
    run_init(&analysis->run, &analysis->inputs);
    analysis->judges = xcalloc(analysis->run.count, sizeof(*analysis->judges));
    for (size_t i = 0; i < analysis->run.count; i++)
        judge_init(&analysis->judges[i], &analysis->run, i);
    strlist_extend(&analysis->findings.notes, &analysis->inputs.notes);
    return true;
}

void analysis_read(struct analysis *analysis)
{
    const struct strlist *paths = &analysis->inputs.fault_paths;
    struct source source;
    struct event event;

    for (size_t i = 0; i < paths->count; i++) {
        source_open_faults(&source, paths->items[i], analysis->run.manifest);
        source_use_survey(&source, &analysis->inputs.faults[i]);
        while (source_next(&source, &event))
            judge_take_fault(&analysis->run, &event, &analysis->findings);
        source_close(&source);
    }
    history_settle(&analysis->run.history);
    for_each_process(analysis, read_process);
}

bool analysis_finish(struct analysis *analysis, struct error *error)
{
    struct run *run = &analysis->run;

    run_resolve(run);
    for_each_process(analysis, finish_process);
    for (size_t i = 0; i < run->count; i++) {
        if (*analysis->judges[i].refusal.text)
            return error_set(error, "%s", analysis->judges[i].refusal.text);
    }
    if (run->settings->state && !state_update(run, run->settings->state, error))
        return false;
    judge_conclude(run, analysis->judges, &analysis->findings);
    return true;
}

void analysis_free(struct analysis *analysis)
{
    for (size_t i = 0; i < analysis->run.count; i++)
        judge_free(&analysis->judges[i]);
    free(analysis->judges);
    findings_free(&analysis->findings);
    run_free(&analysis->run);
    inputs_free(&analysis->inputs);
}
