#include "analyzer/input/jobs.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/param.h>

#define DEFAULT_JOBS_MAX 8

struct job_pool {
    void (*job)(void *context, size_t index);
    void *context;
    size_t count;
    atomic_size_t next;
};

static void *work(void *argument)
{
    struct job_pool *pool = argument;

    for (size_t i; (i = atomic_fetch_add(&pool->next, 1)) < pool->count;)
        pool->job(pool->context, i);
    return NULL;
}

static size_t default_jobs(void)
{
    cpu_set_t cores;

    if (sched_getaffinity(0, sizeof(cores), &cores))
        return DEFAULT_JOBS_MAX;
    return MIN(CPU_COUNT(&cores), DEFAULT_JOBS_MAX);
}

void jobs_run(const struct settings *settings, size_t count,
              void (*job)(void *context, size_t index), void *context)
{
    size_t jobs = settings->jobs ? settings->jobs : default_jobs(), started = 0;
    struct job_pool pool = {.job = job, .context = context, .count = count};
    AUTO_FREE pthread_t *threads = xcalloc(jobs, sizeof(*threads));

    while (started + 1 < jobs && started + 1 < count &&
           !pthread_create(&threads[started], NULL, work, &pool))
        started++;
    work(&pool);
    while (started)
        pthread_join(threads[--started], NULL);
}
