#include "iodemo/connect/worker.h"

#include <stdlib.h>
#include <sys/param.h>
#include <sys/random.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "iodemo/connect/address_exchange.h"
#include "iodemo/memory/quarantine.h"
#include "iodemo/ops/api.h"
#include "iodemo/ops/inbox.h"
#include "iodemo/process/link_wait.h"
#include "iodemo/process/log.h"
#include "iodemo/process/process.h"
#include "iodemo/process/usage.h"
#include "iodemo/process/watchdog.h"
#include "iodemo/ucx/ucx.h"

#define TRIM_NS 500000000
#define STOPPING_TICK_SECONDS 0.01

uint64_t worker_descriptors_for(uint64_t connections)
{
    /* Two each, and for a moment a third while both sides connect. */
    return 2 * connections + MIN(connections, 128) + 64;
}

static void claim_descriptors(struct worker *worker)
{
    const struct settings *settings = worker->settings;
    uint64_t wanted = worker_descriptors_for(
        settings_is_client(settings) ? settings->connection_count : settings->max_connections);

    worker->descriptor_limit = usage_raise_descriptor_limit(wanted);
    if (settings_is_client(settings) && worker->descriptor_limit < wanted)
        die(EXIT_USAGE, "%zu connections need %lu descriptors, and 'ulimit -n' allows %lu",
            settings->connection_count, wanted, worker->descriptor_limit);
    ucx_set_defaults(MIN(wanted, worker->descriptor_limit) + 1024);
}

static void open_worker(struct worker *worker)
{
    const struct settings *settings = worker->settings;
    bool client = settings_is_client(settings);
    uint64_t features = UCP_FEATURE_STREAM | (client && settings->use_am ? 0 : UCP_FEATURE_TAG) |
                        (client && !settings->use_am ? 0 : UCP_FEATURE_AM);
    struct error error;

    if (!poller_open(&worker->poller, settings, features, &error))
        die(EXIT_USAGE, "%s", error.text);
    if (!(worker->poller.memory_types & UCS_BIT(ucx_memory_type(worker->memory.type))))
        die(EXIT_USAGE,
            "-m (--memory): this UCX (%s) has no CUDA support, or UCX_TLS leaves it out",
            ucx_path());
    if (settings->use_am && settings->control_size > worker->poller.max_am_header)
        die(EXIT_USAGE, "-r (--control-size): with -A, this UCX takes at most %zu bytes",
            worker->poller.max_am_header);
    if (features & UCP_FEATURE_TAG)
        worker->inbox = inbox_open(worker);
    if (features & UCP_FEATURE_AM)
        am_listen(worker);
}

void worker_open(struct worker *worker, const struct settings *settings,
                 const struct role_ops *role)
{
    struct error error;

    *worker = (struct worker){settings, role, .started = clock_mono_ns()};
    worker->last_report = worker->started;
    TAILQ_INIT(&worker->live);
    TAILQ_INIT(&worker->ending);
    TAILQ_INIT(&worker->draining);
    TAILQ_INIT(&worker->spare_ios);
    stats_init(&worker->stats);

    /* Not from the seed: ids must differ between processes, and from those before a restart. */
    if (getrandom(&worker->last_id, sizeof(worker->last_id), 0) < 0 || !ev_default_loop(0))
        die(EXIT_USAGE, "the kernel gives no random numbers, or no event loop");
    claim_descriptors(worker);
    if (!memory_open(&worker->memory, settings->memory, settings->cuda_device, &error))
        die(EXIT_USAGE, "-m (--memory): %s", error.text);

    const char *gave_up = link_wait(settings);

    if (gave_up) {
        log_error("the link did not come up");
        worker_abort(worker, gave_up, EXIT_FAIL);
    }
    open_worker(worker);
    buffer_pool_open(&worker->pool, settings, &worker->memory, worker->poller.context);
    worker->quarantine = quarantine_open(worker);
}

static uint64_t step(struct poller *poller)
{
    struct worker *worker = container_of(poller, struct worker, poller);

    if (memory_is_busy(&worker->memory))
        memory_poll(&worker->memory);
    if (!TAILQ_EMPTY(&worker->ending))
        conn_close_ended(worker);

    uint64_t due = worker->role->step ? worker->role->step(worker) : FOREVER_NS;

    if (worker->called_ucp || memory_is_busy(&worker->memory) || !TAILQ_EMPTY(&worker->ending))
        due = 0;
    worker->called_ucp = false;
    return due;
}

static bool has_finished(const struct worker *worker)
{
    return worker->stopped && TAILQ_EMPTY(&worker->live) && TAILQ_EMPTY(&worker->ending) &&
           ((TAILQ_EMPTY(&worker->draining) && !memory_is_busy(&worker->memory) &&
             quarantine_is_empty(worker->quarantine)) ||
            worker_stopping_for(worker, WORKER_CLOSE_SHARE));
}

static void on_tick(struct ev_loop *loop, ev_timer *timer, int events)
{
    struct worker *worker = container_of(timer, struct worker, tick);
    uint64_t now = worker->poller.now = clock_mono_ns();

    if (has_finished(worker)) {
        ev_break(loop, EVBREAK_ALL);
        return;
    }
    if (worker->inbox)
        inbox_sweep(worker->inbox);
    worker->role->tick(worker);
    conn_watch_draining(worker, false);
    quarantine_release(worker->quarantine, worker->stopped);
    if (now - worker->last_trim >= TRIM_NS) {
        buffer_pool_trim(&worker->pool);
        worker->last_trim = now;
    }
}

static void on_report(struct ev_loop *loop, ev_timer *timer, int events)
{
    report_interval(container_of(timer, struct worker, report));

    /* A late timer catches up by firing again at once, which would report an idle interval. */
    ev_now_update(loop);
    if (ev_timer_remaining(loop, timer) < timer->repeat / 2)
        ev_timer_again(loop, timer);
}

static void on_stop_request(struct ev_loop *loop, ev_async *request, int events)
{
    worker_stop(container_of(request, struct worker, stop_request), watchdog_stop_reason(),
                EXIT_PASS);
}

void worker_run(struct worker *worker)
{
    double interval = worker->settings->report_interval;

    worker->poller.step = step;
    poller_start(&worker->poller);
    worker->started = worker->last_report = worker->poller.now = clock_mono_ns();
    ev_timer_init(&worker->tick, on_tick, 0, worker->role->tick_seconds);
    ev_timer_start(EV_DEFAULT, &worker->tick);
    ev_timer_init(&worker->report, on_report, interval, interval);
    if (interval > 0 && seconds_to_ns(interval) < FOREVER_NS)
        ev_timer_start(EV_DEFAULT, &worker->report);
    ev_async_init(&worker->stop_request, on_stop_request);
    ev_async_start(EV_DEFAULT, &worker->stop_request);
    watchdog_notify(&worker->stop_request);
    ev_run(EV_DEFAULT, 0);
}

void worker_stop(struct worker *worker, const char *status, int code)
{
    if (worker->stopped)
        return;
    worker->stopped = worker->poller.now = clock_mono_ns();
    worker->status = status;
    worker->code = code;
    watchdog_stopping();
    worker->tick.repeat = STOPPING_TICK_SECONDS;
    ev_timer_again(EV_DEFAULT, &worker->tick);
    worker->role->on_stop(worker);
}

bool worker_stopping_for(const struct worker *worker, double share)
{
    return worker->stopped && worker->poller.now - worker->stopped >=
                                  seconds_to_ns(share * worker->settings->exit_time);
}

static int conclude(struct worker *worker, const char *status, int code)
{
    report_interval(worker);
    if (code == EXIT_PASS && log_is_incomplete())
        code = EXIT_INCONCLUSIVE;
    report_summary(worker, status, code);
    return code;
}

int worker_finish(struct worker *worker)
{
    conn_watch_draining(worker, true);
    if (worker->inbox)
        inbox_cancel(worker->inbox);

    int code = conclude(worker, worker->status, worker->code);

    /* UCX would warn of each request that it kept, which the summary has counted, or crash. */
    if (report_parked(worker) || !TAILQ_EMPTY(&worker->draining) || memory_is_busy(&worker->memory))
        _exit(code);

    /* Worth doing, since this is when UCX reports its leaks. */
    watchdog_leaving(code);
    if (worker->role->on_cleanup)
        worker->role->on_cleanup(worker);
    poller_close(&worker->poller);
    buffer_pool_close(&worker->pool);
    ucp_cleanup(worker->poller.context);
    memory_close(&worker->memory);
    inbox_free(worker->inbox);
    quarantine_free(worker->quarantine);
    io_free_spares(worker);
    address_exchange_forget_workers(worker);
    hash_table_free(&worker->by_id, NULL);
    hash_table_free(&worker->by_endpoint, NULL);
    hash_table_free(&worker->awaiting_reply, NULL);
    stats_free(&worker->stats);
    return code;
}

void worker_abort(struct worker *worker, const char *status, int code)
{
    code = conclude(worker, status, code);
    if (code == EXIT_CORRUPTION && worker->settings->abort_on_corruption)
        abort();
    _exit(code);
}
