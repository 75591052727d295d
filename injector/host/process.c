#include "injector/host/process.h"

#include <fcntl.h>
#include <sys/syscall.h>

#include "common/base/files.h"

/* Counted from 1, as in proc(5). */
enum {
    FIELD_STATE = 3,
    FIELD_PARENT = 4,
    FIELD_STARTED = 22,
};

/* Returns the state's letter, or 0. `task` is "" or "task/N/". */
static char read_stat(pid_t pid, const char *task, struct proc_stat *process)
{
    char path[64], text[1024] = {0}, state = 0;
    AUTO_STRLIST fields = {0};

    snprintf(path, sizeof(path), "/proc/%d/%sstat", pid, task);

    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return 0;
    /* The second field is the program's name in brackets, and may hold any character. */
    if (read(fd, text, sizeof(text) - 1) > 0 && strrchr(text, ')'))
        strlist_split(&fields, strrchr(text, ')') + 1, " ");
    close(fd);
    if (fields.count > FIELD_STARTED - FIELD_STATE) {
        state = fields.items[0][0];
        process->pid = pid;
        process->parent = (pid_t)strtol(fields.items[FIELD_PARENT - FIELD_STATE], NULL, 10);
        process->started = strtoull(fields.items[FIELD_STARTED - FIELD_STATE], NULL, 10);
    }
    return state;
}

bool process_read(pid_t pid, struct proc_stat *process)
{
    return read_stat(pid, "", process);
}

static bool still_exists(const struct proc_stat *process)
{
    struct proc_stat now;

    return process_read(process->pid, &now) && now.started == process->started;
}

enum process_state process_state(const struct proc_stat *process)
{
    AUTO_STRLIST threads = {0};
    size_t stopped = 0, running = 0;

    files_list(&threads, "/proc/%d/task", process->pid);
    for (size_t i = 0; i < threads.count; i++) {
        char task[32];

        snprintf(task, sizeof(task), "task/%s/", threads.items[i]);

        char state = read_stat(process->pid, task, &(struct proc_stat){0});

        if (state == 'T' || state == 't')
            stopped++;
        else if (state && state != 'Z' && state != 'X')
            running++;
    }
    if (!(stopped + running) || !still_exists(process))
        return PROCESS_GONE;
    if (!stopped)
        return PROCESS_RUNNING;
    return running ? PROCESS_CHANGING : PROCESS_STOPPED;
}

int process_signal(const struct proc_stat *process, int signal)
{
    char path[32];

    snprintf(path, sizeof(path), "/proc/%d", process->pid);

    /* The descriptor stays with one process, so nothing can change between check and signal. */
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), why = ESRCH;

    if (fd < 0)
        return errno == ENOENT ? ESRCH : errno;
    if (still_exists(process))
        why = syscall(SYS_pidfd_send_signal, fd, signal, NULL, 0) ? errno : 0;
    close(fd);
    return why;
}

bool process_table_is_ours(void)
{
    return strtol(files_line("/proc/self/stat").text, NULL, 10) == getpid();
}
