#include "common/base/wake.h"

#include <signal.h>
#include <time.h>

#include "common/base/base.h"

void wake_after(double seconds)
{
    static timer_t timer;
    static pid_t owner;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT};
    struct timespec wait = {.tv_sec = (time_t)ceil(fmin(seconds, INT32_MAX))};

    if (owner != getpid() && timer_create(CLOCK_MONOTONIC, &event, &timer))
        return;
    owner = getpid();
    timer_settime(timer, 0, &(struct itimerspec){.it_value = wait, .it_interval = wait}, NULL);
}
