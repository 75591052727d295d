#include "injector/base/loop.h"

#include "common/base/clock.h"
#include "common/base/wake.h"

/* The kernel lets a sleep run over by 0.1% of its length. */
#define LONGEST_SLEEP 0.5

struct ev_loop *event_loop;
static const char *stop_reason;

static void on_signal(struct ev_loop *loop, ev_signal *watcher, int events)
{
    if (watcher->signum != SIGCHLD)
        loop_stop(strsignal(watcher->signum));
}

/*
 * select is the back end that sleeps to the microsecond, where poll and epoll round up to the
 * millisecond. With a signalfd the signals stay blocked, and interrupt no library's system call.
 * A forked child shares that descriptor: to stop a signal's watcher there would deafen the parent.
 */
void loop_renew(void)
{
    event_loop = ev_loop_new(EVBACKEND_SELECT | EVFLAG_SIGNALFD | EVFLAG_NOENV);
    if (!event_loop)
        die(EXIT_USAGE, "cannot start libev's loop");
}

void loop_start(void)
{
    /* Ctrl-Z among them: a suspended injector would hold its fault for good. */
    static const int ignored[] = {SIGPIPE, SIGXFSZ, SIGTSTP, SIGTTIN, SIGTTOU};
    static const int watched[] = {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP};
    static ev_signal watchers[ARRAY_SIZE(watched)];
    struct sigaction hangup;

    /* Under nohup, the user has asked to go on. */
    bool nohup = !sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler == SIG_IGN;

    for (size_t i = 0; i < ARRAY_SIZE(ignored); i++)
        signal(ignored[i], SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    wake_after(LOOP_LONGEST_STOP);
    loop_renew();
    for (size_t i = 0; i < ARRAY_SIZE(watched); i++) {
        ev_signal_init(&watchers[i], on_signal, watched[i]);
        if (watched[i] != SIGHUP || !nohup)
            ev_signal_start(event_loop, &watchers[i]);
    }
}

static void on_deadline(struct ev_loop *loop, ev_timer *timer, int events)
{
}

void loop_run_once(double deadline)
{
    ev_timer timer;

    wake_after(LOOP_LONGEST_STOP);
    /* A timer counts from when the loop last read the clock. */
    ev_now_update(event_loop);
    ev_timer_init(&timer, on_deadline, fmin(deadline - clock_mono(), LONGEST_SLEEP), 0);
    ev_timer_start(event_loop, &timer);
    ev_run(event_loop, EVRUN_ONCE);
    ev_timer_stop(event_loop, &timer);
}

void loop_stop(const char *reason)
{
    if (!stop_reason)
        stop_reason = reason;
}

const char *loop_stopping(void)
{
    return stop_reason;
}
