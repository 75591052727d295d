#include "injector/host/command.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/child.h"
#include "common/base/clock.h"
#include "common/base/strlist.h"
#include "injector/base/loop.h"

#define MOST_RUNNING 1024

/* The pids of running commands, in memory shared with the guardian. 0 is a free slot. */
static volatile pid_t *running;

void command_share(void)
{
    if (running)
        return;
    running = mmap(NULL, MOST_RUNNING * sizeof(pid_t), PROT_READ | PROT_WRITE,
                   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (running == MAP_FAILED)
        die(EXIT_USAGE, "out of memory");
}

static void replace_running(pid_t old, pid_t new)
{
    for (size_t i = 0; i < MOST_RUNNING; i++) {
        if (running[i] == old) {
            running[i] = new;
            return;
        }
    }
}

void command_kill_orphans(void)
{
    for (size_t i = 0; i < MOST_RUNNING; i++) {
        if (running[i] > 1)
            kill(-running[i], SIGKILL);
        running[i] = 0;
    }
}

char *command_find(const char *name, struct error *error)
{
    const char *search = strchr(name, '/') ? "." : getenv("PATH");
    char *here = get_current_dir_name(), *path = NULL;
    struct strlist folders = {0};

    strlist_split(&folders, search ? search : "/usr/bin:/bin", ":");
    for (size_t i = 0; i < folders.count && !path; i++) {
        struct stat status;

        if (*name == '/')
            path = xstrdup(name);
        else if (*folders.items[i] == '/')
            path = xasprintf("%s/%s", folders.items[i], name);
        else
            path = xasprintf("%s/%s/%s", here ? here : ".", folders.items[i], name);
        if (stat(path, &status) || !S_ISREG(status.st_mode) || eaccess(path, X_OK)) {
            free(path);
            path = NULL;
        }
    }
    strlist_free(&folders);
    free(here);
    if (!path)
        error_format(error, "cannot run %s: it is not found, or not executable", name);
    return path;
}

/* The child notes its own pid, so that there is no moment at which it runs unknown. */
static bool prepare(void *folder, struct error *error)
{
    replace_running(0, getpid());
    return !chdir(folder) || !chdir("/");
}

static void keep_output(struct command *command)
{
    static char bytes[1 << 16];
    ssize_t got = read(command->pipe.fd, bytes, sizeof(bytes));

    if (got == 0)
        ev_io_stop(event_loop, &command->pipe);
    if (got <= 0)
        return;

    size_t fresh = got < COMMAND_OUTPUT_BYTES ? (size_t)got : COMMAND_OUTPUT_BYTES;
    size_t old = strlen(command->output);
    size_t kept = old + fresh > COMMAND_OUTPUT_BYTES ? COMMAND_OUTPUT_BYTES - fresh : old;

    memmove(command->output, command->output + old - kept, kept);
    for (const char *byte = bytes + got - fresh; byte < bytes + got; byte++)
        command->output[kept++] = *byte ? *byte : '?';
    command->output[kept] = '\0';
}

static void on_output(struct ev_loop *loop, ev_io *watcher, int events)
{
    keep_output(container_of(watcher, struct command, pipe));
}

bool command_start(struct command *command, char *const argv[], const char *folder, double timeout,
                   struct error *error)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC))
        return error_set(error, "could not start: %s", strerror(errno));
    command_share();

    struct child_spec spec = {.argv = argv,
                              .out = ends[1],
                              .err = ends[1],
                              .new_session = true,
                              .orphan_signal = SIGKILL,
                              .prepare = prepare,
                              .argument = (void *)folder};
    pid_t pid = child_start(&spec, error);

    close(ends[1]);
    if (pid < 0) {
        /* A child whose exec failed has left its pid, which must not outlast it. */
        for (size_t i = 0; i < MOST_RUNNING; i++) {
            if (running[i] &&
                waitid(P_PID, running[i], &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT))
                running[i] = 0;
        }
        close(ends[0]);
        return error_set(error, "could not start: %s", error->text);
    }
    command->pid = pid;
    command->timeout = timeout;
    command->deadline = clock_mono() + timeout;
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    ev_io_init(&command->pipe, on_output, ends[0], EV_READ);
    ev_io_start(event_loop, &command->pipe);
    return true;
}

static void finish(struct command *command)
{
    replace_running(command->pid, 0);
    waitpid(command->pid, NULL, 0);
    keep_output(command);
    ev_io_stop(event_loop, &command->pipe);
    close(command->pipe.fd);
    command->pid = 0;
}

void command_cancel(struct command *command)
{
    if (!command->pid)
        return;
    kill(-command->pid, SIGKILL);
    finish(command);
}

enum poll_result command_poll(struct command *command, struct error *error)
{
    siginfo_t end = {0};

    waitid(P_PID, command->pid, &end, WEXITED | WNOHANG | WNOWAIT);
    if (!end.si_pid && clock_mono() < command->deadline)
        return poll_pending(error, "is still running");
    if (end.si_pid && end.si_code == CLD_EXITED && !end.si_status) {
        /* What it leaves running, such as a shared SSH connection, is its own business. */
        finish(command);
        return POLL_DONE;
    }
    command_cancel(command);
    if (!end.si_pid)
        return poll_failed(error, "timed out after %g s", command->timeout);
    return poll_failed(error, "%s %d",
                       end.si_code == CLD_EXITED ? "exited with" : "was killed by signal",
                       end.si_status);
}
