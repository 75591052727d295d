/*
 * An LD_PRELOAD for what can go wrong around a healthy library.
 *
 * RIG_CLOCK     a file with the seconds by which the wall clock is ahead. It is read at each look
 *               at the clock, so replacing it steps the clock. The machine's own is left alone.
 * RIG_CLEAN_UP  seconds that ucp_cleanup takes longer
 * RIG_UNMAP     the same for the first ucp_mem_unmap
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <ucp/api/ucp.h>
#include <unistd.h>

static long seconds_ahead(void)
{
    const char *path = getenv("RIG_CLOCK");
    int why = errno, fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    char text[32] = "";

    if (fd >= 0 && read(fd, text, sizeof(text) - 1) < 0)
        abort();
    if (fd >= 0)
        close(fd);
    errno = why;
    return strtol(text, NULL, 10);
}

int clock_gettime(clockid_t clock, struct timespec *now)
{
    int status = (int)syscall(SYS_clock_gettime, clock, now);

    if (!status && (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE))
        now->tv_sec += seconds_ahead();
    return status;
}

int gettimeofday(struct timeval *restrict now, void *restrict zone)
{
    struct timespec exact;

    clock_gettime(CLOCK_REALTIME, &exact);
    TIMESPEC_TO_TIMEVAL(now, &exact);
    return 0;
}

static bool only_asked;

/* The checks before a run are not held up. */
__attribute__((constructor)) static void read_arguments(int argc, char **argv)
{
    for (int i = 0; i < argc; i++)
        only_asked = only_asked || !strcmp(argv[i], "--info-json");
}

static void linger(const char *variable)
{
    const char *seconds = getenv(variable);

    if (seconds && !only_asked)
        usleep((useconds_t)(strtod(seconds, NULL) * 1e6));
}

void ucp_cleanup(ucp_context_h context)
{
    void (*real)(ucp_context_h) = dlsym(RTLD_NEXT, "ucp_cleanup");

    linger("RIG_CLEAN_UP");
    real(context);
}

ucs_status_t ucp_mem_unmap(ucp_context_h context, ucp_mem_h region)
{
    ucs_status_t (*real)(ucp_context_h, ucp_mem_h) = dlsym(RTLD_NEXT, "ucp_mem_unmap");
    static int calls;

    if (!calls++)
        linger("RIG_UNMAP");
    return real(context, region);
}
