#include "iodemo/process/watchdog.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/eventfd.h>

#include "common/base/clock.h"
#include "iodemo/process/log.h"

/* Waiting is counted in ticks, so that time spent stopped by SIGSTOP does not count. */
#define TICK_NS 100000000
#define BLOCKED_LOG_TICKS 20
#define CLEAN_UP_TIMES 10 /* of --exit-time; unregistering much memory is slow */

static _Noreturn void give_up(struct watchdog *watchdog)
{
    double seconds = watchdog->heartbeat.missed_ticks * (TICK_NS / 1e9);
    const char *closing = watchdog->heartbeat.closing;

    if (log_is_blocked()) {
        log_tell_loss("exiting with the log destination full");
        _exit(watchdog->leaving_code > 0 ? watchdog->leaving_code : EXIT_INCONCLUSIVE);
    }
    if (watchdog->leaving_code >= 0) {
        log_error("UCX hangs in its clean-up, which has not returned after %.1f s; exiting "
                  "without it",
                  seconds);
        _exit(watchdog->leaving_code);
    }
    if (closing)
        log_error("closing %s has not finished after %.1f s: ucp_ep_close_nbx has not returned; "
                  "exiting without it",
                  closing, seconds);
    else
        log_error("a UCX call has not returned after %.1f s; exiting without it", seconds);
    _exit(EXIT_FAIL);
}

/* For how many ticks a worker that has had its time to stop may stay inside one call. */
static unsigned patience(const struct watchdog *watchdog)
{
    if ((watchdog->leaving_code >= 0 || watchdog->heartbeat.releasing) && !log_is_blocked())
        return CLEAN_UP_TIMES * watchdog->exit_ticks;
    return watchdog->exit_ticks / 3;
}

static void *watch(void *argument)
{
    struct watchdog *watchdog = argument;

    for (unsigned stopping_ticks = 0;;) {
        uint64_t now = clock_mono_ns(),
                 left = watchdog->deadline > now ? watchdog->deadline - now : 0;
        bool asked = watchdog->stop_reason != STATUS_OK;
        struct timespec wait = {.tv_nsec = !asked && left < TICK_NS ? (long)left : TICK_NS};
        int number = sigtimedwait(&watchdog->signals, NULL, &wait);
        bool signalled = number > 0;

        if (number == SIGURG) {
            eventfd_write(watchdog->state_fd, 1);
            continue;
        }
        if (!asked && (signalled || clock_mono_ns() >= watchdog->deadline)) {
            watchdog->stop_reason = signalled ? STATUS_SIGNAL : STATUS_RUN_TIME;
            eventfd_write(watchdog->stop_fd, 1);
        }
        if (signalled)
            continue;
        if (++watchdog->heartbeat.missed_ticks == BLOCKED_LOG_TICKS && log_is_blocked())
            log_tell_loss("the log destination is full, and UCX is waiting to write to it");
        if (watchdog->stop_reason != STATUS_OK || watchdog->stopping)
            stopping_ticks++;
        if (stopping_ticks >= watchdog->exit_ticks &&
            watchdog->heartbeat.missed_ticks > patience(watchdog))
            give_up(watchdog);
    }
    return NULL;
}

/* Never in the place of a closed stdout. */
static int open_event(void)
{
    int fd = eventfd(0, 0), moved = fcntl(fd, F_DUPFD_CLOEXEC, 3);

    close(fd);
    return moved;
}

void watchdog_start(struct watchdog *watchdog, const struct settings *settings)
{
    uint64_t run_ns = settings_is_client(settings) ? seconds_to_ns(settings->run_time) : FOREVER_NS;
    pthread_t thread;

    *watchdog = (struct watchdog){
        .stop_fd = open_event(),
        .state_fd = open_event(),
        .leaving_code = -1,
        .deadline = clock_mono_ns() + run_ns,
        .exit_ticks = (unsigned)(0.9 * settings->exit_time * 1e9 / TICK_NS) + 1,
    };
    sigemptyset(&watchdog->signals);
    sigaddset(&watchdog->signals, SIGINT);
    sigaddset(&watchdog->signals, SIGTERM);
    sigaddset(&watchdog->signals, SIGURG);
    pthread_sigmask(SIG_BLOCK, &watchdog->signals, NULL);

    int status = watchdog->stop_fd < 0 || watchdog->state_fd < 0
                     ? EMFILE
                     : pthread_create(&thread, NULL, watch, watchdog);

    if (status)
        die(EXIT_USAGE, "cannot start a thread: %s", strerror(status));
    pthread_detach(thread);
}
