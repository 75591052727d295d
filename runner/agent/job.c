#include "runner/agent/job.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/child.h"
#include "common/records/records.h"
#include "runner/remote/message.h"

#define RECORDS_FD 3

struct output {
    struct reader reader;
    struct job *job;
};

struct job {
    LIST_ENTRY(job) link;
    int id;
    bool injector;
    ev_child child;
    struct writer input;
    struct output outputs[STREAM_COUNT];
    void (*report)(json_t *message);
};

struct setup {
    const json_t *order;
    int records; /* becomes RECORDS_FD, unless it is -1 */
};

static LIST_HEAD(, job) jobs;

static struct job *find(const json_t *order)
{
    struct job *job;

    LIST_FOREACH(job, &jobs, link) {
        if (job->id == (int)field_amount(order, "id"))
            break;
    }
    return job;
}

static void on_output(struct reader *reader, const char *data, size_t length)
{
    struct output *output = container_of(reader, struct output, reader);
    struct job *job = output->job;

    if (length)
        job->report(json_pack("{ss si si so}", "op", "output", "id", job->id, "stream",
                              (int)(output - job->outputs), "data",
                              message_pack_bytes(data, length)));
}

static void on_end(struct ev_loop *loop, ev_child *watcher, int events)
{
    struct job *job = container_of(watcher, struct job, child);
    int status = watcher->rstatus;

    ev_child_stop(loop, watcher);
    if (!job->injector)
        kill(-watcher->pid, SIGKILL);
    writer_close(&job->input);
    for (int i = 0; i < STREAM_COUNT; i++)
        reader_finish(&job->outputs[i].reader);
    job->report(json_pack("{ss si si}", "op", "ended", "id", job->id,
                          WIFEXITED(status) ? "exit" : "signal",
                          WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status)));
    LIST_REMOVE(job, link);
    free(job);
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
        char *path = rest && *rest ? xasprintf("%s:%s", libraries, rest) : xstrdup(libraries);

        setenv("LD_LIBRARY_PATH", path, 1);
        free(path);
    }
}

/* Runs in the child. RECORDS_FD is the event loop's until now, so no pipe is in the way. */
static bool prepare(void *argument, struct error *error)
{
    const struct setup *setup = argument;
    json_t *cpu = json_object_get(setup->order, "cpu");
    struct rlimit memlock;

    set_environment(setup->order);
    if (!getrlimit(RLIMIT_MEMLOCK, &memlock))
        setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){memlock.rlim_max, memlock.rlim_max});
    if (cpu) {
        cpu_set_t set = {0};

        CPU_SET(json_integer_value(cpu), &set);
        if (sched_setaffinity(0, sizeof(set), &set))
            return error_set(error, "cannot pin to core %d: %s", (int)json_integer_value(cpu),
                             strerror(errno));
    }
    return setup->records < 0 || dup2(setup->records, RECORDS_FD) >= 0 ||
           error_set(error, "cannot pass the pipe for records: %s", strerror(errno));
}

void job_start(const json_t *order, void (*report)(json_t *message))
{
    bool injector = json_is_true(json_object_get(order, "injector"));
    int id = (int)field_amount(order, "id"), input[2], log[2], records[2];
    struct strlist argv = {0};
    struct error error = {"the command is empty"};

    field_texts(order, "argv", &argv);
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
        .argument = &(struct setup){order, injector ? -1 : records[1]},
    };
    pid_t pid = argv.count ? child_start(&spec, &error) : -1;

    strlist_free(&argv);
    close(input[0]);
    close(log[1]);
    close(records[1]);
    if (pid < 0) {
        close(input[1]);
        close(log[0]);
        close(records[0]);
        report(json_pack("{ss si so}", "op", "ended", "id", id, "error", text_to_json(error.text)));
        return;
    }

    struct job *job = xcalloc(1, sizeof(*job));

    *job = (struct job){.id = id, .injector = injector, .report = report};
    job->outputs[STREAM_LOG].job = job->outputs[STREAM_RECORDS].job = job;
    writer_open(&job->input, input[1]);
    reader_open(&job->outputs[STREAM_LOG].reader, log[0], on_output);
    reader_open(&job->outputs[STREAM_RECORDS].reader, records[0], on_output);
    ev_child_init(&job->child, on_end, pid, 0);
    ev_child_start(EV_DEFAULT, &job->child);
    LIST_INSERT_HEAD(&jobs, job, link);
    report(json_pack("{ss si si}", "op", "started", "id", id, "pid", pid));
}

void job_input(const json_t *order)
{
    struct job *job = find(order);
    const char *text = field_text(order, "text");

    if (job && *text)
        writer_add(&job->input, text, strlen(text));
    else if (job)
        writer_close(&job->input);
}

void job_signal(const json_t *order)
{
    struct job *job = find(order);

    if (job)
        kill(-job->child.pid, (int)field_amount(order, "signal"));
}

bool jobs_running(void)
{
    return !LIST_EMPTY(&jobs);
}

void jobs_pause_output(bool paused)
{
    struct job *job;

    LIST_FOREACH(job, &jobs, link) {
        for (int i = 0; i < STREAM_COUNT; i++)
            reader_pause(&job->outputs[i].reader, paused && !job->injector);
    }
}

void jobs_interrupt(void)
{
    struct job *job;

    LIST_FOREACH(job, &jobs, link) {
        writer_close(&job->input);
        if (!job->injector)
            kill(-job->child.pid, SIGINT);
    }
}

void jobs_kill(void)
{
    struct job *job;

    LIST_FOREACH(job, &jobs, link) {
        if (!job->injector)
            kill(-job->child.pid, SIGKILL);
    }
}
