#include "injector/host/command.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "common/base/child.h"
#include "common/base/clock.h"
#include "common/base/strlist.h"
#include "injector/base/loop.h"

#define MOST_RUNNING 1024

/* Running commands' pids, or 0, shared with the guardian. One more slot takes any overflow. */
static volatile pid_t *running;

void command_share(void)
{
    if (running)
        return;
    running = mmap(NULL, (MOST_RUNNING + 1) * sizeof(pid_t), PROT_READ | PROT_WRITE,
                   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (running == MAP_FAILED)
        die(EXIT_USAGE, "out of memory");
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
    AUTO_FREE char *here = get_current_dir_name();
    AUTO_STRLIST folders = {0};

    strlist_split(&folders, search ? search : "/usr/bin:/bin", ":");
    for (size_t i = 0; i < folders.count; i++) {
        struct stat status;
        char *path;

        if (*name == '/')
            path = xstrdup(name);
        else if (*folders.items[i] == '/')
            path = xasprintf("%s/%s", folders.items[i], name);
        else
            path = xasprintf("%s/%s/%s", here ? here : ".", folders.items[i], name);
        if (!stat(path, &status) && S_ISREG(status.st_mode) && !eaccess(path, X_OK))
            return path;
        free(path);
    }
    error_format(error, "cannot run %s: it is not found, or not executable", name);
    return NULL;
}

/* The child notes its own pid, so that there is no moment at which it runs unknown. */
static bool prepare(void *argument, struct error *error)
{
    const struct command *command = argument;

    *command->slot = getpid();
    return !chdir(command->folder) || !chdir("/");
}

static void on_output(struct ev_loop *loop, ev_io *watcher, int events)
{
    static char bytes[1 << 16];
    char *output = container_of(watcher, struct command, pipe)->output;
    ssize_t got = read(watcher->fd, bytes, sizeof(bytes));

    if (got == 0)
        ev_io_stop(loop, watcher);
    if (got <= 0)
        return;

    size_t fresh = got < COMMAND_OUTPUT_BYTES ? (size_t)got : COMMAND_OUTPUT_BYTES;
    size_t old = strlen(output);
    size_t kept = old + fresh > COMMAND_OUTPUT_BYTES ? COMMAND_OUTPUT_BYTES - fresh : old;

    memmove(output, output + old - kept, kept);
    for (const char *byte = bytes + got - fresh; byte < bytes + got; byte++)
        output[kept++] = *byte ? *byte : '?';
    output[kept] = '\0';
}

bool command_start(struct command *command, char *const argv[], const char *folder, double timeout,
                   struct error *error)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC))
        return error_set(error, "could not start: %s", strerror(errno));
    command_share();
    command->folder = folder;
    for (command->slot = running; *command->slot && command->slot < running + MOST_RUNNING;)
        command->slot++;

    struct child_spec spec = {.argv = argv,
                              .out = ends[1],
                              .err = ends[1],
                              .new_session = true,
                              .orphan_signal = SIGKILL,
                              .prepare = prepare,
                              .argument = command};
    pid_t pid = child_start(&spec, error);

    close(ends[1]);
    if (pid < 0) {
        *command->slot = 0; /* a child whose exec failed has left its pid */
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
    *command->slot = 0;
    waitpid(command->pid, NULL, 0);
    on_output(event_loop, &command->pipe, EV_READ);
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
