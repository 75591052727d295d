#include "runner/agent/job.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/queue.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "common/base/child.h"
#include "runner/agent/cores.h"

#define RECORDS_FD 3

struct job {
    LIST_ENTRY(job) link;
    int id;
    bool injector;
    json_t *order;
    const char *scratch;
    ev_child child;
    struct pipe_writer input;
    struct pipe_reader outputs[STREAM_COUNT];
    void (*report)(enum message_op op, json_t *fields);
};

struct job_setup {
    const json_t *order;
    const char *scratch;
    int records; /* becomes RECORDS_FD, unless it is -1 */
};

static LIST_HEAD(, job) jobs;

static struct job *find(const json_t *order)
{
    struct job *job;

    LIST_FOREACH(job, &jobs, link) {
        if (job->id == field_integer(order, "id"))
            break;
    }
    return job;
}

static void on_output(struct pipe_reader *reader, const char *data, size_t length)
{
    struct job *job = reader->owner;

    if (length)
        job->report(REPORT_OUTPUT,
                    json_pack("{si si so}", "id", job->id, "stream", (int)(reader - job->outputs),
                              "data", message_pack_bytes(data, length)));
}

static void on_end(struct ev_loop *loop, ev_child *watcher, int events)
{
    AUTO_FREE struct job *job = container_of(watcher, struct job, child);
    int status = watcher->rstatus;

    ev_child_stop(loop, watcher);
    if (!job->injector)
        kill(-watcher->pid, SIGKILL);
    if (json_object_get(job->order, "core_limit"))
        cores_collect(job->scratch, field_text(job->order, "name"), watcher->pid,
                      field_integer(job->order, "core_limit"));
    json_decref(job->order);
    pipe_writer_close(&job->input);
    for (int i = 0; i < STREAM_COUNT; i++)
        pipe_reader_finish(&job->outputs[i]);
    if (WIFEXITED(status))
        job->report(REPORT_ENDED, json_pack("{si si}", "id", job->id, "exit", WEXITSTATUS(status)));
    else
        job->report(REPORT_ENDED, json_pack("{si si}", "id", job->id, "signal", WTERMSIG(status)));
    LIST_REMOVE(job, link);
}

static void set_environment(const json_t *order)
{
    const char *libraries = field_text(order, "library_path"), *name;
    json_t *value;

    json_object_foreach(json_object_get(order, "defaults"), name, value)
        setenv(name, json_string_value(value), 0);
    json_object_foreach(json_object_get(order, "env"), name, value) {
        if (json_is_string(value))
            setenv(name, json_string_value(value), 1);
        else
            unsetenv(name);
    }
    if (*libraries) {
        const char *rest = getenv("LD_LIBRARY_PATH");
        AUTO_FREE char *path =
            rest && *rest ? xasprintf("%s:%s", libraries, rest) : xstrdup(libraries);

        setenv("LD_LIBRARY_PATH", path, 1);
    }
}

/* Runs in the child. RECORDS_FD is the event loop's until now, so no pipe is in the way. */
static bool prepare(void *argument, struct error *error)
{
    const struct job_setup *setup = argument;
    int cpu = (int)field_integer(setup->order, "cpu");
    struct rlimit memlock;

    set_environment(setup->order);
    /* Under Yama, this lets the agent's other children take its stacks. */
    prctl(PR_SET_PTRACER, getppid());
    if (json_object_get(setup->order, "core_limit") &&
        !cores_allow(setup->scratch, field_integer(setup->order, "core_limit"), error))
        return false;
    if (!getrlimit(RLIMIT_MEMLOCK, &memlock))
        setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){memlock.rlim_max, memlock.rlim_max});
    if (json_object_get(setup->order, "cpu")) {
        cpu_set_t set = {0};

        CPU_SET(cpu, &set);
        if (sched_setaffinity(0, sizeof(set), &set))
            return error_set(error, "cannot pin to core %d: %s", cpu, strerror(errno));
    }
    return setup->records < 0 || dup2(setup->records, RECORDS_FD) >= 0 ||
           error_set(error, "cannot pass the pipe for records: %s", strerror(errno));
}

/* One that keeps its core starts in another directory. */
static void anchor_program(struct strlist *argv)
{
    char *program =
        argv->count && strchr(argv->items[0], '/') ? realpath(argv->items[0], NULL) : NULL;

    if (program) {
        free(argv->items[0]);
        argv->items[0] = program;
    }
}

void job_start(json_t *order, const char *scratch,
               void (*report)(enum message_op op, json_t *fields))
{
    bool injector = field_flag(order, "injector");
    int id = (int)field_integer(order, "id"), input[2], log[2], records[2];
    AUTO_STRLIST argv = {0};
    struct error error = {"the command is empty"};

    field_texts(order, "argv", &argv);
    if (json_object_get(order, "core_limit"))
        anchor_program(&argv);
    pipe_make(input);
    pipe_make(log);
    pipe_make(records);

    /* The injector may run under sudo, which passes only the standard descriptors. */
    struct child_spec spec = {
        .argv = argv.items,
        .in = injector ? input[0] : 0,
        .out = injector ? records[1] : log[1],
        .err = log[1],
        .new_session = true,
        .orphan_signal = injector ? SIGTERM : SIGKILL,
        .prepare = prepare,
        .argument = &(struct job_setup){.order = order,
                                        .scratch = scratch,
                                        .records = injector ? -1 : records[1]},
    };
    pid_t pid = argv.count ? child_start(&spec, &error) : -1;

    close(input[0]);
    close(log[1]);
    close(records[1]);
    if (pid < 0) {
        close(input[1]);
        close(log[0]);
        close(records[0]);
        report(REPORT_ENDED, json_pack("{si so}", "id", id, "error", text_to_json(error.text)));
        return;
    }

    struct job *job = xcalloc(1, sizeof(*job));

    *job = (struct job){.id = id,
                        .injector = injector,
                        .order = json_incref(order),
                        .scratch = scratch,
                        .report = report};
    pipe_writer_open(&job->input, input[1]);
    pipe_reader_open(&job->outputs[STREAM_LOG], log[0], job, on_output);
    pipe_reader_open(&job->outputs[STREAM_RECORDS], records[0], job, on_output);
    ev_child_init(&job->child, on_end, pid, 0);
    ev_child_start(EV_DEFAULT, &job->child);
    LIST_INSERT_HEAD(&jobs, job, link);
    report(REPORT_STARTED, json_pack("{si si}", "id", id, "pid", pid));
}

void job_input(const json_t *order)
{
    struct job *job = find(order);
    const char *text = field_text(order, "text");

    if (job && *text)
        pipe_writer_add(&job->input, text, strlen(text));
    else if (job)
        pipe_writer_close(&job->input);
}

void job_signal(const json_t *order)
{
    struct job *job = find(order);

    if (job)
        kill(-job->child.pid, (int)field_integer(order, "signal"));
}

bool job_any_running(void)
{
    return !LIST_EMPTY(&jobs);
}

void job_pause_all(bool paused)
{
    struct job *job;

    LIST_FOREACH(job, &jobs, link) {
        for (int i = 0; i < STREAM_COUNT; i++)
            pipe_reader_pause(&job->outputs[i], paused && !job->injector);
    }
}

void job_end_all(int signal)
{
    struct job *job;

    LIST_FOREACH(job, &jobs, link) {
        pipe_writer_close(&job->input);
        if (!job->injector)
            kill(-job->child.pid, signal);
    }
}
