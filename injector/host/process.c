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

/* Returns the thread's state as a letter, or 0. */
static char read_stat(pid_t pid, long thread, struct proc_stat *process)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/task/%ld/stat", pid, thread);
    AUTO_BYTES text = {0};
    AUTO_STRLIST fields = {0};

    /* The second field is the program's name in brackets, and may hold any character. */
    if (files_read(path, SIZE_MAX, &text) && strrchr(text.data, ')'))
        strlist_split(&fields, strrchr(text.data, ')') + 1, " ");
    if (fields.count <= FIELD_STARTED - FIELD_STATE)
        return 0;
    process->pid = pid;
    process->parent = (pid_t)strtol(fields.items[FIELD_PARENT - FIELD_STATE], NULL, 10);
    process->started = strtoull(fields.items[FIELD_STARTED - FIELD_STATE], NULL, 10);
    return fields.items[0][0];
}

bool process_read(pid_t pid, struct proc_stat *process)
{
    return read_stat(pid, pid, process);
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
        long thread = strtol(threads.items[i], NULL, 10);
        char state = read_stat(process->pid, thread, &(struct proc_stat){0});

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
    AUTO_FREE char *path = xasprintf("/proc/%d", process->pid);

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
