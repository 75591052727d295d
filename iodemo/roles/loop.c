#include "iodemo/roles/loop.h"

#include <sys/eventfd.h>

#include "common/base/clock.h"
#include "iodemo/ops/driver.h"
#include "iodemo/ops/snapshot.h"
#include "iodemo/ops/teardown.h"

#define TRIM_NS 500000000
#define QUARANTINE_NS 1000000000
#define LAST_QUARANTINE_NS 100000000 /* at the end of the run */
#define STOPPING_TICK_SECONDS 0.01

/* What UCX has not returned. */
static uint64_t count_parked(const struct worker_loop *loop)
{
    return loop->worker.parked + (loop->inbox ? inbox_stuck(loop->inbox) : 0);
}

static struct worker_sample sample(void *argument, double seconds)
{
    struct worker_loop *loop = argument;

    return (struct worker_sample){
        .stats = &loop->worker.stats,
        .connections = loop->worker.established,
        .parked = count_parked(loop),
        .buffers = loop->worker.settings->events ? buffer_pool_resident(&loop->worker.pool) : NAN,
        .kept_awake = (double)loop->worker.poller.kept_awake / 1e9,
        .fields = loop->role->report(loop, seconds),
    };
}

static uint64_t step(struct poller *poller)
{
    struct worker_loop *loop = container_of(poller, struct worker_loop, worker.poller);
    struct worker *worker = &loop->worker;

    if (memory_is_busy(&worker->memory))
        memory_poll(&worker->memory);
    if (!TAILQ_EMPTY(&worker->ending))
        teardown_ended(worker, loop->inbox);

    uint64_t due = loop->role->step ? loop->role->step(loop) : FOREVER_NS;

    if (worker->called_ucp || memory_is_busy(&worker->memory) || !TAILQ_EMPTY(&worker->ending))
        due = 0;
    worker->called_ucp = false;
    return due;
}

static bool has_finished(const struct worker *worker)
{
    return worker->stopped && TAILQ_EMPTY(&worker->live) && TAILQ_EMPTY(&worker->ending) &&
           ((TAILQ_EMPTY(&worker->draining) && !memory_is_busy(&worker->memory) &&
             TAILQ_EMPTY(&worker->quarantine.entries)) ||
            worker_stopping_for(worker, WORKER_CLOSE_SHARE));
}

static void on_tick(struct ev_loop *ev, ev_timer *timer, int events)
{
    struct worker_loop *loop = container_of(timer, struct worker_loop, tick);
    struct worker *worker = &loop->worker;
    uint64_t now = worker->poller.now = clock_mono_ns();

    loop->finished = has_finished(worker);
    if (loop->finished)
        return;
    if (loop->inbox)
        inbox_sweep(loop->inbox);
    loop->role->tick(loop);
    teardown_watch(worker, false);
    quarantine_release(&worker->quarantine, now,
                       worker->stopped ? LAST_QUARANTINE_NS : QUARANTINE_NS);
    if (now - loop->last_trim >= TRIM_NS) {
        worker->heartbeat->releasing = true;
        buffer_pool_trim(&worker->pool);
        watchdog_feed(worker->heartbeat);
        worker->heartbeat->releasing = false;
        loop->last_trim = now;
    }
}

static void on_report(struct ev_loop *ev, ev_timer *timer, int events)
{
    process_report(container_of(timer, struct worker_loop, report)->worker.process);

    /* A late timer catches up by firing again at once, which would report an idle interval. */
    ev_now_update(ev);
    if (ev_timer_remaining(ev, timer) < timer->repeat / 2)
        ev_timer_again(ev, timer);
}

static void on_stop_request(struct ev_loop *ev, ev_io *request, int events)
{
    struct worker_loop *loop = container_of(request, struct worker_loop, stop_request);

    ev_io_stop(ev, request);
    loop_stop(loop, loop->worker.process->watchdog.stop_reason, EXIT_PASS);
}

static void on_state_request(struct ev_loop *ev, ev_io *request, int events)
{
    eventfd_read(request->fd, &(eventfd_t){0});
    snapshot_record(&container_of(request, struct worker_loop, state_request)->worker);
}

void loop_run(struct worker_loop *loop, struct demo_process *process, const struct role_ops *role)
{
    struct worker *worker = &loop->worker;
    uint64_t features = driver_features(process->settings);
    double interval = process->settings->report_interval;

    loop->role = role;
    process_attach(process, sample, loop);
    worker_open(worker, process, features);
    worker->handlers = &role->conn;
    if (features & UCP_FEATURE_TAG)
        loop->inbox = inbox_open(worker);
    if (features & UCP_FEATURE_AM)
        am_listen(worker);

    worker->poller.step = step;
    ev_now_update(worker->ev);
    worker->poller.now = process_start_clock(process);
    ev_timer_init(&loop->tick, on_tick, 0, role->tick_seconds);
    ev_timer_start(worker->ev, &loop->tick);
    ev_timer_init(&loop->report, on_report, interval, interval);
    if (interval > 0 && seconds_to_ns(interval) < FOREVER_NS)
        ev_timer_start(worker->ev, &loop->report);
    ev_io_init(&loop->stop_request, on_stop_request, process->watchdog.stop_fd, EV_READ);
    ev_io_start(worker->ev, &loop->stop_request);
    ev_io_init(&loop->state_request, on_state_request, process->watchdog.state_fd, EV_READ);
    ev_io_start(worker->ev, &loop->state_request);
    while (!loop->finished) {
        watchdog_feed(worker->heartbeat);
        poller_turn(&worker->poller, worker->ev);
    }
}

void loop_stop(struct worker_loop *loop, enum exit_status status, enum exit_code code)
{
    struct worker *worker = &loop->worker;

    if (worker->stopped)
        return;
    worker->stopped = worker->poller.now = clock_mono_ns();
    process_stop(worker->process, status, code);
    loop->tick.repeat = STOPPING_TICK_SECONDS;
    ev_timer_again(worker->ev, &loop->tick);
    loop->role->on_stop(loop);
}

int loop_conclude(struct worker_loop *loop)
{
    struct worker *worker = &loop->worker;

    teardown_watch(worker, true);
    if (loop->inbox)
        inbox_cancel(loop->inbox);

    int code = process_conclude(worker->process);

    /* UCX would warn of each request that it kept, which the summary has counted, or crash. */
    if (count_parked(loop) || memory_is_busy(&worker->memory))
        _exit(code);

    /* Worth doing, since this is when UCX reports its leaks. */
    worker_close(worker);
    inbox_free(loop->inbox);
    io_free_spares(worker);
    transfer_free_spares(worker);
    return code;
}
