#include "runner/run/preflight.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "runner/plan/command.h"
#include "runner/plan/host_check.h"
#include "runner/run/console.h"

#define LONGEST_ANSWER (4 << 20)

/* The first two are the roles' --info-json. */
enum {
    ASK_LIST = TRAFFIC_ROLES,
    ASK_RIGHTS,
    QUESTIONS
};

struct question {
    struct task task;
    struct bytes answers[STREAM_COUNT];
};

struct interview {
    struct question questions[QUESTIONS];
    struct strlist problems;
};

static void on_answer(struct task *task, enum stream stream, const char *data, size_t length)
{
    struct bytes *answer = &container_of(task, struct question, task)->answers[stream];

    if (answer->length < LONGEST_ANSWER)
        bytes_add(answer, data, length);
}

static void ask(struct question *question, struct remote *remote, json_t *command)
{
    question->task.on_output = on_answer;
    task_start(&question->task, remote, command);
    task_input(&question->task, NULL);
}

static const char *answer(const struct question *question, enum stream stream)
{
    return question->answers[stream].data ? question->answers[stream].data : "";
}

static bool agents_started(const struct run *run, const void *unused)
{
    for (size_t i = 0; i < run->plan->host_count; i++) {
        if (run->remotes[i].state == REMOTE_STARTING)
            return false;
    }
    return true;
}

static bool all_answered(const struct run *run, const void *argument)
{
    const struct interview *interviews = argument;

    for (size_t i = 0; i < run->plan->host_count * QUESTIONS; i++) {
        if (interviews[i / QUESTIONS].questions[i % QUESTIONS].task.running)
            return false;
    }
    return true;
}

static void begin(struct run *run, size_t index, struct interview *interview)
{
    struct plan_host *host = &run->plan->hosts[index];
    struct remote *remote = &run->remotes[index];

    if (run->resetting) {
        ask(&interview->questions[ASK_RIGHTS], remote,
            command_injector(run->plan, host, INJECTOR_RESET));
        return;
    }
    host_check_facts(run->plan, host, remote->facts, &interview->problems);
    /* A veth has no RDMA port. */
    if (host->interface_count && !run->scenario->lab)
        ask(&interview->questions[ASK_LIST], remote, command_list_interfaces(host));
    if (json_array_size(host->faults))
        ask(&interview->questions[ASK_RIGHTS], remote,
            command_injector(run->plan, host, INJECTOR_CHECK));
}

/* io_demo is asked second, since its UCX_NET_DEVICES comes from the injector's list. */
static void ask_programs(struct run *run, size_t index, struct interview *interview)
{
    const struct question *list = &interview->questions[ASK_LIST];
    struct plan_host *host = &run->plan->hosts[index];
    struct remote *remote = &run->remotes[index];

    if (list->task.id && !list->task.exit)
        host_check_rdma(run->plan, host, answer(list, STREAM_RECORDS), remote->facts,
                        &interview->problems);
    for (int role = 0; role < TRAFFIC_ROLES; role++) {
        if (host->processes[role] && !run->resetting)
            ask(&interview->questions[role], remote, command_info(run->plan, host, role));
    }
}

/* One problem for each of the first lines that it printed. */
static void add_failure(struct strlist *problems, const struct question *question, const char *what,
                        size_t most_lines)
{
    char *how = task_describe_end(&question->task);
    struct strlist lines = {0};

    strlist_split(&lines, answer(question, STREAM_LOG), "\r\n");
    for (size_t i = 0; i < lines.count && i < most_lines; i++)
        strlist_addf(problems, "%s: %.600s", what, lines.items[i]);
    if (!lines.count)
        strlist_addf(problems, "%s %s", what, how);
    strlist_free(&lines);
    free(how);
}

static void conclude(struct run *run, size_t index, struct interview *interview)
{
    static const char *const programs[] = {"the server's io_demo", "the client's io_demo"};
    const struct question *list = &interview->questions[ASK_LIST];
    const struct question *rights = &interview->questions[ASK_RIGHTS];
    struct plan_host *host = &run->plan->hosts[index];
    struct strlist *problems = &interview->problems;

    for (int role = 0; role < TRAFFIC_ROLES; role++) {
        const struct question *info = &interview->questions[role];

        if (info->task.id &&
            !host_check_program(run->plan, host, role, answer(info, STREAM_LOG), problems))
            add_failure(problems, info, programs[role], 2);
    }
    if (list->task.id && list->task.exit)
        add_failure(problems, list, "io_injector --list", 2);
    if (rights->task.id && rights->task.exit)
        add_failure(problems, rights, "the injector", SCHEDULE_MAX_INTERFACES);
    else if (run->resetting)
        console_line("%s: the ports are up", host->spec->name);
}

static void end(struct interview *interview)
{
    for (int i = 0; i < QUESTIONS; i++) {
        task_forget(&interview->questions[i].task);
        for (int stream = 0; stream < STREAM_COUNT; stream++)
            bytes_free(&interview->questions[i].answers[stream]);
    }
    strlist_free(&interview->problems);
}

bool preflight(struct run *run)
{
    size_t count = run->plan->host_count;
    struct interview *interviews = xcalloc(count, sizeof(*interviews));

    /* Each remote keeps its own deadline. */
    run_wait(run, agents_started, NULL, INFINITY);
    for (size_t i = 0; i < count && !run->stopped_early; i++) {
        if (run->remotes[i].state == REMOTE_READY)
            begin(run, i, &interviews[i]);
    }
    run_wait(run, all_answered, interviews, clock_mono() + run->scenario->start_timeout);
    for (size_t i = 0; i < count && !run->stopped_early; i++) {
        if (run->remotes[i].state == REMOTE_READY)
            ask_programs(run, i, &interviews[i]);
    }
    run_wait(run, all_answered, interviews, clock_mono() + run->scenario->start_timeout);
    for (size_t i = 0; i < count; i++) {
        struct strlist *problems = &interviews[i].problems;

        if (run->remotes[i].state == REMOTE_LOST)
            strlist_add(problems, run->remotes[i].why_lost.text);
        else if (run->remotes[i].state == REMOTE_READY && !run->stopped_early)
            conclude(run, i, &interviews[i]);
        for (size_t j = 0; j < problems->count; j++)
            run_problem(run, "%s: %s", run->plan->hosts[i].spec->name, problems->items[j]);
        end(&interviews[i]);
    }
    free(interviews);
    return !run->problems.count && !run->stopped_early;
}
