#include "injector/base/loop.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "common/base/clock.h"

/* The kernel lets a poll run over by 0.1% of its timeout. */
#define LONGEST_SLEEP 0.5

struct watch {
    void (*ready)(void *data, short events);
    void *data;
};

static struct pollfd *polls; /* a free slot has the descriptor -1 */
static struct watch *watches;
static size_t slots;
static int signals = -1;
static const char *stop_reason;

static void on_signal(void *data, short events)
{
    struct signalfd_siginfo info;

    while (read(signals, &info, sizeof(info)) == sizeof(info)) {
        if (info.ssi_signo != SIGCHLD)
            loop_stop(strsignal((int)info.ssi_signo));
    }
}

void loop_start(void)
{
    /* Ctrl-Z among them: a suspended injector would hold its fault for good. */
    static const int ignored[] = {SIGPIPE, SIGXFSZ, SIGTSTP, SIGTTIN, SIGTTOU};
    struct sigaction hangup;
    sigset_t taken;

    for (size_t i = 0; i < ARRAY_SIZE(ignored); i++)
        signal(ignored[i], SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    sigemptyset(&taken);
    sigaddset(&taken, SIGCHLD);
    sigaddset(&taken, SIGINT);
    sigaddset(&taken, SIGQUIT);
    sigaddset(&taken, SIGTERM);
    /* Under nohup, the user has asked to go on. */
    if (sigaction(SIGHUP, NULL, &hangup) || hangup.sa_handler != SIG_IGN)
        sigaddset(&taken, SIGHUP);
    sigprocmask(SIG_BLOCK, &taken, NULL);
    signals = signalfd(signals, &taken, SFD_NONBLOCK | SFD_CLOEXEC);
    if (signals < 0)
        die(EXIT_USAGE, "cannot watch signals: %s", strerror(errno));
    slots = 0;
    loop_watch(signals, POLLIN, on_signal, NULL);
}

static size_t find_slot(int fd)
{
    size_t slot = 0;

    while (slot < slots && polls[slot].fd != fd)
        slot++;
    return slot;
}

void loop_watch(int fd, short events, void (*ready)(void *data, short events), void *data)
{
    size_t slot = find_slot(fd);

    if (slot == slots)
        slot = find_slot(-1);
    if (slot == slots) {
        slots++;
        polls = xreallocarray(polls, slots, sizeof(*polls));
        watches = xreallocarray(watches, slots, sizeof(*watches));
    }
    polls[slot] = (struct pollfd){fd, events};
    watches[slot] = (struct watch){ready, data};
}

void loop_forget(int fd)
{
    size_t slot = find_slot(fd);

    if (slot < slots)
        polls[slot] = (struct pollfd){-1};
}

void loop_wait(double deadline)
{
    double seconds = fmin(fmax(deadline - clock_mono(), 0), LONGEST_SLEEP);

    if (ppoll(polls, slots, &(struct timespec){0, (long)(seconds * 1e9)}, NULL) <= 0)
        return;
    for (size_t slot = 0; slot < slots; slot++) {
        if (polls[slot].revents)
            watches[slot].ready(watches[slot].data, polls[slot].revents);
    }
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
