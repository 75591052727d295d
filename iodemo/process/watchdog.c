#include "iodemo/process/watchdog.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "iodemo/process/log.h"

/* Waiting is counted in ticks, so that time spent stopped by SIGSTOP does not count. */
#define TICK_NS 100000000
#define BLOCKED_LOG_TICKS 20

static struct {
    sigset_t signals;
    uint64_t deadline;
    unsigned exit_ticks;
    _Atomic(ev_async *) watcher;
    _Atomic(const char *) reason, closing;
    atomic_uint hungry_ticks;
    atomic_bool stopping;
    atomic_int leaving_code;
} dog = {.leaving_code = -1};

static void wake_loop(void)
{
    ev_async *watcher = dog.watcher;

    if (watcher && dog.reason)
        ev_async_send(EV_DEFAULT_UC, watcher);
}

static _Noreturn void give_up(void)
{
    double seconds = dog.hungry_ticks * (TICK_NS / 1e9);
    const char *closing = dog.closing;

    if (log_is_blocked()) {
        log_tell_loss("exiting with the log destination full");
        _exit(dog.leaving_code > 0 ? dog.leaving_code : EXIT_INCONCLUSIVE);
    }
    if (dog.leaving_code >= 0) {
        log_warn("UCX has not finished its clean-up after %.1f s; exiting without it", seconds);
        _exit(dog.leaving_code);
    }
    if (closing)
        log_error("closing %s has not finished after %.1f s: ucp_ep_close_nbx has not returned; "
                  "exiting without it",
                  closing, seconds);
    else
        log_error("a UCX call has not returned after %.1f s; exiting without it", seconds);
    _exit(EXIT_FAIL);
}

static void *watch(void *unused)
{
    for (unsigned stopping_ticks = 0;;) {
        uint64_t now = clock_mono_ns(), left = dog.deadline > now ? dog.deadline - now : 0;
        struct timespec wait = {0, !dog.reason && left < TICK_NS ? (long)left : TICK_NS};
        bool signalled = sigtimedwait(&dog.signals, NULL, &wait) > 0;

        if (!dog.reason && (signalled || clock_mono_ns() >= dog.deadline)) {
            dog.reason = signalled ? "run-time terminated by signal" : "run-time exceeded";
            wake_loop();
        }
        if (signalled)
            continue;
        if (++dog.hungry_ticks == BLOCKED_LOG_TICKS && log_is_blocked())
            log_tell_loss("the log destination is full, and UCX is waiting to write to it");
        stopping_ticks += dog.reason || dog.stopping;
        if (stopping_ticks >= dog.exit_ticks && dog.hungry_ticks > dog.exit_ticks / 3)
            give_up();
    }
    return NULL;
}

void watchdog_start(const struct settings *settings)
{
    pthread_t thread;

    dog.deadline = clock_mono_ns() +
                   (settings_is_client(settings) ? seconds_to_ns(settings->run_time) : FOREVER_NS);
    dog.exit_ticks = (unsigned)(0.9 * settings->exit_time * 1e9 / TICK_NS) + 1;
    sigemptyset(&dog.signals);
    sigaddset(&dog.signals, SIGINT);
    sigaddset(&dog.signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &dog.signals, NULL);

    int status = pthread_create(&thread, NULL, watch, NULL);

    if (status)
        die(EXIT_USAGE, "cannot start a thread: %s", strerror(status));
    pthread_detach(thread);
}

void watchdog_notify(ev_async *watcher)
{
    dog.watcher = watcher;
    wake_loop();
}

const char *watchdog_stop_reason(void)
{
    return dog.reason;
}

void watchdog_stopping(void)
{
    dog.stopping = true;
}

void watchdog_feed(void)
{
    atomic_store_explicit(&dog.hungry_ticks, 0, memory_order_relaxed);
}

void watchdog_closing(const char *name)
{
    dog.closing = name;
}

void watchdog_leaving(int code)
{
    dog.watcher = NULL;
    dog.leaving_code = code;
    watchdog_feed();
}
