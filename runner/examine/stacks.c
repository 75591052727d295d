#include <fnmatch.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "common/base/clock.h"
#include "common/base/files.h"
#include "runner/examine/examine.h"
#include "runner/examine/symbols.h"

#define FRAMES_MOST 64
#define STOP_WAIT 0.5 /* a thread that sleeps in a driver may never stop */

struct held_thread {
    pid_t id;
    char state;
    struct first_line waits_in;
    bool held;
    int refusal; /* the errno of ptrace, or 0 */
    int signal;  /* that it was about to take */
    struct stack_frame {
        Dwarf_Addr address;
        bool is_return;
    } frames[FRAMES_MOST];
    int count;
};

/* The fields of a stat file from the state on. The name before them may hold anything. */
static const char *after_name(const struct first_line *stat)
{
    const char *end = strrchr(stat->text, ')');

    return end && end[1] ? end + 2 : "?";
}

/* Unlike a SIGSTOP, this leaves no trace if the examiner is killed, and a paused one stays so. */
static void seize(pid_t pid, struct held_thread *thread)
{
    struct first_line stat = files_line("/proc/%d/task/%d/stat", pid, thread->id);

    thread->state = *after_name(&stat);
    thread->waits_in = files_line("/proc/%d/task/%d/wchan", pid, thread->id);
    if (ptrace(PTRACE_SEIZE, thread->id, NULL, NULL) ||
        ptrace(PTRACE_INTERRUPT, thread->id, NULL, NULL))
        thread->refusal = errno;
}

static void await_stop(struct held_thread *thread, double deadline)
{
    int status = 0;

    while (!thread->refusal && !waitpid(thread->id, &status, __WALL | WNOHANG) &&
           clock_mono() < deadline)
        usleep(200);
    thread->held = WIFSTOPPED(status);
    if (thread->held && status >> 16 != PTRACE_EVENT_STOP)
        thread->signal = WSTOPSIG(status);
}

static int add_frame(Dwfl_Frame *state, void *argument)
{
    struct held_thread *thread = argument;
    struct stack_frame *frame = &thread->frames[thread->count];
    bool is_activation;

    if (!dwfl_frame_pc(state, &frame->address, &is_activation))
        return DWARF_CB_ABORT;
    frame->is_return = !is_activation;
    return ++thread->count < FRAMES_MOST ? DWARF_CB_OK : DWARF_CB_ABORT;
}

static void unwind(Dwfl *dwfl, pid_t pid, struct held_thread threads[], size_t count)
{
    double deadline = clock_mono() + STOP_WAIT;

    for (size_t i = 0; i < count; i++)
        seize(pid, &threads[i]);
    for (size_t i = 0; i < count; i++)
        await_stop(&threads[i], deadline);
    for (struct held_thread *thread = threads; thread < threads + count; thread++) {
        if (!thread->held)
            continue;
        dwfl_getthread_frames(dwfl, thread->id, add_frame, thread);
        ptrace(PTRACE_DETACH, thread->id, NULL, (void *)(intptr_t)thread->signal);
    }
}

static void print_thread(Dwfl *dwfl, pid_t pid, const struct held_thread *thread)
{
    AUTO_FREE char *kernel_path = xasprintf("/proc/%d/task/%d/stack", pid, thread->id);
    AUTO_BYTES kernel_stack = {0};

    printf("\nThread %d (%s), state %c", thread->id,
           files_line("/proc/%d/task/%d/comm", pid, thread->id).text, thread->state);
    if (strlen(thread->waits_in.text) > 1)
        printf(", in the kernel's %s", thread->waits_in.text);
    putchar('\n');
    for (int i = 0; i < thread->count; i++)
        symbols_print_frame(dwfl, i, thread->frames[i].address, thread->frames[i].is_return);
    if (thread->count)
        return;
    printf("No stack: %s%s\n", thread->refusal ? "ptrace: " : "",
           thread->refusal ? strerror(thread->refusal) : "it did not stop, or cannot be unwound");
    if (files_read(kernel_path, 1 << 16, &kernel_stack) && kernel_stack.length)
        fputs(kernel_stack.data, stdout);
}

/* With a build id and an offset, a frame can be named wherever the debug files are. */
static int print_module(Dwfl_Module *module, void **data, const char *path, Dwarf_Addr start,
                        void *unused)
{
    const unsigned char *id = NULL;
    GElf_Addr address;

    if (fnmatch("@(io_demo*|lib@(uc[pmst]|ibverbs|rdmacm|mlx)*)", basename(path), FNM_EXTMATCH) ||
        !dwfl_module_getelf(module, &address))
        return DWARF_CB_OK;

    int length = dwfl_module_build_id(module, &id, &address);

    printf("%s%s", path, length > 0 ? ", build id " : "");
    for (int i = 0; i < length; i++)
        printf("%02x", id[i]);
    putchar('\n');
    return DWARF_CB_OK;
}

static void examine_process(pid_t pid)
{
    AUTO_STRLIST ids = {0};
    Dwfl *dwfl = symbols_begin();

    files_list(&ids, "/proc/%d/task", pid);

    AUTO_FREE struct held_thread *threads = xcalloc(ids.count, sizeof(*threads));

    for (size_t i = 0; i < ids.count; i++)
        threads[i].id = (pid_t)strtol(ids.items[i], NULL, 10);
    dwfl_linux_proc_report(dwfl, pid);
    dwfl_report_end(dwfl, NULL, NULL);
    dwfl_linux_proc_attach(dwfl, pid, true);
    unwind(dwfl, pid, threads, ids.count);
    printf("Process %d (%s)\n", pid, files_line("/proc/%d/comm", pid).text);
    for (size_t i = 0; i < ids.count; i++)
        print_thread(dwfl, pid, &threads[i]);
    putchar('\n');
    dwfl_getmodules(dwfl, print_module, NULL, 0);
    putchar('\n');
    dwfl_end(dwfl);
}

static pid_t session_of(const char *process)
{
    struct first_line stat = files_line("/proc/%s/stat", process);
    AUTO_STRLIST fields = {0};

    strlist_split(&fields, after_name(&stat), " ");
    return fields.count > 3 ? (pid_t)strtol(fields.items[3], NULL, 10) : -1;
}

void examine_stacks(pid_t session)
{
    AUTO_STRLIST names = {0};
    bool found = false;

    files_list(&names, "/proc");
    for (size_t i = 0; i < names.count; i++) {
        pid_t pid = (pid_t)strtol(names.items[i], NULL, 10);

        if (pid > 0 && session_of(names.items[i]) == session) {
            examine_process(pid);
            found = true;
        }
    }
    if (!found)
        puts("No stacks: the process has ended.");
}
