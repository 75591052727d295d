#include "runner/control.h"

#include <fcntl.h>
#include <sys/wait.h>

#include "common/base/clock.h"
#include "common/base/shell.h"
#include "runner/run/console.h"
#include "runner/status.h"
#include "runner/waiting.h"

#define PID_FILE "io_run.pid"
#define STOP_FILE "io_run.stop"
#define CONSOLE_FILE "console.log"
#define POLL_US 50000
#define STOP_WAIT 900 /* longer than all the deadlines of a run's end, at their defaults */

static char *pid_path, *stop_path;

void control_claim(const char *directory)
{
    char *path = xasprintf("%s/" PID_FILE, directory);
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0644);

    /* Another io_run has it, and the claim on run.json will refuse this one. */
    if (fd < 0 || (lockf(fd, F_TLOCK, 0) && (errno == EACCES || errno == EAGAIN)) ||
        ftruncate(fd, 0)) {
        free(path);
        return;
    }
    dprintf(fd, "%d\n", getpid());
    pid_path = path;
    stop_path = xasprintf("%s/" STOP_FILE, directory);
    unlink(stop_path);
    waiting_heed_file(stop_path);
}

void control_release(void)
{
    if (!pid_path)
        return;
    unlink(stop_path);
    unlink(pid_path);
}

/* A file system without locks leaves only the file to go by. */
static bool is_claimed(const char *directory)
{
    AUTO_FREE char *path = xasprintf("%s/" PID_FILE, directory);
    struct flock lock = {.l_type = F_WRLCK};
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return false;
    fcntl(fd, F_GETLK, &lock);
    close(fd);
    return lock.l_type != F_UNLCK;
}

/* The directory that a live io_run holds: this one, or its matrix's; or NULL. */
static char *claimed_top(const char *directory)
{
    AUTO_FREE char *above = xasprintf("%s/..", directory);
    json_auto_t *progress = status_progress(directory);

    if (is_claimed(directory))
        return xstrdup(directory);
    return progress && is_claimed(above) ? xstrdup(above) : NULL;
}

static void relay(int fd)
{
    char data[4096];

    for (ssize_t length; (length = read(fd, data, sizeof(data))) > 0;)
        fwrite(data, 1, length, stdout);
    fflush(stdout);
}

static bool traffic_has_started(const char *directory)
{
    json_auto_t *progress = status_progress(directory);

    return json_object_get(progress, "seconds");
}

static int await_start(pid_t child, const char *directory, const char *log)
{
    int fd = open(log, O_RDONLY), status = 0;
    pid_t ended;

    while (!(ended = waitpid(child, &status, WNOHANG)) && !traffic_has_started(directory)) {
        relay(fd);
        usleep(POLL_US);
    }
    relay(fd);
    if (ended)
        return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_INCONCLUSIVE;

    AUTO_STRLIST words = {0};

    strlist_add(&words, directory);

    AUTO_FREE char *word = shell_join(&words);

    console_line("The run goes on as process %d. To watch it, and to end it early:", child);
    console_line("  io_run --status %s", word);
    console_line("  io_run --stop %s", word);
    return EXIT_PASS;
}

void control_detach(const char *directory, bool made_directory)
{
    AUTO_FREE char *log = xasprintf("%s/" CONSOLE_FILE, directory);
    int fd = open(log, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC | O_NOFOLLOW, 0644);
    int null = open("/dev/null", O_RDONLY | O_CLOEXEC);
    pid_t child = fd < 0 ? -1 : fork();

    if (child < 0)
        die(EXIT_USAGE, "--detach: %s: %s", log, strerror(errno));
    if (child == 0) {
        setsid();
        dup2(null, STDIN_FILENO);
        dup2(fd, STDOUT_FILENO);
        dup2(fd, STDERR_FILENO);
        close(null);
        close(fd);
        return;
    }

    int code = await_start(child, directory, log);

    /* A refused set-up leaves nothing behind. */
    if (code == EXIT_USAGE && !unlink(log) && made_directory)
        rmdir(directory);
    exit(code);
}

int control_status(const char *directory)
{
    AUTO_FREE char *top = claimed_top(directory);

    return status_print(directory, top);
}

int control_stop(const char *directory)
{
    AUTO_FREE char *top = claimed_top(directory);

    if (!top) {
        if (control_status(directory) == EXIT_USAGE)
            return EXIT_USAGE;
        console_line("There was nothing to stop.");
        return EXIT_PASS;
    }

    AUTO_FREE char *path = xasprintf("%s/" STOP_FILE, top);
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0644);

    if (fd < 0)
        die(EXIT_USAGE, "--stop: cannot write %s: %s", path, strerror(errno));
    close(fd);
    for (double deadline = clock_mono() + STOP_WAIT; is_claimed(top); usleep(POLL_US)) {
        if (clock_mono() > deadline)
            die(EXIT_INCONCLUSIVE, "--stop: the run has not ended after %d s", STOP_WAIT);
    }
    unlink(path);
    control_status(directory);
    return EXIT_PASS;
}
