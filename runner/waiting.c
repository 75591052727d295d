#include "runner/waiting.h"

#include <signal.h>
#include <sys/wait.h>

#include "common/base/wake.h"

#define LONGEST_STOP 10 /* of io_run itself; by then its hosts have given a suspended run up */
#define DEATH_WAIT 10   /* a process that waits for a dead file server outlives SIGKILL */

static sigset_t held;
static bool interrupted;
static const char *stop_file;

void waiting_hold_signals(void)
{
    struct sigaction hangup;

    sigemptyset(&held);
    sigaddset(&held, SIGINT);
    sigaddset(&held, SIGTERM);
    sigaction(SIGHUP, NULL, &hangup);
    if (hangup.sa_handler != SIG_IGN)
        sigaddset(&held, SIGHUP);
    signal(SIGCHLD, SIG_DFL);
    sigaddset(&held, SIGCHLD);
    sigprocmask(SIG_BLOCK, &held, NULL);
}

bool waiting_was_interrupted(void)
{
    return interrupted;
}

void waiting_heed_file(const char *path)
{
    stop_file = path;
}

/* Returns whether a second has passed, and not a signal come first. */
static bool await_signal(struct awaited *child)
{
    wake_after(LONGEST_STOP);
    if (stop_file && !unlink(stop_file))
        raise(SIGINT);
    if (child->tend)
        child->tend(child->argument);

    int number = sigtimedwait(&held, NULL, &(struct timespec){.tv_sec = 1});

    if (number < 0)
        return errno == EAGAIN;
    if (number == SIGCHLD)
        return false;
    interrupted = true;
    if (child->spared_signals-- <= 0)
        kill(child->pid, number);
    return false;
}

/* Time is counted in ticks, so that a machine which stalls does not take that for a hang. */
int waiting_for(struct awaited child, struct error *how)
{
    unsigned pulse = 0;
    double still = 0;
    int status = 0;

    while (!waitpid(child.pid, &status, WNOHANG) && still <= child.patience + DEATH_WAIT) {
        if (!await_signal(&child))
            continue;
        still++;
        if (child.pulse && *child.pulse != pulse) {
            pulse = *child.pulse;
            still = 0;
        }
        /* One with a pulse wakes by itself. */
        if (!child.pulse)
            kill(child.pid, SIGCONT);
        if (still > child.patience)
            kill(child.pid, SIGKILL);
    }
    if (still > child.patience) {
        error_format(how, "%s hung for %.0f s, and was killed", child.name, child.patience);
        return -1;
    }
    if (WIFEXITED(status)) {
        error_format(how, "%s exited with status %d", child.name, WEXITSTATUS(status));
        return WEXITSTATUS(status);
    }
    error_format(how, "%s was ended by signal %d (%s)", child.name, WTERMSIG(status),
                 strsignal(WTERMSIG(status)));
    return -1;
}
