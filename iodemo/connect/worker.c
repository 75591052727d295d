#include "iodemo/connect/worker.h"

#include <sys/random.h>

#include "iodemo/process/link_wait.h"
#include "iodemo/ucx/ucx.h"

void worker_open(struct worker *worker, struct demo_process *process, uint64_t features)
{
    const struct settings *settings = process->settings;
    struct error error;

    *worker = (struct worker){.process = process, .settings = settings, .ev = ev_loop_new(0)};
    worker->heartbeat = &process->watchdog.heartbeat;
    worker->endpoints_made = json_object();
    worker->awaited_tags = xcalloc(WORKER_AWAITED_TAGS, sizeof(*worker->awaited_tags));
    worker->quarantine.memory = &worker->memory;
    TAILQ_INIT(&worker->quarantine.entries);
    TAILQ_INIT(&worker->live);
    TAILQ_INIT(&worker->ending);
    TAILQ_INIT(&worker->draining);
    TAILQ_INIT(&worker->spare_ios);

    /* Not from the seed: ids must differ between processes, and from those before a restart. */
    if (getrandom(&worker->last_id, sizeof(worker->last_id), 0) < 0 || !worker->ev)
        die(EXIT_USAGE, "the kernel gives no random numbers, or no event loop");
    if (!memory_open(&worker->memory, settings->memory, settings->cuda_device, &error))
        die(EXIT_USAGE, "-m (--memory): %s", error.text);
    link_wait(process);
    poller_open(&worker->poller, settings, features);
    if (!(worker->poller.memory_types & UCS_BIT(memory_ucx_types[worker->memory.type])))
        die(EXIT_USAGE,
            "-m (--memory): this UCX (%s) has no CUDA support, or UCX_TLS leaves it out",
            ucx_path());
    if (settings->use_am && settings->control_size > worker->poller.max_am_header)
        die(EXIT_USAGE, "-r (--control-size): with -A, this UCX takes at most %zu bytes",
            worker->poller.max_am_header);
    buffer_pool_open(&worker->pool, settings, &worker->memory, worker->poller.context);
}

void worker_close(struct worker *worker)
{
    /* No sooner, or UCX crashes on the request of a TCP connection that it had accepted. */
    if (worker->listener)
        ucp_listener_destroy(worker->listener);
    ev_loop_destroy(worker->ev);
    poller_close(&worker->poller);
    buffer_pool_close(&worker->pool);
    ucp_cleanup(worker->poller.context);
    memory_close(&worker->memory);
    quarantine_free(&worker->quarantine);
    hash_table_free(&worker->by_id);
    hash_table_free(&worker->by_endpoint);
    json_decref(worker->endpoints_made);
    hash_table_free(&worker->awaiting_reply);
    free(worker->awaited_tags);
}

bool worker_stopping_for(const struct worker *worker, double share)
{
    return worker->stopped && worker->poller.now - worker->stopped >=
                                  seconds_to_ns(share * worker->settings->exit_time);
}
