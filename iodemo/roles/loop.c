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

uint64_t engine_descriptors_for(uint64_t connections)
{
    /* Two each, and for a moment a third while both sides connect. */
    return 2 * connections + MIN(connections, 128) + 64;
}

static void claim_descriptors(struct engine *engine)
{
    const struct settings *settings = engine->settings;
    uint64_t wanted = engine_descriptors_for(
        settings_is_client(settings) ? settings->connection_count : settings->max_connections);

    engine->descriptor_limit = usage_raise_descriptor_limit(wanted);
    if (settings_is_client(settings) && engine->descriptor_limit < wanted)
        die(EXIT_USAGE, "%zu connections need %lu descriptors, and 'ulimit -n' allows %lu",
            settings->connection_count, wanted, engine->descriptor_limit);
    ucx_set_defaults(MIN(wanted, engine->descriptor_limit) + 1024);
}

static void open_worker(struct engine *engine)
{
    const struct settings *settings = engine->settings;
    bool client = settings_is_client(settings);
    uint64_t features = UCP_FEATURE_STREAM | (client && settings->use_am ? 0 : UCP_FEATURE_TAG) |
                        (client && !settings->use_am ? 0 : UCP_FEATURE_AM);
    struct error error;

    if (!worker_open(&engine->worker, settings, features, &error))
        die(EXIT_USAGE, "%s", error.text);
    if (!(engine->worker.memory_types & UCS_BIT(ucx_memory_type(engine->memory.type))))
        die(EXIT_USAGE,
            "-m (--memory): this UCX (%s) has no CUDA support, or UCX_TLS leaves it out",
            ucx_path());
    if (settings->use_am && settings->control_size > engine->worker.max_am_header)
        die(EXIT_USAGE, "-r (--control-size): with -A, this UCX takes at most %zu bytes",
            engine->worker.max_am_header);
    if (features & UCP_FEATURE_TAG)
        engine->inbox = inbox_open(engine);
    if (features & UCP_FEATURE_AM)
        am_listen(engine);
}

void engine_open(struct engine *engine, const struct settings *settings,
                 const struct role_ops *role)
{
    struct error error;

    *engine = (struct engine){settings, role, .started = clock_mono_ns()};
    engine->last_report = engine->started;
    TAILQ_INIT(&engine->live);
    TAILQ_INIT(&engine->ending);
    TAILQ_INIT(&engine->draining);
    TAILQ_INIT(&engine->spare_ios);
    stats_init(&engine->stats);

    /* Not from the seed: ids must differ between processes, and from those before a restart. */
    if (getrandom(&engine->last_id, sizeof(engine->last_id), 0) < 0 || !ev_default_loop(0))
        die(EXIT_USAGE, "the kernel gives no random numbers, or no event loop");
    claim_descriptors(engine);
    if (!memory_open(&engine->memory, settings->memory, settings->cuda_device, &error))
        die(EXIT_USAGE, "-m (--memory): %s", error.text);

    const char *gave_up = link_wait(settings);

    if (gave_up) {
        log_error("the link did not come up");
        engine_abort(engine, gave_up, EXIT_FAIL);
    }
    open_worker(engine);
    buffer_pool_open(&engine->pool, settings, &engine->memory, engine->worker.context);
    engine->quarantine = quarantine_open(engine);
}

static uint64_t step(struct worker *worker)
{
    struct engine *engine = container_of(worker, struct engine, worker);

    if (memory_is_busy(&engine->memory))
        memory_poll(&engine->memory);
    if (!TAILQ_EMPTY(&engine->ending))
        conn_close_ended(engine);

    uint64_t due = engine->role->step ? engine->role->step(engine) : FOREVER_NS;

    if (engine->called_ucp || memory_is_busy(&engine->memory) || !TAILQ_EMPTY(&engine->ending))
        due = 0;
    engine->called_ucp = false;
    return due;
}

static bool has_finished(const struct engine *engine)
{
    return engine->stopped && TAILQ_EMPTY(&engine->live) && TAILQ_EMPTY(&engine->ending) &&
           ((TAILQ_EMPTY(&engine->draining) && !memory_is_busy(&engine->memory) &&
             quarantine_is_empty(engine->quarantine)) ||
            engine_stopping_for(engine, ENGINE_CLOSE_SHARE));
}

static void on_tick(struct ev_loop *loop, ev_timer *timer, int events)
{
    struct engine *engine = container_of(timer, struct engine, tick);
    uint64_t now = engine->worker.now = clock_mono_ns();

    if (has_finished(engine)) {
        ev_break(loop, EVBREAK_ALL);
        return;
    }
    if (engine->inbox)
        inbox_sweep(engine->inbox);
    engine->role->tick(engine);
    conn_watch_draining(engine, false);
    quarantine_release(engine->quarantine, engine->stopped);
    if (now - engine->last_trim >= TRIM_NS) {
        buffer_pool_trim(&engine->pool);
        engine->last_trim = now;
    }
}

static void on_report(struct ev_loop *loop, ev_timer *timer, int events)
{
    report_interval(container_of(timer, struct engine, report));

    /* A late timer catches up by firing again at once, which would report an idle interval. */
    ev_now_update(loop);
    if (ev_timer_remaining(loop, timer) < timer->repeat / 2)
        ev_timer_again(loop, timer);
}

static void on_stop_request(struct ev_loop *loop, ev_async *request, int events)
{
    engine_stop(container_of(request, struct engine, stop_request), watchdog_stop_reason(),
                EXIT_PASS);
}

void engine_run(struct engine *engine)
{
    double interval = engine->settings->report_interval;

    engine->worker.step = step;
    worker_start(&engine->worker);
    engine->started = engine->last_report = engine->worker.now = clock_mono_ns();
    ev_timer_init(&engine->tick, on_tick, 0, engine->role->tick_seconds);
    ev_timer_start(EV_DEFAULT, &engine->tick);
    ev_timer_init(&engine->report, on_report, interval, interval);
    if (interval > 0 && seconds_to_ns(interval) < FOREVER_NS)
        ev_timer_start(EV_DEFAULT, &engine->report);
    ev_async_init(&engine->stop_request, on_stop_request);
    ev_async_start(EV_DEFAULT, &engine->stop_request);
    watchdog_notify(&engine->stop_request);
    ev_run(EV_DEFAULT, 0);
}

void engine_stop(struct engine *engine, const char *status, int code)
{
    if (engine->stopped)
        return;
    engine->stopped = engine->worker.now = clock_mono_ns();
    engine->status = status;
    engine->code = code;
    watchdog_stopping();
    engine->tick.repeat = STOPPING_TICK_SECONDS;
    ev_timer_again(EV_DEFAULT, &engine->tick);
    engine->role->on_stop(engine);
}

bool engine_stopping_for(const struct engine *engine, double share)
{
    return engine->stopped && engine->worker.now - engine->stopped >=
                                  seconds_to_ns(share * engine->settings->exit_time);
}

static int conclude(struct engine *engine, const char *status, int code)
{
    report_interval(engine);
    if (code == EXIT_PASS && log_is_incomplete())
        code = EXIT_INCONCLUSIVE;
    report_summary(engine, status, code);
    return code;
}

int engine_finish(struct engine *engine)
{
    conn_watch_draining(engine, true);
    if (engine->inbox)
        inbox_cancel(engine->inbox);

    int code = conclude(engine, engine->status, engine->code);

    /* UCX would warn of each request that it kept, which the summary has counted, or crash. */
    if (report_parked(engine) || !TAILQ_EMPTY(&engine->draining) || memory_is_busy(&engine->memory))
        _exit(code);

    /* Worth doing, since this is when UCX reports its leaks. */
    watchdog_leaving(code);
    if (engine->role->on_cleanup)
        engine->role->on_cleanup(engine);
    worker_close(&engine->worker);
    buffer_pool_close(&engine->pool);
    ucp_cleanup(engine->worker.context);
    memory_close(&engine->memory);
    inbox_free(engine->inbox);
    quarantine_free(engine->quarantine);
    io_free_spares(engine);
    side_forget_workers(engine);
    table_free(&engine->by_id, NULL);
    table_free(&engine->by_endpoint, NULL);
    table_free(&engine->awaiting_reply, NULL);
    stats_free(&engine->stats);
    return code;
}

void engine_abort(struct engine *engine, const char *status, int code)
{
    code = conclude(engine, status, code);
    if (code == EXIT_CORRUPTION && engine->settings->abort_on_corruption)
        abort();
    _exit(code);
}
