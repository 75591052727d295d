#include "common/base/child.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static bool redirect(const struct child_spec *spec)
{
    int fds[] = {spec->in, spec->out, spec->err};

    /* Move all three out of the way first: one may be the place of another. */
    for (int i = 0; i < 3; i++) {
        int fd = fds[i] ? fds[i] : open("/dev/null", O_RDWR | O_CLOEXEC);

        fds[i] = fcntl(fd, F_DUPFD_CLOEXEC, 3);
    }
    return dup2(fds[0], 0) >= 0 && dup2(fds[1], 1) >= 0 && dup2(fds[2], 2) >= 0;
}

bool child_tie(pid_t parent, int orphan_signal)
{
    prctl(PR_SET_PDEATHSIG, orphan_signal);
    /* The parent's pid reads as 0 from inside a new PID namespace. */
    return getppid() == parent || getppid() == 0;
}

/* Returns only on failure. */
static void become(const struct child_spec *spec, pid_t parent, struct error *error)
{
    sigset_t none;

    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    if (spec->new_session)
        setsid();
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    for (char *const *entry = spec->env; entry && *entry; entry++)
        putenv(*entry);
    if (spec->prepare && !spec->prepare(spec->argument, error))
        return;
    /* After prepare, since a change of credentials unties it. */
    if (spec->orphan_signal && !child_tie(parent, spec->orphan_signal))
        _exit(127);
    if (redirect(spec))
        execvp(spec->argv[0], spec->argv);
    error_format(error, "cannot run %s: %s", spec->argv[0], strerror(errno));
}

pid_t child_start(const struct child_spec *spec, struct error *error)
{
    struct error why = {0};
    sigset_t all, old;
    int report[2];

    if (pipe2(report, O_CLOEXEC)) {
        error_format(error, "cannot run %s: %s", spec->argv[0], strerror(errno));
        return -1;
    }

    /* Blocked, so that none of this process's handlers runs in the child. */
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &old);

    pid_t parent = getpid(), pid = fork();

    if (pid == 0) {
        become(spec, parent, &why);
        _exit(write(report[1], why.text, strlen(why.text)) > 0 ? 127 : 126);
    }
    if (pid < 0)
        error_format(error, "cannot run %s: %s", spec->argv[0], strerror(errno));
    sigprocmask(SIG_SETMASK, &old, NULL);
    close(report[1]);
    if (pid > 0 && TEMP_FAILURE_RETRY(read(report[0], why.text, sizeof(why.text) - 1)) > 0) {
        TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
        *error = why;
        pid = -1;
    }
    close(report[0]);
    return pid;
}
